package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/session"
)

// gdbPointCommands are gdb's commands for breakpoints and watchpoints.
func gdbPointCommands() []*command {
	const throws, catches = "breakpoint set --language-exception c++ --on-throw true --on-catch false", "breakpoint set --language-exception c++ --on-throw false --on-catch true"
	return []*command{
		{name: "break", operands: "[LOCATION] [thread N] [if CONDITION]", syntax: verbatim, run: gdbBreak, complete: completeLocation,
			summary: "Set a breakpoint at a location, or at the current instruction.", details: locationHelp},
		{name: "watch", operands: "EXPRESSION [thread N] [if CONDITION]", syntax: verbatim, complete: completeExpression,
			run: gdbWatch("modify"), summary: "Stop when an object's value changes."},
		{name: "rwatch", operands: "EXPRESSION [thread N] [if CONDITION]", syntax: verbatim, complete: completeExpression,
			run: gdbWatch("read"), summary: "Stop when an object is read."},
		{name: "awatch", operands: "EXPRESSION [thread N] [if CONDITION]", syntax: verbatim, complete: completeExpression,
			run: gdbWatch("read_write"), summary: "Stop when an object is read or written."},
		{name: "delete", operands: "[ID...]", run: forAllPoints("delete"),
			summary: "Delete breakpoints; with no ID, all breakpoints and watchpoints."},
		{name: "disable", operands: "[ID...]", run: forAllPoints("disable"),
			summary: "Disable breakpoints; with no ID, all breakpoints and watchpoints."},
		{name: "enable", operands: "[ID...]", run: forAllPoints("enable"),
			summary: "Enable breakpoints; with no ID, all breakpoints and watchpoints."},
		{name: "clear", operands: "[LOCATION]", syntax: verbatim, run: gdbClear, complete: completeLocation,
			summary: "Delete the breakpoints at a line or a function; with none, at the current line."},
		{name: "condition", operands: "ID [CONDITION]", syntax: verbatim, run: gdbCondition, complete: completeExpression,
			summary: "Set a breakpoint's condition, or remove it."},
		{name: "dprintf", operands: `LOCATION, "FORMAT"[, EXPRESSION...]`, syntax: verbatim, run: dprintf, complete: completeLocation,
			summary: "Set a breakpoint that runs 'printf' and goes on. A logpoint ('b LOCATION --log TEXT') is much faster."},
		{name: "save", summary: "Save breakpoints to a file.", subcommands: []*command{alias("breakpoints", "breakpoint write --file")}},
		{name: "commands", operands: "[ID...]", syntax: verbatim, summary: "Run the lines that follow, up to 'end', at each hit; with no ID, of the newest breakpoint or watchpoint.",
			run: func(c *call) (result, error) {
				id, _ := cmdline.Cut(c.operand)
				return c.forward(c.kindOf(id) + " command add " + c.numberOf(c.operand))
			}},
		{name: "ignore", operands: "ID COUNT", summary: "Pass the next hits of a breakpoint or watchpoint.",
			run: func(c *call) (result, error) {
				return c.forward(c.kindOf(c.Words[0]) + " modify --ignore-count " + cmdline.Join(c.Words[1], c.numberOf(c.Words[0])))
			}},
		{name: "catch", summary: "Stop at a C++ exception.", subcommands: []*command{alias("throw", throws), alias("catch", catches)}},
		{name: "tcatch", summary: "Stop at the next C++ exception only.", subcommands: []*command{
			alias("throw", throws+" --one-shot true"), alias("catch", catches+" --one-shot true"),
		}},
		alias("d", "delete"),
	}
}

// kindOf says whether an ID, or "" for the newest, means a "breakpoint" or a "watchpoint". The two
// are numbered apart, so a number means a watchpoint only if no breakpoint has it.
func (c *call) kindOf(id string) string {
	n, _ := strconv.Atoi(id)
	_, noBreakpoint := c.session.Breakpoint(n)
	_, noWatchpoint := c.session.Watchpoint(n)
	if noBreakpoint == nil && noWatchpoint == nil {
		c.in.warn("%d is taken for the breakpoint; the 'watchpoint' commands reach watchpoint %[1]d", n)
	}
	return either(id == "" && c.in.newestIsWatchpoint || noWatchpoint == nil && noBreakpoint != nil, "watchpoint", "breakpoint")
}

// numberOf replaces an ID such as $bpnum by its value, if it has one.
func (c *call) numberOf(id string) string {
	if isPersistentName(id) {
		if n, err := c.address(id); err == nil {
			return strconv.FormatUint(n, 10)
		}
	}
	return id
}

func gdbBreak(c *call) (result, error) {
	if c.abbreviates("breakpoint", "list", "delete", "disable", "enable") {
		return c.forward("breakpoint " + c.operand)
	}
	return setShortBreakpoint(c, "")
}

func gdbWatch(access string) func(*call) (result, error) {
	return func(c *call) (result, error) {
		if c.abbreviates("watchpoint", "list", "delete", "disable", "enable") {
			return c.forward("watchpoint " + c.operand)
		}
		object, condition, _ := cmdline.CutKeyword(c.operand, "if")
		if first, rest := cmdline.Cut(object); first == "-l" || first == "-location" {
			object = rest
		}
		thread := ""
		if before, index, ok := cmdline.CutKeyword(object, "thread"); ok && isDigits(index) {
			object, thread = before, index
		}
		if object == "" {
			return nil, c.command.usageError()
		}
		set, err := c.forward("watchpoint set variable " + cmdline.Join("--watch", access, "--condition", condition, "--", object))
		if err == nil && thread != "" {
			_, _, err = c.in.dispatch(c.ctx, "watchpoint modify --thread-index "+thread)
		}
		return set, err
	}
}

// pointResults is the outcome of one of gdb's commands, in which breakpoints and watchpoints are one kind.
type pointResults struct {
	Breakpoints result `json:"breakpoints,omitempty"`
	Watchpoints result `json:"watchpoints,omitempty"`
}

func (r *pointResults) print(p *printer) {
	for _, part := range []result{r.Breakpoints, r.Watchpoints} {
		if part != nil {
			part.print(p)
		}
	}
}

// forAllPoints applies a subcommand of both "breakpoint" and "watchpoint".
func forAllPoints(verb string) func(*call) (result, error) {
	return func(c *call) (result, error) {
		if len(c.Words) > 0 {
			switch ids := cmdline.Join(c.Words[1:]...); {
			case c.Words[0] == "display":
				return c.forward("target stop-hook " + verb + " " + ids)
			case c.Words[0] == "breakpoints":
				c.Words = c.Words[1:]
			case verb == "enable" && c.Words[0] == "delete":
				return c.forward("breakpoint modify --enable --one-shot true " + ids)
			case verb == "enable" && (c.Words[0] == "once" || c.Words[0] == "count"):
				return nil, errors.New("a breakpoint cannot disable itself but by its commands; 'enable delete' deletes it at its next hit")
			}
		}
		var breakpoints, watchpoints []string
		for _, id := range c.Words {
			if id = c.numberOf(id); c.kindOf(id) == "watchpoint" {
				watchpoints = append(watchpoints, id)
			} else {
				breakpoints = append(breakpoints, id)
			}
		}
		all, watching := len(c.Words) == 0, len(c.session.Watchpoints()) > 0
		r := &pointResults{}
		var err error
		if len(breakpoints) > 0 || all && (!watching || len(c.session.Breakpoints()) > 0) {
			r.Breakpoints, _, err = c.in.dispatch(c.ctx, "breakpoint "+verb+" "+cmdline.Join(breakpoints...))
		}
		if err == nil && (len(watchpoints) > 0 || all && watching) {
			r.Watchpoints, _, err = c.in.dispatch(c.ctx, "watchpoint "+verb+" "+cmdline.Join(watchpoints...))
		}
		return r, err
	}
}

func gdbClear(c *call) (result, error) {
	spec := session.ParseLocation(unquote(c.operand))
	if c.operand == "" || spec.Line != 0 {
		if len(spec.Files) == 0 {
			here, err := c.session.DefaultPosition(c.ctx)
			if err != nil {
				return nil, err
			}
			spec.Files, spec.Line = []string{here.File}, cmp.Or(spec.Line, here.Line)
		}
		return c.forward("breakpoint clear " + cmdline.Join("--file", spec.Files[0], "--line", strconv.Itoa(spec.Line)))
	}
	ids := ""
	for _, b := range c.session.Breakpoints() {
		if len(spec.Names) > 0 && slices.Equal(b.Spec.Names, spec.Names) {
			ids += fmt.Sprint(" ", b.ID)
		}
	}
	if ids == "" {
		return nil, fmt.Errorf("there is no breakpoint at %s", c.operand)
	}
	return c.forward("breakpoint delete" + ids)
}

func gdbCondition(c *call) (result, error) {
	id, condition := cmdline.Cut(c.operand)
	if id == "" {
		return nil, c.command.usageError()
	}
	return c.forward(c.kindOf(id) + " modify " + cmdline.Join("--condition", condition, c.numberOf(id)))
}
