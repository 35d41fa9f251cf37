package irtest

import "github.com/dbg/dbg/internal/ir"

func (g *generator) constant(t ir.Type) *ir.Value {
	power := int64(1) << g.IntN(min(t.Bits(), 64))
	return g.b.Int(t, pick(g, 0, 1, -1, g.Int64N(16), g.Int64N(40)-20, power, power-1, -power, int64(g.Uint64())))
}

// expr returns an integer of type t. It often uses a value again, which is what most rewrites look for.
func (g *generator) expr(t ir.Type, depth int) *ir.Value {
	if len(g.recent) > 0 && g.chance(4) {
		return g.b.Convert(t, pick(g, g.recent...), g.chance(2))
	}
	x := g.fresh(t, depth)
	g.recent = append(g.recent, x)
	return x
}

func (g *generator) fresh(t ir.Type, depth int) *ir.Value {
	b := g.b
	if depth <= 0 {
		v := pick(g, g.vars...)
		return b.Convert(t, b.Load(v.typ, v.addr), g.chance(2))
	}
	switch g.IntN(16) {
	case 0:
		return b.Convert(t, g.expr(g.intType(), depth), g.chance(2))
	case 1:
		return b.Convert(t, g.condition(depth-1), false)
	case 2:
		return b.Select(g.condition(depth-1), g.operand(t, depth-1), g.operand(t, depth-1))
	case 3:
		return g.minMax(t, depth-1)
	case 4:
		op := pick(g, ir.OpNeg, ir.OpNot, ir.OpNeg, ir.OpNot, ir.OpClz, ir.OpCtz, ir.OpPopcnt, ir.OpBswap)
		if op == ir.OpBswap && t == ir.I8 {
			op = ir.OpNot
		}
		return b.Unary(op, g.expr(t, depth-1))
	case 5:
		return b.Load(t, g.address(t, depth))
	case 6:
		divisor := g.constant(t)
		if n := divisor.Int(); n == 0 || n == -1 || g.chance(4) {
			divisor = b.Binary(ir.OpOr, b.Binary(ir.OpAnd, g.expr(t, depth-1), b.Int(t, 63)), b.Int(t, 1))
		}
		return b.Binary(pick(g, ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem), g.expr(t, depth-1), divisor)
	case 7, 8:
		return g.shift(t, depth-1)
	case 9:
		if g.chance(3) {
			return b.Convert(t, b.Convert(ir.I64, g.float(pick(g, ir.F32, ir.F64), depth-1), true), true)
		}
	}
	op := pick(g, ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor)
	if g.chance(8) {
		return b.Binary(op, g.constant(t), g.expr(t, depth-1))
	}
	return b.Binary(op, g.expr(t, depth-1), g.operand(t, depth-1))
}

func (g *generator) operand(t ir.Type, depth int) *ir.Value {
	if g.chance(2) {
		return g.constant(t)
	}
	return g.expr(t, depth)
}

func (g *generator) shift(t ir.Type, depth int) *ir.Value {
	b, x, last := g.b, g.expr(t, depth), int64(t.Bits()-1)
	count := b.Int(t, pick(g, g.Int64N(last+1), g.Int64N(last+1)&^7))
	if g.chance(4) {
		count = b.Binary(ir.OpAnd, g.expr(t, depth), b.Int(t, last))
	}
	switch g.IntN(6) {
	case 0:
		return b.Binary(ir.OpOr, b.Binary(ir.OpShl, x, count), b.Binary(ir.OpLShr, x, b.Binary(ir.OpAnd, b.Unary(ir.OpNeg, count), b.Int(t, last))))
	case 1:
		x = b.Binary(ir.OpShl, x, count)
	}
	return b.Binary(pick(g, ir.OpShl, ir.OpLShr, ir.OpAShr), x, count)
}

// minMax emits x < y ? x : y and the like, with conversions that may or may not match.
func (g *generator) minMax(t ir.Type, depth int) *ir.Value {
	b, own, compared := g.b, g.intType(), g.intType()
	x, y := g.expr(own, depth), g.operand(own, depth)
	before, after := g.chance(2), g.chance(2)
	cond := b.Cmp(g.relation(), b.Convert(compared, x, before), b.Convert(compared, y, before != g.chance(6)))
	if g.chance(2) {
		x, y = y, x
	}
	return b.Select(cond, b.Convert(t, x, after), b.Convert(t, y, after != g.chance(6)))
}

// float returns a number that is finite and fits an I64.
func (g *generator) float(t ir.Type, depth int) *ir.Value {
	b := g.b
	x := b.Convert(t, g.expr(ir.I16, depth), true)
	y := pick(g, b.Float(t, 4), b.Float(t, -0.3), b.Convert(t, b.Binary(ir.OpOr, g.expr(ir.I8, depth), b.Int(ir.I8, 1)), false))
	return b.Binary(pick(g, ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv), x, y)
}

func (g *generator) relation() ir.Cond { return ir.Cond(g.IntN(int(ir.ULe) + 1)) }

func (g *generator) condition(depth int) *ir.Value {
	b, t := g.b, g.intType()
	switch n := g.IntN(14); {
	case depth == 0:
	case n == 0:
		return b.Unary(ir.OpNot, g.condition(depth-1))
	case n == 1:
		x := g.expr(t, depth-1)
		return b.Binary(pick(g, ir.OpAnd, ir.OpOr), b.Cmp(g.relation(), x, g.constant(t)), b.Cmp(g.relation(), x, g.constant(t)))
	case n == 2:
		return b.Expect(g.condition(depth-1), b.Bool(g.chance(2)), pick(g, 0.5, ir.ExpectProbability))
	case n == 3:
		return b.Unary(ir.OpUnpredictable, g.condition(depth-1))
	case n == 4:
		return b.Cmp(ir.FEq+ir.Cond(g.IntN(6)), g.float(ir.F64, depth-1), g.float(ir.F64, depth-1))
	case n < 8:
		return g.shortCircuit(depth - 1)
	}
	return b.Cmp(g.relation(), g.expr(t, depth-1), g.operand(t, depth-1))
}

// shortCircuit emits a && b or a || b.
func (g *generator) shortCircuit(depth int) *ir.Value {
	b, or := g.b, g.chance(2)
	first := g.condition(depth)
	second, join, from := b.NewBlock(), b.NewBlock(), b.Block()
	if or {
		b.Branch(first, join, second)
	} else {
		b.Branch(first, second, join)
	}
	b.SetBlock(second)
	outer := g.recent
	if g.chance(2) { // something that cannot be speculated
		g.recent = append(g.recent, b.Load(ir.I8, g.buffer))
		b.Store(b.Offset(g.buffer, 1), g.expr(ir.I8, 0))
	}
	x := g.condition(depth)
	end := b.Jump(join)
	b.SetBlock(join)
	g.recent = outer
	return b.Phi(ir.I1, ir.Incoming{From: from, Value: b.Bool(or)}, ir.Incoming{From: end, Value: x})
}
