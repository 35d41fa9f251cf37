package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/dbg/dbg/internal/command"
	"github.com/dbg/dbg/internal/dap"
	"github.com/dbg/dbg/internal/session"
)

func runDAP(args []string) int {
	const usage = "Usage: dbg dap\n\nServes the Debug Adapter Protocol on standard input and output.\n"
	if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
		fmt.Print(usage)
		return 0
	} else if len(args) > 0 {
		fmt.Fprint(os.Stderr, usage)
		return exitUsage
	}
	runtime.LockOSThread()
	// An editor that has gone must not end dbg before it has let go of the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	var scripts io.Closer
	err := dap.Serve(os.Stdin, os.Stdout, func(client dap.Client) dap.Debugger {
		in := command.New(command.Options{
			Stdout: client.Console, Stderr: client.Console, ProgramOutput: client.ProgramOutput,
			Session: session.Config{Server: serverCommand(), LockedThread: true, Notify: client.Notify},
		})
		scripting := newScripting(in)
		in.SetScripting(scripting)
		scripts = scripting
		return in
	})
	if err := errors.Join(err, scripts.Close()); err != nil {
		complain(os.Stderr, err)
		return exitFailed
	}
	return 0
}
