package expr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dbg/dbg/compiler"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// An image is compiled code and its data, in the process.
type image struct {
	*compiler.Object
	process    *process.Process
	code, data uint64
	imports    []*ir.Symbol // those whose addresses link supplies

	linked  bool
	module  *program.Module // its symbols and unwind rules, once published
	unwinds *process.Thread // set while the program's unwinder knows of it
}

// helperTimeout bounds the calls that the engine makes for its own ends.
const helperTimeout = 5 * time.Second

// build compiles m, which it consumes, and finds room for it in the process.
func (b *binder) build(m *ir.Module, opts Options, compilerOptions compiler.Options) (*image, error) {
	var static int64
	for _, s := range m.Symbols {
		if s.Data != nil {
			if static += s.Data.Size; static > value.MaxBytes {
				return nil, fmt.Errorf("the static data is too large: the limit is %d bytes", value.MaxBytes)
			}
		}
		if d := b.definition(s.Name); d != nil && s.Linkage == ir.External {
			if err := b.load(d); err != nil {
				return nil, err
			}
		}
	}
	if !opts.StopAtBreakpoints { // inlining would pass by a breakpoint in a definition
		m.Link(func(name string) *ir.Symbol { return b.definition(name).symbol(name) })
	}
	compilerOptions.Bisect = opts.Bisect
	object, err := compiler.Compile(b.ctx, m, b.target(b.ctx, b.frame, opts), compilerOptions)
	if err != nil {
		return nil, err
	}
	im := &image{Object: object, process: b.process}
	for _, s := range object.Imports {
		if s.Addr == 0 {
			im.imports = append(im.imports, s)
		}
	}
	if im.code, err = b.process.AllocateCode(b.ctx, uint64(len(object.Code))); err == nil && len(object.Data) > 0 {
		slack := uint64(max(object.DataAlign-process.BlockAlign, 0))
		im.data, err = b.process.AllocateData(b.ctx, uint64(len(object.Data))+slack)
	}
	if err != nil {
		b.process.Free(im.code)
		return nil, err
	}
	return im, nil
}

// dropBodies frees the IR of a module that has been built, which is many times the size of its code.
func dropBodies(m *ir.Module) {
	for _, s := range m.Symbols {
		s.Func, s.Inlinable = nil, nil
	}
}

// link binds the image's imports and writes it into the process, unless it is there with the same bindings.
func (b *binder) link(im *image, resolve func(*ir.Symbol) (uint64, error)) error {
	for _, s := range im.imports {
		addr, err := resolve(s)
		if err != nil {
			return err
		}
		im.linked, s.Addr = im.linked && s.Addr == addr, addr
	}
	if im.linked {
		return nil
	}
	align := uint64(max(im.DataAlign, 1))
	data := (im.data + align - 1) / align * align
	if err := im.Link(im.code, data); err != nil {
		return err
	}
	err := b.process.WriteMemory(im.Code, im.code)
	if err == nil && len(im.Data) > 0 {
		err = b.process.WriteMemory(im.Data, data)
	}
	if err != nil {
		return fmt.Errorf("cannot write compiled code into the program: %w", err)
	}
	if im.EHFrame != 0 && im.unwinds == nil {
		if err := b.callUnwinder(b.ctx, b.frame.Thread, im, true); err != nil {
			return fmt.Errorf("cannot prepare for exceptions: %w", err)
		}
		im.unwinds = b.frame.Thread
	}
	im.linked = true
	return nil
}

// An unwinder is the functions that add a section of unwind rules to the program's, and take it away.
type unwinder struct{ add, remove program.Symbol }

// findUnwinder looks in the library whose unwinder the program uses. LLVM's
// has __register_frame too, but that takes a single FDE.
func (e *Evaluator) findUnwinder() (u unwinder, ok bool) {
	raise, ok := e.program.Symbol("_Unwind_RaiseException")
	if !ok {
		return u, false
	}
	for _, names := range [][2]string{
		{"__unw_add_dynamic_eh_frame_section", "__unw_remove_dynamic_eh_frame_section"},
		{"__register_frame", "__deregister_frame"},
	} {
		if u.add, ok = raise.Module.Symbol(names[0]); ok {
			u.remove, ok = raise.Module.Symbol(names[1])
			break
		}
	}
	return u, ok
}

// hasUnwinder reports whether exceptions can pass through compiled code.
func (e *Evaluator) hasUnwinder() bool {
	_, ok := e.findUnwinder()
	return ok
}

// callUnwinder adds an image's unwind rules to the program's, or takes them away.
func (e *Evaluator) callUnwinder(ctx context.Context, t *process.Thread, im *image, add bool) error {
	u, ok := e.findUnwinder()
	if !ok {
		return errors.New("the program has no C++ run-time library")
	}
	call := process.Call{Function: u.remove.Address, Args: []uint64{im.code + uint64(im.EHFrame)}, Timeout: helperTimeout}
	if add {
		call.Function = u.add.Address
	}
	_, err := t.Call(ctx, call)
	return err
}

// free takes the image out of the process. If the unwinder cannot be made to forget it, it stays.
func (e *Evaluator) free(ctx context.Context, im *image) {
	if im.unwinds != nil && e.callUnwinder(context.WithoutCancel(ctx), im.unwinds, im, false) != nil {
		return
	}
	e.unpublish(im)
	im.process.Free(im.code)
	im.process.Free(im.data)
}

// publish gives the image symbols and unwind rules, for backtraces, breakpoints and disassembly.
// data lists the variables that it defines.
func (e *Evaluator) publish(im *image, name, file string, data []*ir.Symbol) {
	if im.module != nil {
		return
	}
	module := program.Synthetic{Name: name}
	for _, f := range im.Funcs {
		start := im.code + uint64(f.Offset)
		symbol := program.Symbol{Name: f.Sym.Name, Address: start, Size: uint64(f.Size)}
		if symbol.Name == plugin.EntryName {
			symbol.Name = "$expression"
		}
		module.Symbols = append(module.Symbols, symbol)
		module.Unwind = append(module.Unwind, im.unwindRows(f)...)
		for i, line := range f.Lines {
			r := program.Range{Low: im.code + uint64(line.Offset), High: start + uint64(f.Size)}
			if i+1 < len(f.Lines) {
				r.High = im.code + uint64(f.Lines[i+1].Offset)
			}
			if file != "" && line.Line > 0 {
				module.Lines = append(module.Lines, program.Line{Position: types.Position{File: file, Line: int(line.Line)}, Range: r, Statement: true})
			}
		}
	}
	for _, s := range data {
		module.Symbols = append(module.Symbols, program.Symbol{Name: s.Name, Address: s.Addr, Size: uint64(s.Data.Size), Kind: program.SymbolData})
	}
	im.module = e.program.AddSynthetic(module)
	e.published = append(e.published, im)
}

func (e *Evaluator) unpublish(im *image) {
	if i := slices.Index(e.published, im); i >= 0 {
		e.program.Remove(im.module)
		e.published = slices.Delete(e.published, i, i+1)
	}
}

func (im *image) unwindRows(f compiler.Func) []program.UnwindRow {
	cpu := im.process.CPU()
	returnAddress := cpu.RA
	if returnAddress == arch.NoReg {
		returnAddress = cpu.PC
	}
	rows := make([]program.UnwindRow, len(f.Unwind))
	for i, row := range f.Unwind {
		rows[i] = program.UnwindRow{
			Low: im.code + uint64(row.Low), High: im.code + uint64(row.High), ReturnAddress: int(returnAddress),
			CFA: program.Rule{Kind: program.RuleRegister, Register: int(row.CFA), Offset: int64(row.CFAOffset)},
		}
		for _, saved := range row.Saved {
			rule := program.Rule{Kind: program.RuleOffset, Offset: int64(saved.Offset)}
			rows[i].Registers = append(rows[i].Registers, program.RegisterRule{Number: int(saved.Reg), Rule: rule})
		}
	}
	return rows
}

// failureAt returns the error exit at which a call stopped, if it did so in this image.
func (im *image) failureAt(call *process.CallError) error {
	for _, exit := range im.Failures {
		if im.code+uint64(exit.Offset) == call.PC {
			failure := &ir.Failure{Message: exit.Message}
			for i, r := range exit.Args {
				failure.Args[i] = call.Registers[r]
			}
			return failure
		}
	}
	return nil
}

func (im *image) holdsData(addr uint64) bool {
	return im.data != 0 && addr-im.data <= uint64(len(im.Data)+im.DataAlign)
}
