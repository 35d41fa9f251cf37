package command

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dbg/dbg/internal/session"
)

func stepCommands() []*command {
	runMode := choiceOption('m', "run-mode", "this-thread holds the others back, unless the step seems to wait for one. Default: target.process.thread.step-alone.",
		"all-threads", "while-stepping", "this-thread")
	step := func(name string, kind session.StepKind, summary string, options ...option) *command {
		return &command{name: name, operands: "[THREAD]", repeats: true, resumes: true, summary: summary,
			run:     func(c *call) (result, error) { return c.step(kind) },
			options: append(options, countOption('c', "count", "Step this many times."), runMode)}
	}
	return []*command{
		step("step-in", session.StepIn, "Run to the next line, or into a function that this one calls.",
			textOption('t', "step-in-target", "FUNCTION", "Pass over the line's other calls, and stop in this one."),
			boolOption('a', "step-in-avoids-no-debug", "Pass over functions that have no lines. Default: true.")),
		step("step-over", session.StepOver, "Run to the next line of this function."),
		step("step-out", session.StepOut, "Run until the selected frame returns, and show its result."),
		step("step-inst", session.StepInstruction, "Run one instruction."),
		step("step-inst-over", session.StepOverInstruction, "Run one instruction, counting a call as one."),
		{name: "continue", expansion: "process continue", summary: "Let the program run. All of its threads do."},
		{name: "until", operands: "[LINE...]", run: until, resumes: true,
			summary: "Run until the selected frame reaches one of the lines, or returns.",
			options: []option{
				textOption('a', "address", "ADDRESS", "Stop at this address. May be repeated."),
				countOption('t', "thread", "Select this thread first."),
				countOption('f', "frame", "Select this frame first."),
			}},
		{name: "return", operands: "[EXPRESSION]", syntax: verbatim, run: returnFromFrame, resumes: true, complete: completeExpression,
			summary: "Pop the selected frame without running the rest of it, and return a value.",
			details: "'thread return -x' leaves an expression that the thread has stopped inside."},
		{name: "jump", run: jump, summary: "Move the program counter, without running.",
			options: []option{
				countOption('l', "line", "To this line."),
				textOption('f', "file", "FILE", "The line's file, if not the current one."),
				intOption('b', "by", "By this many lines."),
				textOption('a', "address", "ADDRESS", "To this address."),
				flag('r', "force", "Allow a line in another function."),
			}},
	}
}

func (c *call) step(kind session.StepKind) (result, error) {
	if len(c.Words) > 0 {
		threads, err := c.threads(c.Words)
		if err != nil {
			return nil, err
		}
		c.session.SelectThread(threads[0])
	}
	if c.Has("run-mode") {
		restore, err := c.override("target.process.thread.step-alone", fmt.Sprint(c.Text("run-mode") == "this-thread"))
		if err != nil {
			return nil, err
		}
		defer restore()
	}
	if c.Has("step-in-avoids-no-debug") {
		restore, err := c.override("target.process.thread.step-in-avoid-nodebug", c.Text("step-in-avoids-no-debug"))
		if err != nil {
			return nil, err
		}
		defer restore()
	}
	if name := c.Text("step-in-target"); name != "" {
		return c.stopped(c.session.StepInto(c.ctx, name))
	}
	return c.stopped(c.session.Step(c.ctx, kind, max(c.Int("count", 1), 1)))
}

func until(c *call) (result, error) {
	for _, selection := range []string{"thread", "frame"} {
		if c.Has(selection) {
			if _, _, err := c.in.dispatch(c.ctx, selection+" select "+c.Text(selection)); err != nil {
				return nil, err
			}
		}
	}
	var addrs []uint64
	for _, text := range c.All("address") {
		addr, err := c.address(text)
		if err != nil {
			return nil, err
		}
		addrs = append(addrs, addr)
	}
	for _, word := range c.Words {
		line, err := number(word, "a line number")
		if err != nil {
			return nil, err
		}
		found, err := c.session.LineAddresses(c.ctx, "", line, false)
		if err != nil {
			return nil, err
		}
		addrs = append(addrs, found...)
	}
	if len(addrs) == 0 {
		return nil, errors.New("'thread until' needs a line, or --address")
	}
	return c.stopped(c.session.Until(c.ctx, addrs))
}

func returnFromFrame(c *call) (result, error) {
	var err error
	if c.operand == "-x" || c.operand == "--from-expression" {
		err = c.session.AbandonCall()
	} else {
		err = c.session.Return(c.ctx, strings.TrimPrefix(c.operand, "-- "))
	}
	if err != nil {
		return nil, err
	}
	return orNil(c.in.viewThread())
}

func jump(c *call) (result, error) {
	addr, err := c.jumpTarget()
	if err == nil {
		err = c.session.Jump(addr)
	}
	if err != nil {
		return nil, err
	}
	return orNil(c.in.viewThread())
}

func (c *call) jumpTarget() (uint64, error) {
	how, err := c.exactlyOne("line", "by", "address")
	if err != nil {
		return 0, err
	}
	if how == "address" {
		return c.address(c.Text("address"))
	}
	f, err := c.session.Frame()
	if err != nil {
		return 0, err
	}
	line := cmp.Or(c.Int("line", 0), f.Scope.Position.Line+c.Int("by", 0))
	addrs, err := c.session.LineAddresses(c.ctx, c.Text("file"), line, c.Has("force"))
	if err != nil {
		return 0, err
	}
	if len(addrs) == 0 {
		return 0, fmt.Errorf("line %d has no code", line)
	}
	return addrs[0], nil
}
