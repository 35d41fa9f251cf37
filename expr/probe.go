package expr

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/compiler"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/probe"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// A Probe is what a breakpoint can have done inside the program.
type Probe struct {
	// Condition is empty if every arrival is a hit.
	Condition string
	// Log, if set, makes each hit a line of a log rather than a stop. It is
	// lent the values that Fields had, later and perhaps on another goroutine,
	// while the Evaluator's own is running the program. Values that cannot be
	// copied, such as containers, leave the hit to the debugger.
	Log    func([]value.Value)
	Fields []string
	// NeedsProgram, if set, reports whether showing a type takes more than a copy of the value.
	NeedsProgram func(types.Type) bool
}

// Injector returns a compiler of the probe for any number of sites.
func (e *Evaluator) Injector(p Probe, options func() Options) process.Injector {
	return &injector{e, p, options}
}

type injector struct {
	*Evaluator
	probe   Probe
	options func() Options
}

// A probeBuilder gathers the texts of one probe into one module.
type probeBuilder struct {
	*binder
	site   *probe.Site
	opts   Options
	module *ir.Module
	calls  bool
}

func (in *injector) Inject(ctx context.Context, frame *process.Frame, site *probe.Site) (*probe.Code, error) {
	in.SetProcess(frame.Thread.Process())
	pb := &probeBuilder{binder: &binder{Evaluator: in.Evaluator, ctx: ctx, frame: frame}, site: site, opts: in.options(), module: new(ir.Module)}
	var parts probe.Parts
	var err error
	if in.probe.Condition != "" {
		if parts.Test, err = pb.test(in.probe.Condition); err != nil {
			return nil, err
		}
	}
	code := new(probe.Code)
	if in.probe.Log != nil {
		if record, err := pb.capture(in.probe); err == nil {
			parts.Capture, parts.RecordSize = record.capture, record.size
			code.Print = func(data []byte) { in.probe.Log(record.decode(data)) }
		} else if parts.Test == nil {
			return nil, err
		}
	}
	parts.Calls, code.Everything = pb.calls, usesX87(pb.module)
	entry, err := site.Wrap(pb.module, parts)
	if err == nil {
		err = pb.load(entry, code)
	}
	return code, err
}

// test returns a function that evaluates a condition.
func (pb *probeBuilder) test(text string) (*ir.Symbol, error) {
	run, _, err := pb.add(text, plugin.Condition)
	if err != nil {
		return nil, err
	}
	f := pb.newPart("$test", probe.TestSignature)
	b := ir.NewBuilder(f)
	truth := b.Slot(1, 1)
	b.Call(textSignature, b.Addr(run), truth, f.Params[0])
	b.Return(b.Convert(ir.I32, b.Load(ir.I8, truth), false))
	return f.Sym, nil
}

// textSignature is that of a text's entry in a probe: it takes the block of registers after the result's address.
var textSignature = &ir.Signature{Params: []ir.Param{{Type: ir.Ptr}, {Type: ir.Ptr}}}

func (pb *probeBuilder) newPart(name string, sig *ir.Signature) *ir.Func {
	f := pb.module.NewFunc(pb.module.UniqueName(name), ir.Private, sig)
	f.Sym.Attrs |= ir.AlwaysInline
	return f
}

// add compiles a text for the site, and copies it into the module.
func (pb *probeBuilder) add(text string, mode plugin.Mode) (*ir.Symbol, plugin.Result, error) {
	c, err := pb.compile(pb.ctx, place{where: pb.site.Scope}, Source{Text: text}, mode, pb.opts)
	switch {
	case c != nil && c.scope.transient:
		return nil, plugin.Result{}, errors.New("it uses an array whose length varies")
	case err != nil:
		if at, ok := errors.AsType[*Error](err); ok {
			err = errors.New(at.Message)
		}
		return nil, plugin.Result{}, err
	case len(c.scope.declared) > 0:
		return nil, plugin.Result{}, errors.New("it declares a variable of the debugger's")
	case c.unit.Module == nil || c.unit.Result.Type == nil:
		return nil, plugin.Result{}, errors.New("it has no value")
	}
	entry, err := pb.merge(c.unit.Module)
	pb.calls = pb.calls || err == nil && c.unit.Module.Effects().Calls
	return entry, c.unit.Result, err
}

// merge copies a text's module, with the site's variables in place of their symbols, and returns its entry.
func (pb *probeBuilder) merge(src *ir.Module) (*ir.Symbol, error) {
	m, entry := pb.module, pb.newPart("$text", textSignature)
	b := ir.NewBuilder(entry)
	symbols, locals := map[*ir.Symbol]*ir.Symbol{}, map[*ir.Symbol]*ir.Value{}
	var err error
	for _, s := range src.Symbols {
		switch {
		case s.Name == plugin.EntryName:
		case s.Func != nil:
			symbols[s] = m.NewFunc(m.UniqueName(s.Name), ir.Private, s.Func.Sig).Sym
		case s.Data != nil:
			data := *s.Data
			symbols[s] = m.NewData(m.UniqueName(s.Name), ir.Private, &data)
		default:
			symbols[s] = m.Declare(s.Name)
			if addr, failure := pb.locate(b, entry.Params[1], src, s); failure != nil {
				err = failure
			} else if addr != nil {
				locals[symbols[s]] = addr
			}
		}
		if copied := symbols[s]; copied != nil {
			copied.Attrs = s.Attrs
		}
	}
	translate := func(s *ir.Symbol) *ir.Symbol {
		if locals[symbols[s]] != nil {
			err = fmt.Errorf("it uses '%s' from a lambda or an initializer", displayName(s.Name))
		}
		return symbols[s]
	}
	for s, copied := range symbols {
		if s.Func != nil {
			ir.NewBuilder(copied.Func).Jump(copied.Func.CopyBody(s.Func, copied.Func.Params, translate)[0])
		} else if s.Data != nil {
			copied.Data.Relocs = slices.Clone(s.Data.Relocs)
			for i, r := range s.Data.Relocs {
				copied.Data.Relocs[i].Sym = translate(r.Sym)
			}
		}
	}
	body := entry.CopyBody(src.Lookup(plugin.EntryName).Func, entry.Params, func(s *ir.Symbol) *ir.Symbol { return symbols[s] })
	b.Jump(body[0])
	for _, block := range body {
		for _, v := range block.Instrs {
			for i, a := range v.Args {
				if a.Op == ir.OpAddr && locals[a.Sym()] != nil {
					v.Args[i] = locals[a.Sym()]
				}
			}
		}
	}
	return entry.Sym, err
}

// load compiles the module and puts it in the program.
func (pb *probeBuilder) load(entry *ir.Symbol, code *probe.Code) error {
	opts := Options{Features: pb.opts.Features}
	if pb.site.CPU == arch.X86_64 {
		// SSE leaves the upper halves of wider vectors alone, so those need no saving.
		opts.Features = append(slices.Clone(opts.Features), "-avx")
	}
	im, err := pb.build(pb.module, opts, compiler.Options{})
	if err != nil {
		return err
	}
	dropBodies(pb.module)
	e, run := pb.Evaluator, pb.run
	code.Free = func() {
		if e.run == run {
			e.free(context.Background(), im)
		}
	}
	err = pb.link(im, func(s *ir.Symbol) (uint64, error) {
		v, err := pb.bind(s.Name)
		addr, inMemory := v.Address()
		if err == nil && !inMemory {
			err = fmt.Errorf("'%s' is not in the program's memory", displayName(s.Name))
		}
		return addr, err
	})
	if err != nil {
		code.Free()
		return err
	}
	e.publish(im, "condition", "", nil)
	code.Entry = entry.Addr
	for _, f := range im.Funcs {
		if f.Sym == entry {
			code.Writes = append(code.Writes, f.Clobbers...)
		}
		for _, row := range f.Unwind {
			for _, saved := range row.Saved {
				if pb.site.CPU == arch.X86_64 && pb.site.CPU.IsCalleeSaved(saved.Reg) {
					code.Writes = append(code.Writes, saved.Reg)
				}
			}
		}
	}
	return nil
}

// usesX87 reports whether m computes with the x87 unit, whose registers form a stack.
func usesX87(m *ir.Module) bool {
	isWide := func(v *ir.Value) bool { return v.Type == ir.F80 }
	for _, f := range m.Funcs() {
		for _, b := range f.Blocks {
			if slices.ContainsFunc(b.Instrs, func(v *ir.Value) bool { return isWide(v) || slices.ContainsFunc(v.Args, isWide) }) {
				return true
			}
		}
	}
	return false
}
