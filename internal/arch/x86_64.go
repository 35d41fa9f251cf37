package arch

import "debug/elf"

// DWARF numbers on x86-64. Those of a series are consecutive: XMM0+3 is xmm3.
const (
	RAX Reg = iota
	RDX
	RCX
	RBX
	RSI
	RDI
	RBP
	RSP
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
	RIP
	XMM0
	ST0    Reg = 33
	RFLAGS Reg = 49
	XMM16  Reg = 67
)

// X86_64 is x86-64 with the System V ABI.
var X86_64 = &CPU{
	Name: "x86_64", Machine: elf.EM_X86_64,
	PC: RIP, SP: RSP, FP: RBP, RA: NoReg,
	ThreadPointer: "fs_base",
	Args:          []Reg{RDI, RSI, RDX, RCX, R8, R9},
	Result:        RAX,
	CalleeSaved:   []Reg{RBX, RBP, R12, R13, R14, R15},
	Trap:          []byte{0xcc},
	InstrAlign:    1, MaxInstrLen: 15,
	RedZone:    128,
	CharSigned: true,
	Syscall: SyscallABI{
		Instr: []byte{0x0f, 0x05}, Number: RAX, Args: []Reg{RDI, RSI, RDX, R10, R8, R9}, Result: RAX,
		Mmap: 9, Mprotect: 10, Munmap: 11, Futex: 202,
	},
	Signal: SignalABI{
		Trampoline: []byte{0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05},
		Registers:  append(regRange(R8, R15), RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP),
		Offset:     40,
	},
	tls:       tlsLayout{below: true, dtvSlot: 8},
	registers: lazyRegisters(x86Registers),
}

func x86Registers(f *registerFile) {
	general := func(n Reg, name, dword, word, low string) *Register {
		r := f.add(name, n, 8, Integer)
		f.part(r, dword, 0, 4, Integer)
		f.part(r, word, 0, 2, Integer)
		f.part(r, low, 0, 1, Integer)
		return r
	}
	for i, n := range []Reg{RAX, RBX, RCX, RDX} {
		letter := "abcd"[i : i+1]
		r := general(n, "r"+letter+"x", "e"+letter+"x", letter+"x", letter+"l")
		f.part(r, letter+"h", 1, 1, Integer)
	}
	general(RDI, "rdi", "edi", "di", "dil")
	general(RSI, "rsi", "esi", "si", "sil")
	general(RBP, "rbp", "ebp", "bp", "bpl")
	general(RSP, "rsp", "esp", "sp", "spl")
	f.alias("rbp", "fp")
	f.alias("rsp", "sp") // the generic name wins over the 16-bit part
	for n := R8; n <= R15; n++ {
		name := numbered("r", int(n))
		f.part(general(n, name, name+"d", name+"w", name+"b"), name+"l", 0, 1, Integer)
	}
	f.add("rip", RIP, 8, Integer, "pc")
	f.add("rflags", RFLAGS, 8, Integer, "eflags", "flags")
	for i, name := range []string{"es", "cs", "ss", "ds", "fs", "gs"} {
		f.add(name, Reg(50+i), 8, Integer)
	}
	f.add("fs_base", 58, 8, Integer)
	f.add("gs_base", 59, 8, Integer)
	for i := range 8 {
		f.add(numbered("st", i), ST0+Reg(i), 10, Float, numbered("stmm", i))
	}
	f.add("fctrl", 65, 2, Integer)
	f.add("fstat", 66, 2, Integer)
	f.add("mxcsr", 64, 4, Integer)
	for i := range 16 {
		f.add(numbered("xmm", i), XMM0+Reg(i), 16, Vector)
	}
	for i := range 16 {
		f.add(numbered("xmm", 16+i), XMM16+Reg(i), 16, Vector)
	}
}
