package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

const (
	breakpointFileFormat = "dbg-breakpoints"
	// breakpointFileVersion goes up when a field changes its meaning. Every earlier version must stay readable.
	breakpointFileVersion = 1
	maxBreakpointFile     = 64 << 20
)

// A breakpointFile keeps its entries as they were written, so that adding to it changes none.
type breakpointFile struct {
	Format      string            `json:"format"`
	Version     int               `json:"version"`
	Breakpoints []json.RawMessage `json:"breakpoints"`
}

type savedBreakpoint struct {
	Spec    breakpointSpec `json:"spec"`
	Options hitOptions     `json:"options"`
	Names   []string       `json:"names,omitempty"`
}

func decodeBreakpoint(entry json.RawMessage) (saved savedBreakpoint, err error) {
	decoder := json.NewDecoder(bytes.NewReader(entry))
	// Without a field that was mistyped, or that a later dbg wrote, it would be another breakpoint.
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&saved)
	return saved, err
}

func writeBreakpointsCommand() *command {
	return &command{name: "write", operands: "[ID...]", run: writeBreakpoints, complete: completeBreakpoint,
		summary: "Save breakpoints to a file; with no ID, all of them.",
		options: []option{textOption('f', "file", "PATH", "The file to write."), flag('a', "append", "Keep those that the file has already.")}}
}

func readBreakpointsCommand() *command {
	return &command{name: "read", run: readBreakpoints, summary: "Set the breakpoints that 'breakpoint write' saved.",
		options: []option{
			textOption('f', "file", "PATH", "The file to read."),
			textOption('N', "breakpoint-name", "NAME", "Set only those with this name. May be repeated."),
		}}
}

// loadBreakpointFile returns, with the error for a file that is damaged, the entries that come before the damage.
func loadBreakpointFile(path string) ([]json.RawMessage, error) {
	text, err := textio.ReadFile(path, maxBreakpointFile)
	if err != nil {
		return nil, err
	}
	var file breakpointFile
	damage := json.Unmarshal([]byte(text), &file)
	if damage != nil {
		file = salvageBreakpoints(text)
	}
	switch {
	case file.Format != breakpointFileFormat && damage != nil:
		return nil, fmt.Errorf("'%s' is not a file of dbg's breakpoints: %w", path, damage)
	case file.Format != breakpointFileFormat:
		return nil, fmt.Errorf("'%s' is not a file of dbg's breakpoints", path)
	case file.Version > breakpointFileVersion:
		return nil, fmt.Errorf("'%s' has version %d of the format, and this dbg reads up to %d", path, file.Version, breakpointFileVersion)
	case damage != nil:
		return file.Breakpoints, fmt.Errorf("'%s' is damaged after %s: %w", path, plural(len(file.Breakpoints), "breakpoint"), damage)
	}
	return file.Breakpoints, nil
}

// isBreakpointFile leaves a pipe unread.
func isBreakpointFile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, _ := textio.ReadFile(path, maxBreakpointFile)
	return salvageBreakpoints(text).Format == breakpointFileFormat
}

// salvageBreakpoints decodes as much of a file as is whole.
func salvageBreakpoints(text string) (file breakpointFile) {
	decoder := json.NewDecoder(strings.NewReader(text))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token {
		case "format":
			decoder.Decode(&file.Format)
		case "version":
			decoder.Decode(&file.Version)
		case json.Delim('['):
			for entry := json.RawMessage(nil); decoder.Decode(&entry) == nil; entry = nil {
				file.Breakpoints = append(file.Breakpoints, entry)
			}
			return file
		}
	}
	return file
}

func writeBreakpoints(c *call) (result, error) {
	if _, err := c.exactlyOne("file"); err != nil {
		return nil, err
	}
	path := expandHome(c.Text("file"))
	refs, err := c.findBreakpoints(c.Words)
	if err != nil {
		return nil, err
	}
	file := breakpointFile{breakpointFileFormat, breakpointFileVersion, []json.RawMessage{}}
	if c.Has("append") {
		if file.Breakpoints, err = loadBreakpointFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	refs = slices.CompactFunc(refs, func(a, b breakpointRef) bool { return a.ID == b.ID })
	for _, ref := range refs {
		saved := savedBreakpoint{specOf(ref.Spec), hitOptionsOf(ref.Options()), ref.Names}
		// The module may lie elsewhere next time, and its build ID says whether the address still holds.
		if saved.Spec.Address != 0 && len(saved.Spec.Modules) == 1 {
			saved.Spec.Modules = []string{filepath.Base(saved.Spec.Modules[0])}
		}
		if slices.ContainsFunc(ref.Locations, func(l *session.Location) bool { return l.Disabled || l.Condition() != "" }) {
			c.in.warn("the conditions and states of breakpoint %d's single locations are not saved", ref.ID)
		}
		entry, err := marshal(saved)
		if err != nil {
			return nil, err
		}
		file.Breakpoints = append(file.Breakpoints, entry)
	}
	compact, err := marshal(file)
	var text bytes.Buffer
	if err = errors.Join(err, json.Indent(&text, compact, "", "  ")); err == nil {
		err = textio.WriteBytes(path, text.Bytes())
	}
	if err != nil {
		return nil, err
	}
	return say(fields{"path": path, "count": len(refs)}, "Wrote %s to '%s'.", plural(len(refs), "breakpoint"), path), nil
}

type newBreakpoints struct {
	Breakpoints []*newBreakpoint `json:"breakpoints"`
}

func (r *newBreakpoints) print(p *printer) {
	if len(r.Breakpoints) == 0 {
		p.line("No breakpoints added.")
		return
	}
	p.line("New breakpoints:")
	for _, b := range r.Breakpoints {
		b.print(p)
	}
}

func readBreakpoints(c *call) (result, error) {
	if _, err := c.exactlyOne("file"); err != nil {
		return nil, err
	}
	entries, damage := loadBreakpointFile(expandHome(c.Text("file")))
	if len(entries) == 0 && damage != nil {
		return nil, damage
	}
	r, wanted := &newBreakpoints{[]*newBreakpoint{}}, c.All("breakpoint-name")
	var errs []error
	for i, entry := range entries {
		if err := c.ctx.Err(); err != nil {
			return r, err
		}
		saved, err := decodeBreakpoint(entry)
		if err != nil {
			errs = append(errs, fmt.Errorf("entry %d is not set: %w", i+1, err))
			continue
		}
		if len(wanted) > 0 && !slices.ContainsFunc(saved.Names, func(name string) bool { return slices.Contains(wanted, name) }) {
			continue
		}
		b, err := c.session.SetBreakpoint(c.ctx, saved.Spec.forSession(), saved.Options.forSession())
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", saved.Spec, err))
			continue
		}
		b.Names = saved.Names
		r.Breakpoints = append(r.Breakpoints, &newBreakpoint{breakpointInfo: c.describeBreakpoint(b)})
	}
	return r, errors.Join(append(errs, damage)...)
}
