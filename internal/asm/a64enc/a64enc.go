// Package a64enc encodes AArch64 instructions. It has no state.
//
// An instruction starts as one of the opcode constants, and each method fills
// in some of its fields. The caller sees to it that operands are in range.
package a64enc

import (
	"encoding/binary"
	"math/bits"
)

// An Inst is an instruction, perhaps with fields still to fill.
type Inst uint32

// A Reg is a register's number. 31 is SP or ZR, depending on the field.
type Reg uint8

// The registers with a fixed role. The first two may be changed by any call.
const (
	IP0, IP1 Reg = 16, 17
	LR       Reg = 30
	SP, ZR   Reg = 31, 31
)

// Append appends instructions.
func Append(code []byte, insts ...Inst) []byte {
	for _, in := range insts {
		code = binary.LittleEndian.AppendUint32(code, uint32(in))
	}
	return code
}

// Regs sets the destination and two sources. Unused ones are given as 0.
func (in Inst) Regs(d, n, m Reg) Inst { return in | Inst(m)<<16 | Inst(n)<<5 | Inst(d) }

// Addend sets the third source of a multiplication.
func (in Inst) Addend(a Reg) Inst { return in | Inst(a)<<10 }

// Sized picks the 64-bit form of an integer instruction, if size is 8.
func (in Inst) Sized(size int) Inst { return in | Inst(size/8)<<31 }

// Precision picks the double form of a floating-point instruction, if size is 8.
func (in Inst) Precision(size int) Inst { return in | Inst(size/8)<<22 }

// Lanes sets the lane size of an integer vector instruction, in bytes.
func (in Inst) Lanes(size int) Inst { return in | log2(size)<<22 }

// Access sets the size of an exclusive or ordered access.
func (in Inst) Access(size int) Inst { return in | log2(size)<<30 }

func log2(size int) Inst { return Inst(bits.TrailingZeros(uint(size))) }

// A Shift is applied to the second source of arithmetic.
type Shift uint8

// The shifts.
const (
	LSL Shift = iota
	LSR
	ASR
)

// Shifted shifts the second source of Add, Sub, Subs or a logical instruction.
func (in Inst) Shifted(s Shift, count int) Inst { return in | Inst(s)<<22 | Inst(count)<<10 }

// ArithImm returns the form of Add, Sub or Subs that has n as its second source, if there is one.
func (in Inst) ArithImm(n int64) (Inst, bool) {
	const subtracts, shift12 = 1 << 30, 1 << 22
	if in = in&0xe0000000 | 0x11000000; n < 0 {
		in, n = in^subtracts, -n
	}
	if n&0xfff == 0 && n > 0 {
		in, n = in|shift12, n>>12
	}
	return in | Inst(n&0xfff)<<10, uint64(n) < 1<<12
}

// LogicalImm returns the form of And, Ands, Orr or Eor that has n as its second
// source, if there is one: n must repeat a rotated run of ones.
func (in Inst) LogicalImm(n uint64) (Inst, bool) {
	if in>>31 == 0 {
		n = n&(1<<32-1) | n<<32
	}
	if n == 0 || n == 1<<64-1 {
		return 0, false
	}
	size := 64
	for size > 2 && bits.RotateLeft64(n, size/2) == n {
		size /= 2
	}
	start := bits.TrailingZeros64(n &^ bits.RotateLeft64(n, 1)) // a one with a zero below it
	ones := bits.OnesCount64(n) * size / 64
	if bits.TrailingZeros64(^bits.RotateLeft64(n, -start)) != ones {
		return 0, false
	}
	fields := size/64<<12 | -start&(size-1)<<6 | (-2*size|(ones-1))&63
	return in&0xe0000000 | 0x12000000 | Inst(fields)<<10, true
}

// Bitfield fills in Sbfm or Ubfm, of size bytes.
func (in Inst) Bitfield(size, rotate, top int) Inst {
	return in.Sized(size).Precision(size) | Inst(rotate)<<16 | Inst(top)<<10
}

// RotateRight returns a rotation by a constant. Both of its sources are to be the same.
func RotateRight(size, count int) Inst { return Inst(0x13800000).Bitfield(size, 0, count) }

// LaneShift fills in a vector shift or widening of lanes of size bytes.
func (in Inst) LaneShift(size, count int) Inst {
	if in == Ushr || in == Sshr {
		return in | Inst(16*size-count)<<16
	}
	return in | Inst(8*size+count)<<16
}

// Element sets the lane size of a duplication.
func (in Inst) Element(size int) Inst { return in | Inst(size)<<16 }

// A Cond is a condition on the flags. The lowest bit negates it.
type Cond uint8

// The conditions.
const (
	EQ Cond = iota
	NE
	HS
	LO
	MI
	PL
	VS
	VC
	HI
	LS
	GE
	LT
	GT
	LE
)

// If sets the condition of a selection or of BCond.
func (in Inst) If(c Cond) Inst {
	if in == BCond {
		return in | Inst(c)
	}
	return in | Inst(c)<<12
}

// Bit sets the bit that Tbz tests.
func (in Inst) Bit(n int) Inst { return in | Inst(n>>5)<<31 | Inst(n&31)<<19 }

// Negated returns the opposite of a conditional branch.
func (in Inst) Negated() Inst {
	if in>>24 == BCond>>24 {
		return in ^ 1
	}
	return in ^ 1<<24
}

// Reach returns the distance that a branch, Adr or a literal load falls just short of.
func (in Inst) Reach() int64 {
	switch {
	case in&0x7c000000 == B:
		return 1 << 27
	case in&0x7e000000 == Tbz:
		return 1 << 15
	}
	return 1 << 20
}

// To sets the distance, a multiple of 4, of a branch, Adr or a literal load.
func (in Inst) To(distance int64) Inst {
	mask, shift := Inst(in.Reach()/2-1), 5
	if in&0x7c000000 == B {
		shift = 0
	}
	return in&^(mask<<shift) | Inst(distance>>2)&mask<<shift
}

// Transfer sets the size of a load or store.
func (in Inst) Transfer(size int) Inst { return in | log2(size)&3<<30 | Inst(size/16)<<23 }

// Offset returns the load or store of size bytes at base + offset, if there is one.
func (in Inst) Offset(size int, r, base Reg, offset int64) (Inst, bool) {
	in = in.Transfer(size).Regs(r, base, 0)
	if scaled := offset / int64(size); offset%int64(size) == 0 && uint64(scaled) < 1<<12 {
		return in | 1<<24 | Inst(scaled)<<10, true
	}
	return in | Inst(offset&0x1ff)<<12, -256 <= offset && offset < 256
}

// Indexed returns the load or store of size bytes at base + index, or at base + index*size.
func (in Inst) Indexed(size int, r, base, index Reg, scaled bool) Inst {
	if scaled {
		in |= 1 << 12
	}
	return in.Transfer(size).Regs(r, base, index) | 0x00206800
}

// Literal returns the load of 4, 8 or 16 bytes into a vector register from near the PC.
func Literal(size int) Inst { return 0x1c000000 | (log2(size)-2)<<30 }

// MovConst appends instructions that put n in a register.
func MovConst(code []byte, d Reg, n uint64) []byte {
	const movn, movz, movk Inst = 0x92800000, 0xd2800000, 0xf2800000
	half := func(i int) uint64 { return n >> (16 * i) & 0xffff }
	zeros, ones := 0, 0
	for i := range 4 {
		zeros, ones = zeros+int((half(i)-1)>>63), ones+int((half(i)+1)>>16)
	}
	if orr, ok := Orr.Sized(8).LogicalImm(n); ok && max(zeros, ones) < 3 {
		return Append(code, orr.Regs(d, ZR, 0))
	}
	op, background := movz, uint64(0)
	if ones > zeros {
		op, background = movn, 0xffff
	}
	for i := range 4 {
		if value := half(i); value != background || i == 0 && max(zeros, ones) == 4 {
			if op == movn {
				value ^= 0xffff
			}
			code, op = Append(code, op|Inst(i)<<21|Inst(value)<<5|Inst(d)), movk
		}
	}
	return code
}

// AddConst appends d = base + n, where either register may be SP. A large n goes through IP1.
func AddConst(code []byte, d, base Reg, n int64) []byte {
	if add, ok := Add.Sized(8).ArithImm(n); ok {
		return Append(code, add.Regs(d, base, 0))
	}
	const addExtended Inst = 0x8b206000
	return Append(MovConst(code, IP1, uint64(n)), addExtended.Regs(d, base, IP1))
}
