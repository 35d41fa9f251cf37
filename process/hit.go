package process

import (
	"context"
	"slices"
)

// A finding is the value of one breakpoint's condition for one arrival. A
// condition is evaluated once, in the program or here, however late the hit is reported.
type finding struct {
	breakpoint *Breakpoint
	version    int
	holds      bool
	err        error
}

// findings evaluates the conditions at a site that have not been yet, and returns those of the breakpoints that are hit.
func (p *Process) findings(ctx context.Context, e *event, s *site) (hits []finding) {
	t := e.thread
	for _, b := range s.breakpoints {
		if p.ended || !p.isArmed(b) || !b.Trigger.Thread.matches(t) {
			continue
		}
		if b.Site.Indirect {
			p.moveOffResolver(ctx, t, b)
			continue
		}
		i := slices.IndexFunc(e.found, func(f finding) bool { return f.breakpoint == b && f.version == b.version })
		if i < 0 {
			f := finding{breakpoint: b, version: b.version}
			t.hide(b.Site.Depth)
			f.holds, f.err = p.evaluate(ctx, b.Condition, t, t.frameOrNil)
			i, e.found = len(e.found), append(e.found, f)
		}
		if f := e.found[i]; f.holds || f.err != nil {
			hits = append(hits, f)
		}
	}
	t.hide(0)
	return hits
}

// mayStop reports whether a hit can be expected to stop the program.
func (f finding) mayStop() bool {
	return f.err != nil || f.breakpoint.Trigger.Ignore == 0 && !f.breakpoint.Trigger.GoesOn
}

// passOver counts the hits that would stop a thread which a call may be waiting for, and returns the others.
func (p *Process) passOver(c *call, t *Thread, hits []finding) []finding {
	return slices.DeleteFunc(hits, func(f finding) bool {
		if !f.mayStop() {
			return false
		}
		f.breakpoint.Hits++
		f.breakpoint.Trigger.Hits++
		if !c.passed {
			c.passed = true
			p.notify("warning: thread #%d has hit a breakpoint, but goes on because the call may be waiting for it", t.Index)
		}
		return true
	})
}

// judgeBreakpoints counts a thread's hits, and returns the stop that they cause, if any.
func (p *Process) judgeBreakpoints(ctx context.Context, t *Thread, hits []finding) *Stop {
	var stopping []finding
	for _, f := range hits {
		b := f.breakpoint
		if p.ended || !p.isArmed(b) {
			continue // an earlier one's commands have removed it
		}
		b.Hits++
		t.hide(b.Site.Depth)
		if p.fire(ctx, b.Trigger, breakpointStop(t, []finding{f})) {
			stopping = append(stopping, f)
		}
	}
	if t.hide(0); len(stopping) == 0 {
		return nil
	}
	stop := breakpointStop(t, stopping)
	t.hide(stop.Breakpoints[0].Site.Depth)
	return stop
}

// breakpointStop puts first a breakpoint whose condition has failed.
func breakpointStop(t *Thread, hits []finding) *Stop {
	stop := &Stop{Reason: HitBreakpoint, Thread: t}
	for _, f := range hits {
		if f.err != nil && stop.Err == nil {
			stop.Err, stop.Breakpoints = f.err, slices.Insert(stop.Breakpoints, 0, f.breakpoint)
		} else {
			stop.Breakpoints = append(stop.Breakpoints, f.breakpoint)
		}
	}
	return stop
}

// evaluate gives the value of a condition, which may be nil, for a thread.
func (p *Process) evaluate(ctx context.Context, condition Condition, t *Thread, frame func() *Frame) (bool, error) {
	if condition == nil {
		return true, nil
	}
	f := frame()
	if f == nil {
		return false, errThreadGone
	}
	defer p.pose(&Stop{Reason: Interrupted, Thread: t})()
	p.judging++
	defer func() { p.judging-- }()
	// Ctrl-C takes effect after the hit, so that it is neither lost nor blamed on the condition.
	return condition.Holds(context.WithoutCancel(ctx), f)
}

// fire counts a hit, and reports whether it stops the program. One whose condition has failed always does.
func (p *Process) fire(ctx context.Context, trigger *Trigger, hit *Stop) bool {
	trigger.Hits++
	switch {
	case hit.Err != nil:
		return true
	case trigger.Ignore > 0:
		trigger.Ignore--
		return false
	case trigger.OnHit == nil:
		return true
	}
	defer p.pose(hit)()
	return trigger.OnHit(ctx, hit)
}

// pose makes a stop the process's own while the owner's code runs, until the function that it returns.
func (p *Process) pose(stop *Stop) (end func()) {
	previous := p.stop
	p.stop = stop
	return func() {
		if !p.stop.Ended() && p.stop.Reason != Exec {
			p.stop = previous
		}
	}
}

func (t *Thread) frameOrNil() *Frame {
	f, _ := t.Frame(0)
	return f
}
