package opt

import "github.com/dbg/dbg/internal/ir"

// A combiner rewrites instructions into simpler and canonical forms: constants on the
// right and outermost, strict comparisons with constants, shifts for powers of two.
//
// Each rule returns the value that replaces its instruction, or nil, and emits
// nothing unless it applies. No rule may undo another.
type combiner struct {
	*function
	b     *ir.Builder
	uses  useCounts
	depth int
}

const (
	combineRounds = 4
	combineDepth  = 12 // of rules applied to what rules emit
)

func combineInstrs(f *function) (changed bool) {
	c := combiner{function: f}
	for again, round := true, 0; again && round < combineRounds; round++ {
		again, c.uses = false, f.useCounts()
		f.rewrite(func(b *ir.Builder, v *ir.Value) {
			c.b = b
			switch w := c.simplify(v); {
			case w == nil:
				return
			case w == v: // changed in place
			default:
				if int(w.ID) < len(c.uses) {
					c.uses[w.ID] += c.uses[v.ID] - 1
				}
				v.ReplaceWith(w)
			}
			again = true
		})
		if changed = changed || again; again {
			removeDeadCode(f) // so that the next round sees true counts
		}
	}
	return changed
}

// evaluate computes the scalar arithmetic instruction v, other than a select, for given operands.
func evaluate(v *ir.Value, x, y ir.Bits) (ir.Bits, bool) {
	from := v.Args[0].Type
	if v.Op != ir.OpCmp {
		return ir.Eval(v.Op, v.Type, from, x, y)
	}
	if ir.Compare(v.Cond, from, x, y) {
		return ir.Bits{Lo: 1}, true
	}
	return ir.Bits{}, true
}

// foldConstants returns the result of an arithmetic instruction that constant operands decide, or nil.
func foldConstants(f *ir.Func, v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	switch {
	case !x.IsConst() || v.Type.IsVector():
		return nil
	case v.Op == ir.OpSelect:
		return v.Args[2-x.Uint()]
	case !y.IsConst():
		return nil
	}
	r, ok := evaluate(v, x.Bits, y.Bits)
	if !ok {
		return nil
	}
	return f.Const(v.Type, r)
}

func (c *combiner) simplify(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpLoad:
		return c.load(v)
	case ir.OpMemcpy, ir.OpMemmove, ir.OpMemset:
		return c.blockOp(v)
	case ir.OpCall:
		return c.call(v)
	case ir.OpAssume:
		if isInt(v.Args[0], 1) {
			v.Remove()
			return v
		}
	}
	if !v.Op.IsArithmetic() || v.Type.IsVector() {
		return nil
	}
	if w := foldConstants(c.Func, v); w != nil {
		return w
	}
	if (v.Op.Commutes() || v.Op == ir.OpCmp) && v.Args[0].IsConst() {
		v.Args[0], v.Args[1], v.Cond = v.Args[1], v.Args[0], v.Cond.Swapped()
		if w := c.simplify(v); w != nil {
			return w
		}
		return v
	}
	switch {
	case v.Op == ir.OpSelect:
		return c.choice(v)
	case v.Op == ir.OpCmp:
		return c.compare(v)
	case v.Op.IsCast():
		return c.cast(v)
	case v.Type.IsFloat():
		return c.float(v)
	}
	return c.integer(v)
}

// place simplifies a new instruction, and emits it if it is still needed.
func (c *combiner) place(v *ir.Value) *ir.Value {
	v.Line = c.b.Line
	if c.depth < combineDepth {
		c.depth++
		w := c.simplify(v)
		if c.depth--; w != nil && w != v {
			return w
		}
	}
	return c.b.Block().Append(v)
}

func (c *combiner) emit(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	return c.place(c.NewValue(op, t, args...))
}

func (c *combiner) unary(op ir.Op, x *ir.Value) *ir.Value { return c.emit(op, x.Type, x) }

func (c *combiner) binary(op ir.Op, x, y *ir.Value) *ir.Value { return c.emit(op, x.Type, x, y) }

func (c *combiner) flagged(flags ir.Flags, op ir.Op, x, y *ir.Value) *ir.Value {
	v := c.NewValue(op, x.Type, x, y)
	v.Flags = flags
	return c.place(v)
}

func (c *combiner) withInt(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return c.binary(op, x, c.Int(x.Type, n))
}

func (c *combiner) cmp(cond ir.Cond, x, y *ir.Value) *ir.Value {
	v := c.NewValue(ir.OpCmp, ir.I1, x, y)
	v.Cond = cond
	return c.place(v)
}

// resize truncates x to t, or widens it with ext.
func (c *combiner) resize(ext ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	switch {
	case t == x.Type:
		return x
	case t < x.Type:
		return c.emit(ir.OpTrunc, t, x)
	}
	return c.emit(ext, t, x)
}

// withConst matches op(x, constant).
func withConst(v *ir.Value, op ir.Op) (x, constant *ir.Value, ok bool) {
	if v.Op != op || !v.Args[1].IsConst() {
		return nil, nil, false
	}
	return v.Args[0], v.Args[1], true
}

func isExtension(v *ir.Value) bool { return v.Op == ir.OpZExt || v.Op == ir.OpSExt }

// narrowed returns what v, a value or constant, is the extension ext of in the type t, or nil.
func (c *combiner) narrowed(v *ir.Value, ext ir.Op, t ir.Type) *ir.Value {
	if v.Op == ext && v.Args[0].Type == t {
		return v.Args[0]
	}
	if v.IsConst() {
		if back, _ := ir.Eval(ext, v.Type, t, v.Bits.Truncate(t), ir.Bits{}); back == v.Bits {
			return c.Const(t, v.Bits)
		}
	}
	return nil
}

func (c *combiner) float(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	switch {
	case v.Op == ir.OpFNeg && x.Op == ir.OpFNeg:
		return x.Args[0]
	case v.Op == ir.OpFAbs && (x.Op == ir.OpFNeg || x.Op == ir.OpFAbs):
		return c.unary(ir.OpFAbs, x.Args[0])
	case v.Op == ir.OpFDiv && hasExactInverse(y):
		return c.binary(ir.OpFMul, x, c.binary(ir.OpFDiv, c.b.Float(v.Type, 1), y))
	}
	return nil
}

// hasExactInverse reports whether v is a constant power of two whose inverse is a normal number.
func hasExactInverse(v *ir.Value) bool {
	fraction, bias := uint(52), uint64(1023)
	if v.Type == ir.F32 {
		fraction, bias = 23, 127
	}
	exponent := v.Uint() >> fraction & (2*bias + 1)
	return v.IsConst() && v.Type <= ir.F64 && v.Uint()&(1<<fraction-1) == 0 && exponent > 0 && exponent < 2*bias
}
