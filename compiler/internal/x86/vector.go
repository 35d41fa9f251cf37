package x86

import (
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/x86enc"
	"github.com/dbg/dbg/internal/ir"
)

// VectorBytes is the size of the widest vector.
func (m *Machine) VectorBytes() int {
	if m.AVX2 {
		return 32
	}
	return 16
}

// byLane has an instruction for each lane size from I8 to I64, or zero.
type byLane [4]enc.Op

func (ops byLane) of(t ir.Type) enc.Op { return ops[ir.Int(t.Elem().Size())-ir.I8] }

var (
	sse2Ops = [...]byLane{
		ir.OpAdd: {enc.Paddb, enc.Paddw, enc.Paddd, enc.Paddq}, ir.OpSub: {enc.Psubb, enc.Psubw, enc.Psubd, enc.Psubq},
		ir.OpMul: {1: enc.Pmullw},
		ir.OpAnd: {enc.Pand, enc.Pand, enc.Pand, enc.Pand}, ir.OpOr: {enc.Por, enc.Por, enc.Por, enc.Por},
		ir.OpXor: {enc.Pxor, enc.Pxor, enc.Pxor, enc.Pxor},
		ir.OpShl: {1: enc.Psllw, enc.Pslld, enc.Psllq}, ir.OpLShr: {1: enc.Psrlw, enc.Psrld, enc.Psrlq},
		ir.OpAShr: {1: enc.Psraw, enc.Psrad},
		ir.OpSMin: {1: enc.Pminsw}, ir.OpSMax: {1: enc.Pmaxsw}, ir.OpUMin: {enc.Pminub}, ir.OpUMax: {enc.Pmaxub},
	}
	sse41Ops = [len(sse2Ops)]byLane{
		ir.OpMul:  {2: enc.Pmulld},
		ir.OpSMin: {enc.Pminsb, 0, enc.Pminsd}, ir.OpSMax: {enc.Pmaxsb, 0, enc.Pmaxsd},
		ir.OpUMin: {1: enc.Pminuw, enc.Pminud}, ir.OpUMax: {1: enc.Pmaxuw, enc.Pmaxud},
	}
	equalOps     = byLane{enc.Pcmpeqb, enc.Pcmpeqw, enc.Pcmpeqd, enc.Pcmpeqq}
	greaterOps   = byLane{enc.Pcmpgtb, enc.Pcmpgtw, enc.Pcmpgtd, enc.Pcmpgtq}
	unpackOps    = byLane{enc.Punpcklbw, enc.Punpcklwd, enc.Punpckldq, enc.Punpcklqdq}
	broadcastOps = byLane{enc.Vpbroadcastb, enc.Vpbroadcastw, enc.Vpbroadcastd, enc.Vpbroadcastq}
	// By the narrow lane, then by the wide one.
	signExtendOps = [...]byLane{{1: enc.Pmovsxbw, enc.Pmovsxbd, enc.Pmovsxbq}, {2: enc.Pmovsxwd, enc.Pmovsxwq}, {3: enc.Pmovsxdq}}
	zeroExtendOps = [...]byLane{{1: enc.Pmovzxbw, enc.Pmovzxbd, enc.Pmovzxbq}, {2: enc.Pmovzxwd, enc.Pmovzxwq}, {3: enc.Pmovzxdq}}
)

// laneOp returns the one instruction that does an integer operation, or zero.
func (m *Machine) laneOp(op ir.Op, t ir.Type) enc.Op {
	switch {
	case int(op) >= len(sse2Ops):
		return 0
	case m.SSE41 && sse41Ops[op].of(t) != 0:
		return sse41Ops[op].of(t)
	}
	return sse2Ops[op].of(t)
}

// Vectorizes reports whether an operation on vectors of type from, with a
// result of type t, can be selected and is worth it.
func (m *Machine) Vectorizes(op ir.Op, t, from ir.Type) bool {
	switch op {
	case ir.OpCmp:
		return from.Elem() != ir.I64 || m.SSE42
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return t.Elem() != ir.I64 || m.SSE42
	case ir.OpSIToF:
		return from.Elem() == ir.I32
	case ir.OpSelect, ir.OpSExt, ir.OpZExt, ir.OpTrunc, ir.OpFConv, ir.OpNeg, ir.OpNot,
		ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFNeg, ir.OpFAbs, ir.OpSqrt:
		return true
	}
	return m.laneOp(op, t) != 0
}

// apply emits a new register = op x.
func (s selector) apply(op enc.Op, t ir.Type, x mir.Reg, imm int64) mir.Reg {
	in := vectorInst(op, t)
	in.Dst, in.Src[1], in.Imm = s.Temp(t), x, imm
	return s.Emit(in)
}

// applyTo is apply for an operand that may be a load of just the bytes that op reads.
func (s selector) applyTo(op enc.Op, t ir.Type, x *ir.Value) mir.Reg {
	in := vectorInst(op, t)
	if in.Dst = s.Temp(t); t.Size() >= 16 && (s.AVX || x.Type.Size() < 16) {
		return s.Emit(s.rm(in, x, 0))
	}
	in.Src[1] = s.Reg(x)
	return s.Emit(in)
}

func (s selector) shiftLanes(op enc.Op, t ir.Type, x mir.Reg, count int64) mir.Reg {
	if s.AVX {
		return s.apply(op, t, x, count)
	}
	in := vectorInst(op, t)
	in.Imm = count
	return s.update(in, s.Copy(s.Temp(t), x, t))
}

func (s selector) vector(v *ir.Value) {
	x, y, t, dst := v.Args[0], v.Args[len(v.Args)-1], v.Type, s.Def(v)
	switch v.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		x, y = s.operands(v)
		s.combine(precision(floatOp(v.Op), t), t, dst, x, y)
	case ir.OpFNeg, ir.OpFAbs:
		s.signOp(v)
	case ir.OpNeg:
		s.combineRegs(s.laneOp(ir.OpSub, t), t, dst, s.Lanes(t, 0), s.Reg(x))
	case ir.OpNot:
		s.combineRegs(enc.Pxor, t, dst, s.Reg(x), s.Lanes(t, 1<<64-1))
	case ir.OpCmp:
		s.compareLanes(v)
	case ir.OpSelect:
		mask := s.Reg(x)
		yes := s.combineRegs(enc.Pand, t, s.Temp(t), s.Reg(v.Args[1]), mask)
		s.combineRegs(enc.Por, t, dst, yes, s.combineRegs(enc.Pandn, t, s.Temp(t), mask, s.Reg(y)))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		s.Copy(dst, s.shiftLanes(s.laneOp(v.Op, t), t, s.Reg(x), y.Args[0].Int()&int64(t.Elem().Bits()-1)), t)
	case ir.OpSqrt, ir.OpSplat, ir.OpSExt, ir.OpZExt, ir.OpTrunc, ir.OpSIToF, ir.OpFConv:
		s.Copy(dst, s.unaryLanes(v), t)
	default:
		x, y = s.operands(v)
		s.combine(s.laneOp(v.Op, t), t, dst, x, y)
	}
}

func (s selector) compareLanes(v *ir.Value) {
	x, y := v.Args[0], v.Args[1]
	in := vectorInst(precision(enc.Cmpps, x.Type), v.Type)
	switch v.Cond {
	case ir.Eq:
		in.Code = uint32(equalOps.of(v.Type))
	case ir.SGt:
		in.Code = uint32(greaterOps.of(v.Type))
	default:
		in.Imm = [...]int64{ir.FEq: 0, ir.FLt: 1, ir.FLe: 2, ir.FUnordered: 3, ir.FNe: 4}[v.Cond]
	}
	s.threeAddress(s.vectorRM(in, y), v.Type, s.Def(v), s.Reg(x))
}

func (s selector) unaryLanes(v *ir.Value) mir.Reg {
	x, t := v.Args[0], v.Type
	switch v.Op {
	case ir.OpSqrt:
		return s.applyTo(precision(enc.Sqrtps, t), t, x)
	case ir.OpSIToF:
		if t.Elem() == ir.F64 {
			return s.applyTo(enc.Cvtdq2pd, t, x)
		}
		return s.applyTo(enc.Cvtdq2ps, t, x)
	case ir.OpFConv:
		return s.apply(precision(enc.Cvtps2pd, x.Type), ir.Vector(ir.F64, t.Lanes()), s.Reg(x), 0)
	case ir.OpSplat:
		return s.splat(t, x)
	case ir.OpTrunc:
		return s.truncate(t, x)
	}
	if s.SSE41 {
		if v.Op == ir.OpSExt {
			return s.applyTo(signExtendOps[x.Type.Elem()-ir.I8].of(t), t, x)
		}
		return s.applyTo(zeroExtendOps[x.Type.Elem()-ir.I8].of(t), t, x)
	}
	r := s.Reg(x)
	for lane := x.Type.Elem(); lane < t.Elem(); lane++ {
		upper := s.Lanes(t, 0)
		if v.Op == ir.OpSExt {
			upper = s.combineRegs(greaterOps.of(lane), t, s.Temp(t), upper, r)
		}
		r = s.combineRegs(unpackOps.of(lane), t, s.Temp(t), r, upper)
	}
	return r
}

func (s selector) splat(t ir.Type, x *ir.Value) mir.Reg {
	r := s.Reg(x)
	if x.Type.IsInt() {
		r = s.Copy(s.Temp(t), r, max(x.Type, ir.I32))
	}
	if s.AVX2 {
		return s.apply(broadcastOps.of(t), t, r, 0)
	}
	for size := x.Type.Size(); size < t.Size(); size *= 2 {
		r = s.combineRegs(unpackOps.of(ir.Int(size)), t, s.Temp(t), r, r)
	}
	return r
}

// truncate halves the lanes step by step. The packing instructions saturate,
// so each lane is first sign-extended from its low half.
func (s selector) truncate(t ir.Type, x *ir.Value) mir.Reg {
	const evenLanes = 0b1000 // for a shuffle: elements 0 and 2
	r := s.Reg(x)
	for lane := x.Type.Elem(); lane > t.Elem(); lane-- {
		wide, half := ir.Vector(lane, t.Lanes()), int64(lane.Bits()/2)
		if lane == ir.I64 {
			r = s.apply(enc.Pshufd, wide, r, evenLanes)
		} else {
			r = s.shiftLanes(s.laneOp(ir.OpAShr, lane), wide, s.shiftLanes(s.laneOp(ir.OpShl, lane), wide, r, half), half)
			r = s.combineRegs(byLane{1: enc.Packsswb, enc.Packssdw}.of(lane), wide, s.Temp(wide), r, r)
		}
		if wide.Size() == 32 {
			r = s.apply(enc.Vpermq, wide, r, evenLanes)
		}
	}
	return r
}
