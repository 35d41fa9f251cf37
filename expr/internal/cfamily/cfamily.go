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
	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/ir"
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
	checked, err := parseAndCheck(checker, tokens, dialect, req.Mode)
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
		m := lower.Module{IR: &ir.Module{}, CanUnwind: func() bool { return req.Scope.HasLink("__gxx_personality_v0") }}
		for _, f := range checked.Funcs {
			m.Func(f)
		}
		for _, v := range checked.Vars {
			m.Var(v)
		}
		unit.Module = m.IR
	}
	return unit, nil
}

func parseAndCheck(checker *check.Checker, tokens []token.Token, dialect token.Dialect, mode plugin.Mode) (*check.Unit, error) {
	switch mode {
	case plugin.TopLevel:
		decls, err := parser.File(tokens, dialect, checker.Classify)
		if err != nil {
			return nil, err
		}
		return checker.TopLevel(decls)
	case plugin.Describe:
		if name, err := parser.TypeName(tokens, dialect, checker.Classify); err == nil {
			if unit, err := checker.TypeName(name); err == nil {
				return unit, nil
			}
		}
	}
	body, err := parser.Body(tokens, dialect, checker.Classify)
	if err != nil {
		return nil, err
	}
	return checker.Body(body)
}
