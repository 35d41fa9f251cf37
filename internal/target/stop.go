package target

import "time"

// Resume says how each thread runs.
//
// Moving off breakpoints is the target's job. A thread that steps, or that
// reported Breakpoint or Stepped where it now stands, executes the instruction
// there without hitting a breakpoint on it. Any other thread that stands on a
// breakpoint has yet to report it, and will. So each hit is reported once.
type Resume struct {
	// Actions are for the threads that step, get a signal, or run alone.
	Actions []Action
	// Others lets every thread with no action continue.
	Others bool

	// PauseAfter, if not zero, asks for a stop after that long. The target
	// leaves it out where its way of stopping the program could do harm.
	PauseAfter time.Duration

	// FollowChild says which side of a fork or vfork stays under control. The
	// other loses its breakpoints and watchpoints and is let go. Following the
	// parent causes no stop; following the child gives a Fork stop.
	FollowChild bool
	// Unpatch, if not nil, gives the bytes to put back in the side that is let
	// go. It must not use the target.
	Unpatch func() []Patch
}

// An Action resumes one thread.
type Action struct {
	Thread ThreadID
	// Step runs one instruction; otherwise the thread continues.
	Step bool
	// With Step, the target may go on stepping while the PC is in [Start, End)
	// and on no breakpoint. It may also stop sooner.
	Start, End uint64
	// Signal is delivered to the thread; 0 is none.
	Signal Signal
}

// A Patch is bytes to write at an address.
type Patch struct {
	Addr  uint64
	Bytes []byte
}

// Reason is the kind of a Stop.
type Reason uint8

// The reasons for a stop.
const (
	// Interrupted means that the debugger stopped the program; there is no
	// signal to deliver. It is also the first stop of a live program.
	Interrupted Reason = iota
	// Breakpoint means that the thread's PC is on an inserted breakpoint.
	Breakpoint
	// Stepped means that a step has ended, perhaps on a breakpoint's address.
	Stepped
	// Watched means that the thread has just accessed Addr. It ends a step too.
	Watched
	// Signaled means that the thread is about to get Signal. A trap instruction
	// of the program's own is SIGTRAP, on x86 with the PC after it.
	Signaled
	// Exec means that the program was replaced. Breakpoints, watchpoints,
	// allocations and checkpoints are gone.
	Exec
	// Fork means that the target is now the child, with the same breakpoints
	// and watchpoints.
	Fork
	// ThreadsGone means that every thread that was resumed has exited.
	ThreadsGone
	// Exited means that the program ended with Status.
	Exited
	// Killed means that Signal ended the program.
	Killed
)

func (r Reason) String() string {
	return [...]string{"interrupted", "breakpoint", "stepped", "watched", "signaled",
		"exec", "fork", "threads gone", "exited", "killed"}[r]
}

// A Stop is one event. Events that other threads had at the same moment are
// kept, and reported when those threads are next resumed.
type Stop struct {
	Reason Reason
	Thread ThreadID // a live thread, unless the program has ended
	PC     uint64   // of Thread
	Signal Signal   // for Signaled and Killed
	Status int      // for Exited
	Addr   uint64   // for Watched: an address within the watchpoint
	Paused bool     // for Interrupted: it is the stop that PauseAfter asked for
}

// Ended reports whether the program is gone.
func (s Stop) Ended() bool { return s.Reason == Exited || s.Reason == Killed }
