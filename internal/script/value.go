package script

import (
	"fmt"
	"iter"
	"math/big"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/value"
)

// programValue is a typed value of the program, as it was when it was obtained.
type programValue struct {
	handle
	s *sessionValue
	v value.Value
	// raw is set inside a formatter, so that looking into the value does not call that again.
	raw bool
}

func (s *sessionValue) newValue(v value.Value) *programValue {
	return &programValue{s: s, v: session.Frozen(v)}
}

func (p *programValue) Type() string { return "value" }

func (p *programValue) options() formatters.Options {
	opts := p.s.FormatOptions()
	opts.Raw = p.raw
	return opts
}

func (p *programValue) String() string {
	if p.s.closed {
		return "<" + errClosed.Error() + ">"
	}
	return string(p.s.Formatter().AppendInline(nil, p.v, p.options()))
}

// Truth is that of the plain value; anything else is true.
func (p *programValue) Truth() starlark.Bool {
	v, err := p.plain()
	return err != nil || v.Truth()
}

func (p *programValue) plain() (starlark.Value, error) {
	if p.s.closed {
		return nil, errClosed
	}
	v, err := p.s.Plain(p.v)
	switch v := v.(type) {
	case *big.Int:
		return starlark.MakeBigInt(v), err
	case float64:
		return starlark.Float(v), err
	case bool:
		return starlark.Bool(v), err
	case string:
		return starlark.String(v), err
	}
	return nil, err
}

// CompareSameType compares the plain values.
func (p *programValue) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	x, err := p.plain()
	if err != nil {
		return false, err
	}
	y, err := other.(*programValue).plain()
	if err != nil {
		return false, err
	}
	return starlark.Compare(op, x, y)
}

func (p *programValue) AttrNames() []string {
	return []string{"address", "available", "cast", "deref", "name", "text", "type", "value"}
}

func (p *programValue) Attr(name string) (starlark.Value, error) {
	switch name {
	case "value":
		return p.plain()
	case "name":
		return starlark.String(p.v.Name), nil
	case "type":
		return starlark.String(p.v.Type.String()), nil
	case "text":
		return starlark.String(p.String()), nil
	case "available":
		return starlark.Bool(p.v.Err() == nil && session.CheckReadable(p.v) == nil), nil
	case "address":
		if addr, ok := p.v.Home(); ok {
			return starlark.MakeUint64(addr), nil
		}
		return starlark.None, nil
	case "deref":
		return function(func(*call) (starlark.Value, error) { return p.part("*") }).builtin(name), nil
	case "cast":
		return function(p.cast).builtin(name), nil
	}
	return nil, nil
}

func (p *programValue) part(step string) (starlark.Value, error) {
	if p.s.closed {
		return nil, errClosed
	}
	v, err := p.s.Part(p.v, step)
	if err != nil {
		return nil, err
	}
	return p.s.newValue(v), nil
}

// cast sees the same bytes as another type.
func (p *programValue) cast(c *call) (starlark.Value, error) {
	var name string
	if err := c.unpack("type", &name); err != nil {
		return nil, err
	}
	if p.s.closed {
		return nil, errClosed
	}
	t, err := p.s.TypeOf(c.ctx, name)
	if err != nil {
		return nil, err
	}
	v := p.v.As(t)
	if addr, inMemory := p.v.Home(); inMemory {
		if _, err := v.Bytes(); err != nil { // The new type reaches beyond the copy.
			v = value.InMemory(p.v.Memory(), t, addr).Named(p.v.Name)
		}
	}
	return p.s.newValue(v), nil
}

// Get is v["member"] and v[index].
func (p *programValue) Get(key starlark.Value) (v starlark.Value, found bool, err error) {
	switch key := key.(type) {
	case starlark.String:
		v, err = p.part("." + string(key))
	case starlark.Int:
		v, err = p.part("[" + key.String() + "]")
	default:
		err = fmt.Errorf("a value is indexed by a member's name or an int, not by a %s", key.Type())
	}
	return v, err == nil, err
}

func (p *programValue) view() formatters.View {
	if p.s.closed {
		return formatters.View{}
	}
	return p.s.Formatter().Inspect(p.v, p.options())
}

func (p *programValue) Len() int { return p.view().Len }

func (p *programValue) Iterate() starlark.Iterator {
	view := p.view()
	next, stop := iter.Pull(view.Children(0))
	return &childIterator{p.s, next, stop}
}

type childIterator struct {
	s    *sessionValue
	next func() (value.Value, bool)
	stop func()
}

func (it *childIterator) Done() { it.stop() }

func (it *childIterator) Next(p *starlark.Value) bool {
	child, ok := it.next()
	if ok {
		*p = it.s.newValue(child)
	}
	return ok
}
