package x86

import (
	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/x86enc"
	"github.com/dbg/dbg/internal/ir"
)

// conds gives the flags that each relation tests. After a floating-point
// comparison, unordered looks like both below and equal; so FLt and FLe swap
// their operands, and FEq and FNe also need the parity flag.
var conds = [...]enc.Cond{
	ir.Eq: enc.E, ir.Ne: enc.NE, ir.SLt: enc.L, ir.SGe: enc.GE, ir.SGt: enc.G, ir.SLe: enc.LE,
	ir.ULt: enc.B, ir.UGe: enc.AE, ir.UGt: enc.A, ir.ULe: enc.BE,
	ir.FEq: enc.E, ir.FNe: enc.NE, ir.FLt: enc.A, ir.FGe: enc.AE, ir.FGt: enc.A, ir.FLe: enc.AE, ir.FUnordered: enc.P,
}

// test sets the flags from an I1, and returns the condition that means true.
func (s selector) test(c *ir.Value) enc.Cond {
	if c.Op == ir.OpCmp && s.Near(c) && c.Cond != ir.FEq && c.Cond != ir.FNe && c.Args[0].Type != ir.F80 {
		return s.compare(c)
	}
	in := withReg(enc.Test, 4, s.Reg(c))
	in.Src[0] = in.Src[1]
	s.Emit(in)
	return enc.NE
}

func (s selector) compare(c *ir.Value) enc.Cond {
	x, y, cond := c.Args[0], c.Args[1], c.Cond
	if cond.IsFloat() {
		s.compareFloats(x, y, cond == ir.FLt || cond == ir.FLe)
		return conds[cond]
	}
	n := uint8(x.Type.Size())
	imm, isImm := immediate(y)
	var in mir.Inst
	switch {
	case isImm && imm == 0 && cond <= ir.Ne && s.Folds(x, ir.OpAnd):
		if mask, ok := immediate(x.Args[1]); ok {
			in = s.rm(withImm(enc.TestImm, n, mask), x.Args[0], 0)
		} else {
			in = s.rm(inst(enc.Test, n), x.Args[0], 0)
			in.Src[0] = s.Reg(x.Args[1])
		}
	case isImm && imm == 0 && !s.FoldsLoad(x):
		in = withReg(enc.Test, n, s.Reg(x))
		in.Src[0] = in.Src[1]
	case isImm:
		in = s.rm(withImm(enc.Cmp.WithImm(), n, imm), x, 0)
	default:
		if s.FoldsLoad(x) {
			x, y, cond = y, x, cond.Swapped()
		}
		in = s.rm(inst(enc.Cmp, n), y, 0)
		in.Src[0] = s.Reg(x)
	}
	s.Emit(in)
	return conds[cond]
}

func (s selector) compareFloats(x, y *ir.Value, swap bool) {
	if x.Type == ir.F80 { // y is on top of the stack, which is the left side
		s.Need(x)
		s.Need(y)
		if !swap {
			s.Emit(plain(enc.Fxch))
		}
		s.Emit(plain(enc.Fucomip))
		s.Emit(plain(enc.Fpop))
		return
	}
	if swap {
		x, y = y, x
	}
	in := s.rm(vectorInst(precision(enc.Ucomiss, x.Type), x.Type), y, 0)
	in.Src[0] = s.Reg(x)
	s.Emit(in)
}

// setFrom makes 0 or 1 of a comparison.
func (s selector) setFrom(v *ir.Value) {
	set := func(dst mir.Reg, c enc.Cond) mir.Reg { return s.Emit(mir.Inst{Op: opSet, Aux: uint8(c), Dst: dst}) }
	dst := set(s.Def(v), s.compare(v))
	switch v.Cond {
	case ir.FEq:
		s.update(withReg(enc.And, 4, set(s.Temp(ir.I1), enc.NP)), dst)
	case ir.FNe:
		s.update(withReg(enc.Or, 4, set(s.Temp(ir.I1), enc.P)), dst)
	}
}

func (s selector) choose(v *ir.Value) {
	c, yes, no, dst := v.Args[0], v.Args[1], v.Args[2], s.Def(v)
	if v.Type.IsFloat() && c.Op == ir.OpCmp && (c.Cond == ir.FLt || c.Cond == ir.FGt) {
		// minsd yields its first operand only if that is less, and maxsd only if greater.
		if same := c.Args[0] == yes && c.Args[1] == no; same || c.Args[0] == no && c.Args[1] == yes {
			op := enc.Maxps
			if same == (c.Cond == ir.FLt) {
				op = enc.Minps
			}
			s.combine(precision(op, v.Type).Scalar(), v.Type, dst, yes, no)
			return
		}
	}
	var negate enc.Cond
	if free := func(x *ir.Value) bool { return x.IsConst() || s.Dies(x) }; s.Feeds(v, yes) || free(yes) && !free(no) {
		yes, no, negate = no, yes, 1
	}
	// Making a constant may change the flags, so it comes before the test.
	// A copy comes after, when the test is done with its source.
	src, other := s.Reg(yes), dst
	if no.IsConst() {
		s.Into(dst, no)
	} else {
		other = s.Reg(no)
	}
	cond := s.test(c) ^ negate
	if other != dst {
		s.Copy(dst, other, v.Type)
	}
	if v.Type.IsInt() {
		s.update(withReg(enc.Cmov+enc.Op(cond), size(v.Type), src), dst)
	} else {
		s.update(mir.Inst{Op: opMoveIf, Aux: uint8(cond), Size: uint8(v.Type.Size()), Src: [3]mir.Reg{src}}, dst)
	}
}
