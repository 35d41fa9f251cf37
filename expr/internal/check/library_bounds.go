package check

import (
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// An iterator does not know its container, so it cannot always tell that it is
// past the end. This file keeps track where both come from one expression, as
// in m.find(k)->second or *std::max_element(v.begin(), v.end()).

const pastTheEnd = "the iterator is past the end"

// walking notes that the iterator x belongs to a container, which may be nil, and returns x.
func (c *Checker) walking(owner *modelled, x typed.Expr) typed.Expr {
	if owner != nil {
		made(&c.owners)[x] = owner
	}
	return x
}

// walked returns the container of the iterator x, or nil. It has been evaluated once x has.
func (c *Checker) walked(x typed.Expr) *modelled {
	for x != nil && len(c.owners) > 0 && c.owners[x] == nil {
		switch y := x.(type) {
		case *typed.Load:
			x = y.X
		case *typed.Temp:
			x = y.Init
		case *typed.Op:
			if y.Op != ir.OpAdd && y.Op != ir.OpSub || !isPointer(y.T) {
				return nil
			}
			x = y.Args[0]
		default:
			x = unwrap(x)
		}
	}
	return c.owners[x]
}

// requireInside checks the cursor of an iterator against its container. It returns nil if that is not known.
func (c *Checker) requireInside(iterator, cursor typed.Expr) typed.Expr {
	switch m := c.walked(iterator); {
	case m == nil:
	case m.Nodes != nil:
		return require(not(types.Bool, equalWords(cursor, m.end())), pastTheEnd)
	case m.Contiguous:
		offset := op(ir.OpSub, types.ULong, cursor, m.compute(m.At, word(0)))
		return require(compare(types.Bool, ir.ULt, offset, op(ir.OpMul, types.ULong, m.count(), word(c.sizeof(m.Elem)))), pastTheEnd)
	}
	return nil
}

// follow designates what a pointer leads to. It may be serving as an iterator.
func (c *Checker) follow(pointer typed.Expr) typed.Expr {
	t := pointee(pointer.Type())
	if c.walked(pointer) == nil {
		return deref(pointer, t)
	}
	var l lets
	pointer = l.bind(pointer)
	return deref(l.in(seq(c.requireInside(pointer, cast(pointer, types.ULong)), pointer)), t)
}

// holdsElement tells a node from the end of its container, as far as the node itself shows.
func (c *Checker) holdsElement(n *container.Nodes, node typed.Expr) typed.Expr {
	if n.Tree && !isGNUTree(n) {
		// libc++'s end has only a left link. Any other node is a child of its parent.
		return c.quote(`
			unsigned long up = node ? *(unsigned long *)(node + parent) : 0;
			up && (*(unsigned long *)(up + left) == node || *(unsigned long *)(up + right) == node)`,
			operandsOf{"node": node, "parent": n.Parent, "left": n.Left, "right": n.Right})
	}
	return logical(types.Bool, true, node, not(types.Bool, c.isTreeHeader(n, node)))
}

func isGNUTree(n *container.Nodes) bool { return n.Tree && n.Parent < n.Left }
