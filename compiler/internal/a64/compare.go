package a64

import (
	"math/bits"

	"github.com/dbg/dbg/compiler/internal/mir"
	enc "github.com/dbg/dbg/internal/asm/a64enc"
	"github.com/dbg/dbg/internal/ir"
)

var conds = [...]enc.Cond{
	ir.Eq: enc.EQ, ir.Ne: enc.NE, ir.SLt: enc.LT, ir.SGe: enc.GE, ir.SGt: enc.GT, ir.SLe: enc.LE,
	ir.ULt: enc.LO, ir.UGe: enc.HS, ir.UGt: enc.HI, ir.ULe: enc.LS,
	ir.FEq: enc.EQ, ir.FNe: enc.NE, ir.FLt: enc.MI, ir.FGe: enc.GE, ir.FGt: enc.GT, ir.FLe: enc.LS, ir.FUnordered: enc.VS,
}

func isZero(v *ir.Value) bool { return v.IsConst() && v.Uint() == 0 }

// compare sets the flags, and returns the condition that means true.
func (s selector) compare(c *ir.Value) enc.Cond {
	switch x, y := c.Args[0], c.Args[1]; {
	case c.Cond.IsFloat():
		s.word(enc.Fcmp.Precision(x.Type.Size()), 0, s.Reg(x), s.Reg(y))
	case c.Cond <= ir.Ne && isZero(y) && s.Folds(x, ir.OpAnd):
		s.binary(enc.Ands, zr, x.Args[0], x.Args[1])
	default:
		s.binary(enc.Subs, zr, x, y)
	}
	return conds[c.Cond]
}

// test is compare for any I1.
func (s selector) test(c *ir.Value) enc.Cond {
	if c.Op == ir.OpCmp && s.Near(c) {
		return s.compare(c)
	}
	s.word(enc.Subs, zr, s.Reg(c), zr)
	return enc.NE
}

func (s selector) branch(c *ir.Value) {
	// on branches by a test of x's register, or by the opposite one.
	on := func(in enc.Inst, x *ir.Value, negated bool) {
		if negated {
			in = in.Negated()
		}
		s.Emit(mir.Inst{Op: opBranch, Code: uint32(in), Src: [3]mir.Reg{s.Reg(x)}})
	}
	if c.Op != ir.OpCmp || !s.Near(c) {
		on(enc.Cbz, c, true)
		return
	}
	x, y := c.Args[0], c.Args[1]
	switch equality := c.Cond <= ir.Ne && isZero(y); {
	case equality && s.Folds(x, ir.OpAnd) && x.Args[1].IsConst() && bits.OnesCount64(x.Args[1].Uint()) == 1:
		on(enc.Tbz.Bit(bits.TrailingZeros64(x.Args[1].Uint())), x.Args[0], c.Cond == ir.Ne)
	case equality:
		on(enc.Cbz.Sized(x.Type.Size()), x, c.Cond == ir.Ne)
	case (c.Cond == ir.SLt || c.Cond == ir.SGe) && isZero(y):
		on(enc.Tbz.Bit(x.Type.Bits()-1), x, c.Cond == ir.SLt)
	case (c.Cond == ir.SGt || c.Cond == ir.SLe) && y.IsConst() && y.Int() == -1:
		on(enc.Tbz.Bit(x.Type.Bits()-1), x, c.Cond == ir.SLe)
	default:
		s.Emit(mir.Inst{Op: opBranch, Code: uint32(enc.BCond.If(s.compare(c)))})
	}
}

func (s selector) choose(v *ir.Value) {
	yes, no, dst := s.regOrZero(v.Args[1]), s.regOrZero(v.Args[2]), s.Def(v)
	if c := s.test(v.Args[0]); v.Type.IsFloat() {
		s.word(enc.Fcsel.Precision(v.Type.Size()).If(c), dst, yes, no)
	} else {
		s.word(enc.Csel.Sized(v.Type.Size()).If(c), dst, yes, no)
	}
}
