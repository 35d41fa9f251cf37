package check

import (
	"math"
	"strings"

	"github.com/dbg/dbg/expr/internal/macro"
	"github.com/dbg/dbg/expr/internal/outline"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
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

// limitMacro returns the value of a macro of limits.h or stdint.h, or nil.
func limitMacro(name string) typed.Expr {
	prefix, greatest := strings.CutSuffix(name, "_MAX")
	if !greatest {
		if prefix = strings.TrimSuffix(name, "_MIN"); prefix == name {
			return nil
		}
	}
	t, ok := map[string]types.Type{
		"SCHAR": types.SChar, "UCHAR": types.UChar, "SHRT": types.Short, "USHRT": types.UShort, "INT": types.Int, "UINT": types.UInt,
		"LONG": types.Long, "ULONG": types.ULong, "LLONG": types.LongLong, "ULLONG": types.ULongLong,
	}[prefix]
	if !ok {
		if t = standardTypedef(strings.ToLower(prefix) + "_t"); t == nil || prefix != strings.ToUpper(prefix) {
			return nil
		}
	}
	b := types.IntegerOf(t)
	n := int64(uint64(math.MaxUint64) >> (64 - 8*b.Size))
	if b.Signed {
		n = math.MaxInt64 >> (64 - 8*b.Size)
	}
	switch {
	case !greatest && !b.Signed:
		return nil
	case !greatest:
		n = -n - 1
	}
	if b.Size < 4 {
		b = types.Int
	}
	return integer(b, n)
}

// assertion expands assert, which abandons the evaluation where the program would abort.
func assertion(c *Checker, args []syntax.Expr) typed.Expr {
	if len(args) != 1 {
		c.errorf("'assert' takes one argument")
	}
	return require(c.condition(c.expr(args[0])), "an assertion failed")
}
