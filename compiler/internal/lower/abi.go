package lower

import (
	"slices"

	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/abi"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// A Transfer is the Aux of a lowered call or return.
type Transfer struct {
	// Regs has a register for each operand, after the callee if there is one.
	Regs []arch.Reg
	// Tail marks an OpReturn that has a callee, and leaves by jumping to it.
	Tail bool
	// Landing describes an OpInvoke's unwind successor.
	Landing *mir.Landing
}

// IncomingReg returns the register that an OpParam in a block reads.
func IncomingReg(v *ir.Value) arch.Reg { return arch.Reg(v.Bits.Lo) }

func (l *lowering) readReg(t ir.Type, r arch.Reg) *ir.Value {
	v := l.f.NewValue(ir.OpParam, t)
	v.Bits.Lo = uint64(r)
	return l.keep(v)
}

var scalarLeaves = [...][1]abi.Leaf{
	ir.I8: {{Size: 1}}, ir.I16: {{Size: 2}}, ir.I32: {{Size: 4}}, ir.I64: {{Size: 8}}, ir.I128: {{Size: 16}},
	ir.F32: {{Size: 4, Class: abi.Float}}, ir.F64: {{Size: 8, Class: abi.Float}},
	ir.F80: {{Size: 16, Class: abi.X87}}, ir.F128: {{Size: 16, Class: abi.Float}},
}

func shapeOf(p ir.Param) abi.Shape {
	switch {
	case p.Shape != nil:
		return *p.Shape
	case p.Type.IsVector():
		size := int64(p.Type.Size())
		return abi.Shape{Size: size, Align: size, Scalar: true, Leaves: []abi.Leaf{{Size: size, Class: abi.Vector}}}
	}
	leaves := scalarLeaves[p.Type][:]
	return abi.Shape{Size: leaves[0].Size, Align: leaves[0].Size, Scalar: true, Leaves: leaves}
}

func (l *lowering) layOut(sig *ir.Signature) *arch.CallLayout {
	shapes := make([]abi.Shape, 0, 8)
	for _, p := range sig.Params {
		shapes = append(shapes, shapeOf(p))
	}
	fixed := len(shapes)
	if sig.Variadic && sig != l.f.Sig {
		fixed = sig.Fixed
	}
	return l.CPU.LayOutCall(shapeOf(sig.Result), shapes, fixed)
}

// inMemory reports whether a value is taken apart, and put together, in memory.
func inMemory(p ir.Param) bool { return p.Shape != nil || isWide(p.Type) }

func (l *lowering) temporary(p ir.Param) *ir.Value {
	s := shapeOf(p)
	return l.f.NewSlot(s.Size, int(max(s.Align, arch.WordSize)))
}

// addressOf returns the address of an aggregate, or of a copy of a wide scalar.
func (l *lowering) addressOf(p ir.Param, x *ir.Value) *ir.Value {
	if p.Shape != nil {
		return x
	}
	slot := l.temporary(p)
	l.store(slot, 0, x)
	return slot
}

// valueAt is the inverse of addressOf.
func (l *lowering) valueAt(p ir.Param, addr *ir.Value) *ir.Value {
	if p.Shape != nil {
		return addr
	}
	return l.load(p.Type, addr, 0)
}

// widened extends a small integer as the convention asks.
func (l *lowering) widened(p ir.Param, x *ir.Value) *ir.Value {
	if x.Type == ir.I8 || x.Type == ir.I16 {
		return l.resize(ir.I32, x, p.Ext == ir.SignExt)
	}
	return x
}

// pieceType returns the type that a piece has in its register.
func (l *lowering) pieceType(p arch.Piece) ir.Type {
	switch float := l.CPU.ByDWARF(p.Reg).Class != arch.Integer; {
	case !float && p.Size == 4:
		return ir.I32
	case !float:
		return ir.I64
	case p.Size == 4:
		return ir.F32
	case p.Size == 10:
		return ir.F80
	case p.Size > arch.WordSize:
		return ir.Vector(ir.I64, 2)
	}
	return ir.F64
}

// loadPiece reads a piece of the value at addr, and no byte beyond it.
func (l *lowering) loadPiece(addr *ir.Value, p arch.Piece) *ir.Value {
	t := l.pieceType(p)
	if int64(t.Size()) == p.Size {
		return l.load(t, addr, p.Offset)
	}
	x := l.int(ir.I64, 0)
	for done, n := int64(0), int64(4); n > 0; n /= 2 {
		if p.Size&n != 0 {
			part := l.resize(ir.I64, l.load(ir.Int(int(n)), addr, p.Offset+done), false)
			x = l.binary(ir.OpOr, x, l.binaryInt(ir.OpShl, part, 8*done))
			done += n
		}
	}
	if t != ir.I64 {
		return l.emit(ir.OpBitcast, t, x)
	}
	return x
}

func (l *lowering) storePiece(addr *ir.Value, p arch.Piece, x *ir.Value) {
	if int64(x.Type.Size()) == p.Size {
		l.store(addr, p.Offset, x)
		return
	}
	if x.Type != ir.I64 {
		x = l.emit(ir.OpBitcast, ir.I64, x)
	}
	for done, n := int64(0), int64(4); n > 0; n /= 2 {
		if p.Size&n != 0 {
			l.store(addr, p.Offset+done, l.resize(ir.Int(int(n)), l.binaryInt(ir.OpLShr, x, 8*done), false))
			done += n
		}
	}
}

// readPlace reads the registers of a place, and gives nil for a piece on the stack.
func (l *lowering) readPlace(p ir.Param, place arch.Place) []*ir.Value {
	values := make([]*ir.Value, len(place.Pieces))
	for i, piece := range place.Pieces {
		switch {
		case piece.Reg == arch.NoReg:
		case inMemory(p):
			values[i] = l.readReg(l.pieceType(piece), piece.Reg)
		default:
			values[i] = l.readReg(p.Type, piece.Reg)
		}
	}
	return values
}

func (l *lowering) lowerABI() {
	l.lowerLandingPads()
	if l.tailCalls {
		l.duplicateReturns()
	}
	l.atStart(l.f.Entry(), l.receiveArguments)
	l.rewrite(func(v *ir.Value) *ir.Value {
		if _, lowered := v.Aux.(*Transfer); lowered {
			return v
		}
		switch v.Op {
		case ir.OpCall, ir.OpInvoke:
			return l.lowerCall(v)
		case ir.OpReturn:
			l.lowerReturn(v)
		case ir.OpMemcpy:
			return l.lowerMemory(v)
		}
		return v
	})
}

func (l *lowering) receiveArguments() {
	sig, params := l.f.Sig, l.f.Params
	l.line = l.f.Entry().Instrs[0].Line
	// Every register is read before any other code can change it.
	if l.layout.Result.Indirect {
		l.result = l.readReg(ir.Ptr, l.layout.Result.Pieces[0].Reg)
	} else if sig.Result.Shape != nil {
		l.result = l.temporary(sig.Result)
	}
	regs := make([][]*ir.Value, len(sig.Params))
	for i, p := range sig.Params {
		regs[i] = l.readPlace(p, l.layout.Args[i])
	}
	l.saveArgumentRegisters()
	if sig.Result.Shape != nil {
		l.replace(params[0], l.result)
		params = params[1:]
	}
	for i, p := range sig.Params {
		l.replace(params[i], l.receive(p, l.layout.Args[i], regs[i]))
	}
}

// receive assembles a parameter from its registers and from the stack.
func (l *lowering) receive(p ir.Param, place arch.Place, regs []*ir.Value) *ir.Value {
	switch whole := !inMemory(p) || place.Indirect; {
	case whole && regs[0] != nil:
		return regs[0]
	case whole:
		return l.load(p.ValueType(), l.Incoming, place.Pieces[0].Stack)
	case len(regs) == 1 && regs[0] == nil:
		return l.valueAt(p, l.offset(l.Incoming, place.Pieces[0].Stack))
	}
	slot := l.temporary(p)
	for i, piece := range place.Pieces {
		if regs[i] == nil {
			regs[i] = l.load(ir.I64, l.Incoming, piece.Stack)
		}
		l.storePiece(slot, piece, regs[i])
	}
	return l.valueAt(p, slot)
}

func (l *lowering) lowerReturn(v *ir.Value) {
	p, place, t := l.f.Sig.Result, l.layout.Result, new(Transfer)
	var values []*ir.Value
	switch {
	case place.Indirect:
		values, t.Regs = append(values, l.result), append(t.Regs, l.CPU.Result)
	case p.Shape == nil && len(v.Args) == 0:
	case inMemory(p):
		addr := l.result
		if p.Shape == nil {
			addr = l.addressOf(p, v.Args[0])
		}
		// Backward, since the x87 value that is pushed last is st0.
		for _, piece := range slices.Backward(place.Pieces) {
			values, t.Regs = append(values, l.loadPiece(addr, piece)), append(t.Regs, piece.Reg)
		}
	default:
		values, t.Regs = append(values, l.widened(p, v.Args[0])), append(t.Regs, place.Pieces[0].Reg)
	}
	v.Reset(ir.OpReturn, values...)
	v.Aux = t
}
