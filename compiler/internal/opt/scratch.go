package opt

import "github.com/dbg/dbg/internal/ir"

// scratch holds the side tables of the passes that run most often, for their next run.
type scratch struct {
	live   []bool
	uses   []int32
	known  []*ir.Value
	states []*memoryState
	table  scopedTable
}

// zeroed makes *buffer n zero elements, in place if it has room.
func zeroed[T any](buffer *[]T, n int) []T {
	if n > cap(*buffer) {
		*buffer = make([]T, n, n+n/2)
	} else {
		*buffer = (*buffer)[:n]
		clear(*buffer)
	}
	return *buffer
}

// useCounts says, by value ID, how many operands name each value.
type useCounts []int32

// useCounts counts the uses in f. The result lasts until the next call.
func (f *function) useCounts() useCounts {
	uses := zeroed(&f.unit.scratch.uses, f.NumValues())
	for _, b := range f.Blocks {
		for _, v := range b.Instrs {
			for _, a := range v.Args {
				uses[a.ID]++
			}
		}
	}
	return uses
}

// single reports whether v has at most one use, as values made since the count are taken to.
func (u useCounts) single(v *ir.Value) bool { return int(v.ID) >= len(u) || u[v.ID] <= 1 }
