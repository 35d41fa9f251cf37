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
	macros := l.macros
	if req.Mode == plugin.TopLevel {
		macros = macros.Clone()
	}
	tokens, err := macro.Expand(ctx, &token.File{Name: req.File, Text: req.Text}, dialect, req, macros)
	if err != nil {
		return nil, err
	}
	checker := check.New(ctx, &l.session, req, dialect)
	checked, err := checker.Check(tokens)
	if err != nil {
		return nil, err
	}

	unit := &plugin.Unit{Result: checked.Result}
	if req.Mode == plugin.Describe {
		return unit, nil
	}
	if req.Mode == plugin.TopLevel || checker.Defines() {
		unit.Commit = func() {
			checker.Commit()
			l.macros = macros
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
