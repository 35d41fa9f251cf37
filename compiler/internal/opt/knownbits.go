package opt

import (
	"math/bits"

	"github.com/dbg/dbg/internal/ir"
)

// knownDepth bounds how many instructions back the bits of a value are traced.
const knownDepth = 4

// known says which bits of an integer of at most 64 are certainly clear, and certainly set.
type known struct{ zeros, ones uint64 }

func (k known) meet(l known) known { return known{k.zeros & l.zeros, k.ones & l.ones} }

func (k known) trailingZeros() int { return bits.TrailingZeros64(^k.zeros) }

// length returns the number of low bits outside which the value is zero.
func (k known) length(t ir.Type) int { return bits.Len64(^k.zeros & mask(t)) }

// spanning is a value with no bits set below low, or from high up.
func spanning(low, high int) known { return known{zeros: 1<<low - 1 | ^uint64(0)<<high} }

func knownBits(v *ir.Value, depth int) known {
	switch v = v.Resolved(); {
	case !isWord(v.Type):
		return known{}
	case v.IsConst():
		return known{^v.Uint() & mask(v.Type), v.Uint()}
	case depth == 0 || !v.Op.IsArithmetic() || v.Op == ir.OpCmp:
		return known{}
	}
	k := deriveBits(v, depth-1)
	return known{k.zeros & mask(v.Type), k.ones & mask(v.Type)}
}

func deriveBits(v *ir.Value, depth int) known {
	if v.Op == ir.OpSelect {
		return knownBits(v.Args[1], depth).meet(knownBits(v.Args[2], depth))
	}
	t, from, second := v.Type, v.Args[0].Type, v.Args[len(v.Args)-1].Resolved()
	x, y := knownBits(v.Args[0], depth), known{}
	if len(v.Args) == 2 {
		y = knownBits(second, depth)
	}
	extend := func(m uint64) int64 { return int64(ir.Bits{Lo: m}.SignExtend(from).Lo) }
	n := int(second.Uint()) & (t.Bits() - 1)
	switch op := v.Op; {
	case op == ir.OpAnd:
		return known{x.zeros | y.zeros, x.ones & y.ones}
	case op == ir.OpOr:
		return known{x.zeros & y.zeros, x.ones | y.ones}
	case op == ir.OpXor:
		return known{x.zeros&y.zeros | x.ones&y.ones, x.zeros&y.ones | x.ones&y.zeros}
	case op == ir.OpNot:
		return known{x.ones, x.zeros}
	case op == ir.OpAdd:
		return spanning(min(x.trailingZeros(), y.trailingZeros()), max(x.length(t), y.length(t))+1)
	case op == ir.OpSub:
		return spanning(min(x.trailingZeros(), y.trailingZeros()), 64)
	case op == ir.OpMul:
		return spanning(x.trailingZeros()+y.trailingZeros(), x.length(t)+y.length(t))
	case op == ir.OpShl && second.IsConst():
		return known{x.zeros<<n | (1<<n - 1), x.ones << n}
	case op == ir.OpLShr && second.IsConst():
		return known{x.zeros>>n | ^(mask(t) >> n), x.ones >> n}
	case op == ir.OpAShr && second.IsConst():
		return known{uint64(extend(x.zeros) >> n), uint64(extend(x.ones) >> n)}
	case op == ir.OpLShr, op == ir.OpUDiv:
		return spanning(0, x.length(t))
	case op == ir.OpURem, op == ir.OpUMin:
		return spanning(0, min(x.length(t), y.length(t)))
	case op == ir.OpUMax, op == ir.OpSMin, op == ir.OpSMax:
		return x.meet(y)
	case op == ir.OpClz, op == ir.OpCtz, op == ir.OpPopcnt:
		return spanning(0, bits.Len(uint(t.Bits())))
	case op == ir.OpTrunc:
		return x
	case op == ir.OpZExt:
		return known{x.zeros | ^mask(from), x.ones}
	case op == ir.OpSExt:
		return known{uint64(extend(x.zeros)), uint64(extend(x.ones))}
	}
	return known{}
}

// signBits returns how many of v's top bits are certainly equal, at least 1.
func signBits(v *ir.Value, depth int) int {
	v = v.Resolved()
	k, unused := knownBits(v, depth), 64-v.Type.Bits()
	n := max(bits.LeadingZeros64(^(k.zeros << unused)), bits.LeadingZeros64(^(k.ones << unused)), 1)
	switch {
	case depth == 0:
	case v.Op == ir.OpSExt:
		n = max(n, v.Type.Bits()-v.Args[0].Type.Bits()+signBits(v.Args[0], depth-1))
	case v.Op == ir.OpAShr && v.Args[1].IsConst():
		n = max(n, signBits(v.Args[0], depth-1)+int(v.Args[1].Uint())&(v.Type.Bits()-1))
	case v.Op >= ir.OpAnd && v.Op <= ir.OpXor, v.Op >= ir.OpSMin && v.Op <= ir.OpUMax, v.Op == ir.OpSelect:
		operands := v.Args[len(v.Args)-2:]
		n = max(n, min(signBits(operands[0], depth-1), signBits(operands[1], depth-1)))
	}
	return min(n, v.Type.Bits())
}

func nonNegative(v *ir.Value) bool {
	return isWord(v.Type) && knownBits(v, knownDepth).zeros>>(v.Type.Bits()-1) != 0
}

// bounds returns the least and the greatest that v may be.
func bounds(v *ir.Value, signed bool) (least, most ir.Bits) {
	k, sign := knownBits(v, knownDepth), uint64(1)<<(v.Type.Bits()-1)
	if !signed || (k.zeros|k.ones)&sign != 0 {
		return ir.Bits{Lo: k.ones}, ir.Bits{Lo: ^k.zeros & mask(v.Type)}
	}
	limit := sign>>(signBits(v, knownDepth)-1) - 1
	return ir.Bits{Lo: ^limit & mask(v.Type)}, ir.Bits{Lo: limit}
}
