package op

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/internal/debuginfo"
)

const maxSize = 16

// A Type is a base type. The zero Type is the generic one: 64 bits, signed or not as each operation says.
type Type struct {
	Size          uint8
	Signed, Float bool
}

func (t Type) size() int { return min(int(cmp.Or(t.Size, 8)), maxSize) }

// A Value is an entry of the stack. The bits beyond its size are zero.
type Value struct {
	Type
	lo, hi uint64
}

// Generic returns a value of the generic type.
func Generic(n uint64) Value { return Value{lo: n} }

// FromBytes returns the value of type t that data starts with.
func FromBytes(t Type, data []byte) Value {
	var buf [maxSize]byte
	copy(buf[:t.size()], data)
	return Value{t, cursor.Uint(buf[:8]), cursor.Uint(buf[8:])}
}

// Uint returns the low 64 bits, extended as the type says.
func (v Value) Uint() uint64 {
	if v.Signed {
		return uint64(cursor.SignExtend(v.lo, v.size()))
	}
	return v.lo
}

// Bytes returns the value as at least 8 little-endian bytes.
func (v Value) Bytes() []byte {
	out := binary.LittleEndian.AppendUint64(make([]byte, 0, maxSize), v.Uint())
	if v.size() > 8 {
		out = binary.LittleEndian.AppendUint64(out, v.hi)
	}
	return out
}

func (v Value) isZero() bool { return v.lo|v.hi == 0 }

// integer returns the exact value. Arithmetic is rare enough in expressions to be done once, for every width.
func (v Value) integer(signed bool) *big.Int {
	n := new(big.Int).SetUint64(v.hi)
	n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(v.lo))
	if bits := 8 * v.size(); signed && n.Bit(bits-1) != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
	}
	return n
}

func fromInteger(t Type, n *big.Int) Value {
	var buf [maxSize]byte
	n.Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(8*t.size()))).FillBytes(buf[:])
	return Value{t, binary.BigEndian.Uint64(buf[8:]), binary.BigEndian.Uint64(buf[:8])}
}

var errWideFloat = fmt.Errorf("%w (its value is computed in a floating-point format that dbg cannot follow there)", debuginfo.ErrUnavailable)

func (v Value) float() (float64, error) {
	switch v.Size {
	case 4:
		return float64(math.Float32frombits(uint32(v.lo))), nil
	case 8:
		return math.Float64frombits(v.lo), nil
	}
	return 0, errWideFloat
}

func fromFloat(t Type, f float64) (Value, error) {
	switch t.Size {
	case 4:
		return Value{Type: t, lo: uint64(math.Float32bits(float32(f)))}, nil
	case 8:
		return Value{Type: t, lo: math.Float64bits(f)}, nil
	}
	return Value{}, errWideFloat
}

func convert(v Value, t Type) (Value, error) {
	switch {
	case v.Type == t:
		return v, nil
	case !v.Float && !t.Float:
		return fromInteger(t, v.integer(v.Signed)), nil
	case !v.Float:
		exact := new(big.Float).SetInt(v.integer(v.Signed))
		if f, _ := exact.Float32(); t.Size == 4 {
			return fromFloat(t, float64(f))
		}
		f, _ := exact.Float64()
		return fromFloat(t, f)
	}
	f, err := v.float()
	switch {
	case err != nil:
		return Value{}, err
	case t.Float:
		return fromFloat(t, f)
	case math.IsNaN(f) || math.IsInf(f, 0):
		return Value{}, debuginfo.ErrUnavailable
	}
	n, _ := big.NewFloat(f).Int(nil)
	return fromInteger(t, n), nil
}

func unary(op byte, v Value) (Value, error) {
	if v.Float {
		f, err := v.float()
		if err != nil || op == opNot {
			return Value{}, cmp.Or(err, malformed("a bitwise operation on a floating-point value"))
		}
		if op == opAbs {
			return fromFloat(v.Type, math.Abs(f))
		}
		return fromFloat(v.Type, -f)
	}
	n := v.integer(v.Signed || v.Size == 0)
	switch op {
	case opAbs:
		n.Abs(n)
	case opNeg:
		n.Neg(n)
	default:
		n.Not(n)
	}
	return fromInteger(v.Type, n), nil
}

func truth(op byte, less, equal, greater bool) Value {
	holds := [...]bool{equal, greater || equal, greater, less || equal, less, !equal}
	if holds[op-opEq] {
		return Generic(1)
	}
	return Generic(0)
}

func arithmetic(op byte, a, b Value) (Value, error) {
	if a.Float || b.Float {
		return floatArithmetic(op, a, b)
	}
	signed := a.Signed || a.Size == 0 && op != opMod
	if op == opShr || op == opShra {
		signed = op == opShra
	}
	x, y := a.integer(signed), b.integer(signed)
	shift := uint(min(b.lo, 8*maxSize))
	switch op {
	case opAnd:
		x.And(x, y)
	case opOr:
		x.Or(x, y)
	case opXor:
		x.Xor(x, y)
	case opPlus:
		x.Add(x, y)
	case opMinus:
		x.Sub(x, y)
	case opMul:
		x.Mul(x, y)
	case opShl:
		x.Lsh(x, shift)
	case opShr, opShra:
		x.Rsh(x, shift)
	case opDiv, opMod:
		if y.Sign() == 0 {
			return Value{}, fmt.Errorf("%w (its location divides by zero)", debuginfo.ErrUnavailable)
		}
		if _, rem := x.QuoRem(x, y, new(big.Int)); op == opMod {
			x = rem
		}
	default:
		order := x.Cmp(y)
		return truth(op, order < 0, order == 0, order > 0), nil
	}
	return fromInteger(a.Type, x), nil
}

func floatArithmetic(op byte, a, b Value) (Value, error) {
	if a.Type != b.Type {
		return Value{}, malformed("its operands differ in type")
	}
	x, err := a.float()
	y, _ := b.float()
	switch {
	case err != nil:
		return Value{}, err
	case op == opPlus:
		return fromFloat(a.Type, x+y)
	case op == opMinus:
		return fromFloat(a.Type, x-y)
	case op == opMul:
		return fromFloat(a.Type, x*y)
	case op == opDiv:
		return fromFloat(a.Type, x/y)
	case op >= opEq:
		return truth(op, x < y, x == y, x > y), nil
	}
	return Value{}, malformed("a bitwise operation on a floating-point value")
}
