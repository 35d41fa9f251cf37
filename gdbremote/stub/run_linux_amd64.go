package stub

import (
	"bytes"
	"os"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/gdbremote/internal/tracer"
	"github.com/dbg/dbg/internal/target"
)

// A plan is the actions of a vCont packet.
type plan struct {
	byThread map[int]tracer.Action
	wildcard []wildcardAction
}

type wildcardAction struct {
	pid    int
	action tracer.Action
}

func (s *Server) newPlan() *plan {
	if s.plan.byThread == nil {
		s.plan.byThread = map[int]tracer.Action{}
	}
	clear(s.plan.byThread)
	s.plan.wildcard = s.plan.wildcard[:0]
	return &s.plan
}

func (p *plan) add(ref rsp.ThreadRef, action tracer.Action) {
	if ref.TID <= 0 {
		p.wildcard = append(p.wildcard, wildcardAction{ref.PID, action})
		return
	}
	// The first action for a thread counts, and a step over a breakpoint adds to it.
	first := p.byThread[ref.TID]
	stepOver := first.StepOver || action.StepOver
	if first.Mode == tracer.Stay {
		first = action
	}
	first.StepOver = stepOver
	p.byThread[ref.TID] = first
}

func (p *plan) action(th *tracer.Thread) tracer.Action {
	own := p.byThread[th.ID]
	if own.Mode != tracer.Stay || th.Process.Unreported {
		return own
	}
	for _, w := range p.wildcard {
		if w.pid <= 0 || w.pid == th.Process.PID {
			w.action.StepOver = own.StepOver
			return w.action
		}
	}
	return own
}

func parseAction(text []byte) (a tracer.Action, ok bool) {
	if len(text) == 0 {
		return a, false
	}
	switch text[0] {
	case 'c', 'C':
		a.Mode = tracer.Continue
	case 's', 'S':
		a.Mode = tracer.Step
	case 'r':
		a.Mode = tracer.Step
		a.Start, a.End, ok = rsp.ParsePair(text[1:])
		return a, ok
	case rsp.StepOver:
		a.StepOver = true
	default:
		return a, false
	}
	if text[0] == 'C' || text[0] == 'S' {
		a.Signal, ok = parseSignal(text[1:])
		return a, ok
	}
	return a, len(text) == 1
}

func parseSignal(text []byte) (target.Signal, bool) {
	n, ok := rsp.ParseHex(text)
	return rsp.FromGDB(byte(n)), ok
}

func (s *Server) resumeActions([]byte) error {
	s.put("vCont;c;C;s;S;r")
	return nil
}

func (s *Server) resume(args []byte) error {
	p := s.newPlan()
	for item := range bytes.SplitSeq(args, []byte(";")) {
		text, id := rsp.Cut(item, ':')
		action, ok := parseAction(text)
		var ref rsp.ThreadRef
		if ok && id != nil {
			ref, ok = rsp.ParseThread(id)
		}
		if !ok {
			return errMalformed
		}
		p.add(ref, action)
	}
	s.run(p)
	return nil
}

// resumeLegacy handles c, C, s and S, which apply to the thread chosen by Hc.
func resumeLegacy(letter byte) func(*Server, []byte) error {
	return func(s *Server, args []byte) error {
		action, ok := parseAction(append([]byte{letter}, args...))
		if !ok {
			return errMalformed
		}
		p := s.newPlan()
		if s.resumed.TID > 0 {
			p.add(s.resumed, action)
		} else {
			p.add(rsp.ThreadRef{TID: s.current.ID}, action)
			p.add(rsp.ThreadRef{}, tracer.Action{Mode: tracer.Continue})
		}
		s.run(p)
		return nil
	}
}

// run resumes the program until there is an event that the client understands.
func (s *Server) run(p *plan) {
	for {
		event := s.tracer.Resume(s.ctx, p.action)
		switch {
		case event.Kind == tracer.Forked && !s.client.fork:
			event.Child.Detach(true)
		case event.Kind == tracer.VForked && !s.client.vfork:
			event.Thread.ReleaseVForkChild(event.Child)
		case event.Kind == tracer.VForkDone && !s.client.vfork:
		default:
			if s.lastStop = event; event.Thread != nil {
				s.selectThread(event.Thread)
			}
			s.putStop(event)
			return
		}
		for id, action := range p.byThread {
			action.Signal, action.StepOver = 0, false
			p.byThread[id] = action
		}
		for i := range p.wildcard {
			p.wildcard[i].action.Signal = 0
		}
	}
}

func (s *Server) stopReason([]byte) error {
	s.putStop(s.lastStop)
	return nil
}

func (s *Server) threadStopInfo(args []byte) error {
	switch th := s.findThread(args); th {
	case nil:
		return errNoThread
	case s.lastStop.Thread:
		s.putStop(s.lastStop)
	default:
		s.put("T00")
		s.putThreadFields(th)
	}
	return nil
}

func (s *Server) putStop(e tracer.Event) {
	signal := target.SIGTRAP
	switch e.Kind {
	case tracer.Exited, tracer.Killed:
		if e.Kind == tracer.Exited {
			s.putf("W%02x", e.Status)
		} else {
			s.putf("X%02x", rsp.ToGDB(e.Signal))
		}
		if s.client.multiprocess {
			s.putf(";process:%x", e.PID)
		}
		return
	case tracer.NoneRunning:
		if s.client.noResumed || !s.selectAnyThread(rsp.Any) {
			s.put("N")
			return
		}
		e.Thread, signal = s.current, 0
	case tracer.Interrupted:
		signal = target.SIGINT
	case tracer.Signaled:
		signal = e.Signal
	}
	s.reply = rsp.AppendByte(append(s.reply, 'T'), rsp.ToGDB(signal))
	s.putCause(e)
	s.putThreadFields(e.Thread)
}

// putCause says why a thread stopped, in gdb's fields and in lldb's "reason".
func (s *Server) putCause(e tracer.Event) {
	switch e.Kind {
	case tracer.Interrupted:
		s.put("reason:trap;")
	case tracer.Signaled:
		s.put("reason:signal;")
	case tracer.Stepped:
		s.put("reason:trace;")
	case tracer.Breakpoint, tracer.HardwareBreakpoint:
		if e.Kind == tracer.Breakpoint && s.client.swbreak {
			s.put("swbreak:;")
		} else if e.Kind == tracer.HardwareBreakpoint && s.client.hwbreak {
			s.put("hwbreak:;")
		}
		s.put("reason:breakpoint;")
	case tracer.Watched:
		if e.Trigger == tracer.OnAccess {
			s.put("a")
		}
		s.putf("watch:%x;", e.Addr)
	case tracer.Forked, tracer.VForked:
		if e.Kind == tracer.VForked {
			s.put("v")
		}
		s.putf("fork:p%x.%x;", e.Child.PID, e.Child.PID)
	case tracer.VForkDone:
		s.put("vforkdone:;reason:vforkdone;")
	case tracer.Execed:
		if s.client.exec {
			path, _ := os.Readlink(e.Thread.Process.ProcPath("exe"))
			s.putf("exec:%x;", path)
		}
		s.put("reason:exec;")
	}
}

func (s *Server) putThreadFields(th *tracer.Thread) {
	s.put("thread:")
	s.reply = append(s.appendThreadID(s.reply, th), ';')
	if s.client.listThreads {
		s.putf("hexname:%x;threads", th.AppendName(nil))
		separator := byte(':')
		for _, other := range th.Process.Threads() {
			s.reply, separator = rsp.AppendHex(append(s.reply, separator), other.ID), ','
		}
		s.put(";")
	}
	s.putExpedited(th)
}

func (s *Server) passSignals(args []byte) error {
	var signals []target.Signal
	for text := range bytes.SplitSeq(args, []byte(";")) {
		if signal, ok := parseSignal(text); ok {
			signals = append(signals, signal)
		}
	}
	s.tracer.PassSignals(signals)
	return nil
}

func (s *Server) queueSignal(args []byte) error {
	signal, _ := parseSignal(args)
	if signal == 0 {
		return errMalformed
	}
	s.thread().QueueSignal(signal)
	return nil
}

// process returns the process that a D or vKill packet names, or the current one.
func (s *Server) process(args []byte) *tracer.Process {
	if pid, ok := rsp.ParseHex(bytes.TrimPrefix(args, []byte(";"))); ok && s.client.multiprocess {
		return s.tracer.Process(int(pid))
	}
	return s.tracer.Process(s.current.Process.PID)
}

func (s *Server) detach(args []byte) error {
	p := s.process(args)
	if p == nil {
		return errNoProcess
	}
	p.Detach(!s.client.dbg) // dbg has queued the signals that it wants delivered
	return nil
}

func (s *Server) kill(args []byte) error {
	p := s.process(args)
	if p == nil {
		return errNoProcess
	}
	p.Kill()
	return nil
}

func (s *Server) killAll([]byte) error {
	for !s.finished() {
		s.tracer.Processes()[0].Kill()
	}
	s.put("X09")
	return nil
}
