package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

func watchpointCommand() *command {
	condition := textOption('c', "condition", "EXPRESSION", "Stop only where this is true. Its names are those of the selected frame.")
	ignore := countOption('i', "ignore-count", "Pass this many hits before stopping.")
	setOptions := []option{
		choiceOption('w', "watch", "The access to stop for. modify, the default, is a write that changes the value.", session.WatchKinds...),
		countOption('s', "size", "How many bytes to watch. Default: the object's size."),
		condition,
	}
	enable := func(enabled bool) func(*call) (result, error) {
		return forWatchpoints(enabledWord(enabled), func(c *call, w *session.Watchpoint) error {
			opts := w.Options()
			opts.Disabled = !enabled
			return c.session.ModifyWatchpoint(w, opts)
		})
	}
	modify := func(c *call) (result, error) {
		watchpoints, err := c.newestOrNamedWatchpoints()
		for _, w := range watchpoints {
			err = cmp.Or(err, c.session.ModifyWatchpoint(w, c.stopOptions(w.Options())))
		}
		if err != nil {
			return nil, err
		}
		return say(fields{"count": len(watchpoints)}, "%d watchpoints modified.", len(watchpoints)), nil
	}
	return &command{name: "watchpoint", summary: "Stop the program when it touches memory.", subcommands: []*command{
		{name: "set", summary: "Set a watchpoint. It covers every thread.", subcommands: []*command{
			{name: "variable", operands: "PATH", options: setOptions, run: setWatchpoint, complete: completeExpression,
				summary: "Watch a variable, or a part of one. For a local, it ends when the function returns."},
			{name: "expression", operands: "ADDRESS", options: setOptions, syntax: raw, run: setWatchpoint, complete: completeExpression,
				summary: "Watch the memory that an expression points to."},
		}},
		{name: "list", operands: "[ID...]", run: listWatchpoints, summary: "List watchpoints.",
			options: []option{flag('b', "brief", "Show one line for each."), flag('v', "verbose", "Show the counts as lldb does.")}},
		{name: "modify", operands: "[ID...]", run: modify, summary: "Change the options of watchpoints; with no ID, of the newest.",
			options: slices.Concat([]option{condition, ignore}, threadFilterOptions)},
		{name: "ignore", operands: "[ID...]", run: modify, options: []option{ignore}, summary: "Set how many hits go by without a stop."},
		{name: "enable", operands: "[ID...]", run: enable(true), summary: "Enable watchpoints; with no ID, all of them."},
		{name: "disable", operands: "[ID...]", run: enable(false), summary: "Disable watchpoints; with no ID, all of them."},
		{name: "delete", operands: "[ID...]", summary: "Delete watchpoints; with no ID, all of them.",
			options: []option{flag('f', "force", "Accepted for lldb's sake: no question is asked.")},
			run:     forWatchpoints("deleted", func(c *call, w *session.Watchpoint) error { return c.session.DeleteWatchpoint(w) })},
		hitCommandsCommand("watchpoint", watchpointCommandLists),
	}}
}

// findWatchpoints returns those that the operands name, singly or as ranges, or all if there is none.
func (c *call) findWatchpoints() ([]*session.Watchpoint, error) {
	all := c.session.Watchpoints()
	if len(c.Words) == 0 {
		return slices.Clone(all), nil
	}
	var found []*session.Watchpoint
	for _, id := range c.Words {
		first, last, _ := strings.Cut(id, "-")
		low, _ := number(first, "")
		high, _ := number(cmp.Or(last, first), "")
		inRange := slices.DeleteFunc(slices.Clone(all), func(w *session.Watchpoint) bool { return low == 0 || w.ID < low || w.ID > high })
		if len(inRange) == 0 {
			return nil, fmt.Errorf("there is no watchpoint %s", id)
		}
		found = append(found, inRange...)
	}
	return slices.Compact(found), nil
}

func (c *call) newestOrNamedWatchpoints() ([]*session.Watchpoint, error) {
	found, err := c.findWatchpoints()
	switch {
	case err != nil || len(c.Words) > 0:
		return found, err
	case len(found) == 0:
		return nil, errors.New("there are no watchpoints")
	}
	return found[len(found)-1:], nil
}

func forWatchpoints(done string, change func(*call, *session.Watchpoint) error) func(*call) (result, error) {
	return func(c *call) (result, error) {
		watchpoints, err := c.findWatchpoints()
		for _, w := range watchpoints {
			err = cmp.Or(err, change(c, w))
		}
		if err != nil {
			return nil, err
		}
		return say(fields{"count": len(watchpoints)}, "%d watchpoints %s.", len(watchpoints), done), nil
	}
}

func setWatchpoint(c *call) (result, error) {
	spec := session.WatchSpec{Expression: c.operand, IsAddress: true, Size: c.Int("size", 0),
		Kind: process.WatchKind(max(0, slices.Index(session.WatchKinds, c.Text("watch"))))}
	if len(c.Words) > 0 {
		spec.Expression, spec.IsAddress = c.Words[0], false
	}
	if spec.Expression == "" {
		return nil, c.command.usageError()
	}
	w, err := c.session.SetWatchpoint(c.ctx, spec, c.stopOptions(session.StopOptions{}))
	if err != nil {
		return nil, err
	}
	c.in.newestIsWatchpoint = true
	return &newWatchpoint{c.in.describeWatchpoint(w)}, nil
}

type watchpointInfo struct {
	ID         int        `json:"id"`
	Expression string     `json:"expression"`
	Address    address    `json:"address"`
	Size       int        `json:"size"`
	Kind       string     `json:"kind"`
	Options    hitOptions `json:"options"`
	Hits       int        `json:"hits"`
	// Slow says that the program is single-stepped, for want of hardware.
	Slow  bool   `json:"slow,omitempty"`
	Value *shown `json:"value,omitempty"`
}

func (in *Interpreter) describeWatchpoint(w *session.Watchpoint) watchpointInfo {
	r := w.Range()
	info := watchpointInfo{ID: w.ID, Expression: w.Spec.Expression, Address: address(r.Start), Size: int(r.Size),
		Kind: session.WatchKinds[w.Spec.Kind], Options: hitOptionsOf(w.Options()), Hits: w.Hits(), Slow: w.Slow()}
	if in.session.Process() != nil && !w.Slow() {
		info.Value = in.show(in.session.CurrentValue(w), in.session.FormatOptions())
	}
	return info
}

func (w *watchpointInfo) print(p *printer, brief bool) {
	letters := map[string]string{"modify": "m", "write": "w", "read": "r", "read_write": "rw"}[w.Kind]
	p.linef("Watchpoint %d: addr = %#x size = %d state = %s type = %s", w.ID, w.Address, w.Size, enabledWord(!w.Options.Disabled), letters)
	if brief {
		return
	}
	p.linef("    watchpoint spec = '%s'", w.Expression)
	if w.Options.Condition != "" {
		p.linef("    condition = '%s'", w.Options.Condition)
	}
	if w.Value != nil {
		p.line("    value: " + w.Value.inline())
	}
	if w.Slow {
		p.line("    The debug registers cannot cover it, so the program is single-stepped, which is much slower.")
	}
}

type newWatchpoint struct{ watchpointInfo }

func (w *newWatchpoint) print(p *printer) {
	p.text("Watchpoint created: ")
	w.watchpointInfo.print(p, false)
}

type watchpointList struct {
	Watchpoints    []watchpointInfo `json:"watchpoints"`
	brief, verbose bool
}

func listWatchpoints(c *call) (result, error) {
	watchpoints, err := c.findWatchpoints()
	if err != nil {
		return nil, err
	}
	list := &watchpointList{Watchpoints: []watchpointInfo{}, brief: c.Has("brief"), verbose: c.Has("verbose")}
	for _, w := range watchpoints {
		list.Watchpoints = append(list.Watchpoints, c.in.describeWatchpoint(w))
	}
	return list, nil
}

func (l *watchpointList) print(p *printer) {
	if len(l.Watchpoints) == 0 {
		p.line("No watchpoints currently set.")
		return
	}
	p.line("Current watchpoints:")
	for _, w := range l.Watchpoints {
		if w.print(p, l.brief); !l.brief {
			if l.verbose {
				p.linef("    hit_count = %-4d  ignore_count = %d", w.Hits, w.Options.Ignore)
			} else {
				p.linef("    hit count = %d%s", w.Hits, w.Options.summary())
			}
			printCommands(p, "Watchpoint", w.Options.Commands)
		}
	}
}
