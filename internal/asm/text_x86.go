package asm

import (
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

func textX86(code []byte, pc uint64) (mnemonic, operands string) {
	l, _ := layoutX86(code)
	if mnemonic, operands = gapX86(code, &l); mnemonic != "" {
		return mnemonic, operands
	}
	inst, err := x86asm.Decode(code, 64)
	if err != nil || inst.Op == 0 || inst.Len != len(code) {
		return "", ""
	}
	text := x86asm.GNUSyntax(inst, pc, nil)
	mnemonic = text
	if i := strings.LastIndexByte(text, ' '); i >= 0 && inst.Args[0] != nil && strings.ContainsAny(text[i:], "%$0") {
		mnemonic, operands = text[:i], spaceOperands(text[i+1:])
	}
	if rel, ok := inst.Args[0].(x86asm.Rel); ok {
		operands = hex(pc + uint64(inst.Len) + uint64(rel))
	}
	if l.opMap == 0 && l.opcode == 0xff && code[0] == 0x3e && (inst.Op == x86asm.JMP || inst.Op == x86asm.CALL) {
		mnemonic = "notrack " + strings.ToLower(inst.Op.String()) + "q"
	}
	return sizedMnemonic(mnemonic, &inst, &l), operands
}

// spaceOperands puts a space after each comma that separates operands.
func spaceOperands(s string) string {
	var b strings.Builder
	inside := false
	for _, c := range s {
		b.WriteRune(c)
		if inside = c == '(' || inside && c != ')'; c == ',' && !inside {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

// x86Sized lists the mnemonics that lldb always prints with an operand size.
var x86Sized = []string{
	"adc", "add", "and", "bsf", "bsr", "bswap", "bt", "btc", "btr", "bts", "cmp", "cmpxchg", "dec", "div",
	"idiv", "imul", "inc", "lea", "lzcnt", "mov", "movbe", "mul", "neg", "not", "or", "pop", "popcnt", "push",
	"rcl", "rcr", "rol", "ror", "sar", "sbb", "shl", "shld", "shr", "shrd", "sub", "test", "tzcnt", "xadd",
	"xchg", "xor",
}

// sizedMnemonic adds the size suffix that GNU syntax leaves to the registers.
func sizedMnemonic(mnemonic string, inst *x86asm.Inst, l *x86Layout) string {
	name := mnemonic[strings.LastIndexByte(mnemonic, ' ')+1:]
	switch {
	case name == "jmpq" && l.relSize != 0:
		return strings.TrimSuffix(mnemonic, "q")
	case (name == "jmp" || name == "call") && l.opcode == 0xff:
		return mnemonic + "q"
	case name == "mov" && l.opcode&0xf8 == 0xb8 && l.rex&8 != 0:
		return mnemonic + "absq"
	case !slices.Contains(x86Sized, name) && !strings.HasPrefix(name, "cmov"):
		return mnemonic
	}
	for _, arg := range inst.Args {
		r, _ := arg.(x86asm.Reg)
		switch {
		case x86asm.AL <= r && r <= x86asm.R15B:
			return mnemonic + "b"
		case x86asm.AX <= r && r <= x86asm.R15W:
			return mnemonic + "w"
		case x86asm.EAX <= r && r <= x86asm.R15L:
			return mnemonic + "l"
		case x86asm.RAX <= r && r <= x86asm.R15:
			return mnemonic + "q"
		}
	}
	return mnemonic
}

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
		var arg x86asm.Arg
		switch kind {
		case 'i':
			arg = x86asm.Imm(code[l.len-1])
		case 'v':
			arg = first + x86asm.Reg(l.vvvv)
		case 'r', 'R':
			arg = first + x86asm.Reg(l.extension()|l.rex&4<<1)
		default:
			arg = rmOperand(code, l, first)
		}
		// x86asm spells operands only as part of an instruction.
		text := x86asm.GNUSyntax(x86asm.Inst{Op: x86asm.NOP, Mode: 64, AddrSize: 64, DataSize: 32, Args: x86asm.Args{arg}}, 0, nil)
		list = append(list, text[strings.LastIndexByte(text, ' ')+1:])
	}
	if len(list) == 0 {
		suffix = ""
	}
	return gap.name + suffix, strings.Join(list, ", ")
}

// rmOperand returns the ModRM.rm operand, as a register counted from first or
// as the memory operand of an lea with the same addressing bytes.
func rmOperand(code []byte, l *x86Layout, first x86asm.Reg) x86asm.Arg {
	if l.modrm>>6 == 3 {
		return first + x86asm.Reg(l.modrm&7|l.rex&1<<3)
	}
	lea, _ := x86asm.Decode(append([]byte{0x48 | l.rex, 0x8d}, code[l.modrmAt:]...), 64)
	m, _ := lea.Args[1].(x86asm.Mem)
	if m.Index == 0 {
		m.Scale = 0
	}
	return m
}
