package lower

import (
	"github.com/dbg/dbg/compiler/internal/helpers"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// maxFixedSlots is how many bytes of slots a prologue reserves. With the spill
// slots they are meant to stay within a page, which is all that guards a thread's stack.
const maxFixedSlots = 3 << 10

// lowerStack makes dynamic allocations of the slots that are too large or too
// aligned for the prologue, and has every allocation first touch its pages in
// order. So running out of stack faults, and overwrites nothing beyond it.
func (l *lowering) lowerStack() {
	room := int64(maxFixedSlots)
	for _, slot := range l.f.Slots {
		if slot.Align <= arch.StackAlign && slot.SlotSize() <= room {
			room -= slot.SlotSize()
			continue
		}
		l.atStart(l.f.Entry(), func() {
			alloca := l.emit(ir.OpAlloca, ir.Ptr, l.int(ir.I64, slot.SlotSize()))
			alloca.Align = slot.Align
			l.replace(slot, alloca)
		})
	}
	l.rewrite(func(v *ir.Value) *ir.Value {
		if v.Op == ir.OpAlloca {
			l.callSymbol(helpers.ProbeStack(l.module), l.offset(v.Args[0], int64(v.Align)))
		}
		l.Dynamic = l.Dynamic || v.Op == ir.OpAlloca || v.Op == ir.OpStackRestore
		return v
	})
}

// expandAlloca moves the stack pointer, and leaves room for outgoing arguments below the new object.
func (l *lowering) expandAlloca(v *ir.Value) *ir.Value {
	top := l.binary(ir.OpSub, l.emit(ir.OpStackSave, ir.Ptr), v.Args[0])
	addr := l.binaryInt(ir.OpAnd, top, -int64(max(v.Align, arch.StackAlign)))
	l.emit(ir.OpStackRestore, ir.Void, l.offset(addr, -l.OutgoingSize))
	return addr
}
