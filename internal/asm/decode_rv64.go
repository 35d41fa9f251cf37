package asm

import (
	"encoding/binary"
	"strings"

	"golang.org/x/arch/riscv64/riscv64asm"

	"github.com/dbg/dbg/internal/arch"
)

func decodeRISCV(code []byte, pc uint64) (Inst, error) {
	switch {
	case len(code) >= 2 && code[0]&3 != 3:
		return decodeCompressed(uint32(binary.LittleEndian.Uint16(code)), pc), nil
	case len(code) < 4:
		return Inst{}, ErrTruncated
	case code[0]&0x1f == 0x1f: // longer than 32 bits
		return Inst{}, ErrInvalid
	}
	w := binary.LittleEndian.Uint32(code)
	in := Inst{Len: 4, Base: arch.NoReg}
	rd, rs1 := field(w, 7, 5), field(w, 15, 5)
	switch w & 0x7f {
	case 0x6f: // jal
		offset := field(w, 31, 1)<<20 | field(w, 12, 8)<<12 | field(w, 20, 1)<<11 | field(w, 21, 10)<<1
		if in.Flow, in.Target = Jump, pc+uint64(signExtend(offset, 21)); isLink(rd) {
			in.Flow = Call
		}
	case 0x67: // jalr
		in.throughRegister(rd, rs1, signExtend(w>>20, 12))
	case 0x63:
		offset := field(w, 31, 1)<<12 | field(w, 7, 1)<<11 | field(w, 25, 6)<<5 | field(w, 8, 4)<<1
		in.Flow, in.Target = Branch, pc+uint64(signExtend(offset, 13))
	case 0x17: // auipc
		in.Ref, in.HasRef = pc+uint64(int32(w&^0xfff)), true
	case 0x2f:
		in.LoadReserved, in.StoreConditional = w>>27 == 2, w>>27 == 3
	}
	switch w {
	case 0x00000013:
		in.Nop = true
	case 0x00000073:
		in.Flow = Syscall
	case 0x00100073, 0xc0001073: // ebreak, unimp
		in.Flow = Trap
	}
	return in, nil
}

// isLink reports whether a register is one of the two that calls link through.
func isLink(r uint32) bool { return r == 1 || r == 5 }

func (in *Inst) throughRegister(rd, rs1 uint32, offset int64) {
	in.Flow, in.Indirect, in.Base, in.Offset = Jump, true, arch.Reg(rs1), offset
	if isLink(rd) {
		in.Flow = Call
	} else if rd == 0 && rs1 == 1 {
		in.Flow, in.Indirect = Return, false
	}
}

func decodeCompressed(w uint32, pc uint64) Inst {
	in := Inst{Len: 2, Base: arch.NoReg}
	switch {
	case w == 0, w == 0x9002: // unimp, c.ebreak
		in.Flow = Trap
	case w == 1:
		in.Nop = true
	case w&0xe003 == 0xa001: // c.j
		offset := field(w, 12, 1)<<11 | field(w, 8, 1)<<10 | field(w, 9, 2)<<8 | field(w, 6, 1)<<7 |
			field(w, 7, 1)<<6 | field(w, 2, 1)<<5 | field(w, 11, 1)<<4 | field(w, 3, 3)<<1
		in.Flow, in.Target = Jump, pc+uint64(signExtend(offset, 12))
	case w&0xc003 == 0xc001: // c.beqz, c.bnez
		offset := field(w, 12, 1)<<8 | field(w, 5, 2)<<6 | field(w, 2, 1)<<5 | field(w, 10, 2)<<3 | field(w, 3, 2)<<1
		in.Flow, in.Target = Branch, pc+uint64(signExtend(offset, 9))
	case w&0xe07f == 0x8002: // c.jr, c.jalr
		in.throughRegister(field(w, 12, 1), field(w, 7, 5), 0)
	}
	return in
}

func textRISCV(code []byte, in Inst) (mnemonic, operands string) {
	inst, err := riscv64asm.Decode(code)
	if err != nil {
		return "", ""
	}
	mnemonic, operands, _ = strings.Cut(riscv64asm.GNUSyntax(inst), " ")
	operands = abiNames(strings.ReplaceAll(operands, ",", ", "))
	if strings.HasPrefix(mnemonic, "fcvt.w") || strings.HasPrefix(mnemonic, "fcvt.l") {
		operands += [8]string{", rne", ", rtz", ", rdn", ", rup", ", rmm"}[code[1]>>4&7]
	}
	if mnemonic == "lui" { // riscv64asm extends the sign of the compressed form past its 20 bits.
		operands = strings.Replace(operands, "0xffffff", "0xfff", 1)
	}
	if in.Base < 0 && (in.Flow == Jump || in.Flow == Branch || in.Flow == Call) {
		operands = withLastOperand(operands, hex(in.Target))
	}
	return mnemonic, operands
}

// abiNames turns the register numbers in operands into names, as x10 into a0.
func abiNames(operands string) string {
	var b strings.Builder
	for operands != "" {
		n := strings.IndexAny(operands, ", ()")
		if n < 0 {
			n = len(operands)
		}
		word := operands[:max(n, 1)]
		operands = operands[len(word):]
		if word == "x8" {
			word = "s0"
		} else if word[0] == 'x' || word[0] == 'f' {
			if r := arch.RISCV64.Register(word); r != nil {
				word = r.Name
			}
		}
		b.WriteString(word)
	}
	return b.String()
}
