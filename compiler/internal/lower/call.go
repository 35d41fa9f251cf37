package lower

import (
	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// lowerCall emits a call in terms of registers, and returns its result.
func (l *lowering) lowerCall(v *ir.Value) *ir.Value {
	sig, args := v.Sig(), v.Args[1:]
	layout := l.layOut(sig)
	l.OutgoingSize = max(l.OutgoingSize, (layout.StackSize+arch.StackAlign-1)&^(arch.StackAlign-1))
	call, t := l.f.NewValue(v.Op, ir.Void, v.Args[0]), new(Transfer)
	call.Aux = t

	var result *ir.Value
	if sig.Result.Shape != nil {
		result, args = args[0], args[1:]
	}
	if layout.Result.Indirect {
		l.passScalar(call, layout.Result.Pieces[0], result)
	}
	for i, p := range sig.Params {
		l.pass(call, p, layout.Args[i], args[i])
	}
	if sig.Variadic && l.CPU == arch.X86_64 {
		l.passScalar(call, arch.Piece{Reg: arch.RAX}, l.int(ir.I32, int64(layout.FloatRegs)))
	}

	if layout.StackSize == 0 && l.isTailCall(v) {
		ret := l.block.Term()
		ret.Reset(ir.OpReturn, call.Args...)
		ret.Aux, t.Tail = t, true
		return nil
	}
	l.keep(call)
	if v.Op == ir.OpCall {
		return l.receiveResult(sig.Result, layout.Result, result)
	}
	t.Landing = l.landings[l.block.Succs[1]]
	l.atStart(l.block.Succs[0], func() { result = l.receiveResult(sig.Result, layout.Result, result) })
	return result
}

func (l *lowering) passScalar(call *ir.Value, piece arch.Piece, x *ir.Value) {
	if piece.Reg != arch.NoReg {
		t := call.Aux.(*Transfer)
		call.Args, t.Regs = append(call.Args, x), append(t.Regs, piece.Reg)
		return
	}
	if x.Type == ir.I32 && l.CPU == arch.RISCV64 {
		x = l.resize(ir.I64, x, true)
	}
	l.store(l.Outgoing, piece.Stack, x)
}

func (l *lowering) pass(call *ir.Value, p ir.Param, place arch.Place, x *ir.Value) {
	copyBytes := func(to, from *ir.Value, size int64) { l.emit(ir.OpMemcpy, ir.Void, to, from, l.int(ir.I64, size)) }
	switch {
	case place.Indirect && !p.Shape.Indirect:
		slot := l.temporary(p)
		copyBytes(slot, x, p.Shape.Size)
		l.passScalar(call, place.Pieces[0], slot)
	case place.Indirect, !inMemory(p), p.Shape == nil && place.Pieces[0].Reg == arch.NoReg:
		l.passScalar(call, place.Pieces[0], l.widened(p, x))
	default:
		addr := l.addressOf(p, x)
		for _, piece := range place.Pieces {
			if piece.Reg == arch.NoReg {
				copyBytes(l.offset(l.Outgoing, piece.Stack), l.offset(addr, piece.Offset), piece.Size)
			} else {
				l.passScalar(call, piece, l.loadPiece(addr, piece))
			}
		}
	}
}

// receiveResult returns a scalar result, or stores an aggregate at addr.
func (l *lowering) receiveResult(p ir.Param, place arch.Place, addr *ir.Value) *ir.Value {
	if place.Indirect || len(place.Pieces) == 0 {
		return nil
	}
	regs := l.readPlace(p, place)
	if p.Shape == nil {
		return l.receive(p, place, regs)
	}
	for i, piece := range place.Pieces {
		l.storePiece(addr, piece, regs[i])
	}
	return nil
}

// isTailCall reports whether the function returns just what the call v does,
// and has nothing in its frame that the callee could see.
func (l *lowering) isTailCall(v *ir.Value) bool {
	instrs, own := l.block.Instrs, l.f.Sig.Result
	n := len(instrs)
	if !l.tailCalls || len(l.f.Slots) > 0 || l.Dynamic || l.f.Sig.Variadic ||
		n < 2 || instrs[n-2] != v || instrs[n-1].Op != ir.OpReturn || v.Attrs().Has(ir.ReturnsTwice) {
		return false
	}
	for _, p := range l.f.Sig.Params {
		if p.Shape != nil {
			return false
		}
	}
	theirs, ret := v.Sig().Result, instrs[n-1]
	if inMemory(own) || inMemory(theirs) {
		return false
	}
	return len(ret.Args) == 0 || ret.Args[0] == v && own == theirs
}

// duplicateReturns gives a call that only a jump parts from the return a return of its own.
func (l *lowering) duplicateReturns() {
	for _, b := range l.f.Blocks {
		n := len(b.Instrs)
		if n < 2 || b.Instrs[n-1].Op != ir.OpJump || b.Instrs[n-2].Op != ir.OpCall {
			continue
		}
		exit := b.Succs[0]
		ret, phis := exit.Term(), exit.Phis()
		if ret.Op != ir.OpReturn || len(exit.Instrs) != len(phis)+1 || len(exit.Preds) == 1 {
			continue
		}
		own := b.Term()
		own.Reset(ir.OpReturn, ret.Args...)
		if len(ret.Args) == 1 && ret.Args[0].Block == exit {
			own.Args[0] = ret.Args[0].Args[exit.PredIndex(b)]
		}
		exit.RemovePred(b)
		b.Succs = nil
	}
}

// lowerLandingPads gives each unwind edge a block of its own, which reads what
// the unwinder left in registers, and makes the landing pads ordinary blocks.
//
// The personality routine reports a match by its index in the function's type
// table, where each pad has a run of entries.
func (l *lowering) lowerLandingPads() {
	exceptionReg, filterReg := l.CPU.Result, l.CPU.Result+1
	for _, pad := range l.f.Blocks {
		if !pad.IsLandingPad() {
			continue
		}
		if l.landings == nil {
			l.landings = make(map[*ir.Block]*mir.Landing)
		}
		rest := pad.Instrs[len(pad.Phis()):]
		exception, clauses := rest[0], rest[0].Clauses()
		landing := &mir.Landing{First: len(l.Types), Count: len(clauses.Catch), Cleanup: clauses.Cleanup}
		l.Types = append(l.Types, clauses.Catch...)
		selector := l.f.NewValue(ir.OpPhi, ir.I32)
		if rest[1].Op == ir.OpSelector {
			selector = rest[1]
		}
		exception.Reset(ir.OpPhi)
		selector.Reset(ir.OpPhi)
		for _, pred := range pad.Preds {
			entry := pred.SplitEdge(1)
			l.landings[entry] = landing
			l.atStart(entry, func() {
				exception.Args = append(exception.Args, l.readReg(ir.Ptr, exceptionReg))
				index := l.binaryInt(ir.OpSub, l.readReg(ir.I32, filterReg), int64(landing.First))
				selector.Args = append(selector.Args, l.binaryInt(ir.OpSMax, index, 0))
			})
		}
	}
	if l.landings != nil {
		l.normalize()
	}
}
