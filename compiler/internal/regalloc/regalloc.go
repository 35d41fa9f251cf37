// Package regalloc assigns physical registers. It knows no CPU.
//
// Registers joined by copies are first merged into bundles, hottest copy
// first, where their live ranges do not overlap. Each bundle starts as one
// piece. Pieces are placed longest first: in a free register, or in one whose
// occupants are used less densely and go back in the queue. A piece that gets
// neither is split, around a loop if it can be, then around calls, then between
// uses. A piece without uses lives in the bundle's stack slot, and one that
// covers a single instruction outweighs all others, so the process ends.
// Last, moves are inserted wherever control passes from one piece to another.
//
// Allocate may be called from several goroutines, on different functions.
package regalloc

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/dbg/dbg/compiler/internal/mir"
)

// A pos is a point in the linear order of the code. Each block's label and
// each instruction has two: sources are read at the even one, and results
// written at the odd one.
type pos int32

func (p pos) instStart() pos { return p &^ 1 }
func (p pos) instEnd() pos   { return p&^1 + 2 }

// A span is the positions from from up to, but without, to.
type span struct{ from, to pos }

// A use is an appearance of a register as an operand.
type use struct {
	pos   pos
	write bool
}

// A bundle is a set of virtual registers that share their locations.
type bundle struct {
	spans  []span
	uses   []use
	leader int32 // the bundle that this was merged into, or itself
	class  mir.Class
	inSlot bool    // it leaves its slot only for one instruction at a time
	hint   mir.Reg // what a piece of it last got
	slot   mir.SlotID
	pieces int32     // the first, in order of position
	remat  *mir.Inst // makes the value again, in place of a slot
}

// A piece is the part of a bundle within a span, and has one location.
type piece struct {
	span
	spans  []span // the first and last may reach outside span
	uses   []use
	bundle int32
	next   int32 // in the bundle, or none
	length pos
	weight float32
	reg    mir.Reg // zero for the stack
}

const none = -1

// A site is a label or an instruction.
type site struct {
	inst  *mir.Inst // nil for a label
	block *mir.Block
}

type allocator struct {
	f       *mir.Func
	regs    *[mir.NumClasses][]mir.Reg
	allowed [mir.NumClasses]mir.RegSet

	sites      []site // by position/2
	starts     []pos  // by block index, with the end of the code last
	calls      []pos
	copies     []pos
	bundles    []bundle // by virtual register
	pieces     []piece
	queue      queue
	occupants  [64]occupancy
	demandedTo [64]pos // where the latest demand for each register ends
	moves      []move

	// Storage that is reused from one function to the next.
	spanPool []span
	usePool  []use
	marks    []blockMark
	ints     []int32
	cuts     []pos
}

var pool = sync.Pool{New: func() any { return new(allocator) }}

// Allocate replaces the virtual registers of f, and adds spill code. It
// takes from the list for each class, best first.
func Allocate(ctx context.Context, f *mir.Func, regs *[mir.NumClasses][]mir.Reg) error {
	a := pool.Get().(*allocator)
	a.f, a.regs = f, regs
	for c, list := range regs {
		a.allowed[c] = mir.Set(list...)
	}
	a.number()
	a.findLiveness()
	a.coalesce()
	a.pieces, a.queue = a.pieces[:0], a.queue[:0]
	for i := range a.bundles {
		b := &a.bundles[i]
		if b.pieces = none; b.leader == int32(i) && len(b.spans) > 0 {
			b.pieces = int32(len(a.pieces))
			whole := span{b.spans[0].from, b.spans[len(b.spans)-1].to}
			a.pieces = append(a.pieces, piece{span: whole, spans: b.spans, uses: b.uses, bundle: int32(i), next: none})
			if b.inSlot {
				a.splitAtUses(b.pieces)
			} else {
				a.enqueue(b.pieces)
			}
		}
	}
	for len(a.queue) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		a.place(a.queue.pop())
	}
	a.rewrite()
	a.f = nil
	clear(a.sites)
	pool.Put(a)
	return nil
}

func (a *allocator) freq(p pos) float32 { return a.sites[p/2].block.Freq }

// clip returns the part of s that belongs to the piece.
func (p *piece) clip(s span) span { return span{max(s.from, p.from), min(s.to, p.to)} }

// enqueue weighs a piece and queues it, unless it needs no register.
func (a *allocator) enqueue(id int32) {
	p := &a.pieces[id]
	if len(p.uses) == 0 {
		return
	}
	p.length, p.weight = 0, 0
	for _, s := range p.spans {
		s = p.clip(s)
		p.length += s.to - s.from
	}
	for _, u := range p.uses {
		p.weight += a.freq(u.pos)
	}
	const bias = 16 // keeps very short pieces from outweighing everything
	if p.weight /= float32(p.length + bias); p.to <= p.from.instEnd() {
		p.weight = math.MaxFloat32
	}
	a.queue.push(id, p.length)
}

func (a *allocator) place(id int32) {
	p := &a.pieces[id]
	if r := a.hinted(p); r != 0 {
		a.assign(id, r)
		return
	}
	best, cheapest := mir.Reg(0), p.weight
	for _, r := range a.regs[a.bundles[p.bundle].class] {
		if a.free(p, r) {
			a.assign(id, r)
			return
		}
	}
	for _, r := range a.regs[a.bundles[p.bundle].class] {
		if cost := a.evictionCost(p, r, cheapest); cost < cheapest {
			best, cheapest = r, cost
		}
	}
	if best == 0 {
		a.split(id)
		return
	}
	a.evict(p, best)
	a.assign(id, best)
}

// hinted returns the free register that makes the hottest copy to or from the
// piece vanish, or else the one that its bundle has elsewhere.
func (a *allocator) hinted(p *piece) mir.Reg {
	b := &a.bundles[p.bundle]
	best, hottest, tried := mir.Reg(0), float32(-1), ^a.allowed[b.class]
	for _, u := range p.uses[:min(len(p.uses), maxBundle)] { // a piece with more is tried many times as it is split
		in := a.sites[u.pos/2].inst
		if in.Op != mir.Copy || a.freq(u.pos) <= hottest {
			continue
		}
		other := in.Dst
		if u.write {
			other = in.Src[0]
		}
		if other.IsVirtual() {
			other = a.bundles[a.find(other)].hint
		}
		if other != 0 && !tried.Has(other) {
			if tried |= mir.Set(other); a.free(p, other) {
				best, hottest = other, a.freq(u.pos)
			}
		}
	}
	if best == 0 && b.hint != 0 && a.free(p, b.hint) {
		return b.hint
	}
	return best
}

// firstUse returns the index of the first use at or after at.
func firstUse(uses []use, at pos) int {
	i, _ := slices.BinarySearchFunc(uses, at, func(u use, at pos) int { return cmp.Compare(u.pos, at) })
	return i
}
