package compiler

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

var (
	intTypes   = []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.I128}
	floatTypes = []ir.Type{ir.F32, ir.F64, ir.F80, ir.F128}
)

// An operation is an instruction to test, with operands of type from.
type operation struct {
	op      ir.Op
	cond    ir.Cond
	t, from ir.Type
}

func (o operation) String() string { return fmt.Sprint(o.op, " ", o.cond, " ", o.t, " from ", o.from) }

func operations(ints, floats []ir.Type) (all []operation) {
	for _, t := range ints {
		for op := ir.OpAdd; op <= ir.OpBswap; op++ {
			wordsOnly := op == ir.OpSMulHi || op == ir.OpUMulHi || op == ir.OpRotl
			if (t == ir.I32 || t == ir.I64 || !wordsOnly) && (t != ir.I8 || op != ir.OpBswap) {
				all = append(all, operation{op: op, t: t, from: t})
			}
		}
		for c := ir.Eq; c <= ir.ULe; c++ {
			all = append(all, operation{ir.OpCmp, c, t, t})
		}
		for _, from := range ints {
			if from < t {
				all = append(all, operation{op: ir.OpSExt, t: t, from: from}, operation{op: ir.OpZExt, t: t, from: from},
					operation{op: ir.OpTrunc, t: from, from: t})
			}
		}
		for _, f := range floats {
			all = append(all, operation{op: ir.OpSIToF, t: f, from: t}, operation{op: ir.OpUIToF, t: f, from: t},
				operation{op: ir.OpFToSI, t: t, from: f}, operation{op: ir.OpFToUI, t: t, from: f})
		}
	}
	for _, t := range floats {
		for op := ir.OpFAdd; op <= ir.OpSqrt; op++ {
			all = append(all, operation{op: op, t: t, from: t})
		}
		for c := ir.FEq; c <= ir.FUnordered; c++ {
			all = append(all, operation{ir.OpCmp, c, t, t})
		}
		for _, from := range floats {
			if from != t {
				all = append(all, operation{op: ir.OpFConv, t: t, from: from})
			}
		}
	}
	return all
}

func eval(op ir.Op, t, from ir.Type, x, y ir.Bits) ir.Bits {
	result, _ := ir.Eval(op, t, from, x, y)
	return result
}

// sample returns a value of type t, often one at the edge of something.
func sample(r *rand.Rand, t ir.Type) ir.Bits {
	bits := ir.Bits{Lo: r.Uint64(), Hi: r.Uint64()}
	if t.IsInt() {
		switch shift := (ir.Bits{Lo: r.Uint64N(uint64(t.Bits()))}); r.IntN(5) {
		case 0:
			bits = ir.IntBits(r.Int64N(13) - 3)
		case 1:
			bits = eval(ir.OpAdd, t, t, eval(ir.OpShl, t, t, ir.Bits{Lo: 1}, shift), ir.IntBits(r.Int64N(3)-1))
		case 2:
			bits = eval(ir.OpAShr, t, t, bits.Truncate(t), shift)
		}
		return bits.Truncate(t)
	}
	double := func(x float64) ir.Bits { return eval(ir.OpFConv, t, ir.F64, ir.Bits{Lo: math.Float64bits(x)}, bits) }
	switch r.IntN(6) {
	case 0:
		return double([]float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), 0.5}[r.IntN(8)])
	case 1: // denormal
		return ir.Bits{Lo: bits.Lo >> 42}
	case 2: // any exponent
		if t == ir.F80 {
			bits.Lo, bits.Hi = bits.Lo|1<<63, bits.Hi|1
		}
		return bits.Truncate(t)
	case 3:
		return eval(ir.OpSIToF, t, ir.I128, sample(r, intTypes[r.IntN(5)]), bits)
	}
	return eval(ir.OpFDiv, t, t, double(r.NormFloat64()*1000), double(r.NormFloat64()*10))
}

// defined reports whether every CPU must agree on the result for these operands.
func (o operation) defined(x, y ir.Bits) bool {
	from := o.from.Elem()
	switch o.op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		return y != ir.Bits{}
	case ir.OpFToSI, ir.OpFToUI:
		bound := func(x float64) ir.Bits { return eval(ir.OpFConv, from, ir.F64, ir.Bits{Lo: math.Float64bits(x)}, y) }
		high, low := math.Ldexp(1, o.t.Elem().Bits()), 0.0
		if o.op == ir.OpFToSI {
			high, low = high/2, -high/2
		}
		return ir.Compare(ir.FGe, from, x, bound(low)) && ir.Compare(ir.FLt, from, x, bound(high))
	}
	return true
}

// An opSuite is a module that applies operations to operands in memory, and stores the results there.
type opSuite struct {
	r      *rand.Rand
	module ir.Module
	entry  *ir.Builder
	memory []byte
	checks []opCheck
}

type opCheck struct {
	operation
	at int // of a row: two operands, then the result
}

const cell = 32

// row adds operands for o, and returns their offset.
func (s *opSuite) row(o operation, constant *ir.Bits) int {
	at, t := len(s.memory), o.from.Elem()
	s.memory = append(s.memory, make([]byte, 3*cell)...)
	for lane := range o.from.Lanes() {
		for ok := false; !ok; {
			x, y := sample(s.r, t), sample(s.r, t)
			if constant != nil {
				y = *constant
			} else if s.r.IntN(8) == 0 {
				y = x
			}
			x.Store(s.memory[at+lane*t.Size():][:t.Size()])
			y.Store(s.memory[at+cell+lane*t.Size():][:t.Size()])
			ok = o.defined(x, y)
		}
	}
	s.checks = append(s.checks, opCheck{o, at})
	return at
}

// The ways in which an operand reaches an operation.
const (
	fromMemory   = iota // where selection may leave it
	fromRegister        // with ones above it
	fromConstant
)

func (s *opSuite) add(o operation, way, rows int) {
	f := s.module.NewFunc(s.module.UniqueName("op"), ir.Exported, signature(ir.Void, ir.Ptr))
	b, row := ir.NewBuilder(f), f.Params[0]
	operand := func(offset int64) *ir.Value {
		x := b.Load(o.from, b.Offset(row, offset))
		if way == fromRegister && o.from < ir.I64 {
			return b.Convert(o.from, b.Binary(ir.OpOr, b.Convert(ir.I64, x, false), b.Int(ir.I64, -1<<o.from.Bits())), false)
		} else if way == fromRegister {
			x.Flags = ir.Volatile
		}
		return x
	}
	x, y := operand(0), operand(cell)
	var constant *ir.Bits
	for way == fromConstant && (constant == nil || o.op.MayFail() && !o.defined(*constant, *constant)) {
		constant = new(sample(s.r, o.from.Elem()))
		if y = b.Const(o.from.Elem(), *constant); o.from.IsVector() {
			y = b.Emit(ir.OpSplat, o.from, y)
		}
	}
	out := b.Offset(row, 2*cell)
	switch {
	case o.op == ir.OpSplat:
		b.Store(out, b.Emit(o.op, o.t, b.Load(o.t.Elem(), row)))
	case o.op == ir.OpCmp && o.t.IsVector():
		b.Store(out, b.Select(b.Cmp(o.cond, x, y), x, y))
	case o.op == ir.OpCmp: // as a selection, a number and a branch
		yes, no := b.NewBlock(), b.NewBlock()
		b.Store(out, b.Select(b.Cmp(o.cond, x, y), x, y))
		b.Store(b.Offset(out, 16), b.Emit(ir.OpSExt, ir.I16, b.Cmp(o.cond, x, y)))
		b.Branch(b.Cmp(o.cond, operand(0), y), yes, no)
		b.SetBlock(yes)
		b.Store(b.Offset(out, 18), b.Int(ir.I8, 1))
		b.Jump(no)
		b.SetBlock(no)
	case o.op <= ir.OpUMax, ir.OpFAdd <= o.op && o.op <= ir.OpFDiv:
		b.Store(out, b.Binary(o.op, x, y))
	default:
		b.Store(out, b.Emit(o.op, o.t, x))
	}
	b.Return(nil)
	for range rows {
		s.entry.Call(f.Sig, s.entry.Addr(f.Sym), s.entry.Offset(s.entry.Func.Params[0], int64(s.row(o, constant))))
	}
}

func newOpSuite() *opSuite {
	s := &opSuite{r: rand.New(rand.NewPCG(1, 2))}
	s.entry = ir.NewBuilder(s.module.NewFunc("entry", ir.Exported, signature(ir.Void, ir.Ptr)))
	return s
}

func (s *opSuite) check(t *testing.T, p platform) {
	s.entry.Return(nil)
	want := interpret(t, s.entry.Func.Sym, s.memory)
	got := p.driver(t, "gcc", "driver.c", "").run(t, p.generate(t, &s.module), s.entry.Func.Sym, s.memory)
	if len(got) != len(want) {
		t.Fatalf("illegal instruction at %x", got)
	}
	failed := make(map[operation]bool)
	for _, c := range s.checks {
		got, want, lane := got[c.at+2*cell:][:cell], want[c.at+2*cell:][:cell], c.t.Elem()
		for i := 0; lane.IsFloat() && i < c.t.Size(); i += lane.Size() { // any NaN is as good as another
			g, w := ir.LoadBits(got[i:][:lane.Size()]), ir.LoadBits(want[i:][:lane.Size()])
			if ir.Compare(ir.FNe, lane, g, g) && ir.Compare(ir.FNe, lane, w, w) {
				w.Store(got[i:][:lane.Size()])
			}
		}
		if n := c.from.Size(); !bytes.Equal(got, want) && !failed[c.operation] {
			failed[c.operation] = true
			t.Errorf("%v of %x, %x\n got %x\nwant %x", c.operation, s.memory[c.at:][:n], s.memory[c.at+cell:][:n], got, want)
		}
	}
}

func TestScalarOperationsMatchInterpreter(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		s := newOpSuite()
		for _, o := range operations(intTypes, floatTypes) {
			if p.CPU != arch.X86_64 && (o.t == ir.F80 || o.from == ir.F80) {
				continue
			}
			s.add(o, fromMemory, 16)
			s.add(o, fromRegister, 6)
			if o.t == ir.I128 && o.op.MayFail() || o.t == ir.F128 && !o.op.IsCast() { // done in software, with rare paths
				s.add(o, fromMemory, 200)
			}
			for range 2 {
				s.add(o, fromConstant, 2)
			}
		}
		s.check(t, p)
	})
}

func TestVectorOperationsMatchInterpreter(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		mach, _ := p.machine()
		s := newOpSuite()
		all := operations(intTypes[:4], floatTypes[:2])
		for _, lane := range []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64} {
			all = append(all, operation{op: ir.OpSplat, t: lane, from: lane})
		}
		for _, scalar := range all {
			for lanes := 2; lanes*max(scalar.t.Size(), scalar.from.Size()) <= mach.VectorBytes(); lanes *= 2 {
				o := operation{scalar.op, scalar.cond, ir.Vector(scalar.t, lanes), ir.Vector(scalar.from, lanes)}
				if o.op != ir.OpSplat && !mach.Vectorizes(o.op, o.t, o.from) {
					continue
				}
				if s.add(o, fromConstant, 3); o.op < ir.OpShl || o.op > ir.OpAShr {
					s.add(o, fromMemory, 3)
					s.add(o, fromRegister, 3)
				}
			}
		}
		s.check(t, p)
	})
}

func TestMemoryOperationsMatchInterpreter(t *testing.T) {
	onEachCPU(t, func(t *testing.T, p platform) {
		const room = 512
		m, at := new(ir.Module), int64(0)
		f := m.NewFunc("entry", ir.Exported, signature(ir.Void, ir.Ptr))
		b := ir.NewBuilder(f)
		for size := range int64(140) {
			for _, n := range []*ir.Value{b.Int(ir.I64, size), b.Offset(b.Int(ir.I64, size-1), 1)} { // in line, and by a helper
				place := func(offset int64) *ir.Value { return b.Offset(f.Params[0], at+offset) }
				b.Memcpy(place(1), place(200), n)
				b.Emit(ir.OpMemmove, ir.Void, place(200+size%9), place(204), n)
				b.Memset(place(361), b.Load(ir.I8, place(0)), n)
				at += room
			}
		}
		b.Return(nil)
		initial := make([]byte, at)
		rand.NewChaCha8([32]byte{}).Read(initial)
		want := interpret(t, f.Sym, initial)
		got := p.driver(t, "gcc", "driver.c", "").run(t, p.generate(t, m), f.Sym, initial)
		for i := 0; i < len(want); i += room {
			if !bytes.Equal(got[i:][:room], want[i:][:room]) {
				t.Errorf("size %d:\n got %x\nwant %x", i/room/2, got[i:][:room], want[i:][:room])
			}
		}
	})
}
