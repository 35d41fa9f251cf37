package asm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

func textA64(code []byte, in Inst) (mnemonic, operands string) {
	if mnemonic, operands = gapA64(binary.LittleEndian.Uint32(code)); mnemonic != "" {
		return mnemonic, operands
	}
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return extensionA64(binary.LittleEndian.Uint32(code))
	}
	mnemonic, operands, _ = strings.Cut(arm64asm.GNUSyntax(inst), " ")
	operands = strings.ReplaceAll(strings.ReplaceAll(operands, ", ", ","), ",", ", ")
	switch {
	case in.HasRef:
		operands = withLastOperand(operands, hex(in.Ref))
	case in.Base < 0 && (in.Flow == Jump || in.Flow == Branch || in.Flow == Call):
		operands = withLastOperand(operands, hex(in.Target))
	}
	if mnemonic == "mrs" || mnemonic == "msr" {
		operands = strings.NewReplacer("s3_3_c13_c0_2", "tpidr_el0", "s3_3_c4_c2_0", "nzcv",
			"s3_3_c4_c4_0", "fpcr", "s3_3_c4_c4_1", "fpsr").Replace(operands)
	}
	return mnemonic, operands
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

// An a64Gap is an instruction with simple operands that arm64asm does not know.
// In its text, a capital names a field: D, N and M are registers in which 31 is
// sp, and T and Z are D and M with xzr instead. I is an offset in tag granules
// and G a store of tags; C is an element size and P a predicate register.
type a64Gap struct {
	mask, value uint32
	text        string
}

// a64Gaps covers memory tagging, pointer authentication, memory copies and SVE's counts.
var a64Gaps = []a64Gap{
	{0xfffffc00, 0x9adf1000, "irg D, N"}, {0xffe0fc00, 0x9ac01000, "irg D, N, Z"}, {0xffe0fc00, 0x9ac01400, "gmi T, N, Z"},
	{0xffe0fc00, 0x9ac00000, "subp T, N, M"}, {0xffe00c00, 0xd9600000, "ldg T, [N, I]"},
	{0xff200c00, 0xd9200800, "G D, [N, I]"}, {0xff200c00, 0xd9200c00, "G D, [N, I]!"}, {0xff200c00, 0xd9200400, "G D, [N], I"},
	{0xfffffc00, 0xdac10000, "pacia T, N"}, {0xfffffc00, 0xdac10400, "pacib T, N"},
	{0xfffffc00, 0xdac11000, "autia T, N"}, {0xfffffc00, 0xdac11400, "autib T, N"}, {0xffffffe0, 0xdac143e0, "xpaci T"},
	{0xfffffc00, 0xd71f0800, "braa N, D"}, {0xfffffc00, 0xd73f0800, "blraa N, D"},
	{0xfffffc1f, 0xd61f081f, "braaz N"}, {0xfffffc1f, 0xd63f081f, "blraaz N"},
	{0xffe0fc00, 0x1d000400, "cpyp [T]!, [Z]!, N!"}, {0xffe0fc00, 0x19000400, "cpyfp [T]!, [Z]!, N!"},
	{0xffe0fc00, 0x1d400400, "cpym [T]!, [Z]!, N!"}, {0xffe0fc00, 0x19400400, "cpyfm [T]!, [Z]!, N!"},
	{0xffe0fc00, 0x1d800400, "cpye [T]!, [Z]!, N!"}, {0xffe0fc00, 0x19800400, "cpyfe [T]!, [Z]!, N!"},
	{0xffe0fc00, 0x19c00400, "setp [T]!, N!, Z"}, {0xffe0fc00, 0x19c04400, "setm [T]!, N!, Z"}, {0xffe0fc00, 0x19c08400, "sete [T]!, N!, Z"},
	{0xff3fffe0, 0x0420e3e0, "cntC T"}, {0xff3fffe0, 0x0430e3e0, "incC T"}, {0xff3ffff0, 0x2518e3e0, "ptrue P"},
}

func extensionA64(w uint32) (mnemonic, operands string) {
	i := slices.IndexFunc(a64Gaps, func(g a64Gap) bool { return w&g.mask == g.value })
	if i < 0 {
		return "", ""
	}
	reg := func(lo uint, last string) string {
		if n := field(w, lo, 5); n < 31 {
			return fmt.Sprint("x", n)
		}
		return last
	}
	size := field(w, 22, 2)
	mnemonic, operands, _ = strings.Cut(strings.NewReplacer(
		"D", reg(0, "sp"), "N", reg(5, "sp"), "M", reg(16, "sp"), "T", reg(0, "xzr"), "Z", reg(16, "xzr"),
		"I", fmt.Sprint("#", 16*signExtend(field(w, 12, 9), 9)), "G", [...]string{"stg", "stzg", "st2g", "stz2g"}[size],
		"C", "bhwd"[size:size+1], "P", fmt.Sprintf("p%d.%c", w&15, "bhsd"[size]),
	).Replace(a64Gaps[i].text), " ")
	return mnemonic, operands
}
