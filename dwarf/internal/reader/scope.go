package reader

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/macro"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/types"
)

// A Scope is one source-level frame at an address: a function or an inlined call.
type Scope struct {
	Function *Function
	Inlined  bool
	Position Position // the address's line in the innermost scope, and that of the inlined call in the others

	inner, call *block
	source      *unit // that of home, once asked for
}

// ScopesAt returns the inlined calls at pc, innermost first, then the function that holds them.
func (f *File) ScopesAt(pc Addr) (scopes []*Scope) {
	u := f.unitAt(pc)
	if u == nil {
		return nil
	}
	line, _ := f.LineAt(pc)
	pos := line.Position
	for inner := u.blockAt(pc); inner != nil; {
		call := inner.call()
		scopes = append(scopes, &Scope{Function: call.function, Inlined: call.parent != nil, Position: pos, inner: inner, call: call})
		inner, pos = call.parent, call.callPosition()
	}
	return scopes
}

// Entry is the first address executed in the function or inlined call.
func (s *Scope) Entry() Addr { return s.call.start }

// Ranges lists the code of the function or inlined call.
func (s *Scope) Ranges() []Range { return s.call.ranges }

// Same reports whether both scopes are in the same function and the same inlined call.
func (s *Scope) Same(t *Scope) bool { return s.call == t.call }

// blocks lists the scope's blocks, innermost first.
func (s *Scope) blocks() (list []*block) {
	for b := s.inner; b != s.call.parent; b = b.parent {
		list = append(list, b.expand())
	}
	return list
}

// Variables lists the parameters, then the locals in scope, outermost block first.
func (s *Scope) Variables() (list []*Variable) {
	for _, b := range slices.Backward(s.blocks()) {
		list = append(list, b.variables...)
	}
	if s.Function.Language == types.LangGo {
		// Its blocks are coarse, and list variables by their place in the frame. ~r0 and .dict are the compiler's.
		list = slices.DeleteFunc(list, func(v *Variable) bool { return s.precedes(v) || strings.IndexAny(v.Name, "~.#") == 0 })
		slices.SortStableFunc(list, func(a, b *Variable) int { return cmp.Compare(a.Decl().Line, b.Decl().Line) })
	}
	return parametersFirst(list)
}

// AllVariables lists the parameters, then the locals of every block.
func (s *Scope) AllVariables() (list []*Variable) {
	for todo := []*block{s.call}; len(todo) > 0; {
		b := todo[len(todo)-1].expand()
		todo = todo[:len(todo)-1]
		list = append(list, b.variables...)
		for _, c := range slices.Backward(b.children) {
			if c.function == nil {
				todo = append(todo, c)
			}
		}
	}
	return parametersFirst(list)
}

// parametersFirst also drops the locals with no name, which hold array bounds and the like.
func parametersFirst(list []*Variable) []*Variable {
	var params, locals []*Variable
	for _, v := range list {
		if v.Parameter {
			params = append(params, v)
		} else if v.Name != "" {
			locals = append(locals, v)
		}
	}
	return append(params, locals...)
}

// home returns the unit of the scope's source. After link-time optimization that is not the unit of its code.
func (s *Scope) home() *die.Unit {
	for _, e := range slices.Backward(origins(s.Function.entry)) {
		if !e.Unit.IsType() && e.Unit.Root().Tag() == dwarf.TagCompileUnit {
			return e.Unit
		}
	}
	return s.call.entry.Unit
}

// Globals lists the global and static variables that the scope's unit defines.
func (s *Scope) Globals() (list []*Variable) {
	f := s.call.file
	for w := s.call.entry.Unit.Root().Walk(); w.Next(); {
		if e := w.Entry; e.Tag() == dwarf.TagVariable && !e.Has(dwarf.AttrDeclaration) && e.Name() != "" {
			list = append(list, f.global(e))
		}
		if w.Entry.Tag() != dwarf.TagNamespace {
			w.SkipChildren()
		}
	}
	return list
}

// Enclosing lists the qualified names of the classes and namespaces around the function, innermost first.
func (s *Scope) Enclosing() (list []string) {
	for p := s.call.file.pathOf(s.Function.entry).outsideFunctions(); p != nil; p = p.parent {
		list = append(list, p.text)
	}
	return list
}

// Local finds a name among the function's blocks, innermost first, then among its template parameters.
func (s *Scope) Local(name string, want debuginfo.Want) (found Found) {
	f := s.call.file
	var early *Variable // in the block's range of addresses, but not yet declared
	for b := s.inner; b != s.call.parent; b = b.parent {
		for _, v := range b.expand().variables {
			switch {
			case v.Name != name || want&debuginfo.WantVariable == 0:
			case s.precedes(v):
				early = cmp.Or(early, v)
			default: // A function's own locals follow its parameters, and hide them.
				found.Variable = v
			}
		}
		for _, e := range b.declared {
			f.collect(&found, e, name, want)
		}
		if !found.Empty() {
			return found
		}
	}
	if found.Variable = early; early == nil && s.Function.Language == types.LangCXX && strings.Contains(s.Function.Name, "<") {
		found.addTemplateArg(s.Function.TemplateArgs(), name, want)
	}
	return found
}

// precedes reports whether the scope's line is above a local's declaration.
func (s *Scope) precedes(v *Variable) bool {
	decl := v.Decl()
	return !v.Parameter && s.Position.Line != 0 && s.Position.Line < decl.Line && sameFile(s.Position.File, decl.File)
}

// Macro returns the definition in force at the scope's line.
func (s *Scope) Macro(name string) (debuginfo.Macro, bool) {
	if s.source == nil {
		s.source = s.call.file.unit(s.home())
	}
	u := s.source
	if u.macros == nil {
		var err error
		if u.macros, err = macro.Read(u.die.Full()); err != nil {
			u.file.warnings.add(fmt.Sprintf("the macros of %s are not available: %v", u.die.Full().Root().Name(), err))
		}
	}
	text, ok := u.macros.Lookup(name, uint64(s.Position.Line), func(n uint64) bool { return sameFile(u.lineProgram().File(n), s.Position.File) })
	if !ok {
		return debuginfo.Macro{}, false
	}
	m := debuginfo.Macro{Name: name}
	rest := strings.Clone(text[len(name):])
	if rest, m.Function = strings.CutPrefix(rest, "("); m.Function {
		var params string
		params, rest, _ = strings.Cut(rest, ")")
		m.Params = strings.FieldsFunc(params, func(r rune) bool { return r == ',' || r == ' ' })
	}
	m.Body = strings.TrimSpace(rest)
	return m, true
}
