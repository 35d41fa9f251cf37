package ir

import (
	"encoding/binary"
	"math/big"
	"math/bits"
)

// Bits holds a scalar of any type, zero-extended to 128 bits.
// It converts directly to and from softfloat.Bits.
type Bits struct{ Lo, Hi uint64 }

// IntBits returns n sign-extended to 128 bits.
func IntBits(n int64) Bits { return Bits{uint64(n), uint64(n >> 63)} }

// LoadBits decodes up to 16 little-endian bytes.
func LoadBits(p []byte) Bits {
	var buf [16]byte
	copy(buf[:], p)
	return Bits{binary.LittleEndian.Uint64(buf[:]), binary.LittleEndian.Uint64(buf[8:])}
}

// Store encodes the low bytes of x, little-endian, into p, which has up to 16.
func (x Bits) Store(p []byte) {
	var buf [16]byte
	binary.LittleEndian.PutUint64(buf[:], x.Lo)
	binary.LittleEndian.PutUint64(buf[8:], x.Hi)
	copy(p, buf[:])
}

func boolBits(b bool) Bits {
	if b {
		return Bits{Lo: 1}
	}
	return Bits{}
}

// Truncate clears the bits above the width of t.
func (x Bits) Truncate(t Type) Bits {
	n := uint(t.Bits())
	if n <= 64 {
		return Bits{Lo: x.Lo & (1<<n - 1)}
	}
	return Bits{x.Lo, x.Hi & (1<<(n-64) - 1)}
}

// SignExtend widens x from the integer type t to 128 bits.
func (x Bits) SignExtend(t Type) Bits {
	if t == I128 {
		return x
	}
	n := uint(64-t.Bits()) & 63
	return IntBits(int64(x.Lo<<n) >> n)
}

func (x Bits) negative() bool { return int64(x.Hi) < 0 }

func (x Bits) add(y Bits) Bits {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	return Bits{lo, x.Hi + y.Hi + carry}
}

func (x Bits) sub(y Bits) Bits {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	return Bits{lo, x.Hi - y.Hi - borrow}
}

func (x Bits) neg() Bits { return Bits{}.sub(x) }

func (x Bits) not() Bits { return Bits{^x.Lo, ^x.Hi} }

func (x Bits) or(y Bits) Bits { return Bits{x.Lo | y.Lo, x.Hi | y.Hi} }

func (x Bits) and(y Bits) Bits { return Bits{x.Lo & y.Lo, x.Hi & y.Hi} }

func (x Bits) xor(y Bits) Bits { return Bits{x.Lo ^ y.Lo, x.Hi ^ y.Hi} }

func (x Bits) abs() Bits {
	if x.negative() {
		return x.neg()
	}
	return x
}

func (x Bits) mul(y Bits) Bits {
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	return Bits{lo, hi + x.Lo*y.Hi + x.Hi*y.Lo}
}

// divMod divides unsigned numbers; y is not zero.
func (x Bits) divMod(y Bits) (quo, rem Bits) {
	if x.Hi == 0 && y.Hi == 0 {
		return Bits{Lo: x.Lo / y.Lo}, Bits{Lo: x.Lo % y.Lo}
	}
	q, r := new(big.Int).QuoRem(x.big(), y.big(), new(big.Int))
	return bigBits(q), bigBits(r)
}

func (x Bits) shl(n uint) Bits {
	if n >= 64 {
		return Bits{0, x.Lo << (n - 64)}
	}
	return Bits{x.Lo << n, x.Hi<<n | x.Lo>>(64-n)}
}

func (x Bits) lshr(n uint) Bits {
	if n >= 64 {
		return Bits{x.Hi >> (n - 64), 0}
	}
	return Bits{x.Lo>>n | x.Hi<<(64-n), x.Hi >> n}
}

func (x Bits) ashr(n uint) Bits {
	if x.negative() {
		return x.not().lshr(n).not()
	}
	return x.lshr(n)
}

func (x Bits) below(y Bits) bool { return x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo }

func (x Bits) less(y Bits) bool { return int64(x.Hi) < int64(y.Hi) || x.Hi == y.Hi && x.Lo < y.Lo }

func (x Bits) len() int {
	if x.Hi != 0 {
		return 64 + bits.Len64(x.Hi)
	}
	return bits.Len64(x.Lo)
}

func (x Bits) onesCount() int { return bits.OnesCount64(x.Lo) + bits.OnesCount64(x.Hi) }

func (x Bits) big() *big.Int {
	n := new(big.Int).SetUint64(x.Hi)
	return n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(x.Lo))
}

// bigBits returns the low 128 bits of n in two's complement.
func bigBits(n *big.Int) Bits {
	low := new(big.Int).SetUint64(^uint64(0))
	hi := new(big.Int).Rsh(n, 64)
	return Bits{new(big.Int).And(n, low).Uint64(), hi.And(hi, low).Uint64()}
}
