package parser

import (
	"sort"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// A classBody is a class being parsed. Its methods' bodies wait for its end,
// since they see every member.
type classBody struct {
	name     string
	deferred []deferredBody
}

type deferredBody struct {
	def   *syntax.FuncDef
	at    cursor
	names []binding // the parameters of a member template
}

func (p *parser) record(where place) *syntax.Record {
	r := &syntax.Record{}
	switch p.tok.Text {
	case "union":
		r.Kind = syntax.Union
	case "class":
		r.Kind = syntax.Class
	}
	r.Pos = p.next()
	r.Attrs = p.attributes(nil)
	if p.startsName() {
		r.Name = p.name(typeName)
	}
	if p.cxx {
		p.classHead(r, where)
	}
	if !p.at(token.LBrace) {
		if r.Name == nil {
			p.expected("a name or '{'")
		}
		return r
	}
	r.Defined = true
	if n := sort.Search(len(p.packs), func(i int) bool { return p.packs[i].from > p.index }); n > 0 {
		r.Pack = p.packs[n-1].align
	}
	p.members(r)
	r.Attrs = p.attributes(r.Attrs)
	return r
}

// classHead declares the name of a class, and parses its base clause.
func (p *parser) classHead(r *syntax.Record, where place) {
	if k := p.peek(1).Kind; k == token.LBrace || k == token.Colon {
		p.acceptWord("final")
	}
	hasBases := where != inTypeName && p.at(token.Colon)
	if hasBases || p.at(token.LBrace) || p.at(token.Semicolon) {
		p.names.declareEntity(r.Name, syntax.TypeNameKind, p.names.inTemplate)
		p.names.inTemplate = false
	}
	for more := hasBases && p.accept(token.Colon); more; more = p.accept(token.Comma) {
		var base syntax.Base
		for word := p.keyword(); word == "virtual" || isAccess(word); word = p.keyword() {
			base.Virtual = base.Virtual || word == "virtual"
			p.next()
		}
		base.Name, base.Expand = p.name(typeName), p.accept(token.Ellipsis)
		r.Bases = append(r.Bases, base)
	}
}

func isAccess(keyword string) bool {
	return keyword == "public" || keyword == "protected" || keyword == "private"
}

func declaresData(member syntax.Decl) bool {
	d, ok := member.(*syntax.Declaration)
	return ok && d.Flags&(syntax.Static|syntax.Typedef|syntax.Friend) == 0 && len(d.Items) > 0 && d.Items[0].Func() == nil
}

func (p *parser) members(r *syntax.Record) {
	class, mark := &classBody{}, p.names.mark()
	if r.Name != nil {
		class.name = r.Name.Ident
	}
	p.classes = append(p.classes, class)
	outer := p.open(token.LBrace)
	for public := r.Kind != syntax.Class; !p.at(token.RBrace) && !p.at(token.EOF); {
		switch {
		case p.accept(token.Semicolon):
		case isAccess(p.keyword()):
			public = p.keyword() == "public"
			p.next()
			p.expect(token.Colon)
		default:
			member := p.declaration(inRecord)
			r.Members, r.HidesData = append(r.Members, member), r.HidesData || !public && declaresData(member)
		}
	}
	p.close(token.RBrace, outer)
	p.classes = p.classes[:len(p.classes)-1]
	if !p.cxx {
		return // in C, enumerators declared inside belong to the scope around
	}
	end, template := p.cursor, p.names.template
	for _, body := range class.deferred {
		p.parseDeferred(body)
	}
	p.cursor, p.names.template = end, template
	p.names.releaseMembers(mark)
}

// deferBody passes over a method's initializers, body and handlers.
func (p *parser) deferBody(def *syntax.FuncDef) {
	class := p.classes[len(p.classes)-1]
	class.deferred = append(class.deferred, deferredBody{def: def, at: p.cursor})
	for !p.at(token.EOF) {
		switch before := p.tokens[p.index-1].Kind; {
		case p.at(token.LBrace) && (before == token.Ident || before == token.Greater || before == token.Shr) && p.index != class.deferred[len(class.deferred)-1].at.index,
			p.at(token.LParen):
			p.skipBrackets() // a member's initializer, or a handler's parameter
		case p.at(token.LBrace):
			if p.skipBrackets(); p.keyword() != "catch" {
				return
			}
		default:
			p.next()
		}
	}
}

func (p *parser) parseDeferred(body deferredBody) {
	defer p.names.release(p.names.mark())
	for _, b := range body.names {
		p.names.declare(b.name, b.kind)
	}
	p.cursor = body.at
	body.def.Body = p.functionBody(body.def.Declarator.Func(), &body.def.Inits)
}

func (p *parser) enum(where place) *syntax.Enum {
	e := &syntax.Enum{Pos: p.next()}
	e.Scoped = p.cxx && (p.acceptKeyword("class") || p.acceptKeyword("struct"))
	e.Attrs = p.attributes(nil)
	if p.startsName() {
		e.Name = p.name(typeName)
	}
	if at := p.cursor; where != inTypeName && p.accept(token.Colon) {
		if p.startsType() {
			e.Underlying = &syntax.TypeName{Specifiers: p.specifiers(inTypeName)}
		} else {
			p.cursor = at // the width of a bit-field
		}
	}
	if p.cxx {
		p.names.declareEntity(e.Name, syntax.TypeNameKind, false)
	}
	if e.Defined = p.accept(token.LBrace); !e.Defined {
		if e.Name == nil {
			p.expected("a name or '{'")
		}
		return e
	}
	mark := p.names.mark()
	for !p.at(token.RBrace) {
		c := syntax.Enumerator{Pos: p.tok.Pos}
		c.Name = p.identifier()
		if p.attributes(nil); p.accept(token.Assign) {
			c.Value = p.conditional()
		}
		p.names.declare(c.Name, syntax.ValueName)
		if e.Enumerators = append(e.Enumerators, c); !p.accept(token.Comma) {
			break
		}
	}
	if p.expect(token.RBrace); e.Scoped {
		p.names.releaseMembers(mark)
	}
	e.Attrs = p.attributes(e.Attrs)
	return e
}
