package helpers

import "github.com/dbg/dbg/internal/ir"

// A stride is how much one round of a loop over memory handles.
type stride struct {
	t     ir.Type
	count int
}

func (s stride) size() int { return s.count * s.t.Size() }

// overMemory calls round with the offset of each stride that makes up size
// bytes, the longest strides first. If backward is set, it starts at the end.
func (g gen) overMemory(size num, word ir.Type, backward bool, round func(at num, s stride)) {
	done := g.of(ir.I64, 0)
	for _, s := range []stride{{word, 4}, {ir.I64, 1}, {ir.I8, 1}} {
		end := size.and(-s.size())
		g.while([]*num{&done}, func() num { return done.is(ir.Ne, end) }, func() {
			at := done
			if done = done.add(s.size()); backward {
				at = size.sub(done)
			}
			round(at, s)
		})
	}
}

// Memory returns the routine for OpMemcpy, OpMemmove or OpMemset. Word is the widest type to use.
func Memory(m *ir.Module, op ir.Op, word ir.Type) *ir.Symbol {
	if op == ir.OpMemset {
		return define(m, "memset", ir.Void, []ir.Type{ir.Ptr, ir.I8, ir.I64}, func(g gen, args []num) num {
			fills := map[ir.Type]*ir.Value{ir.I8: args[1].v, ir.I64: args[1].as(ir.I64).mul(0x0101010101010101).v}
			if word.IsVector() {
				fills[word] = g.Emit(ir.OpSplat, word, fills[ir.I64])
			}
			g.overMemory(args[2], word, false, func(at num, s stride) {
				to := args[0].add(at)
				for i := range s.count {
					g.Store(to.add(i*s.t.Size()).v, fills[s.t])
				}
			})
			return num{}
		})
	}
	return define(m, op.String(), ir.Void, []ir.Type{ir.Ptr, ir.Ptr, ir.I64}, func(g gen, args []num) num {
		round := func(at num, s stride) {
			to, from := args[0].add(at), args[1].add(at)
			var words []num // all are read before any is written, for a short overlap
			for i := range s.count {
				words = append(words, from.add(i*s.t.Size()).load(s.t))
			}
			for i, x := range words {
				g.Store(to.add(i*s.t.Size()).v, x.v)
			}
		}
		if op == ir.OpMemmove {
			backward, forward := g.NewBlock(), g.NewBlock()
			g.Branch(args[0].sub(args[1]).is(ir.ULt, args[2]).v, backward, forward)
			g.SetBlock(backward)
			g.overMemory(args[2], word, true, round)
			g.Return(nil)
			g.SetBlock(forward)
		}
		g.overMemory(args[2], word, false, round)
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

// ProbeStack returns the routine that reads a byte from each page of as much
// of the free stack as an object of some size and alignment takes. A size that
// is too large fails at once: so does a negative one, which would move the stack pointer up.
func ProbeStack(m *ir.Module) *ir.Symbol {
	return define(m, "probe_stack", ir.Void, []ir.Type{ir.I64, ir.I64}, func(g gen, args []num) num {
		const page = 4096
		fits, tooLarge := g.NewBlock(), g.NewBlock()
		g.Branch(args[0].is(ir.ULe, ir.MaxAlloca).v, fits, tooLarge)
		g.SetBlock(tooLarge)
		g.Fail(ir.AllocaTooLarge, args[0].v)
		g.SetBlock(fits)
		left, sp := args[0].add(args[1]), num{g, g.Emit(ir.OpStackSave, ir.Ptr)}
		sp.load(ir.I8).v.Flags = ir.Volatile
		g.while([]*num{&left, &sp}, func() num { return left.is(ir.UGe, 16) }, func() {
			step := left.binary(ir.OpUMin, page).and(-16)
			left, sp = left.sub(step), sp.sub(step)
			g.Emit(ir.OpStackRestore, ir.Void, sp.v) // kernels and valgrind grow a stack only near its pointer
			sp.load(ir.I8).v.Flags = ir.Volatile
		})
		return num{}
	})
}
