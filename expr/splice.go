package expr

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// splice lets the interpreter run top-level definitions where nothing can be
// loaded, as on a core file. The external symbols of m that uses maps to a
// definition take on its functions and constants. Its variables are kept in the debugger.
func (e *Evaluator) splice(m *ir.Module, uses map[string]*definition) error {
	for _, s := range m.Symbols {
		d := uses[s.Name]
		if d == nil || s.Linkage != ir.External {
			continue
		}
		if err := e.prepareToInterpret(d); err != nil {
			return fmt.Errorf("'%s' needs a process that can run code: %w", displayName(s.Name), err)
		}
		own := d.interpreted[s.Name]
		if s.Name, s.Func, s.Data = own.Name, own.Func, own.Data; own.Linkage != ir.External {
			s.Linkage = ir.Private
		}
	}
	return nil
}

func (e *Evaluator) prepareToInterpret(d *definition) error {
	if d.interpreted != nil {
		return nil
	}
	m := d.module.Clone()
	if m.Lookup(plugin.EntryName) != nil {
		return errors.New("its definition has initializers to run")
	}
	if err := e.splice(m, d.uses); err != nil {
		return err
	}
	symbols := map[string]*ir.Symbol{}
	for _, s := range m.Symbols {
		if symbols[s.Name] = s; s.Data == nil || s.Data.ReadOnly {
			continue
		}
		if len(s.Data.Relocs) > 0 || s.Data.Size > value.MaxBytes {
			return fmt.Errorf("the variable '%s' holds addresses, or is too large", displayName(s.Name))
		}
		data := make([]byte, s.Data.Size)
		copy(data, s.Data.Bytes)
		if e.held == nil {
			e.held = map[string]value.Value{}
		}
		name := displayName(s.Name)
		s.Name, s.Linkage, s.Data = name+".held"+strconv.Itoa(len(e.held)), ir.External, nil
		e.held[s.Name] = value.FromBytes(e.Memory(), types.ArrayOf(types.UChar, int64(len(data))), data).Named(name)
	}
	d.interpreted = symbols
	return nil
}

// arenaSize is how much an expression can allocate where nothing can run.
const arenaSize = 1 << 20

// supplyAllocator gives m its own operator new and delete, if it uses them, so
// that a temporary such as a std::string can be made on a core file.
func supplyAllocator(m *ir.Module) {
	const allocate, free = "_Znwm", "_ZdlPv"
	if m.Lookup(allocate) == nil && m.Lookup(free) == nil {
		return
	}
	arena := m.NewData(m.UniqueName("arena"), ir.Private, &ir.Data{Size: arenaSize, Align: arch.StackAlign})
	used := m.NewData(m.UniqueName("used"), ir.Private, &ir.Data{Size: arch.WordSize, Align: arch.WordSize})
	word := ir.Param{Type: ir.I64}
	define := func(name string, result ir.Param, otherwise string, body func(b *ir.Builder, arg *ir.Value) (ok, result *ir.Value)) {
		f := m.NewFunc(name, ir.Private, &ir.Signature{Params: []ir.Param{word}, Result: result})
		b := ir.NewBuilder(f)
		ok, value := body(b, f.Params[0])
		done, failed := b.NewBlock(), b.NewBlock()
		b.Branch(ok, done, failed)
		b.SetBlock(failed)
		b.Fail(otherwise)
		b.SetBlock(done)
		b.Return(value)
		b.Finish()
	}
	define(allocate, word, "the expression allocates more than the 1 MiB that it can have where no code can run", func(b *ir.Builder, size *ir.Value) (_, _ *ir.Value) {
		start := b.Load(ir.I64, b.Addr(used))
		end := b.Binary(ir.OpAdd, start, b.Binary(ir.OpUMin, size, b.Int(ir.I64, arenaSize+1)))
		b.Store(b.Addr(used), b.Binary(ir.OpAnd, b.Offset(end, arch.StackAlign), b.Int(ir.I64, -arch.StackAlign)))
		return b.Cmp(ir.ULe, end, b.Int(ir.I64, arenaSize)), b.Binary(ir.OpAdd, b.Addr(arena), start)
	})
	define(free, ir.Param{}, "the program's memory cannot be freed where no code can run", func(b *ir.Builder, block *ir.Value) (_, _ *ir.Value) {
		return b.Cmp(ir.ULt, b.Binary(ir.OpSub, block, b.Addr(arena)), b.Int(ir.I64, arenaSize)), nil
	})
}
