package opt

import (
	"math/bits"

	"github.com/dbg/dbg/internal/ir"
)

// An expression identifies a computation: equal ones give equal results.
type expression struct {
	op     ir.Op
	typ    ir.Type
	cond   ir.Cond
	args   [4]int32 // IDs plus one
	memory *memoryState
}

func keyOf(op ir.Op, t ir.Type, cond ir.Cond, args ...*ir.Value) expression {
	key := expression{op: op, typ: t, cond: cond}
	for i, a := range args {
		key.args[i] = a.ID + 1
	}
	if (op.Commutes() || op == ir.OpCmp) && key.args[0] > key.args[1] {
		key.args[0], key.args[1], key.cond = key.args[1], key.args[0], cond.Swapped()
	}
	return key
}

// A scopedTable maps expressions to values, and forgets its newest entries first.
// That order makes removal a pop, where a map would hash each key again.
type scopedTable struct {
	buckets []int32 // 1 + the index of the newest entry
	entries []scopedEntry
}

type scopedEntry struct {
	key          expression
	value        *ir.Value
	block        *ir.Block // whose subtree it holds for
	bucket, next int32
}

func (t *scopedTable) reset(size int) {
	zeroed(&t.buckets, 1<<bits.Len(uint(size)))
	t.entries = t.entries[:0]
}

func (t *scopedTable) bucket(key *expression) int32 {
	const mix = 0x9e3779b97f4a7c15
	h := uint64(key.op)<<8 | uint64(key.cond)
	if key.memory != nil {
		h |= uint64(key.memory.id) << 16
	}
	for _, a := range key.args {
		h = (h + uint64(a)) * mix
	}
	return int32(h>>33) & int32(len(t.buckets)-1)
}

func (t *scopedTable) lookup(key expression) *ir.Value {
	for i := t.buckets[t.bucket(&key)]; i != 0; i = t.entries[i-1].next {
		if t.entries[i-1].key == key {
			return t.entries[i-1].value
		}
	}
	return nil
}

func (t *scopedTable) add(key expression, v *ir.Value, b *ir.Block) {
	i := t.bucket(&key)
	t.entries = append(t.entries, scopedEntry{key, v, b, i, t.buckets[i]})
	t.buckets[i] = int32(len(t.entries))
}

// leave forgets what was added for b.
func (t *scopedTable) leave(b *ir.Block) {
	for n := len(t.entries); n > 0 && t.entries[n-1].block == b; n-- {
		t.buckets[t.entries[n-1].bucket], t.entries = t.entries[n-1].next, t.entries[:n-1]
	}
}
