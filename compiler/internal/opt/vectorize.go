package opt

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// The vectorizer takes an innermost, counted loop with one exit, at its bottom, and puts
// a vector loop in front of it:
//
//	checks ──▶ vector loop ──▶ reduce ──▶ scalar loop
//	   └─────────────────────────────────────▲
//
// The vector loop counts from zero on an induction of its own. It always leaves at least
// one iteration to the scalar loop, which is unchanged and so still computes all that is
// used afterwards. Every failed check goes straight there too. Branches in the body become
// masks. If the accesses go downward, so do the iterations along the lanes, which
// saves reversing them. Floating-point sums are not reordered.

const (
	maxVectorBody   = 96 // instructions
	maxVectorChecks = 10
	maxVectorWidth  = 32 // iterations at once, since up to this many are left to the scalar loop
)

func vectorizeLoops(f *function) (changed bool) {
	if f.unit.VectorBytes == 0 {
		return false
	}
	var plans []*vectorPlan
	for _, l := range f.simpleLoops() {
		if p := (&vectorPlan{loop: l, f: f}); p.analyze() {
			plans = append(plans, p)
		}
	}
	for _, p := range plans {
		changed = p.emit() || changed
	}
	return changed
}

// A vectorPlan is what has been found out about a loop.
type vectorPlan struct {
	*loop
	f          *function
	test       exitTest
	inductions []induction
	reductions []reduction
	accesses   []*ir.Value        // loads and stores, in order
	overlaps   [][2]*ir.Value     // pairs of accesses to check at run time
	bounded    []*ir.Value        // conditional loads that must be checked to stay in their object
	always     map[*ir.Block]bool // the blocks that every iteration runs
	strides    map[*ir.Value]int64
	direction  int64 // 1 if the accesses go upward, -1 if downward
	size       int   // instructions in the body
}

// A reduction is a phi that only gathers values with one associative operation.
type reduction struct {
	phi *ir.Value
	op  ir.Op
}

func (p *vectorPlan) analyze() (ok bool) {
	if p.test, ok = p.exitTest(); !ok || p.HasInner || !p.isCounted() || !p.scanBody() {
		return false
	}
	for _, phi := range p.Header.Phis() {
		if iv, ok := p.induction(phi); ok && iv.step.IsConst() {
			p.inductions = append(p.inductions, iv)
		} else if op, ok := p.reductionOp(phi); ok {
			p.reductions = append(p.reductions, reduction{phi, op})
		} else {
			return false
		}
	}
	p.findStrides()
	stores := slices.ContainsFunc(p.accesses, func(v *ir.Value) bool { return v.Op == ir.OpStore })
	return (stores || len(p.reductions) > 0) && p.checkAccesses()
}

// isCounted reports whether the counter heads for its bound in constant steps.
func (p *vectorPlan) isCounted() bool {
	t := p.test
	if !t.step.IsConst() || t.phi.Type < ir.I32 || t.step.Int() == 0 || t.step.Int() == minSigned(t.phi.Type) {
		return false
	}
	switch t.cond {
	case ir.SLt, ir.SLe, ir.ULt, ir.ULe:
		return t.step.Int() > 0
	case ir.SGt, ir.SGe, ir.UGt, ir.UGe:
		return t.step.Int() < 0
	}
	return t.cond == ir.Ne
}

// scanBody checks that the body is acyclic, and has only arithmetic that cannot fail, loads and stores.
func (p *vectorPlan) scanBody() bool {
	dom := p.f.domTree()
	p.always = map[*ir.Block]bool{}
	for _, b := range p.Blocks {
		p.always[b] = dom.Dominates(b, p.latch)
		if b != p.latch && (p.exits(b) || slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return dom.Rank(s) <= dom.Rank(b) })) {
			return false
		}
	}
	for v := range instrs(p.Blocks) {
		switch p.size++; {
		case v.Type.IsVector():
			return false
		case (v.Op == ir.OpLoad || v.Op == ir.OpStore) && isPlain(v):
			p.accesses = append(p.accesses, v)
		case v.Op != ir.OpPhi && v.Op != ir.OpJump && v.Op != ir.OpBranch && !canSpeculate(v):
			return false
		}
	}
	return p.size <= maxVectorBody
}

// reductionOp checks that all that depends on phi, inside the loop, is a chain of one
// operation that may be cut short by selects. Each lane can then keep its own total.
func (p *vectorPlan) reductionOp(phi *ir.Value) (op ir.Op, ok bool) {
	chain := map[*ir.Value]bool{phi: true}
	inChain := func(v *ir.Value) bool { return chain[v] }
	last := incoming(phi, p.latch)
	for v := range instrs(p.Blocks) {
		if v == phi || !slices.ContainsFunc(v.Args, inChain) {
			continue
		}
		kind := v.Op
		switch {
		case v.Op == ir.OpPhi && v.Block != p.Header:
			kind, ok = op, !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !chain[a] })
		case v.Op == ir.OpSelect:
			kind, ok = op, !chain[v.Args[0]] && chain[v.Args[1]] && chain[v.Args[2]]
		case v.Op == ir.OpSub:
			kind, ok = ir.OpAdd, !chain[v.Args[1]]
		default:
			ok = v.Op.Associates() && chain[v.Args[0]] != chain[v.Args[1]]
		}
		if !ok || op != ir.OpInvalid && kind != op {
			return op, false
		}
		op, chain[v] = kind, true
	}
	// The body was read in order, so a header phi that takes a link of the chain was missed.
	for _, other := range p.Header.Phis() {
		if other != phi && chain[incoming(other, p.latch)] {
			return op, false
		}
	}
	return op, chain[last] && op != ir.OpInvalid && phi.Type >= ir.I8 && phi.Type <= ir.I64
}

// findStrides finds the integers that change by a constant, modulo their width, in each iteration.
func (p *vectorPlan) findStrides() {
	p.strides = map[*ir.Value]int64{}
	for _, iv := range p.inductions {
		p.strides[iv.phi] = iv.step.Int()
	}
	for v := range instrs(p.Blocks) {
		if !v.Op.IsArithmetic() || !isWord(v.Type) {
			continue
		}
		k := v.Args[len(v.Args)-1]
		x, linear := p.stride(v.Args[0])
		y, also := p.stride(k)
		switch {
		case !linear || !also:
		case v.Op == ir.OpAdd:
			p.strides[v] = x + y
		case v.Op == ir.OpSub:
			p.strides[v] = x - y
		case v.Op == ir.OpMul && k.IsConst():
			p.strides[v] = x * k.Int()
		case v.Op == ir.OpShl && k.IsConst():
			p.strides[v] = x << (k.Int() & int64(v.Type.Bits()-1))
		case v.Op == ir.OpTrunc:
			p.strides[v] = x
		}
	}
}

func (p *vectorPlan) stride(v *ir.Value) (int64, bool) {
	stride, ok := p.strides[v]
	return stride, ok || !p.varies(v)
}

// checkAccesses requires each access to be to consecutive elements, or a load of one place,
// and lists the checks that must be made at run time.
func (p *vectorPlan) checkAccesses() bool {
	for i, v := range p.accesses {
		stride, ok := p.stride(v.Args[0])
		if p.direction == 0 {
			p.direction = int64(cmp.Compare(stride, 0))
		}
		if !ok || stride != 0 && stride != p.direction*int64(accessType(v).Size()) || stride == 0 && v.Op == ir.OpStore {
			return false
		}
		at := accessOf(v)
		samePlace := func(w *ir.Value) bool { return accessOf(w).covers(at) && at.covers(accessOf(w)) }
		switch {
		case p.always[v.Block]:
		case v.Op == ir.OpStore:
			return false
		case slices.ContainsFunc(p.accesses, func(w *ir.Value) bool { return p.always[w.Block] && samePlace(w) }):
		case !at.vague && objectSize(at.object) > 0:
			p.bounded = append(p.bounded, v)
		default:
			return false
		}
		for _, w := range p.accesses[:i] {
			if (v.Op == ir.OpStore || w.Op == ir.OpStore) && !samePlace(w) && p.f.aliasing().mayAlias(at.anywhere(), accessOf(w).anywhere()) {
				p.overlaps = append(p.overlaps, [2]*ir.Value{v, w})
			}
		}
	}
	return len(p.overlaps)+len(p.bounded) <= maxVectorChecks
}
