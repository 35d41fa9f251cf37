// Package cfamily is the language plugin for C and C++. It joins the stages:
// preprocessor, parser, type checker and lowering.
//
// One Language serves both dialects, so that what is defined in a C frame can be
// used in a C++ one. It belongs to one goroutine at a time.
package cfamily

import (
	"context"

	"github.com/dbg/dbg/expr/internal/check"
	"github.com/dbg/dbg/expr/internal/lower"
	"github.com/dbg/dbg/expr/internal/macro"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/token"
)

type language struct {
	session check.Session
	macros  *macro.Table
}

// New returns the plugin, with nothing defined yet.
func New() plugin.Language { return &language{macros: macro.NewTable()} }

func (l *language) Compile(ctx context.Context, req *plugin.Request) (*plugin.Unit, error) {
	dialect := token.C
	if req.Dialect == "c++" {
		dialect = token.CXX
	}
	t, err := l.check(ctx, req, dialect, req.Scope)
	if err != nil && t.checker != nil {
		// Without -g3, only the source has the program's macros. It is not read for a text that can do without.
		if scope := t.checker.SourceMacros(t.tokens); scope != nil {
			t, err = l.check(ctx, req, dialect, scope)
		}
	}
	if err != nil {
		return nil, err
	}
	checker, checked := t.checker, t.checked

	unit := &plugin.Unit{Result: checked.Result}
	if req.Mode == plugin.Describe {
		return unit, nil
	}
	if req.Mode == plugin.TopLevel || checker.Defines() {
		unit.Commit = func() {
			checker.Commit()
			l.macros = t.macros
		}
	}
	if len(checked.Funcs)+len(checked.Vars) > 0 {
		canUnwind := func() bool { return req.Scope.HasLink("__gxx_personality_v0") }
		if unit.Module, err = lower.Module(lower.Unit{Funcs: checked.Funcs, Vars: checked.Vars, CanUnwind: canUnwind}); err != nil {
			return nil, err
		}
	}
	return unit, nil
}

// A text is what the stages before lowering have made, as far as they got.
type text struct {
	macros  *macro.Table
	tokens  []token.Token
	checker *check.Checker
	checked *check.Unit
}

// check takes the text of req through those stages, with the macros of a scope.
func (l *language) check(ctx context.Context, req *plugin.Request, dialect token.Dialect, macroScope plugin.Scope) (t text, err error) {
	if t.macros = l.macros; req.Mode == plugin.TopLevel {
		t.macros = l.macros.Clone()
	}
	expansion := *req
	expansion.Scope = macroScope
	if t.tokens, err = macro.Expand(ctx, &token.File{Name: req.File, Text: req.Text}, dialect, &expansion, t.macros); err != nil {
		return t, err
	}
	t.checker = check.New(ctx, &l.session, req, dialect)
	t.checked, err = t.checker.Check(t.tokens)
	return t, err
}
