package process

import (
	"context"
	"slices"

	"github.com/dbg/dbg/internal/target"
)

// dispatch handles one event of a leg, and reports whether the leg has arrived.
// A stop for the user is returned as a halt.
func (p *Process) dispatch(ctx context.Context, l *leg, e event) (arrived bool, err error) {
	if e.expected != nil && e.expected.Watchpoint != nil {
		return false, halt{e.expected}
	}
	switch e.Reason {
	case target.Exited, target.Killed:
		p.end(e.Stop)
	case target.Exec:
		return false, p.followExec(ctx, e.thread)
	case target.Fork:
		p.stop = &Stop{Reason: Interrupted, Thread: e.thread}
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
			p.notify("Process %d received signal %s in thread #%d", p.target.Info().PID, e.Signal.Name(), t.Index)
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
	t, s := e.thread, p.sites[e.PC]
	if s != nil && e.PC == p.probes.terminate && t.inCondition() {
		return false, t.abandonThrow(ctx)
	}
	if s != nil {
		if err := p.onOwnSite(ctx, l, t, e.PC); err != nil {
			return false, err
		}
		if s.detour != nil {
			t.placeAt(e.PC)
		}
	}
	mayHit := e.Reason == target.Watched || s != nil && len(s.breakpoints) > 0
	switch {
	case mayHit && t.inCondition():
		return false, nil
	case l.settling && t == l.thread && (e.probed || e.Reason == target.Watched):
		p.backlog = append(p.backlog, e)
		return true, nil
	case l.call != nil && t != l.thread && !l.impatient && (s != nil || mayHit):
		p.backlog = append(p.backlog, e)
		return false, nil
	}
	if err := p.onHits(ctx, l, e); err != nil || t != l.thread {
		return false, err
	}
	return l.reached(e)
}

// onHits puts a trap to the watchpoints and breakpoints that it concerns.
func (p *Process) onHits(ctx context.Context, l *leg, e event) error {
	t := e.thread
	mustWait := l.thread != nil && t != l.thread && !l.impatient
	if l.call == nil {
		switch stop := p.judgeWatchpoints(ctx, e); {
		case stop != nil && mustWait:
			e.expected = stop
			p.backlog = append(p.backlog, e)
			return nil
		case stop != nil:
			return halt{stop}
		}
	}
	s := p.sites[e.PC]
	mayStop := l.call == nil || l.call.StopAtBreakpoints
	if s == nil || len(s.breakpoints) == 0 {
		return nil
	} else if !mayStop && t == l.thread {
		return p.ignoreHit(l, e.PC)
	}
	hits := p.findings(ctx, &e, s)
	if !mayStop {
		hits = p.passOver(l.call, t, hits)
	}
	if mustWait && slices.ContainsFunc(hits, finding.mayStop) {
		e.expected = breakpointStop(t, hits)
		p.backlog = append(p.backlog, e)
		return nil
	}
	if len(hits) > 0 {
		if err := p.flushLog(l); err != nil {
			return err
		}
	}
	// A user who steps a thread that was held at a breakpoint has seen it there.
	if stop := p.judgeBreakpoints(ctx, t, hits); stop != nil && mayStop && (e.expected == nil || t != l.thread) {
		return halt{stop}
	}
	if l.call == nil {
		p.onMiss(ctx, l, t, e.PC)
	}
	return nil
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
	if t.inCall() && !l.settling {
		return t.onCallSite(l, pc)
	}
	return nil
}

// reached reports whether the leg's own thread, at a trap, has arrived.
func (l *leg) reached(e event) (bool, error) {
	if e.expected != nil {
		return false, nil // it is where the leg starts
	}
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
