package tracer

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// ptrace requests never block, so they need not tell Go's scheduler.
func ptrace(request, tid int, addr, data uintptr) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), addr, data, 0, 0)
	return errorOf(errno)
}

func ptracePointer(request, tid int, addr uintptr, data unsafe.Pointer) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), addr, uintptr(data), 0, 0)
	return errorOf(errno)
}

func errorOf(errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

// transferXSAVE gets or sets the XSAVE area, and returns its size.
func transferXSAVE(request, tid int, area []byte) (int, error) {
	iov := unix.Iovec{Base: &area[0], Len: uint64(len(area))}
	err := ptracePointer(request, tid, unix.NT_X86_XSTATE, unsafe.Pointer(&iov))
	return int(iov.Len), err
}

// siginfo is the kernel's siginfo_t.
type siginfo struct {
	signo, errno, code, _ int32
	pid, uid              int32
	rest                  [104]byte
}

// Values of si_code.
const (
	codeTkill    = -6
	codeTrace    = 2    // a single step
	codeHardware = 4    // a debug register
	codeKernel   = 0x80 // int3, among others
)

var ownPID = int32(os.Getpid())

func (s *siginfo) signal() target.Signal { return target.Signal(s.signo) }

// sentByTracer reports whether this process sent the signal with tgkill.
func (s *siginfo) sentByTracer() bool { return s.code == codeTkill && s.pid == ownPID }

// synchronous reports whether the thread's current instruction raised the signal.
func (s *siginfo) synchronous() bool {
	return s.code > 0 && (s.signal().IsFault() || s.signal() == target.SIGTRAP || s.signo == int32(unix.SIGSYS))
}

// endsCall reports whether the signal means that the code which got it has failed.
func (s *siginfo) endsCall() bool { return s.synchronous() || s.signal() == target.SIGABRT }

// queuedSignal reports whether a signal in the thread's own kernel queue matches.
func queuedSignal(tid int, match func(*siginfo) bool) bool {
	var batch [8]siginfo
	args := struct {
		offset       uint64
		flags, count uint32
	}{count: uint32(len(batch))}
	for ; ; args.offset += uint64(len(batch)) {
		n, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_PEEKSIGINFO, uintptr(tid),
			uintptr(unsafe.Pointer(&args)), uintptr(unsafe.Pointer(&batch)), 0, 0)
		if errno != 0 {
			return false
		}
		for i := range n {
			if match(&batch[i]) {
				return true
			}
		}
		if int(n) < len(batch) {
			return false
		}
	}
}

const waitFlags = unix.WALL | unix.WNOTHREAD

// wait blocks until the given tracee, or any for -1, changes state.
func wait(tid, flags int) (int, unix.WaitStatus, error) {
	for {
		var status unix.WaitStatus
		if got, err := unix.Wait4(tid, &status, waitFlags|flags, nil); err != unix.EINTR {
			return got, status, err
		}
	}
}

// poll is wait for a change that has already happened.
func poll(tid int) (got int, status unix.WaitStatus, ok bool) {
	r, _, errno := unix.RawSyscall6(unix.SYS_WAIT4, uintptr(tid), uintptr(unsafe.Pointer(&status)), waitFlags|unix.WNOHANG, 0, 0, 0)
	return int(r), status, errno == 0 && r != 0
}

// An executor runs functions on the thread that is the tracer in the kernel's
// eyes. The zero executor is for a caller that already is that thread.
type executor struct {
	work chan func()
	done chan any // what the function panicked with
}

// newExecutor takes a thread that has no children, since waiting for any
// tracee would also reap those.
func newExecutor() executor {
	e := executor{work: make(chan func()), done: make(chan any)}
	found := make(chan struct{})
	var try func()
	try = func() {
		runtime.LockOSThread()
		var info unix.Siginfo
		if unix.Gettid() == os.Getpid() ||
			unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|waitFlags, nil) != unix.ECHILD {
			go try() // while this thread is held, so that it gets another
			<-found
			runtime.UnlockOSThread()
			return
		}
		close(found)
		for f := range e.work {
			func() {
				defer func() { e.done <- recover() }()
				f()
			}()
		}
	}
	go try()
	return e
}

func (e executor) do(f func()) {
	if e.work == nil {
		f()
		return
	}
	e.work <- f
	if failure := <-e.done; failure != nil {
		panic(failure)
	}
}

func (e executor) close() {
	if e.work != nil {
		close(e.work)
	}
}
