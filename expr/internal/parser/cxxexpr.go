package parser

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

func (p *parser) nameOrConstruction() syntax.Expr {
	n := p.name(anyName)
	if p.cxx && (p.at(token.LBrace) || p.at(token.LParen)) {
		kind := p.kindOf(n)
		if kind == syntax.TypeNameKind || kind == syntax.TypeTemplateName || kind == syntax.UnknownName && p.at(token.LBrace) {
			return p.construction(n.Pos, typeSpecOf(n))
		}
	}
	return n
}

// construction parses the arguments of T(...) or T{...}.
func (p *parser) construction(pos token.Pos, spec syntax.TypeSpec) syntax.Expr {
	c := &syntax.Construct{Pos: pos, Type: &syntax.TypeName{Specifiers: syntax.Specifiers{Pos: pos, Type: spec}}}
	if p.at(token.LBrace) {
		c.List = p.initList()
	} else {
		c.Args = p.arguments()
	}
	return c
}

// cxxPrimary parses a primary expression that starts with a keyword.
func (p *parser) cxxPrimary() syntax.Expr {
	switch word, pos := p.tok.Text, p.tok.Pos; word {
	case "true", "false":
		return &syntax.BoolLit{Pos: p.next(), Value: word == "true"}
	case "nullptr":
		return &syntax.Nullptr{Pos: p.next()}
	case "this":
		return &syntax.This{Pos: p.next()}
	case "static_cast":
		return p.namedCast(syntax.StaticCast)
	case "dynamic_cast":
		return p.namedCast(syntax.DynamicCast)
	case "const_cast":
		return p.namedCast(syntax.ConstCast)
	case "reinterpret_cast":
		return p.namedCast(syntax.ReinterpretCast)
	case "typeid":
		p.next()
		x, t := p.enclosedExpressionOrType()
		return &syntax.Typeid{Pos: pos, X: x, Type: t}
	case "noexcept":
		return &syntax.Noexcept{Pos: p.next(), X: p.parenthesized()}
	case "operator", "decltype":
		return p.nameOrConstruction()
	case "typename":
		p.next()
		return p.construction(pos, p.name(typeName))
	case "co_await", "co_yield", "co_return":
		p.unsupported("coroutines")
	default:
		if w := basicWord(word); w != 0 {
			p.next()
			return p.construction(pos, p.basic(pos, w))
		}
	}
	p.expected("an expression")
	return nil
}

func (p *parser) namedCast(kind syntax.CastKind) syntax.Expr {
	c := &syntax.Cast{Pos: p.next(), Kind: kind}
	outer := p.open(token.Less)
	c.Type = p.typeName()
	p.closeAngle(outer)
	c.X = p.parenthesized()
	return c
}

func (p *parser) throw() syntax.Expr {
	p.enter()
	defer p.leave()
	t := &syntax.Throw{Pos: p.next()}
	switch p.tok.Kind {
	case token.Semicolon, token.RParen, token.Colon, token.Comma, token.EOF:
	default:
		t.X = p.assignment()
	}
	return t
}

// allocation parses a new-expression or a delete-expression.
func (p *parser) allocation() syntax.Expr {
	pos, global := p.tok.Pos, p.accept(token.Scope)
	if p.acceptKeyword("delete") {
		d := &syntax.Delete{Pos: pos, Global: global}
		if d.Array = p.accept(token.LBracket); d.Array {
			p.expect(token.RBracket)
		}
		d.X = p.unary()
		return d
	}
	p.next()
	n := &syntax.New{Pos: pos, Global: global}
	if p.at(token.LParen) && !p.atParenthesizedType() {
		n.Placement = p.arguments()
	}
	if p.at(token.LParen) {
		n.Type = p.parenthesizedType()
	} else {
		n.Type = &syntax.TypeName{Specifiers: p.specifiers(inTypeName), Derived: p.pointerOperators()}
		var bounds []syntax.Derived
		for p.at(token.LBracket) {
			bounds = append(bounds, p.arraySuffix())
		}
		n.Type.Derived = appendReversed(n.Type.Derived, bounds)
	}
	if p.at(token.LParen) || p.at(token.LBrace) {
		n.Init = p.initializer()
	}
	return n
}

func (p *parser) lambda() syntax.Expr {
	defer p.names.release(p.names.mark())
	l := &syntax.Lambda{Pos: p.tok.Pos}
	outer := p.open(token.LBracket)
	for more := !p.at(token.RBracket); more; more = p.accept(token.Comma) {
		if k := p.peek(1).Kind; p.at(token.Assign) || p.at(token.Amp) && (k == token.Comma || k == token.RBracket) {
			l.Default = p.tok.Kind
			p.next()
		} else {
			l.Captures = append(l.Captures, p.capture())
		}
	}
	p.close(token.RBracket, outer)
	if p.at(token.Less) {
		l.TemplateParams = p.templateParams()
	}
	l.Func = &syntax.Func{Pos: p.tok.Pos}
	if p.at(token.LParen) {
		l.Func = p.parameters()
	}
	for word := p.keyword(); word == "mutable" || word == "constexpr" || word == "static"; word = p.keyword() {
		l.Mutable = l.Mutable || word == "mutable"
		p.next()
	}
	p.functionTail(l.Func)
	l.Body = p.functionBody(l.Func, nil)
	return l
}

func (p *parser) capture() syntax.Capture {
	c := syntax.Capture{Pos: p.tok.Pos}
	if byValue := p.accept(token.Star); p.acceptKeyword("this") {
		c.Name, c.ByRef = "this", !byValue
		return c
	}
	c.ByRef = p.accept(token.Amp)
	c.Name = p.identifier()
	switch {
	case p.accept(token.Assign):
		c.Init = p.initializerClause()
	case p.at(token.LParen):
		c.Init = p.parenthesized()
	case p.accept(token.LBrace):
		c.Init = p.assignment()
		p.expect(token.RBrace)
	}
	c.Expand = p.accept(token.Ellipsis)
	p.names.declare(c.Name, syntax.ValueName)
	return c
}

func (p *parser) maybeExpanded(x syntax.Expr) syntax.Expr {
	if p.cxx && p.at(token.Ellipsis) {
		return &syntax.PackExpansion{Pos: p.next(), X: x}
	}
	return x
}

// atFold reports whether the operator here is that of a fold expression.
func (p *parser) atFold() bool {
	k := p.tok.Kind
	return p.cxx && p.peek(1).Kind == token.Ellipsis && (k.Precedence() > 0 || k.IsAssign() || k == token.Comma)
}

// fold parses the rest of a fold expression, after its left operand if it has one.
func (p *parser) fold(left syntax.Expr) syntax.Expr {
	f := &syntax.Fold{Pos: p.tok.Pos, Left: left}
	if left != nil {
		f.Op = p.tok.Kind
		p.next()
	}
	p.expect(token.Ellipsis)
	if left == nil {
		f.Op = p.tok.Kind
		if f.Op.Precedence() == 0 && !f.Op.IsAssign() && f.Op != token.Comma {
			p.expected("a binary operator")
		}
	}
	if p.accept(f.Op) {
		f.Right = p.unary()
	}
	return f
}
