package process

import (
	"bytes"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

// findRow picks the rules that lead to the caller: those of the call frame
// information, or else the best that the code allows.
func (a *activation) findRow() {
	p := a.thread.p
	if a.detour = p.detourAt(a.pc); a.detour != nil {
		state := a.detour.StateAt(a.pc)
		a.row = &program.UnwindRow{CFA: cfaAt(state.Base, int64(state.Offset))}
		return
	}
	a.row = p.program.UnwindAt(a.PC())
	// Only on x86-64 is the trampoline's own information complete.
	if (a.row == nil || a.row.Signal && p.cpu != arch.X86_64) && p.codeIs(a.pc, p.cpu.Signal.Trampoline) {
		a.row = signalRow(p.cpu)
	}
	if a.row == nil {
		a.row = p.scanToReturn(a.pc)
	}
	switch {
	case a.row != nil:
		// A handler returns to the trampoline's first instruction, which no call precedes.
		a.exact = a.exact || a.row.Signal
	case !a.exact && p.startsUncalled(a.pc):
		a.exact = true
		fallthrough
	case p.isStartUp(a.PC()):
		a.row = &program.UnwindRow{CFA: cfaAt(p.cpu.SP, 0), ReturnAddress: int(p.cpu.PC)} // no caller
	case a.exact && p.hasNoFrame(a.pc):
		a.row = entryRow(p.cpu)
	case a.exact && p.cpu == arch.X86_64 && p.codeIs(a.pc-1, x86Prologue):
		a.row, a.guessed = frameRow(p.cpu, arch.RSP), true
	default:
		a.row, a.guessed = frameRow(p.cpu, p.cpu.FP), true
	}
}

// x86Prologue is "push %rbp; mov %rsp, %rbp".
var x86Prologue = []byte{0x55, 0x48, 0x89, 0xe5}

func (p *Process) codeIs(addr uint64, want []byte) bool {
	code := make([]byte, len(want))
	_, err := p.ReadMemory(code, addr)
	return err == nil && bytes.Equal(code, want)
}

// isStartUp reports whether pc, which has no call frame information, is in the code that the kernel starts.
func (p *Process) isStartUp(pc uint64) bool {
	const longest = 128 // bytes; the dynamic linker's has no size, and often no symbol
	m := p.program.ModuleAt(pc)
	if m == nil || m != p.program.Main() && m != p.loader.interpreter {
		return false
	}
	if sym, ok := p.program.SymbolAt(pc); ok && m == p.program.Main() {
		return sym.Address == m.Entry()
	}
	return pc-m.Entry() < longest
}

// startsUncalled reports whether a return address is the start of a function, and
// follows no call. makecontext plants such a one at the bottom of a new stack.
func (p *Process) startsUncalled(pc uint64) bool {
	extent, ok := p.program.UnwindExtent(pc)
	return ok && extent.Low == pc && !p.followsCall(pc)
}

// hasNoFrame reports whether, at pc, the stack is as the call left it.
func (p *Process) hasNoFrame(pc uint64) bool {
	if !p.mayBeCode(pc) {
		return true // a call through a bad pointer
	}
	if sym, ok := p.program.SymbolAt(pc); ok && (sym.Address == pc || sym.Kind == program.SymbolStub) {
		return true
	}
	inst, err := p.decode(pc)
	return err == nil && inst.Flow == asm.Return || p.inLinkageTable(pc) ||
		p.cpu == arch.X86_64 && p.codeIs(pc, x86Prologue)
}

// mayBeCode reports whether nothing rules out that there are instructions at addr.
func (p *Process) mayBeCode(addr uint64) bool {
	if m := p.program.ModuleAt(addr); m != nil {
		section, ok := m.SectionAt(addr)
		return !ok || isText(section)
	}
	if regions, err := p.target.Regions(); err == nil {
		r, _ := target.RegionAt(regions, addr)
		return r.Perm&target.Execute != 0
	}
	_, err := p.readUint(addr, 1)
	return err == nil
}

func savedAt(n arch.Reg, offset int64) program.RegisterRule {
	return program.RegisterRule{Number: int(n), Rule: program.Rule{Kind: program.RuleOffset, Offset: offset}}
}

func cfaAt(base arch.Reg, offset int64) program.Rule {
	return program.Rule{Kind: program.RuleRegister, Register: int(base), Offset: offset}
}

// entryRow holds at the first instruction of any function.
func entryRow(cpu *arch.CPU) *program.UnwindRow {
	if cpu.RA != arch.NoReg {
		return &program.UnwindRow{CFA: cfaAt(cpu.SP, 0), ReturnAddress: int(cpu.RA)}
	}
	return &program.UnwindRow{
		CFA: cfaAt(cpu.SP, arch.WordSize), ReturnAddress: int(cpu.PC),
		Registers: []program.RegisterRule{savedAt(cpu.PC, -arch.WordSize)},
	}
}

// frameRow follows the chain of frame pointers, from the frame record that base points to.
func frameRow(cpu *arch.CPU, base arch.Reg) *program.UnwindRow {
	return &program.UnwindRow{
		CFA: cfaAt(base, cpu.FrameRecord+2*arch.WordSize), ReturnAddress: int(cpu.PC),
		Registers: []program.RegisterRule{savedAt(cpu.FP, -2*arch.WordSize), savedAt(cpu.PC, -arch.WordSize)},
		Signed:    cpu == arch.AArch64,
	}
}

// signalRow finds the interrupted registers in the context that the kernel pushed.
func signalRow(cpu *arch.CPU) *program.UnwindRow {
	row := &program.UnwindRow{CFA: cfaAt(cpu.SP, 0), ReturnAddress: int(cpu.PC), Signal: true}
	for i, n := range cpu.Signal.Registers {
		row.Registers = append(row.Registers, savedAt(n, cpu.Signal.Offset+int64(i)*arch.WordSize))
	}
	return row
}
