// Package gdbremote is a client for the GDB remote protocol.
package gdbremote

import (
	"context"
	"io"

	"github.com/dbg/dbg/gdbremote/stub"
	"github.com/dbg/dbg/internal/target"
)

// Options apply to every kind of connection. The zero value is usable.
type Options struct {
	// CPU is the program's CPU, if known. It picks the register layout for a
	// stub that describes none; a stub for another CPU is refused.
	CPU target.CPU
	// Output gets what the stub relays of the program's output, and what a
	// "| COMMAND" transport writes to its standard error.
	Output io.Writer
	// Log is asked before each packet where to trace it; nil means nowhere.
	Log func() io.Writer
	// Server is the command that runs "dbg server", such as {os.Executable(),
	// "server"}. Attach starts it as a child in a session of its own, where it
	// can clean up after a killed debugger. Without it the stub runs in-process.
	Server []string
}

// Launch starts a program under an in-process stub, stopped at its first instruction.
func Launch(ctx context.Context, program stub.Program, opts Options) (target.Target, error) {
	return nil, target.ErrUnsupported
}

// Attach stops a local process and takes control of it.
func Attach(ctx context.Context, pid int, opts Options) (target.Target, error) {
	return nil, target.ErrUnsupported
}

// Dial connects to a stub. The address is [HOST:]PORT, unix:PATH, "| COMMAND",
// connect://HOST:PORT or unix-connect://PATH.
func Dial(ctx context.Context, address string, opts Options) (target.Target, error) {
	return nil, target.ErrUnsupported
}
