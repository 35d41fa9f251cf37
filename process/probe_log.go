package process

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dbg/dbg/internal/probe"
	"github.com/dbg/dbg/internal/target"
)

const (
	// logPoll is how often the log is read while the program runs.
	logPoll = 5 * time.Millisecond
	// logInterrupt is how often the program is stopped for that, where it has to be.
	logInterrupt = 80 * time.Millisecond
)

// logDrain empties the buffer that injected logpoints write to.
type logDrain struct {
	reader *probe.LogReader // nil until a logpoint is injected
	// unfinished says that the last reading ended at a record that a thread was still writing.
	unfinished bool
	// ends are the functions after which the buffer is gone.
	ends []uint64
	// gate is the C library's syscall function, which may end the program too. A stop there
	// reads the log; a program that uses it for much else is spared after gateStops.
	gate      uint64
	gateStops int
}

func (p *Process) startLogging() {
	log := &p.probes.log
	if log.reader != nil {
		return
	}
	log.reader = &probe.LogReader{Shared: p.probes.shared}
	p.passing = 0 // a signal that may kill the program now has to be seen first
	for _, name := range []string{"_exit", "execve", "execveat", "fexecve"} {
		if sym, ok := p.program.Symbol(name); ok && p.hold(sym.Address) == nil {
			log.ends = append(log.ends, sym.Address)
		}
	}
	if sym, ok := p.program.Symbol("syscall"); ok && p.hold(sym.Address) == nil {
		log.gate, log.gateStops = sym.Address, 1000
	}
}

func (p *Process) printRecord(id uint32, record []byte) {
	if in := p.probes.compiled[id]; in != nil && in.Print != nil {
		in.count(1)
		in.Print(record)
	}
}

func (p *Process) drainLog() {
	log := &p.probes.log
	if log.reader == nil {
		return
	}
	empty, err := log.reader.Drain(p.target, p.printRecord)
	if log.unfinished = !empty; err != nil {
		p.notify("warning: lines of logpoints are lost: %v", err)
		log.reader, log.unfinished, p.probes.closing = nil, false, true
	}
}

// flushLog prints every record so far, so that a line from the debugger can follow in order.
func (p *Process) flushLog(l *leg) error {
	if !p.probes.log.unfinished || l.settling {
		return nil
	}
	return p.settleAll() // which drains after each move
}

// onLastCall leaves the logging to the debugger once a thread is about to end the program.
func (p *Process) onLastCall(pc uint64) error {
	log := &p.probes.log
	if pc == log.gate {
		if log.gateStops--; log.gateStops == 0 {
			log.gate = 0
			return p.release(pc)
		}
	}
	if !slices.Contains(log.ends, pc) {
		return nil
	}
	p.probes.closing = true
	return p.settleAll()
}

// resumeTarget runs the program, reading the log meanwhile.
func (p *Process) resumeTarget(ctx context.Context, how target.Resume) (target.Stop, error) {
	reader := p.probes.log.reader
	if reader == nil || len(p.probes.patched) == 0 {
		return p.target.Resume(ctx, how)
	}
	live := p.target.Live()
	if live == nil {
		how.PauseAfter = logInterrupt
		return p.target.Resume(ctx, how)
	}
	stopped := make(chan struct{})
	var wg sync.WaitGroup
	defer wg.Wait()
	defer close(stopped)
	wg.Go(func() {
		ticker := time.NewTicker(logPoll)
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				_, _ = reader.Drain(live, p.printRecord) // the reading at the stop reports any failure
			}
		}
	})
	return p.target.Resume(ctx, how)
}
