package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/textio"
)

// A script is a source of command lines. A command that takes more lines, such as
// "breakpoint command add", reads them from the same script.
type script struct {
	path string // "" if it is not a file
	read func() (line string, err error)
	line int // the number of the last that was read
	SourceOptions
}

func (s *script) next() (string, error) {
	s.line++
	return s.read()
}

// whereabouts names the line that is running, if the user cannot see which it is.
func (s *script) whereabouts() string {
	if s == nil || s.Echo || s.path == "" {
		return ""
	}
	return fmt.Sprintf("  at line %d of %s", s.line, s.path)
}

// SourceOptions say how a series of commands is run.
type SourceOptions struct {
	Echo         bool // show each command behind the prompt
	StopOnError  bool
	StopOnResume bool // stop after a command that lets the program run
}

// errReported is the error of a command whose failure the user has already been shown.
var errReported = errors.New("a command failed")

// Source runs a file of commands, and reports whether it got to the end with no
// failure that had to stop it. Errors are shown to the user.
func (in *Interpreter) Source(ctx context.Context, path string, opts SourceOptions) bool {
	err := in.source(ctx, path, opts)
	if err != nil && err != errReported {
		in.report("command source "+path, "command source", nil, err)
	}
	return err == nil
}

func (in *Interpreter) source(ctx context.Context, path string, opts SourceOptions) error {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		err = in.runScript(ctx, &script{path: path, read: textio.Lines(f)}, opts)
	}
	if err != nil && err != errReported && err != context.Canceled {
		return textio.FileError("read commands from", path, err)
	}
	return err
}

// runScript returns errReported if a command stopped it, and otherwise any error in reading.
func (in *Interpreter) runScript(ctx context.Context, s *script, opts SourceOptions) error {
	outer := in.script
	in.script, s.SourceOptions = s, opts
	defer func() { in.script = outer }()
	in.interrupted.Store(false)
	for ctx.Err() == nil && !in.quitting {
		line, err := s.next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		stops := in.stops
		if opts.Echo {
			in.Echo(line)
		}
		switch ok := in.Execute(ctx, line); {
		case !ok && opts.StopOnError || in.nesting.overflowed:
			return errReported
		// An interrupt that stopped the program has done its job. Any other is meant for the script.
		case in.interrupted.Swap(false) && in.stops == stops && opts.StopOnError:
			return context.Canceled
		case opts.StopOnResume && in.stops != stops:
			return nil
		}
	}
	return nil
}

// readLines gets the lines that follow a command, up to a terminator: from the
// script that holds the command, or else from the user.
func (c *call) readLines(intro string, terminators []string, complete func(string) (int, []string)) ([]string, error) {
	in := c.in
	if in.script == nil {
		if in.console == nil || in.hooksRunning > 0 || in.out.sink == nil {
			return nil, fmt.Errorf("'%s' has no input to read lines from; give them on its command line", c.command.path)
		}
		if intro != "" {
			in.out.line(intro)
		}
		in.Flush()
		return in.console.ReadLines(terminators, complete)
	}
	var lines []string
	for size := 0; size <= textio.MaxLine; {
		line, err := in.script.next()
		if err == io.EOF || err == nil && slices.Contains(terminators, strings.TrimSpace(line)) {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		lines, size = append(lines, line), size+len(line)+1
	}
	return nil, fmt.Errorf("the lines after '%s' are longer than %d MiB; is their end missing?", c.command.path, textio.MaxLine>>20)
}

// The terminators of code, and of a list of commands in lldb's way or gdb's.
var (
	endOfCode     = []string{""}
	endOfCommands = []string{"DONE", "end"}
)

// commandList returns the commands given as --one-liner options, or else reads them.
func (c *call) commandList() ([]string, error) {
	if c.Has("one-liner") {
		return c.All("one-liner"), nil
	}
	return c.readBlock()
}

func sourceCommand(c *call) (result, error) {
	path := expandHome(c.Words[0])
	if c.Has("relative-to-command-file") && c.in.script != nil && !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(c.in.script.path), path)
	}
	silent := c.Bool("silent-run", false)
	if silent && !c.in.json {
		out := c.in.out
		c.in.out = &printer{sink: newSink(io.Discard, io.Discard)}
		defer func() { c.in.out = out }()
	}
	usual := SourceOptions{Echo: true, StopOnError: true}
	if outer := c.in.script; outer != nil && outer.path != "" && !outer.Echo {
		usual = outer.SourceOptions // What the init file runs is as quiet and as forgiving as that is.
	}
	return nil, c.in.source(c.ctx, path, SourceOptions{
		Echo:         usual.Echo && !silent,
		StopOnError:  c.Bool("stop-on-error", usual.StopOnError),
		StopOnResume: c.Bool("stop-on-continue", false),
	})
}
