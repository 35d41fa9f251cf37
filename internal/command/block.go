package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/textio"
)

// gdb's define, if, while and commands take the lines up to a matching "end". In a list
// of commands, such a block is one entry, which has its further lines behind line breaks.

const maxBlockLines = 1 << 16

func blockCommands() []*command {
	return []*command{
		{name: "define", operands: "NAME", syntax: verbatim, run: defineCommand,
			summary: "Make a command of the lines that follow, up to 'end'. In them, $arg0 to $arg9 are its arguments, and $argc their number."},
		{name: "document", operands: "NAME", syntax: verbatim, run: documentCommand,
			summary: "Make the lines that follow, up to 'end', the help of a command of yours."},
		{name: "if", operands: "CONDITION", syntax: verbatim, run: runIf, complete: completeExpression,
			summary: "Run the lines that follow, up to 'else' or 'end', if an expression is true; otherwise those after 'else'."},
		{name: "while", operands: "CONDITION", syntax: verbatim, run: runWhile, complete: completeExpression,
			summary: "Run the lines that follow, up to 'end', for as long as an expression is true."},
		{name: "loop_break", run: leaveLoop, summary: "Leave the innermost 'while'."},
		{name: "loop_continue", run: leaveLoop, summary: "Go on with the next round of the innermost 'while'."},
		{name: "python", operands: "[CODE]", syntax: verbatim, run: skipPython, summary: "Fail, and pass over the lines up to 'end': dbg's scripts are Starlark."},
	}
}

func opensBlock(line string) bool {
	first, _ := cmdline.Cut(strings.Replace(line, "(", " ", 1))
	return slices.Contains([]string{"commands", "define", "document", "if", "while"}, first) || strings.TrimSpace(line) == "python"
}

// readBlock gets the commands that follow the call, up to the matching terminator.
func (c *call) readBlock() (commands []string, err error) {
	intro := "Enter commands, one to a line. End with 'end' or 'DONE'."
	var lines []string
	for open := 1; open > 0; open, intro = open-1, "" {
		more, err := c.readLines(intro, endOfCommands, func(line string) (int, []string) { return c.in.Complete(c.ctx, line) })
		if err != nil {
			return nil, err
		}
		for _, line := range more {
			if opensBlock(line) && c.command.name != "document" {
				open++
			}
		}
		if lines = append(append(lines, more...), "end"); open > maxNesting || len(lines) > maxBlockLines {
			return nil, fmt.Errorf("blocks are nested more than %d deep, or have more than %d lines", maxNesting, maxBlockLines)
		}
	}
	if lines = lines[:len(lines)-1]; c.command.name == "document" {
		return lines, nil
	}
	return groupBlocks(lines), nil
}

// groupBlocks drops blank lines, and makes each block one entry.
func groupBlocks(lines []string) (commands []string) {
	var block []string
	depth := 0
	for _, line := range lines {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if block = append(block, line); opensBlock(line) {
			depth++
		} else if line == "end" {
			depth--
		}
		if depth <= 0 {
			commands, block = append(commands, strings.Join(block, "\n")), nil
		}
	}
	return commands
}

// runEntry runs one entry of a list of commands, and reports whether it succeeded.
func (in *Interpreter) runEntry(ctx context.Context, entry string) bool {
	outer := in.script
	defer func() { in.script = outer }()
	in.script = nil
	if first, rest, several := strings.Cut(entry, "\n"); several && opensBlock(first) {
		entry, in.script = first, &script{read: textio.Lines(strings.NewReader(rest))}
	}
	return in.Execute(ctx, entry)
}

// runBlock runs commands up to the first that fails, and that an interrupt falls in.
func (c *call) runBlock(commands []string) error {
	for _, entry := range commands {
		switch {
		case c.in.quitting || c.in.loops.leaving != "":
			return nil
		case !c.in.runEntry(c.ctx, entry):
			return errReported
		case c.ctx.Err() != nil || c.in.interrupted.Load():
			return context.Canceled
		}
	}
	return nil
}

func (in *Interpreter) holds(ctx context.Context, condition string) (bool, error) {
	v, err := in.session.Value(ctx, "!!("+condition+")")
	if err != nil {
		return false, err
	}
	n, err := v.Uint()
	return n != 0, err
}

// branch returns the part of an if's commands that its condition picks.
func (in *Interpreter) branch(ctx context.Context, condition string, commands []string) ([]string, error) {
	holds, err := in.holds(ctx, condition)
	switch at := slices.Index(commands, "else"); {
	case err != nil || at < 0 && !holds:
		return nil, err
	case at < 0:
		return commands, nil
	case holds:
		return commands[:at], nil
	default:
		return commands[at+1:], nil
	}
}

func runIf(c *call) (result, error) {
	commands, err := c.readBlock()
	if err == nil {
		commands, err = c.in.branch(c.ctx, c.operand, commands)
	}
	if err != nil {
		return nil, err
	}
	return nil, c.runBlock(commands)
}

func runWhile(c *call) (result, error) {
	commands, err := c.readBlock()
	loops := &c.in.loops
	loops.depth++
	defer func() { loops.depth, loops.leaving = loops.depth-1, "" }()
	for holds := true; err == nil && holds && !c.in.quitting && loops.leaving != "loop_break"; {
		loops.leaving = ""
		if holds, err = c.in.holds(c.ctx, c.operand); holds {
			err = cmp.Or(c.runBlock(commands), c.ctx.Err())
		}
	}
	return nil, err
}

// loops counts the whiles that are running.
type loops struct {
	depth   int
	leaving string // the command that has ended the present round
}

func leaveLoop(c *call) (result, error) {
	if c.in.loops.depth == 0 {
		return nil, fmt.Errorf("'%s' is in no 'while'", c.command.name)
	}
	c.in.loops.leaving = c.command.name
	return nil, nil
}

// skipPython keeps the Python in a gdb user's init file from being run as commands.
func skipPython(c *call) (result, error) {
	if c.operand == "" && c.in.script != nil {
		c.readLines("", []string{"end"}, nil)
	}
	return nil, errNoPython
}

var errNoPython = errors.New("dbg runs no Python; 'script' and 'command script import' run Starlark")

func defineCommand(c *call) (result, error) {
	body, err := c.readBlock()
	if err = cmp.Or(err, c.in.table.checkNewName(c.operand)); err != nil {
		return nil, err
	}
	if c.operand == "hook-stop" {
		if !slices.ContainsFunc(c.in.hooks.list, func(h *stopHook) bool { return h.Commands[0] == c.operand }) {
			c.in.dispatch(c.ctx, "target stop-hook add --one-liner hook-stop")
		}
	} else if strings.HasPrefix(c.operand, "hook-") || strings.HasPrefix(c.operand, "hookpost-") {
		c.in.warn("'%s' will not run by itself; of gdb's hooks, dbg has only hook-stop", c.operand)
	}
	c.in.table.add(fromUser, &command{name: c.operand, operands: "[ARGS...]", syntax: verbatim, summary: "A command of yours.",
		run: func(c *call) (result, error) {
			commands, err := withArguments(body, cmdline.SplitPartial(c.operand))
			if err != nil {
				return nil, err
			}
			return nil, c.runBlock(commands)
		}})
	return nil, nil
}

// withArguments fills in $argc and $arg0 to $arg9. One that was not given stays, and fails if it is evaluated.
func withArguments(body []string, args []cmdline.Word) (commands []string, err error) {
	pairs, longest := []string{"$argc", strconv.Itoa(len(args))}, 0
	for i, arg := range args[:min(len(args), 10)] {
		pairs, longest = append(pairs, fmt.Sprint("$arg", i), arg.Spelled), max(longest, len(arg.Spelled))
	}
	replacer, size := strings.NewReplacer(pairs...), 0
	for _, entry := range body {
		if size += strings.Count(entry, "$arg") * longest; size > textio.MaxLine/maxNesting {
			return nil, errors.New("the command's arguments make it too long; does it call itself?")
		}
		commands = append(commands, replacer.Replace(entry))
	}
	return commands, nil
}

func documentCommand(c *call) (result, error) {
	lines, err := c.readBlock()
	if err != nil {
		return nil, err
	}
	at, found := c.in.table.search(c.operand)
	if !found || c.in.table.subcommands[at].origin != fromUser {
		return nil, fmt.Errorf("'%s' is not a command of yours", c.operand)
	}
	documented := c.in.table.subcommands[at]
	documented.summary, documented.details, _ = strings.Cut(strings.TrimSpace(strings.Join(lines, "\n")), "\n")
	return nil, nil
}
