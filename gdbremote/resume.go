package gdbremote

import (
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
	for silent := 0; ; over, silent = nil, silent+1 {
		if stop, ok := c.takeKept(r); ok {
			return stop, nil
		}
		if ctx.Err() != nil && (!c.can.extensions || silent > 0) {
			return c.onLiveThread(target.Interrupted)
		}
		actual := r
		if c.vfork.trapsLifted {
			actual = &request{Actions: []target.Action{{Thread: c.vfork.thread}}}
		}
		reply, err := c.run(ctx, actual, over)
		if err != nil {
			return target.Stop{}, err
		}
		if stop, report, err := c.interpret(ctx, r, reply); report || err != nil {
			return stop, err
		}
	}
}

// threadsOnBreakpoints lists the threads that must first be moved off a
// breakpoint, and forgets where the resumed threads stood.
func (c *client) threadsOnBreakpoints(r *request) (ids []target.ThreadID) {
	for _, a := range r.Actions {
		if a.Step {
			if pc, err := c.pc(a.Thread); err == nil && c.hasBreakpoint(pc) {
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
		c.breakpoints[pc] = kind
		c.post(c.breakpointPacket('Z', kind, pc))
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
		reply, err := c.run(ctx, alone, nil)
		if err != nil {
			return target.Stop{}, err
		}
		stop, report, err := c.interpret(ctx, alone, reply)
		switch {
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
	packet := c.begin("QPassSignals:")
	for _, s := range signals {
		if c.can.extensions || s != target.SIGINT && s != target.SIGTRAP { // Other stubs interrupt with those.
			packet = append(rsp.AppendByte(packet, c.signalToStub(s)), ';')
		}
	}
	c.post(packet)
	return nil
}
