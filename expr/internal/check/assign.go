package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

func (c *Checker) assignExpr(x *syntax.Assign) typed.Expr {
	if result := c.assignConvenience(x); result != nil {
		return result
	}
	left := c.expr(x.X)
	return c.assign(x.Op, left, c.operand(x.Y))
}

func (c *Checker) assign(operator token.Kind, x, y typed.Expr) typed.Expr {
	if bit, ok := x.(*typed.Let); ok && c.packedBits[bit] != nil && operator == token.Assign {
		return c.packedBits[bit](c.convert(y, types.Bool))
	}
	if operator == token.Assign {
		if result := c.assignWhole(x, y); result != nil {
			return result
		}
	}
	if c.cxx && operator == token.Assign && recordOf(x.Type()) != nil {
		return c.assignClass(x, y)
	}
	if result := c.overloaded(operator.String(), x, y); result != nil {
		return result
	}
	c.requireModifiable(x)
	if operator == token.Assign {
		return c.assigned(store(x, c.convert(y, types.Unqualified(x.Type()))))
	}
	// The right operand is evaluated once, even if an atomic update must be tried again.
	var l lets
	y = c.rvalue(c.builtinOperand(c.resolve(y)))
	if isInteger(y.Type()) {
		y = c.promote(y)
	}
	y = c.share(&l, y)
	return l.in(c.assigned(c.update(x, false, func(old typed.Expr) typed.Expr {
		return c.binary(operator.Operator(), old, y)
	})))
}

func store(x, value typed.Expr) typed.Expr {
	return &typed.Assign{Info: lvalue(x.Type()), X: x, Y: value}
}

// assigned returns the result of an assignment: the object in C++, and its new value in C.
func (c *Checker) assigned(x typed.Expr) typed.Expr {
	if c.cxx || isPRValue(x) {
		return x
	}
	return c.load(x)
}

func (c *Checker) requireModifiable(x typed.Expr) {
	switch t := x.Type(); {
	case !isLValue(x) || funcOf(t) != nil:
		c.errorf("expression is not assignable")
	case isArray(t):
		c.errorf("array type '%s' is not assignable", t)
	case isConst(t):
		c.errorf("cannot assign to an object of const-qualified type '%s'", t)
	}
	c.requireAccessible(x)
}

// update replaces the value of x by a function of it. The result is x, or the old value if postfix.
func (c *Checker) update(x typed.Expr, postfix bool, f func(old typed.Expr) typed.Expr) typed.Expr {
	t := types.Unqualified(x.Type())
	if !isScalar(t) {
		var l lets
		x = l.bind(x)
		old := c.share(&l, c.load(x))
		if postfix {
			return l.in(seq(store(x, c.convertAsC(f(old), t)), old))
		}
		return l.in(store(x, c.convertAsC(f(old), t)))
	}
	result := &typed.Update{Info: lvalue(x.Type()), X: x, Old: &typed.Bound{Info: prvalue(t)}}
	var old typed.Expr = result.Old
	if bitWidth(x) != 0 {
		old = cast(old, c.promotedType(x))
	}
	result.New = c.convertAsC(f(old), t)
	if postfix {
		result.Info = prvalue(t)
	}
	return result
}

func (c *Checker) increment(operator token.Kind, x typed.Expr, postfix bool) typed.Expr {
	operands := []typed.Expr{x}
	if postfix {
		operands = append(operands, zero(types.Int))
	}
	if result := c.overloaded(operator.String(), operands...); result != nil {
		return result
	}
	if t := x.Type(); !isArithmetic(t) && !isPointer(t) {
		c.errorf("cannot apply '%s' to a value of type '%s'", operator, t)
	}
	c.requireModifiable(x)
	step := token.Plus
	if operator == token.Dec {
		step = token.Minus
	}
	return c.assigned(c.update(x, postfix, func(old typed.Expr) typed.Expr {
		return c.builtinBinary(step, old, integer(types.Int, 1))
	}))
}
