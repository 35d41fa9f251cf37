package tracer

import (
	"maps"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// Kind is the kind of an Event. Of simultaneous events the greatest is reported first.
type Kind uint8

// The kinds of event.
const (
	none Kind = iota
	Interrupted
	NoneRunning
	Breakpoint
	HardwareBreakpoint
	Signaled
	Watched
	Stepped
	VForkDone
	Forked
	VForked
	Execed
	Exited
	Killed
)

// An Event is why a resume ended.
type Event struct {
	Kind    Kind
	Thread  *Thread       // nil for NoneRunning, Exited and Killed
	Signal  target.Signal // Signaled and Killed
	Addr    uint64        // Breakpoint, HardwareBreakpoint and Watched
	Trigger Trigger       // Watched
	Child   *Process      // Forked and VForked
	PID     int           // Exited and Killed
	Status  int           // Exited
}

const (
	manyThreads     = 64
	creatorPatience = 200 * time.Microsecond
)

// awaitAny records the next change of any thread. It returns that thread if it is now stopped.
func (t *Tracer) awaitAny() *Thread {
	// The kernel searches all tracees to wait for any, but finds a given one at
	// once. Among many threads, the one that last created a thread soon does so again.
	if th := t.creator; th != nil && th.running && len(t.threads) > manyThreads {
		t.creator = nil
		for start := time.Now(); time.Since(start) < creatorPatience; unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) {
			if tid, status, ok := poll(th.ID); ok {
				return t.record(tid, status)
			}
		}
	}
	tid, status, err := wait(-1, 0)
	if err != nil { // A leader that had exited before the attach is not traced, and never reports.
		for _, p := range t.processes {
			t.recordDeath(p.PID, t.lastDeath)
		}
		return nil
	}
	return t.record(tid, status)
}

// awaitThread waits until th has stopped or gone. Waiting for one thread takes
// constant time, but cannot block: its stop may depend on others being reaped.
func (t *Tracer) awaitThread(th *Thread) {
	for th.running {
		if tid, status, ok := poll(th.ID); ok {
			t.record(tid, status)
		} else {
			t.awaitAny()
		}
	}
}

// awaitDeaths waits for the processes that are sure to exit.
func (t *Tracer) awaitDeaths() {
	for slices.ContainsFunc(t.processes, func(p *Process) bool { return p.dying }) {
		t.awaitAny()
	}
}

// stopAll stops every running thread, keeping the events that they have meanwhile.
func (t *Tracer) stopAll() {
	for t.running > 0 {
		var stopping []*Thread
		for th := range t.allThreads {
			if th.running {
				ptrace(unix.PTRACE_INTERRUPT, th.ID, 0, 0)
				stopping = append(stopping, th)
			}
		}
		for _, th := range stopping {
			t.awaitThread(th)
		}
		for _, th := range stopping {
			th.settle()
		}
	}
	t.awaitDeaths()
}

// settle brings a stopped thread to where its registers are its own, without
// running an instruction. It may be inside a system call that has yet to store
// its result, or have run into a trap just before an interrupt, which comes first.
func (th *Thread) settle() {
	isTrap := func(s *siginfo) bool { return s.code > 0 && s.signal() == target.SIGTRAP }
	for !th.gone && !th.injectable && th.event.Kind < VForkDone && (th.midSyscall || queuedSignal(th.ID, isTrap)) {
		if th.midSyscall {
			ptrace(unix.PTRACE_INTERRUPT, th.ID, 0, 0)
		}
		th.enter(th.lastRequest(), 0)
		th.Process.tracer.awaitThread(th)
	}
}

// record notes what a wait status means. It returns the thread if it is now stopped.
func (t *Tracer) record(tid int, status unix.WaitStatus) *Thread {
	th := t.threads[tid]
	if !status.Stopped() {
		t.recordDeath(tid, status)
		return nil
	}
	switch event := int(status >> 16); {
	case event == unix.PTRACE_EVENT_EXEC:
		return t.recordExec(tid)
	case event == unix.PTRACE_EVENT_EXIT:
		if th != nil {
			th.haveRegs = false
			th.Process.dying = th.Process.dying || eventMessage(tid)&0x7f != 0 || th.general().Orig_rax == unix.SYS_EXIT_GROUP
			t.removeThread(th)
		}
		ptrace(unix.PTRACE_CONT, tid, 0, 0)
		return nil
	case th == nil:
		t.early[tid] = status
		return nil
	default:
		th.setRunning(false)
		th.injectable, th.midSyscall = false, false
		switch event {
		case unix.PTRACE_EVENT_CLONE, unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK:
			t.recordBirth(th, event)
		case unix.PTRACE_EVENT_VFORK_DONE:
			th.event, th.midSyscall = Event{Kind: VForkDone}, true
		case unix.PTRACE_EVENT_STOP:
			th.restartWait()
		case 0:
			if status.StopSignal() == unix.SIGTRAP|0x80 {
				th.midSyscall = true
			} else {
				th.recordSignal()
			}
		}
		return th
	}
}

func eventMessage(tid int) (message int) {
	ptracePointer(unix.PTRACE_GETEVENTMSG, tid, 0, unsafe.Pointer(&message))
	return message
}

func (t *Tracer) recordDeath(tid int, status unix.WaitStatus) {
	delete(t.early, tid)
	t.lastDeath = status
	if th := t.threads[tid]; th != nil {
		th.Process.dying = th.Process.dying || status.Signaled()
		t.removeThread(th)
	}
	if p := t.Process(tid); p != nil {
		t.releaseUnreportedChildren(p)
		t.removeProcess(p)
		if status.Signaled() {
			t.ended = append(t.ended, Event{Kind: Killed, PID: tid, Signal: target.Signal(status.Signal())})
		} else {
			t.ended = append(t.ended, Event{Kind: Exited, PID: tid, Status: status.ExitStatus()})
		}
	}
}

// recordExec starts afresh: whichever thread called exec now has the leader's id, and is alone.
func (t *Tracer) recordExec(pid int) *Thread {
	p := t.Process(pid)
	if p == nil {
		return nil
	}
	caller := t.threads[eventMessage(pid)]
	for _, th := range p.Threads() {
		t.removeThread(th)
	}
	p.dying = false
	p.resetImage()
	th := p.addThread(pid)
	if caller != nil {
		th.arrived, th.deliver = caller.arrived, caller.deliver
	}
	// Finish the system call, whose result would overwrite a register set now.
	th.enter(unix.PTRACE_SYSCALL, 0)
	t.awaitThread(th)
	if th.gone {
		return nil
	}
	th.event, th.midSyscall = Event{Kind: Execed}, false
	return th
}

func (t *Tracer) recordBirth(parent *Thread, event int) {
	p, tid := parent.Process, eventMessage(parent.ID)
	if tid == 0 {
		return // The parent has been killed.
	}
	status, stopped := t.early[tid]
	delete(t.early, tid)
	if !stopped {
		var err error
		if _, status, err = wait(tid, 0); err != nil {
			return
		}
	}
	parent.midSyscall = event != unix.PTRACE_EVENT_VFORK // which cannot finish before the child has run
	if status>>16 != unix.PTRACE_EVENT_STOP {
		t.record(tid, status) // It was killed at birth.
		return
	}
	if event == unix.PTRACE_EVENT_CLONE && unix.Tgkill(p.PID, tid, 0) != unix.ESRCH {
		th := p.addThread(tid)
		t.born, t.creator = append(t.born, th), parent
		return
	}
	child, _ := t.addProcess(tid)
	child.Attached, child.Unreported, child.traps = p.Attached, true, slices.Clone(p.traps)
	child.text, child.allocations, child.compiled = maps.Clone(p.text), maps.Clone(p.allocations), slices.Clone(p.compiled)
	child.addThread(tid)
	parent.event = Event{Kind: Forked, Child: child}
	if event == unix.PTRACE_EVENT_VFORK {
		parent.event.Kind, parent.vforkChild = VForked, child
	}
}

// hideTrapFlag cleans the flags that a stepped pushf has stored. Loading them again would raise SIGTRAP.
func (th *Thread) hideTrapFlag() {
	const pushf = 0x9c
	pc, sp := th.regs.Rip, th.regs.Rsp // from before the step
	r, mem := th.general(), &th.Process.mem
	if r.Rsp != sp-8 || r.Rip != pc+1 {
		return
	}
	var b [1]byte
	if mem.ReadMemory(b[:], pc); b[0] == pushf {
		b[0] = byte(r.Eflags >> 8) // The kernel shows them without it.
		mem.WriteMemory(b[:], r.Rsp+1)
	}
}

// recordTrap notes a SIGTRAP that the tracer brought about, and reports whether it was one.
func (th *Thread) recordTrap(code int32) bool {
	switch code {
	case codeKernel:
		r := th.general()
		if !th.Process.hasTrap(r.Rip - 1) {
			return false
		}
		r.Rip--
		th.dirtyRegs, th.event = true, Event{Kind: Breakpoint, Addr: r.Rip}
		return true
	case codeTrace, codeHardware:
		if th.stepping {
			th.hideTrapFlag()
		}
		if s, ok := th.firedSlot(); ok {
			th.event = Event{Kind: Watched, Addr: s.addr, Trigger: s.trigger}
			if s.trigger == OnExecute {
				th.event.Kind = HardwareBreakpoint
			}
			return true
		}
	}
	if th.stepping {
		// The stop on entering a signal handler is a notification, which takes no signal.
		th.injectable = code != int32(unix.SIGTRAP)
		th.event = Event{Kind: Stepped}
	}
	return th.stepping
}
