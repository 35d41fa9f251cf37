package tracer

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// Close kills the processes that were launched. From those that were attached
// to it removes every trace of the debugger, and lets them go.
func (t *Tracer) Close() {
	for len(t.processes) > 0 {
		p := t.processes[len(t.processes)-1]
		if p.Attached {
			t.exec.do(func() { p.undoText(); p.removePoints() })
			if t.ServesDbg && len(p.compiled) > 0 {
				p.finishCalls()
				p.finishProbes()
			}
			p.Detach(true)
		} else {
			p.Kill()
		}
	}
	t.exec.close()
	t.exec = executor{}
}

// Kill ends the process and waits for it.
func (p *Process) Kill() {
	t := p.tracer
	t.exec.do(func() {
		t.releaseUnreportedChildren(p)
		unix.Kill(p.PID, unix.SIGKILL)
		for _, th := range p.Threads() {
			ptrace(unix.PTRACE_CONT, th.ID, 0, 0) // in case it already waits at its exit
		}
		p.dying = true
		t.awaitDeaths()
		t.ended = slices.DeleteFunc(t.ended, func(e Event) bool { return e.PID == p.PID })
	})
}

// Detach removes traps and watchpoints, abandons calls in flight, and lets the
// process go with the signals that it was due. With keepReported, those include
// the signals that were reported but neither delivered nor discarded.
func (p *Process) Detach(keepReported bool) {
	p.tracer.exec.do(func() { p.detach(keepReported) })
}

func (p *Process) detach(keepReported bool) {
	t := p.tracer
	t.releaseUnreportedChildren(p)
	p.removePoints()
	for _, th := range p.Threads() {
		th.abandonCalls()
		if keepReported {
			if th.reported.signal() == target.SIGABRT {
				th.QueueSignal(target.SIGABRT)
			}
			th.releaseWithheld()
		}
		// An unclaimed wake-up would stop the whole process once it is free.
		for !th.gone && queuedSignal(th.ID, isWakeUp) {
			th.enter(unix.PTRACE_CONT, 0)
			t.awaitThread(th)
		}
	}
	for _, th := range p.Threads() {
		th.deliver = append(th.deliver, th.arrived...)
		th.flush()
		if ptrace(unix.PTRACE_DETACH, th.ID, 0, uintptr(th.takeSignal())) != nil {
			p.dying = true // only SIGKILL takes a thread out of its stop
		} else if th.ID != p.PID {
			t.removeThread(th)
		}
	}
	if p.dying && t.threads[p.PID] != nil {
		t.awaitDeaths()
	}
	t.removeProcess(p)
	if p.child {
		go reap(p.PID)
	}
}

func (p *Process) removePoints() {
	for len(p.traps) > 0 {
		p.RemoveBreakpoint(p.traps[len(p.traps)-1].addr)
	}
	p.setSlots([4]slot{})
}

// releaseUnreportedChildren disposes of children whose fork the client has not heard of.
func (t *Tracer) releaseUnreportedChildren(parent *Process) {
	for _, th := range parent.Threads() {
		if child := th.event.Child; child != nil && t.Process(child.PID) == child {
			child.undoText()
			child.detach(true)
		}
	}
}

// reap collects a child after it exits. It cannot simply block in wait4, which
// would steal the stops of a later attach.
func reap(pid int) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1); err != unix.EINTR {
			break
		}
	}
	unix.Waitid(unix.P_PIDFD, fd, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG, nil)
}

// ReleaseVForkChild lets go of the child that th made with vfork. The two share
// memory, so there are no traps until it has left, and no other thread runs.
func (th *Thread) ReleaseVForkChild(child *Process) {
	p := th.Process
	p.tracer.exec.do(func() {
		child.detach(true)
		th.enter(unix.PTRACE_CONT, 0)
		p.tracer.awaitThread(th)
		for _, t := range p.traps {
			p.replaceByte(t.addr, t.original, int3)
		}
	})
}
