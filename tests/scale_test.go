package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

// BenchmarkScale runs each workload at two sizes, the second ten times the first,
// and reports by how many times dbg's time and peak memory grow.
func BenchmarkScale(b *testing.B) {
	dbg := dbgPath(b)
	for _, w := range append(workloads(b), largeProgram(b)) {
		if w.sizes.dbg == 0 {
			continue
		}
		b.Run(w.name, func(b *testing.B) {
			size := w.sizes.dbg / 2 // Ten times this is about as deep as an 8 MiB stack nests.
			small, large := w.trial(size), w.trial(10*size)
			for b.Loop() {
				smallTime, smallMemory := small.median(b, dbg, false)
				largeTime, largeMemory := large.median(b, dbg, false)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(size), "size")
				b.ReportMetric(largeTime/smallTime, "x-time")
				b.ReportMetric(largeMemory/smallMemory, "x-memory")
			}
		})
	}
}

// largeProgram starts a program of n functions and n types, and stops in the last function.
func largeProgram(b *testing.B) workload {
	return workload{name: "symbols", sizes: sizes{dbg: 10_000}, trial: func(n int) trial {
		var source strings.Builder
		for i := 1; i <= n; i++ {
			fmt.Fprintf(&source, "struct s%[1]d { int m%[1]d; } v%[1]d = {%[1]d};\nint f%[1]d(struct s%[1]d *p) { return p->m%[1]d; }\n", i)
		}
		fmt.Fprintf(&source, "int main(void) { return f%[1]d(&v%[1]d); }\n", n)
		return trial{
			program:  []string{testenv.Build(b, "clang-19 -g", "large.c", source.String())},
			commands: []string{fmt.Sprint("b f", n), "run", "bt", "p *p"},
			answer:   fmt.Sprintf("m%[1]d = %[1]d", n),
		}
	}}
}
