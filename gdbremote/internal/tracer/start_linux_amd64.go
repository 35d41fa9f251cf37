package tracer

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/regset"
)

const traceOptions = unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK |
	unix.PTRACE_O_TRACEVFORKDONE | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACEEXIT | unix.PTRACE_O_TRACESYSGOOD

// Launch starts a program and leaves it stopped at its first instruction.
// With callerThread, the calling thread becomes the tracer.
func Launch(path string, argv []string, attr *syscall.ProcAttr, randomize, callerThread bool) (*Tracer, error) {
	t := newTracer(callerThread)
	return t.begin(func() error { return t.launch(path, argv, attr, randomize) })
}

// Attach stops a running process and takes control of it.
func Attach(pid int, callerThread bool) (*Tracer, error) {
	t := newTracer(callerThread)
	return t.begin(func() error { return t.attach(pid) })
}

func (t *Tracer) begin(gainControl func() error) (_ *Tracer, err error) {
	t.exec.do(func() {
		if err = gainControl(); err == nil {
			err = t.describeRegisters()
		}
	})
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Tracer) describeRegisters() error {
	for th := range t.allThreads {
		const codeSegment64 = 0x33
		if th.general().Cs != codeSegment64 {
			return errors.New("32-bit programs are not supported")
		}
		area := make([]byte, 16<<10)
		size, err := transferXSAVE(unix.PTRACE_GETREGSET, th.ID, area)
		if err != nil {
			return fmt.Errorf("cannot read the vector registers: %w", err)
		}
		t.xsaveSize, t.Registers = size, regset.AMD64(area[:size])
		return nil
	}
	return errors.New("the process has exited")
}

func (t *Tracer) launch(path string, argv []string, attr *syscall.ProcAttr, randomize bool) error {
	if !randomize {
		// A personality belongs to a thread, and its children inherit it.
		const query, noRandomize = 0xffffffff, 0x0040000
		if old, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, query, 0, 0); errno == 0 {
			unix.RawSyscall(unix.SYS_PERSONALITY, old|noRandomize, 0, 0)
			defer unix.RawSyscall(unix.SYS_PERSONALITY, old, 0, 0)
		}
	}
	attr.Sys.Ptrace = true
	pid, err := syscall.ForkExec(path, argv, attr)
	if err != nil {
		return err
	}
	if err := seizeChild(pid); err != nil {
		unix.Kill(pid, unix.SIGKILL)
		wait(pid, 0)
		return fmt.Errorf("cannot trace it: %w", err)
	}
	p, err := t.addProcess(pid)
	p.child = true
	th := p.addThread(pid)
	th.injectable = true
	if err != nil {
		return err
	}
	return th.resetSignals()
}

// seizeChild turns a child that has asked to be traced into a seized one, since
// only those can be interrupted. It runs no instruction meanwhile.
func seizeChild(pid int) error {
	stopped := func(flags int) (unix.WaitStatus, error) {
		_, status, err := wait(pid, flags)
		if err == nil && !status.Stopped() {
			err = errors.New("it ended before its first instruction")
		}
		return status, err
	}
	if _, err := stopped(0); err != nil {
		return err
	}
	if err := ptrace(unix.PTRACE_DETACH, pid, 0, uintptr(unix.SIGSTOP)); err != nil {
		return err
	}
	if _, err := stopped(unix.WUNTRACED); err != nil {
		return err
	}
	if err := ptrace(unix.PTRACE_SEIZE, pid, 0, traceOptions|unix.PTRACE_O_EXITKILL); err != nil {
		return err
	}
	var noSignals uint64
	for sent := false; ; sent = true {
		status, err := stopped(0)
		if err != nil || status.StopSignal() == unix.SIGCONT {
			return err
		}
		if !sent { // End the job-control stop, and swallow the signal that does so.
			ptracePointer(unix.PTRACE_SETSIGMASK, pid, unsafe.Sizeof(noSignals), unsafe.Pointer(&noSignals))
			unix.Kill(pid, unix.SIGCONT)
		}
		if err := ptrace(unix.PTRACE_CONT, pid, 0, 0); err != nil {
			return err
		}
	}
}

// resetSignals gives default dispositions to the signals that a new program
// inherited as ignored.
func (th *Thread) resetSignals() error {
	ignored, _ := strconv.ParseUint(statusField(th.ID, "SigIgn"), 16, 64)
	if ignored == 0 {
		return nil
	}
	var defaultAction [32]byte
	addr := th.general().Rsp - 256
	if err := th.Process.mem.WriteMemory(defaultAction[:], addr); err != nil {
		return err
	}
	for signal := uint64(1); ignored != 0; signal, ignored = signal+1, ignored>>1 {
		if ignored&1 != 0 {
			if _, err := th.syscall(unix.SYS_RT_SIGACTION, signal, addr, 0, 8); err != nil {
				return err
			}
		}
	}
	return nil
}

// statusField returns a field of /proc/TID/status, or "".
func statusField(tid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", tid))
	_, value, _ := strings.Cut(string(text), "\n"+name+":")
	value, _, _ = strings.Cut(value, "\n")
	return strings.TrimSpace(value)
}

func (t *Tracer) attach(pid int) error {
	leader, err := strconv.Atoi(statusField(pid, "Tgid"))
	if err != nil {
		return errors.New("no such process")
	}
	p := &Process{PID: leader, Attached: true, tracer: t}
	t.processes = append(t.processes, p)
	// A thread that is seized reports those it creates; the others are found by listing again.
	for found := true; found; {
		found = false
		tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", leader))
		tids := []int{leader}
		for _, task := range tasks {
			tid, _ := strconv.Atoi(task.Name())
			tids = append(tids, tid)
		}
		for _, tid := range tids {
			if t.threads[tid] != nil {
				continue
			}
			if failure := ptrace(unix.PTRACE_SEIZE, tid, 0, traceOptions); failure == nil {
				p.addThread(tid).setRunning(true)
				found = true
			} else if err == nil {
				err = failure
			}
		}
		t.stopAll()
	}
	p.finishForks()
	if threads := p.Threads(); len(threads) > 0 {
		p.resetImage()
		return p.mem.open(threads[0].ID) // the leader may have exited
	}
	switch tracer := statusField(leader, "TracerPid"); {
	case tracer != "0" && tracer != "":
		return fmt.Errorf("it is already being debugged by process %s", tracer)
	case err == nil || strings.HasPrefix(statusField(leader, "State"), "Z"):
		return errors.New("it has exited")
	case err == unix.EPERM:
		return fmt.Errorf("%w (it must be your own process, and kernel.yama.ptrace_scope must allow it)", err)
	}
	return err
}

// finishForks completes the forks that an attach has met, and lets their children go.
// The first stop could not report them, and would show threads with a result yet to come.
func (p *Process) finishForks() {
	p.tracer.releaseUnreportedChildren(p)
	for _, th := range p.Threads() {
		if th.event.Kind == VForked {
			th.enter(unix.PTRACE_CONT, 0)
			p.tracer.awaitThread(th)
		}
		if th.event.Kind != Execed {
			th.event = Event{}
			th.settle()
		}
	}
}
