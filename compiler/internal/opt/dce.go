package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// removeDeadCode keeps the instructions that have an effect, and what those need.
func removeDeadCode(f *function) (changed bool) {
	live := zeroed(&f.unit.scratch.live, f.NumValues())
	work := make([]*ir.Value, 0, 32)
	for root := range instrs(f.Blocks) {
		if live[root.ID] || !root.HasEffect() {
			continue
		}
		live[root.ID] = true
		for work = append(work, root); len(work) > 0; {
			v := work[len(work)-1]
			work = work[:len(work)-1]
			for _, a := range v.Args {
				if !live[a.ID] {
					live[a.ID], work = true, append(work, a)
				}
			}
		}
	}
	dead := func(v *ir.Value) bool {
		changed = changed || !live[v.ID]
		return !live[v.ID]
	}
	for _, b := range f.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, dead)
	}
	f.Slots = slices.DeleteFunc(f.Slots, dead)
	return changed
}
