package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// incoming returns the operand of phi for the edge from pred.
func incoming(phi *ir.Value, pred *ir.Block) *ir.Value {
	return phi.Args[phi.Block.PredIndex(pred)].Resolved()
}

// livePhis yields the phis of b that have not been replaced.
func livePhis(b *ir.Block) func(func(*ir.Value) bool) {
	return func(yield func(*ir.Value) bool) {
		for _, phi := range b.Phis() {
			if phi.Op == ir.OpPhi && !yield(phi) {
				return
			}
		}
	}
}

// An inEdge is the edge number index into a block.
type inEdge struct {
	to    *ir.Block
	index int
}

// phiEdges returns, by block ID, the edges that leave each block for one with phis.
// It spares a search of the predecessors, of which a block may have thousands.
func phiEdges(f *ir.Func) [][]inEdge {
	edges := make([][]inEdge, f.NumBlocks())
	for _, b := range f.Blocks {
		for i := 0; i < len(b.Preds) && b.Instrs[0].Op == ir.OpPhi; i++ {
			edges[b.Preds[i].ID] = append(edges[b.Preds[i].ID], inEdge{b, i})
		}
	}
	return edges
}

// addPredLike makes pred a predecessor of b that brings the same values as the predecessor like.
func addPredLike(b, pred, like *ir.Block) {
	i := b.PredIndex(like)
	for phi := range livePhis(b) {
		phi.Args = append(phi.Args, phi.Args[i])
	}
	b.Preds = append(b.Preds, pred)
}

// dropEdges removes the edges out of b, but for the one numbered keep, if any.
func dropEdges(b *ir.Block, keep int) {
	kept := b.Succs[:0]
	for i, s := range b.Succs {
		if i == keep {
			kept = append(kept, s)
		} else {
			s.RemovePred(b)
		}
	}
	b.Succs = kept
}

// jumpTo turns b's terminator into a jump along its edge number i.
func jumpTo(b *ir.Block, i int) {
	dropEdges(b, i)
	b.Term().Reset(ir.OpJump)
}

// moveEdges makes the edges out of from leave to instead, which has none.
func moveEdges(to, from *ir.Block) {
	to.Succs, from.Succs = append(to.Succs[:0], from.Succs...), from.Succs[:0]
	for _, s := range to.Succs {
		s.ReplacePred(from, to)
	}
}

// moveInstrs appends instructions to the open block to.
func moveInstrs(to *ir.Block, list []*ir.Value) {
	for _, v := range list {
		v.Block = to
	}
	to.Instrs = append(to.Instrs, list...)
}

// splitBlock moves the instructions from number i on, and the edges, to a new block. It leaves b open.
func splitBlock(b *ir.Block, i int) *ir.Block {
	tail := b.Func.NewBlock()
	moveInstrs(tail, b.Instrs[i:])
	moveEdges(tail, b)
	b.Instrs = b.Instrs[:i]
	return tail
}

// body returns b's instructions without its phis and terminator.
func body(b *ir.Block) []*ir.Value { return b.Instrs[len(b.Phis()) : len(b.Instrs)-1] }

// isEmpty reports whether a list holds only instructions that are gone.
func isEmpty(list []*ir.Value) bool {
	return !slices.ContainsFunc(list, func(v *ir.Value) bool { return !isGone(v) })
}

// gatherPreds routes the edges into b from those predecessors that pick chooses
// through one new block, and returns it.
func gatherPreds(b *ir.Block, pick func(*ir.Block) bool) *ir.Block {
	mid := b.Func.NewBlock()
	var others []*ir.Block
	for phi := range livePhis(b) {
		merged, kept := mid.NewPhi(phi.Type), phi.Args[:0]
		for i, p := range b.Preds {
			if pick(p) {
				merged.Args = append(merged.Args, phi.Args[i])
			} else {
				kept = append(kept, phi.Args[i])
			}
		}
		if only := soleOperand(merged); only != nil {
			mid.Instrs, merged = mid.Instrs[:len(mid.Instrs)-1], only
		}
		phi.Args = append(kept, merged)
	}
	for _, p := range b.Preds {
		if pick(p) {
			p.ReplaceSucc(b, mid)
			mid.Preds = append(mid.Preds, p)
		} else {
			others = append(others, p)
		}
	}
	b.Preds = others
	atEnd(mid).Jump(b)
	return mid
}

// An edgeCopy asks for block to be duplicated for the sake of its only edge from pred.
type edgeCopy struct{ pred, block *ir.Block }

// canDuplicate reports whether b may be copied, and has at most limit instructions.
func canDuplicate(b *ir.Block, limit int) bool {
	return len(body(b)) <= limit && b.Term().Op != ir.OpInvoke && !b.IsLandingPad() && !slices.Contains(b.Succs, b)
}

// duplicateBlocks gives each edge a copy of its target to itself; no pred may be one of
// the targets. The targets' values pass to their users through slots meanwhile, so that
// promotion can place the phis that the copies make necessary.
func (f *function) duplicateBlocks(edges []edgeCopy, copied func(e edgeCopy, dup *ir.Block)) {
	targets := make([]bool, f.NumBlocks())
	for _, e := range edges {
		targets[e.block.ID] = true
	}
	first := len(f.Slots)
	f.demoteValues(targets)
	for _, e := range edges {
		copied(e, duplicateBlock(e))
	}
	f.RemoveUnreachable()
	f.edgesChanged()
	promote(f, slices.Clone(f.Slots[first:]), false)
}

// demoteValues passes each value of the marked blocks through a slot to its users in other blocks.
func (f *function) demoteValues(marked []bool) {
	slots := map[*ir.Value]*ir.Value{}
	var demoted []*ir.Value
	reload := func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Block == nil || !marked[v.Block.ID] || v.Block == b.Block() {
			return v
		}
		if slots[v] == nil {
			slots[v], demoted = f.NewSlot(int64(v.Type.Size()), 1), append(demoted, v)
		}
		return b.Load(v.Type, slots[v])
	}
	f.rewrite(func(b *ir.Builder, v *ir.Value) {
		for i := 0; i < len(v.Args) && v.Op != ir.OpPhi; i++ {
			v.Args[i] = reload(b, v.Args[i])
		}
	})
	b := ir.NewBuilder(f.Func)
	brought := make([]struct{ phi, value *ir.Value }, f.NumBlocks()) // all edges from a block bring one value
	for _, blk := range f.Blocks {
		for phi := range livePhis(blk) {
			for i, pred := range blk.Preds {
				if last := &brought[pred.ID]; last.phi != phi {
					b.SetBlock(pred)
					last.phi, last.value = phi, reload(b, phi.Args[i])
				}
				phi.Args[i] = brought[pred.ID].value
			}
		}
	}
	for _, v := range demoted {
		atEnd(v.Block).Store(slots[v], v)
	}
}

func duplicateBlock(e edgeCopy) *ir.Block {
	f, b := e.block.Func, e.block
	dup, copies := f.NewBlock(), map[*ir.Value]*ir.Value{}
	translate := func(args []*ir.Value) {
		for i, a := range args {
			if c := copies[a]; c != nil {
				args[i] = c
			}
		}
	}
	for _, v := range b.Instrs {
		if v.Op == ir.OpPhi {
			copies[v] = incoming(v, e.pred)
		} else {
			copies[v] = dup.Append(f.CopyValue(v))
			translate(copies[v].Args)
		}
	}
	for _, s := range b.Succs {
		dup.Succs = append(dup.Succs, s)
		addPredLike(s, dup, b)
		for phi := range livePhis(s) {
			translate(phi.Args[len(phi.Args)-1:])
		}
	}
	b.RemovePred(e.pred)
	e.pred.ReplaceSucc(b, dup)
	dup.Preds = append(dup.Preds, e.pred)
	return dup
}
