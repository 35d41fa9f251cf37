package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/testenv"
)

// A trial is one whole run of a debugger.
type trial struct {
	program []string
	// commands suit all three debuggers, unless there are gdbCommands.
	commands, gdbCommands []string
	// answer must be in the output.
	answer string
}

// A workload gives trials of any size n. Start-up cancels out of the difference
// between sizes n and 2n. With no sizes, one trial is timed whole.
type workload struct {
	name  string
	sizes sizes
	trial func(n int) trial
}

// sizes gives each debugger about half a second of work. gdb gets none that it cannot do.
type sizes struct{ dbg, gdb, lldb int }

func workloads(b *testing.B) []workload {
	text, err := os.ReadFile("testdata/peers/subject.cpp")
	if err != nil {
		b.Fatal(err)
	}
	exe := testenv.Build(b, "g++ -g -pthread", "subject.cpp", string(text))
	line := func(marker string) int { return testenv.Line(b, string(text), marker) }
	scene := func(name string, n int, answer string, commands ...string) trial {
		return trial{program: []string{exe, name, fmt.Sprint(n)}, answer: answer, commands: append([]string{"b scene_set", "run"}, commands...)}
	}
	prints := func(n int, format string) (commands []string) {
		for i := range n {
			commands = append(commands, fmt.Sprintf(format, i+1))
		}
		return commands
	}
	return []workload{
		{name: "start", trial: func(int) trial { return scene("nest", 2, "main", "bt") }},
		{name: "python-start", trial: func(int) trial {
			return trial{
				program:  []string{"/usr/bin/python3.11d", "-S", "-c", "hex(255)"},
				commands: []string{"b builtin_hex", "run", "bt", "p *number->ob_type"}, answer: `"int"`,
			}
		}},
		{name: "condition", sizes: sizes{100_000_000, 1500, 300}, trial: func(n int) trial {
			const condition = "mile == limit && link->next->weight == 4"
			return trial{
				program:     []string{exe, "travel", fmt.Sprint(n)},
				commands:    []string{fmt.Sprintf("br s -f subject.cpp -l %d -c '%s'", line("TRAVEL"), condition), "run", "p -mile"},
				gdbCommands: []string{fmt.Sprintf("b subject.cpp:%d if %s", line("TRAVEL"), condition), "run", "p -mile"},
				answer:      fmt.Sprintln(-n),
			}
		}},
		{name: "expression", sizes: sizes{15_000, 2000, 200}, trial: func(n int) trial {
			return scene("none", 0, fmt.Sprintln(4*n+9), prints(n, "p first.next->weight * %d + first.weight")...)
		}},
		{name: "call", sizes: sizes{2000, 500, 60}, trial: func(n int) trial {
			return scene("none", 0, fmt.Sprintln(n*n*n+4), prints(n, "p cube(%d) + last.weight")...)
		}},
		{name: "scan", sizes: sizes{20_000, 0, 3000}, trial: func(n int) trial {
			return scene("none", 0, fmt.Sprintln(n*256*(254+255)), fmt.Sprintf("expression --timeout 100000000 -- long t = cube(0); "+
				"for (int r = 0; r < %d; r++) { odometer = r; for (int i = 0; i < 65536; i++) if (readings[i] > 253) t += readings[i]; } t", n))
		}},
		{name: "step", sizes: sizes{5000, 800, 500}, trial: func(n int) trial {
			start := []string{fmt.Sprint("tbreak subject.cpp:", line("WALK")), "continue"}
			return scene("none", 0, fmt.Sprintln(-n), slices.Concat(start, slices.Repeat([]string{"next"}, n), []string{"p -odometer"})...)
		}},
		{name: "backtrace", sizes: sizes{40_000, 3000, 5000}, trial: func(n int) trial { return scene("nest", n, fmt.Sprint("#", n+2), "bt") }},
		{name: "threads", sizes: sizes{800, 500, 300}, trial: func(n int) trial {
			t := scene("crowd", n, "pause", "bt all")
			t.gdbCommands = []string{"b scene_set", "run", "thread apply all bt"}
			return t
		}},
		{name: "map", sizes: sizes{100_000, 2000, 40}, trial: func(n int) trial {
			t := scene("map", n, fmt.Sprint("= ", 1-n), fmt.Sprint("settings set target.max-children-count ", n), "target variable index_of")
			t.gdbCommands = []string{"b scene_set", "run", "set print elements 0", "p index_of"}
			return t
		}},
	}
}

// median runs the trial three times, and returns the middle time and the highest peak of memory.
func (t trial) median(b *testing.B, debugger string, isGDB bool) (seconds, mebibytes float64) {
	var times []float64
	for range 3 {
		elapsed, peak := t.run(b, debugger, isGDB)
		times, mebibytes = append(times, elapsed.Seconds()), max(mebibytes, peak)
	}
	slices.Sort(times)
	return times[1], mebibytes
}

func (t trial) run(b *testing.B, debugger string, isGDB bool) (elapsed time.Duration, mebibytes float64) {
	commands := t.commands
	if isGDB && t.gdbCommands != nil {
		commands = t.gdbCommands
	}
	script := testenv.WriteFile(b, "commands", strings.Join(commands, "\n")+"\n")
	home := filepath.Dir(script)
	args := []string{"--batch", "-s", script, "--"}
	if isGDB {
		args = []string{"-batch", "-iex", "set auto-load safe-path /", "-iex", "add-auto-load-scripts-directory /usr/share/gdb/auto-load", "-x", script, "--args"}
	}
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		b.Fatal(err)
	}
	defer log.Close()
	cmd := exec.Command(debugger, append(args, t.program...)...)
	cmd.Env = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME="+home, "DEBUGINFOD_URLS=")
	cmd.Stdout, cmd.Stderr = log, log
	start := time.Now()
	err = cmd.Run()
	elapsed = time.Since(start)
	if output, _ := os.ReadFile(log.Name()); err != nil || !strings.Contains(string(output), t.answer) {
		b.Fatalf("%s did not print %q (%v):\n%s", debugger, t.answer, err, tail(string(output)))
	}
	return elapsed, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}
