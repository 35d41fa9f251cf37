package softfloat

import "math/big"

// operands unpacks two numbers. If one is a NaN, it is the operation's result.
func (f Format) operands(x, y Bits) (a, b number, result Bits, done bool) {
	a, b = f.unpack(x), f.unpack(y)
	switch {
	case a.class == nan:
		return a, b, f.pack(a), true
	case b.class == nan:
		return a, b, f.pack(b), true
	}
	return a, b, Bits{}, false
}

// Add returns x + y.
func (f Format) Add(x, y Bits) Bits { return f.sum(x, y, false) }

// Sub returns x - y.
func (f Format) Sub(x, y Bits) Bits { return f.sum(x, y, true) }

func (f Format) sum(x, y Bits, subtract bool) Bits {
	a, b, result, done := f.operands(x, y)
	b.negative = b.negative != subtract
	switch {
	case done:
		return result
	case a.class == infinite && b.class == infinite && a.negative != b.negative:
		return f.invalid()
	case a.class == infinite:
		return f.pack(a)
	case b.class == infinite:
		return f.pack(b)
	}
	exp := min(a.exp, b.exp)
	sum := a.scaled(exp)
	sum.Add(sum, b.scaled(exp))
	negative := sum.Sign() < 0 || a.negative && b.negative
	return f.pack(number{negative: negative, mant: sum.Abs(sum), exp: exp})
}

// Mul returns x × y.
func (f Format) Mul(x, y Bits) Bits {
	a, b, result, done := f.operands(x, y)
	class := max(a.class, b.class)
	switch {
	case done:
		return result
	case class == infinite && (a.isZero() || b.isZero()):
		return f.invalid()
	}
	return f.pack(number{class, a.negative != b.negative, new(big.Int).Mul(a.mant, b.mant), a.exp + b.exp})
}

// Div returns x / y.
func (f Format) Div(x, y Bits) Bits {
	a, b, result, done := f.operands(x, y)
	negative := a.negative != b.negative
	switch {
	case done:
		return result
	case a.class == infinite && b.class == infinite, a.isZero() && b.isZero():
		return f.invalid()
	case a.class == infinite, b.isZero():
		return f.pack(number{class: infinite, negative: negative})
	case b.class == infinite:
		return f.pack(number{negative: negative, mant: new(big.Int)})
	}
	return f.quotient(negative, a.mant, b.mant, a.exp-b.exp)
}

// quotient rounds ±num/den × 2^exp.
func (f Format) quotient(negative bool, num, den *big.Int, exp int) Bits {
	extra := max(layouts[f].precision+3+den.BitLen()-num.BitLen(), 0)
	quo, rem := new(big.Int).QuoRem(shift(num, extra), den, new(big.Int))
	if rem.Sign() != 0 {
		quo.SetBit(quo, 0, 1)
	}
	return f.pack(number{negative: negative, mant: quo, exp: exp - extra})
}

// Sqrt returns the square root of x.
func (f Format) Sqrt(x Bits) Bits {
	a := f.unpack(x)
	switch {
	case a.class == nan || a.isZero() || a.class == infinite && !a.negative:
		return f.pack(a)
	case a.negative:
		return f.invalid()
	}
	extra := 2*(layouts[f].precision+3) + a.exp&1
	square := shift(a.mant, extra)
	root := new(big.Int).Sqrt(square)
	if new(big.Int).Mul(root, root).Cmp(square) != 0 {
		root.SetBit(root, 0, 1)
	}
	return f.pack(number{mant: root, exp: (a.exp - extra) / 2})
}

// Compare returns -1, 0 or 1 as x is less than, equal to or greater than y.
// They are not ordered if either is a NaN.
func (f Format) Compare(x, y Bits) (order int, ordered bool) {
	a, b := f.unpack(x), f.unpack(y)
	if a.class == nan || b.class == nan {
		return 0, false
	}
	return f.big(a).Cmp(f.big(b)), true
}

// big returns n, which is not a NaN.
func (f Format) big(n number) *big.Float {
	x := new(big.Float).SetPrec(uint(layouts[f].precision))
	if n.class == infinite {
		return x.SetInf(n.negative)
	}
	x.SetMantExp(x.SetInt(n.mant), n.exp)
	if n.negative {
		x.Neg(x)
	}
	return x
}
