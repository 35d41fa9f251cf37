// Package gdbremote is a client for the GDB remote protocol.
//
// It reaches dbg's own stub in-process, and any other over a socket or a
// command's standard input and output. It finds out what each stub can do, and
// makes up for the rest, so that all of them meet the same target interface.
//
// Replies are untrusted: each has a deadline and a size limit. Since replies
// carry no id, a connection that misses a deadline is lost for good.
//
// A target is used by one goroutine at a time.
package gdbremote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"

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
	server, err := stub.Launch(program)
	if err != nil {
		return nil, err
	}
	return connect(ctx, &memoryLink{server: server, log: opts.Log}, opts, true)
}

// Attach stops a local process and takes control of it.
func Attach(ctx context.Context, pid int, opts Options) (target.Target, error) {
	if len(opts.Server) == 0 {
		server, err := stub.Attach(pid)
		if err != nil {
			return nil, err
		}
		return connect(ctx, &memoryLink{server: server, log: opts.Log}, opts, true)
	}
	argv := slices.Concat(opts.Server, []string{"--stdio", "--attach", strconv.Itoa(pid)})
	conn, err := startCommand(exec.Command(argv[0], argv[1:]...), nil)
	if err != nil {
		return nil, fmt.Errorf("cannot start the stub: %w", err)
	}
	t, err := connect(ctx, newStreamLink(conn, opts), opts, true)
	if said := conn.lastWords(); err != nil && said != "" {
		err = errors.New(strings.TrimPrefix(said, "error: "))
	}
	return t, err
}

// Dial connects to a stub. The address is [HOST:]PORT, unix:PATH, "| COMMAND",
// connect://HOST:PORT or unix-connect://PATH.
func Dial(ctx context.Context, address string, opts Options) (target.Target, error) {
	t, err := dial(ctx, strings.TrimSpace(address), opts)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %q: %w", address, err)
	}
	return t, nil
}

func dial(ctx context.Context, address string, opts Options) (target.Target, error) {
	if command, ok := strings.CutPrefix(address, "|"); ok {
		conn, err := startCommand(exec.Command("/bin/sh", "-c", command), opts.Output)
		if err != nil {
			return nil, err
		}
		t, err := connect(ctx, newStreamLink(conn, opts), opts, false)
		if said := conn.lastWords(); errors.Is(err, target.ErrLost) && said != "" {
			err = fmt.Errorf("%w; the command said %q", err, said)
		}
		return t, err
	}
	network, address, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: replyTimeout}).DialContext(ctx, network, address)
	if op := (*net.OpError)(nil); errors.As(err, &op) {
		return nil, op.Err
	} else if err != nil {
		return nil, err
	}
	return connect(ctx, newStreamLink(conn, opts), opts, false)
}

func parseAddress(address string) (network, rest string, err error) {
	for _, prefix := range []string{"unix-connect://", "unix://", "unix:"} {
		if path, ok := strings.CutPrefix(address, prefix); ok {
			return "unix", path, nil
		}
	}
	for _, prefix := range []string{"connect://", "tcp://", "tcp:"} {
		address = strings.TrimPrefix(address, prefix)
	}
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil {
		return "", "", errors.New("expected [HOST:]PORT, unix:PATH or '| COMMAND'")
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return "tcp", net.JoinHostPort(host, port), nil
}
