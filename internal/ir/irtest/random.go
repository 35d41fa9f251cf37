// Package irtest makes random IR, for tests that hold two ways of running it equal.
// Its functions are safe for concurrent use.
package irtest

import (
	"fmt"
	"math/rand/v2"

	"github.com/dbg/dbg/internal/abi"
	"github.com/dbg/dbg/internal/ir"
)

// BufferSize is the size of the memory that a random program reads and writes.
const BufferSize = 4096

// Random returns a module, the same for each seed, that exports
//
//	i64 main(buffer, i64, i64)
//
// It ends without failing, and its result and stores to the buffer are fully defined.
// It is built as a front end would: structured, with its variables in slots.
func Random(seed uint64) *ir.Module {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), m: new(ir.Module)}
	table := make([]byte, BufferSize)
	for i := range table {
		table[i] = byte(g.Uint32())
	}
	g.table = g.m.NewData("table", ir.Private, &ir.Data{Size: BufferSize, Align: 16, Bytes: table, ReadOnly: true})
	g.global = g.m.NewData("global", ir.Private, &ir.Data{Size: recordSize, Align: 8})
	for i := range g.IntN(3) {
		g.function(fmt.Sprint("helper", i), ir.Private, 1+g.IntN(3), g.chance(2))
	}
	g.function("main", ir.Exported, 3+g.IntN(6), false)
	return g.m
}

const recordSize = 32

var recordShape = &abi.Shape{Size: recordSize, Align: 8, Leaves: []abi.Leaf{
	{Offset: 0, Size: 8}, {Offset: 8, Size: 8}, {Offset: 16, Size: 8}, {Offset: 24, Size: 8}}}

type generator struct {
	*rand.Rand
	m             *ir.Module
	table, global *ir.Symbol
	callees       []*ir.Func

	b       *ir.Builder
	buffer  *ir.Value
	vars    []variable
	records []*ir.Value
	recent  []*ir.Value // computed earlier in the statement, to be used again
	exits   []*ir.Block // where break and continue go
	loops   int
}

type variable struct {
	addr     *ir.Value
	typ      ir.Type
	readOnly bool
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) chance(oneIn int) bool { return g.IntN(oneIn) == 0 }

func (g *generator) intType() ir.Type {
	if g.chance(30) {
		return ir.I128
	}
	return pick(g, ir.I8, ir.I16, ir.I32, ir.I32, ir.I32, ir.I64, ir.I64)
}

func (g *generator) function(name string, linkage ir.Linkage, statements int, takesRecord bool) {
	word := ir.Param{Type: ir.I64}
	sig := &ir.Signature{Params: []ir.Param{word, word, word}, Result: word}
	if takesRecord {
		sig.Params = append(sig.Params, ir.Param{Shape: recordShape})
	}
	f := g.m.NewFunc(name, linkage, sig)
	b := ir.NewBuilder(f)
	g.b, g.buffer, g.vars, g.recent = b, f.Params[0], nil, nil
	g.records = append([]*ir.Value{b.Addr(g.global)}, f.Params[3:]...)
	for range 2 + g.IntN(4) {
		g.declare(b.Convert(g.intType(), f.Params[1+g.IntN(2)], g.chance(2)))
	}
	for range g.IntN(3) {
		slot := b.Slot(recordSize, 8)
		b.Memset(slot, g.constant(ir.I8), b.Int(ir.I64, recordSize))
		g.records = append(g.records, slot)
	}
	b.Assume(b.Cmp(ir.Ne, g.buffer, b.Int(ir.Ptr, 0)))
	for range statements {
		g.statement(3)
	}
	sum := b.Load(ir.I64, b.Offset(pick(g, g.records...), 8*g.Int64N(4)))
	for _, v := range g.vars {
		sum = b.Binary(ir.OpAdd, b.Binary(ir.OpMul, sum, b.Int(ir.I64, 31)), b.Convert(ir.I64, b.Load(v.typ, v.addr), true))
	}
	b.Return(sum)
	b.Finish()
	g.callees = append(g.callees, f)
}

func (g *generator) declare(x *ir.Value) variable {
	v := variable{addr: g.b.Slot(int64(x.Type.Size()), x.Type.Size()), typ: x.Type}
	g.b.Store(v.addr, x)
	g.vars = append(g.vars, v)
	return v
}

func (g *generator) assignable() variable {
	for {
		if v := pick(g, g.vars...); !v.readOnly {
			return v
		}
	}
}

// address returns a place with room for a value of type t.
func (g *generator) address(t ir.Type, depth int) *ir.Value {
	b, size := g.b, int64(t.Size())
	if g.chance(2) {
		record := pick(g, g.records...)
		if g.chance(12) {
			record = b.Select(g.condition(0), record, pick(g, g.records...))
		}
		return b.Offset(record, g.Int64N(recordSize/size)*size)
	}
	addr := g.buffer
	if g.chance(2) {
		index := b.Binary(ir.OpAnd, g.expr(ir.I64, depth-1), b.Int(ir.I64, 7))
		addr = b.Binary(ir.OpAdd, addr, b.Binary(ir.OpMul, index, b.Int(ir.I64, size)))
	}
	return b.Offset(addr, g.Int64N(4)*size)
}

func (g *generator) statement(depth int) {
	b := g.b
	g.recent = nil
	switch n := g.IntN(16); {
	case n < 4 || depth == 0 && n >= 9:
		v := g.assignable()
		b.Store(v.addr, g.expr(v.typ, 3))
	case n < 7:
		t := g.intType()
		if store := b.Store(g.address(t, 2), g.expr(t, 2)); g.chance(12) {
			store.Flags = ir.Volatile
		}
	case n == 7:
		b.Emit(ir.OpMemmove, ir.Void, g.address(ir.I64, 1), g.address(ir.I64, 1), b.Int(ir.I64, g.Int64N(9)))
		b.Memcpy(pick(g, g.records...), pick(g, append(g.records, g.buffer)...), b.Int(ir.I64, 1+g.Int64N(recordSize)))
	case n == 8:
		g.call()
	case n < 12:
		g.branch(func() { g.block(depth - 1) })
	case n == 12:
		g.switchStatement(depth)
	case n == 13 || g.loops > 0:
		g.loop(g.operand(ir.I32, 1), 7, func(variable) { g.block(depth - 1) })
	default:
		g.arrayLoop()
	}
}

func (g *generator) block(depth int) {
	for range 1 + g.IntN(2) {
		g.statement(depth)
	}
	if len(g.exits) > 0 && g.chance(5) {
		g.b.Jump(pick(g, g.exits...))
	}
}

func (g *generator) call() {
	if len(g.callees) == 0 || g.loops > 1 {
		return
	}
	f := pick(g, g.callees...)
	args := []*ir.Value{g.buffer, g.expr(ir.I64, 1), g.expr(ir.I64, 1), pick(g, g.records...)}
	v := g.assignable()
	g.b.Store(v.addr, g.b.Convert(v.typ, g.b.Call(f.Sig, g.b.Addr(f.Sym), args[:len(f.Params)]...), false))
}

// branch emits an if statement, perhaps with an else, whose sides arm fills.
func (g *generator) branch(arm func()) {
	b := g.b
	yes, no, join := b.NewBlock(), b.NewBlock(), b.NewBlock()
	cond := g.condition(2)
	b.Branch(cond, yes, no)
	outer := g.recent
	if b.SetBlock(yes); g.chance(6) {
		b.Assume(cond)
	}
	arm()
	b.Jump(join)
	if b.SetBlock(no); g.chance(2) {
		g.recent = outer
		arm()
	}
	b.Jump(join)
	b.SetBlock(join)
	g.recent = nil
}

func (g *generator) switchStatement(depth int) {
	b := g.b
	x := b.Binary(ir.OpAnd, g.expr(ir.I32, 1), b.Int(ir.I32, 7))
	arms := []*ir.Block{b.NewBlock(), b.NewBlock(), b.NewBlock(), b.NewBlock()}
	var cases []ir.Case
	for _, n := range g.Perm(9)[:1+g.IntN(7)] {
		cases = append(cases, ir.Case{Value: uint64(n), To: pick(g, arms...)})
	}
	b.Switch(x, pick(g, arms...), cases)
	for i, arm := range arms[:3] {
		b.SetBlock(arm)
		g.block(depth - 1)
		b.Jump(pick(g, arms[i+1:]...))
	}
	b.SetBlock(arms[3])
}

// loop emits a for loop whose counter stays between 0 and limit + 4; limit masks n.
func (g *generator) loop(n *ir.Value, limit int64, body func(counter variable)) {
	b, t := g.b, pick(g, ir.I32, ir.I32, ir.I64)
	low, high := b.Int(t, g.Int64N(3)), b.Convert(t, b.Binary(ir.OpAnd, n, b.Int(ir.I32, limit)), false)
	cond, step := pick(g, ir.SLt, ir.SLt, ir.ULt, ir.SLe, ir.Ne), int64(1)
	switch {
	case cond == ir.Ne:
		low = b.Int(t, 0)
	case g.chance(4):
		low, high, cond, step = high, low, ir.SGt, -1
	case g.chance(8):
		step = 2
	case g.chance(4):
		low = b.Binary(ir.OpAnd, g.expr(t, 0), b.Int(t, 3))
	}
	counter := g.declare(low)
	g.vars[len(g.vars)-1].readOnly = true
	test, inside, next, done := b.NewBlock(), b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Jump(test)
	b.SetBlock(test)
	b.Branch(b.Cmp(cond, b.Load(t, counter.addr), high), inside, done)
	b.SetBlock(inside)
	g.exits, g.loops, g.recent = append(g.exits, next, done), g.loops+1, nil
	body(counter)
	g.exits, g.loops, g.recent = g.exits[:len(g.exits)-2], g.loops-1, nil
	b.Jump(next)
	b.SetBlock(next)
	stepped := b.Binary(ir.OpAdd, b.Load(t, counter.addr), b.Int(t, step))
	if cond != ir.ULt {
		stepped.Flags = ir.NoSignedWrap
	}
	b.Store(counter.addr, stepped)
	b.Jump(test)
	b.SetBlock(done)
	g.vars = g.vars[:len(g.vars)-1]
}

// arrayLoop emits the kind of loop that may be vectorized, over arrays that may overlap.
func (g *generator) arrayLoop() {
	b := g.b
	shift := b.Binary(ir.OpAnd, g.expr(ir.I64, 1), b.Int(ir.I64, pick[int64](g, 3, 12, 0x3f0)))
	arrays := []*ir.Value{g.buffer, b.Offset(g.buffer, pick[int64](g, 8, 64, 2048)), b.Binary(ir.OpAdd, g.buffer, shift), b.Addr(g.table)}
	g.loop(b.Binary(ir.OpOr, g.expr(ir.I32, 1), b.Int(ir.I32, pick[int64](g, 0, 64))), 127, func(counter variable) {
		element := func(t ir.Type, array *ir.Value) *ir.Value {
			i, stride := b.Load(counter.typ, counter.addr), int64(t.Size())
			if g.chance(4) {
				i = b.Binary(ir.OpAdd, i, b.Int(i.Type, g.Int64N(9)))
				i.Flags = ir.NoSignedWrap
			}
			if g.chance(16) {
				stride = 12
			}
			return b.Binary(ir.OpAdd, array, b.Binary(ir.OpMul, b.Convert(ir.I64, i, !g.chance(12)), b.Int(ir.I64, stride)))
		}
		load := func() *ir.Value {
			t := min(g.intType(), ir.I64)
			return b.Load(t, element(t, pick(g, arrays...)))
		}
		total, op := g.assignable(), pick(g, ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpOr, ir.OpSMax, ir.OpUMin, ir.OpMul)
		scope := g.vars
		g.vars = []variable{counter, pick(g, scope...)}
		for range 1 + g.IntN(2) {
			g.declare(load())
		}
		gather := func() {
			x := g.expr(total.typ, 1)
			if g.chance(4) {
				x = b.Convert(total.typ, load(), true)
			}
			b.Store(total.addr, b.Binary(op, b.Load(total.typ, total.addr), x))
		}
		for range 1 + g.IntN(2) {
			switch t := min(g.intType(), ir.I64); g.IntN(3) {
			case 0:
				b.Store(element(t, pick(g, arrays[:3]...)), g.expr(t, 1))
			case 1:
				gather()
			default:
				g.branch(gather)
			}
		}
		g.vars = scope
	})
}
