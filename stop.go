package dbg

import (
	"context"
	"syscall"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

// Reason says why the program stopped. Later releases may add reasons.
type Reason string

// The reasons for a stop.
const (
	AtBreakpoint Reason = "breakpoint"
	AtWatchpoint Reason = "watchpoint"
	Stepped      Reason = "step"
	Signaled     Reason = "signal"
	Interrupted  Reason = "interrupted"
	Execed       Reason = "exec"
	Exited       Reason = "exited"
	Killed       Reason = "killed" // By a signal.
)

// A Stop tells why the program is not running.
type Stop struct {
	Reason Reason
	// Thread has stopped, and is now selected. It is nil once the program has ended.
	Thread *Thread
	// Breakpoints holds the IDs of those that were hit, and Watchpoint that of one, or 0.
	Breakpoints []int
	Watchpoint  int
	// Old and New are a watchpoint's values.
	Old, New Value
	// Returned is the result of the function that StepOut left, if there is one.
	Returned Value
	// Signal has Linux's numbers. It is set for Signaled and Killed.
	Signal   syscall.Signal
	ExitCode int
	// ConditionErr says why the condition of the breakpoint or watchpoint could not be evaluated.
	ConditionErr error
}

func (d *Session) newStop(stop *process.Stop) *Stop {
	out := &Stop{
		Reason: Reason(session.ReasonName(stop)), Signal: syscall.Signal(stop.Signal.Signal),
		ExitCode: stop.Status, ConditionErr: stop.Err, Returned: d.frozen(stop.Returned, nil),
	}
	if stop.Thread != nil {
		out.Thread = d.newThread(stop.Thread)
	}
	for _, b := range session.BreakpointsOf(stop) {
		out.Breakpoints = append(out.Breakpoints, b.ID)
	}
	if stop.Watchpoint != nil {
		w := session.WatchpointOf(stop.Watchpoint)
		out.Watchpoint = w.ID
		out.Old, out.New = d.frozen(d.s.WatchedValue(w, stop.Old), nil), d.frozen(d.s.WatchedValue(w, stop.New), nil)
	}
	return out
}

func (d *Session) run(plan func() (*process.Stop, error)) (*Stop, error) {
	return get(d, func() (*Stop, error) {
		stop, err := plan()
		if err != nil {
			return nil, err
		}
		return d.newStop(stop), nil
	})
}

// Resume runs the program until it stops or ends.
func (d *Session) Resume(ctx context.Context) (*Stop, error) {
	return d.run(func() (*process.Stop, error) { return d.s.Continue(ctx) })
}

func (d *Session) step(ctx context.Context, kind session.StepKind) (*Stop, error) {
	return d.run(func() (*process.Stop, error) { return d.s.Step(ctx, kind, 1) })
}

// StepIn runs the selected thread to its next line, or into the function that the line calls.
func (d *Session) StepIn(ctx context.Context) (*Stop, error) { return d.step(ctx, session.StepIn) }

// StepOver runs the selected thread to its next line.
func (d *Session) StepOver(ctx context.Context) (*Stop, error) { return d.step(ctx, session.StepOver) }

// StepOut runs until the selected frame has returned.
func (d *Session) StepOut(ctx context.Context) (*Stop, error) { return d.step(ctx, session.StepOut) }

// StepInstruction runs one instruction of the selected thread.
func (d *Session) StepInstruction(ctx context.Context) (*Stop, error) {
	return d.step(ctx, session.StepInstruction)
}
