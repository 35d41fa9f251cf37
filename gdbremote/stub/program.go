// Package stub is a GDB-remote server that controls programs with ptrace, on
// x86-64 Linux. Elsewhere Launch and Attach return an error that says so.
//
// It serves dbg, gdb and lldb in all-stop mode, over a stream (Serve) or packet
// by packet (Handle). Packets are untrusted. When a Server is closed or its
// client vanishes, a launched program is killed, and one that was attached to
// runs on with no trace of the debugger.
//
// A Server is used by one goroutine at a time; HandleLive is the exception.
package stub

import "os"

// A Program says what to launch.
type Program struct {
	Path string
	Args []string // without the program's name
	Env  []string // nil means this process's
	Dir  string   // empty means this process's

	// A nil file is /dev/null. The caller keeps its own copies.
	Stdin, Stdout, Stderr *os.File
	// Terminal, if set, is the one of those three files that becomes the
	// controlling terminal of a new session. Otherwise the program gets a
	// process group of its own, unless it reads from this process's terminal.
	Terminal *os.File

	// Randomize leaves address space randomization on.
	Randomize bool
	// CallerThread makes the calling thread the tracer, which saves two thread
	// switches on each resume. The caller must have called runtime.LockOSThread,
	// make every later call from that goroutine, and have no other child process
	// started from it while the program runs.
	CallerThread bool
}
