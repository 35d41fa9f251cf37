package process

import (
	"context"
	"slices"

	"github.com/dbg/dbg/internal/probe/patch"
	"github.com/dbg/dbg/internal/target"
)

// dispatch handles one event of a leg, and reports whether the leg has arrived.
// A stop for the user is returned as a halt.
func (p *Process) dispatch(ctx context.Context, l *leg, e event) (arrived bool, err error) {
	if e.verdict != nil {
		if e.thread == l.thread && e.verdict.Reason != Signaled {
			return false, nil // the user has seen where the thread is, and is stepping it
		}
		return false, halt{e.verdict}
	}
	switch e.Reason {
	case target.Exited, target.Killed:
		p.end(e.Stop)
	case target.Exec:
		return false, p.followExec(ctx, e.thread)
	case target.Fork:
		p.stop = &Stop{Reason: Interrupted, Thread: e.thread}
		if l.thread != nil {
			l.thread.gone, l.thread = true, e.thread // the child is the same thread, in a copy of its stack
		}
		p.notify("Following child process %d", p.target.Info().PID)
	case target.Interrupted:
		if !e.expired && ctx.Err() == nil {
			return false, halt{&Stop{Reason: Interrupted, Thread: p.threadToShow(l, e.thread)}}
		}
	case target.ThreadsGone:
		if l.thread != nil && !l.thread.Alive() && l.call != nil {
			return false, errThreadGone
		}
	case target.Signaled:
		return false, p.onSignal(l, e)
	default:
		return p.onTrap(ctx, l, e)
	}
	return false, nil
}

func (p *Process) end(stop target.Stop) {
	p.ended = true
	p.stop = &Stop{Reason: Exited, Status: stop.Status}
	if stop.Reason == target.Killed {
		p.stop = &Stop{Reason: Killed, Signal: target.SignalInfo{Signal: stop.Signal}}
	}
}

func (p *Process) onSignal(l *leg, e event) error {
	t := e.thread
	if endsCall(e.Signal) {
		if own, err := t.onProbeFault(); own || err != nil {
			return err
		}
	}
	policy := p.settings.Signals.Policy(e.Signal)
	switch {
	case l.call != nil && t == l.thread && endsCall(e.Signal):
		return halt{&Stop{Reason: Signaled, Thread: t, Signal: e.info}}
	case !policy.Stop:
		if policy.Notify {
			p.notify("Process %d received signal %s in thread #%d", p.target.Info().PID, SignalName(e.Signal), t.Index)
		}
		t.queueSignal(e.Signal)
		return nil
	case l.call != nil:
		p.backlog = append(p.backlog, e) // the user sees it when the program goes on
		return nil
	}
	return halt{t.signalStop(e.info)}
}

// onTrap handles a thread that has reached a site, finished a single step, or hit a watchpoint.
func (p *Process) onTrap(ctx context.Context, l *leg, e event) (arrived bool, err error) {
	t := e.thread
	s := p.sites[e.PC]
	if s != nil {
		if err := p.onOwnSite(ctx, l, t, e.PC); err != nil {
			return false, err
		}
	}
	if e.Reason == target.Watched || s != nil && len(s.breakpoints) > 0 {
		if a := t.enclosingProbe(false); a != nil && !(a.live && a.detour.StateAt(a.pc).Phase >= patch.Moved) {
			return false, nil // what a condition reaches is no hit
		}
	}
	if s != nil && s.detour != nil {
		t.placeAt(e.PC)
	}
	if l.settling && t == l.thread && (e.probed != nil || e.Reason == target.Watched) {
		p.backlog = append(p.backlog, e)
		return true, nil
	}
	if c := l.call; c != nil && t != l.thread && !l.impatient && (s != nil || e.Reason == target.Watched) {
		p.backlog = append(p.backlog, e)
		return false, nil
	}
	var stop *Stop
	if l.call == nil {
		stop = p.judgeWatchpoints(ctx, e)
	}
	if stop == nil && s != nil && len(s.breakpoints) > 0 && (l.call == nil || l.call.StopAtBreakpoints) {
		if err := p.flushLog(l); err != nil {
			return false, err
		}
		if stop = p.judgeBreakpoints(ctx, e, s); stop == nil && l.call == nil {
			p.onMiss(ctx, l, t, e.PC)
		}
	}
	switch {
	case stop == nil:
		if t != l.thread {
			return false, nil
		}
		return l.reached(e)
	case t == l.thread || l.thread == nil || l.impatient || l.call != nil:
		return false, halt{stop}
	}
	e.verdict = stop
	e.spent = len(stop.Breakpoints) > 0 && !slices.ContainsFunc(stop.Breakpoints, p.isArmed)
	p.backlog = append(p.backlog, e)
	return false, nil
}

// onOwnSite does the work of the traps that run control keeps for itself.
func (p *Process) onOwnSite(ctx context.Context, l *leg, t *Thread, pc uint64) error {
	if pc == p.loader.rendezvous {
		if err := p.onLoaderEvent(ctx, t); err != nil {
			return err
		}
	}
	if l.call == nil {
		if err := p.onLastCall(pc); err != nil {
			return err
		}
	}
	p.expireWatchpoints(t, pc)
	if t.InCall() && !l.settling {
		return t.onCallSite(l, pc)
	}
	return nil
}

// reached reports whether the leg's own thread, at a trap, has arrived.
func (l *leg) reached(e event) (bool, error) {
	if l.step {
		return true, nil
	}
	if slices.Contains(l.goals, e.PC) && (l.accept == nil || l.accept()) {
		return true, nil
	}
	if l.leave == nil {
		return false, nil
	}
	return l.followExit(e.PC)
}
