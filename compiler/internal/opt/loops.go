package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// A loop is a natural loop that is entered by one edge and repeated by one.
type loop struct {
	*ir.Loop
	nest         *ir.Loops
	entry, latch *ir.Block
}

// simpleLoops returns the loops that have one way in and one back edge, inner ones first.
func (f *function) simpleLoops() (loops []*loop) {
	nest := f.loopNest()
	for _, l := range nest.All {
		if preds := l.Header.Preds; len(preds) == 2 && !l.Header.IsLandingPad() {
			entry, latch := preds[0], preds[1]
			if nest.Contains(l, entry) {
				entry, latch = latch, entry
			}
			loops = append(loops, &loop{l, nest, entry, latch})
		}
	}
	return loops
}

func (l *loop) has(b *ir.Block) bool { return l.nest.Contains(l.Loop, b) }

// varies reports whether v is computed inside the loop.
func (l *loop) varies(v *ir.Value) bool { return l.has(v.Resolved().Block) }

func (l *loop) exits(b *ir.Block) bool {
	return slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return !l.has(s) })
}

// preheader returns the block that runs just before the loop and only then, making one if need be.
func (l *loop) preheader() *ir.Block {
	if len(l.entry.Succs) > 1 {
		l.entry = l.entry.SplitEdge(slices.Index(l.entry.Succs, l.Header))
		l.nest.Add(l.entry, l.Parent, l.Header)
	}
	return l.entry
}

// An induction is a phi of the header that grows by an invariant step.
type induction struct {
	phi, next, start, step *ir.Value
}

func (l *loop) induction(phi *ir.Value) (induction, bool) {
	if phi.Op != ir.OpPhi || phi.Block != l.Header || !isWord(phi.Type) {
		return induction{}, false
	}
	next := incoming(phi, l.latch)
	for i := 0; next.Op == ir.OpAdd && i < 2; i++ {
		if next.Args[i].Resolved() == phi && !l.varies(next.Args[1-i]) {
			return induction{phi, next, incoming(phi, l.entry), next.Args[1-i].Resolved()}, true
		}
	}
	return induction{}, false
}

// newInduction adds an induction that is stepped just after the instruction or phi at.
func (l *loop) newInduction(start, step, at *ir.Value) induction {
	phi := l.Header.NewPhi(start.Type, start, start)
	next := l.Header.Func.NewValue(ir.OpAdd, start.Type, phi, step)
	next.Block, next.Line, phi.Args[l.Header.PredIndex(l.latch)] = at.Block, at.Line, next
	at.Block.Instrs = slices.Insert(at.Block.Instrs, slices.Index(at.Block.Instrs, at)+1, next)
	return induction{phi, next, start, step}
}

// An exitTest is the comparison at the bottom of a loop, which goes on while counter Cond bound.
type exitTest struct {
	induction
	stepped bool // the counter is next, not phi
	cond    ir.Cond
	bound   *ir.Value
}

func (l *loop) exitTest() (t exitTest, ok bool) {
	term := l.latch.Term()
	if term.Op != ir.OpBranch || !l.exits(l.latch) {
		return t, false
	}
	test := term.Args[0].Resolved()
	if test.Op != ir.OpCmp || test.Cond.IsFloat() {
		return t, false
	}
	counter, bound, cond := test.Args[0].Resolved(), test.Args[1].Resolved(), test.Cond
	if l.varies(bound) {
		counter, bound, cond = bound, counter, cond.Swapped()
	}
	if l.latch.Succs[0] != l.Header {
		cond = cond.Negated()
	}
	for phi := range livePhis(l.Header) {
		if iv, ok := l.induction(phi); ok && (counter == iv.phi || counter == iv.next) && !l.varies(bound) {
			return exitTest{iv, counter == iv.next, cond, bound}, true
		}
	}
	return t, false
}
