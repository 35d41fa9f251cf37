package testenv

import (
	"syscall"
	"time"
)

// CPUTime returns how long this process has computed. Unlike the clock, it ignores the machine's load.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
