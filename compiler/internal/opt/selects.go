package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// The work that removing one branch may add to a path, in simple instructions.
const (
	speculationLimit   = 6
	unpredictableLimit = 16
)

// formSelects is the part of CFG clean-up that removes branches: small diamonds and
// triangles become selects, and two tests with a common target become one.
func formSelects(f *function) (changed bool) {
	if len(f.Blocks) == 1 {
		return false
	}
	for _, b := range slices.Backward(f.domTree().Order) {
		for len(b.Instrs) > 0 && b.Term().Op == ir.OpBranch && b.Succs[0] != b.Succs[1] {
			hoisted := hoistCommon(b)
			if !flatten(b) && !flattenReturns(b) && !mergeTests(b) {
				changed = changed || hoisted
				break
			}
			// A long successor is left to simplifyCFG: this walk is backward, and would move it again and again.
			for changed = true; len(b.Succs) == 1 && len(b.Succs[0].Instrs) <= 2*unpredictableLimit && absorbSuccessor(b); {
			}
		}
	}
	if changed {
		f.Blocks = slices.DeleteFunc(f.Blocks, func(b *ir.Block) bool { return len(b.Instrs) == 0 })
		f.Sweep()
	}
	return changed
}

// armOf returns the instructions of a block that only from enters, or false if it is no such block.
func armOf(arm, from *ir.Block) ([]*ir.Value, bool) {
	if len(arm.Preds) != 1 || arm == from {
		return nil, false
	}
	arm.Instrs = slices.DeleteFunc(arm.Instrs, isGone)
	return body(arm), len(arm.Phis()) == 0
}

// hoistCommon moves up the instructions that both successors of b begin with.
func hoistCommon(b *ir.Block) bool {
	yes, ok := armOf(b.Succs[0], b)
	no, also := armOf(b.Succs[1], b)
	n := 0
	for ; ok && also && n < min(len(yes), len(no)); n++ {
		v, w := yes[n], no[n]
		v.ResolveArgs()
		w.ResolveArgs()
		movable := v.Op.IsArithmetic() || (v.Op == ir.OpLoad || v.Op == ir.OpStore) && isPlain(v) && isPlain(w)
		if !movable || v.Op != w.Op || v.Type != w.Type || v.Cond != w.Cond || !slices.Equal(v.Args, w.Args) {
			break
		}
		mergeMetadata(v, w)
		b.Append(v)
		w.ReplaceWith(v)
	}
	b.Succs[0].Instrs = b.Succs[0].Instrs[n:]
	return n > 0
}

// speculationCost returns the price of running the instructions on every path, or false if that is unsafe.
func speculationCost(list []*ir.Value) (cost int, ok bool) {
	for _, v := range list {
		switch {
		case !canSpeculate(v):
			return 0, false
		case v.Op == ir.OpLoad:
			cost += 2
		case v.Op.MayFail() || v.Op == ir.OpFDiv || v.Op == ir.OpSqrt || !fitsRegister(v.Type) || !fitsRegister(v.Args[0].Type):
			cost += speculationLimit
		case v.Type.IsFloat():
			cost += 3
		default:
			cost++
		}
	}
	return cost, true
}

func fitsRegister(t ir.Type) bool { return isWord(t) || t == ir.F32 || t == ir.F64 }

func speculationBudget(branch *ir.Value) int {
	if branch.Flags&ir.Unpredictable != 0 {
		return unpredictableLimit
	}
	return speculationLimit
}

// A diamond is a branch whose sides meet again at once. A side with no block of its own is the head itself.
type diamond struct {
	head, join *ir.Block
	sides      [2]*ir.Block
	code       [2][]*ir.Value
	last       [2]*ir.Value // a load or store that ends both sides, and becomes one
}

func findDiamond(head *ir.Block) (d diamond, ok bool) {
	d.head = head
	var targets [2]*ir.Block
	for i, s := range head.Succs {
		d.sides[i], targets[i] = head, s
		if code, ok := armOf(s, head); ok && s.Term().Op == ir.OpJump {
			d.sides[i], d.code[i], targets[i] = s, code, s.Succs[0]
		}
	}
	d.join = targets[0]
	return d, targets[0] == targets[1]
}

// pairAccesses finds stores to one address, or loads for one phi, at the end of both sides.
func (d *diamond) pairAccesses() {
	if len(d.code[0]) == 0 || len(d.code[1]) == 0 {
		return
	}
	v, w := d.code[0][len(d.code[0])-1], d.code[1][len(d.code[1])-1]
	if v.Op != w.Op || v.Op != ir.OpLoad && v.Op != ir.OpStore || accessType(v) != accessType(w) || !isPlain(v) || !isPlain(w) {
		return
	}
	x, y := accessOf(v), accessOf(w)
	paired := v.Op == ir.OpStore && x.covers(y) && isWord(accessType(v))
	if v.Op == ir.OpLoad && x.base == y.base && x.object == nil {
		for phi := range livePhis(d.join) {
			paired = paired || incoming(phi, d.sides[0]) == v && incoming(phi, d.sides[1]) == w
		}
		paired = paired && soleUse(v, d) && soleUse(w, d)
	}
	if paired {
		d.last = [2]*ir.Value{v, w}
		d.code[0], d.code[1] = d.code[0][:len(d.code[0])-1], d.code[1][:len(d.code[1])-1]
	}
}

// soleUse reports whether one phi alone takes v, the last instruction of a side.
func soleUse(v *ir.Value, d *diamond) bool {
	n := 0
	for phi := range livePhis(d.join) {
		if incoming(phi, v.Block) == v {
			n++
		}
	}
	return n == 1
}

func (d *diamond) affordable() bool {
	yes, ok := speculationCost(d.code[0])
	no, also := speculationCost(d.code[1])
	cost := yes + no
	for phi := range livePhis(d.join) {
		switch x := incoming(phi, d.sides[0]); {
		case x == incoming(phi, d.sides[1]):
		case x != d.last[0] && !fitsRegister(phi.Type):
			return false
		default:
			cost++
		}
	}
	return ok && also && cost <= speculationBudget(d.head.Term())
}

// flatten turns the diamond at head into straight code. Its selects inherit the branch's odds.
func flatten(head *ir.Block) bool {
	d, ok := findDiamond(head)
	if !ok {
		return false
	}
	if d.pairAccesses(); !d.affordable() {
		return false
	}
	branch, b := head.Term(), atEnd(head)
	choose := func(x, y *ir.Value) *ir.Value {
		if x = x.Resolved(); x == y.Resolved() {
			return x
		}
		return copyOdds(b.Select(branch.Args[0], x, y), branch)
	}
	for _, v := range slices.Concat(d.code[0], d.code[1]) {
		head.Append(v)
	}
	if v, w := d.last[0], d.last[1]; v != nil {
		last := len(v.Args) - 1 // a load's address, or a store's value
		v.Args[last] = choose(v.Args[last], w.Args[last])
		w.ReplaceWith(head.Append(v))
	}
	for phi := range livePhis(d.join) {
		phi.Args[d.join.PredIndex(d.sides[0])] = choose(incoming(phi, d.sides[0]), incoming(phi, d.sides[1]))
	}
	d.join.RemovePred(d.sides[1])
	d.join.ReplacePred(d.sides[0], head)
	for _, side := range d.sides {
		if side != head {
			side.Instrs = nil
		}
	}
	branch.Reset(ir.OpJump)
	head.Succs = append(head.Succs[:0], d.join)
	return true
}

// flattenReturns is flatten for a branch whose sides both return.
func flattenReturns(head *ir.Block) bool {
	var code, results []*ir.Value
	for _, s := range head.Succs {
		list, ok := armOf(s, head)
		if !ok || s.Term().Op != ir.OpReturn || len(s.Term().Args) == 0 {
			return false
		}
		code, results = append(code, list...), append(results, s.Term().Args[0])
	}
	branch := head.Term()
	if cost, ok := speculationCost(code); !ok || cost >= speculationBudget(branch) || !isWord(results[0].Type) {
		return false
	}
	for _, v := range code {
		head.Append(v)
	}
	branch.Reset(ir.OpReturn, copyOdds(atEnd(head).Select(branch.Args[0], results[0], results[1]), branch))
	head.Succs[0].Instrs, head.Succs[1].Instrs, head.Succs = nil, nil, nil
	return true
}

// mergeTests joins the branch at head with a cheap second one that shares a target, as in a && b.
func mergeTests(head *ir.Block) bool {
	for side, second := range head.Succs {
		code, ok := armOf(second, head)
		if !ok || second.Term().Op != ir.OpBranch || second.Succs[0] == second.Succs[1] {
			continue
		}
		first, other, shared := head.Term(), second.Term(), head.Succs[1-side]
		exit := slices.Index(second.Succs, shared)
		cost, ok := speculationCost(code)
		if exit < 0 || !ok || cost > speculationBudget(first)/2 || isRare(first, side) || !samePhiOperands(shared, head, second) {
			continue
		}
		for _, v := range code {
			head.Append(v)
		}
		b := atEnd(head)
		passes := func(branch *ir.Value, side int) *ir.Value {
			if side == 0 {
				return branch.Args[0]
			}
			return b.Unary(ir.OpNot, branch.Args[0])
		}
		both := b.Binary(ir.OpAnd, passes(first, side), passes(other, 1-exit))
		weights, flags := chainWeights(first, side, other, 1-exit), first.Flags|other.Flags
		if first.Reset(ir.OpBranch, both); flags == 0 {
			first.Weights = weights
		}
		first.Flags = flags
		target := second.Succs[1-exit]
		target.ReplacePred(second, head)
		shared.RemovePred(second)
		head.Succs[0], head.Succs[1], second.Instrs = target, shared, nil
		return true
	}
	return false
}

// chainWeights returns the odds of taking the given sides of two branches in a row.
// One without weights is taken to be even, unless both are without.
func chainWeights(first *ir.Value, side int, second *ir.Value, then int) [2]uint32 {
	if first.Weights == [2]uint32{} && second.Weights == [2]uint32{} {
		return [2]uint32{}
	}
	const scale = 1_000_000
	yes := uint32(scale * probability(first, side) * probability(second, then))
	return [2]uint32{yes, scale - yes}
}

// probability returns the chance of side 0 or 1 of a branch.
func probability(branch *ir.Value, side int) float64 {
	if branch.Weights == [2]uint32{} {
		return 0.5
	}
	return float64(branch.Weights[side]) / (float64(branch.Weights[0]) + float64(branch.Weights[1]))
}
