// Package x86enc encodes x86-64 instructions. It has no state.
package x86enc

import "encoding/binary"

// A Reg is a general or a vector register, as instructions number them.
type Reg uint8

// The general registers, and what else an address can be based on.
const (
	RAX Reg = iota
	RCX
	RDX
	RBX
	RSP
	RBP
	RSI
	RDI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
	RIP // as a base: Disp counts from the start of the instruction
	NoReg
)

// An Operand is a register, or the memory at Base + Index<<Scale + Disp.
type Operand struct {
	Memory      bool
	Base, Index Reg
	Scale       uint8
	Disp        int32
}

// R returns a register operand.
func R(r Reg) Operand { return Operand{Base: r, Index: NoReg} }

// Mem returns the memory operand at base + disp.
func Mem(base Reg, disp int32) Operand {
	return Operand{Memory: true, Base: base, Index: NoReg, Disp: disp}
}

// An Inst is an instruction that has a ModRM byte.
type Inst struct {
	Op Op
	// Size is that of an integer operand, or 32 for a YMM register.
	Size uint8
	Reg  Reg // ModRM.reg, unless the opcode extends into it
	RM   Operand
	// VEX asks for the AVX form of an SSE instruction, whose extra operand is V.
	VEX bool
	V   Reg
	Imm int64
}

// Append encodes an instruction.
func Append(code []byte, in Inst) []byte {
	start, op, opcode := len(code), in.Op, byte(in.Op)
	immSize := 0
	switch {
	case op&imm8 != 0:
		immSize = 1
	case op&immFull != 0:
		if immSize = min(int(in.Size), 4); op&shortImm != 0 && in.Size > 1 && in.Imm == int64(int8(in.Imm)) {
			immSize, opcode = 1, opcode|2
		}
	}
	if op&byteForm != 0 && in.Size == 1 {
		opcode &^= 1
	}
	if op&extended != 0 {
		in.Reg = Reg(op >> extensionShift & 7)
	}
	var rex byte
	if op&wide != 0 || op&sized != 0 && in.Size == 8 {
		rex = 8
	}
	rex |= byte(in.Reg&8>>1 | in.RM.Index&8>>2 | in.RM.Base&8>>3)

	prefix, opMap := byte(op>>prefixShift&3), byte(op>>mapShift&3)
	if in.VEX || op&vexOnly != 0 {
		last := ^byte(in.V)<<3&0x78 | in.Size>>5<<2 | prefix
		if opMap == 1 && rex&^4 == 0 {
			code = append(code, 0xc5, ^rex<<5&0x80|last)
		} else {
			code = append(code, 0xc4, ^rex<<5|opMap, rex&8<<4|last)
		}
	} else {
		if op&sized != 0 && in.Size == 2 {
			code = append(code, 0x66)
		}
		if prefix != 0 {
			code = append(code, "\x00\x66\xf3\xf2"[prefix])
		}
		// Without REX, the low bytes of rsp to rdi would mean ah to bh.
		bytes := op&byteForm != 0 && in.Size == 1
		if rex != 0 || bytes && op&extended == 0 && in.Reg >= RSP || (bytes || op&byteSource != 0) && !in.RM.Memory && in.RM.Base >= RSP {
			code = append(code, 0x40|rex)
		}
		code = append(code, [...]string{"", "\x0f", "\x0f\x38", "\x0f\x3a"}[opMap]...)
	}
	code = append(code, opcode)
	if in.RM.Base == RIP {
		in.RM.Disp -= int32(len(code) - start + 5 + immSize)
	}
	code = appendModRM(code, in.Reg, in.RM)
	for i := range immSize {
		code = append(code, byte(in.Imm>>(8*i)))
	}
	return code
}

func appendModRM(code []byte, reg Reg, rm Operand) []byte {
	modrm, base := byte(reg&7<<3), byte(rm.Base&7)
	index := byte(RSP << 3) // none
	if rm.Index != NoReg {
		index = rm.Scale<<6 | byte(rm.Index&7<<3)
	}
	switch {
	case !rm.Memory:
		return append(code, 0xc0|modrm|base)
	case rm.Base == RIP:
		return appendInt32(append(code, modrm|5), rm.Disp)
	case rm.Base == NoReg:
		return appendInt32(append(code, modrm|4, index|5), rm.Disp)
	case rm.Disp != int32(int8(rm.Disp)):
		modrm |= 0x80
	case rm.Disp != 0 || base == byte(RBP):
		modrm |= 0x40
	}
	if rm.Index != NoReg || base == byte(RSP) {
		code = append(code, modrm|4, index|base)
	} else {
		code = append(code, modrm|base)
	}
	switch modrm >> 6 {
	case 1:
		return append(code, byte(rm.Disp))
	case 2:
		return appendInt32(code, rm.Disp)
	}
	return code
}

func appendInt32(code []byte, n int32) []byte {
	return binary.LittleEndian.AppendUint32(code, uint32(n))
}

// inOpcode appends an instruction that has its register in its last opcode byte.
func inOpcode(code []byte, wide bool, r Reg, opcode ...byte) []byte {
	if rex := byte(r >> 3); wide {
		code = append(code, 0x48|rex)
	} else if rex != 0 {
		code = append(code, 0x40|rex)
	}
	code = append(code, opcode...)
	code[len(code)-1] |= byte(r & 7)
	return code
}

// Push appends a push.
func Push(code []byte, r Reg) []byte { return inOpcode(code, false, r, 0x50) }

// Pop appends a pop.
func Pop(code []byte, r Reg) []byte { return inOpcode(code, false, r, 0x58) }

// Bswap appends a byte swap of 4 or 8 bytes.
func Bswap(code []byte, size uint8, r Reg) []byte { return inOpcode(code, size == 8, r, 0x0f, 0xc8) }

// MovAbs appends the start of a move whose 8-byte constant is to follow.
func MovAbs(code []byte, r Reg) []byte { return inOpcode(code, true, r, 0xb8) }

// MovConst appends the shortest move of n to a whole register that keeps the flags.
func MovConst(code []byte, r Reg, n int64) []byte {
	switch n {
	case int64(uint32(n)):
		return appendInt32(inOpcode(code, false, r, 0xb8), int32(n))
	case int64(int32(n)):
		return Append(code, Inst{Op: MovImm, Size: 8, RM: R(r), Imm: n})
	}
	return binary.LittleEndian.AppendUint64(MovAbs(code, r), uint64(n))
}

// A Cond is a condition on the flags. The lowest bit negates it.
type Cond uint8

// The conditions.
const (
	O Cond = iota
	NO
	B
	AE
	E
	NE
	BE
	A
	S
	NS
	P
	NP
	L
	GE
	LE
	G
	Always // for the jumps
)

// ShortJump appends a 2-byte jump, by a distance that counts from its start.
func ShortJump(code []byte, c Cond, distance int64) []byte {
	if c == Always {
		return append(code, 0xeb, byte(distance-2))
	}
	return append(code, 0x70|byte(c), byte(distance-2))
}

// Jump appends a jump with a 32-bit distance, which counts from its start.
func Jump(code []byte, c Cond, distance int64) []byte {
	if c == Always {
		return appendInt32(append(code, 0xe9), int32(distance-5))
	}
	return appendInt32(append(code, 0x0f, 0x80|byte(c)), int32(distance-6))
}

// Call appends a direct call, by a distance that counts from its start.
func Call(code []byte, distance int64) []byte {
	return appendInt32(append(code, 0xe8), int32(distance-5))
}

// Nops appends n bytes that do nothing, in few instructions.
func Nops(code []byte, n int) []byte {
	nops := [...]string{"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00",
		"\x66\x0f\x1f\x44\x00\x00", "\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00"}
	for ; n > 0; n -= len(nops) - 1 {
		code = append(code, nops[min(n, len(nops)-1)]...)
	}
	return code
}
