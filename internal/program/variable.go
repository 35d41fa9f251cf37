package program

import (
	"errors"

	"github.com/dbg/dbg/dwarf"
	"github.com/dbg/dbg/internal/types"
)

// A Variable is a parameter, a local, a global or a static member.
type Variable struct {
	Module        *Module
	Name          string
	QualifiedName string
	Parameter     bool
	Artificial    bool // made by the compiler, as `this` is
	Static        bool // not on the stack
	Decl          Position

	described *dwarf.Variable
}

func (m *Module) variable(v *dwarf.Variable) *Variable {
	if v == nil {
		return nil
	}
	if m.variables[v] == nil {
		m.variables[v] = &Variable{m, v.Name, v.QualifiedName, v.Parameter, v.Artificial, v.Static(), v.Decl(), v}
	}
	return m.variables[v]
}

// Type returns the declared type, in which a variable-length array has no length.
func (v *Variable) Type() types.Type { return v.described.Type() }

// TypeIn returns the type with the lengths that its arrays have in a frame.
func (v *Variable) TypeIn(f Frame) types.Type { return v.described.TypeIn(v.Module.frame(f)) }

// linked returns the symbol that the variable is at, if the dynamic linker has
// the last word: it is only declared here, or is a library's that the executable may have copied.
func (v *Variable) linked() (Symbol, bool) {
	p, d := v.Module.program, v.described
	if !d.External || d.Defined && v.Module == p.Main() {
		return Symbol{}, false
	}
	if d.Defined {
		if _, exported := v.Module.file.Exported(d.LinkageName); !exported || p.Main() == nil {
			return Symbol{}, false
		}
		s, ok := p.Main().symbol(p.Main().file.Exported(d.LinkageName))
		return s, ok && s.Kind == SymbolData
	}
	s, ok := v.Module.external(d.LinkageName)
	if ok && s.Kind == SymbolCode && s.Module == v.Module { // a label in assembly, or one that the linker defines
		s.Kind = SymbolData
	}
	return s, ok && (s.Kind == SymbolData || s.Kind == SymbolTLS)
}

// Locate says where the variable is. The frame may be nil for a static one.
// An optimized-out variable is no error: its piece is Missing.
func (v *Variable) Locate(f Frame) (loc Location, err error) {
	s, ok := v.linked()
	if !ok {
		return v.described.Locate(v.Module.frame(f))
	}
	if s.Kind == SymbolTLS {
		s.Address, err = s.Module.frame(f).TLSAddress(s.Address)
	}
	return Location{Pieces: []Piece{{Kind: InMemory, Address: s.Address}}}, err
}

// Available lists the addresses at which the variable has a location, if it has a list of them.
func (v *Variable) Available() []Range { return v.Module.loadedRanges(v.described.Available()) }

// Formulas returns one formula for each piece of the variable at pc, or an
// error that says why its location has no such simple form.
func (v *Variable) Formulas(pc uint64) ([]Formula, error) {
	s, ok := v.linked()
	switch {
	case !ok:
		return v.described.Formulas(v.Module.frame(noFrame{v.Module.program, pc}))
	case s.Kind == SymbolData:
		return []Formula{{Kind: FormulaAddress, Offset: int64(s.Address)}}, nil
	case s.Module != v.Module:
		return nil, errors.New("it is thread-local in a library that has no debug information for it")
	}
	return []Formula{{Kind: FormulaTLS, Offset: int64(s.Address)}}, nil
}
