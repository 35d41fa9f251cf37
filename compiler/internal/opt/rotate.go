package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// rotateLimit is the largest loop header that is copied.
const rotateLimit = 16

// rotateLoops turns while loops into a test and a do-while loop, by giving the entry
// its own copy of the header. An iteration then takes one branch, and the body is known to run.
func rotateLoops(f *function) bool {
	changed := normalizeLoops(f)
	var edges []edgeCopy
	for _, l := range f.simpleLoops() {
		if l.Header.Term().Op == ir.OpBranch && l.exits(l.Header) && canDuplicate(l.Header, rotateLimit) && !isBottomTested(l) {
			edges = append(edges, edgeCopy{l.preheader(), l.Header})
		}
	}
	if len(edges) == 0 {
		return changed
	}
	f.edgesChanged()
	f.duplicateBlocks(edges, func(edgeCopy, *ir.Block) {})
	return true
}

// isBottomTested reports whether the loop is a do-while already. A latch that leaves by a
// break does not count if the header tests a counter, since that is the test to optimize.
func isBottomTested(l *loop) bool {
	if !l.exits(l.latch) {
		return false
	}
	if _, counted := l.exitTest(); counted {
		return true
	}
	test := l.Header.Term().Args[0]
	return test.Op != ir.OpCmp || !slices.ContainsFunc(test.Args, func(v *ir.Value) bool {
		_, counts := l.induction(v)
		return counts
	})
}

// normalizeLoops gives each loop one entry edge and one back edge.
func normalizeLoops(f *function) (changed bool) {
	nest := f.loopNest()
	for _, l := range nest.All {
		if l.Header.IsLandingPad() {
			continue
		}
		inside := map[*ir.Block]bool{}
		backEdges := 0
		for _, p := range l.Header.Preds {
			if inside[p] = nest.Contains(l, p); inside[p] {
				backEdges++
			}
		}
		if len(l.Header.Preds)-backEdges > 1 {
			gatherPreds(l.Header, func(p *ir.Block) bool { return !inside[p] })
			changed = true
		}
		if backEdges > 1 {
			gatherPreds(l.Header, func(p *ir.Block) bool { return inside[p] })
			changed = true
		}
	}
	if changed {
		f.edgesChanged()
	}
	return changed
}
