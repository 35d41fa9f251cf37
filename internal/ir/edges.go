package ir

import "slices"

// positions speeds up searches of a long list of blocks, such as the edges of
// a large switch. It is only a guess, so the list may be changed behind its back.
type positions map[*Block]int32

// find returns a position of b in list, or -1.
func (p *positions) find(list []*Block, b *Block) int {
	const scanned = 64
	if len(list) <= scanned {
		return slices.Index(list, b)
	}
	if *p == nil {
		*p = make(positions, len(list))
		for i, other := range list {
			(*p)[other] = int32(i)
		}
	}
	// New edges are at the end, and more edges of one block tend to lie before the one last found.
	i := len(list) - 1
	if guess, ok := (*p)[b]; ok {
		i = min(int(guess), i)
	}
	for range list {
		if (*p)[list[i]] = int32(i); list[i] == b {
			return i
		}
		i = (i + len(list) - 1) % len(list)
	}
	return -1
}

func (p positions) set(list []*Block, i int, b *Block) {
	if list[i] = b; p != nil {
		p[b] = int32(i)
	}
}

// AddEdge appends to to b's successors. The caller extends to's phis.
func (b *Block) AddEdge(to *Block) {
	b.Succs = append(b.Succs, to)
	to.Preds = append(to.Preds, b)
}

// PredIndex returns a position of pred in b.Preds, and so of its operand in b's phis, or -1.
func (b *Block) PredIndex(pred *Block) int { return b.predAt.find(b.Preds, pred) }

// ReplacePred makes one of the entries for old in b.Preds name pred.
func (b *Block) ReplacePred(old, pred *Block) { b.predAt.set(b.Preds, b.PredIndex(old), pred) }

// ReplaceSucc makes one of the entries for old in b.Succs name succ.
func (b *Block) ReplaceSucc(old, succ *Block) {
	b.succAt.set(b.Succs, b.succAt.find(b.Succs, old), succ)
}

// LeadsTo reports whether there is an edge from b to succ.
func (b *Block) LeadsTo(succ *Block) bool {
	if len(succ.Preds) < len(b.Succs) {
		return succ.PredIndex(b) >= 0
	}
	return b.succAt.find(b.Succs, succ) >= 0
}

// RemovePred forgets one edge from pred, in b.Preds and b's phis. The last edge takes its place.
func (b *Block) RemovePred(pred *Block) {
	i, last := b.PredIndex(pred), len(b.Preds)-1
	b.predAt.set(b.Preds, i, b.Preds[last])
	b.Preds = b.Preds[:last]
	for _, phi := range b.Phis() {
		if phi.Op == OpPhi {
			phi.Args[i] = phi.Args[last]
			phi.Args = phi.Args[:last]
		}
	}
}

// SplitEdge puts a new block on the edge to b.Succs[i], which must not be an unwind edge, and returns it.
func (b *Block) SplitEdge(i int) *Block {
	to, mid := b.Succs[i], b.Func.NewBlock()
	mid.Append(b.Func.NewValue(OpJump, Void))
	mid.Preds, mid.Succs = append(mid.Preds, b), append(mid.Succs, to)
	b.succAt.set(b.Succs, i, mid)
	to.ReplacePred(b, mid)
	return mid
}
