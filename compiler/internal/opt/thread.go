package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// threadLimit is the number of instructions that may be copied to skip a branch.
const threadLimit = 4

// threadJumps lets an edge go past a branch whose outcome its phi operands decide, as after a && b.
func threadJumps(f *function) bool {
	if f.tangled {
		return false
	}
	var edges []edgeCopy
	taken := map[edgeCopy]int{}
	chosen := map[*ir.Block]bool{}
	for _, b := range f.domTree().Order {
		term := b.Term()
		if term.Op != ir.OpBranch && term.Op != ir.OpSwitch || len(b.Preds) < 2 || term.Flags&ir.Unpredictable != 0 {
			continue
		}
		// Going past a loop's header would give the loop a second entry.
		isBackEdge := func(p *ir.Block) bool { return f.domTree().Rank(p) >= f.domTree().Rank(b) }
		if b.Instrs[0].Op != ir.OpPhi || !canDuplicate(b, threadLimit) || slices.ContainsFunc(b.Preds, isBackEdge) {
			continue
		}
		edgeCount := map[*ir.Block]int{}
		for _, p := range b.Preds {
			edgeCount[p]++
		}
		for _, p := range b.Preds {
			e := edgeCopy{p, b}
			if x, ok := valueOnEdge(term.Args[0], e, threadLimit); ok && !chosen[p] && edgeCount[p] == 1 {
				edges, taken[e], chosen[b] = append(edges, e), takenEdge(term, x.Lo), true
			}
		}
	}
	if len(edges) == 0 {
		return false
	}
	f.duplicateBlocks(edges, func(e edgeCopy, dup *ir.Block) {
		inheritRarity(dup, taken[e])
		jumpTo(dup, taken[e])
	})
	return true
}

// inheritRarity marks the edge into b as rare if b is about to jump along a rare side of its branch.
func inheritRarity(b *ir.Block, side int) {
	skipped, before := b.Term(), b.Preds[0].Term()
	if skipped.Op != ir.OpBranch || !isRare(skipped, side) || before.Op != ir.OpBranch || before.Flags != 0 || before.Weights != [2]uint32{} {
		return
	}
	if before.Weights = skipped.Weights; b.Preds[0].Succs[side] != b {
		swapWeights(before)
	}
}

// valueOnEdge returns the constant that v is when its block is entered by the edge.
func valueOnEdge(v *ir.Value, e edgeCopy, depth int) (ir.Bits, bool) {
	switch {
	case v.Block != e.block:
	case v.Op == ir.OpPhi:
		v = incoming(v, e.pred)
	case depth > 0 && isStep(v):
		if x, ok := valueOnEdge(v.Args[0], e, depth-1); ok {
			return evalStep(v, x)
		}
	}
	return v.Bits, v.IsConst()
}
