package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/program"
)

// This file finds names that are out of the frame's sight, for gdb's 'file.c'::x and function::x.

func (s *scope) InFile(file, name string) []*plugin.Symbol {
	isThere := func(p program.Position) bool { return strings.HasSuffix("/"+p.File, "/"+strings.TrimPrefix(file, "/")) }
	var found program.Found
	variables, _ := s.program.Globals(s.ctx, name)
	if i := slices.IndexFunc(variables, func(v *program.Variable) bool { return v.QualifiedName == name && isThere(v.Decl) }); i >= 0 {
		found.Variable = variables[i]
	}
	functions, _ := s.program.Functions(s.ctx, name)
	found.Functions = slices.DeleteFunc(functions, func(f *program.Function) bool { return f.QualifiedName != name || !isThere(f.Decl) })
	return s.symbols(name, found)
}

// maxCallers bounds the search of a stack for a call of a function.
const maxCallers = 10_000

func (s *scope) InFunction(function *plugin.Symbol, name string) (*plugin.Symbol, error) {
	var named []*program.Variable
	functions, _ := s.program.Functions(s.ctx, function.Name)
	for _, f := range functions {
		if entry, ok := f.Entry(); ok && s.linkFunction(f) == function.Link {
			scopes := s.program.ScopesAt(entry)
			named = slices.DeleteFunc(scopes[len(scopes)-1].AllVariables(), func(v *program.Variable) bool { return v.Name != name })
		}
	}
	if len(named) == 1 && named[0].Static {
		return s.variable(named[0]), nil
	}
	if len(named) == 0 && function.Link != "" {
		return nil, fmt.Errorf("'%s' has no variable named '%s'", function.Name, name)
	}
	s.transient = true
	for callers := 0; callers < maxCallers && s.frame != nil && !s.topLevel; callers++ {
		frame, err := s.frame.Thread.Frame(s.frame.Index + callers)
		if err != nil || frame == nil {
			break
		}
		if f := frame.Scope.Function; f == nil || f.QualifiedName != function.Name || f.Decl.File != function.File || f.Decl.Line != function.Line {
			continue
		}
		v := frame.Scope.Local(name, program.WantVariable).Variable
		if v == nil {
			return nil, fmt.Errorf("'%s' is not in scope where '%s' now is", name, function.Name)
		}
		link := s.names.link(name, referent{variable: v, callers: callers})
		return &plugin.Symbol{Name: name, Type: v.TypeIn(frame.Activation()), Link: link}, nil
	}
	return nil, fmt.Errorf("no frame from the selected one outward is running '%s'", function.Name)
}
