package target

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Signal is a signal by its number on Linux, whatever the host.
type Signal int

// The signals that targets and run control treat specially.
const (
	SIGINT  Signal = 2
	SIGILL  Signal = 4
	SIGTRAP Signal = 5
	SIGABRT Signal = 6
	SIGBUS  Signal = 7
	SIGFPE  Signal = 8
	SIGKILL Signal = 9
	SIGSEGV Signal = 11
	SIGSTOP Signal = 19
	SIGSYS  Signal = 31

	// FirstRealTime is the lowest of the signals that queue.
	FirstRealTime Signal = 32
	sigRTMin      Signal = 34 // The two below it belong to the thread library.
	// MaxSignal is the highest.
	MaxSignal Signal = 64
)

// IsFault reports whether an instruction can raise s by failing.
func (s Signal) IsFault() bool {
	return s == SIGSEGV || s == SIGBUS || s == SIGFPE || s == SIGILL
}

// SignalInfo is the useful part of a siginfo_t.
type SignalInfo struct {
	Signal Signal
	Code   int    // si_code: positive from the kernel, otherwise from a process
	Addr   uint64 // the faulting address, if the kernel raised a fault
	PID    int    // the sender, if a process sent it
	UID    int
}

// ParseSignalInfo decodes the siginfo_t of 64-bit Linux.
func ParseSignalInfo(b []byte) (info SignalInfo, ok bool) {
	if len(b) < 24 {
		return info, false
	}
	field := func(at int) int { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }
	info.Signal, info.Code = Signal(field(0)), field(8)
	switch {
	case info.Code <= 0:
		info.PID, info.UID = field(16), field(20)
	case info.Signal.IsFault() || info.Signal == SIGTRAP:
		info.Addr = binary.LittleEndian.Uint64(b[16:])
	}
	return info, true
}

var signalNames = [FirstRealTime]string{1: "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL",
	"USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU",
	"URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS"}

// Name returns a name such as SIGUSR1 or SIGRTMIN+2.
func (s Signal) Name() string {
	switch {
	case s > 0 && s < FirstRealTime:
		return "SIG" + signalNames[s]
	case s == sigRTMin:
		return "SIGRTMIN"
	case s > sigRTMin && s < MaxSignal:
		return fmt.Sprintf("SIGRTMIN+%d", s-sigRTMin)
	case s == MaxSignal:
		return "SIGRTMAX"
	}
	return fmt.Sprintf("SIG%d", int(s))
}

// ParseSignal accepts a signal's number, or its name with or without SIG.
func ParseSignal(text string) (Signal, error) {
	name := strings.TrimPrefix(strings.ToUpper(text), "SIG")
	for s := Signal(1); s <= MaxSignal; s++ {
		if name == strconv.Itoa(int(s)) || name == s.Name()[len("SIG"):] ||
			s >= sigRTMin && name == fmt.Sprintf("RTMAX-%d", MaxSignal-s) {
			return s, nil
		}
	}
	return 0, fmt.Errorf("'%s' is not a signal", text)
}

// faultCauses explain the values of si_code, from 1.
var faultCauses = map[Signal][]string{
	SIGSEGV: {"address not mapped to object", "invalid permissions for mapped object",
		"failed address bounds checks", "failed protection key checks"},
	SIGBUS: {"illegal alignment", "illegal address", "hardware error"},
	SIGFPE: {"integer divide by zero", "integer overflow", "floating point divide by zero",
		"floating point overflow", "floating point underflow", "floating point inexact result",
		"floating point invalid operation", "subscript out of range"},
	SIGILL: {"illegal opcode", "illegal operand", "illegal addressing mode", "illegal trap",
		"privileged opcode", "privileged register", "coprocessor error", "internal stack error"},
}

// Describe names a signal with its cause and fault address, or with its sender.
func (info SignalInfo) Describe() string {
	const fromKernel = 0x80 // SI_KERNEL, which comes with no address
	name := info.Signal.Name()
	switch causes := faultCauses[info.Signal]; {
	case info.Code > 0 && info.Code <= len(causes):
		return fmt.Sprintf("%s: %s (fault address: %#x)", name, causes[info.Code-1], info.Addr)
	case info.Code == fromKernel && info.Signal == SIGSEGV:
		return name + ": general protection fault, as from an invalid address"
	case info.PID > 0 && slices.Contains([]int{0, -1, -6}, info.Code): // kill, sigqueue, tkill
		return fmt.Sprintf("%s: sent by process %d (uid %d)", name, info.PID, info.UID)
	}
	return name
}
