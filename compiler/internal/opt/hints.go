package opt

import "github.com/dbg/dbg/internal/ir"

// hintDepth bounds the conversions and tests between a hint and the branch that it is for.
const hintDepth = 8

// lowerHints moves __builtin_expect and __builtin_unpredictable onto the branches and selects that they govern.
func lowerHints(f *function) bool {
	isHint := func(v *ir.Value) bool { return v.Op == ir.OpExpect || v.Op == ir.OpUnpredictable }
	if !anyInstr(f.Func, isHint) {
		return false
	}
	for v := range instrs(f.Blocks) {
		if v.Op == ir.OpBranch || v.Op == ir.OpSelect {
			applyHint(f, v)
		}
	}
	for v := range instrs(f.Blocks) {
		if isHint(v) {
			v.ReplaceWith(v.Args[0])
		}
	}
	f.Sweep()
	return true
}

// isStep reports whether v is a function of its first operand alone.
func isStep(v *ir.Value) bool {
	return v.Op.IsArithmetic() && v.Op != ir.OpSelect && !v.Type.IsVector() && (len(v.Args) == 1 || v.Args[1].IsConst())
}

func applyHint(f *function, user *ir.Value) {
	var steps []*ir.Value
	hint := user.Args[0]
	for ; isStep(hint) && len(steps) < hintDepth; hint = hint.Args[0] {
		steps = append(steps, hint)
	}
	switch hint.Op {
	case ir.OpUnpredictable:
		markUnpredictable(f, hint.Args[0], hintDepth)
		user.Flags, user.Weights = user.Flags|ir.Unpredictable, [2]uint32{}
	case ir.OpExpect:
		x, ok := constantThrough(hint.Args[1], hintDepth)
		for i := len(steps) - 1; i >= 0 && ok; i-- {
			x, ok = evalStep(steps[i], x)
		}
		if ok && user.Flags&ir.Unpredictable == 0 {
			if user.Weights = hint.Weights; x.Lo == 0 {
				swapWeights(user)
			}
		}
	}
}

// constantThrough evaluates a constant that has been through a few steps, such as conversions.
func constantThrough(v *ir.Value, depth int) (ir.Bits, bool) {
	if v.IsConst() || depth == 0 || !isStep(v) {
		return v.Bits, v.IsConst()
	}
	x, ok := constantThrough(v.Args[0], depth-1)
	if !ok {
		return x, false
	}
	return evalStep(v, x)
}

// evalStep computes v, of which isStep holds, for the given first operand.
func evalStep(v *ir.Value, x ir.Bits) (ir.Bits, bool) {
	return evaluate(v, x, v.Args[len(v.Args)-1].Bits)
}

// markUnpredictable marks the branches that compute a condition such as a && b.
func markUnpredictable(f *function, cond *ir.Value, depth int) {
	for ; depth > 0 && isStep(cond); depth-- {
		cond = cond.Args[0]
	}
	if cond.Op != ir.OpPhi {
		return
	}
	dom := f.domTree()
	top := dom.Parent(cond.Block)
	for _, b := range dom.Order[dom.Rank(top):dom.Rank(cond.Block)] {
		if term := b.Term(); term.Op == ir.OpBranch && dom.Dominates(top, b) {
			term.Flags, term.Weights = ir.Unpredictable, [2]uint32{}
		}
	}
}

// dropAssumptions removes the assumptions, once the passes that use them are done.
func dropAssumptions(f *function) (changed bool) {
	for v := range instrs(f.Blocks) {
		if v.Op == ir.OpAssume {
			v.Remove()
			changed = true
		}
	}
	if changed {
		f.Sweep()
	}
	return changed
}
