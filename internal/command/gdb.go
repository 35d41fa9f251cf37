package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/session"
)

// gdbSpellings are the commands that gdb's users type by habit. Each hands over to one of ours, and prints its shape.
func gdbSpellings() []*command {
	return []*command{
		{name: "break", operands: "[LOCATION] [thread N] [if CONDITION]", syntax: verbatim, run: gdbBreak, complete: completeLocation,
			summary: "Set a breakpoint at a location, or at the current instruction.", details: locationHelp},
		{name: "watch", operands: "EXPRESSION [if CONDITION]", syntax: verbatim, complete: completeExpression,
			run: gdbWatch("modify"), summary: "Stop when an object's value changes."},
		{name: "rwatch", operands: "EXPRESSION [if CONDITION]", syntax: verbatim, complete: completeExpression,
			run: gdbWatch("read"), summary: "Stop when an object is read."},
		{name: "awatch", operands: "EXPRESSION [if CONDITION]", syntax: verbatim, complete: completeExpression,
			run: gdbWatch("read_write"), summary: "Stop when an object is read or written."},
		{name: "delete", operands: "[ID...]", run: forAllPoints("delete"),
			summary: "Delete breakpoints; with no ID, all breakpoints and watchpoints."},
		{name: "disable", operands: "[ID...]", run: forAllPoints("disable"),
			summary: "Disable breakpoints; with no ID, all breakpoints and watchpoints."},
		{name: "enable", operands: "[ID...]", run: forAllPoints("enable"),
			summary: "Enable breakpoints; with no ID, all breakpoints and watchpoints."},
		{name: "clear", operands: "FILE:LINE", run: gdbClear, complete: completeLocation,
			summary: "Delete the breakpoints at a line."},
		{name: "condition", operands: "ID [CONDITION]", syntax: verbatim, run: gdbCondition, complete: completeExpression,
			summary: "Set a breakpoint's condition, or remove it."},
		{name: "catch", summary: "Stop at a C++ exception.", subcommands: []*command{
			alias("throw", "breakpoint set --language-exception c++ --on-throw true --on-catch false"),
			alias("catch", "breakpoint set --language-exception c++ --on-throw false --on-catch true"),
		}},
		{name: "handle", operands: "SIGNAL KEYWORD...", run: gdbHandle,
			summary: "Say what a signal does: stop, nostop, print, noprint, pass, nopass."},
		{name: "until", operands: "LINE", run: gdbUntil, resumes: true, summary: "Run to a line of this function, or until it returns."},
		{name: "ptype", operands: "TYPE|EXPRESSION", syntax: verbatim, complete: completeExpression,
			run:     func(c *call) (result, error) { return describeType(c, true) },
			summary: "Show the definition of a type, or of an expression's type."},
		{name: "whatis", operands: "TYPE|EXPRESSION", syntax: verbatim, complete: completeExpression,
			run:     func(c *call) (result, error) { return describeType(c, false) },
			summary: "Name an expression's type, or what a typedef stands for."},
		{name: "set", operands: "var EXPRESSION", syntax: verbatim, run: gdbSet, complete: completeExpression,
			summary: "Assign to a variable or register. 'set args', 'set env', 'set sysroot' and a few more change settings."},
		{name: "info", summary: "Show things about the program.", subcommands: []*command{
			alias("address", "target modules lookup --name"),
			alias("all-registers", "register read --all"),
			alias("args", "frame variable --no-locals"),
			{name: "breakpoints", run: forAllPoints("list"), operands: "[ID...]", summary: "List the breakpoints and watchpoints."},
			alias("display", "target stop-hook list"),
			alias("frame", "frame info"),
			alias("functions", "target modules lookup --regex --function"),
			alias("line", "source info"),
			alias("locals", "frame variable --no-args"),
			{name: "proc", summary: "Show things about the process.", subcommands: []*command{alias("mappings", "memory region --all")}},
			alias("program", "process status"),
			alias("r", "register read"),
			alias("registers", "register read"),
			alias("sharedlibrary", "target modules list"),
			alias("signals", "process handle"),
			alias("source", "source info"),
			{name: "symbol", operands: "ADDRESS", syntax: verbatim, complete: completeExpression, summary: "Name the symbol at an address.",
				run: func(c *call) (result, error) {
					return c.forward("target modules lookup --address " + cmdline.Join(c.operand))
				}},
			alias("threads", "thread list"),
			alias("variables", "target variable --regex"),
			alias("watchpoints", "watchpoint list"),
		}},
		{name: "save", summary: "Save breakpoints to a file.", subcommands: []*command{alias("breakpoints", "breakpoint write --file")}},
		alias("advance", "until"),
		alias("backtrace", "bt"),
		alias("commands", "breakpoint command add"),
		alias("core-file", "target create --core"),
		alias("d", "delete"),
		alias("i", "info"),
		alias("ignore", "breakpoint modify %1 --ignore-count %2"),
		alias("load", "target modules load --load --set-pc-to-entry"),
		alias("monitor", "process plugin packet monitor"),
		alias("return", "thread return"),
		alias("signal", "process signal"),
		alias("start", "process launch --stop-at-user-entry --"),
		alias("starti", "process launch --stop-at-entry --"),
		alias("where", "bt"),
	}
}

// abbreviates reports whether the call is really the lldb command that its name is a prefix of,
// as in "break set -n f". A function or variable may well be called read or set, so the word
// alone is taken for a subcommand only if it is listed.
func (c *call) abbreviates(group string, alone ...string) bool {
	first, rest := cmdline.Cut(c.operand)
	g, _ := c.in.table.subcommand(group)
	if first == "" || len(g.matches(first)) != 1 {
		return false
	}
	if rest == "" {
		return slices.Contains(alone, first)
	}
	second, _ := cmdline.Cut(rest)
	return second != "if" && second != "thread" && !strings.ContainsAny(second[:1], "=+*/%&|^<>([") && second != "-" && second != "-="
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
		if object == "" {
			return nil, c.command.usageError()
		}
		return c.forward("watchpoint set variable " + cmdline.Join("--watch", access, "--condition", condition, "--", object))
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

// forAllPoints applies a subcommand of both "breakpoint" and "watchpoint". The two are
// numbered apart, so a number means a watchpoint only if no breakpoint has it.
func forAllPoints(verb string) func(*call) (result, error) {
	return func(c *call) (result, error) {
		var breakpoints, watchpoints []string
		for _, id := range c.Words {
			n, _ := strconv.Atoi(id)
			_, noBreakpoint := c.session.Breakpoint(n)
			if _, err := c.session.Watchpoint(n); err == nil && noBreakpoint != nil {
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
	at, ok := session.ParsePosition(c.Words[0])
	if !ok {
		return nil, c.command.usageError()
	}
	return c.forward("breakpoint clear " + cmdline.Join("--file", at.File, "--line", strconv.Itoa(at.Line)))
}

func gdbCondition(c *call) (result, error) {
	id, condition := cmdline.Cut(c.operand)
	if id == "" {
		return nil, c.command.usageError()
	}
	return c.forward("breakpoint modify " + cmdline.Join("--condition", condition, id))
}

func gdbUntil(c *call) (result, error) {
	if at, ok := session.ParsePosition(c.Words[0]); ok {
		return c.forward("thread until " + strconv.Itoa(at.Line))
	}
	if address, ok := strings.CutPrefix(c.Words[0], "*"); ok {
		return c.forward("thread until --address " + cmdline.Join(address))
	}
	return c.forward("thread until " + cmdline.Join(c.Words[0]))
}

func gdbHandle(c *call) (result, error) {
	keywords := map[string]string{
		"stop": "--stop true --notify true", "nostop": "--stop false",
		"print": "--notify true", "noprint": "--notify false --stop false",
		"pass": "--pass true", "noignore": "--pass true", "nopass": "--pass false", "ignore": "--pass false",
	}
	line := "process handle"
	for _, word := range c.Words {
		if options, ok := keywords[word]; ok {
			line += " " + options
		} else {
			line += " " + cmdline.Join(word)
		}
	}
	return c.forward(line)
}

// gdbSettings gives our command for each "set NAME" that has one. Those that
// ask for what dbg does anyway map to nothing, so that old scripts still run.
var gdbSettings = []struct{ name, ours string }{
	{"args", "settings set target.run-args"},
	{"confirm", ""},
	{"debug-file-directory", "settings set target.debug-file-search-paths"},
	{"disable-randomization", "settings set target.disable-aslr"},
	{"env", "settings append target.env-vars"},
	{"environment", "settings append target.env-vars"},
	{"follow-fork-mode", "settings set target.process.follow-fork-mode"},
	{"print elements", "settings set target.max-children-count"},
	{"solib-search-path", "settings set target.exec-search-paths"},
	{"substitute-path", "settings append target.source-map"},
	{"sysroot", "settings set target.sysroot"},
	{"breakpoint pending", ""},
	{"height", ""},
	{"pagination", ""},
	{"print object", ""},
	{"print pretty", ""},
	{"width", ""},
}

func gdbSet(c *call) (result, error) {
	first, rest := cmdline.Cut(c.operand)
	if first == "var" || first == "variable" {
		return assign(c, rest)
	}
	for _, s := range gdbSettings {
		value, ok := strings.CutPrefix(c.operand+" ", s.name+" ")
		switch {
		case !ok || strings.HasPrefix(value, "="):
		case s.ours == "":
			return nil, nil
		default:
			return c.forward(s.ours + " " + strings.Replace(value, "unlimited", "2147483647", 1))
		}
	}
	if c.abbreviates("settings", "show", "list") {
		return c.forward("settings " + c.operand)
	}
	if !strings.Contains(c.operand, "=") && !strings.Contains(c.operand, "++") && !strings.Contains(c.operand, "--") {
		return nil, fmt.Errorf("'set %s' is neither an assignment nor a setting that dbg has; see 'settings list'", c.operand)
	}
	return assign(c, c.operand)
}
