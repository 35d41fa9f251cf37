package gdbremote

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// interpret turns a stop reply into a Stop. If there is nothing to report, the
// caller resumes as before.
func (c *client) interpret(ctx context.Context, r *request, reply stopReply) (stop target.Stop, report bool, err error) {
	stop.Thread = target.ThreadID(reply.thread.TID)
	if err := c.keepOthers(r, reply); err != nil {
		return stop, false, err
	}
	if c.absorbInterrupt(ctx, r, &reply) || c.strayStop(stop.Thread, reply.signal) {
		return stop, false, nil
	}
	switch reply.cause {
	case causeExit:
		c.releaseVForkParent()
		return target.Stop{Reason: target.Exited, Status: reply.status}, true, nil
	case causeKill:
		c.releaseVForkParent()
		return target.Stop{Reason: target.Killed, Signal: reply.signal}, true, nil
	case causeNoThreads:
		stop, err = c.onLiveThread(target.ThreadsGone)
		return stop, true, err
	case causeFork, causeVFork:
		return c.forked(r, reply)
	case causeVForkDone:
		c.vforkDone(stop.Thread)
		return stop, false, nil
	case causeExec:
		stop.Reason = target.Exec
		return stop, true, c.execed(reply)
	case causeInterrupt:
		stop.Reason = target.Interrupted
	case causeWatch:
		return c.watched(ctx, stop.Thread, reply.addr)
	default:
		if reply.signal == 0 {
			stop.Reason = target.Interrupted
		} else if reply.signal != target.SIGTRAP || reply.cause == causeSignal && c.can.extensions {
			stop.Reason, stop.Signal = target.Signaled, reply.signal
		} else if c.staleHit(stop.Thread, reply.cause) {
			return stop, false, nil
		} else if stop.Reason, err = c.trapped(r, stop.Thread, reply.cause); stop.Reason == target.Signaled {
			stop.Signal = target.SIGTRAP
		}
	}
	if slices.ContainsFunc(c.kept, func(s target.Stop) bool { return s.Reason == target.Stepped }) {
		if stop.Reason == target.Signaled { // A breakpoint will be hit again.
			c.kept = append(c.kept, stop)
		}
		stop, _ = c.takeKept(r)
	}
	return stop, stop.Reason != target.Stepped || r.steps(stop.Thread), err
}

// onLiveThread makes a stop that is no thread's doing, on the last stop's thread if that lives.
func (c *client) onLiveThread(reason target.Reason) (target.Stop, error) {
	threads, err := c.Threads()
	if err != nil {
		return target.Stop{}, err
	}
	i := slices.IndexFunc(threads, func(t target.Thread) bool { return t.ID == c.lastThread })
	return target.Stop{Reason: reason, Thread: threads[max(i, 0)].ID}, nil
}

// absorbInterrupt recognizes the signal by which a stub reports an interrupt.
// It returns true for one that was asked for in an earlier resume.
func (c *client) absorbInterrupt(ctx context.Context, r *request, reply *stopReply) (stale bool) {
	if c.can.extensions || ctx.Err() == nil && c.interruptsOwed == 0 {
		return false
	}
	matches := reply.signal == target.SIGINT
	switch id := target.ThreadID(reply.thread.TID); c.info.Stub {
	case lldbServer:
		matches = reply.signal == target.SIGSTOP
	case valgrind, "":
		if reply.signal == target.SIGTRAP && !r.steps(id) {
			pc, _ := c.pc(id)
			matches = !c.hasBreakpoint(pc)
		}
	}
	switch matches = matches && reply.cause <= causeSignal; {
	case matches && ctx.Err() != nil:
		reply.cause = causeInterrupt
	case matches:
		c.interruptsOwed--
		return true
	case ctx.Err() != nil && (c.info.Stub == gdbserver || c.info.Stub == qemuUser): // It is a real SIGINT, now pending.
		c.interruptsOwed++
	}
	return false
}

// strayStop reports whether gdbserver has passed on a SIGSTOP of its own making,
// as it does when a signal overtakes the one by which it attaches or stops a thread.
func (c *client) strayStop(id target.ThreadID, signal target.Signal) bool {
	const fromTkill, fromKernel = -6, 0x80
	if signal != target.SIGSTOP || c.info.Stub != gdbserver {
		return false
	}
	info, err := c.SignalInfo(id)
	return err == nil && (info.Code == fromKernel || info.Code == fromTkill && info.PID != c.info.PID)
}

// staleHit reports whether gdbserver has held back a hit of a breakpoint that
// is now gone. The thread is at the start of its instruction, and can just go on.
func (c *client) staleHit(id target.ThreadID, said cause) bool {
	if said != causeBreakpoint || c.info.Stub != gdbserver {
		return false
	}
	var code [4]byte
	pc, err := c.pc(id)
	if err != nil || c.hasBreakpoint(pc) {
		return false
	}
	c.ReadMemory(code[:], pc)
	switch word := binary.LittleEndian.Uint32(code[:]); c.info.CPU { // Is it the program's own trap?
	case target.ARM64:
		return word&0xffe0001f != 0xd4200000 // brk
	case target.RISCV64:
		return word != 0x00100073 && uint16(word) != 0x9002 // ebreak, c.ebreak
	}
	return code[0] != 0xcc
}

// trapped tells why a thread got SIGTRAP, and leaves its PC as the target interface promises.
func (c *client) trapped(r *request, id target.ThreadID, said cause) (target.Reason, error) {
	pc, err := c.pc(id)
	switch {
	case err != nil:
		return 0, err
	case said == causeStep:
		return target.Stepped, nil
	case said == causeBreakpoint && !c.hasBreakpoint(pc) && c.info.Stub == gdbserver && c.info.CPU == target.AMD64:
		return target.Signaled, c.setPC(id, pc+1) // It has moved back to the program's own int3.
	case r.steps(id) && !(said == causeBreakpoint && c.can.extensions):
		return target.Stepped, nil
	case c.hasBreakpoint(pc):
		return target.Breakpoint, nil
	case c.info.Stub == "" && c.info.CPU == target.AMD64 && !c.can.swbreak && c.hasBreakpoint(pc-1):
		return target.Breakpoint, c.setPC(id, pc-1)
	}
	return target.Signaled, nil
}

// watched completes the access where the CPU stops before it, which all but x86 do.
func (c *client) watched(ctx context.Context, id target.ThreadID, addr uint64) (target.Stop, bool, error) {
	stop := target.Stop{Reason: target.Watched, Thread: id, Addr: addr}
	if c.info.CPU == target.AMD64 || c.info.Stub == valgrind {
		return stop, true, nil
	}
	c.sendWatchpoints('z')
	step, done, err := c.stepOver(ctx, &request{Actions: []target.Action{{Thread: id}}}, id)
	if err != nil || step.Ended() {
		return step, true, err
	}
	if c.sendWatchpoints('Z'); done {
		return step, true, nil
	}
	return stop, true, nil
}

// keepOthers keeps the events of other threads that lldb-server lists in a stop
// reply and would then forget. Breakpoints among them are simply hit again.
func (c *client) keepOthers(r *request, reply stopReply) error {
	for _, info := range reply.others {
		if int(info.TID) == reply.thread.TID {
			continue
		}
		stop := target.Stop{Thread: info.TID}
		switch cause := lldbReasons[info.Reason]; {
		case cause == causeSignal && info.Signal != target.SIGSTOP && info.Signal != 0:
			stop.Reason, stop.Signal = target.Signaled, info.Signal
		case cause == causeWatch:
			stop.Reason, stop.Addr = target.Watched, watchedAddress(info.Description)
		case cause == causeStep && r.steps(info.TID):
			stop.Reason = target.Stepped
		case cause == causeFork || cause == causeVFork: // The child would stay stopped for ever.
			fork := stopReply{cause: cause, thread: rsp.ThreadRef{TID: int(info.TID)}}
			fmt.Sscan(info.Description, &fork.child.PID, &fork.child.TID)
			if _, _, err := c.forked(&request{Unpatch: r.Unpatch}, fork); err != nil {
				return err
			}
			continue
		case cause == causeVForkDone:
			c.vforkDone(info.TID)
			continue
		default:
			continue
		}
		c.kept = append(c.kept, stop)
	}
	return nil
}

// execed forgets the old program.
func (c *client) execed(reply stopReply) error {
	c.releaseVForkParent()
	clear(c.breakpoints)
	clear(c.threads)
	clear(c.files)
	c.watchpoints, c.kept, c.busy, c.auxv = nil, nil, nil, nil
	if c.info.Executable = reply.path; reply.path == "" {
		c.info.Executable = c.executable()
	}
	return c.describe("")
}
