package arch

import (
	"debug/elf"
	"slices"
	"strings"
)

// DWARF numbers on RISC-V. Those of a series are consecutive: A0+1 is a1.
const (
	A0  Reg = 10
	F0  Reg = 32
	FA0     = F0 + 10
)

// RISCV64 is RV64GC with the LP64D ABI.
var RISCV64 = &CPU{
	Name: "riscv64", Machine: elf.EM_RISCV,
	// DWARF gives the PC no number; 64 is the column that signal frames keep it in.
	PC: 64, SP: 2, FP: 8, RA: 1,
	ThreadPointer: "tp",
	Args:          regRange(A0, A0+7),
	Result:        A0,
	CalleeSaved:   slices.Concat([]Reg{3, 4, 8, 9, F0 + 8, F0 + 9}, regRange(18, 27), regRange(F0+18, F0+27)),
	Trap:          []byte{0x73, 0x00, 0x10, 0x00}, // ebreak
	InstrAlign:    2, MaxInstrLen: 4,
	WatchBeforeAccess: true,
	Syscall: SyscallABI{
		Instr: []byte{0x73, 0x00, 0x00, 0x00}, Number: A0 + 7, Args: regRange(A0, A0+5), Result: A0,
		Mmap: 222, Mprotect: 226, Munmap: 215, Futex: 98,
	},
	FrameRecord: -16,
	Signal: SignalABI{
		Trampoline: []byte{0x93, 0x08, 0xb0, 0x08, 0x73, 0x00, 0x00, 0x00},
		Registers:  append([]Reg{64}, regRange(1, 31)...),
		Offset:     304,
	},
	tls:       tlsLayout{dtvSlot: -16},
	registers: lazyRegisters(riscvRegisters),
}

func riscvRegisters(f *registerFile) {
	const (
		general = "zero ra sp gp tp t0 t1 t2 fp s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6"
		float   = "ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 " +
			"fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11"
	)
	for i, name := range strings.Fields(general) {
		f.add(name, Reg(i), 8, Integer, numbered("x", i))
	}
	f.alias("fp", "s0")
	f.add("pc", 64, 8, Integer)
	for i, name := range strings.Fields(float) {
		f.add(name, F0+Reg(i), 8, Float, numbered("f", i))
	}
	f.add("fcsr", NoReg, 4, Integer)
}
