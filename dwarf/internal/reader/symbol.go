package reader

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"iter"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/object"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/types"
)

func symbolFrom(s object.Symbol) debuginfo.Symbol {
	out := debuginfo.Symbol{Name: strings.Clone(s.Name), Address: Addr(s.Value), Size: s.Size, Global: s.Bind != elf.STB_LOCAL}
	switch s.Type {
	case elf.STT_GNU_IFUNC:
		out.Kind = debuginfo.SymbolIndirect
	case elf.STT_OBJECT:
		out.Kind = debuginfo.SymbolData
	case elf.STT_TLS:
		out.Kind = debuginfo.SymbolTLS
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
func (f *File) Exported(name string) (debuginfo.Symbol, bool) {
	s, ok := f.dynamic.Named(name)
	return symbolFrom(s), ok
}

// Symbol finds a symbol by its linkage name, preferring a global one.
func (f *File) Symbol(name string) (debuginfo.Symbol, bool) {
	s, ok := f.dynamic.Named(name)
	if !ok {
		s, ok = f.symbols().Named(name)
	}
	return symbolFrom(s), ok
}

// SymbolAt returns the symbol or PLT stub that covers addr.
func (f *File) SymbolAt(addr Addr) (debuginfo.Symbol, bool) {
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
	return debuginfo.Symbol{Name: strings.Clone(stub.Name), Address: Addr(stub.Addr), Size: stub.Size, Slot: Addr(stub.Slot), Kind: debuginfo.SymbolStub}, true
}

// Symbols yields the symbols whose linkage names contain text.
func (f *File) Symbols(text string) iter.Seq[debuginfo.Symbol] {
	return func(yield func(debuginfo.Symbol) bool) {
		for s := range f.symbols().Containing(text) {
			if !yield(symbolFrom(s)) {
				return
			}
		}
	}
}

// SymbolsNamed lists the symbols whose demangled names are, or end in, a name as FunctionSites takes it.
func (f *File) SymbolsNamed(name string) (found []debuginfo.Symbol) {
	if f.elf.Section(".gopclntab") != nil {
		if found = f.goFunctions(name); found != nil {
			return found
		}
	}
	p := parsePattern(name)
	for s := range f.symbols().Containing(p.mangledPart()) {
		if p.matchesSymbol(s.Name) {
			found = append(found, symbolFrom(s))
		}
	}
	return found
}

// goFunctions lists the Go functions that a name means. It may leave out the
// package or its folders, the receiver or its star, and the type arguments.
func (f *File) goFunctions(name string) (found []debuginfo.Symbol) {
	want := plainGoName(name)
	if strings.Contains(name, "[") || want == "" {
		return nil
	}
	for s := range f.Symbols(want[strings.LastIndexByte(want, '.')+1:]) {
		front, ok := strings.CutSuffix(plainGoName(s.Name), want)
		if !ok || front != "" && !strings.HasSuffix(front, ".") && !strings.HasSuffix(front, "/") || s.Kind != debuginfo.SymbolCode {
			continue
		}
		// A wrapper goes on to the function itself, which would stop a second time.
		if fn := f.FunctionAt(s.Address); fn != nil && fn.Language == types.LangGo && !fn.entry.Attr(dwarf.AttrTrampoline).Flag() {
			found = append(found, s)
		}
	}
	return found
}

// plainGoName turns pkg.(*List[int]).Push into pkg.List.Push.
func plainGoName(name string) string {
	if first, last := strings.IndexByte(name, '['), strings.LastIndexByte(name, ']'); first >= 0 && last > first {
		name = name[:first] + name[last+1:]
	}
	return strings.Replace(strings.Replace(name, "(*", "", 1), ").", ".", 1)
}
