package opt

import "github.com/dbg/dbg/internal/ir"

func (c *combiner) cast(v *ir.Value) *ir.Value {
	x := v.Args[0]
	if x.Op == ir.OpSelect && x.Args[1].IsConst() && x.Args[2].IsConst() && fitsRegister(v.Type) {
		return c.choose(x, x.Args[0], c.emit(v.Op, v.Type, x.Args[1]), c.emit(v.Op, v.Type, x.Args[2]))
	}
	switch v.Op {
	case ir.OpZExt, ir.OpSExt:
		return c.extension(v, x)
	case ir.OpTrunc:
		return c.truncation(v, x)
	case ir.OpBitcast:
		if x.Op == ir.OpBitcast {
			return x.Args[0]
		}
	case ir.OpUIToF:
		if x.Type == ir.I64 && nonNegative(x) {
			return c.emit(ir.OpSIToF, v.Type, x)
		}
	case ir.OpFConv:
		// Widening is exact, so what follows it may as well start from the original.
		if x.Op == ir.OpFConv && x.Args[0].Type < x.Type {
			if x.Args[0].Type == v.Type {
				return x.Args[0]
			}
			return c.emit(ir.OpFConv, v.Type, x.Args[0])
		}
	}
	return nil
}

func (c *combiner) extension(v, x *ir.Value) *ir.Value {
	switch {
	case x.Op == ir.OpZExt || x.Op == v.Op:
		return c.emit(x.Op, v.Type, x.Args[0])
	case x.Op != ir.OpTrunc || !isWord(x.Args[0].Type):
		return nil
	}
	// Cutting and extending again does nothing to a value that fits.
	wide := x.Args[0]
	dropped := mask(wide.Type) &^ mask(x.Type)
	if v.Op == ir.OpZExt && knownBits(wide, knownDepth).zeros&dropped == dropped ||
		v.Op == ir.OpSExt && signBits(wide, knownDepth) > wide.Type.Bits()-x.Type.Bits() {
		return c.resize(v.Op, v.Type, wide)
	}
	return nil
}

func (c *combiner) truncation(v, x *ir.Value) *ir.Value {
	t := v.Type
	switch {
	case isExtension(x):
		return c.resize(x.Op, t, x.Args[0])
	case x.Op == ir.OpTrunc:
		return c.emit(ir.OpTrunc, t, x.Args[0])
	case x.Op >= ir.OpSMin && x.Op <= ir.OpUMax && isExtension(x.Args[0]):
		return c.narrowMinMax(t, x)
	case t == ir.I1 || !c.uses.single(x) || !c.truncatesFreely(x, t, 3):
		return nil
	case x.Op == ir.OpSelect:
		return c.choose(x, x.Args[0], c.emit(ir.OpTrunc, t, x.Args[1]), c.emit(ir.OpTrunc, t, x.Args[2]))
	}
	return c.binary(x.Op, c.emit(ir.OpTrunc, t, x.Args[0]), c.emit(ir.OpTrunc, t, x.Args[1]))
}

// narrowMinMax takes the min or max x of two values that are extended from t in that type itself.
func (c *combiner) narrowMinMax(t ir.Type, x *ir.Value) *ir.Value {
	op, ext := x.Op, x.Args[0].Op
	a, b := c.narrowed(x.Args[0], ext, t), c.narrowed(x.Args[1], ext, t)
	if a == nil || b == nil || t == ir.I1 {
		return nil
	}
	if ext == ir.OpZExt && op <= ir.OpSMax {
		op += ir.OpUMin - ir.OpSMin
	}
	return c.binary(op, a, b)
}

// truncatesFreely reports whether the low bits of x can be computed in the type t at no extra cost.
func (c *combiner) truncatesFreely(x *ir.Value, t ir.Type, depth int) bool {
	switch x.Op {
	case ir.OpConst:
		return true
	case ir.OpZExt, ir.OpSExt:
		return x.Args[0].Type <= t
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSelect:
		operands := x.Args[len(x.Args)-2:]
		return depth > 0 && c.uses.single(x) && c.truncatesFreely(operands[0], t, depth-1) && c.truncatesFreely(operands[1], t, depth-1)
	}
	return false
}
