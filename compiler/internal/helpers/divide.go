package helpers

import "github.com/dbg/dbg/internal/ir"

// divide is the body of the routine for a division or a remainder of I128.
func divide(op ir.Op, x, y num) num {
	g := x.g
	xNegative, yNegative := g.of(ir.I1, 0), g.of(ir.I1, 0)
	if op == ir.OpSDiv || op == ir.OpSRem {
		xNegative, yNegative = x.is(ir.SLt, 0), y.is(ir.SLt, 0)
		x, y = x.negatedIf(xNegative), y.negatedIf(yNegative)
	}
	result := func(quotient, remainder num) num {
		if op == ir.OpSRem || op == ir.OpURem {
			return remainder.negatedIf(xNegative)
		}
		return quotient.negatedIf(xNegative.xor(yNegative))
	}
	short, long := g.NewBlock(), g.NewBlock()
	g.Branch(y.shr(64).is(ir.Eq, 0).v, short, long)
	g.SetBlock(short)
	g.Return(result(divideByWord(x, y.as(ir.I64))).v)
	g.SetBlock(long)
	return result(divideByBits(x, y))
}

// divideByWord does long division in 32-bit digits. Once the divisor has its
// top bit set, a digit guessed from its top half is at most 2 too large.
func divideByWord(x, y num) (quotient, remainder num) {
	high, shift := x.shr(64).as(ir.I64), y.clz()
	quotient = high.binary(ir.OpUDiv, y)
	rest := x.sub(quotient.mul(y).as(ir.I128).shl(64)).shl(shift)
	quotient, y = quotient.as(ir.I128), y.shl(shift)
	remainder = rest.shr(64)
	for _, next := range []num{rest.shr(32), rest} {
		digit := remainder.as(ir.I64).binary(ir.OpUDiv, y.shr(32)).binary(ir.OpUMin, lowBits(32))
		remainder = remainder.shl(32).or(next.and(lowBits(32))).sub(digit.as(ir.I128).mul(y))
		for range 2 {
			over := remainder.is(ir.SLt, 0)
			digit, remainder = digit.sub(over), remainder.unless(over, remainder.add(y))
		}
		quotient = quotient.shl(32).or(digit)
	}
	return quotient, remainder.shr(shift)
}

// divideByBits does long division, from the quotient's highest possible bit down.
func divideByBits(x, y num) (quotient, remainder num) {
	top := y.clz().sub(x.clz())
	quotient, y = x.g.of(ir.I128, 0), y.shl(top)
	x.g.repeat(top.add(1), []*num{&x, &quotient, &y}, func() {
		fits := x.is(ir.UGe, y)
		x, quotient, y = x.unless(fits, x.sub(y)), quotient.shl(1).or(fits), y.shr(1)
	})
	return quotient, x
}
