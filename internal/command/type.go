package command

import (
	"fmt"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
)

func typeCommand() *command {
	ruleOptions := func(own ...option) []option {
		return append(own,
			textOption('w', "category", "NAME", "Accepted for lldb's sake: all rules are in force."),
			flag('x', "regex", "Take the types' names as regular expressions."),
			boolOption('C', "cascade", "Apply to typedefs of the types too. Default: true."),
			flag('p', "skip-pointers", "Do not apply to pointers to them."),
			flag('r', "skip-references", "Do not apply to references to them."))
	}
	return &command{name: "type", summary: "Show types, and choose how their values are shown.", subcommands: []*command{
		{name: "lookup", operands: "TYPE", syntax: verbatim, run: lookUpType, complete: completeType, summary: "Show the definition of a type."},
		ruleCommand("summary", formatters.SummaryRule, &command{
			summary: "Show the values of types as a line of your own.",
			details: "In the summary string, ${var} is the value, ${var.x} a member, and ${var.x%x} that in a format.\n" +
				`    type summary add -s "(${var.x}, ${var.y})" Point`,
			options: ruleOptions(
				textOption('s', "summary-string", "TEXT", "The summary."),
				flag('c', "inline-children", "Show the members on one line, in place of a summary string."),
				flag('e', "expand", "Show the members too."))}),
		{name: "category", summary: "Accepted for lldb's sake: all rules are in force.", subcommands: []*command{
			{name: "define", operands: "NAME...", run: doNothing, summary: "Do nothing.", options: []option{flag('e', "enabled", "Do nothing.")}},
			{name: "enable", operands: "NAME...", run: doNothing, summary: "Do nothing."},
		}},
		ruleCommand("format", formatters.FormatRule, &command{
			summary: "Show the values of types in a format.",
			options: ruleOptions(textOption('f', "format", "FORMAT", "The format, such as hex."))}),
	}}
}

func completeType(c *completion) (int, []string) {
	start := strings.LastIndexByte(c.word, ' ') + 1
	return start, c.in.session.Program().Complete(c.ctx, c.word[start:], program.WantType, maxCompletions)
}

type typeList struct {
	Types []typeInfo `json:"types"`
	gdb   bool
}

type typeInfo struct {
	Name       string `json:"name"`
	Size       *int64 `json:"size,omitempty"`
	Definition string `json:"definition,omitempty"`
}

func infoOf(t types.Type, definition string) typeInfo {
	info := typeInfo{Name: t.String(), Definition: strings.TrimSuffix(definition, "\n")}
	if size, ok := types.Sizeof(t); ok {
		info.Size = &size
	}
	return info
}

func (l *typeList) print(p *printer) {
	for _, t := range l.Types {
		if l.gdb {
			p.text("type = ")
		}
		if t.Definition != "" {
			p.line(t.Definition)
		} else {
			p.line(t.Name)
		}
	}
}

func declaration(t types.Type, name string) string {
	if t == nil {
		return name
	}
	return types.Declare(t, name)
}

// findTypes finds the types with a name, which in C may be a tag alone. Failing that, it reads the text as a type.
func (c *call) findTypes(name string) ([]types.Type, error) {
	found, err := c.session.Program().Types(c.ctx, name)
	if err != nil || len(found) > 0 {
		return found, err
	}
	for _, keyword := range []string{"", "struct ", "union ", "enum "} { // A tag may have been defined at the prompt.
		t, err := c.session.TypeOf(c.ctx, keyword+name)
		if err != nil {
			continue
		}
		if _, complete := types.Sizeof(t); complete || keyword == "" {
			return []types.Type{t}, nil
		}
	}
	if near := c.session.Program().Suggest(c.ctx, nil, name, program.WantType); near != "" && near != name {
		return nil, fmt.Errorf("no type is named '%s'; did you mean '%s'?", name, near)
	}
	return nil, fmt.Errorf("no type is named '%s'", name)
}

func (c *call) findType(name string) (types.Type, error) {
	found, err := c.findTypes(name)
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

func lookUpType(c *call) (result, error) {
	if c.operand == "" {
		return nil, c.command.usageError()
	}
	found, err := c.findTypes(unquote(c.operand))
	if err != nil {
		return nil, err
	}
	list := &typeList{}
	for _, t := range found {
		list.Types = append(list.Types, infoOf(t, formatters.Definition(t)))
	}
	return list, nil
}

// describeType is gdb's whatis or, in full, its ptype.
func describeType(c *call, full bool) (result, error) {
	if flags, rest := cmdline.Cut(c.operand); full && strings.HasPrefix(flags, "/") {
		c.suffix, c.operand = c.suffix+flags[1:], rest
	}
	if c.operand == "" || strings.Trim(c.suffix, "o") != "" {
		return nil, c.command.usageError()
	}
	t, err := c.session.TypeOf(c.ctx, c.operand)
	if err != nil {
		if found, _ := c.session.Program().Types(c.ctx, c.operand); len(found) > 0 {
			t, err = found[0], nil
		}
	}
	if err != nil {
		return nil, err
	}
	if typedef, ok := t.(*types.Typedef); ok && typedef.String() == c.operand {
		t = typedef.Type
	}
	info := infoOf(t, "")
	if full {
		// As gdb does, spell out what a pointer leads to.
		inner, stars := types.Underlying(t), " "
		for depth := 0; types.As[*types.Pointer](inner) != nil && depth < types.MaxDepth; depth++ {
			inner, stars = types.Underlying(types.As[*types.Pointer](inner).Elem), stars+"*"
		}
		if info = infoOf(t, types.Underlying(t).String()); types.As[*types.Record](inner) != nil || types.As[*types.Enum](inner) != nil {
			info.Definition = strings.TrimSpace(strings.TrimRight(formatters.Definition(inner), ";\n") + stars)
		}
		if record := types.As[*types.Record](inner); c.suffix != "" && record != nil && record.Body() != nil {
			return layoutOf(record), nil
		}
	}
	return &typeList{Types: []typeInfo{info}, gdb: true}, nil
}
