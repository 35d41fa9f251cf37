package script

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/dbg/dbg/internal/fault"
)

// A call is one call of a built-in function or method.
type call struct {
	ctx    context.Context
	thread *starlark.Thread
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

// unpack reads the arguments, as starlark.UnpackArgs does.
func (c *call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

// A function may return nil for None.
type function func(*call) (starlark.Value, error)

func (f function) builtin(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		result, err := fault.Get(func() (starlark.Value, error) {
			return f(&call{thread.Local(contextKey).(context.Context), thread, name, args, kwargs})
		})
		if thread.Local(memoryKey).(*memoryGuard).excuse(result); result == nil {
			result = starlark.None
		}
		return result, err
	})
}

// A class holds the fields and methods of one type of object.
type class[T any] struct {
	fields  map[string]func(T) (starlark.Value, error)
	methods map[string]func(T, *call) (starlark.Value, error)
}

func (k class[T]) attr(self T, name string) (starlark.Value, error) {
	if field := k.fields[name]; field != nil {
		return field(self)
	}
	if method := k.methods[name]; method != nil {
		return function(func(c *call) (starlark.Value, error) { return method(self, c) }).builtin(name), nil
	}
	return nil, nil
}

func (k class[T]) names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(k.fields)), maps.Keys(k.methods))))
}

// handle has the methods that are the same for every object that stands for something in a program.
type handle struct{}

func (handle) Freeze()               {}
func (handle) Truth() starlark.Bool  { return true }
func (handle) Hash() (uint32, error) { return 0, fmt.Errorf("it cannot be a key") }

func record(kind string, fields starlark.StringDict) starlark.Value {
	return starlarkstruct.FromStringDict(starlark.String(kind), fields)
}

func listOf[T any](items []T, convert func(T) starlark.Value) *starlark.List {
	list := make([]starlark.Value, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return starlark.NewList(list)
}

// textOf returns a string's contents, and any other value as print shows it.
func textOf(v starlark.Value) string {
	switch v := v.(type) {
	case starlark.String:
		return string(v)
	case starlark.Bytes:
		return string(v)
	}
	return v.String()
}

// words unpacks a list, or any one value, as strings.
type words []string

func (w *words) Unpack(v starlark.Value) error {
	*w = words{}
	list, ok := v.(starlark.Iterable)
	if _, isBytes := v.(starlark.Bytes); !ok || isBytes {
		*w = words{textOf(v)}
		return nil
	}
	dict, _ := v.(*starlark.Dict)
	for item := range starlark.Elements(list) {
		word := textOf(item)
		if dict != nil {
			entry, _, _ := dict.Get(item)
			word += "=" + textOf(entry)
		}
		*w = append(*w, word)
	}
	return nil
}

// seconds unpacks an int or a float.
type seconds float64

func (s *seconds) Unpack(v starlark.Value) error {
	n, ok := starlark.AsFloat(v)
	if *s = seconds(n); !ok || !(n >= 0 && n < 1e9) {
		return fmt.Errorf("got %s, want a number of seconds", v)
	}
	return nil
}
