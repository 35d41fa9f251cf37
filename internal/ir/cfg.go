package ir

import "slices"

// Postorder returns the reachable blocks, each after its successors but for back edges.
// In the reverse of this order, a block's first successor tends to follow it.
func (f *Func) Postorder() []*Block {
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
			stack = append(stack, visit{s, len(s.Succs)})
		}
	}
	return order
}

// ReversePostorder returns the reachable blocks, each after those that dominate it.
func (f *Func) ReversePostorder() []*Block {
	order := f.Postorder()
	slices.Reverse(order)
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

// SplitCriticalEdges gives every edge from a block with several successors a target
// with no other predecessor. Each invoke gets a landing pad of its own. New blocks are appended.
func (f *Func) SplitCriticalEdges() {
	for _, b := range f.Blocks {
		if len(b.Preds) > 1 && b.IsLandingPad() {
			b.splitLandingPad()
		}
	}
	for _, b := range f.Blocks {
		for i, s := range b.Succs {
			if len(b.Succs) > 1 && len(s.Preds) > 1 {
				b.SplitEdge(i)
			}
		}
	}
}

// splitLandingPad turns b into an ordinary block, reached from a new pad for each invoke.
func (b *Block) splitLandingPad() {
	f := b.Func
	var opening []*Value
	for _, v := range b.Instrs[len(b.Phis()):] {
		if v.Op != OpLandingPad && v.Op != OpSelector {
			break
		}
		opening = append(opening, v)
	}
	copies := make([][]*Value, len(opening))
	for _, invoker := range b.Preds {
		pad := invoker.SplitEdge(1)
		for i, v := range opening {
			copies[i] = append(copies[i], pad.Append(f.CopyValue(v)))
		}
	}
	for i, v := range opening {
		v.Reset(OpPhi, copies[i]...)
	}
}
