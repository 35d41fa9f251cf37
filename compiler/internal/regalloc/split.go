package regalloc

import (
	"slices"
)

// split cuts up a piece that got no register, and queues the parts.
func (a *allocator) split(id int32) {
	p := a.pieces[id]
	a.cuts = a.cuts[:0]
	if !a.cutAroundLoop(&p) && !a.cutAroundCalls(&p) && !a.cutBetweenUses(&p) {
		panic("regalloc: an instruction needs more registers than there are")
	}
	a.divide(id)
}

// splitAtUses makes a piece of each instruction that uses the given one.
func (a *allocator) splitAtUses(id int32) {
	p := &a.pieces[id]
	a.cuts = a.cuts[:0]
	for _, u := range p.uses {
		a.cut(p, span{to: u.pos.instEnd()})
	}
	a.divide(id)
}

// divide splits a piece at the cuts.
func (a *allocator) divide(id int32) {
	p := a.pieces[id]
	spans, uses, from, last := p.spans, p.uses, p.from, int32(none)
	for _, to := range append(a.cuts, p.to) {
		for len(spans) > 0 && spans[0].to <= from {
			spans = spans[1:]
		}
		n := 0
		for n < len(spans) && spans[n].from < to {
			n++
		}
		if n > 0 {
			m := firstUse(uses, to)
			part := piece{span: span{max(from, spans[0].from), min(to, spans[n-1].to)},
				spans: spans[:n], uses: uses[:m], bundle: p.bundle, next: p.next}
			if uses = uses[m:]; last == none {
				a.pieces[id] = part
			} else {
				id = int32(len(a.pieces))
				a.pieces = append(a.pieces, part)
				a.pieces[last].next = id
			}
			a.enqueue(id)
			last = id
		}
		from = to
	}
}

// cut notes the ends of s as places to split, where they are inside the piece.
func (a *allocator) cut(p *piece, s span) {
	for _, at := range [2]pos{s.from, s.to} {
		if p.from < at && at < p.to && (len(a.cuts) == 0 || a.cuts[len(a.cuts)-1] < at) {
			a.cuts = append(a.cuts, at)
		}
	}
}

// cutAroundLoop separates the loops that use the piece from the rest of it,
// so that spill code stays outside them. It takes the outermost loops that do
// not hold the whole piece.
func (a *allocator) cutAroundLoop(p *piece) bool {
	for uses := p.uses; len(uses) > 0; {
		var outermost span
		for l := a.sites[uses[0].pos/2].block.Loop; l != nil; l = l.Parent {
			s := span{a.starts[l.First.Index], a.starts[l.Last.Index+1]}
			if s.from <= p.from && p.to <= s.to {
				break
			}
			outermost = s
		}
		a.cut(p, outermost)
		uses = uses[max(1, firstUse(uses, outermost.to)):]
	}
	return len(a.cuts) > 0
}

// gap returns the instructions between use i-1 and use i. The first and last
// gaps reach to the ends of the piece.
func (p *piece) gap(i int) span {
	g := p.span
	if i > 0 {
		g.from = p.uses[i-1].pos.instEnd()
	}
	if i < len(p.uses) {
		g.to = p.uses[i].pos.instStart()
	}
	return g
}

// cutAroundCalls cuts out each gap in which the piece lives across a call.
// Where the calls are rarer than the uses, it cuts out only the calls.
func (a *allocator) cutAroundCalls(p *piece) bool {
	spans := p.spans
	for i := range len(p.uses) + 1 {
		gap, calls, hottest := p.gap(i), span{}, float32(0)
		for len(spans) > 0 && spans[0].to <= gap.from {
			spans = spans[1:]
		}
		for _, s := range spans {
			if s.from >= gap.to {
				break
			}
			within := a.callsIn(span{max(s.from, gap.from), min(s.to, gap.to)})
			if len(within) == 0 {
				continue
			}
			if calls.to == 0 {
				calls.from = within[0]
			}
			for calls.to = within[len(within)-1].instEnd(); len(within) > 0; {
				block := a.sites[within[0]/2].block
				next, _ := slices.BinarySearch(within, a.starts[block.Index+1])
				hottest, within = max(hottest, block.Freq), within[next:]
			}
		}
		switch {
		case calls.to == 0:
		case 2*hottest < a.freq(p.uses[min(i, len(p.uses)-1)].pos):
			a.cut(p, calls)
		default:
			a.cut(p, gap)
		}
	}
	return len(a.cuts) > 0
}

// callsIn returns the positions of the calls in s.
func (a *allocator) callsIn(s span) []pos {
	first, _ := slices.BinarySearch(a.calls, s.from)
	n, _ := slices.BinarySearch(a.calls[first:], s.to)
	return a.calls[first:][:n]
}

// cutBetweenUses cuts out the widest gap. Among many uses it looks only near
// the middle, so that repeated splitting takes n log n.
func (a *allocator) cutBetweenUses(p *piece) bool {
	n, margin := len(p.uses), 0
	if n > 32 {
		margin = n / 4
	}
	widest := span{0, -1}
	for i := margin; i <= n-margin; i++ {
		g := p.gap(i)
		if g.to-g.from > widest.to-widest.from && g.from < p.to && g.to > p.from {
			widest = g
		}
	}
	a.cut(p, widest)
	return len(a.cuts) > 0
}
