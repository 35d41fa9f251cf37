package check

import (
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// This file hands the value of a text's last expression to the engine.

// deliver returns the description of the result x, and the code that stores it through buffer.
func (c *Checker) deliver(x, buffer typed.Expr) (plugin.Result, typed.Expr) {
	x = c.resolve(x)
	owned := true
	switch t := x.Type(); {
	case c.request.Mode == plugin.Condition:
		x = cast(c.condition(x), types.Bool)
	case types.IsVoid(t) && !isPRValue(x):
		c.errorAt(x, "cannot dereference a void pointer; cast it to the type that it points to")
	case types.IsVoid(t):
		return plugin.Result{}, x
	case funcOf(t) != nil:
		x = c.rvalue(x)
	case isVariable(t):
		return c.deliverCounted(x, buffer)
	case isPRValue(x) && c.fn.lentText && isPointer(t) && c.charOf(t) != nil:
		x = c.keptText(x)
	case isPRValue(x):
	case c.outlives(x):
		return plugin.Result{Type: t, Indirect: true}, initAt(deref(buffer, voidPointer), c.addressOf(x))
	case isNonTrivial(t):
		x, owned = c.rescue(x)
	default:
		c.requireAccessible(x)
		x = c.load(x)
	}
	t := x.Type()
	c.requireRoom(t)
	return plugin.Result{Type: t, Pinned: isNonTrivial(t), Owned: owned && isNonTrivial(t)}, initAt(deref(buffer, types.Unqualified(t)), x)
}

func (c *Checker) deliverCounted(x, buffer typed.Expr) (plugin.Result, typed.Expr) {
	a := arrayOf(x.Type())
	if isVariable(a.Elem) || !c.outlives(x) {
		c.errorAt(x, "cannot show this variable-length array; show its elements, as in 'a[0]@4'")
	}
	object := deref(buffer, voidPointer)
	return plugin.Result{Type: types.ArrayOf(a.Elem, types.UnknownLen), Indirect: true, Counted: true},
		seq(initAt(object, c.addressOf(x)), initAt(at(object, types.PointerSize, types.ULong, typed.LValue), c.length(a)))
}

// rescue returns the value of a class object that may die with the expression,
// and whether that is a new object. If none can be made, it is just the bytes.
func (c *Checker) rescue(x typed.Expr) (value typed.Expr, constructed bool) {
	source := x
	if isAutomatic(x) {
		source = moved(x)
	}
	err := c.try(func() { value = c.copyObject(source) })
	switch {
	case err == nil:
		return value, true
	case isAutomatic(x):
		panic(bailout{err})
	}
	return c.load(x), false
}

// outlives reports whether the object x is sure to exist when the expression has ended.
func (c *Checker) outlives(x typed.Expr) bool {
	if bitWidth(x) != 0 {
		return false
	}
	switch x := whole(x).(type) {
	case *typed.VarRef:
		return x.Var.Static && x.Var.Linkage != ir.Private
	case *typed.Deref:
		return !c.fn.exposed
	case *typed.Cond:
		return (types.IsVoid(x.Then.Type()) || c.outlives(x.Then)) && (types.IsVoid(x.Else.Type()) || c.outlives(x.Else))
	}
	return false
}
