package process

import (
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/value"
)

// Reason is the kind of a Stop.
type Reason uint8

// The reasons for a stop.
const (
	Interrupted Reason = iota // by the debugger; also the first stop
	HitBreakpoint
	HitWatchpoint
	Signaled
	SteppedIn
	SteppedOver
	SteppedOut
	SteppedInstruction
	SteppedOverInstruction
	SteppedUntil
	CallReturned // a call in which the user had stopped has finished
	Exec
	Exited
	Killed
)

// String names the reason as it follows "stop reason =".
func (r Reason) String() string {
	return [...]string{"interrupted", "breakpoint", "watchpoint", "signal", "step in", "step over", "step out",
		"instruction step into", "instruction step over", "step until", "expression completed",
		"exec", "exited", "killed"}[r]
}

// A Stop tells why the program is not running.
type Stop struct {
	Reason Reason
	Thread *Thread // nil once the program has ended

	// Breakpoints are those that asked to stop.
	Breakpoints []*Breakpoint
	// Watchpoint was hit; Old and New are the watched bytes before and after.
	Watchpoint *Watchpoint
	Old, New   []byte
	// Err is the failure of the condition of the first breakpoint, or of the watchpoint.
	Err error

	Signal target.SignalInfo // for Signaled and Killed
	Status int               // for Exited
	// Returned is the result of the function that was stepped out of, if its Type is not nil.
	Returned value.Value
}

// Ended reports whether the program is gone.
func (s *Stop) Ended() bool { return s.Reason == Exited || s.Reason == Killed }

// A halt is a stop that cuts a plan short. It travels up through the plans as an error.
type halt struct{ *Stop }

func (h halt) Error() string { return "the process stopped: " + h.Reason.String() }
