package command

import (
	"cmp"
	"strings"

	"github.com/dbg/dbg/internal/session"
)

// A commandList is the commands of one breakpoint or watchpoint.
type commandList struct {
	ID       int      `json:"id"`
	Commands []string `json:"commands"`
	options  session.StopOptions
	modify   func(session.StopOptions) error
}

func breakpointCommandLists(c *call) (lists []commandList, err error) {
	breakpoints, err := c.wholeBreakpoints(c.Words)
	for _, b := range breakpoints {
		lists = append(lists, commandList{b.ID, b.Options().Commands, b.Options(),
			func(opts session.StopOptions) error { return c.session.ModifyBreakpoint(c.ctx, b, opts) }})
	}
	return lists, err
}

func watchpointCommandLists(c *call) (lists []commandList, err error) {
	watchpoints, err := c.newestOrNamedWatchpoints()
	for _, w := range watchpoints {
		lists = append(lists, commandList{w.ID, w.Options().Commands, w.Options(),
			func(opts session.StopOptions) error { return c.session.ModifyWatchpoint(w, opts) }})
	}
	return lists, err
}

// hitCommandsCommand makes "breakpoint command" or "watchpoint command".
func hitCommandsCommand(kind string, find func(*call) ([]commandList, error)) *command {
	replace := func(read func(*call) ([]string, error)) func(*call) (result, error) {
		return func(c *call) (result, error) {
			// Read first, or a script would run the lines meant for a mistyped ID.
			commands, err := read(c)
			if err != nil {
				return nil, err
			}
			lists, err := find(c)
			for _, l := range lists {
				l.options.Commands = commands
				err = cmp.Or(err, l.modify(l.options))
			}
			return nil, err
		}
	}
	return &command{name: "command", summary: "Run commands at each hit of a " + kind + ".", subcommands: []*command{
		{name: "add", operands: "[ID...]", run: replace((*call).commandList),
			summary: "Set the commands; with no ID, of the newest " + kind + ". Without -o they follow, up to a line 'DONE'.",
			details: "'continue' ends the list and lets the program go on. A command that fails ends it too, and the program stays stopped.",
			options: []option{textOption('o', "one-liner", "COMMAND", "A command to run. May be repeated.")}},
		{name: "delete", operands: "[ID...]", run: replace(func(*call) ([]string, error) { return nil, nil }), summary: "Remove the commands."},
		{name: "list", operands: "[ID...]", summary: "Show the commands.", run: func(c *call) (result, error) {
			lists, err := find(c)
			return &commandLists{kind, lists}, err
		}},
	}}
}

type commandLists struct {
	Kind  string        `json:"kind"`
	Lists []commandList `json:"lists"`
}

func (r *commandLists) print(p *printer) {
	kind := strings.ToUpper(r.Kind[:1]) + r.Kind[1:]
	for _, l := range r.Lists {
		if len(l.Commands) == 0 {
			p.linef("%s %d has no commands.", kind, l.ID)
		} else {
			p.linef("%s %d:", kind, l.ID)
			printCommands(p, kind, l.Commands)
		}
	}
}

func printCommands(p *printer, kind string, commands []string) {
	if len(commands) > 0 {
		p.linef("    %s commands:\n      %s", kind, strings.ReplaceAll(strings.Join(commands, "\n"), "\n", "\n      "))
	}
}
