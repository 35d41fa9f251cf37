package tracer

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/regset"
)

// A registerCache holds a stopped thread's registers. Changes reach the kernel at the next resume.
type registerCache struct {
	regs                  unix.PtraceRegs
	xsave                 []byte
	haveRegs, haveXSAVE   bool
	dirtyRegs, dirtyXSAVE bool
}

// general returns the general registers, which are zero if the thread has been
// killed. It may need ptrace.
func (th *Thread) general() *unix.PtraceRegs {
	if !th.haveRegs {
		th.regs = unix.PtraceRegs{}
		th.haveRegs = ptracePointer(unix.PTRACE_GETREGS, th.ID, 0, unsafe.Pointer(&th.regs)) == nil
	}
	return &th.regs
}

func (th *Thread) fetchXSAVE() {
	if th.haveXSAVE {
		return
	}
	if th.xsave == nil {
		th.xsave = make([]byte, th.Process.tracer.xsaveSize)
	}
	_, err := transferXSAVE(unix.PTRACE_GETREGSET, th.ID, th.xsave)
	th.haveXSAVE = err == nil
	th.completeCheckpoints()
}

// completeCheckpoints gives the XSAVE area to the checkpoints that put off
// reading it. It cannot have changed since they were made.
func (th *Thread) completeCheckpoints() {
	for _, c := range th.checkpoints {
		if !c.haveXSAVE && th.haveXSAVE {
			c.xsave, c.haveXSAVE = append(c.xsave[:0], th.xsave...), true
		}
	}
}

// flush writes changed registers and debug registers to the kernel.
func (th *Thread) flush() {
	if n := len(th.checkpoints); n > 0 && !th.checkpoints[n-1].haveXSAVE {
		th.fetchXSAVE()
	}
	if th.dirtyRegs {
		ptracePointer(unix.PTRACE_SETREGS, th.ID, 0, unsafe.Pointer(&th.regs))
	}
	if th.dirtyXSAVE {
		transferXSAVE(unix.PTRACE_SETREGSET, th.ID, th.xsave)
	}
	th.dirtyRegs, th.dirtyXSAVE = false, false
	if th.slotsStale {
		th.writeDebugRegisters()
	}
}

var errThreadDied = errors.New("the thread has died")

func (th *Thread) block(which regset.Block) ([]byte, error) {
	if which == regset.General {
		if !th.haveRegs {
			if th.Process.tracer.exec.do(func() { th.general() }); !th.haveRegs {
				return nil, errThreadDied
			}
		}
		return unsafe.Slice((*byte)(unsafe.Pointer(&th.regs)), unsafe.Sizeof(th.regs)), nil
	}
	if !th.haveXSAVE {
		if th.Process.tracer.exec.do(th.fetchXSAVE); !th.haveXSAVE {
			return nil, errThreadDied
		}
	}
	return th.xsave, nil
}

// AppendRegister appends a register's value.
func (th *Thread) AppendRegister(dst []byte, r *regset.Register) ([]byte, error) {
	block, err := th.block(r.Block)
	dst, _ = r.AppendValue(dst, block)
	return dst, err
}

// ThreadPointer returns the address of the thread's control block.
func (th *Thread) ThreadPointer() (uint64, error) {
	if _, err := th.block(regset.General); err != nil {
		return 0, err
	}
	return th.regs.Fs_base, nil
}

// SetRegister sets a register to a value of its size.
func (th *Thread) SetRegister(r *regset.Register, value []byte) error {
	block, err := th.block(r.Block)
	if err != nil {
		return err
	}
	pc := th.regs.Rip
	r.Store(block, value)
	if r.Block == regset.General {
		th.dirtyRegs = true
	} else {
		th.dirtyXSAVE = true
	}
	if th.regs.Rip != pc {
		th.regs.Orig_rax = noSyscall // or a restart would move the new PC back
	}
	return nil
}

// FetchRegisters reads the general registers of every thread in one hand-off.
func (p *Process) FetchRegisters() {
	p.tracer.exec.do(func() {
		for _, th := range p.Threads() {
			th.general()
		}
	})
}

const noSyscall = ^uint64(0)

// inSyscall reports whether the thread was stopped in a system call that the kernel will restart.
func (th *Thread) inSyscall() bool {
	const restartSys, restartBlock = -512, -516
	r := th.general()
	return int64(r.Orig_rax) >= 0 && int64(r.Rax) <= restartSys && int64(r.Rax) >= restartBlock
}

// restartWait hides a stop from a thread in one of the waits that Linux fails
// with EINTR even when no handler runs. Waits with a timeout are left to fail,
// since frequent stops could otherwise keep them from ever ending.
func (th *Thread) restartWait() {
	const restartUnlessHandled = -514 // ERESTARTNOHAND
	r := th.general()
	if int64(r.Rax) != -int64(unix.EINTR) {
		return
	}
	endless := false
	switch r.Orig_rax {
	case unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT:
		endless = int32(r.R10) < 0
	case unix.SYS_EPOLL_PWAIT2, unix.SYS_SEMTIMEDOP:
		endless = r.R10 == 0
	case unix.SYS_RT_SIGTIMEDWAIT:
		endless = r.Rdx == 0
	case unix.SYS_SEMOP:
		endless = true
	}
	if code := int64(restartUnlessHandled); endless {
		r.Rax, th.dirtyRegs = uint64(code), true
	}
}

type checkpoint struct {
	id uint64
	threadState
}

// Save makes a checkpoint. The thread's unreported events and undelivered
// signals are set aside with it, so that a call does not meet them.
func (th *Thread) Save(id uint64) error {
	if _, err := th.block(regset.General); err != nil {
		return err
	}
	c := &checkpoint{id, th.threadState}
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
