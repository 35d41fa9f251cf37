package expr

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
)

// A scope answers a language's questions during one compilation.
type scope struct {
	*Evaluator
	place
	ctx      context.Context
	cxx      bool
	topLevel bool // the frame's own variables and registers are out of reach

	declared map[string]*variable // by this text
	// transient is set once a type has been given out that holds only in this very frame.
	transient bool
}

// A query is a lookup, as a key for its answer.
type query struct {
	where           *program.Scope
	want            program.Want // 0 for a local variable
	qualifier, name string
}

// cached answers a query once for each state of the program's modules.
func (s *scope) cached(q query, find func() []*plugin.Symbol) []*plugin.Symbol {
	symbols, ok := s.names.answers[q]
	if !ok {
		if symbols = find(); s.ctx.Err() == nil {
			s.names.answers[q] = symbols
		}
	}
	return symbols
}

func (s *scope) Local(name string) *plugin.Symbol {
	if strings.HasPrefix(name, "$") {
		return s.debuggerVariable(name)
	}
	if s.where == nil || s.topLevel {
		return nil
	}
	found := s.cached(query{where: s.where, name: name}, func() []*plugin.Symbol {
		return s.symbols(name, s.where.Local(name, program.WantVariable))
	})
	if len(found) == 0 {
		return nil
	}
	if !hasRunTimeSize(found[0].Type) {
		return found[0]
	}
	sized := *found[0]
	if s.transient = true; s.frame != nil {
		sized.Type = s.names.referents[sized.Link].variable.TypeIn(s.frame.Activation())
	}
	return &sized
}

// hasRunTimeSize reports whether t is, or leads to, a variable-length array.
func hasRunTimeSize(t types.Type) bool {
	for range types.MaxDepth {
		switch u := types.Underlying(t).(type) {
		case *types.Pointer:
			t = u.Elem
		case *types.Reference:
			t = u.Elem
		case *types.Array:
			if u.Bound != nil {
				return true
			}
			t = u.Elem
		default:
			return false
		}
	}
	return false
}

func (s *scope) Lookup(qualifier, name string) []*plugin.Symbol {
	want := program.WantOrdinary
	if s.cxx {
		want = program.WantAny
	}
	if strings.HasPrefix(name, "operator") && s.cxx {
		// With no type an operator cannot be chosen, and its symbols are costly to search for.
		want &^= program.WantSymbol
	}
	return s.lookup(query{s.where, want, qualifier, name})
}

func (s *scope) Tag(name string) types.Type {
	qualifier := ""
	if i := strings.LastIndex(name, "::"); i >= 0 && !strings.Contains(name, "<") {
		qualifier, name = name[:i], name[i+2:]
	}
	if found := s.lookup(query{s.where, program.WantTag, qualifier, name}); len(found) > 0 {
		return found[0].Type
	}
	return nil
}

func (s *scope) lookup(q query) []*plugin.Symbol {
	return s.cached(q, func() []*plugin.Symbol {
		if q.qualifier != "" {
			found, _ := s.program.LookupIn(s.ctx, s.where, q.qualifier, q.name, q.want) // compile reports an interruption
			return s.symbols(q.qualifier+"::"+q.name, found)
		}
		if s.where != nil {
			if found := s.where.Local(q.name, q.want&^program.WantVariable); !found.Empty() {
				return s.symbols(q.name, found)
			}
		}
		if q.name == "errno" && q.want&program.WantVariable != 0 && s.HasLink("__errno_location") {
			return []*plugin.Symbol{{Name: q.name, Type: types.Int, Link: errnoLink}}
		}
		found, _ := s.program.LookupIn(s.ctx, s.where, "", q.name, q.want)
		symbols := s.symbols(q.name, found)
		for _, symbol := range symbols {
			symbol.Foreign = s.where != nil && found.Module != s.where.Module
		}
		return symbols
	})
}

func (s *scope) Nested(class *types.Record, name string) []*plugin.Symbol {
	return s.symbols(class.QualifiedName()+"::"+name, s.program.Nested(class, name, program.WantAny))
}

func (s *scope) Method(class *types.Record, m *types.Method) *plugin.Symbol {
	if f, _ := s.program.Method(s.ctx, m); f != nil {
		symbol := s.function(f)
		if symbol.Class = class; symbol.Type == nil {
			symbol.Type = m.Type
		}
		return symbol
	}
	return &plugin.Symbol{
		Kind: plugin.Function, Name: class.QualifiedName() + "::" + m.Name, Type: m.Type,
		Class: class, TemplateArgs: m.TemplateArgs, File: m.Decl.File, Line: m.Decl.Line,
	}
}

func (s *scope) Static(class *types.Record, member *types.Static) *plugin.Symbol {
	if v, _ := s.program.Static(s.ctx, member); v != nil {
		return s.variable(v)
	}
	return &plugin.Symbol{Name: class.QualifiedName() + "::" + member.Name, Type: member.Type}
}

// symbols puts what a lookup found in the language's terms, ordinary names before tags.
func (s *scope) symbols(name string, found program.Found) []*plugin.Symbol {
	var symbols []*plugin.Symbol
	if found.Variable != nil {
		symbols = append(symbols, s.variable(found.Variable))
	}
	for _, f := range found.Functions {
		symbols = append(symbols, s.function(f))
	}
	if c := found.Enumerator; c != nil {
		symbols = append(symbols, &plugin.Symbol{Kind: plugin.Enumerator, Name: name, Type: c.Type, Value: c.Value})
	}
	if elf := found.Symbol; elf != nil && len(symbols) == 0 {
		symbol := &plugin.Symbol{Kind: plugin.Function, Name: name, Link: s.linkSymbol(*elf)}
		if elf.Kind == program.SymbolData || elf.Kind == program.SymbolTLS {
			symbol.Kind = plugin.Variable
		}
		symbols = append(symbols, symbol)
	}
	for _, t := range []types.Type{found.Typedef, found.Tag} {
		if t != nil {
			symbols = append(symbols, &plugin.Symbol{Kind: plugin.Type, Name: name, Type: t})
		}
	}
	for _, t := range found.Instances {
		symbols = append(symbols, &plugin.Symbol{Kind: plugin.Type, Name: t.String(), Type: t})
	}
	if found.Namespace != "" {
		symbols = append(symbols, &plugin.Symbol{Kind: plugin.Namespace, Name: found.Namespace})
	}
	return symbols
}

func (s *scope) variable(v *program.Variable) *plugin.Symbol {
	return &plugin.Symbol{Name: v.QualifiedName, Type: v.Type(), Link: s.linkVariable(v)}
}

func (s *scope) function(f *program.Function) *plugin.Symbol {
	symbol := &plugin.Symbol{
		Kind: plugin.Function, Name: f.QualifiedName, Link: s.linkFunction(f),
		Class: f.Class(), TemplateArgs: f.TemplateArgs(), File: f.Decl.File, Line: f.Decl.Line,
	}
	if t := f.Type(); t != nil {
		symbol.Type = t
	}
	return symbol
}

func (s *scope) Context() plugin.Context {
	if s.where == nil || s.where.Function == nil {
		return plugin.Context{}
	}
	function := s.cached(query{where: s.where}, func() []*plugin.Symbol { return []*plugin.Symbol{s.function(s.where.Function)} })
	return plugin.Context{Function: function[0], Namespace: s.where.Namespace()}
}

func (s *scope) Usings() (names []string) {
	if s.where == nil {
		return nil
	}
	for _, symbol := range s.cached(query{where: s.where, want: program.WantNamespace}, func() (all []*plugin.Symbol) {
		for _, name := range s.where.Usings() {
			all = append(all, &plugin.Symbol{Kind: plugin.Namespace, Name: name})
		}
		return all
	}) {
		names = append(names, symbol.Name)
	}
	return names
}

func (s *scope) HasLink(name string) bool {
	if s.definitions.exported[name] != nil {
		return true
	}
	_, ok := s.program.Symbol(name)
	return ok
}

func (s *scope) Macro(name string) (plugin.Macro, bool) {
	if s.where == nil {
		return plugin.Macro{}, false
	}
	m, ok := s.where.Macro(name)
	return plugin.Macro{Function: m.Function, Params: m.Params, Body: m.Body}, ok
}

func (s *scope) Suggest(name string) string {
	if strings.HasPrefix(name, "$") {
		return ""
	}
	return s.program.Suggest(s.ctx, s.where, name, program.WantAny&^program.WantSymbol)
}

func (s *scope) Source(file string) (string, error) {
	path := s.program.SourcePath(file)
	if text, ok := s.names.sources[path]; ok {
		return text, nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("its source file, %s, is missing", path)
	}
	built := s.program.Main()
	if s.where != nil && s.where.Module != nil && !s.where.Module.Synthetic {
		built = s.where.Module
	}
	if built != nil {
		if binary, err := os.Stat(built.Path); err == nil && info.ModTime().After(binary.ModTime()) {
			return "", fmt.Errorf("its source file, %s, has changed since %s was built", path, built.Name)
		}
	}
	text, err := textio.ReadFile(path, textio.MaxSource)
	if err != nil {
		return "", err
	}
	if s.names.sources == nil {
		s.names.sources = map[string]string{}
	}
	s.names.sources[path] = text
	return text, nil
}
