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
	number                 int32 // in the order that the search reached the blocks
	first, size            int32 // the subtree's span in a preorder walk
}

// NewDomTree computes the dominators of f's blocks.
func NewDomTree(f *Func) *DomTree {
	d, entry := &DomTree{nodes: make([]domNode, f.numBlocks)}, f.Entry()
	var space [32]vertex
	tree := append(space[:0], vertex{block: entry})
	d.Order = f.depthFirst(func(from, to *Block) {
		n, parent := int32(len(tree)), d.nodes[from.ID].number
		d.nodes[to.ID].number = n
		tree = append(tree, vertex{block: to, dom: parent, ancestor: parent, semi: n, least: n})
	})
	slices.Reverse(d.Order)
	for i, b := range d.Order {
		d.nodes[b.ID].rank = int32(i + 1)
	}
	d.findParents(tree)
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

// A vertex is a block in the depth-first spanning tree. The other fields hold the numbers of blocks.
type vertex struct {
	block *Block
	dom   int32 // at first the parent in that tree
	semi  int32 // the semidominator
	// least is the lowest semi on the way up to ancestor, which path compression moves up.
	ancestor, least int32
}

// findParents is the Semi-NCA algorithm of Georgiadis. Iterating to a fixed
// point is simpler, but quadratic where many long back edges nest.
func (d *DomTree) findParents(tree []vertex) {
	var space [16]int32
	path := space[:0]
	for n := int32(len(tree)) - 1; n > 0; n-- {
		w := &tree[n]
		for _, p := range w.block.Preds {
			if d.Rank(p) < 0 {
				continue
			}
			v := d.nodes[p.ID].number
			for u := v; u > n && tree[u].ancestor > n; u = tree[u].ancestor {
				path = append(path, u)
			}
			for ; len(path) > 0; path = path[:len(path)-1] {
				u := &tree[path[len(path)-1]]
				u.ancestor, u.least = tree[u.ancestor].ancestor, min(u.least, tree[u.ancestor].least)
			}
			w.semi = min(w.semi, tree[v].least)
		}
		w.least = w.semi
	}
	for n := 1; n < len(tree); n++ {
		w := &tree[n]
		for w.dom > w.semi {
			w.dom = tree[w.dom].dom
		}
		d.nodes[w.block.ID].parent = tree[w.dom].block
	}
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
