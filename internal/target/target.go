// Package target is the vocabulary between run control and whatever holds a
// program: a GDB-remote stub or a core file.
//
// A Target hides how stubs differ. Signals have Linux's numbers, registers
// have GDB's names, the PC after a breakpoint is the breakpoint's address, and
// reads never show breakpoints. All threads are stopped between calls. Memory
// and registers are cached until the next resume, so callers need no cache.
//
// A Target is used by one goroutine at a time; Live is the one exception.
package target

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sort"
)

var (
	// ErrUnsupported is wrapped by the error for what this target cannot do.
	ErrUnsupported = errors.New("not supported by this target")
	// ErrLost is wrapped by every error once the connection is unusable.
	ErrLost = errors.New("lost the connection to the stub")
	// ErrUnavailable is wrapped by the error for a register with no known value.
	ErrUnavailable = errors.New("value not available")
)

// A MemoryError names the first address that could not be read or written.
type MemoryError struct {
	Addr  uint64
	Write bool
}

func (e *MemoryError) Error() string {
	if e.Write {
		return fmt.Sprintf("cannot write memory at %#x", e.Addr)
	}
	return fmt.Sprintf("cannot read memory at %#x", e.Addr)
}

// Memory is a program's address space.
type Memory interface {
	// ReadMemory fills p, or reports how many bytes it got and why it stopped.
	ReadMemory(p []byte, addr uint64) (int, error)
	// WriteMemory stores p. Breakpoints in the range stay in force.
	WriteMemory(p []byte, addr uint64) error
}

// ThreadID is the kernel's thread id, or the stub's own number for a CPU.
type ThreadID int

// A Thread is one entry of the thread list.
type Thread struct {
	ID   ThreadID
	Name string // empty if unknown
}

// Target is a stopped program.
type Target interface {
	Memory

	// Info describes the target. It changes only at an Exec or Fork stop.
	Info() Info
	// FirstStop tells why the program was stopped when it was reached.
	FirstStop() Stop
	// Threads lists the live threads, oldest first where that is known.
	// The caller must not change the result.
	Threads() ([]Thread, error)

	// Registers describes the registers of every thread.
	Registers() *RegisterSet
	// ReadRegister returns the little-endian bytes of the register with the
	// given index in Registers. They are valid until the next write or resume,
	// and the caller must not change them.
	ReadRegister(thread ThreadID, index int) ([]byte, error)
	// WriteRegister sets a register. A short value changes only the low bytes.
	WriteRegister(thread ThreadID, index int, value []byte) error
	// PrefetchRegisters says that every thread's registers are about to be
	// read, so that a target that can may fetch them in one batch.
	PrefetchRegisters()
	// SaveRegisters checkpoints a thread before a call: all its registers, and
	// whether it stands on a breakpoint that it has reported. It also keeps an
	// interrupted system call from restarting until the checkpoint is restored.
	// Checkpoints nest. Each must be restored or discarded exactly once.
	SaveRegisters(thread ThreadID) (Checkpoint, error)

	// Resume runs the program until a thread stops, and stops all the others.
	// Cancelling ctx interrupts the program, and gives a Stop, not an error:
	// Interrupted, or whatever else happened first.
	Resume(ctx context.Context, how Resume) (Stop, error)
	// PassSignals names the signals that continuing threads may receive without
	// a stop. It is a hint: a target may report them anyway.
	PassSignals(signals []Signal) error
	// SignalInfo details the signal that the thread last stopped with.
	SignalInfo(thread ThreadID) (SignalInfo, error)

	// InsertBreakpoint and RemoveBreakpoint are idempotent; they do not count.
	// Removing a breakpoint whose memory was unmapped only forgets it.
	InsertBreakpoint(addr uint64) error
	RemoveBreakpoint(addr uint64) error
	// InsertWatchpoint watches a range on all threads, future ones too. It
	// fails when the range does not fit the free debug registers.
	InsertWatchpoint(w Watchpoint) error
	RemoveWatchpoint(w Watchpoint) error

	// Allocate maps fresh pages in the program, at hint if that is free and not 0.
	// On ErrUnsupported, here and from Free, the caller has to inject a system call.
	Allocate(hint, size uint64, perm Perm) (uint64, error)
	Free(addr uint64) error
	// Regions lists the mappings in address order, or gives ErrUnsupported.
	Regions() ([]Region, error)
	// Live returns uncached memory that any goroutine may use at any time,
	// even during Resume. It is nil if the target has none.
	Live() Memory

	// Auxv returns the auxiliary vector, or ErrUnsupported on bare metal.
	Auxv() (Auxv, error)
	// Libraries lists what the dynamic linker has loaded, without the
	// executable and with the vdso. It is empty until the linker has run.
	Libraries() ([]Library, error)
	// LocalFile returns the path of a local file with the contents of the
	// target's file: the same path if that is the same file, or else a cached
	// copy. It gives ErrUnsupported if the target cannot serve files.
	LocalFile(ctx context.Context, path string) (string, error)
	// TLSAddress asks the stub for a thread-local address. It is the way for
	// stubs that have no thread pointer register; linkMap 0 is the executable.
	TLSAddress(thread ThreadID, linkMap, offset uint64) (uint64, error)
	// Monitor runs a command of the stub's own and returns its output.
	Monitor(ctx context.Context, command string) (string, error)

	// Detach removes breakpoints and watchpoints, delivers the given signals,
	// lets the program go and closes the target.
	Detach(signals map[ThreadID][]Signal) error
	// Kill ends the program and closes the target.
	Kill() error
	// Close frees the target, and may be called again. A program still under
	// control is killed if it was launched, and detached from otherwise.
	Close() error
}

// A Checkpoint is the saved state of one thread.
type Checkpoint interface {
	Restore() error
	Discard()
}

// CPU names an instruction set.
type CPU string

// The CPUs that can be debugged.
const (
	AMD64   CPU = "x86_64"
	ARM64   CPU = "aarch64"
	RISCV64 CPU = "riscv64"
)

// Info describes a target.
type Info struct {
	CPU        CPU
	PID        int
	Executable string // path on the target; empty if unknown
	Stub       string // "dbg", "gdbserver", "lldb-server", "qemu-user", "qemu-system", "valgrind" or ""
	Core       bool   // nothing can run or be written
	Attached   bool   // the program was there before the debugger
	Local      bool   // the target's files are this machine's
	// Warnings are for the user, such as that a core file is cut off.
	Warnings []string
}

// Perm is a set of page permissions, with the values of mmap's PROT flags.
type Perm uint8

// The page permissions.
const (
	Read Perm = 1 << iota
	Write
	Execute
)

// A Region is one mapping, [Start, End).
type Region struct {
	Start, End uint64
	Perm       Perm
	Offset     uint64 // in the file
	Path       string // a file, a label such as "[stack]", or empty
}

// RegionAt finds the region that holds addr, in a list that is in address order.
func RegionAt(regions []Region, addr uint64) (Region, bool) {
	i := sort.Search(len(regions), func(i int) bool { return regions[i].End > addr })
	if i == len(regions) || regions[i].Start > addr {
		return Region{}, false
	}
	return regions[i], true
}

// Deleted is what Linux appends to the path of a file that was removed or replaced.
const Deleted = " (deleted)"

// A Library is one entry of the dynamic linker's list.
type Library struct {
	Path    string
	Bias    uint64 // load address minus link-time address
	Dynamic uint64 // address of its dynamic section
	LinkMap uint64 // address of its struct link_map
}

// Access is what a watchpoint reacts to.
type Access uint8

// The kinds of watchpoint. x86 cannot watch reads alone, so there OnRead
// reports writes too, and the caller tells them apart by the value.
const (
	OnWrite Access = iota
	OnRead
	OnAccess
)

// A Watchpoint is a watched range of any alignment.
type Watchpoint struct {
	Addr   uint64
	Size   int
	Access Access
}

// AlignedPieces splits a range into the naturally aligned pieces of 1, 2, 4 or
// 8 bytes that debug registers can watch, giving each one's address and size.
func AlignedPieces(addr uint64, size int) iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		for size > 0 {
			n := 8
			for n > size || addr%uint64(n) != 0 {
				n /= 2
			}
			if !yield(addr, n) {
				return
			}
			addr, size = addr+uint64(n), size-n
		}
	}
}
