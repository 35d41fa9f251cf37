package program

import (
	"context"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/types"
)

// Want selects the kinds of thing that a lookup may find.
type Want = debuginfo.Want

// The kinds of thing that have names.
const (
	WantVariable   = debuginfo.WantVariable
	WantFunction   = debuginfo.WantFunction
	WantEnumerator = debuginfo.WantEnumerator
	WantTypedef    = debuginfo.WantTypedef
	WantTag        = debuginfo.WantTag // a struct, class, union or enum
	WantNamespace  = debuginfo.WantNamespace
	WantTemplate   = debuginfo.WantTemplate // the instances of a class template, when the name has no arguments
	WantSymbol     = WantTemplate << 1      // an ELF symbol, where no debug information describes the name

	WantType     = WantTypedef | WantTag
	WantOrdinary = WantVariable | WantFunction | WantEnumerator | WantTypedef | WantSymbol // C's ordinary identifiers
	WantAny      = WantOrdinary | WantTag | WantNamespace | WantTemplate
)

// Found is what a name means in the nearest scope that declares it. More than
// one field is set where C and C++ allow that, as for `stat`.
type Found struct {
	Variable   *Variable
	Functions  []*Function // the overload set, with the instances of function templates
	Enumerator *Enumerator
	Typedef    types.Type
	Tag        types.Type
	Namespace  string       // its qualified name
	Instances  []types.Type // of a class template
	Symbol     *Symbol      // also set beside the prototype of an IFUNC
	Module     *Module      // whose debug information declares the name, if that was searched
}

// An Enumerator is a constant of an enumeration, or an integer argument of a template.
type Enumerator = debuginfo.Enumerator

// Empty reports whether nothing was found.
func (f Found) Empty() bool {
	return f.Variable == nil && f.Functions == nil && f.Enumerator == nil && f.Typedef == nil && f.Tag == nil &&
		f.Namespace == "" && f.Instances == nil && f.Symbol == nil
}

func (m *Module) found(d dwarf.Found) Found {
	f := Found{Module: m, Variable: m.variable(d.Variable), Enumerator: d.Enumerator, Typedef: d.Typedef, Tag: d.Tag, Namespace: d.Namespace, Instances: d.Instances}
	for _, fn := range d.Functions {
		f.Functions = append(f.Functions, m.function(fn))
	}
	return f
}

// A nameKey is one lookup.
type nameKey struct {
	from        *Scope
	scope, name string
	outward     bool
	want        Want
}

// Lookup finds an unqualified name outside any function: in the namespaces
// around from, outward, with their using-directives. What from's unit declares
// comes first, then the modules in load order. from may be nil.
// It searches neither locals (Scope.Local) nor the data members of
// the class, which the caller finds in Function.Class.
//
// A name may carry template arguments, spelled as any compiler would. The
// error is that of ctx. Do not change the lists in the result.
func (p *Program) Lookup(ctx context.Context, from *Scope, name string, want Want) (Found, error) {
	return p.lookup(ctx, nameKey{from: from, name: name, outward: true, want: want})
}

// LookupIn finds a name in one namespace or class, given by its qualified name ("" is the global one).
func (p *Program) LookupIn(ctx context.Context, from *Scope, scope, name string, want Want) (Found, error) {
	return p.lookup(ctx, nameKey{from: from, scope: scope, name: name, want: want})
}

func (p *Program) lookup(ctx context.Context, key nameKey) (Found, error) {
	if key.from != nil && (key.from.Module == nil || key.from.Module.Synthetic) {
		key.from = nil
	}
	if found, ok := p.names[key]; ok {
		return found, nil
	}
	found, err := p.resolve(ctx, key.inPackage())
	if err == nil && found.Empty() && key.inPackage() != key {
		found, err = p.resolve(ctx, key)
	}
	if err != nil {
		return Found{}, err
	}
	if len(found.Functions) == 1 && key.want&WantSymbol != 0 {
		if s, ok := p.Symbol(found.Functions[0].LinkageName); ok && s.Kind == SymbolIndirect && found.Functions[0].Ranges() == nil {
			found.Symbol = &s
		}
	}
	return remember(&p.names, key, found), nil
}

// inPackage puts, in a Go function, its package's path before an unqualified name.
func (key nameKey) inPackage() nameKey {
	if key.scope == "" && key.from != nil && key.from.Language == types.LangGo {
		function, _, _ := strings.Cut(key.from.Name(), "[")
		last := strings.LastIndexByte(function, '/') + 1
		key.name = function[:last+strings.IndexByte(function[last:], '.')+1] + key.name
	}
	return key
}

// searchOrder lists the files with one of them, if any, first.
func (p *Program) searchOrder(first *Module) []*Module {
	i := slices.Index(p.files, first)
	if i <= 0 {
		return p.files
	}
	return slices.Concat(p.files[i:i+1], p.files[:i], p.files[i+1:])
}

// concerns reports whether a module is worth indexing for a name.
func (m *Module) concerns(scope, name string) bool {
	return m == m.program.Main() || m.file.Mentions(qualify(scope, name))
}

func qualify(scope, name string) string {
	if scope == "" {
		return name
	}
	return scope + "::" + name
}

// namespaces lists where a lookup searches, in order.
func (key nameKey) namespaces() (all []string) {
	levels := []string{key.scope}
	if key.outward {
		levels = key.from.enclosing()
	}
	for _, level := range levels {
		all = append(all, level)
		// Directives are transitive, so the list grows as it is read.
		for i := len(all) - 1; i < len(all) && key.from != nil && key.from.described != nil; i++ {
			used := key.from.described.Directives(all[i])
			all = append(all, slices.DeleteFunc(used, func(name string) bool { return slices.Contains(all, name) })...)
		}
	}
	return all
}

func (p *Program) resolve(ctx context.Context, key nameKey) (Found, error) {
	namespaces := key.namespaces()
	var own *Module
	var from *dwarf.Scope
	if key.from != nil && key.from.described != nil {
		// Users often stop in a library and ask for their own names, so it goes first only for those that its unit declares.
		if from = key.from.described; key.from.Module == p.Main() || from.Knows(key.name, key.want) {
			own = key.from.Module
		}
	}
	global := slices.Contains(namespaces, "")
	for _, m := range p.searchOrder(own) {
		if m != own && m != p.Main() && global {
			if found := m.exportedFunction(key.name, key.want); !found.Empty() {
				return found, nil
			}
		}
		for _, namespace := range namespaces {
			if m != own && !m.concerns(namespace, key.name) {
				continue
			}
			found, err := m.file.Lookup(ctx, from, namespace, key.name, key.want)
			if err != nil {
				return Found{}, err
			}
			if found.Private && m != p.Main() && namespace == "" && key.want&(WantVariable|WantFunction) != 0 {
				if s, ok := p.Symbol(key.name); ok && s.Global {
					continue
				}
			}
			if !found.Empty() {
				return p.defined(ctx, m.found(found), namespace)
			}
		}
	}
	if key.want&WantSymbol == 0 {
		return Found{}, nil
	}
	return p.undescribed(namespaces, key.name), nil
}

// exportedFunction finds a library's C function through its symbol. That needs
// no index, and sees through the aliases that libc gives nearly all its functions.
func (m *Module) exportedFunction(name string, want Want) Found {
	s, ok := m.symbol(m.file.Exported(name))
	if !ok || want&WantFunction == 0 || s.Kind != SymbolCode && s.Kind != SymbolIndirect || m.image != nil {
		return Found{}
	}
	if s.Kind == SymbolCode {
		fn := m.program.FunctionAt(s.Address)
		if fn != nil && fn.Language != types.LangUnknown {
			if entry, _ := fn.Entry(); entry == s.Address {
				return Found{Functions: []*Function{fn}}
			}
		}
	}
	if want&WantSymbol == 0 {
		return Found{}
	}
	return Found{Symbol: &s}
}

// defined replaces the declaration of a thread-local variable, or of an array
// of unknown length, by its definition in the module that has its symbol.
func (p *Program) defined(ctx context.Context, found Found, namespace string) (Found, error) {
	v := found.Variable
	if v == nil || v.described.Defined {
		return found, nil
	}
	s, ok := v.linked()
	array := types.As[*types.Array](v.Type())
	if ok && s.Module == p.Main() && array != nil && array.Len < 0 {
		// The executable may hold a copy, which the library describes.
		for _, m := range p.files[1:] {
			if original, exported := m.symbol(m.file.Exported(s.Name)); exported {
				s = original
				break
			}
		}
	}
	if !ok || s.Module == v.Module || s.Module.Synthetic || s.Kind != SymbolTLS && (array == nil || array.Len >= 0) {
		return found, nil
	}
	other, err := s.Module.file.Lookup(ctx, nil, namespace, v.Name, WantVariable)
	if other.Variable != nil && other.Variable.Defined {
		found.Variable = s.Module.variable(other.Variable)
	}
	return found, err
}

// undescribed finds the symbol for a name that no debug information has.
// An overloaded function has several, and no types to choose by, so it is not found.
func (p *Program) undescribed(namespaces []string, name string) Found {
	if slices.Contains(namespaces, "") {
		if s, ok := p.Symbol(name); ok && !s.Module.Synthetic {
			return Found{Symbol: &s}
		}
	}
	for _, namespace := range namespaces {
		for _, m := range p.files {
			symbols := m.file.SymbolsNamed("::" + qualify(namespace, name))
			if len(symbols) > 0 && !slices.ContainsFunc(symbols, func(s debuginfo.Symbol) bool { return s.Address != symbols[0].Address }) {
				s, _ := m.symbol(symbols[0], true)
				return Found{Symbol: &s}
			}
		}
	}
	return Found{}
}
