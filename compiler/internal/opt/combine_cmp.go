package opt

import "github.com/dbg/dbg/internal/ir"

func (c *combiner) compare(v *ir.Value) *ir.Value {
	cond, x, y := v.Cond, v.Args[0], v.Args[1]
	switch {
	case cond.IsFloat():
		return nil
	case x == y:
		return c.Bool(ir.Compare(cond, x.Type, ir.Bits{}, ir.Bits{}))
	case y.IsConst():
		if w := c.compareChoice(cond, x, y); w != nil {
			return w
		}
	}
	if isExtension(x) && (x.Args[0].Type >= ir.I32 || cond <= ir.Ne && x.Args[0].Type != ir.I1) {
		if narrow := c.narrowed(y, x.Op, x.Args[0].Type); narrow != nil {
			if x.Op == ir.OpZExt && cond.IsSigned() {
				cond += ir.ULt - ir.SLt
			}
			return c.cmp(cond, x.Args[0], narrow)
		}
	}
	if !y.IsConst() || !isWord(x.Type) {
		return nil
	}
	if cond <= ir.Ne {
		return c.equality(cond, x, y)
	}
	return c.ordering(cond, x, y)
}

// compareChoice compares with a constant a value that is one of two constants, as a C truth value is.
func (c *combiner) compareChoice(cond ir.Cond, x, k *ir.Value) *ir.Value {
	var which, yes, no *ir.Value
	switch {
	case x.Type == ir.I1:
		which, yes, no = x, c.Bool(true), c.Bool(false)
	case isExtension(x) && x.Args[0].Type == ir.I1:
		which, yes, no = x.Args[0], c.emit(x.Op, x.Type, c.Bool(true)), c.Int(x.Type, 0)
	case x.Op == ir.OpSelect && x.Args[1].IsConst() && x.Args[2].IsConst():
		which, yes, no = x.Args[0], x.Args[1], x.Args[2]
	default:
		return nil
	}
	return c.emit(ir.OpSelect, ir.I1, which, c.cmp(cond, yes, k), c.cmp(cond, no, k))
}

func (c *combiner) equality(cond ir.Cond, x, k *ir.Value) *ir.Value {
	known := knownBits(x, knownDepth)
	switch {
	case k.Uint()&known.zeros != 0 || ^k.Uint()&known.ones != 0,
		isExtension(x) && c.narrowed(k, x.Op, x.Args[0].Type) == nil,
		x.Op == ir.OpSlot && isInt(k, 0):
		return c.Bool(cond == ir.Ne)
	case isExtension(x):
		return c.cmp(cond, x.Args[0], c.narrowed(k, x.Op, x.Args[0].Type))
	case !c.uses.single(x):
	case (x.Op == ir.OpSub || x.Op == ir.OpXor) && isInt(k, 0):
		return c.cmp(cond, x.Args[0], x.Args[1])
	case x.Op == ir.OpSRem && isInt(k, 0):
		if _, power := log2(x.Args[1]); power {
			return c.cmp(cond, c.binary(ir.OpURem, x.Args[0], x.Args[1]), k)
		}
	case x.Op == ir.OpAdd && x.Args[1].IsConst():
		return c.cmp(cond, x.Args[0], c.binary(ir.OpSub, k, x.Args[1]))
	}
	return nil
}

func (c *combiner) ordering(cond ir.Cond, x, k *ir.Value) *ir.Value {
	least, most := bounds(x, cond.IsSigned())
	if truth := ir.Compare(cond, x.Type, least, k.Bits); truth == ir.Compare(cond, x.Type, most, k.Bits) {
		return c.Bool(truth)
	}
	// The test is not always true, so the constant is not at the end of its range.
	switch {
	case cond == ir.SLe || cond == ir.ULe:
		return c.cmp(cond.Negated().Swapped(), x, c.withInt(ir.OpAdd, k, 1))
	case cond == ir.SGe || cond == ir.UGe:
		return c.cmp(cond.Negated().Swapped(), x, c.withInt(ir.OpAdd, k, -1))
	case cond == ir.ULt && isInt(k, 1):
		return c.cmp(ir.Eq, x, c.Int(x.Type, 0))
	case cond == ir.UGt && isInt(k, 0):
		return c.cmp(ir.Ne, x, k)
	}
	return nil
}

// rangeTest turns lo < x && x < hi, or its opposite with ||, into one unsigned comparison.
func (c *combiner) rangeTest(op ir.Op, p, q *ir.Value) *ir.Value {
	if p.Cond == ir.SLt || p.Cond == ir.ULt {
		p, q = q, p
	}
	x, above, below := p.Args[0], p.Args[1], q.Args[1]
	if p.Cond != ir.SGt && p.Cond != ir.UGt || q.Cond != p.Cond.Swapped() || q.Args[0] != x || !above.IsConst() || !below.IsConst() {
		return nil
	}
	switch {
	case op == ir.OpAnd && ir.Compare(q.Cond, x.Type, above.Bits, below.Bits):
		first := c.withInt(ir.OpAdd, above, 1)
		return c.cmp(ir.ULt, c.binary(ir.OpSub, x, first), c.binary(ir.OpSub, below, first))
	case op == ir.OpOr && ir.Compare(q.Cond, x.Type, below.Bits, above.Bits):
		return c.cmp(ir.UGt, c.binary(ir.OpSub, x, below), c.binary(ir.OpSub, above, below))
	}
	return nil
}
