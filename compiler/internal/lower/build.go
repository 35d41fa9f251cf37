package lower

import "github.com/dbg/dbg/internal/ir"

func (l *lowering) emit(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	return l.add(l.f.NewValue(op, t, args...))
}

func (l *lowering) int(t ir.Type, n int64) *ir.Value { return l.f.Int(t, n) }

func isZero(v *ir.Value) bool { return v.IsConst() && v.Bits == ir.Bits{} }

// binary emits an operation on two values of one type. No optimizer runs
// afterwards, so it folds what splitting wide values makes common.
func (l *lowering) binary(op ir.Op, x, y *ir.Value) *ir.Value {
	if op.Commutes() && x.IsConst() {
		x, y = y, x
	}
	if x.IsConst() && y.IsConst() {
		if bits, ok := ir.Eval(op, x.Type, x.Type, x.Bits, y.Bits); ok {
			return l.f.Const(x.Type, bits)
		}
	}
	if isZero(y) {
		switch op {
		case ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpLShr, ir.OpAShr:
			return x
		case ir.OpAnd, ir.OpMul, ir.OpUMulHi:
			return y
		}
	}
	return l.emit(op, x.Type, x, y)
}

// binaryInt is binary with a constant, which for a vector is in every lane.
func (l *lowering) binaryInt(op ir.Op, x *ir.Value, n int64) *ir.Value {
	y := l.int(x.Type.Elem(), n)
	if x.Type.IsVector() {
		y = l.emit(ir.OpSplat, x.Type, y)
	}
	return l.binary(op, x, y)
}

func (l *lowering) offset(addr *ir.Value, n int64) *ir.Value { return l.binaryInt(ir.OpAdd, addr, n) }

func (l *lowering) alignUp(x *ir.Value, align int64) *ir.Value {
	return l.binaryInt(ir.OpAnd, l.offset(x, align-1), -align)
}

func (l *lowering) cmp(c ir.Cond, x, y *ir.Value) *ir.Value {
	v := l.f.NewValue(ir.OpCmp, x.Type.Mask(), x, y)
	v.Cond = c
	return l.add(v)
}

func (l *lowering) cmpInt(c ir.Cond, x *ir.Value, n int64) *ir.Value {
	return l.cmp(c, x, l.int(x.Type, n))
}

func (l *lowering) choose(cond, x, y *ir.Value) *ir.Value {
	if x == y {
		return x
	}
	return l.emit(ir.OpSelect, x.Type, cond, x, y)
}

// resize converts between integer types.
func (l *lowering) resize(t ir.Type, x *ir.Value, signed bool) *ir.Value {
	op := ir.OpZExt
	switch {
	case t == x.Type:
		return x
	case t < x.Type:
		op = ir.OpTrunc
	case signed:
		op = ir.OpSExt
	}
	if x.IsConst() {
		bits, _ := ir.Eval(op, t, x.Type, x.Bits, ir.Bits{})
		return l.f.Const(t, bits)
	}
	return l.emit(op, t, x)
}

func (l *lowering) load(t ir.Type, addr *ir.Value, offset int64) *ir.Value {
	return l.emit(ir.OpLoad, t, l.offset(addr, offset))
}

func (l *lowering) store(addr *ir.Value, offset int64, x *ir.Value) {
	l.emit(ir.OpStore, ir.Void, l.offset(addr, offset), x)
}

func (l *lowering) float(t ir.Type, x float64) *ir.Value { return ir.NewBuilder(l.f).Float(t, x) }
