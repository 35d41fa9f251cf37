package command

import (
	"cmp"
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
		{name: "clear", operands: "[LOCATION]", syntax: verbatim, run: gdbClear, complete: completeLocation,
			summary: "Delete the breakpoints at a line or a function; with none, at the current line."},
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
		{name: "show", operands: "[SETTING]", syntax: verbatim, run: gdbShow, summary: "Show a setting, by gdb's name for it or by dbg's."},
		{name: "unset", summary: "Take something from the program's environment.", subcommands: []*command{
			{name: "environment", operands: "NAME...", run: gdbUnsetEnvironment, summary: "Launch the program without these variables."},
		}},
		{name: "printf", operands: `"FORMAT"[, EXPRESSION...]`, syntax: verbatim, run: printf, complete: completeExpression,
			summary: "Print values in the formats of C's printf. dbg does the printing, so it works on a core file too."},
		{name: "dprintf", operands: `LOCATION, "FORMAT"[, EXPRESSION...]`, syntax: verbatim, run: dprintf, complete: completeLocation,
			summary: "Set a breakpoint that runs 'printf' and goes on. A logpoint ('b LOCATION --log TEXT') is much faster."},
		{name: "echo", operands: "TEXT", syntax: verbatim, run: echo, summary: "Print text, with C's escapes and no newline of its own."},
		{name: "output", operands: "EXPRESSION", syntax: verbatim, run: output, takesSuffix: true, complete: completeExpression,
			summary: "Print a value alone, with no newline, and do not keep it."},
		{name: "dump", operands: "[binary] memory PATH START END", run: gdbDump, complete: completePath, summary: "Write a range of memory to a file."},
		{name: "info", summary: "Show things about the program.", subcommands: []*command{
			alias("address", "target modules lookup --name"),
			alias("all-registers", "register read --all"),
			alias("args", "frame variable --no-locals"),
			{name: "breakpoints", run: forAllPoints("list"), operands: "[ID...]", summary: "List the breakpoints and watchpoints."},
			alias("display", "target stop-hook list"),
			alias("frame", "frame info"),
			alias("functions", "target modules lookup --regex --function"),
			alias("inferiors", "target list"),
			{name: "line", operands: "[LOCATION]", syntax: verbatim, run: gdbInfoLine, complete: completeLocation, summary: "Show where the code of a line is."},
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
		alias("gcore", "process save-core"),
		alias("generate-core-file", "process save-core"),
		alias("i", "info"),
		alias("ignore", "breakpoint modify %1 --ignore-count %2"),
		alias("load", "target modules load --load --set-pc-to-entry"),
		alias("monitor", "process plugin packet monitor"),
		alias("return", "thread return"),
		alias("signal", "process signal"),
		alias("start", "process launch --stop-at-user-entry --redirect --"),
		alias("starti", "process launch --stop-at-entry --redirect --"),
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
		if len(c.Words) > 0 && c.Words[0] == "display" {
			return c.forward("target stop-hook " + verb + " " + cmdline.Join(c.Words[1:]...))
		}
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

func gdbInfoLine(c *call) (result, error) {
	if c.operand == "" {
		return c.forward("source info")
	}
	where, err := c.locationOptions(c.operand)
	if err != nil {
		return nil, err
	}
	switch where[0] {
	case "--address":
		return c.forward("source info " + cmdline.Join(where...))
	case "--line":
		here, err := c.session.DefaultPosition(c.ctx)
		if err != nil {
			return nil, err
		}
		where = append(where, "--file", here.File)
	}
	return c.forward("target modules lookup " + cmdline.Join(withoutColumn(where)...))
}

func gdbDump(c *call) (result, error) {
	if kind := strings.Join(c.Words[:len(c.Words)-3], " "); kind != "memory" && kind != "binary memory" {
		return nil, c.command.usageError()
	}
	return c.forward("memory read --binary --outfile " + cmdline.Join(c.Words[len(c.Words)-3:]...))
}

// notOffered says what to do in place of the commands of gdb and lldb that dbg lacks.
var notOffered = map[string]string{
	"cd":        "'set cwd DIR' chooses the program's folder",
	"directory": "'set substitute-path OLD NEW' says where sources have moved",
	"gui":       "use an editor with 'dbg dap'",
	"hbreak":    "use 'break'",
	"layout":    "use an editor with 'dbg dap'",
	"python":    "'script' runs Starlark",
	"record":    "it cannot run a program backwards",
	"skip":      "'step' passes through the functions that match the setting target.process.thread.step-avoid-regexp",
	"tui":       "use an editor with 'dbg dap'",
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
