package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// rewriteBlock calls visit on each instruction of blk, with its operands resolved.
// Whatever visit emits through b comes before that instruction. Replaced and removed
// instructions are dropped, but their other users are left for Func.Sweep.
func rewriteBlock(b *ir.Builder, blk *ir.Block, visit func(*ir.Value)) {
	var space [32]*ir.Value
	old := append(space[:0], blk.Instrs...)
	blk.Instrs = blk.Instrs[:0]
	b.SetBlock(blk)
	for _, v := range old {
		if isGone(v) {
			continue
		}
		v.ResolveArgs()
		b.Line = v.Line
		if visit(v); !isGone(v) {
			blk.Instrs = append(blk.Instrs, v)
		}
	}
}

// rewrite applies rewriteBlock to all of f, definitions before uses. Visit may replace only the instruction that it is given.
func (f *function) rewrite(visit func(*ir.Builder, *ir.Value)) {
	b := ir.NewBuilder(f.Func)
	for _, blk := range f.domTree().Order {
		rewriteBlock(b, blk, func(v *ir.Value) { visit(b, v) })
	}
	for _, blk := range f.Blocks {
		for _, phi := range blk.Phis() { // only these can come before their operands
			phi.ResolveArgs()
		}
	}
}

func isGone(v *ir.Value) bool { return v.Op == ir.OpCopy || v.Op == ir.OpInvalid }

// instrs yields every instruction of the blocks.
func instrs(blocks []*ir.Block) func(func(*ir.Value) bool) {
	return func(yield func(*ir.Value) bool) {
		for _, b := range blocks {
			for _, v := range b.Instrs {
				if !isGone(v) && !yield(v) {
					return
				}
			}
		}
	}
}

// anyInstr reports whether match holds for an instruction of f.
func anyInstr(f *ir.Func, match func(*ir.Value) bool) bool {
	return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Instrs, match) })
}

// atEnd returns a builder that emits before blk's terminator.
func atEnd(blk *ir.Block) *ir.Builder {
	b := ir.NewBuilder(blk.Func)
	b.SetBlock(blk)
	if term := blk.Term(); term != nil {
		b.Line = term.Line
	}
	return b
}

// walkDomTree visits each block between entering and leaving its dominator.
func walkDomTree(d *ir.DomTree, enter, leave func(*ir.Block)) {
	for b := d.Order[0]; b != nil; {
		enter(b)
		next := d.Child(b)
		for ; next == nil && b != nil; b = d.Parent(b) {
			leave(b)
			next = d.Sibling(b)
		}
		b = next
	}
}

// isInt reports whether v is the integer constant n.
func isInt(v *ir.Value, n int64) bool {
	return v.IsConst() && v.Type.IsInt() && v.Bits == ir.IntBits(n).Truncate(v.Type)
}

// isWord reports whether t is an integer that fits a register.
func isWord(t ir.Type) bool { return t >= ir.I1 && t <= ir.I64 }

// isPlain reports whether a memory operation is neither volatile nor atomic.
func isPlain(v *ir.Value) bool { return v.Flags&(ir.Volatile|ir.Atomic) == 0 }

// mask returns the bits of an integer type that fits a register.
func mask(t ir.Type) uint64 { return 1<<uint(t.Bits()) - 1 }

// minSigned returns the least value of an integer type that fits a register.
func minSigned(t ir.Type) int64 { return -1 << uint(t.Bits()-1) }

// canSpeculate reports whether v may run where the program would not have run it.
func canSpeculate(v *ir.Value) bool {
	switch {
	case v.Op == ir.OpLoad:
		return isPlain(v) && accessOf(v).inBounds()
	case v.Op.MayFail():
		divisor := v.Args[1].Resolved()
		return divisor.IsConst() && !isInt(divisor, 0) && !isInt(divisor, -1)
	}
	return v.Op.IsArithmetic()
}

// mergeMetadata makes kept, which now also does other's work, claim only what holds of both.
func mergeMetadata(kept, other *ir.Value) {
	kept.Flags &= other.Flags | ^ir.NoSignedWrap
	switch {
	case (kept.Flags|other.Flags)&ir.Unpredictable != 0:
		kept.Flags, kept.Weights = kept.Flags|ir.Unpredictable, [2]uint32{}
	case kept.Weights != other.Weights:
		kept.Weights = scaleWeights(uint64(kept.Weights[0])+uint64(other.Weights[0]), uint64(kept.Weights[1])+uint64(other.Weights[1]))
	}
}

// scaleWeights keeps the ratio of two weights while making their sum fit.
func scaleWeights(yes, no uint64) [2]uint32 {
	for yes>>31 != 0 || no>>31 != 0 {
		yes, no = yes/2, no/2
	}
	return [2]uint32{uint32(yes), uint32(no)}
}

// copyOdds gives to the weights and predictability of from, a branch or select.
func copyOdds(to, from *ir.Value) *ir.Value {
	to.Weights, to.Flags = from.Weights, from.Flags&ir.Unpredictable
	return to
}

func swapWeights(v *ir.Value) { v.Weights[0], v.Weights[1] = v.Weights[1], v.Weights[0] }

// isRare reports whether the weights give side 0 or 1 of a branch or select less than 1%.
func isRare(v *ir.Value, side int) bool {
	return uint64(v.Weights[side])*99 < uint64(v.Weights[1-side])
}
