package opt

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/ir/irtest"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the random programs")
	seedCount = flag.Uint64("programs", 400, "the number of random programs")
)

// outcome runs a random program on a few inputs, and returns all that it computed and stored.
func outcome(t *testing.T, m *ir.Module) []byte {
	var all []byte
	for i, args := range [][2]int64{{0, 1}, {-3, 100}, {0x7fffffff12345678, -0x80000000}} {
		in, buffer := ir.Interp{Budget: 5e6}, make([]byte, irtest.BufferSize)
		rand.NewChaCha8([32]byte{byte(i)}).Read(buffer)
		addr, _ := in.Alloc(irtest.BufferSize, 32)
		in.WriteMemory(buffer, addr)
		result, err := in.Call(t.Context(), m.Lookup("main").Func, ir.Bits{Lo: addr}, ir.IntBits(args[0]), ir.IntBits(args[1]))
		in.ReadMemory(buffer, addr)
		all = fmt.Append(append(all, buffer...), result, err)
	}
	return all
}

func TestOptimizedEqualsUnoptimized(t *testing.T) {
	vectorized := 0
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		optimize := func(limit int) (*ir.Module, *Bisect) {
			m, config := randomProgram(seed), Config{VectorBytes: 32, Verify: true, Bisect: &Bisect{Limit: limit}}
			if seed%2 == 1 {
				config.VectorBytes, config.Legal = 16, func(v VectorOp) bool { return v.Op != ir.OpMul }
			}
			if err := Run(t.Context(), m, config); err != nil {
				t.Fatalf("seed %d: %v\n%s", seed, err, m)
			}
			return m, config.Bisect
		}
		want := outcome(t, randomProgram(seed))
		if bytes.Count(want, []byte("<nil>")) != 3 {
			t.Fatalf("seed %d: the program fails", seed)
		}
		m, all := optimize(1 << 30)
		if anyInstr(m.Lookup("main").Func, func(v *ir.Value) bool { return v.Type.IsVector() }) {
			vectorized++
		}
		if bytes.Equal(outcome(t, m), want) {
			continue
		}
		bad := sort.Search(len(all.Log), func(limit int) bool {
			m, _ := optimize(limit)
			return !bytes.Equal(outcome(t, m), want)
		})
		before, _ := optimize(bad - 1)
		after, _ := optimize(bad)
		step := all.Log[bad-1]
		t.Fatalf("seed %d: %v miscompiles\n%s=== into\n%s", seed, step, before.Lookup(step.Func).Func, after.Lookup(step.Func).Func)
	}
	if uint64(vectorized) < *seedCount/20 {
		t.Errorf("only %d of %d programs were vectorized", vectorized, *seedCount)
	}
}

func allPasses() (passes []*pass) {
	for _, s := range slices.Concat(early, late) {
		for _, p := range slices.Concat(s.leading, s.passes, s.reshaping) {
			if !slices.Contains(passes, p) {
				passes = append(passes, p)
			}
		}
	}
	return passes
}

// Each pass must say whether it changed the function, and keep the edges if it claims to.
func TestPassesReportTruthfully(t *testing.T) {
	edges := func(f *function) (text string) {
		for _, b := range f.Blocks {
			for _, s := range b.Succs {
				text += fmt.Sprint(b.ID, ">", s.ID, " ")
			}
		}
		return text
	}
	changes := map[*pass]int{}
	for _, p := range allPasses() {
		run := p.run
		t.Cleanup(func() { p.run = run })
		p.run = func(f *function) bool {
			text, graph := f.String(), edges(f)
			changed := run(f)
			if changed != (f.String() != text) || p.keepsEdges && edges(f) != graph {
				t.Fatalf("%s reported %v on making\n%s=== into\n%s", p.name, changed, text, f)
			}
			if changed {
				changes[p]++
			}
			return changed
		}
	}
	for seed := *firstSeed; seed < *firstSeed+*seedCount/12; seed++ {
		if err := Run(t.Context(), randomProgram(seed), Config{VectorBytes: 32}); err != nil {
			t.Fatal(err)
		}
	}
	for _, p := range allPasses() {
		if changes[p] == 0 {
			t.Errorf("%s never changed anything", p.name)
		}
	}
}
