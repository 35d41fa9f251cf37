package command

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("no %q, or not in its place, in:\n%s", part, text)
		}
	}
}

func TestPanicEndsOnlyItsCommand(t *testing.T) {
	for asJSON, want := range map[bool][]string{
		false: {"error: internal error: broken invariant\n", "Please report it", "fault_test.go:", "(int) $0 = 42\n"},
		true:  {`"message":"internal error: broken invariant"`, "fault_test.go:", `"internal":true`, `"ok":true`, `"value":"42"`},
	} {
		in, out := newInterpreter(t, Options{JSON: asJSON})
		in.Define("crash", "Panic.", func(context.Context, string, io.Writer) error { panic("broken invariant") })
		if in.Execute(t.Context(), "crash") || !in.Execute(t.Context(), "p 6 * 7") {
			t.Error("wrong outcomes")
		}
		in.Flush()
		wantInOrder(t, out.String(), want...)
	}
}

func TestPanicWhileTheProgramRuns(t *testing.T) {
	path := testenv.Build(t, "gcc -g", "shelf.c", sampleSource)
	for name, opts := range map[string]session.StopOptions{
		"callback": {Callback: func(context.Context, *process.Stop) (bool, error) { panic("broken invariant") }},
		"command":  {Commands: []string{"v shelf", "continue"}},
		"logpoint": {Log: "{shelf}"},
	} {
		t.Run(name, func(t *testing.T) {
			in, out := newInterpreter(t, Options{})
			mustRun(t, in, "file "+Quote(path))
			in.session.Formatter().AddRule(formatters.Rule{Kind: formatters.SummaryRule, Type: "shelf",
				Summarize: func(value.Value) (string, error) { panic("broken invariant") }})
			if _, err := in.session.SetBreakpoint(t.Context(), session.ParseLocation("stack_boxes"), opts); err != nil {
				t.Fatal(err)
			}
			for _, line := range []string{"run", "p n = 3", "continue"} {
				in.Execute(t.Context(), line)
			}
			in.Flush()
			wantInOrder(t, out.String(), "internal error: broken invariant", "fault_test.go:", "stop reason = breakpoint 1.1", "exited with status = 9")
		})
	}
}

// quietConsole records the progress line.
type quietConsole struct {
	Console
	progress []string
}

func (c *quietConsole) Progress(text string) { c.progress = append(c.progress, text) }

func TestIndexingShowsProgress(t *testing.T) {
	console := new(quietConsole)
	in, _ := newInterpreter(t, Options{Console: console})
	for _, p := range []program.Progress{{Module: "big\x1b", Done: 1, Total: 4}, {Module: "big", Done: 4, Total: 4}} {
		in.showEvent(session.Event{Kind: session.Indexing, Progress: p})
	}
	if want := []string{`Indexing big\x1b: 25% (Ctrl-C cancels)`, ""}; !slices.Equal(console.progress, want) {
		t.Errorf("got %q, want %q", console.progress, want)
	}
}
