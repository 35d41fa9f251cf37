package dap

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/process"
)

// execution is the state of running.
type execution struct {
	// plan runs the program. It is not nil for as long as the client takes the program to be running.
	plan func(context.Context) (*process.Stop, error)
	// stepping says that the plan cannot be taken up again after an interrupt.
	stepping bool
	// threadList is the last one, which serves while the program runs.
	threadList []dap.Thread
	last       *process.Stop
}

func (s *server) run(plan func(context.Context) (*process.Stop, error)) {
	if s.threadList == nil {
		s.listThreads()
	}
	s.plan, s.stepping = plan, false
	s.forget()
}

var errRunning = errors.New("notStopped")

// proceed carries out the plan. A request that needs the session interrupts it, unseen by the client.
func (s *server) proceed() {
	var stop *process.Stop
	var err error
	threads := dap.ThreadsResponseBody{Threads: s.threadList}
	s.watch(func(ctx context.Context) {
		stop, err = fault.Get(func() (*process.Stop, error) { return s.plan(ctx) })
	}, func(next request) (answered, interrupt bool) {
		switch next.Command {
		case "threads":
			s.respond(next, threads, nil)
		case "cancel":
			s.respond(next, nil, nil)
		case "stackTrace", "scopes", "variables", "setVariable", "continue", "next", "stepIn", "stepOut":
			s.respond(next, nil, errRunning)
		default:
			return false, true
		}
		return true, false
	})
	if err == nil && stop.Reason == process.Interrupted && len(s.queue) > 0 && !s.stepping {
		return
	}
	s.plan = nil
	if err != nil {
		s.console("error: " + err.Error() + "\n")
		s.reportCurrent()
		return
	}
	s.report(stop)
}

// reportCurrent tells the client where the program is, after something else than a plan's end.
func (s *server) reportCurrent() {
	if s.Process() == nil {
		s.forget()
		s.event("terminated", nil)
		return
	}
	s.report(s.Process().Stop())
}

func (s *server) report(stop *process.Stop) {
	s.forget()
	body := dap.StoppedEventBody{Reason: "step"}
	switch stop.Reason {
	case process.Exited, process.Killed:
		s.ended(stop)
		return
	case process.Interrupted:
		body.Reason = "pause"
	case process.Exec:
		body.Reason, body.Description = "entry", "The program has executed another"
	case process.Signaled:
		body.Reason, body.Text = "exception", stop.Signal.Describe()
		body.Description = "signal " + body.Text
	case process.HitWatchpoint:
		w := session.WatchpointOf(stop.Watchpoint)
		body.Reason, body.HitBreakpointIds = "data breakpoint", []int{watchpointID(w)}
		body.Description = fmt.Sprintf("data breakpoint: %s, was %s", s.Show(s.WatchedValue(w, stop.New)), s.Show(s.WatchedValue(w, stop.Old)))
	case process.HitBreakpoint:
		body.Reason = "breakpoint"
		for _, b := range session.BreakpointsOf(stop) {
			if body.HitBreakpointIds = append(body.HitBreakpointIds, b.ID); b.Spec.OnThrow || b.Spec.OnCatch {
				body.Reason, body.Text = "exception", "C++ exception"
			}
		}
	}
	if stop.Err != nil {
		s.event("output", dap.OutputEventBody{Category: "important", Output: "the condition could not be evaluated: " + textio.Visible(stop.Err.Error()) + "\n"})
	}
	s.stopped(stop, body)
}

func (s *server) stopped(stop *process.Stop, body dap.StoppedEventBody) {
	s.last, body.AllThreadsStopped = stop, true
	if stop.Thread != nil {
		body.ThreadId = int(stop.Thread.ID)
		if frame, err := stop.Thread.Frame(0); err == nil {
			s.CheckSource(frame)
		}
	}
	s.runHook(s.config.StopCommands)
	s.event("stopped", body)
}

func (s *server) runHook(commands []string) {
	if err := s.runCommands(context.Background(), commands); err != nil {
		s.console("error: " + err.Error() + "\n")
	}
}

func (s *server) ended(stop *process.Stop) {
	status := stop.Status
	if stop.Reason == process.Killed {
		status = 128 + int(stop.Signal.Signal) // As shells report it.
		s.console(fmt.Sprintf("Process %d was killed by %s\n", s.PID(), stop.Signal.Signal.Name()))
	}
	s.runHook(s.config.ExitCommands)
	s.event("exited", dap.ExitedEventBody{ExitCode: status})
	s.event("terminated", nil)
}

func (s *server) checkRunnable() error {
	switch {
	case s.Process() == nil:
		return session.ErrNoProcess
	case s.Process().Target().Info().Core:
		return errors.New("a core file cannot run")
	}
	return nil
}

func (s *server) resume(context.Context, struct{}) (any, error) {
	err := s.checkRunnable()
	if err == nil {
		s.run(s.Continue)
	}
	return dap.ContinueResponseBody{AllThreadsContinued: true}, err
}

func stepper(byLine, byInstruction session.StepKind) func(*server, context.Context, dap.NextArguments) (any, error) {
	return func(s *server, _ context.Context, args dap.NextArguments) (any, error) {
		thread, err := s.threadByID(args.ThreadId)
		if err = errors.Join(err, s.checkRunnable()); err != nil {
			return nil, err
		}
		kind := byLine
		if args.Granularity == "instruction" {
			kind = byInstruction
		}
		s.run(func(ctx context.Context) (*process.Stop, error) {
			s.SelectThread(thread)
			return s.Step(ctx, kind, 1)
		})
		s.stepping = true
		return nil, nil
	}
}

// pause has little to do: its arrival has interrupted the program.
func (s *server) pause(context.Context, struct{}) (any, error) {
	if s.plan != nil {
		s.plan = nil
		s.after(func() { s.stopped(s.Process().Stop(), dap.StoppedEventBody{Reason: "pause"}) })
	}
	return nil, nil
}

func (s *server) exceptionInfo(context.Context, struct{}) (any, error) {
	body := dap.ExceptionInfoResponseBody{ExceptionId: "C++ exception", BreakMode: "always"}
	if s.last == nil {
		return nil, errRunning
	}
	if s.last.Reason == process.Signaled {
		body.ExceptionId, body.Description = s.last.Signal.Signal.Name(), s.last.Signal.Describe()
	}
	return body, nil
}
