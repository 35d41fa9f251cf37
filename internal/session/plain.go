package session

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/softfloat"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// This file has what the interfaces for programs share: Go, Starlark, JSON and DAP.

// ReasonName returns the word by which scripts know why the program stopped.
func ReasonName(stop *process.Stop) string {
	switch stop.Reason {
	case process.Interrupted:
		return "interrupted"
	case process.HitBreakpoint:
		return "breakpoint"
	case process.HitWatchpoint:
		return "watchpoint"
	case process.Signaled:
		return "signal"
	case process.Exec:
		return "exec"
	case process.Exited:
		return "exited"
	case process.Killed:
		return "killed"
	}
	return "step"
}

// BreakpointsOf lists the breakpoints that caused a stop, each once.
func BreakpointsOf(stop *process.Stop) []*Breakpoint {
	var list []*Breakpoint
	for _, hit := range stop.Breakpoints {
		if l := LocationOf(hit); l != nil && !slices.Contains(list, l.Breakpoint) {
			list = append(list, l.Breakpoint)
		}
	}
	return list
}

// Plain reads a value as a bool, a *big.Int, a float64 or a string. Characters,
// enumerations and pointers are integers, but for a pointer to a string that is not null.
func (s *Session) Plain(v value.Value) (any, error) {
	v = v.Referent()
	if text, ok, err := s.formatter.Text(v); ok {
		return text, err
	}
	if _, isComplex := types.Underlying(v.Type).(*types.Complex); isComplex || types.IsAggregate(v.Type) {
		return nil, fmt.Errorf("a value of type '%s' is not a number, a boolean or a string", v.Type)
	}
	data, err := v.Bytes()
	if err != nil {
		return nil, err
	}
	b := types.As[*types.Basic](v.Type)
	switch {
	case b != nil && b.Kind == types.KindBool:
		return data[0] != 0, nil
	case b != nil && b.X87:
		return softfloat.Extended.Float64(softfloat.Extended.Load(data)), nil
	case b != nil && b.IsFloat():
		return strconv.ParseFloat(string(formatters.HexFloat.Append(nil, data)), 64)
	}
	format := formatters.Unsigned
	if integer := types.IntegerOf(v.Type); integer != nil && integer.Signed {
		format = formatters.Decimal
	}
	n, _ := new(big.Int).SetString(string(format.Append(nil, data)), 10)
	return n, nil
}

// Part follows one step of a variable path from v, such as ".name" or "[2]".
// With "*" it follows a pointer or a smart pointer.
func (s *Session) Part(v value.Value, step string) (value.Value, error) {
	path := "value" + step
	if step == "*" {
		path = "*value"
	}
	part, err := s.formatter.Path(path, func(string) (value.Value, error) { return v, nil })
	return part.Named(strings.TrimPrefix(step, ".")), err
}

// Show returns a value's text on one line.
func (s *Session) Show(v value.Value) string {
	return string(s.formatter.AppendInline(nil, v, s.FormatOptions()))
}

// Frozen returns a copy of v that later changes to the program do not reach.
// What is too large, or cannot be read, stays as it is.
func Frozen(v value.Value) value.Value {
	if size, _ := types.Sizeof(v.Type); size <= 1<<20 {
		if frozen, err := v.Snapshot(); err == nil {
			return frozen
		}
	}
	return v
}

// Moment changes whenever the program runs on, which ends the life of its frames.
func (s *Session) Moment() uint64 { return s.moment }

// InFrame runs work with a frame selected, and then selects what was before.
func (s *Session) InFrame(f *process.Frame, work func()) {
	before, moment := s.selection, s.moment
	defer func() {
		if s.moment == moment && s.process != nil {
			s.selection = before
		}
	}()
	s.SelectFrame(f)
	work()
}

// CheckReadable says why the memory of an object cannot be read at all, as for *p with a null p.
func CheckReadable(v value.Value) error {
	_, inMemory := v.Address()
	if size, err := v.Size(); !inMemory || err != nil || size == 0 {
		return nil
	}
	return v.ReadAt(make([]byte, 1), 0)
}
