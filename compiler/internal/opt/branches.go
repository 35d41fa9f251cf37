package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// formBranches undoes formSelects where a branch predictor will do better: a select
// that is biased above 99% becomes a branch, and a test of a && b or a || b becomes two.
// What is marked unpredictable stays as it is.
func formBranches(f *function) (changed bool) {
	uses := f.useCounts()
	for i := 0; i < len(f.Blocks); i++ {
		b := f.Blocks[i]
		// From the end, so that each split moves few instructions.
		for at := len(b.Instrs) - 1; at >= 0; at-- {
			if isBiasedSelect(b.Instrs[at]) {
				expandSelects(b, at, uses)
				at, changed = len(b.Instrs)-1, true
			}
		}
		for splitTest(b, uses) {
			changed = true
		}
	}
	return changed
}

// maxSelectRun bounds the selects that share one branch.
const maxSelectRun = 16

func isBiasedSelect(v *ir.Value) bool {
	return v.Op == ir.OpSelect && !v.Type.IsVector() && (isRare(v, 0) || isRare(v, 1))
}

// expandSelects turns the run of selects on one condition that ends at b.Instrs[at] into a diamond.
func expandSelects(b *ir.Block, at int, uses useCounts) {
	last, n := b.Instrs[at], 1
	cond := last.Args[0]
	for ; at > 0 && n < maxSelectRun; at, n = at-1, n+1 {
		v := b.Instrs[at-1]
		feeds := func(later *ir.Value) bool { return slices.Contains(later.Args, v) }
		if !isBiasedSelect(v) || v.Args[0] != cond || slices.ContainsFunc(b.Instrs[at:at+n], feeds) {
			break
		}
	}
	join := splitBlock(b, at)
	sides := [2]*ir.Block{b.Func.NewBlock(), b.Func.NewBlock()}
	builder := atEnd(b)
	builder.Line = last.Line
	copyOdds(builder.Branch(cond, sides[0], sides[1]), last)
	for _, v := range join.Instrs[:n] {
		v.Reset(ir.OpPhi, v.Args[1], v.Args[2])
		for i, side := range sides {
			sink(v.Args[i], b, side, uses)
		}
	}
	for _, side := range sides {
		atEnd(side).Jump(join)
	}
}

// sink moves v from one block to the end of a later, open one, with the operands that only it needs.
func sink(v *ir.Value, from, to *ir.Block, uses useCounts) {
	if v.Block != from || !v.Op.IsArithmetic() || v.Op.MayFail() || isBiasedSelect(v) || !uses.single(v) {
		return
	}
	i := len(from.Instrs) - 1
	for from.Instrs[i] != v {
		i--
	}
	from.Instrs = slices.Delete(from.Instrs, i, i+1)
	for _, a := range v.Args {
		sink(a, from, to, uses)
	}
	to.Append(v)
}

// splitTest turns a branch on the and or or of two comparisons into two branches.
func splitTest(b *ir.Block, uses useCounts) bool {
	term := b.Term()
	if term.Op != ir.OpBranch || term.Flags&ir.Unpredictable != 0 || b.Succs[0] == b.Succs[1] {
		return false
	}
	cond := term.Args[0]
	if cond.Op != ir.OpAnd && cond.Op != ir.OpOr || cond.Block != b || !uses.single(cond) {
		return false
	}
	onward := 0 // the side on which the first test leaves the outcome open
	if cond.Op == ir.OpOr {
		onward = 1
	}
	decided, undecided, second := b.Succs[1-onward], b.Succs[onward], b.Func.NewBlock()
	b.Instrs = slices.DeleteFunc(b.Instrs, func(v *ir.Value) bool { return v == cond })
	sink(cond.Args[1], b, second, uses)
	// Half of the weight of the early outcome goes to each test.
	half := term.Weights[1-onward] / 2
	last := second.Append(b.Func.CopyValue(term))
	last.Args[0], term.Args[0] = cond.Args[1], cond.Args[0]
	last.Weights[1-onward] -= half
	term.Weights[onward], term.Weights[1-onward] = term.Weights[onward]+last.Weights[1-onward], half
	second.Succs, second.Preds = append(second.Succs, b.Succs...), append(second.Preds, b)
	addPredLike(decided, second, b)
	undecided.ReplacePred(b, second)
	b.Succs[onward] = second
	return true
}
