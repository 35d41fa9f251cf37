package check

import "github.com/dbg/dbg/expr/internal/typed"

// This file evaluates an operand once for several uses, and sees through such wrapping again.

// lets collects operands that are evaluated once, in order, and then used any number of times.
type lets []*typed.Let

// bind evaluates x, which is an object or a scalar.
func (l *lets) bind(x typed.Expr) typed.Expr {
	switch x.(type) {
	case *typed.Const, *typed.VarRef, *typed.Bound, *typed.String:
		return x
	}
	name := &typed.Bound{Info: *x.Header(), Of: x}
	*l = append(*l, &typed.Let{Name: name, Value: x})
	return name
}

// in evaluates the bound operands and then body.
func (l lets) in(body typed.Expr) typed.Expr {
	for i := len(l) - 1; i >= 0; i-- {
		l[i].Info, l[i].Body = like(body), body
		body = l[i]
	}
	return body
}

// share is bind for any operand; a prvalue that is no scalar is put in a temporary.
func (c *Checker) share(l *lets, x typed.Expr) typed.Expr {
	if isPRValue(x) && !isScalar(x.Type()) {
		return c.load(c.shareObject(l, x))
	}
	return l.bind(x)
}

// shareObject is bind for an operand that is wanted as an object.
func (c *Checker) shareObject(l *lets, x typed.Expr) typed.Expr {
	return l.bind(c.materialize(x))
}

// materialize puts a prvalue in a temporary, which lasts to the end of the full-expression.
func (c *Checker) materialize(x typed.Expr) typed.Expr {
	if !isPRValue(x) {
		return x
	}
	c.requireRoom(x.Type())
	v := &typed.Var{Type: x.Type()}
	return &typed.Temp{Info: typed.Info{T: v.Type, Cat: typed.XValue, Pos: x.Header().Pos}, Var: v, Init: x, Destroy: c.destroy(ref(v))}
}

// whole returns the expression for the complete object that x designates part of.
func whole(x typed.Expr) typed.Expr {
	for inner := unwrap(x); inner != nil; inner = unwrap(x) {
		x = inner
	}
	return x
}

// unwrap returns the operand that x stands for or is a part of, or nil.
func unwrap(x typed.Expr) typed.Expr {
	switch x := x.(type) {
	case *typed.Field:
		return x.X
	case *typed.Assign:
		return x.X
	case *typed.Update:
		return x.X
	case *typed.Seq:
		return x.Then
	case *typed.Let:
		return x.Body
	case *typed.Bound:
		return x.Of
	}
	return nil
}

// isAutomatic reports whether x is plainly part of a local variable or temporary.
func isAutomatic(x typed.Expr) bool {
	switch x := whole(x).(type) {
	case *typed.VarRef:
		return !x.Var.Static
	case *typed.Temp:
		return true
	case *typed.Cond:
		return isAutomatic(x.Then) || isAutomatic(x.Else)
	}
	return false
}

// bitWidth returns the width of the bit-field that x is or was read from, or 0.
func bitWidth(x typed.Expr) int64 {
	switch x := x.(type) {
	case *typed.Field:
		return x.BitSize
	case *typed.Load:
		return bitWidth(x.X)
	case *typed.Assign:
		return bitWidth(x.X)
	case *typed.Update:
		return bitWidth(x.X)
	case *typed.Seq:
		return bitWidth(x.Then)
	case *typed.Let:
		return bitWidth(x.Body)
	case *typed.Bound:
		return bitWidth(x.Of)
	}
	return 0
}
