package dwarf

import (
	"debug/elf"
	"fmt"
	"iter"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/names"
	"github.com/dbg/dbg/dwarf/internal/object"
)

// SymbolKind says what a symbol names.
type SymbolKind uint8

// The kinds of symbol.
const (
	SymbolCode     SymbolKind = iota
	SymbolIndirect            // an IFUNC: the address is that of its resolver
	SymbolStub                // a PLT entry, named after its target
	SymbolData
	SymbolTLS // the address is an offset in the file's TLS block
)

// A Symbol is a defined entry of a symbol table, or a PLT stub.
type Symbol struct {
	Name    string // the linkage name, with no version
	Address Addr
	Size    uint64
	Slot    Addr // the GOT entry that a stub jumps through
	Kind    SymbolKind
	Global  bool
}

// Demangle returns a C++ or Rust linkage name as the source spells it, with
// parameters if asked. It returns any other name unchanged.
func Demangle(name string, params bool) string { return names.Demangle(name, params) }

// CutScope cuts a qualified name at its last "::" outside brackets.
func CutScope(qualified string) (scope, name string) {
	parts := names.Split(qualified)
	name = parts[len(parts)-1]
	return strings.TrimSuffix(qualified[:len(qualified)-len(name)], "::"), name
}

func symbolFrom(s object.Symbol) Symbol {
	out := Symbol{Name: strings.Clone(s.Name), Address: Addr(s.Value), Size: s.Size, Global: s.Bind != elf.STB_LOCAL}
	switch s.Type {
	case elf.STT_GNU_IFUNC:
		out.Kind = SymbolIndirect
	case elf.STT_OBJECT:
		out.Kind = SymbolData
	case elf.STT_TLS:
		out.Kind = SymbolTLS
	}
	return out
}

// symbols returns the fullest table: .symtab, from the debug file if need be, or else .dynsym.
func (f *File) symbols() *object.SymbolTable {
	if f.static == nil {
		f.debug()
	}
	if f.static == nil {
		return f.dynamic
	}
	return f.static
}

// Exported finds a symbol that other files can link to. It looks for no debug file.
func (f *File) Exported(name string) (Symbol, bool) {
	s, ok := f.dynamic.Named(name)
	return symbolFrom(s), ok
}

// Symbol finds a symbol by its linkage name, preferring a global one.
func (f *File) Symbol(name string) (Symbol, bool) {
	s, ok := f.dynamic.Named(name)
	if !ok {
		s, ok = f.symbols().Named(name)
	}
	return symbolFrom(s), ok
}

// SymbolAt returns the symbol or PLT stub that covers addr.
func (f *File) SymbolAt(addr Addr) (Symbol, bool) {
	stub, ok := f.elf.StubAt(uint64(addr))
	if !ok {
		s, ok := f.symbols().At(uint64(addr))
		return symbolFrom(s), ok
	}
	if stub.Name == "" {
		stub.Name = fmt.Sprintf("*ABS*+%#x", stub.Resolver)
		if target, ok := f.symbols().At(stub.Resolver); ok {
			stub.Name = target.Name
		}
	}
	return Symbol{Name: strings.Clone(stub.Name), Address: Addr(stub.Addr), Size: stub.Size, Slot: Addr(stub.Slot), Kind: SymbolStub}, true
}

// Symbols yields the symbols whose linkage names contain text.
func (f *File) Symbols(text string) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for s := range f.symbols().Containing(text) {
			if !yield(symbolFrom(s)) {
				return
			}
		}
	}
}

// SymbolsNamed lists the symbols whose demangled names are, or end in, a name as FunctionSites takes it.
func (f *File) SymbolsNamed(name string) (found []Symbol) {
	p := parsePattern(name)
	for s := range f.symbols().Containing(p.mangledPart()) {
		if p.matchesSymbol(s.Name) {
			found = append(found, symbolFrom(s))
		}
	}
	return found
}
