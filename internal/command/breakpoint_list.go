package command

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
)

// breakpointSpec is session.Spec in JSON, for output and for saved breakpoints.
type breakpointSpec struct {
	Functions         []string `json:"functions,omitempty"`
	FunctionRegex     string   `json:"function_regex,omitempty"`
	Line              int      `json:"line,omitempty"`
	Column            int      `json:"column,omitempty"`
	SourceRegex       string   `json:"source_regex,omitempty"`
	Address           address  `json:"address,omitempty"`
	BuildID           string   `json:"build_id,omitempty"`
	OnThrow           bool     `json:"on_throw,omitempty"`
	OnCatch           bool     `json:"on_catch,omitempty"`
	Files             []string `json:"files,omitempty"`
	Modules           []string `json:"modules,omitempty"`
	SkipPrologue      *bool    `json:"skip_prologue,omitempty"`
	MoveToNearestCode *bool    `json:"move_to_nearest_code,omitempty"`
}

func specOf(s session.Spec) breakpointSpec {
	return breakpointSpec{s.Names, s.FunctionRegex, s.Line, s.Column, s.SourceRegex, address(s.Address), s.BuildID, s.OnThrow, s.OnCatch,
		s.Files, s.Modules, s.SkipPrologue, s.MoveToNearestCode}
}

func (s breakpointSpec) forSession() session.Spec {
	return session.Spec{Names: s.Functions, FunctionRegex: s.FunctionRegex, Line: s.Line, Column: s.Column, SourceRegex: s.SourceRegex,
		Address: uint64(s.Address), BuildID: s.BuildID, OnThrow: s.OnThrow, OnCatch: s.OnCatch, Files: s.Files, Modules: s.Modules,
		SkipPrologue: s.SkipPrologue, MoveToNearestCode: s.MoveToNearestCode}
}

func (s breakpointSpec) String() string {
	var text string
	switch {
	case s.SourceRegex != "":
		if text = fmt.Sprintf(`source regex = "%s"`, s.SourceRegex); len(s.Functions) > 0 {
			text += ", in " + strings.Join(s.Functions, ", ")
		}
	case len(s.Functions) == 1:
		text = fmt.Sprintf("name = '%s'", s.Functions[0])
	case len(s.Functions) > 1:
		text = fmt.Sprintf("names = {'%s'}", strings.Join(s.Functions, "', '"))
	case s.FunctionRegex != "":
		text = fmt.Sprintf("regex = '%s'", s.FunctionRegex)
	case s.Line != 0:
		if text = fmt.Sprintf("file = '%s', line = %d", strings.Join(s.Files, "', '"), s.Line); s.Column != 0 {
			text += fmt.Sprint(", column = ", s.Column)
		}
	case s.OnThrow || s.OnCatch:
		text = fmt.Sprintf("Exception breakpoint (catch: %s throw: %s)", either(s.OnCatch, "on", "off"), either(s.OnThrow, "on", "off"))
	default:
		text = fmt.Sprintf("address = 0x%016x", uint64(s.Address))
	}
	if len(s.Modules) > 0 {
		text += ", module = " + strings.Join(s.Modules, ", ")
	}
	return text
}

// hitOptions is session.StopOptions in JSON.
type hitOptions struct {
	Disabled     bool     `json:"disabled,omitempty"`
	Condition    string   `json:"condition,omitempty"`
	Ignore       int      `json:"ignore,omitempty"`
	OneShot      bool     `json:"one_shot,omitempty"`
	AutoContinue bool     `json:"auto_continue,omitempty"`
	Commands     []string `json:"commands,omitempty"`
	Log          string   `json:"log,omitempty"`
	threadFilter
}

func hitOptionsOf(o session.StopOptions) hitOptions {
	return hitOptions{o.Disabled, o.Condition, o.Ignore, o.OneShot, o.AutoContinue, o.Commands, o.Log, filterOf(o.Thread)}
}

func (o hitOptions) forSession() session.StopOptions {
	return session.StopOptions{Disabled: o.Disabled, Condition: o.Condition, Ignore: o.Ignore, OneShot: o.OneShot,
		AutoContinue: o.AutoContinue, Commands: o.Commands, Log: o.Log, Thread: o.forProcess()}
}

// summary lists the options that fit on a breakpoint's first line, or is empty if all are the defaults.
func (o hitOptions) summary() string {
	parts := []string{enabledWord(!o.Disabled)}
	if o.Ignore > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprint("ignore: ", o.Ignore))
	}
	if o.OneShot {
		parts = append(parts, "one-shot")
	}
	if o.AutoContinue {
		parts = append(parts, "auto-continue")
	}
	if thread := o.threadFilter.String(); thread != "" {
		parts = append(parts, thread)
	}
	if len(parts) == 1 && !o.Disabled {
		return ""
	}
	return " Options: " + strings.Join(parts, " ")
}

type breakpointInfo struct {
	ID        int            `json:"id"`
	Spec      breakpointSpec `json:"spec"`
	Options   hitOptions     `json:"options"`
	Names     []string       `json:"names,omitempty"`
	Hits      int            `json:"hits"`
	Locations []locationInfo `json:"locations"`
}

type locationInfo struct {
	ID      string  `json:"id"`
	Address address `json:"address"`
	place
	Enabled  bool `json:"enabled"`
	Resolved bool `json:"resolved"`
	Hits     int  `json:"hits"`
	// Condition is the location's own, which takes the place of the breakpoint's.
	Condition string `json:"condition,omitempty"`
	// EvaluatedIn is "program" or "debugger", if some hits are to go by without a stop. Reason explains the latter.
	EvaluatedIn string `json:"evaluated_in,omitempty"`
	Reason      string `json:"reason,omitempty"`
	Error       string `json:"error,omitempty"`
}

func (c *call) describeBreakpoint(b *session.Breakpoint) breakpointInfo {
	info := breakpointInfo{ID: b.ID, Spec: specOf(b.Spec), Options: hitOptionsOf(b.Options()), Names: b.Names, Hits: b.Hits(),
		Locations: make([]locationInfo, len(b.Locations))}
	for i, l := range b.Locations {
		site := l.Site()
		location := locationInfo{ID: l.String(), Address: address(site.Address), place: placeOfSite(c.session.Program(), site),
			Enabled: !l.Disabled, Resolved: l.Armed(), Hits: l.Hits(), Condition: l.Condition()}
		if l.Filters() {
			location.EvaluatedIn = "program"
			if err := c.session.Placement(c.ctx, l); err != nil {
				location.EvaluatedIn, location.Reason = "debugger", describeError(err).Message
			}
		}
		if l.Err != nil {
			location.Error = l.Err.Error()
		} else if err := l.ConditionErr(); err != nil {
			location.Error = "the condition does not compile here: " + describeError(err).Message
		}
		info.Locations[i] = location
	}
	return info
}

// placeOfSite describes a breakpoint's address in the inlined call that was asked for.
func placeOfSite(prog *program.Program, site program.Site) place {
	scopes := prog.ScopesAt(site.Address)
	pl := placeIn(prog, scopes[min(site.Depth, len(scopes)-1)], site.Address)
	if site.Position.Line > 0 {
		pl.position = positionOf(site.Position)
	}
	return pl
}

func (l *locationInfo) printWhere(p *printer) {
	if l.Module != "" {
		p.text("where = ")
		l.place.print(p)
		p.text(", ")
	}
	p.text("address = ")
	p.address(l.Address)
}

// newBreakpoint is the result of setting one.
type newBreakpoint struct {
	breakpointInfo
	Hint string `json:"hint,omitempty"` // why it has no locations
}

func (b *newBreakpoint) print(p *printer) {
	p.printf("Breakpoint %d: ", b.ID)
	switch len(b.Locations) {
	case 0:
		p.line("no locations (pending).")
		if b.Hint != "" {
			warning{b.Hint}.print(p)
		}
	case 1:
		b.Locations[0].printWhere(p)
		p.endLine()
	default:
		p.linef("%d locations.", len(b.Locations))
	}
}

// whyPending says what was not found, and what may have been meant.
func (c *call) whyPending(spec session.Spec) string {
	prog := c.session.Program()
	main := prog.Main()
	const waits = "; the breakpoint waits for a library that has it"
	switch {
	case main == nil:
		return "no program is loaded yet"
	case len(spec.Names) == 1 && spec.SourceRegex == "":
		if near := prog.Suggest(c.ctx, nil, spec.Names[0], program.WantFunction); near != "" && near != spec.Names[0] {
			return fmt.Sprintf("no function is named '%s' yet; did you mean '%s'?", spec.Names[0], near)
		}
		return fmt.Sprintf("no function is named '%s'%s", spec.Names[0], waits)
	case spec.Line == 0 || len(spec.Files) != 1:
		return ""
	case main.DebugPath() == "":
		return fmt.Sprintf("%s has no debug information; build it with -g", main.Name)
	case len(main.FindSources(spec.Files[0])) > 0:
		return fmt.Sprintf("%s has no code at line %d", spec.Files[0], spec.Line)
	}
	if hint := cmdline.DidYouMean(path.Base(spec.Files[0]), sourceFileNames(prog)); hint != "" {
		return fmt.Sprintf("no source file is named '%s' yet%s", spec.Files[0], hint)
	}
	return fmt.Sprintf("no source file is named '%s'%s", spec.Files[0], waits)
}

type breakpointList struct {
	Breakpoints    []breakpointInfo `json:"breakpoints"`
	brief, heading bool
	running        bool
}

func listBreakpoints(c *call) (result, error) {
	refs, err := c.findBreakpoints(c.Words)
	if err != nil {
		return nil, err
	}
	list := &breakpointList{Breakpoints: []breakpointInfo{}, brief: c.Has("brief"), heading: len(c.Words) == 0, running: c.session.Process() != nil}
	for i, ref := range refs {
		if i == 0 || refs[i-1].ID != ref.ID {
			list.Breakpoints = append(list.Breakpoints, c.describeBreakpoint(ref.Breakpoint))
		}
	}
	return list, nil
}

func (list *breakpointList) print(p *printer) {
	if len(list.Breakpoints) == 0 {
		p.line("No breakpoints currently set.")
	} else if list.heading {
		p.line("Current breakpoints:")
	}
	for _, b := range list.Breakpoints {
		b.printHeading(p, list.running)
		if !list.brief {
			b.printDetails(p)
		}
	}
}

func (b *breakpointInfo) printHeading(p *printer, running bool) {
	p.printf("%d: %s, locations = %d", b.ID, b.Spec, len(b.Locations))
	resolved := 0
	for _, l := range b.Locations {
		if l.Resolved {
			resolved++
		}
	}
	if len(b.Locations) == 0 {
		p.text(" (pending)")
	} else if running {
		p.printf(", resolved = %d", resolved)
	}
	p.linef(", hit count = %d%s", b.Hits, b.Options.summary())
}

func (b *breakpointInfo) printDetails(p *printer) {
	if b.Options.Condition != "" {
		p.line("Condition: " + b.Options.Condition)
	}
	if b.Options.Log != "" {
		p.line("Log: " + b.Options.Log)
	}
	printCommands(p, "Breakpoint", b.Options.Commands)
	if len(b.Names) > 0 {
		p.line("  Names: " + strings.Join(b.Names, ", "))
	}
	for _, l := range b.Locations {
		p.printf("  %s: ", l.ID)
		l.printWhere(p)
		p.printf(", %s, hit count = %d", either(l.Resolved, "resolved", "unresolved"), l.Hits)
		if !l.Enabled {
			p.text(" Options: disabled")
		}
		p.endLine()
		if l.Condition != "" {
			p.line("    Condition: " + l.Condition)
		}
		if l.Reason != "" {
			p.linef("    evaluated in: %s (%s)", l.EvaluatedIn, l.Reason)
		} else if l.EvaluatedIn != "" {
			p.linef("    evaluated in: %s", l.EvaluatedIn)
		}
		if l.Error != "" {
			p.line("    " + l.Error)
		}
	}
	p.endLine()
}
