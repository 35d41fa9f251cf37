package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

const (
	breakpointFileFormat = "dbg-breakpoints"
	// breakpointFileVersion goes up when a field changes its meaning. Every earlier version must stay readable.
	breakpointFileVersion = 1
)

type breakpointFile struct {
	Format      string            `json:"format"`
	Version     int               `json:"version"`
	Breakpoints []savedBreakpoint `json:"breakpoints"`
}

type savedBreakpoint struct {
	Spec    breakpointSpec `json:"spec"`
	Options hitOptions     `json:"options"`
	Names   []string       `json:"names,omitempty"`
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

func loadBreakpointFile(path string) ([]savedBreakpoint, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var file breakpointFile
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file)
	switch {
	case file.Format == breakpointFileFormat && file.Version > breakpointFileVersion:
		return nil, fmt.Errorf("'%s' has version %d of the format, and this dbg reads up to %d", path, file.Version, breakpointFileVersion)
	case err != nil:
		return nil, fmt.Errorf("'%s' is not a file of dbg's breakpoints: %w", path, err)
	case file.Format != breakpointFileFormat:
		return nil, fmt.Errorf("'%s' is not a file of dbg's breakpoints", path)
	}
	return file.Breakpoints, nil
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
	file := breakpointFile{breakpointFileFormat, breakpointFileVersion, []savedBreakpoint{}}
	if c.Has("append") {
		if file.Breakpoints, err = loadBreakpointFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	refs = slices.CompactFunc(refs, func(a, b breakpointRef) bool { return a.ID == b.ID })
	for _, ref := range refs {
		saved := savedBreakpoint{specOf(ref.Spec), hitOptionsOf(ref.Options()), ref.Names}
		// A load address means nothing to the next run, but its place in a module does.
		if saved.Spec.Address != 0 && len(ref.Locations) == 1 {
			if site := ref.Locations[0].Site(); site.Module != nil && !site.Module.Synthetic {
				saved.Spec.Address, saved.Spec.Modules = address(site.Address-site.Module.Bias()), []string{site.Module.Name}
			}
		}
		file.Breakpoints = append(file.Breakpoints, saved)
	}
	compact, err := marshal(file)
	var text bytes.Buffer
	if err = errors.Join(err, json.Indent(&text, compact, "", "  ")); err == nil {
		err = writeFile(path, text.Bytes())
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
	all, err := loadBreakpointFile(expandHome(c.Text("file")))
	if err != nil {
		return nil, err
	}
	r, wanted := &newBreakpoints{[]*newBreakpoint{}}, c.All("breakpoint-name")
	var errs []error
	for _, saved := range all {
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
	return r, errors.Join(errs...)
}
