package tracer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/regset"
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
