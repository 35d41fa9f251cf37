package regalloc

import (
	"iter"
	"math"
	"slices"

	"github.com/dbg/dbg/compiler/internal/mir"
)

// An occupant holds a physical register for a span.
type occupant struct {
	span
	piece int32 // none where an instruction demands the register
}

// An occupancy lists the occupants of one register in order, zone by zone. One
// that crosses into another zone is cut there. So an insertion moves few others.
type occupancy [][]occupant

const zoneSize = 1 << 11 // positions

// reset empties o, for code that ends at end.
func (o *occupancy) reset(end pos) {
	n := int(end/zoneSize) + 1
	*o = slices.Grow((*o)[:0], n)[:n]
	for i, list := range *o {
		(*o)[i] = list[:0]
	}
}

// zones yields the parts of s, each with the list of its zone.
func (o occupancy) zones(s span) iter.Seq2[*[]occupant, span] {
	return func(yield func(*[]occupant, span) bool) {
		for s.from < s.to {
			zone := s.from / zoneSize
			end := min(s.to, (zone+1)*zoneSize)
			if !yield(&o[zone], span{s.from, end}) {
				return
			}
			s.from = end
		}
	}
}

// firstAfter returns the index of the first occupant that ends after at.
func firstAfter(list []occupant, at pos) int {
	lo, hi := 0, len(list)
	for lo < hi {
		if mid := (lo + hi) / 2; list[mid].to <= at {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// add gives s, which must be free, to a piece.
func (o occupancy) add(s span, piece int32) {
	for list, part := range o.zones(s) {
		*list = slices.Insert(*list, firstAfter(*list, part.from), occupant{part, piece})
	}
}

// remove undoes add.
func (o occupancy) remove(s span) {
	for list, part := range o.zones(s) {
		i := firstAfter(*list, part.from)
		*list = slices.Delete(*list, i, i+1)
	}
}

// demand records that the instruction at the given position reads and writes physical
// registers. It is called in the order of the code.
func (a *allocator) demand(reads, writes mir.RegSet, blockStart, at pos) {
	for r := range reads.All() {
		held := &a.demandedTo[r-mir.Int0]
		a.occupants[r-mir.Int0].add(span{max(blockStart, *held), at + 1}, none)
		*held = at + 1
	}
	for r := range writes.All() {
		a.occupants[r-mir.Int0].add(span{at + 1, at + 2}, none)
		a.demandedTo[r-mir.Int0] = at + 2
	}
}

func (a *allocator) free(p *piece, r mir.Reg) bool { return a.evictionCost(p, r, 0) < 0 }

// evictionCost returns the greatest weight among the occupants of r that are
// in the piece's way, or -1 if there are none. It gives up at limit.
func (a *allocator) evictionCost(p *piece, r mir.Reg, limit float32) float32 {
	cost := float32(-1)
	for _, s := range p.spans {
		for list, part := range a.occupants[r-mir.Int0].zones(p.clip(s)) {
			for _, o := range (*list)[firstAfter(*list, part.from):] {
				if o.from >= part.to {
					break
				}
				if o.piece == none {
					return math.MaxFloat32
				}
				if cost = max(cost, a.pieces[o.piece].weight); cost >= limit {
					return cost
				}
			}
		}
	}
	return cost
}

// evict queues again the occupants of r that are in the piece's way.
func (a *allocator) evict(p *piece, r mir.Reg) {
	o := a.occupants[r-mir.Int0]
	for _, s := range p.spans {
		for list, part := range o.zones(p.clip(s)) {
			for i := firstAfter(*list, part.from); i < len(*list) && (*list)[i].from < part.to; i = firstAfter(*list, part.from) {
				id := (*list)[i].piece
				victim := &a.pieces[id]
				for _, held := range victim.spans {
					o.remove(victim.clip(held))
				}
				victim.reg = 0
				a.queue.push(id, victim.length)
			}
		}
	}
}

func (a *allocator) assign(id int32, r mir.Reg) {
	p := &a.pieces[id]
	p.reg, a.bundles[p.bundle].hint = r, r
	for _, s := range p.spans {
		a.occupants[r-mir.Int0].add(p.clip(s), id)
	}
}
