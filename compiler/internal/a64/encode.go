package a64

import (
	"encoding/binary"

	"github.com/dbg/dbg/compiler/internal/emit"
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/a64enc"
)

func reg(r mir.Reg) enc.Reg { return enc.Reg(r.Num()) }

type encoder struct{ *emit.Emitter }

func (e encoder) put(insts ...enc.Inst) { e.Code = enc.Append(e.Code, insts...) }

// Encode appends an instruction.
func (*Machine) Encode(emitter *emit.Emitter, in *mir.Inst) {
	e, dst, size := encoder{emitter}, reg(in.Dst), int(in.Size)
	switch in.Op {
	case opWord:
		e.put(enc.Inst(in.Code).Regs(dst, reg(in.Src[0]), reg(in.Src[1])).Addend(reg(in.Src[2])))
	case mir.Copy:
		e.put(move(in))
	case mir.Load:
		e.access(in, forBank(in.Dst, enc.Ldr, enc.LdrFloat), dst)
	case opLoadSigned:
		e.access(in, enc.LdrSigned, dst)
	case mir.Store:
		e.access(in, forBank(in.Src[0], enc.Str, enc.StrFloat), reg(in.Src[0]))
	case opRelease:
		e.put(enc.Stlr.Access(size).Regs(reg(in.Src[0]), reg(in.Src[1]), 0))
	case opExchange:
		e.exchange(in)
	case mir.ExchangePair:
		e.exchangePair()
	case mir.Const:
		switch {
		case in.Dst.IsFloat():
			e.put(enc.MoviZero.Regs(dst, 0, 0))
		case size < 8 && in.Imm < -1<<16:
			e.Code = enc.MovConst(e.Code, dst, uint64(uint32(in.Imm)))
		default:
			e.Code = enc.MovConst(e.Code, dst, uint64(in.Imm))
		}
	case mir.Pooled:
		e.put(enc.Literal(size).Regs(dst, 0, 0).To(e.Distance(e.PoolEntry(in.Ref))))
	case mir.Symbol:
		e.put(enc.LdrLiteral.Regs(dst, 0, 0).To(e.Distance(e.Literal(in))))
	case mir.Address:
		base, offset := e.Base(in)
		e.Code = enc.AddConst(e.Code, dst, reg(base), offset)
	default:
		e.control(in)
	}
}

func forBank(r mir.Reg, integer, float enc.Inst) enc.Inst {
	if r.IsFloat() {
		return float
	}
	return integer
}

func move(in *mir.Inst) enc.Inst {
	dst, src, size := reg(in.Dst), reg(in.Src[0]), int(in.Size)
	switch {
	case in.Dst.IsFloat() && in.Src[0].IsFloat():
		return enc.VOrr.Regs(dst, src, src)
	case in.Dst.IsFloat() || in.Src[0].IsFloat():
		return forBank(in.Dst, enc.FmovToInt, enc.FmovFromInt).Sized(size).Precision(size).Regs(dst, src, 0)
	case in.Dst == sp || in.Src[0] == sp:
		add, _ := enc.Add.Sized(8).ArithImm(0)
		return add.Regs(dst, src, 0)
	}
	return enc.Orr.Sized(8).Regs(dst, enc.ZR, src)
}

// access encodes a load or store of r, through the reserved registers if the address is out of reach.
func (e encoder) access(in *mir.Inst, op enc.Inst, r enc.Reg) {
	from, offset := e.Base(in)
	base, size := reg(from), int(in.Size)
	if in.Src[2] != 0 {
		if offset != 0 {
			e.Code, base = enc.AddConst(e.Code, enc.IP0, base, offset), enc.IP0
		}
		e.put(op.Indexed(size, r, base, reg(in.Src[2]), in.Scale != 0))
	} else if near, ok := op.Offset(size, r, base, offset); ok {
		e.put(near)
	} else {
		e.Code = enc.MovConst(e.Code, enc.IP0, uint64(offset))
		e.put(op.Indexed(size, r, base, enc.IP0, false))
	}
}

func (e encoder) exchange(in *mir.Inst) {
	size, old, addr, expected := int(in.Size), reg(in.Dst), reg(in.Src[0]), reg(in.Src[1])
	if size < 4 {
		e.put(enc.Ubfm.Bitfield(4, 0, 8*size-1).Regs(enc.IP1, expected, 0))
		expected = enc.IP1
	}
	e.put(
		enc.Ldaxr.Access(size).Regs(old, addr, 0),
		enc.Subs.Sized(size).Regs(enc.ZR, old, expected),
		enc.BCond.If(enc.NE).To(12),
		enc.Stlxr.Access(size).Regs(reg(in.Src[2]), addr, enc.IP0),
		enc.Cbz.Negated().Regs(enc.IP0, 0, 0).To(-16),
	)
}

// exchangePair stores even on a mismatch, since only that shows that the two halves were read as one.
func (e encoder) exchangePair() {
	const old, addr, expected, replacement = 0, 2, 3, 5
	store := func(r enc.Reg) enc.Inst { return enc.Stlxp.Regs(r, addr, enc.IP0).Addend(r + 1) }
	e.put(
		enc.Ldaxp.Regs(old, addr, 0).Addend(old+1),
		enc.Subs.Sized(8).Regs(enc.ZR, old, expected),
		enc.BCond.If(enc.NE).To(20),
		enc.Subs.Sized(8).Regs(enc.ZR, old+1, expected+1),
		enc.BCond.If(enc.NE).To(12),
		store(replacement),
		enc.B.To(8),
		store(old),
		enc.Cbz.Negated().Regs(enc.IP0, 0, 0).To(-32),
	)
}

func (e encoder) control(in *mir.Inst) {
	if in.Op == mir.Return || in.Op == mir.TailCall {
		e.epilogue()
	}
	switch src := reg(in.Src[0]); {
	case in.Op == mir.Trap:
		if in.Src[0] != 0 {
			e.put(enc.Cbz.Negated().Sized(int(in.Size)).Regs(src, 0, 0).To(8))
		}
		e.Fail(in)
		e.put(enc.Udf)
	case in.Op == mir.Table:
		e.put(
			enc.Adr.Regs(enc.IP0, 0, 0).To(e.Distance(e.JumpTable(in.Ref))),
			enc.LdrSigned.Indexed(4, enc.IP1, enc.IP0, src, true),
			enc.Add.Sized(8).Regs(enc.IP0, enc.IP0, enc.IP1),
			enc.Br.Regs(0, enc.IP0, 0),
		)
	case in.Op == mir.Return:
		e.put(enc.Ret)
	case in.Src[0] != 0 && in.Op == mir.Call:
		e.put(enc.Blr.Regs(0, src, 0))
	case in.Src[0] != 0:
		e.put(enc.Br.Regs(0, src, 0))
	case in.Op == mir.Call:
		e.Call(in)
		e.put(enc.Bl)
	default:
		e.Call(in)
		e.put(enc.B)
	}
}

func (e encoder) moveSP(n int64) {
	if n != 0 {
		e.Code = enc.AddConst(e.Code, enc.SP, enc.SP, n)
	}
}

// transferSaved stores or loads the saved registers.
func (e encoder) transferSaved(integer, float enc.Inst) {
	for i, r := range e.Frame.Saved {
		in, _ := forBank(r, integer, float).Offset(8, reg(r), enc.SP, e.Frame.SaveOffset(i))
		e.put(in)
	}
}

// Prologue sets up the frame.
func (*Machine) Prologue(emitter *emit.Emitter) {
	e, frame := encoder{emitter}, &emitter.Frame
	e.moveSP(-frame.SaveSize)
	e.Unwind(sp, frame.SaveSize, 0)
	e.transferSaved(enc.Str, enc.StrFloat)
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
	e.transferSaved(enc.Ldr, enc.LdrFloat)
	e.moveSP(frame.SaveSize)
	e.Unwind(sp, 0, 0)
}

func (*Machine) Jump(e *emit.Emitter, to emit.Label) { encoder{e}.put(enc.B.To(e.Distance(to))) }

func (m *Machine) Branch(e *emit.Emitter, in *mir.Inst, negated bool, to emit.Label) {
	branch := enc.Inst(in.Code).Regs(reg(in.Src[0]), 0, 0)
	if negated {
		branch = branch.Negated()
	}
	if e.Near(to, branch.Reach()) {
		encoder{e}.put(branch.To(e.Distance(to)))
		return
	}
	encoder{e}.put(branch.Negated().To(8))
	m.Jump(e, to)
}

func (*Machine) AlignLoop(*emit.Emitter, int) {}

func (*Machine) Veneer(code []byte) []byte {
	return enc.Append(code, enc.LdrLiteral.Regs(enc.IP0, 0, 0).To(8), enc.Br.Regs(0, enc.IP0, 0))
}

func (*Machine) PatchCall(code []byte, distance int64) bool {
	enc.Append(code[:0], enc.Inst(binary.LittleEndian.Uint32(code)).To(distance))
	return -enc.B.Reach() <= distance && distance < enc.B.Reach()
}
