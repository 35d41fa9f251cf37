package opt

import "github.com/dbg/dbg/internal/ir"

// A vectorKey names the vector that stands for a scalar in one copy of the body.
// For a truth value, mask is the type of the lanes that it is wanted in.
type vectorKey struct {
	scalar *ir.Value
	copy   int
	mask   ir.Type
}

// vectorType returns the vector of t, noting if there is none.
func (v *vectorLoop) vectorType(t ir.Type) ir.Type {
	if t == ir.I1 || !fitsRegister(t) {
		v.illegal, t = true, ir.I64
	}
	v.widest = max(v.widest, t.Size())
	return ir.Vector(t, v.lanes)
}

// op emits a vector operation, noting if the target lacks it.
func (v *vectorLoop) op(b *ir.Builder, op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	from := args[len(args)-1].Type
	v.illegal = v.illegal || v.f.unit.Legal != nil && !v.f.unit.Legal(VectorOp{op, t, from})
	return b.Emit(op, t, args...)
}

func (v *vectorLoop) constant(t ir.Type, n int64) *ir.Value { return v.vector(v.f.Int(t.Elem(), n), 0) }

// iteration returns which of a vector's iterations is in a lane.
func (v *vectorLoop) iteration(lane int) int64 {
	if v.direction < 0 {
		return int64(v.lanes - 1 - lane)
	}
	return int64(lane)
}

// access emits one copy of a load or store. They keep their order; all else is emitted on demand.
func (v *vectorLoop) access(access *ir.Value, c int) {
	b, t, stride := v.body, v.vectorType(accessType(access)), v.strides[access.Args[0]]
	addr := v.first(access.Args[0])
	b.Line = access.Line
	if stride == 0 {
		v.vectors[vectorKey{access, c, ir.Void}] = v.setup.Emit(ir.OpSplat, t, v.setup.Load(access.Type, addr))
		return
	}
	addr = b.Binary(ir.OpAdd, addr, b.Binary(ir.OpMul, v.index, b.Int(ir.I64, stride)))
	addr = b.Offset(addr, stride*(int64(c*v.lanes)+v.iteration(0)))
	if access.Op == ir.OpLoad {
		v.vectors[vectorKey{access, c, ir.Void}] = b.Load(t, addr)
		return
	}
	b.Store(addr, v.vector(access.Args[1], c))
}

// vector returns the lanes of x, which is not a truth value, in copy number c of the body.
func (v *vectorLoop) vector(x *ir.Value, c int) *ir.Value {
	if !v.varies(x) {
		c = 0
	}
	key := vectorKey{x, c, ir.Void}
	if v.vectors[key] == nil {
		v.vectors[key] = v.widen(x, c)
	}
	return v.vectors[key]
}

func (v *vectorLoop) widen(x *ir.Value, c int) *ir.Value {
	b, t := v.body, v.vectorType(x.Type)
	_, linear := v.strides[x]
	switch {
	case !v.varies(x):
		return v.setup.Emit(ir.OpSplat, t, x)
	case linear:
		return v.counter(x, c)
	case x.Op == ir.OpPhi:
		return v.blend(x, c, t, func(a *ir.Value) *ir.Value { return v.vector(a, c) })
	case x.Op == ir.OpSelect:
		m, yes, no := v.mask(x.Args[0], c, t.Mask()), x.Args[1], x.Args[2]
		if isInt(no, 0) {
			return v.op(b, ir.OpAnd, t, m, v.vector(yes, c))
		}
		return v.op(b, ir.OpSelect, t, m, v.vector(yes, c), v.vector(no, c))
	case x.Op == ir.OpZExt && x.Args[0].Type == ir.I1:
		return v.op(b, ir.OpNeg, t, v.mask(x.Args[0], c, t))
	case x.Op == ir.OpSExt && x.Args[0].Type == ir.I1:
		return v.mask(x.Args[0], c, t)
	case x.Op >= ir.OpShl && x.Op <= ir.OpAShr && !x.Args[1].IsConst(), x.Op == ir.OpRotl, x.Op == ir.OpSMulHi, x.Op == ir.OpUMulHi, x.Op.MayFail(),
		x.Args[0].Type == ir.I1 || x.Type == ir.I1:
		v.illegal = true
		return b.Emit(ir.OpSplat, t, x) // a stand-in, as the loop will be discarded
	}
	args := make([]*ir.Value, len(x.Args))
	for i, a := range x.Args {
		args[i] = v.vector(a, c)
	}
	return v.op(b, x.Op, t, args...)
}

// counter returns the lanes of a value that has a stride.
func (v *vectorLoop) counter(x *ir.Value, c int) *ir.Value {
	t, stride := v.vectorType(x.Type), v.strides[x]
	if c > 0 {
		return v.op(v.body, ir.OpAdd, t, v.vector(x, 0), v.constant(t, stride*int64(c*v.lanes)))
	}
	offsets := make([]byte, t.Size())
	for lane := range v.lanes {
		ir.IntBits(stride * v.iteration(lane)).Store(offsets[lane*x.Type.Size():][:x.Type.Size()])
	}
	m := v.f.unit.module
	table := m.NewData(m.UniqueName("lanes"), ir.Private, &ir.Data{Size: int64(len(offsets)), Align: 16, Bytes: offsets, ReadOnly: true})
	v.tables = append(v.tables, table)
	b := v.body
	scalar := b.Binary(ir.OpAdd, v.first(x), b.Binary(ir.OpMul, b.Convert(x.Type, v.index, false), b.Int(x.Type, stride)))
	return v.op(b, ir.OpAdd, t, b.Emit(ir.OpSplat, t, scalar), v.setup.Load(t, b.Addr(table)))
}

// mask returns a truth value as lanes of type t that are all ones or all zeros.
func (v *vectorLoop) mask(x *ir.Value, c int, t ir.Type) *ir.Value {
	key := vectorKey{x, c, t}
	if v.vectors[key] != nil {
		return v.vectors[key]
	}
	b, operand := v.body, func(a *ir.Value) *ir.Value { return v.mask(a, c, t) }
	var m *ir.Value
	switch {
	case !v.varies(x):
		m = v.setup.Emit(ir.OpSplat, t, v.setup.Unary(ir.OpNeg, v.setup.Emit(ir.OpZExt, t.Elem(), x)))
	case x.Op == ir.OpCmp:
		switch own := v.vectorType(x.Args[0].Type).Mask(); {
		case own == t:
			m = v.op(b, ir.OpCmp, t, v.vector(x.Args[0], c), v.vector(x.Args[1], c))
			m.Cond = x.Cond
		case own.Elem() < t.Elem():
			m = v.op(b, ir.OpSExt, t, v.mask(x, c, own))
		default:
			m = v.op(b, ir.OpTrunc, t, v.mask(x, c, own))
		}
	case x.Op == ir.OpNot:
		m = v.op(b, x.Op, t, operand(x.Args[0]))
	case x.Op == ir.OpAnd || x.Op == ir.OpOr || x.Op == ir.OpXor:
		m = v.op(b, x.Op, t, operand(x.Args[0]), operand(x.Args[1]))
	case x.Op == ir.OpSelect:
		m = v.op(b, x.Op, t, operand(x.Args[0]), operand(x.Args[1]), operand(x.Args[2]))
	case x.Op == ir.OpPhi && x.Block != v.Header:
		m = v.blend(x, c, t, operand)
	default:
		m, v.illegal = v.constant(t, 0), true
	}
	v.vectors[key] = m
	return m
}

// blend turns a phi inside the body into selects on the masks of its edges.
func (v *vectorLoop) blend(phi *ir.Value, c int, t ir.Type, operand func(*ir.Value) *ir.Value) *ir.Value {
	result := operand(phi.Args[0])
	for i, from := range phi.Block.Preds[1:] {
		result = v.op(v.body, ir.OpSelect, t, v.edgeMask(from, phi.Block, c, t.Mask()), operand(phi.Args[i+1]), result)
	}
	return result
}

// edgeMask returns the lanes in which control passes from one block of the body to another.
func (v *vectorLoop) edgeMask(from, to *ir.Block, c int, t ir.Type) *ir.Value {
	m := v.blockMask(from, c, t)
	if term := from.Term(); term.Op == ir.OpBranch && from.Succs[0] != from.Succs[1] {
		taken := v.mask(term.Args[0], c, t)
		if from.Succs[1] == to {
			taken = v.op(v.body, ir.OpNot, t, taken)
		}
		if v.always[from] {
			return taken
		}
		return v.op(v.body, ir.OpAnd, t, m, taken)
	}
	return m
}

func (v *vectorLoop) blockMask(b *ir.Block, c int, t ir.Type) *ir.Value {
	if v.always[b] {
		return v.constant(t, -1)
	}
	key := vectorKey{b.Term(), c, t}
	if v.vectors[key] == nil {
		m := v.edgeMask(b.Preds[0], b, c, t)
		for _, p := range b.Preds[1:] {
			m = v.op(v.body, ir.OpOr, t, m, v.edgeMask(p, b, c, t))
		}
		v.vectors[key] = m
	}
	return v.vectors[key]
}
