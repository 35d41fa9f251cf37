package process

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
)

// argumentAddress returns the address that the caller passed in a register, or 0.
// On AArch64 and RISC-V nothing has to keep the address of a result, but the
// caller nearly always makes it from a register that is kept, just before the call.
func (a *activation) argumentAddress(carrier arch.Reg) uint64 {
	cpu := a.thread.p.cpu
	caller, _ := a.unwind()
	if caller == nil || caller.exact || cpu == arch.X86_64 {
		return 0
	}
	var offset int64
	var written []arch.Reg // between the instruction at hand and the call
	for _, line := range slices.Backward(a.thread.p.leadUpTo(caller.pc)) {
		operands := strings.Split(line.Operands, ", ")
		for _, operand := range operands[:min(len(operands), destinations(line))] {
			if r := cpu.Register(operand); r != nil {
				written = append(written, r.DWARF)
			}
		}
		if !slices.Contains(written, carrier) {
			continue
		}
		source, addend, ok := sumOf(cpu, line.Mnemonic, operands)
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
	return 0
}

// leadUpTo returns the instructions that always run just before the call that returns to addr.
func (p *Process) leadUpTo(addr uint64) (lines []asm.Line) {
	extent, ok := p.program.UnwindExtent(addr - 1)
	if !ok || extent.High-extent.Low > 1<<20 {
		return nil
	}
	code := make([]byte, extent.High-extent.Low)
	if _, err := p.ReadMemory(code, extent.Low); err != nil {
		return nil
	}
	start := extent.Low
	for pc := extent.Low; pc < extent.High; {
		inst, err := asm.Decode(p.cpu, code[pc-extent.Low:], pc)
		if err != nil {
			return nil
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
	return lines
}

// destinations says how many of an instruction's first operands it may write.
func destinations(line asm.Line) int {
	switch m := line.Mnemonic; {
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
