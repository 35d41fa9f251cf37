package command

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/dbg/dbg/internal/textio"
)

// runState tells the goroutine that reads ahead whether the present command has let the program run.
type runState struct {
	since   atomic.Pointer[time.Time] // nil until it has
	resumed chan struct{}             // holds a token once it has
	table   func() *command           // a copy of its own, since aliases change the interpreter's
}

func (s *runState) start() {
	if s.since.Load() == nil {
		s.since.Store(new(time.Now()))
		s.resumed <- struct{}{}
	}
}

func (s *runState) reset() {
	s.since.Store(nil)
	select {
	case <-s.resumed:
	default:
	}
}

// settled is how long a program must have run before a line that arrives is
// taken as a response to that, and not as one of a batch written ahead.
const settled = 100 * time.Millisecond

// preempts reports whether a line that has just arrived stops the program, rather than waiting for it to stop.
func (s *runState) preempts(line string) bool {
	c, _, _, err := s.table().resolve(line)
	if err != nil {
		return false
	}
	switch c.path {
	case "process interrupt":
		return true
	case "process detach", "process kill", "quit":
		since := s.since.Load()
		return since != nil && time.Since(*since) > settled
	}
	return false
}

// Read runs the commands that come from r, which is not a terminal, until it ends or ctx is cancelled.
//
// Each command waits for the one before it, and so for the program to stop. But "process interrupt"
// stops a running program at once, as do detach, kill and quit if they are sent while it runs.
func (in *Interpreter) Read(ctx context.Context, r io.Reader) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lines := make(chan pipedLine) // unbuffered, so the reader is just one line ahead
	go in.readAhead(ctx, r, lines)
	next := func() (string, error) {
		in.Flush()
		in.running.reset()
		select {
		case line := <-lines:
			return line.text, line.err
		case <-ctx.Done():
			return "", io.EOF
		}
	}
	if err := in.runScript(ctx, &script{read: next}, SourceOptions{Echo: true}); err != nil {
		in.report("", "", nil, fmt.Errorf("cannot read commands: %w", err))
	}
}

type pipedLine struct {
	text string
	err  error
}

func (in *Interpreter) readAhead(ctx context.Context, r io.Reader, lines chan<- pipedLine) {
	next := textio.Lines(r)
	for line := (pipedLine{}); line.err == nil; {
		line.text, line.err = next()
		var resumed <-chan struct{}
		if in.running.preempts(line.text) {
			resumed = in.running.resumed
		}
		for sent := false; !sent; {
			select {
			case <-resumed:
				in.Interrupt()
			case lines <- line:
				sent = true
			case <-ctx.Done():
				return
			}
		}
	}
}
