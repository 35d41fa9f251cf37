package process

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/asm"
)

// maxSurvey bounds the instructions that are decoded for one leg.
const maxSurvey = 2000

// singleStep runs one instruction.
func (t *Thread) singleStep(ctx context.Context) error {
	return t.p.run(ctx, &leg{thread: t, step: true, alone: !t.atSyscall()})
}

// runTo runs until the thread is at one of the goals in the activation a, or in
// an older one. It ends too where an exception or a longjmp lands in such a frame.
func (t *Thread) runTo(ctx context.Context, a *activation, goals ...uint64) error {
	t.p.armExits()
	l := &leg{thread: t, goals: goals}
	l.accept = func() bool {
		top, err := t.innermost()
		// A guess at the CFA may differ from one instruction to the next.
		return err != nil || top.cfaErr != nil || top.level() >= a.level() || top.guessed && a.live
	}
	l.leave = l.accept
	return t.p.run(ctx, l)
}

// returnTo runs until an outer activation is the innermost.
func (t *Thread) returnTo(ctx context.Context, a *activation) error {
	if t.inCall() && a.calls < len(t.calls) {
		return t.p.run(ctx, &leg{thread: t}) // the call's return stops the program
	}
	floor, err := a.word(t.p.cpu.SP)
	if err != nil {
		return fmt.Errorf("cannot find the caller's stack pointer: %w", err)
	}
	t.p.armExits()
	l := &leg{thread: t, goals: []uint64{a.pc}}
	l.accept = func() bool {
		sp, err := t.word(t.p.cpu.SP)
		pc, _ := t.pc()
		return err != nil || sp-t.stackTop(pc) >= floor-a.stackTop
	}
	l.leave = l.accept
	return t.p.run(ctx, l)
}

// callerOf is unwind for plans that cannot do without the caller.
func callerOf(a *activation) (*activation, error) {
	caller, err := a.unwind()
	if caller == nil && err == nil {
		err = errors.New("the outermost frame has no caller")
	}
	return caller, err
}

// A region is the code that a thread may run through without a look.
type region struct {
	// inside reports whether an address belongs to it.
	inside func(addr uint64) bool
	// stopAtCalls ends it at each call. Otherwise the callees count as inside.
	stopAtCalls bool
	// frameless marks glue that is not reentered, and whose call frame information is often wrong.
	frameless bool
}

// cross takes the thread to the edge of a region at full speed: traps go on
// every way out, so that a loop or a call costs nothing. From an instruction
// whose successor cannot be told, it takes a single step.
func (t *Thread) cross(ctx context.Context, r region) error {
	top, err := t.innermost()
	if err != nil {
		return err
	}
	edges := t.p.survey(top.pc, r)
	if slices.Contains(edges, top.pc) {
		return t.singleStep(ctx)
	}
	if r.frameless {
		return t.p.run(ctx, &leg{thread: t, goals: edges})
	}
	return t.runTo(ctx, top, edges...)
}

// survey follows the flow of control from start, and returns the edges of the region.
func (p *Process) survey(start uint64, r region) (edges []uint64) {
	seen := map[uint64]bool{}
	work := []uint64{start}
	for len(work) > 0 {
		addr := work[len(work)-1]
		work = work[:len(work)-1]
		if seen[addr] {
			continue
		}
		seen[addr] = true
		if addr != start && (len(seen) > maxSurvey || !r.inside(addr)) {
			edges = append(edges, addr)
			continue
		}
		inst, err := p.decode(addr)
		switch {
		case err != nil, inst.Flow == asm.Return, inst.Flow == asm.Jump && inst.Indirect, inst.Flow == asm.Call && r.stopAtCalls:
			edges = append(edges, addr)
		case inst.Flow == asm.Jump:
			work = append(work, inst.Target)
		case inst.Flow == asm.Branch:
			work = append(work, inst.Target, addr+uint64(inst.Len))
		default:
			work = append(work, addr+uint64(inst.Len))
		}
	}
	// What follows a call that never returns may not be code at all.
	return slices.DeleteFunc(edges, func(addr uint64) bool {
		_, err := p.readUint(addr, 1)
		return err != nil && addr != start
	})
}

// atSyscall reports whether the thread's next step is a system call, new or restarted, and so may block.
func (t *Thread) atSyscall() bool {
	const firstRestart, lastRestart = -516, -512 // ERESTART_RESTARTBLOCK to ERESTARTSYS
	pc, err := t.pc()
	if err != nil {
		return false
	}
	abi := &t.p.cpu.Syscall
	if t.p.codeIs(pc, abi.Instr) {
		return true
	}
	result, err := t.word(abi.Result)
	return err == nil && int64(result) >= firstRestart && int64(result) <= lastRestart &&
		t.p.codeIs(pc-uint64(len(abi.Instr)), abi.Instr)
}
