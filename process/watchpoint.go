package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/target"
)

// maxWatched bounds a watchpoint, whose bytes are compared after each step if no hardware watches them.
const maxWatched = 16 << 20

const outOfScope = "its variable went out of scope"

// WatchKind is what a watchpoint stops for.
type WatchKind uint8

// The kinds of watchpoint.
const (
	WatchModify WatchKind = iota // a write that changes the value
	WatchWrite
	WatchRead
	WatchAccess
)

// A Watchpoint watches a range of memory on every thread. Trigger and Condition may be changed at any stop.
type Watchpoint struct {
	Addr uint64
	Size int
	Kind WatchKind
	// Mask, if set, has the bits of each byte that count, as for a bit-field. The others read as 0.
	Mask      []byte
	Trigger   *Trigger
	Condition Condition
	// Frame, if set, is where the watchpoint was set. The condition is given
	// that frame for as long as it exists, and the hitting one after that.
	Frame *Frame
	// Local ends the watchpoint when Frame returns.
	Local bool
	// OnEnd, if set, is told why the watchpoint has been removed by itself.
	OnEnd func(why string)
	// Slow is set by AddWatchpoint if the hardware cannot watch the range. The
	// program is then single-stepped, and only changes of value are seen.
	Slow bool
	// Owner is for the caller's own use.
	Owner any

	value []byte
	// returnsTo is where Frame returns, if a trap is held there.
	returnsTo uint64
}

func (w *Watchpoint) hardware() target.Watchpoint {
	access := [...]target.Access{target.OnWrite, target.OnWrite, target.OnRead, target.OnAccess}[w.Kind]
	return target.Watchpoint{Addr: w.Addr, Size: w.Size, Access: access}
}

// AddWatchpoint arms a watchpoint.
func (p *Process) AddWatchpoint(w *Watchpoint) error {
	if err := p.checkLive(); err != nil {
		return err
	}
	if w.Size <= 0 || w.Size > maxWatched {
		return fmt.Errorf("cannot watch %d bytes: the size must be from 1 to %d", w.Size, maxWatched)
	}
	if w.Trigger == nil {
		w.Trigger = new(Trigger)
	}
	w.value = make([]byte, w.Size)
	if _, err := p.ReadMemory(w.value, w.Addr); err != nil {
		return err
	}
	w.value = w.read(p)
	if w.Local && w.liveFrame() == nil {
		return errors.New("the frame that holds the watched variable has returned")
	}
	err := p.target.InsertWatchpoint(w.hardware())
	if w.Slow = err != nil; w.Slow && (w.Kind == WatchRead || w.Kind == WatchAccess || errors.Is(err, target.ErrLost)) {
		return fmt.Errorf("only the hardware can watch for reads, and it cannot here: %w", err)
	}
	if w.returnsTo = 0; w.Local {
		if caller, _ := w.liveFrame().act.unwind(); caller != nil && p.hold(caller.pc) == nil {
			w.returnsTo = caller.pc
		}
	}
	p.watchpoints = append(p.watchpoints, w)
	return nil
}

// RemoveWatchpoint disarms a watchpoint, if it is armed.
func (p *Process) RemoveWatchpoint(w *Watchpoint) error {
	i := slices.Index(p.watchpoints, w)
	if i < 0 || p.ended {
		return nil
	}
	p.watchpoints = slices.Delete(slices.Clone(p.watchpoints), i, i+1)
	err := p.release(w.returnsTo)
	if !w.Slow {
		err = errors.Join(err, p.target.RemoveWatchpoint(w.hardware()))
	}
	return err
}

func (w *Watchpoint) end(why string) {
	if w.OnEnd != nil {
		w.OnEnd(why)
	}
}

// liveFrame finds, at this stop, the frame in which the watchpoint was set. It is nil if that is gone.
func (w *Watchpoint) liveFrame() *Frame {
	if w.Frame == nil || !w.Frame.Thread.Alive() {
		return nil
	}
	home := w.Frame.act
	for i := 0; ; i++ {
		f, err := w.Frame.Thread.Frame(i)
		if err != nil {
			return nil
		}
		if f.act.cfa == home.cfa && (f.Scope.Same(w.Frame.Scope) || f.Scope.Function == nil && w.Frame.Scope.Function == nil) {
			return f
		}
	}
}

// expireWatchpoints ends the watchpoints whose frames have returned to pc.
func (p *Process) expireWatchpoints(t *Thread, pc uint64) {
	for _, w := range p.watchpoints {
		if w.returnsTo == pc && w.Frame.Thread == t {
			if sp, err := t.word(p.cpu.SP); err == nil && sp >= w.Frame.act.cfa {
				p.expire(w, outOfScope)
			}
		}
	}
}

func (p *Process) expire(w *Watchpoint, why string) {
	if err := p.RemoveWatchpoint(w); err != nil {
		p.notify("warning: %v", err)
	}
	w.end(why)
}

// rereadWatched takes in the changes that the user has made, which are no hits.
func (p *Process) rereadWatched() {
	for _, w := range p.watchpoints {
		if !slices.ContainsFunc(p.backlog, func(e event) bool { return e.Reason == target.Watched }) {
			w.value = w.read(p)
		}
	}
}

func (w *Watchpoint) read(p *Process) []byte {
	now := make([]byte, w.Size)
	if _, err := p.ReadMemory(now, w.Addr); err != nil {
		return w.value
	}
	for i, bits := range w.Mask {
		now[i] &= bits
	}
	return now
}

// judgeWatchpoints returns the stop that an event causes through a watchpoint, if any.
func (p *Process) judgeWatchpoints(ctx context.Context, e event) (stop *Stop) {
	for _, w := range p.watchpoints {
		// Hardware may name any address in the aligned word that was accessed.
		touched := e.Reason == target.Watched && !w.Slow && e.Addr|7 >= w.Addr && e.Addr&^7 < w.Addr+uint64(w.Size)
		if !touched && !w.Slow || p.ended {
			continue
		}
		old := w.value
		w.value = w.read(p)
		changed := !bytes.Equal(old, w.value)
		if !changed && (w.Slow || w.Kind == WatchModify || e.Addr < w.Addr || e.Addr >= w.Addr+uint64(w.Size)) ||
			changed && w.Kind == WatchRead && !p.cpu.WatchBeforeAccess { // x86 reports writes as well
			continue
		}
		if w.Local && w.liveFrame() == nil {
			p.expire(w, outOfScope) // left by an exception or a longjmp
			continue
		}
		t := e.thread
		if p.tracer.runner != nil && w.Slow {
			t = p.tracer.runner
		}
		frame := func() *Frame {
			if f := w.liveFrame(); f != nil {
				return f
			}
			return t.frameOrNil()
		}
		hit := &Stop{Reason: HitWatchpoint, Thread: t, Watchpoint: w, Old: old, New: w.value}
		if !w.Trigger.Thread.matches(t) {
			continue
		}
		holds, err := p.evaluate(ctx, w.Condition, t, frame)
		if hit.Err = err; (holds || err != nil) && p.fire(ctx, w.Trigger, hit) && stop == nil {
			stop = hit
		}
	}
	return stop
}
