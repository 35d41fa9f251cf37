package parser

import (
	"errors"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// ErrNoDefinition means that the function is at most declared on the line.
var ErrNoDefinition = errors.New("no definition starts on the line")

// FunctionAt parses the definition of a function from its name on. tokens
// start at the line that debug information gives, and name is the function's
// own, with no qualifier or template arguments. The result has no Specifiers,
// since the debug information has the result type.
func FunctionAt(tokens []token.Token, dialect token.Dialect, line int, name string, classify Classify) (def *syntax.FuncDef, err error) {
	p := newParser(tokens, dialect, classify)
	defer p.recover(&err)
	p.start()
	for ; !p.at(token.EOF); p.next() {
		if p.tok.Pos.Line() > line {
			break
		}
		if found := p.definitionOf(name); found != nil {
			if def != nil {
				p.failAt(found.Declarator.Pos, "'%s' is defined twice on this line", name)
			}
			def = found
			p.seek(p.index - 1)
		}
	}
	if def == nil {
		return nil, ErrNoDefinition
	}
	return def, nil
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
