package process

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dbg/dbg/internal/target"
)

// resume runs the program up to its next event.
func (p *Process) resume(ctx context.Context, l *leg) (event, error) {
	how, waiting, err := p.plan(l)
	if err == nil {
		err = p.passSignals()
	}
	if err == nil && !l.alone {
		err = p.lowerTraps(l)
	}
	if err != nil {
		return event{}, err
	}
	limited := ctx
	if waiting {
		if l.deadline.IsZero() {
			if l.deadline = time.Now().Add(patience); l.call == nil && !l.alone {
				l.deadline = time.Now().Add(stepPatience)
			}
		}
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, l.deadline)
		defer cancel()
	}
	var parent forker
	if how.FollowChild {
		parent = forkerOf(cmp.Or(l.thread, p.stop.Thread))
	}
	p.epoch++
	p.threads.current = false
	stop, err := p.resumeTarget(limited, how)
	if err != nil {
		p.ended = p.ended || errors.Is(err, target.ErrLost)
		return event{}, err
	}
	p.hearProbes(stop)
	e := event{Stop: stop, expired: stop.Paused}
	switch {
	case stop.Ended():
		return e, nil
	case stop.Reason == target.Exec:
		p.forgetThreads()
	case stop.Reason == target.Fork:
		p.forgetThreads()
		parent.become(stop.Thread)
	case waiting && (limited.Err() != nil || stop.Reason == target.ThreadsGone):
		l.losePatience(stop.Reason == target.ThreadsGone)
		e.expired = true
	}
	e.thread = p.thread(stop.Thread)
	if e.thread.trapped = 0; stop.Reason == target.Breakpoint || stop.Reason == target.Stepped {
		e.thread.trapped = stop.PC
	}
	if stop.Reason == target.Signaled {
		e.info = e.thread.signalInfo(stop.Signal)
	} else if stop.Reason != target.Interrupted {
		e.thread.placed = 0
	}
	err = p.arriveFromProbe(&e)
	return e, err
}

// plan decides how each thread runs, and reports whether some are being held back.
func (p *Process) plan(l *leg) (how target.Resume, waiting bool, err error) {
	how.FollowChild = p.settings.FollowChild && l.call == nil
	if l.thread != nil && l.thread.gone {
		l.thread, l.step, l.alone = nil, false, false
	}
	own := l.thread
	if own != nil {
		action := target.Action{Thread: own.ID, Step: l.step || l.jumping != 0}
		// A step must not wander into a handler, unless its instruction cannot run without.
		if !action.Step || len(own.signals) > 0 && endsCall(own.signals[0]) {
			action.Signal = own.takeSignal()
		}
		how.Actions = append(how.Actions, action)
	}
	switch {
	case l.alone:
		waiting = true
	case len(p.backlog) == 0 && !slices.ContainsFunc(p.callers, func(t *Thread) bool { return t != own }):
		how.Others = true
		for _, t := range p.threads.signaled {
			if t != own && !t.gone && len(t.signals) > 0 {
				how.Actions = append(how.Actions, target.Action{Thread: t.ID, Signal: t.takeSignal()})
			}
		}
	default:
		threads, err := p.Threads()
		if err != nil {
			return how, false, err
		}
		for _, t := range threads {
			if t != own && !p.isHeld(t) && !slices.Contains(p.callers, t) {
				how.Actions = append(how.Actions, target.Action{Thread: t.ID, Signal: t.takeSignal()})
			}
		}
		waiting = !l.impatient
	}
	p.threads.signaled = slices.DeleteFunc(p.threads.signaled, func(t *Thread) bool { return t.gone || len(t.signals) == 0 })
	for i, action := range how.Actions {
		// A resume carries one signal. A step into its handler gives the next its turn.
		if action.Signal != 0 && len(p.threads.byID[action.Thread].signals) > 0 {
			how.Actions[i].Step = true
		}
	}
	if err := errors.Join(p.tellProbes(l), p.leavePlaced(&how)); err != nil {
		return how, false, err
	}
	if len(p.probes.patched) > 0 {
		how.Unpatch = p.probes.originals
	}
	if l.call == nil {
		p.showAllInlined()
		err = p.trace(&how)
	}
	return how, waiting, err
}

// isHeld reports whether a thread has an event in the backlog.
func (p *Process) isHeld(t *Thread) bool {
	return slices.ContainsFunc(p.backlog, func(e event) bool { return e.thread == t })
}

// showAllInlined ends the hiding of inlined calls, which lasts while a thread stays where it stopped.
func (p *Process) showAllInlined() {
	for _, t := range p.threads.hiding {
		if !p.isHeld(t) {
			t.hidden = 0
		}
	}
	p.threads.hiding = slices.DeleteFunc(p.threads.hiding, func(t *Thread) bool { return t.hidden == 0 })
}

// leavePlaced takes past their sites the placed threads that are about to run.
func (p *Process) leavePlaced(how *target.Resume) (err error) {
	p.threads.placed = slices.DeleteFunc(p.threads.placed, func(t *Thread) bool {
		if pc, gone := t.pc(); gone != nil || pc != t.placed || p.sites[pc] == nil {
			t.placed = 0
			return true
		}
		i := slices.IndexFunc(how.Actions, func(a target.Action) bool { return a.Thread == t.ID })
		d := p.sites[t.placed].detour
		switch {
		case i < 0 && !how.Others:
		case d != nil && (i < 0 || !how.Actions[i].Step):
			t.placed, t.trapped = 0, 0
			err = errors.Join(err, t.setWord(p.cpu.PC, d.Resume))
			return true
		case i >= 0:
			how.Actions[i].Step = true // a step passes over a trap
		default:
			how.Actions = append(how.Actions, target.Action{Thread: t.ID, Step: true})
		}
		return false
	})
	// A step runs the program's own instruction, never a jump of ours.
	for _, action := range how.Actions {
		if t := p.threads.byID[action.Thread]; action.Step && len(p.probes.patched) > 0 {
			if pc, gone := t.pc(); gone == nil {
				err = errors.Join(err, p.uninstallOver(pc, 1))
			}
		}
	}
	return err
}
