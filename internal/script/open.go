package script

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/dbg/dbg/internal/session"
)

// pipe is the stdin that stays open for send.
var pipe = record("PIPE", nil)

func (in *Interpreter) openers() map[string]function {
	return map[string]function{"debug": in.debug, "attach": in.attach, "connect": in.connect, "core": in.core}
}

// open makes a session, applies settings, loads the program if one is named, and lets start go on from there.
func (in *Interpreter) open(c *call, program string, settings *starlark.Dict, start func(*sessionValue) error) (starlark.Value, error) {
	s := &sessionValue{in: in, streams: new(streams)}
	s.debugger = in.config.NewDebugger(s.onEvent)
	s.Session = s.debugger.Session()
	in.sessions = append(in.sessions, s)
	for _, define := range in.definitions {
		if err := define(s); err != nil {
			return nil, err
		}
	}
	if settings != nil {
		for name, v := range settings.Entries() {
			if err := s.set(textOf(name), v); err != nil {
				return nil, err
			}
		}
	}
	if program != "" {
		if _, err := s.Load(c.ctx, program); err != nil {
			return nil, err
		}
	}
	return s, start(s)
}

func (in *Interpreter) debug(c *call) (starlark.Value, error) {
	var program string
	var args, env, dir, inputPath words
	var stdin starlark.Value
	var timeout seconds
	var settings *starlark.Dict
	if err := c.unpack("program", &program, "args??", &args, "env??", &env, "cwd??", &dir, "stdin??", &stdin,
		"stdin_file??", &inputPath, "timeout??", &timeout, "settings??", &settings); err != nil {
		return nil, err
	}
	if stdin != nil && stdin != pipe && stdin.Type() != "string" && stdin.Type() != "bytes" {
		return nil, fmt.Errorf("debug: stdin must be text or PIPE, not %s", stdin.Type())
	}
	return in.open(c, program, settings, func(s *sessionValue) error {
		s.stdin, s.timeout = stdin, timeout
		// As settings, they hold for the command "run" too.
		for name, list := range map[string]words{
			"target.run-args": args, "target.env-vars": env, "target.launch-working-dir": dir, "target.input-path": inputPath,
		} {
			if len(list) == 0 {
				continue
			}
			if err := s.setWords(name, list); err != nil {
				return err
			}
		}
		return nil
	})
}

func (in *Interpreter) attach(c *call) (starlark.Value, error) {
	var who starlark.Value
	var program string
	var settings *starlark.Dict
	if err := c.unpack("process", &who, "program??", &program, "settings??", &settings); err != nil {
		return nil, err
	}
	pid, err := starlark.AsInt32(who)
	if name, ok := who.(starlark.String); ok {
		pid, err = session.FindProcess(c.ctx, string(name), false)
	}
	if err != nil {
		return nil, err
	}
	return in.open(c, program, settings, func(s *sessionValue) error { return s.Attach(c.ctx, pid) })
}

func (in *Interpreter) connect(c *call) (starlark.Value, error) {
	return in.openAt(c, "address", (*session.Session).Connect)
}

func (in *Interpreter) core(c *call) (starlark.Value, error) {
	return in.openAt(c, "path", (*session.Session).OpenCore)
}

func (in *Interpreter) openAt(c *call, parameter string, start func(*session.Session, context.Context, string) error) (starlark.Value, error) {
	var where, program string
	var settings *starlark.Dict
	if err := c.unpack(parameter, &where, "program??", &program, "settings??", &settings); err != nil {
		return nil, err
	}
	return in.open(c, program, settings, func(s *sessionValue) error { return start(s.Session, c.ctx, where) })
}

// start launches the program with fresh streams.
func (s *sessionValue) start(ctx context.Context) error {
	s.closeInput()
	s.streams = new(streams)
	opts := session.LaunchOptions{Streams: session.Streams{Stdout: &s.stdout, Stderr: &s.stderr}}
	if s.stdin == pipe {
		programEnd, ownEnd, err := os.Pipe()
		if err != nil {
			return err
		}
		defer programEnd.Close()
		opts.Streams.Stdin, s.input = programEnd, ownEnd
	} else if s.stdin != nil {
		opts.Streams.Stdin = strings.NewReader(textOf(s.stdin))
	}
	return s.Launch(ctx, opts)
}

func (s *sessionValue) send(c *call) (starlark.Value, error) {
	var text starlark.Value
	if err := c.unpack("text", &text); err != nil {
		return nil, err
	}
	if s.input == nil {
		return nil, errors.New("send needs a program that was started with stdin=PIPE, and whose input is still open")
	}
	// The program is stopped, so a pipe that is full would stay so.
	s.input.SetWriteDeadline(time.Now().Add(time.Second))
	n, err := s.input.WriteString(textOf(text))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("the pipe is full after %d bytes; let the program read some first", n)
	}
	return nil, err
}

func (s *sessionValue) closeInput() {
	s.input.Close()
	s.input = nil
}
