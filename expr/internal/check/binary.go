package check

import (
	"fmt"
	"math/bits"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// operations gives each arithmetic operator's operation on signed, unsigned and floating operands.
var operations = [token.Shr + 1]struct{ signed, unsigned, float ir.Op }{
	token.Plus:    {ir.OpAdd, ir.OpAdd, ir.OpFAdd},
	token.Minus:   {ir.OpSub, ir.OpSub, ir.OpFSub},
	token.Star:    {ir.OpMul, ir.OpMul, ir.OpFMul},
	token.Slash:   {ir.OpSDiv, ir.OpUDiv, ir.OpFDiv},
	token.Percent: {signed: ir.OpSRem, unsigned: ir.OpURem},
	token.Amp:     {signed: ir.OpAnd, unsigned: ir.OpAnd},
	token.Pipe:    {signed: ir.OpOr, unsigned: ir.OpOr},
	token.Caret:   {signed: ir.OpXor, unsigned: ir.OpXor},
	token.Shl:     {signed: ir.OpShl, unsigned: ir.OpShl},
	token.Shr:     {signed: ir.OpAShr, unsigned: ir.OpLShr},
}

// relations is the same for comparisons.
var relations = [token.GreaterEq + 1]struct{ signed, unsigned, float ir.Cond }{
	token.Eq:        {ir.Eq, ir.Eq, ir.FEq},
	token.NotEq:     {ir.Ne, ir.Ne, ir.FNe},
	token.Less:      {ir.SLt, ir.ULt, ir.FLt},
	token.Greater:   {ir.SGt, ir.UGt, ir.FGt},
	token.LessEq:    {ir.SLe, ir.ULe, ir.FLe},
	token.GreaterEq: {ir.SGe, ir.UGe, ir.FGe},
}

func isComparison(operator token.Kind) bool {
	return token.Eq <= operator && operator <= token.GreaterEq
}
func isEquality(operator token.Kind) bool { return operator == token.Eq || operator == token.NotEq }

func (c *Checker) binary(operator token.Kind, x, y typed.Expr) typed.Expr {
	x = c.resolve(x)
	switch operator {
	case token.At:
		return c.artificialArray(x, c.resolve(y))
	case token.DotStar:
		return c.throughMemberPointer(x, c.resolve(y))
	}
	if result := c.overloaded(operator.String(), x, y); result != nil {
		return result
	}
	y = c.resolve(y)
	switch operator {
	case token.Comma:
		if !c.cxx {
			y = c.rvalue(y)
		}
		return seq(c.discard(x), y)
	case token.AndAnd, token.OrOr:
		return logical(c.truthType(), operator == token.AndAnd, c.condition(x), c.condition(y))
	case token.ArrowStar:
		return c.throughMemberPointer(c.unary(token.Star, x), y)
	case token.Spaceship:
		return c.threeWay(x, y)
	}
	x, y = c.builtinOperand(x), c.builtinOperand(y)
	if recordOf(x.Type()) == nil && recordOf(y.Type()) == nil {
		x, y = c.rvalue(x), c.rvalue(y)
		if result := c.builtinBinary(operator, x, y); result != nil {
			return result
		}
	}
	c.errorf("invalid operands to binary '%s' ('%s' and '%s')", operator, x.Type(), y.Type())
	return nil
}

// builtinBinary applies an arithmetic or comparison operator to values, or returns nil if their types do not suit it.
func (c *Checker) builtinBinary(operator token.Kind, x, y typed.Expr) typed.Expr {
	a, b := x.Type(), y.Type()
	switch {
	case isComplex(a) && isArithmetic(b), isArithmetic(a) && isComplex(b):
		return c.complexBinary(operator, x, y)
	case isReal(a) && isReal(b):
		t := c.promotedType(x)
		if operator != token.Shl && operator != token.Shr {
			t = commonType(t, c.promotedType(y))
		} else if !isInteger(b) {
			return nil
		} else if n, known := intValue(y); known && uint64(n) >= uint64(8*c.sizeof(t)) && c.atPrompt() {
			// CPUs differ on this. It fails only if it is reached, since macros guard such shifts.
			return seq(fail(fmt.Sprintf("a shift by %d is out of range for '%s'", n, t)), zero(t))
		}
		if isComparison(operator) {
			return c.relate(operator, cast(x, t), cast(y, t))
		}
		return calculate(operator, cast(x, t), cast(y, t))
	case isComparison(operator):
		return c.compareOthers(operator, x, y)
	case isVector(a) || isVector(b):
		return c.mapVector(x, y, func(p, q typed.Expr) typed.Expr { return c.binary(operator, p, q) })
	case isPointer(a) && isInteger(b) && (operator == token.Plus || operator == token.Minus):
		return c.pointerAdd(x, y, operator == token.Minus)
	case isInteger(a) && isPointer(b) && operator == token.Plus:
		return c.pointerAdd(y, x, false)
	case isPointer(a) && isPointer(b) && operator == token.Minus:
		return c.pointerDifference(x, y)
	}
	return nil
}

// calculate applies an arithmetic operator to two values of one real type, or returns nil if it needs integers.
func calculate(operator token.Kind, x, y typed.Expr) typed.Expr {
	t, choices := x.Type(), operations[operator]
	if isFloat(t) {
		if choices.float == ir.OpInvalid {
			return nil
		}
		return op(choices.float, t, x, y)
	}
	result := op(bySign(t, choices.signed, choices.unsigned), t, x, y)
	if o, ok := result.(*typed.Op); ok && typed.IsSigned(t) && operator <= token.Star {
		o.Flags = ir.NoSignedWrap
	}
	return result
}

// relate compares two scalars of one type.
func (c *Checker) relate(operator token.Kind, x, y typed.Expr) typed.Expr {
	choices := relations[operator]
	if isFloat(x.Type()) {
		return compare(c.truthType(), choices.float, x, y)
	}
	return compare(c.truthType(), bySign(x.Type(), choices.signed, choices.unsigned), x, y)
}

// compareOthers compares values that are not both arithmetic. A pointer may be
// compared with any integer, since that is how one tests for an address.
func (c *Checker) compareOthers(operator token.Kind, x, y typed.Expr) typed.Expr {
	a, b := x.Type(), y.Type()
	addressLike := func(t types.Type) bool { return isPointer(t) || isNullptr(t) || isInteger(t) }
	switch {
	case isScopedEnum(a) && same(a, b):
		return c.relate(operator, x, y)
	case isMemberPointer(a) || isMemberPointer(b):
		return c.compareMemberPointers(operator, x, y)
	case isPointer(a) && isPointer(b) && c.cxx:
		if t := c.commonBasePointer(a, b); t != nil {
			return c.relate(operator, c.convert(x, t), c.convert(y, t))
		}
		fallthrough
	case addressLike(a) && addressLike(b):
		return c.relate(operator, cast(x, voidPointer), cast(y, voidPointer))
	}
	return nil
}

func (c *Checker) pointerAdd(pointer, count typed.Expr, subtract bool) typed.Expr {
	bytes := cast(count, types.Long)
	if stride := c.stride(pointee(pointer.Type())); !isOne(stride) {
		bytes = op(ir.OpMul, types.Long, bytes, stride)
	}
	if subtract {
		bytes = negate(bytes) // so that every step within an object is an addition
	}
	return op(ir.OpAdd, pointer.Type(), pointer, bytes)
}

func isOne(x typed.Expr) bool {
	n, _ := intValue(x)
	return n == 1
}

func (c *Checker) pointerDifference(x, y typed.Expr) typed.Expr {
	a, b := pointee(x.Type()), pointee(y.Type())
	if !same(a, b) && !compatible(types.Unqualified(a), types.Unqualified(b)) {
		c.errorf("'%s' and '%s' are not pointers to compatible types", x.Type(), y.Type())
	}
	bytes := op(ir.OpSub, types.Long, x, y)
	if distance, ok := staticDistance(x, y); ok {
		bytes = integer(types.Long, distance)
	}
	stride := c.stride(a)
	if n, ok := intValue(stride); ok && bits.OnesCount64(uint64(n)) == 1 {
		return op(ir.OpAShr, types.Long, bytes, integer(types.Long, int64(bits.TrailingZeros64(uint64(n)))))
	}
	return op(ir.OpSDiv, types.Long, bytes, stride)
}

// staticDistance returns x - y if both point into one static variable.
func staticDistance(x, y typed.Expr) (int64, bool) {
	p, _ := typed.AddressIn(x)
	q, _ := typed.AddressIn(y)
	v, ok := p.Base.(*typed.VarRef)
	w, alike := q.Base.(*typed.VarRef)
	return p.Offset - q.Offset, ok && alike && v.Var == w.Var && v.Var.Static
}

// mapVector applies f to the lanes of two GNU vectors, either of which may be a scalar.
func (c *Checker) mapVector(x, y typed.Expr, f func(p, q typed.Expr) typed.Expr) typed.Expr {
	t := x.Type()
	if !isVector(t) {
		t = y.Type()
	} else if isVector(y.Type()) && !same(t, y.Type()) {
		c.errorf("vectors of different types ('%s' and '%s')", t, y.Type())
	}
	var l lets
	elem := arrayOf(t).Elem
	size := c.sizeof(elem)
	lanes := func(v typed.Expr) func(i int64) typed.Expr {
		if !isVector(v.Type()) {
			v = l.bind(c.convert(v, elem))
			return func(int64) typed.Expr { return v }
		}
		v = c.shareObject(&l, v)
		return func(i int64) typed.Expr { return c.load(at(v, i*size, elem, typed.XValue)) }
	}
	left := lanes(x)
	right := left
	if y != x {
		right = lanes(y)
	}
	c.spend(4 * nodeCost * int(arrayOf(t).Len))
	result := &typed.Aggregate{Info: prvalue(t)}
	for i := range arrayOf(t).Len {
		result.Parts = append(result.Parts, typed.Part{Offset: i * size, Value: cast(f(left(i), right(i)), elem)})
	}
	return l.in(result)
}
