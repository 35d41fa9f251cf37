package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

func (c *Checker) rangeFor(s *syntax.RangeFor) {
	c.stmt(s.Init)
	object := c.modelledBase(c.rangeObject(c.operand(s.Range)), "begin")
	var more, step typed.Expr
	var element func() typed.Expr
	if model := c.modelOf(object.Type()); model != nil && model.Kind != container.Iterator && (model.At != nil || model.Nodes != nil) {
		m := modelled{Checker: c, Model: model, object: object}
		position, end := c.local(types.ULong, m.first()), c.local(types.ULong, m.end())
		more, step = not(types.Bool, equalWords(c.load(position), c.load(end))), store(position, m.next(c.load(position)))
		element = func() typed.Expr { return m.element(c.load(position)) }
	} else {
		position, end := c.rangeBound("begin", object), c.rangeBound("end", object)
		more, step = c.condition(c.binary(token.NotEq, position, end)), c.increment(token.Inc, position, false)
		element = func() typed.Expr { return c.unary(token.Star, position) }
	}
	loop := c.rangeLoop(s, element)
	loop.Cond, loop.Post = more, c.discard(step)
	c.emit(loop)
}

// rangeObject keeps the range for the length of the loop, and designates it.
func (c *Checker) rangeObject(x typed.Expr) typed.Expr {
	if list, ok := x.(*braces); ok && len(list.items) > 0 {
		elem := types.Unqualified(decayed(c.resolve(list.items[0].value).Type()))
		t, value := c.initialValue(types.ArrayOf(types.Qualify(elem, types.Const), types.UnknownLen), syntax.BraceInit, []typed.Expr{x})
		return c.local(t, value)
	}
	if x = c.resolve(x); !isArray(x.Type()) && recordOf(x.Type()) == nil {
		c.errorAt(x, "a value of type '%s' is not a range; for n objects at p, write '*p@n'", x.Type())
	}
	return c.local(referenceTo(x.Type(), false), c.addressOf(c.materialize(x)))
}

// rangeBound makes a variable of a range's begin or end.
func (c *Checker) rangeBound(name string, object typed.Expr) typed.Expr {
	var x typed.Expr
	if r := recordOf(object.Type()); r == nil || c.qualifiedMember(r, name, wantAny) != nil {
		x = c.rangeAccess(name, object)
	} else if free := c.associated(name, []typed.Expr{object}); free != nil {
		x = c.call(c.entityExpr(free, &syntax.Name{Pos: c.pos, Ident: name}, nil), []typed.Expr{object})
	} else {
		c.errorf("'%s' is not a range: it has no '%s'", object.Type(), name)
	}
	t := types.Unqualified(x.Type())
	return c.local(t, c.convert(x, t))
}

// rangeLoop checks the variable and the body. Copying a string or container of
// the library would take calls, which a core file cannot make; so if the body
// leaves its copy alone, it gets the element itself.
func (c *Checker) rangeLoop(s *syntax.RangeFor, element func() typed.Expr) (loop *typed.Loop) {
	check := func(borrow bool) {
		loop = c.newLoop(func() {
			c.rangeVariable(s.Var, element(), borrow)
			c.emit(c.nested(s.Body))
		})
	}
	x, saved := element(), c.fn.flow
	if r := recordOf(x.Type()); isLValue(x) && isNonTrivial(x.Type()) && strings.HasPrefix(r.Scope, "std") && len(s.Var.Items[0].Derived) == 0 {
		if c.try(func() { check(true) }) == nil {
			return loop
		}
		c.fn.flow = saved
	}
	check(false)
	return loop
}

func (c *Checker) rangeVariable(d *syntax.Declaration, x typed.Expr, borrow bool) {
	item := *d.Items[0]
	item.Init.Style, c.pos = syntax.CopyInit, item.Pos
	t := c.derive(c.specifiedType(&d.Specifiers), item.Derived)
	if borrow {
		t = referenceTo(types.Qualify(t, types.Const), false)
	}
	if item.Bindings != nil {
		c.structuredBinding(t, &item, []typed.Expr{x})
	} else {
		c.variableDecl(&d.Specifiers, &item, t, func() []typed.Expr { return []typed.Expr{x} })
	}
}

// structuredBinding declares auto [a, b] = x, whose hidden variable has type t.
func (c *Checker) structuredBinding(t types.Type, item *syntax.Item, args []typed.Expr) {
	if len(args) != 1 || !hasAuto(t) {
		c.errorf("a structured binding is declared with auto and one initializer")
	}
	x := args[0]
	if list, ok := x.(*braces); ok && len(list.items) == 1 {
		x = list.items[0].value
	}
	var object typed.Expr
	if x = c.resolve(x); isArray(x.Type()) && referenceOf(t) == nil && !isNonTrivial(arrayOf(x.Type()).Elem) {
		object = c.local(types.Qualify(x.Type(), cv(t)), c.load(c.materialize(x)))
	} else {
		hidden := syntax.Item{Declarator: item.Declarator, Init: syntax.Initializer{Style: syntax.CopyInit}}
		hidden.Name = &syntax.Name{Pos: item.Pos, Ident: item.Bindings[0].Ident}
		t = c.deduceVariable(t, &hidden, []typed.Expr{x})
		object = c.local(t, c.convert(x, t))
	}
	parts := c.decompose(object)
	if len(parts) != len(item.Bindings) {
		c.errorf("'%s' has %d parts, not %d", object.Type(), len(parts), len(item.Bindings))
	}
	for i, name := range item.Bindings {
		c.declare(name.Ident, &alias{x: parts[i], owner: c.fn})
	}
}

// maxParts bounds the elements of an array that are taken apart.
const maxParts = 1 << 12

// decompose designates the parts of an array, a tuple or a plain class. x may be evaluated many times.
func (c *Checker) decompose(x typed.Expr) []typed.Expr {
	if m := c.modelOf(x.Type()); m != nil && m.Name == "array" {
		x = view(x, types.ArrayOf(types.Qualify(m.Elem, cv(x.Type())), int64(m.Size.(container.Const))), x.Category())
	}
	switch a := arrayOf(x.Type()); {
	case a != nil && 0 <= a.Len && a.Len <= maxParts:
		c.spend(8 * int(a.Len))
		parts := make([]typed.Expr, a.Len)
		for i := range parts {
			parts[i] = at(x, int64(i)*c.sizeof(a.Elem), a.Elem, x.Category())
		}
		return parts
	case c.tupleParts(x) != nil:
		return c.tupleParts(x)
	case recordOf(x.Type()) == nil || recordOf(x.Type()).Tag == types.Union || c.modelOf(x.Type()) != nil:
		c.errorf("a value of type '%s' cannot be taken apart", x.Type())
	}
	return c.dataMembers(x)
}
