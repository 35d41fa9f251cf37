package gdbremote

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/target"
)

// Stepping behind stubs other than dbg's. Those report every signal that a stepping
// thread gets, so a timer that is faster than a round trip would overtake each attempt.
// After maxOvertaken attempts the thread is run to traps instead, while the stub passes the signal by itself.
const maxOvertaken = 3

// stepOver moves one thread off its breakpoint, for stubs that cannot. Events of
// the thread are kept; done is set for those that concern the whole program.
func (c *client) stepOver(ctx context.Context, r *request, id target.ThreadID) (_ target.Stop, done bool, _ error) {
	pc, err := c.pc(id)
	if err != nil {
		return target.Stop{}, false, nil // It has exited.
	}
	th, kind := c.thread(id), c.breakpoints[pc]
	if !r.steps(id) { // A handler would return to the breakpoint and hit it again.
		signals := th.signals
		th.signals = nil
		defer func() { th.signals = append(signals, th.signals...) }()
	}
	c.RemoveBreakpoint(pc)
	delete(c.unloaded, pc)
	stop, err := c.stepAlone(ctx, r, id)
	if err != nil || stop.Ended() || stop.Reason == target.Exec {
		return stop, true, err
	}
	if kind != 0 {
		if c.breakpoints[pc] = kind; !c.vfork.trapsLifted() {
			c.post(c.breakpointPacket('Z', kind, pc))
		}
	}
	switch stop.Reason {
	case target.Interrupted, target.Fork:
		return stop, true, nil
	case target.ThreadsGone:
		return stop, !r.Others && len(r.Actions) == 1, nil
	case target.Stepped:
		a, _ := r.action(id)
		if now, _ := c.pc(id); !a.Step || a.Start <= now && now < a.End && !c.hasBreakpoint(now) && c.can.rangeStep {
			return stop, false, nil
		}
	}
	c.kept = append(c.kept, stop)
	return stop, false, nil
}

// stepAlone steps one thread, keeping for later the signals that get in the way.
func (c *client) stepAlone(ctx context.Context, r *request, id target.ThreadID) (target.Stop, error) {
	alone := &request{Actions: []target.Action{{Thread: id, Step: true}}, FollowChild: r.FollowChild, Unpatch: r.Unpatch}
	for {
		if th := c.thread(id); th.overtaken >= maxOvertaken && len(th.signals) == 0 {
			if next := c.successors(id); next != nil {
				return c.runTo(ctx, alone, id, next)
			}
		}
		stop, report, err := c.runOnce(ctx, alone, alone, nil)
		switch {
		case err == nil && ctx.Err() != nil && (!report || stop.Reason == target.Signaled):
			if report {
				c.kept = append(c.kept, stop)
			}
			return target.Stop{Reason: target.Interrupted, Thread: id}, nil
		case err == nil && !report:
		case stop.Reason == target.Breakpoint && stop.Thread != id: // valgrind runs the others too; it will hit again.
		case stop.Reason == target.Signaled && !stop.Signal.IsFault() && stop.Signal != target.SIGTRAP && len(c.kept) < maxKept:
			if stop.Signal >= target.FirstRealTime || !slices.Contains(c.kept, stop) {
				c.kept = append(c.kept, stop)
			}
		default:
			return stop, err
		}
	}
}

const maxKept = 1 << 12

// successors returns where the thread's next instruction may lead, or nil if that is not simple to tell.
func (c *client) successors(id target.ThreadID) []uint64 {
	const before, longest = 2, 15
	var code [before + longest]byte
	pc, err := c.pc(id)
	if err != nil || c.info.CPU != target.AMD64 {
		return nil
	}
	n, _ := c.ReadMemory(code[:], pc-before)
	inst, err := asm.Decode(arch.X86_64, code[before:max(n, before)], pc)
	next := []uint64{pc + uint64(inst.Len)}
	switch {
	case err != nil || inst.Flow == asm.Syscall || bytes.Equal(code[:before], arch.X86_64.Syscall.Instr):
		return nil // A system call, new or restarted, may need the other threads.
	case inst.Flow == asm.Return:
		var back [8]byte
		if _, err := c.ReadMemory(back[:], c.sp(id)); err != nil {
			return nil
		}
		next[0] = binary.LittleEndian.Uint64(back[:])
	case inst.Indirect:
		return nil
	case inst.Flow == asm.Jump || inst.Flow == asm.Call:
		next[0] = inst.Target
	case inst.Flow == asm.Branch:
		next = append(next, inst.Target)
	}
	if slices.Contains(next, pc) {
		return nil
	}
	return next
}

func (c *client) sp(id target.ThreadID) uint64 {
	var sp [8]byte
	value, _ := c.ReadRegister(id, c.layout.set.SP)
	copy(sp[:], value)
	return binary.LittleEndian.Uint64(sp[:])
}

// runTo stands in for a step: it runs one thread to the successors of its instruction.
func (c *client) runTo(ctx context.Context, step *request, id target.ThreadID, next []uint64) (target.Stop, error) {
	for _, addr := range next {
		if !c.hasBreakpoint(addr) {
			if err := c.InsertBreakpoint(addr); err != nil {
				return target.Stop{}, err
			}
			defer c.RemoveBreakpoint(addr)
		}
	}
	alone := *step
	alone.Actions = []target.Action{{Thread: id}}
	for {
		stop, report, err := c.runOnce(ctx, &alone, &alone, nil)
		if err == nil && stop.Reason == target.Breakpoint {
			if pc, _ := c.pc(id); slices.Contains(next, pc) {
				stop.Reason = target.Stepped
			}
		}
		if report || err != nil {
			return stop, err
		}
	}
}
