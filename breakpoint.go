package dbg

import (
	"context"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

// BreakOptions say when a breakpoint stops.
type BreakOptions struct {
	// Condition is an expression that must hold.
	Condition string
	// Ignore is how many hits go by first.
	Ignore int
	// Thread, if not 0, is the Index of the only thread that stops.
	Thread int
	// OneShot deletes the breakpoint when it stops.
	OneShot bool
	// Log makes a logpoint, which does not stop: OnLog gets this text with each {expression} filled in.
	// It may be called from another goroutine, though only while a call runs the program, and must not use the session.
	Log   string
	OnLog func(message string)
	// OnHit, if set, decides whether each hit stops. It may inspect the program
	// and evaluate expressions, but not resume it. If it panics, the program stops and the call that ran it fails.
	OnHit func(stop *Stop) bool
}

// A Breakpoint stops the program wherever its location is found, in libraries
// that are loaded later too. It lasts from run to run.
type Breakpoint struct {
	d *Session
	b *session.Breakpoint
}

// Break sets a breakpoint at FUNCTION, FILE:LINE, FILE:LINE:COLUMN, 0xADDRESS or /SOURCE-REGEX/. A location that
// is not found is no error, as a library may bring it: see Addresses.
func (d *Session) Break(ctx context.Context, location string, opts BreakOptions) (*Breakpoint, error) {
	stopOptions := session.StopOptions{
		Condition: opts.Condition, Ignore: opts.Ignore, OneShot: opts.OneShot, Log: opts.Log,
		Thread: process.ThreadFilter{Index: opts.Thread},
	}
	if opts.OnHit != nil {
		stopOptions.Callback = func(_ context.Context, stop *process.Stop) (bool, error) {
			hit, stops := d.newStop(stop), true
			d.callBack("OnHit", func() { stops = opts.OnHit(hit) })
			return stops, nil
		}
	}
	b, err := get(d, func() (*session.Breakpoint, error) {
		return d.s.SetBreakpoint(ctx, session.ParseLocation(location), stopOptions)
	})
	if err != nil {
		return nil, err
	}
	d.logs[b] = opts.OnLog
	return &Breakpoint{d, b}, nil
}

// ID returns the number by which a Stop names the breakpoint.
func (b *Breakpoint) ID() int { return b.b.ID }

// Hits counts the hits in the present run that passed the condition.
func (b *Breakpoint) Hits() int { return b.b.Hits() }

// Addresses lists where the breakpoint is at present.
func (b *Breakpoint) Addresses() []uint64 {
	var addrs []uint64
	for _, l := range b.b.Locations {
		addrs = append(addrs, l.Site().Address)
	}
	return addrs
}

// SetEnabled turns the breakpoint on or off.
func (b *Breakpoint) SetEnabled(ctx context.Context, enabled bool) error {
	opts := b.b.Options()
	opts.Disabled = !enabled
	return b.d.do(func() error { return b.d.s.ModifyBreakpoint(ctx, b.b, opts) })
}

// Delete removes the breakpoint.
func (b *Breakpoint) Delete() error {
	defer delete(b.d.logs, b.b)
	return b.d.do(func() error { return b.d.s.DeleteBreakpoint(b.b) })
}

// WatchOptions say when a watchpoint stops. With neither Read nor Write, it is when the value changes.
type WatchOptions struct {
	Read, Write bool
	// Condition is an expression that must hold, in terms of the frame in which the watchpoint is set.
	Condition string
}

// A Watchpoint stops the program when any thread accesses an object.
type Watchpoint struct {
	d *Session
	w *session.Watchpoint
}

// Watch sets a watchpoint on the object that an expression names in the selected frame.
func (d *Session) Watch(ctx context.Context, object string, opts WatchOptions) (*Watchpoint, error) {
	spec := session.WatchSpec{Expression: object}
	switch {
	case opts.Read && opts.Write:
		spec.Kind = process.WatchAccess
	case opts.Read:
		spec.Kind = process.WatchRead
	case opts.Write:
		spec.Kind = process.WatchWrite
	}
	w, err := get(d, func() (*session.Watchpoint, error) {
		return d.s.SetWatchpoint(ctx, spec, session.StopOptions{Condition: opts.Condition})
	})
	if err != nil {
		return nil, err
	}
	return &Watchpoint{d, w}, nil
}

// ID returns the number by which a Stop names the watchpoint.
func (w *Watchpoint) ID() int { return w.w.ID }

// Hits counts the hits that passed the condition.
func (w *Watchpoint) Hits() int { return w.w.Hits() }

// Delete removes the watchpoint.
func (w *Watchpoint) Delete() error {
	return w.d.do(func() error { return w.d.s.DeleteWatchpoint(w.w) })
}
