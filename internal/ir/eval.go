package ir

import (
	"math"
	"math/bits"

	"github.com/dbg/dbg/internal/softfloat"
)

// Eval computes a scalar arithmetic operation, other than OpCmp and OpSelect, for
// the interpreter and for constant folding. The result has type t, and the operands
// type from; y is ignored by a unary operation. It fails only on division by zero.
func Eval(op Op, t, from Type, x, y Bits) (result Bits, ok bool) {
	switch ops[op].form {
	case formCast:
		return evalCast(op, t, from, x).Truncate(t), true
	case formFloatBinary, formFloatUnary:
		return evalFloat(op, t, x, y), true
	}
	if op.MayFail() && y == (Bits{}) {
		return Bits{}, false
	}
	return evalInt(op, t, x, y).Truncate(t), true
}

func evalInt(op Op, t Type, x, y Bits) Bits {
	width := uint(t.Bits())
	count := uint(y.Lo) & (width - 1)
	switch op {
	case OpAdd:
		return x.add(y)
	case OpSub:
		return x.sub(y)
	case OpMul:
		return x.mul(y)
	case OpUDiv, OpURem:
		quo, rem := x.divMod(y)
		return choose(op == OpUDiv, quo, rem)
	case OpSDiv, OpSRem:
		x, y = x.SignExtend(t), y.SignExtend(t)
		quo, rem := x.abs().divMod(y.abs())
		if op == OpSDiv {
			return choose(x.negative() != y.negative(), quo.neg(), quo)
		}
		return choose(x.negative(), rem.neg(), rem)
	case OpSMulHi:
		return x.SignExtend(t).mul(y.SignExtend(t)).lshr(width)
	case OpUMulHi:
		return x.mul(y).lshr(width)
	case OpAnd:
		return x.and(y)
	case OpOr:
		return x.or(y)
	case OpXor:
		return x.xor(y)
	case OpShl:
		return x.shl(count)
	case OpLShr:
		return x.lshr(count)
	case OpAShr:
		return x.SignExtend(t).ashr(count)
	case OpRotl:
		return x.shl(count).or(x.lshr(width - count))
	case OpSMin, OpSMax:
		return choose(Compare(SLt, t, x, y) == (op == OpSMin), x, y)
	case OpUMin, OpUMax:
		return choose(x.below(y) == (op == OpUMin), x, y)
	case OpNeg:
		return x.neg()
	case OpNot:
		return x.not()
	case OpClz:
		return Bits{Lo: uint64(int(width) - x.len())}
	case OpCtz:
		return Bits{Lo: uint64(x.not().and(x.sub(Bits{Lo: 1})).Truncate(t).onesCount())}
	case OpPopcnt:
		return Bits{Lo: uint64(x.onesCount())}
	case OpBswap:
		return Bits{bits.ReverseBytes64(x.Hi), bits.ReverseBytes64(x.Lo)}.lshr(128 - width)
	case OpExpect, OpUnpredictable:
		return x
	}
	panic("ir: cannot evaluate " + op.String())
}

func choose(cond bool, x, y Bits) Bits {
	if cond {
		return x
	}
	return y
}

func floatFormat(t Type) softfloat.Format {
	return [...]softfloat.Format{softfloat.Single, softfloat.Double, softfloat.Extended, softfloat.Quad}[t-F32]
}

// native widens an F32 or F64. A double has room enough that rounding its
// sum, product, quotient or root again to a float gives the exact result.
func native(t Type, x Bits) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(x.Lo)))
	}
	return math.Float64frombits(x.Lo)
}

func fromNative(t Type, x float64) Bits {
	if t == F32 {
		return Bits{Lo: uint64(math.Float32bits(float32(x)))}
	}
	return Bits{Lo: math.Float64bits(x)}
}

func evalFloat(op Op, t Type, x, y Bits) Bits {
	sign := Bits{Lo: 1}.shl(uint(t.Bits() - 1))
	switch op {
	case OpFNeg:
		return x.xor(sign)
	case OpFAbs:
		return x.and(sign.not())
	}
	if t <= F64 {
		a, b := native(t, x), native(t, y)
		switch op {
		case OpFAdd:
			return fromNative(t, a+b)
		case OpFSub:
			return fromNative(t, a-b)
		case OpFMul:
			return fromNative(t, a*b)
		case OpFDiv:
			return fromNative(t, a/b)
		}
		return fromNative(t, math.Sqrt(a))
	}
	f, a, b := floatFormat(t), softfloat.Bits(x), softfloat.Bits(y)
	switch op {
	case OpFAdd:
		return Bits(f.Add(a, b))
	case OpFSub:
		return Bits(f.Sub(a, b))
	case OpFMul:
		return Bits(f.Mul(a, b))
	case OpFDiv:
		return Bits(f.Div(a, b))
	}
	return Bits(f.Sqrt(a))
}

func convertFloat(t, from Type, x Bits) Bits {
	switch {
	case t == from:
		return x
	case t <= F64 && from <= F64:
		return fromNative(t, native(from, x))
	}
	return Bits(floatFormat(t).Convert(floatFormat(from), softfloat.Bits(x)))
}

// exactInts bounds the integers that a float64 holds exactly.
const exactInts = 1 << 53

func evalCast(op Op, t, from Type, x Bits) Bits {
	switch op {
	case OpSExt:
		return x.SignExtend(from)
	case OpFConv:
		return convertFloat(t, from, x)
	case OpSIToF, OpUIToF:
		negative := false
		if op == OpSIToF {
			x = x.SignExtend(from)
			x, negative = x.abs(), x.negative()
		}
		var r Bits
		if t <= F64 && x.below(Bits{Lo: exactInts}) {
			r = fromNative(t, float64(x.Lo))
		} else {
			r = Bits(floatFormat(t).FromInt(x.big()))
		}
		return choose(negative, evalFloat(OpFNeg, t, r, Bits{}), r)
	case OpFToSI, OpFToUI:
		return floatToInt(t, from, x, op == OpFToSI)
	}
	return x
}

// floatToInt follows x86 out of range: the conversion is made in the narrowest of
// 32, 64 and 128 signed bits that suits, and overflows to that type's least value.
func floatToInt(t, from Type, x Bits, signed bool) Bits {
	width := max(t.Bits(), 32)
	if !signed && t == I32 {
		width = 64
	}
	if from <= F64 {
		if a := native(from, x); math.Abs(a) < 1<<31 {
			return IntBits(int64(a))
		}
	}
	n, ok := floatFormat(from).Int(softfloat.Bits(x))
	if ok && (n.BitLen() < width || !signed && t.Bits() == width && n.Sign() > 0 && n.BitLen() == width) {
		return bigBits(n)
	}
	return Bits{Lo: 1}.shl(uint(width - 1))
}

// Compare reports whether c holds of two scalars of type t.
func Compare(c Cond, t Type, x, y Bits) bool {
	switch {
	case c.IsFloat():
		return compareFloats(c, t, x, y)
	case c <= Ne:
		return (x == y) == (c == Eq)
	case c.IsSigned():
		x, y = x.SignExtend(t), y.SignExtend(t)
		if c >= SGt {
			return y.less(x) == (c == SGt)
		}
		return x.less(y) == (c == SLt)
	case c >= UGt:
		return y.below(x) == (c == UGt)
	}
	return x.below(y) == (c == ULt)
}

func compareFloats(c Cond, t Type, x, y Bits) bool {
	var a, b float64
	if t <= F64 {
		a, b = native(t, x), native(t, y)
	} else if order, ok := floatFormat(t).Compare(softfloat.Bits(x), softfloat.Bits(y)); ok {
		a = float64(order)
	} else {
		a = math.NaN()
	}
	switch c {
	case FEq:
		return a == b
	case FNe:
		return a != b
	case FLt:
		return a < b
	case FLe:
		return a <= b
	case FGt:
		return a > b
	case FGe:
		return a >= b
	}
	return math.IsNaN(a) || math.IsNaN(b)
}
