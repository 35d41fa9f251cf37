package a64

import (
	"math/bits"

	"github.com/dbg/dbg/compiler/internal/isel"
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/a64enc"
	"github.com/dbg/dbg/internal/ir"
)

// Select emits the code for v.
func (*Machine) Select(shared *isel.Selector, v *ir.Value) {
	switch s := (selector{shared}); {
	case v.Op == ir.OpBranch:
		s.branch(v.Args[0])
	case !v.Op.IsArithmetic():
		s.memory(v)
	case v.Type.IsVector():
		s.vector(v)
	case v.Op == ir.OpSelect:
		s.choose(v)
	case v.Op == ir.OpCmp:
		s.word(enc.Csinc.If(s.compare(v)^1), s.Def(v), zr, zr)
	case v.Type.IsFloat(), v.Args[0].Type.IsFloat():
		s.float(v)
	default:
		s.integer(v)
	}
}

// size returns the operand size that arithmetic on t uses.
func size(t ir.Type) int { return max(t.Size(), 4) }

// regOrZero is Reg for a field in which 31 means zero.
func (s selector) regOrZero(v *ir.Value) mir.Reg {
	if v.IsConst() && v.Uint() == 0 && v.Type.IsInt() {
		return zr
	}
	return s.Reg(v)
}

func (s selector) at(in mir.Inst, addr *ir.Value) mir.Inst {
	scale := uint8(bits.TrailingZeros8(in.Size))
	a := s.Indexed(addr, uint64(scale))
	if a.Scale != 0 && a.Scale != scale || a.Disp != 0 && a.Base.Op != ir.OpSlot {
		a = s.Offset(addr)
	}
	return s.At(in, a)
}

func (s selector) memory(v *ir.Value) {
	atomic := v.Flags&ir.Atomic != 0
	switch {
	case v.Op == ir.OpFence:
		s.word(enc.DmbIsh, 0)
	case v.Op == ir.OpLoad && atomic:
		s.word(enc.Ldar.Access(v.Type.Size()), s.Def(v), s.Reg(v.Args[0]))
	case v.Op == ir.OpLoad:
		s.Emit(s.at(mir.Inst{Op: mir.Load, Size: uint8(v.Type.Size()), Dst: s.Def(v)}, v.Args[0]))
	case v.Op == ir.OpCmpXchg:
		s.Emit(mir.Inst{Op: opExchange, Size: uint8(v.Type.Size()), Flags: mir.EarlyDst, Dst: s.Def(v),
			Src: [3]mir.Reg{s.Reg(v.Args[0]), s.Reg(v.Args[1]), s.Reg(v.Args[2])}})
	case atomic:
		s.Emit(mir.Inst{Op: opRelease, Size: uint8(v.Args[1].Type.Size()), Src: [3]mir.Reg{s.Reg(v.Args[1]), s.Reg(v.Args[0])}})
	default:
		s.Emit(s.at(mir.Inst{Op: mir.Store, Size: uint8(v.Args[1].Type.Size()), Src: [3]mir.Reg{s.regOrZero(v.Args[1])}}, v.Args[0]))
	}
}

func (s selector) integer(v *ir.Value) {
	x, y, dst, n := v.Args[0], v.Args[len(v.Args)-1], s.Def(v), size(v.Type)
	switch v.Op {
	case ir.OpAdd, ir.OpSub:
		s.addOrSubtract(v)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		if s.isShift(x) && !y.IsConst() {
			x, y = y, x
		}
		s.binary([...]enc.Inst{enc.And, enc.Orr, enc.Eor}[v.Op-ir.OpAnd], dst, x, y)
	case ir.OpMul:
		s.word(enc.Madd.Sized(n), dst, s.Reg(x), s.Reg(y), zr)
	case ir.OpSMulHi:
		s.word(enc.Smulh, dst, s.Reg(x), s.Reg(y))
	case ir.OpUMulHi:
		s.word(enc.Umulh, dst, s.Reg(x), s.Reg(y))
	case ir.OpSDiv, ir.OpUDiv:
		s.word([...]enc.Inst{enc.Sdiv, enc.Udiv}[v.Op-ir.OpSDiv].Sized(n), dst, s.Reg(x), s.Reg(y))
	case ir.OpSRem, ir.OpURem:
		dividend, divisor := s.Reg(x), s.Reg(y)
		quotient := s.word([...]enc.Inst{enc.Sdiv, enc.Udiv}[v.Op-ir.OpSRem].Sized(n), s.Temp(v.Type), dividend, divisor)
		s.word(enc.Msub.Sized(n), dst, quotient, divisor, dividend)
	case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpRotl:
		s.shift(v)
	case ir.OpNeg:
		s.word(enc.Sub.Sized(n), dst, zr, s.Reg(x))
	case ir.OpNot:
		s.word(enc.Orn.Sized(n), dst, zr, s.Reg(x))
	case ir.OpClz:
		s.word(enc.Clz.Sized(n), dst, s.Reg(x))
	case ir.OpCtz:
		s.word(enc.Clz.Sized(n), dst, s.word(enc.Rbit.Sized(n), s.Temp(v.Type), s.Reg(x)))
	case ir.OpPopcnt: // moving it there clears the rest of the register
		counts := s.word(enc.Cnt8, s.Temp(ir.F64), s.Copy(s.Temp(ir.F64), s.Reg(x), v.Type))
		s.Copy(dst, s.word(enc.Addv8, s.Temp(ir.F64), counts), v.Type)
	case ir.OpBswap:
		s.word([...]enc.Inst{enc.Rev32, enc.Rev64}[n/8], dst, s.Reg(x))
	case ir.OpZExt:
		s.word(enc.Ubfm.Bitfield(4, 0, x.Type.Bits()-1), dst, s.Reg(x))
	case ir.OpSExt:
		if s.FoldsLoad(x) {
			s.Emit(s.at(mir.Inst{Op: opLoadSigned, Size: uint8(x.Type.Size()), Dst: dst}, x.Args[0]))
		} else {
			s.word(enc.Sbfm.Bitfield(n, 0, x.Type.Bits()-1), dst, s.Reg(x))
		}
	default:
		panic("a64: cannot select " + v.Op.String())
	}
}

// isShift reports whether v is a shift that arithmetic can do on the way.
func (s selector) isShift(v *ir.Value) bool {
	return ir.OpShl <= v.Op && v.Op <= ir.OpAShr && s.Folds(v, v.Op) && v.Args[1].IsConst()
}

// binary emits arithmetic or logic, with y as an immediate or a shifted register if it can be.
func (s selector) binary(op enc.Inst, dst mir.Reg, x, y *ir.Value) {
	arithmetic := op == enc.Add || op == enc.Sub || op == enc.Subs
	op = op.Sized(size(x.Type))
	if y.IsConst() {
		in, ok := op.LogicalImm(y.Uint())
		if arithmetic {
			in, ok = op.ArithImm(y.Int())
		}
		if ok {
			s.word(in, dst, s.Reg(x))
			return
		}
	}
	if s.isShift(y) {
		op, y = op.Shifted(enc.Shift(y.Op-ir.OpShl), int(y.Args[1].Uint())&(y.Type.Bits()-1)), y.Args[0]
	}
	s.word(op, dst, s.regOrZero(x), s.Reg(y))
}

func (s selector) addOrSubtract(v *ir.Value) {
	x, y, dst := v.Args[0], v.Args[1], s.Def(v)
	op, fused := enc.Sub, enc.Msub
	if v.Op == ir.OpAdd {
		if a := s.Offset(v); a.Base.Op == ir.OpSlot {
			s.Emit(s.At(mir.Inst{Op: mir.Address, Dst: dst}, a))
			return
		}
		if op, fused = enc.Add, enc.Madd; !y.IsConst() && (s.Folds(x, ir.OpMul) || s.isShift(x)) {
			x, y = y, x
		}
	}
	if s.Folds(y, ir.OpMul) {
		s.word(fused.Sized(size(v.Type)), dst, s.Reg(y.Args[0]), s.Reg(y.Args[1]), s.Reg(x))
	} else {
		s.binary(op, dst, x, y)
	}
}

func (s selector) shift(v *ir.Value) {
	x, dst, n := s.Reg(v.Args[0]), s.Def(v), size(v.Type)
	top := 8*n - 1
	switch count := int(v.Args[1].Uint()) & top; {
	case !v.Args[1].IsConst():
		amount := s.Reg(isel.ShiftCount(v))
		if v.Op == ir.OpRotl {
			amount = s.word(enc.Sub, s.Temp(ir.I32), zr, amount)
		}
		s.word([...]enc.Inst{enc.Lslv, enc.Lsrv, enc.Asrv, enc.Rorv}[v.Op-ir.OpShl].Sized(n), dst, x, amount)
	case v.Op == ir.OpShl:
		s.word(enc.Ubfm.Bitfield(n, -count&top, top-count), dst, x)
	case v.Op == ir.OpLShr:
		s.word(enc.Ubfm.Bitfield(n, count, top), dst, x)
	case v.Op == ir.OpAShr:
		s.word(enc.Sbfm.Bitfield(n, count, top), dst, x)
	default:
		s.word(enc.RotateRight(n, -count&top), dst, x, x)
	}
}

func (s selector) float(v *ir.Value) {
	x, dst := v.Args[0], s.Def(v)
	switch v.Op {
	case ir.OpSIToF, ir.OpUIToF:
		s.word([...]enc.Inst{enc.Scvtf, enc.Ucvtf}[v.Op-ir.OpSIToF].Sized(x.Type.Size()).Precision(v.Type.Size()), dst, s.Reg(x))
	case ir.OpFToSI, ir.OpFToUI:
		s.word([...]enc.Inst{enc.Fcvtzs, enc.Fcvtzu}[v.Op-ir.OpFToSI].Sized(v.Type.Size()).Precision(x.Type.Size()), dst, s.Reg(x))
	case ir.OpFConv:
		s.word([...]enc.Inst{enc.FcvtToSingle, enc.FcvtToDouble}[v.Type-ir.F32], dst, s.Reg(x))
	default:
		op := [...]enc.Inst{enc.Fadd, enc.Fsub, enc.Fmul, enc.Fdiv, enc.Fneg, enc.Fabs, enc.Fsqrt}[v.Op-ir.OpFAdd]
		s.direct(op.Precision(v.Type.Size()), v)
	}
}

// direct emits the one instruction that computes v from its operands' registers.
func (s selector) direct(op enc.Inst, v *ir.Value) {
	if len(v.Args) == 1 {
		s.word(op, s.Def(v), s.Reg(v.Args[0]))
	} else {
		s.word(op, s.Def(v), s.Reg(v.Args[0]), s.Reg(v.Args[1]))
	}
}
