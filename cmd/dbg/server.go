package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/dbg/dbg/gdbremote/stub"
)

const serverUsage = `usage: dbg server (ADDRESS | --stdio) (--attach PID | -- PROGRAM ARGS...)

Serve one program to one client (dbg, gdb or lldb) over the GDB remote protocol.
ADDRESS is PORT, which listens on 127.0.0.1, HOST:PORT or unix:PATH.

`

// runServer is "dbg server". It returns the exit status.
func runServer(args []string) int {
	flags := pflag.NewFlagSet("dbg server", pflag.ContinueOnError)
	stdio := flags.Bool("stdio", false, "talk on standard input and output; the program writes to standard error")
	pid := flags.Int("attach", 0, "take control of the process with this `PID`")
	flags.Usage = func() { fmt.Print(serverUsage, flagUsages(flags)) }
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		return 0
	}
	var address string
	command := flags.Args()
	if !*stdio && len(command) > 0 && flags.ArgsLenAtDash() != 0 {
		address, command = command[0], command[1:]
	}
	switch {
	case err != nil:
	case !*stdio && address == "":
		err = errors.New("give an address to listen on, or --stdio")
	case flags.Changed("attach") == (len(command) > 0):
		err = errors.New("give either --attach PID or -- PROGRAM")
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "error: %v\n%s\n", err, strings.SplitN(serverUsage, "\n", 2)[0])
		return 2
	}
	if err := serve(address, *pid, command); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	return 0
}

func serve(address string, pid int, command []string) error {
	// However the server is told to go, it first cleans the program up.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
	defer stop()
	runtime.LockOSThread()

	var listener net.Listener
	var err error
	if address != "" {
		if listener, err = listen(address); err != nil {
			return err
		}
		defer listener.Close()
	}
	server, err := startStub(pid, command, listener == nil)
	if err != nil {
		return err
	}
	defer server.Close()
	if listener == nil {
		return server.Serve(ctx, struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stdout})
	}

	fmt.Fprintf(os.Stderr, "Listening on %s\n", listener.Addr())
	context.AfterFunc(ctx, func() { listener.Close() })
	conn, err := listener.Accept()
	if listener.Close(); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	defer conn.Close()
	return server.Serve(ctx, conn)
}

func listen(address string) (net.Listener, error) {
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		return net.Listen("unix", path)
	}
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		address = "127.0.0.1:" + port
	}
	listener, err := net.Listen("tcp", address)
	if err == nil && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		fmt.Fprintf(os.Stderr, "warning: the protocol has no authentication: anyone who can reach %s can run code as you\n", address)
	}
	return listener, err
}

func startStub(pid int, command []string, stdioTaken bool) (*stub.Server, error) {
	if len(command) == 0 {
		if stdioTaken { // Under another name it outlives "killall -9 dbg", and cleans up.
			os.WriteFile("/proc/self/comm", []byte("ptrace-stub"), 0)
		}
		return stub.Attach(pid)
	}
	program := stub.Program{Path: command[0], Args: command[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, CallerThread: true}
	if _, err := os.Stat(program.Path); err != nil {
		if found, err := exec.LookPath(program.Path); err == nil {
			program.Path = found
		}
	}
	if stdioTaken {
		program.Stdin, program.Stdout = nil, os.Stderr
	}
	return stub.Launch(program)
}
