package program

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

// define finds, in the other modules, the definition of a record that one file only declares.
func (p *Program) define(declaring *dwarf.File, declared *types.Record) *types.Record {
	if definition, ok := p.definitions[declared]; ok {
		return definition
	}
	for _, m := range p.files {
		if m.file == declaring || !m.concerns(declared.Scope, declared.Name) {
			continue
		}
		if definition, err := m.file.Definition(p.ctx, declared); definition != nil || err != nil {
			return definition
		}
	}
	var standIn *types.Record
	if body := container.StandIn(declared, declaring.Model()); body != nil {
		standIn = &types.Record{}
		standIn.Define(body)
	}
	return remember(&p.definitions, declared, standIn)
}

// describing returns the module that a record, method or static member came from, given its Origin, or nil.
func (p *Program) describing(origin any) *Module {
	if o, ok := origin.(interface{ File() *dwarf.File }); ok {
		return p.opened[o.File()]
	}
	return nil
}

var errNotDescribed = errors.New("the member is not from the program's debug information")

// Method finds the definition of a method, in any module: for a constructor or
// destructor, the one for complete objects. Failing that it describes the
// declaration, whose Entry may still come from a symbol.
func (p *Program) Method(ctx context.Context, method *types.Method) (*Function, error) {
	own := p.describing(method.Origin)
	if own == nil {
		return nil, errNotDescribed
	}
	if fn, ok := p.methods[method.Origin]; ok {
		return fn, nil
	}
	best := own.function(own.file.DeclaredMethod(method))
	for _, m := range p.searchOrder(own) {
		if m != own {
			if _, ok := best.Entry(); ok {
				break
			}
			if !m.concerns("", best.QualifiedName) {
				continue
			}
		}
		fn, err := m.file.Method(ctx, method)
		if err != nil {
			return nil, err
		}
		if fn != nil && (m == own || fn.Callable()) {
			best = m.function(fn)
		}
	}
	if _, ok := best.Entry(); !ok && method.LinkageName == "" {
		p.nameStructor(best)
	}
	return remember(&p.methods, method.Origin, best), nil
}

// nameStructor finds the symbol of a constructor or destructor that clang
// declares with no linkage name, and a library with no debug information defines.
func (p *Program) nameStructor(fn *Function) {
	for _, m := range p.files {
		if s, ok := m.file.CompleteStructor(fn.described); ok {
			fn.LinkageName = s.Name
			return
		}
	}
}

// Static finds the definition of a static data member or, failing that, describes its declaration.
func (p *Program) Static(ctx context.Context, static *types.Static) (*Variable, error) {
	own := p.describing(static.Origin)
	if own == nil {
		return nil, errNotDescribed
	}
	declared := own.file.DeclaredStatic(static)
	scope, name := names.CutScope(declared.QualifiedName)
	found, err := p.LookupIn(ctx, nil, scope, name, WantVariable|WantSymbol)
	switch {
	case err != nil:
		return nil, err
	case found.Variable != nil && (found.Variable.described.Defined || !declared.Defined):
		return found.Variable, nil
	case found.Symbol != nil: // clang leaves the linkage name to the definition.
		declared.LinkageName = found.Symbol.Name
	}
	return own.variable(declared), nil
}

// Nested finds a type, an enumerator or a template parameter of a class from debug information, but not of its bases.
func (p *Program) Nested(class *types.Record, name string, want Want) Found {
	if m := p.describing(class.Origin); m != nil {
		return m.found(m.file.Nested(class, name, want))
	}
	return Found{}
}

// DynamicType returns the class whose virtual table vptr points into, or nil.
func (p *Program) DynamicType(vptr uint64) types.Type {
	if class, ok := p.classes[vptr]; ok {
		return class
	}
	// The address point of a table with no functions is its end.
	s, ok := p.SymbolAt(vptr - 1)
	if !ok || s.Module.Synthetic {
		return nil
	}
	name, ok := strings.CutPrefix(Demangle(s.Name, true), "vtable for ")
	if !ok {
		return remember(&p.classes, vptr, nil)
	}
	for _, m := range p.searchOrder(s.Module) {
		if class, err := m.classNamed(name); err != nil {
			return nil
		} else if class != nil {
			return remember(&p.classes, vptr, class)
		}
	}
	return remember(&p.classes, vptr, nil)
}

// classNamed finds the one class that a demangled name can mean.
func (m *Module) classNamed(demangled string) (types.Type, error) {
	ctx, name := m.program.ctx, "::"+demangled
	scope, last := names.CutScope(demangled)
	if _, function := names.CutScope(scope); strings.Contains(function, "(") && !strings.HasPrefix(function, "(") {
		name = last // The class is local to a function.
	}
	if !m.concerns("", name) {
		return nil, nil
	}
	matches, err := m.file.Search(ctx, name, WantTag)
	template, _, isInstance := strings.Cut(last, "<")
	switch {
	case len(matches) == 1:
		return matches[0].Tag, nil
	case len(matches) > 1 || err != nil || !isInstance:
		return nil, err
	}
	// An argument such as an enumerator has no common spelling, but the methods' linkage names have the vtable's.
	matches, err = m.file.Search(ctx, qualify(scope, template), WantTemplate)
	for _, found := range matches {
		if class := types.As[*types.Record](found.Instances[0]); class != nil && class.Body() != nil &&
			slices.ContainsFunc(class.Body().Methods, func(method types.Method) bool {
				return strings.HasPrefix(Demangle(method.LinkageName, false), demangled+"::")
			}) {
			return found.Instances[0], nil
		}
	}
	return nil, err
}

// DescribedType returns the type whose Go descriptor or Rust vtable is at addr, or nil.
func (p *Program) DescribedType(addr uint64) types.Type {
	if m := p.fileAt(addr); m != nil {
		return m.file.DescribedType(m.linked(addr))
	}
	return nil
}
