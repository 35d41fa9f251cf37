package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/process"
)

type deadlockList struct {
	Cycles [][]mutexWait `json:"cycles"`
}

type mutexWait struct {
	Thread     threadInfo `json:"thread"`
	Mutex      address    `json:"mutex"`
	MutexName  string     `json:"mutex_name,omitempty"`
	OwnerIndex int        `json:"owner"`
	// Frame is the innermost one outside the C library: the call that waits.
	Frame *frameInfo `json:"frame,omitempty"`
}

func findDeadlocks(c *call) (result, error) {
	p, err := c.process()
	if err != nil {
		return nil, err
	}
	cycles, err := p.Deadlocks()
	if err != nil {
		return nil, err
	}
	list := &deadlockList{Cycles: make([][]mutexWait, len(cycles))}
	for i, cycle := range cycles {
		for _, w := range cycle {
			wait := mutexWait{Thread: c.in.describeThread(w.Thread), Mutex: address(w.Mutex), OwnerIndex: w.Owner.Index}
			if pl := symbolAt(p.Program(), w.Mutex); pl != nil {
				if wait.MutexName = pl.Function; pl.Offset > 0 {
					wait.MutexName += fmt.Sprintf(" + %d", pl.Offset)
				}
			}
			frames, _ := w.Thread.Frames(32)
			if at := slices.IndexFunc(frames, func(f *process.Frame) bool {
				return f.Scope.Module != frames[0].Scope.Module && !strings.HasPrefix(f.Scope.Position.File, "/usr/")
			}); at >= 0 {
				wait.Frame = new(c.in.describeFrame(frames[at]))
			}
			list.Cycles[i] = append(list.Cycles[i], wait)
		}
	}
	return list, nil
}

func (l *deadlockList) print(p *printer) {
	if len(l.Cycles) == 0 {
		p.line("No threads wait for each other's mutexes.")
	}
	for i, cycle := range l.Cycles {
		p.linef("Deadlock %d, of %s:", i+1, plural(len(cycle), "thread"))
		for _, w := range cycle {
			p.printf("  thread #%d ", w.Thread.Index)
			if w.Thread.Name != "" {
				p.name("('" + w.Thread.Name + "') ")
			}
			p.text("waits for the mutex ")
			if w.MutexName != "" {
				p.styled(styleEmphasis, w.MutexName+" ")
			}
			p.linef("at %#x, held by thread #%d", w.Mutex, w.OwnerIndex)
			if w.Frame != nil {
				p.text("      ")
				w.Frame.print(p)
			}
		}
	}
}
