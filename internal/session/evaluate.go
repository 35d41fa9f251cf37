package session

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dbg/dbg/compiler"
	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// ExprOptions returns the options that the settings give an expression. If
// Bisect is not nil, it lists the passes once the expression is compiled.
func (s *Session) ExprOptions() expr.Options {
	set := &s.settings
	opts := expr.Options{
		Timeout: set.ExprTimeout, Features: set.JITFeatures, BeforeRun: s.config.Running,
		StopAtBreakpoints: !set.IgnoreBreakpoints, StayOnError: !set.UnwindOnError,
	}
	opts.Engine, _ = ParseEngine(set.ExprEngine)
	if set.JITBisectLimit >= 0 {
		opts.Bisect = &compiler.Bisect{Limit: set.JITBisectLimit}
	}
	return opts
}

// ParseEngine finds an engine by the name that users give it.
func ParseEngine(name string) (expr.Engine, error) {
	switch name {
	case "auto":
		return expr.Auto, nil
	case "jit":
		return expr.JIT, nil
	case "interpreter":
		return expr.Interpreter, nil
	}
	return expr.Auto, fmt.Errorf("'%s' is not one of auto, jit, interpreter", name)
}

// inFrame runs work that may call into the program, on the selected frame if
// there is one. If the thread stays inside a call, its new stop is selected.
func (s *Session) inFrame(work func(*process.Frame) error) error {
	var frame *process.Frame
	if s.process != nil {
		var err error
		// A cut-off core may hold globals but no registers.
		if frame, err = s.Frame(); err != nil && !s.process.Target().Info().Core {
			s.settle(nil)
			return err
		}
	}
	err := fault.Guard(func() error { return work(frame) })
	var stop *process.Stop
	if failed, ok := errors.AsType[*process.CallError](err); ok && (failed.Stayed || failed.Failure == process.CallEndedProcess) {
		stop = failed.Stop
	}
	s.settle(stop)
	return err
}

// inEitherDialect tries C++ for a text that is not valid in a C frame of a C++ program, which is where abort and every system call stop one.
func (s *Session) inEitherDialect(frame *process.Frame, opts expr.Options, work func(expr.Options) error) error {
	err := work(opts)
	if _, rejected := errors.AsType[*expr.Error](err); !rejected || opts.Language != "" || frame == nil || frame.Scope.Language != types.LangC {
		return err
	}
	if main, ok := s.program.Symbol("main"); !ok || s.program.ScopesAt(main.Address)[0].Language != types.LangCXX {
		return err
	}
	opts.Language = "c++"
	return work(opts)
}

// Evaluate runs an expression or statements in the selected frame. The result
// has no Type if there is none; an lvalue is still the program's own object.
func (s *Session) Evaluate(ctx context.Context, text string, opts expr.Options) (result value.Value, err error) {
	err = s.inFrame(func(frame *process.Frame) error {
		return s.inEitherDialect(frame, opts, func(opts expr.Options) (err error) {
			result, err = s.evaluator.Evaluate(ctx, frame, text, opts)
			return err
		})
	})
	if err != nil {
		if v, ok := s.convenience(strings.TrimSpace(text), nil); ok && types.IsVoid(v.Type) {
			err = fmt.Errorf("'%s' has no value now", strings.TrimSpace(text))
		}
	}
	return result, err
}

// Record copies a result into the history, and returns the copy, named $0, $1 and so on.
func (s *Session) Record(v value.Value) (value.Value, error) { return s.evaluator.Record(v) }

// Value evaluates an expression that must have a value, for a command's argument.
func (s *Session) Value(ctx context.Context, text string) (value.Value, error) {
	opts := s.ExprOptions()
	opts.StopAtBreakpoints, opts.StayOnError = false, false
	v, err := s.Evaluate(ctx, text, opts)
	if err == nil && (v.Type == nil || types.IsVoid(v.Type)) {
		err = fmt.Errorf("'%s' has no value", text)
	}
	return v, err
}

// Address evaluates an integer, a pointer, an array or a function.
func (s *Session) Address(ctx context.Context, text string) (uint64, error) {
	if n, err := strconv.ParseUint(text, 0, 64); err == nil {
		return n, nil
	}
	v, err := s.Value(ctx, text)
	if err != nil {
		// A symbol with no type, or with a name that is no identifier, still has an address.
		if symbol, ok := s.program.Symbol(strings.TrimPrefix(text, "&")); ok && symbol.Kind != program.SymbolTLS {
			return symbol.Address, nil
		}
		return 0, err
	}
	return AddressIn(v)
}

// AddressIn returns an integer or a pointer, or where an array, a struct or a function lies.
func AddressIn(v value.Value) (uint64, error) {
	v = v.Referent()
	if _, isFunction := types.Underlying(v.Type).(*types.Func); isFunction || types.IsAggregate(v.Type) {
		if addr, ok := v.Home(); ok {
			return addr, nil
		}
	}
	return v.Uint()
}

// evaluateAs returns the bytes of an expression's value, converted to t as by assignment.
func (s *Session) evaluateAs(ctx context.Context, text string, t types.Type) ([]byte, error) {
	switch u := types.Underlying(t).(type) {
	case *types.Basic, *types.Complex:
		text = "(" + cSpelling(u) + ")(" + text + ")"
	case *types.Enum:
		text = "(" + cSpelling(u.Base) + ")(" + text + ")"
	case *types.Pointer:
		text = "(void *)(" + text + ")"
	case *types.Reference:
		text = "&(" + text + ")"
	}
	v, err := s.Value(ctx, text)
	if err != nil {
		return nil, err
	}
	if types.IsAggregate(t) && !types.IdenticalUnqualified(t, v.Type) {
		return nil, fmt.Errorf("a value of type '%s' cannot stand for one of type '%s'", v.Type, t)
	}
	return v.Bytes()
}

// cSpelling names an arithmetic type in words that every dialect knows.
func cSpelling(t types.Type) string {
	switch b, _ := t.(*types.Basic); {
	case b == nil:
	case b.Kind == types.KindBool:
		return "_Bool"
	case b.IsInteger():
		return types.IntegerOfSize(b.Size, b.Signed).Name
	case b.Kind == types.KindFloat:
		return "float"
	case b.Kind == types.KindDouble:
		return "double"
	}
	return t.String()
}

// Assign stores the value of an expression in an object.
func (s *Session) Assign(ctx context.Context, object value.Value, text string) error {
	object = object.Referent()
	data, err := s.evaluateAs(ctx, text, object.Type)
	if err != nil {
		return err
	}
	return object.Write(data)
}

// ReadSource reads a file of definitions for Define or Emit.
func ReadSource(path string, includeDirs []string) (expr.Source, error) {
	text, err := textio.ReadFile(path, textio.MaxSource)
	return expr.Source{Text: text, File: path, IncludeDirs: includeDirs, TopLevel: true}, err
}

// Define compiles functions, variables and types into the program.
func (s *Session) Define(ctx context.Context, source expr.Source, opts expr.Options) error {
	if err := s.inFrame(func(frame *process.Frame) error { return s.evaluator.Define(ctx, frame, source, opts) }); err != nil {
		return err
	}
	return s.resolveBreakpoints(ctx)
}

// Emit returns a listing of the code at one stage of the compiler, and runs nothing.
func (s *Session) Emit(ctx context.Context, source expr.Source, stage expr.Stage, opts expr.Options) (listing string, err error) {
	err = s.inFrame(func(frame *process.Frame) (err error) {
		listing, err = s.evaluator.Emit(ctx, frame, source, stage, opts)
		return err
	})
	return listing, err
}

// TypeOf returns the type that a type name or an expression has, and runs nothing.
func (s *Session) TypeOf(ctx context.Context, text string) (t types.Type, err error) {
	frame, _ := s.Frame()
	err = s.inEitherDialect(frame, s.ExprOptions(), func(opts expr.Options) (err error) {
		t, err = s.evaluator.TypeOf(ctx, frame, text, opts)
		return err
	})
	return t, err
}

// CompleteExpression lists the names and members that could replace text[start:].
func (s *Session) CompleteExpression(ctx context.Context, text string) (start int, words []string) {
	frame, _ := s.Frame()
	return s.evaluator.Complete(ctx, frame, text, s.ExprOptions())
}
