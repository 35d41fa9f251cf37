package process

import (
	"context"
	"errors"
	"time"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/probe"
	"github.com/dbg/dbg/internal/probe/patch"
	"github.com/dbg/dbg/internal/target"
)

// settleTimeout is how long a condition may take to finish when the program has to stop.
const settleTimeout = time.Second

// originOf returns the program's own activation that one in a trampoline stands for.
func (a *activation) originOf() (*activation, error) {
	cpu := a.thread.p.cpu
	state := a.detour.StateAt(a.pc)
	base, err := a.word(state.Base)
	if err != nil {
		return nil, err
	}
	origin := &activation{thread: a.thread, pc: state.Origin, exact: true, intact: a.live || a.intact, calls: a.calls, depth: a.depth, switches: a.switches}
	origin.saved = []savedRegister{{int16(cpu.SP), computed, base + state.Offset}}
	if state.Phase == patch.Testing || state.Phase == patch.Calling {
		for _, r := range a.detour.Saved {
			offset, _ := patch.Slot(cpu, r)
			origin.saved = append(origin.saved, savedRegister{int16(r), inMemory, base + uint64(offset)})
		}
	}
	for _, s := range a.saved {
		if arch.Reg(s.reg) != cpu.PC {
			origin.saved = append(origin.saved, s) // an earlier entry wins
		}
	}
	if a.live && cpu.RA != arch.NoReg {
		origin.saved = append(origin.saved, a.locate(cpu.RA))
	}
	origin.findCFA()
	return origin, nil
}

// enclosingProbe returns the activation of the trampoline that the thread is in,
// or has been called from, if no signal came between. It picks the innermost or the outermost.
func (t *Thread) enclosingProbe(outermost bool) (found *activation) {
	p := t.p
	if len(p.probes.detours) == 0 {
		return nil
	}
	if pc, err := t.pc(); err != nil || !p.heaps.code.holds(pc) && t.heldGuard() == 0 {
		return nil
	}
	for a, _ := t.innermost(); a != nil && !a.row.Signal && a.calls == len(t.calls); a, _ = a.unwind() {
		if a.detour != nil {
			if found = a; !outermost || t.heldGuard() == 0 {
				break
			}
		}
	}
	return found
}

// inCondition reports whether the thread is evaluating an injected condition. What that reaches is no hit.
func (t *Thread) inCondition() bool {
	a := t.enclosingProbe(false)
	return a != nil && (!a.live || a.detour.StateAt(a.pc).Phase < patch.Moved)
}

// heldGuard returns the address of the guard that the thread holds while a probe calls the program, or 0.
func (t *Thread) heldGuard() uint64 {
	tp, _ := t.namedWord(t.p.cpu.ThreadPointer)
	addr := t.p.probes.shared + probe.Guard(tp)
	if holder, _ := t.p.readWord(addr); holder != tp || tp == 0 {
		return 0
	}
	return addr
}

// rewind takes a thread from a trampoline, with its vector registers in place, back to the program's own code.
func (t *Thread) rewind(d *detour, pc uint64) error {
	p, state := t.p, d.StateAt(pc)
	base, err := t.word(state.Base)
	if err != nil {
		return err
	}
	if state.Phase == patch.Testing || state.Phase == patch.Calling {
		block := make([]byte, patch.BlockSize)
		if _, err := p.ReadMemory(block, base); err != nil {
			return err
		}
		for _, r := range d.Saved {
			offset, _ := patch.Slot(p.cpu, r)
			err = errors.Join(err, t.setWord(r, wordOf(block[offset:])))
		}
		if name := p.cpu.Register("flags").Name; state.Phase == patch.Calling {
			flags, _ := t.namedWord(name)
			err = errors.Join(err, t.setNamedWord(name, patch.RestoreFlags(p.cpu, flags, block)))
		}
	}
	t.trapped = 0
	return errors.Join(err, t.setWord(p.cpu.SP, base+state.Offset), t.setWord(p.cpu.PC, state.Origin))
}

// arriveFromProbe turns a stop on a trampoline's trap into an arrival at its site.
func (p *Process) arriveFromProbe(e *event) error {
	d := p.detourAt(e.PC)
	if d == nil || e.PC != d.Trap || e.Reason != target.Breakpoint && e.Reason != target.Stepped {
		return nil
	}
	t := e.thread
	word, err := t.word(p.cpu.Result)
	if err != nil {
		return err
	}
	index := min(int(uint32(word)/patch.OutcomeLimit), len(d.injections)-1)
	e.PC, e.probed = d.plan.Site, true
	for i, in := range d.injections[:index+1] {
		if i < index || probe.Outcome(word%patch.OutcomeLimit) == probe.Hit {
			e.found = append(e.found, finding{breakpoint: in.breakpoint, version: in.version, holds: i == index})
		}
	}
	if err := t.rewind(d, d.Trap); err != nil {
		return err
	}
	t.placeAt(e.PC)
	return nil
}

// onProbeFault handles a fault in or under a trampoline, and reports whether it
// was the probe's own. The debugger then evaluates the condition, and so finds the error.
func (t *Thread) onProbeFault() (bool, error) {
	p, a := t.p, t.enclosingProbe(false)
	switch {
	case a == nil:
		return false, nil
	case !a.live:
		return true, t.abandonProbe(a)
	}
	state := a.detour.StateAt(a.pc)
	if state.Phase == patch.Moving {
		return false, nil
	}
	if err := errors.Join(t.rewind(a.detour, a.pc), p.uninstall(a.detour), p.uninstallOver(state.Origin, 1)); err != nil {
		return false, err
	}
	if s := p.sites[a.detour.plan.Site]; s != nil && state.Phase != patch.Moved {
		s.misses = 1 << 20 // the stack is full, or there is no thread pointer
	}
	// A moved instruction's fault is the program's, and now shows at its own address.
	return state.Phase != patch.Moved, nil
}

// abandonProbe makes the function that a trampoline has called return at once, undecided.
func (t *Thread) abandonProbe(a *activation) error {
	p := t.p
	writes := a.preserved()
	var err error
	if guard := t.heldGuard(); guard != 0 && t.enclosingProbe(true) == a {
		block, _ := a.word(a.detour.StateAt(a.pc).Base)
		if addr, missing := t.Errno(); missing == nil {
			saved, _ := p.readUint(block+patch.SpareSlot, errnoSize)
			err = p.write(bytesOf(saved)[:errnoSize], addr)
		}
		err = errors.Join(err, p.write(bytesOf(0), guard))
	}
	return errors.Join(err, t.cancelRestart(), t.writeRegisters(writes), t.setWord(p.cpu.Result, uint64(probe.Undecided)), t.setWord(p.cpu.PC, a.pc))
}

// watchTerminate sets a trap where an exception ends up that leaves a condition, as no unwinder can cross a trampoline.
func (p *Process) watchTerminate() {
	if p.sites[p.probes.terminate] != nil {
		return
	}
	if sym, ok := p.program.Symbol("_ZSt9terminatev"); ok && p.hold(sym.Address) == nil {
		p.probes.terminate = sym.Address
	}
}

// abandonThrow destroys the exception that has left a condition, before the program's
// terminate handler sees it. The debugger then evaluates the condition, and so finds the error.
func (t *Thread) abandonThrow(ctx context.Context) error {
	if sym, ok := t.p.program.Symbol("__cxa_end_catch"); ok {
		_, _ = t.Call(context.WithoutCancel(ctx), Call{Function: sym.Address, Timeout: helperTimeout}) // else it merely leaks
	}
	if a := t.enclosingProbe(false); a != nil && !a.live {
		return t.abandonProbe(a)
	}
	return nil
}

// settleAll takes every thread out of probes, so that the user sees only the program's own code.
func (p *Process) settleAll() error {
	const rounds = 4 // a thread that waits for a lock lets the others run, perhaps into probes
	for round, moved := 0, true; moved && round < rounds && len(p.probes.detours) > 0 && !p.ended; round++ {
		threads, err := p.Threads()
		if err != nil {
			return err
		}
		p.PrefetchStacks()
		moved = false
		for _, t := range threads {
			ran, err := t.settle()
			if err != nil && !p.ended {
				return err
			}
			moved = moved || ran
		}
	}
	return nil
}

// settle runs the thread on until it is out of any probe, and reports whether it had to.
func (t *Thread) settle() (ran bool, err error) {
	const mostMoves = 16
	p := t.p
	for range mostMoves {
		pc, err := t.pc()
		if err != nil {
			return ran, nil // it has exited
		}
		if d := p.detourOver(pc); d != nil && pc == d.plan.Island {
			return ran, t.setWord(p.cpu.PC, d.plan.Site)
		}
		a := t.enclosingProbe(true)
		if a == nil {
			return ran, nil
		}
		state := a.detour.StateAt(a.pc)
		if a.live && state.Phase == patch.Moved {
			return ran, t.leaveCopy(a.detour, pc)
		}
		ran = true
		if err := t.runInProbe(a, a.live && state.Phase == patch.Moving); err != nil {
			return ran, err
		}
	}
	return ran, errors.New("a thread cannot be taken out of a breakpoint's condition")
}

// leaveCopy moves the thread from a moved instruction to the original.
func (t *Thread) leaveCopy(d *detour, pc uint64) error {
	p, origin := t.p, d.StateAt(pc).Origin
	if err := t.rewind(d, pc); err != nil {
		return err
	}
	if pc == d.Resume {
		t.placeAt(origin)
	} else if over := p.detourOver(origin); over != nil && over.plan.Site != origin {
		return p.uninstall(over)
	}
	return nil
}

// runInProbe takes one step, or runs to the trampoline's end, with the program's signals and breakpoints held off.
func (t *Thread) runInProbe(a *activation, step bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), settleTimeout)
	defer cancel()
	l := &leg{thread: t, step: step, alone: true, call: new(call), settling: true}
	if !step {
		l.goals = []uint64{a.detour.Resume}
	}
	held := t.signals
	t.signals = nil
	err := t.p.run(ctx, l)
	for _, s := range held {
		t.queueSignal(s)
	}
	h, halted := errors.AsType[halt](err)
	switch {
	case !halted || h.Ended():
		return err
	case h.Reason == Signaled:
		return nil // a moved instruction has faulted, and will again
	}
	if a := t.enclosingProbe(false); a != nil && !a.live {
		return t.abandonProbe(a)
	}
	return nil
}
