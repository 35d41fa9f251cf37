package parser

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// initializerClause parses an assignment expression or a braced list.
func (p *parser) initializerClause() syntax.Expr {
	if p.at(token.LBrace) && !p.atTypeInBraces() {
		return p.initList()
	}
	return p.assignment()
}

func (p *parser) initList() *syntax.InitList {
	p.enter()
	defer p.leave()
	list := &syntax.InitList{Pos: p.tok.Pos}
	outer := p.open(token.LBrace)
	for !p.at(token.RBrace) {
		var item syntax.InitItem
		switch {
		case p.at(token.Ident) && p.peek(1).Kind == token.Colon: // GNU's old spelling, field: value
			item.Designators = []syntax.Designator{{Pos: p.tok.Pos, Field: p.tok.Text}}
			p.seek(p.index + 2)
		case p.at(token.Dot), p.at(token.LBracket) && !p.atLambda():
			item.Designators = p.designators(nil)
			p.accept(token.Assign)
		}
		item.Value = p.maybeExpanded(p.initializerClause())
		list.Items = append(list.Items, item)
		if !p.accept(token.Comma) {
			break
		}
	}
	p.close(token.RBrace, outer)
	return list
}

// atLambda tells a lambda from an array designator.
func (p *parser) atLambda() bool {
	if !p.cxx {
		return false
	}
	after := p.peek(p.closer(p.index) - p.index + 1).Kind
	return after == token.LParen || after == token.LBrace
}

func (p *parser) designators(path []syntax.Designator) []syntax.Designator {
	for {
		d := syntax.Designator{Pos: p.tok.Pos}
		switch {
		case p.accept(token.Dot):
			d.Field = p.identifier()
		case p.accept(token.LBracket):
			if d.Index = p.conditional(); p.accept(token.Ellipsis) {
				d.Last = p.conditional()
			}
			p.expect(token.RBracket)
		default:
			return path
		}
		path = append(path, d)
	}
}
