package opt

import (
	"math/bits"

	"github.com/dbg/dbg/internal/ir"
)

func (c *combiner) integer(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	if len(v.Args) == 1 {
		return c.intUnary(v, x)
	}
	for _, rule := range [...]func(c *combiner, v, x, y *ir.Value) *ir.Value{
		(*combiner).identity, (*combiner).regroup, (*combiner).sum, (*combiner).product, (*combiner).shift, (*combiner).bitwise,
	} {
		if w := rule(c, v, x, y); w != nil {
			return w
		}
	}
	return nil
}

func (c *combiner) intUnary(v, x *ir.Value) *ir.Value {
	switch {
	case x.Op == v.Op && (v.Op == ir.OpNeg || v.Op == ir.OpNot || v.Op == ir.OpBswap):
		return x.Args[0]
	case v.Op == ir.OpNot && x.Op == ir.OpCmp && x.Cond.Negatable():
		return c.cmp(x.Cond.Negated(), x.Args[0], x.Args[1])
	case v.Op == ir.OpNeg && x.Op == ir.OpSub:
		return c.binary(ir.OpSub, x.Args[1], x.Args[0])
	}
	return nil
}

// identity handles operands that are equal, or leave the result equal to one of them.
func (c *combiner) identity(v, x, y *ir.Value) *ir.Value {
	zero, ones := isInt(y, 0), isInt(y, -1)
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpXor:
		switch {
		case zero:
			return x
		case x == y && v.Op != ir.OpAdd:
			return c.Int(v.Type, 0)
		case ones && v.Op == ir.OpXor:
			return c.unary(ir.OpNot, x)
		}
	case ir.OpAnd, ir.OpUMin, ir.OpOr, ir.OpUMax:
		lowers := v.Op == ir.OpAnd || v.Op == ir.OpUMin
		switch {
		case x == y, zero && !lowers, ones && lowers:
			return x
		case zero, ones:
			return y
		}
	case ir.OpSMin, ir.OpSMax:
		if x == y {
			return x
		}
	case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpRotl:
		if zero || isInt(x, 0) {
			return x
		}
	}
	return nil
}

// regroup brings the constants of a chain together, at its outside.
func (c *combiner) regroup(v, x, y *ir.Value) *ir.Value {
	if !v.Op.Associates() {
		return nil
	}
	if a, k, ok := withConst(x, v.Op); ok && y.IsConst() {
		both := c.binary(v.Op, k, y)
		var flags ir.Flags
		if v.Op == ir.OpAdd && isWord(v.Type) && (k.Int() < 0) == (y.Int() < 0) && (both.Int() < 0) == (k.Int() < 0) {
			flags = v.Flags & x.Flags
		}
		return c.flagged(flags, v.Op, a, both)
	}
	// Narrow signed sums keep their shape, and with it the promise that lets a loop counter be widened.
	if v.Op != ir.OpAdd || y.IsConst() || v.Flags != 0 && v.Type != ir.I64 {
		return nil
	}
	for range 2 {
		if a, k, ok := withConst(x, ir.OpAdd); ok && c.uses.single(x) {
			return c.binary(ir.OpAdd, c.binary(ir.OpAdd, a, y), k)
		}
		x, y = y, x
	}
	return nil
}

func (c *combiner) sum(v, x, y *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpAdd:
		for range 2 {
			switch {
			case y.Op == ir.OpNeg:
				return c.binary(ir.OpSub, x, y.Args[0])
			case x.Op == ir.OpSub && x.Args[1] == y:
				return x.Args[0]
			case x.Op == ir.OpSub && x.Args[0].IsConst() && y.IsConst():
				return c.binary(ir.OpSub, c.binary(ir.OpAdd, x.Args[0], y), x.Args[1])
			}
			x, y = y, x
		}
	case ir.OpSub:
		return c.difference(v, x, y)
	}
	return nil
}

func (c *combiner) difference(v, x, y *ir.Value) *ir.Value {
	switch {
	case y.IsConst():
		negated, flags := c.unary(ir.OpNeg, y), v.Flags
		if negated == y {
			flags = 0
		}
		return c.flagged(flags, ir.OpAdd, x, negated)
	case isInt(x, 0):
		return c.unary(ir.OpNeg, y)
	case x.Op == ir.OpAdd && x.Args[0] == y:
		return x.Args[1]
	case x.Op == ir.OpAdd && x.Args[1] == y:
		return x.Args[0]
	case y.Op == ir.OpSub && y.Args[0] == x:
		return y.Args[1]
	}
	a, j, left := withConst(x, ir.OpAdd)
	b, k, right := withConst(y, ir.OpAdd)
	switch {
	case right && b == x:
		return c.unary(ir.OpNeg, k)
	case left && right && (a == b || c.uses.single(x) && c.uses.single(y)):
		return c.binary(ir.OpAdd, c.binary(ir.OpSub, a, b), c.binary(ir.OpSub, j, k))
	}
	return nil
}

// log2 returns the exponent of a constant that is a power of two.
func log2(v *ir.Value) (n int64, ok bool) {
	if v.Bits.Lo == 0 {
		n = 64 + int64(bits.TrailingZeros64(v.Bits.Hi))
	} else {
		n = int64(bits.TrailingZeros64(v.Bits.Lo))
	}
	return n, v.IsConst() && bits.OnesCount64(v.Bits.Lo)+bits.OnesCount64(v.Bits.Hi) == 1
}

// product handles multiplication and division. The general division by a constant comes later, in its own pass.
func (c *combiner) product(v, x, y *ir.Value) *ir.Value {
	n, power := log2(y)
	switch v.Op {
	case ir.OpMul:
		switch {
		case isInt(y, 0):
			return y
		case power && int(n) < v.Type.Bits()-1:
			return c.flagged(v.Flags, ir.OpShl, x, c.Int(v.Type, n))
		case isInt(y, -1):
			return c.unary(ir.OpNeg, x)
		}
		return c.distribute(v, x, y)
	case ir.OpUDiv:
		if power {
			return c.withInt(ir.OpLShr, x, n)
		}
	case ir.OpURem:
		if power {
			return c.binary(ir.OpAnd, x, c.withInt(ir.OpAdd, y, -1))
		}
	case ir.OpSDiv, ir.OpSRem:
		switch {
		case isInt(y, 1) && v.Op == ir.OpSDiv:
			return x
		case isInt(y, 1):
			return c.Int(v.Type, 0)
		case !nonNegative(y) || !nonNegative(x):
		case v.Op == ir.OpSDiv:
			return c.binary(ir.OpUDiv, x, y)
		default:
			return c.binary(ir.OpURem, x, y)
		}
	}
	return nil
}

// distribute scales (a + j) term by term, so that the constant can join an address's offset.
func (c *combiner) distribute(v, x, y *ir.Value) *ir.Value {
	if a, j, ok := withConst(x, ir.OpAdd); ok && y.IsConst() && v.Type == ir.Ptr && (v.Op == ir.OpShl || c.uses.single(x)) {
		return c.binary(ir.OpAdd, c.binary(v.Op, a, y), c.binary(v.Op, j, y))
	}
	return nil
}

func (c *combiner) shift(v, x, y *ir.Value) *ir.Value {
	if v.Op < ir.OpShl || v.Op > ir.OpRotl {
		return nil
	}
	width := int64(v.Type.Bits())
	if count, k, ok := withConst(y, ir.OpAnd); ok && k.Int()&(width-1) == width-1 {
		return c.binary(v.Op, x, count)
	}
	if v.Op == ir.OpAShr && nonNegative(x) {
		return c.binary(ir.OpLShr, x, y)
	}
	if !y.IsConst() {
		return nil
	}
	n := y.Int() & (width - 1)
	if !isInt(y, n) {
		return c.withInt(v.Op, x, n)
	}
	if a, k, ok := withConst(x, v.Op); ok {
		switch total := n + k.Int()&(width-1); {
		case total < width || v.Op == ir.OpRotl:
			return c.withInt(v.Op, a, total)
		case v.Op == ir.OpAShr:
			return c.withInt(v.Op, a, width-1)
		}
		return c.Int(v.Type, 0)
	}
	if a, k, ok := withConst(x, ir.OpShl); ok && k == y {
		if narrow := ir.Int(int(width-n) / 8); v.Op == ir.OpAShr && n%8 == 0 && narrow != ir.Void {
			return c.emit(ir.OpSExt, v.Type, c.emit(ir.OpTrunc, narrow, a))
		}
		if v.Op == ir.OpLShr {
			return c.binary(ir.OpAnd, a, c.binary(ir.OpLShr, c.Int(v.Type, -1), y))
		}
	}
	if v.Op == ir.OpShl {
		return c.distribute(v, x, y)
	}
	return nil
}

func (c *combiner) bitwise(v, x, y *ir.Value) *ir.Value {
	if v.Op < ir.OpAnd || v.Op > ir.OpAShr || !isWord(v.Type) {
		return nil
	}
	all := mask(v.Type)
	if known := knownBits(v, knownDepth); known.zeros|known.ones == all {
		return c.Const(v.Type, ir.Bits{Lo: known.ones})
	}
	if v.Op > ir.OpXor {
		return nil
	}
	for range 2 {
		if w := c.absorb(v, x, y); w != nil {
			return w
		}
		x, y = y, x
	}
	switch {
	case x.Op == ir.OpZExt && c.uses.single(x) && x.Args[0].Type == ir.I1:
		if narrow := c.narrowed(y, ir.OpZExt, ir.I1); narrow != nil {
			return c.emit(ir.OpZExt, v.Type, c.binary(v.Op, x.Args[0], narrow))
		}
	case v.Op != ir.OpXor && x.Op == ir.OpCmp && y.Op == ir.OpCmp:
		return c.rangeTest(v.Op, x, y)
	}
	return nil
}

// absorb handles the rules of and, or and xor for which the order of x and y matters.
func (c *combiner) absorb(v, x, y *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpXor && x.Op == ir.OpXor && x.Args[0] == y:
		return x.Args[1]
	case v.Op == ir.OpXor && x.Op == ir.OpXor && x.Args[1] == y:
		return x.Args[0]
	case v.Op != ir.OpXor && x.Op == ir.OpNot && x.Args[0] == y:
		return c.binary(v.Op, c.Int(v.Type, 0), c.Int(v.Type, -1))
	case v.Op == ir.OpAnd && y.IsConst():
		if (knownBits(x, knownDepth).zeros|y.Uint())&mask(v.Type) == mask(v.Type) {
			return x
		}
		// A bit-field that was just inserted is read back without its neighbours.
		for i := 0; x.Op == ir.OpOr && i < 2; i++ {
			if y.Uint()&^knownBits(x.Args[i], knownDepth).zeros == 0 {
				return c.binary(ir.OpAnd, x.Args[1-i], y)
			}
		}
	case v.Op == ir.OpOr && x.Op == ir.OpShl && y.Op == ir.OpLShr && x.Args[0] == y.Args[0] && v.Type >= ir.I32:
		if complementary(x.Args[1], y.Args[1]) || complementary(y.Args[1], x.Args[1]) {
			return c.binary(ir.OpRotl, x.Args[0], x.Args[1])
		}
	}
	return nil
}

// complementary reports whether two shift counts add up to a multiple of the width.
func complementary(m, n *ir.Value) bool {
	last := int64(m.Type.Bits() - 1)
	if m.IsConst() && n.IsConst() {
		return (m.Int()+n.Int())&last == 0
	}
	if isExtension(m) && isExtension(n) && m.Args[0].Type >= ir.I8 {
		m, n = m.Args[0], n.Args[0]
	}
	return n.Op == ir.OpNeg && n.Args[0] == m || n.Op == ir.OpSub && n.Args[1] == m && n.Args[0].IsConst() && n.Args[0].Int()&last == 0
}
