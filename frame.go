package dbg

import (
	"context"
	"errors"
	"slices"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

// A Thread is one thread of the process.
type Thread struct {
	// ID is the kernel's; Index counts from 1 in the order that threads were seen.
	ID, Index int
	Name      string

	d *Session
	t *process.Thread
}

func (d *Session) newThread(t *process.Thread) *Thread {
	return &Thread{ID: int(t.ID), Index: t.Index, Name: t.Name(), d: d, t: t}
}

// Threads lists the live threads.
func (d *Session) Threads() ([]*Thread, error) {
	return get(d, func() ([]*Thread, error) {
		if d.s.Process() == nil {
			return nil, ErrNoProcess
		}
		threads, err := d.s.Process().Threads()
		list := make([]*Thread, len(threads))
		for i, t := range threads {
			list[i] = d.newThread(t)
		}
		return list, err
	})
}

func (t *Thread) check() error {
	if t.d.closed {
		return ErrClosed
	}
	if t.t.Process() != t.d.s.Process() || !t.t.Alive() {
		return errors.New("the thread has ended")
	}
	return nil
}

// Select makes the thread the one that Eval and the steps apply to, until the next stop.
func (t *Thread) Select() error {
	err := t.check()
	if err == nil {
		t.d.s.SelectThread(t.t)
	}
	return err
}

// Frames returns the thread's stack, innermost first. If that cannot be
// followed to its end, it returns the frames that it has with the reason.
func (t *Thread) Frames() ([]*Frame, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	return get(t.d, t.frames)
}

func (t *Thread) frames() ([]*Frame, error) {
	frames, err := t.t.Frames(0)
	list := make([]*Frame, len(frames))
	for i, f := range frames {
		scope := f.Scope
		list[i] = &Frame{
			Index: f.Index, PC: f.PC, Function: scope.Name(), Inlined: scope.Inlined,
			File: scope.Position.File, Line: scope.Position.Line, d: t.d, f: f, moment: t.d.s.Moment(),
		}
		if scope.Module != nil {
			list[i].Module = scope.Module.Name
		}
	}
	return list, err
}

// Frames returns the stack of the selected thread.
func (d *Session) Frames() ([]*Frame, error) {
	return get(d, func() ([]*Frame, error) {
		t, err := d.s.Thread()
		if err != nil {
			return nil, err
		}
		return d.newThread(t).Frames()
	})
}

// A Frame is one call on a stack; an inlined call has one too. Its methods
// work until the program is resumed. What is not known is zero.
type Frame struct {
	Index    int
	PC       uint64
	Function string
	Inlined  bool
	Module   string
	File     string
	Line     int

	d      *Session
	f      *process.Frame
	moment uint64
}

// ErrStale is the error for using a frame after the program has run on.
var ErrStale = errors.New("the frame is from an earlier stop")

func (f *Frame) check() error {
	if f.d.closed {
		return ErrClosed
	}
	if f.moment != f.d.s.Moment() {
		return ErrStale
	}
	return nil
}

// Select makes the frame the one that Eval and StepOut apply to, until the next stop.
func (f *Frame) Select() error {
	err := f.check()
	if err == nil {
		f.d.s.SelectFrame(f.f)
	}
	return err
}

// Eval is Session.Eval in this frame.
func (f *Frame) Eval(ctx context.Context, text string) (v Value, err error) {
	if err = f.check(); err == nil {
		f.d.s.InFrame(f.f, func() { v, err = f.d.Eval(ctx, text) })
	}
	return v, err
}

// Variables lists the arguments, then the locals that are in scope.
func (f *Frame) Variables() ([]Value, error) { return f.variables(session.Locals) }

// AllVariables lists the arguments and the locals of every block of the function.
func (f *Frame) AllVariables() ([]Value, error) { return f.variables(session.OutOfScope) }

func (f *Frame) variables(locals session.VariableKinds) ([]Value, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	return get(f.d, func() (list []Value, _ error) {
		for _, v := range session.Variables(f.f, session.Arguments|locals) {
			list = append(list, f.d.frozen(v.Value, nil))
		}
		return list, nil
	})
}

// Register returns the little-endian bytes of a register, such as "rax" or "pc".
func (f *Frame) Register(name string) ([]byte, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	return get(f.d, func() ([]byte, error) {
		r, err := f.f.Register(name)
		if err != nil {
			return nil, err
		}
		data, err := r.Read()
		return slices.Clone(data), err
	})
}
