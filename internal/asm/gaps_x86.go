package asm

import (
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// An x86Gap is an instruction that x86asm does not know.
type x86Gap struct {
	name string
	vex  bool
	// code is the mandatory prefix, the opcode map and the opcode.
	code uint32
	// mask and modrm constrain the ModRM byte.
	mask, modrm byte
	// operands has a letter for each, in AT&T order: r the register in
	// ModRM.reg, m ModRM.rm, v VEX.vvvv, i an imm8; R and M are XMM registers.
	operands string
}

var x86Gaps = []x86Gap{
	{"endbr64", false, 0xf3011e, 0xff, 0xfa, ""},
	{"endbr32", false, 0xf3011e, 0xff, 0xfb, ""},
	{"rdssp", false, 0xf3011e, 0xf8, 0xc8, "m"},
	{"incssp", false, 0xf301ae, 0xf8, 0xe8, "m"},
	{"rdpkru", false, 0x000101, 0xff, 0xee, ""},
	{"wrpkru", false, 0x000101, 0xff, 0xef, ""},
	{"serialize", false, 0x000101, 0xff, 0xe8, ""},
	{"rdpid", false, 0xf301c7, 0xf8, 0xf8, "m"},
	{"rdseed", false, 0x0001c7, 0xf8, 0xf8, "m"},
	{"adcx", false, 0x6602f6, 0, 0, "mr"},
	{"adox", false, 0xf302f6, 0, 0, "mr"},
	{"sha1nexte", false, 0x0002c8, 0, 0, "MR"},
	{"sha1msg1", false, 0x0002c9, 0, 0, "MR"},
	{"sha1msg2", false, 0x0002ca, 0, 0, "MR"},
	{"sha256rnds2", false, 0x0002cb, 0, 0, "MR"},
	{"sha256msg1", false, 0x0002cc, 0, 0, "MR"},
	{"sha256msg2", false, 0x0002cd, 0, 0, "MR"},
	{"sha1rnds4", false, 0x0003cc, 0, 0, "iMR"},
	{"andn", true, 0x0002f2, 0, 0, "mvr"},
	{"blsr", true, 0x0002f3, 0x38, 0x08, "mv"},
	{"blsmsk", true, 0x0002f3, 0x38, 0x10, "mv"},
	{"blsi", true, 0x0002f3, 0x38, 0x18, "mv"},
	{"bzhi", true, 0x0002f5, 0, 0, "vmr"},
	{"pext", true, 0xf302f5, 0, 0, "mvr"},
	{"pdep", true, 0xf202f5, 0, 0, "mvr"},
	{"mulx", true, 0xf202f6, 0, 0, "mvr"},
	{"bextr", true, 0x0002f7, 0, 0, "vmr"},
	{"shlx", true, 0x6602f7, 0, 0, "vmr"},
	{"sarx", true, 0xf302f7, 0, 0, "vmr"},
	{"shrx", true, 0xf202f7, 0, 0, "vmr"},
	{"rorx", true, 0xf203f0, 0, 0, "imr"},
}

func gapX86(code []byte, l *x86Layout) (mnemonic, operands string) {
	key := uint32(l.prefix)<<16 | uint32(l.opMap)<<8 | uint32(l.opcode)
	i := slices.IndexFunc(x86Gaps, func(g x86Gap) bool {
		return g.code == key && g.vex == l.vex && l.modrm&g.mask == g.modrm
	})
	if i < 0 {
		return "", ""
	}
	gap := x86Gaps[i]
	general, suffix := x86asm.EAX, "l"
	if l.rex&8 != 0 {
		general, suffix = x86asm.RAX, "q"
	}
	var list []string
	for _, kind := range gap.operands {
		first := general
		if kind == 'R' || kind == 'M' {
			first, suffix = x86asm.X0, ""
		}
		switch {
		case kind == 'i':
			list = append(list, "$"+hex(uint64(code[l.len-1])))
		case kind == 'v':
			list = append(list, registerText(first+x86asm.Reg(l.vvvv)))
		case kind == 'r', kind == 'R':
			list = append(list, registerText(first+x86asm.Reg(l.extension()|l.rex&4<<1)))
		case l.modrm>>6 == 3:
			list = append(list, registerText(first+x86asm.Reg(l.modrm&7|l.rex&1<<3)))
		default: // as in an lea with the same addressing bytes
			lea, _ := x86asm.Decode(append([]byte{0x48 | l.rex, 0x8d}, code[l.modrmAt:]...), 64)
			m, _ := lea.Args[1].(x86asm.Mem)
			list = append(list, addressText(m, l))
		}
	}
	if len(list) == 0 {
		suffix = ""
	}
	return gap.name + suffix, strings.Join(list, ", ")
}
