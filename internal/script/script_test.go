package script

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/session"
)

// brokenDebugger has a bug in every command.
type brokenDebugger struct {
	Debugger
	session *session.Session
}

func (d brokenDebugger) Session() *session.Session                     { return d.session }
func (brokenDebugger) Capture(context.Context, string) (string, error) { panic("broken invariant") }

func run(t *testing.T, in *Interpreter, source string) (string, error) {
	var out strings.Builder
	err := in.Exec(t.Context(), source, &out)
	return strings.TrimSpace(out.String()), err
}

func newInterpreter() *Interpreter {
	return New(Config{Prompt: brokenDebugger{session: session.New(session.Config{})}})
}

func TestBugEndsOnlyItsScript(t *testing.T) {
	in := newInterpreter()
	for _, source := range []string{`session.command("bt")`, `assert_fails(lambda: session.command("bt"))`} {
		_, err := run(t, in, source)
		if _, isBug := errors.AsType[*fault.Error](err); !isBug || !strings.HasPrefix(err.Error(), "<prompt>:1: internal error: broken invariant") {
			t.Errorf("%s: %v", source, err)
		}
	}
	if out, err := run(t, in, `session.eval("6 * 7")`); out != "42" {
		t.Errorf("afterwards: %q, %v", out, err)
	}
}

func TestValuesCompareAsPlainOnes(t *testing.T) {
	in := newInterpreter()
	if _, err := run(t, in, "v = session.eval('28')\ntext = session.eval('\"pear\"')\ndef f(a = 1 == 1, *rest, **named): return a"); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{
		"v == 28", "28 == v", "not (v != 28)", "v != 29", "v < 28.5", "27 <= v", "v == v", "v != None", "v in [1, 28]", "28 in (v,)", "v not in {1: 2}",
		"[v, 1] == [28, 1]", "text == 'pear'", "'ea' in text", "session.eval('1 < 2') == True", "[x for x in [v] if x == 28]",
		"f()", "f(a = v > 1)", "1 != True", "2 * [0] == [0] * 2", "3 * 4 + 1 == 13", "'a' not in 'bc'",
	} {
		if out, err := run(t, in, "bool("+source+")"); out != "True" {
			t.Errorf("%s is %q, %v", source, out, err)
		}
	}
	if out, err := run(t, in, "n = 1\nwhile n < v:\n  n *= 2\nprint(n)"); out != "32" {
		t.Errorf("the loop gives %q, %v", out, err)
	}
	if _, err := run(t, in, "v == 'RED'"); err == nil || !strings.Contains(err.Error(), "cannot compare int with string") {
		t.Errorf("a number beside a string: %v", err)
	}
}

func TestRunawayScripts(t *testing.T) {
	for source, want := range map[string]string{
		"[0] * (1 << 29)":            "384 MiB",
		"x = 1 << 29\nx *= 'a'*2":    "excessive|384 MiB",
		"list(range(1 << 30))":       "384 MiB",
		"json.decode('[' * 9000000)": "depth",
		"def f():\n  all = []\n  while True: all.append('x' * (8 << 20))\nf()": "384 MiB",
	} {
		if _, err := run(t, newInterpreter(), source); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

// hungryDebugger keeps 100 MiB of its own for each command, as for the symbols of a large program.
type hungryDebugger struct {
	brokenDebugger
	symbols [][]byte
}

func (d *hungryDebugger) Capture(context.Context, string) (string, error) {
	d.symbols = append(d.symbols, make([]byte, 100<<20))
	time.Sleep(time.Millisecond) // The heap is looked at no more often.
	return "", nil
}

func TestOnlyTheScriptsOwnMemoryCounts(t *testing.T) {
	in := New(Config{Prompt: &hungryDebugger{brokenDebugger: brokenDebugger{session: session.New(session.Config{})}}})
	if out, err := run(t, in, "for n in range(6):\n  session.command('b main')\nprint(n)"); out != "5" {
		t.Errorf("with 600 MiB of symbols: %q, %v", out, err)
	}
	_, err := run(t, in, "set_memory_limit(32)\nall = []\nwhile True: all.append('x' * (8 << 20))")
	if err == nil || !strings.Contains(err.Error(), "more than 32 MiB of memory; set_memory_limit") {
		t.Errorf("with a limit of its own: %v", err)
	}
}
