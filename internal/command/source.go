package command

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

func sourceListCommand() *command {
	return &command{name: "source", operands: "[PATH]", run: sourceAsInGDB, complete: completePath,
		summary: "Show source code. 'source PATH' runs a file of commands, or sets saved breakpoints, as in gdb.",
		subcommands: []*command{
			{name: "list", run: listSource, summary: "Show lines of source; with no options, those after the last shown.",
				options: []option{
					textOption('f', "file", "FILE", "From this file."),
					countOption('l', "line", "From this line."),
					textOption('y', "joint-specifier", "FILE:LINE", "From this file and line."),
					textOption('n', "name", "FUNCTION", "Around the start of a function."),
					textOption('a', "address", "ADDRESS", "Around the line of an address."),
					countOption('c', "count", "How many lines. Default: list-line-count."),
					flag('r', "reverse", "Those before the last shown."),
				}},
			{name: "info", run: sourceInfo, summary: "Show the addresses of the selected frame's line.",
				options: []option{textOption('a', "address", "ADDRESS", "Of this address's line.")}},
		}}
}

func sourceAsInGDB(c *call) (result, error) {
	if len(c.Words) == 0 {
		return c.command.help(), nil
	}
	if strings.HasSuffix(c.Words[0], ".star") || strings.HasSuffix(c.Words[0], ".py") {
		return c.forward("command script import -- " + cmdline.Join(c.Words[0]))
	}
	if isBreakpointFile(expandHome(c.Words[0])) { // gdb's way to get back what 'save breakpoints' wrote
		return c.forward("breakpoint read --file " + cmdline.Join(c.Words[0]))
	}
	return c.forward("command source -- " + cmdline.Join(c.Words[0]))
}

// A listing remembers the lines last shown, from which "list" goes on.
type listing struct {
	file        string
	module      *program.Module
	first, next int
}

func (l *listing) reset() { l.file = "" }

type sourceLines struct {
	File  string   `json:"file"`
	First int      `json:"first"`
	Lines []string `json:"lines"`
	// Current is the line that the selected frame is at, if that is in this file.
	Current int `json:"current,omitempty"`
	// Changed says that the file is not the one that the code was built from.
	Changed bool `json:"changed,omitempty"`

	source *session.Source
	column int
}

// readSource returns up to count lines, and makes them the last shown.
func (in *Interpreter) readSource(file string, module *program.Module, first, count int) (*sourceLines, error) {
	source, err := in.session.Source(file, module)
	if err != nil {
		return nil, err
	}
	if first > source.Len() {
		return nil, fmt.Errorf("%s has only %s", path.Base(file), plural(source.Len(), "line"))
	}
	if count = min(count, source.Len()-first+1); count > maxItems {
		return nil, fmt.Errorf("at most %d lines can be shown at once", maxItems)
	}
	lines := make([]string, count)
	for i := range lines {
		lines[i] = source.Line(first + i)
	}
	in.listing = listing{file, module, first, first + count}
	return &sourceLines{File: source.Path, First: first, Lines: lines, Changed: source.Changed, source: source}, nil
}

func (s *sourceLines) print(p *printer) {
	for i, line := range s.Lines {
		current := s.First+i == s.Current
		if current {
			p.style(styleMarker)
			p.text("-> ")
		} else {
			p.text("   ")
		}
		start := len(p.buf)
		for p.int(s.First + i); len(p.buf)-start < 4; {
			p.buf = append(p.buf, ' ')
		}
		margin := len(p.buf) - start
		if current {
			p.style(plain)
		}
		p.text("\t")
		p.code(line)
		p.endLine()
		if before, ok := s.source.Before(s.First+i, s.column); ok && current {
			p.printf("%*s\t", margin, "")
			p.text(blankOut(textio.Visible(before)))
			p.styled(styleCaret, "^")
			p.endLine()
		}
	}
}

// blankOut returns blanks that take as much of a terminal's line as text does.
func blankOut(text string) string {
	var blanks []byte
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			blanks = append(blanks, '\t')
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			blanks = append(blanks, "  "...)
		case !unicode.Is(unicode.Mn, r):
			blanks = append(blanks, ' ')
		}
	}
	return string(blanks)
}

func listSource(c *call) (result, error) {
	prog, err := c.program()
	if err != nil {
		return nil, err
	}
	count, last := max(1, c.Int("count", c.session.Settings().ListSize)), c.in.listing
	file, module, first := last.file, last.module, last.next
	if c.Has("name") || c.Has("address") || file == "" && !c.Has("file") && !c.Has("joint-specifier") {
		at, err := c.listPosition(prog)
		if err != nil {
			return nil, err
		}
		file, module, first = at.Position.File, at.Module, max(1, at.Position.Line-min(3, count/2))
		last.first = first
	} else if at, _ := session.ParsePosition(cmp.Or(c.Text("joint-specifier"), c.Text("file"))); at.File != "" {
		file, module = findSource(prog, expandHome(at.File))
		first = at.Line
	}
	if first = max(1, c.Int("line", first)); c.Has("reverse") {
		if last.first <= 1 {
			return nil, errors.New("already at the start of the file")
		}
		first = max(1, last.first-count)
		count = last.first - first
	}
	lines, err := c.in.readSource(file, module, first, count)
	if err != nil {
		return nil, err
	}
	if f, err := c.session.Frame(); err == nil && f.Scope.Position.File == file {
		lines.Current = f.Scope.Position.Line
	}
	if c.in.repeat = fmt.Sprint("source list --count ", count); c.Has("reverse") {
		c.in.repeat += " --reverse"
	}
	return lines, nil
}

// listPosition finds the function or address to list around: by default, the selected frame's or main.
func (c *call) listPosition(prog *program.Program) (site program.Site, err error) {
	switch name := c.Text("name"); {
	case c.Has("address"):
		site.Address, err = c.address(c.Text("address"))
		scope := prog.ScopesAt(site.Address)[0]
		site.Module, site.Position = scope.Module, scope.Position
	case name != "":
		for _, m := range prog.Modules() {
			if sites, _ := m.FunctionSites(c.ctx, name, false); len(sites) > 0 {
				site = sites[0]
				break
			}
		}
		if site.Module == nil {
			err = c.session.NoFunction(c.ctx, name)
		}
	default:
		site.Position, err = c.session.DefaultPosition(c.ctx)
		if f, err := c.session.Frame(); err == nil {
			site.Module = f.Scope.Module
		}
	}
	if err == nil && site.Position.Line == 0 {
		err = fmt.Errorf("the code at %#x has no line information", site.Address)
	}
	return site, err
}

// findSource returns the recorded path of the file that name is the end of, or else name itself.
func findSource(prog *program.Program, name string) (string, *program.Module) {
	for _, m := range prog.Modules() {
		if found := m.FindSources(name); len(found) > 0 {
			return found[0], m
		}
	}
	return name, nil
}

type lineInfo struct {
	Start address `json:"start"`
	End   address `json:"end"`
	place
}

func sourceInfo(c *call) (result, error) {
	prog, err := c.program()
	if err != nil {
		return nil, err
	}
	var addr uint64
	if c.Has("address") {
		addr, err = c.address(c.Text("address"))
	} else if f, noFrame := c.session.Frame(); noFrame != nil {
		err = noFrame
	} else {
		addr = f.Scope.PC
	}
	if err != nil {
		return nil, err
	}
	return orNil(lineAt(prog, addr))
}

func lineAt(prog *program.Program, addr uint64) (*lineInfo, error) {
	row, ok := prog.LineAt(addr)
	if !ok {
		return nil, fmt.Errorf("the code at %#x has no line information", addr)
	}
	return &lineInfo{address(row.Low), address(row.High), placeOf(prog, addr)}, nil
}

func (l *lineInfo) print(p *printer) {
	p.name("Lines found in module `" + l.Module)
	p.printf("\n[0x%016x-0x%016x): ", l.Start, l.End)
	p.name(l.File)
	p.linef(":%d:%d", l.Line, l.Column)
}

func sourceFileNames(prog *program.Program) []string {
	var names []string
	for _, file := range prog.SourceFiles() {
		names = append(names, path.Base(file))
	}
	return names
}

func completeSourceFile(c *completion) (int, []string) {
	if strings.Contains(c.word, "/") {
		return completePath(c)
	}
	return 0, sourceFileNames(c.in.session.Program())
}
