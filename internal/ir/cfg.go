package ir

import "slices"

// Postorder returns the reachable blocks, each after its successors but for back edges.
// In the reverse of this order, a block's first successor tends to follow it.
func (f *Func) Postorder() []*Block { return f.depthFirst(func(_, _ *Block) {}) }

// depthFirst is Postorder, and calls enter for each edge by which the search first reaches a block.
func (f *Func) depthFirst(enter func(from, to *Block)) []*Block {
	type visit struct {
		b    *Block
		left int // successors still to visit
	}
	order := make([]*Block, 0, len(f.Blocks))
	seen := make([]bool, f.numBlocks)
	stack := append(make([]visit, 0, 16), visit{f.Entry(), len(f.Entry().Succs)})
	seen[f.Entry().ID] = true
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			order, stack = append(order, top.b), stack[:len(stack)-1]
			continue
		}
		top.left--
		if s := top.b.Succs[top.left]; !seen[s.ID] {
			seen[s.ID] = true
			enter(top.b, s)
			stack = append(stack, visit{s, len(s.Succs)})
		}
	}
	return order
}

// RemoveUnreachable drops the blocks that the entry cannot reach, and reports whether there were any.
func (f *Func) RemoveUnreachable() bool {
	if len(f.Blocks) == 1 {
		return false
	}
	order := f.Postorder()
	if len(order) == len(f.Blocks) {
		return false
	}
	live := make([]bool, f.numBlocks)
	for _, b := range order {
		live[b.ID] = true
	}
	f.Blocks = slices.DeleteFunc(f.Blocks, func(b *Block) bool {
		if live[b.ID] {
			return false
		}
		for _, s := range b.Succs {
			if live[s.ID] {
				s.RemovePred(b)
			}
		}
		return true
	})
	return true
}
