package ir

import (
	"cmp"
	"slices"
)

// A Loop is a natural loop: a header, and the blocks that reach a back edge to it.
type Loop struct {
	Header   *Block
	Blocks   []*Block // in reverse postorder, those of inner loops included
	Parent   *Loop
	Depth    int // 1 for an outermost loop
	HasInner bool

	outer *Loop // while the nest is being found, a short cut towards the outermost
}

// Loops is the nest of a function's natural loops. Irreducible cycles are not in it,
// nor are loops deeper than maxLoopDepth: their blocks belong to the loop around them.
type Loops struct {
	All []*Loop // inner loops come before those around them

	innermost []*Loop // by block ID
}

// maxLoopDepth keeps the nest linear in size, since each loop lists all the blocks inside it.
const maxLoopDepth = 32

func (l *Loop) outermost() *Loop {
	for ; l != nil && l.outer != nil; l = l.outer {
		l.outer = cmp.Or(l.outer.outer, l.outer)
	}
	return l
}

// FindLoops returns the loops of the function that d describes.
func FindLoops(d *DomTree) *Loops {
	ls := &Loops{innermost: make([]*Loop, len(d.nodes))}
	var work []*Block
	for i := len(d.Order) - 1; i >= 0; i-- {
		header := d.Order[i]
		for _, p := range header.Preds {
			if d.Dominates(header, p) {
				work = append(work, p)
			}
		}
		if len(work) == 0 {
			continue
		}
		l := &Loop{Header: header}
		ls.All, ls.innermost[header.ID] = append(ls.All, l), l
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			inner := ls.innermost[b.ID].outermost()
			switch {
			case d.Rank(b) < 0:
			case inner == nil:
				ls.innermost[b.ID] = l
				work = append(work, b.Preds...)
			case inner != l:
				inner.Parent, inner.outer, l.HasInner = l, l, true
				work = append(work, inner.Header.Preds...)
			}
		}
	}
	for _, l := range slices.Backward(ls.All) {
		if l.Depth = 1; l.Parent != nil {
			if l.Parent.Depth > maxLoopDepth {
				l.Parent = l.Parent.Parent
			}
			l.Depth += l.Parent.Depth
		}
	}
	ls.All = slices.DeleteFunc(ls.All, func(l *Loop) bool { return l.Depth > maxLoopDepth })
	for _, b := range d.Order {
		if l := ls.innermost[b.ID]; l != nil && l.Depth > maxLoopDepth {
			ls.innermost[b.ID] = l.Parent
		}
		for l := ls.innermost[b.ID]; l != nil; l = l.Parent {
			l.Blocks = append(l.Blocks, b)
		}
	}
	return ls
}

// Of returns the innermost loop around b, or nil. So it does for nil, a leaf's block,
// and for blocks made since the analysis.
func (ls *Loops) Of(b *Block) *Loop {
	if b == nil || int(b.ID) >= len(ls.innermost) {
		return nil
	}
	return ls.innermost[b.ID]
}

// Depth returns the number of loops around b.
func (ls *Loops) Depth(b *Block) int {
	if l := ls.Of(b); l != nil {
		return l.Depth
	}
	return 0
}

// Contains reports whether b is in l, or in a loop inside it.
func (ls *Loops) Contains(l *Loop, b *Block) bool {
	in := ls.Of(b)
	for in != nil && in.Depth > l.Depth {
		in = in.Parent
	}
	return in == l
}

// Add records that the new block b, which comes just before next, is in the loop l, or in none if that is nil.
func (ls *Loops) Add(b *Block, l *Loop, next *Block) {
	ls.innermost = append(ls.innermost, make([]*Loop, max(int(b.ID)+1-len(ls.innermost), 0))...)
	for ls.innermost[b.ID] = l; l != nil; l = l.Parent {
		l.Blocks = slices.Insert(l.Blocks, slices.Index(l.Blocks, next), b)
	}
}
