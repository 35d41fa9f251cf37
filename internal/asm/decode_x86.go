package asm

import (
	"encoding/binary"

	"github.com/dbg/dbg/internal/arch"
)

// What follows each opcode in 64-bit mode, a row for each high nibble:
//
//	.  nothing         m  ModRM            x  invalid
//	b  imm8            B  ModRM, imm8      p  a legacy prefix
//	z  imm16 or 32     Z  ModRM, imm16/32  r  REX
//	w  imm16           v  imm16, 32 or 64  o  a 64-bit address
//	j  rel8            J  rel32            e  imm16, imm8
//	g  ModRM, and an immediate for test
const (
	x86OneByte = "" +
		"mmmmbzxxmmmmbzx." + "mmmmbzxxmmmmbzxx" + "mmmmbzpxmmmmbzpx" + "mmmmbzpxmmmmbzpx" +
		"rrrrrrrrrrrrrrrr" + "................" + "xx.mppppzZbB...." + "jjjjjjjjjjjjjjjj" +
		"BZxBmmmmmmmmmmmm" + "..........x....." + "oooo....bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw...BZe.w..bx." + "mmmmxxx.mmmmmmmm" + "jjjjbbbbJJxj...." + "p.pp..gg......mm"
	x86TwoByte = "" +
		"mmmmx.....x.xm.B" + "mmmmmmmmmmmmmmmm" + "mmmmxxxxmmmmmmmm" + "......x..x.xxxxx" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mmxxmmmm" +
		"JJJJJJJJJJJJJJJJ" + "mmmmmmmmmmmmmmmm" + "...mBmxx...mBmmm" + "mmmmmmmmmmBmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
)

const x86MaxLen = 15

// x86Layout locates the parts of an x86-64 instruction.
type x86Layout struct {
	len      int
	opcodeAt int
	modrmAt  int  // 0 if there is none
	dispAt   int  // where a RIP-relative displacement is, or 0
	relSize  int  // size of the branch displacement that ends the instruction
	opMap    byte // 0 one-byte, 1 0F, 2 0F38, 3 0F3A
	opcode   byte
	modrm    byte
	rex      byte // the W, R, X and B bits, from REX or VEX
	prefix   byte // the mandatory prefix: 66, F2, F3 or 0
	vex      bool // VEX or EVEX
	vvvv     byte
	segment  byte // the prefix, or 0
}

func (l *x86Layout) extension() byte { return l.modrm >> 3 & 7 }

func layoutX86(code []byte) (x86Layout, error) {
	// The padding lets the scan run past a short input, to fail once at the end.
	var b [2 * x86MaxLen]byte
	have := copy(b[:x86MaxLen], code)
	var l x86Layout
	var size16, addr32 bool
	i := 0
	for ; i < x86MaxLen; i++ {
		if form := x86OneByte[b[i]]; form == 'r' {
			l.rex = b[i] & 15
			continue
		} else if form != 'p' {
			break
		}
		l.rex = 0
		size16, addr32 = size16 || b[i] == 0x66, addr32 || b[i] == 0x67
		if b[i] < 0x66 {
			l.segment = b[i]
		}
		if b[i] == 0xf2 || b[i] == 0xf3 || b[i] == 0x66 && l.prefix == 0 {
			l.prefix = b[i]
		}
	}
	i += l.escape(b[i:])
	l.opcodeAt, l.opcode = i, b[i]
	i++
	form := l.form()
	if form == 'm' || form == 'B' || form == 'Z' || form == 'g' {
		l.modrmAt, l.modrm = i, b[i]
		if l.modrm&0xc7 == 0x05 {
			l.dispAt = i + 1
		}
		i += modrmLen(b[i], b[i+1])
	}
	immZ := 4
	if size16 && l.rex&8 == 0 {
		immZ = 2
	}
	switch form {
	case 'b', 'B':
		i++
	case 'w':
		i += 2
	case 'e':
		i += 3
	case 'z', 'Z':
		i += immZ
	case 'v':
		i += immZ + int(l.rex&8)/2
	case 'o':
		if i += 8; addr32 {
			i -= 4
		}
	case 'j':
		l.relSize = 1
	case 'J':
		l.relSize = 4
	case 'g':
		if l.extension() < 2 {
			i += [2]int{1, immZ}[l.opcode&1]
		}
	}
	l.len = i + l.relSize
	if l.opMap == 0 && l.opcode == 0xc7 && l.modrm == 0xf8 { // xbegin
		l.relSize = immZ
	}
	switch {
	case form == 'x', l.len > x86MaxLen:
		return l, ErrInvalid
	case l.len > have:
		return l, ErrTruncated
	}
	return l, nil
}

// escape reads the bytes that choose the opcode map, and returns their count.
func (l *x86Layout) escape(b []byte) int {
	vex := func(opMap, rxb, last byte) {
		l.vex, l.opMap, l.rex = true, opMap, rxb
		l.vvvv, l.prefix = ^last>>3&15, "\x00\x66\xf3\xf2"[last&3]
	}
	switch b[0] {
	case 0x0f:
		if l.opMap = 1; b[1] == 0x38 || b[1] == 0x3a {
			l.opMap = 2 + b[1]>>1&1
			return 2
		}
		return 1
	case 0xc5:
		vex(1, ^b[1]>>5&4, b[1])
		return 2
	case 0xc4:
		vex(b[1]&31, ^b[1]>>5|b[2]>>4&8, b[2])
		return 3
	case 0x62:
		vex(b[1]&7, ^b[1]>>5|b[2]>>4&8, b[2])
		return 4
	}
	return 0
}

func (l *x86Layout) form() byte {
	switch {
	case l.opMap == 0 && !l.vex:
		return x86OneByte[l.opcode]
	case l.opMap == 1:
		form := x86TwoByte[l.opcode]
		if l.vex && form != 'B' && l.opcode != 0x77 {
			return 'm'
		}
		return form
	case l.opMap == 3:
		return 'B'
	case l.opMap == 2, l.opMap == 5, l.opMap == 6:
		return 'm'
	}
	return 'x'
}

// modrmLen returns the length of a ModRM byte with its SIB and displacement.
func modrmLen(modrm, sib byte) int {
	mod, rm := modrm>>6, modrm&7
	if mod == 3 {
		return 1
	}
	n := 1 + [3]int{0, 1, 4}[mod]
	if rm == 4 {
		n, rm = n+1, sib&7
	}
	if mod == 0 && rm == 5 {
		n += 4
	}
	return n
}

// x86DWARF gives the DWARF number of each general register, in encoding order.
var x86DWARF = [16]arch.Reg{
	arch.RAX, arch.RCX, arch.RDX, arch.RBX, arch.RSP, arch.RBP, arch.RSI, arch.RDI,
	arch.R8, arch.R9, arch.R10, arch.R11, arch.R12, arch.R13, arch.R14, arch.R15,
}

func decodeX86(code []byte, pc uint64) (Inst, error) {
	l, err := layoutX86(code)
	if err != nil {
		return Inst{}, err
	}
	in := Inst{Len: l.len, Base: arch.NoReg}
	next := pc + uint64(l.len)
	if l.dispAt != 0 {
		in.Ref, in.HasRef = next+uint64(int32(binary.LittleEndian.Uint32(code[l.dispAt:]))), true
	}
	switch l.relSize {
	case 1:
		in.Flow, in.Target = Branch, next+uint64(int8(code[l.len-1]))
	case 4:
		in.Flow, in.Target = Branch, next+uint64(int32(binary.LittleEndian.Uint32(code[l.len-4:])))
	}
	if l.vex {
		return in, nil
	}
	switch uint16(l.opMap)<<8 | uint16(l.opcode) {
	case 0xe8:
		in.Flow = Call
	case 0xe9, 0xeb:
		in.Flow = Jump
	case 0xc2, 0xc3, 0xca, 0xcb, 0xcf:
		in.Flow = Return
	case 0xcc, 0xf1, 0xf4, 0x10b, 0x1b9, 0x1ff:
		in.Flow = Trap
	case 0xcd, 0x105, 0x134:
		in.Flow = Syscall
	case 0x90:
		in.Nop = l.rex&1 == 0 && l.prefix != 0xf3
	case 0x11f:
		in.Nop = true
	case 0x11e:
		in.Nop = l.modrm&^1 == 0xfa
	case 0xff:
		if in.Flow = [8]Flow{2: Call, Call, Jump, Jump}[l.extension()]; in.Flow != Next {
			in.Indirect = true
			if l.modrm>>6 == 3 {
				in.Base = x86DWARF[l.modrm&7|l.rex&1<<3]
			}
		}
	}
	return in, nil
}
