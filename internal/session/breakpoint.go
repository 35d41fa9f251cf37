package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/process"
)

// StopOptions say when a breakpoint or watchpoint stops, and what it does then.
type StopOptions struct {
	Disabled  bool
	Condition string
	// Ignore is how many more hits go by without a stop.
	Ignore int
	Thread process.ThreadFilter
	// OneShot deletes it at its first stop.
	OneShot bool
	// AutoContinue goes on after the commands.
	AutoContinue bool
	Commands     []string
	// Log makes it a logpoint, which prints this text with each {expression} filled in, and goes on.
	Log string
	// Callback runs at each hit, with the hitting thread selected, and decides whether to stop.
	Callback func(ctx context.Context, stop *process.Stop) (bool, error)
}

// A Breakpoint is the user's request to stop, with the places that it has come to mean.
type Breakpoint struct {
	ID   int
	Spec Spec
	// Names are labels by which the user can refer to several breakpoints.
	Names     []string
	Locations []*Location

	reaction
	pattern *regexp.Regexp
	// home is the module that a breakpoint by address was first set in.
	home *program.Module
	// searched holds the modules that have been searched, each with its bias at the time.
	searched map[*program.Module]uint64
	// past keeps a location's number and state for when its module comes back.
	past         map[locationKey]*Location
	lastLocation int
}

// A Location is one address of a breakpoint.
type Location struct {
	Breakpoint *Breakpoint
	ID         int
	Disabled   bool
	// Err says why it could not be set in the process.
	Err error

	key       locationKey
	point     process.Breakpoint
	armed     bool
	condition *siteCondition
	// own is a condition that takes the place of the breakpoint's.
	own sourceCondition
}

// locationKey identifies a location wherever its module is loaded.
type locationKey struct {
	module  string
	address uint64
}

// Site tells where the location is.
func (l *Location) Site() program.Site { return l.point.Site }

// Hits counts this location's hits in the present run.
func (l *Location) Hits() int { return l.point.Hits }

// Condition returns the location's own condition, if it has one.
func (l *Location) Condition() string { return l.own.text }

func (l *Location) effectiveCondition() sourceCondition { return cmp.Or(l.own, l.Breakpoint.condition) }

// Filters reports whether some arrivals go by without a stop, in a way that code in the program could decide.
func (l *Location) Filters() bool {
	opts := l.Breakpoint.Options()
	return l.effectiveCondition().text != "" || opts.Log != "" || opts.Ignore > 0 || opts.Thread != process.ThreadFilter{}
}

// Armed reports whether the location is set in a process.
func (l *Location) Armed() bool { return l.armed }

// String gives the location's number, such as "2.1".
func (l *Location) String() string { return fmt.Sprintf("%d.%d", l.Breakpoint.ID, l.ID) }

// LocationOf returns the location that a stop's breakpoint stands for.
func LocationOf(b *process.Breakpoint) *Location {
	l, _ := b.Owner.(*Location)
	return l
}

// Breakpoints lists the breakpoints by ID. The caller must not change the result.
func (s *Session) Breakpoints() []*Breakpoint { return s.breakpoints }

// Breakpoint finds a breakpoint by its ID.
func (s *Session) Breakpoint(id int) (*Breakpoint, error) {
	if i, ok := slices.BinarySearchFunc(s.breakpoints, id, func(b *Breakpoint, id int) int { return cmp.Compare(b.ID, id) }); ok {
		return s.breakpoints[i], nil
	}
	return nil, fmt.Errorf("there is no breakpoint %d", id)
}

// SetBreakpoint adds a breakpoint. One with no location yet waits for a library that has some.
func (s *Session) SetBreakpoint(ctx context.Context, spec Spec, opts StopOptions) (*Breakpoint, error) {
	spec, pattern, err := s.complete(ctx, spec)
	if err != nil {
		return nil, err
	}
	b := &Breakpoint{
		ID: s.lastBreakpoint + 1, Spec: spec, pattern: pattern,
		searched: map[*program.Module]uint64{}, past: map[locationKey]*Location{},
	}
	if err := s.setOptions(&b.reaction, opts); err != nil {
		return nil, err
	}
	b.trigger.OnHit = func(ctx context.Context, stop *process.Stop) bool {
		return s.onHit(ctx, stop, &b.reaction, b, func() error { return s.DeleteBreakpoint(b) })
	}
	if _, err := s.resolve(ctx, b); err != nil {
		return nil, err
	}
	if err := s.arm(ctx, b); err != nil && spec.Address != 0 {
		return nil, err
	} else if err != nil {
		s.warn("%v", err)
	}
	s.lastBreakpoint++
	s.breakpoints = append(slices.Clip(s.breakpoints), b)
	return b, nil
}

// ModifyBreakpoint replaces a breakpoint's options; start from its Options.
func (s *Session) ModifyBreakpoint(ctx context.Context, b *Breakpoint, opts StopOptions) error {
	if err := s.setOptions(&b.reaction, opts); err != nil {
		return err
	}
	// Arming again lets the process choose anew how to evaluate it.
	return errors.Join(s.disarm(b.Locations...), s.arm(ctx, b))
}

// EnableLocation turns one location on or off.
func (s *Session) EnableLocation(ctx context.Context, l *Location, enabled bool) error {
	if l.Disabled = !enabled; l.Disabled {
		return s.disarm(l)
	}
	return s.arm(ctx, l.Breakpoint)
}

// SetLocationCondition gives one location a condition of its own. With empty text it has the breakpoint's again.
func (s *Session) SetLocationCondition(ctx context.Context, l *Location, text string) error {
	err := s.disarm(l)
	s.setCondition(&l.own, text)
	return errors.Join(err, s.arm(ctx, l.Breakpoint))
}

// DeleteBreakpoint removes a breakpoint.
func (s *Session) DeleteBreakpoint(b *Breakpoint) error {
	s.breakpoints = slices.DeleteFunc(slices.Clone(s.breakpoints), func(other *Breakpoint) bool { return other == b })
	err := s.disarm(b.Locations...)
	b.condition.release()
	for _, l := range b.past {
		l.own.release()
	}
	return err
}

// SearchAgain gives the breakpoints that have no location in a module another
// look there, as after its debug information has been found.
func (s *Session) SearchAgain(ctx context.Context) error {
	for _, b := range s.breakpoints {
		maps.DeleteFunc(b.searched, func(m *program.Module, _ uint64) bool {
			return !slices.ContainsFunc(b.Locations, func(l *Location) bool { return l.Site().Module == m })
		})
	}
	return s.resolveBreakpoints(ctx)
}

// resolveBreakpoints brings every breakpoint in line with the modules.
func (s *Session) resolveBreakpoints(ctx context.Context) error {
	var failures error
	for _, b := range s.breakpoints {
		before := len(b.Locations)
		added, err := s.resolve(ctx, b)
		failures = errors.Join(failures, err, s.arm(ctx, b))
		if added > 0 || len(b.Locations) != before {
			s.notify(Event{Kind: BreakpointChanged, Breakpoint: b, Added: added})
		}
	}
	return failures
}

// resolve drops the locations whose modules have gone or moved, and searches
// the new modules. It returns the number of locations that were never seen before.
func (s *Session) resolve(ctx context.Context, b *Breakpoint) (added int, err error) {
	modules := s.program.Modules()
	for m, bias := range b.searched {
		if m.Bias() != bias || !slices.Contains(modules, m) {
			delete(b.searched, m)
		}
	}
	b.Locations = slices.DeleteFunc(slices.Clone(b.Locations), func(l *Location) bool {
		if _, present := b.searched[l.Site().Module]; present || l.key.module == "" {
			return false
		}
		err = errors.Join(err, s.disarm(l))
		return true
	})
	before := b.lastLocation
	if b.Spec.Address != 0 && len(b.Spec.Modules) == 0 && len(b.Locations) == 0 {
		b.addLocation(s.siteAt(b.Spec.Address), locationKey{address: b.Spec.Address})
	}
	for _, m := range modules {
		if _, done := b.searched[m]; done {
			continue
		}
		sites, failure := s.sites(ctx, b, m)
		if err = errors.Join(err, failure); ctx.Err() != nil {
			break
		}
		b.searched[m] = m.Bias()
		seen := map[uint64]bool{}
		for _, site := range sites {
			if site.Module = m; !seen[site.Address] {
				seen[site.Address] = true
				b.addLocation(site, locationKey{cmp.Or(m.Path, m.Name), site.Address - m.Bias()})
			}
		}
	}
	slices.SortFunc(b.Locations, func(x, y *Location) int { return cmp.Compare(x.ID, y.ID) })
	return b.lastLocation - before, err
}

func (b *Breakpoint) addLocation(site program.Site, key locationKey) {
	l := &Location{Breakpoint: b, key: key}
	l.point = process.Breakpoint{Site: site, Trigger: &b.trigger, Owner: l}
	if old := b.past[key]; old != nil && !slices.Contains(b.Locations, old) {
		l.ID, l.Disabled, l.own, l.point.Hits = old.ID, old.Disabled, old.own, old.point.Hits
	} else {
		b.lastLocation++
		l.ID = b.lastLocation
	}
	b.past[key] = l
	b.Locations = append(b.Locations, l)
}

// forgetFile makes locations be numbered afresh, after the program was rebuilt or replaced.
func (b *Breakpoint) forgetFile() {
	b.Locations, b.lastLocation = nil, 0
	clear(b.past)
	clear(b.searched)
}

// arm sets the enabled locations in the process, if there is one.
func (s *Session) arm(ctx context.Context, b *Breakpoint) error {
	if s.process == nil || b.options.Disabled {
		return nil
	}
	var failures error
	for _, l := range b.Locations {
		if l.armed || l.Disabled {
			continue
		}
		l.condition, l.point.Condition = nil, nil
		if compiled := l.effectiveCondition().compiled; compiled != nil {
			l.condition = &siteCondition{Condition: compiled, session: s, location: l}
			l.point.Condition = l.condition
		}
		l.point.Injector = s.injector(l)
		err := s.process.AddBreakpoint(ctx, &l.point)
		if l.armed = err == nil; err != nil && l.Err == nil {
			failures = errors.Join(failures, fmt.Errorf("breakpoint %s: %w", l, err))
		}
		l.Err = err
	}
	return failures
}

func (s *Session) disarm(locations ...*Location) error {
	var failures error
	for _, l := range locations {
		if l.armed {
			l.armed = false
			failures = errors.Join(failures, s.process.RemoveBreakpoint(&l.point))
		}
	}
	return failures
}

func (b *Breakpoint) resetHits() {
	b.trigger.Hits = 0
	for _, l := range b.past {
		l.point.Hits = 0
	}
}

// forgetProcess drops what only held in the process that has ended. The next
// one searches again, since an IFUNC's location has moved to the function it picked.
func (b *Breakpoint) forgetProcess(main *program.Module) {
	b.Locations = slices.DeleteFunc(slices.Clone(b.Locations), func(l *Location) bool {
		l.armed, l.Err = false, nil
		return l.key.module != "" && l.Site().Module != main
	})
	for m := range b.searched {
		if m != main {
			delete(b.searched, m)
		}
	}
}
