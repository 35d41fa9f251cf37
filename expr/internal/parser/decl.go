package parser

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// declarations parses top-level declarations up to, but not including, end.
func (p *parser) declarations(end token.Kind) []syntax.Decl {
	var decls []syntax.Decl
	for !p.at(end) && !p.at(token.EOF) {
		if !p.accept(token.Semicolon) {
			decls = append(decls, p.declaration(atTopLevel))
		}
	}
	return decls
}

func (p *parser) declaration(where place) syntax.Decl {
	p.enter()
	defer p.leave()
	switch word := p.keyword(); {
	case word == "static_assert":
		return p.staticAssert()
	case word == "asm":
		return p.asm()
	case word == "using":
		return p.using()
	case word == "template", word == "extern" && p.peek(1).Text == "template" && p.cxx:
		return p.template(where)
	case word == "namespace", word == "inline" && p.peek(1).Text == "namespace" && p.cxx:
		return p.namespace()
	case word == "extern" && p.peek(1).Kind == token.String:
		return p.linkage()
	}
	return p.simpleDeclaration(where)
}

func (p *parser) simpleDeclaration(where place) syntax.Decl {
	isTemplate := p.names.inTemplate
	d := &syntax.Declaration{Specifiers: p.specifiers(where)}
	p.names.inTemplate = false
	for more := !p.at(token.Semicolon) && !p.at(token.EOF); more; more = p.accept(token.Comma) {
		item := &syntax.Item{Declarator: p.declarator(where)}
		if d.Type != nil && (where != inRecord || p.cxx) {
			p.declareItem(&item.Declarator, d.Flags, isTemplate)
		}
		if len(d.Items) == 0 && item.Func() != nil && p.atDefinition(item.Func()) {
			if where == inBlock {
				p.failAt(item.Pos, "a function cannot be defined here; use 'expression --top-level'")
			}
			return p.definition(&syntax.FuncDef{Specifiers: d.Specifiers, Declarator: item.Declarator}, where)
		}
		if where == inRecord && p.accept(token.Colon) {
			item.Width = p.conditional()
			item.Attrs = p.attributes(item.Attrs)
		}
		if where == inRecord && item.Func() != nil && p.accept(token.Assign) {
			item.Pure = true
			p.expect(token.Number)
		}
		item.Init = p.initializer()
		d.Items = append(d.Items, item)
	}
	if where != inRecord || !p.at(token.RBrace) {
		p.terminator()
	}
	return d
}

func (p *parser) initializer() syntax.Initializer {
	switch {
	case p.accept(token.Assign):
		return syntax.Initializer{Style: syntax.CopyInit, Value: p.initializerClause()}
	case p.cxx && p.at(token.LParen):
		return syntax.Initializer{Style: syntax.ParenInit, Args: p.arguments()}
	case p.cxx && p.at(token.LBrace):
		return syntax.Initializer{Style: syntax.BraceInit, Value: p.initList()}
	}
	return syntax.Initializer{}
}

// atDefinition reports whether the body of the function just declared follows.
func (p *parser) atDefinition(f *syntax.Func) bool {
	if !p.cxx {
		return p.at(token.LBrace) || f.NoPrototype && len(f.Params) > 0 && p.startsType()
	}
	return p.at(token.LBrace) || p.at(token.Colon) || p.keyword() == "try" ||
		p.at(token.Assign) && (p.peek(1).Text == "default" || p.peek(1).Text == "delete")
}

func (p *parser) definition(def *syntax.FuncDef, where place) *syntax.FuncDef {
	switch f := def.Declarator.Func(); {
	case p.accept(token.Assign):
		def.Deleted = p.tok.Text == "delete"
		def.Defaulted = !def.Deleted
		p.next()
		p.terminator()
	case where == inRecord && p.cxx:
		p.deferBody(def)
	default:
		for f.NoPrototype && !p.at(token.LBrace) {
			p.oldStyleDeclaration(f)
		}
		def.Body = p.functionBody(f, &def.Inits)
	}
	return def
}

// oldStyleDeclaration parses a declaration between a parameter list and a body.
func (p *parser) oldStyleDeclaration(f *syntax.Func) {
	specifiers := p.specifiers(inParameter)
	for more := true; more; more = p.accept(token.Comma) {
		d := p.declarator(inBlock)
		p.spend(len(f.Params) / 8)
		i := slices.IndexFunc(f.Params, func(param *syntax.Param) bool { return param.Declarator.Name.Ident == d.Name.Ident })
		if i < 0 {
			p.failAt(d.Pos, "'%s' is not a parameter", d.Name)
		}
		f.Params[i] = &syntax.Param{Specifiers: specifiers, Declarator: d}
	}
	p.expect(token.Semicolon)
}

// functionBody parses a block in which f's parameters are visible. If inits
// is not nil, a constructor's initializers may come first and are stored there.
func (p *parser) functionBody(f *syntax.Func, inits *[]syntax.MemberInit) *syntax.Block {
	defer p.names.release(p.names.mark())
	p.declareParameters(f)
	if inits == nil || !p.cxx {
		return p.block()
	}
	pos, guarded := p.tok.Pos, p.acceptKeyword("try")
	for more := p.accept(token.Colon); more; more = p.accept(token.Comma) {
		*inits = append(*inits, syntax.MemberInit{Name: p.name(typeName), Init: p.initializer(), Expand: p.accept(token.Ellipsis)})
	}
	body := p.block()
	if guarded {
		return &syntax.Block{Pos: pos, Stmts: []syntax.Stmt{p.handlers(&syntax.Try{Pos: pos, Body: body})}}
	}
	return body
}

func (p *parser) staticAssert() syntax.Decl {
	a := &syntax.StaticAssert{Pos: p.next()}
	p.expect(token.LParen)
	if a.Cond = p.assignment(); p.accept(token.Comma) {
		a.Message = p.stringLit().Value
	}
	p.expect(token.RParen)
	p.terminator()
	return a
}
