package tracer

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

var errConfined = errors.New("its seccomp filter might kill it for the system call, and only a debugger with CAP_SYS_ADMIN can lift that")

// isConfined reports whether a system call of the tracer's choosing might kill the thread.
// Filters that the tracer has too, as in a container, are known to allow what it needs.
// A program that catches SIGSYS has its filter send that, which the tracer drops.
func (th *Thread) isConfined() bool {
	const strict, filtered = "1", "2"
	switch statusField(th.ID, "Seccomp") {
	case strict:
		return true
	case filtered:
		theirs, _ := strconv.Atoi(statusField(th.ID, "Seccomp_filters"))
		ours, _ := strconv.Atoi(statusField(unix.Gettid(), "Seccomp_filters"))
		caught, _ := strconv.ParseUint(statusField(th.ID, "SigCgt"), 16, 64)
		return theirs > ours && caught&(1<<(unix.SIGSYS-1)) == 0
	}
	return false
}

// liftSeccomp lets the thread make any system call, until the function that it returns.
func (th *Thread) liftSeccomp() (restore func(), err error) {
	if !th.isConfined() {
		return func() {}, nil
	}
	options := uintptr(traceOptions)
	if !th.Process.Attached {
		options |= unix.PTRACE_O_EXITKILL
	}
	if ptrace(unix.PTRACE_SETOPTIONS, th.ID, 0, options|unix.PTRACE_O_SUSPEND_SECCOMP) != nil {
		return nil, errConfined
	}
	return func() { ptrace(unix.PTRACE_SETOPTIONS, th.ID, 0, options) }, nil
}
