package arch

import "github.com/dbg/dbg/internal/abi"

// sysvClass is the class of an eightbyte (System V x86-64 psABI, 3.2.3).
type sysvClass uint8

const (
	sysvNone sysvClass = iota
	sysvSSEUp
	sysvSSE
	sysvX87
	sysvX87Up
	sysvInteger
	sysvMemory
)

func (a sysvClass) merge(b sysvClass) sysvClass {
	if a == b {
		return a
	}
	low, high := min(a, b), max(a, b)
	if low != sysvNone && (high == sysvX87 || high == sysvX87Up) {
		return sysvMemory
	}
	return high
}

// sysvClassify classifies each eightbyte, or reports that s goes in memory.
func sysvClassify(s abi.Shape) (classes [2]sysvClass, ok bool) {
	if s.Size > 2*WordSize || s.Indirect || s.Flexible && s.Clang {
		return classes, false
	}
	// gcc classifies one element of an empty array, unless that starts an eightbyte.
	for _, array := range s.EmptyArrays {
		switch lead, i := array.Offset%WordSize, array.Offset/WordSize; {
		case s.Clang || lead == 0 || i >= 2:
		case lead+array.Size > 2*WordSize:
			return classes, false
		case array.Class == abi.Integer:
			classes[i] = sysvInteger
		}
	}
	for _, leaf := range s.Leaves {
		if leaf.Size == 0 {
			continue
		}
		if !leaf.BitField && leaf.Offset%leaf.Size != 0 {
			return classes, false
		}
		class, upper := sysvInteger, sysvInteger
		switch leaf.Class {
		case abi.Float, abi.Vector:
			class, upper = sysvSSE, sysvSSEUp
		case abi.X87:
			class, upper = sysvX87, sysvX87Up
		}
		for i := leaf.Offset / WordSize; i*WordSize < leaf.Offset+leaf.Size && i < 2; i++ {
			classes[i], class = classes[i].merge(class), upper
		}
	}
	if classes[1] == sysvSSEUp && classes[0] != sysvSSE {
		classes[1] = sysvSSE
	}
	inMemory := classes[0] == sysvMemory || classes[1] == sysvMemory ||
		(classes[0] == sysvX87) != (classes[1] == sysvX87Up)
	return classes, !inMemory
}

// sysvRegisters places the eightbytes of s, and returns how many registers of
// each kind are then taken.
func (l *CallLayout) sysvRegisters(s abi.Shape, classes [2]sysvClass, general []Reg, ints, floats int) (int, int) {
	for i, class := range classes {
		offset := int64(i * WordSize)
		size := min(WordSize, s.Size-offset)
		switch class {
		case sysvInteger:
			l.inRegister(general[ints], offset, size)
			ints++
		case sysvSSE:
			l.inRegister(XMM0+Reg(floats), offset, size)
			floats++
		case sysvSSEUp:
			l.pieces[len(l.pieces)-1].Size += size
		}
	}
	return ints, floats
}

func (l *CallLayout) sysvResult(s abi.Shape) Place {
	const x87Bytes = 10
	classes, ok := sysvClassify(s)
	switch {
	case s.Complex && s.Leaves[0].Class == abi.X87:
		l.inRegister(ST0, 0, x87Bytes)
		l.inRegister(ST0+1, s.Size/2, x87Bytes)
	case !ok:
		l.sysvArg(addressShape)
		return l.place(0, true)
	case classes[0] == sysvX87:
		l.inRegister(ST0, 0, x87Bytes)
	default:
		l.sysvRegisters(s, classes, []Reg{RAX, RDX}, 0, 0)
	}
	return l.place(0, false)
}

func (l *CallLayout) sysvArg(s abi.Shape) {
	classes, ok := sysvClassify(s)
	ints, floats := l.IntRegs, l.FloatRegs
	for _, class := range classes {
		switch class {
		case sysvInteger:
			ints++
		case sysvSSE:
			floats++
		}
	}
	if !ok || classes[0] == sysvX87 || ints > len(X86_64.Args) || floats > 8 {
		l.onStack(0, s.Size, s.Align)
		return
	}
	l.IntRegs, l.FloatRegs = l.sysvRegisters(s, classes, X86_64.Args, l.IntRegs, l.FloatRegs)
}
