package ir

import (
	"math/bits"
	"strconv"
)

// A Type is a scalar or vector machine type. Integers have no sign: operations do.
type Type uint8

// The scalar types.
const (
	Void Type = iota
	I1        // a truth value, 0 or 1; never in memory or in a signature
	I8
	I16
	I32
	I64
	I128
	F32
	F64
	F80 // x87 extended: loads and stores touch 10 bytes
	F128

	Ptr = I64 // every target has 64-bit addresses
)

// The low bits of a Type hold the element, and the rest the log of the lane count.
const laneShift = 4

var (
	scalarBits  = [1 << laneShift]uint8{0, 1, 8, 16, 32, 64, 128, 32, 64, 80, 128}
	scalarNames = [1 << laneShift]string{"void", "i1", "i8", "i16", "i32", "i64", "i128", "f32", "f64", "f80", "f128"}
)

// Int returns the integer type of the given size in bytes, or Void if there is none.
func Int(size int) Type {
	if size < 1 || size > 16 || size&(size-1) != 0 {
		return Void
	}
	return I8 + Type(bits.TrailingZeros(uint(size)))
}

// Vector returns the type with the given number of lanes, a power of two.
// A vector holds at most 32 bytes of I8 to I64, F32 or F64.
func Vector(elem Type, lanes int) Type {
	return elem | Type(bits.TrailingZeros(uint(lanes)))<<laneShift
}

// Elem returns the type of one lane; a scalar is its own element.
func (t Type) Elem() Type { return t & (1<<laneShift - 1) }

// Lanes returns the number of lanes, 1 for a scalar.
func (t Type) Lanes() int { return 1 << (t >> laneShift) }

// IsVector reports whether t has several lanes.
func (t Type) IsVector() bool { return t>>laneShift != 0 }

// IsInt reports whether t is a scalar integer type, I1 included.
func (t Type) IsInt() bool { return t >= I1 && t <= I128 }

// IsFloat reports whether t is a scalar floating-point type.
func (t Type) IsFloat() bool { return t >= F32 && t <= F128 }

// Bits returns the width of t in bits.
func (t Type) Bits() int { return int(scalarBits[t.Elem()]) << (t >> laneShift) }

// Size returns the number of bytes that a load or store of t touches.
func (t Type) Size() int { return (t.Bits() + 7) / 8 }

// Mask returns the type that a comparison of t yields: I1, or for a vector the
// integer vector of the same shape, whose lanes are all ones or all zeros.
func (t Type) Mask() Type {
	if !t.IsVector() {
		return I1
	}
	return Vector(Int(t.Elem().Size()), t.Lanes())
}

func (t Type) String() string {
	if t.IsVector() {
		return scalarNames[t.Elem()] + "x" + strconv.Itoa(t.Lanes())
	}
	return scalarNames[t]
}

// valid reports whether t is one of the types described above.
func (t Type) valid() bool {
	if !t.IsVector() {
		return t <= F128
	}
	e := t.Elem()
	return (e >= I8 && e <= I64 || e == F32 || e == F64) && t.Size() <= maxVectorSize
}

const maxVectorSize = 32
