package command

import (
	"strings"

	"github.com/dbg/dbg/internal/session"
)

const helpWidth = 80

func helpCommands() []*command {
	return []*command{
		{name: "help", operands: "[COMMAND...]", run: help, complete: completeCommand,
			summary: "List the commands, or explain one."},
		{name: "apropos", operands: "WORD...", run: apropos,
			summary: "Find the commands and settings whose help mentions a word."},
	}
}

// helpResult describes a command, or the whole table if it has no name.
type helpResult struct {
	Name        string       `json:"name,omitempty"`
	Summary     string       `json:"summary,omitempty"`
	Usage       string       `json:"usage,omitempty"`
	Details     string       `json:"details,omitempty"`
	Options     []optionHelp `json:"options,omitempty"`
	Subcommands []helpEntry  `json:"subcommands,omitempty"`
	AliasOf     *helpResult  `json:"alias_of,omitempty"`
}

type optionHelp struct {
	Short string `json:"short,omitempty"`
	Long  string `json:"long"`
	Value string `json:"value,omitempty"`
	Help  string `json:"help"`
}

type helpEntry struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	origin  origin
}

func help(c *call) (result, error) {
	topic := c.in.table
	for _, word := range c.Words {
		if topic.expansion != "" {
			topic = c.in.table.aliased(topic)
		}
		if len(topic.subcommands) == 0 {
			break
		}
		var err error
		if topic, err = topic.subcommand(word); err != nil {
			return nil, err
		}
	}
	r := topic.help()
	if target := c.in.table.aliased(topic); target != topic {
		r.AliasOf = target.help()
	}
	return r, nil
}

// aliased returns the command that c stands for, or c itself.
func (root *command) aliased(c *command) *command {
	if c.expansion != "" {
		if target, _, _, err := root.resolve(c.expansion); err == nil {
			return target
		}
	}
	return c
}

func (c *command) help() *helpResult {
	r := &helpResult{Name: c.path, Summary: c.summary, Details: c.details}
	if c.path != "" && c.expansion == "" {
		r.Usage = c.synopsis()
	}
	for _, o := range c.options {
		h := optionHelp{Long: o.Long, Value: o.ValueName(), Help: o.Help}
		if o.Short != 0 {
			h.Short = string(rune(o.Short))
		}
		r.Options = append(r.Options, h)
	}
	for _, sub := range c.subcommands {
		r.Subcommands = append(r.Subcommands, helpEntry{sub.name, sub.summary, sub.origin})
	}
	return r
}

func (o optionHelp) spelling() string {
	s := "--" + o.Long
	if o.Short != "" {
		s = "-" + o.Short + ", " + s
	}
	return strings.TrimSpace(s + " " + o.Value)
}

var originTitles = [...]string{
	builtin:   "Commands",
	shorthand: "Shorthands",
	fromGDB:   "gdb's spellings",
	fromUser:  "Your commands",
}

func (r *helpResult) print(p *printer) {
	if r.Name == "" {
		r.printOverview(p)
		return
	}
	p.wrap(r.Summary, 0, 0)
	if r.Usage != "" {
		p.linef("\nSyntax: %s", r.Usage)
	}
	if r.Details != "" {
		p.endLine()
		for line := range strings.SplitSeq(r.Details, "\n") {
			if isExample(line) {
				p.line(line)
			} else {
				p.wrap(line, 0, 0)
			}
		}
	}
	if len(r.Options) > 0 {
		p.line("\nOptions:")
		for _, o := range r.Options {
			p.text("  ")
			p.styled(styleEmphasis, o.spelling())
			p.text("\n      ")
			p.wrap(o.Help, 6, 6)
		}
	}
	if len(r.Subcommands) > 0 {
		p.line("\nSubcommands:")
		printEntries(p, r.Subcommands)
	}
	if r.AliasOf != nil {
		p.endLine()
		r.AliasOf.print(p)
	}
}

// isExample reports whether a line of a command's details is to be shown as it is.
func isExample(line string) bool { return strings.HasPrefix(line, "    ") }

func (r *helpResult) printOverview(p *printer) {
	for from, title := range originTitles {
		var entries []helpEntry
		for _, e := range r.Subcommands {
			if e.origin == origin(from) {
				entries = append(entries, e)
			}
		}
		if len(entries) > 0 {
			p.line(title + ":")
			printEntries(p, entries)
			p.endLine()
		}
	}
	p.line("Any name can be cut short while it stays unique: 'br s -n f'.")
	p.line("Type 'help COMMAND' for more, or 'apropos WORD' to search.")
}

func printEntries(p *printer, entries []helpEntry) {
	width := 0
	for _, e := range entries {
		width = max(width, len(e.Name))
	}
	for _, e := range entries {
		p.text("  ")
		p.styled(styleEmphasis, e.Name)
		p.printf("%*s -- ", width-len(e.Name), "")
		p.wrap(e.Summary, width+6, width+6)
	}
}

// wrap prints a paragraph that starts at the given column, and indents its later lines.
func (p *printer) wrap(paragraph string, column, indent int) {
	for i, word := range strings.Fields(paragraph) {
		if i > 0 && column+1+len(word) > helpWidth {
			p.printf("\n%*s", indent, "")
			column = indent
		} else if i > 0 {
			p.text(" ")
			column++
		}
		p.text(word)
		column += len(word)
	}
	p.endLine()
}

type aproposResult struct {
	Word     string      `json:"word"`
	Commands []helpEntry `json:"commands,omitempty"`
	Settings []helpEntry `json:"settings,omitempty"`
}

func apropos(c *call) (result, error) {
	r := &aproposResult{Word: strings.Join(c.Words, " ")}
	mentions := func(texts ...string) bool {
		return strings.Contains(strings.ToLower(strings.Join(texts, "\n")), strings.ToLower(r.Word))
	}
	c.in.table.walk(func(cmd *command) {
		texts := []string{cmd.path, cmd.summary, cmd.details}
		for _, o := range cmd.options {
			texts = append(texts, o.Long, o.Help)
		}
		if mentions(texts...) {
			r.Commands = append(r.Commands, helpEntry{Name: cmd.path, Summary: cmd.summary})
		}
	})
	for _, s := range session.AllSettings() {
		if mentions(s.Name, s.Help) {
			r.Settings = append(r.Settings, helpEntry{Name: s.Name, Summary: s.Help})
		}
	}
	return r, nil
}

func (r *aproposResult) print(p *printer) {
	if len(r.Commands)+len(r.Settings) == 0 {
		p.linef("No command or setting mentions '%s'.", r.Word)
	}
	if len(r.Commands) > 0 {
		p.linef("Commands that mention '%s':", r.Word)
		printEntries(p, r.Commands)
	}
	if len(r.Settings) > 0 {
		p.linef("Settings that mention '%s':", r.Word)
		printEntries(p, r.Settings)
	}
}
