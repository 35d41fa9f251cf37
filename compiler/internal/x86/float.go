package x86

import (
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/x86enc"
	"github.com/dbg/dbg/internal/ir"
)

func vectorInst(op enc.Op, t ir.Type) mir.Inst {
	return mir.Inst{Op: opVector, Code: uint32(op), Size: uint8(t.Size())}
}

// precision returns the form of op for the elements of t.
func precision(op enc.Op, t ir.Type) enc.Op {
	if t.Elem() == ir.F64 {
		return op.Double()
	}
	return op
}

func floatOp(op ir.Op) enc.Op {
	return [...]enc.Op{enc.Addps, enc.Subps, enc.Mulps, enc.Divps, enc.Xorps, enc.Andps, enc.Sqrtps}[op-ir.OpFAdd]
}

// threeAddress emits dst = x op (in's ModRM.rm operand).
func (s selector) threeAddress(in mir.Inst, t ir.Type, dst, x mir.Reg) mir.Reg {
	if !s.AVX {
		return s.update(in, s.Copy(dst, x, t))
	}
	in.Dst, in.Src[0] = dst, x
	return s.Emit(in)
}

// combine emits dst = x op y. Only AVX takes a vector from unaligned memory.
func (s selector) combine(op enc.Op, t ir.Type, dst mir.Reg, x, y *ir.Value) mir.Reg {
	return s.threeAddress(s.vectorRM(vectorInst(op, t), y), t, dst, s.Reg(x))
}

func (s selector) vectorRM(in mir.Inst, x *ir.Value) mir.Inst {
	if x.Type.IsVector() && (!s.AVX || x.Type.Size() < 16) {
		in.Src[1] = s.Reg(x)
		return in
	}
	return s.rm(in, x, 0)
}

// combineRegs emits dst = x op y.
func (s selector) combineRegs(op enc.Op, t ir.Type, dst, x, y mir.Reg) mir.Reg {
	in := vectorInst(op, t)
	in.Src[1] = y
	return s.threeAddress(in, t, dst, x)
}

// signOp flips or clears the sign of each lane.
func (s selector) signOp(v *ir.Value) {
	mask := uint64(1) << (v.Type.Elem().Bits() - 1)
	if v.Op == ir.OpFAbs {
		mask--
	}
	s.combineRegs(floatOp(v.Op), v.Type, s.Def(v), s.Reg(v.Args[0]), s.Lanes(v.Type, mask))
}

func (s selector) float(v *ir.Value) {
	x, dst := v.Args[0], s.Def(v)
	switch v.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		x, y := s.operands(v)
		s.combine(precision(floatOp(v.Op), v.Type).Scalar(), v.Type, dst, x, y)
	case ir.OpFNeg, ir.OpFAbs:
		s.signOp(v)
	case ir.OpSqrt:
		s.combineRegs(precision(enc.Sqrtps, v.Type).Scalar(), v.Type, dst, s.Reg(x), s.Reg(x))
	case ir.OpFConv:
		s.combineRegs(precision(enc.Cvtps2pd, x.Type).Scalar(), v.Type, dst, s.Reg(x), s.Reg(x))
	case ir.OpSIToF: // into zeros, or it would wait for the register's last value
		s.threeAddress(s.rm(vectorInst(precision(enc.Cvtsi2ss, v.Type), x.Type), x, 0), v.Type, dst, s.Lanes(v.Type, 0))
	case ir.OpFToSI:
		in := s.rm(vectorInst(precision(enc.Cvttss2si, x.Type), v.Type), x, 0)
		in.Dst = dst
		s.Emit(in)
	default:
		panic("x86: cannot select " + v.Op.String())
	}
}

// x87 selects stack code. Other types enter and leave the stack through memory.
func (s selector) x87(v *ir.Value) {
	x := v.Args[len(v.Args)-1]
	for _, a := range v.Args {
		if a.Type == ir.F80 {
			s.Need(a)
		}
	}
	switch v.Op {
	case ir.OpLoad:
		s.Emit(s.at(inst(enc.Fldt, 0), x))
	case ir.OpStore:
		s.Emit(s.at(inst(enc.Fstpt, 0), v.Args[0]))
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		s.Emit(plain([...]enc.Plain{enc.Faddp, enc.Fsubp, enc.Fmulp, enc.Fdivp}[v.Op-ir.OpFAdd]))
	case ir.OpSqrt:
		s.Emit(plain(enc.Fsqrt))
	default:
		slot := s.Scratch()
		access := func(op enc.Op) { s.Emit(mir.Inst{Op: opInt, Code: uint32(op), Flags: mir.Memory, Slot: slot}) }
		if v.Type == ir.F80 {
			s.Emit(mir.Inst{Op: mir.Store, Size: uint8(x.Type.Size()), Src: [3]mir.Reg{s.Reg(x)}, Slot: slot})
			access([...]enc.Op{ir.I64: enc.Fildq, ir.F32: enc.Flds, ir.F64: enc.Fldl}[x.Type])
		} else {
			access([...]enc.Op{ir.I64: enc.Fisttpq, ir.F32: enc.Fstps, ir.F64: enc.Fstpl}[v.Type])
			s.Emit(mir.Inst{Op: mir.Load, Size: uint8(v.Type.Size()), Dst: s.Def(v), Slot: slot})
		}
	}
}
