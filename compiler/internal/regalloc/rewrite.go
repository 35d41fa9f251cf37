package regalloc

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/compiler/internal/mir"
)

// A move takes a bundle from one location to another; register zero is its
// stack slot. Moves with one position happen at once, before the instruction there.
type move struct {
	at       pos
	bundle   int32
	from, to mir.Reg
}

// rewrite puts the assignment into the code.
func (a *allocator) rewrite() {
	a.moves = a.moves[:0]
	for i := range a.bundles {
		if b := &a.bundles[i]; b.pieces != none && a.pieces[b.pieces].next != none {
			a.connect(int32(i))
		}
	}
	for i := range a.pieces {
		p := &a.pieces[i]
		for _, u := range p.uses {
			in := a.sites[u.pos/2].inst
			for _, r := range [...]*mir.Reg{&in.Dst, &in.Src[0], &in.Src[1], &in.Src[2]} {
				if r.IsVirtual() && a.find(*r) == p.bundle {
					*r = p.reg
				}
			}
		}
	}
	slices.SortStableFunc(a.moves, func(x, y move) int { return cmp.Compare(x.at, y.at) })

	code, moves := make([]mir.Inst, 0, len(a.sites)+len(a.moves)), a.moves
	for _, b := range a.f.Blocks {
		first, at := len(code), a.starts[b.Index]
		for i := range b.Insts {
			for at += 2; len(moves) > 0 && moves[0].at <= at+1; {
				n := 1
				for n < len(moves) && moves[n].at == moves[0].at {
					n++
				}
				code, moves = a.sequence(code, moves[:n]), moves[n:]
			}
			if in := &b.Insts[i]; in.Op != mir.Nop && (in.Op != mir.Copy || in.Dst != in.Src[0]) {
				code = append(code, *in)
			}
		}
		b.Insts = code[first:len(code):len(code)]
	}
	for i := range code {
		if a.f.Written |= code[i].Clobbers; code[i].Dst != 0 {
			a.f.Written |= mir.Set(code[i].Dst)
		}
	}
}

// connect adds the moves between the pieces of a split bundle.
func (a *allocator) connect(id int32) {
	b, first := &a.bundles[id], len(a.moves)
	pieces := a.ints[:0]
	for i := b.pieces; i != none; i = a.pieces[i].next {
		pieces = append(pieces, i)
	}
	a.ints = pieces
	regAt := func(at pos) mir.Reg {
		i, _ := slices.BinarySearchFunc(pieces, at+1, func(i int32, at pos) int { return cmp.Compare(a.pieces[i].to, at) })
		return a.pieces[pieces[i]].reg
	}
	add := func(at pos, from, to mir.Reg) {
		if from != to {
			a.moves = append(a.moves, move{at, id, from, to})
		}
	}
	if b.inSlot {
		for _, i := range pieces {
			if p := &a.pieces[i]; !p.uses[0].write {
				add(p.from, 0, p.reg)
			}
		}
		a.placeStores(id, first, regAt)
		return
	}
	for i := 1; i < len(pieces); i++ {
		if p, q := &a.pieces[pieces[i-1]], &a.pieces[pieces[i]]; p.to == q.from && a.sites[q.from/2].inst != nil {
			add(q.from, p.reg, q.reg)
		}
	}
	for _, s := range b.spans {
		for i, _ := slices.BinarySearch(a.starts, s.from); a.starts[i] < s.to; i++ {
			block, to := a.f.Blocks[i], regAt(a.starts[i])
			for _, pred := range block.Preds {
				end := a.starts[pred.Index+1] - 1
				if len(block.Preds) == 1 {
					add(a.starts[i], regAt(end), to)
				} else {
					add(end, regAt(end), to)
				}
			}
		}
	}
	a.placeStores(id, first, regAt)
}

// placeStores stores the bundle after each write instead of wherever it
// leaves a register, if that is cheaper. A constant is never stored.
func (a *allocator) placeStores(id int32, first int, regAt func(pos) mir.Reg) {
	b := &a.bundles[id]
	isStore := func(m move) bool { return m.to == 0 }
	var onLeaving, onWriting float32
	for _, m := range a.moves[first:] {
		if isStore(m) {
			onLeaving += a.freq(m.at)
		}
	}
	writes, written := 0, (*mir.Inst)(nil)
	for _, u := range b.uses {
		if u.write {
			onWriting += a.freq(u.pos)
			writes, written = writes+1, a.sites[u.pos/2].inst
		}
	}
	if writes == 1 && written.Flags&mir.Remat != 0 {
		b.remat = written
	} else if !b.inSlot && (onWriting > onLeaving || onLeaving == 0) {
		return
	}
	a.moves = a.moves[:first+len(slices.DeleteFunc(a.moves[first:], isStore))]
	for _, u := range b.uses {
		if u.write && u.pos&1 == 1 && b.remat == nil {
			a.moves = append(a.moves, move{u.pos + 1, id, regAt(u.pos), 0})
		}
	}
}

// sequence appends instructions that have the effect of simultaneous moves.
// It breaks a cycle by sending one of its values through that value's slot.
func (a *allocator) sequence(code []mir.Inst, moves []move) []mir.Inst {
	var pending mir.RegSet // the sources of copies still to be made
	for _, m := range moves {
		if m.to == 0 {
			code = a.store(code, m)
		} else if m.from != 0 {
			pending |= mir.Set(m.from)
		}
	}
	for pending != 0 {
		before, blocked := pending, (*move)(nil)
		for i := range moves {
			switch m := &moves[i]; {
			case m.from == 0 || m.to == 0:
			case pending.Has(m.to):
				blocked = m
			default:
				code = append(code, mir.Inst{Op: mir.Copy, Size: a.bundles[m.bundle].class.Size(), Dst: m.to, Src: [3]mir.Reg{m.from}})
				pending, m.to = pending&^mir.Set(m.from), 0
			}
		}
		if pending == before {
			code = a.store(code, *blocked)
			pending, blocked.from = pending&^mir.Set(blocked.from), 0
		}
	}
	for _, m := range moves {
		if b := &a.bundles[m.bundle]; m.to != 0 {
			var in mir.Inst
			if b.remat != nil {
				in = *b.remat
			} else {
				in = a.slotAccess(mir.Load, b)
			}
			in.Dst, in.Flags = m.to, in.Flags|mir.KeepsFlags
			code = append(code, in)
		}
	}
	return code
}

func (a *allocator) store(code []mir.Inst, m move) []mir.Inst {
	b := &a.bundles[m.bundle]
	if b.remat != nil {
		return code
	}
	in := a.slotAccess(mir.Store, b)
	in.Src[0] = m.from
	return append(code, in)
}

func (a *allocator) slotAccess(op mir.Op, b *bundle) mir.Inst {
	size := b.class.Size()
	if b.slot == 0 {
		b.slot = a.f.NewSlot(int64(size), min(int64(size), 16))
	}
	return mir.Inst{Op: op, Size: size, Slot: b.slot}
}
