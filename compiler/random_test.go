package compiler

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dbg/dbg/internal/ir"
)

// A randomFunc writes a function with more live values than any CPU has
// registers, carried through nested loops, branches, switches and calls.
type randomFunc struct {
	*ir.Builder
	r      *rand.Rand
	callee *ir.Func
	memory *ir.Value
	slot   *ir.Value // if set, a second memory
	vars   []*ir.Value
}

const randomMemory = 512 // bytes that one function works on

var randomTypes = []ir.Type{ir.I8, ir.I16, ir.I32, ir.I32, ir.I64, ir.I64, ir.I64, ir.I128, ir.F64, ir.F64}

func (g *randomFunc) operand(t ir.Type) *ir.Value {
	x := g.vars[g.r.IntN(len(g.vars))]
	switch {
	case t.IsInt() && g.r.IntN(6) == 0:
		return g.Const(t, sample(g.r, t))
	case x.Type == t:
		return x
	case x.Type.IsFloat():
		return g.Convert(t, g.Emit(ir.OpBitcast, ir.I64, x), true)
	case t.IsFloat():
		return g.Convert(t, g.Convert(ir.I32, x, true), true)
	}
	return g.Convert(t, x, g.r.IntN(2) == 0)
}

func (g *randomFunc) condition() *ir.Value {
	t := randomTypes[g.r.IntN(len(randomTypes))]
	switch n := g.r.IntN(12); {
	case t.IsFloat():
		return g.Cmp(ir.FEq+ir.Cond(g.r.IntN(6)), g.operand(t), g.operand(t))
	case n == 0:
		ops := []ir.Op{ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAdd, ir.OpSub, ir.OpUMax}
		return g.Binary(ops[g.r.IntN(len(ops))], g.condition(), g.Unary(ir.OpNot, g.condition()))
	case n == 1:
		return g.Emit(ir.OpTrunc, ir.I1, g.operand(t))
	case n == 2:
		return g.Cmp(ir.Cond(g.r.IntN(2)), g.Binary(ir.OpAnd, g.operand(t), g.operand(t)), g.Int(t, 0))
	case n == 3:
		return g.Cmp(ir.Cond(g.r.IntN(10)), g.operand(t), g.Int(t, -g.r.Int64N(2)))
	}
	return g.Cmp(ir.Cond(g.r.IntN(10)), g.operand(t), g.operand(t))
}

func (g *randomFunc) address() *ir.Value {
	index := g.Binary(ir.OpShl, g.Binary(ir.OpAnd, g.operand(ir.I64), g.Int(ir.I64, 15)), g.Int(ir.I64, g.r.Int64N(5)))
	base := g.memory
	if g.slot != nil && g.r.IntN(2) == 0 {
		base = g.slot
	}
	return g.Offset(g.Binary(ir.OpAdd, base, index), g.r.Int64N(100))
}

func (g *randomFunc) expression(t ir.Type) *ir.Value {
	switch n := g.r.IntN(20); {
	case n == 0:
		return g.Select(g.condition(), g.operand(t), g.operand(t))
	case n == 1:
		return g.operand(t)
	case n == 4:
		x, y := g.operand(t), g.operand(t)
		c := ir.Cond(g.r.IntN(10))
		if t.IsFloat() {
			c = ir.FLt + ir.Cond(g.r.IntN(4))
		}
		return g.Select(g.Cmp(c, x, y), y, x)
	case t.IsFloat(): // a mean, which stays finite
		return g.Binary(ir.OpFMul, g.Binary(ir.OpFAdd+ir.Op(n&1), g.operand(t), g.operand(t)), g.Float(t, 0.5))
	case n == 2:
		divisor := g.Binary(ir.OpOr, g.Binary(ir.OpLShr, g.operand(t), g.Int(t, 1)), g.Int(t, 1))
		return g.Binary(ir.OpSDiv+ir.Op(g.r.IntN(4)), g.operand(t), divisor)
	case n == 3:
		return g.Binary(ir.OpXor, g.operand(t), g.Load(t, g.address()))
	case n == 5:
		return g.Binary(ir.OpAnd, g.Unary(ir.OpNot, g.operand(t)), g.operand(t))
	case n == 6:
		return g.Binary(ir.OpLShr, g.operand(t), g.Binary(ir.OpAnd, g.operand(t), g.Int(t, 1<<g.r.IntN(8)-1)))
	case n == 7:
		return g.Binary(ir.OpSub, g.operand(t), g.Emit(ir.OpZExt+ir.Op(g.r.IntN(2)), t, g.condition()))
	case n < 11:
		return g.Binary(ir.OpAdd+ir.Op(g.r.IntN(2)), g.operand(t), g.expression(t))
	}
	ops := []ir.Op{ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpXor, ir.OpXor, ir.OpOr, ir.OpShl, ir.OpAShr, ir.OpUMax}
	return g.Binary(ops[g.r.IntN(len(ops))], g.operand(t), g.operand(t))
}

func (g *randomFunc) statements(depth int) {
	for range 1 + g.r.IntN(7) {
		i := g.r.IntN(len(g.vars))
		switch n := g.r.IntN(16); {
		case n == 0:
			addr, t := g.address(), intTypes[g.r.IntN(5)]
			g.Store(addr, g.Binary(ir.OpAdd, g.Load(t, addr), g.operand(t)))
		case n == 1 && g.callee != nil && g.vars[i].Type == ir.I64:
			callee := g.Addr(g.callee.Sym)
			if g.r.IntN(2) == 0 {
				callee = g.Select(g.condition(), callee, callee)
			}
			g.vars[i] = g.Call(g.callee.Sig, callee, g.operand(ir.I64), g.operand(ir.F64))
		case n == 2:
			if j := g.r.IntN(len(g.vars)); g.vars[i].Type == g.vars[j].Type {
				g.vars[i], g.vars[j] = g.vars[j], g.vars[i]
			}
		case n < 5 && depth > 0:
			g.loop(depth - 1)
		case n < 8 && depth > 0:
			g.choice(depth - 1)
		default:
			g.vars[i] = g.expression(g.vars[i].Type)
		}
	}
}

func (g *randomFunc) loop(depth int) {
	head, after := g.NewBlock(), g.NewBlock()
	g.Jump(head)
	g.SetBlock(head)
	count := head.NewPhi(ir.I32, g.Int(ir.I32, 3))
	for i, x := range g.vars {
		g.vars[i] = head.NewPhi(x.Type, x)
	}
	phis := slices.Clone(g.vars)
	g.statements(depth)
	left := g.Offset(count, -1)
	count.Args = append(count.Args, left)
	for i, phi := range phis {
		if phi.Args = append(phi.Args, g.vars[i]); g.vars[i] == phi { // an invariant
			phi.ReplaceWith(phi.Args[0])
			g.vars[i] = phi.Args[0]
		}
	}
	g.Branch(g.Cmp(ir.Ne, left, g.Int(ir.I32, 0)), head, after)
	g.SetBlock(after)
}

func (g *randomFunc) choice(depth int) {
	arms, join := []*ir.Block{g.NewBlock(), g.NewBlock()}, g.NewBlock()
	if g.r.IntN(4) > 0 {
		g.Branch(g.condition(), arms[0], arms[1]).Weights = [][2]uint32{{}, {1, 1000}, {1000, 1}}[g.r.IntN(3)]
	} else {
		arms = append(arms, g.NewBlock())
		var cases []ir.Case
		for i, n := range g.r.Perm(16)[:2+g.r.IntN(10)] {
			cases = append(cases, ir.Case{Value: uint64(n-8) << (n / 12 * 20), To: arms[1+i%2]})
		}
		g.Switch(g.Binary(ir.OpAShr, g.operand(ir.I32), g.Int(ir.I32, 28)), arms[0], cases)
	}
	before, incoming := g.vars, make([][]ir.Incoming, len(g.vars))
	for _, arm := range arms {
		g.SetBlock(arm)
		g.vars = slices.Clone(before)
		g.statements(depth)
		from := g.Jump(join)
		for i, x := range g.vars {
			incoming[i] = append(incoming[i], ir.Incoming{From: from, Value: x})
		}
	}
	g.SetBlock(join)
	for i, in := range incoming {
		if slices.ContainsFunc(in, func(e ir.Incoming) bool { return e.Value != before[i] }) {
			g.vars[i] = g.Phi(before[i].Type, in...)
		}
	}
}

// randomModule returns a module whose entry runs n random functions, each on its own part of memory.
func randomModule(seed uint64, n int) (*ir.Module, *ir.Symbol) {
	m, r := new(ir.Module), rand.New(rand.NewPCG(seed, 0))
	entry := ir.NewBuilder(m.NewFunc("entry", ir.Exported, signature(ir.Void, ir.Ptr)))
	write := func(f *ir.Func, g randomFunc, depth int) {
		g.Builder, g.r = ir.NewBuilder(f), r
		if r.IntN(2) == 0 {
			g.slot = g.Slot(randomMemory<<(4*r.IntN(2)), 8<<r.IntN(3))
			g.Memcpy(g.slot, g.memory, g.Int(ir.I64, randomMemory))
		}
		for range 2 + r.IntN(40) {
			g.vars = append(g.vars, g.operand(randomTypes[r.IntN(len(randomTypes))]))
		}
		for range 3 {
			g.statements(depth)
		}
		sum := g.Int(ir.I64, 0)
		for _, x := range g.vars {
			if x.Type.IsFloat() {
				x = g.Emit(ir.OpBitcast, ir.I64, x)
			}
			sum = g.Binary(ir.OpAdd, g.Binary(ir.OpMul, sum, g.Int(ir.I64, 31)), g.Convert(ir.I64, x, false))
		}
		g.Return(sum)
		f.Sweep()
	}
	for i := range n {
		var callee *ir.Func
		for _, depth := range []int{0, 3} {
			f := m.NewFunc(m.UniqueName("f"), ir.Exported, signature(ir.I64, ir.I64, ir.F64))
			f.Sym.Attrs = ir.NoInline
			write(f, randomFunc{callee: callee, vars: slices.Clone(f.Params), memory: f.Int(ir.Ptr, int64(memoryBase+i*randomMemory))}, depth)
			callee = f
		}
		result := entry.Call(callee.Sig, entry.Addr(callee.Sym), entry.Int(ir.I64, r.Int64()), entry.Float(ir.F64, r.Float64()))
		entry.Store(entry.Offset(entry.Func.Params[0], int64((i+1)*randomMemory-8)), result)
	}
	entry.Return(nil)
	return m, entry.Func.Sym
}

func TestRandomFunctionsMatchInterpreter(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		const count = 30
		initial := make([]byte, count*randomMemory)
		rand.NewChaCha8([32]byte{}).Read(initial)
		m, entry := randomModule(uint64(len(p.name)), count)
		want := interpret(t, entry, initial)
		got := p.driver(t, "gcc", "driver.c", "").run(t, p.generate(t, m), entry, initial)
		for i := range count {
			if at := i * randomMemory; len(got) != len(want) || !bytes.Equal(got[at:][:randomMemory], want[at:][:randomMemory]) {
				t.Errorf("function %d gives a different result", i)
			}
		}
	})
}

// So many values live through so many blocks that the allocator stops tracking some.
func TestManyLongLivedValues(t *testing.T) {
	onEachCPU(t, func(t *testing.T, p platform) {
		const count = 400
		m := new(ir.Module)
		f := m.NewFunc("entry", ir.Exported, signature(ir.Void, ir.Ptr))
		g := randomFunc{Builder: ir.NewBuilder(f), r: rand.New(rand.NewPCG(7, 8)), memory: f.Params[0]}
		for i := range int64(count) {
			g.vars = append(g.vars, g.Load(ir.I64, g.Offset(g.memory, 8*i)))
		}
		for range count {
			g.choice(0)
		}
		for i, x := range g.vars {
			g.Store(g.Offset(g.memory, 8*int64(i)), x)
		}
		g.Return(nil)
		initial := make([]byte, 8*count)
		rand.NewChaCha8([32]byte{}).Read(initial)
		want := interpret(t, f.Sym, initial)
		if got := p.driver(t, "gcc", "driver.c", "").run(t, p.generate(t, m), f.Sym, initial); !bytes.Equal(got, want) {
			t.Error("the result differs from the interpreter's")
		}
	})
}
