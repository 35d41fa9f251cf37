package process

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dbg/dbg/internal/target"
)

// How the program runs.
//
// A plan (a step, a finish, a call) is plain code that runs the program in
// legs, each of which takes one thread to a goal. Process.run carries out a
// leg, and deals with whatever else happens on the way: signals, libraries,
// other threads' hits, conditions, and the calls that those make, which are
// legs within the leg. So the stack of plans is the Go stack. A stop that the
// user has to see unwinds it, as a halt.
//
// An event in another thread does not cut a plan short. That thread is held
// with its event in the backlog, and reports it at the next Continue. Only if
// the leg then stalls, perhaps waiting for that thread, is the event let through.

// How long a leg runs with threads held back before they are released. A step
// waits longer, as it is then given up.
const (
	patience     = 250 * time.Millisecond
	stepPatience = 800 * time.Millisecond
	// slowWaits is how many times that long an event is held, if the leg's thread
	// is not blocked on another and so may just be slow.
	slowWaits = 10
)

// A leg is one stretch of a plan. The zero leg runs until the next stop.
type leg struct {
	thread *Thread
	// step ends the leg after one instruction.
	step bool
	// goals end the leg when the thread reaches one, and accept, if set, agrees.
	goals  []uint64
	accept func() bool
	// alone holds the other threads back, for as long as patience lasts.
	alone bool
	// leave, if set, has the leg end also where an exception or a longjmp
	// lands, provided that it agrees.
	leave func() bool
	// call is the call that the leg runs.
	call *call
	// settling marks a leg that takes a thread out of a probe. It runs as an empty call does.
	settling bool

	// impatient is set once held threads have been released.
	impatient bool
	deadline  time.Time
	waits     int // deadlines that it has outlasted
	// jumping is the stack pointer on entry to a longjmp that is being followed.
	jumping uint64
	// pads are the landing pads of the exceptions in flight.
	pads []uint64
	// ignored counts the hits of a call's own thread, and lifted lists the traps taken out for it.
	ignored int
	lifted  []uint64
}

// losePatience releases held threads once the deadline has passed, or if no other thread is left to run.
func (l *leg) losePatience(noneRunning bool) {
	l.deadline = time.Time{}
	if (!l.alone || len(l.lifted) > 0) && !l.settling && l.thread != nil && !noneRunning && !l.thread.inFutex() {
		if l.waits++; l.waits < slowWaits || l.alone && l.thread.isOnly() {
			return
		}
	}
	l.impatient, l.alone = !l.alone, false
}

func (t *Thread) isOnly() bool {
	threads, _ := t.p.Threads()
	return len(threads) == 1
}

// An event is a stop of the target's, with what could only be learnt at that moment.
type event struct {
	target.Stop
	thread *Thread
	info   target.SignalInfo
	// probed is set for an arrival that has been through a site's probes.
	probed bool
	found  []finding
	// expected is the stop that an event in the backlog will lead to, if that is known.
	// Only a watchpoint's has been counted already, as the values would not keep.
	expected *Stop
	// expired says that patience ran out, which is no interrupt of the user's.
	expired bool
}

// Continue runs the program until it stops or ends.
func (p *Process) Continue(ctx context.Context) (*Stop, error) {
	if err := p.checkLive(); err != nil {
		return nil, err
	}
	p.threads.named = false
	p.disarmExits()
	p.rereadWatched()
	return p.conclude(p.run(ctx, &leg{}), nil)
}

// conclude ends an outermost plan, with its own stop or with the one that cut it short.
func (p *Process) conclude(err error, done *Stop) (*Stop, error) {
	if h, ok := errors.AsType[halt](err); ok {
		done = h.Stop
	} else if err != nil {
		return nil, err
	}
	if p.stop = done; done.Reason != Exec && !p.ended {
		if err := p.settleAll(); err != nil {
			p.notify("warning: %v", err)
		}
	}
	if !p.ended {
		p.collectProbes()
		p.probes.closing = p.probes.closing && p.probes.log.reader == nil
	}
	return p.stop, nil
}

// run carries out a leg. It returns nil when the thread has arrived.
func (p *Process) run(ctx context.Context, l *leg) (err error) {
	execs, held := p.execs, 0
	if p.settings.StepAlone && l.thread != nil && l.call == nil {
		l.alone = true
		defer func() {
			if !l.alone && l.thread != nil && !p.ended {
				p.notify("warning: the other threads have run, since the step seemed to wait for one")
			}
		}()
	}
	defer func() {
		if p.execs == execs {
			if failure := p.lowerTraps(l); err == nil {
				err = failure
			}
			for _, addr := range slices.Concat(l.goals[:held], l.pads) {
				if failure := p.release(addr); err == nil {
					err = failure
				}
			}
		}
	}()
	for ; held < len(l.goals); held++ {
		if err := p.hold(l.goals[held]); err != nil {
			return err
		}
	}
	for {
		e, ok := p.takeBacklog(l)
		if !ok {
			if e, err = p.resume(ctx, l); err != nil {
				return err
			}
		}
		arrived, err := p.dispatch(ctx, l, e)
		switch {
		case p.ended && p.stop.Ended():
			return halt{p.stop} // perhaps inside a condition
		case arrived || err != nil:
			return err
		case ctx.Err() != nil:
			return halt{&Stop{Reason: Interrupted, Thread: p.threadToShow(l, e.thread)}}
		}
	}
}

// takeBacklog returns an earlier event, if this leg is the time for it.
func (p *Process) takeBacklog(l *leg) (event, bool) {
	p.backlog = slices.DeleteFunc(p.backlog, func(e event) bool { return !p.stillStands(e) })
	i := slices.IndexFunc(p.backlog, func(e event) bool {
		if l.call != nil {
			// The thread may hold a lock that the call needs, so it goes on past its hit.
			return l.impatient && !l.settling && e.thread != l.thread && e.Reason != target.Signaled &&
				(e.expected == nil || e.expected.Watchpoint == nil)
		}
		return l.thread == nil || e.thread == l.thread || e.expected == nil || l.impatient
	})
	if i < 0 {
		return event{}, false
	}
	e := p.backlog[i]
	p.backlog = slices.Delete(p.backlog, i, i+1)
	return e, true
}

// stillStands reports whether an event in the backlog is still worth reporting.
func (p *Process) stillStands(e event) bool {
	switch {
	case e.thread.gone:
		return false
	case e.expected == nil:
		return true
	case e.expected.Watchpoint != nil:
		return slices.Contains(p.watchpoints, e.expected.Watchpoint)
	}
	pc, err := e.thread.pc() // the user may have moved it
	return err == nil && pc == e.PC && slices.ContainsFunc(e.expected.Breakpoints, p.isArmed)
}

// threadToShow picks the thread that an interrupt is reported on: the one that the user was looking at.
func (p *Process) threadToShow(l *leg, fallback *Thread) *Thread {
	for _, t := range []*Thread{l.thread, p.stop.Thread} {
		if t != nil && (t == fallback || t.Alive()) {
			return t
		}
	}
	return fallback
}

// anyThread returns a thread that can be borrowed for a call, or nil.
func (p *Process) anyThread() *Thread {
	if t := p.stop.Thread; t != nil && !t.gone {
		return t
	}
	if threads, _ := p.Threads(); len(threads) > 0 {
		return threads[0]
	}
	return nil
}
