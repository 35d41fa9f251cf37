package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// This file copies and destroys the library's types that own something.
// Optimized programs seldom have code for that.

// destroyOwner returns the code that destroys an object, or nil if dbg does not know how.
func (m modelled) destroyOwner() typed.Expr {
	switch t := m.object.Type(); {
	case m.vectorElem(t) != nil:
		return m.destroyVector()
	case m.Name == "unique_ptr" && hasDefaultArg(t, "default_delete"):
		return m.deleteObject(m.pointer(), isArray(argsOf(recordOf(t))[0].typ), false)
	case m.Name == "shared_ptr":
		return m.releaseShared()
	case m.Kind == container.Optional:
		return choose(m.engaged(), m.discard(seq(nothing(), m.destroy(m.objectAt(m.Target, nil, m.Elem)))), nothing())
	case m.Nodes != nil && (m.Nodes.Tree || m.Name == "list") && m.Kind != container.Iterator && m.usesPlainNodes():
		return m.destroyNodes()
	}
	return nil
}

// usesPlainNodes reports whether a container's nodes come from operator new, and are all that it owns.
func (m modelled) usesPlainNodes() bool {
	r := recordOf(m.object.Type())
	args := argsOf(r)
	return len(args) > 0 && isStd(args[len(args)-1].typ, "allocator") && r.Scope != "std::__debug"
}

func (m modelled) destroyNodes() typed.Expr {
	operands := operandsOf{"free": func(args ...typed.Expr) typed.Expr { return m.freeNode(m.rvalue(args[0])) }}
	if !m.Nodes.Tree {
		return m.discard(m.walk(`for (unsigned long p = first, e = end, q; p != e; p = q) q = next(p), free(p);`, operands))
	}
	// Rotations turn the tree into a list as it goes, so no stack is needed.
	operands["root"], operands["left"], operands["right"] = m.compute(m.Nodes.Root, nil), m.Nodes.Left, m.Nodes.Right
	return m.discard(m.quote(`
		for (unsigned long node = root, next; node; node = next)
			if ((next = *(unsigned long *)(node + left)))
				*(unsigned long *)(node + left) = *(unsigned long *)(next + right), *(unsigned long *)(next + right) = node;
			else
				next = *(unsigned long *)(node + right), free(node);`, operands))
}

// takeOver moves an object for which all zeros mean that it owns nothing.
func (c *Checker) takeOver(x typed.Expr) typed.Expr {
	t := types.Unqualified(x.Type())
	return construct(t, func(self typed.Expr) typed.Expr {
		var l lets
		x := c.shareObject(&l, x)
		return l.in(seq(initAt(self, c.load(x)), initAt(x, zero(t))))
	})
}

// replace gives a new value to an object that takeOver can move. x may be evaluated many times.
func (c *Checker) replace(x, value typed.Expr) typed.Expr {
	kept := ref(&typed.Var{Type: types.Unqualified(x.Type())})
	return seq(initAt(kept, value), c.destroy(x), initAt(x, c.load(kept)), x)
}

// assignOwner expands the assignment of a vector, a smart pointer or a pair, or returns nil.
func (c *Checker) assignOwner(x, y typed.Expr) typed.Expr {
	t := x.Type()
	var assign func(l *lets, x typed.Expr) typed.Expr
	switch {
	case isConst(t) || c.implicit(y, t, allowUser) == nil:
		return nil
	case c.vectorElem(t) != nil, isStd(t, "shared_ptr"), isStd(t, "unique_ptr") && hasDefaultArg(t, "default_delete") && (!isLValue(y) || isNullptr(y.Type())):
		assign = func(_ *lets, x typed.Expr) typed.Expr { return c.replace(x, c.convert(y, t)) }
	case isStd(t, "pair") && same(t, y.Type()):
		assign = func(l *lets, x typed.Expr) typed.Expr { return c.assignPair(x, c.shareObject(l, y), !isLValue(y)) }
	default:
		return nil
	}
	var l lets
	return l.in(assign(&l, c.shareObject(&l, x)))
}

func (c *Checker) assignPair(x, y typed.Expr, moves bool) typed.Expr {
	code, to := nothing(), c.tupleParts(x)
	for i, from := range c.tupleParts(y) {
		if from = view(from, from.Type(), typed.LValue); moves {
			from = moved(from)
		}
		code = seq(code, c.discard(c.assign(token.Assign, to[i], from)))
	}
	return seq(code, x)
}

// A shared_ptr is a pointer to the object and one to a control block: a virtual
// table, the count of owners, and that of weak pointers, of which the owners hold one.
const sharedControl = types.PointerSize

// A controlBlock describes the one of a library.
type controlBlock struct {
	count         types.Type
	last          int64 // a count's value for one holder
	dispose, free int64 // slots in the virtual table
}

func (m modelled) controlBlock() controlBlock {
	if recordOf(m.object.Type()).Scope == "std" {
		return controlBlock{count: types.Int, last: 1, dispose: 2, free: 3}
	}
	return controlBlock{count: types.Long, last: 0, dispose: 2, free: 4}
}

// addHolders adds n to the first or second count of a control block, and gives the count before.
func (m modelled) addHolders(block typed.Expr, which, n int64) typed.Expr {
	t := m.controlBlock().count
	count := deref(advance(block, word(types.PointerSize+which*m.sizeof(t))), t)
	return m.readModifyWrite(ir.OpAdd, count, integer(t, n), false)
}

func (m modelled) releaseShared() typed.Expr {
	layout, block := m.controlBlock(), m.lets.bind(m.pointerAt(m.object, sharedControl))
	release := func(which, slot int64, then typed.Expr) typed.Expr {
		call := &typed.Call{Info: prvalue(types.Void), Func: m.virtualEntry(block, slot), Args: []typed.Expr{block}}
		return choose(equalWords(m.addHolders(block, which, -1), integer(layout.count, layout.last)), seq(call, then), nothing())
	}
	return choose(block, release(0, layout.dispose, release(1, layout.free, nothing())), nothing())
}

// share makes a shared_ptr of type t that owns what m leads to.
func (m modelled) share(t types.Type) typed.Expr {
	pointer := m.convert(m.pointer(), types.PointerTo(m.modelOf(t).Elem))
	block := m.lets.bind(m.pointerAt(m.object, sharedControl))
	return seq(choose(block, m.discard(m.addHolders(block, 0, 1)), nothing()), words(t, pointer, block))
}

// lock expands weak_ptr::lock. It is not atomic, but the program's other threads are stopped.
func (m modelled) lock() typed.Expr {
	funcs := m.methodsNamed(recordOf(m.object.Type()), "lock")
	if len(funcs) != 1 || m.hasCode(funcs[0]) || m.modelOf(funcs[0].typ.Result) == nil {
		return nil
	}
	t := funcs[0].typ.Result
	return choose(m.compute(m.Strong, nil), m.share(t), zero(t))
}

// smartPointerFrom returns how to make a null smart pointer, move a unique_ptr or copy a shared_ptr, or nil.
func (c *Checker) smartPointerFrom(t types.Type, args []typed.Expr) func() typed.Expr {
	unique := isStd(t, "unique_ptr")
	switch {
	case len(args) > 1 || unique && !hasDefaultArg(t, "default_delete"):
		return nil
	case len(args) == 0 || isNullptr(args[0].Type()):
		return func() typed.Expr { return zero(t) }
	}
	switch x := args[0]; {
	case same(x.Type(), t) && !isLValue(x) && !isConst(x.Type()):
		return func() typed.Expr { return c.takeOver(x) }
	case !isStd(t, "shared_ptr") || !isStd(x.Type(), "shared_ptr") || c.modelOf(x.Type()) == nil:
	case c.implicit(standIn(types.PointerTo(c.modelOf(x.Type()).Elem)), types.PointerTo(c.modelOf(t).Elem), standardOnly) != nil:
		return func() typed.Expr { return c.withModel(x, func(m modelled) typed.Expr { return m.share(t) }) }
	}
	return nil
}

// modelledBase returns the base of an object that is of a library type, if that is where its member comes from. Otherwise it is x.
func (c *Checker) modelledBase(x typed.Expr, member string) typed.Expr {
	r := recordOf(x.Type())
	if r == nil || len(basesOf(r)) == 0 || c.modelOf(r) != nil || c.ownMember(r, member, wantAny) != nil {
		return x
	}
	defer c.ascend(c.descend(heavy))
	i := slices.IndexFunc(basesOf(r), func(b types.Base) bool { return c.lookupMember(recordOf(b.Type), member, wantAny) != nil })
	if i < 0 {
		return x
	}
	if base := c.modelledBase(c.toBase(c.materialize(x), basesOf(r)[i].Type), member); c.modelOf(base.Type()) != nil {
		return base
	}
	return x
}
