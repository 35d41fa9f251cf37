package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/session"
)

const breakpointIDHelp = "An ID is a breakpoint (3), one of its locations (3.2), a range (3-5), or a name given with --breakpoint-name."

// A breakpointRef is a breakpoint or, if location is set, just that one of its locations.
type breakpointRef struct {
	*session.Breakpoint
	location *session.Location
}

// findBreakpoints returns what the IDs name, or all breakpoints if there is none.
func (c *call) findBreakpoints(ids []string) ([]breakpointRef, error) {
	if len(ids) == 0 {
		ids = []string{"*"}
	}
	var refs []breakpointRef
	for _, id := range ids {
		before := len(refs)
		first, last, isRange := strings.Cut(id, "-")
		low, high := parseBreakpointID(first), parseBreakpointID(first)
		if isRange {
			high = parseBreakpointID(last)
		}
		for _, b := range c.session.Breakpoints() {
			switch {
			case id == "*" || slices.Contains(b.Names, id):
				refs = append(refs, breakpointRef{b, nil})
			case b.ID < low[0] || b.ID > high[0] || low[0] == 0:
			case low[1] == 0:
				refs = append(refs, breakpointRef{b, nil})
			default:
				for _, l := range b.Locations {
					if at := []int{b.ID, l.ID}; low[1] < 0 || slices.Compare(low, at) <= 0 && slices.Compare(at, high) <= 0 {
						refs = append(refs, breakpointRef{b, l})
					}
				}
			}
		}
		if len(refs) == before && id != "*" {
			return nil, fmt.Errorf("there is no breakpoint %s", id)
		}
	}
	return refs, nil
}

// parseBreakpointID returns the breakpoint's number, and the location's: 0 for none and -1 for "*".
// What is no ID gives breakpoint 0.
func parseBreakpointID(text string) []int {
	whole, part, hasPart := strings.Cut(text, ".")
	breakpoint, _ := strconv.Atoi(whole)
	location, _ := strconv.Atoi(strings.Replace(part, "*", "-1", 1))
	if hasPart && location == 0 {
		breakpoint = 0
	}
	return []int{breakpoint, location}
}

// wholeBreakpoints is findBreakpoints for what cannot be done to one location. With no IDs it gives the newest.
func (c *call) wholeBreakpoints(ids []string) ([]*session.Breakpoint, error) {
	refs, err := c.findBreakpoints(ids)
	if err != nil {
		return nil, err
	}
	if len(refs) == 0 {
		return nil, errors.New("there are no breakpoints")
	}
	if len(ids) == 0 {
		refs = refs[len(refs)-1:]
	}
	var whole []*session.Breakpoint
	for _, ref := range refs {
		if ref.location != nil && len(ref.Locations) > 1 {
			return nil, fmt.Errorf("a location such as %s can be enabled, disabled and given a condition; its other options are those of breakpoint %d", ref.location, ref.ID)
		}
		whole = append(whole, ref.Breakpoint)
	}
	return whole, nil
}

func completeBreakpoint(c *completion) (int, []string) {
	var ids []string
	for _, b := range c.in.session.Breakpoints() {
		ids = append(append(ids, strconv.Itoa(b.ID)), b.Names...)
	}
	return 0, ids
}

func checkBreakpointName(name string) error {
	if name == "" || isDigits(name[:1]) || strings.ContainsAny(name, ".- *") {
		return fmt.Errorf("'%s' cannot name a breakpoint: it would read as an ID", name)
	}
	return nil
}

func breakpointNameCommand() *command {
	rename := func(add bool) func(*call) (result, error) {
		return func(c *call) (result, error) {
			name := c.Text("name")
			breakpoints, err := c.wholeBreakpoints(c.Words)
			if err = cmp.Or(err, checkBreakpointName(name)); err != nil {
				return nil, err
			}
			for _, b := range breakpoints {
				if b.Names = slices.DeleteFunc(b.Names, func(n string) bool { return n == name }); add {
					b.Names = append(b.Names, name)
				}
			}
			return nil, nil
		}
	}
	options := []option{textOption('N', "name", "NAME", "The name.")}
	return &command{name: "name", summary: "Give breakpoints names, which serve as IDs.", subcommands: []*command{
		{name: "add", operands: "[ID...]", options: options, run: rename(true), summary: "Add a name to breakpoints; with no ID, to the newest."},
		{name: "delete", operands: "[ID...]", options: options, run: rename(false), summary: "Take a name from breakpoints."},
		{name: "list", expansion: "breakpoint list", summary: "List the breakpoints, or those with a name."},
	}}
}
