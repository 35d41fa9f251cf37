package target

import "fmt"

// Group classifies registers for display.
type Group uint8

// The register groups.
const (
	General Group = iota
	Float         // x87, scalar floating point, and their control registers
	Vector
	System
)

// A Register describes one register. Whatever the stub calls them, they have
// GDB's names, and those that the target lacks are absent:
//
//	x86-64:  rax…r15 rip eflags cs ss ds es fs gs st0…st7 fctrl fstat ftag fiseg fioff
//	         foseg fooff fop xmm0… mxcsr ymm0h… k0… zmm0h… orig_rax fs_base gs_base
//	AArch64: x0…x30 sp pc cpsr v0…v31 fpsr fpcr tpidr
//	RISC-V:  zero ra sp gp tp t0…t6 fp s1…s11 a0…a7 pc ft0… fs0… fa0… fflags frm fcsr
type Register struct {
	Name  string
	Size  int // in bytes
	Group Group
}

// A RegisterSet is a target's registers. A register's index is its place in All.
type RegisterSet struct {
	All    []Register
	PC, SP int // indices; -1 if absent
	byName map[string]int
}

// NewRegisterSet indexes the registers of a CPU.
func NewRegisterSet(cpu CPU, all []Register) *RegisterSet {
	s := &RegisterSet{All: all, PC: -1, SP: -1, byName: make(map[string]int, len(all))}
	for i, r := range all {
		if _, taken := s.byName[r.Name]; !taken {
			s.byName[r.Name] = i
		}
	}
	alias := func(other, name string) {
		if i, ok := s.byName[name]; ok {
			s.byName[other] = i
		}
	}
	switch cpu {
	case AMD64:
		alias("pc", "rip")
		alias("sp", "rsp")
		alias("rflags", "eflags")
	case ARM64:
		alias("fp", "x29")
		alias("lr", "x30")
	case RISCV64:
		alias("s0", "fp")
		for i := range RISCVIntegers {
			alias(fmt.Sprint("x", i), RISCVIntegers[i])
			alias(fmt.Sprint("f", i), RISCVFloats[i])
		}
	}
	if i, ok := s.byName["pc"]; ok {
		s.PC = i
	}
	if i, ok := s.byName["sp"]; ok {
		s.SP = i
	}
	return s
}

// Index finds a register by its name or by an alias: pc, sp, rflags, AArch64's
// fp and lr, and RISC-V's s0, x0…x31 and f0…f31.
func (s *RegisterSet) Index(name string) (int, bool) {
	i, ok := s.byName[name]
	return i, ok
}

// RISCVIntegers and RISCVFloats are the ABI names of x0…x31 and f0…f31.
var (
	RISCVIntegers = [32]string{"zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "fp", "s1",
		"a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7",
		"s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"}
	RISCVFloats = [32]string{"ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1",
		"fa0", "fa1", "fa2", "fa3", "fa4", "fa5", "fa6", "fa7", "fs2", "fs3", "fs4", "fs5",
		"fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"}
)
