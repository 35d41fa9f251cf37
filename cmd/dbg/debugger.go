package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/dbg/dbg/internal/command"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/terminal"
)

// ballast puts a floor under the heap, which is often so small that the collector would run every few
// hundred expressions. It is never touched, so it takes no memory.
var ballast []byte

// runDebugger is a whole session: the init file, the commands from the flags, then the user's.
func runDebugger(o *options) int {
	// This thread traces the program itself, which saves two thread switches on every resume.
	runtime.LockOSThread()
	ballast = make([]byte, 12<<20)
	defer runtime.KeepAlive(ballast)
	opts := command.Options{Stdout: os.Stdout, Stderr: os.Stderr, JSON: o.json,
		Session: session.Config{Server: serverCommand(), LockedThread: true}}
	var term *terminal.Terminal
	if !o.json {
		opts.Color = !o.noColor && terminal.IsTerminal(os.Stdout) && terminal.IsTerminal(os.Stderr) &&
			os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if term = terminal.Open(); term != nil {
			defer term.Close()
			opts.Console, opts.Stdout, opts.Stderr = term, term.Writer(os.Stdout), term.Writer(os.Stderr)
		}
	}
	in := command.New(opts)
	scripting := newScripting(in)
	in.SetScripting(scripting)
	ctx := handleSignals(in, term)

	ok := runStartup(ctx, in, o)
	switch {
	case o.batch || in.Quitting():
	case term != nil:
		term.Run(ctx, in)
	default:
		in.Read(ctx, os.Stdin)
	}
	if err := errors.Join(scripting.Close(), in.Close()); err != nil {
		complain(opts.Stderr, err)
		return exitFailed
	}
	if ended, bySignal := context.Cause(ctx).(endedBy); bySignal {
		return ended.status()
	}
	if !ok {
		return exitFailed
	}
	return in.ExitStatus()
}

// endedBy is the signal that asked dbg to exit.
type endedBy syscall.Signal

func (e endedBy) Error() string { return syscall.Signal(e).String() }
func (e endedBy) status() int   { return 128 + int(e) }

// handleSignals has Ctrl-C interrupt the running command. The context ends when dbg is told to exit.
func handleSignals(in *command.Interpreter, term *terminal.Terminal) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		for s := range signals {
			if s == syscall.SIGINT {
				in.Interrupt()
				continue
			}
			ended := endedBy(s.(syscall.Signal))
			cancel(ended)
			// The prompt cannot be woken. If it is waiting there, the stub cleans up after us.
			time.Sleep(time.Second)
			if term != nil {
				term.RestoreModes()
			}
			os.Exit(ended.status())
		}
	}()
	return ctx
}

// runStartup runs what the flags ask for. It reports false if a failure has ended a batch run.
func runStartup(ctx context.Context, in *command.Interpreter, o *options) bool {
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) && !o.noInit {
		path := filepath.Join(home, ".dbginit")
		if _, err := os.Stat(path); err == nil {
			in.Source(ctx, path, command.SourceOptions{})
		}
	}
	run := func(steps []step) bool {
		for _, s := range steps {
			if in.Quitting() || ctx.Err() != nil {
				break
			}
			if !runStep(ctx, in, s, !o.quiet) && o.batch {
				return false
			}
		}
		return true
	}
	return run(o.before) && run(o.loadSteps()) && run(o.after) && (!in.Crashed() || run(o.onCrash))
}

func runStep(ctx context.Context, in *command.Interpreter, s step, echo bool) bool {
	if s.isFile {
		return in.Source(ctx, s.text, command.SourceOptions{Echo: echo, StopOnError: true})
	}
	if echo {
		in.Echo(s.text)
	}
	return in.Execute(ctx, s.text)
}

// loadSteps are the commands that the program, core and attach flags stand for.
func (o *options) loadSteps() []step {
	var steps []step
	add := func(words ...string) { steps = append(steps, step{text: command.Quote(words...)}) }
	program := o.program
	if program != "" && program[0] == '-' {
		program = "./" + program
	}
	switch {
	case program != "" && o.core != "":
		add("target", "create", program, "--core", o.core)
	case program != "":
		add("target", "create", program)
	case o.core != "":
		add("target", "create", "--core", o.core)
	}
	if len(o.args) > 0 {
		add(append([]string{"settings", "set", "--", "target.run-args"}, o.args...)...)
	}
	switch {
	case o.pid != 0:
		add("process", "attach", "--pid", strconv.Itoa(o.pid))
	case o.waitFor:
		add("process", "attach", "--name", o.attachName, "--waitfor")
	case o.attachName != "":
		add("process", "attach", "--name", o.attachName)
	}
	return steps
}
