package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// This file destroys C++ objects and assigns to them.

// destructorOf returns the destructor that a class declares, or nil.
func (c *Checker) destructorOf(r *types.Record) *function {
	if funcs := c.methodsWhere(r, func(name string) bool { return strings.HasPrefix(name, "~") }); len(funcs) > 0 {
		return funcs[0]
	}
	return nil
}

// destroy returns the code that destroys an object, or nil if none is needed.
func (c *Checker) destroy(x typed.Expr) typed.Expr {
	t := x.Type()
	if !isNonTrivial(t) || c.unevaluated {
		return nil
	}
	c.fn.exposed = true
	if isArray(t) {
		needed := false
		loop := c.eachElement(t, true, func(element func(typed.Expr) typed.Expr) typed.Expr {
			code := c.destroy(element(x))
			needed = code != nil
			return code
		})
		if !needed {
			return nil
		}
		return loop
	}
	if r := recordOf(t); isEmpty(r) && container.IsStd(r, r.TemplateName()) {
		return nil // The library's allocators and tags declare destructors that do nothing.
	}
	x = view(x, types.Unqualified(t), typed.LValue)
	if code := c.libraryDestructor(x); code != nil {
		return code
	}
	if f := c.destructorOf(recordOf(t)); f != nil && !c.isSpelledOut(f) {
		return c.callFunction(f, x, nil, false)
	}
	var code typed.Expr
	if recordOf(t).Tag != types.Union {
		c.within(c.scope, func() {
			for _, p := range slices.Backward(c.partsOf(recordOf(t))) {
				code = seq(code, c.destroy(p.of(x)))
			}
		})
	}
	return code
}

// destroyDynamic is destroy by way of the virtual destructor, if there is one and dynamic is set.
// The object may be any expression.
func (c *Checker) destroyDynamic(x typed.Expr, dynamic bool) typed.Expr {
	var l lets
	x = l.bind(x)
	if slot := c.destructorSlot(recordOf(x.Type())); dynamic && slot >= 0 {
		this := c.addressOf(x)
		return l.in(c.invoke(c.virtualEntry(this, slot), &types.Func{Result: types.Void}, this, nil))
	}
	return l.in(seq(nothing(), c.destroy(x)))
}

// assignClass assigns to an object of class type.
func (c *Checker) assignClass(x, y typed.Expr) typed.Expr {
	defer c.ascend(c.descend(heavy))
	r, args := recordOf(x.Type()), []typed.Expr{y}
	if result := c.libraryOperator("=", []typed.Expr{x, y}); result != nil {
		return result
	}
	c.bodyOf(r)
	all := c.withImplicit(r, "operator=", referenceTo(r, false))
	funcs := c.instantiated(&overloadSet{name: &syntax.Name{}, funcs: all}, args)
	best := c.best(c.viable(funcs, x, args, allowUser))
	if len(best) == 0 && isConst(x.Type()) {
		c.requireModifiable(x)
	}
	f := c.chosen(best, all, "operator= of '"+r.String()+"'", x, args)
	if !c.isSpelledOut(f) {
		return c.callFunction(f, x, args, true)
	}
	return c.assignParts(c.materialize(x), referent(c.convert(y, f.typ.Params[0]), f.typ.Params[0]))
}

// assignParts does what an implicit operator= does.
func (c *Checker) assignParts(x, y typed.Expr) typed.Expr {
	special := func(r *types.Record) bool {
		return r.Body().NonTrivial || slices.ContainsFunc(c.methodsNamed(r, "operator="), func(f *function) bool { return isProvided(f) && copies(f) })
	}
	if !c.anyPart(x.Type(), special) {
		return c.assignBytes(x, y)
	}
	var l lets
	y = l.bind(y)
	x = l.bind(x)
	assign := func(to, from typed.Expr) typed.Expr {
		if isClass(to) {
			return c.assignClass(to, from)
		}
		return c.assignParts(to, from)
	}
	code := nothing()
	c.within(c.scope, func() {
		if isArray(x.Type()) {
			code = c.eachElement(x.Type(), false, func(element func(typed.Expr) typed.Expr) typed.Expr { return assign(element(x), element(y)) })
			return
		}
		for _, p := range c.partsOf(recordOf(x.Type())) {
			code = seq(code, assign(p.of(x), p.of(y)))
		}
	})
	return l.in(seq(code, x))
}

// assignBytes copies an object but for its tail padding, where a derived class may keep members of its own.
func (c *Checker) assignBytes(x, y typed.Expr) typed.Expr {
	c.requireRoom(x.Type())
	r := recordOf(x.Type())
	if r == nil || r.Language == types.LangC || usedSize(r) == c.sizeof(r) {
		return store(x, c.load(y))
	}
	used := types.ArrayOf(types.UChar, usedSize(r))
	return view(store(view(x, used, typed.LValue), c.load(view(y, used, y.Category()))), x.Type(), typed.LValue)
}
