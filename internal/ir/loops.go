package ir

import "slices"

// A Loop is a natural loop: a header, and the blocks that reach a back edge to it.
type Loop struct {
	Header   *Block
	Blocks   []*Block // in reverse postorder, those of inner loops included
	Parent   *Loop
	Depth    int // 1 for an outermost loop
	HasInner bool
}

// Loops is the nest of a function's natural loops. Irreducible cycles are not in it.
type Loops struct {
	All []*Loop // inner loops come before those around them

	innermost []*Loop // by block ID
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
			inner := ls.innermost[b.ID]
			for inner != nil && inner.Parent != nil {
				inner = inner.Parent
			}
			switch {
			case d.Rank(b) < 0:
			case inner == nil:
				ls.innermost[b.ID] = l
				work = append(work, b.Preds...)
			case inner != l:
				inner.Parent, l.HasInner = l, true
				work = append(work, inner.Header.Preds...)
			}
		}
	}
	for _, b := range d.Order {
		for l := ls.innermost[b.ID]; l != nil; l = l.Parent {
			l.Blocks = append(l.Blocks, b)
			if b == ls.innermost[b.ID].Header {
				ls.innermost[b.ID].Depth++
			}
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
