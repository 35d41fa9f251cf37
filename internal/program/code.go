package program

import (
	"github.com/dbg/dbg/dwarf"
	"github.com/dbg/dbg/internal/types"
)

// A Position is a place in the source. File is the whole path as recorded; Line 0 means none.
type Position = types.Position

// A Line is a row of the line table, with the addresses that it covers.
type Line struct {
	Position
	Range
	Statement bool // Low is a recommended place to stop
}

// fileAt returns the module that covers addr, unless that is synthetic.
func (p *Program) fileAt(addr uint64) *Module {
	if m := p.ModuleAt(addr); m != nil && !m.Synthetic {
		return m
	}
	return nil
}

// LineAt returns the line table's row for pc.
func (p *Program) LineAt(pc uint64) (Line, bool) {
	switch m := p.ModuleAt(pc); {
	case m == nil:
	case m.Synthetic:
		return m.compiled.lineAt(pc)
	default:
		if l, ok := m.file.LineAt(m.linked(pc)); ok {
			return Line{l.Position, m.loadedRange(l.Range), l.Statement}, true
		}
	}
	return Line{}, false
}

// SkipPrologue returns where the body of the function that starts at entry
// begins, or entry if that is not known.
func (p *Program) SkipPrologue(entry uint64) uint64 {
	if m := p.fileAt(entry); m != nil {
		return m.loaded(m.file.SkipPrologue(m.linked(entry)))
	}
	return entry
}

// A Function is a function that the debug information describes. It may have no code.
type Function struct {
	Module        *Module
	Name          string // "send", "larger<int>"
	QualifiedName string // "app::Socket::send"
	LinkageName   string
	Language      types.Language
	Decl          Position // of the definition, if there is one

	described *dwarf.Function
}

func (m *Module) function(fn *dwarf.Function) *Function {
	if fn == nil {
		return nil
	}
	if m.functions[fn] == nil {
		m.functions[fn] = &Function{m, fn.Name, fn.QualifiedName, fn.LinkageName, fn.Language, fn.Decl, fn}
	}
	return m.functions[fn]
}

// FunctionAt returns the function, never an inlined one, whose code holds pc, or nil.
func (p *Program) FunctionAt(pc uint64) *Function {
	if m := p.fileAt(pc); m != nil {
		return m.function(m.file.FunctionAt(m.linked(pc)))
	}
	return nil
}

// Entry returns the address to call, if the function has code that follows the
// ABI. It has none if it is always inlined, or is an IFUNC.
func (f *Function) Entry() (uint64, bool) {
	if entry, _ := f.described.Entry(); f.described.Callable() {
		return f.Module.loaded(entry), true
	}
	// The plain name of a static function, or of a method, may be that of some other function.
	if !f.described.External || f.LinkageName == f.Name && f.Class() != nil {
		return 0, false
	}
	s, ok := f.Module.external(f.LinkageName)
	if !ok || s.Kind != SymbolCode {
		return 0, false
	}
	return s.Address, true
}

// Ranges lists the function's code.
func (f *Function) Ranges() []Range { return f.Module.loadedRanges(f.described.Ranges()) }

// Type returns the signature. That of a method leaves out `this`.
func (f *Function) Type() *types.Func { return f.described.Type() }

// Class returns the class that the function is a member of, or nil.
func (f *Function) Class() types.Type { return f.described.Class() }

// TemplateArgs lists the arguments of a function template's instance.
func (f *Function) TemplateArgs() []types.TemplateArg { return f.described.TemplateArgs() }
