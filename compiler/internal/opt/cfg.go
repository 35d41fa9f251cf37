package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// simplifyCFG folds branches whose outcome is known, cuts off what cannot be reached,
// joins straight runs of blocks and bypasses empty ones.
func simplifyCFG(f *function) (changed bool) {
	for again := true; again; changed = changed || again {
		again = false
		for _, b := range f.Blocks {
			again = cutAfterDeadEnd(b) || again
			again = foldTerminator(b) || again
		}
		if again {
			f.RemoveUnreachable()
		}
		emptied := false
		for _, b := range f.Blocks {
			for len(b.Instrs) > 0 && absorbSuccessor(b) {
				emptied = true
			}
		}
		for _, b := range f.Postorder() { // so that no edge moves twice along a chain
			emptied = bypass(b) || emptied
		}
		if again = again || emptied; again {
			f.Blocks = slices.DeleteFunc(f.Blocks, func(b *ir.Block) bool { return len(b.Instrs) == 0 })
			f.Sweep()
		}
	}
	return changed
}

// cutAfterDeadEnd ends b at an assumption that is false, or after a call that does not return.
func cutAfterDeadEnd(b *ir.Block) bool {
	for i, v := range b.Instrs {
		switch {
		case v.Op == ir.OpAssume && isInt(v.Args[0], 0):
		case v.Op == ir.OpCall && v.Attrs().Has(ir.NoReturn) && b.Instrs[i+1].Op != ir.OpUnreachable:
			i++
		default:
			continue
		}
		dropEdges(b, -1)
		b.Instrs = b.Instrs[:i]
		atEnd(b).Unreachable()
		return true
	}
	return false
}

// isDeadEnd reports whether b does nothing on its way to OpUnreachable, so that it cannot be entered.
func isDeadEnd(b *ir.Block) bool {
	return b.Term().Op == ir.OpUnreachable && !slices.ContainsFunc(body(b), func(v *ir.Value) bool {
		return v.Op != ir.OpAssume && !canSpeculate(v)
	})
}

// takenEdge returns the edge out of a branch or switch whose operand is x.
func takenEdge(term *ir.Value, x uint64) int {
	if term.Op == ir.OpBranch {
		return int(1 - x)
	}
	return slices.Index(term.Cases(), x) + 1
}

func foldTerminator(b *ir.Block) bool {
	term := b.Term()
	if term.Op == ir.OpInvoke && term.Attrs().Has(ir.NoUnwind) {
		dropEdges(b, 0)
		term.Op = ir.OpCall
		b.Append(b.Func.NewValue(ir.OpJump, ir.Void))
		return true
	}
	if term.Op != ir.OpBranch && term.Op != ir.OpSwitch {
		return false
	}
	switch x := term.Args[0]; {
	case x.IsConst():
		jumpTo(b, takenEdge(term, x.Uint()))
	case !slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return s != b.Succs[0] }):
		jumpTo(b, 0)
	case term.Op == ir.OpSwitch && len(b.Succs) == 2:
		term.Reset(ir.OpBranch, atEnd(b).Cmp(ir.Ne, x, b.Func.Const(x.Type, ir.Bits{Lo: term.Cases()[0]})))
	case term.Op == ir.OpSwitch:
		return false
	case x.Op == ir.OpNot:
		term.Args[0], b.Succs[0], b.Succs[1] = x.Args[0], b.Succs[1], b.Succs[0]
		swapWeights(term)
	case isDeadEnd(b.Succs[1]):
		atEnd(b).Assume(x)
		jumpTo(b, 0)
	case isDeadEnd(b.Succs[0]):
		atEnd(b).Assume(atEnd(b).Unary(ir.OpNot, x))
		jumpTo(b, 1)
	default:
		return false
	}
	return true
}

// absorbSuccessor appends to b the block that only b jumps to, and leaves that one empty.
func absorbSuccessor(b *ir.Block) bool {
	if b.Term().Op != ir.OpJump || len(b.Succs[0].Preds) != 1 {
		return false
	}
	next := b.Succs[0]
	for phi := range livePhis(next) {
		phi.ReplaceWith(phi.Args[0])
	}
	b.Instrs = b.Instrs[:len(b.Instrs)-1]
	moveInstrs(b, next.Instrs)
	moveEdges(b, next)
	next.Instrs, next.Preds = nil, nil
	return true
}

// bypass sends the predecessors of a block that only jumps straight to its target, and leaves it empty.
func bypass(b *ir.Block) bool {
	if b.Term().Op != ir.OpJump || len(b.Preds) == 0 || !isEmpty(b.Instrs[:len(b.Instrs)-1]) {
		return false
	}
	to := b.Succs[0]
	blocked := func(p *ir.Block) bool {
		if p.Term().Op == ir.OpInvoke {
			return true
		}
		return p.LeadsTo(to) && !samePhiOperands(to, p, b)
	}
	if to == b || slices.ContainsFunc(b.Preds, blocked) {
		return false
	}
	for _, p := range b.Preds {
		p.ReplaceSucc(b, to)
		addPredLike(to, p, b)
	}
	to.RemovePred(b)
	b.Instrs, b.Preds, b.Succs = nil, nil, nil
	return true
}

// samePhiOperands reports whether b's phis cannot tell its predecessors p and q apart.
func samePhiOperands(b, p, q *ir.Block) bool {
	for phi := range livePhis(b) {
		if incoming(phi, p) != incoming(phi, q) {
			return false
		}
	}
	return true
}
