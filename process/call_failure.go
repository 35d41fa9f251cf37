package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dbg/dbg/internal/arch"
)

// calleeGrace is how long a function of the program's may go on once its call has been given up.
const calleeGrace = 400 * time.Millisecond

// Failure is the way in which a call did not return.
type Failure uint8

// The failures of a call.
const (
	CallFaulted Failure = iota // a fault or an abort; the stop has the signal
	CallThrew                  // an exception that nothing caught
	callTimedOut
	callInterrupted
	callHitBreakpoint
	CallEndedProcess // it exited, was killed, or ran another program
)

// A CallError reports a call that did not return.
type CallError struct {
	Failure Failure
	Stop    *Stop
	// PC is where the thread was, and Registers are its general ones then.
	PC        uint64
	Registers map[arch.Reg]uint64
	// Stayed says that the thread is still inside the call, and Stop the process's own.
	Stayed bool

	// thrown names the type of an uncaught exception, if that is known.
	thrown string
}

func (e *CallError) Error() string {
	switch e.Failure {
	case CallFaulted:
		return "execution was stopped by signal " + e.Stop.Signal.Describe()
	case CallThrew:
		return strings.TrimSuffix("execution was stopped by an exception that nothing caught: "+e.thrown, ": ")
	case callTimedOut:
		return "execution timed out"
	case callInterrupted:
		return "execution was interrupted"
	case callHitBreakpoint:
		return "execution stopped at a breakpoint"
	}
	switch e.Stop.Reason {
	case Exited:
		return fmt.Sprintf("the process exited with status = %d during the call", e.Stop.Status)
	case Killed:
		return "the process was killed by " + e.Stop.Signal.Signal.Name() + " during the call"
	}
	return "the process ran another program during the call"
}

// leaveCallee comes before a call is abandoned. A function of the program's may hold a lock
// or be half-way through a change, so it gets a moment to return to our code.
// The result is the stop with which the program has ended or been replaced meanwhile, if any.
func (t *Thread) leaveCallee(c *call) *Stop {
	p := t.p
	a, _ := t.innermost()
	for a != nil && a.calls == len(t.calls) && (!p.heaps.code.holds(a.pc) || a.isInProbe()) {
		a, _ = a.unwind()
	}
	if a == nil || a.live || c.Function == 0 || slices.ContainsFunc(t.signals, endsCall) {
		return nil
	}
	goal, floor := c.trap, c.sp
	if a.calls == len(t.calls) {
		goal = a.pc
		floor, _ = a.word(p.cpu.SP)
	}
	ctx, cancel := context.WithTimeout(context.Background(), calleeGrace)
	defer cancel()
	c.StopAtBreakpoints = false
	err := p.runCall(ctx, &leg{thread: t, goals: []uint64{goal}, accept: func() bool { return t.isAbove(floor) }, alone: true, call: c})
	if h, ok := errors.AsType[halt](err); ok && (h.Ended() || h.Reason == Exec) {
		return h.Stop
	}
	return nil
}

// failCall ends a call that was cut short by a stop or, if that is nil, by an exception.
func (t *Thread) failCall(ctx context.Context, c *call, stop *Stop) error {
	p := t.p
	failure := &CallError{Stop: stop}
	switch {
	case stop == nil:
		failure.Failure, failure.Stop = CallThrew, &Stop{Reason: Interrupted, Thread: t}
		failure.thrown = p.exceptionType(c.throw.exception)
	case stop.Ended() || stop.Reason == Exec:
		p.stop, failure.Failure = stop, CallEndedProcess
		return failure
	case stop.Reason == HitBreakpoint:
		failure.Failure = callHitBreakpoint
	case stop.Reason == Signaled:
		failure.Failure = CallFaulted
	case ctx.Err() != nil || c.Timeout == 0:
		failure.Failure = callInterrupted
	default:
		failure.Failure = callTimedOut
	}
	if c.StayOnError || failure.Failure == callHitBreakpoint {
		if err := p.settleAll(); err != nil {
			return err
		}
	}
	failure.PC, _ = t.pc()
	failure.Registers = map[arch.Reg]uint64{}
	for _, r := range t.generalRegisters() {
		failure.Registers[arch.Reg(r.reg)] = r.word
	}
	if c.StayOnError || failure.Failure == callHitBreakpoint {
		if p.stop, failure.Stayed = failure.Stop, true; failure.Failure == CallFaulted {
			t.queueSignal(stop.Signal.Signal)
		}
		return failure
	}
	switch failure.Failure {
	case CallThrew:
		t.disposeOfException(ctx, c)
	case callInterrupted, callTimedOut:
		if end := t.leaveCallee(c); end != nil {
			return t.failCall(ctx, c, end)
		}
	}
	if err := t.restore(); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}
