package ir

import "slices"

// A DomTree holds the dominators of a function's reachable blocks, as they were when it was made.
type DomTree struct {
	// Order lists the reachable blocks in reverse postorder.
	Order []*Block

	nodes []domNode // by block ID
}

type domNode struct {
	parent, child, sibling *Block
	rank                   int32 // 1 + position in Order; 0 if unreachable
	first, size            int32 // the subtree's span in a preorder walk
}

// NewDomTree computes dominators by the iteration of Cooper, Harvey and Kennedy.
func NewDomTree(f *Func) *DomTree {
	d := &DomTree{Order: f.Postorder(), nodes: make([]domNode, f.numBlocks)}
	slices.Reverse(d.Order)
	for i, b := range d.Order {
		d.nodes[b.ID].rank = int32(i + 1)
	}
	entry, rest := d.Order[0], d.Order[1:]
	for changed := true; changed; {
		changed = false
		for _, b := range rest {
			var parent *Block
			// Later predecessors tend to lie deeper, and starting from them keeps the walks short.
			for i := len(b.Preds) - 1; i >= 0; i-- {
				if p := b.Preds[i]; p == entry || d.nodes[p.ID].parent != nil {
					parent = d.common(parent, p)
				}
			}
			if n := &d.nodes[b.ID]; n.parent != parent {
				n.parent, changed = parent, true
			}
		}
	}
	for i := len(d.Order) - 1; i >= 0; i-- {
		b := d.Order[i]
		n := &d.nodes[b.ID]
		if n.size++; b != entry {
			p := &d.nodes[n.parent.ID]
			p.size += n.size
			n.sibling, p.child = p.child, b
		}
	}
	for _, b := range d.Order {
		next := d.nodes[b.ID].first + 1
		for c := d.Child(b); c != nil; c = d.Sibling(c) {
			d.nodes[c.ID].first = next
			next += d.nodes[c.ID].size
		}
	}
	return d
}

// common returns the nearest block that dominates both a, which may be nil, and b.
func (d *DomTree) common(a, b *Block) *Block {
	for a != nil && a != b {
		if d.Rank(a) > d.Rank(b) {
			a = d.Parent(a)
		} else {
			b = d.Parent(b)
		}
	}
	return b
}

// Rank returns b's position in Order, or -1 if it is unreachable.
func (d *DomTree) Rank(b *Block) int { return int(d.nodes[b.ID].rank) - 1 }

// Parent returns b's immediate dominator, nil for the entry.
func (d *DomTree) Parent(b *Block) *Block { return d.nodes[b.ID].parent }

// Child returns the first block, in Order, that b immediately dominates, or nil.
func (d *DomTree) Child(b *Block) *Block { return d.nodes[b.ID].child }

// Sibling returns the next child of b's parent, or nil.
func (d *DomTree) Sibling(b *Block) *Block { return d.nodes[b.ID].sibling }

// Dominates reports whether both blocks are reachable and every path to b passes through a.
// It is false of blocks that are newer than the tree.
func (d *DomTree) Dominates(a, b *Block) bool {
	if int(max(a.ID, b.ID)) >= len(d.nodes) {
		return false
	}
	x, y := &d.nodes[a.ID], &d.nodes[b.ID]
	return y.rank != 0 && x.first <= y.first && y.first < x.first+x.size
}
