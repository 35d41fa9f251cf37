package arch

import "debug/elf"

// DWARF numbers on AArch64. Those of a series are consecutive: X0+8 is x8.
const (
	X0 Reg = 0
	V0 Reg = 64
)

// AArch64 is 64-bit Arm with the AAPCS64 ABI.
var AArch64 = &CPU{
	Name: "aarch64", Machine: elf.EM_AARCH64,
	PC: 32, SP: 31, FP: X0 + 29, RA: X0 + 30,
	ThreadPointer: "tpidr",
	Args:          regRange(X0, X0+7),
	Result:        X0,
	CalleeSaved:   append(regRange(X0+19, X0+29), regRange(V0+8, V0+15)...),
	Trap:          []byte{0x00, 0x00, 0x20, 0xd4}, // brk #0
	InstrAlign:    4, MaxInstrLen: 4,
	WatchBeforeAccess: true,
	Syscall: SyscallABI{
		Instr: []byte{0x01, 0x00, 0x00, 0xd4}, Number: X0 + 8, Args: regRange(X0, X0+5), Result: X0,
		Mmap: 222, Mprotect: 226, Munmap: 215, Futex: 98,
	},
	Signal: SignalABI{
		Trampoline: []byte{0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4},
		Registers:  regRange(X0, 32),
		Offset:     312,
	},
	tls:       tlsLayout{tcbSize: 16},
	registers: lazyRegisters(aarch64Registers),
}

func aarch64Registers(f *registerFile) {
	for i := range 31 {
		f.part(f.add(numbered("x", i), X0+Reg(i), 8, Integer), numbered("w", i), 0, 4, Integer)
	}
	f.alias("x29", "fp")
	f.alias("x30", "lr")
	f.alias("x30", "ra")
	f.add("sp", 31, 8, Integer, "x31")
	f.add("pc", 32, 8, Integer)
	f.add("cpsr", NoReg, 4, Integer, "flags")
	f.add("tpidr", 36, 8, Integer, "tpidr_el0")
	for i := range 32 {
		v := f.add(numbered("v", i), V0+Reg(i), 16, Vector)
		f.part(v, numbered("q", i), 0, 16, Vector)
		f.part(v, numbered("d", i), 0, 8, Float)
		f.part(v, numbered("s", i), 0, 4, Float)
	}
	f.add("fpsr", NoReg, 4, Integer)
	f.add("fpcr", NoReg, 4, Integer)
}
