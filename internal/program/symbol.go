package program

import (
	"regexp"
	"slices"

	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
)

// SymbolKind says what a symbol names.
type SymbolKind = debuginfo.SymbolKind

// The kinds of symbol.
const (
	SymbolCode     = debuginfo.SymbolCode
	SymbolIndirect = debuginfo.SymbolIndirect // an IFUNC: Address is its resolver, which returns the function
	SymbolStub     = debuginfo.SymbolStub     // a PLT entry: Name is its target, and Slot its GOT entry
	SymbolData     = debuginfo.SymbolData
	SymbolTLS      = debuginfo.SymbolTLS // Address is an offset in the module's TLS block
)

// A Symbol is an entry of an ELF symbol table, or a PLT stub.
type Symbol struct {
	Module  *Module
	Name    string // the linkage name, with no version
	Address uint64
	Size    uint64
	Slot    uint64
	Kind    SymbolKind
	Global  bool
}

func (s Symbol) extent() Range { return Range{s.Address, s.Address + max(s.Size, 1)} }

// Demangle returns a linkage name as the source spells it, with parameters if asked.
func Demangle(name string, params bool) string { return names.Demangle(name, params) }

func (m *Module) symbol(s debuginfo.Symbol, ok bool) (Symbol, bool) {
	if !ok {
		return Symbol{}, false
	}
	out := Symbol{Module: m, Name: s.Name, Address: m.loaded(s.Address), Size: s.Size, Kind: s.Kind, Global: s.Global}
	switch s.Kind {
	case SymbolTLS:
		out.Address = uint64(s.Address)
	case SymbolStub:
		out.Slot = m.loaded(s.Slot)
	}
	return out, true
}

// Symbol finds a defined symbol by its linkage name, preferring a global one.
func (m *Module) Symbol(name string) (Symbol, bool) {
	if m.Synthetic {
		return m.compiled.symbol(name)
	}
	return m.symbol(m.file.Symbol(name))
}

// SymbolAt returns the symbol that covers addr.
func (p *Program) SymbolAt(addr uint64) (Symbol, bool) {
	switch m := p.ModuleAt(addr); {
	case m == nil:
		return Symbol{}, false
	case m.Synthetic:
		return m.compiled.symbolAt(addr)
	default:
		return m.symbol(m.file.SymbolAt(m.linked(addr)))
	}
}

// Symbol finds a definition by linkage name, as the dynamic linker would:
// global symbols in load order, then local ones. It never gives a PLT stub.
func (p *Program) Symbol(name string) (Symbol, bool) {
	s, known := p.symbols[name]
	if !known {
		s = remember(&p.symbols, name, p.findSymbol(name))
	}
	if s != nil {
		return *s, true
	}
	for _, m := range slices.Backward(p.modules) {
		if !m.Synthetic {
			continue
		}
		if s, ok := m.Symbol(name); ok {
			return s, true
		}
	}
	return Symbol{}, false
}

func (p *Program) findSymbol(name string) *Symbol {
	for i, m := range p.files {
		find := m.file.Exported
		if i == 0 { // An executable exports only what its libraries use.
			find = m.file.Symbol
		}
		// The vdso's functions take the names of libc's, but do not set errno.
		if s, ok := m.symbol(find(name)); ok && s.Global && m.image == nil {
			return &s
		}
	}
	for _, m := range p.files {
		if s, ok := m.Symbol(name); ok {
			return &s
		}
	}
	return nil
}

// external finds the symbol that an external declaration in the module stands for.
// Linking makes one with hidden visibility local, and another module's must not take its place.
func (m *Module) external(name string) (Symbol, bool) {
	if own, ok := m.Symbol(name); ok && !own.Global && m != m.program.Main() {
		return own, true
	}
	return m.program.Symbol(name)
}

// MatchSymbols lists the symbols whose linkage or demangled name matches.
func (p *Program) MatchSymbols(re *regexp.Regexp) (found []Symbol) {
	matches := func(name string) bool { return re.MatchString(name) || re.MatchString(Demangle(name, false)) }
	for _, m := range p.modules {
		if m.Synthetic {
			found = append(found, slices.DeleteFunc(slices.Clone(m.compiled.Symbols), func(s Symbol) bool { return !matches(s.Name) })...)
			continue
		}
		for s := range m.file.Symbols("") {
			if loaded, ok := m.symbol(s, matches(s.Name)); ok {
				found = append(found, loaded)
			}
		}
	}
	return found
}
