// Package rv64enc encodes RV64G instructions, never in their compressed form.
// It has no state.
//
// An instruction starts as one of the opcode constants, and each method fills
// in some of its fields. The caller sees to it that operands are in range.
package rv64enc

import (
	"encoding/binary"
	"math/bits"
)

// An Inst is an instruction, perhaps with fields still to fill.
type Inst uint32

// A Reg is a register's number.
type Reg uint8

// The registers with a fixed role.
const (
	Zero, RA, SP Reg = 0, 1, 2
	T5, T6       Reg = 30, 31
)

// Integer instructions, in their 64-bit form. See Word.
const (
	Add, Sub, Sll, Slt, Sltu Inst = 0x33, 0x40000033, 0x1033, 0x2033, 0x3033
	Xor, Srl, Sra, Or, And   Inst = 0x4033, 0x5033, 0x40005033, 0x6033, 0x7033
	Mul, Mulh, Mulhu         Inst = 0x02000033, 0x02001033, 0x02003033
	Div, Divu, Rem, Remu     Inst = 0x02004033, 0x02005033, 0x02006033, 0x02007033
	Lui, Auipc               Inst = 0x37, 0x17
)

// Jumps and branches.
const (
	Jal, Jalr                      Inst = 0x6f, 0x67
	Beq, Bne, Blt, Bge, Bltu, Bgeu Inst = 0x63, 0x1063, 0x4063, 0x5063, 0x6063, 0x7063
	Unimp                          Inst = 0xc0001073
)

// Memory accesses, which take Access. The atomic ones are sequentially consistent.
const (
	Load, LoadUnsigned, Store Inst = 0x03, 0x4003, 0x23
	LoadFloat, StoreFloat     Inst = 0x07, 0x27
	Lr, Sc                    Inst = 0x1600002f, 0x1a00002f
	Amoadd, Amoswap, Amoxor   Inst = 0x0600002f, 0x0e00002f, 0x2600002f
	Amoor, Amoand             Inst = 0x4600002f, 0x6600002f
	Fence                     Inst = 0x0330000f
)

// Floating-point instructions, in their single form. Conversions to integers
// round toward zero, and all else as the program has chosen.
const (
	Fadd, Fsub, Fmul, Fdiv, Fsqrt Inst = 0x7053, 0x08007053, 0x10007053, 0x18007053, 0x58007053
	Fsgnj, Fsgnjn, Fsgnjx         Inst = 0x20000053, 0x20001053, 0x20002053
	Fle, Flt, Feq                 Inst = 0xa0000053, 0xa0001053, 0xa0002053
	FcvtToInt, FcvtFromInt        Inst = 0xc0001053, 0xd0007053
	FcvtToSingle, FcvtToDouble    Inst = 0x40107053, 0x42000053
	FmvToInt, FmvFromInt          Inst = 0xe0000053, 0xf0000053
)

// Append appends instructions.
func Append(code []byte, insts ...Inst) []byte {
	for _, in := range insts {
		code = binary.LittleEndian.AppendUint32(code, uint32(in))
	}
	return code
}

// Regs sets the destination and the sources. Unused ones are given as 0.
func (in Inst) Regs(d, s1, s2 Reg) Inst { return in | Inst(d)<<7 | Inst(s1)<<15 | Inst(s2)<<20 }

// Word picks the 32-bit form of arithmetic or a shift.
func (in Inst) Word() Inst { return in | 8 }

// Precision picks the double form of a floating-point instruction, if size is 8.
func (in Inst) Precision(size int) Inst { return in | Inst(size/8)<<25 }

// Integer sets the integer side of a conversion.
func (in Inst) Integer(size int, signed bool) Inst {
	if !signed {
		in |= 1 << 20
	}
	return in | Inst(size/8)<<21
}

// Access sets the size of a memory access.
func (in Inst) Access(size int) Inst { return in | Inst(bits.TrailingZeros(uint(size)))<<12 }

// Fits reports whether n can be an immediate or an offset.
func Fits(n int64) bool { return -2048 <= n && n < 2048 }

// Imm returns the form of an integer instruction that has n as its second source.
func (in Inst) Imm(n int64) Inst { return in&^0x20 | Inst(n)<<20 }

// Offset sets the offset of a load, a store or Jalr.
func (in Inst) Offset(n int64) Inst {
	if in&0x7b == Store {
		return in | Inst(n)>>5<<25 | Inst(n)&31<<7
	}
	return in | Inst(n)<<20
}

// Upper sets the immediate of Lui or Auipc, such that Lower(n) makes up the rest of n.
func (in Inst) Upper(n int64) Inst { return in | Inst(n-Lower(n)) }

// Lower returns the low 12 bits of n, sign-extended.
func Lower(n int64) int64 { return n << 52 >> 52 }

// The distances that a branch and Jal fall just short of.
const (
	BranchReach = 1 << 12
	JalReach    = 1 << 20
)

// To sets the distance of a branch or Jal.
func (in Inst) To(distance int64) Inst {
	n := Inst(distance)
	if in&0x7f == Jal {
		return in&0xfff | n>>20&1<<31 | n>>1&0x3ff<<21 | n>>11&1<<20 | n&0xff000
	}
	return in&0x01fff07f | n>>12&1<<31 | n>>5&0x3f<<25 | n>>1&15<<8 | n>>11&1<<7
}

// Negated returns the opposite of a branch.
func (in Inst) Negated() Inst { return in ^ 0x1000 }

// MovConst appends instructions that put n in a register.
func MovConst(code []byte, d Reg, n int64) []byte {
	add, low := Add, Lower(n)
	switch {
	case Fits(n):
		return Append(code, Add.Imm(n).Regs(d, Zero, 0))
	case n == int64(int32(n)):
		code, add = Append(code, Lui.Upper(n).Regs(d, 0, 0)), Add.Word()
	default:
		shift := bits.TrailingZeros64(uint64(n - low))
		code = Append(MovConst(code, d, (n-low)>>shift), Sll.Imm(int64(shift)).Regs(d, d, 0))
	}
	if low == 0 {
		return code
	}
	return Append(code, add.Imm(low).Regs(d, d, 0))
}

// AddConst appends d = base + n. A large n goes through T6.
func AddConst(code []byte, d, base Reg, n int64) []byte {
	if Fits(n) {
		return Append(code, Add.Imm(n).Regs(d, base, 0))
	}
	return Append(MovConst(code, T6, n), Add.Regs(d, base, T6))
}
