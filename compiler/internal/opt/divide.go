package opt

import (
	"math/big"
	"math/bits"

	"github.com/dbg/dbg/internal/ir"
)

// expandDivisions turns division by a constant into multiplication and shifts (Granlund
// and Montgomery). It runs late, since the other passes see more in the division.
func expandDivisions(f *function) bool {
	expandable := func(v *ir.Value) bool {
		return v.Op >= ir.OpSDiv && v.Op <= ir.OpURem && v.Type >= ir.I8 && v.Type <= ir.I64 &&
			v.Args[1].IsConst() && (v.Args[1].Int() > 1 || v.Args[1].Int() < -1)
	}
	if !anyInstr(f.Func, expandable) {
		return false
	}
	f.rewrite(func(b *ir.Builder, v *ir.Value) {
		if !expandable(v) {
			return
		}
		signed := v.Op == ir.OpSDiv || v.Op == ir.OpSRem
		x, divisor := b.Convert(max(v.Type, ir.I32), v.Args[0], signed), v.Args[1]
		var quotient *ir.Value
		if signed {
			quotient = signedQuotient(b, x, divisor.Int())
		} else {
			quotient = unsignedQuotient(b, x, divisor.Uint())
		}
		if quotient = b.Convert(v.Type, quotient, signed); v.Op == ir.OpSDiv || v.Op == ir.OpUDiv {
			v.ReplaceWith(quotient)
		} else {
			v.Reset(ir.OpSub, v.Args[0], b.Binary(ir.OpMul, quotient, divisor))
		}
	})
	return true
}

// magic returns the least shift, and m = ⌈2^(width+shift) / d⌉, for which x×m >> (width+shift)
// is x/d for all x of the given number of bits. The multiplier may need one bit beyond the width.
func magic(d uint64, width, operandBits int) (m uint64, overflows bool, shift int) {
	divisor := new(big.Int).SetUint64(d)
	for ; ; shift++ {
		power := new(big.Int).Lsh(big.NewInt(1), uint(width+shift))
		mul, rem := new(big.Int).QuoRem(power, divisor, new(big.Int))
		excess := rem.Sub(divisor, rem)
		if excess.Lsh(excess, uint(operandBits)).Cmp(power) <= 0 {
			mul.Add(mul, big.NewInt(1))
			overflows = mul.Bit(width) != 0
			return mul.SetBit(mul, width, 0).Uint64(), overflows, shift
		}
	}
}

func shiftBy(b *ir.Builder, op ir.Op, x *ir.Value, n int) *ir.Value {
	if n == 0 {
		return x
	}
	return b.Binary(op, x, b.Int(x.Type, int64(n)))
}

func unsignedQuotient(b *ir.Builder, x *ir.Value, d uint64) *ir.Value {
	t := x.Type
	if d&(d-1) == 0 {
		return shiftBy(b, ir.OpLShr, x, bits.TrailingZeros64(d))
	}
	m, overflows, shift := magic(d, t.Bits(), knownBits(x, knownDepth).length(t))
	if t == ir.I32 && !overflows {
		product := b.Binary(ir.OpMul, b.Convert(ir.I64, x, false), b.Int(ir.I64, int64(m)))
		return b.Convert(t, shiftBy(b, ir.OpLShr, product, 32+shift), false)
	}
	high := b.Binary(ir.OpUMulHi, x, b.Int(t, int64(m)))
	if overflows { // add x for the multiplier's top bit, without losing the carry
		high = b.Binary(ir.OpAdd, high, shiftBy(b, ir.OpLShr, b.Binary(ir.OpSub, x, high), 1))
		shift--
	}
	return shiftBy(b, ir.OpLShr, high, shift)
}

func signedQuotient(b *ir.Builder, x *ir.Value, divisor int64) (q *ir.Value) {
	t, width, d := x.Type, x.Type.Bits(), uint64(max(divisor, -divisor))
	sign := shiftBy(b, ir.OpAShr, x, width-1)
	if d&(d-1) == 0 {
		n := bits.TrailingZeros64(d)
		q = shiftBy(b, ir.OpAShr, b.Binary(ir.OpAdd, x, shiftBy(b, ir.OpLShr, sign, width-n)), n)
	} else if m, _, shift := magic(d, width, width-1); t == ir.I32 {
		product := b.Binary(ir.OpMul, b.Convert(ir.I64, x, true), b.Int(ir.I64, int64(m)))
		q = b.Binary(ir.OpSub, b.Convert(t, shiftBy(b, ir.OpAShr, product, 32+shift), true), sign)
	} else {
		high := b.Binary(ir.OpSMulHi, x, b.Int(t, int64(m)))
		if int64(m) < 0 {
			high = b.Binary(ir.OpAdd, high, x)
		}
		q = b.Binary(ir.OpSub, shiftBy(b, ir.OpAShr, high, shift), sign)
	}
	if divisor < 0 {
		q = b.Unary(ir.OpNeg, q)
	}
	return q
}
