package isel

import (
	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/ir"
)

// An Address is Base + Index<<Scale + Disp. Index may be nil.
type Address struct {
	Base, Index *ir.Value
	Scale       uint8
	Disp        int64
}

// maxDisp leaves room to add a frame offset within 32 bits.
const maxDisp = 1 << 30

// SmallInt returns the value of a constant that could be a displacement.
func SmallInt(v *ir.Value) (int64, bool) {
	if !v.IsConst() || !v.Type.IsInt() {
		return 0, false
	}
	return v.Int(), -maxDisp < v.Int() && v.Int() < maxDisp
}

// peel moves the constants that are added to v into the displacement.
func (s *Selector) peel(a *Address, v *ir.Value, scale uint8) *ir.Value {
	for v.Op == ir.OpAdd && (v == s.root || !s.Needed(v) || v.Args[0].Op == ir.OpSlot) {
		n, ok := SmallInt(v.Args[1])
		if n = a.Disp + n<<scale; !ok || n <= -maxDisp || n >= maxDisp {
			break
		}
		a.Disp, v = n, v.Args[0]
	}
	return v
}

// Offset splits an address into a base and a constant.
func (s *Selector) Offset(v *ir.Value) (a Address) {
	a.Base = s.peel(&a, v, 0)
	return a
}

// Shifted returns x and n, if v is x<<n with n at most limit and is worth computing again.
func (s *Selector) Shifted(v *ir.Value, limit uint64) (*ir.Value, uint8) {
	if v.Op == ir.OpShl && s.Near(v) && v.Args[1].IsConst() && v.Args[1].Uint() <= limit {
		return v.Args[0], uint8(v.Args[1].Uint())
	}
	return v, 0
}

// Indexed splits a sum into all the parts of an Address, with a scale of up to maxScale.
func (s *Selector) Indexed(v *ir.Value, maxScale uint64) Address {
	a := s.Offset(v)
	if sum := a.Base; sum.Op == ir.OpAdd && s.Near(sum) && (sum == s.root || !s.Needed(sum)) {
		x, y := sum.Args[0], sum.Args[1]
		if _, scale := s.Shifted(x, maxScale); scale > 0 || y.Op == ir.OpSlot {
			x, y = y, x
		}
		y, a.Scale = s.Shifted(y, maxScale)
		a.Base = s.peel(&a, x, 0)
		a.Index = s.peel(&a, y, a.Scale)
	}
	return a
}

// At returns in with the given address as its memory operand.
func (s *Selector) At(in mir.Inst, a Address) mir.Inst {
	in.Flags, in.Scale, in.Disp = in.Flags|mir.Memory, a.Scale, int32(a.Disp)
	if a.Base.Op == ir.OpSlot {
		in.Slot = s.slot(a.Base)
	} else {
		in.Src[1] = s.Reg(a.Base)
	}
	if a.Index != nil {
		in.Src[2] = s.Reg(a.Index)
	}
	return in
}
