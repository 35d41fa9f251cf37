package helpers

import "github.com/dbg/dbg/internal/ir"

// A format is an IEEE 754 binary format. F80 also stores the integer bit.
type format struct{ fractionBits, exponentBits int }

func formatOf(t ir.Type) format {
	return [...]format{{23, 8}, {52, 11}, {63, 15}, {112, 15}}[t-ir.F32]
}

func (f format) maxExponent() int { return 1<<f.exponentBits - 1 }
func (f format) bias() int        { return f.maxExponent() / 2 }

// point is where the binary point of an unpacked mantissa lies. It leaves one
// bit for a carry, and 14 below an F128's last for rounding.
const point = 126

// A float is an unpacked number, worth mantissa * 2^(exponent-point) if it is
// finite. An inexact mantissa has its lowest bit set.
type float struct {
	negative, infinite, nan num // I1
	exponent                num // I32
	mantissa                num // I128
}

func bit(n int) ir.Bits {
	if n >= 64 {
		return ir.Bits{Hi: 1 << (n - 64)}
	}
	return ir.Bits{Lo: 1 << n}
}

func lowBits(n int) ir.Bits {
	if n >= 64 {
		return ir.Bits{Lo: 1<<64 - 1, Hi: 1<<(n-64) - 1}
	}
	return ir.Bits{Lo: 1<<n - 1}
}

// bitsType returns the integer type that holds the bits of t.
func bitsType(t ir.Type) ir.Type { return [...]ir.Type{ir.I32, ir.I64, ir.I128, ir.I128}[t-ir.F32] }

// unpack leaves the mantissa's leading one at the point.
func unpack(x num) float {
	t := x.v.Type
	f, bits := formatOf(t), x.bitcast(bitsType(t)).as(ir.I128)
	biased := bits.shr(t.Bits() - 1 - f.exponentBits).as(ir.I32).and(f.maxExponent())
	fraction := bits.and(lowBits(f.fractionBits))
	mantissa := fraction.unless(biased.is(ir.Ne, 0), fraction.or(bit(f.fractionBits)))
	shift := mantissa.clz().sub(127 - point)
	exponent := biased.binary(ir.OpSMax, 1).sub(shift).add(point - f.fractionBits - f.bias())
	special := biased.is(ir.Eq, f.maxExponent())
	const belowAll = -1 << 20
	return float{
		negative: bits.shr(t.Bits() - 1).as(ir.I1),
		infinite: special.and(fraction.is(ir.Eq, 0)),
		nan:      special.and(fraction.is(ir.Ne, 0)),
		exponent: exponent.unless(mantissa.is(ir.Eq, 0), belowAll),
		mantissa: mantissa.shl(shift),
	}
}

func (x float) zero() num { return x.mantissa.is(ir.Eq, 0) }

// stickyShift shifts right, and sets the lowest bit if any that was set is lost.
func stickyShift(x, n num) num {
	n = n.binary(ir.OpSMin, 127)
	kept := x.shr(n)
	return kept.or(kept.shl(n).is(ir.Ne, x))
}

// pack rounds to nearest, ties to even.
func (x float) pack(t ir.Type) num {
	f, g := formatOf(t), x.mantissa.g
	shift := x.mantissa.clz()
	biased := x.exponent.sub(shift).add(127 - point + f.bias())
	normal := biased.binary(ir.OpSMax, 1)
	mantissa, dropped := stickyShift(x.mantissa.shl(shift), normal.sub(biased)), 127-f.fractionBits
	kept := mantissa.shr(dropped)
	up := mantissa.and(lowBits(dropped)).add(kept.and(1)).is(ir.UGt, bit(dropped-1))
	// The leading one, and a carry out of rounding, add to the exponent.
	bits := normal.sub(1).as(ir.I128).shl(f.fractionBits).add(kept).add(up)
	infinity := g.of(ir.I128, f.maxExponent()).shl(f.fractionBits)
	bits = bits.unless(biased.is(ir.SGe, f.maxExponent()), infinity).unless(x.zero(), 0).
		unless(x.infinite, infinity).unless(x.nan, infinity.or(bit(f.fractionBits-1)))
	if t == ir.F80 {
		exponent := bits.shr(f.fractionBits)
		bits = exponent.shl(1).or(exponent.is(ir.Ne, 0)).shl(f.fractionBits).or(bits.and(lowBits(f.fractionBits)))
	}
	return bits.or(x.negative.as(ir.I128).shl(t.Bits() - 1)).as(bitsType(t)).bitcast(t)
}

func fromInteger(x num, signed bool) float {
	no := x.g.of(ir.I1, 0)
	negative := no
	if signed {
		negative = x.is(ir.SLt, 0)
	}
	return float{negative, no, no, x.g.of(ir.I32, point), x.negatedIf(negative)}
}

// integer rounds toward zero.
func (x float) integer() num {
	magnitude := x.mantissa.shl(127 - point).shr(x.exponent.g.of(ir.I32, 127).sub(x.exponent))
	return magnitude.unless(x.exponent.is(ir.SLt, 0), 0).negatedIf(x.negative)
}

func (x float) add(y float) float {
	swap := x.exponent.is(ir.SLt, y.exponent).or(x.exponent.is(ir.Eq, y.exponent).and(x.mantissa.is(ir.ULt, y.mantissa)))
	exponent := x.exponent.binary(ir.OpSMax, y.exponent)
	small := stickyShift(y.mantissa.unless(swap, x.mantissa), exponent.sub(x.exponent.binary(ir.OpSMin, y.exponent)))
	opposite := x.negative.xor(y.negative)
	sum := x.mantissa.unless(swap, y.mantissa).add(small.negatedIf(opposite))
	return float{
		negative: x.negative.unless(swap, y.negative).unless(sum.is(ir.Eq, 0), x.negative.and(y.negative)),
		infinite: x.infinite.or(y.infinite),
		nan:      x.nan.or(y.nan).or(x.infinite.and(y.infinite).and(opposite)),
		exponent: exponent,
		mantissa: sum,
	}
}

func (x float) mul(y float) float {
	xLow, xHigh := x.mantissa.and(lowBits(64)), x.mantissa.shr(64)
	yLow, yHigh := y.mantissa.and(lowBits(64)), y.mantissa.shr(64)
	low := xLow.mul(yLow)
	middle := xLow.mul(yHigh).add(xHigh.mul(yLow)).add(low.shr(64)) // no carry, as the high halves have 63 bits
	inexact := low.or(middle).as(ir.I64).is(ir.Ne, 0)
	return float{
		negative: x.negative.xor(y.negative),
		infinite: x.infinite.or(y.infinite),
		nan:      x.nan.or(y.nan).or(x.infinite.and(y.zero())).or(y.infinite.and(x.zero())),
		exponent: x.exponent.add(y.exponent).add(128 - point),
		mantissa: xHigh.mul(yHigh).add(middle.shr(64)).or(inexact),
	}
}

// digits is how many bits of a quotient or a root are worked out.
const digits = 120

func (x float) div(y float) float {
	g := x.mantissa.g
	rest, quotient := x.mantissa, g.of(ir.I128, 0)
	g.repeat(digits, []*num{&rest, &quotient}, func() {
		fits := rest.is(ir.UGe, y.mantissa)
		rest, quotient = rest.unless(fits, rest.sub(y.mantissa)).shl(1), quotient.shl(1).or(fits)
	})
	return float{
		negative: x.negative.xor(y.negative),
		infinite: x.infinite.or(y.zero()),
		nan:      x.nan.or(y.nan).or(x.infinite.and(y.infinite)).or(x.zero().and(y.zero())),
		exponent: x.exponent.sub(y.exponent).add(point - digits + 1),
		mantissa: quotient.or(rest.is(ir.Ne, 0)).unless(y.infinite, 0),
	}
}

func (x float) sqrt() float {
	g := x.mantissa.g
	input, rest, root := x.mantissa.shl(x.exponent.and(1)), g.of(ir.I128, 0), g.of(ir.I128, 0)
	g.repeat(digits, []*num{&input, &rest, &root}, func() {
		rest, input = rest.shl(2).or(input.shr(126)), input.shl(2)
		trial := root.shl(2).or(1)
		fits := rest.is(ir.UGe, trial)
		rest, root = rest.unless(fits, rest.sub(trial)), root.shl(1).or(fits)
	})
	x.nan = x.nan.or(x.negative.and(x.zero().not()))
	x.exponent = x.exponent.binary(ir.OpAShr, 1).add(point - digits + 1)
	x.mantissa = root.or(rest.is(ir.Ne, 0))
	return x
}

// The results of the Compare routine.
const (
	less = 1 << iota
	equal
	greater
	unordered
)

// Outcomes returns the results of the Compare routine for which c holds.
func Outcomes(c ir.Cond) int64 {
	return [...]int64{
		ir.FEq: equal, ir.FNe: less | greater | unordered, ir.FLt: less, ir.FGe: greater | equal,
		ir.FGt: greater, ir.FLe: less | equal, ir.FUnordered: unordered,
	}[c]
}

// Compare returns the routine that compares two F80 or F128 values, and yields an I32.
func Compare(m *ir.Module, t ir.Type) *ir.Symbol {
	return define(m, "cmp_"+t.String(), ir.I32, []ir.Type{t, t}, func(g gen, args []num) num {
		// As integers, the magnitudes are in order.
		key := func(x num) num { return x.bitcast(ir.I128).and(lowBits(t.Bits() - 1)).negatedIf(unpack(x).negative) }
		x, y := key(args[0]), key(args[1])
		return g.of(ir.I32, greater).unless(x.is(ir.SLt, y), less).unless(x.is(ir.Eq, y), equal).
			unless(unpack(args[0]).nan.or(unpack(args[1]).nan), unordered)
	})
}
