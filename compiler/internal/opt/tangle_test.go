package opt

import (
	"math/rand/v2"
	"slices"

	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/ir/irtest"
)

// randomProgram is irtest.Random, but gives every third program edges that structured
// code lacks: gotos, also into loops, and unwind edges. None of them is ever taken.
func randomProgram(seed uint64) *ir.Module {
	m := irtest.Random(seed)
	if seed%3 != 0 {
		return m
	}
	f, r := m.Lookup("main").Func, rand.New(rand.NewPCG(seed, 1))
	callee := m.NewFunc("nothing", ir.Private, &ir.Signature{})
	ir.NewBuilder(callee).Return(nil)
	hidden := m.NewData("hidden", ir.Private, &ir.Data{Size: 16, Align: 8, Relocs: []ir.Reloc{{Offset: 8, Sym: callee.Sym}}})
	secret := func(b *ir.Builder, offset int64) *ir.Value {
		v := b.Load(ir.I64, b.Offset(b.Addr(hidden), offset))
		v.Flags = ir.Volatile
		return v
	}
	targets, pad := slices.Clone(f.Blocks[1:]), f.NewBlock()
	b := atEnd(pad)
	exception, _ := b.LandingPad(&ir.Clauses{Cleanup: true})
	for _, s := range f.Slots {
		b.Store(f.Params[0], b.Load(ir.Int(int(min(s.SlotSize(), 16))), s)).Flags = ir.Volatile
	}
	b.Resume(exception)
	for _, from := range targets {
		if from.Term().Op != ir.OpJump || r.IntN(4) != 0 {
			continue
		}
		tail, to := splitBlock(from, len(from.Instrs)-1), targets[r.IntN(len(targets))]
		if b.SetBlock(from); r.IntN(2) == 0 {
			b.Invoke(pad, callee.Sig, secret(b, 8))
			b.Jump(tail)
			continue
		}
		b.Branch(b.Cmp(ir.Eq, secret(b, 0), b.Int(ir.I64, 0)), tail, to)
		if f.Verify() != nil { // it jumps past a definition
			from.Succs, to.Preds = from.Succs[:1], to.Preds[:len(to.Preds)-1]
			from.Term().Reset(ir.OpJump)
		}
	}
	return m
}
