package a64

import (
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/a64enc"
	"github.com/dbg/dbg/internal/ir"
)

// VectorBytes is the size of the widest vector.
func (m *Machine) VectorBytes() int {
	if m.NEON {
		return 16
	}
	return 0
}

// Vectorizes reports whether an operation on vectors of type from, with a
// result of type t, can be selected or expanded, and is worth it.
func (*Machine) Vectorizes(op ir.Op, t, from ir.Type) bool {
	switch op {
	case ir.OpCmp, ir.OpSelect, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpShl, ir.OpLShr, ir.OpAShr,
		ir.OpClz, ir.OpCtz, ir.OpPopcnt, ir.OpBswap, ir.OpSExt, ir.OpZExt, ir.OpTrunc:
		return true
	}
	return laneOp(&ir.Value{Op: op, Type: t, Args: []*ir.Value{{Type: from}}}) != 0
}

// laneOp returns the one instruction that computes v, or zero. A narrow vector
// is worked on as a whole register, of which only the low lanes matter.
func laneOp(v *ir.Value) enc.Inst {
	lane := v.Type.Elem().Size()
	switch op := v.Op; {
	case op == ir.OpAdd:
		return enc.VAdd.Lanes(lane)
	case op == ir.OpSub:
		return enc.VSub.Lanes(lane)
	case op == ir.OpNeg:
		return enc.VNeg.Lanes(lane)
	case op == ir.OpNot:
		return enc.VNot
	case ir.OpAnd <= op && op <= ir.OpXor:
		return [...]enc.Inst{enc.VAnd, enc.VOrr, enc.VEor}[op-ir.OpAnd]
	case op == ir.OpMul && lane < 8:
		return enc.VMul.Lanes(lane)
	case op == ir.OpClz && lane < 8:
		return enc.VClz.Lanes(lane)
	case ir.OpSMin <= op && op <= ir.OpUMax && lane < 8:
		return [...]enc.Inst{enc.Smin, enc.Smax, enc.Umin, enc.Umax}[op-ir.OpSMin].Lanes(lane)
	case ir.OpFAdd <= op && op <= ir.OpSqrt:
		return [...]enc.Inst{enc.VFadd, enc.VFsub, enc.VFmul, enc.VFdiv, enc.VFneg, enc.VFabs, enc.VFsqrt}[op-ir.OpFAdd].Precision(lane)
	case (op == ir.OpSIToF || op == ir.OpUIToF) && v.Args[0].Type.Size() == v.Type.Size():
		return [...]enc.Inst{enc.VScvtf, enc.VUcvtf}[op-ir.OpSIToF].Precision(lane)
	case op == ir.OpFConv:
		return [...]enc.Inst{enc.Fcvtn, enc.Fcvtl}[lane/8]
	case op == ir.OpCmp:
		return compareOp(v.Cond, lane)
	}
	return 0
}

func compareOp(c ir.Cond, lane int) enc.Inst {
	op := [...]enc.Inst{
		ir.Eq: enc.Cmeq, ir.SGt: enc.Cmgt, ir.SGe: enc.Cmge, ir.UGt: enc.Cmhi, ir.UGe: enc.Cmhs,
		ir.FEq: enc.Fcmeq, ir.FGt: enc.Fcmgt, ir.FGe: enc.Fcmge, ir.FUnordered: 0,
	}[c]
	switch {
	case op == 0:
		return 0
	case c.IsFloat():
		return op.Precision(lane)
	}
	return op.Lanes(lane)
}

func (s selector) vector(v *ir.Value) {
	x, t, dst := v.Args[0], v.Type, s.Def(v)
	switch v.Op {
	case ir.OpSelect:
		choices := [3]mir.Reg{s.Reg(v.Args[1]), s.Reg(v.Args[2])}
		s.Emit(mir.Inst{Op: opWord, Code: uint32(enc.Bsl), Flags: mir.ReadsDst, Dst: s.Into(dst, x), Src: choices})
	case ir.OpSplat:
		if x.Type.IsInt() {
			s.direct(enc.DupInt.Element(x.Type.Size()), v)
		} else {
			s.direct(enc.DupLane.Element(x.Type.Size()), v)
		}
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if count := int(v.Args[1].Args[0].Uint()) & (t.Elem().Bits() - 1); count == 0 {
			s.Into(dst, x)
		} else {
			s.word([...]enc.Inst{enc.Shl, enc.Ushr, enc.Sshr}[v.Op-ir.OpShl].LaneShift(t.Elem().Size(), count), dst, s.Reg(x))
		}
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		r := s.Reg(x)
		for lane := x.Type.Elem(); lane > t.Elem(); lane-- {
			r = s.word(enc.Xtn.Lanes(lane.Size()/2), s.Temp(x.Type), r)
		}
		for lane := x.Type.Elem(); lane < t.Elem(); lane++ {
			r = s.word([...]enc.Inst{enc.Ushll, enc.Sshll}[v.Op-ir.OpZExt].LaneShift(lane.Size(), 0), s.Temp(t), r)
		}
		s.Copy(dst, r, t)
	default:
		s.direct(laneOp(v), v)
	}
}
