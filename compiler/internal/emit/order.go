package emit

import "github.com/dbg/dbg/compiler/internal/mir"

// final returns where control ends up once it has passed the blocks that only jump.
func final(b *mir.Block) *mir.Block {
	const limit = 16 // an empty loop has no end
	for n := 0; n < limit && b.Insts[0].Op == mir.Jump; n++ {
		b = b.Succs[0]
	}
	return b
}

// order returns the blocks that control reaches, the cold ones last.
func (e *Emitter) order() []*mir.Block {
	blocks := e.f.Blocks
	if len(blocks) == 1 {
		return blocks
	}
	reached := make([]bool, len(blocks))
	reached[0] = true
	for _, b := range blocks {
		for _, s := range b.Succs {
			reached[final(s).Index] = true
		}
	}
	order := make([]*mir.Block, 0, len(blocks))
	for _, cold := range [...]bool{false, true} {
		for _, b := range blocks {
			if reached[b.Index] && b.Cold == cold {
				order = append(order, b)
			}
		}
	}
	for end := len(order); end > 1; end-- {
		rotate(order[:end])
	}
	return order
}

// rotate moves the last block before its loop's header, if all it does is follow
// the loop's test with a few moves and a jump back. That saves a jump each time around.
func rotate(order []*mir.Block) {
	latch, test := order[len(order)-1], order[len(order)-2]
	if latch.Loop == nil || latch.Cold || len(latch.Preds) != 1 || latch.Preds[0] != test || len(test.Succs) != 2 ||
		latch.Insts[len(latch.Insts)-1].Op != mir.Jump || latch.Succs[0] != latch.Loop.First {
		return
	}
	for i := len(order) - 2; i > 0 && order[i].Index >= latch.Loop.First.Index; i-- {
		if order[i] == latch.Loop.First {
			copy(order[i+1:], order[i:])
			order[i] = latch
			return
		}
	}
}

// innerLoop returns how many blocks make up the innermost loop that starts at order[i], or 0.
func innerLoop(order []*mir.Block, i int) (n int) {
	loop := order[i].Loop
	if loop == nil || !loop.Innermost || order[i].Cold || order[i-1].Loop == loop {
		return 0
	}
	for i+n < len(order) && order[i+n].Loop == loop {
		n++
	}
	return n
}

func target(b *mir.Block) Label { return Label(final(b).Index) }
