package tracer

import (
	"context"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// Mode is how a thread runs.
type Mode uint8

// The modes.
const (
	Stay Mode = iota
	Continue
	Step
)

// An Action says what one thread does in a resume.
type Action struct {
	Mode       Mode
	Start, End uint64 // Step goes on while the PC is in this range and on no trap
	Signal     target.Signal
	StepOver   bool // first execute the instruction under the trap at the PC
}

// Resume runs the threads until there is an event, or ctx is cancelled. The
// plan is asked about each thread, and about those created meanwhile. Events
// kept from earlier come first, but every StepOver is done in any case.
func (t *Tracer) Resume(ctx context.Context, plan func(*Thread) Action) (event Event) {
	t.interrupt.requested = ctx.Err() != nil
	if ctx.Done() != nil {
		woken := make(chan struct{})
		stop := context.AfterFunc(ctx, func() { t.interrupt.request(); close(woken) })
		defer func() {
			if !stop() {
				<-woken // so that it cannot spill into the next resume
			}
		}()
	}
	t.exec.do(func() {
		event = t.resume(plan)
		for th := range t.allThreads {
			if th.midSyscall && (th != event.Thread || event.Kind < VForkDone) {
				th.settle()
			}
		}
		if event.Thread != nil {
			event.Thread.general()
		}
	})
	return event
}

func (t *Tracer) resume(plan func(*Thread) Action) Event {
	for _, p := range t.processes {
		p.regions = nil
	}
	t.born = t.born[:0]
	for th := range t.allThreads {
		if th.action = plan(th); th.action.Mode == Stay {
			continue
		}
		if th.action.Signal != 0 {
			th.QueueSignal(th.action.Signal)
		}
		if th.withholdReported(); th.action.Mode == Continue && th.action.Signal == 0 && len(th.checkpoints) == 0 {
			th.withheld = nil // The client has discarded them.
		}
		th.dropStaleEvent()
	}
	for th := range t.allThreads {
		if th.action.Mode != Stay && th.action.StepOver && th.event.Kind == none {
			th.stepOver()
		}
	}
	t.finishVForks()
	t.awaitDeaths()
	for {
		if event := t.takeEvent(); event.Kind != none {
			return event
		}
		if interrupted := t.interrupt.arm(nil); interrupted || !t.run(plan) {
			if th := t.representative(); interrupted && th != nil {
				return Event{Kind: Interrupted, Thread: th}
			}
			if len(t.threads) > 0 || len(t.processes) == 0 {
				return Event{Kind: NoneRunning}
			}
			t.awaitAny() // The last thread has left, so the process's exit follows.
		}
	}
}

// finishVForks completes the vforks of the resumed threads, if those are all that run.
// Otherwise an interrupt or a signal might show one with the system call's result yet to come.
func (t *Tracer) finishVForks() {
	var parents []*Thread
	for th := range t.allThreads {
		if th.action.Mode == Stay {
			continue
		}
		if child := th.vforkChild; child == nil || th.event.Kind != none || t.Process(child.PID) == child {
			return
		}
		parents = append(parents, th)
	}
	for _, th := range parents {
		th.enter(unix.PTRACE_CONT, 0)
		t.awaitThread(th)
	}
}

// run lets threads run until one has something to report, and stops them all.
// It returns false if there was none to run.
func (t *Tracer) run(plan func(*Thread) Action) bool {
	var waker *Thread
	for th := range t.allThreads {
		if th.action.Mode != Stay {
			th.start()
			waker = th
		}
	}
	if waker == nil {
		return false
	}
	for t.running > 0 && len(t.ended) == 0 {
		if !waker.running {
			for waker = range t.allThreads {
				if waker.running {
					break
				}
			}
		}
		if t.interrupt.arm(waker) {
			break
		}
		th := t.awaitAny()
		if th == nil {
			continue
		}
		if th.stepWithinRange(); th.event.Kind != none || th.signalToReport() >= 0 {
			break
		}
		th.start()
		for _, child := range t.born {
			if child.action = plan(child); child.action.Mode != Stay && !child.gone {
				child.start()
			}
		}
		t.born = t.born[:0]
	}
	t.interrupt.arm(nil)
	t.stopAll()
	for _, child := range t.born {
		child.action = plan(child)
	}
	t.born = t.born[:0]
	return true
}

// start resumes a thread by its action.
func (th *Thread) start() {
	if th.action.Mode == Step {
		if len(th.arrived) > 0 {
			th.heldSteps++
		}
		th.enter(unix.PTRACE_SINGLESTEP, th.takeSignalForStep())
		return
	}
	th.deliver, th.arrived, th.heldSteps = append(th.deliver, th.arrived...), th.arrived[:0], 0
	th.enter(unix.PTRACE_CONT, th.takeSignal())
}

// enter makes a ptrace request that resumes. It can only fail for a thread that
// was killed, which a wait will tell.
func (th *Thread) enter(request int, signal int32) {
	if th.flush(); request == unix.PTRACE_SINGLESTEP {
		th.general() // for hideTrapFlag
	}
	if n := len(th.checkpoints); n > 0 && th.action.Mode == Continue {
		th.checkpoints[n-1].ran = true
	}
	th.haveRegs, th.haveXSAVE, th.vforkChild = false, false, nil
	th.stepping = request == unix.PTRACE_SINGLESTEP
	th.setRunning(true)
	ptrace(request, th.ID, 0, uintptr(signal))
}

func (th *Thread) lastRequest() int {
	if th.stepping {
		return unix.PTRACE_SINGLESTEP
	}
	return unix.PTRACE_CONT
}

// stepWithinRange drops a Stepped event that leaves the thread in its range.
func (th *Thread) stepWithinRange() {
	if th.event.Kind == Stepped {
		pc := th.general().Rip
		if th.action.Mode != Step || th.action.Start <= pc && pc < th.action.End && !th.Process.hasTrap(pc) {
			th.event = Event{}
		}
	}
}

// dropStaleEvent drops a kept event that the client's changes have overtaken.
func (th *Thread) dropStaleEvent() {
	e, p := th.event, th.Process
	switch e.Kind {
	case Breakpoint:
		// A client that steps the thread off the trap has seen where it stands.
		if p.hasTrap(e.Addr) && th.general().Rip == e.Addr && !th.action.StepOver {
			return
		}
	case Watched, HardwareBreakpoint:
		if slices.ContainsFunc(p.slots[:], func(s slot) bool { return s.users > 0 && s.addr == e.Addr }) {
			return
		}
	case Stepped:
		if th.action.Mode == Step {
			return
		}
	default:
		return
	}
	th.event = Event{}
}

// takeEvent removes and returns the most urgent event of the resumed threads.
func (t *Tracer) takeEvent() (best Event) {
	if len(t.ended) > 0 {
		best, t.ended = t.ended[0], t.ended[1:]
		return best
	}
	for th := range t.allThreads {
		th.stepWithinRange()
		e := th.event
		if e.Kind == none && th.signalToReport() >= 0 {
			e.Kind = Signaled
		}
		// Among equals the thread that has waited longest goes first.
		if (th.action.Mode != Stay || e.Kind == Execed) && e.Kind != none &&
			(e.Kind > best.Kind || e.Kind == best.Kind && th.lastReport < best.Thread.lastReport) {
			best = e
			best.Thread = th
		}
	}
	if th := best.Thread; th != nil {
		t.reports++
		th.event, th.lastReport = Event{}, t.reports
		if best.Child != nil {
			best.Child.Unreported = false
		}
		if best.Kind == Signaled {
			i := th.signalToReport()
			th.reported, th.heldSteps = th.arrived[i], 0
			th.arrived = slices.Delete(th.arrived, i, i+1)
			best.Signal = th.reported.signal()
		}
	}
	return best
}

// representative picks the thread to report an interrupt on.
func (t *Tracer) representative() (best *Thread) {
	for th := range t.allThreads {
		if best == nil || th.action.Mode > best.action.Mode {
			best = th
		}
	}
	return best
}

func (th *Thread) atSyscall() bool {
	var code [len(syscallInstruction)]byte
	th.Process.ReadMemory(code[:], th.general().Rip)
	return code == syscallInstruction
}

// stepOver executes the instruction under the trap at the PC, while no other thread runs.
func (th *Thread) stepOver() {
	p, pc := th.Process, th.general().Rip
	i, found := p.findTrap(pc)
	if !found || th.inSyscall() {
		return
	}
	original := p.traps[i].original
	request, signal := unix.PTRACE_SINGLESTEP, int32(0)
	if original == syscallInstruction[0] && th.atSyscall() {
		request = unix.PTRACE_SYSCALL // Only as far as its entry: it may block on another thread.
	} else if th.action.Mode == Step {
		signal = th.takeSignalForStep()
	}
	p.RemoveBreakpoint(pc)
	const rep, repne = 0xf3, 0xf2 // A step of a string instruction is one iteration.
	for th.stepAlone(request, signal) && th.event.Kind == Stepped && th.general().Rip == pc &&
		(original == rep || original == repne) && !p.tracer.interrupt.arm(nil) {
		th.event, signal = Event{}, 0
	}
	if p.tracer.Process(p.PID) == p && !slices.ContainsFunc(p.Threads(), func(th *Thread) bool { return th.event.Kind == Execed }) {
		p.InsertBreakpoint(pc)
	}
}

// stepAlone makes one step, holding back the signals that arrive meanwhile.
// It returns false if the instruction faulted or the thread is gone.
func (th *Thread) stepAlone(request int, signal int32) bool {
	for ; ; signal = 0 {
		th.enter(request, signal)
		for th.running {
			th.Process.tracer.awaitAny()
		}
		if th.gone || th.faulted() {
			return false
		}
		if th.event.Kind != none || th.midSyscall {
			return true
		}
	}
}
