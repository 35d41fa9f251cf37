package process

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dbg/dbg/internal/program"
)

func TestHeapBlocksAreDisjointAndCoalesce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := program.Range{Low: 0x1000, High: 0x3000}
		var h heap
		h.add(whole)
		var live []program.Range
		for _, n := range rapid.SliceOf(rapid.IntRange(-20, 20)).Draw(t, "operations") {
			if n <= 0 {
				if -n < len(live) {
					h.release(live[-n].Low)
					live = slices.Delete(live, -n, -n+1)
				}
				continue
			}
			addr, ok := h.take(uint64(n) * BlockAlign)
			if !ok {
				continue
			}
			block := program.Range{Low: addr, High: addr + uint64(n)*BlockAlign}
			overlaps := func(r program.Range) bool { return r.Low < block.High && block.Low < r.High }
			if block.Low < whole.Low || block.High > whole.High || slices.ContainsFunc(live, overlaps) {
				t.Fatalf("took %x while %x are in use", block, live)
			}
			live = append(live, block)
		}
		for _, block := range live {
			h.release(block.Low)
		}
		if !slices.Equal(h.free, []program.Range{whole}) {
			t.Fatalf("after freeing everything, the free list is %x", h.free)
		}
	})
}
