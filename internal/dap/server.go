// Package dap serves the Debug Adapter Protocol, for editors.
//
// One goroutine reads requests, and the caller's answers them in order and owns
// the session. While that one is busy a third watches what arrives, so that a
// pause, a cancel or a new breakpoint can interrupt it.
package dap

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/session"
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

type request struct {
	Seq       int             `json:"seq"`
	Command   string          `json:"command"`
	Arguments json.RawMessage `json:"arguments"`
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
	// A mapped file that is cut short under us then fails one request, not the session.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	incoming, quit := make(chan request), make(chan struct{})
	defer close(quit)
	readErr := make(chan error, 1)
	go func() {
		defer close(incoming)
		readErr <- readRequests(bufio.NewReader(in), incoming, quit)
	}()

	s := &server{incoming: incoming, out: out, handlers: newHandlers()}
	s.client.LinesStartAt1, s.client.ColumnsStartAt1 = true, true
	s.debugger = newDebugger(Client{
		Notify: s.onEvent, Console: &outputWriter{server: s, category: "console"},
		ProgramOutput: func(stream, text string) { s.event("output", dap.OutputEventBody{Category: stream, Output: text}) },
	})
	s.Session = s.debugger.Session()
	for !s.done {
		switch {
		case len(s.queue) > 0:
			next := s.queue[0]
			s.queue = s.queue[1:]
			s.answer(next)
		case s.plan != nil:
			s.proceed()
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

func readRequests(r *bufio.Reader, requests chan<- request, quit <-chan struct{}) error {
	for {
		var next request
		message, err := dap.ReadBaseMessage(r)
		if err == nil {
			err = json.Unmarshal(message, &next)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("the input is not the Debug Adapter Protocol: %w", err)
		}
		select {
		case requests <- next:
		case <-quit:
			return nil
		}
	}
}

// watch runs work, and meanwhile shows each new request to look, which reports
// whether it has answered it, and whether work should be cancelled.
func (s *server) watch(work func(context.Context), look func(request) (answered, interrupt bool)) {
	ctx, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	var queue []request
	finished := make(chan struct{})
	watcher.Go(func() {
		for {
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
					queue = append(queue, next)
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

// survive, when deferred, turns a bug of ours into an error.
func survive(err *error) {
	if failure := recover(); failure != nil {
		*err = fmt.Errorf("internal error: %v; please report it with this:\n%s", failure, debug.Stack())
	}
}

func (s *server) answer(r request) {
	handler := s.handlers[r.Command]
	var body any
	var err error
	switch {
	case handler == nil:
		err = fmt.Errorf("the request '%s' is not supported", r.Command)
	case slices.ContainsFunc(s.queue, func(next request) bool { return cancels(next, r) }):
		err = errCancelled
	default:
		s.watch(func(ctx context.Context) {
			defer survive(&err)
			if body, err = handler(s, ctx, r.Arguments); err != nil && ctx.Err() != nil {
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
		next()
	}
}

// after puts off an action until the response has been sent.
func (s *server) after(action func()) { s.then = append(s.then, action) }

type object = map[string]any

func (s *server) respond(r request, body any, err error) {
	response := object{"type": "response", "request_seq": r.Seq, "command": r.Command, "success": err == nil}
	if err != nil {
		response["message"] = err.Error()
		body = dap.ErrorResponseBody{Error: &dap.ErrorMessage{Id: 1, Format: "{text}", Variables: map[string]string{"text": err.Error()}}}
	}
	if r.Seq != 0 {
		s.send(response, body)
	}
}

func (s *server) event(name string, body any) { s.send(object{"type": "event", "event": name}, body) }

// send may be called from any goroutine. If the client has gone, its input ends too.
func (s *server) send(message object, body any) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.seq++; body != nil {
		message["body"] = body
	}
	message["seq"] = s.seq
	text, err := json.Marshal(message)
	if err != nil {
		panic(err)
	}
	s.out.Write(append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(text)), text...))
}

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
