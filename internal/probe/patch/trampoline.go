package patch

import (
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
)

// A trampoline keeps the program's registers in a block on the stack, at these
// offsets, and passes the block's address to the functions that it calls.
const (
	generalSlots = 0      // 8 bytes each, by DWARF number; the stack pointer's too
	vectorSlots  = 32 * 8 // 16 bytes each
	otherSlots   = vectorSlots + 32*16

	// ThreadPointerSlot holds the thread pointer, if Needs asks for it.
	ThreadPointerSlot = otherSlots
	// SpareSlot is a word for the called functions' own use.
	SpareSlot = otherSlots + 8

	flagsSlot   = otherSlots + 16
	statusSlot  = otherSlots + 24 // the floating-point status
	outcomeSlot = otherSlots + 32
	// BlockSize is the size of the block.
	BlockSize = otherSlots + 48
)

// Slot returns where in the block a register is kept, and whether it can be.
func Slot(cpu *arch.CPU, r arch.Reg) (int64, bool) {
	generals, first, vectors := arch.Reg(16), arch.XMM0, arch.Reg(16)
	if cpu == arch.AArch64 {
		generals, first, vectors = 32, arch.V0, 32
	}
	switch {
	case r >= 0 && r < generals:
		return generalSlots + 8*int64(r), true
	case r >= first && r < first+vectors:
		return vectorSlots + 16*int64(r-first), true
	}
	return 0, false
}

// Needs says what a trampoline has to do.
type Needs struct {
	// Functions are called in turn until one returns an outcome other than
	// zero, which must be below OutcomeLimit. They follow the C convention.
	Functions []uint64
	// Registers are those that the functions read from the block, or change.
	Registers []arch.Reg
	// Everything saves all that a call may change, vector and x87 state included.
	Everything bool
	// XSave says that the x86-64 CPU has the instruction of that name.
	XSave         bool
	ThreadPointer bool
	// TrapMargin is how many bytes to leave unused on each side of the trap.
	TrapMargin int
}

// OutcomeLimit is added to an outcome for each function that came before.
const OutcomeLimit = 4

// A Trampoline is the code that a patch leads to. It saves registers, calls the
// functions, restores the registers, runs the moved instructions and jumps back.
type Trampoline struct {
	program.Range
	Code []byte
	// Jumps are the changes to the program's code, in the order to make them.
	Jumps []Edit
	// Trap is a no-op on which to set a breakpoint. A thread gets there with an
	// outcome other than zero in the result register, and its registers still saved.
	Trap uint64
	// Resume is the copy of the site's own instruction.
	Resume uint64
	// Saved lists the general registers that are kept in the block.
	Saved []arch.Reg

	states []State
}

// An Edit is bytes to write at an address.
type Edit struct {
	Addr  uint64
	Bytes []byte
}

// A Phase is how far a thread in a trampoline has got.
type Phase uint8

// The phases.
const (
	Saving  Phase = iota // no register but the stack pointer has changed
	Testing              // the general registers are in the block, and the flags are as they were
	Calling              // the flags are in the block too
	// Moved means that the thread is as it would be at Origin, which it has yet to run.
	Moved
	// Moving means that it is part of the way through the instruction at Origin.
	Moving
)

// A State describes a thread at an address in a trampoline.
type State struct {
	Phase Phase
	// Origin is the address in the program that the thread stands for.
	Origin uint64
	// The program's own stack pointer is Base plus Offset. From Testing to Calling, the block is at Base.
	Base   arch.Reg
	Offset uint64

	addr uint64
}

// StateAt describes a thread that is about to run the instruction at pc.
func (t *Trampoline) StateAt(pc uint64) State {
	i := slices.IndexFunc(t.states, func(s State) bool { return s.addr > pc })
	if i < 0 {
		i = len(t.states)
	}
	s := t.states[i-1]
	if s.Phase == Moved && s.addr != pc {
		s.Phase = Moving
	}
	return s
}

// A builder assembles a trampoline.
type builder struct {
	Trampoline
	cpu     *arch.CPU
	plan    *Plan
	needs   Needs
	vectors []arch.Reg
	err     error
}

// Build assembles the trampoline for a plan, to be placed at base. Its size does not depend on base.
func Build(cpu *arch.CPU, plan *Plan, needs Needs, base uint64) (*Trampoline, error) {
	b := &builder{cpu: cpu, plan: plan, needs: needs}
	b.Low = base
	if cpu == arch.AArch64 {
		a64Builder{b}.build()
	} else {
		x86Builder{b}.build()
	}
	if len(plan.neighbour.moved) > 0 {
		b.jumpFrom(plan.neighbour.Low, b.pc())
		b.move(plan.neighbour)
	}
	switch {
	case plan.Island == 0:
		b.jumpFrom(plan.Site, base)
	case plan.Punned:
		b.jumpFrom(plan.Island, base)
		b.Jumps = append(b.Jumps, Edit{plan.Site, []byte{0xe9}})
	default:
		b.jumpFrom(plan.Island, base)
		b.Jumps = append(b.Jumps, Edit{plan.Site, []byte{0xeb, byte(plan.Island - plan.Site - shortJump)}})
	}
	b.High = b.pc()
	return &b.Trampoline, b.err
}

func (b *builder) pc() uint64 { return b.Low + uint64(len(b.Code)) }

// state describes the code from here on.
func (b *builder) state(phase Phase, base arch.Reg, offset uint64) {
	b.states = append(b.states, State{Phase: phase, Origin: b.plan.Site, Base: base, Offset: offset, addr: b.pc()})
}

// choose sorts out the registers to save: those asked for, and the trampoline's own.
func (b *builder) choose(own ...arch.Reg) {
	for _, r := range b.cpu.Registers() {
		offset, ok := Slot(b.cpu, r.DWARF)
		isVector := offset >= vectorSlots
		// AArch64 has no instruction to save its vectors, and callees keep only half of some.
		// On x86-64 the stub may abandon a call, which then restores nothing.
		volatile := !isVector && (b.cpu == arch.X86_64 || !b.cpu.IsCalleeSaved(r.DWARF)) || isVector && b.cpu == arch.AArch64
		switch {
		case !ok, r.DWARF == b.cpu.SP:
		case !slices.Contains(own, r.DWARF) && !slices.Contains(b.needs.Registers, r.DWARF) && !(b.needs.Everything && volatile):
		case isVector:
			b.vectors = append(b.vectors, r.DWARF)
		default:
			b.Saved = append(b.Saved, r.DWARF)
		}
	}
}

func (b *builder) slot(r arch.Reg) int64 {
	offset, _ := Slot(b.cpu, r)
	return offset
}

// move copies a run, and jumps back to its end.
func (b *builder) move(r run) {
	at := func(origin uint64) {
		b.states = append(b.states, State{Phase: Moved, Origin: origin, Base: b.cpu.SP, addr: b.pc()})
	}
	for _, in := range r.moved {
		at(in.addr)
		code, err := asm.Move(b.cpu, in.code, in.addr, b.pc())
		b.Code = append(b.Code, code...)
		b.fail(err)
	}
	if last := r.moved[len(r.moved)-1]; !last.endsFlow() && last.Flow != asm.Call {
		at(last.end())
		b.jump(last.end())
	}
}

// trap emits the place where a thread stops for the debugger. With none there, it goes on to restore.
func (b *builder) trap(land func(), nop []byte, restore uint64, frame uint64) {
	margin := make([]byte, b.needs.TrapMargin)
	b.Code = append(b.Code, margin...)
	land()
	b.state(Calling, b.cpu.SP, frame)
	b.Trap = b.pc()
	b.Code = append(b.Code, nop...)
	b.jump(restore)
	b.Code = append(b.Code, margin...)
}

func (b *builder) jump(target uint64) {
	code, err := asm.AppendJump(nil, b.cpu, b.pc(), target)
	b.Code = append(b.Code, code...)
	b.fail(err)
}

func (b *builder) jumpFrom(addr, target uint64) {
	code, err := asm.AppendJump(nil, b.cpu, addr, target)
	b.Jumps = append(b.Jumps, Edit{addr, code})
	b.fail(err)
}

func (b *builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// RestoreFlags returns the flags register as it was at the site, given its value now and the block.
func RestoreFlags(cpu *arch.CPU, now uint64, block []byte) uint64 {
	saved := block[flagsSlot:]
	if cpu == arch.AArch64 {
		return now&^0xf0000000 | uint64(saved[3]&0xf0)<<24
	}
	const lahf, overflow = 0xd5, 1 << 11
	return now&^(lahf|overflow) | uint64(saved[1]&lahf) | uint64(saved[0]&1)*overflow
}
