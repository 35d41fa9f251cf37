package check

import (
	"math"
	"slices"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// rvalue converts an object to its value, and an array or function to a pointer.
func (c *Checker) rvalue(x typed.Expr) typed.Expr {
	x = c.resolve(x)
	var result typed.Expr
	switch t := x.Type(); {
	case isArray(t):
		result = c.address(c.materialize(x), decayed(t))
	case funcOf(t) != nil:
		result = c.addressOf(x)
	case isPRValue(x):
		return x
	case types.IsVoid(t):
		return c.discard(x)
	case c.cxx && recordOf(t) != nil:
		return c.convert(x, types.Unqualified(t))
	default:
		c.requireAccessible(x)
		return c.load(x)
	}
	result.Header().Pos = x.Header().Pos
	return result
}

// requireAccessible checks that the object x can be read or written whole.
func (c *Checker) requireAccessible(x typed.Expr) {
	t := x.Type()
	size, complete := types.Sizeof(t)
	switch b := types.As[*types.Basic](t); {
	case !complete:
		c.errorAt(x, "incomplete type '%s'", t)
	case b != nil && !isScalar(b):
		c.errorAt(x, "arithmetic on '%s' is not supported in expressions", t)
	case types.QualifiersOf(t)&types.Atomic != 0 && (b != nil && b.X87 || ir.Int(int(size)) == ir.Void):
		c.errorAt(x, "atomic access to '%s' is not supported in expressions", types.Unqualified(t))
	}
}

// discard evaluates x for its effects alone.
func (c *Checker) discard(x typed.Expr) typed.Expr {
	x = c.resolve(x)
	switch t := x.Type(); {
	case isPRValue(x) && types.IsVoid(t):
		return x
	case isPRValue(x) && recordOf(t) != nil:
		x = c.materialize(x)
	case types.QualifiersOf(t)&types.Volatile != 0 && isScalar(t):
		x = c.load(x)
	}
	return &typed.Convert{Info: prvalue(types.Void), X: x}
}

// promotedType returns the type that the integer promotions give the value of x.
func (c *Checker) promotedType(x typed.Expr) types.Type {
	t := types.Unqualified(x.Type())
	if isFloat(t) {
		return types.Underlying(t)
	}
	if !isInteger(t) {
		return t
	}
	b := types.IntegerOf(t)
	switch width := bitWidth(x); {
	case b.Size < 4, 0 < width && width < 32:
		return types.Int
	case width == 32, b.IsCharacter():
		return types.IntegerOfSize(4, b.Signed)
	case !isEnum(t):
		if named, ok := t.(*types.Typedef); ok && named.Scope != "" {
			return b // A member typedef's name says more of its class than of a sum.
		}
		return t
	}
	// C's enumerators are ints. C++ looks at the range of the whole enumeration.
	if n, ok := intValue(x); ok && !c.cxx && fitsInt(n) && b.Size == 4 {
		return types.Int
	}
	c.spend(len(types.As[*types.Enum](t).Enumerators) / 16)
	large := func(e types.Enumerator) bool { return !fitsInt(e.Value) }
	if e := types.As[*types.Enum](t); c.cxx && b.Size == 4 && !slices.ContainsFunc(e.Enumerators, large) && (b.Signed || !c.hasFixedBase(e)) {
		return types.Int
	}
	return b
}

func fitsInt(n int64) bool { return math.MinInt32 <= n && n <= math.MaxInt32 }

func (c *Checker) promote(x typed.Expr) typed.Expr {
	x = c.rvalue(x)
	if !isInteger(x.Type()) {
		return x
	}
	return cast(x, c.promotedType(x))
}

// promoteArgument converts an argument that has no declared parameter.
func (c *Checker) promoteArgument(x typed.Expr) typed.Expr {
	x = c.promote(x)
	switch t := x.Type(); {
	case isKind(t, types.KindFloat):
		return cast(x, types.Double)
	case types.IsVoid(t):
		c.errorAt(x, "an argument cannot be void")
	case isNonTrivial(t):
		c.errorAt(x, "cannot pass an object of non-trivial type '%s' through '...'", t)
	}
	return x
}

// commonType applies the usual arithmetic conversions to two promoted types.
func commonType(a, b types.Type) types.Type {
	if isComplex(a) || isComplex(b) {
		return &types.Complex{Elem: types.As[*types.Basic](commonType(partType(a), partType(b)))}
	}
	x, y := types.As[*types.Basic](a), types.As[*types.Basic](b)
	if x.Kind < y.Kind {
		a, x, y = b, y, x
	}
	// The kinds are in order of rank, with each unsigned one behind its signed one.
	if x.IsFloat() || !x.Signed || y.Signed || x.Size > y.Size {
		return a
	}
	return types.ULongLong
}

// arithmetic converts a value between arithmetic types.
func (c *Checker) arithmetic(x typed.Expr, t types.Type) typed.Expr {
	if isComplex(t) || isComplex(x.Type()) {
		return c.convertComplex(x, t)
	}
	return cast(x, t)
}

// condition converts x to an integer that is not zero if x counts as true.
func (c *Checker) condition(x typed.Expr) typed.Expr {
	x = c.resolve(x)
	if c.cxx && recordOf(x.Type()) != nil {
		return c.directInit(types.Bool, []typed.Expr{x})
	}
	x = c.rvalue(x)
	switch t := x.Type(); {
	case isMemberPointer(t):
		return c.memberPointerIsSet(x)
	case isInteger(t):
		return x
	case isComplex(t), isScalar(t) && !isScopedEnum(t):
		return c.arithmetic(x, types.Bool)
	}
	c.errorAt(x, "a value of type '%s' cannot be used as a condition", x.Type())
	return nil
}

// isNullConstant reports whether x converts to any pointer as null.
func (c *Checker) isNullConstant(x typed.Expr) bool {
	t := x.Type()
	if isNullptr(t) {
		return true
	}
	if c.cxx {
		return isZero(x) && isInteger(t) && !isEnum(t) && !isBool(t)
	}
	return isZero(x) && (isInteger(t) || isPointer(t) && types.IsVoid(pointee(t)))
}

// convert converts x implicitly, as for an argument or an initializer. For a
// reference type the result is the address to bind.
func (c *Checker) convert(x typed.Expr, t types.Type) typed.Expr {
	if list, ok := x.(*braces); ok {
		return c.listInit(t, list, false)
	}
	if !c.cxx {
		return c.convertAsC(x, t)
	}
	conv := c.implicit(x, t, allowUser)
	if conv == nil {
		c.cannotConvert(x, t)
	}
	return conv.apply()
}

func (c *Checker) cannotConvert(x typed.Expr, t types.Type) {
	if _, ok := x.(*overloadSet); ok {
		c.errorAt(x, "no function of this name converts to '%s'", t)
	}
	if referenceOf(t) != nil {
		c.errorAt(x, "cannot bind '%s' to %s", t, describe(c.resolve(x)))
	}
	c.errorAt(x, "cannot convert '%s' to '%s'", c.resolve(x).Type(), t)
}

// describe names an operand's category and type.
func describe(x typed.Expr) string {
	if isLValue(x) {
		return "an lvalue of type '" + x.Type().String() + "'"
	}
	return "an rvalue of type '" + x.Type().String() + "'"
}

// convertAsC converts as if by C's assignment. Like gcc, it lets pointers of
// any type and integers stand for each other.
func (c *Checker) convertAsC(x typed.Expr, t types.Type) typed.Expr {
	x, t = c.rvalue(x), types.Unqualified(t)
	from := x.Type()
	switch {
	case isArithmetic(t) && isArithmetic(from):
		return c.arithmetic(x, t)
	case isScalar(t) && isScalar(from) && !isFloat(t) && !isFloat(from):
		return cast(x, t)
	case same(from, t) && !types.IsVoid(t):
		return x
	case isVector(t) && isVector(from) && c.sizeof(t) == c.sizeof(from):
		return c.reinterpret(x, t)
	}
	c.cannotConvert(x, t)
	return nil
}

// reinterpret reads the bytes of x as another type of the same size.
func (c *Checker) reinterpret(x typed.Expr, t types.Type) typed.Expr {
	return c.load(view(c.materialize(x), t, typed.XValue))
}
