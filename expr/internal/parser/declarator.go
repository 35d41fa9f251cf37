package parser

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// declarator parses a declarator, with the attributes and assembler name that follow it.
func (p *parser) declarator(where place) syntax.Declarator {
	d := syntax.Declarator{Pos: p.tok.Pos}
	d.Derived = p.derivations(&d, where)
	d.Attrs = p.attributes(d.Attrs)
	if d.Name != nil && p.acceptKeyword("asm") {
		p.expect(token.LParen)
		d.AsmLabel = p.stringLit().Value
		p.expect(token.RParen)
		d.Attrs = p.attributes(d.Attrs)
	}
	return d
}

// derivations parses one level of parentheses of d, and returns what it
// derives, in the order of Declarator.Derived.
func (p *parser) derivations(d *syntax.Declarator, where place) []syntax.Derived {
	p.enter()
	defer p.leave()
	d.Attrs = p.attributes(d.Attrs)
	pointers := p.pointerOperators()
	if p.cxx && where == inParameter && p.at(token.Ellipsis) {
		// In f(int...) it is the C ellipsis, which the caller takes.
		if d.Pack = p.peek(1).Kind == token.Ident || p.tokens[p.index-1].Kind != token.Keyword; d.Pack {
			p.next()
		}
	}
	var inner, suffixes []syntax.Derived
	switch {
	case p.at(token.LParen) && p.atInnerDeclarator(where):
		p.next()
		inner = p.derivations(d, where)
		p.expect(token.RParen)
	case where == inTypeName:
	case p.at(token.Ident), p.cxx && (p.at(token.Scope) || p.at(token.Tilde) || p.keyword() == "operator"):
		d.Name = p.name(typeName)
		d.Pos = d.Name.Pos
	case p.cxx && where == inBlock && p.accept(token.LBracket):
		for more := true; more; more = p.accept(token.Comma) {
			n := &syntax.Name{Pos: p.tok.Pos}
			n.Ident = p.identifier()
			d.Bindings = append(d.Bindings, n)
		}
		p.expect(token.RBracket)
		return pointers
	case where != inParameter && (where != inRecord || !p.at(token.Colon)):
		p.expected("a name")
	}
	for {
		p.countAsNesting(len(pointers) + len(suffixes))
		switch {
		case p.at(token.LBracket) && !p.atAttribute():
			suffixes = append(suffixes, p.arraySuffix())
		case p.at(token.LParen) && p.atParameters(where):
			f := p.parameters()
			p.functionTail(f)
			suffixes = append(suffixes, f)
		default:
			return append(appendReversed(pointers, suffixes), inner...)
		}
	}
}

func appendReversed(list, more []syntax.Derived) []syntax.Derived {
	slices.Reverse(more)
	return append(list, more...)
}

// atInnerDeclarator tells the ( of (*name) from that of a parameter list with no name before it.
func (p *parser) atInnerDeclarator(where place) bool {
	if where != inParameter && where != inTypeName {
		return true
	}
	at := p.cursor
	defer func() { p.cursor = at }()
	p.next()
	p.attributes(nil)
	switch p.tok.Kind {
	case token.Star, token.Amp, token.AndAnd, token.LParen, token.LBracket:
		return true
	}
	return p.atMemberPointer() || where == inParameter && p.at(token.Ident) && !p.startsType()
}

// atParameters tells the ( of a parameter list from that of an initializer.
func (p *parser) atParameters(where place) bool {
	if !p.cxx || where != inBlock && where != atTopLevel {
		return true
	}
	if after := p.peek(p.closer(p.index) - p.index + 1).Kind; after != token.Semicolon && after != token.Comma && after != token.EOF {
		return true
	}
	at := p.cursor
	defer func() { p.cursor = at }()
	p.next()
	return p.at(token.RParen) || p.at(token.Ellipsis) || p.startsTypeAlone(false)
}

func (p *parser) atMemberPointer() bool {
	if k := p.peek(1).Kind; !p.cxx || !p.startsName() || p.at(token.Ident) && k != token.Scope && k != token.Less {
		return false
	}
	at := p.cursor
	defer func() { p.cursor = at }()
	p.name(typeName)
	return p.at(token.Scope)
}

func (p *parser) pointerOperators() []syntax.Derived {
	var derived []syntax.Derived
	for {
		switch pos := p.tok.Pos; {
		case p.accept(token.Star):
			derived = append(derived, &syntax.Pointer{Pos: pos, Quals: p.qualifiers()})
		case p.cxx && (p.at(token.Amp) || p.at(token.AndAnd)):
			derived = append(derived, &syntax.Reference{Pos: pos, RValue: p.at(token.AndAnd)})
			p.next()
			p.qualifiers()
		case p.atMemberPointer():
			class := p.name(typeName)
			p.expect(token.Scope)
			p.expect(token.Star)
			derived = append(derived, &syntax.Pointer{Pos: pos, Class: class, Quals: p.qualifiers()})
		default:
			return derived
		}
	}
}

func (p *parser) qualifiers() (quals syntax.Qualifiers) {
	for p.attributes(nil); qualifierOf(p.keyword()) != 0; p.attributes(nil) {
		quals |= qualifierOf(p.keyword())
		p.next()
	}
	return quals
}

func (p *parser) arraySuffix() *syntax.Array {
	a := &syntax.Array{Pos: p.tok.Pos}
	outer := p.open(token.LBracket)
	a.Quals = p.qualifiers()
	p.acceptKeyword("static")
	a.Quals |= p.qualifiers()
	if p.at(token.Star) && p.peek(1).Kind == token.RBracket {
		p.next()
	}
	if !p.at(token.RBracket) {
		a.Len = p.assignment()
	}
	p.close(token.RBracket, outer)
	return a
}

func (p *parser) parameters() *syntax.Func {
	defer p.names.release(p.names.mark())
	f := &syntax.Func{Pos: p.tok.Pos}
	outer := p.open(token.LParen)
	switch after := p.peek(1).Kind; {
	case p.at(token.RParen):
		f.NoPrototype = !p.cxx
	case p.keyword() == "void" && after == token.RParen:
		p.next()
	case !p.cxx && p.at(token.Ident) && (after == token.Comma || after == token.RParen) && !p.startsType():
		f.NoPrototype = true
		for more := true; more; more = p.accept(token.Comma) {
			f.Params = append(f.Params, p.oldStyleParameter())
		}
	default:
		for more := true; more && !p.at(token.Ellipsis); more = p.accept(token.Comma) {
			param := p.parameter()
			if p.cxx && p.accept(token.Assign) {
				param.Default = p.initializerClause()
			}
			f.Params = append(f.Params, param)
		}
		f.Variadic = p.accept(token.Ellipsis)
	}
	p.close(token.RParen, outer)
	return f
}

func (p *parser) parameter() *syntax.Param {
	param := &syntax.Param{Specifiers: p.specifiers(inParameter), Declarator: p.declarator(inParameter)}
	p.declareItem(&param.Declarator, 0, false)
	return param
}

// oldStyleParameter parses a bare name, which is an int until declared otherwise.
func (p *parser) oldStyleParameter() *syntax.Param {
	pos := p.tok.Pos
	return &syntax.Param{
		Specifiers: syntax.Specifiers{Pos: pos, Type: &syntax.Basic{Pos: pos, Kind: syntax.Int}},
		Declarator: syntax.Declarator{Pos: pos, Name: p.name(anyName)},
	}
}

// functionTail parses what C++ allows after a parameter list.
func (p *parser) functionTail(f *syntax.Func) {
	if !p.cxx {
		return
	}
	f.Quals = p.qualifiers()
	if p.at(token.Amp) || p.at(token.AndAnd) {
		f.Ref = p.tok.Kind
		p.next()
	}
	if word := p.keyword(); word == "noexcept" || word == "throw" {
		p.next()
		if f.Noexcept = true; p.at(token.LParen) {
			// A condition that is not plainly true is taken as false, which only lets more through.
			f.Noexcept = p.peek(1).Kind == token.RParen || p.peek(1).Text == "true" && p.peek(2).Kind == token.RParen
			p.skipBrackets()
		}
	}
	if p.attributes(nil); p.accept(token.Arrow) {
		defer p.names.release(p.names.mark())
		p.declareParameters(f)
		f.Trailing = p.typeName()
	}
	for p.acceptWord("override") || p.acceptWord("final") {
	}
	if p.at(token.Ident) && p.tok.Text == "requires" {
		p.unsupported("concepts")
	}
}

func (p *parser) declareParameters(f *syntax.Func) {
	for _, param := range f.Params {
		p.declareItem(&param.Declarator, 0, false)
	}
}

func (p *parser) declareItem(d *syntax.Declarator, flags syntax.Flags, isTemplate bool) {
	kind := syntax.ValueName
	if flags&syntax.Typedef != 0 {
		kind = syntax.TypeNameKind
	}
	p.names.declareEntity(d.Name, kind, isTemplate)
	for _, n := range d.Bindings {
		p.names.declare(n.Ident, kind)
	}
}
