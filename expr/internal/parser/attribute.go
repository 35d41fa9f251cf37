package parser

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

func (p *parser) atAttribute() bool {
	word := p.keyword()
	return word == "__attribute__" || word == "alignas" || p.at(token.LBracket) && p.peek(1).Kind == token.LBracket
}

// attributes appends any attributes that are here to attrs.
func (p *parser) attributes(attrs []syntax.Attribute) []syntax.Attribute {
	for p.atAttribute() {
		pos := p.tok.Pos
		switch {
		case p.acceptKeyword("alignas"):
			x, t := p.enclosedExpressionOrType()
			if t != nil {
				x = &syntax.Alignof{Pos: pos, Type: t}
			}
			attrs = append(attrs, syntax.Attribute{Pos: pos, Name: "aligned", Args: []syntax.Expr{x}})
		case p.acceptKeyword("__attribute__"):
			attrs = p.attributeList(attrs, token.LParen, token.RParen)
		default:
			attrs = p.attributeList(attrs, token.LBracket, token.RBracket)
		}
	}
	return attrs
}

func (p *parser) attributeList(attrs []syntax.Attribute, open, close token.Kind) []syntax.Attribute {
	p.expect(open)
	p.expect(open)
	for !p.accept(close) {
		if p.accept(token.Comma) {
			continue
		}
		if p.peek(1).Kind == token.Scope {
			p.seek(p.index + 2)
		}
		if !p.at(token.Ident) && !p.at(token.Keyword) {
			p.expected("an attribute")
		}
		a := syntax.Attribute{Pos: p.tok.Pos, Name: strings.Trim(p.tok.Text, "_")}
		if p.next(); p.at(token.LParen) {
			switch a.Name {
			case "aligned", "mode", "vector_size", "cleanup", "alias":
				a.Args = p.arguments()
			default:
				p.skipBrackets()
			}
		}
		attrs = append(attrs, a)
	}
	p.expect(close)
	return attrs
}
