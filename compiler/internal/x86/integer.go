package x86

import (
	"math"

	"github.com/dbg/dbg/compiler/internal/isel"
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/x86enc"
	"github.com/dbg/dbg/internal/ir"
)

type selector struct {
	*isel.Selector
	*Machine
}

// Select emits the code for v.
func (m *Machine) Select(shared *isel.Selector, v *ir.Value) {
	s := selector{shared, m}
	switch {
	case v.Op == ir.OpFence:
		s.Emit(plain(enc.Mfence))
	case v.Op == ir.OpBranch:
		s.Emit(mir.Inst{Op: opBranch, Aux: uint8(s.test(v.Args[0]))})
	case v.Op != ir.OpCmp && (v.Type == ir.F80 || v.Args[len(v.Args)-1].Type == ir.F80):
		s.x87(v)
	case v.Op == ir.OpLoad:
		s.Emit(s.at(mir.Inst{Op: mir.Load, Size: uint8(v.Type.Size()), Dst: s.Def(v)}, v.Args[0]))
	case v.Op == ir.OpStore:
		s.store(v)
	case v.Op == ir.OpAtomicRMW, v.Op == ir.OpCmpXchg:
		s.atomic(v)
	case v.Type.IsVector():
		s.vector(v)
	case v.Op == ir.OpSelect:
		s.choose(v)
	case v.Op == ir.OpCmp:
		s.setFrom(v)
	case v.Type.IsFloat(), v.Op == ir.OpFToSI:
		s.float(v)
	default:
		s.integer(v)
	}
}

const maxScale = 3

func (s selector) at(in mir.Inst, addr *ir.Value) mir.Inst {
	return s.At(in, s.Indexed(addr, maxScale))
}

// rm returns in with x as its ModRM.rm operand: in memory, if x is a load of
// at least the given size that nothing else needs.
func (s selector) rm(in mir.Inst, x *ir.Value, size int) mir.Inst {
	if s.FoldsLoad(x) && x.Type.Size() >= size {
		return s.at(in, x.Args[0])
	}
	in.Src[1] = s.Reg(x)
	return in
}

// compute emits dst = op x.
func (s selector) compute(op enc.Op, size uint8, dst mir.Reg, x *ir.Value) mir.Reg {
	in := s.rm(inst(op, size), x, 0)
	in.Dst = dst
	return s.Emit(in)
}

// update emits in, which changes dst in place.
func (s selector) update(in mir.Inst, dst mir.Reg) mir.Reg {
	in.Dst, in.Flags = dst, in.Flags|mir.ReadsDst
	return s.Emit(in)
}

func withImm(op enc.Op, size uint8, n int64) mir.Inst {
	in := inst(op, size)
	in.Imm = n
	return in
}

func withReg(op enc.Op, size uint8, r mir.Reg) mir.Inst {
	in := inst(op, size)
	in.Src[1] = r
	return in
}

// immediate returns the value of a constant that an instruction can hold.
func immediate(v *ir.Value) (int64, bool) {
	if !v.IsConst() || !v.Type.IsInt() {
		return 0, false
	}
	if v.Type == ir.I1 {
		return int64(v.Uint()), true
	}
	return v.Int(), v.Int() == int64(int32(v.Int()))
}

func arithmetic(op ir.Op) enc.Op {
	switch op {
	case ir.OpAdd:
		return enc.Add
	case ir.OpSub:
		return enc.Sub
	case ir.OpAnd:
		return enc.And
	case ir.OpOr:
		return enc.Or
	case ir.OpXor:
		return enc.Xor
	}
	return 0
}

// operands returns those of a two-address instruction: the one to overwrite, and the other.
func (s selector) operands(v *ir.Value) (x, y *ir.Value) {
	x, y = v.Args[0], v.Args[1]
	if !v.Op.Commutes() || y.IsConst() || s.FoldsLoad(y) {
		return x, y
	}
	if s.FoldsLoad(x) || !s.Dies(x) && s.Dies(y) || s.Feeds(v, y) {
		return y, x
	}
	return x, y
}

func (s selector) integer(v *ir.Value) {
	x, dst, n := v.Args[0], s.Def(v), size(v.Type)
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor:
		s.binary(v)
	case ir.OpMul:
		s.multiply(v)
	case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpRotl:
		s.shift(v)
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem, ir.OpSMulHi, ir.OpUMulHi:
		s.doubleWidth(v)
	case ir.OpNeg:
		s.update(inst(enc.Neg, n), s.Into(dst, x))
	case ir.OpNot:
		s.update(inst(enc.Not, n), s.Into(dst, x))
	case ir.OpBswap:
		s.update(mir.Inst{Op: opBswap, Size: n}, s.Into(dst, x))
	case ir.OpPopcnt:
		s.compute(enc.Popcnt, n, dst, x)
	case ir.OpClz, ir.OpCtz:
		s.countZeros(v)
	case ir.OpZExt:
		s.compute([...]enc.Op{ir.I8: enc.Movzb, ir.I16: enc.Movzw, ir.I32: enc.Mov}[x.Type], 4, dst, x)
	case ir.OpSExt:
		s.compute([...]enc.Op{ir.I8: enc.Movsb, ir.I16: enc.Movsw, ir.I32: enc.Movsl}[x.Type], n, dst, x)
	default:
		panic("x86: cannot select " + v.Op.String())
	}
}

func (s selector) binary(v *ir.Value) {
	x, y := s.operands(v)
	op, dst, n := arithmetic(v.Op), s.Def(v), size(v.Type)
	if v.Op == ir.OpAdd && !s.FoldsLoad(y) {
		// The encoder makes an add of an lea whose result replaces its base.
		if a := s.Indexed(v, maxScale); a.Base != v {
			s.Emit(s.At(mir.Inst{Op: mir.Address, Size: n, Dst: dst}, a))
			return
		}
	}
	if v.Op == ir.OpAnd && y.IsConst() && y.Uint() == math.MaxUint32 {
		s.compute(enc.Mov, 4, dst, x)
		return
	}
	if v.Op == ir.OpAnd && s.BMI1 && s.Folds(x, ir.OpNot) {
		in := s.rm(inst(enc.Andn, n), y, int(n))
		in.Dst, in.Src[0] = dst, s.Reg(x.Args[0])
		s.Emit(in)
		return
	}
	if imm, ok := immediate(y); ok {
		s.update(withImm(op.WithImm(), n, imm), s.Into(dst, x))
	} else {
		in := s.rm(inst(op, n), y, int(n))
		s.update(in, s.Into(dst, x))
	}
}

func (s selector) multiply(v *ir.Value) {
	x, y := s.operands(v)
	dst, n := s.Def(v), size(v.Type)
	switch imm, ok := immediate(y); {
	case imm == 3, imm == 5, imm == 9:
		s.Emit(s.At(mir.Inst{Op: mir.Address, Size: n, Dst: dst}, isel.Address{Base: x, Index: x, Scale: uint8(imm/4 + 1)}))
	case ok:
		in := s.rm(withImm(enc.ImulImm, n, imm), x, int(n))
		in.Dst = dst
		s.Emit(in)
	default:
		in := s.rm(inst(enc.Imul, n), y, int(n))
		s.update(in, s.Into(dst, x))
	}
}

func (s selector) shift(v *ir.Value) {
	x, count, dst, n := v.Args[0], v.Args[1], s.Def(v), size(v.Type)
	op := [...]enc.Op{enc.Shl, enc.Shr, enc.Sar, enc.Rol}[v.Op-ir.OpShl]
	switch {
	case count.IsConst():
		s.update(withImm(op, n, count.Int()&int64(8*n-1)), s.Into(dst, x))
	case s.BMI2 && v.Op != ir.OpRotl:
		in := s.rm(inst([...]enc.Op{enc.Shlx, enc.Shrx, enc.Sarx}[v.Op-ir.OpShl], n), x, int(n))
		in.Dst, in.Src[0] = dst, s.Reg(isel.ShiftCount(v))
		s.Emit(in)
	default:
		s.Into(dst, x)
		in := inst(op.ByCL(), n)
		in.Uses = mir.Set(s.Into(rcx, isel.ShiftCount(v)))
		s.update(in, dst)
	}
}

// doubleWidth selects the instructions that work on rdx:rax.
func (s selector) doubleWidth(v *ir.Value) {
	n := size(v.Type)
	in, result := withReg(enc.Div, n, s.Reg(v.Args[1])), rdx
	in.Uses, in.Clobbers = mir.Set(rax, rdx), mir.Set(rax, rdx)
	s.Into(rax, v.Args[0])
	switch v.Op {
	case ir.OpSMulHi:
		in.Code, in.Uses = uint32(enc.ImulWide), mir.Set(rax)
	case ir.OpUMulHi:
		in.Code, in.Uses = uint32(enc.MulWide), mir.Set(rax)
	case ir.OpUDiv, ir.OpURem:
		s.Emit(mir.Inst{Op: mir.Const, Size: 4, Dst: rdx})
	default:
		extend := plain([...]enc.Plain{enc.Cdq, enc.Cqo}[n/8])
		extend.Uses, extend.Clobbers, in.Code = mir.Set(rax), mir.Set(rdx), uint32(enc.Idiv)
		s.Emit(extend)
	}
	if s.Emit(in); v.Op == ir.OpSDiv || v.Op == ir.OpUDiv {
		result = rax
	}
	s.Copy(s.Def(v), result, v.Type)
}

func (s selector) countZeros(v *ir.Value) {
	x, dst, n := v.Args[0], s.Def(v), size(v.Type)
	bits := int64(8 * n)
	switch {
	case v.Op == ir.OpClz && s.Lzcnt:
		s.compute(enc.Lzcnt, n, dst, x)
	case v.Op == ir.OpCtz && s.BMI1:
		s.compute(enc.Tzcnt, n, dst, x)
	case v.Op == ir.OpCtz:
		ifZero := withReg(enc.Cmov+enc.Op(enc.E), n, s.Int(bits))
		s.update(ifZero, s.compute(enc.Bsf, n, dst, x))
	default:
		ifZero := withReg(enc.Cmov+enc.Op(enc.E), n, s.Int(2*bits-1))
		s.update(ifZero, s.compute(enc.Bsr, n, dst, x))
		s.update(withImm(enc.Xor.WithImm(), n, bits-1), dst)
	}
}

func (s selector) store(v *ir.Value) {
	addr, x := v.Args[0], v.Args[1]
	n := uint8(x.Type.Size())
	if x.Type.IsVector() && n == 2 { // no SSE2 store is that narrow
		s.Emit(s.at(mir.Inst{Op: mir.Store, Size: n, Src: [3]mir.Reg{s.Copy(s.Temp(ir.I32), s.Reg(x), ir.I32)}}, addr))
		return
	}
	if v.Flags&ir.Atomic != 0 {
		in := s.at(inst(enc.Xchg, n), addr)
		s.update(in, s.Into(s.Temp(x.Type), x))
		return
	}
	in, operand := mir.Inst{Op: mir.Store, Size: n}, x
	if op := arithmetic(x.Op); op != 0 && x.Type.IsInt() && s.Folds(x, x.Op) && v.Flags == 0 {
		for i, old := range x.Args {
			if s.FoldsLoad(old) && old.Args[0] == addr && (i == 0 || x.Op.Commutes()) {
				in, operand = inst(op.ToRM(), n), x.Args[1-i]
				if imm, ok := immediate(operand); ok {
					in, operand = withImm(op.WithImm(), n, imm), nil
				}
			}
		}
	} else if imm, ok := immediate(x); ok {
		in, operand = withImm(enc.MovImm, n, imm), nil
	}
	if operand != nil {
		in.Src[0] = s.Reg(operand)
	}
	s.Emit(s.at(in, addr))
}

func (s selector) atomic(v *ir.Value) {
	in, dst := s.at(mir.Inst{Op: opLocked, Size: uint8(v.Type.Size())}, v.Args[0]), s.Def(v)
	if v.Op == ir.OpCmpXchg {
		in.Code, in.Src[0] = uint32(enc.Cmpxchg), s.Reg(v.Args[2])
		in.Uses, in.Clobbers = mir.Set(s.Into(rax, v.Args[1])), mir.Set(rax)
		s.Emit(in)
		s.Copy(dst, rax, v.Type)
		return
	}
	s.Into(dst, v.Args[1])
	switch in.Code = uint32(enc.Xadd); v.RMW() {
	case ir.OpCopy:
		in.Code = uint32(enc.Xchg)
	case ir.OpSub:
		s.update(inst(enc.Neg, 8), dst)
	}
	s.update(in, dst)
}
