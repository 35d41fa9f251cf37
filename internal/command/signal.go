package command

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/process"
)

func allSignals() []target.Signal {
	var signals []target.Signal
	for s := target.Signal(1); s <= target.MaxSignal; s++ {
		signals = append(signals, s)
	}
	return signals
}

func completeSignal(*completion) (int, []string) {
	var names []string
	for _, s := range allSignals() {
		names = append(names, s.Name())
	}
	return 0, names
}

func sendSignal(c *call) (result, error) {
	signal, err := target.ParseSignal(c.Words[0])
	if err != nil {
		return nil, err
	}
	t, err := c.session.Thread()
	if err == nil {
		err = t.Signal(signal)
	}
	if err != nil {
		return nil, err
	}
	name := signal.Name()
	return say(fields{"signal": name, "thread": t.Index}, "Thread #%d gets %s when it next runs.", t.Index, name), nil
}

func showSignalInfo(c *call) (result, error) {
	t, err := c.session.Thread()
	if err != nil {
		return nil, err
	}
	stop := t.Stop()
	if stop == nil || stop.Reason != process.Signaled {
		return nil, fmt.Errorf("thread #%d did not stop for a signal", t.Index)
	}
	info := stop.Signal
	details, text := fields{"si_signo": int(info.Signal)}, fmt.Sprintf("si_signo = %d", int(info.Signal))
	switch { // Not every stub tells more.
	case info.Code > 0 && info.Signal.IsFault():
		details["si_code"], details["si_addr"] = info.Code, address(info.Addr)
		text += fmt.Sprintf("\nsi_code = %d\nsi_addr = 0x%016x", info.Code, info.Addr)
	case info.PID != 0:
		details["si_code"], details["si_pid"], details["si_uid"] = info.Code, info.PID, info.UID
		text += fmt.Sprintf("\nsi_code = %d\nsi_pid = %d\nsi_uid = %d", info.Code, info.PID, info.UID)
	}
	return say(details, "%s", text), nil
}

type signalTable struct {
	Signals []signalRow `json:"signals"`
}

type signalRow struct {
	Name   string `json:"name"`
	Pass   bool   `json:"pass"`
	Stop   bool   `json:"stop"`
	Notify bool   `json:"notify"`
}

func handleSignals(c *call) (result, error) {
	signals := allSignals()
	if len(c.Words) > 0 && !slices.Contains(c.Words, "all") {
		signals = nil
		for _, word := range c.Words {
			s, err := target.ParseSignal(word)
			if err != nil {
				return nil, err
			}
			signals = append(signals, s)
		}
	} else if c.HasOptions() && !c.confirm("Change all the signals?") {
		return nil, nil
	} else if c.HasOptions() && !c.Has("clear") { // The debugger uses these itself.
		signals = slices.DeleteFunc(signals, func(s target.Signal) bool { return s == target.SIGINT || s == target.SIGTRAP })
	}
	table, policies := &signalTable{}, c.session.Signals()
	for _, s := range signals {
		policy := policies.Policy(s)
		if c.Has("clear") {
			policy = new(process.Signals).Policy(s)
		}
		policy = process.SignalPolicy{Stop: c.Bool("stop", policy.Stop), Pass: c.Bool("pass", policy.Pass), Notify: c.Bool("notify", policy.Notify)}
		if c.HasOptions() {
			policies.SetPolicy(s, policy)
		}
		table.Signals = append(table.Signals, signalRow{s.Name(), policy.Pass, policy.Stop, policy.Notify})
	}
	return table, nil
}

func (t *signalTable) print(p *printer) {
	p.line("NAME         PASS   STOP   NOTIFY\n===========  =====  =====  ======")
	for _, s := range t.Signals {
		p.linef("%-11s  %-5t  %-5t  %t", s.Name, s.Pass, s.Stop, s.Notify)
	}
}
