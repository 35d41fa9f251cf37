package process

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/probe"
	"github.com/dbg/dbg/internal/probe/patch"
	"github.com/dbg/dbg/internal/target"
)

// Probes.
//
// Every breakpoint starts as a trap. When one that has an Injector lets a
// thread go on, the trap is replaced by a jump to compiled code that makes the
// same decision. Whenever that jump is in the way (a step, another breakpoint,
// a change of condition) it is simply put back to a trap, and the next miss
// makes it again. By then libraries are relocated and threads have their
// storage, and a breakpoint that is never reached has cost nothing.

// An Injector compiles a breakpoint's condition, and its log message, into the program.
type Injector interface {
	// Inject builds a probe for the site. The frame is any of the sample thread's.
	Inject(ctx context.Context, f *Frame, site *probe.Site) (*probe.Code, error)
}

// probes is the state of all injected breakpoints.
type probes struct {
	text *patch.Text
	// shared is the address of the memory that probes share, once there is any.
	shared uint64
	muted  bool
	// closing is set once the program has been seen on its way to exit or exec.
	closing bool

	// compiled has the breakpoints that have code, by the code's ID.
	compiled map[uint32]*injection
	lastID   uint32
	counters []*ignoreCounter
	// detours holds those in use, and those that a thread may still be in, by address.
	detours []*detour
	// patched holds the bytes under each jump, by address.
	patched []patchedRange
	// islandPages have been mapped for punned jumps to land in, and hold nothing else.
	islandPages []uint64
	// terminate is the address of std::terminate, once a probe calls a program that has it.
	terminate uint64
	// garbage is freed once no thread is in a probe.
	garbage []func()

	log logDrain
}

// An injection is the compiled code of one breakpoint.
type injection struct {
	*probe.Code
	breakpoint *Breakpoint
	site       *probe.Site
	// It was compiled from these, and is void once any changes.
	injector Injector
	filter   ThreadFilter
	version  int

	counter *ignoreCounter
	ignored uint64 // the count at site.Ignored when it was last read
}

// An ignoreCounter is a trigger's ignore count in the program.
type ignoreCounter struct {
	trigger *Trigger
	addr    uint64
	value   int  // as last read or written
	used    bool // it has been above zero
	all     []*injection
}

// Placement returns nil if a breakpoint's condition is evaluated in the
// program, or will be from its first miss. Otherwise it gives the reason.
func (p *Process) Placement(ctx context.Context, b *Breakpoint) error {
	if p.ended || !p.isArmed(b) {
		return b.Refusal()
	}
	s, t, refusal := p.sites[b.Site.Address], p.anyThread(), p.refusesProbes()
	if s.detour != nil && !p.isStale(b.injection) && refusal == nil {
		return b.Refusal()
	}
	_, _, b.refusal = p.prepareSite(ctx, t, b.Site.Address)
	b.tried = true
	if refusal == nil && s.detour == nil && t != nil && t.isStarting() {
		// Neither the code nor a failure stands, as names will mean more once the libraries are there.
		b.tried = b.refusal == nil
		for _, other := range s.breakpoints {
			p.discardCode(other)
		}
	}
	return b.Refusal()
}

// isStarting reports whether the C library has yet to set the thread up.
func (t *Thread) isStarting() bool {
	tp, _ := t.namedWord(t.p.cpu.ThreadPointer)
	return tp == 0
}

// Refusal is the last answer of Placement, or the outcome of the last attempt to inject.
func (b *Breakpoint) Refusal() error {
	if !b.tried {
		return errors.New("until the program reaches it")
	}
	return b.refusal
}

// onMiss tries to make a site native after a thread has passed it. Failures are retried ever more rarely.
func (p *Process) onMiss(ctx context.Context, l *leg, t *Thread, addr uint64) {
	const whileStepping = 16 // the patch may not outlast the step
	s := p.sites[addr]
	if s == nil || s.detour != nil || p.ended || !slices.ContainsFunc(s.breakpoints, func(b *Breakpoint) bool { return b.Injector != nil }) {
		return
	}
	if s.misses++; s.misses&(s.misses-1) != 0 || l.thread != nil && s.misses < whileStepping {
		return
	}
	misses := s.misses
	plan, needs, err := p.prepareSite(context.WithoutCancel(ctx), t, addr)
	if err == nil {
		err = p.install(context.WithoutCancel(ctx), s, plan, needs)
	}
	s.misses = misses
	if !errors.Is(err, errBusy) {
		for _, b := range s.breakpoints {
			b.tried, b.refusal = true, err
		}
	}
}

// refusesProbes says why nothing can be injected, or returns nil.
func (p *Process) refusesProbes() error {
	switch {
	case p.settings.TrapConditions:
		return errors.New("target.inject-conditions is false")
	case p.cpu == arch.RISCV64:
		return fmt.Errorf("code is not patched on %s", p.cpu)
	case p.isBareMetal():
		return errors.New("code is not patched on bare metal")
	case p.target.Info().Stub == "valgrind":
		return errors.New("valgrind would take the patch for the program's own code")
	case p.isTracing():
		return errors.New("a watchpoint has the program single-stepped")
	}
	return p.checkLive()
}

// prepareSite compiles the breakpoints at an address, and finds room for a jump there.
func (p *Process) prepareSite(ctx context.Context, t *Thread, addr uint64) (*patch.Plan, patch.Needs, error) {
	const mostRetired = 64
	needs := patch.Needs{TrapMargin: p.trapMargin()}
	if err := p.refusesProbes(); err != nil {
		return nil, needs, err
	}
	if t == nil || !p.canResolveIndirect() {
		return nil, needs, errors.New("the program has not started")
	}
	if ps := &p.probes; len(ps.garbage)+len(ps.detours)-len(ps.patched) > mostRetired {
		p.collectProbes()
	}
	s := p.sites[addr]
	for _, b := range s.breakpoints {
		if b.Injector == nil || b.Site.Indirect {
			return nil, needs, errors.New("a breakpoint at the same address always stops")
		}
	}
	if p.isGo(addr) {
		return nil, needs, errors.New("a goroutine's stack has no room to spare")
	}
	if addr == p.loader.rendezvous {
		return nil, needs, errors.New("the debugger watches for libraries at this address")
	}
	if p.probes.text == nil {
		p.probes.text = patch.NewText(p.cpu, p.program, p)
	}
	plan, err := p.probes.text.Plan(addr, func(a uint64) bool { return p.sites[a] != nil || p.detourOver(a) != nil })
	if err == nil && plan.Punned {
		err = p.mapIsland(ctx, plan)
	}
	if err != nil {
		return nil, needs, err
	}
	for _, b := range s.breakpoints {
		if err := p.compile(ctx, t, b); err != nil {
			return nil, needs, err
		}
		in := b.injection
		needs.Functions = append(needs.Functions, in.Entry)
		needs.Registers = slices.Concat(needs.Registers, in.site.Needs.Registers, in.Writes)
		needs.Everything = needs.Everything || in.Everything || in.site.Needs.Everything
		needs.ThreadPointer = needs.ThreadPointer || in.site.Needs.ThreadPointer
	}
	if p.cpu == arch.AArch64 && (needs.Everything || slices.ContainsFunc(needs.Registers, func(r arch.Reg) bool { return r >= arch.V0 })) &&
		p.probes.text.UsesSVE(addr) {
		return nil, needs, errors.New("it would disturb the function's SVE registers")
	}
	if needs.Everything {
		features, err := t.Features(ctx)
		if err != nil {
			return nil, needs, err
		}
		p.watchTerminate()
		needs.XSave = slices.Contains(features, "xsave")
	}
	return plan, needs, nil
}

func (p *Process) isStale(in *injection) bool {
	return in == nil || in.injector != in.breakpoint.Injector || in.filter != in.breakpoint.Trigger.Thread ||
		in.counter.trigger != in.breakpoint.Trigger
}

// compile gives a breakpoint its code, unless it has it.
func (p *Process) compile(ctx context.Context, t *Thread, b *Breakpoint) error {
	if !p.isStale(b.injection) {
		return nil
	}
	p.discardCode(b)
	site, err := p.describeSite(ctx, t, b)
	if err != nil {
		return err
	}
	counter, err := p.ignoreCounterOf(ctx, b.Trigger)
	if err != nil {
		return err
	}
	if site.Ignored, err = p.allocateZeros(ctx, arch.WordSize, arch.WordSize); err != nil {
		return err
	}
	site.Ignore = counter.addr
	f, err := t.Frame(0)
	var code *probe.Code
	if err == nil {
		code, err = b.Injector.Inject(ctx, f, site)
	}
	if err != nil {
		p.Free(site.Ignored)
		return err
	}
	b.injection = &injection{Code: code, breakpoint: b, site: site, injector: b.Injector, filter: b.Trigger.Thread, version: b.version, counter: counter}
	counter.all = append(counter.all, b.injection)
	p.probes.compiled[site.ID] = b.injection
	return nil
}

func (p *Process) describeSite(ctx context.Context, t *Thread, b *Breakpoint) (site *probe.Site, err error) {
	if p.probes.shared == 0 {
		if p.probes.shared, err = p.allocateZeros(ctx, probe.SharedSize, probe.SharedHeader); err != nil {
			return nil, err
		}
	}
	p.probes.lastID++
	site = &probe.Site{
		CPU: p.cpu, Scope: p.program.ScopesAt(b.Site.Address)[b.Site.Depth],
		Shared: p.probes.shared, ID: p.probes.lastID,
	}
	if row := p.program.UnwindAt(b.Site.Address); row != nil {
		site.CFA = &row.CFA
	}
	site.Sample, _ = t.namedWord(p.cpu.ThreadPointer)
	site.Errno, _ = t.Errno()
	if filter := b.Trigger.Thread; filter != (ThreadFilter{}) {
		if filter.Name != "" {
			return nil, errors.New("a thread's name may change")
		}
		threads, _ := p.Threads()
		if i := slices.IndexFunc(threads, filter.matches); i >= 0 {
			site.Thread, _ = threads[i].namedWord(p.cpu.ThreadPointer)
		}
		if site.Thread == 0 {
			return nil, errors.New("its thread is not running")
		}
	}
	return site, nil
}

// allocateZeros returns a block whose first bytes are zero.
func (p *Process) allocateZeros(ctx context.Context, size uint64, zeros int) (uint64, error) {
	addr, err := p.AllocateData(ctx, size)
	if err != nil {
		return 0, err
	}
	return addr, p.write(make([]byte, zeros), addr)
}

func (p *Process) ignoreCounterOf(ctx context.Context, trigger *Trigger) (*ignoreCounter, error) {
	if i := slices.IndexFunc(p.probes.counters, func(c *ignoreCounter) bool { return c.trigger == trigger }); i >= 0 {
		return p.probes.counters[i], nil
	}
	addr, err := p.allocateZeros(ctx, arch.WordSize, arch.WordSize)
	if err != nil {
		return nil, err
	}
	c := &ignoreCounter{trigger: trigger, addr: addr}
	p.probes.counters = append(p.probes.counters, c)
	return c, nil
}

// discardCode drops a breakpoint's code. The jump to it must be gone.
func (p *Process) discardCode(b *Breakpoint) {
	in := b.injection
	if in == nil {
		return
	}
	b.injection = nil
	p.probes.garbage = append(p.probes.garbage, func() {
		in.Free()
		p.Free(in.site.Ignored)
		delete(p.probes.compiled, in.site.ID)
		c := in.counter
		if c.all = slices.DeleteFunc(c.all, func(other *injection) bool { return other == in }); len(c.all) == 0 {
			p.Free(c.addr)
			p.probes.counters = slices.DeleteFunc(p.probes.counters, func(other *ignoreCounter) bool { return other == c })
		}
	})
}

// dropProbes puts every site back to a trap, and forgets what was compiled.
func (p *Process) dropProbes() (err error) {
	for _, d := range slices.Clone(p.probes.detours) {
		err = errors.Join(err, p.uninstall(d))
	}
	for _, in := range p.probes.compiled {
		if in.breakpoint.injection == in {
			p.discardCode(in.breakpoint)
		}
	}
	p.probes.text = nil
	return err
}

// tellProbes brings the program's side of the probes up to date, before it runs.
func (p *Process) tellProbes(l *leg) (err error) {
	ps := &p.probes
	if ps.shared == 0 {
		return nil
	}
	off := p.refusesProbes() != nil
	for _, d := range ps.detours {
		if d.installed && (off || slices.ContainsFunc(d.injections, p.isStale)) {
			err = errors.Join(err, p.uninstall(d))
		}
	}
	for _, c := range ps.counters {
		if c.value != c.trigger.Ignore {
			c.value, c.used = c.trigger.Ignore, true
			err = errors.Join(err, p.write(bytesOf(uint64(c.value)), c.addr))
		}
	}
	if mute := l.call != nil && !l.settling || ps.closing; mute != ps.muted {
		flag := []byte{0}
		if ps.muted = mute; mute {
			flag[0] = 1
		}
		err = errors.Join(err, p.write(flag, ps.shared+probe.Muted))
	}
	return err
}

// hearProbes takes in what the probes have counted and logged while the program ran.
func (p *Process) hearProbes(stop target.Stop) {
	if p.probes.shared == 0 || stop.Ended() || stop.Reason == target.Exec {
		return
	}
	for _, c := range p.probes.counters {
		if !c.used {
			continue
		}
		if word, err := p.readWord(c.addr); err == nil {
			c.value = int(max(int64(word), 0))
			c.trigger.Ignore = c.value
		}
		for _, in := range c.all {
			if count, err := p.readWord(in.site.Ignored); err == nil {
				in.count(int(count - in.ignored))
				in.ignored = count
			}
		}
	}
	p.drainLog()
}

func (in *injection) count(hits int) {
	in.breakpoint.Hits += hits
	in.counter.trigger.Hits += hits
}
