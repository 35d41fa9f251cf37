package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/process"
)

// Until runs until the selected frame reaches one of the addresses, or returns.
func (s *Session) Until(ctx context.Context, addrs []uint64) (*process.Stop, error) {
	return s.resume(ctx, func(f *process.Frame) (*process.Stop, error) { return f.Until(ctx, addrs) })
}

// StepOnward steps over a line but, where that leads back in a loop, runs on to the first later line.
func (s *Session) StepOnward(ctx context.Context) (*process.Stop, error) {
	t, err := s.Thread()
	if err != nil {
		return nil, err
	}
	from, err := t.Frame(0)
	if err != nil {
		return nil, err
	}
	level, _ := from.CFA()
	stop, err := s.Step(ctx, StepOver, 1)
	if err != nil || stop.Reason != process.SteppedOver {
		return stop, err
	}
	to, err := t.Frame(0)
	if err != nil {
		return stop, nil
	}
	if now, _ := to.CFA(); now != level || to.PC > from.PC || !to.Scope.Same(from.Scope) {
		return stop, nil
	}
	return s.Until(ctx, s.linesAfter(from.Scope))
}

// linesAfter lists where the other lines start that lie behind a place in its function, but for those of inlined callees.
func (s *Session) linesAfter(here *program.Scope) (addrs []uint64) {
	around := s.program.ScopesAt(here.PC)
	around = around[max(0, slices.IndexFunc(around, here.Same)):]
	for _, r := range around[len(around)-1].Ranges() {
		for at := max(r.Low, here.PC); at < r.High; {
			row, ok := s.program.LineAt(at)
			if !ok || row.High <= at {
				break
			}
			if row.Low > here.PC && row.Statement && row.Line != 0 && row.Line != here.Position.Line &&
				slices.ContainsFunc(around, s.program.ScopesAt(row.Low)[0].Same) {
				addrs = append(addrs, row.Low)
			}
			at = row.High
		}
	}
	return addrs
}

// Advance runs until the selected thread reaches one of the sites in any frame, or the selected frame returns.
func (s *Session) Advance(ctx context.Context, sites []program.Site) (*process.Stop, error) {
	return s.resume(ctx, func(f *process.Frame) (stop *process.Stop, err error) {
		p, trigger := s.process, &process.Trigger{Thread: process.ThreadFilter{ID: f.Thread.ID}}
		for _, site := range sites {
			goal := &process.Breakpoint{Site: site, Trigger: trigger}
			if err := p.AddBreakpoint(ctx, goal); err != nil {
				return nil, err
			}
			defer func() { err = errors.Join(err, p.RemoveBreakpoint(goal)) }()
		}
		if stop, err = f.Until(ctx, nil); err == nil && stop.Reason == process.HitBreakpoint {
			stop.Breakpoints = slices.DeleteFunc(stop.Breakpoints, func(b *process.Breakpoint) bool { return b.Trigger == trigger })
			if len(stop.Breakpoints) == 0 {
				stop.Reason = process.SteppedUntil
			}
		}
		return stop, err
	})
}

// LineAddresses finds the code of a line for Until and Jump. With an empty file
// it is the selected frame's. Unless anywhere is set, the line must be in that frame's function.
func (s *Session) LineAddresses(ctx context.Context, file string, line int, anywhere bool) ([]uint64, error) {
	frame, err := s.Frame()
	if err != nil {
		return nil, err
	}
	scope := frame.Scope
	if file == "" {
		file = scope.Position.File
	}
	if file == "" || scope.Module == nil {
		return nil, errors.New("this frame has no line information")
	}
	sites, err := scope.Module.LineSites(ctx, file, line, false)
	if err != nil {
		return nil, err
	}
	var inside, outside []uint64
	for _, site := range sites {
		if slices.ContainsFunc(scope.Ranges(), func(r program.Range) bool { return r.Low <= site.Address && site.Address < r.High }) {
			inside = append(inside, site.Address)
		} else {
			outside = append(outside, site.Address)
		}
	}
	switch {
	case inside != nil:
		return inside, nil
	case outside == nil:
		return nil, fmt.Errorf("there is no code at or after line %d of %s", line, file)
	case !anywhere:
		return nil, fmt.Errorf("line %d is outside the function %s", line, scope.Name())
	}
	return outside, nil
}
