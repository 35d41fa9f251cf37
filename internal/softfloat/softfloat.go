// Package softfloat does exact IEEE 754 arithmetic in formats that Go lacks, chiefly
// the 80-bit and 128-bit long double, and converts between formats, integers and text.
//
// Every result is rounded once, to nearest with ties to even, and subnormals are kept.
// All functions are pure, and safe for concurrent use.
package softfloat

import (
	"encoding/binary"
	"math"
	"math/big"
)

// Bits is the encoding of a number, zero-extended to 128 bits.
type Bits struct{ Lo, Hi uint64 }

// A Format is a binary floating-point encoding.
type Format uint8

const (
	Half     Format = iota // binary16
	Single                 // binary32
	Double                 // binary64
	Extended               // the x87's 80 bits, whose leading significand bit is stored
	Quad                   // binary128
)

var layouts = [...]struct{ precision, fraction, exponent int }{
	Half:     {11, 10, 5},
	Single:   {24, 23, 8},
	Double:   {53, 52, 11},
	Extended: {64, 64, 15},
	Quad:     {113, 112, 15},
}

// Size returns the number of bytes that encode a number, without any padding.
func (f Format) Size() int { return (layouts[f].fraction + layouts[f].exponent + 1) / 8 }

// Load decodes the first Size bytes of p, which are little-endian.
func (f Format) Load(p []byte) Bits {
	var buf [16]byte
	copy(buf[:f.Size()], p)
	return Bits{binary.LittleEndian.Uint64(buf[:]), binary.LittleEndian.Uint64(buf[8:])}
}

type class uint8

const (
	finite class = iota
	infinite
	nan
)

// A number is ±mant × 2^exp when it is finite. A NaN keeps its payload in mant,
// as a binary fraction whose half is the quiet bit.
type number struct {
	class    class
	negative bool
	mant     *big.Int
	exp      int
}

func (n number) isZero() bool { return n.class == finite && n.mant.Sign() == 0 }

// invalid is the result of an invalid operation. It has the sign that x86 gives it
// in the formats native there, and is positive where the CPUs with a Quad make it so.
func (f Format) invalid() Bits {
	return f.pack(number{class: nan, negative: f != Quad, mant: new(big.Int)})
}

// minExp returns the exponent of the least subnormal.
func (f Format) minExp() int { return 3 - 1<<(layouts[f].exponent-1) - layouts[f].precision }

func lowBits(x *big.Int, n int) *big.Int {
	mask := new(big.Int).Lsh(big.NewInt(1), uint(n))
	return mask.And(x, mask.Sub(mask, big.NewInt(1)))
}

func shift(x *big.Int, n int) *big.Int {
	if n < 0 {
		return new(big.Int).Rsh(x, uint(-n))
	}
	return new(big.Int).Lsh(x, uint(n))
}

func (f Format) unpack(x Bits) number {
	l := layouts[f]
	all := shift(new(big.Int).SetUint64(x.Hi), 64)
	all.Or(all, new(big.Int).SetUint64(x.Lo))
	top := int(shift(all, -l.fraction).Int64())
	biased := top & (1<<l.exponent - 1)
	n := number{negative: top>>l.exponent&1 != 0, mant: lowBits(all, l.fraction)}
	lead := l.precision - 1
	unnormal := f == Extended && biased != 0 && n.mant.Bit(lead) == 0 // the x87 rejects these
	if biased == 1<<l.exponent-1 || unnormal {
		n.class, n.mant, n.exp = nan, lowBits(all, lead), -lead
		if n.mant.Sign() == 0 && !unnormal {
			n.class = infinite
		}
		return n
	}
	if biased != 0 {
		n.mant.SetBit(n.mant, lead, 1)
	}
	n.exp = f.minExp() + max(biased-1, 0)
	return n
}

// pack rounds n. An inexact n must carry two bits beyond the precision, and have its lowest bit set.
func (f Format) pack(n number) Bits {
	l := layouts[f]
	lead, maxBiased := l.precision-1, 1<<l.exponent-1
	mant, biased := new(big.Int), 0
	switch {
	case n.class == nan:
		mant, biased = shift(n.mant, n.exp+lead), maxBiased
		mant.SetBit(mant, lead-1, 1)
	case n.class == infinite:
		biased = maxBiased
	case n.mant.Sign() != 0:
		exp := max(n.exp+n.mant.BitLen()-l.precision, f.minExp())
		drop := exp - n.exp
		mant = shift(n.mant, -drop)
		if drop > 0 && n.mant.Bit(drop-1) == 1 && (mant.Bit(0) == 1 || int(n.mant.TrailingZeroBits()) < drop-1) {
			mant.Add(mant, big.NewInt(1))
		}
		if mant.BitLen() > l.precision {
			mant, exp = shift(mant, -1), exp+1
		}
		if mant.BitLen() == l.precision {
			biased = exp - f.minExp() + 1
		}
		if biased >= maxBiased {
			mant, biased = new(big.Int), maxBiased
		}
	}
	if biased != 0 {
		mant.SetBit(mant, lead, 1)
	}
	if n.negative {
		biased |= 1 << l.exponent
	}
	all := shift(big.NewInt(int64(biased)), l.fraction)
	all.Or(all, lowBits(mant, l.fraction))
	return Bits{lowBits(all, 64).Uint64(), shift(all, -64).Uint64()}
}

// IsNaN reports whether x is not a number.
func (f Format) IsNaN(x Bits) bool { return f.unpack(x).class == nan }

// IsInf reports whether x is an infinity.
func (f Format) IsInf(x Bits) bool { return f.unpack(x).class == infinite }

// Convert returns the number x, which is in the format from, in f.
func (f Format) Convert(from Format, x Bits) Bits { return f.pack(from.unpack(x)) }

// Float64 returns the float64 nearest to x.
func (f Format) Float64(x Bits) float64 { return math.Float64frombits(Double.Convert(f, x).Lo) }

// FromInt returns the number nearest to n.
func (f Format) FromInt(n *big.Int) Bits {
	return f.pack(number{negative: n.Sign() < 0, mant: new(big.Int).Abs(n)})
}

// Int returns x rounded toward zero. It fails if x is not finite.
func (f Format) Int(x Bits) (*big.Int, bool) {
	n := f.unpack(x)
	if n.class != finite {
		return nil, false
	}
	return n.scaled(0), true
}

// scaled returns the signed n in units of 2^exp, rounded toward zero.
func (n number) scaled(exp int) *big.Int {
	x := shift(n.mant, n.exp-exp)
	if n.negative {
		x.Neg(x)
	}
	return x
}
