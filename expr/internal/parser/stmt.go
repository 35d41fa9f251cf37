package parser

import (
	"fmt"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// A localLabel is a label declared with __label__, and the name that makes it unique.
type localLabel struct{ name, unique string }

func (p *parser) block() *syntax.Block {
	defer p.names.release(p.names.mark())
	b, labels := &syntax.Block{Pos: p.tok.Pos}, len(p.labels)
	outer := p.open(token.LBrace)
	for !p.at(token.RBrace) && !p.at(token.EOF) {
		if word := p.keyword(); word == "case" || word == "default" {
			b.Stmts = append(b.Stmts, p.caseLabel()) // A long row of labels then needs no nesting.
		} else {
			b.Stmts = append(b.Stmts, p.statement())
		}
	}
	p.close(token.RBrace, outer)
	p.labels = p.labels[:labels]
	return b
}

func (p *parser) label() string {
	name := p.identifier()
	p.spend(len(p.labels) / 8)
	for i := len(p.labels) - 1; i >= 0; i-- {
		if p.labels[i].name == name {
			return p.labels[i].unique
		}
	}
	return name
}

func (p *parser) statement() syntax.Stmt {
	p.enter()
	defer p.leave()
	if at := p.cursor; p.attributes(nil) != nil && p.startsType() {
		p.cursor = at // they belong to the declaration
	}
	switch pos := p.tok.Pos; {
	case p.at(token.LBrace) && !p.atTypeInBraces():
		return p.block()
	case p.at(token.Ident) && p.peek(1).Kind == token.Colon:
		label := p.label()
		p.next()
		return &syntax.Labeled{Pos: pos, Label: label, Body: p.labeledBody()}
	case p.at(token.Keyword):
		if s := p.keywordStatement(); s != nil {
			return s
		}
	}
	return p.simpleStatement()
}

// simpleStatement parses a declaration, an expression or nothing, and its semicolon.
func (p *parser) simpleStatement() syntax.Stmt {
	pos := p.tok.Pos
	switch {
	case p.accept(token.Semicolon):
		return &syntax.Empty{Pos: pos}
	case p.atAttribute() || p.startsTypeAlone(false):
		return p.declaration(inBlock)
	}
	s := &syntax.ExprStmt{Pos: pos, X: p.expression()}
	p.terminator()
	return s
}

func (p *parser) labeledBody() syntax.Stmt {
	if p.at(token.RBrace) || p.at(token.EOF) {
		return &syntax.Empty{Pos: p.tok.Pos}
	}
	return p.statement()
}

// keywordStatement parses a statement that its first keyword identifies, or returns nil.
func (p *parser) keywordStatement() (s syntax.Stmt) {
	switch p.tok.Text {
	case "if":
		return p.ifStatement()
	case "for":
		return p.forStatement()
	case "try":
		return p.handlers(&syntax.Try{Pos: p.next(), Body: p.block()})
	case "asm":
		return p.asm()
	case "static_assert", "using", "namespace", "template":
		return p.declaration(inBlock)
	case "while":
		defer p.names.release(p.names.mark())
		w := &syntax.While{Pos: p.next()}
		_, w.CondDecl, w.Cond = p.header(false)
		w.Body = p.statement()
		return w
	case "switch":
		defer p.names.release(p.names.mark())
		w := &syntax.Switch{Pos: p.next()}
		w.Init, w.CondDecl, w.Cond = p.header(p.cxx)
		w.Body = p.statement()
		return w
	case "case", "default":
		c := p.caseLabel()
		c.Body = p.labeledBody()
		return c
	case "do":
		d := &syntax.DoWhile{Pos: p.next(), Body: p.statement()}
		if !p.acceptKeyword("while") {
			p.expected("'while'")
		}
		d.Cond, s = p.parenthesized(), d
	case "break":
		s = &syntax.Break{Pos: p.next()}
	case "continue":
		s = &syntax.Continue{Pos: p.next()}
	case "goto":
		g := &syntax.Goto{Pos: p.next()}
		if s = g; p.accept(token.Star) {
			g.Target = p.expression()
		} else {
			g.Label = p.label()
		}
	case "return":
		r := &syntax.Return{Pos: p.next()}
		if s = r; !p.at(token.Semicolon) && !p.at(token.EOF) {
			r.X = p.expressionOrList()
		}
	case "__label__":
		s = &syntax.Empty{Pos: p.next()}
		for more := true; more; more = p.accept(token.Comma) {
			name := p.identifier()
			p.labels = append(p.labels, localLabel{name, fmt.Sprintf("%s.%d", name, p.index)})
		}
	default:
		return nil
	}
	p.terminator()
	return s
}

// caseLabel parses a label, and gives it an empty body.
func (p *parser) caseLabel() *syntax.Case {
	isDefault := p.tok.Text == "default"
	c := &syntax.Case{Pos: p.next()}
	if !isDefault {
		if c.Value = p.conditional(); p.accept(token.Ellipsis) {
			c.Last = p.conditional()
		}
	}
	c.Body = &syntax.Empty{Pos: p.expect(token.Colon)}
	return c
}

func (p *parser) ifStatement() syntax.Stmt {
	defer p.names.release(p.names.mark())
	var first syntax.Stmt
	for link, count := &first, 1; ; count++ {
		if count > maxElseIfs {
			p.giveUp("too many 'else if' in a row (the limit is %d)", maxElseIfs)
		}
		s := &syntax.If{Pos: p.next(), Constexpr: p.acceptKeyword("constexpr")}
		s.Init, s.CondDecl, s.Cond = p.header(p.cxx)
		s.Then, *link, link = p.statement(), s, &s.Else
		if !p.acceptKeyword("else") {
			return first
		}
		if p.keyword() != "if" {
			s.Else = p.statement()
			return first
		}
	}
}

// header parses the parenthesized part of an if, switch or while.
func (p *parser) header(allowInit bool) (init syntax.Stmt, decl *syntax.Declaration, cond syntax.Expr) {
	outer := p.open(token.LParen)
	if allowInit && p.clauseEnd() == token.Semicolon {
		init = p.simpleStatement()
	}
	decl, cond = p.condition()
	p.close(token.RParen, outer)
	return init, decl, cond
}

// clauseEnd looks ahead for the ; or ) that ends this clause of a statement's header.
func (p *parser) clauseEnd() token.Kind {
	for i := p.index; ; i++ {
		switch k := p.tokens[min(i, len(p.tokens)-1)].Kind; k {
		case token.LParen, token.LBracket, token.LBrace:
			i = p.closer(i)
		case token.Semicolon, token.RParen, token.EOF:
			return k
		}
	}
}

func (p *parser) condition() (*syntax.Declaration, syntax.Expr) {
	if !p.cxx || !p.startsTypeAlone(false) {
		return nil, p.expression()
	}
	d := p.loneVariable()
	item := d.Items[0]
	if item.Name == nil || !p.at(token.Assign) && !p.at(token.LBrace) {
		p.expected("an initializer")
	}
	item.Init = p.initializer()
	return d, item.Name
}

// loneVariable parses specifiers and one declarator.
func (p *parser) loneVariable() *syntax.Declaration {
	d := &syntax.Declaration{Specifiers: p.specifiers(inBlock)}
	d.Items = []*syntax.Item{{Declarator: p.declarator(inBlock)}}
	p.declareItem(&d.Items[0].Declarator, 0, false)
	return d
}

func (p *parser) forStatement() syntax.Stmt {
	defer p.names.release(p.names.mark())
	pos := p.next()
	outer := p.open(token.LParen)
	var init syntax.Stmt
	if !p.cxx || p.clauseEnd() == token.Semicolon {
		init = p.simpleStatement()
	}
	if _, empty := init.(*syntax.Empty); empty {
		init = nil
	}
	if p.cxx && p.clauseEnd() == token.RParen {
		r := &syntax.RangeFor{Pos: pos, Init: init, Var: p.loneVariable()}
		p.expect(token.Colon)
		r.Range = p.expressionOrList()
		p.close(token.RParen, outer)
		r.Body = p.statement()
		return r
	}
	f := &syntax.For{Pos: pos, Init: init}
	if !p.at(token.Semicolon) {
		f.CondDecl, f.Cond = p.condition()
	}
	if p.expect(token.Semicolon); !p.at(token.RParen) {
		f.Post = p.expression()
	}
	p.close(token.RParen, outer)
	f.Body = p.statement()
	return f
}

// handlers parses the catch clauses of t.
func (p *parser) handlers(t *syntax.Try) *syntax.Try {
	if p.keyword() != "catch" {
		p.expected("'catch'")
	}
	for p.keyword() == "catch" {
		h := &syntax.Handler{Pos: p.next()}
		f := p.parameters()
		switch {
		case len(f.Params) == 1 && !f.Variadic:
			h.Param = f.Params[0]
		case len(f.Params) > 0 || !f.Variadic:
			p.failAt(f.Pos, "a handler takes one parameter, or ...")
		}
		h.Body = p.functionBody(f, nil)
		t.Handlers = append(t.Handlers, h)
	}
	return t
}

func (p *parser) asm() *syntax.Asm {
	a := &syntax.Asm{Pos: p.next()}
	for p.at(token.Keyword) { // volatile, inline, goto
		p.next()
	}
	open := p.cursor
	p.expect(token.LParen)
	a.Barrier = p.stringLit().Value == "" &&
		(p.at(token.RParen) || p.at(token.Scope) || p.at(token.Colon) && p.peek(1).Kind == token.Colon)
	p.cursor = open
	p.skipBrackets()
	p.terminator()
	return a
}
