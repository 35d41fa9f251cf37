package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

const (
	maxUnrolledTrips = 8
	maxUnrolledSize  = 80 // instructions
)

// unrollLoops writes out in full a loop of one block that runs a few, known times.
// Its counter becomes a constant, so the small arrays that it indexes can be split.
func unrollLoops(f *function) (changed bool) {
	for _, l := range f.simpleLoops() {
		if len(l.Blocks) > 1 {
			continue
		}
		if trips, ok := constantTrips(l); ok && trips*len(body(l.Header)) <= maxUnrolledSize {
			unroll(l, trips)
			changed = true
		}
	}
	if changed {
		f.Sweep()
	}
	return changed
}

// constantTrips runs the loop's counter, and returns how often the body runs if that is few.
func constantTrips(l *loop) (int, bool) {
	t, ok := l.exitTest()
	if !ok || !t.start.IsConst() || !t.step.IsConst() || !t.bound.IsConst() {
		return 0, false
	}
	counter, typ := t.start.Bits, t.phi.Type
	for trips := 1; trips <= maxUnrolledTrips; trips++ {
		tested := counter
		if counter, _ = ir.Eval(ir.OpAdd, typ, typ, counter, t.step.Bits); t.stepped {
			tested = counter
		}
		if !ir.Compare(t.cond, typ, tested, t.bound.Bits) {
			return trips, true
		}
	}
	return 0, false
}

// unroll copies all iterations but the last in front of the loop. The last is the block itself, so that its users stay right.
func unroll(l *loop, trips int) {
	b, before := l.Header, l.preheader()
	phis, current := b.Phis(), map[*ir.Value]*ir.Value{}
	now := func(v *ir.Value) *ir.Value {
		if c := current[v]; c != nil {
			return c
		}
		return v
	}
	enter := func(from *ir.Block) {
		values := make([]*ir.Value, len(phis))
		for i, phi := range phis {
			values[i] = now(incoming(phi, from))
		}
		for i, phi := range phis {
			current[phi] = values[i]
		}
	}
	enter(before)
	for range trips - 1 {
		for _, v := range body(b) {
			c := before.Append(b.Func.CopyValue(v))
			for i, a := range c.Args {
				c.Args[i] = now(a)
			}
			current[v] = c
		}
		enter(b)
	}
	jumpTo(b, 1-slices.Index(b.Succs, b))
	for _, phi := range phis {
		phi.ReplaceWith(current[phi])
	}
}
