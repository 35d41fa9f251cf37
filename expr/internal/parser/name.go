package parser

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// A nameContext decides whether a < after a name opens template arguments.
type nameContext uint8

const (
	anyName    nameContext = iota // as the name's kind says
	typeName                      // always
	memberName                    // after . or ->, where the kind is unknown: if a call or :: follows the >
)

type parsedName struct {
	name    *syntax.Name
	context nameContext
	end     cursor
}

// name parses a possibly qualified name. It stops before the ::* of a member pointer.
func (p *parser) name(context nameContext) *syntax.Name {
	start := p.index
	if done, ok := p.parsed[start]; ok && done.context == context {
		p.cursor = done.end
		return done.name
	}
	n := &syntax.Name{Pos: p.tok.Pos, Global: p.accept(token.Scope)}
	for length := 0; ; length++ {
		p.countAsNesting(length)
		p.nameComponent(n, context)
		if !p.at(token.Scope) || p.peek(1).Kind == token.Star {
			break
		}
		p.next()
		n = &syntax.Name{Pos: p.tok.Pos, Qualifier: n}
	}
	if !n.IsPlain() {
		if p.parsed == nil {
			p.parsed = map[int]parsedName{}
		}
		p.parsed[start] = parsedName{n, context, p.cursor}
	}
	return n
}

func (p *parser) nameComponent(n *syntax.Name, context nameContext) {
	if p.atFileName() {
		n.InFile = strings.Trim(p.tok.Text, "'")
		p.next()
		return
	}
	if !p.cxx {
		n.Ident = p.identifier()
		return
	}
	if p.acceptKeyword("template") {
		context = typeName
	}
	switch {
	case p.acceptKeyword("decltype"):
		n.Decltype = p.parenthesized()
		return
	case p.acceptKeyword("operator"):
		p.operatorName(n)
		context = memberName
	case p.accept(token.Tilde):
		n.Ident = "~" + p.identifier()
		context = memberName
	default:
		n.Ident = p.identifier()
	}
	if p.at(token.Less) {
		p.maybeTemplateArgs(n, context)
	}
}

// atFileName reports whether gdb's 'file.c':: is here.
func (p *parser) atFileName() bool { return p.at(token.Char) && p.peek(1).Kind == token.Scope }

func (p *parser) operatorName(n *syntax.Name) {
	switch k := p.tok.Kind; {
	case p.keyword() == "new" || p.keyword() == "delete":
		n.Ident = "operator " + p.keyword()
		if p.next(); p.at(token.LBracket) && p.peek(1).Kind == token.RBracket {
			n.Ident += "[]"
			p.skipBrackets()
		}
	case k == token.LParen:
		p.next()
		p.expect(token.RParen)
		n.Ident = "operator()"
	case k == token.LBracket:
		p.next()
		p.expect(token.RBracket)
		n.Ident = "operator[]"
	case k == token.String:
		p.unsupported("user-defined literals")
	case token.Inc <= k && k <= token.ShrAssign, k == token.Arrow, k == token.ArrowStar, k == token.Comma:
		n.Ident = "operator" + k.String()
		p.next()
	default:
		n.Ident = "operator"
		n.Conversion = &syntax.TypeName{Specifiers: p.specifiers(inTypeName), Derived: p.pointerOperators()}
	}
}

func (p *parser) maybeTemplateArgs(n *syntax.Name, context nameContext) {
	kind := syntax.UnknownName
	if context == anyName {
		kind = p.kindOf(n)
	}
	switch {
	case context == typeName, kind != syntax.UnknownName && kind != syntax.ValueName:
		n.Args, n.HasArgs = p.templateArgs(), true
	case kind == syntax.UnknownName && p.angleCloses():
		p.attempt(func() bool {
			args := p.templateArgs()
			if p.at(token.LParen) || p.at(token.Scope) || context == anyName && !p.at(token.Number) {
				n.Args, n.HasArgs = args, true
			}
			return n.HasArgs
		})
	}
}

// angleCloses reports whether the < here could have a matching >.
func (p *parser) angleCloses() bool {
	const reach = 256 // tokens; more than the arguments of any template that is not known as one
	for n, depth := 1, 0; n < reach; n++ {
		switch p.peek(n).Kind {
		case token.LParen, token.LBracket:
			depth++
		case token.RParen, token.RBracket:
			if depth--; depth < 0 {
				return false
			}
		case token.Greater, token.Shr:
			if depth == 0 {
				return true
			}
		case token.AndAnd:
			if k := p.peek(n + 1).Kind; depth == 0 && k != token.Greater && k != token.Comma {
				return false
			}
		case token.Semicolon, token.LBrace, token.RBrace, token.OrOr, token.Question, token.EOF:
			return false
		}
	}
	return false
}

func (p *parser) templateArgs() []syntax.TemplateArg {
	p.enter()
	defer p.leave()
	outer := p.open(token.Less)
	p.inTemplateArgs = true
	var args []syntax.TemplateArg
	for more := !p.atClosingAngle(); more; more = p.accept(token.Comma) {
		arg := p.templateArg()
		arg.Expand = p.accept(token.Ellipsis)
		args = append(args, arg)
	}
	p.closeAngle(outer)
	return args
}

func (p *parser) templateArg() syntax.TemplateArg {
	if p.startsTypeAlone(true) {
		return syntax.TemplateArg{Type: p.typeName()}
	}
	return syntax.TemplateArg{Expr: p.conditional()}
}

func (p *parser) atClosingAngle() bool {
	return p.at(token.Greater) || p.at(token.Shr) || p.at(token.GreaterEq) || p.at(token.ShrAssign)
}

// closeAngle takes one >, which may be the start of a longer token.
func (p *parser) closeAngle(inTemplateArgs bool) {
	p.inTemplateArgs = inTemplateArgs
	switch p.tok.Kind {
	case token.Shr:
		p.tok.Kind = token.Greater
	case token.GreaterEq:
		p.tok.Kind = token.Assign
	case token.ShrAssign:
		p.tok.Kind = token.GreaterEq
	default:
		p.expect(token.Greater)
		return
	}
	p.tok.Text = p.tok.Text[1:]
}

// quotedName parses gdb's 'a::b' or 'f(int)'. It returns nil for a character literal.
func (p *parser) quotedName() *syntax.Name {
	const longestLiteral = len("'abcd'")
	text := p.tok.Text
	if !p.cxx || len(text) <= longestLiteral || text[0] != '\'' || !strings.ContainsAny(text, ":(<") || strings.Contains(text, `\`) {
		return nil
	}
	text = strings.ReplaceAll(text[1:len(text)-1], "(anonymous namespace)::", "")
	inner := newParser(token.Scan(&token.File{Text: text}, token.CXX), token.CXX, p.classify)
	var n *syntax.Name
	err := func() (err error) {
		defer inner.recover(&err)
		inner.start()
		if n = inner.name(anyName); inner.at(token.LParen) {
			n.Params = inner.parameters()
			inner.functionTail(n.Params)
		}
		inner.expect(token.EOF)
		return nil
	}()
	if err != nil {
		return nil
	}
	n.Pos = p.next()
	return n
}
