package gdbremote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// A request is a target.Resume with the questions that are asked of it.
type request target.Resume

func (r *request) action(id target.ThreadID) (a target.Action, resumed bool) {
	for _, a := range r.Actions {
		if a.Thread == id {
			return a, true
		}
	}
	return target.Action{Thread: id}, r.Others
}

func (r *request) resumes(id target.ThreadID) bool {
	_, resumed := r.action(id)
	return resumed
}

func (r *request) steps(id target.ThreadID) bool {
	a, _ := r.action(id)
	return a.Step
}

func (c *client) Resume(ctx context.Context, how target.Resume) (stop target.Stop, err error) {
	if c.over {
		return stop, errEnded
	}
	if len(how.Actions) == 0 && !how.Others {
		return stop, errors.New("no thread to resume")
	}
	r := (*request)(&how)
	for _, a := range r.Actions {
		if a.Signal != 0 {
			th := c.thread(a.Thread)
			th.signals = append(th.signals, a.Signal)
			c.busy = appendOnce(c.busy, th)
		}
	}
	if stop, err = c.resume(ctx, r); err != nil {
		return stop, err
	}
	if stop.Ended() {
		c.over = true
		return stop, nil
	}
	c.lastThread = stop.Thread
	if stop.PC, err = c.pc(stop.Thread); err != nil {
		return stop, err
	}
	if stop.Reason == target.Breakpoint || stop.Reason == target.Stepped {
		th := c.thread(stop.Thread)
		th.position, c.busy = position{true, stop.PC}, appendOnce(c.busy, th)
	}
	return stop, nil
}

func appendOnce(list []*thread, th *thread) []*thread {
	if slices.Contains(list, th) {
		return list
	}
	return append(list, th)
}

func (c *client) resume(ctx context.Context, r *request) (target.Stop, error) {
	over := c.threadsOnBreakpoints(r)
	if !c.can.extensions {
		for _, id := range over {
			if stop, done, err := c.stepOver(ctx, r, id); done || err != nil {
				return stop, err
			}
		}
		over = nil
	}
	for late := 0; ; over = nil {
		if stop, ok := c.takeKept(r); ok {
			return stop, nil
		}
		if ctx.Err() != nil {
			// dbg's stub stops at once, but first reports the forks that its threads are in the middle of.
			if late++; !c.can.extensions || late > maxKept {
				return c.onLiveThread(target.Interrupted)
			}
		}
		actual := r
		if c.vfork.trapsLifted() {
			actual = &request{Actions: c.vfork.waiting}
		}
		if stop, report, err := c.runOnce(ctx, r, actual, over); report || err != nil {
			return stop, err
		}
	}
}

// runOnce resumes as actual says, and interprets the reply for the request r.
func (c *client) runOnce(ctx context.Context, r, actual *request, over []target.ThreadID) (stop target.Stop, report bool, err error) {
	limited := ctx
	if r.PauseAfter > 0 && c.mayPause() {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, r.PauseAfter)
		defer cancel()
	}
	reply, err := c.run(limited, actual, over)
	if err != nil {
		return stop, false, err
	}
	stop, report, err = c.interpret(limited, r, reply)
	if th := c.threads[stop.Thread]; th != nil && !c.can.extensions {
		switch {
		case stop.Reason == target.Signaled && slices.Contains(c.quiet, stop.Signal):
			if c.sawQuiet = true; actual.steps(th.id) {
				th.overtaken++
			}
		case stop.Reason != target.Interrupted:
			th.overtaken = 0
		}
	}
	stop.Paused = stop.Reason == target.Interrupted && limited.Err() != nil && ctx.Err() == nil
	return stop, report, err
}

// mayPause reports whether an interrupt goes unnoticed. An emulator's breaks a
// system call, and gdbserver's is a SIGINT for the program's children too.
func (c *client) mayPause() bool {
	c.children = slices.DeleteFunc(c.children, func(pid int) bool {
		status, err := c.readFile(fmt.Sprintf("/proc/%d/status", pid))
		return err != nil || bytes.Contains(status, []byte("State:\tZ"))
	})
	return c.info.Stub != qemuUser && c.info.Stub != valgrind && len(c.children) == 0
}

// threadsOnBreakpoints lists the threads that must first be moved off a
// breakpoint, and forgets where the resumed threads stood.
func (c *client) threadsOnBreakpoints(r *request) (ids []target.ThreadID) {
	for _, a := range r.Actions {
		if a.Step {
			if pc, err := c.pc(a.Thread); err == nil && (c.hasBreakpoint(pc) || c.thread(a.Thread).overtaken >= maxOvertaken && c.successors(a.Thread) != nil) {
				ids = append(ids, a.Thread)
			}
		}
	}
	c.busy = slices.DeleteFunc(c.busy, func(th *thread) bool {
		if a, resumed := r.action(th.id); resumed {
			if th.reported && !a.Step && c.hasBreakpoint(th.at) {
				ids = append(ids, th.id)
			}
			th.reported = false
		}
		return !th.reported && len(th.signals) == 0
	})
	return ids
}

// takeKept returns an event that was kept for one of the resumed threads, a step's end first.
func (c *client) takeKept(r *request) (target.Stop, bool) {
	c.kept = slices.DeleteFunc(c.kept, func(s target.Stop) bool { return s.Reason == target.Stepped && !r.steps(s.Thread) })
	i := slices.IndexFunc(c.kept, func(s target.Stop) bool { return s.Reason == target.Stepped })
	if i < 0 {
		i = slices.IndexFunc(c.kept, func(s target.Stop) bool { return r.resumes(s.Thread) })
	}
	if i < 0 {
		return target.Stop{}, false
	}
	stop := c.kept[i]
	c.kept = slices.Delete(c.kept, i, i+1)
	return stop, true
}

// forgetState drops all that the program changes by running.
func (c *client) forgetState() {
	c.epoch++
	c.memory.clear()
	c.threadList, c.selected = nil, 0
}

// run sends one resume packet, and decodes the reply.
func (c *client) run(ctx context.Context, r *request, stepOver []target.ThreadID) (stop stopReply, err error) {
	if err := c.flushRegisters(); errors.Is(err, target.ErrLost) {
		return stop, err
	}
	c.switchPassing(r)
	actions := r.Actions
	for _, th := range c.busy {
		if r.Others && len(th.signals) > 0 && !slices.ContainsFunc(actions, func(a target.Action) bool { return a.Thread == th.id }) {
			actions = append(slices.Clip(actions), target.Action{Thread: th.id})
		}
	}
	if c.can.vCont {
		c.packet = c.vContPacket(actions, r.Others, stepOver)
	} else {
		c.packet = c.legacyPacket(actions, r.Others)
	}
	c.forgetState()
	reply, err := c.link.await(ctx, c.packet, c.output)
	if err != nil {
		return stop, err
	}
	if err := replyError(reply); err != nil {
		return stop, fmt.Errorf("cannot resume the program: %w", err)
	}
	if stop, err = c.parseStop(reply); err != nil {
		c.link.close() // There is no telling whether the program runs.
		return stop, fmt.Errorf("%w: %v", target.ErrLost, err)
	}
	// lldb-server goes on listing the last event of a thread that has not run.
	stop.others = slices.DeleteFunc(stop.others, func(info threadInfo) bool { return !r.resumes(info.TID) })
	if stop.cause < causeNoThreads {
		if stop.thread.TID <= 0 {
			stop.thread.TID = int(c.lastThread)
		} else if c.info.Stub == gdbserver || c.can.extensions {
			c.selected = target.ThreadID(stop.thread.TID)
		}
		c.storeExpedited(target.ThreadID(stop.thread.TID), reply)
	}
	return stop, nil
}

// appendAction appends c, s, C or S, using up one of the thread's signals.
func (c *client) appendAction(packet []byte, a target.Action) []byte {
	plain, signaled := byte('c'), byte('C')
	if a.Step {
		plain, signaled = 's', 'S'
	}
	if th := c.threads[a.Thread]; th != nil && len(th.signals) > 0 {
		packet = rsp.AppendByte(append(packet, signaled), c.signalToStub(th.signals[0]))
		th.signals = th.signals[1:]
		return packet
	}
	if a.Step && a.Start < a.End && c.can.rangeStep {
		return rsp.AppendHex(append(rsp.AppendHex(append(packet, 'r'), a.Start), ','), a.End)
	}
	return append(packet, plain)
}

func (c *client) vContPacket(actions []target.Action, others bool, stepOver []target.ThreadID) []byte {
	packet := c.begin("vCont")
	for _, id := range stepOver {
		packet = c.appendThread(append(packet, ';', rsp.StepOver, ':'), id)
	}
	for _, a := range actions {
		packet = c.appendThread(append(c.appendAction(append(packet, ';'), a), ':'), a.Thread)
	}
	if others && c.can.multiprocess {
		packet = c.appendThread(append(packet, ";c:"...), rsp.All)
	} else if others {
		packet = append(packet, ";c"...)
	}
	return packet
}

// legacyPacket is for stubs without vCont, where only one thread can be told what to do.
func (c *client) legacyPacket(actions []target.Action, others bool) []byte {
	var chosen target.Action
	for _, a := range actions {
		if !chosen.Step {
			chosen = a
		}
	}
	if chosen.Step || !others {
		c.post(c.appendThread(c.begin("Hc"), chosen.Thread))
	} else {
		c.post(c.begin("Hc0"))
	}
	return c.appendAction(c.begin(""), chosen)
}

func (c *client) PassSignals(signals []target.Signal) error {
	if !c.can.passSignals || c.over {
		return nil
	}
	c.quiet = slices.DeleteFunc(slices.Clone(signals), func(s target.Signal) bool {
		return !c.can.extensions && (s == target.SIGINT || s == target.SIGTRAP) // Other stubs interrupt with those.
	})
	if c.info.Stub != lldbServer || c.passing {
		c.sendQuiet(c.quiet)
	}
	return nil
}

func (c *client) sendQuiet(signals []target.Signal) {
	packet := c.begin("QPassSignals:")
	for i, s := range signals {
		if i > 0 {
			packet = append(packet, ';')
		}
		packet = rsp.AppendByte(packet, c.signalToStub(s))
	}
	c.post(packet)
}

// switchPassing has lldb-server pass signals only while no thread steps, since it would step into
// their handlers. That costs round trips, so it waits until the program is seen to get such signals.
func (c *client) switchPassing(r *request) {
	pass := c.sawQuiet && !slices.ContainsFunc(r.Actions, func(a target.Action) bool { return a.Step })
	if c.info.Stub != lldbServer || pass == c.passing {
		return
	}
	if c.passing = pass; pass {
		c.sendQuiet(c.quiet)
	} else {
		c.sendQuiet(nil)
	}
}
