package command

import (
	"context"
	"encoding/json"
	"errors"
	goflag "flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/textio"
)

// harmless lists the commands of dbg's own that the fuzzer may run, by the start of their names. None starts,
// attaches to or signals a process, connects, or names a file to write. Shorthands can only lead to these, but for pipe and cd.
var harmless = []string{
	"apropos", "breakpoint clear", "breakpoint command", "breakpoint delete", "breakpoint disable", "breakpoint enable", "breakpoint list",
	"breakpoint modify", "breakpoint name", "breakpoint set", "command alias", "command history", "command unalias", "disassemble",
	"expression", "frame", "help", "memory", "process handle", "process status", "quit", "register", "settings", "source info", "source list",
	"target list", "target modules dump", "target modules list", "target modules lookup", "target stop-hook", "target variable",
	"thread", "type", "version", "watchpoint",
}

// confine disarms every other command, and takes away every option that names a file or a folder.
func confine(root *command) {
	root.walk(func(c *command) {
		allowed := slices.ContainsFunc(harmless, func(name string) bool { return strings.HasPrefix(c.path+" ", name+" ") })
		if c.origin == builtin && c.run != nil && !allowed || c.path == "pipe" || c.path == "cd" {
			c.run = func(*call) (result, error) { return nil, errConfined }
		}
		c.options = slices.DeleteFunc(slices.Clone(c.options), func(o option) bool { return o.Value == "PATH" || o.Value == "DIR" })
	})
}

var errConfined = errors.New("confined")

func TestConfinementHoldsThroughShorthands(t *testing.T) {
	t.Chdir(t.TempDir())
	in, _ := newInterpreter(t, Options{})
	confine(in.table)
	mustRun(t, in, "command alias mine shell")
	for _, line := range []string{
		"!true", "mine true", "r", "start", "attach no-such-name", "tar rem unix:none", "source none", "source none.star", "gcore", "file none",
		"signal 0", "load", "monitor x", "log enable gdb-remote", "script 1", "|p 1|cat", "cd /", "make",
	} {
		if _, err := in.Capture(t.Context(), line); err != errConfined {
			t.Errorf("%s: %v", line, err)
		}
	}
	for _, line := range []string{"dump memory out 1 2", "x -o out 1", "save breakpoints out", "set logging on"} {
		if _, err := in.Capture(t.Context(), line); err == nil || !strings.Contains(err.Error(), "unknown option") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

// FuzzExecute runs lines against a core file, which has frames and memory but can run nothing. It also completes them.
func FuzzExecute(f *testing.F) {
	program := buildWithCore(f)
	newTable().walk(func(c *command) {
		seed := c.path + "\n" + c.path + ` ""` + "\n" + c.path + " 1 2"
		for _, o := range c.options {
			seed += "\n" + c.path + " --" + o.Long + either(o.Kind == cmdline.Flag, "", " 1")
		}
		if c.expansion == "" {
			f.Add(seed, len(c.path)%2 == 0)
		}
	})
	for _, seed := range []string{
		"b /*/\nb :1 if\nb a`\ntbreak -\nb shelf.c:3:30\nbr del 1-.*\nbr mod -c n 1.1", "x/99999999999gx 0\nx/-3xw $sp\nx/2s $sp\nx/3i $pc",
		"l 5,1\nl ,3\ndi ,\ndi /rs main\nbt -\nbt -s 9223372036854775807 -c 1\nup", "p shelf@-1\nv n[0-3]\nmem find -s a -c 9 $sp +4096",
		`printf "%#08x %-3s %.2f%%", n, "a", 1`, "define a\nif $argc\na\nelse\necho $arg0\nend\nend\na 1", "command alias a p %1%1\na n",
		"set $i = 2\nwhile $i--\noutput shelf\nend", "settings set stop-line-count-after 2147483647\nf 0", "type summary add -s ${var.width} shelf\nta v shelf",
	} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, lines string, asJSON bool) {
		checkScript(t, program, lines, asJSON)
	})
}

// buildWithCore returns a program that has a file named core beside it. It has no C library, which would take long to index.
func buildWithCore(t testing.TB) string {
	program := testenv.Build(t, "gcc -g -static -nostdlib -Wl,-e,main", "shelf.c", sampleSource)
	maker, _ := newInterpreter(t, Options{})
	mustRun(t, maker, "file "+Quote(program), "b stack_boxes", "run", "gcore "+Quote(filepath.Join(filepath.Dir(program), "core")), "kill")
	return program
}

func checkScript(t *testing.T, program, lines string, asJSON bool) {
	t.Chdir(filepath.Dir(program))
	in, out := newInterpreter(t, Options{JSON: asJSON})
	mustRun(t, in, "target create --core core "+Quote(program), "b main")
	confine(in.table)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second) // A loop may be meant to be endless.
	defer cancel()
	for line := range strings.SplitSeq(lines, "\n") {
		if start, _ := in.complete(ctx, line); start < 0 || start > len(line) {
			t.Errorf("completion of %q starts at %d", line, start)
		}
	}
	in.runScript(ctx, &script{read: textio.Lines(strings.NewReader(lines))}, SourceOptions{Echo: true})
	in.Flush()
	if before, after, bug := strings.Cut(out.String(), "internal error: "); bug && strings.Contains(after, "This is a bug") {
		t.Fatalf("%s%.1000s", before[max(0, len(before)-500):], after)
	}
	for record := range strings.Lines(out.String()) {
		if asJSON && !json.Valid([]byte(record)) || textio.Visible(record) != record {
			t.Errorf("%q printed %q", lines, record)
		}
	}
}

var randomScripts = goflag.Int("scripts", 20, "how many scripts TestRandomCommands runs")

// TestRandomCommands gets further into each command than mutated bytes do: it draws well-formed lines from the table.
func TestRandomCommands(t *testing.T) {
	program := buildWithCore(t)
	var commands []*command
	table := newTable()
	table.walk(func(c *command) {
		if target := table.aliased(c); target.run != nil && target.path != "quit" && !opensBlock(c.name) {
			commands = append(commands, c)
		}
	})
	operands := strings.Fields(`0 1 2 3 -1 +1 -3 7 64 65 1.1 1.* 1-2 * 9223372036854775807 -9223372036854775808 4294967296 0xffffffffffffffff 0x401000 "" " " - --
		$sp $pc $0 $ $xmm0 rip eax n &n shelf &shelf shelf.width n[0-1] *main main stack_boxes shelf.c shelf.c:3 shelf.c:3:30 :3 , 1,2 /n/ ( [ { {n} {0x01} ${var} %1
		true false all if thread x s i c f a y A int void char[0] n@2 "%s",n "%d",n 1.5 prompt target.env-vars target.source-map a=b SIGINT é ` + "\x1b \xff `n`")
	for seed := range *randomScripts {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		operand := func() string { return " " + operands[random.IntN(len(operands))] }
		var lines strings.Builder
		for range 100 {
			c := commands[random.IntN(len(commands))]
			target := table.aliased(c)
			if lines.WriteString(c.path); target.takesSuffix && random.IntN(2) == 0 {
				fmt.Fprintf(&lines, "/%d%c%c", random.IntN(8)-2, "bhwg"[random.IntN(4)], "xduotcsfair"[random.IntN(11)])
			}
			for range min(random.IntN(4), len(target.options)) {
				switch o := target.options[random.IntN(len(target.options))]; o.Kind {
				case cmdline.Flag:
					lines.WriteString(" --" + o.Long)
				case cmdline.Boolean:
					fmt.Fprintf(&lines, " --%s %d", o.Long, random.IntN(2))
				case cmdline.Choice:
					fmt.Fprintf(&lines, " --%s %s", o.Long, o.Choices[random.IntN(len(o.Choices))])
				case cmdline.Count, cmdline.Integer:
					fmt.Fprintf(&lines, " --%s %d", o.Long, []int{0, 1, 2, 3, 8, 65, math.MaxInt32, math.MaxInt64}[random.IntN(8)])
				default:
					lines.WriteString(" --" + o.Long + operand())
				}
			}
			if target.syntax == raw && target == c {
				lines.WriteString(" --")
			}
			for range min(random.IntN(4), 2*len(strings.Fields(target.operands))) {
				lines.WriteString(operand())
			}
			lines.WriteString(either(strings.HasSuffix(target.path, " add"), "\nbt\nDONE\n", "\n\n"))
		}
		t.Run(strconv.Itoa(seed), func(t *testing.T) { checkScript(t, program, lines.String(), seed%2 == 1) })
	}
}
