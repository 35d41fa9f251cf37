package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
)

// A command is one row of the table, from which parsing, help, completion and the reference page all come.
type command struct {
	name    string
	summary string
	details string
	// operands is the synopsis of what follows the options, such as "[ID...]". It is also the rule:
	// a word in brackets is optional, and one with dots may be repeated.
	operands string
	options  []option
	syntax   syntax
	complete completer // completes operands

	// A command has run, subcommands, both (run takes what names no subcommand), or an expansion.
	run         func(*call) (result, error)
	subcommands []*command
	expansion   string // the start of the command line that an alias stands for

	// repeats is set if an empty line at the prompt runs the command again.
	repeats bool
	// takesSuffix is set if the name may be followed by a gdb format, as in p/x.
	takesSuffix bool
	// resumes is set if the command lets the program run, or ends it.
	resumes bool
	origin  origin
	path    string // the full name, such as "breakpoint set"
}

type option = cmdline.Option

// doNothing runs the commands that ask for what dbg does anyway.
func doNothing(*call) (result, error) { return nil, nil }

// syntax says how the text after a command's name is read.
type syntax uint8

const (
	words        syntax = iota // words, with options anywhere
	optionsFirst               // words, which may begin with a dash once the options have ended
	raw                        // options, "--" and free text; or free text alone
	verbatim                   // free text
)

// origin orders the commands for abbreviation: a prefix means the earliest kind that has
// a match. So a shorthand, a spelling from gdb or a user's alias never makes one ambiguous.
type origin uint8

const (
	builtin origin = iota
	shorthand
	fromGDB
	fromUser
)

// newTable returns the root of a fresh command table.
func newTable() *command {
	root := &command{}
	root.add(builtin, builtinCommands()...)
	root.add(shorthand, shorthands()...)
	root.add(fromGDB, gdbSpellings()...)
	return root
}

func builtinCommands() []*command {
	return slices.Concat(helpCommands(), metaCommands(), []*command{
		breakpointCommand(), disassembleCommand(), expressionCommand(), frameCommand(), gdbRemoteCommand(), logCommand(),
		memoryCommand(), processCommand(), registerCommand(), settingsCommand(), sourceListCommand(), targetCommand(),
		threadCommand(), typeCommand(), watchpointCommand(),
	})
}

// add inserts subcommands, replacing any of the same name.
func (group *command) add(from origin, commands ...*command) {
	for _, c := range commands {
		c.adopt(group, from)
		at, found := group.search(c.name)
		if found {
			group.subcommands[at] = c
		} else {
			group.subcommands = slices.Insert(group.subcommands, at, c)
		}
	}
}

func (c *command) adopt(parent *command, from origin) {
	c.origin, c.path = max(c.origin, from), strings.TrimPrefix(parent.path+" "+c.name, " ")
	slices.SortFunc(c.subcommands, func(a, b *command) int { return strings.Compare(a.name, b.name) })
	for _, sub := range c.subcommands {
		sub.adopt(c, from)
	}
}

func (group *command) search(name string) (int, bool) {
	return slices.BinarySearchFunc(group.subcommands, name, func(c *command, name string) int {
		return strings.Compare(c.name, name)
	})
}

// matches returns the subcommands that word may stand for.
func (group *command) matches(word string) []*command {
	at, found := group.search(word)
	if found {
		return group.subcommands[at : at+1]
	}
	var best []*command
	for _, c := range group.subcommands[at:] {
		switch {
		case !strings.HasPrefix(c.name, word):
			return best
		case len(best) == 0 || c.origin < best[0].origin:
			best = []*command{c}
		case c.origin == best[0].origin:
			best = append(best, c)
		}
	}
	return best
}

func names(commands []*command) []string {
	list := make([]string, len(commands))
	for i, c := range commands {
		list[i] = c.name
	}
	return list
}

// subcommand returns the one that word stands for.
func (group *command) subcommand(word string) (*command, error) {
	matches := group.matches(word)
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, fmt.Errorf("'%s' is ambiguous: it could be %s",
			strings.TrimSpace(group.path+" "+word), cmdline.Or(names(matches)))
	}
	if name := strings.TrimSpace(group.path + " " + word); notOffered[name] != "" {
		return nil, fmt.Errorf("dbg has no '%s'; %s", name, notOffered[name])
	}
	hint := cmdline.DidYouMean(word, names(group.subcommands))
	if group.path == "" {
		if hint == "" {
			hint = "; 'help' lists the commands"
		}
		return nil, fmt.Errorf("'%s' is not a valid command%s", word, hint)
	}
	if hint == "" {
		hint = "; it takes " + cmdline.Or(names(group.subcommands))
	}
	return nil, fmt.Errorf("'%s' is not a subcommand of '%s'%s", word, group.path, hint)
}

// maxExpansions ends a chain of aliases that leads back to itself.
const maxExpansions = 32

// resolve finds the command that a line names, through abbreviations and aliases.
// It returns the text that follows the name, and any suffix after a slash.
func (root *command) resolve(line string) (c *command, rest, suffix string, err error) {
	c, rest = root, line
	if shell, ok := strings.CutPrefix(line, "!"); ok && !isRecall(line) {
		rest = "platform shell " + shell
	} else if piped, ok := strings.CutPrefix(line, "|"); ok {
		rest = "| " + piped
	}
	for expansions := 0; len(c.subcommands) > 0; {
		word, after := cmdline.Cut(rest)
		if word == "" {
			break
		}
		if slash := strings.IndexByte(word, '/'); slash > 0 && (c == root || c.run == nil) {
			word, suffix = word[:slash], word[slash+1:]
		}
		next, err := c.subcommand(word)
		if err != nil {
			if c.run != nil && len(c.matches(word)) == 0 {
				break
			}
			return nil, "", "", err
		}
		if c, rest = next, after; c.expansion != "" {
			if expansions++; expansions > maxExpansions {
				return nil, "", "", fmt.Errorf("the alias '%s' leads back to itself", c.name)
			}
			if rest, err = c.expand(rest); err != nil {
				return nil, "", "", err
			}
			c = root
		}
	}
	return c, rest, suffix, nil
}

// checkOperands holds the number of operands to the command's synopsis.
func (c *command) checkOperands(given []string) error {
	least, most := 0, 0
	for operand := range strings.FieldsSeq(c.operands) {
		if most++; strings.Contains(operand, "...") {
			most = len(given) + most
		}
		if operand[0] != '[' && !strings.HasSuffix(operand, "]") {
			least++
		}
	}
	switch {
	case len(given) < least:
		return c.usageError()
	case len(given) > most:
		return fmt.Errorf("unexpected '%s'; usage: %s", given[most], c.synopsis())
	}
	return nil
}

func (c *command) usageError() error { return fmt.Errorf("usage: %s", c.synopsis()) }

func (c *command) synopsis() string {
	parts := []string{c.path}
	switch {
	case c.run == nil && c.expansion == "":
		parts = append(parts, "SUBCOMMAND")
	case len(c.options) > 0 && c.syntax == raw:
		parts = append(parts, "[OPTIONS --]")
	case len(c.options) > 0:
		parts = append(parts, "[OPTIONS]")
	}
	return strings.TrimSpace(strings.Join(append(parts, c.operands), " "))
}

// walk visits every command below the group, parents first.
func (group *command) walk(visit func(*command)) {
	for _, c := range group.subcommands {
		visit(c)
		c.walk(visit)
	}
}

// Constructors for the rows of option lists. A short name of 0 means that there is none.

func flag(short byte, long, help string) option {
	return option{Short: short, Long: long, Help: help}
}

func textOption(short byte, long, value, help string) option {
	return option{Short: short, Long: long, Kind: cmdline.Text, Value: value, Help: help}
}

func boolOption(short byte, long, help string) option {
	return option{Short: short, Long: long, Kind: cmdline.Boolean, Help: help}
}

func countOption(short byte, long, help string) option {
	return option{Short: short, Long: long, Kind: cmdline.Count, Value: "N", Help: help}
}

func intOption(short byte, long, help string) option {
	return option{Short: short, Long: long, Kind: cmdline.Integer, Value: "N", Help: help}
}

func choiceOption(short byte, long, help string, choices ...string) option {
	return option{Short: short, Long: long, Kind: cmdline.Choice, Choices: choices, Help: help}
}
