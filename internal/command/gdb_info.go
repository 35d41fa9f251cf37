package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/program"
)

func gdbInfoCommand() *command {
	return &command{name: "info", summary: "Show things about the program.", subcommands: []*command{
		{name: "breakpoints", run: forAllPoints("list"), operands: "[ID...]", summary: "List the breakpoints and watchpoints."},
		{name: "frame", run: gdbInfoFrame, summary: "Show the selected frame, with its place on the stack and its caller."},
		{name: "line", operands: "[LOCATION]", syntax: verbatim, run: gdbInfoLine, complete: completeLocation, summary: "Show where the code of a line is."},
		{name: "macro", operands: "NAME", run: gdbInfoMacro, summary: "Show a macro's definition at the selected frame's line. It takes -g3."},
		{name: "proc", run: listTarget, summary: "Show the process.", subcommands: []*command{alias("mappings", "memory region --all")}},
		{name: "sharedlibrary", operands: "[REGEX]", run: gdbInfoLibraries, summary: "List the modules, or those whose paths match."},
		{name: "sources", operands: "[REGEX]", summary: "List the source files.",
			run: listNames(func(c *call) []string { return c.session.Program().SourceFiles() })},
		{name: "symbol", operands: "ADDRESS", syntax: verbatim, complete: completeExpression, summary: "Name the symbol at an address.",
			run: func(c *call) (result, error) {
				return c.forward("target modules lookup --address " + cmdline.Join(c.operand))
			}},
		{name: "types", operands: "[REGEX]", summary: "List the names of types.",
			run: listNames(func(c *call) []string { return c.session.Program().Complete(c.ctx, "", program.WantType, maxItems) })},
		{name: "functions", operands: "[REGEX]", summary: "List the functions.",
			run: func(c *call) (result, error) {
				return c.forward("target modules lookup --regex --function " + cmdline.Join(append(c.Words, ".")[0]))
			}},
		alias("address", "target modules lookup --name"),
		alias("all-registers", "register read --flag-names --all"),
		alias("args", "frame variable --no-locals"),
		alias("display", "target stop-hook list"),
		alias("f", "info frame"),
		alias("files", "target modules dump sections"),
		alias("float", "register read --set 1"),
		alias("handle", "process handle"),
		alias("inferiors", "target list"),
		alias("locals", "frame variable --no-args"),
		alias("program", "process status"),
		alias("r", "register read --flag-names"),
		alias("registers", "register read --flag-names"),
		alias("s", "bt"),
		alias("scope", "target modules lookup --verbose --address"),
		alias("signals", "process handle"),
		alias("skip", "settings show target.process.thread.step-avoid-regexp"),
		alias("source", "source info"),
		alias("stack", "bt"),
		alias("target", "target modules dump sections"),
		alias("threads", "thread list"),
		alias("variables", "target variable --regex"),
		alias("vector", "register read --set 2"),
		alias("watchpoints", "watchpoint list"),
	}}
}

type frameDetails struct {
	frameInfo
	CFA    address    `json:"cfa,omitempty"`
	Caller *frameInfo `json:"caller,omitempty"`
}

func gdbInfoFrame(c *call) (result, error) {
	f, err := c.session.Frame()
	if err != nil {
		return nil, err
	}
	details := &frameDetails{frameInfo: c.in.describeFrame(f)}
	if cfa, err := f.CFA(); err == nil && !f.TailCaller {
		details.CFA = address(cfa)
	}
	if caller, err := f.Thread.Frame(f.Index + 1); err == nil {
		details.Caller = new(c.in.describeFrame(caller))
	}
	return details, nil
}

func (d *frameDetails) print(p *printer) {
	if d.frameInfo.print(p); d.CFA != 0 {
		p.linef("  frame address (CFA): 0x%016x", d.CFA)
	}
	if d.Caller != nil {
		p.text("  returns to: ")
		d.Caller.printCall(p)
		p.endLine()
	}
}

func gdbInfoLine(c *call) (result, error) {
	location := c.operand
	if f, err := c.session.Frame(); err == nil && location == "" {
		location = fmt.Sprintf("%#x", f.Scope.PC)
	}
	sites, err := c.sitesAt(location, "--skip-prologue", "false")
	if err != nil {
		return nil, err
	}
	if len(sites) > 1 {
		c.in.warn("this is the first of %d places", len(sites))
	}
	c.session.SetLastAddress(sites[0].Address)
	info, err := lineAt(c.session.Program(), sites[0].Address)
	if err != nil {
		return nil, err
	}
	return gdbLineInfo{info}, nil
}

type gdbLineInfo struct{ *lineInfo }

func (l gdbLineInfo) print(p *printer) {
	p.printf("[0x%016x-0x%016x): ", l.Start, l.End)
	l.place.print(p)
	p.endLine()
}

func gdbInfoLibraries(c *call) (result, error) {
	pattern, err := compileRegexp(strings.Join(c.Words, ""))
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, m := range c.session.Program().Modules() {
		if len(c.Words) > 0 && pattern.MatchString(m.Path) {
			paths = append(paths, m.Path)
		}
	}
	if len(c.Words) > 0 && paths == nil {
		return nil, fmt.Errorf("no module's path matches '%s'", pattern)
	}
	return c.forward("target modules list " + cmdline.Join(paths...))
}

func gdbInfoMacro(c *call) (result, error) {
	f, err := c.session.Frame()
	if err != nil {
		return nil, err
	}
	name := c.Words[0]
	macro, ok := f.Scope.Macro(name)
	if !ok {
		return nil, fmt.Errorf("the debug information has no macro '%s' here; it records macros only with -g3", name)
	}
	if macro.Function {
		name += "(" + strings.Join(macro.Params, ", ") + ")"
	}
	return &textResult{"#define " + name + " " + macro.Body}, nil
}

type nameList struct {
	Names []string `json:"names"`
}

// listNames makes a command that lists the names that match its operand.
func listNames(all func(*call) []string) func(*call) (result, error) {
	return func(c *call) (result, error) {
		pattern, err := compileRegexp(strings.Join(c.Words, ""))
		if err != nil {
			return nil, err
		}
		names := slices.DeleteFunc(append([]string{}, all(c)...), func(name string) bool { return !pattern.MatchString(name) })
		return &nameList{names}, c.ctx.Err()
	}
}

func (l *nameList) print(p *printer) {
	if len(l.Names) == 0 {
		p.line("Nothing matches.")
	}
	for _, name := range l.Names {
		p.name(name)
		p.endLine()
	}
}
