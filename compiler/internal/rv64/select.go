package rv64

import (
	"github.com/dbg/dbg/compiler/internal/isel"
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/rv64enc"
	"github.com/dbg/dbg/internal/ir"
)

type selector struct{ *isel.Selector }

// word emits an instruction with the given registers, and returns dst.
func (s selector) word(in enc.Inst, dst mir.Reg, src ...mir.Reg) mir.Reg {
	out := mir.Inst{Op: opWord, Code: uint32(in), Dst: dst}
	copy(out.Src[:], src)
	return s.Emit(out)
}

// reg is Reg, with the zero register for 0.
func (s selector) reg(v *ir.Value) mir.Reg {
	if v.IsConst() && v.Type.IsInt() && v.Uint() == 0 {
		return zero
	}
	return s.Reg(v)
}

func (s selector) temp() mir.Reg { return s.Temp(ir.I64) }

// Select emits the code for v.
func (*Machine) Select(shared *isel.Selector, v *ir.Value) {
	switch s := (selector{shared}); {
	case v.Op == ir.OpBranch:
		s.Emit(s.test(opBranch, v.Args[0]))
	case !v.Op.IsArithmetic():
		s.memory(v)
	case v.Op == ir.OpSelect:
		in := s.test(opMoveIf, v.Args[0])
		in.Src[0], in.Size, in.Flags = s.reg(v.Args[1]), uint8(v.Type.Size()), mir.ReadsDst
		in.Dst = s.Into(s.Def(v), v.Args[2])
		s.Emit(in)
	case v.Op == ir.OpCmp && v.Cond.IsFloat():
		s.compareFloats(v)
	case v.Op == ir.OpCmp:
		s.compare(v)
	case v.Type.IsFloat(), v.Args[0].Type.IsFloat():
		s.float(v)
	case v.Op.IsCast():
		s.resize(v)
	default:
		s.integer(v)
	}
}

func (s selector) at(in mir.Inst, addr *ir.Value) mir.Inst { return s.At(in, s.Offset(addr)) }

func (s selector) memory(v *ir.Value) {
	if v.Op == ir.OpFence || v.Flags&ir.Atomic != 0 && (v.Op == ir.OpLoad || v.Op == ir.OpStore) {
		s.word(enc.Fence, 0)
		if v.Op != ir.OpFence {
			defer s.word(enc.Fence, 0)
		}
	}
	switch size := uint8(v.Type.Size()); v.Op {
	case ir.OpLoad:
		s.Emit(s.at(mir.Inst{Op: mir.Load, Size: size, Dst: s.Def(v)}, v.Args[0]))
	case ir.OpStore:
		s.Emit(s.at(mir.Inst{Op: mir.Store, Size: uint8(v.Args[1].Type.Size()), Src: [3]mir.Reg{s.reg(v.Args[1])}}, v.Args[0]))
	case ir.OpCmpXchg:
		s.Emit(mir.Inst{Op: opExchange, Size: size, Flags: mir.EarlyDst, Dst: s.Def(v),
			Src: [3]mir.Reg{s.Reg(v.Args[0]), s.reg(v.Args[1]), s.reg(v.Args[2])}})
	case ir.OpAtomicRMW:
		x := s.reg(v.Args[1])
		if v.RMW() == ir.OpSub {
			x = s.word(enc.Sub, s.temp(), zero, x)
		}
		op := [...]enc.Inst{ir.OpCopy: enc.Amoswap, ir.OpAdd: enc.Amoadd, ir.OpSub: enc.Amoadd,
			ir.OpAnd: enc.Amoand, ir.OpOr: enc.Amoor, ir.OpXor: enc.Amoxor}[v.RMW()]
		s.word(op.Access(int(size)), s.Def(v), s.Reg(v.Args[0]), x)
	}
}

// immediate returns the value of a constant that an instruction can hold.
func immediate(v *ir.Value) (int64, bool) {
	if v.IsConst() && v.Type == ir.I1 {
		return int64(v.Uint()), true
	}
	return v.Int(), v.IsConst() && enc.Fits(v.Int())
}

// binary emits op, in its immediate form if y suits.
func (s selector) binary(op enc.Inst, dst mir.Reg, x, y *ir.Value) mir.Reg {
	if n, ok := immediate(y); ok {
		return s.word(op.Imm(n), dst, s.reg(x))
	}
	return s.word(op, dst, s.reg(x), s.reg(y))
}

var integerOps = [...]enc.Inst{
	ir.OpAdd: enc.Add, ir.OpSub: enc.Sub, ir.OpMul: enc.Mul,
	ir.OpSDiv: enc.Div, ir.OpUDiv: enc.Divu, ir.OpSRem: enc.Rem, ir.OpURem: enc.Remu,
	ir.OpSMulHi: enc.Mulh, ir.OpUMulHi: enc.Mulhu, ir.OpAnd: enc.And, ir.OpOr: enc.Or, ir.OpXor: enc.Xor,
	ir.OpShl: enc.Sll, ir.OpLShr: enc.Srl, ir.OpAShr: enc.Sra, ir.OpNeg: enc.Sub, ir.OpNot: enc.Xor,
}

func (s selector) integer(v *ir.Value) {
	op, x, y, dst := integerOps[v.Op], v.Args[0], v.Args[len(v.Args)-1], s.Def(v)
	if v.Type == ir.I32 && op != enc.And && op != enc.Or && op != enc.Xor {
		op = op.Word()
	}
	switch v.Op {
	case ir.OpAdd, ir.OpAnd, ir.OpOr, ir.OpXor:
		if a := s.Offset(v); a.Base.Op == ir.OpSlot {
			s.Emit(s.At(mir.Inst{Op: mir.Address, Dst: dst}, a))
		} else {
			s.binary(op, dst, x, y)
		}
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if y.IsConst() {
			s.word(op.Imm(y.Int()&int64(v.Type.Bits()-1)), dst, s.reg(x))
		} else {
			s.word(op, dst, s.reg(x), s.reg(isel.ShiftCount(v)))
		}
	case ir.OpNeg:
		s.word(op, dst, zero, s.reg(x))
	case ir.OpNot:
		s.word(op.Imm(-1), dst, s.reg(x))
	default:
		s.word(op, dst, s.reg(x), s.reg(y))
	}
}

func (s selector) resize(v *ir.Value) {
	x, dst := v.Args[0], s.Def(v)
	switch spare := int64(64 - x.Type.Bits()); {
	case v.Op == ir.OpTrunc:
		s.word(enc.Add.Word().Imm(0), dst, s.reg(x))
	case v.Op == ir.OpZExt && x.Type == ir.I8:
		s.word(enc.And.Imm(0xff), dst, s.reg(x))
	case v.Op == ir.OpZExt:
		s.word(enc.Srl.Imm(spare), dst, s.word(enc.Sll.Imm(spare), s.temp(), s.reg(x)))
	case s.FoldsLoad(x):
		s.Emit(s.at(mir.Inst{Op: opLoadSigned, Size: uint8(x.Type.Size()), Dst: dst}, x.Args[0]))
	default:
		s.word(enc.Sra.Imm(spare), dst, s.word(enc.Sll.Imm(spare), s.temp(), s.reg(x)))
	}
}

// ordered returns a comparison in terms of less-than and its opposite, which are all there is.
func ordered(c *ir.Value) (cond ir.Cond, x, y *ir.Value) {
	switch c.Cond {
	case ir.SGt, ir.SLe, ir.UGt, ir.ULe, ir.FGt, ir.FGe:
		return c.Cond.Swapped(), c.Args[1], c.Args[0]
	}
	return c.Cond, c.Args[0], c.Args[1]
}

// test returns an instruction whose branch is taken if c is true.
func (s selector) test(op mir.Op, c *ir.Value) mir.Inst {
	if c.Op != ir.OpCmp || !s.Near(c) || c.Cond.IsFloat() {
		return mir.Inst{Op: op, Code: uint32(enc.Bne), Src: [3]mir.Reg{0, s.reg(c), zero}}
	}
	cond, x, y := ordered(c)
	branch := [...]enc.Inst{ir.Eq: enc.Beq, ir.Ne: enc.Bne, ir.SLt: enc.Blt, ir.SGe: enc.Bge, ir.ULt: enc.Bltu, ir.UGe: enc.Bgeu}[cond]
	return mir.Inst{Op: op, Code: uint32(branch), Src: [3]mir.Reg{0, s.reg(x), s.reg(y)}}
}

func (s selector) compare(v *ir.Value) {
	cond, x, y := ordered(v)
	less, dst := enc.Sltu, s.Def(v)
	if cond.IsSigned() {
		less = enc.Slt
	}
	switch cond {
	case ir.Eq:
		s.word(less.Imm(1), dst, s.binary(enc.Xor, s.temp(), x, y))
	case ir.Ne:
		s.word(less, dst, zero, s.binary(enc.Xor, s.temp(), x, y))
	case ir.SLt, ir.ULt:
		s.binary(less, dst, x, y)
	default:
		s.word(enc.Xor.Imm(1), dst, s.binary(less, s.temp(), x, y))
	}
}

func (s selector) compareFloats(v *ir.Value) {
	cond, left, right := ordered(v)
	x, y, dst, size := s.Reg(left), s.Reg(right), s.Def(v), left.Type.Size()
	equal := func(x, y mir.Reg) mir.Reg { return s.word(enc.Feq.Precision(size), s.temp(), x, y) }
	switch cond {
	case ir.FNe:
		s.word(enc.Xor.Imm(1), dst, equal(x, y))
	case ir.FUnordered:
		s.word(enc.Xor.Imm(1), dst, s.word(enc.And, s.temp(), equal(x, x), equal(y, y)))
	default:
		s.word([...]enc.Inst{ir.FEq: enc.Feq, ir.FLt: enc.Flt, ir.FLe: enc.Fle}[cond].Precision(size), dst, x, y)
	}
}

func (s selector) float(v *ir.Value) {
	x, dst := s.Reg(v.Args[0]), s.Def(v)
	size, from := v.Type.Size(), v.Args[0].Type.Size()
	switch v.Op {
	case ir.OpSIToF, ir.OpUIToF:
		s.word(enc.FcvtFromInt.Precision(size).Integer(from, v.Op == ir.OpSIToF), dst, x)
	case ir.OpFToSI, ir.OpFToUI:
		s.word(enc.FcvtToInt.Precision(from).Integer(size, v.Op == ir.OpFToSI), dst, x)
	case ir.OpFConv:
		s.word([...]enc.Inst{enc.FcvtToSingle, enc.FcvtToDouble}[size/8], dst, x)
	case ir.OpSqrt:
		s.word(enc.Fsqrt.Precision(size), dst, x)
	case ir.OpFNeg:
		s.word(enc.Fsgnjn.Precision(size), dst, x, x)
	case ir.OpFAbs:
		s.word(enc.Fsgnjx.Precision(size), dst, x, x)
	default:
		s.word([...]enc.Inst{enc.Fadd, enc.Fsub, enc.Fmul, enc.Fdiv}[v.Op-ir.OpFAdd].Precision(size), dst, x, s.Reg(v.Args[1]))
	}
}
