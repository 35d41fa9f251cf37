package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// A vectorLoop is the code that goes in front of a scalar loop, while it is being built.
// It is cut off from the function until the target has accepted all of it.
type vectorLoop struct {
	*vectorPlan
	lanes, copies int // each iteration does lanes × copies of the scalar loop's

	checks, setup, body, finish *ir.Builder
	index                       *ir.Value // the canonical induction: 0, width, 2 × width...
	firsts                      map[*ir.Value]*ir.Value
	vectors                     map[vectorKey]*ir.Value
	tables                      []*ir.Symbol
	widest                      int // bytes in the widest element used
	illegal                     bool
}

func (v *vectorLoop) width() int64 { return int64(v.lanes * v.copies) }

// emit tries a narrow vector loop to learn its widest type, and then builds the real one.
func (p *vectorPlan) emit() bool {
	trial := p.build(2, 1)
	trial.discard()
	for bytes := p.f.unit.VectorBytes; bytes >= 16; bytes /= 2 {
		lanes, copies := bytes/trial.widest, 4
		if p.size > 32 || len(p.reductions) > 1 {
			copies = 2
		}
		v := p.build(lanes, max(min(copies, maxVectorWidth/lanes), 1))
		if !v.illegal && !v.isTooShort() {
			v.attach()
			return true
		}
		v.discard()
	}
	return false
}

func (v *vectorLoop) isTooShort() bool {
	t := v.test
	return t.start.IsConst() && t.bound.IsConst() && uint64((t.bound.Int()-t.start.Int())/t.step.Int()) < 2*uint64(v.width())
}

func (p *vectorPlan) build(lanes, copies int) *vectorLoop {
	v := &vectorLoop{vectorPlan: p, lanes: lanes, copies: copies, widest: 1,
		firsts: map[*ir.Value]*ir.Value{}, vectors: map[vectorKey]*ir.Value{}}
	for _, b := range []**ir.Builder{&v.checks, &v.setup, &v.body, &v.finish} {
		*b = atEnd(p.f.NewBlock())
		(*b).Line = p.latch.Term().Line
	}
	v.index = v.body.Block().NewPhi(ir.I64, v.body.Int(ir.I64, 0))
	for _, r := range p.reductions {
		for c := range copies {
			identity := v.vector(v.identity(r), c)
			v.vectors[vectorKey{r.phi, c, ir.Void}] = v.body.Block().NewPhi(identity.Type, identity)
		}
	}
	for _, access := range p.accesses {
		for c := range copies {
			v.access(access, c)
		}
	}
	for _, r := range p.reductions {
		for c := range copies {
			phi := v.vector(r.phi, c)
			phi.Args = append(phi.Args, v.vector(incoming(r.phi, p.latch), c))
		}
	}
	return v
}

// identity returns what each lane of a reduction starts from.
func (v *vectorLoop) identity(r reduction) *ir.Value {
	switch r.op {
	case ir.OpAdd, ir.OpXor:
		return v.f.Int(r.phi.Type, 0)
	case ir.OpMul:
		return v.f.Int(r.phi.Type, 1)
	}
	return incoming(r.phi, v.entry) // and, or, min and max do not mind seeing it many times
}

func (v *vectorLoop) discard() {
	v.f.Blocks = v.f.Blocks[:len(v.f.Blocks)-4]
	if len(v.tables) > 0 {
		v.f.unit.module.RemoveSymbols(func(s *ir.Symbol) bool { return slices.Contains(v.tables, s) })
	}
}

// attach adds the checks and the control flow, and starts the scalar loop where the vector loop ends.
func (v *vectorLoop) attach() {
	b, scalar := v.checks, v.f.NewBlock()
	trips, ok := v.tripCount()
	for _, pair := range v.overlaps {
		ok = b.Binary(ir.OpAnd, ok, v.independent(pair[0], pair[1], trips))
	}
	for _, load := range v.bounded {
		ok = b.Binary(ir.OpAnd, ok, v.insideObject(load, trips))
	}
	resumes := map[*ir.Value]*ir.Value{}
	for _, iv := range v.inductions {
		done := v.finish.Convert(iv.phi.Type, trips, false)
		resumes[iv.phi] = v.finish.Binary(ir.OpAdd, iv.start, v.finish.Binary(ir.OpMul, done, iv.step))
	}
	for _, r := range v.reductions {
		resumes[r.phi] = v.total(r)
	}
	next := v.body.Offset(v.index, v.width())
	v.index.Args = append(v.index.Args, next)
	checks, setup, body, finish := b.Block(), v.setup.Block(), v.body.Block(), v.finish.Block()
	b.Branch(ok, setup, scalar)
	v.setup.Jump(body)
	v.body.Branch(v.body.Cmp(ir.Ne, next, trips), body, finish)
	v.finish.Jump(scalar)

	edge := v.Header.PredIndex(v.entry)
	for _, phi := range v.Header.Phis() {
		phi.Args[edge] = scalar.NewPhi(phi.Type, phi.Args[edge], resumes[phi])
	}
	scalar.Append(v.f.NewValue(ir.OpJump, ir.Void))
	v.entry.ReplaceSucc(v.Header, checks)
	checks.Preds = append(checks.Preds, v.entry)
	scalar.Succs, v.Header.Preds[edge] = append(scalar.Succs, v.Header), scalar
}

// tripCount returns a multiple of the width, of iterations that are each certainly followed
// by another, and the condition under which that number is meaningful and not zero.
func (v *vectorLoop) tripCount() (trips, ok *ir.Value) {
	b, t := v.checks, v.test
	first, step := t.start, t.step.Int()
	if t.stepped {
		first = b.Binary(ir.OpAdd, first, t.step)
	}
	from, to := first, t.bound
	if step < 0 {
		from, to, step = to, from, -step
	}
	steps := b.Binary(ir.OpUDiv, b.Binary(ir.OpSub, to, from), b.Int(first.Type, step))
	trips = b.Binary(ir.OpAnd, b.Convert(ir.I64, steps, false), b.Int(ir.I64, -v.width()))
	// Below this, no size in bytes overflows in the checks.
	const limit = 1 << 56
	some := b.Cmp(ir.ULt, b.Offset(trips, -1), b.Int(ir.I64, limit))
	return trips, b.Binary(ir.OpAnd, b.Cmp(t.cond, first, t.bound), some)
}

// first returns, before the loop, what a value with a stride is in the first iteration.
func (v *vectorLoop) first(x *ir.Value) *ir.Value {
	switch {
	case !v.varies(x):
		return x
	case x.Op == ir.OpPhi:
		return incoming(x, v.entry)
	case v.firsts[x] == nil:
		c := v.f.CopyValue(x)
		for i, a := range x.Args {
			c.Args[i] = v.first(a)
		}
		v.firsts[x] = v.checks.Block().Append(c)
	}
	return v.firsts[x]
}

// extent returns the lowest address and the number of bytes that an access covers in the vector loop.
func (v *vectorLoop) extent(access, trips *ir.Value) (start, length *ir.Value) {
	b, stride := v.checks, v.strides[access.Args[0]]
	start, length = v.first(access.Args[0]), b.Int(ir.I64, int64(accessType(access).Size()))
	if stride != 0 {
		length = b.Binary(ir.OpMul, trips, length)
	}
	if stride < 0 {
		start = b.Offset(b.Binary(ir.OpSub, start, length), -stride)
	}
	return start, length
}

// independent returns whether a vector iteration can do all of the earlier access before any of the later.
func (v *vectorLoop) independent(later, earlier, trips *ir.Value) *ir.Value {
	b := v.checks
	if stride := v.strides[later.Args[0]]; stride == v.strides[earlier.Args[0]] {
		// The order matters only if the later one reaches what the earlier touches in one of the next iterations.
		ahead := b.Binary(ir.OpSub, v.first(later.Args[0]), v.first(earlier.Args[0]))
		ahead = b.Binary(ir.OpMul, ahead, b.Int(ir.I64, v.direction))
		return b.Cmp(ir.UGe, b.Offset(ahead, -1), b.Int(ir.I64, v.width()*stride*v.direction-1))
	}
	x, xLength := v.extent(later, trips)
	y, yLength := v.extent(earlier, trips)
	return b.Binary(ir.OpAnd, b.Cmp(ir.UGe, b.Binary(ir.OpSub, x, y), yLength), b.Cmp(ir.UGe, b.Binary(ir.OpSub, y, x), xLength))
}

// insideObject returns whether a conditional load would stay in its object even if it always ran.
func (v *vectorLoop) insideObject(load, trips *ir.Value) *ir.Value {
	b, object := v.checks, accessOf(load).object
	start, length := v.extent(load, trips)
	offset, size := b.Binary(ir.OpSub, start, object), b.Int(ir.I64, objectSize(object))
	return b.Binary(ir.OpAnd, b.Cmp(ir.ULe, offset, size), b.Cmp(ir.ULe, length, b.Binary(ir.OpSub, size, offset)))
}

// total combines the lanes of a reduction, through memory, so that targets need no shuffles.
func (v *vectorLoop) total(r reduction) *ir.Value {
	b, last := v.finish, incoming(r.phi, v.latch)
	all := v.vector(last, 0)
	for c := 1; c < v.copies; c++ {
		all = v.op(b, r.op, all.Type, all, v.vector(last, c))
	}
	slot, total := b.Slot(int64(all.Type.Size()), 16), incoming(r.phi, v.entry)
	b.Store(slot, all)
	for lane := range v.lanes {
		total = b.Binary(r.op, total, b.Load(total.Type, b.Offset(slot, int64(lane*total.Type.Size()))))
	}
	return total
}
