package expr

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/dbg/dbg/expr/internal/plugin"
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
		e.held[s.Name] = value.FromBytes(e.memory(), types.ArrayOf(types.UChar, int64(len(data))), data).Named(name)
	}
	d.interpreted = symbols
	return nil
}
