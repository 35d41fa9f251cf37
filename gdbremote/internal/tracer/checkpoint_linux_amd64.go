package tracer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/regset"
	"github.com/dbg/dbg/internal/target"
)

// maxCheckpoints bounds the calls that are in progress on one thread.
const maxCheckpoints = 1 << 10

// A checkpoint is the state of a thread before a call.
type checkpoint struct {
	id  uint64
	ran bool // the thread has been resumed since
	threadState
}

// Save makes a checkpoint. The thread's unreported events and undelivered
// signals are set aside with it, so that a call does not meet them.
func (th *Thread) Save(id uint64) error {
	if _, err := th.block(regset.General); err != nil {
		return err
	}
	if len(th.checkpoints) == maxCheckpoints {
		return fmt.Errorf("calls are nested more than %d deep", maxCheckpoints)
	}
	c := &checkpoint{id: id, threadState: th.threadState}
	c.xsave, c.haveXSAVE, th.spareXSAVE = th.spareXSAVE, false, nil
	th.checkpoints = append(th.checkpoints, c)
	th.completeCheckpoints()
	th.threadState = threadState{registerCache: th.registerCache}
	th.regs.Orig_rax, th.dirtyRegs = noSyscall, true
	return nil
}

// Release ends a checkpoint, and with restore returns the thread to it.
func (th *Thread) Release(id uint64, restore bool) error {
	i := slices.IndexFunc(th.checkpoints, func(c *checkpoint) bool { return c.id == id })
	switch {
	case i < 0:
		return errors.New("no such checkpoint")
	case restore:
		th.restore(i)
	default:
		th.reclaimSignals(th.checkpoints[i])
		th.checkpoints = slices.Delete(th.checkpoints, i, i+1)
	}
	return nil
}

// restore returns to the i'th checkpoint, which ends the later ones too.
func (th *Thread) restore(i int) {
	c := th.checkpoints[i]
	th.dropSynchronous()
	th.withholdReported()
	for _, later := range slices.Backward(th.checkpoints[i:]) {
		th.reclaimSignals(later)
	}
	th.regs, th.haveRegs, th.dirtyRegs = c.regs, true, true
	if c.haveXSAVE {
		th.xsave, th.spareXSAVE, th.haveXSAVE, th.dirtyXSAVE = c.xsave, th.xsave, true, true
	}
	th.event, th.reported = c.event, c.reported
	th.checkpoints = slices.Delete(th.checkpoints, i, len(th.checkpoints))
}

func (th *Thread) abandonCalls() {
	if len(th.checkpoints) > 0 {
		th.restore(0)
	}
}

func (th *Thread) reclaimSignals(c *checkpoint) {
	th.arrived, th.deliver = append(c.arrived, th.arrived...), append(c.deliver, th.deliver...)
}

// callGrace is how long the calls of a client that has vanished may go on.
const callGrace = time.Second

// FinishCalls ends the calls in the processes that Close would let go. A function
// of the program's may hold a lock or be half-way through a change, so it first gets
// a moment to return. Every call must lead back to code in anonymous memory.
func (t *Tracer) FinishCalls() {
	ctx, cancel := context.WithTimeout(context.Background(), callGrace)
	defer cancel()
	for th := range t.allThreads {
		for p := th.Process; p.Attached && !th.gone && len(th.checkpoints) > 0; {
			t.exec.do(func() { p.undoText(); p.removePoints() })
			last := len(th.checkpoints) - 1
			if th.isInCallee(th.checkpoints[last]) {
				th.leaveCallee(ctx)
			}
			th.restore(last)
		}
	}
}

func isCompiledCode(r target.Region) bool { return r.Path == "" && r.Perm&target.Execute != 0 }

// isInCallee reports whether a call is in a function of the program's, and has not failed.
func (th *Thread) isInCallee(c *checkpoint) bool {
	if _, err := th.block(regset.General); err != nil || !c.ran || th.reported.endsCall() || th.faulted() {
		return false
	}
	r, _ := target.RegionAt(th.Process.Regions(), th.regs.Rip)
	return !isCompiledCode(r) && th.regs.Rsp != c.regs.Rsp // A borrowed system call has no frame.
}

// leaveCallee runs the thread, alone and with signals held, until it is back in compiled
// code. That cannot be executed meanwhile, so the thread faults wherever it gets there.
func (th *Thread) leaveCallee(ctx context.Context) {
	p, t := th.Process, th.Process.tracer
	code := slices.DeleteFunc(slices.Clone(p.Regions()), func(r target.Region) bool { return !isCompiledCode(r) })
	defer func() { p.protect(code, 0) }()
	if p.protect(code, target.Execute) != nil {
		return
	}
	t.PassSignals(nil)
	alone := func(other *Thread) (a Action) {
		if other == th {
			a.Mode = Continue
		}
		return a
	}
	for ctx.Err() == nil && !th.gone && !th.reported.endsCall() {
		switch e := t.Resume(ctx, alone); e.Kind {
		case Forked:
			e.Child.Detach(true)
		case VForked:
			th.ReleaseVForkChild(e.Child)
		case Execed:
			code = nil
		}
	}
}

// protect gives regions their permissions, less some.
func (p *Process) protect(regions []target.Region, less target.Perm) (err error) {
	p.tracer.exec.do(func() {
		// A thread that has an event to report may be inside a system call.
		i := slices.IndexFunc(p.Threads(), func(th *Thread) bool { return th.event.Kind < VForkDone && !th.faulted() })
		if i < 0 {
			err = errThreadDied
			return
		}
		th := p.Threads()[i]
		th.settle()
		for _, r := range regions {
			_, failure := th.syscall(unix.SYS_MPROTECT, r.Start, r.End-r.Start, uint64(r.Perm&^less))
			err = errors.Join(err, failure)
		}
	})
	return err
}
