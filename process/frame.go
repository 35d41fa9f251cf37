package process

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/program"
)

// A Frame is one call on a thread's stack, as the source has it: an inlined
// call is a frame of its own. Its fields must not be changed.
type Frame struct {
	Thread *Thread
	Index  int // 0 is the innermost
	// PC is where the frame goes on: in a caller, the return address.
	PC uint64
	// Scope gives the function, the line and the variables. It is never nil.
	Scope *program.Scope
	// TailCaller marks a function that has jumped to the next frame's and left the
	// stack. The debug information shows that it was here; its registers are gone.
	TailCaller bool

	act *activation
}

// A stack is as much of a thread's stack as has been asked for.
type stack struct {
	epoch  uint64
	top    *activation
	frames []*Frame
}

func (t *Thread) currentStack() *stack {
	if t.stack.epoch != t.p.epoch {
		t.stack = stack{epoch: t.p.epoch}
	}
	return &t.stack
}

// Frame returns the frame with an index, unwinding no further than that.
func (t *Thread) Frame(index int) (*Frame, error) {
	frames, err := t.Frames(max(index, 0) + 1)
	switch {
	case index >= 0 && index < len(frames):
		return frames[index], nil
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("frame index %d is out of range", index)
}

// Frames returns the innermost frames, up to limit if that is positive. If the
// stack cannot be followed that far, it returns those it has and says why.
// The caller must not change the result.
func (t *Thread) Frames(limit int) ([]*Frame, error) {
	s := t.currentStack()
	for limit <= 0 || len(s.frames) < limit {
		if len(s.frames) >= maxFrames {
			return s.frames, errEndlessStack
		}
		var next *activation
		var err error
		if len(s.frames) == 0 {
			next, err = t.innermost()
		} else {
			next, err = s.frames[len(s.frames)-1].act.shownCaller()
		}
		for next != nil && next.isInProbe() {
			next, err = next.unwind()
		}
		if next == nil {
			return s.frames, err
		}
		scopes := next.scopes()
		if next.live {
			scopes = scopes[min(t.hidden, len(scopes)-1):]
		}
		for _, scope := range scopes {
			s.frames = append(s.frames, &Frame{Thread: t, Index: len(s.frames), PC: next.pc, Scope: scope, TailCaller: next.vanished, act: next})
		}
	}
	return s.frames[:limit], nil
}

// isInProbe reports whether the activation is a trampoline or a probe, as under a signal handler.
func (a *activation) isInProbe() bool {
	for ; a != nil && len(a.thread.p.probes.detours) > 0 && a.thread.p.heaps.code.holds(a.pc); a, _ = a.unwind() {
		if a.detour != nil {
			return true
		}
	}
	return false
}

// scopes lists the inlined calls at the activation's PC, innermost first, and then its function.
func (a *activation) scopes() []*program.Scope { return a.thread.p.program.ScopesAt(a.PC()) }

// hide leaves n inlined calls out of the thread's frames.
func (t *Thread) hide(n int) {
	if n == t.hidden {
		return
	}
	t.hidden, t.stack.frames = n, nil
	if l := &t.p.threads; !slices.Contains(l.hiding, t) {
		l.hiding = append(l.hiding, t)
	}
}

// CFA returns the canonical frame address: the stack pointer before the call.
// An inlined call has that of the function that holds it.
func (f *Frame) CFA() (uint64, error) { return f.act.CFA() }

// Activation returns the frame as DWARF expressions see it.
func (f *Frame) Activation() program.Frame { return f.act }
