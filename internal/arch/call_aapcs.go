package arch

import "github.com/dbg/dbg/internal/abi"

// aapcsRegs is how many registers of each kind carry arguments on AArch64.
const aapcsRegs = 8

// homogeneous returns the member count of a value made of one to four floats
// or short vectors of one size, or else zero (AAPCS64, 5.9.5).
func homogeneous(s abi.Shape) int {
	if len(s.Leaves) == 0 || s.Indirect || s.Flexible || len(s.EmptyArrays) > 0 {
		return 0
	}
	first, covered := s.Leaves[0], 0
	if first.Class != abi.Float && (first.Class != abi.Vector || first.Size != 8 && first.Size != 16) {
		return 0
	}
	for _, leaf := range s.Leaves {
		if leaf.Class != first.Class || leaf.Size != first.Size || leaf.Offset%leaf.Size != 0 {
			return 0
		}
		covered |= 1 << (leaf.Offset / leaf.Size)
	}
	if n := int(s.Size / first.Size); n <= 4 && covered == 1<<n-1 {
		return n
	}
	return 0
}

func (l *CallLayout) aapcsResult(s abi.Shape) Place {
	if s.Indirect || s.Size > 2*WordSize && homogeneous(s) == 0 {
		l.inRegister(X0+8, 0, WordSize)
		return l.place(0, true)
	}
	l.aapcsArg(s)
	l.IntRegs, l.FloatRegs = 0, 0
	return l.place(0, false)
}

func (l *CallLayout) aapcsArg(s abi.Shape) (indirect bool) {
	s.Align = min(s.NaturalAlign(), StackAlign)
	if n := homogeneous(s); n > 0 {
		if l.FloatRegs+n > aapcsRegs {
			l.FloatRegs = aapcsRegs
			l.onStack(0, s.Size, s.Align)
			return false
		}
		size := s.Leaves[0].Size
		for offset := int64(0); offset < s.Size; offset += size {
			l.inRegister(V0+Reg(l.FloatRegs), offset, size)
			l.FloatRegs++
		}
		return false
	}
	if s.Size > 2*WordSize {
		s, indirect = addressShape, true
	}
	if s.Align == 2*WordSize {
		l.IntRegs += l.IntRegs & 1
	}
	if l.IntRegs+words(s.Size) > aapcsRegs {
		l.IntRegs = aapcsRegs
		l.onStack(0, s.Size, s.Align)
		return indirect
	}
	for offset := int64(0); offset < s.Size; offset += WordSize {
		l.inRegister(X0+Reg(l.IntRegs), offset, min(WordSize, s.Size-offset))
		l.IntRegs++
	}
	return indirect
}
