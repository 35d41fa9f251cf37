package tests

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

// kernelRatios compiles the kernels into a program that holds gcc -O2's build
// of them, and returns for each the ratio of the two run times.
func kernelRatios(t testing.TB, rounds int) map[string]float64 {
	source, err := os.ReadFile("testdata/kernels/kernels.c")
	if err != nil {
		t.Fatal(err)
	}
	host := filepath.Join(t.TempDir(), "host")
	testenv.Run(t, "testdata/kernels", "gcc", "-g", "-O2", "host.c", "-o", host)
	argv := []string{dbgPath(t), "-b", host, "-o", "b ready", "-o", "run", "-o", "expression --top-level --file kernels.c"}
	kernels := regexp.MustCompile(`(?m)^KERNEL\((\w+)\)`).FindAllSubmatch(source, -1)
	for _, k := range kernels {
		argv = append(argv, "-o", fmt.Sprintf("p ratio(dbg_%s, gcc_%[1]s, %d)", k[1], rounds))
	}
	out := testenv.Run(t, "testdata/kernels", argv...)
	ratios := make(map[string]float64)
	for _, m := range regexp.MustCompile(`gcc_(\w+), \d+\)\n.* = (\S+)`).FindAllStringSubmatch(out, -1) {
		if ratios[m[1]], err = strconv.ParseFloat(m[2], 64); err != nil || ratios[m[1]] < 0 {
			t.Errorf("%s gives a different result from gcc's", m[1])
		}
	}
	if len(ratios) != len(kernels) {
		t.Fatalf("not every kernel ran:\n%s", out)
	}
	return ratios
}

func TestKernelsAgreeWithGCC(t *testing.T) { kernelRatios(t, 1) }

// BenchmarkKernels reports our time over gcc's for each kernel, and the geometric mean.
func BenchmarkKernels(b *testing.B) {
	var ratios map[string]float64
	for b.Loop() {
		ratios = kernelRatios(b, 40)
	}
	mean := 1.0
	for name, ratio := range ratios {
		b.ReportMetric(ratio, name+"/gcc")
		mean *= math.Pow(ratio, 1/float64(len(ratios)))
	}
	b.ReportMetric(mean, "mean/gcc")
	b.ReportMetric(0, "ns/op")
}
