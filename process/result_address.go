package process

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
)

// argumentAddress returns the address that the caller passed in a register, or 0.
// Nothing has to keep the address of a result, but the
// caller nearly always makes it from a register that is kept, just before the call.
func (a *activation) argumentAddress(carrier arch.Reg) uint64 {
	cpu := a.thread.p.cpu
	caller, _ := a.unwind()
	if caller == nil || caller.exact {
		return 0
	}
	var offset int64
	var written []arch.Reg // between the instruction at hand and the call
	lines, fromEntry := a.thread.p.leadUpTo(caller.pc)
	for _, line := range slices.Backward(lines) {
		if line.Nop {
			continue
		}
		mnemonic, operands := line.Mnemonic, strings.Split(line.Operands, ", ")
		if cpu == arch.X86_64 {
			var known bool
			if mnemonic, operands, known = fromATT(mnemonic, operands); !known {
				return 0
			}
		}
		for _, operand := range operands[:min(len(operands), destinations(mnemonic))] {
			if r := cpu.Register(operand); r != nil {
				written = append(written, cmp.Or(r.Parent, r).DWARF)
			}
		}
		if !slices.Contains(written, carrier) {
			continue
		}
		source, addend, ok := sumOf(cpu, mnemonic, operands)
		if !ok {
			return 0
		}
		carrier, offset = source, offset+addend
		if (source == cpu.SP || cpu.IsCalleeSaved(source)) && !slices.Contains(written, source) {
			if base, err := caller.word(source); err == nil {
				return base + uint64(offset)
			}
			return 0
		}
		if source == cpu.SP || cpu.IsCalleeSaved(source) {
			return 0
		}
		written = slices.DeleteFunc(written, func(r arch.Reg) bool { return r == source })
	}
	if fromEntry { // The caller has passed on what it was given.
		if addr := caller.argumentAddress(carrier); addr != 0 {
			return addr + uint64(offset)
		}
	}
	return 0
}

// leadUpTo returns the instructions that always run just before the call that returns to addr,
// and whether they are the first of their function.
func (p *Process) leadUpTo(addr uint64) (lines []asm.Line, fromEntry bool) {
	code, extent := p.functionAt(addr - 1)
	if code == nil {
		return nil, false
	}
	start := extent.Low
	for pc := extent.Low; pc < extent.High; {
		inst, err := asm.Decode(p.cpu, code[pc-extent.Low:], pc)
		if err != nil {
			return nil, false
		}
		if pc += uint64(inst.Len); inst.Flow != asm.Next && pc < addr {
			start = max(start, pc)
		}
		if inst.Flow != asm.Call && inst.Target < addr {
			start = max(start, inst.Target)
		}
	}
	for pc := start; pc < addr; {
		line := asm.Disassemble(p.cpu, code[pc-extent.Low:], pc)
		if pc += uint64(line.Len); pc < addr {
			lines = append(lines, line)
		}
	}
	return lines, start == p.program.ScopesAt(start)[0].Entry()
}

// fromATT rewrites an x86 instruction with its destination first, and a sum in the form of the other CPUs.
// It knows only those that set up arguments and write no register that they do not name.
func fromATT(mnemonic string, operands []string) (_ string, _ []string, known bool) {
	isKind := func(prefix string) bool { return strings.HasPrefix(strings.TrimPrefix(mnemonic, "v"), prefix) }
	switch {
	case isKind("push"):
		return "push", []string{"rsp"}, true
	case isKind("inc") || isKind("dec"):
	case len(operands) < 2 || strings.Contains(operands[len(operands)-1], "%es:") || // a string instruction
		!slices.ContainsFunc([]string{"mov", "lea", "add", "sub", "and", "or", "xor", "pxor", "sh", "sa", "imul", "cvt"}, isKind):
		return "", nil, false
	}
	source, destination := operands[0], strings.TrimPrefix(operands[len(operands)-1], "%")
	if offset, base, ok := strings.Cut(strings.TrimSuffix(source, ")"), "(%"); ok && mnemonic == "leaq" {
		return "add", []string{destination, base, cmp.Or(offset, "0")}, true
	}
	if mnemonic == "movq" {
		return "mov", []string{destination, strings.TrimPrefix(source, "%")}, true
	}
	return mnemonic, []string{destination}, true
}

// destinations says how many of an instruction's first operands it may write.
func destinations(mnemonic string) int {
	switch m := mnemonic; {
	case m == "ldp" || m == "ldpsw":
		return 2
	case slices.Contains([]string{"str", "strb", "strh", "stur", "stp", "sd", "sw", "sh", "sb", "cmp"}, m):
		return 0
	}
	return 1
}

// sumOf recognizes an instruction that sets a register to another plus a constant.
func sumOf(cpu *arch.CPU, mnemonic string, operands []string) (source arch.Reg, addend int64, ok bool) {
	if len(operands) < 2 || cpu.Register(operands[1]) == nil || cpu.Register(operands[1]).Parent != nil {
		return 0, 0, false
	}
	source = cpu.Register(operands[1]).DWARF
	if len(operands) != 3 {
		return source, 0, len(operands) == 2 && (mnemonic == "mov" || mnemonic == "mv")
	}
	addend, err := strconv.ParseInt(strings.TrimPrefix(operands[2], "#"), 0, 64)
	if mnemonic == "sub" {
		addend = -addend
	}
	return source, addend, err == nil && slices.Contains([]string{"add", "addi", "sub"}, mnemonic)
}

// spilledArgument returns the value of a register on entry to the frame, if the function
// starts by storing it in its frame as unoptimized x86-64 code does, and never stores there again.
func (f *Frame) spilledArgument(carrier arch.Reg) uint64 {
	p := f.Thread.p
	code, extent := p.functionAt(f.act.PC())
	if p.cpu != arch.X86_64 || f.act.row.CFA.Register != int(p.cpu.FP) {
		return 0
	}
	var slot string
	for pc := extent.Low; pc < extent.High; {
		line := asm.Disassemble(p.cpu, code[pc-extent.Low:], pc)
		pc += uint64(line.Len)
		source, destination, _ := strings.Cut(line.Operands, ", ")
		switch {
		case slot != "" && (destination == slot || source == slot && line.Mnemonic != "movq"):
			return 0
		case slot != "":
		case line.Mnemonic == "movq" && source == "%"+p.cpu.ByDWARF(carrier).Name && pc <= f.act.pc:
			slot = destination
		case line.Flow != asm.Next || strings.Contains(destination, "di"):
			return 0
		}
	}
	text, inFrame := strings.CutSuffix(slot, "(%rbp)")
	offset, badOffset := strconv.ParseInt(text, 0, 64)
	base, err := f.act.word(p.cpu.FP)
	if !inFrame || badOffset != nil || err != nil {
		return 0
	}
	addr, _ := p.readWord(base + uint64(offset))
	return addr
}

// keptArgument is spilledArgument for optimized code, which starts by copying the
// register to a callee-saved one, and names that as a destination only to restore it.
func (f *Frame) keptArgument(carrier arch.Reg) uint64 {
	p := f.Thread.p
	code, extent := p.functionAt(f.act.PC())
	if p.cpu != arch.X86_64 || extent.Low != f.Scope.Entry() {
		return 0
	}
	register := func(operand string) arch.Reg {
		if r := p.cpu.Register(strings.TrimPrefix(operand, "%")); r != nil {
			return cmp.Or(r.Parent, r).DWARF
		}
		return arch.NoReg
	}
	keeper, restored := arch.NoReg, false
	for pc := extent.Low; pc < extent.High; {
		if pc == f.act.pc && (restored || keeper == arch.NoReg) {
			return 0
		}
		line := asm.Disassemble(p.cpu, code[pc-extent.Low:], pc)
		pc += uint64(line.Len)
		operands := strings.Split(line.Operands, ", ")
		first, last := register(operands[0]), register(operands[len(operands)-1])
		switch m := line.Mnemonic; {
		case keeper == arch.NoReg && m == "movq" && first == carrier && p.cpu.IsCalleeSaved(last):
			keeper = last
		case keeper == arch.NoReg:
			if line.Flow != asm.Next || last == carrier || strings.Contains(line.Operands, "%es:") {
				return 0
			}
		case m == "popq" && last == keeper:
			restored = true
		case last == keeper && m != "pushq", m == "cpuid",
			(strings.HasPrefix(m, "x") || strings.HasPrefix(m, "mulx")) && slices.ContainsFunc(operands, func(o string) bool { return register(o) == keeper }):
			return 0
		case line.Flow == asm.Return || line.Flow == asm.Jump:
			restored = false
		}
	}
	if keeper == arch.NoReg {
		return 0
	}
	addr, _ := f.act.word(keeper)
	return addr
}

// functionAt returns the code of the function that holds addr, or none if that is unknown or huge.
func (p *Process) functionAt(addr uint64) ([]byte, program.Range) {
	extent, ok := p.program.UnwindExtent(addr)
	if !ok || extent.High-extent.Low > 1<<20 {
		return nil, program.Range{}
	}
	code := make([]byte, extent.High-extent.Low)
	if _, err := p.ReadMemory(code, extent.Low); err != nil {
		return nil, program.Range{}
	}
	return code, extent
}
