// Package dbg lets a Go program, usually a test, debug a native one: launch
// it or attach to it, stop it at breakpoints, evaluate C and C++ expressions
// in it, and walk its values, frames and threads.
//
// Calls that run the program return when it stops. Cancelling their context
// interrupts it, which gives a Stop and no error. A Session, and all that it
// hands out, is for one goroutine at a time; any number of sessions may run at
// once, beside the host program's own child processes.
//
// Nothing here panics. A bug of dbg's own fails its call with an error that
// starts with "internal error" and says what to report, and the session goes on.
package dbg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"

	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
)

// A Session debugs one program, through any number of runs.
type Session struct {
	s      *session.Session
	closed bool
	// logs takes the messages of logpoints.
	logs map[*session.Breakpoint]func(string)
	// callbackErr is the first panic of a callback during the present call.
	callbackErr atomic.Pointer[error]
}

// Options are for a whole session.
type Options struct {
	// Warn, if set, is told of what the debugger could not do, such as find a library's symbols.
	Warn func(message string)
}

// New starts a session for the program at path. The path may be empty for
// Attach, Connect and OpenCore, which then ask the target.
func New(path string, opts Options) (*Session, error) {
	d := &Session{logs: map[*session.Breakpoint]func(string){}}
	d.s = session.New(session.Config{Notify: func(e session.Event) {
		switch {
		case e.Kind == session.Warning && opts.Warn != nil:
			d.callBack("Warn", func() { opts.Warn(e.Text) })
		case e.Kind == session.LogMessage && d.logs[e.Breakpoint] != nil:
			d.callBack("OnLog", func() { d.logs[e.Breakpoint](e.Text) })
		}
	}})
	if path != "" {
		if _, err := get(d, func() (*program.Module, error) { return d.s.Load(context.Background(), path) }); err != nil {
			return nil, errors.Join(err, d.Close())
		}
	}
	return d, nil
}

// ErrClosed is the error for using a session, or anything from it, after Close.
var ErrClosed = errors.New("the session is closed")

// ErrNoProcess is the error for a call that needs a process, before there is one or after it has ended.
var ErrNoProcess = session.ErrNoProcess

// Close kills a program that was launched, lets go of one that was attached
// to, and frees everything. It may be called again.
func (d *Session) Close() error {
	if d.closed {
		return nil
	}
	if d.s.InHit() {
		return session.ErrInHit
	}
	d.closed = true
	return fault.Guard(d.s.Close)
}

// do runs work unless the session is closed. A bug of dbg's own becomes its error.
func (d *Session) do(work func() error) error {
	if d.closed {
		return ErrClosed
	}
	err := fault.Guard(work)
	if d.s.InHit() {
		return err
	}
	if failed := d.callbackErr.Swap(nil); failed != nil {
		return errors.Join(*failed, err)
	}
	return err
}

// callBack runs the host's code. Its panic must not leave the program half-stopped, so that fails the call instead.
func (d *Session) callBack(name string, f func()) {
	defer func() {
		if problem := recover(); problem != nil {
			d.callbackErr.CompareAndSwap(nil, new(fmt.Errorf("%s panicked: %v\n%s", name, problem, debug.Stack())))
		}
	}()
	f()
}

// get is do for work that has a result.
func get[T any](d *Session, work func() (T, error)) (result T, err error) {
	err = d.do(func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}

// Set changes a setting, as the command "settings set" does.
func (d *Session) Set(name string, words ...string) error {
	setting, err := session.FindSetting(name)
	if err != nil {
		return err
	}
	return d.do(func() error { return d.s.Set(setting, words...) })
}

// LaunchOptions say how to start the program.
type LaunchOptions struct {
	Args []string
	// Env holds NAME=VALUE entries that are added to this process's environment.
	Env []string
	Dir string
	// A nil stream is /dev/null. What the program has written has reached
	// Stdout and Stderr by the time a call returns.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Launch starts the program, and leaves it stopped at its first instruction.
// A process from an earlier launch is killed.
func (d *Session) Launch(ctx context.Context, opts LaunchOptions) error {
	return d.do(func() error {
		return d.s.Launch(ctx, session.LaunchOptions{
			Args: append([]string{}, opts.Args...), Env: opts.Env, Dir: opts.Dir,
			Streams: session.Streams{Stdin: opts.Stdin, Stdout: opts.Stdout, Stderr: opts.Stderr},
		})
	})
}

// Run launches the program and resumes it.
func (d *Session) Run(ctx context.Context, opts LaunchOptions) (*Stop, error) {
	if err := d.Launch(ctx, opts); err != nil {
		return nil, err
	}
	return d.Resume(ctx)
}

// Attach stops a local process and takes control of it.
func (d *Session) Attach(ctx context.Context, pid int) error {
	return d.do(func() error { return d.s.Attach(ctx, pid) })
}

// Connect takes control of the program behind a GDB-remote stub. The address
// is [HOST:]PORT, unix:PATH, or "| COMMAND" for a command's standard input and output.
func (d *Session) Connect(ctx context.Context, address string) error {
	return d.do(func() error { return d.s.Connect(ctx, address) })
}

// OpenCore opens a core file, which can be inspected but not run.
func (d *Session) OpenCore(ctx context.Context, path string) error {
	return d.do(func() error { return d.s.OpenCore(ctx, path) })
}

// PID returns the id of the process, or of the last one; it is 0 before the first.
func (d *Session) PID() int { return d.s.PID() }

// Kill ends the process.
func (d *Session) Kill() error { return d.do(d.s.Kill) }

// Detach removes the breakpoints from the process, and lets it run on by itself.
func (d *Session) Detach() error { return d.do(d.s.Detach) }

// ReadMemory fills p from the program's memory.
func (d *Session) ReadMemory(p []byte, addr uint64) error {
	return d.do(func() error {
		_, err := d.s.Memory().ReadMemory(p, addr)
		return err
	})
}

// WriteMemory stores p in the program's memory.
func (d *Session) WriteMemory(p []byte, addr uint64) error {
	return d.do(func() error { return d.s.Memory().WriteMemory(p, addr) })
}
