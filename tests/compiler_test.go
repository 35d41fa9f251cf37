package tests

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/testenv"
)

// atReady runs commands with a program stopped in its function ready, and returns dbg's output and CPU time.
func atReady(t testing.TB, program string, commands ...string) (string, time.Duration) {
	t.Helper()
	script := testenv.WriteFile(t, "commands", "b ready\nrun\n"+strings.Join(commands, "\n")+"\n")
	cmd := exec.CommandContext(t.Context(), dbgPath(t), "--batch", "-s", script, program)
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir())
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

const idleProgram = "void ready(void) {} int main(void) { ready(); }"

// Random C programs must give gcc's checksum, with the IR verified after every pass.
func TestCsmithPrograms(t *testing.T) {
	t.Setenv("DBG_VERIFY_IR", "1")
	host := testenv.Build(t, "gcc -g", "host.c", idleProgram)
	for _, seed := range []string{"1", "2", "4", "5"} {
		t.Run(seed, func(t *testing.T) {
			source := testenv.Run(t, t.TempDir(), "csmith", "--seed", seed, "--no-argc")
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			want, err := exec.CommandContext(ctx, testenv.Build(t, "gcc -w -I/usr/include/csmith", "random.c", source)).Output()
			if err != nil {
				t.Fatal(err)
			}
			file := testenv.WriteFile(t, "random.c", strings.Replace(source, "int main (void)", "int random_main(void)", 1))
			got, _ := atReady(t, host, "expression --top-level --include-dir /usr/include/csmith --file "+file,
				"expression random_main(), fflush(0)")
			if !strings.Contains(got, strings.TrimSpace(string(want))) {
				t.Errorf("want %s\n%s", want, got)
			}
		})
	}
}

// tenLines is a function body. Each copy gets its own constant, so that none is cached.
const tenLines = `long sum = 0, best = %d;
int table[16] = {0};
for (int i = 0; i < n; i++) {
  int slot = (i * 31 + n) %% 16;
  if (table[slot]++ > 2 && i != best) continue;
  sum += table[slot] * i;
  best = sum > best ? sum : best;
}
while (sum > 1000) sum /= 3;
sum += best;
`

// BenchmarkCompileTime reports dbg's CPU time from C text to code in the program. Run it with -benchtime 1x.
func BenchmarkCompileTime(b *testing.B) {
	host := testenv.Build(b, "gcc -g", "host.c", "int n = 20;"+idleProgram)
	const warmUp = "expression --engine jit -- n"
	_, idle := atReady(b, host, warmUp)
	const count = 1000
	perExpression := func(text string) float64 {
		commands := []string{warmUp}
		for i := range count {
			commands = append(commands, "expression --engine jit -- "+strings.ReplaceAll(fmt.Sprintf(text, i), "\n", " "))
		}
		_, spent := atReady(b, host, commands...)
		return float64((spent - idle).Microseconds()) / count
	}
	// Loading and running any expression costs about the same, so the difference is compile time.
	b.ReportMetric(perExpression(tenLines+"sum"), "µs/ten-line-expression")
	b.ReportMetric(perExpression("%d"), "µs/constant-expression")
	for _, lines := range []int{1000, 10_000} {
		var source strings.Builder
		for i := range lines / 12 {
			fmt.Fprintf(&source, "long f%d(int n) {\n"+tenLines+"return sum; }\n", i, i)
		}
		_, spent := atReady(b, host, warmUp, "expression --top-level --file "+testenv.WriteFile(b, "file.c", source.String()))
		b.ReportMetric(float64((spent-idle).Microseconds())/float64(lines), fmt.Sprintf("µs/line-of-%d", lines))
	}
	b.ReportMetric(0, "ns/op")
}
