package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// maxLoopWrites is the number of writes in a loop beyond which its loads are not examined.
const maxLoopWrites = 64

// hoistInvariants moves what is the same in every iteration to before its loop.
func hoistInvariants(f *function) bool {
	changed := normalizeLoops(f)
	a, dom := f.aliasing(), f.domTree()
	for _, l := range f.simpleLoops() {
		changed = hoistFrom(l, a, dom) || changed
	}
	return changed
}

func hoistFrom(l *loop, a *aliases, dom *ir.DomTree) (changed bool) {
	var writes []*ir.Value
	for v := range instrs(l.Blocks) {
		if writesMemory(v) {
			writes = append(writes, v)
		}
	}
	stable := func(at location) bool {
		return len(writes) <= maxLoopWrites && !slices.ContainsFunc(writes, func(w *ir.Value) bool { return a.mayWrite(w, at) })
	}
	// What may fault can move only if the first iteration is sure to reach it, and
	// does nothing on the way that the user would miss after the fault.
	quiet := true
	for _, b := range l.Blocks {
		always := dom.Dominates(b, l.latch)
		b.Instrs = slices.DeleteFunc(b.Instrs, func(v *ir.Value) bool {
			movable := v.Op != ir.OpPhi && !v.HasEffect() && !slices.ContainsFunc(v.Args, l.varies) && (quiet && always || canSpeculate(v))
			switch {
			case !movable:
			case v.Op == ir.OpLoad:
				movable = stable(accessOf(v))
			case v.Op == ir.OpCall:
				movable = len(writes) == 0 || v.Attrs().Has(ir.ReadNone) && !passesAggregate(v.Sig())
			}
			if !movable {
				quiet = quiet && (!v.HasEffect() || v.Op == ir.OpAssume || v.Op.IsTerminator() && v.Op != ir.OpInvoke)
				return false
			}
			l.preheader().Append(v)
			changed = true
			return true
		})
		quiet = quiet && l.nest.Of(b) == l.Loop && !l.exits(b)
	}
	return changed
}
