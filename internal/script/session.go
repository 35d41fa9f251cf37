package script

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.starlark.net/starlark"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/process"
)

// sessionValue is a session as scripts see it.
type sessionValue struct {
	handle
	*session.Session
	in       *Interpreter
	debugger Debugger
	closed   bool

	stdin   starlark.Value
	timeout seconds

	// These belong to the present run.
	input *os.File
	*streams
	// callbackErr is the failure of a callback, which ends the call that ran the program.
	callbackErr error
}

var errClosed = errors.New("the session is closed")

func (s *sessionValue) Type() string        { return "session" }
func (s *sessionValue) String() string      { return fmt.Sprintf("<session pid=%d>", s.PID()) }
func (s *sessionValue) AttrNames() []string { return sessionClass.names() }

func (s *sessionValue) Attr(name string) (starlark.Value, error) {
	if s.closed && name != "close" && sessionClass.fields[name] == nil {
		return nil, errClosed
	}
	return sessionClass.attr(s, name)
}

var sessionClass = newSessionClass()

func newSessionClass() class[*sessionValue] {
	type self = *sessionValue
	plain := func(act func(self) error) func(self, *call) (starlark.Value, error) {
		return func(s self, c *call) (starlark.Value, error) {
			if err := c.unpack(); err != nil {
				return nil, err
			}
			return nil, act(s)
		}
	}
	stepper := func(kind session.StepKind) func(self, *call) (starlark.Value, error) {
		return func(s self, c *call) (starlark.Value, error) {
			return s.proceed(c, func(ctx context.Context) (*process.Stop, error) { return s.Step(ctx, kind, 1) })
		}
	}
	return class[self]{
		fields: map[string]func(self) (starlark.Value, error){
			"pid":    func(s self) (starlark.Value, error) { return starlark.MakeInt(s.PID()), nil },
			"stdout": func(s self) (starlark.Value, error) { return s.stdout.text() },
			"stderr": func(s self) (starlark.Value, error) { return s.stderr.text() },
			"log":    func(s self) (starlark.Value, error) { return s.log.lines() },
		},
		methods: map[string]func(self, *call) (starlark.Value, error){
			"breakpoint": self.breakpoint, "watch": self.watch,
			"launch": self.launchStopped, "run": self.run,
			"resume": func(s self, c *call) (starlark.Value, error) { return s.proceed(c, s.Continue) },
			"step":   stepper(session.StepIn), "next": stepper(session.StepOver),
			"finish": stepper(session.StepOut), "stepi": stepper(session.StepInstruction),
			"eval": self.eval, "define": self.define, "frames": self.frames, "threads": self.threads,
			"read_memory": self.readMemory, "write_memory": self.writeMemory,
			"register": func(s self, c *call) (starlark.Value, error) {
				frame, err := s.Frame()
				if err != nil {
					return nil, err
				}
				return s.newFrame(frame).register(c)
			},
			"command": self.command, "set": self.setMethod, "send": self.send,
			"close_input": plain(func(s self) error { s.closeInput(); return nil }),
			"kill":        plain(self.Kill), "detach": plain(self.Detach), "close": plain(self.close),
		},
	}
}

func (s *sessionValue) close() error {
	if s.debugger == s.in.config.Prompt {
		return errors.New("the prompt's own session cannot be closed; use 'quit'")
	}
	if s.InHit() {
		return session.ErrInHit
	}
	if s.closed {
		return nil
	}
	s.closed = true
	s.closeInput()
	return s.debugger.Close()
}

func (s *sessionValue) onEvent(e session.Event) {
	switch e.Kind {
	case session.LogMessage:
		s.log.Write([]byte(e.Text))
	case session.Warning:
		fmt.Fprintln(s.in.config.Output, "warning:", e.Text)
	}
}

func (s *sessionValue) launchStopped(c *call) (starlark.Value, error) {
	if err := c.unpack(); err != nil {
		return nil, err
	}
	return nil, s.start(c.ctx)
}

func (s *sessionValue) run(c *call) (starlark.Value, error) {
	return s.proceed(c, func(ctx context.Context) (*process.Stop, error) {
		if err := s.start(c.ctx); err != nil {
			return nil, err
		}
		return s.Continue(ctx)
	})
}

// proceed runs the program, for no longer than the timeout.
func (s *sessionValue) proceed(c *call, plan func(context.Context) (*process.Stop, error)) (starlark.Value, error) {
	timeout, ctx := s.timeout, c.ctx
	if err := c.unpack("timeout??", &timeout); err != nil {
		return nil, err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(float64(timeout)*float64(time.Second)))
		defer cancel()
	}
	stop, err := plan(ctx)
	if failed := s.callbackErr; failed != nil {
		s.callbackErr, err = nil, failed
	}
	if err != nil {
		return nil, err
	}
	reason := session.ReasonName(stop)
	if stop.Reason == process.Interrupted && ctx.Err() == context.DeadlineExceeded {
		reason = "timeout"
	}
	return s.newStop(stop, reason), nil
}

func (s *sessionValue) eval(c *call) (starlark.Value, error) {
	var text string
	opts := s.ExprOptions()
	timeout := seconds(opts.Timeout.Seconds())
	if err := c.unpack("expression", &text, "timeout??", &timeout); err != nil {
		return nil, err
	}
	opts.Timeout = time.Duration(float64(timeout) * float64(time.Second))
	v, err := s.Evaluate(c.ctx, text, opts)
	if err != nil || v.Type == nil || types.IsVoid(v.Type) {
		return nil, err
	}
	return s.newValue(v), session.CheckReadable(v)
}

func (s *sessionValue) define(c *call) (starlark.Value, error) {
	var text string
	if err := c.unpack("source", &text); err != nil {
		return nil, err
	}
	return nil, s.Define(c.ctx, expr.Source{Text: text}, s.ExprOptions())
}

func (s *sessionValue) command(c *call) (starlark.Value, error) {
	var line string
	if err := c.unpack("text", &line); err != nil {
		return nil, err
	}
	text, err := s.debugger.Capture(c.ctx, line)
	return starlark.String(text), err
}

func (s *sessionValue) setMethod(c *call) (starlark.Value, error) {
	var name string
	var v starlark.Value
	if err := c.unpack("name", &name, "value", &v); err != nil {
		return nil, err
	}
	return nil, s.set(name, v)
}

func (s *sessionValue) set(name string, v starlark.Value) error {
	var list words
	if err := list.Unpack(v); err != nil {
		return err
	}
	return s.setWords(name, list)
}

func (s *sessionValue) setWords(name string, list words) error {
	setting, err := session.FindSetting(name)
	if err != nil {
		return err
	}
	return s.Set(setting, list...)
}

const maxMemoryRead = maxMemory / 2

func (s *sessionValue) readMemory(c *call) (starlark.Value, error) {
	var addr uint64
	var size uint32
	if err := c.unpack("address", &addr, "size", &size); err != nil {
		return nil, err
	}
	if size > maxMemoryRead {
		return nil, fmt.Errorf("read_memory: the limit is %d bytes", maxMemoryRead)
	}
	data := make([]byte, size)
	_, err := s.Memory().ReadMemory(data, addr)
	return starlark.Bytes(data), err
}

func (s *sessionValue) writeMemory(c *call) (starlark.Value, error) {
	var addr uint64
	var data starlark.Bytes
	if err := c.unpack("address", &addr, "data", &data); err != nil {
		return nil, err
	}
	return nil, s.Memory().WriteMemory([]byte(data), addr)
}
