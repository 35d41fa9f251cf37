package tests

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/testenv"
)

// runCommands runs dbg in batch mode, and returns all that it and the program print.
func runCommands(t *testing.T, commands []string, argv ...string) string {
	t.Helper()
	script := testenv.WriteFile(t, "commands", strings.Join(commands, "\n"))
	cmd := exec.CommandContext(t.Context(), dbgPath(t), append([]string{"-b", "-s", script, "--"}, argv...)...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("dbg: %v\n%s", err, out[max(0, len(out)-4000):])
	}
	return string(out)
}

const everyLineSource = `#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#define APART __attribute__((noinline))
__thread long round;
_Atomic long checksum, alarms;
void on_alarm(int sig) { alarms++; }
APART int tiny(int n) { return n; } // FIRST
APART long step(long n, double *scale) {
  switch (n % 7) {
  case 0: n += 3;
  case 1: n ^= 5; break;
  case 2: n = tiny(n);
  case 3: n *= 3;
  case 4: n--; break;
  case 5: *scale += 0.25; break;
  }
  for (int i = 0; i < n % 3; i++)
    n += i < 1 ? tiny(i) : 2;
  if (n & 1)
    return n + *scale;
  return n >> 1;
} // LAST
void *work(void *arg) {
  double scale = 1;
  long sum = 0;
  for (round = 0; round < 20; round++) sum += step(round + (long)arg, &scale);
  checksum += sum;
  return 0;
}
int main(void) {
  pthread_t threads[3];
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, 0);
  for (long i = 0; i < 3; i++) pthread_create(&threads[i], 0, work, (void *)i);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
  printf("checksum %ld\n", checksum);
  fflush(stdout); // END
}
`

// TestInjectedConditionsEqualTrapped puts a condition on every line, under threads and a timer.
func TestInjectedConditionsEqualTrapped(t *testing.T) {
	outcome := regexp.MustCompile(`hit count = \d+|checksum \d+|exited with status = \d+|stop reason = breakpoint \S+`)
	for _, compiler := range []string{"gcc -O0", "gcc -O2", "gcc -Os", "clang-19 -O0", "clang-19 -O2", "clang-19 -Os"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			exe := testenv.Build(t, compiler+" -g -w -pthread -fno-builtin", "lines.c", everyLineSource)
			var commands []string
			for line := testenv.Line(t, everyLineSource, "FIRST"); line < testenv.Line(t, everyLineSource, "LAST"); line++ {
				commands = append(commands, fmt.Sprintf("breakpoint set -f lines.c -l %d -c 'round %% 9 == %d' -i %d -G true", line, line%9, line%3))
			}
			commands = append(commands, fmt.Sprint("b lines.c:", testenv.Line(t, everyLineSource, "END")), "run", "breakpoint list", "continue")
			injected := runCommands(t, commands, exe)
			trapped := runCommands(t, append([]string{"settings set target.inject-conditions false"}, commands...), exe)
			got, want := outcome.FindAllString(injected, -1), outcome.FindAllString(trapped, -1)
			if strings.Join(got, "\n") != strings.Join(want, "\n") || !strings.Contains(injected, testenv.Run(t, "", exe)) {
				t.Errorf("injected:\n%s\ntrapped:\n%s", injected, trapped)
			}
			if n := strings.Count(injected, "evaluated in: program"); n < 5 || strings.Contains(trapped, "evaluated in: program") {
				t.Errorf("%d conditions were injected:\n%s", n, injected)
			}
		})
	}
}

// TestThousandConditions patches the interpreter's busiest files all over.
func TestThousandConditions(t *testing.T) {
	const python, workload = "/usr/bin/python3.11d", `
import json, re
words = {}
for i in range(300):
    key = re.sub("[0-4]", "x", str(i * i))
    words[key] = words.get(key, []) + [i / 7]
print("digest", len(json.dumps(sorted(words.items()))), sum(map(len, words)) ** 9)
`
	script := testenv.WriteFile(t, "workload.py", workload)
	prog := program.New(program.Options{})
	defer prog.Close()
	m, err := prog.Add(python, 0)
	if err != nil {
		t.Fatal(err)
	}
	busy := regexp.MustCompile(`/(ceval|dictobject|listobject|longobject|obmalloc|object|call|tupleobject|gcmodule)\.c$`)
	random, extent := rand.New(rand.NewPCG(7, 7)), m.Extent()
	chosen := map[string]bool{}
	var commands []string
	for len(commands) < 1000 {
		line, ok := prog.LineAt(extent.Low + random.Uint64N(extent.High-extent.Low))
		if at := fmt.Sprint(line.File, line.Line); ok && line.Statement && busy.MatchString(line.File) && !chosen[at] {
			chosen[at] = true
			commands = append(commands, fmt.Sprintf("breakpoint set -a %#x -c 'Py_VerboseFlag == 99'", line.Low))
		}
	}
	out := runCommands(t, append(commands, "run", "breakpoint list"), python, "-S", script)
	if want := testenv.Run(t, "", python, "-S", script); !strings.Contains(out, want) || !strings.Contains(out, "exited with status = 0") {
		t.Errorf("want %q and a clean exit; got:\n%s", want, regexp.MustCompile(`(?s)\(dbg\) r.{0,1000}`).FindString(out))
	}
	if n := strings.Count(out, "evaluated in: program"); n < 150 {
		t.Errorf("only %d of the conditions that were reached ran in the program", n)
	}
}
