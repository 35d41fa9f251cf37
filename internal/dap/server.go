// Package dap serves the Debug Adapter Protocol, for editors.
//
// One goroutine reads requests, and the caller's answers them in order and owns
// the session. While that one is busy a third watches what arrives, so that a
// pause, a cancel or a new breakpoint can interrupt it.
package dap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

// A Debugger is a session with its command interpreter.
type Debugger interface {
	Session() *session.Session
	// Capture runs a command and returns what it printed.
	Capture(ctx context.Context, line string) (string, error)
	// Complete lists what could replace line[start:].
	Complete(ctx context.Context, line string) (start int, words []string)
	Close() error
}

// A Client is where a Debugger's output goes.
type Client struct {
	Notify        func(session.Event)
	Console       io.Writer
	ProgramOutput func(stream, text string)
}

type server struct {
	*session.Session
	debugger Debugger
	handlers map[string]handler
	client   dap.InitializeRequestArguments

	// incoming is closed at the end of input. queue holds what has been taken from it early.
	incoming <-chan request
	queue    []request
	// then is what is left to do once the present request has its response.
	then []func()
	done bool
	// indexing names the module whose progress the client is showing.
	indexing string

	writing sync.Mutex
	out     io.Writer
	seq     int

	startup
	execution
	breakpoints
	references
}

// Serve answers one client until it disconnects, or until its input ends.
func Serve(in io.Reader, out io.Writer, newDebugger func(Client) Debugger) error {
	incoming, quit := make(chan request), make(chan struct{})
	defer close(quit)
	readErr := make(chan error, 1)
	go func() {
		defer close(incoming)
		readErr <- readRequests(in, incoming, quit)
	}()

	s := &server{incoming: incoming, out: out, handlers: newHandlers()}
	s.client.LinesStartAt1, s.client.ColumnsStartAt1 = true, true
	s.debugger = newDebugger(Client{
		Notify: s.onEvent, Console: textio.Pieces(s.console), ProgramOutput: s.programOutput,
	})
	s.Session = s.debugger.Session()
	for !s.done {
		switch {
		case len(s.queue) > 0:
			next := s.queue[0]
			s.queue = s.queue[1:]
			s.answer(next)
		case s.plan != nil:
			s.guard(s.proceed)
		default:
			next, ok := <-incoming
			if !ok {
				return errors.Join(<-readErr, s.debugger.Close())
			}
			s.answer(next)
		}
	}
	return s.debugger.Close()
}

// maxQueued bounds the requests that are taken in while one is being answered. The others wait in the pipe.
const maxQueued = 1024

// watch runs work, and meanwhile shows each new request to look, which reports
// whether it has answered it, and whether work should be cancelled.
func (s *server) watch(work func(context.Context), look func(request) (answered, interrupt bool)) {
	ctx, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	var queue []request
	finished := make(chan struct{})
	watcher.Go(func() {
		for size := 0; len(s.queue)+len(queue) < maxQueued && size < maxMessage; {
			select {
			case <-finished:
				return
			case next, ok := <-s.incoming:
				if !ok {
					queue = append(queue, request{Command: "disconnect"})
					cancel()
					return
				}
				answered, interrupt := look(next)
				if !answered {
					queue, size = append(queue, next), size+len(next.Arguments)
				}
				if interrupt {
					cancel()
				}
			}
		}
	})
	defer func() {
		close(finished)
		watcher.Wait()
		cancel()
		s.queue = append(s.queue, queue...)
	}()
	defer s.Program().CancelWith(ctx)()
	work(ctx)
}

func cancels(next, r request) bool {
	var args dap.CancelArguments
	return next.Command == "cancel" && json.Unmarshal(next.Arguments, &args) == nil && (args.RequestId == r.Seq || args.ProgressId != "")
}

var errCancelled = errors.New("cancelled")

func (s *server) answer(r request) {
	handler := s.handlers[r.Command]
	var body any
	var err error
	switch {
	case r.malformed != nil:
		err = fmt.Errorf("a request is malformed: %w", r.malformed)
	case handler == nil:
		err = fmt.Errorf("the request '%s' is not supported", r.Command)
	case slices.ContainsFunc(s.queue, func(next request) bool { return cancels(next, r) }):
		err = errCancelled
	default:
		s.watch(func(ctx context.Context) {
			body, err = fault.Get(func() (any, error) { return handler(s, ctx, r.Arguments) })
			if _, isBug := errors.AsType[*fault.Error](err); err != nil && ctx.Err() != nil && !isBug {
				err = errCancelled
			}
		}, func(next request) (answered, interrupt bool) {
			return false, cancels(next, r) || r.Command == "evaluate" && slices.Contains([]string{"pause", "disconnect", "terminate"}, next.Command)
		})
	}
	s.respond(r, body, err)
	for len(s.then) > 0 {
		next := s.then[0]
		s.then = s.then[1:]
		s.guard(next)
	}
}

// guard runs work that no response waits for, and shows a bug in it on the console.
func (s *server) guard(work func()) {
	if bug := fault.Guard(func() error { work(); return nil }); bug != nil {
		s.console("error: " + bug.Error() + "\n")
	}
}

// after puts off an action until the response has been sent.
func (s *server) after(action func()) { s.then = append(s.then, action) }

type handler func(s *server, ctx context.Context, arguments json.RawMessage) (any, error)

// with decodes a request's arguments for a method.
func with[A any](method func(*server, context.Context, A) (any, error)) handler {
	return func(s *server, ctx context.Context, arguments json.RawMessage) (any, error) {
		var args A
		if len(arguments) > 0 {
			if err := json.Unmarshal(arguments, &args); err != nil {
				return nil, fmt.Errorf("invalid arguments: %w", err)
			}
		}
		return method(s, ctx, args)
	}
}

func newHandlers() map[string]handler {
	return map[string]handler{
		"initialize":                (*server).initialize,
		"launch":                    with((*server).launch),
		"attach":                    with((*server).attach),
		"configurationDone":         with((*server).configurationDone),
		"restart":                   with((*server).restart),
		"disconnect":                with((*server).disconnect),
		"terminate":                 with((*server).terminate),
		"cancel":                    with(func(*server, context.Context, struct{}) (any, error) { return nil, nil }),
		"setBreakpoints":            with((*server).setSourceBreakpoints),
		"setFunctionBreakpoints":    with((*server).setFunctionBreakpoints),
		"setInstructionBreakpoints": with((*server).setInstructionBreakpoints),
		"setExceptionBreakpoints":   with((*server).setExceptionBreakpoints),
		"dataBreakpointInfo":        with((*server).dataBreakpointInfo),
		"setDataBreakpoints":        with((*server).setDataBreakpoints),
		"continue":                  with((*server).resume),
		"next":                      with(stepper(session.StepOver, session.StepOverInstruction)),
		"stepIn":                    with(stepper(session.StepIn, session.StepInstruction)),
		"stepOut":                   with(stepper(session.StepOut, session.StepOut)),
		"pause":                     with((*server).pause),
		"exceptionInfo":             with((*server).exceptionInfo),
		"threads":                   with((*server).threads),
		"stackTrace":                with((*server).stackTrace),
		"scopes":                    with((*server).scopes),
		"variables":                 with((*server).variables),
		"setVariable":               with((*server).setVariable),
		"evaluate":                  with((*server).evaluate),
		"completions":               with((*server).completions),
		"modules":                   with((*server).modules),
		"disassemble":               with((*server).disassemble),
		"readMemory":                with((*server).readMemory),
		"writeMemory":               with((*server).writeMemory),
	}
}
