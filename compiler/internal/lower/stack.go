package lower

import (
	"github.com/dbg/dbg/compiler/internal/helpers"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// maxFixedSlots is how many bytes of slots a prologue reserves. With the spill
// slots they are meant to stay within a page, which is all that guards a thread's stack.
const maxFixedSlots = 3 << 10

// lowerStack has every dynamic allocation first touch its pages in order. So
// running out of stack faults, and overwrites nothing beyond it.
func (l *lowering) lowerStack() {
	l.moveLargeSlots()
	l.rewrite(func(v *ir.Value) *ir.Value {
		if v.Op == ir.OpAlloca {
			l.callSymbol(helpers.ProbeStack(l.module), v.Args[0], l.int(ir.I64, int64(v.Align)))
		}
		l.Dynamic = l.Dynamic || v.Op == ir.OpAlloca || v.Op == ir.OpStackRestore
		return v
	})
}

// moveLargeSlots puts the slots that are too large or too aligned for the prologue in one dynamic allocation.
func (l *lowering) moveLargeSlots() {
	offsets := make(map[*ir.Value]int64)
	room, size, align := int64(maxFixedSlots), int64(0), int32(0)
	for _, slot := range l.f.Slots {
		if slot.Align <= arch.StackAlign && slot.SlotSize() <= room {
			room -= slot.SlotSize()
			continue
		}
		offsets[slot] = size + -size&int64(slot.Align-1)
		size, align = offsets[slot]+slot.SlotSize(), max(align, slot.Align)
	}
	if len(offsets) == 0 {
		return
	}
	area := l.f.NewValue(ir.OpAlloca, ir.Ptr, l.int(ir.I64, size))
	area.Align = align
	// Each use gets its own sum, which takes no register for long.
	l.rewrite(func(v *ir.Value) *ir.Value {
		for i, a := range v.Args {
			if offset, moved := offsets[a]; moved && v.Op != ir.OpPhi {
				v.Args[i] = l.offset(area, offset)
			}
		}
		return v
	})
	l.atStart(l.f.Entry(), func() {
		l.keep(area)
		for _, slot := range l.f.Slots {
			if offset, moved := offsets[slot]; moved { // for the phis
				l.replace(slot, l.offset(area, offset))
			}
		}
	})
}

// expandAlloca moves the stack pointer, and leaves room for outgoing arguments below the new object.
func (l *lowering) expandAlloca(v *ir.Value) *ir.Value {
	top := l.binary(ir.OpSub, l.emit(ir.OpStackSave, ir.Ptr), v.Args[0])
	addr := l.binaryInt(ir.OpAnd, top, -int64(max(v.Align, arch.StackAlign)))
	l.emit(ir.OpStackRestore, ir.Void, l.offset(addr, -l.OutgoingSize))
	return addr
}
