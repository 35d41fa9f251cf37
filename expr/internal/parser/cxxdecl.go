package parser

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

func (p *parser) template(where place) syntax.Decl {
	p.acceptKeyword("extern")
	t := &syntax.Template{Pos: p.next(), Instantiation: !p.at(token.Less)}
	if where == inBlock {
		p.failAt(t.Pos, "a template cannot be defined here; use 'expression --top-level'")
	}
	mark := p.names.mark()
	if !t.Instantiation {
		t.Params = p.templateParams()
	}
	if p.at(token.Ident) && (p.tok.Text == "concept" || p.tok.Text == "requires") {
		p.unsupported("concepts")
	}
	var params []binding
	for _, b := range p.names.undo[mark:] {
		params = append(params, binding{b.name, p.names.visible[b.name]})
	}
	enclosing := p.names.template
	p.names.inTemplate, p.names.template = len(t.Params) > 0, binding{}
	t.Decl = p.declaration(where)
	if def, ok := t.Decl.(*syntax.FuncDef); ok && where == inRecord {
		if waiting := p.classes[len(p.classes)-1].deferred; len(waiting) > 0 && waiting[len(waiting)-1].def == def {
			waiting[len(waiting)-1].names = params
		}
	}

	// The template's name outlives the scope of its parameters.
	declared := p.names.template
	p.names.inTemplate, p.names.template = false, enclosing
	p.names.release(mark)
	if declared.name != "" {
		p.names.declare(declared.name, declared.kind)
	}
	return t
}

// templateParams parses <...> and declares its parameters.
func (p *parser) templateParams() []*syntax.TemplateParam {
	p.enter()
	defer p.leave()
	outer := p.open(token.Less)
	p.inTemplateArgs = true
	var params []*syntax.TemplateParam
	for more := !p.atClosingAngle(); more; more = p.accept(token.Comma) {
		param := p.templateParam()
		if p.accept(token.Assign) {
			arg := p.templateArg()
			param.Default = &arg
		}
		params = append(params, param)
	}
	p.closeAngle(outer)
	return params
}

func (p *parser) templateParam() *syntax.TemplateParam {
	param, kind := &syntax.TemplateParam{Pos: p.tok.Pos}, syntax.TypeNameKind
	if param.Template = p.acceptKeyword("template"); param.Template {
		mark := p.names.mark()
		p.templateParams()
		p.names.release(mark)
		kind = syntax.TypeTemplateName
	}
	after := p.peek(2).Kind
	if word := p.keyword(); word != "class" && word != "typename" || after == token.Scope || after == token.Less {
		param.Value = p.parameter()
		d := &param.Value.Declarator
		if param.Pack = d.Pack || p.accept(token.Ellipsis); d.Name != nil {
			param.Name = d.Name.Ident
		}
		return param
	}
	p.next()
	if param.Pack = p.accept(token.Ellipsis); p.at(token.Ident) {
		param.Name = p.identifier()
		p.names.declare(param.Name, kind)
	}
	return param
}

func (p *parser) using() syntax.Decl {
	pos := p.next()
	if p.at(token.Ident) && p.peek(1).Kind == token.Assign {
		return p.alias(pos)
	}
	if p.keyword() == "enum" {
		p.unsupported("using-enum declarations")
	}
	u := &syntax.Using{Pos: pos, Namespace: p.acceptKeyword("namespace")}
	isType := p.acceptKeyword("typename")
	u.Name = p.name(typeName)
	if kind := p.kindOf(u.Name); isType {
		p.names.declare(u.Name.Ident, syntax.TypeNameKind)
	} else if !u.Namespace && kind != syntax.UnknownName {
		p.names.declare(u.Name.Ident, kind)
	}
	p.terminator()
	return u
}

func (p *parser) alias(pos token.Pos) syntax.Decl {
	isTemplate := p.names.inTemplate
	p.names.inTemplate = false
	name := p.name(typeName)
	p.expect(token.Assign)
	t := p.typeName()
	p.terminator()
	p.names.declareEntity(name, syntax.TypeNameKind, isTemplate)
	d := &syntax.Declaration{Specifiers: t.Specifiers}
	d.Pos, d.Flags = pos, d.Flags|syntax.Typedef
	d.Items = []*syntax.Item{{Declarator: syntax.Declarator{Pos: name.Pos, Name: name, Derived: t.Derived}}}
	return d
}

func (p *parser) namespace() syntax.Decl {
	pos, inline := p.tok.Pos, p.acceptKeyword("inline")
	p.next()
	if p.at(token.Ident) && p.peek(1).Kind == token.Assign {
		a := &syntax.NamespaceAlias{Pos: pos, Name: p.identifier()}
		p.next()
		a.Target = p.name(typeName)
		p.terminator()
		p.names.declare(a.Name, syntax.NamespaceName)
		return a
	}
	return p.namespaceBody(&syntax.Namespace{Pos: pos, Inline: inline})
}

func (p *parser) namespaceBody(n *syntax.Namespace) *syntax.Namespace {
	p.enter()
	defer p.leave()
	if p.at(token.Ident) {
		n.Name = p.identifier()
		p.names.declare(n.Name, syntax.NamespaceName)
	}
	if n.Name != "" && !n.Inline {
		defer p.names.releaseMembers(p.names.mark())
	}
	if p.attributes(nil); p.accept(token.Scope) {
		n.Decls = []syntax.Decl{p.namespaceBody(&syntax.Namespace{Pos: p.tok.Pos, Inline: p.acceptKeyword("inline")})}
		return n
	}
	p.expect(token.LBrace)
	n.Decls = p.declarations(token.RBrace)
	p.expect(token.RBrace)
	return n
}

func (p *parser) linkage() syntax.Decl {
	l := &syntax.Linkage{Pos: p.next(), C: p.stringLit().Value == "C"}
	if !p.accept(token.LBrace) {
		l.Decls = []syntax.Decl{p.declaration(atTopLevel)}
		return l
	}
	l.Decls = p.declarations(token.RBrace)
	p.expect(token.RBrace)
	return l
}
