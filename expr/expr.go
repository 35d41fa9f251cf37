// Package expr evaluates source-language expressions in a program.
//
// A language plugin compiles text to IR. This package binds the names in it to
// a frame, chooses between the interpreter and machine code before any side
// effect, moves variables in and the result out, and keeps what outlives one
// expression: results, $ variables and top-level definitions.
//
// An Evaluator is used by the goroutine that drives its process. It is
// re-entrant: a breakpoint inside a call may evaluate a condition.
package expr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/dbg/dbg/compiler"
	"github.com/dbg/dbg/expr/internal/cfamily"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// An Engine is a way to run an expression.
type Engine uint8

// The engines.
const (
	Auto        Engine = iota // whichever suits the expression
	JIT                       // machine code, in the program
	Interpreter               // in the debugger, against the program's memory
)

// Options say how to compile and run an expression. The zero Options are the defaults.
type Options struct {
	// Language is "c" or "c++". If empty, it follows the frame.
	Language string
	Engine   Engine
	// Timeout, if not zero, limits how long the expression runs.
	Timeout time.Duration

	// StopAtBreakpoints lets a breakpoint stop the program inside the
	// expression, and StayOnError leaves the thread where the expression
	// failed. Either stop is reported as a *process.CallError that has Stayed.
	StopAtBreakpoints, StayOnError bool
	// BeforeRun, if set, is called just before code runs in the program.
	BeforeRun func()
	// ReadOnly refuses an expression that could change the program.
	ReadOnly bool

	// Features adds to and takes from the features of the program's CPU: "+avx2", "-bmi2".
	Features []string
	// Bisect, if set, limits the optional passes and logs them.
	Bisect *compiler.Bisect
}

// Source is a text to compile.
type Source struct {
	Text string
	// File is the path that Text was read from, if it was. A file is a translation unit of its own.
	File        string
	IncludeDirs []string
	// TopLevel says that Text is definitions. Define assumes it.
	TopLevel bool
}

// An Evaluator evaluates expressions in one program, through all of its runs.
type Evaluator struct {
	program   *program.Program
	process   *process.Process // nil if there is none
	languages map[string]plugin.Language

	names        nameCache
	history      history
	variables    map[string]*variable // $name
	exposed      []*variable          // those that the program may change by itself
	declarations int                  // of such variables so far
	definitions  definitions
	provider     Provider

	// What belongs to the process.
	literals  map[string]uint64 // constants, by their contents
	published []*image
	callbacks map[callbacksKey]callbacks
	blocks    blocks
	held      map[string]value.Value // variables of definitions that are interpreted, by link name
	features  []string               // of its CPU, once asked for

	// run counts the address spaces that there have been. What was placed in an earlier one is gone.
	run, execs int
}

// New returns an evaluator for a program that has no process yet.
func New(p *program.Program) *Evaluator {
	return &Evaluator{program: p, languages: newLanguages(), variables: map[string]*variable{},
		provider: func(string, *process.Frame) (v value.Value, ok bool) { return }}
}

func newLanguages() map[string]plugin.Language {
	c := cfamily.New()
	return map[string]plugin.Language{"c": c, "c++": c}
}

// SetProcess tells the evaluator of a new process, or with nil that there is
// none. Results, variables and definitions carry over.
func (e *Evaluator) SetProcess(p *process.Process) {
	if p == e.process && (p == nil || p.Execs() == e.execs) {
		return
	}
	if e.process = p; p != nil {
		e.execs = p.Execs()
	}
	e.forgetProcess()
}

// Evaluate runs text in a frame, which may be nil, and returns the value of
// its last expression, or the zero Value if there is none. An lvalue comes
// back as the object itself, not as a copy.
func (e *Evaluator) Evaluate(ctx context.Context, frame *process.Frame, text string, opts Options) (value.Value, error) {
	c, err := e.compile(ctx, e.at(frame), Source{Text: text}, plugin.Expression, opts)
	if err != nil {
		return value.Value{}, err
	}
	defer c.release(ctx)
	v, err := c.execute(ctx, frame, opts)
	e.sweep(ctx, frame, err == nil && c.unit.Result.Owned)
	return v, err
}

// TypeOf returns the type of an expression, without running it, or the type that text names.
func (e *Evaluator) TypeOf(ctx context.Context, frame *process.Frame, text string, opts Options) (types.Type, error) {
	c, err := e.compile(ctx, e.at(frame), Source{Text: text}, plugin.Describe, opts)
	switch {
	case err != nil:
		return nil, err
	case c.unit.Result.Type == nil:
		return types.Void, nil
	}
	return c.unit.Result.Type, nil
}

// A Stage is a form that an expression takes on its way to running.
type Stage uint8

// The stages.
const (
	StageIR Stage = iota
	StageOptimized
	StageAsm
)

// Emit compiles src as far as a stage and returns the text of that. Nothing is run or defined.
func (e *Evaluator) Emit(ctx context.Context, frame *process.Frame, src Source, stage Stage, opts Options) (string, error) {
	mode := plugin.Expression
	if src.TopLevel {
		mode = plugin.TopLevel
	}
	c, err := e.compile(ctx, e.at(frame), src, mode, opts)
	if err != nil || c.unit.Module == nil {
		return "", err
	}
	m := c.unit.Module
	if stage == StageIR {
		return m.String(), nil
	}
	m.Link(func(name string) *ir.Symbol { return e.definitions.exported[name].symbol(name) })
	options := compiler.Options{Bisect: opts.Bisect, KeepFrames: !src.TopLevel}
	if stage == StageOptimized {
		err := compiler.Optimize(ctx, m, e.target(ctx, frame, opts), options)
		return m.String(), err
	}
	object, err := compiler.Compile(ctx, m, e.target(ctx, frame, opts), options)
	if err != nil {
		return "", err
	}
	return object.Listing(), nil
}

// CheckFeatures reports the first entry of a feature list that the CPU does not know.
// With a nil CPU, a list that suits any one will do.
func CheckFeatures(cpu *arch.CPU, features []string) error {
	if cpu == nil && slices.ContainsFunc(arch.CPUs(), func(cpu *arch.CPU) bool { return CheckFeatures(cpu, features) == nil }) {
		return nil
	}
	return compiler.Target{CPU: cmp.Or(cpu, arch.X86_64), Features: features}.Check()
}

// A compiled is a text that a language has turned into IR for one place. It may run many times.
type compiled struct {
	*Evaluator
	unit  *plugin.Unit
	scope *scope

	// Set when first needed.
	effects  *ir.Effects
	measured []use
	machine  *machineCode

	// running is set during a run, and unwanted if it has been released meanwhile.
	running, unwanted bool
}

// A place is where an expression is written. Either field may be nil, but a frame comes with its scope.
type place struct {
	where *program.Scope
	frame *process.Frame
}

func (e *Evaluator) at(frame *process.Frame) place {
	if frame == nil {
		return place{}
	}
	e.SetProcess(frame.Thread.Process())
	return place{frame.Scope, frame}
}

func (e *Evaluator) compile(ctx context.Context, at place, src Source, mode plugin.Mode, opts Options) (*compiled, error) {
	e.refreshDefinitions(ctx)
	dialect := e.dialect(at.where, src, opts)
	language := e.languages[dialect]
	if language == nil {
		return nil, fmt.Errorf("there are no expressions in the language '%s'; use c or c++", dialect)
	}
	s := &scope{Evaluator: e, place: at, ctx: ctx, cxx: dialect == "c++", topLevel: mode == plugin.TopLevel}
	e.names.validate(e.program)
	unit, err := language.Compile(ctx, &plugin.Request{
		Mode: mode, Dialect: dialect, Text: src.Text, File: src.File, IncludeDirs: src.IncludeDirs, CPU: e.cpu(), Scope: s,
	})
	if ctx.Err() != nil {
		return nil, errInterrupted // a lookup may have been cut short
	}
	if err != nil {
		err = newError(err)
	}
	return &compiled{Evaluator: e, unit: unit, scope: s}, err
}

// An Error says that a text does not compile. Its Error method adds the line at fault and a caret.
type Error struct {
	Message      string
	Line, Column int // counted from 1, or 0 if the fault has no place

	err error
}

func newError(err error) *Error {
	if at, ok := errors.AsType[*token.Error](err); ok {
		return &Error{Message: at.Msg, Line: at.Pos.Line(), Column: at.Pos.Column(), err: err}
	}
	return &Error{Message: err.Error(), err: err}
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

var errInterrupted = errors.New("the expression was interrupted")

// dialect chooses the language: a file's by its name, otherwise the frame's or, with none, that of main.
func (e *Evaluator) dialect(where *program.Scope, src Source, opts Options) string {
	switch ext := filepath.Ext(src.File); {
	case opts.Language != "":
		return opts.Language
	case ext == ".c" || ext == ".i":
		return "c"
	case ext == ".cpp" || ext == ".cc" || ext == ".cxx":
		return "c++"
	}
	if where == nil {
		if main, ok := e.program.Symbol("main"); ok {
			where = e.program.ScopesAt(main.Address)[0]
		}
	}
	if where != nil && where.Language == types.LangC {
		return "c"
	}
	return "c++"
}

func (e *Evaluator) cpu() *arch.CPU {
	if e.process != nil {
		return e.process.CPU()
	}
	if main := e.program.Main(); main != nil && arch.ByMachine(main.Machine) != nil {
		return arch.ByMachine(main.Machine)
	}
	return cmp.Or(arch.ByName(runtime.GOARCH), arch.X86_64)
}

func (e *Evaluator) target(ctx context.Context, frame *process.Frame, opts Options) compiler.Target {
	t := compiler.Target{CPU: e.cpu(), Features: opts.Features}
	if frame == nil {
		return t
	}
	if e.features == nil {
		e.features = []string{}
		names, _ := frame.Thread.Features(ctx) // without them, the baseline is safe
		for _, name := range names {
			if feature := []string{"+" + name}; CheckFeatures(t.CPU, feature) == nil {
				e.features = append(e.features, feature...)
			}
		}
	}
	t.Features = slices.Concat(e.features, opts.Features)
	return t
}

// ErrNoProcess is the error of what needs a process, when there is none.
var ErrNoProcess = errors.New("there is no process; start one with 'run', 'process attach' or 'gdb-remote'")

// canRun says why no code can run on the frame's thread, or returns nil.
func (e *Evaluator) canRun(frame *process.Frame) error {
	if e.process == nil {
		return ErrNoProcess
	}
	if err := e.process.CanRun(); err != nil || frame != nil {
		return err
	}
	return errors.New("no thread is selected")
}

// Memory is the process's or, with none, the contents of the program's files.
func (e *Evaluator) Memory() value.Memory {
	if e.process != nil {
		return e.process
	}
	return fileMemory{e.program}
}

type fileMemory struct{ *program.Program }

func (fileMemory) WriteMemory([]byte, uint64) error { return ErrNoProcess }
