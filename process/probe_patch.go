package process

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/probe/patch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

// errBusy means that a patch cannot be made just now.
var errBusy = errors.New("a thread is in the way")

// A detour is the jump from one site, with the trampoline that it leads to.
type detour struct {
	*patch.Trampoline
	plan       *patch.Plan
	injections []*injection
	// installed is false once the jump is gone. The trampoline stays until it is empty.
	installed bool
}

// A patchedRange is code that a detour has taken over.
type patchedRange struct {
	program.Range
	original []byte
	detour   *detour
}

// install replaces a site's trap by a jump.
func (p *Process) install(ctx context.Context, s *site, plan *patch.Plan, needs patch.Needs) error {
	if s.holds != len(s.breakpoints) || !plan.IsSimple() && !p.isClear(plan) {
		return errBusy
	}
	trial, err := patch.Build(p.cpu, plan, needs, plan.Site)
	if err != nil {
		return err
	}
	base, err := p.allocateNear(ctx, plan.Site, uint64(len(trial.Code)))
	if err != nil {
		return err
	}
	d := &detour{plan: plan}
	if d.Trampoline, err = patch.Build(p.cpu, plan, needs, base); err == nil {
		err = p.write(d.Code, base)
	}
	if err == nil {
		err = p.hold(d.Trap)
	}
	if err != nil {
		p.Free(base)
		return err
	}
	for _, b := range s.breakpoints {
		if d.injections = append(d.injections, b.injection); b.injection.Print != nil {
			p.startLogging()
		}
	}
	ps := &p.probes
	i, _ := slices.BinarySearchFunc(ps.detours, base, func(d *detour, addr uint64) int { return cmp.Compare(d.Low, addr) })
	ps.detours = slices.Insert(ps.detours, i, d)
	if err := p.target.RemoveBreakpoint(plan.Site); err != nil {
		return err
	}
	d.installed, s.detour = true, d
	for _, r := range plan.Ranges() {
		original := make([]byte, r.High-r.Low)
		if _, err := p.ReadMemory(original, r.Low); err != nil {
			return errors.Join(err, p.uninstall(d))
		}
		ps.patched = slices.Insert(ps.patched, ps.firstPatched(r.Low), patchedRange{r, original, d})
	}
	for _, jump := range d.Jumps {
		if err := p.write(jump.Bytes, jump.Addr); err != nil {
			_ = p.uninstall(d) // it fails in the same way, on bytes that never changed
			return err
		}
	}
	// The target no longer knows to take these past the site.
	for _, t := range p.threads.byID {
		if t.trapped == plan.Site {
			t.placeAt(plan.Site)
		}
	}
	return nil
}

// uninstall puts the program's code back, with a trap on the site if that is still wanted.
func (p *Process) uninstall(d *detour) (err error) {
	if !d.installed {
		return nil
	}
	if d.plan.Island != 0 && !p.ended {
		p.eachActivation(func(a *activation) {
			if !a.exact {
				return
			}
			if pc, _ := a.word(p.cpu.PC); pc == d.plan.Island {
				err = errors.Join(err, a.setPC(d.plan.Site))
			}
		})
	}
	d.installed = false
	// dlclose unmaps a library before it tells of that, and then there is nothing to put back.
	_, unreadable := p.ReadMemory(make([]byte, 1), d.plan.Site)
	_, unmapped := errors.AsType[*target.MemoryError](unreadable)
	for _, r := range d.plan.Ranges() { // the site first, so that no jump is ever left without its island
		if i := p.probes.firstPatched(r.Low); p.detourOver(r.Low) == d && !p.ended && !unmapped {
			err = errors.Join(err, p.write(p.probes.patched[i].original, r.Low))
		}
	}
	p.forgetPatches(d)
	if s := p.sites[d.plan.Site]; s != nil && !p.ended {
		if s.detour, s.misses = nil, 0; !unmapped {
			err = errors.Join(err, p.target.InsertBreakpoint(d.plan.Site))
		}
	}
	return err
}

func (p *Process) forgetPatches(d *detour) {
	d.installed = false
	p.probes.patched = slices.DeleteFunc(p.probes.patched, func(r patchedRange) bool { return r.detour == d })
}

// uninstallOver removes the detours that have taken over any of a range.
func (p *Process) uninstallOver(addr uint64, size int) error {
	for ps := &p.probes; ; {
		i := ps.firstPatched(addr)
		if i == len(ps.patched) || ps.patched[i].Low >= addr+uint64(size) {
			return nil
		}
		if err := p.uninstall(ps.patched[i].detour); err != nil {
			return err
		}
	}
}

// firstPatched returns the index of the first patched range that ends above addr.
func (ps *probes) firstPatched(addr uint64) int {
	i, _ := slices.BinarySearchFunc(ps.patched, addr, func(r patchedRange, addr uint64) int { return cmp.Compare(r.High-1, addr) })
	return i
}

// detourOver returns the detour that has taken over the program's code at addr, or nil.
func (p *Process) detourOver(addr uint64) *detour {
	if i := p.probes.firstPatched(addr); i < len(p.probes.patched) && p.probes.patched[i].Low <= addr {
		return p.probes.patched[i].detour
	}
	return nil
}

// detourAt returns the detour whose trampoline holds addr, or nil.
func (p *Process) detourAt(addr uint64) *detour {
	detours := p.probes.detours
	i, _ := slices.BinarySearchFunc(detours, addr, func(d *detour, addr uint64) int { return cmp.Compare(d.High-1, addr) })
	if i < len(detours) && detours[i].Low <= addr {
		return detours[i]
	}
	return nil
}

// hidePatches puts the program's own bytes into what was read from addr.
func (ps *probes) hidePatches(buf []byte, addr uint64) {
	for _, r := range ps.patched[ps.firstPatched(addr):] {
		if r.Low >= addr+uint64(len(buf)) {
			break
		}
		from := max(r.Low, addr)
		copy(buf[from-addr:], r.original[from-r.Low:])
	}
}

// originals lists the bytes that undo every patch, for the side of a fork that is let go.
func (ps *probes) originals() (patches []target.Patch) {
	for _, r := range ps.patched {
		patches = append(patches, target.Patch{Addr: r.Low, Bytes: r.original})
	}
	return patches
}

// eachActivation visits every activation of every thread. Where a stack cannot be
// followed for sure, it also visits whatever looks like code that a signal has interrupted.
func (p *Process) eachActivation(visit func(*activation)) {
	threads, _ := p.Threads()
	p.PrefetchStacks()
	for _, t := range threads {
		var doubtful *activation
		for a, _ := t.innermost(); a != nil; a, _ = a.unwind() {
			if _, err := a.unwind(); doubtful == nil && (a.guessed || err != nil) {
				doubtful = a
			}
			visit(a)
		}
		if doubtful != nil && p.cpu == arch.X86_64 {
			doubtful.eachInterrupted(visit)
		}
	}
}

// eachInterrupted searches the stack outside an activation for signal frames.
func (a *activation) eachInterrupted(visit func(*activation)) {
	t, p := a.thread, a.thread.p
	sp, err := a.word(p.cpu.SP)
	if err != nil {
		return
	}
	regions, _ := p.target.Regions()
	for _, f := range target.FindSignalFrames(p.target, regions, sp) {
		visit(&activation{thread: t, pc: f.PC, exact: true, detour: p.detourAt(f.PC), saved: []savedRegister{{int16(p.cpu.PC), inMemory, f.PCAt}}})
	}
}

// isClear reports whether no thread will go on from the middle of the code that a plan takes over.
func (p *Process) isClear(plan *patch.Plan) bool {
	clear := true
	ranges := plan.Ranges()
	p.eachActivation(func(a *activation) {
		inside := slices.ContainsFunc(ranges, func(r program.Range) bool { return r.Low < a.pc && a.pc < r.High })
		// An old trampoline may jump back to there.
		clear = clear && !inside && (a.detour == nil || a.detour.installed)
	})
	return clear
}

// collectProbes frees the trampolines and code that are out of use, if no thread is in any probe.
func (p *Process) collectProbes() {
	ps := &p.probes
	if len(ps.garbage) == 0 && !slices.ContainsFunc(ps.detours, func(d *detour) bool { return !d.installed }) {
		return
	}
	inUse := false
	p.eachActivation(func(a *activation) {
		inUse = inUse || a.detour != nil || a.unwindErr != nil || !a.live && a.exact && p.heaps.code.holds(a.pc)
	})
	if inUse {
		return
	}
	ps.detours = slices.DeleteFunc(ps.detours, func(d *detour) bool {
		if d.installed || p.release(d.Trap) != nil {
			return false
		}
		p.Free(d.Low)
		return true
	})
	garbage := ps.garbage
	ps.garbage = nil
	for _, free := range garbage {
		free()
	}
}

// mapIsland maps the memory that a punned jump leads to, unless something else is there.
func (p *Process) mapIsland(ctx context.Context, plan *patch.Plan) error {
	island := plan.Ranges()[1]
	for page := island.Low &^ (pageSize - 1); page < island.High; page += pageSize {
		if slices.Contains(p.probes.islandPages, page) {
			continue
		}
		addr, err := p.mmap(ctx, page, pageSize, p.codePerm())
		if err != nil {
			return err
		}
		if addr != page {
			return cmp.Or(p.munmap(ctx, addr, pageSize), patch.ErrNoRoom)
		}
		p.probes.islandPages = append(p.probes.islandPages, page)
		p.heaps.code.mapped = append(p.heaps.code.mapped, program.Range{Low: page, High: page + pageSize})
	}
	return nil
}

// allocateNear returns code memory that a jump at site can reach.
func (p *Process) allocateNear(ctx context.Context, site, size uint64) (uint64, error) {
	reach := uint64(1 << 30)
	if p.cpu == arch.AArch64 {
		reach = 120 << 20
	}
	near := func(addr uint64) bool { return max(addr, site)-min(addr, site) < reach }
	size = alignUp(size, BlockAlign)
	if addr, ok := p.heaps.code.takeIf(size, near); ok {
		return addr, nil
	}
	// Below the module, since the heap grows from the executable's end.
	start := site
	if m := p.program.ModuleAt(site); m != nil {
		start = m.Extent().Low
	}
	start &^= pageSize - 1
	for distance := uint64(heapChunk); distance < min(reach, start); distance += max(heapChunk, distance/2&^(heapChunk-1)) {
		addr, err := p.mmap(ctx, start-distance, heapChunk, p.codePerm())
		if err != nil {
			return 0, err
		}
		if near(addr) {
			p.heaps.code.add(program.Range{Low: addr, High: addr + heapChunk})
			if addr, ok := p.heaps.code.takeIf(size, near); ok {
				return addr, nil
			}
		} else if err := p.munmap(ctx, addr, heapChunk); err != nil {
			return 0, err
		}
	}
	return 0, errors.New("there is no free memory within reach of a jump")
}
