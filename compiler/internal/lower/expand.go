package lower

import (
	"math"

	"github.com/dbg/dbg/internal/ir"
)

// expand widens small integers, and spells out the operations that the CPU lacks.
func (l *lowering) expand() {
	l.rewrite(func(v *ir.Value) *ir.Value {
		if len(v.Args) == 0 {
			return v
		}
		x, y := v.Args[0], v.Args[len(v.Args)-1]
		if v.Op.IsArithmetic() && v.Op != ir.OpSelect {
			if x.IsConst() && !y.IsConst() && (v.Op.Commutes() || v.Op == ir.OpCmp) {
				x, y = y, x
				v.Args[0], v.Args[1], v.Cond = x, y, v.Cond.Swapped()
			}
			if w := l.widen(v); w != v {
				return w
			}
		}
		switch v.Op {
		case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
			l.checkDivisor(y)
		case ir.OpSMulHi, ir.OpUMulHi:
			if signed := v.Op == ir.OpSMulHi; v.Type == ir.I32 {
				product := l.binary(ir.OpMul, l.resize(ir.I64, x, signed), l.resize(ir.I64, y, signed))
				return l.resize(ir.I32, l.binaryInt(ir.OpLShr, product, 32), false)
			}
		case ir.OpSIToF, ir.OpUIToF, ir.OpFToSI, ir.OpFToUI:
			return l.expandConversion(v, l.Native(v))
		case ir.OpAlloca:
			return l.expandAlloca(v)
		case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
			if !l.Native(v) {
				return l.expandMinMax(v)
			}
		case ir.OpRotl, ir.OpClz, ir.OpCtz, ir.OpPopcnt, ir.OpBswap:
			if !l.Native(v) {
				return l.expandBits(v.Op, x, y)
			}
		case ir.OpCmp:
			if v.Type.IsVector() && !l.Native(v) {
				return l.expandVectorCmp(v.Cond, x, y)
			}
		case ir.OpSelect:
			if x.Type == v.Type && y.Op == ir.OpSplat && isZero(y.Args[0]) {
				return l.binary(ir.OpAnd, x, v.Args[1])
			}
		}
		return v
	})
}

// widen redoes in 32 bits an operation on I1, I8 or I16 that would see the bits above it.
func (l *lowering) widen(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	bits := int64(x.Type.Bits())
	narrowed := func(w *ir.Value) *ir.Value { return l.resize(v.Type, w, false) }
	switch {
	case v.Op == ir.OpTrunc && v.Type == ir.I1:
		return l.cmpInt(ir.Ne, l.binaryInt(ir.OpAnd, l.resize(ir.I32, x, false), 1), 0)
	case x.Type > ir.I16:
		return v
	case x.Type == ir.I1:
		switch v.Op {
		case ir.OpSExt:
			return l.emit(ir.OpNeg, v.Type, l.resize(v.Type, x, false))
		case ir.OpNot:
			return l.binaryInt(ir.OpXor, x, 1)
		case ir.OpAdd, ir.OpSub:
			return l.binary(ir.OpXor, x, y)
		case ir.OpNeg, ir.OpShl:
			return x
		}
	}
	switch v.Op {
	case ir.OpCmp:
		if !l.Native(v) {
			return l.cmp(v.Cond, l.resize(ir.I32, x, v.Cond.IsSigned()), l.resize(ir.I32, y, v.Cond.IsSigned()))
		}
	case ir.OpSDiv, ir.OpSRem, ir.OpSMin, ir.OpSMax:
		return narrowed(l.binary(v.Op, l.resize(ir.I32, x, true), l.resize(ir.I32, y, true)))
	case ir.OpUDiv, ir.OpURem, ir.OpUMin, ir.OpUMax:
		return narrowed(l.binary(v.Op, l.resize(ir.I32, x, false), l.resize(ir.I32, y, false)))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		count := l.binaryInt(ir.OpAnd, l.resize(ir.I32, y, false), bits-1)
		return narrowed(l.binary(v.Op, l.resize(ir.I32, x, v.Op == ir.OpAShr), count))
	case ir.OpClz:
		return narrowed(l.offset(l.emit(v.Op, ir.I32, l.resize(ir.I32, x, false)), bits-32))
	case ir.OpCtz:
		return narrowed(l.emit(v.Op, ir.I32, l.binaryInt(ir.OpOr, l.resize(ir.I32, x, false), 1<<bits)))
	case ir.OpPopcnt:
		return narrowed(l.emit(v.Op, ir.I32, l.resize(ir.I32, x, false)))
	case ir.OpBswap:
		return narrowed(l.binaryInt(ir.OpLShr, l.emit(v.Op, ir.I32, l.resize(ir.I32, x, false)), 32-bits))
	}
	return v
}

func (l *lowering) expandMinMax(v *ir.Value) *ir.Value {
	c := [...]ir.Cond{ir.SLt, ir.SGt, ir.ULt, ir.UGt}[v.Op-ir.OpSMin]
	return l.choose(l.cmp(c, v.Args[0], v.Args[1]), v.Args[0], v.Args[1])
}

// expandConversion leaves only conversions from and to I32 and I64, and of
// those only the signed ones unless native is set. For F80 it leaves only I64.
func (l *lowering) expandConversion(v *ir.Value, native bool) *ir.Value {
	x, signed := v.Args[0], v.Op == ir.OpSIToF || v.Op == ir.OpFToSI
	integer, float := x.Type, v.Type
	if x.Type.IsFloat() {
		integer, float = float, integer
	}
	switch {
	case v.Type.IsVector(), (signed || native) && (integer == ir.I64 || integer == ir.I32 && float != ir.F80):
		return v
	case integer < ir.I64 && x.Type == integer:
		return l.emit(ir.OpSIToF, float, l.resize(ir.I64, x, signed))
	case integer < ir.I64:
		return l.resize(integer, l.emit(ir.OpFToSI, ir.I64, x), false)
	case v.Op == ir.OpFToUI:
		limit := l.float(float, 1<<63)
		high := l.binaryInt(ir.OpXor, l.emit(ir.OpFToSI, ir.I64, l.binary(ir.OpFSub, x, limit)), math.MinInt64)
		return l.choose(l.cmp(ir.FGe, x, limit), high, l.emit(ir.OpFToSI, ir.I64, x))
	}
	large, direct := l.cmpInt(ir.SLt, x, 0), l.emit(ir.OpSIToF, float, x)
	if float == ir.F80 { // which holds 64 bits exactly
		return l.choose(large, l.binary(ir.OpFAdd, direct, l.float(float, 1<<64)), direct)
	}
	// Halve, keeping the lost bit for rounding, and double again.
	half := l.emit(ir.OpSIToF, float, l.binary(ir.OpOr, l.binaryInt(ir.OpLShr, x, 1), l.binaryInt(ir.OpAnd, x, 1)))
	return l.choose(large, l.binary(ir.OpFAdd, half, half), direct)
}

// expandBits spells out a rotation, a count or a byte swap, on scalars or lanes.
func (l *lowering) expandBits(op ir.Op, x, y *ir.Value) *ir.Value {
	t, bits := x.Type, int64(x.Type.Elem().Bits())
	right := func(x *ir.Value, n int64) *ir.Value { return l.binaryInt(ir.OpLShr, x, n) }
	// alternate keeps every other group of n bits.
	alternate := func(x *ir.Value, n int64) *ir.Value {
		return l.binaryInt(ir.OpAnd, x, int64(uint64(math.MaxUint64)/(1<<n+1)))
	}
	switch op {
	case ir.OpRotl:
		return l.binary(ir.OpOr, l.binary(ir.OpShl, x, y), l.binary(ir.OpLShr, x, l.binaryInt(ir.OpAdd, l.binaryInt(ir.OpXor, y, -1), 1)))
	case ir.OpCtz:
		return l.emit(ir.OpPopcnt, t, l.binary(ir.OpAnd, l.binaryInt(ir.OpXor, x, -1), l.offset(x, -1)))
	case ir.OpClz:
		for n := int64(1); n < bits; n *= 2 {
			x = l.binary(ir.OpOr, x, right(x, n))
		}
		return l.emit(ir.OpPopcnt, t, l.binaryInt(ir.OpXor, x, -1))
	case ir.OpPopcnt:
		for n := int64(1); n < bits; n *= 2 {
			x = l.binary(ir.OpAdd, alternate(x, n), alternate(right(x, n), n))
		}
		return x
	}
	for n := int64(8); n < bits; n *= 2 {
		x = l.binary(ir.OpOr, l.binaryInt(ir.OpShl, alternate(x, n), n), alternate(right(x, n), n))
	}
	return x
}

// expandVectorCmp works toward Eq, SGt and the floating-point relations, which every CPU has.
func (l *lowering) expandVectorCmp(c ir.Cond, x, y *ir.Value) *ir.Value {
	switch {
	case c == ir.SLt, c == ir.ULt, c.IsFloat() && c != ir.FNe && c != ir.FUnordered:
		return l.cmp(c.Swapped(), y, x)
	case c == ir.UGt:
		sign := int64(1) << (x.Type.Elem().Bits() - 1)
		return l.cmp(ir.SGt, l.binaryInt(ir.OpXor, x, sign), l.binaryInt(ir.OpXor, y, sign))
	case c == ir.FUnordered:
		return l.binary(ir.OpOr, l.cmp(ir.FNe, x, x), l.cmp(ir.FNe, y, y))
	}
	return l.binaryInt(ir.OpXor, l.cmp(c.Negated(), x, y), -1)
}
