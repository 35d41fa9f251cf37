package command

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxNesting bounds command files and hooks that run each other.
const maxNesting = 64

// A script is a source of command lines. A command that takes more lines, such as
// "breakpoint command add", reads them from the same script.
type script struct {
	dir  string // the folder of a file; "" for other input
	next func() (line string, err error)
}

// lineReader returns a function that gives r's lines without their endings or a
// byte-order mark, and io.EOF after the last.
func lineReader(r io.Reader) func() (string, error) {
	lines, first := bufio.NewScanner(r), true
	lines.Buffer(make([]byte, bufferSize), maxInput)
	lines.Split(anyLineEnding())
	return func() (string, error) {
		if !lines.Scan() {
			if lines.Err() == bufio.ErrTooLong {
				return "", fmt.Errorf("a line is longer than %d MiB", maxInput>>20)
			}
			return "", cmp.Or(lines.Err(), io.EOF)
		}
		line := lines.Text()
		if strings.IndexByte(line, 0) >= 0 {
			return "", errors.New("the input is binary or UTF-16; commands must be UTF-8 text")
		}
		if first {
			line, first = strings.TrimPrefix(line, "\ufeff"), false
		}
		return line, nil
	}
}

// anyLineEnding splits at LF, CRLF or CR, and never waits to see what follows a CR.
func anyLineEnding() bufio.SplitFunc {
	afterCR := false
	return func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		if afterCR && bytes.HasPrefix(data, []byte("\n")) {
			advance, data = 1, data[1:]
		}
		if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
			afterCR = data[end] == '\r'
			return advance + end + 1, data[:end], nil
		}
		if atEOF && len(data) > 0 {
			return advance + len(data), data, nil
		}
		return 0, nil, nil
	}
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
		err = in.runScript(ctx, &script{dir: filepath.Dir(path), next: lineReader(f)}, opts)
	}
	if err != nil && err != errReported && err != context.Canceled {
		return fmt.Errorf("cannot read commands from '%s': %w", path, withoutPath(err))
	}
	return err
}

// runScript returns errReported if a command stopped it, and otherwise any error in reading.
func (in *Interpreter) runScript(ctx context.Context, s *script, opts SourceOptions) error {
	outer := in.script
	in.script = s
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
		case !ok && opts.StopOnError:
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
		in.out.line(intro)
		in.Flush()
		return in.console.ReadLines(terminators, complete)
	}
	var lines []string
	for {
		line, err := in.script.next()
		if err == io.EOF || err == nil && slices.Contains(terminators, strings.TrimSpace(line)) {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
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
	lines, err := c.readLines("Enter commands, one to a line. End with 'DONE'.", endOfCommands,
		func(line string) (int, []string) { return c.in.Complete(c.ctx, line) })
	var commands []string
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" {
			commands = append(commands, line)
		}
	}
	return commands, err
}

func sourceCommand(c *call) (result, error) {
	path := expandHome(c.Words[0])
	if c.Has("relative-to-command-file") && c.in.script != nil && !filepath.IsAbs(path) {
		path = filepath.Join(c.in.script.dir, path)
	}
	if c.Bool("silent-run", false) && !c.in.json {
		out := c.in.out
		c.in.out = &printer{sink: newSink(io.Discard, io.Discard)}
		defer func() { c.in.out = out }()
	}
	return nil, c.in.source(c.ctx, path, SourceOptions{
		Echo:         true,
		StopOnError:  c.Bool("stop-on-error", true),
		StopOnResume: c.Bool("stop-on-continue", false),
	})
}
