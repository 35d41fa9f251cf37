package process

import (
	"slices"

	"github.com/dbg/dbg/internal/target"
)

// A tracer single-steps the program for the watchpoints that have no hardware.
// One thread at a time runs its own code, so that a change has one suspect.
type tracer struct {
	runner *Thread
	left   int // steps until the next thread's turn
}

func (p *Process) isTracing() bool {
	return slices.ContainsFunc(p.watchpoints, func(w *Watchpoint) bool { return w.Slow })
}

// trace turns a resume into single steps, if a watchpoint needs that.
func (p *Process) trace(how *target.Resume) error {
	const turn = 200
	tr := &p.tracer
	if !p.isTracing() {
		tr.runner = nil
		return nil
	}
	given := func(t *Thread) int {
		return slices.IndexFunc(how.Actions, func(a target.Action) bool { return a.Thread == t.ID })
	}
	mayRun := func(t *Thread) bool { return !t.gone && (how.Others || given(t) >= 0) }
	var chosen []*Thread
	if tr.left--; tr.runner == nil || tr.left < 0 || !mayRun(tr.runner) || tr.runner.atSyscall() {
		threads, err := p.Threads()
		if err != nil {
			return err
		}
		// Threads in system calls may block, so they take their step alongside the runner.
		next := slices.Index(threads, tr.runner) + 1
		tr.runner, tr.left = nil, turn
		for _, t := range slices.Concat(threads[next:], threads[:next]) {
			switch {
			case !mayRun(t):
			case t.atSyscall():
				chosen = append(chosen, t)
			case tr.runner == nil:
				tr.runner = t
			}
		}
	}
	if tr.runner != nil {
		chosen = append(chosen, tr.runner)
	}
	actions := slices.DeleteFunc(slices.Clone(how.Actions), func(a target.Action) bool { return a.Signal == 0 })
	for _, t := range chosen {
		if i := given(t); i < 0 || how.Actions[i].Signal == 0 {
			actions = append(actions, target.Action{Thread: t.ID})
		}
	}
	for i := range actions {
		actions[i].Step = true
	}
	how.Actions, how.Others = actions, false
	return nil
}
