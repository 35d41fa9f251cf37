// Package compiler turns IR into relocatable machine code for x86-64, AArch64
// and RISC-V 64.
//
// Compile optimizes a module, and takes each function through lowering,
// instruction selection, register allocation and emission. The Object that
// results knows no address until it is linked. It needs nothing of the program
// but the symbols that the module names: the run-time helpers are its own.
//
// Modules may be compiled concurrently. An Object belongs to one goroutine.
package compiler

import (
	"context"

	"github.com/dbg/dbg/compiler/internal/emit"
	"github.com/dbg/dbg/compiler/internal/isel"
	"github.com/dbg/dbg/compiler/internal/lower"
	"github.com/dbg/dbg/compiler/internal/opt"
	"github.com/dbg/dbg/compiler/internal/regalloc"
	"github.com/dbg/dbg/internal/ir"
)

// Options adjust a compilation. The zero Options are the defaults.
type Options struct {
	// Bisect, if set, limits the optional passes and logs them.
	Bisect *Bisect
	// Verify checks the IR after each pass of the optimizer.
	Verify bool
	// KeepFrames forbids sibling calls, so that backtraces show every function.
	KeepFrames bool
	// Exceptions asks for Object.EHFrame even if no function has a landing pad.
	Exceptions bool
}

// A Bisect runs only the first Limit optional passes.
type Bisect = opt.Bisect

// Optimize runs the machine-independent passes over m, as Compile does.
func Optimize(ctx context.Context, m *ir.Module, t Target, o Options) error {
	mach, err := t.machine()
	if err != nil {
		return err
	}
	return optimize(ctx, m, mach, o)
}

func optimize(ctx context.Context, m *ir.Module, mach machine, o Options) error {
	return opt.Run(ctx, m, opt.Config{
		VectorBytes: mach.VectorBytes(),
		Legal:       func(v opt.VectorOp) bool { return mach.Vectorizes(v.Op, v.Type, v.From) },
		Bisect:      o.Bisect,
		Verify:      o.Verify,
	})
}

// Compile optimizes m and generates its code. Afterwards the symbols of m are
// still good, but the bodies of its functions are no longer valid IR.
// If ctx ends first, the error is its cause.
func Compile(ctx context.Context, m *ir.Module, t Target, o Options) (*Object, error) {
	mach, err := t.machine()
	if err != nil {
		return nil, err
	}
	if err := optimize(ctx, m, mach, o); err != nil {
		return nil, err
	}
	return generate(ctx, m, mach, o)
}

func generate(ctx context.Context, m *ir.Module, mach machine, o Options) (*Object, error) {
	regs := mach.Registers()
	target := lower.Target{CPU: regs.CPU, Native: mach.Native, CopyType: mach.CopyType()}
	section := &emit.Section{Code: make([]byte, 0, 256)}
	for i := 0; i < len(m.Symbols); i++ { // lowering appends the helpers that it needs
		sym := m.Symbols[i]
		if sym.Func == nil || !isDefined(sym) {
			continue
		}
		frame, err := lower.Func(m, sym.Func, target, !o.KeepFrames)
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		f := isel.Func(sym.Func, &frame, mach)
		order := regs.Order
		if frame.Dynamic {
			order = regs.OrderWithoutFP()
		}
		if err := regalloc.Allocate(ctx, f, &order); err != nil {
			return nil, err
		}
		if err := section.Add(sym, f, &frame, mach); err != nil {
			return nil, err
		}
	}
	return newObject(m, section, mach, o)
}

func isDefined(sym *ir.Symbol) bool { return sym.Linkage == ir.Exported || sym.Linkage == ir.Private }
