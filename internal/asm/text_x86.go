package asm

import (
	"fmt"
	"slices"
	"strings"
	"sync"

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
	if l.vex { // x86asm takes the bytes of a VEX prefix for others
		inst.Prefix = x86asm.Prefixes{}
	}
	// A mark stands in for the memory operand, which x86asm spells wrongly in several ways.
	const mark = 0x7ea7beef
	var address string
	for i, arg := range inst.Args {
		if m, ok := arg.(x86asm.Mem); ok && l.modrmAt != 0 {
			address, inst.Args[i] = addressText(m, &l), x86asm.Mem{Disp: mark}
		}
	}
	text := x86asm.GNUSyntax(inst, pc, nil)
	mnemonic = text
	if i := strings.IndexAny(text, "%$*{("); i > 0 || address != "" {
		if j := strings.Index(text, hex(mark)); j > 0 && (i < 0 || j < i) {
			i = j
		}
		mnemonic, operands = strings.TrimSpace(text[:i]), spaceOperands(text[i:])
	}
	if address != "" {
		for _, segment := range [...]string{"%cs:", "%ds:", "%es:", "%ss:", "%fs:", "%gs:"} {
			operands = strings.Replace(operands, segment, "", 1)
		}
		operands = strings.Replace(operands, hex(mark), address, 1)
	}
	if rel, ok := inst.Args[0].(x86asm.Rel); ok {
		mnemonic, operands = text[:strings.LastIndexByte(text, ' ')], hex(pc+uint64(inst.Len)+uint64(rel))
	}
	if l.opMap == 0 && l.opcode == 0xff && l.segment == 0x3e && (inst.Op == x86asm.JMP || inst.Op == x86asm.CALL) {
		mnemonic = "notrack " + strings.ToLower(inst.Op.String())
	}
	return sizedMnemonic(x86Names().Replace(mnemonic), &inst, &l), operands
}

// x86Names gives AT&T's names where x86asm has Intel's, and drops the prefixes that pad.
var x86Names = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("movsxd", "movslq", "cdqe", "cltq", "leaveq", "leave", "xbeginq", "xbegin", "data16 ", "", "data32 ", "")
})

func registerText(r x86asm.Reg) string {
	name := strings.ToLower(r.String())
	switch {
	case x86asm.R8L <= r && r <= x86asm.R15L:
		name = name[:len(name)-1] + "d"
	case strings.IndexByte("xyz", name[0]) >= 0:
		name = name[:1] + "mm" + name[1:]
	}
	return "%" + name
}

func addressText(m x86asm.Mem, l *x86Layout) string {
	if l.dispAt != 0 {
		m.Base = x86asm.RIP
	}
	text := map[byte]string{0x2e: "%cs:", 0x64: "%fs:", 0x65: "%gs:"}[l.segment]
	if disp := int32(m.Disp); disp != 0 || m.Base == 0 && m.Index == 0 {
		text += fmt.Sprintf("%#x", disp)
	}
	var parts string
	if m.Base != 0 {
		parts = registerText(m.Base)
	}
	if m.Index != 0 {
		if parts += "," + registerText(m.Index); m.Scale > 1 {
			parts += fmt.Sprint(",", m.Scale)
		}
	}
	if parts == "" {
		return text
	}
	return text + "(" + parts + ")"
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
