// Package arch states the facts about each supported CPU once: registers and
// their DWARF numbers, trap and system-call instructions, stack and TLS
// layout, and how arguments are passed.
//
// All three CPUs are 64-bit and little-endian. The tables never change, so
// everything here is safe for concurrent use.
package arch

import (
	"debug/elf"
	"strings"
)

// WordSize is the size of an address and of a general register, in bytes.
const WordSize = 8

// A CPU describes one instruction set with its Linux ABI. There is one value
// for each (X86_64, AArch64, RISCV64), so CPUs are compared by pointer.
type CPU struct {
	Name    string // as in a target triple
	Machine elf.Machine

	// Registers with a fixed role. RA is where a function finds its return
	// address on entry; it is NoReg where a call pushes that address.
	PC, SP, FP, RA Reg
	// ThreadPointer names the register that TLS offsets are relative to.
	ThreadPointer string
	// Args are the registers that take the first integer arguments.
	Args []Reg
	// Result is the register that takes an integer result.
	Result Reg
	// CalleeSaved are the registers that a call preserves, besides SP.
	CalleeSaved []Reg

	// Trap is the breakpoint instruction. Its length is the "kind" of a Z0 packet.
	Trap []byte
	// InstrAlign and MaxInstrLen bound where instructions start and end.
	InstrAlign, MaxInstrLen int
	// RedZone is how many bytes below SP a leaf function may use.
	RedZone uint64
	// WatchBeforeAccess is set where a watchpoint stops the thread before
	// the instruction that makes the access has run.
	WatchBeforeAccess bool
	// CharSigned tells whether plain char is signed.
	CharSigned bool

	// FrameRecord is where the caller's frame pointer, and after it the return
	// address, lie relative to the frame pointer.
	FrameRecord int64

	Syscall SyscallABI
	Signal  SignalABI

	tls       tlsLayout
	registers func() *registerFile
}

// StackAlign is the alignment of SP at a call, on every supported CPU.
const StackAlign = 16

// SyscallABI tells how a Linux system call is made.
type SyscallABI struct {
	Instr  []byte
	Number Reg
	Args   []Reg
	Result Reg

	// The numbers of the calls that a debugger makes or recognizes.
	Mmap, Mprotect, Munmap, Futex uint64
}

// SignalABI tells what Linux puts on the stack for a signal handler.
type SignalABI struct {
	// Trampoline is the code that a handler returns to.
	Trampoline []byte
	// Registers are saved in this order, from Offset bytes above the trampoline's SP.
	Registers []Reg
	Offset    int64
}

// StripAuthentication removes the code that AArch64 may sign a return address with.
func StripAuthentication(addr uint64) uint64 { return addr & (1<<48 - 1) }

// CPUs lists every supported CPU.
func CPUs() []*CPU { return []*CPU{X86_64, AArch64, RISCV64} }

// ByMachine returns the CPU of an ELF file, or nil.
func ByMachine(m elf.Machine) *CPU {
	for _, cpu := range CPUs() {
		if cpu.Machine == m {
			return cpu
		}
	}
	return nil
}

// ByName returns the CPU that a triple or a target description names, or nil.
func ByName(name string) *CPU {
	switch name = strings.ToLower(name); {
	case strings.HasPrefix(name, "x86_64"), strings.HasPrefix(name, "i386:x86-64"), name == "amd64":
		return X86_64
	case strings.HasPrefix(name, "aarch64"), strings.HasPrefix(name, "arm64"):
		return AArch64
	case strings.HasPrefix(name, "riscv64"), name == "riscv:rv64":
		return RISCV64
	}
	return nil
}

func (c *CPU) String() string { return c.Name }

// tlsLayout places thread-local storage around the thread pointer.
type tlsLayout struct {
	below   bool   // static blocks end at the thread pointer ("variant II")
	tcbSize uint64 // gap between the thread pointer and the first block above it
	dtvSlot int64  // where the pointer to the dynamic thread vector is kept
}

// ExecutableTLS returns the offset from the thread pointer to the main
// program's TLS block, given the address, size and alignment of its PT_TLS.
func (c *CPU) ExecutableTLS(vaddr, size, align uint64) int64 {
	align = max(align, 1)
	if c.tls.below {
		return -int64(size + (-vaddr-size)&(align-1))
	}
	return int64(c.tls.tcbSize + (vaddr-c.tls.tcbSize)&(align-1))
}

// DTVSlot returns the offset from the thread pointer to glibc's pointer to the
// dynamic thread vector, which holds the address of each module's TLS block.
func (c *CPU) DTVSlot() int64 { return c.tls.dtvSlot }
