package command

import (
	"errors"
	"regexp"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/process"
)

// gdbRunCommands are gdb's commands that run the program, or say how it runs.
func gdbRunCommands() []*command {
	return []*command{
		{name: "until", operands: "[LOCATION]", syntax: verbatim, run: gdbUntil, resumes: true, repeats: true, complete: completeLocation,
			summary: "Run until this frame reaches a location, or returns. With none, go to the next line, but not back in a loop."},
		{name: "advance", operands: "LOCATION", syntax: verbatim, run: gdbAdvance, resumes: true, complete: completeLocation,
			summary: "Run until this thread reaches a location in any frame, or this frame returns."},
		{name: "signal", operands: "SIGNAL", run: gdbSignal, resumes: true, complete: completeSignal,
			summary: "Go on with a signal in place of the one that the thread stopped with; with 0, with none."},
		{name: "skip", operands: "[function] [FUNCTION] | -rfu REGEX", syntax: verbatim, run: gdbSkip, complete: completeFunction,
			summary: "Have 'step' pass through a function, by default this one. It adds to target.process.thread.step-avoid-regexp."},
		{name: "handle", operands: "SIGNAL KEYWORD...", run: gdbHandle,
			summary: "Say what a signal does: stop, nostop, print, noprint, pass, nopass."},
		alias("fg", "process continue"),
		alias("queue-signal", "process signal"),
		alias("return", "thread return"),
		alias("start", "process launch --stop-at-user-entry --redirect --"),
		alias("starti", "process launch --stop-at-entry --redirect --"),
		alias("u", "until"),
	}
}

func gdbUntil(c *call) (result, error) {
	if c.operand == "" {
		return c.stopped(c.session.StepOnward(c.ctx))
	}
	if isDigits(c.operand) {
		return c.forward("thread until " + c.operand)
	}
	sites, err := c.sitesAt(c.operand)
	if err != nil {
		return nil, err
	}
	var addrs []uint64
	for _, site := range sites {
		addrs = append(addrs, site.Address)
	}
	return c.stopped(c.session.Until(c.ctx, addrs))
}

func gdbAdvance(c *call) (result, error) {
	sites, err := c.sitesAt(c.operand)
	if err != nil {
		return nil, err
	}
	return c.stopped(c.session.Advance(c.ctx, sites))
}

func gdbSignal(c *call) (result, error) {
	if c.Words[0] != "0" {
		if _, err := c.forward("process signal " + cmdline.Join(c.Words[0])); err != nil {
			return nil, err
		}
	}
	if t, err := c.session.Thread(); err == nil && t.Stop() != nil && t.Stop().Reason == process.Signaled {
		t.DropSignal(t.Stop().Signal.Signal)
	}
	return c.forward("process continue")
}

func gdbSkip(c *call) (result, error) {
	how, name := cmdline.Cut(c.operand)
	switch how {
	case "function", "-function", "-fu", "-rfunction", "-rfu":
	case "file", "-file", "-fi", "-gfile", "-gfi":
		if strings.Contains(name, "c++") {
			return nil, nil // The standard library is passed through anyway.
		}
		return nil, errors.New("dbg skips functions by name, not by file; 'skip -rfu REGEX' takes many")
	case "delete", "disable", "enable":
		return nil, errors.New("the skipped functions are one regular expression; change the setting target.process.thread.step-avoid-regexp")
	default:
		name = c.operand
	}
	if name = unquote(name); name == "" {
		f, err := c.session.Frame()
		if err != nil {
			return nil, err
		}
		name = f.Scope.Name()
	}
	if !strings.HasPrefix(how, "-rfu") {
		name = "(^|::)" + regexp.QuoteMeta(name) + "($|<)"
	}
	if avoided := c.session.Settings().StepAvoid; avoided != nil {
		name = avoided.String() + "|" + name
	}
	return c.forward("settings set target.process.thread.step-avoid-regexp " + cmdline.Join(name))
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
