// Package probe defines the code that decides, inside the program, whether a
// breakpoint is hit. Run control describes a Site; a language supplies IR for
// the condition and the log's values; and Site.Wrap adds the thread filter, the
// ignore count, the guard against recursion and the log buffer.
//
// A probe only ever saves the debugger a stop: whatever it cannot decide, it
// hands over. A Site belongs to one goroutine at a time.
package probe

import (
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/probe/patch"
	"github.com/dbg/dbg/internal/program"
)

// An Outcome is what a probe returns.
type Outcome uint8

// The outcomes.
const (
	Passed    Outcome = iota // the thread goes on
	Hit                      // the condition holds, and the debugger does the rest
	Undecided                // the debugger starts from the beginning
)

// A Site is where a probe runs, and what it is to do there.
type Site struct {
	CPU   *arch.CPU
	Scope *program.Scope
	// CFA is the rule for the canonical frame address, or nil.
	CFA *program.Rule

	// Sample is the thread pointer of the thread in which thread-local
	// addresses are given, and Errno that of its errno. Either may be 0.
	Sample, Errno uint64
	// Thread, if not 0, is the thread pointer of the only thread that can hit.
	Thread uint64

	// Shared is the address of SharedSize bytes that all probes use.
	Shared uint64
	// Ignore is the address of the count of hits to ignore, and Ignored of the count of those that were.
	Ignore, Ignored uint64
	// ID marks the probe's records in the log.
	ID uint32

	// Needs is filled in as the IR is built.
	Needs patch.Needs
}

// Code is a probe that has been put in the program.
type Code struct {
	Entry uint64
	// Writes lists the registers that it may change, or leave changed if it is abandoned.
	Writes []arch.Reg
	// Everything says that it may change any state that a call may.
	Everything bool
	// Print, if not nil, is given each record that the probe logs. It may be
	// called from another goroutine, while the owner's is running the program.
	Print func(record []byte)
	Free  func()
}

// Register returns the address of a register's value, given that of the block
// of saved registers. What is stored there reaches the register.
func (s *Site) Register(b *ir.Builder, block *ir.Value, r arch.Reg) (*ir.Value, error) {
	offset, ok := patch.Slot(s.CPU, r)
	if !ok {
		return nil, fmt.Errorf("it needs the register with DWARF number %d", r)
	}
	s.Needs.Registers = append(s.Needs.Registers, r)
	return b.Offset(block, offset), nil
}

// RegisterPlus returns the sum of a register and an offset.
func (s *Site) RegisterPlus(b *ir.Builder, block *ir.Value, r arch.Reg, offset int64) (*ir.Value, error) {
	addr, err := s.Register(b, block, r)
	if err != nil {
		return nil, err
	}
	return b.Offset(b.Load(ir.Ptr, addr), offset), nil
}

// CFAPlus returns the sum of the canonical frame address and an offset.
func (s *Site) CFAPlus(b *ir.Builder, block *ir.Value, offset int64) (*ir.Value, error) {
	if s.CFA == nil || s.CFA.Kind != program.RuleRegister {
		return nil, errors.New("the function's frame has no simple address here")
	}
	return s.RegisterPlus(b, block, arch.Reg(s.CFA.Register), s.CFA.Offset+offset)
}

// ThreadLocal returns the running thread's counterpart of an address in the sample thread's static storage.
func (s *Site) ThreadLocal(b *ir.Builder, block *ir.Value, addr uint64) *ir.Value {
	return b.Offset(s.threadPointer(b, block), int64(addr-s.Sample))
}

func (s *Site) threadPointer(b *ir.Builder, block *ir.Value) *ir.Value {
	s.Needs.ThreadPointer = true
	return b.Load(ir.Ptr, b.Offset(block, patch.ThreadPointerSlot))
}
