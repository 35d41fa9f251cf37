// Package helpers writes the run-time routines that compiled code calls, as IR,
// so that one text serves every CPU and nothing is asked of the program.
//
// Each function returns the symbol of a routine, which it first adds to the
// module if it is not there. Routines are private to their module.
package helpers

import "github.com/dbg/dbg/internal/ir"

// Prefix starts the name of every routine.
const Prefix = "__dbg_"

// define returns the named routine. Its body yields the result, if there is one.
func define(m *ir.Module, name string, result ir.Type, params []ir.Type, body func(g gen, args []num) num) *ir.Symbol {
	name = Prefix + name
	if sym := m.Lookup(name); sym != nil {
		return sym
	}
	sig := &ir.Signature{Result: ir.Param{Type: result}}
	for _, t := range params {
		sig.Params = append(sig.Params, ir.Param{Type: t})
	}
	f := m.NewFunc(name, ir.Private, sig)
	g := gen{ir.NewBuilder(f)}
	var args []num
	for _, p := range f.Params {
		args = append(args, num{g, p})
	}
	g.Return(body(g, args).v)
	return f.Sym
}

// gen and num let a routine read as formulas.
type gen struct{ *ir.Builder }

type num struct {
	g gen
	v *ir.Value
}

// An operand is a num, or a constant: an int or ir.Bits.
type operand any

func (g gen) of(t ir.Type, x operand) num {
	switch x := x.(type) {
	case int:
		return num{g, g.Int(t, int64(x))}
	case ir.Bits:
		return num{g, g.Const(t, x)}
	}
	return x.(num).as(t)
}

// as truncates or zero-extends.
func (x num) as(t ir.Type) num { return num{x.g, x.g.Convert(t, x.v, false)} }

func (x num) unary(op ir.Op) num    { return num{x.g, x.g.Unary(op, x.v)} }
func (x num) bitcast(t ir.Type) num { return num{x.g, x.g.Emit(ir.OpBitcast, t, x.v)} }

func (x num) binary(op ir.Op, y operand) num {
	return num{x.g, x.g.Binary(op, x.v, x.g.of(x.v.Type, y).v)}
}

func (x num) add(y operand) num { return x.binary(ir.OpAdd, y) }
func (x num) sub(y operand) num { return x.binary(ir.OpSub, y) }
func (x num) mul(y operand) num { return x.binary(ir.OpMul, y) }
func (x num) and(y operand) num { return x.binary(ir.OpAnd, y) }
func (x num) or(y operand) num  { return x.binary(ir.OpOr, y) }
func (x num) xor(y operand) num { return x.binary(ir.OpXor, y) }
func (x num) shl(y operand) num { return x.binary(ir.OpShl, y) }
func (x num) shr(y operand) num { return x.binary(ir.OpLShr, y) }
func (x num) not() num          { return x.unary(ir.OpNot) }

// clz counts leading zeros, as an I32.
func (x num) clz() num { return x.unary(ir.OpClz).as(ir.I32) }

func (x num) is(c ir.Cond, y operand) num { return num{x.g, x.g.Cmp(c, x.v, x.g.of(x.v.Type, y).v)} }

// unless returns x, or else y if the condition holds.
func (x num) unless(cond num, y operand) num {
	return num{x.g, x.g.Select(cond.v, x.g.of(x.v.Type, y).v, x.v)}
}

func (x num) negatedIf(cond num) num { return x.unless(cond, x.unary(ir.OpNeg)) }

func (x num) load(t ir.Type) num { return num{x.g, x.g.Load(t, x.v)} }

// while runs body as long as cond holds. Both read and set the variables.
func (g gen) while(vars []*num, cond func() num, body func()) {
	head, inside, after := g.NewBlock(), g.NewBlock(), g.NewBlock()
	g.Jump(head)
	g.SetBlock(head)
	phis := make([]*ir.Value, len(vars))
	for i, x := range vars {
		phis[i] = head.NewPhi(x.v.Type, x.v)
		x.v = phis[i]
	}
	g.Branch(cond().v, inside, after)
	g.SetBlock(inside)
	body()
	g.Jump(head)
	for i, x := range vars {
		phis[i].Args, x.v = append(phis[i].Args, x.v), phis[i]
	}
	g.SetBlock(after)
}

// repeat runs body n times.
func (g gen) repeat(n operand, vars []*num, body func()) {
	left := g.of(ir.I32, n)
	g.while(append(vars, &left), func() num { return left.is(ir.SGt, 0) }, func() {
		body()
		left = left.sub(1)
	})
}

// Operation returns the routine for a division or conversion of I128, or for
// floating-point arithmetic without hardware. From is the operands' type.
func Operation(m *ir.Module, op ir.Op, t, from ir.Type) *ir.Symbol {
	name, params := op.String()+"_"+from.String(), []ir.Type{from, from}
	if op.IsCast() || op == ir.OpSqrt {
		name, params = name+"_"+t.String(), params[:1]
	}
	return define(m, name, t, params, func(g gen, args []num) num {
		switch x := args[0]; op {
		case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
			return divide(op, x, args[1])
		case ir.OpSIToF, ir.OpUIToF:
			return fromInteger(x, op == ir.OpSIToF).pack(t)
		case ir.OpFToSI:
			return unpack(x).integer()
		case ir.OpFConv:
			return unpack(x).pack(t)
		case ir.OpSqrt:
			return unpack(x).sqrt().pack(t)
		}
		x, y := unpack(args[0]), unpack(args[1])
		switch op {
		case ir.OpFMul:
			return x.mul(y).pack(t)
		case ir.OpFDiv:
			return x.div(y).pack(t)
		case ir.OpFSub:
			y.negative = y.negative.not()
		}
		return x.add(y).pack(t)
	})
}
