package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/testenv"
)

// atMain builds a static program for a CPU, and runs commands with it stopped in main.
func atMain(t *testing.T, cpu *arch.CPU, source string, commands ...string) string {
	t.Helper()
	program := testenv.Build(t, cpu.Name+"-linux-gnu-gcc -w -g -O1 -static -I/usr/include/csmith", "host.c", source)
	start := "b main\nrun\n"
	if cpu != arch.X86_64 {
		socket := filepath.Join(filepath.Dir(program), "s")
		qemu := exec.CommandContext(t.Context(), "qemu-"+cpu.Name, "-g", socket, program)
		if err := qemu.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { qemu.Wait() })
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(socket); err == nil {
				break
			}
		}
		start = "gdb-remote unix:" + socket + "\nb main\ncontinue\n"
	}
	t.Setenv("HOME", t.TempDir())
	return testenv.Run(t, "", dbgPath(t), "--batch", "-s", testenv.WriteFile(t, "commands", start+strings.Join(commands, "\n")+"\n"), program)
}

// The caller's frame and its variables in saved registers must be right at
// every instruction of compiled code: in prologues, epilogues and helpers too.
func TestUnwindFromEveryInstruction(t *testing.T) {
	const host = `
long (*volatile hook)(long, double);
__attribute__((noipa)) long leaf(long n) { return n + 1; }
__attribute__((noipa)) void caller(long kept) {
  for (kept *= 1000; hook(1, 0.5) != kept;) leaf(kept);
}
int main(void) { caller(2); return 0; }`
	const steps = 120
	commands := []string{
		"expression --top-level -- __attribute__((noinline)) long sized(long n) { volatile char v[n]; v[0] = n; return leaf(v[0]) + n; }",
		"expression --top-level -- long outer(long n, double x) { if (n > 5) return 0; long a = sized(n), b = leaf(a); return leaf(a * b + n + x); }",
		"expression hook = outer", "b outer", "continue", "breakpoint delete -f",
	}
	for range steps {
		commands = append(commands, "stepi", "bt")
	}
	dbgPath(t)
	for _, cpu := range arch.CPUs() {
		t.Run(cpu.Name, func(t *testing.T) {
			out := atMain(t, cpu, host, commands...)
			if n := len(regexp.MustCompile(`caller\(kept=2000\).*\n.*frame #\d+: .*main`).FindAllString(out, -1)); n != steps {
				t.Errorf("the backtrace was right after %d of %d steps:\n%s", n, steps, out)
			}
		})
	}
}

func TestCsmithOnOtherCPUs(t *testing.T) {
	dbgPath(t)
	for i, cpu := range []*arch.CPU{arch.AArch64, arch.RISCV64} {
		t.Run(cpu.Name, func(t *testing.T) {
			source := testenv.Run(t, t.TempDir(), "csmith", "--seed", "23"[i:i+1], "--no-argc")
			source = strings.Replace(source, "int main (void)", "int random_main(void)", 1) +
				"unsigned CHECKSUM(void) { random_main(); return crc32_context; }\n"
			ours := testenv.Run(t, "", cpu.Name+"-linux-gnu-gcc", "-w", "-E", "-P", "-I/usr/include/csmith", "-DCHECKSUM=ours",
				"-Drandom_main=our_main", testenv.WriteFile(t, "random.c", source))
			out := atMain(t, cpu, "#define CHECKSUM theirs\n"+source+"void *volatile needed[] = {ldexp, ldexpf};\nint main(void) { return 0; }",
				"expression unsigned $theirs = theirs()", "expression --top-level --file "+testenv.WriteFile(t, "random.i", ours),
				"expression ours() == $theirs ? 12345 : 0")
			if !strings.Contains(out, " = 12345\n") {
				t.Errorf("the checksums differ:\n%s", out)
			}
		})
	}
}

func TestOddStructsPassAsInGCC(t *testing.T) {
	source, err := os.ReadFile("testdata/backend/odd_structs.c")
	if err != nil {
		t.Fatal(err)
	}
	ours := testenv.WriteFile(t, "ours.c", "#define OURS\n"+string(source))
	dbgPath(t)
	for _, cpu := range arch.CPUs() {
		t.Run(cpu.Name, func(t *testing.T) {
			out := atMain(t, cpu, string(source), "expression --top-level --file "+ours, "expression mismatches(ours)")
			if !strings.Contains(out, `"wrong:"`) {
				t.Error(out[strings.LastIndex(out, "(dbg)"):])
			}
		})
	}
}
