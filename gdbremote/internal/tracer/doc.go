// Package tracer controls x86-64 Linux processes with ptrace, in all-stop mode.
//
// Between calls every traced thread is stopped. Whatever can be done without
// ptrace is done on the caller's thread: memory goes through /proc, and register
// changes wait in a cache until the next resume. So a resume is usually the only
// hand-off to the tracing thread.
//
// The tracer remembers all that it did to a process (traps, watchpoints, changed
// text, checkpoints), so that it can always leave the process as it found it.
//
// A Tracer is used by one goroutine at a time; Process.Live is the exception.
package tracer
