package check

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
)

//go:embed algorithms.txt
var algorithms string

// algorithm returns the templates of that name, or nil.
func (c *Checker) algorithm(name string) entity {
	_, text, ok := strings.Cut(algorithms, "\n\n// "+name+"\n")
	if !ok {
		return nil
	}
	if text, _, _ = strings.Cut(text, "\n\n"); name != "swap" && strings.Contains(text, "swap(") {
		c.algorithm("swap")
	}
	if c.algorithms == nil {
		c.algorithms = &scope{kind: inQuote}
	}
	if c.algorithms.names[name] == nil {
		unknown := func(*syntax.Name) syntax.NameKind { return syntax.UnknownName }
		decls, err := parser.File(token.Scan(&token.File{Name: "<algorithm>", Text: text}, token.CXX), token.CXX, unknown)
		if err != nil {
			panic(fmt.Sprintf("bad algorithm: %v", err))
		}
		c.within(c.algorithms, func() {
			for _, d := range decls {
				c.decl(d)
			}
		})
	}
	return c.algorithms.names[name]
}

// isAlgorithm reports whether e is what algorithm has returned.
func (c *Checker) isAlgorithm(e entity) bool {
	set, ok := e.(*overloads)
	return ok && set.funcs[0].home != nil && set.funcs[0].home == c.algorithms
}

func (c *Checker) callAlgorithm(name string, args ...typed.Expr) typed.Expr {
	return c.call(c.entityExpr(c.algorithm(name), &syntax.Name{Pos: c.pos, Ident: name}, nil), args)
}
