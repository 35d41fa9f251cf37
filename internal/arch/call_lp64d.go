package arch

import "github.com/dbg/dbg/internal/abi"

// lp64dRegs is how many registers of each kind carry arguments on RISC-V.
const lp64dRegs = 8

func (l *CallLayout) lp64dResult(s abi.Shape) Place {
	if s.Indirect {
		l.lp64dArg(addressShape, false)
		return l.place(0, true)
	}
	indirect := l.lp64dArg(s, false)
	if !indirect {
		l.IntRegs, l.FloatRegs = 0, 0
	}
	return l.place(0, indirect)
}

// lp64dFloats applies the hardware floating-point convention, which takes a
// value of one or two floats, or of a float and an integer, if it fits.
func (l *CallLayout) lp64dFloats(s abi.Shape) bool {
	if s.HasUnion || s.HasPointer || s.Flexible || len(s.Leaves) > 2 {
		return false
	}
	// clang looks past an empty array. gcc does so only beside one float that fills the record.
	if len(s.EmptyArrays) > 0 && !s.Clang && (len(s.Leaves) != 1 || s.Leaves[0].Size != s.Size) {
		return false
	}
	floats := 0
	for _, leaf := range s.Leaves {
		if leaf.Size > WordSize || leaf.Class == abi.Vector {
			return false
		}
		if leaf.Class == abi.Float {
			floats++
		}
	}
	if floats == 0 || l.FloatRegs+floats > lp64dRegs || l.IntRegs+len(s.Leaves)-floats > lp64dRegs {
		return false
	}
	for _, leaf := range s.Leaves {
		if leaf.Class == abi.Float {
			l.inRegister(FA0+Reg(l.FloatRegs), leaf.Offset, leaf.Size)
			l.FloatRegs++
		} else {
			l.inRegister(A0+Reg(l.IntRegs), leaf.Offset, leaf.Size)
			l.IntRegs++
		}
	}
	return true
}

func (l *CallLayout) lp64dArg(s abi.Shape, variadic bool) (indirect bool) {
	if !variadic && l.lp64dFloats(s) {
		return false
	}
	if s.Size > 2*WordSize {
		s, indirect = addressShape, true
	}
	if variadic && s.Align == 2*WordSize {
		l.IntRegs += l.IntRegs & 1
	}
	for offset := int64(0); offset < s.Size; offset += WordSize {
		if l.IntRegs == lp64dRegs {
			// The second half of a split value comes first on the stack, so it is aligned.
			l.onStack(offset, s.Size-offset, s.Align)
			break
		}
		l.inRegister(A0+Reg(l.IntRegs), offset, min(WordSize, s.Size-offset))
		l.IntRegs++
	}
	return indirect
}
