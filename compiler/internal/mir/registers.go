package mir

import (
	"slices"

	"github.com/dbg/dbg/internal/arch"
)

// Registers describes a CPU's registers to the shared parts of the back end.
type Registers struct {
	CPU *arch.CPU
	// Order lists, for each class, the registers to allocate, best first.
	Order [NumClasses][]Reg
	// CallerSaved is what a call changes. A function saves any other register that it writes.
	CallerSaved RegSet
	SP, FP      Reg
	// Link takes the return address of a call, where that is not pushed.
	Link Reg
	// TailCallee holds the target of an indirect tail call.
	TailCallee Reg
	// TableScratch is what a jump through a table changes.
	TableScratch RegSet
	// Reserved is never allocated: the encoder may change it at any time.
	Reserved RegSet
	// IntDWARF gives the DWARF numbers of the integer registers, where they
	// differ from the encoded ones. FloatDWARF is that of Float0.
	IntDWARF   []arch.Reg
	FloatDWARF arch.Reg
}

// ToDWARF returns the DWARF number of a physical register.
func (rs *Registers) ToDWARF(r Reg) arch.Reg {
	switch {
	case r.IsFloat():
		return rs.FloatDWARF + arch.Reg(r.Num())
	case rs.IntDWARF != nil:
		return rs.IntDWARF[r.Num()]
	}
	return arch.Reg(r.Num())
}

// FromDWARF is the inverse of ToDWARF.
func (rs *Registers) FromDWARF(r arch.Reg) Reg {
	if r >= rs.FloatDWARF {
		return Float0 + Reg(r-rs.FloatDWARF)
	}
	for i, d := range rs.IntDWARF {
		if d == r {
			return Int0 + Reg(i)
		}
	}
	return Int0 + Reg(r)
}

// OrderWithoutFP returns Order for a function that needs its frame pointer.
func (rs *Registers) OrderWithoutFP() [NumClasses][]Reg {
	order := rs.Order
	order[Int] = slices.DeleteFunc(slices.Clone(order[Int]), func(r Reg) bool { return r == rs.FP })
	return order
}
