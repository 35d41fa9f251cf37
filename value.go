package dbg

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"strconv"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/value"
)

// A Value is a typed value of the program. It keeps the contents that it had
// when it was obtained (up to 1 MiB); what its pointers lead to is read when asked for.
//
// A step that fails, such as Field with a wrong name, gives a Value that
// carries the error, so that steps can be chained and checked once.
type Value struct {
	d   *Session
	v   value.Value
	err error
}

// Eval evaluates C or C++ expressions or statements in the selected frame, and
// returns the value of the last. If there is none, the Value is not valid.
func (d *Session) Eval(ctx context.Context, text string) (Value, error) {
	result, err := get(d, func() (Value, error) {
		v, err := d.s.Evaluate(ctx, text, d.s.ExprOptions())
		if err == nil && v.Type != nil {
			err = session.CheckReadable(v)
		}
		return d.frozen(v, err), err
	})
	if err != nil {
		return Value{err: err}, err
	}
	return result, nil
}

// Define compiles functions, variables and types into the program, for later expressions.
func (d *Session) Define(ctx context.Context, source string) error {
	return d.do(func() error { return d.s.Define(ctx, expr.Source{Text: source}, d.s.ExprOptions()) })
}

func (d *Session) frozen(v value.Value, err error) Value {
	if err != nil || v.Type == nil {
		return Value{err: err}
	}
	return Value{d: d, v: session.Frozen(v)}
}

// ErrOptimizedOut is wrapped by the error for a value that the compiler did not keep.
var ErrOptimizedOut = value.ErrOptimizedOut

// IsValid reports whether there is a value, even one that cannot be read.
func (v Value) IsValid() bool { return v.d != nil }

// Err says why there is no value, or why no part of it can be known.
func (v Value) Err() error {
	switch {
	case v.err != nil:
		return v.err
	case v.d == nil:
		return errors.New("there is no value")
	case v.d.closed:
		return ErrClosed
	}
	return v.v.Err()
}

// inspect runs work on a value that has no error.
func inspect[T any](v Value, work func() (T, error)) (result T, err error) {
	if err := v.Err(); err != nil {
		return result, err
	}
	return get(v.d, work)
}

// Name returns the name of the variable, member or element.
func (v Value) Name() string { return v.v.Name }

// Type spells the value's type, or returns "".
func (v Value) Type() string {
	if v.v.Type == nil {
		return ""
	}
	return v.v.Type.String()
}

// String shows the value on one line, as the debugger would.
func (v Value) String() string {
	text, err := inspect(v, func() (string, error) { return v.d.s.Show(v.v), nil })
	if err != nil {
		text = "<" + err.Error() + ">"
	}
	return textio.Visible(text)
}

// Address returns where the value lies in the program's memory, if it does.
func (v Value) Address() (uint64, bool) { return v.v.Home() }

// Bytes returns the value's bytes.
func (v Value) Bytes() ([]byte, error) { return inspect(v, v.v.Bytes) }

func plainAs[T any](v Value, kind string) (result T, err error) {
	plain, err := inspect(v, func() (any, error) { return v.d.s.Plain(v.v) })
	result, ok := plain.(T)
	if err == nil && !ok {
		err = fmt.Errorf("a value of type '%s' is not %s", v.v.Type, kind)
	}
	return result, err
}

// Int returns an integer, character, enumeration or pointer that fits an int64.
func (v Value) Int() (int64, error) {
	n, err := plainAs[*big.Int](v, "an integer")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(n.String(), 10, 64)
}

// Uint is Int for a value that fits a uint64.
func (v Value) Uint() (uint64, error) {
	n, err := plainAs[*big.Int](v, "an integer")
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(n.String(), 10, 64)
}

// Float returns the float64 nearest to a floating-point value.
func (v Value) Float() (float64, error) { return plainAs[float64](v, "a floating-point number") }

// Bool returns a boolean, or whether an integer is not 0, which is how C's comparisons come out.
func (v Value) Bool() (bool, error) {
	if n, err := plainAs[*big.Int](v, "an integer"); err == nil {
		return n.Sign() != 0, nil
	}
	return plainAs[bool](v, "a boolean")
}

// Text returns the contents of a C string, a character array, or a C++, Rust or Go string.
func (v Value) Text() (string, error) { return plainAs[string](v, "a string") }

func (v Value) part(step string) Value {
	part, err := inspect(v, func() (Value, error) { return v.d.frozen(v.d.s.Part(v.v, step)), nil })
	if err != nil {
		return Value{err: err}
	}
	return part
}

// Field returns a member of a struct or class, or of the one that v points to.
func (v Value) Field(name string) Value { return v.part("." + name) }

// Index returns an element of an array or container, or of what v points to.
func (v Value) Index(i int) Value { return v.part("[" + strconv.Itoa(i) + "]") }

// Deref returns what a pointer, smart pointer, iterator or optional leads to.
func (v Value) Deref() Value { return v.part("*") }

func (v Value) view() (formatters.View, error) {
	return inspect(v, func() (formatters.View, error) { return v.d.s.Formatter().Inspect(v.v, v.d.s.FormatOptions()), nil })
}

// Len returns the number of children.
func (v Value) Len() int {
	view, _ := v.view()
	return view.Len
}

// Children yields the members of a struct, or the elements of an array or container.
func (v Value) Children() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		view, err := v.view()
		if err != nil {
			return
		}
		// Pulling keeps the caller's own code out of the guard.
		next, stop := iter.Pull(view.Children(0))
		defer stop()
		for more := true; more; {
			child, err := inspect(v, func() (Value, error) {
				var child value.Value
				child, more = next()
				return v.d.frozen(child, nil), nil
			})
			if err != nil {
				yield(Value{err: err})
			}
			more = more && err == nil && yield(child)
		}
	}
}
