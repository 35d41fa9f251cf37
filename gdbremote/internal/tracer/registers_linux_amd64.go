package tracer

import (
	"errors"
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
