// Package asm decodes, prints and moves machine instructions of the supported
// CPUs. Its subpackages encode them.
//
// Decode is the project's own, so that lengths and control flow are right for
// instructions that have no text yet. Disassemble takes its text from
// golang.org/x/arch and fills that module's gaps. Code bytes are untrusted:
// bad ones give an error. Everything is safe for concurrent use.
package asm

import (
	"errors"
	"strings"
	"sync"

	"github.com/dbg/dbg/internal/arch"
)

// Errors from Decode.
var (
	ErrTruncated = errors.New("truncated instruction")
	ErrInvalid   = errors.New("invalid instruction")
)

// Flow tells where control goes after an instruction.
type Flow uint8

const (
	Next    Flow = iota // to the next instruction
	Jump                // elsewhere
	Branch              // to Target or to the next instruction
	Call                // elsewhere, to return to the next instruction
	Return              // to the caller
	Syscall             // into the kernel
	Trap                // to a signal: a breakpoint, or a deliberately undefined instruction
)

// An Inst is what run control needs to know of an instruction.
type Inst struct {
	Len  int
	Flow Flow
	// Target is the destination of a Jump, Branch or Call that is not Indirect.
	Target   uint64
	Indirect bool
	// Base and Offset give the destination of an Indirect transfer or a Return
	// that goes through a register. Otherwise Base is arch.NoReg.
	Base   arch.Reg
	Offset int64
	// Ref is the address that a PC-relative operand names, if HasRef: the slot
	// of "jmp *slot(%rip)", the page of an adrp, the sum of an auipc.
	Ref    uint64
	HasRef bool
	// Nop marks padding and branch-target markers (endbr64, bti).
	Nop bool
	// LoadReserved and StoreConditional mark the ends of an exclusive
	// sequence, which never completes if it is interrupted each time.
	LoadReserved, StoreConditional bool
}

// Decode decodes the instruction at the start of code, which lies at pc.
// It does not allocate.
func Decode(cpu *arch.CPU, code []byte, pc uint64) (Inst, error) {
	switch cpu {
	case arch.AArch64:
		return decodeA64(code, pc)
	case arch.RISCV64:
		return decodeRISCV(code, pc)
	}
	return decodeX86(code, pc)
}

// A Line is a disassembled instruction.
type Line struct {
	Inst
	// Mnemonic and Operands are spelled as lldb does: AT&T syntax on x86-64,
	// and destinations as absolute addresses.
	Mnemonic, Operands string
}

func (l Line) String() string { return strings.TrimSpace(l.Mnemonic + " " + l.Operands) }

// xarchMu guards the coverage tables that x/arch's decoders write to.
var xarchMu sync.Mutex

// Disassemble decodes and spells the instruction at the start of code.
// Bytes that are no known instruction come back as a data directive, so Len is
// positive unless code is empty.
func Disassemble(cpu *arch.CPU, code []byte, pc uint64) Line {
	inst, err := Decode(cpu, code, pc)
	if err != nil {
		n := min(cpu.InstrAlign, len(code))
		return dataLine(Inst{Len: n, Base: arch.NoReg}, code[:n])
	}
	line := Line{Inst: inst}
	code = code[:inst.Len]
	xarchMu.Lock()
	defer xarchMu.Unlock()
	switch cpu {
	case arch.AArch64:
		line.Mnemonic, line.Operands = textA64(code, inst)
	case arch.RISCV64:
		line.Mnemonic, line.Operands = textRISCV(code, inst)
	default:
		line.Mnemonic, line.Operands = textX86(code, pc)
	}
	if line.Mnemonic == "" {
		return dataLine(inst, code)
	}
	return line
}

func dataLine(inst Inst, code []byte) Line {
	bytes := make([]string, len(code))
	for i, b := range code {
		bytes[i] = hex(uint64(b))
	}
	return Line{Inst: inst, Mnemonic: ".byte", Operands: strings.Join(bytes, ", ")}
}
