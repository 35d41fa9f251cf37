package process

import (
	"slices"

	"github.com/dbg/dbg/internal/target"
)

// A SignalPolicy says what happens when the program gets a signal.
type SignalPolicy struct {
	Stop, Notify bool
	// Pass delivers the signal when the program goes on.
	Pass bool
}

// Signals holds a policy for each signal. The zero value has the defaults.
type Signals struct {
	changed map[target.Signal]SignalPolicy
	version uint64
}

// Policy returns the policy for a signal.
func (s *Signals) Policy(signal target.Signal) SignalPolicy {
	if policy, ok := s.changed[signal]; ok {
		return policy
	}
	if signal <= 0 || signal >= target.FirstRealTime {
		return SignalPolicy{Pass: true}
	}
	switch signal.Name() {
	case "SIGINT", "SIGTRAP", "SIGSTOP":
		return SignalPolicy{Stop: true, Notify: true}
	case "SIGALRM", "SIGCHLD", "SIGCONT", "SIGURG", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO":
		return SignalPolicy{Pass: true}
	}
	return SignalPolicy{Stop: true, Notify: true, Pass: true}
}

// SetPolicy changes the policy for a signal.
func (s *Signals) SetPolicy(signal target.Signal, policy SignalPolicy) {
	if s.changed == nil {
		s.changed = map[target.Signal]SignalPolicy{}
	}
	s.changed[signal] = policy
	s.version++
}

// endsCall reports whether a signal means that the code which got it has failed.
func endsCall(s target.Signal) bool {
	return s.IsFault() || s == target.SIGABRT || s == target.SIGTRAP || s == target.SIGSYS
}

// isHarmless reports whether a program with no handler for a signal ignores it.
// SIGCHLD is left out: once a child has gone, the target may be able to pause for the log again.
func isHarmless(s target.Signal) bool {
	return slices.Contains([]string{"SIGCONT", "SIGURG", "SIGWINCH"}, s.Name())
}

// passSignals tells the target which signals need no round trip.
func (p *Process) passSignals() error {
	table := &p.settings.Signals
	if p.passing == table.version+1 {
		return nil
	}
	var quiet []target.Signal
	for s := target.Signal(1); s <= target.MaxSignal; s++ {
		// A fault has to be seen even so, in case it is in code of ours.
		// So has one that may kill the program before its log is read.
		if table.Policy(s) == (SignalPolicy{Pass: true}) && !endsCall(s) && (p.probes.log.reader == nil || isHarmless(s)) {
			quiet = append(quiet, s)
		}
	}
	p.passing = table.version + 1
	return p.target.PassSignals(quiet)
}

// Signal has a signal delivered to the thread when it next runs, whatever the policy for it.
func (t *Thread) Signal(s target.Signal) error {
	if err := t.checkLive(); err != nil {
		return err
	}
	t.queueSignal(-s)
	return nil
}

// DropSignal keeps a signal that the thread has stopped with from being delivered.
func (t *Thread) DropSignal(s target.Signal) {
	if at := slices.Index(t.signals, s); at >= 0 {
		t.signals = slices.Delete(t.signals, at, at+1)
	}
}

// queueSignal keeps a signal for delivery. A negative one is exempt from its policy.
func (t *Thread) queueSignal(s target.Signal) {
	if s < target.FirstRealTime && slices.Contains(t.signals, s) {
		return // as in the kernel, only real-time signals pile up
	}
	t.signals = append(t.signals, s)
	if l := &t.p.threads; !slices.Contains(l.signaled, t) {
		l.signaled = append(l.signaled, t)
	}
}

// takeSignal returns the next signal to deliver, or 0. The policy is read only
// now, so that the user may change it at the signal's own stop.
func (t *Thread) takeSignal() target.Signal {
	for len(t.signals) > 0 {
		s := t.signals[0]
		t.signals = t.signals[1:]
		if s < 0 {
			return -s
		}
		if t.p.settings.Signals.Policy(s).Pass {
			return s
		}
	}
	return 0
}

// signalInfo gives what the target knows of the signal that the thread has just stopped with.
func (t *Thread) signalInfo(s target.Signal) target.SignalInfo {
	if info, err := t.p.target.SignalInfo(t.ID); err == nil && info.Signal == s {
		return info
	}
	return target.SignalInfo{Signal: s}
}

// signalStop reports a signal, and keeps it for delivery.
func (t *Thread) signalStop(info target.SignalInfo) *Stop {
	t.queueSignal(info.Signal)
	return &Stop{Reason: Signaled, Thread: t, Signal: info}
}
