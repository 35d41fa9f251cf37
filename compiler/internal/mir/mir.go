// Package mir is the machine IR: a CPU's instructions over virtual registers,
// in a form that the register allocator reads without knowing the CPU.
//
// It is not in SSA form. Every block ends in one terminator, which writes no
// virtual register, and no edge leads from a block with several successors to
// one with several predecessors. A physical register is live only within a
// block, or from the block's start. A Func belongs to one goroutine.
package mir

import (
	"iter"
	"math/bits"

	"github.com/dbg/dbg/internal/ir"
)

// A Reg is a physical or a virtual register. The zero Reg is none.
type Reg int32

// Physical registers come in two banks of 32, numbered as instructions encode them.
const (
	Int0         Reg = 64
	Float0           = Int0 + 32
	FirstVirtual     = Float0 + 32
)

func (r Reg) IsVirtual() bool { return r >= FirstVirtual }

// IsFloat reports whether a physical register is a floating-point or vector one.
func (r Reg) IsFloat() bool { return r >= Float0 }

// Num returns a physical register's number within its bank.
func (r Reg) Num() uint8 { return uint8(r & 31) }

// A RegSet is a set of physical registers.
type RegSet uint64

// Set makes a RegSet.
func Set(regs ...Reg) RegSet {
	var s RegSet
	for _, r := range regs {
		s |= 1 << (r - Int0)
	}
	return s
}

// Span returns the registers from first to last.
func Span(first, last Reg) []Reg {
	regs := make([]Reg, 0, last-first+1)
	for r := first; r <= last; r++ {
		regs = append(regs, r)
	}
	return regs
}

func (s RegSet) Has(r Reg) bool { return s>>(r-Int0)&1 != 0 }
func (s RegSet) Len() int       { return bits.OnesCount64(uint64(s)) }

// All yields the registers in ascending order.
func (s RegSet) All() iter.Seq[Reg] {
	return func(yield func(Reg) bool) {
		for ; s != 0 && yield(Int0+Reg(bits.TrailingZeros64(uint64(s)))); s &= s - 1 {
		}
	}
}

// A Class is the kind of value that a virtual register holds.
type Class uint8

const (
	Int Class = iota
	Float
	Vec128
	Vec256
	NumClasses
)

// Size returns the bytes that a spill slot of the class takes.
func (c Class) Size() uint8 { return [...]uint8{8, 8, 16, 32}[c] }

// An Op is an opcode. Each CPU numbers its own from FirstTargetOp.
type Op uint16

// The operations that every CPU has.
const (
	Nop      Op = iota
	Copy        // Dst = Src[0], of Size bytes
	Load        // Dst = Size bytes at the address, zero-extended
	Store       // Size bytes at the address = Src[0]
	Const       // Dst = Imm
	Pooled      // Dst = the first Size bytes of Pool[Ref]
	Address     // Dst = the address
	Symbol      // Dst = the address of Symbols[Ref]
	Jump        // to Succs[0]
	Call        // of Src[0], or else Symbols[Ref]; as a terminator, it unwinds to Succs[1]
	TailCall    // the same in place of a return
	Return
	Table        // to Succs[Tables[Ref][Src[0]]]
	Trap         // raises SIGILL, for Failures[Ref]; given Src[0], only if that is zero
	ExchangePair // a 16-byte compare-and-swap, in the registers that package lower chose
	FirstTargetOp
)

// Flags say how an instruction treats its operands.
type Flags uint8

const (
	// ReadsDst means that Dst is an input too.
	ReadsDst Flags = 1 << iota
	// EarlyDst means that Dst is written while the sources are still needed.
	EarlyDst
	// Remat means that the instruction has no inputs and is as cheap as a reload.
	Remat
	// KeepsFlags forbids an encoding that changes the condition codes.
	KeepsFlags
	// Memory means that the operand in Src[1] is an address, where either is allowed.
	Memory
)

// An Inst is one instruction. An address, where there is one, is the sum of
// Src[1] or Slot, Src[2]<<Scale, and Disp.
type Inst struct {
	Op    Op
	Size  uint8 // of the operands, in bytes
	Aux   uint8 // a condition, or what else the opcode needs
	Scale uint8
	Flags Flags
	Code  uint32 // the encoding, in the CPU's own terms, for the Ops that stand for many
	Line  int32
	Dst   Reg
	Src   [3]Reg
	Slot  SlotID
	Disp  int32
	Ref   int32
	Imm   int64
	// Uses and Clobbers are the physical registers read and written besides the operands.
	Uses, Clobbers RegSet
}

// A Block is a basic block. A conditional branch is taken to Succs[0].
type Block struct {
	Index        int // in Func.Blocks
	Insts        []Inst
	Preds, Succs []*Block
	Freq         float32  // estimated runs for each call of the function
	Loop         *Loop    // the innermost one, or nil
	Cold         bool     // belongs out of line
	Landing      *Landing // set if the unwinder enters here
}

// A Landing says which exceptions enter a block: those that match Count
// entries of the function's type table from First on, or any for a Cleanup.
type Landing struct {
	First, Count int
	Cleanup      bool
}

// A Loop is a run of consecutive blocks that starts with the loop's header.
type Loop struct {
	First, Last *Block
	Parent      *Loop
	Innermost   bool
}

// A SlotID names a place in the frame. Zero is none.
type SlotID int32

// The slots that every function has.
const (
	Incoming SlotID = 1 + iota // the arguments on the caller's stack
	Outgoing                   // the arguments of calls, at the stack pointer
	firstSlot
)

// A Slot is an object in the frame.
type Slot struct {
	Size, Align int64
	Offset      int64 // set when the frame is laid out
}

// A Func is a function. Blocks[0] is its entry, and has no predecessor.
type Func struct {
	Blocks   []*Block
	Classes  []Class // of each virtual register
	Slots    []Slot
	Tables   [][]int32
	Pool     [][32]byte
	Symbols  []*ir.Symbol
	Failures []Failure
	// Written is the physical registers that the code changes, known after allocation.
	Written RegSet
}

// A Failure is the message of an error exit, whose operands are in the first argument registers.
type Failure struct {
	Message string
	Args    int
}

// NewReg makes a virtual register.
func (f *Func) NewReg(c Class) Reg {
	f.Classes = append(f.Classes, c)
	return FirstVirtual + Reg(len(f.Classes)-1)
}

// ClassOf returns the class of a virtual register.
func (f *Func) ClassOf(r Reg) Class { return f.Classes[r-FirstVirtual] }

// NewSlot reserves room in the frame.
func (f *Func) NewSlot(size, align int64) SlotID {
	for len(f.Slots) < int(firstSlot) {
		f.Slots = append(f.Slots, Slot{})
	}
	f.Slots = append(f.Slots, Slot{Size: size, Align: max(align, 1)})
	return SlotID(len(f.Slots) - 1)
}

// Locals returns the slots that NewSlot made.
func (f *Func) Locals() []Slot { return f.Slots[min(len(f.Slots), int(firstSlot)):] }
