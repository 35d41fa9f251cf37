package command

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
)

// shorthands are LLDB's aliases, and its commands that rewrite their arguments for a longer one.
func shorthands() []*command {
	return []*command{
		{name: "b", operands: "[LOCATION] [if CONDITION]", syntax: verbatim, run: shortBreak, complete: completeLocation,
			summary: "Set a breakpoint at a location; with none, list the breakpoints.",
			details: locationHelp + " Options are those of 'breakpoint set'.\n    b demo.c:20 if count > 3"},
		{name: "tbreak", operands: "[LOCATION] [if CONDITION]", syntax: verbatim, complete: completeLocation,
			run:     func(c *call) (result, error) { return setShortBreakpoint(c, "--one-shot true") },
			summary: "Set a breakpoint that is deleted when it is hit.", details: locationHelp},
		{name: "bt", operands: "[N|-N|all|unique|full]", syntax: verbatim, run: shortBacktrace, complete: oneOf("all", "unique", "full"),
			summary: "Show the stack: all of it, N innermost or outermost frames, every thread's, or with local variables."},
		{name: "up", operands: "[N]", repeats: true, run: func(c *call) (result, error) { return moveFrames(c, 1) },
			summary: "Select the caller of the current frame, or the Nth."},
		{name: "down", operands: "[N]", repeats: true, run: func(c *call) (result, error) { return moveFrames(c, -1) },
			summary: "Select the frame that the current one called, or the Nth."},
		{name: "list", operands: "[WHERE]", syntax: verbatim, run: shortList, complete: completeLocation,
			summary: "Show source: from LINE, FILE:LINE, FUNCTION or 0xADDRESS; FIRST,LAST; more with nothing; backwards with '-'."},
		{name: "jump", operands: "LOCATION", run: shortJump,
			summary: "Move the program counter to LINE, FILE:LINE, +N, -N or *ADDRESS, without running."},
		{name: "attach", operands: "PID|NAME", syntax: verbatim, run: shortAttach, summary: "Attach to a process."},
		{name: "x", operands: "[ADDRESS]", syntax: verbatim, run: examine, takesSuffix: true, complete: completeExpression,
			summary: "Show memory. 'x/4gx' gives a count, a size (b h w g) and a format (x d u o t c s f a i)."},
		{name: "display", operands: "[EXPRESSION]", syntax: verbatim, run: display, takesSuffix: true, complete: completeExpression,
			summary: "Print an expression now, and at every stop where its names are in scope."},
		{name: "env", operands: "[NAME=VALUE...]", syntax: verbatim, run: shortEnvironment,
			summary: "Show or set the variables that are added to the program's environment."},
		{name: "parray", operands: "COUNT EXPRESSION", syntax: verbatim, run: printArray, complete: completeExpression,
			summary: "Print a pointer as an array of COUNT elements."},
		alias("c", "process continue"),
		alias("call", "expression --"),
		alias("continue", "process continue"),
		alias("detach", "process detach"),
		alias("di", "disassemble"),
		alias("dis", "disassemble"),
		alias("dwim-print", "expression"),
		alias("e", "expression"),
		alias("exit", "quit"),
		alias("f", "frame select"),
		alias("file", "target create"),
		alias("finish", "thread step-out"),
		alias("h", "help"),
		alias("history", "command history"),
		alias("image", "target modules"),
		alias("j", "jump"),
		alias("kill", "process kill"),
		alias("l", "list"),
		stepAlias("n", "thread step-over"),
		stepAlias("next", "thread step-over"),
		stepAlias("nexti", "thread step-inst-over"),
		stepAlias("ni", "thread step-inst-over"),
		alias("p", "expression --"),
		alias("po", "expression --"),
		alias("poarray", "parray"),
		alias("print", "expression --"),
		alias("q", "quit"),
		alias("r", "process launch --redirect --"),
		alias("rbreak", "breakpoint set --func-regex"),
		alias("re", "register"),
		alias("run", "process launch --redirect --"),
		stepAlias("s", "thread step-in"),
		alias("shell", "platform shell"),
		stepAlias("si", "thread step-inst"),
		alias("sif", "thread step-in --step-in-target"),
		stepAlias("step", "thread step-in"),
		stepAlias("stepi", "thread step-inst"),
		alias("t", "thread"),
		alias("undisplay", "target stop-hook delete"),
		alias("v", "frame variable"),
		alias("var", "frame variable"),
		alias("vo", "frame variable"),
	}
}

// stepAlias is an alias in which a number is a count, as in gdb, and not a thread's index.
func stepAlias(name, long string) *command {
	return &command{name: name, operands: "[N]", syntax: verbatim, repeats: true, resumes: true,
		summary: "Short for '" + long + "', N times.",
		run: func(c *call) (result, error) {
			if isDigits(c.operand) {
				return c.forward(long + " --count " + c.operand)
			}
			return c.forward(long + " " + c.operand)
		}}
}

func shortBreak(c *call) (result, error) {
	if c.operand == "" {
		return c.forward("breakpoint list")
	}
	return setShortBreakpoint(c, "")
}

// setShortBreakpoint takes "LOCATION [OPTIONS] [thread N] [if CONDITION]".
func setShortBreakpoint(c *call, options string) (result, error) {
	location, condition, conditional := cmdline.CutKeyword(c.operand, "if")
	if at := strings.Index(location, " if("); !conditional && at >= 0 {
		location, condition, conditional = location[:at], location[at+len(" if"):], true
	}
	if conditional {
		if condition == "" {
			return nil, errors.New("'if' needs a condition after it")
		}
		options += " --condition " + cmdline.Join(condition)
	}
	if before, thread, ok := cmdline.CutKeyword(location, "thread"); ok && isDigits(thread) {
		location, options = before, options+" --thread-index "+thread
	}
	if strings.HasPrefix(location, "-") {
		respelled := strings.NewReplacer(" -source ", " --file ", " -line ", " --line ", " -function ", " --name ")
		location = strings.TrimSpace(respelled.Replace(" " + strings.TrimPrefix(location, "-qualified "))) // gdb's explicit locations
	}
	for _, w := range cmdline.SplitPartial(location) {
		if cmdline.IsOption(w) && w.Text != "->" {
			location, options = strings.TrimSpace(location[:w.Start]), location[w.Start:]+" "+options
			if location == "" {
				return c.forward("breakpoint set " + options)
			}
			break
		}
	}
	if location == "" {
		location = "*$pc"
	}
	where, err := c.locationOptions(location)
	if err != nil {
		return nil, err
	}
	return c.forward("breakpoint set " + cmdline.Join(where...) + " " + options)
}

func shortBacktrace(c *call) (result, error) {
	return c.forward("thread backtrace " + backtraceOptions(c.operand))
}

// backtraceOptions rewrites the arguments of bt for "thread backtrace".
func backtraceOptions(text string) string {
	line, words := "", strings.Fields(text)
	for i, word := range words {
		isValue := i > 0 && strings.HasPrefix(words[i-1], "-") && words[i-1] != "-full" && words[i-1] != "-no-filters"
		switch {
		case word == "full" || word == "-full":
			word = "--locals"
		case word == "no-filters" || word == "-no-filters":
			continue
		case isValue:
		case isDigits(word):
			word = "--count " + word
		case isOffset(word):
			word = "--start " + word
		}
		line += " " + word
	}
	return line
}

func moveFrames(c *call, direction int) (result, error) {
	n := 1
	if len(c.Words) > 0 {
		var err error
		if n, err = strconv.Atoi(c.Words[0]); err != nil {
			return nil, fmt.Errorf("'%s' is not a number of frames", c.Words[0])
		}
	}
	return c.forward("frame select --relative " + strconv.Itoa(direction*n))
}

func shortList(c *call) (result, error) {
	where, options := c.operand, ""
	if last, ok := strings.CutPrefix(where, ","); ok {
		end, _ := strconv.Atoi(strings.TrimSpace(last))
		where = fmt.Sprint(max(1, end-c.session.Settings().ListSize+1), where)
	}
	where = strings.TrimSuffix(where, ",")
	if before, last, ok := strings.Cut(where, ","); ok && isDigits(strings.TrimSpace(last)) {
		where = strings.TrimSpace(before)
		first, _ := strconv.Atoi(where[strings.LastIndexByte(where, ':')+1:])
		end, _ := strconv.Atoi(strings.TrimSpace(last))
		options = " --count " + strconv.Itoa(max(end-first+1, 1))
	}
	switch {
	case where == "-":
		return c.forward("source list --reverse")
	case isOffset(where) && where[0] == '-':
		return c.forward("source list --reverse --count " + where[1:])
	case where == "" || where[0] == '-':
		return c.forward("source list " + where)
	case where == "+":
		return c.forward("source list")
	}
	if main := c.session.Program().Main(); main != nil && strings.Contains(where, ".") && len(main.FindSources(unquote(where))) > 0 {
		return c.forward("source list --file " + where)
	}
	location, err := c.locationOptions(where)
	if err != nil {
		return nil, err
	}
	return c.forward("source list " + cmdline.Join(withoutColumn(location)...) + options)
}

func shortJump(c *call) (result, error) {
	if isOffset(c.Words[0]) {
		return c.forward("thread jump --by " + c.Words[0])
	}
	location, err := c.locationOptions(c.Words[0])
	if err != nil {
		return nil, err
	}
	if location[0] == "--name" {
		location[0] = "--address"
	}
	return c.forward("thread jump " + cmdline.Join(withoutColumn(location)...))
}

func shortAttach(c *call) (result, error) {
	switch {
	case isDigits(c.operand):
		return c.forward("process attach --pid " + c.operand)
	case strings.HasPrefix(c.operand, "-"):
		return c.forward("process attach " + c.operand)
	}
	return c.forward("process attach --name " + c.operand)
}

// startAndEnd matches two operands that could each stand alone.
var startAndEnd = lazyRegexp(`^[^ ]*\w[\])]* +[\w$&][^ ]*$`)

// examine is "memory read", but as in gdb its address may be an expression with spaces in it.
func examine(c *call) (result, error) {
	line := "memory read "
	if c.suffix != "" {
		line += "--gdb-format " + cmdline.Join(c.suffix) + " "
	}
	if c.operand == "" || strings.Contains(" "+c.operand, " -") && !strings.Contains(c.operand, " - ") ||
		c.operand[0] == '`' || c.operand[0] != '(' && startAndEnd().MatchString(c.operand) {
		return c.forward(line + c.operand)
	}
	return c.forward(line + "-- " + cmdline.Join(c.operand))
}

func shortEnvironment(c *call) (result, error) {
	if c.operand == "" {
		return c.forward("settings show target.env-vars")
	}
	return c.forward("settings append target.env-vars " + c.operand)
}

func printArray(c *call) (result, error) {
	count, expression := cmdline.Cut(c.operand)
	if expression == "" {
		return nil, c.command.usageError()
	}
	return c.forward("expression --element-count " + cmdline.Join(count) + " -- " + expression)
}
