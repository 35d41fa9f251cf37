package lower

import (
	"github.com/dbg/dbg/internal/abi"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// The fields of va_list on x86-64 and on AArch64. On RISC-V it is a pointer.
const (
	sysvGPOffset, sysvFPOffset, sysvOverflow, sysvSaveArea           = 0, 4, 8, 16
	aapcsStack, aapcsGRTop, aapcsVRTop, aapcsGROffset, aapcsVROffset = 0, 8, 16, 24, 28
)

// The register save area has the integer argument registers, then the vector ones.
const (
	vectorArgs = 8
	vectorSize = 16
)

func (l *lowering) intSaveSize() int64 { return int64(len(l.CPU.Args)) * arch.WordSize }

func (l *lowering) lowerVarargs() {
	l.rewrite(func(v *ir.Value) *ir.Value {
		switch v.Op {
		case ir.OpVaStart:
			l.vaStart(v.Args[0])
			return nil
		case ir.OpVaArg:
			return l.vaArg(v)
		}
		return v
	})
}

// saveArgumentRegisters fills the save area, if the function has one.
func (l *lowering) saveArgumentRegisters() {
	if l.saveArea == nil {
		return
	}
	var values []*ir.Value
	var offsets []int64
	base := int64(0)
	if l.CPU == arch.RISCV64 {
		base = -l.intSaveSize()
	}
	for i := l.layout.IntRegs; i < len(l.CPU.Args); i++ {
		values, offsets = append(values, l.readReg(ir.I64, l.CPU.Args[i])), append(offsets, base+int64(i)*arch.WordSize)
	}
	for i := l.layout.FloatRegs; i < vectorArgs && l.CPU != arch.RISCV64; i++ {
		first := arch.V0
		if l.CPU == arch.X86_64 {
			first = arch.XMM0
		}
		values = append(values, l.readReg(ir.Vector(ir.I64, 2), first+arch.Reg(i)))
		offsets = append(offsets, l.intSaveSize()+int64(i)*vectorSize)
	}
	for i, x := range values {
		l.store(l.saveArea, offsets[i], x)
	}
}

func (l *lowering) vaStart(list *ir.Value) {
	ints, floats := int64(l.layout.IntRegs)*arch.WordSize, int64(l.layout.FloatRegs)*vectorSize
	if l.CPU == arch.RISCV64 {
		l.saveArea, l.VarargSize = l.Incoming, l.intSaveSize()
		l.store(list, 0, l.offset(l.Incoming, l.layout.StackSize+ints-l.intSaveSize()))
		return
	}
	size := l.intSaveSize() + vectorArgs*vectorSize
	if l.saveArea == nil {
		l.saveArea = l.f.NewSlot(size, vectorSize)
	}
	stack := l.offset(l.Incoming, l.layout.StackSize)
	if l.CPU == arch.X86_64 {
		l.store(list, sysvGPOffset, l.int(ir.I32, ints))
		l.store(list, sysvFPOffset, l.int(ir.I32, l.intSaveSize()+floats))
		l.store(list, sysvOverflow, stack)
		l.store(list, sysvSaveArea, l.saveArea)
		return
	}
	l.store(list, aapcsStack, stack)
	l.store(list, aapcsGRTop, l.offset(l.saveArea, l.intSaveSize()))
	l.store(list, aapcsVRTop, l.offset(l.saveArea, size))
	l.store(list, aapcsGROffset, l.int(ir.I32, ints-l.intSaveSize()))
	l.store(list, aapcsVROffset, l.int(ir.I32, floats-vectorArgs*vectorSize))
}

// A fetched is a run of an argument's bytes, and the address to read them at.
type fetched struct {
	arch.Piece
	addr *ir.Value
}

// vaArg fetches an argument without branching: it selects between addresses.
func (l *lowering) vaArg(v *ir.Value) *ir.Value {
	p, list := ir.Param{Type: v.Type, Shape: v.Shape()}, v.Args[0]
	shape := shapeOf(p)
	if shape.Size == 0 {
		return nil
	}
	alone := l.CPU.LayOutCall(abi.Shape{}, []abi.Shape{shape}, 0)
	passed := shape
	if alone.Args[0].Indirect {
		passed = shapeOf(ir.Param{Type: ir.Ptr})
	}
	if l.CPU == arch.AArch64 {
		passed.Align = min(passed.NaturalAlign(), arch.StackAlign)
	}
	var parts []fetched
	switch {
	case l.CPU == arch.RISCV64:
		parts = []fetched{{arch.Piece{Size: passed.Size}, l.popStack(list, 0, passed, nil)}}
	case l.CPU == arch.AArch64:
		parts = l.aapcsArg(list, passed, alone)
	case alone.StackSize > 0:
		parts = []fetched{{arch.Piece{Size: passed.Size}, l.popStack(list, sysvOverflow, passed, nil)}}
	default:
		parts = l.sysvArg(list, passed, alone)
	}
	if alone.Args[0].Indirect {
		parts[0] = fetched{arch.Piece{Size: shape.Size}, l.load(ir.Ptr, parts[0].addr, 0)}
	}
	if p.Shape == nil { // even two registers' worth is contiguous
		return l.load(v.Type, parts[0].addr, 0)
	}
	for _, part := range parts {
		l.emit(ir.OpMemcpy, ir.Void, l.offset(v.Args[1], part.Offset), part.addr, l.int(ir.I64, part.Size))
	}
	return nil
}

// popStack returns the address of the next argument on the stack, and moves
// the list's pointer past it unless the condition holds.
func (l *lowering) popStack(list *ir.Value, field int64, s abi.Shape, unless *ir.Value) *ir.Value {
	old := l.load(ir.Ptr, list, field)
	addr := old
	if s.Align > arch.WordSize {
		addr = l.alignUp(old, s.Align)
	}
	next := l.offset(addr, (s.Size+arch.WordSize-1)&^(arch.WordSize-1))
	if unless != nil {
		next = l.choose(unless, old, next)
	}
	l.store(list, field, next)
	return addr
}

func (l *lowering) sysvArg(list *ir.Value, s abi.Shape, alone *arch.CallLayout) []fetched {
	ints, floats := int64(alone.IntRegs)*arch.WordSize, int64(alone.FloatRegs)*vectorSize
	gp, fp := l.load(ir.I32, list, sysvGPOffset), l.load(ir.I32, list, sysvFPOffset)
	fits := l.binary(ir.OpAnd, l.cmpInt(ir.ULe, gp, l.intSaveSize()-ints),
		l.cmpInt(ir.ULe, fp, l.intSaveSize()+vectorArgs*vectorSize-floats))
	l.store(list, sysvGPOffset, l.choose(fits, l.offset(gp, ints), gp))
	l.store(list, sysvFPOffset, l.choose(fits, l.offset(fp, floats), fp))
	stack, area := l.popStack(list, sysvOverflow, s, fits), l.load(ir.Ptr, list, sysvSaveArea)
	var parts []fetched
	for _, piece := range alone.Args[0].Pieces {
		next, step := &gp, int64(arch.WordSize)
		if piece.Reg >= arch.XMM0 {
			next, step = &fp, vectorSize
		}
		saved := l.binary(ir.OpAdd, area, l.resize(ir.I64, *next, false))
		parts = append(parts, fetched{piece, l.choose(fits, saved, l.offset(stack, piece.Offset))})
		*next = l.offset(*next, step)
	}
	return parts
}

func (l *lowering) aapcsArg(list *ir.Value, s abi.Shape, alone *arch.CallLayout) []fetched {
	pieces := alone.Args[0].Pieces
	field, top, step := int64(aapcsGROffset), int64(aapcsGRTop), int64(arch.WordSize)
	if alone.FloatRegs > 0 {
		field, top, step = aapcsVROffset, aapcsVRTop, vectorSize
	}
	at := l.load(ir.I32, list, field)
	if s.Align > step {
		at = l.alignUp(at, vectorSize)
	}
	next := l.offset(at, step*int64(len(pieces)))
	fits := l.cmpInt(ir.SLe, next, 0)
	l.store(list, field, l.binaryInt(ir.OpSMin, next, 0))
	stack := l.popStack(list, aapcsStack, s, fits)
	saved := l.binary(ir.OpAdd, l.load(ir.Ptr, list, top), l.resize(ir.I64, at, true))
	var parts []fetched
	for i, piece := range pieces {
		parts = append(parts, fetched{piece, l.choose(fits, l.offset(saved, step*int64(i)), l.offset(stack, piece.Offset))})
	}
	return parts
}
