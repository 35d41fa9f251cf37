package isel

import (
	"slices"

	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/ir"
)

// A layout orders the blocks so that each comes after its predecessors, back
// edges aside, each loop is contiguous, and the likely successor comes next.
// It also estimates how often each block runs.
type layout struct {
	order  []*ir.Block
	blocks []*mir.Block // in the same order
	byID   []blockState
	dom    *ir.DomTree
	loops  *ir.Loops
}

type blockState struct {
	mir.Block
	waiting int32 // predecessors that are not placed yet
	warm    bool  // some likely edge leads here

	// For a loop's header, and for the entry as the header of the whole function:
	ready     []*ir.Block // the loop's blocks and inner headers that can be placed
	exits     int32
	preheader *mir.Block
}

const (
	tripCount  = 8    // assumed of every loop
	coldChance = 0.02 // below which a successor goes out of line
)

func (l *layout) state(b *ir.Block) *blockState  { return &l.byID[b.ID] }
func (l *layout) blockOf(b *ir.Block) *mir.Block { return &l.byID[b.ID].Block }

// preheader returns the one block that enters the loop around b, or nil.
func (l *layout) preheader(b *ir.Block) *mir.Block {
	if l.loops == nil || l.loops.Of(b) == nil || l.blockOf(b).Cold {
		return nil
	}
	return l.state(l.loops.Of(b).Header).preheader
}

func (l *layout) layOut(f *ir.Func) {
	l.byID = make([]blockState, f.NumBlocks())
	l.order, l.blocks = make([]*ir.Block, 0, len(f.Blocks)), make([]*mir.Block, 0, len(f.Blocks))
	entry := l.state(f.Entry())
	entry.Freq, entry.warm = 1, true
	if len(f.Blocks) == 1 {
		l.place(f.Entry(), nil)
		return
	}
	l.dom = ir.NewDomTree(f)
	l.loops = ir.FindLoops(l.dom)
	for _, b := range l.dom.Order {
		for _, succ := range b.Succs {
			if l.dom.Rank(succ) > l.dom.Rank(b) {
				l.state(succ).waiting++
			}
			if left := l.loopLeft(b, succ); left != nil {
				l.state(left.Header).exits++
			}
		}
	}
	l.placeFrom(f.Entry(), nil)
	for _, b := range l.order {
		from := l.blockOf(b)
		for _, succ := range b.Succs {
			to := l.blockOf(succ)
			from.Succs, to.Preds = append(from.Succs, to), append(to.Preds, from)
		}
	}
}

// loopLeft returns the outermost loop that an edge leaves, or nil.
func (l *layout) loopLeft(from, to *ir.Block) (left *ir.Loop) {
	for loop := l.loops.Of(from); loop != nil && !l.loops.Contains(loop, to); loop = loop.Parent {
		left = loop
	}
	return left
}

func (l *layout) isHeader(b *ir.Block) bool { return l.loops.Of(b) != nil && l.loops.Of(b).Header == b }

// placeFrom places a header, and then the rest of its loop.
func (l *layout) placeFrom(header *ir.Block, loop *mir.Loop) {
	l.place(header, loop)
	for h := l.state(header); len(h.ready) > 0; {
		b := h.ready[len(h.ready)-1]
		if h.ready = h.ready[:len(h.ready)-1]; !l.isHeader(b) {
			l.place(b, loop)
			continue
		}
		inner := &mir.Loop{First: l.blockOf(b), Parent: loop, Innermost: !l.loops.Of(b).HasInner}
		outside := slices.DeleteFunc(slices.Clone(b.Preds), func(p *ir.Block) bool { return l.dom.Dominates(b, p) })
		if len(outside) == 1 && l.dom.Rank(outside[0]) >= 0 {
			l.state(b).preheader = l.blockOf(outside[0])
		}
		l.blockOf(b).Freq *= tripCount
		l.placeFrom(b, inner)
		inner.Last = l.blocks[len(l.blocks)-1]
	}
}

func (l *layout) place(b *ir.Block, loop *mir.Loop) {
	state := l.state(b)
	state.Index, state.Loop, state.Cold = len(l.order), loop, !state.warm
	state.Freq = min(max(state.Freq, 1e-6), 1e12)
	l.order, l.blocks = append(l.order, b), append(l.blocks, &state.Block)
	first := l.chanceOfFirst(b)
	for n := range b.Succs {
		i := n // the likelier is queued last, and so placed first
		if first >= 0.5 {
			i = len(b.Succs) - 1 - n
		}
		chance := first
		if i > 0 {
			chance = (1 - first) / float32(len(b.Succs)-1)
		}
		if succ := b.Succs[i]; l.dom.Rank(succ) > l.dom.Rank(b) {
			l.follow(b, succ, chance)
		}
	}
}

// follow passes b's frequency along a forward edge.
func (l *layout) follow(b, succ *ir.Block, chance float32) {
	from, to := l.state(b), l.state(succ)
	freq, likely := from.Freq*chance, chance >= coldChance || len(b.Succs) > 2
	if left := l.loopLeft(b, succ); left != nil && !isDeadEnd(succ) { // all that enters a loop leaves it
		header := l.state(left.Header)
		freq, likely = header.Freq/tripCount/float32(header.exits), true
	}
	to.Freq, to.warm = to.Freq+freq, to.warm || from.warm && likely
	if to.waiting--; to.waiting > 0 {
		return
	}
	around := l.loops.Of(succ)
	if l.isHeader(succ) {
		around = around.Parent
	}
	header := l.state(b.Func.Entry())
	if around != nil {
		header = l.state(around.Header)
	}
	header.ready = append(header.ready, succ)
}

func isDeadEnd(b *ir.Block) bool {
	if b.Term().Op == ir.OpJump && len(b.Instrs) == 1 { // a split edge
		b = b.Succs[0]
	}
	return b.Term().Op == ir.OpFail || b.Term().Op == ir.OpUnreachable
}

// chanceOfFirst estimates the chance that b goes on to its first successor.
func (l *layout) chanceOfFirst(b *ir.Block) float32 {
	const nearlyAlways = 0.999
	v := b.Term()
	switch {
	case v.Op == ir.OpInvoke:
		return nearlyAlways
	case v.Op != ir.OpBranch:
		return 1 / float32(max(len(b.Succs), 1))
	case v.Weights != [2]uint32{}:
		return float32(v.Weights[0]) / (float32(v.Weights[0]) + float32(v.Weights[1]))
	}
	// Each guess scales the odds of one side down.
	var odds [2]float32
	for i, succ := range b.Succs {
		switch odds[i] = 1; {
		case isDeadEnd(succ):
			odds[i] = 1 - nearlyAlways
		case l.loopLeft(b, succ) != nil:
			odds[i] = 1.0 / tripCount
		case v.Args[0].Op == ir.OpCmp && v.Args[0].Cond == ir.Eq+ir.Cond(i):
			odds[i] = 0.6
		}
	}
	return odds[0] / (odds[0] + odds[1])
}
