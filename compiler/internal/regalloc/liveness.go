package regalloc

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/compiler/internal/mir"
)

// resized returns s with n zero elements.
func resized[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// number gives out positions, and lists the uses of each virtual register and
// the spans in which instructions demand each physical one.
func (a *allocator) number() {
	a.sites, a.starts, a.calls, a.copies = a.sites[:0], a.starts[:0], a.calls[:0], a.copies[:0]
	end := pos(0)
	for _, b := range a.f.Blocks {
		end += pos(2 * (1 + len(b.Insts)))
	}
	for i := range a.occupants {
		a.occupants[i].reset(end)
	}
	clear(a.demandedTo[:])
	counts, total := resized(a.ints, len(a.f.Classes)), 0
	for _, b := range a.f.Blocks {
		start := pos(2 * len(a.sites))
		a.starts, a.sites = append(a.starts, start), append(a.sites, site{block: b})
		for i := range b.Insts {
			in, at := &b.Insts[i], pos(2*len(a.sites))
			a.sites = append(a.sites, site{in, b})
			reads, writes := in.Uses, in.Clobbers
			operands(in, at, func(r mir.Reg, u use) {
				switch {
				case r.IsVirtual():
					counts[r-mir.FirstVirtual]++
					total++
				case u.write:
					writes |= mir.Set(r)
				default:
					reads |= mir.Set(r)
				}
			})
			a.demand(reads, writes, start, at)
			if in.Op == mir.Call {
				a.calls = append(a.calls, at)
			} else if in.Op == mir.Copy && in.Dst.IsVirtual() && in.Src[0].IsVirtual() {
				a.copies = append(a.copies, at)
			}
		}
	}
	a.starts, a.ints = append(a.starts, pos(2*len(a.sites))), counts

	a.bundles, a.usePool = resized(a.bundles, len(counts)), resized(a.usePool, total)
	rest := a.usePool
	for i, n := range counts {
		a.bundles[i] = bundle{uses: rest[:0:n], leader: int32(i), class: a.f.Classes[i]}
		rest = rest[n:]
	}
	for i, s := range a.sites {
		if s.inst != nil {
			operands(s.inst, pos(2*i), func(r mir.Reg, u use) {
				if r.IsVirtual() {
					b := &a.bundles[r-mir.FirstVirtual]
					b.uses = append(b.uses, u)
				}
			})
		}
	}
}

// operands visits the registers of the instruction at the given position, reads first.
func operands(in *mir.Inst, at pos, visit func(mir.Reg, use)) {
	for _, r := range in.Src {
		if r != 0 {
			visit(r, use{pos: at})
		}
	}
	if in.Dst == 0 {
		return
	}
	if in.Flags&mir.ReadsDst != 0 {
		visit(in.Dst, use{pos: at})
	}
	if in.Flags&mir.EarlyDst != 0 {
		visit(in.Dst, use{at, true})
	}
	visit(in.Dst, use{at + 1, true})
}

// A blockMark holds facts about one register in one block. Each field is
// set to the register's stamp, so that the marks need no clearing in between.
type blockMark struct{ touched, liveIn, liveOut int32 }

// findLiveness finds each register's spans by walking back from its reads,
// which costs no more than the size of the answer.
//
// That size is quadratic if thousands of values live through thousands of
// blocks. So once a budget is spent, a register that is live far and used little
// is given up on: it stays in its slot, and has spans only at its uses.
func (a *allocator) findLiveness() {
	const blocksPerSite, blocksPerUse = 16, 32
	budget := blocksPerSite * len(a.sites)
	a.marks, a.spanPool = resized(a.marks, len(a.f.Blocks)), a.spanPool[:0]
	for i := range a.bundles {
		b, stamp := &a.bundles[i], int32(i+1)
		if len(b.uses) == 0 {
			continue
		}
		first := len(a.spanPool)
		add := func(s span) {
			if n := len(a.spanPool); n > first && a.spanPool[n-1].to >= s.from {
				a.spanPool[n-1].to = s.to
			} else {
				a.spanPool = append(a.spanPool, s)
			}
		}
		uses := b.uses
		blocks := a.markBlocks(uses, stamp, max(budget, blocksPerUse*len(uses)))
		if budget -= len(blocks); blocks == nil {
			b.inSlot, budget = true, 0
			for _, u := range uses {
				add(span{u.pos, u.pos + 1})
			}
		}
		for _, index := range blocks {
			m, start, end := a.marks[index], a.starts[index], a.starts[index+1]
			if m.liveIn == stamp {
				add(span{start, start + 1})
			}
			for ; len(uses) > 0 && uses[0].pos < end; uses = uses[1:] {
				if u := uses[0]; u.write {
					add(span{u.pos, u.pos + 1})
				} else {
					a.spanPool[len(a.spanPool)-1].to = u.pos + 1
				}
			}
			if m.liveOut == stamp {
				a.spanPool[len(a.spanPool)-1].to = end
			}
		}
		b.spans = a.spanPool[first:]
	}
}

// markBlocks marks the blocks in which a register is live, and returns their
// indexes in order. It returns nil if there are more than limit.
func (a *allocator) markBlocks(uses []use, stamp int32, limit int) []int32 {
	touched := a.ints[:0]
	for _, u := range uses {
		index := a.sites[u.pos/2].block.Index
		m := &a.marks[index]
		if m.touched != stamp {
			m.touched, touched = stamp, append(touched, int32(index))
			if !u.write {
				m.liveIn = stamp
			}
		}
	}
	used := len(touched)
	for i := 0; i < len(touched); i++ {
		if i > limit {
			return nil
		}
		if a.marks[touched[i]].liveIn != stamp {
			continue
		}
		for _, pred := range a.f.Blocks[touched[i]].Preds {
			m := &a.marks[pred.Index]
			if m.liveOut = stamp; m.touched != stamp {
				m.touched, m.liveIn, touched = stamp, stamp, append(touched, int32(pred.Index))
			}
		}
	}
	if len(touched) > used {
		slices.Sort(touched)
	}
	a.ints = touched
	return touched
}

// find returns the bundle of a virtual register.
func (a *allocator) find(r mir.Reg) int32 {
	i := int32(r - mir.FirstVirtual)
	for a.bundles[i].leader != i {
		a.bundles[i].leader = a.bundles[a.bundles[i].leader].leader
		i = a.bundles[i].leader
	}
	return i
}

// maxBundle bounds the uses and spans of a merged bundle, and so keeps
// coalescing linear. Beyond it, hints still remove most copies.
const maxBundle = 200

// coalesce merges the two sides of each copy that are never live together.
func (a *allocator) coalesce() {
	slices.SortStableFunc(a.copies, func(p, q pos) int { return cmp.Compare(a.freq(q), a.freq(p)) })
	for _, at := range a.copies {
		in := a.sites[at/2].inst
		i, j := a.find(in.Dst), a.find(in.Src[0])
		if x, y := &a.bundles[i], &a.bundles[j]; i != j {
			if x.class != y.class || x.inSlot || y.inSlot ||
				len(x.uses)+len(y.uses)+len(x.spans)+len(y.spans) > maxBundle || !a.merge(x, y) {
				continue
			}
			y.leader = i
		}
		in.Op = mir.Nop
	}
	for i := range a.bundles {
		if b := &a.bundles[i]; b.leader == int32(i) {
			b.uses = slices.DeleteFunc(b.uses, func(u use) bool { return a.sites[u.pos/2].inst.Op == mir.Nop })
		}
	}
}

// merge adds y to x, unless they overlap.
func (a *allocator) merge(x, y *bundle) bool {
	first := len(a.spanPool)
	for p, q := x.spans, y.spans; len(p)+len(q) > 0; p = p[1:] {
		if len(p) == 0 || len(q) > 0 && q[0].from < p[0].from {
			p, q = q, p
		}
		switch n := len(a.spanPool); {
		case n == first || a.spanPool[n-1].to < p[0].from:
			a.spanPool = append(a.spanPool, p[0])
		case a.spanPool[n-1].to == p[0].from:
			a.spanPool[n-1].to = p[0].to
		default:
			a.spanPool = a.spanPool[:first]
			return false
		}
	}
	x.spans = a.spanPool[first:]
	first = len(a.usePool)
	for p, q := x.uses, y.uses; len(p)+len(q) > 0; p = p[1:] {
		if len(p) == 0 || len(q) > 0 && q[0].pos < p[0].pos {
			p, q = q, p
		}
		a.usePool = append(a.usePool, p[0])
	}
	x.uses = a.usePool[first:]
	return true
}
