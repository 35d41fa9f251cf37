package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

func (c *Checker) unary(operator token.Kind, x typed.Expr) typed.Expr {
	switch operator {
	case token.Inc, token.Dec:
		return c.increment(operator, x, false)
	case token.Real, token.Imag:
		return c.complexPart(x, operator == token.Imag)
	}
	if result := c.overloaded(operator.String(), x); result != nil {
		return result
	}
	if operator == token.Not {
		return not(c.truthType(), c.condition(x))
	}
	x = c.promote(c.builtinOperand(x))
	switch t := x.Type(); {
	case operator == token.Star:
		if isPointer(t) {
			return c.follow(x)
		}
		c.errorf("cannot dereference a value of type '%s', which is not a pointer", t)
	case operator == token.Plus && (isArithmetic(t) || isPointer(t)):
		return x
	case isComplex(t):
		return c.negateComplex(x, operator == token.Tilde)
	case isVector(t):
		return c.mapVector(x, x, func(lane, _ typed.Expr) typed.Expr { return c.unary(operator, lane) })
	case operator == token.Minus && isReal(t):
		return negate(x)
	case operator == token.Tilde && isInteger(t):
		return op(ir.OpNot, t, x)
	}
	c.errorf("invalid operand of type '%s' to unary '%s'", x.Type(), operator)
	return nil
}

func negate(x typed.Expr) typed.Expr {
	if isFloat(x.Type()) {
		return op(ir.OpFNeg, x.Type(), x)
	}
	return op(ir.OpNeg, x.Type(), x)
}

func (c *Checker) addressExpr(operand syntax.Expr) typed.Expr {
	if name, ok := operand.(*syntax.Name); ok && name.Qualifier != nil {
		if pointer := c.memberAddress(name); pointer != nil {
			return pointer
		}
	}
	switch x := c.operand(operand).(type) {
	case *untyped:
		return c.address(ref(x.storage), voidPointer)
	case *overloadSet:
		if x.sole() == nil || x.sole().typ == nil {
			return x
		}
		return c.addressOf(c.resolve(x))
	default:
		if result := c.overloaded("&", c.resolve(x)); result != nil {
			return result
		}
		return c.takeAddress(x)
	}
}

func (c *Checker) takeAddress(x typed.Expr) typed.Expr {
	switch {
	case !isLValue(x):
		c.errorf("cannot take the address of %s", describe(x))
	case bitWidth(x) != 0:
		c.errorf("cannot take the address of a bit-field")
	}
	return c.addressOf(x)
}

func (c *Checker) index(x, i typed.Expr) typed.Expr {
	if result := c.overloaded("[]", x, i); result != nil {
		return result
	}
	x, i = c.builtinOperand(x), c.builtinOperand(c.resolve(i))
	if isInteger(x.Type()) && !isInteger(i.Type()) {
		x, i = i, x
	}
	array := arrayOf(x.Type())
	if array == nil && !isPointer(x.Type()) {
		c.errorf("cannot subscript a value of type '%s'", x.Type())
	}
	if i = c.rvalue(i); !isInteger(i.Type()) {
		c.errorAt(i, "a subscript must be an integer, not '%s'", i.Type())
	}
	if array == nil {
		return c.follow(c.pointerAdd(c.rvalue(x), i, false))
	}
	x = c.materialize(x)
	elem := types.Qualify(array.Elem, types.QualifiersOf(x.Type()))
	// A constant subscript keeps the element a part of its array, which need not be in memory.
	if n, ok := intValue(i); ok && !isVariable(elem) {
		return at(x, n*c.sizeof(elem), elem, x.Category())
	}
	return deref(c.pointerAdd(c.address(x, types.PointerTo(elem)), i, false), elem)
}
