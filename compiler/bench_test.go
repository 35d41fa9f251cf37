package compiler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/testenv"
)

var benchTarget = Target{arch.X86_64, []string{"+avx2", "+popcnt", "+lzcnt", "+bmi", "+bmi2"}}

const smallExpression = `
extern @twice at 0x401000
exported func void @expr(i64 %0) {
  %1 = slot 4 align 4
b0:
  store i32 %1, 21
  %2 = load i32 %1
  %3 = call i32 @twice(i32 sext %2)
  %4 = load i32 0x404040
  %5 = add nsw i32 %3, %4
  store i32 %0, %5
  return
}`

// BenchmarkSmallExpression includes the optimizer, and a copy of the module.
func BenchmarkSmallExpression(b *testing.B) {
	m := parse(b, smallExpression)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Compile(b.Context(), m.Clone(), benchTarget, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkOneFunction shows how the back end's time for each IR instruction grows with a function's size.
func BenchmarkOneFunction(b *testing.B) {
	mach, _ := benchTarget.machine()
	for _, size := range []int{200, 2000, 20_000, 200_000} {
		m := new(ir.Module)
		f := m.NewFunc("f", ir.Exported, signature(ir.I64, ir.I64, ir.F64))
		g := randomFunc{Builder: ir.NewBuilder(f), r: rand.New(rand.NewPCG(5, 6)), callee: f, memory: f.Params[0], vars: slices.Clone(f.Params)}
		for range 16 {
			g.vars = append(g.vars, g.operand(ir.I64))
		}
		for f.NumValues() < size {
			g.statements(1)
		}
		g.Return(g.operand(ir.I64))
		f.Sweep()
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var spent time.Duration
			for b.Loop() {
				clone := m.Clone()
				start := testenv.CPUTime()
				o, err := generate(b.Context(), clone, mach, Options{})
				if err != nil {
					b.Fatal(err)
				}
				spent += testenv.CPUTime() - start
				b.ReportMetric(float64(len(o.Code))/float64(f.NumValues()), "bytes/value")
			}
			b.ReportMetric(float64(spent)/float64(b.N*f.NumValues()), "cpu-ns/value")
		})
	}
}
