package command

import (
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

// A stopReason says why a thread stopped.
type stopReason struct {
	Reason string `json:"reason"`
	// Description is what follows "stop reason =".
	Description string   `json:"description"`
	Breakpoints []string `json:"breakpoints,omitempty"`
	Watchpoint  int      `json:"watchpoint,omitempty"`
	Signal      string   `json:"signal,omitempty"`
}

func reasonOf(stop *process.Stop) *stopReason {
	if stop == nil {
		return nil
	}
	r := &stopReason{Reason: session.ReasonName(stop), Description: stop.Reason.String()}
	switch stop.Reason {
	case process.Interrupted:
		// Scripts written for lldb look for the signal by which it stops a program.
		r.Description = "signal SIGSTOP (interrupted)"
	case process.HitBreakpoint:
		for _, b := range stop.Breakpoints {
			if l := session.LocationOf(b); l != nil {
				r.Breakpoints = append(r.Breakpoints, l.String())
			}
		}
		r.Description += " " + strings.Join(r.Breakpoints, " ")
	case process.HitWatchpoint:
		r.Watchpoint = session.WatchpointOf(stop.Watchpoint).ID
		r.Description += " " + strconv.Itoa(r.Watchpoint)
	case process.Signaled:
		r.Signal = stop.Signal.Signal.Name()
		r.Description += " " + stop.Signal.Describe()
	}
	return r
}

type threadInfo struct {
	Index    int         `json:"index"`
	ID       int         `json:"tid"`
	Name     string      `json:"name,omitempty"`
	Selected bool        `json:"selected,omitempty"`
	Stop     *stopReason `json:"stop,omitempty"`
}

func (in *Interpreter) describeThread(t *process.Thread) threadInfo {
	selected, _ := in.session.Thread()
	return threadInfo{t.Index, int(t.ID), t.Name(), t == selected, reasonOf(t.Stop())}
}

// print gives "* thread #1, name = 'demo', stop reason = breakpoint 1.1".
func (t *threadInfo) print(p *printer) {
	t.printNumber(p)
	t.printState(p)
}

func (t *threadInfo) printNumber(p *printer) {
	p.text(marker(t.Selected))
	p.text("thread #")
	p.int(t.Index)
}

func (t *threadInfo) printState(p *printer) {
	if t.Name != "" {
		p.text(", name = '")
		p.styled(styleName, t.Name)
		p.text("'")
	}
	if t.Stop != nil {
		p.text(", stop reason = ")
		p.styled(styleReason, t.Stop.Description)
	}
	p.endLine()
}

func marker(selected bool) string { return either(selected, "* ", "  ") }

// A frameView is a frame with the code around it.
type frameView struct {
	frameInfo
	source *sourceLines
	code   *disassembly // where there is no source
}

func (in *Interpreter) viewFrame(f *process.Frame) *frameView {
	view := &frameView{frameInfo: in.describeFrame(f)}
	in.listing.reset()
	if in.json {
		in.session.CheckSource(f)
		return view
	}
	settings, at := in.session.Settings(), f.Scope.Position
	if at.Line > 0 {
		before, after := settings.StopLinesBefore, settings.StopLinesAfter
		if before+after == 0 {
			return view
		}
		first := max(1, at.Line-before)
		var err error
		if view.source, err = in.readSource(at.File, f.Scope.Module, first, at.Line+after-first+1); err == nil {
			view.source.Current, view.source.column = at.Line, at.Column
			return view
		}
		// Nobody expects to have the sources of every library.
		if f.Scope.Module == in.session.Program().Main() {
			in.warnOnce(err.Error())
		}
	}
	if count := settings.StopDisassemblyCount; count > 0 {
		view.code, _ = in.disassemble(program.Range{Low: f.PC}, count)
	}
	return view
}

func (v *frameView) print(p *printer) {
	v.frameInfo.print(p)
	if v.source != nil {
		v.source.print(p)
	} else if v.code != nil {
		v.code.print(p)
	}
}

// A threadView is a thread, at its selected frame.
type threadView struct {
	Thread   threadInfo `json:"thread"`
	Returned *shown     `json:"returned,omitempty"`
	Frame    *frameView `json:"frame,omitempty"`
}

func (in *Interpreter) viewThread() (*threadView, error) {
	t, err := in.session.Thread()
	if err != nil {
		return nil, err
	}
	view := &threadView{Thread: in.describeThread(t)}
	f, err := in.session.Frame()
	if err == nil {
		view.Frame = in.viewFrame(f)
	}
	return view, err
}

func (v *threadView) print(p *printer) {
	v.Thread.print(p)
	if v.Returned != nil {
		p.text("Return value: ")
		v.Returned.print(p)
		p.endLine()
	}
	if v.Frame != nil {
		p.text("    ")
		v.Frame.print(p)
	}
}

// processState is the news of a stop or an exit.
type processState struct {
	PID   int    `json:"pid"`
	State string `json:"state"` // "stopped" or "exited"

	*threadView
	OldValue       *shown `json:"old_value,omitempty"`
	NewValue       *shown `json:"new_value,omitempty"`
	ConditionError string `json:"condition_error,omitempty"`

	Status *int   `json:"status,omitempty"`
	Signal string `json:"signal,omitempty"` // that killed it
	signo  int
}

func (in *Interpreter) describeStop(stop *process.Stop) *processState {
	s := &processState{PID: in.session.PID(), State: "exited"}
	switch stop.Reason {
	case process.Exited:
		s.Status = &stop.Status
		return s
	case process.Killed:
		s.Signal, s.signo = stop.Signal.Signal.Name(), int(stop.Signal.Signal)
		return s
	}
	s.State = "stopped"
	var err error
	if s.threadView, err = in.viewThread(); err != nil {
		in.warn("%v", err)
	}
	if stop.Err != nil {
		s.ConditionError = stop.Err.Error()
	}
	if stop.Reason == process.HitWatchpoint {
		w, opts := session.WatchpointOf(stop.Watchpoint), in.session.FormatOptions()
		if stop.Old != nil && (string(stop.Old) != string(stop.New) || w.Spec.Kind == process.WatchWrite) {
			s.OldValue = in.show(in.session.WatchedValue(w, stop.Old), opts)
		}
		if stop.New != nil {
			s.NewValue = in.show(in.session.WatchedValue(w, stop.New), opts)
		}
	}
	return s
}

func (s *processState) print(p *printer) {
	if s.NewValue != nil && s.threadView != nil && s.Thread.Stop != nil {
		p.linef("\nWatchpoint %d hit:", s.Thread.Stop.Watchpoint)
		if s.OldValue != nil {
			p.linef("old value: %s\nnew value: %s", s.OldValue.inline(), s.NewValue.inline())
		} else {
			p.linef("value: %s", s.NewValue.inline())
		}
	}
	if s.ConditionError != "" {
		p.styled(styleError, "error: ")
		if s.threadView != nil && s.Thread.Stop != nil {
			culprit := strings.Fields(s.Thread.Stop.Description) // Of several breakpoints it is the first.
			p.printf("stopped because the condition of %s failed: ", strings.Join(culprit[:min(2, len(culprit))], " "))
		}
		p.line(s.ConditionError)
	}
	p.text("Process ")
	p.int(s.PID)
	switch {
	case s.Status != nil:
		p.linef(" exited with status = %d", *s.Status)
	case s.Signal != "":
		p.linef(" exited with status = %d (killed by signal %s)", s.signo, s.Signal)
	default:
		p.line(" stopped")
		if s.threadView != nil {
			s.threadView.print(p)
		}
	}
}

// announced is a command's result that was shown as an event already, so it is there only for JSON.
type announced struct{ result }

func (announced) print(*printer)                 {}
func (a announced) MarshalJSON() ([]byte, error) { return marshal(a.result) }

// stopped finishes a command that let the program run: it shows the stop, and runs what waited for one.
func (c *call) stopped(stop *process.Stop, err error) (result, error) {
	if err != nil {
		return nil, err
	}
	in := c.in
	state := in.describeStop(stop)
	if stop.Returned.Type != nil && state.threadView != nil {
		v := stop.Returned
		if recorded, err := c.session.Record(v); err == nil {
			v = recorded
		}
		state.Returned = in.show(v, c.session.FormatOptions())
	}
	in.stops++
	in.hooks.last = state
	in.announce(state.State, state)
	in.runStopHooks(c.ctx, stop)
	return announced{in.hooks.last}, nil
}

// Crashed reports whether the program is stopped by a signal.
func (in *Interpreter) Crashed() bool {
	p := in.session.Process()
	return p != nil && p.Stop().Reason == process.Signaled
}
