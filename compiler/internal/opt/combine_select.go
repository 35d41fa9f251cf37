package opt

import "github.com/dbg/dbg/internal/ir"

// choose emits a select with the odds of like.
func (c *combiner) choose(like, cond, yes, no *ir.Value) *ir.Value {
	return c.place(copyOdds(c.NewValue(ir.OpSelect, yes.Type, cond, yes, no), like))
}

// choice simplifies a select.
func (c *combiner) choice(v *ir.Value) *ir.Value {
	cond, yes, no := v.Args[0], v.Args[1], v.Args[2]
	switch {
	case yes == no:
		return yes
	case cond.Op == ir.OpNot:
		swapped := copyOdds(c.NewValue(ir.OpSelect, v.Type, cond.Args[0], no, yes), v)
		swapWeights(swapped)
		return c.place(swapped)
	case yes.Op == ir.OpSelect && yes.Args[0] == cond:
		return c.choose(v, cond, yes.Args[1], no)
	case no.Op == ir.OpSelect && no.Args[0] == cond:
		return c.choose(v, cond, yes, no.Args[2])
	case v.Type == ir.I1:
		return c.logic(cond, yes, no)
	case !v.Type.IsInt() || isBiasedSelect(v): // that is to become a branch again
		return nil
	case isInt(yes, 1) && isInt(no, 0):
		return c.emit(ir.OpZExt, v.Type, cond)
	case isInt(yes, 0) && isInt(no, 1):
		return c.emit(ir.OpZExt, v.Type, c.unary(ir.OpNot, cond))
	}
	if w := c.minMax(cond, yes, no); w != nil {
		return w
	}
	if w := c.selectOperand(v, yes, no, false); w != nil {
		return w
	}
	if w := c.selectOperand(v, no, yes, true); w != nil {
		return w
	}
	return c.selectNarrow(v, cond, yes, no)
}

// logic spells a select of truth values with and and or.
func (c *combiner) logic(cond, yes, no *ir.Value) *ir.Value {
	switch {
	case isInt(no, 0) || no == cond:
		return c.binary(ir.OpAnd, cond, yes)
	case isInt(yes, 1) || yes == cond:
		return c.binary(ir.OpOr, cond, no)
	case isInt(yes, 0):
		return c.binary(ir.OpAnd, c.unary(ir.OpNot, cond), no)
	case isInt(no, 1):
		return c.binary(ir.OpOr, c.unary(ir.OpNot, cond), yes)
	}
	return nil
}

var minOps = [ir.FUnordered + 1]ir.Op{
	ir.SLt: ir.OpSMin, ir.SLe: ir.OpSMin, ir.SGt: ir.OpSMax, ir.SGe: ir.OpSMax,
	ir.ULt: ir.OpUMin, ir.ULe: ir.OpUMin, ir.UGt: ir.OpUMax, ir.UGe: ir.OpUMax,
}

// minMax recognizes x < y ? x : y and its kin, also where both results are the same cast of what was compared.
func (c *combiner) minMax(cond, yes, no *ir.Value) *ir.Value {
	if cond.Op != ir.OpCmp || minOps[cond.Cond] == ir.OpInvalid {
		return nil
	}
	x, y := cond.Args[0], cond.Args[1]
	for _, relation := range [...]ir.Cond{cond.Cond, cond.Cond.Negated()} {
		if cast, ok := castOf(yes, x); ok {
			for _, bound := range [...]*ir.Value{y, c.inclusive(cond.Cond, y)} {
				if c.isCast(no, cast, bound) {
					return c.resize(cast, yes.Type, c.binary(minOps[relation], x, bound))
				}
			}
		}
		yes, no = no, yes
	}
	return nil
}

// castOf returns the integer cast that makes x into v, which is OpInvalid if they are the same.
func castOf(v, x *ir.Value) (ir.Op, bool) {
	switch {
	case v == x:
		return ir.OpInvalid, true
	case (isExtension(v) || v.Op == ir.OpTrunc) && v.Args[0] == x:
		return v.Op, true
	case isExtension(x) && x.Args[0] == v:
		return ir.OpTrunc, true
	case isExtension(x) && v.Op == x.Op && v.Args[0] == x.Args[0]:
		return x.Op, true // x and v extend one value, to different widths
	}
	return ir.OpInvalid, false
}

// isCast reports whether v is x after the given cast.
func (c *combiner) isCast(v *ir.Value, cast ir.Op, x *ir.Value) bool {
	if v.IsConst() && x.IsConst() && v.Type != x.Type {
		return c.resize(cast, v.Type, x) == v
	}
	op, ok := castOf(v, x)
	return ok && op == cast
}

// inclusive returns the constant that the strict comparison with k would have if it allowed equality.
func (c *combiner) inclusive(cond ir.Cond, k *ir.Value) *ir.Value {
	if !k.IsConst() {
		return k
	}
	step := int64(1)
	if cond == ir.SLt || cond == ir.ULt {
		step = -1
	}
	if next := c.withInt(ir.OpAdd, k, step); cond&1 == 0 && ir.Compare(cond, k.Type, next.Bits, k.Bits) {
		return next
	}
	return k
}

// selectOperand turns c ? x + y : x into x + (c ? y : 0), which takes the select
// off the chain of x and shows a conditional sum to be a plain one.
func (c *combiner) selectOperand(v, changed, x *ir.Value, swap bool) *ir.Value {
	op := changed.Op
	if op != ir.OpAdd && op != ir.OpSub && op != ir.OpOr && op != ir.OpXor || x.IsConst() || !c.uses.single(changed) {
		return nil
	}
	var y *ir.Value
	switch {
	case changed.Args[0] == x:
		y = changed.Args[1]
	case changed.Args[1] == x && op.Commutes():
		y = changed.Args[0]
	default:
		return nil
	}
	if isAddress(y) {
		return nil // a select would hide which object it points into
	}
	yes, no := y, c.Int(v.Type, 0)
	if swap {
		yes, no = no, yes
	}
	return c.flagged(changed.Flags, op, x, c.choose(v, v.Args[0], yes, no))
}

func isAddress(v *ir.Value) bool { return v.Type == ir.Ptr && locate(v, 0).object != nil }

// selectNarrow selects before extending, if the values are truth values or as narrow as the comparison.
func (c *combiner) selectNarrow(v, cond, yes, no *ir.Value) *ir.Value {
	ext := yes
	if ext.IsConst() {
		ext = no
	}
	if !isExtension(ext) {
		return nil
	}
	if t := ext.Args[0].Type; t != ir.I1 && (cond.Op != ir.OpCmp || t != cond.Args[0].Type || t < ir.I32 || !c.uses.single(ext)) {
		return nil
	}
	x, y := c.narrowed(yes, ext.Op, ext.Args[0].Type), c.narrowed(no, ext.Op, ext.Args[0].Type)
	if x == nil || y == nil {
		return nil
	}
	return c.emit(ext.Op, v.Type, c.choose(v, cond, x, y))
}
