package opt

import "github.com/dbg/dbg/internal/ir"

// A limit is a comparison of a value with a constant that is known to hold.
type limit struct {
	block *ir.Block // in whose subtree
	value *ir.Value
	cond  ir.Cond
	bound ir.Bits
}

// maxLimits is how many of the newest limits are consulted.
const maxLimits = 16

// span returns the least and the greatest that x may be here.
func (n *numberer) span(x *ir.Value, signed bool) (least, most ir.Bits, limited bool) {
	above := ir.UGt
	if signed {
		above = ir.SGt
	}
	for _, l := range n.limits[max(len(n.limits)-maxLimits, 0):] {
		if l.value != x || l.cond.IsSigned() != signed {
			continue
		}
		if !limited {
			least, most = bounds(x, signed)
			limited = true
		}
		// A strict comparison moves its bound by one. If that wraps, the code is unreachable.
		bound := l.bound
		switch l.cond {
		case above:
			bound = ir.Bits{Lo: bound.Lo + 1}.Truncate(x.Type)
		case above.Swapped():
			bound = ir.Bits{Lo: bound.Lo - 1}.Truncate(x.Type)
		}
		switch lower := l.cond == above || l.cond == above.Swapped().Negated(); {
		case lower && ir.Compare(above, x.Type, bound, least):
			least = bound
		case !lower && ir.Compare(above, x.Type, most, bound):
			most = bound
		}
	}
	return least, most, limited
}

// applyLimits decides a comparison with a constant, or makes a signed operation unsigned, from the limits on its operand.
func (n *numberer) applyLimits(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	if len(n.limits) == 0 || !y.IsConst() || !isWord(x.Type) {
		return nil
	}
	switch {
	case v.Op == ir.OpSDiv || v.Op == ir.OpSRem:
		if least, _, ok := n.span(x, true); ok && y.Int() > 0 && ir.Compare(ir.SGe, x.Type, least, ir.Bits{}) {
			v.Op, n.changed = v.Op+ir.OpUDiv-ir.OpSDiv, true
		}
	case v.Op == ir.OpCmp && v.Cond > ir.Ne:
		least, most, ok := n.span(x, v.Cond.IsSigned())
		if truth := ir.Compare(v.Cond, x.Type, least, y.Bits); ok && truth == ir.Compare(v.Cond, x.Type, most, y.Bits) {
			return n.Bool(truth)
		}
	case v.Op == ir.OpCmp:
		for _, below := range [...]ir.Cond{ir.SLt, ir.ULt} {
			least, most, ok := n.span(x, below.IsSigned())
			if ok && (ir.Compare(below, x.Type, y.Bits, least) || ir.Compare(below, x.Type, most, y.Bits)) {
				return n.Bool(v.Cond == ir.Ne)
			}
		}
	}
	return nil
}
