package command

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/dbg/dbg/internal/fault"
)

// metaCommands are about dbg itself, not the program.
func metaCommands() []*command {
	return []*command{
		{name: "command", summary: "Run files of commands, and make aliases.", subcommands: []*command{
			{name: "source", operands: "PATH", run: sourceCommand, complete: completePath,
				summary: "Run the commands in a file.",
				details: "Each is echoed, and waits until the program stops. Blank lines and lines that start with # are skipped.",
				options: []option{
					boolOption('e', "stop-on-error", "Give up at the first command that fails. Default: true."),
					boolOption('c', "stop-on-continue", "Give up after a command that lets the program run. Default: false."),
					boolOption('s', "silent-run", "Print nothing but errors. Default: false."),
					flag('C', "relative-to-command-file", "Look for the file beside the one that is being run."),
				}},
			{name: "alias", operands: "NAME COMMAND...", syntax: raw, run: defineAlias,
				summary: "Make a name stand for the start of a command line.",
				details: "%1 to %9 stand for the alias's arguments by position. Any others are added at the end.\n" +
					"    command alias bfl breakpoint set -f %1 -l %2",
				options: []option{
					textOption('h', "help", "TEXT", "The summary that 'help' shows."),
					textOption('H', "long-help", "TEXT", "The longer text that 'help NAME' shows."),
				}},
			{name: "regex", operands: "NAME [s/REGEX/COMMAND/...]", run: defineRegexCommand,
				summary: "Make a command that runs the COMMAND of the first REGEX that its text matches. %1 to %9 stand for the groups.",
				details: "With no rule given, they follow, up to an empty line.\n    command regex ff 's/^$/frame info/' 's/([0-9]+)/frame select %1/'",
				options: []option{textOption('h', "help", "TEXT", "The summary that 'help' shows."), textOption('s', "syntax", "TEXT", "More help.")}},
			importCommand(),
			{name: "unalias", operands: "NAME", run: removeAlias, complete: completeCommand,
				summary: "Remove an alias, or one of the shorthands."},
			{name: "history", run: showHistory, summary: "List the commands typed in this session.",
				details: "'!!' repeats the last, '!N' number N, and '!-N' the Nth from the end.",
				options: []option{countOption('c', "count", "List only the last N.")}},
		}},
		scriptCommand(),
		{name: "session", origin: shorthand, summary: "Look at this session.", subcommands: []*command{alias("history", "command history")}},
		{name: "platform", summary: "Work on the machine that dbg runs on.", subcommands: []*command{
			{name: "shell", operands: "COMMAND...", syntax: verbatim, run: runShell, summary: "Run a line with /bin/sh."},
		}},
		{name: "quit", operands: "[STATUS]", run: quit,
			summary: "Leave dbg. A program that it launched is killed, and one that it attached to runs on."},
		{name: "version", summary: "Print dbg's version.",
			run: func(*call) (result, error) {
				return say(fields{"version": fault.Version()}, "dbg version %s", fault.Version()), nil
			}},
	}
}

func quit(c *call) (result, error) {
	status := 0
	if len(c.Words) > 0 {
		n, err := c.address(c.Words[0])
		if status = int(n); err != nil {
			return nil, fmt.Errorf("'%s' is not an exit status: %w", c.Words[0], err)
		}
	}
	if c.mayEndProcess() {
		c.in.quitting, c.in.exitStatus = true, status
	}
	return nil, nil
}

func runShell(c *call) (result, error) { return c.shell(strings.TrimPrefix(c.operand, "-- "), nil) }

// shell runs a line that the user wrote. With no input given, it has the terminal's or none.
func (c *call) shell(line string, input io.Reader) (result, error) {
	shell := exec.CommandContext(c.ctx, "/bin/sh", "-c", line)
	shell.Stdin = input
	// The thread that traces the program must have no other children, so another goroutine starts the shell.
	run := func() error {
		done := make(chan error)
		go func() { done <- shell.Run() }()
		return <-done
	}
	var out strings.Builder
	var err error
	if c.in.console != nil && c.in.out.sink != nil {
		c.in.Flush()
		shell.Stdin, shell.Stdout, shell.Stderr = cmp.Or(input, io.Reader(os.Stdin)), os.Stdout, os.Stderr
		c.in.console.Lend(func() { err = run() })
	} else {
		shell.Stdout, shell.Stderr = &out, &out
		err = run()
	}
	if err != nil {
		err = fmt.Errorf("the shell command failed: %w", err)
	}
	return &textResult{out.String()}, err
}
