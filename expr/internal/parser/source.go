package parser

import (
	"errors"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// ErrNoDefinition means that the function is at most declared on the line.
var ErrNoDefinition = errors.New("no definition starts on the line")

// FunctionsAt parses the definitions of a function and its overloads on one line, from their names on.
// tokens start at the line that debug information gives, and name is the function's
// own, with no qualifier or template arguments. The results have no Specifiers,
// since the debug information has the result type.
func FunctionsAt(tokens []token.Token, dialect token.Dialect, line int, name string, classify Classify) (defs []*syntax.FuncDef, err error) {
	p := newParser(tokens, dialect, classify)
	defer p.recover(&err)
	for p.start(); !p.at(token.EOF) && p.tok.Pos.Line() <= line; p.next() {
		if found := p.definitionOf(name); found != nil {
			defs = append(defs, found)
			p.seek(p.index - 1)
		}
	}
	if defs == nil {
		return nil, ErrNoDefinition
	}
	return defs, nil
}

// LambdaAt parses the lambda that starts on a line. It returns nil unless there is exactly one, counting those within others.
func LambdaAt(tokens []token.Token, line int, classify Classify) *syntax.Lambda {
	var found *syntax.Lambda
	p, count := newParser(tokens, token.CXX, classify), 0
	defer p.recover(new(error))
	for p.start(); !p.at(token.EOF) && p.tok.Pos.Line() <= line; p.next() {
		if p.at(token.LBracket) {
			p.attempt(func() bool {
				found, _ = p.lambda().(*syntax.Lambda)
				count++
				return false
			})
		}
	}
	if count != 1 {
		return nil
	}
	return found
}

// definitionOf parses the function called name if its definition is here, or returns nil.
func (p *parser) definitionOf(name string) *syntax.FuncDef {
	def := &syntax.FuncDef{Specifiers: syntax.Specifiers{Pos: p.tok.Pos}, Declarator: syntax.Declarator{Pos: p.tok.Pos}}
	if p.tok.Text != name && !p.at(token.Tilde) && p.keyword() != "operator" || !p.attempt(func() bool {
		n := p.name(typeName)
		def.Declarator.Name = n
		isConversion := n.Conversion != nil && strings.HasPrefix(name, "operator ")
		if n.Ident != name && !isConversion || !p.at(token.LParen) {
			return false
		}
		f := p.parameters()
		// Macros that stand for noexcept or an attribute are unknown without -g3.
		for p.functionTail(f); p.at(token.Ident) && p.tok.Text == strings.ToUpper(p.tok.Text); p.functionTail(&syntax.Func{}) {
			if p.next(); p.at(token.LParen) {
				p.skipBrackets()
			}
		}
		def.Declarator.Derived = []syntax.Derived{f}
		return p.atDefinition(f)
	}) {
		return nil
	}
	return p.definition(def, atTopLevel)
}
