package check

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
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

func (c *Checker) stdExtreme(greatest bool, explicit []templateArg, args []typed.Expr) typed.Expr {
	t := args[0].Type()
	if len(explicit) == 1 && explicit[0].value == nil {
		t = explicit[0].typ
	} else if !same(t, args[1].Type()) {
		c.errorf("the arguments have different types ('%s' and '%s')", t, args[1].Type())
	}
	var l lets
	for i, x := range args {
		if isScalar(t) || !same(x.Type(), t) {
			x = c.convert(x, types.Unqualified(t))
		}
		if args[i] = l.bind(x); !isScalar(t) {
			args[i] = view(c.shareObject(&l, x), types.Qualify(t, types.Const), typed.LValue)
		}
	}
	relation := token.Less
	if greatest {
		relation = token.Greater
	}
	return l.in(choose(c.relateObjects(relation, args[1], args[0]), args[1], args[0]))
}

// soleList returns the one argument if it is a braced list that is not empty, else nil.
func soleList(args []typed.Expr) *braces {
	if len(args) == 1 {
		if list, ok := args[0].(*braces); ok && len(list.items) > 0 {
			return list
		}
	}
	return nil
}

func (c *Checker) extremeOfList(greatest bool, explicit []templateArg, list *braces) typed.Expr {
	result := c.resolve(list.items[0].value)
	for _, item := range list.items[1:] {
		result = c.stdExtreme(greatest, explicit, []typed.Expr{result, c.resolve(item.value)})
	}
	return c.rvalue(result)
}
