package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/textio"
)

func alias(name, expansion string) *command {
	return &command{name: name, expansion: expansion, summary: "Short for '" + expansion + "'."}
}

// expand returns the line that an alias stands for. %1 to %9 take arguments by position, and the others follow.
func (alias *command) expand(rest string) (string, error) {
	line, used, size := alias.expansion, 0, 0
	if strings.Contains(line, "%") {
		args := cmdline.SplitPartial(rest)
		var pairs []string
		for n := 1; n <= 9; n++ {
			placeholder := fmt.Sprintf("%%%d", n)
			if !strings.Contains(line, placeholder) {
				continue
			}
			if n > len(args) {
				return "", fmt.Errorf("'%s' needs at least %s: it stands for '%s'", alias.name, plural(n, "argument"), line)
			}
			arg := args[n-1].Spelled
			if size += strings.Count(line, placeholder) * len(arg); size > textio.MaxLine {
				return "", fmt.Errorf("the alias '%s' makes a line longer than %d MiB; does it lead back to itself?", alias.name, textio.MaxLine>>20)
			}
			pairs, used = append(pairs, placeholder, arg), args[n-1].End
		}
		line = strings.NewReplacer(pairs...).Replace(line)
	}
	return line + " " + rest[used:], nil
}

// checkNewName refuses a name for a user's command that could not be typed, or that would hide one of dbg's own.
func (root *command) checkNewName(name string) error {
	if name == "" || strings.ContainsAny(name, " \t/\"'`\\") || strings.ContainsAny(name[:1], "-#!") {
		return fmt.Errorf("'%s' cannot be the name of a command", name)
	}
	if at, found := root.search(name); found && root.subcommands[at].origin == builtin {
		return fmt.Errorf("'%s' is one of dbg's own commands; choose another name", name)
	}
	return nil
}

func defineAlias(c *call) (result, error) {
	name, expansion := cmdline.Cut(c.operand)
	if expansion == "" {
		return nil, c.command.usageError()
	}
	table := c.in.table
	if err := table.checkNewName(name); err != nil {
		return nil, err
	}
	target, rest, suffix, err := table.resolve(expansion)
	if err != nil && !strings.Contains(expansion, "%") {
		return nil, err
	}
	if err == nil {
		// Spelled in full, the expansion keeps its meaning whatever is defined later.
		if target.path == name {
			return nil, fmt.Errorf("the alias '%s' would lead back to itself", name)
		}
		if suffix == "" {
			expansion = strings.TrimSpace(target.path + " " + rest)
		}
	}
	a := alias(name, expansion)
	if c.Has("help") {
		a.summary = c.Text("help")
	}
	a.details = c.Text("long-help")
	table.add(fromUser, a)
	return nil, nil
}

func defineRegexCommand(c *call) (result, error) {
	name, texts := c.Words[0], c.Words[1:]
	var err error
	if len(texts) == 0 {
		texts, err = c.readLines("Enter rules of the form s/REGEX/COMMAND/, then an empty line:", endOfCode, func(string) (int, []string) { return 0, nil })
	}
	if err = cmp.Or(err, c.in.table.checkNewName(name)); err != nil {
		return nil, err
	}
	patterns, lines := make([]*regexp.Regexp, len(texts)), make([]string, len(texts))
	for i, text := range texts {
		var parts []string
		if text = strings.TrimSpace(text); len(text) > 1 {
			parts = strings.Split(text, text[1:2])
		}
		if len(parts) != 4 || parts[0] != "s" || parts[3] != "" || strings.TrimSpace(parts[2]) == "" {
			return nil, fmt.Errorf("'%s' is not of the form s/REGEX/COMMAND/", text)
		}
		if patterns[i], err = compileRegexp(parts[1]); err != nil {
			return nil, err
		}
		lines[i] = parts[2]
	}
	summary := cmp.Or(c.Text("help"), "A command of yours.")
	c.in.table.add(fromUser, &command{name: name, operands: "[TEXT...]", syntax: verbatim, summary: summary, details: c.Text("syntax"),
		run: func(c *call) (result, error) {
			for i, pattern := range patterns {
				if groups := pattern.FindStringSubmatch(c.operand); groups != nil {
					return c.forwardFilled(lines[i], groups)
				}
			}
			return nil, fmt.Errorf("no rule of '%s' matches '%s'", name, c.operand)
		}})
	return nil, nil
}

// forwardFilled runs a line with the groups of a match in place of %1 to %9.
func (c *call) forwardFilled(line string, groups []string) (result, error) {
	if strings.Count(line, "%")*len(groups[0]) > textio.MaxLine/maxNesting {
		return nil, errors.New("the command's text makes it too long; does it call itself?")
	}
	var pairs []string
	for n, group := range groups[1:min(len(groups), 10)] {
		pairs = append(pairs, fmt.Sprint("%", n+1), group)
	}
	return c.forward(strings.NewReplacer(pairs...).Replace(line))
}

func removeAlias(c *call) (result, error) {
	table := c.in.table
	at, found := table.search(c.Words[0])
	switch {
	case !found:
		return nil, fmt.Errorf("'%s' is not an alias", c.Words[0])
	case table.subcommands[at].origin == builtin:
		return nil, fmt.Errorf("'%s' is one of dbg's own commands, not an alias", c.Words[0])
	}
	table.subcommands = slices.Delete(table.subcommands, at, at+1)
	return nil, nil
}
