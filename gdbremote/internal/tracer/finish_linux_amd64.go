package tracer

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// When dbg vanishes, threads may be in its calls and its probes. There they may
// hold a lock of the program's, or be about to fault, so they are seen out first.

// grace is how long that may take, for calls and again for probes.
const grace = time.Second

// finishCalls ends the calls in progress. Every one must lead back to compiled code.
func (p *Process) finishCalls() {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	for _, th := range p.Threads() {
		for !th.gone && len(th.checkpoints) > 0 {
			if th.isInCallee() {
				th.leaveCallee(ctx)
			}
			if !th.gone {
				th.restore(len(th.checkpoints) - 1)
			}
		}
	}
}

func (p *Process) isCompiled(addr uint64) bool {
	return slices.ContainsFunc(p.compiled, func(r target.Region) bool { return r.Start <= addr && addr < r.End })
}

func (th *Thread) hasFailed() bool { return th.reported.endsCall() || th.faulted() }

// isInCallee reports whether the innermost call is in a function of the program's, and has not failed.
func (th *Thread) isInCallee() bool {
	c := th.checkpoints[len(th.checkpoints)-1]
	th.Process.tracer.exec.do(func() { th.general() })
	// A borrowed system call has no frame.
	return th.haveRegs && c.ran && !th.hasFailed() && !th.Process.isCompiled(th.regs.Rip) && th.regs.Rsp != c.regs.Rsp
}

// leaveCallee runs the program until the thread is back in compiled code. That cannot be executed
// meanwhile, so a thread faults wherever it gets there. The others run too, as it may need their locks.
func (th *Thread) leaveCallee(ctx context.Context) {
	p := th.Process
	held := slices.DeleteFunc(slices.Clone(p.Threads()), func(other *Thread) bool { return len(other.checkpoints) == 0 || other.isInCallee() })
	if p.protect(target.Execute) == nil {
		for ctx.Err() == nil && !th.gone && !th.reported.endsCall() {
			p.runFreely(ctx, held)
		}
	}
	p.protect(0)
	p.FetchRegisters()
	for _, other := range p.Threads() {
		if other.reported.synchronous() && p.isCompiled(other.regs.Rip) {
			other.reported = siginfo{} // A true fault comes again.
		}
	}
}

// protect gives compiled code its permissions, less some.
func (p *Process) protect(less target.Perm) (err error) {
	p.tracer.exec.do(func() {
		// A thread that has an event to report may be inside a system call.
		i := slices.IndexFunc(p.Threads(), func(th *Thread) bool { return th.event.Kind < VForkDone && th.vforkChild == nil && !th.faulted() })
		if i < 0 {
			err = errThreadDied
			return
		}
		th := p.Threads()[i]
		th.settle()
		p.protected = less != 0
		for _, r := range p.compiled {
			_, failure := th.syscall(unix.SYS_MPROTECT, r.Start, r.End-r.Start, uint64(r.Perm&^less))
			err = errors.Join(err, failure)
		}
	})
	return err
}

// runFreely runs the threads up to an event, with the signals that they are due.
// Those that are held stay, and so do those that have reported a failure.
func (p *Process) runFreely(ctx context.Context, held []*Thread) {
	t := p.tracer
	for s := range t.pass {
		t.pass[s] = !(&siginfo{signo: int32(s), code: codeKernel}).endsCall()
	}
	runs := func(th *Thread) bool { return th.Process == p && !th.reported.endsCall() && !slices.Contains(held, th) }
	for _, th := range p.Threads() {
		if runs(th) && len(th.checkpoints) == 0 {
			th.releaseWithheld()
		}
	}
	e := t.Resume(ctx, func(th *Thread) (a Action) {
		if runs(th) {
			a.Mode = Continue
		}
		return a
	})
	switch e.Kind {
	case Forked:
		if p.protected {
			e.Child.protect(0)
		}
		e.Child.Detach(true)
	case VForked:
		e.Thread.ReleaseVForkChild(e.Child)
	case Signaled:
		if !e.Thread.reported.endsCall() { // Another process has sent it.
			e.Thread.QueueSignal(e.Signal)
		}
	}
}

// finishProbes runs the program until no thread is in a probe. The jumps to them must be gone.
func (p *Process) finishProbes() {
	for slice, end := time.Millisecond, time.Now().Add(grace); ; {
		busy := false
		p.FetchRegisters()
		for _, th := range p.Threads() {
			if th.reported.endsCall() {
				th.abandonProbe()
			}
			busy = busy || !th.reported.endsCall() && th.mayBeInProbe()
		}
		if !busy || time.Now().After(end) {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), slice)
		if p.runFreely(ctx, nil); ctx.Err() != nil {
			slice = min(2*slice, grace/8)
		}
		cancel()
	}
}

func (th *Thread) mayBeInProbe() bool {
	p := th.Process
	if _, _, found := th.probeCall(); found || p.isCompiled(th.regs.Rip) {
		return true
	}
	return slices.ContainsFunc(target.FindSignalFrames(&p.mem, p.Regions(), th.regs.Rsp), func(f target.SignalFrame) bool { return p.isCompiled(f.PC) })
}

// probeCall searches the stack for a trampoline's call of a probe. It returns the
// words from the return address on, and where they are.
func (th *Thread) probeCall() (words [2]uint64, at uint64, found bool) {
	const maxSearch, blockWithin = 8 << 20, 8 << 10
	p, low := th.Process, th.regs.Rsp&^7
	r, ok := target.RegionAt(p.Regions(), low)
	if !ok {
		return words, 0, false
	}
	stack := make([]byte, min(r.End-low, maxSearch))
	n, _ := p.mem.ReadMemory(stack, low)
	for i := 0; i+16 <= n; i += 8 {
		words, at = [2]uint64{binary.LittleEndian.Uint64(stack[i:]), binary.LittleEndian.Uint64(stack[i+8:])}, low+uint64(i)
		if words[1]-at < blockWithin && p.isCompiled(words[0]) {
			var code [len(target.ProbeReturn)]byte
			if p.mem.ReadMemory(code[:], words[0]); string(code[:]) == target.ProbeReturn {
				return words, at, true
			}
		}
	}
	return words, 0, false
}

// abandonProbe returns to the trampoline from a probe that has failed, if the thread is in one.
func (th *Thread) abandonProbe() {
	if words, at, found := th.probeCall(); found {
		r := &th.regs
		r.Rip, r.Rbx, r.Rsp, r.Rax, r.Orig_rax = words[0], words[1], at+8, 1, noSyscall
		th.dirtyRegs, th.reported = true, siginfo{}
	}
}
