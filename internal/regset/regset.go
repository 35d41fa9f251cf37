// Package regset describes how Linux lays out each CPU's registers, in ptrace
// requests and in core files, and lists them in GDB's order.
//
// It holds no state.
package regset

import (
	"fmt"

	"github.com/dbg/dbg/internal/target"
)

// Block is one of the kernel's register sets.
type Block uint8

// The register sets.
const (
	General Block = iota // NT_PRSTATUS
	Float                // NT_FPREGSET, or NT_X86_XSTATE, which extends it
	TLS                  // NT_ARM_TLS
	Blocks
)

// A Register is a register and its place.
type Register struct {
	target.Register
	Feature string // the last word of GDB's feature name; x86-64 only
	Type    string // in a target description; x86-64 only
	Block   Block
	offset  int
	width   int  // bytes stored, which may differ from Size
	state   byte // for x86-64's Float block: the XSAVE component
}

// AppendValue appends the register's value, taken from its block.
// It fails if the block is too short to hold it.
func (r *Register) AppendValue(dst, block []byte) (_ []byte, ok bool) {
	if r.offset+r.width > len(block) {
		return dst, false
	}
	var zeros [8]byte
	if r.Name == "ftag" && len(block) >= fxsaveSize {
		tags := expandTags(block)
		return append(dst, byte(tags), byte(tags>>8), 0, 0), true
	}
	return append(append(dst, block[r.offset:r.offset+r.width]...), zeros[:r.Size-r.width]...), true
}

// Store writes a value of the register's size into its x86-64 block.
func (r *Register) Store(block, value []byte) {
	if r.Name == "ftag" {
		block[r.offset] = abridgeTags(uint16(value[0]) | uint16(value[1])<<8)
	} else {
		copy(block[r.offset:r.offset+r.width], value)
	}
	// The kernel ignores components that the header marks as unused.
	if r.Block == Float && len(block) > fxsaveSize {
		block[fxsaveSize] |= 1 << r.state
	}
}

// Default returns the registers that every CPU of a kind has, or nil for an
// unknown CPU. The order is that of the g packet of a stub with no description.
func Default(cpu target.CPU) []Register {
	switch cpu {
	case target.AMD64:
		return AMD64(nil)
	case target.ARM64:
		return arm64()
	case target.RISCV64:
		return riscv64()
	}
	return nil
}

// Set indexes a list of registers.
func Set(cpu target.CPU, regs []Register) *target.RegisterSet {
	all := make([]target.Register, len(regs))
	for i := range regs {
		all[i] = regs[i].Register
	}
	return target.NewRegisterSet(cpu, all)
}

func place(name string, size int, group target.Group, block Block, offset int) Register {
	return Register{Register: target.Register{Name: name, Size: size, Group: group},
		Block: block, offset: offset, width: size}
}

func arm64() (regs []Register) {
	for i := range 31 {
		regs = append(regs, place(fmt.Sprint("x", i), 8, target.General, General, 8*i))
	}
	regs = append(regs,
		place("sp", 8, target.General, General, 248),
		place("pc", 8, target.General, General, 256),
		place("cpsr", 4, target.General, General, 264))
	for i := range 32 {
		regs = append(regs, place(fmt.Sprint("v", i), 16, target.Vector, Float, 16*i))
	}
	return append(regs,
		place("fpsr", 4, target.Float, Float, 512),
		place("fpcr", 4, target.Float, Float, 516),
		place("tpidr", 8, target.System, TLS, 0))
}

func riscv64() (regs []Register) {
	for i, name := range target.RISCVIntegers {
		regs = append(regs, place(name, 8, target.General, General, 8*i))
	}
	regs[0].width = 0 // the kernel keeps pc in the slot of zero
	regs = append(regs, place("pc", 8, target.General, General, 0))
	for i, name := range target.RISCVFloats {
		regs = append(regs, place(name, 8, target.Float, Float, 8*i))
	}
	return append(regs, place("fcsr", 4, target.Float, Float, 256))
}
