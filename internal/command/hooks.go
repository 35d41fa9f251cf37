package command

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

// stopHooks is everything that runs because the program stopped.
type stopHooks struct {
	list   []*stopHook
	lastID int
	// afterHit is the rest of a breakpoint's commands, from the first that moves the program.
	afterHit []string
	// queue holds the commands still to run. With a queue rather than
	// recursion, hooks that resume the program can do so without end.
	queue    []string
	draining bool
	last     *processState // the latest stop
}

const maxQueued = 10_000

type stopHook struct {
	ID           int      `json:"id"`
	Enabled      bool     `json:"enabled"`
	Commands     []string `json:"commands"`
	AutoContinue bool     `json:"auto_continue,omitempty"`
	Function     string   `json:"function,omitempty"`
	Module       string   `json:"module,omitempty"`
	File         string   `json:"file,omitempty"`
	FirstLine    int      `json:"first_line,omitempty"`
	LastLine     int      `json:"last_line,omitempty"`
	threadFilter
	// displays is the expression of a display, which is passed over where its names mean nothing.
	displays string
}

// runHitCommands runs a breakpoint's commands, while the session is still deciding whether to stop.
func (in *Interpreter) runHitCommands(ctx context.Context, commands []string) session.Verdict {
	for ; len(commands) > 0; commands = commands[1:] {
		line, block, _ := strings.Cut(commands[0], "\n")
		c, rest, _, err := in.table.resolve(line)
		switch {
		case line == "silent": // gdb's way to ask for no report of a hit that goes on; there is none
		case err == nil && c.path == "if": // The branch takes its place, so that it can continue.
			branch, err := in.branch(ctx, rest, groupBlocks(strings.Split(strings.TrimSuffix(block, "end"), "\n")))
			if err != nil {
				in.report(line, c.path, nil, err)
				return session.Stay
			}
			commands = slices.Concat(commands[:1], branch, commands[1:])
		case err == nil && c.path == "process continue" && rest == "":
			return session.GoOn
		case err == nil && c.resumes:
			in.hooks.afterHit = commands
			return session.Stay
		case !in.runHook(ctx, commands[0]):
			return session.Stay
		}
	}
	return session.AsSet
}

func (in *Interpreter) runHook(ctx context.Context, entry string) bool {
	in.hooksRunning++
	defer func() { in.hooksRunning-- }()
	return in.runEntry(ctx, entry)
}

func (in *Interpreter) runStopHooks(ctx context.Context, stop *process.Stop) {
	h := &in.hooks
	var commands []string
	if !stop.Ended() && len(h.list)+len(h.afterHit) > 0 {
		resume := false
		for _, hook := range h.list {
			if hook.Enabled && hook.applies(h.last.threadView) && in.isInScope(ctx, hook.displays) {
				commands, resume = append(commands, hook.Commands...), resume || hook.AutoContinue
			}
		}
		if commands = append(commands, h.afterHit...); resume && stop.Reason != process.Interrupted {
			commands = append(commands, "process continue")
		}
	}
	// What an earlier stop left goes on after a step, but not after a stop for any other reason.
	if h.afterHit = nil; stop.Reason < process.SteppedIn || stop.Ended() {
		h.queue = nil
	}
	if h.queue = append(commands, h.queue...); h.draining {
		return
	}
	h.draining = true
	defer func() { h.draining, h.queue = false, nil }()
	for len(h.queue) > 0 && !in.quitting && !in.nesting.overflowed {
		if len(h.queue) > maxQueued {
			in.report("", "", nil, fmt.Errorf("more than %d commands of stop hooks are waiting; does each stop cause several more?", maxQueued))
			return
		}
		line := h.queue[0]
		h.queue = h.queue[1:]
		// After Ctrl-C the displays are still wanted, and nothing that resumes is.
		if c, _, _, err := in.table.resolve(line); ctx.Err() == nil {
			in.runHook(ctx, line)
		} else if err == nil && !c.resumes {
			in.runHook(context.WithoutCancel(ctx), line)
		}
	}
}

func (in *Interpreter) isInScope(ctx context.Context, expression string) bool {
	if expression == "" {
		return true
	}
	_, err := in.session.TypeOf(context.WithoutCancel(ctx), expression)
	_, rejected := errors.AsType[*expr.Error](err)
	return !rejected
}

func (h *stopHook) applies(at *threadView) bool {
	if at == nil || at.Frame == nil {
		return false
	}
	f := at.Frame
	return h.matches(at.Thread) &&
		(h.Function == "" || f.Function == h.Function || strings.HasSuffix(f.Function, "::"+h.Function)) &&
		(h.Module == "" || f.Module == path.Base(h.Module)) &&
		(h.File == "" || session.PathEndsIn(f.File, h.File)) &&
		f.Line >= h.FirstLine && (h.LastLine == 0 || f.Line <= h.LastLine)
}

func stopHookCommand() *command {
	return &command{name: "stop-hook", summary: "Run commands whenever the program stops.", subcommands: []*command{
		{name: "add", run: addStopHook, summary: "Add a stop hook. Without -o, its commands follow, up to a line 'DONE'.",
			options: slices.Concat([]option{
				textOption('o', "one-liner", "COMMAND", "A command to run. May be repeated."),
				boolOption('G', "auto-continue", "Let the program go on after the commands."),
				textOption('n', "name", "FUNCTION", "Run only at stops in this function."),
				textOption('s', "shlib", "MODULE", "Run only at stops in this module."),
				textOption('f', "file", "FILE", "Run only at stops in this source file."),
				countOption('l', "start-line", "Run only at stops on or after this line."),
				countOption('e', "end-line", "Run only at stops on or before this line."),
			}, threadFilterOptions)},
		{name: "list", summary: "List the stop hooks.",
			run: func(c *call) (result, error) { return &stopHookList{append([]*stopHook{}, c.in.hooks.list...)}, nil }},
		{name: "delete", operands: "[ID...]", summary: "Delete stop hooks; with no ID, all of them.",
			run: forStopHooks(func(h *stopHooks, hook *stopHook) {
				h.list = slices.DeleteFunc(h.list, func(other *stopHook) bool { return other == hook })
			})},
		{name: "enable", operands: "[ID...]", summary: "Enable stop hooks; with no ID, all of them.",
			run: forStopHooks(func(_ *stopHooks, hook *stopHook) { hook.Enabled = true })},
		{name: "disable", operands: "[ID...]", summary: "Disable stop hooks; with no ID, all of them.",
			run: forStopHooks(func(_ *stopHooks, hook *stopHook) { hook.Enabled = false })},
	}}
}

func addStopHook(c *call) (result, error) {
	commands, err := c.commandList()
	if err != nil {
		return nil, err
	}
	if len(commands) == 0 {
		return nil, errors.New("a stop hook needs at least one command")
	}
	h := &c.in.hooks
	h.lastID++
	h.list = append(h.list, &stopHook{
		ID: h.lastID, Enabled: true, Commands: commands, AutoContinue: c.Bool("auto-continue", false),
		Function: c.Text("name"), Module: c.Text("shlib"), File: c.Text("file"),
		FirstLine: c.Int("start-line", 0), LastLine: c.Int("end-line", 0), threadFilter: c.threadFilter(threadFilter{}),
	})
	return say(fields{"id": h.lastID}, "Stop hook #%d added.", h.lastID), nil
}

func forStopHooks(change func(*stopHooks, *stopHook)) func(*call) (result, error) {
	return func(c *call) (result, error) {
		h := &c.in.hooks
		var chosen []*stopHook
		for _, word := range c.Words {
			at := slices.IndexFunc(h.list, func(hook *stopHook) bool { return fmt.Sprint(hook.ID) == word })
			if at < 0 {
				return nil, fmt.Errorf("there is no stop hook %s", word)
			}
			chosen = append(chosen, h.list[at])
		}
		if len(c.Words) == 0 {
			chosen = slices.Clone(h.list)
		}
		for _, hook := range chosen {
			change(h, hook)
		}
		return nil, nil
	}
}

type stopHookList struct {
	Hooks []*stopHook `json:"hooks"`
}

func (l *stopHookList) print(p *printer) {
	if len(l.Hooks) == 0 {
		p.line("No stop hooks.")
	}
	for _, h := range l.Hooks {
		p.linef("Hook: %d\n  State: %s", h.ID, enabledWord(h.Enabled))
		for _, field := range []struct {
			label string
			value any
		}{
			{"AutoContinue", h.AutoContinue}, {"Function", h.Function}, {"Module", h.Module}, {"File", h.File},
			{"From line", h.FirstLine}, {"To line", h.LastLine}, {"Thread", h.threadFilter.String()},
		} {
			if field.value != false && field.value != "" && field.value != 0 {
				p.linef("  %s: %v", field.label, field.value)
			}
		}
		p.linef("  Commands:\n      %s", strings.Join(h.Commands, "\n      "))
	}
}

func enabledWord(enabled bool) string { return either(enabled, "enabled", "disabled") }

func display(c *call) (result, error) {
	if c.operand == "" {
		return c.forward("target stop-hook list")
	}
	line := "expression --persistent-result false "
	if c.suffix != "" {
		line += "--gdb-format " + cmdline.Join(c.suffix) + " "
	}
	if line += "-- " + c.operand; strings.ContainsAny(c.suffix, "is") {
		line = "x/" + c.suffix + " " + c.operand
	}
	added, err := c.forward("target stop-hook add --one-liner " + cmdline.Join(line))
	if err != nil {
		return nil, err
	}
	if c.in.hooks.list[len(c.in.hooks.list)-1].displays = c.operand; c.session.Process() != nil {
		c.in.runHook(c.ctx, line)
	}
	return added, nil
}
