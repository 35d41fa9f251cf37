// Dbg is a source-level debugger for native programs. It takes LLDB's commands, drives every
// target through the GDB remote protocol, and compiles expressions into the program.
//
// Run "dbg --help" for its flags, and "help" at its prompt for its commands.
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/textio"
)

// Exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// A subcommand is a use of dbg other than the debugger itself. It parses its own arguments.
type subcommand struct {
	name, operands, summary string
	run                     func(args []string) int
}

func subcommands() []subcommand {
	return []subcommand{
		{"server", "ADDRESS -- PROGRAM...", "serve a program to dbg, gdb or lldb (see its --help)", runServer},
		{"script", "FILE.star [ARGS...]", "run a Starlark test harness", runScript},
		{"dap", "", "serve the Debug Adapter Protocol to an editor", runDAP},
		{"completion", "bash|zsh", "print a script that completes dbg's flags", runCompletion},
	}
}

// serverCommand returns the command that runs dbg's stub in a process of its own, or nil.
func serverCommand() []string {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	return []string{self, "server"}
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	for _, s := range subcommands() {
		if len(args) > 0 && args[0] == s.name {
			return s.run(args[1:])
		}
	}
	o, err := parseOptions(args)
	switch {
	case err != nil:
		complain(os.Stderr, err)
		fmt.Fprintln(os.Stderr, "Try 'dbg --help'.")
		return exitUsage
	case o.help:
		printUsage(os.Stdout)
		return 0
	case o.version:
		fmt.Println("dbg version", fault.Version())
		return 0
	}
	return runDebugger(o)
}

func complain(w io.Writer, err error) { fmt.Fprintln(w, "error:", textio.Visible(err.Error())) }
