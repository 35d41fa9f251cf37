package check

import (
	"fmt"
	"sync"

	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// operandsOf names what a quotation refers to. Each is an int64, a type, an
// expression that may be evaluated many times, or a function that expands a call.
// The names of types are single capital letters.
type operandsOf map[string]any

// quotations holds the parsed text of each quotation.
var quotations sync.Map

// quote checks C statements that are part of the checker itself, in place, and
// returns the value of the last. Library algorithms read better so than as trees.
func (c *Checker) quote(text string, operands operandsOf) typed.Expr {
	block, ok := quotations.Load(text)
	if !ok {
		parsed, err := parser.Body(token.Scan(&token.File{Text: text}, token.C), token.C, classifyQuoted)
		if err != nil {
			panic(fmt.Sprintf("bad quotation: %v", err))
		}
		block, _ = quotations.LoadOrStore(text, parsed)
	}
	s := &scope{kind: inQuote, table: table{names: make(map[string]entity, len(operands))}}
	outside := c.position
	for name, operand := range operands {
		switch operand := operand.(type) {
		case int64:
			s.names[name] = &alias{x: integer(types.Long, operand)}
		case typed.Expr:
			s.names[name] = &alias{x: operand}
		case func(...typed.Expr) typed.Expr:
			s.names[name] = intrinsic(func(c *Checker, args []typed.Expr) typed.Expr {
				inside := c.position
				c.position = outside
				result := operand(args...)
				c.position = inside
				return result
			})
		default:
			s.names[name] = operand
		}
	}
	c.scope, c.cxx = s, false
	result := c.stmtExpr(block.(*syntax.Block))
	c.position = outside
	return result
}

func classifyQuoted(n *syntax.Name) syntax.NameKind {
	if len(n.Ident) == 1 && 'A' <= n.Ident[0] && n.Ident[0] <= 'Z' {
		return syntax.TypeNameKind
	}
	return syntax.ValueName
}
