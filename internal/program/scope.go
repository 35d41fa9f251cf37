package program

import (
	"slices"

	"github.com/dbg/dbg/dwarf"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/types"
)

// A Scope is one source-level frame at an address: a function or an inlined call.
type Scope struct {
	Module   *Module
	PC       uint64
	Function *Function // nil without debug information
	Inlined  bool
	Position Position // the line of PC in the innermost scope, and of the inlined call in the others
	Language types.Language

	described *dwarf.Scope // nil if Function is

	// What stands in for a function with no debug information: its symbol, or else its CFI entry.
	name   string
	extent Range

	visible []*Variable
}

// ScopesAt returns the inlined calls at pc, innermost first, then the function
// that holds them. There is always at least one scope; its Module is nil if
// none covers pc. For a caller's frame, pass the return address less one.
func (p *Program) ScopesAt(pc uint64) []*Scope {
	if scopes, ok := p.scopes[pc]; ok {
		return scopes
	}
	m := p.ModuleAt(pc)
	if m == nil || m.Synthetic {
		return []*Scope{p.bareScope(m, pc)}
	}
	var scopes []*Scope
	for _, s := range m.file.ScopesAt(m.linked(pc)) {
		scopes = append(scopes, &Scope{
			Module: m, PC: pc, Function: m.function(s.Function), Inlined: s.Inlined,
			Position: s.Position, Language: s.Function.Language, described: s,
		})
	}
	if scopes == nil {
		scopes = []*Scope{p.bareScope(m, pc)}
	}
	return remember(&p.scopes, pc, scopes)
}

func (p *Program) bareScope(m *Module, pc uint64) *Scope {
	line, _ := p.LineAt(pc)
	s := &Scope{Module: m, PC: pc, Position: line.Position}
	if symbol, ok := p.SymbolAt(pc); ok {
		s.name, s.extent = Demangle(symbol.Name, false), symbol.extent()
	} else {
		s.extent, _ = p.UnwindExtent(pc)
	}
	return s
}

// Name is the qualified name of the function or, failing that, its demangled symbol, or "".
func (s *Scope) Name() string {
	if s.Function == nil {
		return s.name
	}
	return s.Function.QualifiedName
}

// Entry is the first address executed in the function or inlined call, or 0 if that is not known.
func (s *Scope) Entry() uint64 {
	if s.described == nil {
		return s.extent.Low
	}
	return s.Module.loaded(s.described.Entry())
}

// Ranges lists the code of the function or inlined call.
func (s *Scope) Ranges() []Range {
	switch {
	case s.described != nil:
		return s.Module.loadedRanges(s.described.Ranges())
	case s.extent == Range{}:
		return nil
	}
	return []Range{s.extent}
}

// Same reports whether both scopes are in the same function and the same inlined call.
func (s *Scope) Same(t *Scope) bool {
	if s.described == nil || t.described == nil {
		return s.described == t.described && s.Module == t.Module && s.extent == t.extent
	}
	return s.described.Same(t.described)
}

func (s *Scope) list(variables func(*dwarf.Scope) []*dwarf.Variable) (list []*Variable) {
	if s.described != nil {
		for _, v := range variables(s.described) {
			list = append(list, s.Module.variable(v))
		}
	}
	return slices.Clip(list)
}

// Variables lists the parameters, then the locals in scope, outermost block first. Do not change the list.
func (s *Scope) Variables() []*Variable {
	if s.visible == nil {
		s.visible = s.list((*dwarf.Scope).Variables)
	}
	return s.visible
}

// Parameters lists the function's parameters. Do not change the list.
func (s *Scope) Parameters() []*Variable {
	all, n := s.Variables(), 0
	for n < len(all) && all[n].Parameter {
		n++
	}
	return all[:n:n]
}

// AllVariables lists the parameters and the locals of every block.
func (s *Scope) AllVariables() []*Variable { return s.list((*dwarf.Scope).AllVariables) }

// Globals lists the global and static variables that the scope's unit defines.
func (s *Scope) Globals() []*Variable { return s.list((*dwarf.Scope).Globals) }

// enclosing lists the classes and namespaces around the function, innermost first, and then the global one.
func (s *Scope) enclosing() []string {
	if s == nil || s.described == nil {
		return []string{""}
	}
	return append(s.described.Enclosing(), "")
}

// Namespace is the qualified name of the namespace or class around the function.
func (s *Scope) Namespace() string { return s.enclosing()[0] }

// Usings lists the namespaces that using-directives make visible in the function.
func (s *Scope) Usings() []string {
	enclosing := s.enclosing()
	return slices.DeleteFunc(nameKey{from: s, outward: true}.namespaces(), func(n string) bool { return slices.Contains(enclosing, n) })
}

// Local finds a name among the function's blocks, innermost first, then its
// parameters and template parameters. It never builds an index.
func (s *Scope) Local(name string, want Want) Found {
	if s.described == nil {
		return Found{}
	}
	return s.Module.found(s.described.Local(name, want))
}

// A Macro is a preprocessor definition.
type Macro = debuginfo.Macro

// Macro returns the definition in force at the scope's line.
func (s *Scope) Macro(name string) (Macro, bool) {
	if s.described == nil {
		return Macro{}, false
	}
	return s.described.Macro(name)
}
