package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

func frameCommand() *command {
	return &command{name: "frame", operands: "[INDEX]", run: selectFrame,
		summary: "Select a frame of the stack, and show its variables. 'frame INDEX' selects one.",
		subcommands: []*command{
			{name: "apply", operands: "all|COUNT COMMAND...", syntax: verbatim, run: applyToFrames, origin: fromGDB,
				summary: "Run a command in each frame, or in the innermost. Where it fails, that frame is passed over."},
			{name: "function", operands: "NAME", syntax: verbatim, run: selectFunction, origin: fromGDB, complete: completeFunction,
				summary: "Select the innermost frame of a function."},
			{name: "info", run: showFrame, summary: "Show one line on the selected frame."},
			{name: "select", operands: "[INDEX]", run: selectFrame, summary: "Select a frame, and show its source.",
				options: []option{intOption('r', "relative", "Move this many frames towards the callers.")}},
			{name: "variable", operands: "[PATH...]", run: frameVariables, takesSuffix: true, complete: completeExpression,
				summary: "Show the arguments and local variables, or those named. Nothing runs in the program.",
				details: "A path is a variable's name with members, subscripts, * and &, such as *list->items[2].name.",
				options: slices.Concat([]option{
					flag('a', "no-args", "Leave out the arguments."),
					flag('l', "no-locals", "Leave out the local variables."),
					flag('g', "show-globals", "Add the globals of the frame's source file."),
					flag(0, "out-of-scope", "Add the variables of the blocks that the frame is not in."),
				}, variableOptions, displayOptions)},
		}}
}

func showFrame(c *call) (result, error) {
	f, err := c.session.Frame()
	if err != nil {
		return nil, err
	}
	return new(c.in.describeFrame(f)), nil
}

func selectFrame(c *call) (result, error) {
	if c.command.name == "frame" && len(c.Words) > 0 && !isDigits(c.Words[0]) {
		_, err := c.command.subcommand(c.Words[0])
		return nil, err
	}
	f, err := c.session.Frame()
	switch {
	case err != nil:
	case len(c.Words) > 0 && c.Has("relative"):
		err = errors.New("give a frame's index or --relative, not both")
	case len(c.Words) > 0:
		var index int
		if index, err = number(c.Words[0], "a frame's index"); err == nil {
			f, err = f.Thread.Frame(index)
		}
	case c.Int("relative", 0) != 0:
		f, err = relativeFrame(f, c.Int("relative", 0))
	}
	if err != nil {
		return nil, err
	}
	c.session.SelectFrame(f)
	return c.in.viewFrame(f), nil
}

func selectFunction(c *call) (result, error) {
	t, err := c.session.Thread()
	if err != nil {
		return nil, err
	}
	frames, err := t.Frames(0)
	for _, f := range frames {
		if name := f.Scope.Name(); name == c.operand || strings.HasSuffix(name, "::"+c.operand) {
			c.session.SelectFrame(f)
			return c.in.viewFrame(f), nil
		}
	}
	return nil, errors.Join(fmt.Errorf("no frame is in a function named '%s'", c.operand), err)
}

func applyToFrames(c *call) (result, error) {
	which, line := cmdline.Cut(c.operand)
	line = withoutApplyFlags(line)
	count, _ := strconv.Atoi(which)
	if which != "all" && count <= 0 || line == "" {
		return nil, c.command.usageError()
	}
	t, err := c.session.Thread()
	if err != nil {
		return nil, err
	}
	frames, _ := t.Frames(count)
	var out printer
	var failure error
	for i, moment := 0, c.session.Moment(); i < len(frames) && c.ctx.Err() == nil && c.session.Moment() == moment && !c.in.nesting.overflowed; i++ {
		f, err := t.Frame(i) // afresh, since the command may call a function
		if err != nil {
			break
		}
		c.session.InFrame(f, func() {
			info := c.in.describeFrame(f)
			if text, err := c.in.Capture(c.ctx, line); err != nil {
				failure = cmp.Or(failure, err)
			} else {
				info.print(&out)
				out.text(text)
			}
		})
	}
	if len(out.buf) == 0 {
		return nil, failure
	}
	return &textResult{string(out.buf)}, nil
}

// withoutApplyFlags drops the flags by which gdb is asked to go on after a failure, as dbg always does.
func withoutApplyFlags(line string) string {
	for word, rest := cmdline.Cut(line); slices.Contains([]string{"-c", "-s", "-q", "-ascending", "--"}, word); word, rest = cmdline.Cut(line) {
		line = rest
	}
	return line
}

// relativeFrame goes as far as the stack allows, and fails only if that is nowhere.
func relativeFrame(f *process.Frame, by int) (*process.Frame, error) {
	index := max(0, f.Index+min(by, 1<<30))
	frames, err := f.Thread.Frames(index + 1)
	if index = min(index, len(frames)-1); index >= 0 && index != f.Index {
		return frames[index], nil
	}
	switch {
	case by < 0:
		return nil, errors.New("already at the innermost frame")
	case err != nil:
		return nil, fmt.Errorf("cannot go further up the stack: %w", err)
	}
	return nil, errors.New("already at the outermost frame")
}

func frameVariables(c *call) (result, error) {
	f, err := c.session.Frame()
	if err != nil {
		return nil, err
	}
	if len(c.Words) > 0 && !c.Has("regex") {
		return c.showPaths(session.Variables(f, session.Arguments|session.Locals), c.session.Variable)
	}
	if f.Scope.Function == nil {
		return nil, fmt.Errorf("frame #%d has no debug information, so its variables are not known", f.Index)
	}
	kinds := session.Arguments | session.Locals
	if c.Has("no-args") {
		kinds &^= session.Arguments
	}
	if c.Has("no-locals") {
		kinds &^= session.Locals
	}
	if c.Has("show-globals") {
		kinds |= session.FileGlobals
	}
	if c.Has("out-of-scope") {
		kinds |= session.OutOfScope
	}
	wanted, err := c.nameFilter()
	if err != nil {
		return nil, err
	}
	variables := slices.DeleteFunc(session.Variables(f, kinds), func(v session.Variable) bool { return !wanted(v.Name) })
	if len(variables) == 0 && len(c.Words) > 0 {
		return nil, errors.New("no variable of this frame matches")
	}
	return c.showVariables(variables)
}
