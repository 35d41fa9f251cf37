package x86

import (
	"encoding/binary"
	"slices"

	"github.com/dbg/dbg/compiler/internal/emit"
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/x86enc"
)

func reg(r mir.Reg) enc.Reg { return enc.Reg(r.Num()) }

type encoder struct {
	*emit.Emitter
	*Machine
}

func (e encoder) put(op enc.Op, size uint8, r mir.Reg, rm enc.Operand) {
	e.Code = enc.Append(e.Code, enc.Inst{Op: op, Size: size, Reg: reg(r), RM: rm})
}

func (e encoder) putImm(op enc.Op, size uint8, r mir.Reg, imm int64) {
	e.Code = enc.Append(e.Code, enc.Inst{Op: op, Size: size, RM: enc.R(reg(r)), Imm: imm})
}

// putVector encodes an instruction that does not use VEX.vvvv.
func (e encoder) putVector(op enc.Op, size uint8, r mir.Reg, rm enc.Operand) {
	e.Code = enc.Append(e.Code, enc.Inst{Op: op, Size: size, Reg: reg(r), RM: rm, VEX: e.AVX})
}

func (e encoder) address(in *mir.Inst) enc.Operand {
	base, disp := e.Base(in)
	m := enc.Mem(reg(base), int32(disp))
	if in.Src[2] != 0 {
		m.Index, m.Scale = reg(in.Src[2]), in.Scale
	}
	return m
}

func (e encoder) label(l emit.Label) enc.Operand { return enc.Mem(enc.RIP, int32(e.Distance(l))) }

// Encode appends an instruction.
func (m *Machine) Encode(emitter *emit.Emitter, in *mir.Inst) {
	e := encoder{emitter, m}
	switch in.Op {
	case opLocked:
		e.Code = enc.Lock.Append(e.Code)
		e.general(in)
	case mir.ExchangePair:
		e.Code = enc.Lock.Append(e.Code)
		e.put(enc.Cmpxchg16b, 0, 0, enc.Mem(enc.RDI, 0))
	case opInt, opVector:
		e.general(in)
	case opPlain:
		e.Code = enc.Plain(in.Code).Append(e.Code)
	case opBswap:
		e.Code = enc.Bswap(e.Code, in.Size, reg(in.Dst))
	case opSet:
		e.put(enc.Set+enc.Op(in.Aux), 1, 0, enc.R(reg(in.Dst)))
		e.put(enc.Movzb, 4, in.Dst, enc.R(reg(in.Dst)))
	case opMoveIf:
		e.skipIf(enc.Cond(in.Aux)^1, func() { e.move(in) })
	case mir.Copy:
		e.move(in)
	case mir.Load:
		e.load(in, e.address(in))
	case mir.Pooled:
		e.load(in, e.label(e.PoolEntry(in.Ref)))
	case mir.Store:
		e.store(in)
	case mir.Const:
		e.constant(in)
	case mir.Address:
		e.lea(in)
	case mir.Symbol:
		e.Code = enc.MovAbs(e.Code, reg(in.Dst))
		e.Address(in)
	default:
		e.control(in)
	}
}

func (e encoder) general(in *mir.Inst) {
	out := enc.Inst{Op: enc.Op(in.Code), Size: in.Size, Imm: in.Imm, VEX: in.Op == opVector && e.AVX}
	switch {
	case in.Flags&mir.Memory != 0:
		out.RM = e.address(in)
	case in.Src[1] != 0:
		out.RM = enc.R(reg(in.Src[1]))
	default:
		out.RM = enc.R(reg(in.Dst))
	}
	switch {
	case out.Op.IsExtended():
		out.V = reg(in.Dst)
	case in.Dst != 0:
		out.Reg, out.V = reg(in.Dst), reg(in.Src[0])
	default:
		out.Reg = reg(in.Src[0])
	}
	e.Code = enc.Append(e.Code, out)
}

// skipIf puts a short jump around what body appends.
func (e encoder) skipIf(c enc.Cond, body func()) {
	start := len(e.Code)
	e.Code = enc.ShortJump(e.Code, c, 0)
	body()
	enc.ShortJump(e.Code[:start], c, int64(len(e.Code)-start))
}

func (e encoder) move(in *mir.Inst) {
	switch dst, src := in.Dst, in.Src[0]; {
	case dst.IsFloat() && src.IsFloat():
		e.putVector(enc.Movaps, in.Size, dst, enc.R(reg(src)))
	case dst.IsFloat():
		e.putVector(enc.MovdToVector, max(in.Size, 4), dst, enc.R(reg(src)))
	case src.IsFloat():
		e.putVector(enc.MovdFromVector, max(in.Size, 4), src, enc.R(reg(dst)))
	default:
		e.put(enc.Mov, 8, dst, enc.R(reg(src)))
	}
}

// vectorMove returns the form of a move that touches 4 bytes or more.
func vectorMove(op enc.Op, size uint8) enc.Op {
	switch size {
	case 4:
		return op.Scalar()
	case 8:
		return op.Scalar().Double()
	}
	return op
}

func (e encoder) load(in *mir.Inst, from enc.Operand) {
	switch {
	case !in.Dst.IsFloat():
		e.put([...]enc.Op{1: enc.Movzb, 2: enc.Movzw, 4: enc.Mov, 8: enc.Mov}[in.Size], max(in.Size, 4), in.Dst, from)
	case in.Size == 2:
		e.putVector(enc.Pinsrw, 0, in.Dst, from)
	default:
		e.putVector(vectorMove(enc.Movups, in.Size), in.Size, in.Dst, from)
	}
}

func (e encoder) store(in *mir.Inst) {
	if in.Src[0].IsFloat() {
		e.putVector(vectorMove(enc.MovupsStore, in.Size), in.Size, in.Src[0], e.address(in))
	} else {
		e.put(enc.Mov.ToRM(), in.Size, in.Src[0], e.address(in))
	}
}

func (e encoder) constant(in *mir.Inst) {
	switch r := reg(in.Dst); {
	case in.Dst.IsFloat():
		e.Code = enc.Append(e.Code, enc.Inst{Op: enc.Xorps, Reg: r, RM: enc.R(r), VEX: e.AVX, V: r})
	case in.Imm == 0 && in.Flags&mir.KeepsFlags == 0:
		e.put(enc.Xor, 4, in.Dst, enc.R(r))
	case in.Size < 8:
		e.Code = enc.MovConst(e.Code, r, int64(uint32(in.Imm)))
	default:
		e.Code = enc.MovConst(e.Code, r, in.Imm)
	}
}

// lea computes an address, with an add if the result replaces a term.
func (e encoder) lea(in *mir.Inst) {
	a, dst := e.address(in), reg(in.Dst)
	simple := in.Flags&mir.KeepsFlags == 0 && a.Scale == 0 && (a.Disp == 0 || a.Index == enc.NoReg)
	switch {
	case simple && a.Base == dst && a.Index == enc.NoReg:
		e.putImm(enc.Add.WithImm(), in.Size, in.Dst, int64(a.Disp))
	case simple && a.Base == dst:
		e.put(enc.Add, in.Size, in.Dst, enc.R(a.Index))
	case simple && a.Index == dst:
		e.put(enc.Add, in.Size, in.Dst, enc.R(a.Base))
	default:
		e.put(enc.Lea, in.Size, in.Dst, a)
	}
}

func (e encoder) control(in *mir.Inst) {
	switch in.Op {
	case mir.Trap:
		trap := func() {
			e.Fail(in)
			e.Code = enc.Ud2.Append(e.Code)
		}
		if in.Src[0] == 0 {
			trap()
		} else {
			e.put(enc.Test, in.Size, in.Src[0], enc.R(reg(in.Src[0])))
			e.skipIf(enc.NE, trap)
		}
	case mir.Table:
		base, entry := r11, r10
		if in.Src[0] == base {
			base, entry = entry, base
		}
		e.put(enc.Lea, 8, base, e.label(e.JumpTable(in.Ref)))
		e.put(enc.Movsl, 8, entry, enc.Operand{Memory: true, Base: reg(base), Index: reg(in.Src[0]), Scale: 2})
		e.put(enc.Add, 8, entry, enc.R(reg(base)))
		e.put(enc.JumpRM, 0, 0, enc.R(reg(entry)))
	default:
		e.leave(in)
	}
}

// leave encodes a call, a tail call or a return.
func (e encoder) leave(in *mir.Inst) {
	if e.Uses(mir.Vec256) { // or SSE code elsewhere would crawl
		e.Code = enc.Vzeroupper.Append(e.Code)
	}
	if in.Op != mir.Call {
		e.epilogue()
	}
	switch {
	case in.Op == mir.Return:
		e.Code = enc.Ret.Append(e.Code)
	case in.Src[0] != 0 && in.Op == mir.Call:
		e.put(enc.CallRM, 0, 0, enc.R(reg(in.Src[0])))
	case in.Src[0] != 0:
		e.put(enc.JumpRM, 0, 0, enc.R(reg(in.Src[0])))
	case in.Op == mir.Call:
		e.Call(in)
		e.Code = enc.Call(e.Code, 0)
	default:
		e.Call(in)
		e.Code = enc.Jump(e.Code, enc.Always, 0)
	}
}

// Prologue sets up the frame.
func (m *Machine) Prologue(emitter *emit.Emitter) {
	e, frame := encoder{emitter, m}, &emitter.Frame
	for i, r := range frame.Saved {
		e.Code = enc.Push(e.Code, reg(r))
		e.Unwind(rsp, frame.SaveSize-frame.SaveOffset(i), i+1)
	}
	if frame.UsesFP {
		e.put(enc.Mov, 8, rbp, enc.R(enc.RSP))
		e.BodyUnwind()
	}
	if frame.Size > frame.SaveSize {
		e.putImm(enc.Sub.WithImm(), 8, rsp, frame.Size-frame.SaveSize)
		e.BodyUnwind()
	}
}

func (e encoder) epilogue() {
	frame := &e.Frame
	if frame.UsesFP {
		e.put(enc.Mov, 8, rsp, enc.R(enc.RBP))
	} else if frame.Size > frame.SaveSize {
		e.putImm(enc.Add.WithImm(), 8, rsp, frame.Size-frame.SaveSize)
	}
	for i, r := range slices.Backward(frame.Saved) {
		e.Unwind(rsp, frame.SaveSize-frame.SaveOffset(i), i+1)
		e.Code = enc.Pop(e.Code, reg(r))
	}
	e.Unwind(rsp, frame.Pushed, 0)
}

func jump(e *emit.Emitter, c enc.Cond, to emit.Label) {
	const shortReach = 126
	if e.Near(to, shortReach) {
		e.Code = enc.ShortJump(e.Code, c, e.Distance(to))
	} else {
		e.Code = enc.Jump(e.Code, c, e.Distance(to))
	}
}

func (*Machine) Jump(e *emit.Emitter, to emit.Label) { jump(e, enc.Always, to) }

func (*Machine) Branch(e *emit.Emitter, in *mir.Inst, negated bool, to emit.Label) {
	c := enc.Cond(in.Aux)
	if negated {
		c ^= 1
	}
	jump(e, c, to)
}

// AlignLoop keeps a small loop from touching more fetch windows than it must.
func (*Machine) AlignLoop(e *emit.Emitter, size int) {
	const small, maxPad = 128, 40
	for _, window := range [...]int{32, 64} {
		if pad := -len(e.Code) & (window - 1); size <= small && pad <= min(maxPad, (size-1)&(window-1)) {
			e.Code = enc.Nops(e.Code, pad)
		}
	}
}

func (*Machine) Veneer(code []byte) []byte {
	return enc.Ud2.Append(enc.Append(code, enc.Inst{Op: enc.JumpRM, RM: enc.Mem(enc.RIP, 8)}))
}

func (*Machine) PatchCall(code []byte, distance int64) bool {
	distance -= 5
	binary.LittleEndian.PutUint32(code[1:], uint32(distance))
	return distance == int64(int32(distance))
}
