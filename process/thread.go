package process

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dbg/dbg/internal/target"
)

var errThreadGone = errors.New("the thread has exited")

// A Thread is one thread of a process. It keeps its identity from stop to stop.
type Thread struct {
	ID target.ThreadID
	// Index numbers the threads from 1, in the order they were seen, and is never reused.
	Index int

	p    *Process
	name string
	gone bool

	stack stack
	// hidden counts the innermost inlined calls that start at the PC, and that the user has yet to step into.
	hidden int
	// trapped is the address of its last event, if that was a trap. The target
	// takes it off a breakpoint there without a second hit.
	trapped uint64
	// placed is an address that the thread can leave without a hit, though the
	// target does not know that: the user put it there, or a probe has seen it.
	placed uint64

	// signals have been taken from the thread, and are yet to be delivered.
	signals []target.Signal
	// calls are those in progress, innermost last.
	calls []*call
}

// threadList tracks the threads. Listing them costs a packet for each on some
// stubs, so it waits until someone asks.
type threadList struct {
	byID      map[target.ThreadID]*Thread
	ordered   []*Thread
	lastIndex int
	// current and named are cleared when threads may have come or gone, and been renamed.
	current, named bool
	// signaled are the threads that have signals to deliver.
	signaled []*Thread
	// hiding are those that hide inlined calls.
	hiding []*Thread
	// placed are those whose field of that name may be set.
	placed []*Thread
}

// Threads lists the live threads by index. The caller must not change the result.
func (p *Process) Threads() ([]*Thread, error) {
	if p.ended {
		return nil, errEnded
	}
	if !p.threads.current {
		if err := p.listThreads(); err != nil {
			return nil, err
		}
	}
	return p.threads.ordered, nil
}

// PrefetchStacks says that every thread is about to be unwound.
func (p *Process) PrefetchStacks() { p.target.PrefetchRegisters() }

func (p *Process) listThreads() error {
	listed, err := p.target.Threads()
	if err != nil {
		return err
	}
	l := &p.threads
	for _, t := range l.byID {
		t.gone = true
	}
	l.ordered = make([]*Thread, len(listed))
	for i, entry := range listed {
		t := p.adopt(entry.ID)
		t.name, t.gone = entry.Name, false
		l.ordered[i] = t
	}
	for id, t := range l.byID {
		if t.gone {
			delete(l.byID, id)
		}
	}
	slices.SortFunc(l.ordered, func(a, b *Thread) int { return cmp.Compare(a.Index, b.Index) })
	l.current, l.named = true, true
	return nil
}

// thread returns the thread that reported an event.
func (p *Process) thread(id target.ThreadID) *Thread {
	if p.threads.byID[id] == nil {
		// Older threads that have not been seen get their numbers first.
		// If they cannot be listed, the numbers are merely out of order.
		_ = p.listThreads()
	}
	return p.adopt(id)
}

func (p *Process) adopt(id target.ThreadID) *Thread {
	l := &p.threads
	t := l.byID[id]
	if t == nil {
		if l.byID == nil {
			l.byID = map[target.ThreadID]*Thread{}
		}
		l.lastIndex++
		t = &Thread{ID: id, Index: l.lastIndex, p: p}
		l.byID[id] = t
	}
	return t
}

// forgetThreads starts afresh, after an exec or in the child of a fork.
func (p *Process) forgetThreads() {
	for _, t := range p.threads.byID {
		t.gone = true
	}
	p.threads, p.backlog = threadList{}, nil
}

// A forker is a thread that may fork. The child has its stack and its thread
// pointer, so a step or a watchpoint that belongs to it can go on there.
type forker struct {
	thread  *Thread
	pointer uint64
}

func forkerOf(t *Thread) forker {
	if t == nil || t.gone {
		return forker{}
	}
	pointer, _ := t.namedWord(t.p.cpu.ThreadPointer)
	return forker{t, pointer}
}

// become makes the thread the child's only one, if it is the one that forked.
func (f forker) become(child target.ThreadID) {
	t := f.thread
	if t == nil || forkerOf(&Thread{ID: child, p: t.p}).pointer != f.pointer {
		return
	}
	t.ID, t.Index, t.gone, t.signals, t.placed = child, 1, false, nil, 0
	t.p.threads = threadList{byID: map[target.ThreadID]*Thread{child: t}, lastIndex: 1}
}

// Process returns the process that the thread belongs to.
func (t *Thread) Process() *Process { return t.p }

// Name returns the thread's name, or "" if the target does not say.
func (t *Thread) Name() string {
	if !t.p.threads.named && !t.p.ended {
		_ = t.p.listThreads() // the last known name will do
	}
	return t.name
}

// Alive reports whether the thread still exists.
func (t *Thread) Alive() bool {
	_, err := t.p.Threads()
	return err == nil && !t.gone
}

// Stop tells why the thread stopped, or is nil if it did only because another one did.
func (t *Thread) Stop() *Stop {
	if t.p.stop.Thread == t {
		return t.p.stop
	}
	for _, e := range t.p.backlog {
		if e.thread == t && e.expected != nil && t.p.stillStands(e) {
			return e.expected
		}
	}
	return nil
}

// checkLive says why the thread cannot run or be changed.
func (t *Thread) checkLive() error {
	if err := t.p.checkLive(); err != nil {
		return err
	}
	if t.gone {
		return errThreadGone
	}
	return nil
}
