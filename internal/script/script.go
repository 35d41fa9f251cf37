// Package script runs Starlark: test harnesses from "dbg script", and code at
// the prompt that defines commands, callbacks and formatters.
//
// The names that scripts see are a promise; docs/starlark.md describes them.
// An Interpreter belongs to the goroutine that drives its sessions.
package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

// A Debugger is a session with its command interpreter.
type Debugger interface {
	Session() *session.Session
	// Capture runs a command and returns what it printed.
	Capture(ctx context.Context, line string) (string, error)
	// Define adds a command.
	Define(name, summary string, run func(ctx context.Context, args string, out io.Writer) error) error
	Close() error
}

// Config ties an Interpreter to its host.
type Config struct {
	// Prompt is the debugger that the user types at, if there is one. Scripts know it as "session".
	Prompt Debugger
	// NewDebugger makes another, which tells notify of its events.
	NewDebugger func(notify func(session.Event)) Debugger
	// Output takes what callbacks and formatters print.
	Output io.Writer
	Args   []string
}

// An Interpreter holds the globals of one script, or of all that is run at one prompt.
type Interpreter struct {
	config            Config
	builtins, globals starlark.StringDict
	// modules holds the files that were loaded; the entry is nil while one is being loaded.
	modules map[string]starlark.StringDict
	// sessions are those that scripts have opened, and definitions what each of them is to get.
	sessions    []*sessionValue
	definitions []func(*sessionValue) error
	// formatBy is the deadline of the outermost formatter that is running, if any is.
	formatBy time.Time

	// depth counts the scripts that run inside each other. Once it has overflowed, no more start until all have ended.
	depth      int
	overflowed bool
	memory     memoryGuard
}

// New returns an interpreter.
func New(config Config) *Interpreter {
	in := &Interpreter{config: config, modules: map[string]starlark.StringDict{}, memory: memoryGuard{limit: maxMemory}}
	in.builtins = starlark.StringDict{
		"args":      listOf(config.Args, func(arg string) starlark.Value { return starlark.String(arg) }),
		"json":      boundedJSON(),
		"struct":    starlark.NewBuiltin("struct", starlarkstruct.Make),
		"PIPE":      pipe,
		operandName: starlark.NewBuiltin(operandName, newOperand),
	}
	maps.Copy(in.builtins, boundedCollectors())
	for _, functions := range []map[string]function{assertions, in.openers(), in.definers(), {"set_memory_limit": in.memory.setLimit}} {
		for name, f := range functions {
			in.builtins[name] = f.builtin(name)
		}
	}
	if config.Prompt != nil {
		s := &sessionValue{in: in, debugger: config.Prompt, Session: config.Prompt.Session(), streams: new(streams)}
		in.sessions, in.builtins["session"] = append(in.sessions, s), s
	}
	in.globals = maps.Clone(in.builtins)
	return in
}

// Close ends the sessions that scripts have opened.
func (in *Interpreter) Close() error { return in.closeSessions(0) }

func (in *Interpreter) closeSessions(keep int) error {
	var err error
	for _, s := range in.sessions[keep:] {
		if s.debugger != in.config.Prompt {
			err = errors.Join(err, fault.Guard(s.close))
		}
	}
	in.sessions = in.sessions[:keep]
	return err
}

var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, LoadBindsGlobally: true}

// The keys of what a thread carries.
const contextKey, memoryKey = "context", "memory"

// maxNesting bounds the scripts that run inside each other, by way of commands, callbacks and formatters.
const maxNesting = 64

// withThread runs work on a thread that prints to out, and stops when ctx is cancelled.
func (in *Interpreter) withThread(ctx context.Context, out io.Writer, work func(*starlark.Thread) error) error {
	if in.depth == 0 {
		in.overflowed = false
		in.memory.reset()
	}
	if in.overflowed = in.overflowed || in.depth >= maxNesting; in.overflowed {
		return fmt.Errorf("scripts are nested more than %d deep; does a command or a formatter call itself?", maxNesting)
	}
	in.depth++
	defer func() { in.depth-- }()
	thread := &starlark.Thread{Load: in.load, Print: func(_ *starlark.Thread, text string) { fmt.Fprintln(out, text) }}
	thread.SetLocal(contextKey, ctx)
	in.memory.excuse(nil)
	in.memory.watch(thread)
	defer context.AfterFunc(ctx, func() { thread.Cancel("interrupted") })()
	return locate(fault.Guard(func() error { return work(thread) }))
}

// call calls a script's function from outside the script.
func (in *Interpreter) call(ctx context.Context, out io.Writer, f starlark.Callable, args ...starlark.Value) (result starlark.Value, err error) {
	err = in.withThread(ctx, out, func(thread *starlark.Thread) (err error) {
		result, err = starlark.Call(thread, f, args, nil)
		return err
	})
	return result, err
}

// locate puts the script's file and line in front of an error, and its callers behind.
func locate(err error) error {
	failure, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return err
	}
	var text strings.Builder
	for i := range failure.CallStack {
		switch frame := failure.CallStack.At(i); {
		case frame.Pos.Line == 0:
		case text.Len() == 0:
			fmt.Fprintf(&text, "%s:%d: %s", frame.Pos.Filename(), frame.Pos.Line, failure.Msg)
		default:
			fmt.Fprintf(&text, "\n  called from %s:%d", frame.Pos.Filename(), frame.Pos.Line)
		}
	}
	if text.Len() == 0 {
		return err
	}
	return &locatedError{text.String(), err}
}

type locatedError struct {
	text  string
	cause error
}

func (e *locatedError) Error() string { return e.text }

// As lets only a bug of dbg's own show through, so that an error is not located twice.
func (e *locatedError) As(target any) bool {
	bug, wanted := target.(**fault.Error)
	return wanted && errors.As(e.cause, bug)
}

// Exec runs code typed at the prompt, and prints the value of a lone expression.
func (in *Interpreter) Exec(ctx context.Context, source string, out io.Writer) error {
	file, err := parse("<prompt>", source)
	if err != nil {
		return err
	}
	return in.withThread(ctx, out, func(thread *starlark.Thread) error {
		if len(file.Stmts) == 1 {
			if lone, ok := file.Stmts[0].(*syntax.ExprStmt); ok {
				v, err := starlark.EvalExprOptions(dialect, thread, lone.X, in.globals)
				if err == nil && v != starlark.None {
					fmt.Fprintln(out, v)
				}
				return err
			}
		}
		return starlark.ExecREPLChunk(file, thread, in.globals)
	})
}

// Import runs a file, and keeps its globals.
func (in *Interpreter) Import(ctx context.Context, path string, out io.Writer) error {
	return in.withThread(ctx, out, func(thread *starlark.Thread) error { return execFile(thread, path, in.globals) })
}

const maxScriptBytes = 4 << 20

// execFile leaves the globals unfrozen, so that callbacks can keep state in them.
func execFile(thread *starlark.Thread, path string, globals starlark.StringDict) error {
	text, err := textio.ReadFile(path, maxScriptBytes)
	if err != nil {
		return err
	}
	if strings.Contains(text, "\x00") {
		return textio.FileError("run", path, textio.ErrBinary)
	}
	file, err := parse(path, text)
	if err != nil {
		return err
	}
	return starlark.ExecREPLChunk(file, thread, globals)
}

// load finds a file relative to the one that names it.
func (in *Interpreter) load(thread *starlark.Thread, path string) (starlark.StringDict, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(thread.CallFrame(0).Pos.Filename()), path)
	}
	if thread.CallStackDepth() > maxNesting {
		return nil, fmt.Errorf("files load each other more than %d deep", maxNesting)
	}
	if globals, seen := in.modules[path]; globals != nil {
		return globals, nil
	} else if seen {
		return nil, errors.New("it loads itself")
	}
	in.modules[path] = nil
	globals := maps.Clone(in.builtins)
	if err := execFile(thread, path, globals); err != nil {
		delete(in.modules, path)
		return nil, locate(err)
	}
	in.modules[path] = globals
	return globals, nil
}
