package tracer

import (
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// A signal that stops a thread is taken out of the kernel with its siginfo and
// joins the thread's arrived list. From there it is reported, or if it is to be
// passed moves to the deliver list; so does a reported signal that the client
// sends back. That way none is lost or altered, whatever runs in between.

// maxHeldSteps is how many steps in a row a thread makes while a signal to be
// passed waits. Holding it lets a step finish under a fast timer; reporting it
// in the end lets a loop that awaits the signal finish too.
const maxHeldSteps = 64

// recordSignal notes why a thread is in a signal-delivery stop.
func (th *Thread) recordSignal() {
	var info siginfo
	if ptracePointer(unix.PTRACE_GETSIGINFO, th.ID, 0, unsafe.Pointer(&info)) != nil {
		return
	}
	th.injectable = true
	if info.signal() == target.SIGTRAP && info.code > 0 && th.recordTrap(info.code) {
		return
	}
	th.restartWait()
	if i := slices.IndexFunc(th.resent, func(s siginfo) bool { return s == info || s.signo == info.signo && info.sentByTracer() }); i >= 0 {
		th.deliver = append(th.deliver, th.resent[i])
		th.resent = slices.Delete(th.resent, i, i+1)
		return
	}
	if isWakeUp(&info) {
		return
	}
	th.arrived = appendSignal(th.arrived, info)
}

// appendSignal queues a signal as the kernel does: only real-time ones pile up.
func appendSignal(queue []siginfo, info siginfo) []siginfo {
	if info.signal() < target.FirstRealTime && !info.synchronous() && indexSignal(queue, info.signal()) >= 0 {
		return queue
	}
	return append(queue, info)
}

func indexSignal(queue []siginfo, signal target.Signal) int {
	return slices.IndexFunc(queue, func(s siginfo) bool { return s.signal() == signal })
}

// withholdReported keeps the signal last reported, which the client has not sent back yet.
// A fault comes again if it has to, and debuggers take SIGINT, SIGTRAP and SIGSTOP for themselves.
func (th *Thread) withholdReported() {
	if s := th.reported; !s.endsCall() && !slices.Contains([]target.Signal{0, target.SIGINT, target.SIGTRAP, target.SIGSTOP}, s.signal()) {
		th.withheld = appendSignal(th.withheld, s)
	}
	th.reported = siginfo{}
}

// releaseWithheld makes due the signals that a client which has gone did not decide on.
func (th *Thread) releaseWithheld() {
	th.withholdReported()
	th.deliver, th.withheld = append(th.deliver, th.withheld...), nil
}

func (th *Thread) faulted() bool {
	return slices.ContainsFunc(th.arrived, func(s siginfo) bool { return s.synchronous() })
}

func (th *Thread) dropSynchronous() {
	th.arrived = slices.DeleteFunc(th.arrived, func(s siginfo) bool { return s.synchronous() })
}

// signalToReport returns the index in arrived of a signal that must stop the program, or -1.
func (th *Thread) signalToReport() int {
	for i := range th.arrived {
		s := &th.arrived[i]
		if !th.Process.tracer.pass[s.signo] {
			return i
		}
		if th.action.Mode == Step && (s.synchronous() || th.heldSteps >= maxHeldSteps || th.inSyscall() || th.atSyscall()) {
			return i
		}
	}
	return -1
}

// QueueSignal makes the thread get a signal when it next runs. One that it has reported keeps its details.
func (th *Thread) QueueSignal(signal target.Signal) {
	info := siginfo{signo: int32(signal), pid: ownPID, uid: int32(unix.Getuid())}
	if th.reported.signal() == signal {
		info = th.reported
	}
	th.withholdReported()
	if i := indexSignal(th.withheld, signal); i >= 0 {
		info = th.withheld[i]
		th.withheld = slices.Delete(th.withheld, i, i+1)
	}
	th.deliver = append(th.deliver, info)
}

// SignalInfo returns the siginfo_t of the signal last reported, or nil.
func (th *Thread) SignalInfo() []byte {
	if th.reported.signo == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&th.reported)), unsafe.Sizeof(th.reported))
}

// takeSignal empties the deliver list, and returns the signal to resume with.
// The others are sent anew, and regain their details when they come back.
func (th *Thread) takeSignal() (signal int32) {
	for i := range th.deliver {
		info := &th.deliver[i]
		if i == 0 && th.injectable {
			ptracePointer(unix.PTRACE_SETSIGINFO, th.ID, 0, unsafe.Pointer(info))
			signal = info.signo
		} else if th.send(info) == nil {
			th.resent = append(th.resent, *info)
		}
	}
	th.deliver = th.deliver[:0]
	return signal
}

// send keeps the signal's details where the kernel allows that, so that they survive a detach.
func (th *Thread) send(info *siginfo) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_TGSIGQUEUEINFO, uintptr(th.Process.PID), uintptr(th.ID),
		uintptr(info.signo), uintptr(unsafe.Pointer(info)), 0, 0)
	if errno != 0 {
		return unix.Tgkill(th.Process.PID, th.ID, unix.Signal(info.signo))
	}
	return nil
}

// takeSignalForStep enters a handler only if this very step was asked to.
func (th *Thread) takeSignalForStep() int32 {
	if th.action.Signal == 0 {
		return 0
	}
	return th.takeSignal()
}

// An interrupter wakes the tracer from a wait. Only a tracee can end that wait,
// so it sends a running thread the one signal that cannot be blocked.
type interrupter struct {
	mu        sync.Mutex
	requested bool
	pid, tid  int // a running thread, while the tracer waits
}

func isWakeUp(s *siginfo) bool { return s.signal() == target.SIGSTOP && s.sentByTracer() }

func (i *interrupter) request() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.requested = true
	if i.tid != 0 {
		unix.Tgkill(i.pid, i.tid, unix.SIGSTOP)
	}
}

// arm names the thread to wake the tracer by, or none. It reports whether an interrupt is wanted.
func (i *interrupter) arm(th *Thread) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.tid = 0
	if th != nil && !i.requested {
		i.pid, i.tid = th.Process.PID, th.ID
	}
	return i.requested
}
