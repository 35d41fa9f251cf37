package command

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

const sampleSource = `
struct shelf { int width, weight; } shelf = {3, 4};
int stack_boxes(int n) { return n * shelf.width; }
int main(void) { return stack_boxes(2); }
`

func newInterpreter(t testing.TB, opts Options) (*Interpreter, *strings.Builder) {
	out := &strings.Builder{}
	opts.Stdout, opts.Stderr = out, out
	in := New(opts)
	t.Cleanup(func() { in.Close() })
	return in, out
}

func mustRun(t testing.TB, in *Interpreter, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if _, err := in.Capture(t.Context(), line); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
}

func TestTableIsSound(t *testing.T) {
	root := newTable()
	root.walk(func(c *command) {
		if !strings.HasSuffix(c.summary, ".") {
			t.Errorf("%s: the summary %q is not a sentence", c.path, c.summary)
		}
		if _, _, _, err := root.resolve(c.path + " 1 2"); err != nil && (c.run != nil || !strings.Contains(err.Error(), "not a subcommand")) {
			t.Errorf("%s: %v", c.path, err)
		}
		for i, o := range c.options {
			if slices.ContainsFunc(c.options[:i], func(earlier option) bool {
				return earlier.Long == o.Long || o.Short != 0 && earlier.Short == o.Short
			}) {
				t.Errorf("%s: --%s clashes with another option", c.path, o.Long)
			}
		}
	})
}

// Scripts rely on these, so a new command must not make one ambiguous.
func TestAbbreviations(t *testing.T) {
	root := newTable()
	for line, want := range map[string]string{
		"br s": "breakpoint set", "br l": "breakpoint list", "br del": "breakpoint delete", "br com a": "breakpoint command add",
		"br m": "breakpoint modify", "fr v": "frame variable", "fr s": "frame select", "th l": "thread list", "th b": "thread backtrace",
		"ta v": "target variable", "im loo": "target modules lookup", "ta st a": "target stop-hook add", "me rea": "memory read",
		"re r": "register read", "reg w": "register write", "pro la": "process launch", "pr h": "process handle", "ex": "expression",
		"w s v": "watchpoint set variable", "wa s e": "watchpoint set expression", "sett s": "", "sett se": "settings set",
		"so l": "source list", "ty loo": "type lookup", "disas": "disassemble", "gdb": "gdb-remote",
		"cont": "process continue", "fin": "thread step-out", "i b": "info breakpoints", "i lo": "frame variable",
		"del": "delete", "tb": "tbreak", "ret": "thread return", "disp": "display", "p/x": "expression",
		"pri": "expression", "do": "down", "de": "process detach", "s": "s", "sh": "platform shell", "un": "target stop-hook delete", "tar rem": "gdb-remote",
	} {
		got := ""
		if c, _, _, err := root.resolve(line); err == nil {
			got = c.path
		}
		if got != want {
			t.Errorf("%q means %q, want %q", line, got, want)
		}
	}
}

func TestComplete(t *testing.T) {
	program := testenv.Build(t, "gcc -g", "my shelf.c", sampleSource)
	t.Chdir(filepath.Dir(program))
	if err := os.MkdirAll("two words/inner one", 0o755); err != nil {
		t.Fatal(err)
	}
	in, _ := newInterpreter(t, Options{})
	mustRun(t, in, "file "+Quote(program))
	for line, want := range map[string][]string{
		"watchp":                       {"watchpoint "},
		"br  d":                        {"br  delete", "br  disable"},
		"help breakpoint mod":          {"help breakpoint modify "},
		"br s --one":                   {"br s --one-shot "},
		"br s -o t":                    {"br s -o true "},
		"br s -n stack_":               {"br s -n stack_boxes "},
		"br s -f my":                   {`br s -f my\ shelf.c `},
		"b stack_":                     {"b stack_boxes"},
		`b my\ `:                       {`b my\ shelf.c:`},
		"b main if 1 <  shelf.wi":      {"b main if 1 <  shelf.width"},
		"p 1 + shelf.w":                {"p 1 + shelf.weight", "p 1 + shelf.width"},
		"p/x -shelf.wi":                {"p/x -shelf.width"},
		"expr --engine j":              {"expr --engine jit "},
		"expr -f x -- shelf.wi":        {"expr -f x -- shelf.width"},
		"ta v shelf.we":                {"ta v shelf.weight"},
		"file tw":                      {`file two\ words/`},
		`file two\ words/i`:            {`file two\ words/inner\ one/`},
		`file "two w`:                  {`file "two words/`},
		`file 'my shelf.`:              {`file 'my shelf.c' `},
		"settings set target.expr-e":   {"settings set target.expr-engine "},
		"settings set use-color f":     {"settings set use-color false "},
		"type lookup struct sh":        {"type lookup struct shelf"},
		"process handle SIGUSR1 SIGPI": {"process handle SIGUSR1 SIGPIPE "},
		"set disas":                    {"set disassembly-flavor"},
		"set var shelf.wi":             {"set var shelf.width"},
		"nonsense x":                   nil,
	} {
		start, got := in.Complete(t.Context(), line)
		for i := range got {
			got[i] = line[:start] + got[i]
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}

func BenchmarkExpression(b *testing.B) {
	in := New(Options{Stdout: io.Discard, Stderr: io.Discard})
	defer in.Close()
	mustRun(b, in, "file "+Quote(testenv.Build(b, "gcc -g", "shelf.c", sampleSource)))
	for b.Loop() {
		in.Execute(b.Context(), "expression shelf.width * 3 + shelf.weight")
	}
}
