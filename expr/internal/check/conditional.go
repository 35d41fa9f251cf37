package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

func (c *Checker) conditional(x *syntax.Cond) typed.Expr {
	var l lets
	test := c.expr(x.Cond)
	var then typed.Expr
	if x.Then != nil {
		then = c.expr(x.Then)
	} else {
		test = c.share(&l, c.promote(test))
		then = test
	}
	test = c.condition(test)
	then, otherwise := c.balance(then, c.expr(x.Else))
	return l.in(choose(test, then, otherwise))
}

// balance converts the arms of a conditional to one type and category.
func (c *Checker) balance(x, y typed.Expr) (typed.Expr, typed.Expr) {
	if types.IsVoid(x.Type()) || types.IsVoid(y.Type()) {
		if isThrow(x) || isThrow(y) {
			return c.rvalue(x), c.rvalue(y)
		}
		return c.discard(x), c.discard(y)
	}
	if c.cxx {
		if t := c.commonObjectType(x, y); t != nil {
			return c.toBase(x, t), c.toBase(y, t)
		}
		if recordOf(x.Type()) != nil || recordOf(y.Type()) != nil {
			return c.balanceClasses(x, y)
		}
	}
	x, y = c.rvalue(x), c.rvalue(y)
	a, b := x.Type(), y.Type()
	var t types.Type
	switch {
	case same(a, b) && (c.cxx || !isArithmetic(a)):
		return x, y
	case isArithmetic(a) && isArithmetic(b):
		t = commonType(c.promotedType(x), c.promotedType(y))
	case c.isNullConstant(y) && !isInteger(a), isPointer(a) && isInteger(b):
		t = a
	case c.isNullConstant(x) && !isInteger(b), isPointer(b) && isInteger(a):
		t = b
	case isPointer(a) && isPointer(b):
		t = c.commonPointer(a, b)
	default:
		c.errorf("incompatible operand types ('%s' and '%s')", a, b)
	}
	return c.convert(x, t), c.convert(y, t)
}

// commonObjectType returns the type of a C++ conditional whose arms are both objects, or nil.
func (c *Checker) commonObjectType(x, y typed.Expr) types.Type {
	if isPRValue(x) || x.Category() != y.Category() || bitWidth(x) != 0 || bitWidth(y) != 0 {
		return nil
	}
	a, b := x.Type(), y.Type()
	switch {
	case same(a, b), derives(b, a):
		return types.Qualify(a, cv(b))
	case derives(a, b):
		return types.Qualify(b, cv(a))
	}
	return nil
}

func (c *Checker) balanceClasses(x, y typed.Expr) (typed.Expr, typed.Expr) {
	a, b := types.Unqualified(decayed(x.Type())), types.Unqualified(decayed(y.Type()))
	forward, backward := c.implicit(x, b, allowUser) != nil, c.implicit(y, a, allowUser) != nil
	if forward == backward && !same(a, b) {
		c.errorf("incompatible operand types ('%s' and '%s')", a, b)
	}
	if forward {
		a = b
	}
	return c.convert(x, a), c.convert(y, a)
}

func (c *Checker) commonPointer(a, b types.Type) types.Type {
	p, q := pointee(a), pointee(b)
	if t := c.commonBasePointer(a, b); t != nil {
		return t
	}
	if !same(p, q) && !compatible(types.Unqualified(p), types.Unqualified(q)) {
		return types.PointerTo(types.Qualify(types.Void, cv(p)|cv(q)))
	}
	return types.PointerTo(types.Qualify(p, cv(q)))
}

// commonBasePointer returns the type of a pointer to the base, if one of a and b points to a base of the other's class.
func (c *Checker) commonBasePointer(a, b types.Type) types.Type {
	switch p, q := pointee(a), pointee(b); {
	case derives(p, q):
		return types.PointerTo(types.Qualify(q, cv(p)))
	case derives(q, p):
		return types.PointerTo(types.Qualify(p, cv(q)))
	}
	return nil
}
