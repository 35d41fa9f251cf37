package rv64

import (
	"encoding/binary"

	"github.com/dbg/dbg/compiler/internal/emit"
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/rv64enc"
)

func reg(r mir.Reg) enc.Reg { return enc.Reg(r.Num()) }

type encoder struct{ *emit.Emitter }

func (e encoder) put(insts ...enc.Inst) { e.Code = enc.Append(e.Code, insts...) }

// Encode appends an instruction.
func (*Machine) Encode(emitter *emit.Emitter, in *mir.Inst) {
	e, dst, size := encoder{emitter}, reg(in.Dst), int(in.Size)
	switch in.Op {
	case opWord:
		e.put(enc.Inst(in.Code).Regs(dst, reg(in.Src[0]), reg(in.Src[1])))
	case opMoveIf:
		e.put(branch(in).Negated().To(8), move(in))
	case mir.Copy:
		e.put(move(in))
	case mir.Load:
		e.access(in, load(in.Dst, size))
	case opLoadSigned:
		e.access(in, enc.Load.Access(size).Regs(dst, 0, 0))
	case mir.Store:
		e.access(in, store(in.Src[0], size))
	case opExchange:
		e.put(
			enc.Lr.Access(size).Regs(dst, reg(in.Src[0]), 0),
			enc.Bne.Regs(0, dst, reg(in.Src[1])).To(12),
			enc.Sc.Access(size).Regs(enc.T6, reg(in.Src[0]), reg(in.Src[2])),
			enc.Bne.Regs(0, enc.T6, enc.Zero).To(-12),
		)
	case mir.Const:
		if in.Dst.IsFloat() {
			e.put(enc.FmvFromInt.Precision(size).Regs(dst, enc.Zero, 0))
		} else {
			e.Code = enc.MovConst(e.Code, dst, in.Imm)
		}
	case mir.Pooled:
		e.relative(load(in.Dst, size), e.PoolEntry(in.Ref))
	case mir.Symbol:
		e.relative(load(in.Dst, 8), e.Literal(in))
	case mir.Address:
		base, offset := e.Base(in)
		e.Code = enc.AddConst(e.Code, dst, reg(base), offset)
	default:
		e.control(in)
	}
}

func branch(in *mir.Inst) enc.Inst { return enc.Inst(in.Code).Regs(0, reg(in.Src[1]), reg(in.Src[2])) }

func move(in *mir.Inst) enc.Inst {
	dst, src := reg(in.Dst), reg(in.Src[0])
	switch {
	case in.Dst.IsFloat() && in.Src[0].IsFloat():
		return enc.Fsgnj.Precision(8).Regs(dst, src, src)
	case in.Dst.IsFloat():
		return enc.FmvFromInt.Precision(int(in.Size)).Regs(dst, src, 0)
	case in.Src[0].IsFloat():
		return enc.FmvToInt.Precision(int(in.Size)).Regs(dst, src, 0)
	}
	return enc.Add.Imm(0).Regs(dst, src, 0)
}

// load returns a load that still lacks its address, as store does a store.
func load(r mir.Reg, size int) enc.Inst {
	op := enc.Load
	if r.IsFloat() {
		op = enc.LoadFloat
	} else if size < 4 {
		op = enc.LoadUnsigned
	}
	return op.Access(size).Regs(reg(r), 0, 0)
}

func store(r mir.Reg, size int) enc.Inst {
	op := enc.Store
	if r.IsFloat() {
		op = enc.StoreFloat
	}
	return op.Access(size).Regs(0, 0, reg(r))
}

// access gives op the address of in, through T6 if that is out of reach.
func (e encoder) access(in *mir.Inst, op enc.Inst) {
	base, offset := e.Base(in)
	if !enc.Fits(offset) {
		e.Code = enc.AddConst(e.Code, enc.T6, reg(base), offset-enc.Lower(offset))
		base, offset = t6, enc.Lower(offset)
	}
	e.put(op.Regs(0, reg(base), 0).Offset(offset))
}

// relative gives op the address of a label, through T6.
func (e encoder) relative(op enc.Inst, to emit.Label) {
	distance := e.Distance(to)
	e.put(enc.Auipc.Upper(distance).Regs(enc.T6, 0, 0), op.Regs(0, enc.T6, 0).Offset(enc.Lower(distance)))
}

func (e encoder) control(in *mir.Inst) {
	link := enc.RA
	if in.Op == mir.Return || in.Op == mir.TailCall {
		e.epilogue()
		link = enc.Zero
	}
	switch src := reg(in.Src[0]); {
	case in.Op == mir.Trap:
		if in.Src[0] != 0 {
			e.put(enc.Bne.Regs(0, src, enc.Zero).To(8))
		}
		e.Fail(in)
		e.put(enc.Unimp)
	case in.Op == mir.Table:
		e.put(enc.Sll.Imm(2).Regs(enc.T5, src, 0))
		e.relative(enc.Add.Imm(0).Regs(enc.T6, 0, 0), e.JumpTable(in.Ref))
		e.put(
			enc.Add.Regs(enc.T5, enc.T5, enc.T6),
			enc.Load.Access(4).Regs(enc.T5, enc.T5, 0),
			enc.Add.Regs(enc.T5, enc.T5, enc.T6),
			enc.Jalr.Regs(enc.Zero, enc.T5, 0),
		)
	case in.Op == mir.Return:
		e.put(enc.Jalr.Regs(enc.Zero, enc.RA, 0))
	case in.Src[0] != 0:
		e.put(enc.Jalr.Regs(link, src, 0))
	default:
		e.Call(in)
		e.put(enc.Auipc.Regs(enc.T6, 0, 0), enc.Jalr.Regs(link, enc.T6, 0))
	}
}

func (e encoder) moveSP(n int64) {
	if n != 0 {
		e.Code = enc.AddConst(e.Code, enc.SP, enc.SP, n)
	}
}

// transferSaved stores or loads the saved registers.
func (e encoder) transferSaved(op func(mir.Reg, int) enc.Inst) {
	for i, r := range e.Frame.Saved {
		e.put(op(r, 8).Regs(0, enc.SP, 0).Offset(e.Frame.SaveOffset(i)))
	}
}

// Prologue sets up the frame.
func (*Machine) Prologue(emitter *emit.Emitter) {
	e, frame := encoder{emitter}, &emitter.Frame
	e.moveSP(-frame.SaveSize)
	e.Unwind(sp, frame.SaveSize, 0)
	e.transferSaved(store)
	if e.Unwind(sp, frame.SaveSize, len(frame.Saved)); frame.UsesFP {
		e.Code = enc.AddConst(e.Code, reg(fp), enc.SP, 0)
	}
	e.moveSP(frame.SaveSize - frame.Size)
	e.BodyUnwind()
}

func (e encoder) epilogue() {
	frame := &e.Frame
	if frame.UsesFP {
		e.Code = enc.AddConst(e.Code, enc.SP, reg(fp), 0)
	} else {
		e.moveSP(frame.Size - frame.SaveSize)
	}
	e.Unwind(sp, frame.SaveSize, len(frame.Saved))
	e.transferSaved(load)
	e.moveSP(frame.SaveSize)
	e.Unwind(sp, 0, 0)
}

func (*Machine) Jump(e *emit.Emitter, to emit.Label) { encoder{e}.put(enc.Jal.To(e.Distance(to))) }

func (m *Machine) Branch(e *emit.Emitter, in *mir.Inst, negated bool, to emit.Label) {
	op := branch(in)
	if negated {
		op = op.Negated()
	}
	if e.Near(to, enc.BranchReach) {
		encoder{e}.put(op.To(e.Distance(to)))
		return
	}
	encoder{e}.put(op.Negated().To(8))
	m.Jump(e, to)
}

func (*Machine) AlignLoop(*emit.Emitter, int) {}

func (*Machine) Veneer(code []byte) []byte {
	return enc.Append(code, enc.Auipc.Regs(enc.T6, 0, 0), load(t6, 8).Regs(0, enc.T6, 0).Offset(16),
		enc.Jalr.Regs(enc.Zero, enc.T6, 0), enc.Unimp)
}

func (*Machine) PatchCall(code []byte, distance int64) bool {
	const withoutOffset = 1<<20 - 1
	jalr := enc.Inst(binary.LittleEndian.Uint32(code[4:])) & withoutOffset
	enc.Append(code[:0], enc.Auipc.Upper(distance).Regs(enc.T6, 0, 0), jalr.Offset(enc.Lower(distance)))
	upper := distance - enc.Lower(distance)
	return upper == int64(int32(upper))
}
