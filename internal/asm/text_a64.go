package asm

import (
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

func textA64(code []byte, in Inst) (mnemonic, operands string) {
	if mnemonic, operands = gapA64(binary.LittleEndian.Uint32(code)); mnemonic != "" {
		return mnemonic, operands
	}
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return "", ""
	}
	mnemonic, operands, _ = strings.Cut(arm64asm.GNUSyntax(inst), " ")
	operands = strings.ReplaceAll(strings.ReplaceAll(operands, ", ", ","), ",", ", ")
	switch {
	case in.HasRef:
		operands = withLastOperand(operands, hex(in.Ref))
	case in.Base < 0 && (in.Flow == Jump || in.Flow == Branch || in.Flow == Call):
		operands = withLastOperand(operands, hex(in.Target))
	}
	return mnemonic, strings.Replace(operands, "s3_3_c13_c0_2", "tpidr_el0", 1)
}

// a64Fixed lists the operand-free instructions that arm64asm does not know:
// pointer authentication and branch-target markers.
var a64Fixed = []struct {
	word uint32
	text string
}{
	{0xd50320ff, "xpaclri"}, {0xd503211f, "pacia1716"}, {0xd503215f, "pacib1716"},
	{0xd503219f, "autia1716"}, {0xd50321df, "autib1716"}, {0xd503229f, "csdb"},
	{0xd503231f, "paciaz"}, {0xd503233f, "paciasp"}, {0xd503235f, "pacibz"}, {0xd503237f, "pacibsp"},
	{0xd503239f, "autiaz"}, {0xd50323bf, "autiasp"}, {0xd50323df, "autibz"}, {0xd50323ff, "autibsp"},
	{0xd503241f, "bti"}, {0xd503245f, "bti c"}, {0xd503249f, "bti j"}, {0xd50324df, "bti jc"},
	{0xd65f0bff, "retaa"}, {0xd65f0fff, "retab"}, {0xd50330ff, "sb"},
}

// gapA64 spells those, and the LSE atomics.
func gapA64(w uint32) (mnemonic, operands string) {
	for _, f := range a64Fixed {
		if f.word == w {
			mnemonic, operands, _ = strings.Cut(f.text, " ")
			return mnemonic, operands
		}
	}
	size, rs, rt := w>>30, field(w, 16, 5), field(w, 0, 5)
	wide, width := size == 3, [4]string{"b", "h"}[size]
	reg := func(n uint32) string {
		name := "w"
		if wide {
			name = "x"
		}
		if n >= 31 {
			return name + "zr"
		}
		return fmt.Sprint(name, n)
	}
	order := func(acquireBit, releaseBit uint) string {
		return "a"[:field(w, acquireBit, 1)] + "l"[:field(w, releaseBit, 1)]
	}
	address := "[sp]"
	if rn := field(w, 5, 5); rn != 31 {
		address = fmt.Sprintf("[x%d]", rn)
	}
	list := func(s ...string) string { return strings.Join(s, ", ") }
	switch {
	case w>>16 == 0:
		return "udf", fmt.Sprint("#", w)
	case w&0x3fa07c00 == 0x08a07c00:
		return "cas" + order(22, 15) + width, list(reg(rs), reg(rt), address)
	case w&0xbfa07c00 == 0x08207c00:
		wide = size == 1
		return "casp" + order(22, 15), list(reg(rs), reg(rs+1), reg(rt), reg(rt+1), address)
	case w&0x3ffffc00 == 0x38bfc000:
		return "ldapr" + width, list(reg(rt), address)
	case w&0x3f20fc00 == 0x38208000:
		return "swp" + order(23, 22) + width, list(reg(rs), reg(rt), address)
	case w&0x3f208c00 == 0x38200000:
		op := [8]string{"add", "clr", "eor", "set", "smax", "smin", "umax", "umin"}[field(w, 12, 3)]
		if op += order(23, 22) + width; rt == 31 && field(w, 23, 1) == 0 {
			return "st" + op, list(reg(rs), address)
		}
		return "ld" + op, list(reg(rs), reg(rt), address)
	}
	return "", ""
}
