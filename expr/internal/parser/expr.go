package parser

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

func (p *parser) expression() syntax.Expr {
	x := p.assignment()
	for length := 0; p.at(token.Comma) && !p.atFold(); length++ {
		p.chained(length)
		x = &syntax.Binary{Pos: p.next(), Op: token.Comma, X: x, Y: p.assignment()}
	}
	return x
}

func (p *parser) parenthesized() syntax.Expr {
	outer := p.open(token.LParen)
	x := p.expression()
	p.close(token.RParen, outer)
	return x
}

func (p *parser) assignment() syntax.Expr {
	if p.keyword() == "throw" {
		return p.throw()
	}
	x := p.conditional()
	op := p.tok.Kind
	if !op.IsAssign() || p.atFold() {
		return x
	}
	p.enter()
	defer p.leave()
	return &syntax.Assign{Pos: p.next(), Op: op, X: x, Y: p.initializerClause()}
}

func (p *parser) conditional() syntax.Expr {
	x := p.binary(1)
	if !p.at(token.Question) {
		return x
	}
	p.enter()
	defer p.leave()
	c := &syntax.Cond{Pos: p.next(), Cond: x}
	if !p.at(token.Colon) {
		c.Then = p.expression()
	}
	p.expect(token.Colon)
	if p.cxx {
		c.Else = p.assignment()
	} else {
		c.Else = p.conditional()
	}
	return c
}

// binary parses operators that bind at least as tightly as precedence.
func (p *parser) binary(precedence int) syntax.Expr {
	x := p.unary()
	for length := 0; ; length++ {
		op := p.tok.Kind
		if op.Precedence() < precedence || p.inTemplateArgs && p.atClosingAngle() || p.atFold() {
			return x
		}
		p.chained(length)
		x = &syntax.Binary{Pos: p.next(), Op: op, X: x, Y: p.binary(op.Precedence() + 1)}
	}
}

// unary parses a cast expression.
func (p *parser) unary() syntax.Expr {
	p.enter()
	defer p.leave()
	switch op := p.tok.Kind; op {
	case token.Plus, token.Minus, token.Not, token.Tilde, token.Star, token.Amp, token.Inc, token.Dec, token.Real, token.Imag:
		return &syntax.Unary{Pos: p.next(), Op: op, X: p.unary()}
	case token.AndAnd:
		return &syntax.LabelAddr{Pos: p.next(), Label: p.label()}
	case token.LParen:
		if p.atParenthesizedType() {
			return p.cast()
		}
	case token.LBrace:
		if p.atTypeInBraces() {
			return p.objectAt()
		}
	case token.Scope:
		if word := p.peek(1).Text; p.cxx && (word == "new" || word == "delete") {
			return p.allocation()
		}
	case token.Keyword:
		switch p.tok.Text {
		case "sizeof":
			return p.sizeof()
		case "alignof":
			pos := p.next()
			x, t := p.expressionOrType()
			return &syntax.Alignof{Pos: pos, X: x, Type: t}
		case "new", "delete":
			return p.allocation()
		}
	}
	return p.postfix(p.primary())
}

// atTypeInBraces reports whether gdb's {type} address is here.
func (p *parser) atTypeInBraces() (found bool) {
	if !p.at(token.LBrace) {
		return false
	}
	switch end := p.closer(p.index) - p.index; p.peek(end + 1).Kind {
	case token.Ident, token.Number, token.Amp, token.LParen:
		if last := p.peek(end - 1).Kind; last != token.Ident && last != token.Keyword && last != token.Star && last != token.RBracket {
			return false
		}
	default:
		return false
	}
	p.attempt(func() bool {
		p.next()
		found = p.startsTypeAlone(false) && p.typeName() != nil && p.at(token.RBrace)
		return false
	})
	return found
}

// objectAt parses {type} address as *(type *)address.
func (p *parser) objectAt() syntax.Expr {
	pos := p.next()
	t := p.typeName()
	p.expect(token.RBrace)
	t.Derived = append(t.Derived, &syntax.Pointer{Pos: pos})
	return &syntax.Unary{Pos: pos, Op: token.Star, X: &syntax.Cast{Pos: pos, Type: t, X: p.unary()}}
}

func (p *parser) atParenthesizedType() bool {
	if !p.at(token.LParen) {
		return false
	}
	at := p.cursor
	defer func() { p.cursor = at }()
	p.next()
	if k := p.peek(2).Kind; p.at(token.Ident) && p.peek(1).Kind == token.RParen && (k == token.Ident || k == token.Number) {
		// Only a cast reads like (name)operand, unless a statement's body follows.
		return p.kindOf(p.name(anyName)) != syntax.ValueName
	}
	return p.startsTypeAlone(false)
}

func (p *parser) parenthesizedType() *syntax.TypeName {
	outer := p.open(token.LParen)
	t := p.typeName()
	p.close(token.RParen, outer)
	return t
}

func (p *parser) cast() syntax.Expr {
	pos := p.tok.Pos
	t := p.parenthesizedType()
	if p.at(token.LBrace) {
		return p.postfix(&syntax.CompoundLit{Pos: pos, Type: t, Init: p.initList()})
	}
	return &syntax.Cast{Pos: pos, Type: t, X: p.unary()}
}

func (p *parser) sizeof() syntax.Expr {
	pos := p.next()
	if p.cxx && p.accept(token.Ellipsis) {
		p.expect(token.LParen)
		x := &syntax.SizeofPack{Pos: pos, Pack: p.identifier()}
		p.expect(token.RParen)
		return x
	}
	x, t := p.expressionOrType()
	return &syntax.Sizeof{Pos: pos, X: x, Type: t}
}

// expressionOrType parses the operand of sizeof or alignof.
func (p *parser) expressionOrType() (syntax.Expr, *syntax.TypeName) {
	if !p.atParenthesizedType() {
		return p.unary(), nil
	}
	pos := p.tok.Pos
	t := p.parenthesizedType()
	if p.at(token.LBrace) {
		return p.postfix(&syntax.CompoundLit{Pos: pos, Type: t, Init: p.initList()}), nil
	}
	return nil, t
}

// enclosedExpressionOrType parses the operand of typeof, alignas or typeid.
func (p *parser) enclosedExpressionOrType() (x syntax.Expr, t *syntax.TypeName) {
	outer := p.open(token.LParen)
	if p.startsTypeAlone(false) {
		t = p.typeName()
	} else {
		x = p.expression()
	}
	p.close(token.RParen, outer)
	return x, t
}

func (p *parser) postfix(x syntax.Expr) syntax.Expr {
	for length := 0; ; length++ {
		p.chained(length)
		switch op, pos := p.tok.Kind, p.tok.Pos; op {
		case token.LParen:
			x = &syntax.Call{Pos: pos, Func: x, Args: p.arguments()}
		case token.LBracket:
			outer := p.open(token.LBracket)
			x = &syntax.Index{Pos: pos, X: x, Index: p.expressionOrList()}
			p.close(token.RBracket, outer)
		case token.Dot, token.Arrow:
			p.next()
			x = &syntax.Member{Pos: pos, X: x, Arrow: op == token.Arrow, Name: p.name(memberName)}
		case token.Inc, token.Dec:
			x = &syntax.Postfix{Pos: p.next(), Op: op, X: x}
		default:
			return x
		}
	}
}

func (p *parser) expressionOrList() syntax.Expr {
	if p.cxx && p.at(token.LBrace) {
		return p.initList()
	}
	return p.expression()
}

func (p *parser) arguments() []syntax.Expr {
	outer := p.open(token.LParen)
	var args []syntax.Expr
	for more := !p.at(token.RParen); more; more = p.accept(token.Comma) {
		if p.cxx {
			args = append(args, p.maybeExpanded(p.initializerClause()))
		} else {
			args = append(args, p.assignment())
		}
	}
	p.close(token.RParen, outer)
	return args
}

func (p *parser) primary() syntax.Expr {
	switch p.tok.Kind {
	case token.Number:
		return p.number()
	case token.Char:
		if p.atFileName() {
			return p.name(anyName)
		}
		if n := p.quotedName(); n != nil {
			return n
		}
		return p.charLit()
	case token.String:
		return p.suffixedString()
	case token.LParen:
		return p.group()
	case token.Ident, token.Scope:
		if x := p.standardMacro(); x != nil {
			return x
		}
		return p.nameOrConstruction()
	case token.LBracket:
		if p.cxx {
			return p.lambda()
		}
	case token.Keyword:
		switch p.tok.Text {
		case "_Generic":
			return p.generic()
		case "__builtin_offsetof":
			return p.offsetof()
		case "__builtin_va_arg":
			return p.vaArg()
		case "__builtin_types_compatible_p":
			return p.typesCompatible()
		}
		if p.cxx {
			return p.cxxPrimary()
		}
	}
	p.expected("an expression")
	return nil
}

// standardMacro parses offsetof and va_arg where no header has defined them,
// since their operands are not expressions. It returns nil for anything else.
func (p *parser) standardMacro() syntax.Expr {
	word := p.tok.Text
	if word != "offsetof" && word != "va_arg" || p.peek(1).Kind != token.LParen {
		return nil
	}
	if word == "offsetof" {
		return p.offsetof()
	}
	return p.vaArg()
}

// group parses what starts with a parenthesis and is no cast.
func (p *parser) group() (x syntax.Expr) {
	pos := p.tok.Pos
	outer := p.open(token.LParen)
	switch {
	case p.at(token.LBrace) && !p.atTypeInBraces():
		x = &syntax.StmtExpr{Pos: pos, Body: p.block()}
	case p.cxx && p.at(token.Ellipsis):
		x = p.fold(nil)
	default:
		if x = p.expression(); p.atFold() {
			x = p.fold(x)
		} else {
			x = &syntax.Paren{Pos: pos, X: x}
		}
	}
	p.close(token.RParen, outer)
	return x
}

func (p *parser) generic() syntax.Expr {
	g := &syntax.Generic{Pos: p.next()}
	outer := p.open(token.LParen)
	g.X = p.assignment()
	for p.accept(token.Comma) {
		var c syntax.GenericCase
		if !p.acceptKeyword("default") {
			c.Type = p.typeName()
		}
		p.expect(token.Colon)
		c.Value = p.assignment()
		g.Cases = append(g.Cases, c)
	}
	p.close(token.RParen, outer)
	return g
}

func (p *parser) offsetof() syntax.Expr {
	x := &syntax.Offsetof{Pos: p.next()}
	outer := p.open(token.LParen)
	x.Type = p.typeName()
	p.expect(token.Comma)
	first := syntax.Designator{Pos: p.tok.Pos}
	first.Field = p.identifier()
	x.Path = p.designators([]syntax.Designator{first})
	p.close(token.RParen, outer)
	return x
}

func (p *parser) vaArg() syntax.Expr {
	x := &syntax.VaArg{Pos: p.next()}
	outer := p.open(token.LParen)
	x.List = p.assignment()
	p.expect(token.Comma)
	x.Type = p.typeName()
	p.close(token.RParen, outer)
	return x
}

func (p *parser) typesCompatible() syntax.Expr {
	x := &syntax.TypesCompatible{Pos: p.next()}
	outer := p.open(token.LParen)
	x.A = p.typeName()
	p.expect(token.Comma)
	x.B = p.typeName()
	p.close(token.RParen, outer)
	return x
}
