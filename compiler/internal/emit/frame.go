package emit

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/compiler/internal/lower"
	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
)

// A Frame is a function's part of the stack. Down from the CFA, which is the
// stack pointer before the call, it holds what the call pushed, RISC-V's
// variadic registers, the saved registers, the slots, and outgoing arguments.
type Frame struct {
	Saved []mir.Reg
	// Pushed, SaveSize and Size are the distances from the CFA to the stack
	// pointer on entry, once the registers are saved, and in the body.
	Pushed, SaveSize, Size int64
	// UsesFP means that the frame pointer is SaveSize below the CFA.
	UsesFP bool
	Calls  bool

	tailCalls bool
	saves     []SavedReg
}

// A SavedReg is a register that is kept at Offset from the CFA.
type SavedReg struct {
	Reg    arch.Reg
	Offset int64
}

// SaveOffset returns where Saved[i] is kept, above the stack pointer at SaveSize.
func (f *Frame) SaveOffset(i int) int64 {
	return f.SaveSize + f.saves[i+len(f.saves)-len(f.Saved)].Offset
}

// maxFrameSize keeps every offset within 32 bits.
const maxFrameSize = 1 << 29

func alignUp(n, align int64) int64 { return (n + align - 1) &^ (align - 1) }

func (e *Emitter) layOutFrame(needs *lower.Frame) error {
	regs, frame := e.machine.Registers(), &e.Frame
	for _, b := range e.f.Blocks {
		for i := range b.Insts {
			frame.Calls = frame.Calls || b.Insts[i].Op == mir.Call
			frame.tailCalls = frame.tailCalls || b.Insts[i].Op == mir.TailCall
		}
	}
	saved := e.f.Written &^ (regs.CallerSaved | regs.Reserved | mir.Set(regs.SP))
	if frame.UsesFP = needs.Dynamic; frame.UsesFP {
		saved |= mir.Set(regs.FP)
	}
	if regs.Link == 0 {
		frame.Pushed = arch.WordSize
	} else if frame.Calls {
		frame.Saved = append(frame.Saved, regs.Link)
	}
	frame.Saved = slices.AppendSeq(frame.Saved, saved.All())

	if regs.Link == 0 {
		frame.saves = append(frame.saves, SavedReg{regs.CPU.PC, -arch.WordSize})
	}
	frame.SaveSize = frame.Pushed + needs.VarargSize
	for _, r := range frame.Saved {
		frame.SaveSize += arch.WordSize
		frame.saves = append(frame.saves, SavedReg{regs.ToDWARF(r), -frame.SaveSize})
	}
	if regs.Link != 0 {
		frame.SaveSize = alignUp(frame.SaveSize, arch.StackAlign)
	}

	// Spill slots were made last, and go nearest the stack pointer, where offsets are short.
	size, locals := needs.OutgoingSize, e.f.Locals()
	for i := range slices.Backward(locals) {
		locals[i].Offset = alignUp(size, locals[i].Align)
		if size = locals[i].Offset + locals[i].Size; size > maxFrameSize || size < 0 {
			return fmt.Errorf("its variables take more than %d MiB of stack", maxFrameSize>>20)
		}
	}
	if frame.Size = frame.SaveSize; size > 0 || frame.Calls {
		frame.Size = alignUp(frame.SaveSize+size, arch.StackAlign)
	}
	return nil
}

// Base returns the base register and the displacement of an instruction's address.
func (e *Emitter) Base(in *mir.Inst) (mir.Reg, int64) {
	regs, offset := e.machine.Registers(), int64(in.Disp)
	switch in.Slot {
	case 0:
		return in.Src[1], offset
	case mir.Outgoing:
		return regs.SP, offset
	case mir.Incoming:
		offset += e.Frame.Size
	default:
		offset += e.f.Slots[in.Slot].Offset
	}
	if e.Frame.UsesFP {
		return regs.FP, offset - e.Frame.Size + e.Frame.SaveSize
	}
	return regs.SP, offset
}

// An UnwindRow says how to find the caller's frame for the code in [Low, High).
type UnwindRow struct {
	Low, High int
	// The CFA is the value of register CFA, plus CFAOffset.
	CFA       arch.Reg
	CFAOffset int64
	// Saved includes the return address, unless that is still in its register.
	Saved []SavedReg
}

// Unwind notes that from here on the CFA is at an offset from base, and that
// the first n of Frame.Saved are in the frame.
func (e *Emitter) Unwind(base mir.Reg, offset int64, n int) {
	n += len(e.Frame.saves) - len(e.Frame.Saved)
	row := UnwindRow{Low: len(e.Code), CFA: e.machine.Registers().ToDWARF(base), CFAOffset: offset, Saved: e.Frame.saves[:n:n]}
	e.endUnwind()
	if rows := e.out.Unwind; len(rows) > 0 {
		if last := rows[len(rows)-1]; last.CFA == row.CFA && last.CFAOffset == offset && len(last.Saved) == n {
			return
		}
	}
	e.out.Unwind = append(e.out.Unwind, row)
}

// BodyUnwind notes that the frame is complete from here on.
func (e *Emitter) BodyUnwind() {
	if regs := e.machine.Registers(); e.Frame.UsesFP {
		e.Unwind(regs.FP, e.Frame.SaveSize, len(e.Frame.Saved))
	} else {
		e.Unwind(regs.SP, e.Frame.Size, len(e.Frame.Saved))
	}
}

// endUnwind extends the last row to here, or drops it if it covers nothing.
func (e *Emitter) endUnwind() {
	if n := len(e.out.Unwind); n > 0 && e.out.Unwind[n-1].Low == len(e.Code) {
		e.out.Unwind = e.out.Unwind[:n-1]
	} else if n > 0 {
		e.out.Unwind[n-1].High = len(e.Code)
	}
}
