package command

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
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
			importCommand(),
			{name: "unalias", operands: "NAME", run: removeAlias, complete: completeCommand,
				summary: "Remove an alias, or one of the shorthands."},
			{name: "history", run: showHistory, summary: "List the commands typed in this session.",
				details: "'!!' repeats the last, '!N' number N, and '!-N' the Nth from the end.",
				options: []option{countOption('c', "count", "List only the last N.")}},
		}},
		scriptCommand(),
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
		var err error
		if status, err = strconv.Atoi(c.Words[0]); err != nil {
			return nil, fmt.Errorf("'%s' is not an exit status", c.Words[0])
		}
	}
	if c.mayEndProcess() {
		c.in.quitting, c.in.exitStatus = true, status
	}
	return nil, nil
}

// checkNewName refuses a name for a user's command that could not be typed, or that would hide one of dbg's own.
func (root *command) checkNewName(name string) error {
	if name == "" || strings.ContainsAny(name, " \t/\"'`\\") || strings.ContainsAny(name[:1], "-#!") {
		return fmt.Errorf("'%s' cannot be the name of a command", name)
	}
	if at, found := root.search(name); found && root.subcommands[at].origin == builtin {
		return fmt.Errorf("'%s' is one of dbg's own commands; choose another name", name)
	}
	return nil
}

func defineAlias(c *call) (result, error) {
	name, expansion := cmdline.Cut(c.operand)
	if expansion == "" {
		return nil, c.command.usageError()
	}
	table := c.in.table
	if err := table.checkNewName(name); err != nil {
		return nil, err
	}
	target, rest, suffix, err := table.resolve(expansion)
	if err != nil && !strings.Contains(expansion, "%") {
		return nil, err
	}
	if err == nil {
		// Spelled in full, the expansion keeps its meaning whatever is defined later.
		if target.path == name {
			return nil, fmt.Errorf("the alias '%s' would lead back to itself", name)
		}
		if suffix == "" {
			expansion = strings.TrimSpace(target.path + " " + rest)
		}
	}
	a := alias(name, expansion)
	if c.Has("help") {
		a.summary = c.Text("help")
	}
	a.details = c.Text("long-help")
	table.add(fromUser, a)
	return nil, nil
}

func removeAlias(c *call) (result, error) {
	table := c.in.table
	at, found := table.search(c.Words[0])
	switch {
	case !found:
		return nil, fmt.Errorf("'%s' is not an alias", c.Words[0])
	case table.subcommands[at].origin == builtin:
		return nil, fmt.Errorf("'%s' is one of dbg's own commands, not an alias", c.Words[0])
	}
	table.subcommands = slices.Delete(table.subcommands, at, at+1)
	return nil, nil
}

// A textResult is output that has no structure that dbg knows of.
type textResult struct {
	Text string `json:"text"`
}

func (r *textResult) print(p *printer) {
	if r.Text != "" {
		p.line(strings.TrimSuffix(r.Text, "\n"))
	}
}

func runShell(c *call) (result, error) {
	shell := exec.CommandContext(c.ctx, "/bin/sh", "-c", strings.TrimPrefix(c.operand, "-- "))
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
		shell.Stdin, shell.Stdout, shell.Stderr = os.Stdin, os.Stdout, os.Stderr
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

type historyResult struct {
	First    int      `json:"first"`
	Commands []string `json:"commands"`
}

func showHistory(c *call) (result, error) {
	history := c.in.history
	first := max(0, len(history)-c.Int("count", len(history)))
	return &historyResult{first, history[first:]}, nil
}

func (r *historyResult) print(p *printer) {
	for i, line := range r.Commands {
		p.linef("%4d: %s", r.First+i, line)
	}
}

// isRecall reports whether a line is "!!", "!N" or "!-N". After any other "!" comes a shell command, as in gdb.
func isRecall(line string) bool {
	return line == "!!" || line[0] == '!' && (isDigits(line[1:]) || isOffset(line[1:]))
}

// recall returns the earlier command that such a line means.
func (in *Interpreter) recall(line string) (string, error) {
	n, _ := strconv.Atoi(strings.Replace(line[1:], "!", "-1", 1))
	if n < 0 {
		n += len(in.history)
	}
	if n < 0 || n >= len(in.history) {
		return "", fmt.Errorf("there is no command %s in the history", line)
	}
	return in.history[n], nil
}
