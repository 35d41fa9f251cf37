package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// This file turns the program's symbols into entities. Those last only for one text.

func (c *Checker) inProgram(n namespace, name string, w want) entity {
	if w == wantTag && !c.cxx {
		if t := c.program.Tag(name); t != nil {
			return t
		}
		return nil
	}
	if n == "" && w != wantTag {
		// These need no search, which could mean reading every library's debug information.
		if t := standardTypedef(name); t != nil {
			return t
		}
	}
	return c.fromSymbols(c.program.Lookup(string(n), name), name, w)
}

func (c *Checker) fromSymbols(symbols []*plugin.Symbol, name string, w want) entity {
	var set overloads
	template := instances{name: name}
	for _, s := range symbols {
		switch r, _ := s.Type.(*types.Record); {
		case s.Kind == plugin.Function && w == wantAny:
			if recordOf(s.Class) != nil {
				return c.lookupMember(recordOf(s.Class), name, w)
			}
			set.funcs = mergeFunctions(set.funcs, []*function{c.fromFunction(s)})
		case len(set.funcs) > 0:
		case s.Kind == plugin.Type && r != nil && r.TemplateName() == name && r.Name != name:
			template.types = append(template.types, r)
		default:
			if e := c.fromSymbol(s); w.accepts(e) {
				return e
			}
		}
	}
	switch {
	case len(set.funcs) > 0:
		if !c.cxx {
			set.funcs = set.funcs[:1]
		}
		return &set
	case len(template.types) > 0:
		return &template
	}
	return nil
}

func (c *Checker) fromSymbol(s *plugin.Symbol) entity {
	switch s.Kind {
	case plugin.Variable:
		v := &variable{name: s.Name, typ: s.Type}
		if v.typ == nil {
			v.typ = c.libraryType(s.Name)
		}
		if s.Link != "" {
			v.storage = external(s.Link, v.typ)
		}
		return v
	case plugin.Type:
		return s.Type
	case plugin.Enumerator:
		return &alias{x: integer(s.Type, s.Value)}
	case plugin.Namespace:
		return namespace(s.Name)
	}
	return nil
}

func (c *Checker) fromFunction(s *plugin.Symbol) *function {
	f := &function{typ: funcOf(s.Type), symbol: s, slot: -1}
	f.outer, f.name = split(s.Name)
	f.setTemplateArgs(s.TemplateArgs)
	// A library's debug information may describe only an assembly routine, or lack the code.
	if f.outer == "" && (f.typ == nil || f.typ.Unprototyped || s.Link == "") {
		if t := funcOf(c.libraryType(f.name)); t != nil && (f.typ == nil || c.program.HasLink(f.name)) {
			f.typ, f.loose = t, true
			if s.Link == "" {
				f.symbol = &plugin.Symbol{Link: f.name}
			}
		}
	}
	return f
}

// setTemplateArgs marks f as an instance if its name has template arguments, and cuts those off.
func (f *function) setTemplateArgs(args []types.TemplateArg) {
	if name, spelled := cutArgs(f.name); spelled != "" || len(args) > 0 {
		f.name, f.instance, f.templateArgs = name, true, fromTemplateArgs(args)
	}
}

// cutArgs parts a function's name from its template arguments.
func cutArgs(name string) (bare, args string) {
	if !strings.HasSuffix(name, ">") || strings.HasPrefix(name, "operator ") && !isAllocator(name) || name == "operator<=>" {
		return name, ""
	}
	depth := 0
	for i := len(name) - 1; i > 0; i-- {
		switch name[i] {
		case '>':
			depth++
		case '<':
			if depth--; depth == 0 {
				return strings.TrimSuffix(name[:i], " "), name[i:]
			}
		}
	}
	return name, ""
}

// withAuto replaces the result type that gcc gives the declaration of a method whose result is deduced.
func withAuto(t *types.Func) *types.Func {
	undeduced := *t
	undeduced.Result = mapType(t.Result, func(leaf types.Type) types.Type {
		if b, ok := leaf.(*types.Basic); ok && b.Name == "auto" {
			return autoType
		} else if ok && b.Name == "decltype(auto)" {
			return decltypeAuto
		}
		return leaf
	})
	if hasAuto(undeduced.Result) {
		return &undeduced
	}
	return t
}

func (c *Checker) fromMethod(class *types.Record, m *types.Method) *function {
	if f := c.methods[m]; f != nil {
		return f
	}
	f := &function{
		name: m.Name, typ: m.Type, class: class, method: m, slot: m.Slot,
		static: m.Static, virtual: m.Virtual, explicit: m.Explicit, deleted: m.Deleted,
	}
	f.setTemplateArgs(m.TemplateArgs)
	special := f.isDestructor() || f.isConstructor() && len(f.typ.Params) == 0 || (f.isConstructor() || f.name == "operator=") && copies(f)
	f.implicit = special && (m.Artificial || m.Defaulted)
	f.typ = withAuto(f.typ)
	made(&c.methods)[m] = f
	return f
}

// programSymbol returns where the program defines f, or nil if f is from the prompt.
func (c *Checker) programSymbol(f *function) *plugin.Symbol {
	if f.method != nil {
		return c.program.Method(f.class, f.method)
	}
	return f.symbol
}

// hasCode reports whether the program holds code for f.
func (c *Checker) hasCode(f *function) bool {
	s := c.programSymbol(f)
	return s != nil && s.Link != ""
}

func (c *Checker) fromStatic(class *types.Record, s *types.Static) entity {
	v := &variable{name: s.Name, typ: s.Type}
	if s.Constant != nil && isScalar(s.Type) {
		v.value = constant(types.Unqualified(s.Type), ir.LoadBits(s.Constant[:min(len(s.Constant), 16)]))
		return v
	}
	// clang gives no value to a constant that it never needed. At the prompt, an array must be the program's own.
	isTable := isArray(s.Type) && c.fn.source != nil
	if source := c.classSource(class); source != nil && (isScalar(s.Type) || isTable) && isConst(s.Type) {
		if e, ok := c.unusedAmong(source.Members, s.Name, c.classScope(class)).(*variable); ok {
			return e
		}
	}
	if symbol := c.program.Static(class, s); symbol != nil {
		return c.fromSymbol(symbol)
	}
	return v
}

// templateParam returns what an instance of the program has for a parameter, or nil.
func templateParam(args []types.TemplateArg, name string) entity {
	var found pack
	for _, arg := range args {
		if arg.Name == name && arg.Type != nil {
			found = append(found, fromTemplateArg(arg).entity())
		}
	}
	switch len(found) {
	case 0:
		return nil
	case 1:
		return found[0]
	}
	return found
}
