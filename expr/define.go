package expr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/dbg/dbg/compiler"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/process"
)

// definitions is what has been defined at the top level.
type definitions struct {
	all      []*definition
	exported map[string]*definition // the latest to define each symbol
	main     *program.Module        // the executable that they were compiled against
}

// A definition is one top-level text. It is loaded when it is made and, in later runs, when it is first used.
type definition struct {
	src      Source
	opts     Options
	function string // the one it was written in, whose unit gave names their meaning

	module *ir.Module             // as the language made it, or nil
	uses   map[string]*definition // what its external symbols meant then
	loaded *ir.Module             // compiled and with addresses, or nil

	// interpreted has its symbols, by the names that they had, once they are ready for the interpreter.
	interpreted map[string]*ir.Symbol
}

// symbol returns the loaded symbol of that name, or nil. d may be nil.
func (d *definition) symbol(name string) *ir.Symbol {
	if d == nil || d.loaded == nil {
		return nil
	}
	return d.loaded.Lookup(name)
}

// Define compiles top-level definitions, which later expressions can use. A
// name that is defined again has its new meaning from then on. With no process
// to hold them, they are loaded when they are first used.
func (e *Evaluator) Define(ctx context.Context, frame *process.Frame, src Source, opts Options) error {
	return e.define(ctx, e.at(frame), src, opts)
}

func (e *Evaluator) define(ctx context.Context, at place, src Source, opts Options) error {
	opts.Language = e.dialect(at.where, src, opts)
	c, err := e.compile(ctx, at, src, plugin.TopLevel, opts)
	if err != nil {
		return err
	}
	d := &definition{src: src, opts: opts, module: c.unit.Module, uses: map[string]*definition{}}
	if at.where != nil {
		d.function = at.where.Name()
	}
	var symbols []*ir.Symbol
	if d.module != nil {
		symbols = d.module.Symbols
	}
	for _, s := range symbols {
		if earlier := e.definitions.exported[s.Name]; earlier != nil && s.Linkage == ir.External {
			d.uses[s.Name] = earlier
		}
	}
	if len(symbols) > 0 && e.canRun(at.frame) == nil {
		b := binder{Evaluator: e, ctx: ctx, frame: at.frame, declared: c.scope.declared}
		err = b.load(d)
	}
	if e.settleVariables(c.scope.declared, err == nil); err != nil {
		return err
	}

	d.opts.Bisect = nil // its log belongs to this command
	if e.definitions.all = append(e.definitions.all, d); e.definitions.exported == nil {
		e.definitions.exported = map[string]*definition{}
	}
	for _, s := range symbols {
		if s.Linkage == ir.Exported && s.Name != plugin.EntryName {
			e.definitions.exported[s.Name] = d
		}
	}
	if c.unit.Commit != nil {
		c.unit.Commit()
	}
	return nil
}

// definition returns the definition that a link name is bound to, or nil.
func (b *binder) definition(link string) *definition {
	if b.within != nil {
		return b.within.uses[link]
	}
	return b.definitions.exported[link]
}

func (b *binder) definitionAddress(d *definition, link string) (uint64, error) {
	if err := b.canRun(b.frame); err != nil {
		return 0, fmt.Errorf("'%s' cannot be loaded: %w", displayName(link), err)
	}
	if err := b.load(d); err != nil {
		return 0, err
	}
	return d.symbol(link).Addr, nil
}

// load puts d into the process, if it is not there, and runs its initializers.
func (b binder) load(d *definition) error {
	if d.loaded != nil {
		return nil
	}
	b.within = d
	m := d.module.Clone()
	if err := b.followThreads(m); err != nil {
		return err
	}
	if d.src.File != "" {
		b.deferMissing(m)
	}
	im, err := b.build(m, d.opts, compiler.Options{Exceptions: b.hasUnwinder()})
	if err != nil {
		return err
	}
	if err = b.link(im, b.addressInMemory); err != nil {
		b.free(b.ctx, im)
		return err
	}
	im.Data = nil // it will not be linked again
	var data []*ir.Symbol
	for _, s := range m.Symbols {
		if s.Data != nil && s.Linkage == ir.Exported {
			data = append(data, s)
		}
	}
	b.publish(im, filepath.Base(cmp.Or(d.src.File, "top-level")), d.src.File, data)
	if entry := m.Lookup(plugin.EntryName); entry != nil {
		_, err := b.frame.Thread.Call(b.ctx, process.Call{Function: entry.Addr, Args: []uint64{0}, Timeout: d.opts.Timeout})
		if stop, ok := errors.AsType[*process.CallError](err); ok {
			err = b.explain(stop, im)
		}
		if err != nil {
			b.unpublish(im) // its memory stays: the initializers may have handed out addresses
			return err
		}
	}
	d.loaded = m
	return nil
}

// deferMissing makes it an error to call, and not to mention, a function that
// the program lacks. A file and its headers hold much that will never run.
func (b *binder) deferMissing(m *ir.Module) {
	for _, f := range m.Funcs() {
		for _, block := range f.Blocks {
			for _, v := range block.Instrs {
				if !v.Op.IsCall() || v.Callee() == nil || v.Callee().Linkage != ir.External {
					continue
				}
				if _, err := b.bind(v.Callee().Name); err != nil {
					stub := m.NewFunc(v.Callee().Name, ir.Private, &ir.Signature{})
					stub.Sym.Attrs = ir.NoInline
					builder := ir.NewBuilder(stub)
					builder.Fail(err.Error())
					builder.Finish()
				}
			}
		}
	}
}

func (b *binder) addressInMemory(s *ir.Symbol) (uint64, error) {
	v, err := b.bind(s.Name)
	if err != nil {
		return 0, err
	}
	if addr, ok := v.Address(); ok {
		return addr, nil
	}
	// A constant that the compiler gave no storage, or an earlier result.
	data, err := v.Bytes()
	if err != nil {
		return 0, cannotRead(v.Name, err)
	}
	addr, err := b.process.AllocateData(b.ctx, uint64(len(data)))
	if err != nil {
		return 0, err
	}
	return addr, b.process.WriteMemory(data, addr)
}

// forgetProcess drops all that was placed in a process that is gone.
func (e *Evaluator) forgetProcess() {
	for _, im := range e.published {
		e.program.Remove(im.module)
	}
	for _, d := range e.definitions.all {
		d.loaded, d.interpreted = nil, nil
	}
	e.published, e.literals, e.features, e.held = nil, nil, nil, nil
	e.callbacks, e.blocks, e.exposed = map[callbacksKey]callbacks{}, blocks{}, nil
	e.run++
}

// refreshDefinitions compiles the definitions again once the executable has
// been rebuilt, since its types may have changed. Those that no longer compile are dropped.
func (e *Evaluator) refreshDefinitions(ctx context.Context) {
	old, main := e.definitions, e.program.Main()
	if old.main == main {
		return
	}
	if e.definitions = (definitions{main: main}); old.main != nil || len(old.all) > 0 {
		e.languages = newLanguages()
	}
	ctx = context.WithoutCancel(ctx)
	for _, d := range old.all {
		var at place
		if functions, _ := e.program.Functions(ctx, cmp.Or(d.function, "main")); len(functions) > 0 {
			entry, _ := functions[0].Entry()
			at.where = e.program.ScopesAt(entry)[0]
		}
		_ = e.define(ctx, at, d.src, d.opts)
	}
}
