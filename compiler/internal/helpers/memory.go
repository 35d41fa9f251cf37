package helpers

import "github.com/dbg/dbg/internal/ir"

// Memory returns the routine for OpMemcpy, OpMemmove or OpMemset, which moves
// a word of the given type at a time.
func Memory(m *ir.Module, op ir.Op, word ir.Type) *ir.Symbol {
	if op == ir.OpMemset {
		return define(m, "memset", ir.Void, []ir.Type{ir.Ptr, ir.I8, ir.I64}, func(g gen, args []num) num {
			to, size := args[0], args[2]
			fill := args[1].as(ir.I64).mul(0x0101010101010101).v
			if word.IsVector() {
				fill = g.Emit(ir.OpSplat, word, fill)
			}
			for _, x := range []*ir.Value{fill, args[1].v} {
				step := x.Type.Size()
				g.while([]*num{&to, &size}, func() num { return size.is(ir.UGe, step) }, func() {
					g.Store(to.v, x)
					to, size = to.add(step), size.sub(step)
				})
			}
			return num{}
		})
	}
	return define(m, "memmove", ir.Void, []ir.Type{ir.Ptr, ir.Ptr, ir.I64}, func(g gen, args []num) num {
		to, from, size := args[0], args[1], args[2]
		backward := to.sub(from).is(ir.ULt, size)
		done := g.of(ir.I64, 0)
		for _, t := range []ir.Type{word, ir.I8} {
			g.while([]*num{&done}, func() num { return size.sub(done).is(ir.UGe, t.Size()) }, func() {
				next := done.add(t.Size())
				at := done.unless(backward, size.sub(next))
				g.Store(to.add(at).v, from.add(at).load(t).v)
				done = next
			})
		}
		return num{}
	})
}

// retry stores what update makes of the value at addr, atomically, and returns the old value.
func (g gen) retry(t ir.Type, addr num, update func(old num) num) num {
	old, failed := addr.load(t), g.of(ir.I1, 1)
	g.while([]*num{&old, &failed}, func() num { return failed }, func() {
		seen := num{g, g.CmpXchg(addr.v, old.v, update(old).v)}
		old, failed = seen, seen.is(ir.Ne, old)
	})
	return old
}

// AtomicUpdate returns the routine for an OpAtomicRMW, which uses OpCmpXchg.
func AtomicUpdate(m *ir.Module, op ir.Op, t ir.Type) *ir.Symbol {
	return define(m, "atomic_"+op.String()+"_"+t.String(), t, []ir.Type{ir.Ptr, t}, func(g gen, args []num) num {
		return g.retry(t, args[0], func(old num) num {
			if op == ir.OpCopy {
				return args[1]
			}
			return old.binary(op, args[1])
		})
	})
}

// NarrowExchange returns the routine for an OpCmpXchg of I8 or I16, which works on the I32 around it.
func NarrowExchange(m *ir.Module, t ir.Type) *ir.Symbol {
	return define(m, "cmpxchg_"+t.String(), t, []ir.Type{ir.Ptr, t, t}, func(g gen, args []num) num {
		expected, shift := args[1], args[0].and(3).shl(3)
		change := expected.xor(args[2]).as(ir.I32).shl(shift)
		return g.retry(ir.I32, args[0].and(-4), func(word num) num {
			return word.unless(word.shr(shift).as(t).is(ir.Eq, expected), word.xor(change))
		}).shr(shift).as(t)
	})
}
