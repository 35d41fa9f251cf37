package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/process"
)

// stopOptions are those that say when a breakpoint stops, and what it does then.
var stopOptions = slices.Concat([]option{
	textOption('c', "condition", "EXPRESSION", "Stop only where this is true. Empty removes it."),
	countOption('i', "ignore-count", "Pass this many hits before stopping."),
	boolOption('o', "one-shot", "Delete it at its first stop."),
	boolOption('G', "auto-continue", "Go on after its commands have run."),
	textOption('C', "command", "COMMAND", "Run this at each hit. May be repeated."),
	textOption(0, "log", "TEXT", "Print this with each {expression} filled in, and go on. Empty removes it."),
	flag('d', "disable", "Disable it."),
}, threadFilterOptions)

func breakpointCommand() *command {
	return &command{name: "breakpoint", summary: "Stop the program at places in its code.", subcommands: []*command{
		{name: "set", run: setBreakpoint, summary: "Set a breakpoint. One that matches nothing waits for a library that does.",
			details: "Conditions and log texts are compiled into the program where that is possible, and then cost nanoseconds.\n" +
				"    breakpoint set -f demo.c -l 20 -c 'n > 3 && strcmp(s, \"x\") == 0'\n" +
				"    breakpoint set -n parse --log 'i={i} name={p->name}'",
			options: slices.Concat([]option{
				textOption('n', "name", "FUNCTION", "At the functions of this name, qualified in part or in full. May be repeated."),
				textOption('F', "fullname", "FUNCTION", "The same as --name."),
				textOption('M', "method", "FUNCTION", "The same as --name."),
				textOption('b', "basename", "FUNCTION", "The same as --name."),
				textOption('r', "func-regex", "REGEX", "At the functions whose names match."),
				countOption('l', "line", "At this line of --file, or of the current file."),
				textOption('y', "joint-specifier", "FILE:LINE[:COLUMN]", "At this place in the source."),
				textOption('p', "source-pattern-regexp", "REGEX", "At the lines of --file, or of the current file, that match."),
				textOption('X', "source-regexp-function", "FUNCTION", "Only those of the lines that are in this function. May be repeated."),
				countOption('u', "column", "At the line's first code from this column on."),
				textOption('a', "address", "ADDRESS", "At this address; with one --shlib, an address in that file."),
				textOption('E', "language-exception", "LANGUAGE", "At exceptions. The language is c++."),
				boolOption('w', "on-throw", "Stop where one is thrown. Default: true."),
				boolOption('h', "on-catch", "Stop where one is caught. Default: false."),
				textOption('f', "file", "FILE", "The source file to look in. May be repeated."),
				flag('A', "all-files", "Look for --source-pattern-regexp in all of the executable's sources."),
				textOption('s', "shlib", "MODULE", "The module to look in. May be repeated."),
				boolOption('K', "skip-prologue", "Stop behind a function's prologue. Default: true."),
				boolOption('m', "move-to-nearest-code", "If the line has no code, take the next that has. Default: true."),
				textOption('N', "breakpoint-name", "NAME", "Give it a name, which serves as an ID. May be repeated."),
			}, stopOptions)},
		{name: "modify", operands: "[ID...]", run: modifyBreakpoints, complete: completeBreakpoint,
			summary: "Change the options of breakpoints; with no ID, of the newest.", details: breakpointIDHelp,
			options: append(slices.Clip(stopOptions), flag('e', "enable", "Enable it."))},
		{name: "list", operands: "[ID...]", run: listBreakpoints, complete: completeBreakpoint,
			summary: "List breakpoints, with their locations, hit counts and where each condition is evaluated.",
			options: []option{
				flag('b', "brief", "Show one line for each."),
				flag('f', "full", "Show the locations too. This is the default."),
				flag('v', "verbose", "The same as --full."),
			}},
		{name: "delete", operands: "[ID...]", run: deleteBreakpoints, complete: completeBreakpoint,
			summary: "Delete breakpoints; with no ID, all of them. A location is disabled instead.", details: breakpointIDHelp,
			options: []option{flag('f', "force", "Do not ask before deleting all."), flag('d', "disabled", "Delete those that are disabled.")}},
		{name: "enable", operands: "[ID...]", complete: completeBreakpoint, run: func(c *call) (result, error) { return enableBreakpoints(c, true) },
			summary: "Enable breakpoints or locations; with no ID, all breakpoints.", details: breakpointIDHelp},
		{name: "disable", operands: "[ID...]", complete: completeBreakpoint, run: func(c *call) (result, error) { return enableBreakpoints(c, false) },
			summary: "Disable breakpoints or locations; with no ID, all breakpoints.", details: breakpointIDHelp},
		{name: "clear", run: clearBreakpoints, summary: "Delete the breakpoints at a line.",
			options: []option{textOption('f', "file", "FILE", "The source file."), countOption('l', "line", "The line.")}},
		hitCommandsCommand("breakpoint", breakpointCommandLists),
		breakpointNameCommand(),
		writeBreakpointsCommand(),
		readBreakpointsCommand(),
	}}
}

func (c *call) breakpointSpec() (spec session.Spec, err error) {
	spec = session.Spec{
		Names: slices.Concat(c.All("name"), c.All("fullname"), c.All("method"), c.All("basename")),
		Files: c.All("file"), Modules: c.All("shlib"), Line: c.Int("line", 0), Column: c.Int("column", 0),
		FunctionRegex: c.Text("func-regex"), SourceRegex: c.Text("source-pattern-regexp"),
		SkipPrologue: c.optionalBool("skip-prologue"), MoveToNearestCode: c.optionalBool("move-to-nearest-code"),
	}
	for i, file := range spec.Files {
		spec.Files[i] = expandHome(file)
	}
	if c.Has("all-files") {
		spec.Files = slices.DeleteFunc(slices.Clone(c.session.Program().SourceFiles()), func(file string) bool {
			_, err := c.session.Source(file, c.session.Program().Main())
			return err != nil
		})
	}
	if c.Has("source-regexp-function") && spec.SourceRegex == "" {
		return spec, errors.New("--source-regexp-function needs --source-pattern-regexp")
	}
	by, err := c.exactlyOne("name", "line", "address", "func-regex", "source-pattern-regexp", "language-exception", "joint-specifier")
	switch {
	case err != nil && len(spec.Names) == len(c.All("name")):
		return spec, err
	case by == "source-pattern-regexp":
		spec.Names = c.All("source-regexp-function")
	case by == "address":
		spec.Address, err = c.address(c.Text("address"))
		return spec, err
	case by == "joint-specifier":
		at, ok := session.ParsePosition(c.Text(by))
		if !ok {
			return spec, fmt.Errorf("'%s' is not FILE:LINE", c.Text(by))
		}
		spec.Files, spec.Line, spec.Column = []string{expandHome(at.File)}, at.Line, cmp.Or(at.Column, spec.Column)
	case by == "language-exception":
		if language := c.Text(by); !strings.HasPrefix(strings.ToLower(language), "c++") {
			return spec, fmt.Errorf("only c++ has exceptions to stop at, not '%s'", language)
		}
		spec.OnThrow, spec.OnCatch = c.Bool("on-throw", true), c.Bool("on-catch", false)
	}
	return spec, nil
}

// stopOptions returns opts as changed by the command's options.
func (c *call) stopOptions(opts session.StopOptions) session.StopOptions {
	if c.Has("condition") {
		opts.Condition = c.Text("condition")
	}
	if c.Has("log") {
		opts.Log = c.Text("log")
	}
	if c.Has("command") {
		opts.Commands = c.All("command")
	}
	opts.Ignore = c.Int("ignore-count", opts.Ignore)
	opts.OneShot, opts.AutoContinue = c.Bool("one-shot", opts.OneShot), c.Bool("auto-continue", opts.AutoContinue)
	opts.Disabled = c.Has("disable") || opts.Disabled && !c.Has("enable")
	opts.Thread = c.threadFilter(filterOf(opts.Thread)).forProcess()
	return opts
}

func filterOf(f process.ThreadFilter) threadFilter { return threadFilter{f.Index, int(f.ID), f.Name} }

func (f threadFilter) forProcess() process.ThreadFilter {
	return process.ThreadFilter{Index: f.ThreadIndex, ID: target.ThreadID(f.ThreadID), Name: f.ThreadName}
}

func setBreakpoint(c *call) (result, error) {
	spec, err := c.breakpointSpec()
	if err != nil {
		return nil, err
	}
	names := c.All("breakpoint-name")
	for _, name := range names {
		if err := checkBreakpointName(name); err != nil {
			return nil, err
		}
	}
	b, err := c.session.SetBreakpoint(c.ctx, spec, c.stopOptions(session.StopOptions{}))
	if err != nil {
		return nil, err
	}
	b.Names, c.in.newestIsWatchpoint = names, false
	r := &newBreakpoint{breakpointInfo: c.describeBreakpoint(b)}
	if len(b.Locations) == 0 {
		r.Hint = c.whyPending(spec)
	}
	return r, nil
}

func modifyBreakpoints(c *call) (result, error) {
	ids := c.Words
	if len(ids) > 0 && c.HasOnly("condition", "enable", "disable") {
		refs, err := c.findBreakpoints(ids)
		for _, ref := range refs {
			err = cmp.Or(err, c.modify(ref))
		}
		return nil, err
	}
	breakpoints, err := c.wholeBreakpoints(ids)
	for _, b := range breakpoints {
		err = cmp.Or(err, c.modify(breakpointRef{b, nil}))
	}
	return nil, err
}

func (c *call) modify(ref breakpointRef) (err error) {
	if ref.location == nil {
		return c.session.ModifyBreakpoint(c.ctx, ref.Breakpoint, c.stopOptions(ref.Options()))
	}
	if c.Has("condition") {
		err = c.session.SetLocationCondition(c.ctx, ref.location, c.Text("condition"))
	}
	if err == nil && (c.Has("enable") || c.Has("disable")) {
		err = c.enable(ref, !c.Has("disable"))
	}
	return err
}

func (c *call) enable(ref breakpointRef, enabled bool) error {
	if ref.location != nil {
		return c.session.EnableLocation(c.ctx, ref.location, enabled)
	}
	opts := ref.Options()
	opts.Disabled = !enabled
	return c.session.ModifyBreakpoint(c.ctx, ref.Breakpoint, opts)
}

func enableBreakpoints(c *call, enabled bool) (result, error) {
	refs, err := c.findBreakpoints(c.Words)
	for _, ref := range refs {
		err = cmp.Or(err, c.enable(ref, enabled))
	}
	if err != nil {
		return nil, err
	}
	if len(c.Words) == 0 {
		return say(fields{"count": len(refs)}, "All breakpoints %s. (%d breakpoints)", enabledWord(enabled), len(refs)), nil
	}
	return say(fields{"count": len(refs)}, "%d breakpoints %s.", len(refs), enabledWord(enabled)), nil
}

func deleteBreakpoints(c *call) (result, error) {
	refs, err := c.findBreakpoints(c.Words)
	if err != nil {
		return nil, err
	}
	all := len(c.Words) == 0 && !c.Has("disabled")
	if all && len(refs) > 0 && !c.Has("force") && !c.confirm("Delete all breakpoints?") {
		return nil, nil
	}
	deleted, disabled := 0, 0
	for _, ref := range refs {
		switch _, gone := c.session.Breakpoint(ref.ID); {
		case gone != nil || c.Has("disabled") && !ref.Options().Disabled:
		case ref.location != nil:
			err = cmp.Or(err, c.enable(ref, false))
			disabled++
		default:
			err = cmp.Or(err, c.session.DeleteBreakpoint(ref.Breakpoint))
			deleted++
		}
	}
	counts := fields{"deleted": deleted, "disabled": disabled}
	if all {
		return say(counts, "All breakpoints removed. (%s)", plural(deleted, "breakpoint")), err
	}
	return say(counts, "%d breakpoints deleted; %d breakpoint locations disabled.", deleted, disabled), err
}

func clearBreakpoints(c *call) (result, error) {
	file, line := c.Text("file"), c.Int("line", 0)
	if file == "" || line == 0 {
		return nil, errors.New("'breakpoint clear' needs --file and --line")
	}
	var ids []string
	for _, b := range c.session.Breakpoints() {
		if b.Spec.Line == line && slices.Contains(b.Spec.Files, file) || slices.ContainsFunc(b.Locations, func(l *session.Location) bool {
			return l.Site().Position.Line == line && session.PathEndsIn(l.Site().Position.File, file)
		}) {
			ids = append(ids, strconv.Itoa(b.ID))
		}
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("there is no breakpoint at %s:%d", file, line)
	}
	return c.forward("breakpoint delete " + strings.Join(ids, " "))
}

// ignoreCurrentBreakpoints sets the ignore count of the breakpoints that the program is stopped at.
func (c *call) ignoreCurrentBreakpoints(stop *process.Stop, count int) error {
	if len(stop.Breakpoints) == 0 {
		return errors.New("the program is not stopped at a breakpoint, so there are no hits to pass")
	}
	for _, hit := range stop.Breakpoints {
		b := session.LocationOf(hit).Breakpoint
		opts := b.Options()
		opts.Ignore = count
		if err := c.session.ModifyBreakpoint(c.ctx, b, opts); err != nil {
			return err
		}
	}
	return nil
}

// disableAllBut disables the breakpoints other than those named, if any is, until restore is called.
func (c *call) disableAllBut(ids []string) (restore func(), err error) {
	var others []breakpointRef
	restore = func() {
		for _, ref := range others {
			c.enable(ref, true)
		}
	}
	if len(ids) == 0 {
		return restore, nil
	}
	kept, err := c.wholeBreakpoints(ids)
	for _, b := range c.session.Breakpoints() {
		if err == nil && !slices.Contains(kept, b) && !b.Options().Disabled {
			others = append(others, breakpointRef{b, nil})
			err = c.enable(breakpointRef{b, nil}, false)
		}
	}
	if err != nil {
		restore()
	}
	return restore, err
}
