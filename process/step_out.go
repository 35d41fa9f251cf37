package process

import (
	"context"
	"errors"
	"slices"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

// StepOut runs until the frame has returned. The stop has the function's result.
func (f *Frame) StepOut(ctx context.Context) (*Stop, error) {
	t := f.Thread
	if f.Scope.Inlined && !f.TailCaller {
		return t.carryOut(SteppedOut, func() error { return f.leaveInlined(ctx) })
	}
	caller, err := callerOf(f.act)
	if err != nil {
		return nil, err
	}
	result := f.expectResult(false)
	callerSP, _ := caller.word(t.p.cpu.SP)
	stop, err := t.carryOut(SteppedOut, func() error {
		err := t.returnTo(ctx, caller)
		if err == nil {
			t.hideEntered()
		}
		return err
	})
	if err != nil || stop.Thread != t || stop.Reason != SteppedOut && stop.Reason != HitBreakpoint {
		return stop, err
	}
	// After an exception or a longjmp there is no result.
	pc, _ := t.pc()
	if sp, _ := t.word(t.p.cpu.SP); pc == caller.pc && (sp == callerSP || f.act.guessed) && result != nil {
		stop.Returned = result.read(t)
	}
	return stop, nil
}

// resurface runs until the frame's activation is the innermost, and reports whether it still exists.
func (f *Frame) resurface(ctx context.Context) (bool, error) {
	if !f.act.live {
		if err := f.Thread.returnTo(ctx, f.act); err != nil {
			return false, err
		}
	}
	top, err := f.Thread.innermost()
	return err == nil && top.level() == f.act.level(), err
}

func (f *Frame) leaveInlined(ctx context.Context) error {
	t, prog := f.Thread, f.Thread.p.program
	inside := func(addr uint64) bool { return slices.ContainsFunc(prog.ScopesAt(addr), f.Scope.Same) }
	if there, err := f.resurface(ctx); !there {
		return err
	}
	for {
		top, err := t.innermost()
		if err != nil {
			return err
		}
		if top.level() == f.act.level() && !outermost(top.scopes()).Same(outermost(f.act.scopes())) {
			// The inlined function ended in a tail call.
			if caller, _ := top.unwind(); caller != nil {
				return t.returnTo(ctx, caller)
			}
		}
		if top.level() != f.act.level() || !inside(top.pc) {
			around := f.act.scopes()
			t.hide(max(0, slices.IndexFunc(top.scopes(), func(s *program.Scope) bool { return slices.ContainsFunc(around, s.Same) })))
			return nil
		}
		if err := t.cross(ctx, region{inside: inside}); err != nil {
			return err
		}
	}
}

// Until runs until the frame reaches one of the addresses, or returns.
func (f *Frame) Until(ctx context.Context, addrs []uint64) (*Stop, error) {
	t := f.Thread
	return t.carryOut(SteppedUntil, func() error {
		goals := slices.Clone(addrs)
		if caller, _ := f.act.unwind(); caller != nil && caller.calls == f.act.calls {
			goals = append(goals, caller.pc)
		}
		t.p.armExits()
		l := &leg{thread: t, goals: goals}
		l.leave = func() bool {
			top, err := t.innermost()
			return err != nil || top.level() > f.act.level()
		}
		l.accept = func() bool {
			top, err := t.innermost()
			return err != nil || top.level() > f.act.level() || top.level() == f.act.level() && slices.Contains(addrs, top.pc)
		}
		if pc, _ := t.pc(); slices.Contains(goals, pc) {
			if err := t.singleStep(ctx); err != nil {
				return err
			}
			if pc, _ := t.pc(); slices.Contains(goals, pc) && l.accept() {
				return nil
			}
		}
		err := t.p.run(ctx, l)
		if err == nil {
			t.hideEntered()
		}
		return err
	})
}

// Jump makes addr the thread's next instruction. A fault that the present one raised is dropped.
func (t *Thread) Jump(addr uint64) error {
	if err := t.checkLive(); err != nil {
		return err
	}
	if d := t.p.detourOver(addr); d != nil && d.plan.Site != addr {
		if err := t.p.uninstall(d); err != nil {
			return err
		}
	}
	if err := t.cancelRestart(); err != nil {
		return err
	}
	t.signals = slices.DeleteFunc(t.signals, target.Signal.IsFault)
	t.trapped = 0
	t.placeAt(addr)
	t.hide(0)
	return t.setWord(t.p.cpu.PC, addr)
}

// cancelRestart keeps the kernel from moving a new PC back, to restart an interrupted system call.
func (t *Thread) cancelRestart() error {
	if !t.atSyscall() {
		return nil
	}
	return t.setNamedWord("orig_rax", ^uint64(0))
}

// preserved reads the registers that a return to the activation has to restore.
func (a *activation) preserved() (writes []registerWrite) {
	cpu := a.thread.p.cpu
	for _, n := range append(slices.Clone(cpu.CalleeSaved), cpu.SP) {
		if data, err := a.Register(int(n)); err == nil {
			writes = append(writes, registerWrite{n, data})
		}
	}
	return writes
}

// Return pops the frame, and those inside it, without running them. The result
// holds the bytes of a value of the function's result type; nil sets none.
func (f *Frame) Return(result []byte) error {
	t := f.Thread
	if err := t.checkLive(); err != nil {
		return err
	}
	if f.Scope.Inlined {
		return errors.New("cannot return from an inlined function, which has no frame of its own")
	}
	caller, err := callerOf(f.act)
	if err != nil {
		return err
	}
	if caller.calls != len(t.calls) {
		return errors.New("cannot return across an expression's call; leave it with 'thread return -x'")
	}
	writes := caller.preserved()
	if result != nil {
		if err := f.expectResult(true).write(t, result); err != nil {
			return err
		}
	}
	if err := t.Jump(caller.pc); err != nil {
		return err
	}
	return t.writeRegisters(writes)
}
