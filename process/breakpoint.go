package process

import (
	"context"
	"errors"
	"slices"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

// A Condition decides whether a thread that reaches a breakpoint hits it.
type Condition interface {
	// Holds evaluates the condition at this stop. It may call into the program.
	Holds(ctx context.Context, f *Frame) (bool, error)
}

// A Trigger filters and counts hits. The locations of one user's breakpoint
// share one, and it may outlive the process. It may be changed at any stop.
type Trigger struct {
	// Hits counts the arrivals that passed the thread filter and the condition.
	Hits int
	// Ignore is how many more hits go by without a stop.
	Ignore int
	// Thread, if not zero, selects the threads that can hit.
	Thread ThreadFilter
	// GoesOn says that OnHit will not stop the program, so that a hit need never wait for another thread's step.
	GoesOn bool
	// OnHit, if set, decides whether a hit stops the program. While it runs, the
	// stop is the process's own. It may do anything but resume or step.
	OnHit func(ctx context.Context, stop *Stop) bool
}

// A ThreadFilter matches the threads that have all of its fields that are not zero.
type ThreadFilter struct {
	ID    target.ThreadID
	Index int
	Name  string
}

func (f ThreadFilter) matches(t *Thread) bool {
	return (f.ID == 0 || f.ID == t.ID) && (f.Index == 0 || f.Index == t.Index) && (f.Name == "" || f.Name == t.Name())
}

// A Breakpoint is one address at which to stop. Trigger, Condition and Injector may be changed at any stop.
type Breakpoint struct {
	// Site gives the address, and which inlined call there the stop is shown in.
	// An IFUNC's address is replaced by that of the function that it picks.
	Site      program.Site
	Trigger   *Trigger
	Condition Condition // nil always holds
	// Injector, if set, may take over the Trigger's and the Condition's work in the program.
	Injector Injector
	// Hits is this location's share of the trigger's hits.
	Hits int
	// Owner is for the caller's own use.
	Owner any

	// version counts the times that it has been armed, perhaps with other conditions.
	version   int
	injection *injection
	// refusal is why the last attempt to inject failed, if one was tried.
	tried   bool
	refusal error
}

// A site is an address that has a trap, for breakpoints or for run control's own ends.
type site struct {
	breakpoints []*Breakpoint
	holds       int
	// detour takes the place of the trap, if it is not nil.
	detour *detour
	// misses counts the arrivals at the trap that did not stop.
	misses int
	// lifted says that the trap is out of memory, while a call that would ignore it runs alone.
	lifted bool
}

// AddBreakpoint arms a breakpoint. On a core file it does nothing.
func (p *Process) AddBreakpoint(ctx context.Context, b *Breakpoint) error {
	if p.target.Info().Core {
		return nil
	}
	if b.Trigger == nil {
		b.Trigger = new(Trigger)
	}
	if b.Site.Indirect && p.canResolveIndirect() {
		p.retarget(ctx, p.anyThread(), b)
	}
	b.injection, b.tried = nil, false // those of an earlier process
	b.version++
	return p.arm(b)
}

func (p *Process) arm(b *Breakpoint) error {
	addr := b.Site.Address
	if err := p.hold(addr); err != nil {
		return err
	}
	s := p.sites[addr]
	if t := p.stop.Thread; t != nil && len(s.breakpoints) == 0 && p.stop.Reason != Exec {
		if pc, err := t.pc(); err == nil && pc == addr {
			t.place()
		}
	}
	s.breakpoints = append(s.breakpoints, b)
	return nil
}

// place keeps the thread from hitting a breakpoint where it stands.
func (t *Thread) place() {
	if pc, err := t.pc(); err == nil && pc != t.trapped {
		t.placeAt(pc)
	}
}

func (t *Thread) placeAt(addr uint64) {
	if t.placed = addr; addr != 0 && !slices.Contains(t.p.threads.placed, t) {
		t.p.threads.placed = append(t.p.threads.placed, t)
	}
}

// RemoveBreakpoint disarms a breakpoint, if it is armed.
func (p *Process) RemoveBreakpoint(b *Breakpoint) error {
	if !p.isArmed(b) {
		return nil
	}
	s := p.sites[b.Site.Address]
	s.breakpoints = slices.DeleteFunc(slices.Clone(s.breakpoints), func(other *Breakpoint) bool { return other == b })
	err := p.uninstallOver(b.Site.Address, 1)
	p.discardCode(b)
	return errors.Join(err, p.release(b.Site.Address))
}

func (p *Process) isArmed(b *Breakpoint) bool {
	s := p.sites[b.Site.Address]
	return s != nil && slices.Contains(s.breakpoints, b)
}

// hold makes sure that there is a trap at addr, until a matching release.
func (p *Process) hold(addr uint64) error {
	if err := errors.Join(p.uninstallOver(addr, 1), p.lowerTrap(addr)); err != nil {
		return err
	}
	s := p.sites[addr]
	if s == nil {
		if err := p.checkLive(); err != nil {
			return err
		}
		if err := p.target.InsertBreakpoint(addr); err != nil {
			return err
		}
		s = new(site)
		p.sites[addr] = s
	}
	s.holds++
	return nil
}

func (p *Process) release(addr uint64) error {
	s := p.sites[addr]
	if s == nil {
		return nil // its module has been unloaded
	}
	if s.holds--; s.holds > 0 {
		return nil
	}
	delete(p.sites, addr)
	if p.ended {
		return nil
	}
	return p.target.RemoveBreakpoint(addr)
}

// dropSites forgets the sites in code that has been unmapped.
func (p *Process) dropSites(r program.Range) {
	for _, d := range p.probes.detours {
		if contains(r, d.plan.Site) {
			p.forgetPatches(d)
		}
	}
	for addr := range p.sites {
		if contains(r, addr) {
			delete(p.sites, addr)
			_ = p.target.RemoveBreakpoint(addr) // there is no memory left to restore
		}
	}
}

func contains(r program.Range, addr uint64) bool { return r.Low <= addr && addr < r.High }
