//go:build !(linux && amd64)

package stub

import (
	"context"
	"fmt"
	"runtime"
)

var errHost = fmt.Errorf("dbg cannot run programs on %s/%s: start the program under gdbserver, lldb-server or qemu, "+
	"and connect with 'gdb-remote'", runtime.GOOS, runtime.GOARCH)

// A Server cannot be made on this host.
type Server struct{}

// Launch fails on this host.
func Launch(Program) (*Server, error) { return nil, errHost }

// Attach fails on this host.
func Attach(pid int) (*Server, error) { return nil, errHost }

// Handle supports no packet.
func (*Server) Handle(context.Context, []byte) []byte { return nil }

// HandleLive supports no packet.
func (*Server) HandleLive([]byte) []byte { return nil }

// Close has nothing to free.
func (*Server) Close() {}
