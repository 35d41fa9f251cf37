package script

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"go.starlark.net/starlark"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

type threadValue struct {
	handle
	s      *sessionValue
	thread *process.Thread
}

func (t *threadValue) Type() string   { return "thread" }
func (t *threadValue) String() string { return fmt.Sprintf("<thread #%d>", t.thread.Index) }
func (t *threadValue) AttrNames() []string {
	return []string{"frames", "id", "index", "name", "select"}
}

func (t *threadValue) Attr(name string) (starlark.Value, error) {
	switch name {
	case "id":
		return starlark.MakeInt(int(t.thread.ID)), nil
	case "index":
		return starlark.MakeInt(t.thread.Index), nil
	case "name":
		return starlark.String(t.thread.Name()), nil
	case "frames":
		return function(t.frames).builtin(name), nil
	case "select":
		return function(t.choose).builtin(name), nil
	}
	return nil, nil
}

// Cmp makes two handles on one thread equal.
func (t *threadValue) Cmp(other starlark.Value, _ int) (int, error) {
	return cmp.Compare(t.thread.ID, other.(*threadValue).thread.ID), nil
}

func (t *threadValue) check() error {
	if t.thread.Process() != t.s.Process() || !t.thread.Alive() {
		return errors.New("the thread has ended")
	}
	return nil
}

func (t *threadValue) choose(c *call) (starlark.Value, error) {
	err := errors.Join(c.unpack(), t.check())
	if err == nil {
		t.s.SelectThread(t.thread)
	}
	return nil, err
}

func (t *threadValue) frames(c *call) (starlark.Value, error) {
	var limit int
	if err := errors.Join(c.unpack("limit??", &limit), t.check()); err != nil {
		return nil, err
	}
	frames, err := t.thread.Frames(limit)
	if len(frames) == 0 {
		return nil, err
	}
	return listOf(frames, func(f *process.Frame) starlark.Value { return t.s.newFrame(f) }), nil
}

func (s *sessionValue) frames(c *call) (starlark.Value, error) {
	thread, err := s.Thread()
	if err != nil {
		return nil, err
	}
	return (&threadValue{s: s, thread: thread}).frames(c)
}

func (s *sessionValue) threads(c *call) (starlark.Value, error) {
	if s.Process() == nil {
		return nil, session.ErrNoProcess
	}
	threads, err := s.Process().Threads()
	return listOf(threads, func(t *process.Thread) starlark.Value { return &threadValue{s: s, thread: t} }), errors.Join(c.unpack(), err)
}

// frameValue keeps its description for good, but can be looked into only at its own stop.
type frameValue struct {
	handle
	s      *sessionValue
	frame  *process.Frame
	moment uint64
	facts  starlark.StringDict
}

func (s *sessionValue) newFrame(f *process.Frame) *frameValue {
	scope, module := f.Scope, ""
	if scope.Module != nil {
		module = scope.Module.Name
	}
	return &frameValue{s: s, frame: f, moment: s.Moment(), facts: starlark.StringDict{
		"index": starlark.MakeInt(f.Index), "pc": starlark.MakeUint64(f.PC),
		"function": starlark.String(scope.Name()), "inlined": starlark.Bool(scope.Inlined), "module": starlark.String(module),
		"file": starlark.String(scope.Position.File), "line": starlark.MakeInt(scope.Position.Line),
	}}
}

func (f *frameValue) Type() string { return "frame" }

func (f *frameValue) String() string {
	return fmt.Sprintf("<frame #%d %s at %s:%s>", f.frame.Index, textOf(f.facts["function"]), textOf(f.facts["file"]), f.facts["line"])
}

func (f *frameValue) methods() map[string]function {
	return map[string]function{"eval": f.eval, "variables": f.variables, "register": f.register, "select": f.choose}
}

func (f *frameValue) AttrNames() []string {
	return append(f.facts.Keys(), "eval", "register", "select", "variables")
}

func (f *frameValue) Attr(name string) (starlark.Value, error) {
	method := f.methods()[name]
	switch {
	case method == nil:
		return f.facts[name], nil
	case f.moment != f.s.Moment():
		return nil, errors.New("the frame is from an earlier stop")
	}
	return method.builtin(name), nil
}

func (f *frameValue) choose(c *call) (starlark.Value, error) {
	f.s.SelectFrame(f.frame)
	return nil, c.unpack()
}

func (f *frameValue) eval(c *call) (v starlark.Value, err error) {
	f.s.InFrame(f.frame, func() { v, err = f.s.eval(c) })
	return v, err
}

// variables returns a dictionary, in which an inner variable hides an outer one.
func (f *frameValue) variables(c *call) (starlark.Value, error) {
	var all bool
	if err := c.unpack("all??", &all); err != nil {
		return nil, err
	}
	kinds := session.Arguments | session.Locals
	if all {
		kinds |= session.OutOfScope
	}
	dict := new(starlark.Dict)
	for _, v := range session.Variables(f.frame, kinds) {
		if err := dict.SetKey(starlark.String(v.Name), f.s.newValue(v.Value)); err != nil {
			return nil, err
		}
	}
	return dict, nil
}

// register reads a register as an unsigned integer, after writing it if a value is given.
func (f *frameValue) register(c *call) (starlark.Value, error) {
	var name string
	var given starlark.Value
	if err := c.unpack("name", &name, "value??", &given); err != nil {
		return nil, err
	}
	r, err := f.frame.Register(name)
	if err != nil {
		return nil, err
	}
	if given != nil {
		n, ok := given.(starlark.Int)
		if !ok || n.BigInt().BitLen() > 8*r.Size {
			return nil, fmt.Errorf("register: %s is not an integer that fits %s", given, name)
		}
		data := new(big.Int).Mod(n.BigInt(), new(big.Int).Lsh(big.NewInt(1), uint(8*r.Size))).FillBytes(make([]byte, r.Size))
		slices.Reverse(data)
		if err := r.Write(data); err != nil {
			return nil, err
		}
	}
	data, err := r.Read()
	data = slices.Clone(data)
	slices.Reverse(data)
	return starlark.MakeBigInt(new(big.Int).SetBytes(data)), err
}
