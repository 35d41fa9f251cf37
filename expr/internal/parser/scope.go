package parser

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// A nameTable holds the kinds of the names that the text has declared.
type nameTable struct {
	visible map[string]syntax.NameKind
	undo    []binding // what each declaration hid

	// members keeps the names declared in any class or namespace. Telling them
	// apart by owner would need types, and a name's kind seldom depends on it.
	members map[string]syntax.NameKind

	inTemplate bool    // the next name declared is a template
	template   binding // that name, once it has been
}

type binding struct {
	name string
	kind syntax.NameKind
}

// mark opens a scope, which release closes.
func (t *nameTable) mark() int { return len(t.undo) }

func (t *nameTable) release(mark int) {
	for i := len(t.undo) - 1; i >= mark; i-- {
		t.visible[t.undo[i].name] = t.undo[i].kind
	}
	t.undo = t.undo[:mark]
}

// releaseMembers closes the scope of a class or namespace.
func (t *nameTable) releaseMembers(mark int) {
	if t.members == nil {
		t.members = map[string]syntax.NameKind{}
	}
	for _, b := range t.undo[mark:] {
		t.members[b.name] = t.visible[b.name]
	}
	t.release(mark)
}

func (t *nameTable) declare(name string, kind syntax.NameKind) {
	if t.visible == nil {
		t.visible = map[string]syntax.NameKind{}
	}
	hidden := t.visible[name]
	if kind == syntax.ValueName && hidden == syntax.ValueTemplateName {
		return // an overload of a template
	}
	t.undo = append(t.undo, binding{name, hidden})
	t.visible[name] = kind
}

// declareEntity declares the subject of a declaration, which may be a template.
func (t *nameTable) declareEntity(n *syntax.Name, kind syntax.NameKind, isTemplate bool) {
	if n == nil || !n.IsPlain() {
		return
	}
	if isTemplate {
		if kind == syntax.ValueName {
			kind = syntax.ValueTemplateName
		} else {
			kind = syntax.TypeTemplateName
		}
		t.template = binding{n.Ident, kind}
	}
	t.declare(n.Ident, kind)
}

// kindOf says what n is. A template with its arguments is a type or a value.
func (p *parser) kindOf(n *syntax.Name) syntax.NameKind {
	switch {
	case n.Decltype != nil:
		return syntax.TypeNameKind
	case n.HasArgs:
		bare := *n
		bare.HasArgs, bare.Args = false, nil
		switch kind := p.kindOf(&bare); kind {
		case syntax.TypeTemplateName:
			return syntax.TypeNameKind
		case syntax.ValueTemplateName:
			return syntax.ValueName
		default:
			return kind
		}
	case n.Qualifier == nil && !n.Global:
		if kind := p.names.visible[n.Ident]; kind != syntax.UnknownName {
			return kind
		}
	case p.qualifiedByOwnClass(n):
		return p.names.members[n.Ident]
	}
	if kind := p.classify(n); kind != syntax.UnknownName {
		return kind
	}
	return p.names.members[n.Ident]
}

// qualifiedByOwnClass reports whether n starts with a class or template
// parameter that the text declares, and names one of the text's members.
func (p *parser) qualifiedByOwnClass(n *syntax.Name) bool {
	root := n
	for root.Qualifier != nil {
		root = root.Qualifier
	}
	kind := p.names.visible[root.Ident]
	return root != n && (kind == syntax.TypeNameKind || kind == syntax.TypeTemplateName)
}

// startsName reports whether a possibly qualified name starts here.
func (p *parser) startsName() bool {
	return p.at(token.Ident) || p.at(token.Scope) && p.peek(1).Kind != token.Keyword || p.keyword() == "decltype"
}

// startsType reports whether declaration specifiers start here. In C++ they
// may turn out to start an expression, as in T(x).
func (p *parser) startsType() bool {
	if !p.startsName() {
		return isSpecifier(p.keyword())
	}
	if p.keyword() == "decltype" && p.peek(2).Text == "auto" {
		return true
	}
	switch after := p.peek(1).Kind; {
	case !p.at(token.Ident):
	case after == token.Dot, after == token.Arrow, after.IsAssign() && after != token.Assign:
		return false // spares a lookup
	}
	at := p.cursor
	defer func() { p.cursor = at }()
	switch p.kindOf(p.name(anyName)) {
	case syntax.TypeNameKind, syntax.TypeTemplateName:
		return true
	case syntax.UnknownName:
		return p.onlyFollowsType()
	}
	return false
}

// onlyFollowsType reports whether the tokens here make no sense after a value.
// Taking an unknown name before them for a type leads to the better error.
func (p *parser) onlyFollowsType() bool {
	stars := 0
	for p.peek(stars).Kind == token.Star {
		stars++
	}
	switch next := p.peek(stars).Kind; {
	case stars == 0:
		return next == token.Ident || p.keyword() == "const"
	case next == token.Ident:
		return p.peek(stars+1).Kind == token.Assign
	default:
		return next == token.RParen
	}
}

// startsTypeAlone is startsType, less the expressions T(x) and T{x} of C++.
// With functionType set, T(int) and T() are taken for types.
func (p *parser) startsTypeAlone(functionType bool) bool {
	if !p.startsType() {
		return false
	}
	if !p.cxx {
		return true
	}
	at := p.cursor
	defer func() { p.cursor = at }()
	switch {
	case p.acceptKeyword("typename"):
		p.name(typeName)
	case p.keyword() == "decltype" && p.peek(2).Text == "auto":
		return true
	case p.startsName():
		p.name(anyName)
	case basicWord(p.keyword()) != 0:
		p.next()
	default:
		return true
	}
	switch {
	case p.at(token.LBrace):
		return false
	case !p.at(token.LParen) || p.atNestedDeclarator():
		return true
	}
	p.next()
	p.enter()
	defer p.leave()
	return functionType && (p.at(token.RParen) || p.startsTypeAlone(true))
}

// atNestedDeclarator reports whether the parenthesis here is like that of
// (*f)(int), (&a)[3] or (C::*m)().
func (p *parser) atNestedDeclarator() bool {
	n := 1
	for p.peek(n).Kind == token.Ident && p.peek(n+1).Kind == token.Scope {
		n += 2
	}
	if k := p.peek(n).Kind; k != token.Star && k != token.Amp && k != token.AndAnd {
		return false
	}
	after := p.peek(p.closer(p.index) - p.index + 1).Kind
	return after == token.LParen || after == token.LBracket
}
