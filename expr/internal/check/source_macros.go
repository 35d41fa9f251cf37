package check

import (
	"github.com/dbg/dbg/expr/internal/macro"
	"github.com/dbg/dbg/expr/internal/outline"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/token"
)

// This file supplies the macros that the program's source uses. Debug information has them only under -g3.

// sourceScope adds the macros that are plain to see at a line of a file.
type sourceScope struct {
	plugin.Scope
	files []*outline.File // that file, and then its own headers
	line  int
}

// Macro trusts a definition only if no other directive names the macro.
func (s sourceScope) Macro(name string) (plugin.Macro, bool) {
	if m, ok := s.Scope.Macro(name); ok {
		return m, true
	}
	var found *outline.Macro
	for i, f := range s.files {
		switch m := f.Macros[name]; {
		case m == nil:
		case found != nil || m.Doubtful || i == 0 && m.Line > s.line:
			return plugin.Macro{}, false
		default:
			found = m
		}
	}
	if found == nil {
		return plugin.Macro{}, false
	}
	return found.Macro, true
}

// preprocess returns the tokens of the declaration that starts on a line of one of the program's files.
func (c *Checker) preprocess(file *token.File, line int) ([]token.Token, error) {
	return macro.Source(c.ctx, file, line, sourceScope{c.program, c.outlinesNear(file.Name), line})
}

// SourceMacros returns a scope that has the macros of the frame's source too, or nil if the tokens name none of those.
func (c *Checker) SourceMacros(tokens []token.Token) plugin.Scope {
	f := c.program.Context().Function
	if f == nil || c.request.File != "" || c.exhausted != nil {
		return nil
	}
	s := sourceScope{c.program, c.outlinesNear(f.File), f.Line}
	for _, t := range tokens {
		if t.Kind != token.Ident || t.Painted {
			continue
		}
		if _, ok := s.Macro(t.Text); ok {
			return s
		}
	}
	return nil
}
