package expr

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/dbg/dbg/compiler"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/testenv"
)

var growthSize = flag.Int("size", 2000, "the smaller size for BenchmarkGrowth")

// A shape is a function with a part that is repeated. In the part, # stands for its number, and ~ counts down.
// @ separates sections that are repeated one after the other, and @@ starts one that stands only once.
type shape struct{ name, before, part, after string }

var shapes = []shape{
	{"straight", "", "s = s * # + p[# & 63]; p[s & 63] = s;", ""},
	{"ifs", "", "if (p[# & 63] > s) s += g(#); else s ^= #;", ""},
	{"returns", "", "if (g(#) == s) return #;", ""},
	{"gotos", "", "if (g(#) == s) { s = #; goto out; }", "out: g(s);"},
	{"cases", "switch (s) {", "case #: s = g(#); break;", "}"},
	{"constants", "switch (s) {", "case 3 * #: s = # * 7; break;", "}"},
	{"labels", "switch (s) {", "case 3 * #: ;", "g(s); }"},
	{"fallthrough", "switch (s) {", "case #: s += g(#);", "}"},
	{"machine", "for (;;) switch (s) {", "case #: s = g(#); continue;", "default: return s; }"},
	{"breaks", "while (g(s)) {", "if (p[# & 63] == s++) break;", "}"},
	{"ors", "if (", "g(#) == s ||", "p[0]) g(s);"},
	{"loops", "", "for (int i = 0; i < s; i++) p[i] += #;", ""},
	{"inner", "while (g(s)) {", "for (int i = 0; i < s; i++) g(i + #);", "}"},
	{"variables", "", "long v# = g(#); if (v# > s) s = g(v#);", ""},
	{"arrays", "", "long v#[2] = {s, #}; s += g((long)v#);", ""},
	{"inlined", "", "s += small(s + #);", ""},
	{"live", "", "long v# = g(#); @ s = s * 3 + v#;", ""},
	{"live-branches", "", "long v# = g(#); @ if (g(s)) s += v#;", ""},
	{"assigned", "", "long v# = #; @ if (g(s)) v# = s; @ g(v#);", ""},
	{"join", "", "long v# = 0; @@ switch (s) { @ case #: v# = g(s); break; @@ } @ g(v#);", ""},
	{"nested-ifs", "", "long v# = 0; @@" + strings.Repeat("if (g(s)) {", 500) + "@ v# = g(s); @@" + strings.Repeat("}", 500) + "@ g(v#);", ""},
	{"nested-gotos", "", "l#: s = g(s); @ if (g(s)) goto l~;", ""},
	{"initializer", "long a[] = {", "s + #,", "}; g((long)a);"},
	{"functions", "}", "long f#(long s) { return small(s) + #; }", "long last(long s) {"},
	{"sum", "s = s", "+ g(#)", ";"},
}

func (s shape) text(n int) string {
	var b strings.Builder
	b.WriteString("long g(long); static long small(long x) { return x > 9 ? g(x) : x; }\nlong f(long s, long *p) {" + s.before)
	once := false
	for section := range strings.SplitSeq(s.part, "@") {
		for i := 0; section != "" && i < n && (i == 0 || !once); i++ {
			b.WriteString(strings.ReplaceAll(strings.ReplaceAll(section, "#", fmt.Sprint(i)), "~", fmt.Sprint(n-1-i)) + "\n")
		}
		once = section == ""
	}
	return b.String() + s.after + "return s; }"
}

// BenchmarkGrowth compiles one function of each shape from IR, at one size and at
// ten times that, and reports by what factor the cost of a part grows.
func BenchmarkGrowth(b *testing.B) {
	s := open(b, buildDemo(b))
	cost := func(b *testing.B, shape shape, n int) (seconds, bytes float64) {
		c, err := s.compile(b.Context(), place{}, Source{Text: shape.text(n)}, plugin.TopLevel, Options{})
		s.must(err)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := testenv.CPUTime()
		_, err = compiler.Compile(b.Context(), c.unit.Module, compiler.Target{CPU: s.cpu(), Features: []string{"+avx2"}}, compiler.Options{})
		s.must(err)
		seconds = (testenv.CPUTime() - start).Seconds()
		runtime.ReadMemStats(&after)
		return seconds / float64(n), float64(after.TotalAlloc-before.TotalAlloc) / float64(n)
	}
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			for b.Loop() {
				smallTime, smallBytes := cost(b, shape, *growthSize)
				largeTime, largeBytes := cost(b, shape, 10**growthSize)
				b.ReportMetric(largeTime*1e6, "µs/part")
				b.ReportMetric(largeTime/smallTime, "time-factor")
				b.ReportMetric(largeBytes/smallBytes, "memory-factor")
			}
		})
	}
}
