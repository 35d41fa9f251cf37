package parser

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

func (p *parser) number() syntax.Expr {
	t := p.tok
	p.next()
	if token.IsFloat(t.Text) {
		return p.floatLit(t)
	}
	value, suffix, err := token.ParseInt(t.Text)
	if err != nil {
		p.failAt(t.Pos, "%v", err)
	}
	lit := &syntax.IntLit{Pos: t.Pos, Value: value, Decimal: t.Text[0] != '0'}
	size, imaginary := cutImaginary(strings.ToLower(suffix))
	lit.Imaginary = imaginary
	if size, lit.Unsigned = strings.CutPrefix(size, "u"); !lit.Unsigned {
		size, lit.Unsigned = strings.CutSuffix(size, "u")
	}
	switch size {
	case "":
	case "l", "z":
		lit.Longs = 1
	case "ll":
		lit.Longs = 2
	default:
		p.badSuffix(t, suffix)
	}
	return lit
}

func (p *parser) floatLit(t token.Token) syntax.Expr {
	text, suffix, err := token.SplitFloat(t.Text)
	if err != nil {
		p.failAt(t.Pos, "%v", err)
	}
	size, imaginary := cutImaginary(strings.ToLower(suffix))
	lit := &syntax.FloatLit{Pos: t.Pos, Text: text, Imaginary: imaginary}
	switch size {
	case "", "f64", "f32x":
	case "f", "f32":
		lit.Suffix = syntax.FloatSuffixF
	case "l", "w", "f64x":
		lit.Suffix = syntax.LongDoubleSuffix
	case "q", "f128":
		lit.Suffix = syntax.Float128Suffix
	default:
		p.badSuffix(t, suffix)
	}
	return lit
}

func (p *parser) badSuffix(t token.Token, suffix string) {
	if p.cxx {
		p.failAt(t.Pos, "invalid suffix '%.40s' on a number (user-defined literals are not supported)", suffix)
	}
	p.failAt(t.Pos, "invalid suffix '%.40s' on a number", suffix)
}

// cutImaginary removes GNU's i or j from either end of a suffix.
func cutImaginary(suffix string) (string, bool) {
	rest := strings.Trim(suffix, "ij")
	if len(rest) == len(suffix)-1 {
		return rest, true
	}
	return suffix, false
}

func encodingOf(literal string) syntax.Encoding {
	switch {
	case strings.HasPrefix(literal, "u8"):
		return syntax.UTF8
	case literal[0] == 'u':
		return syntax.UTF16
	case literal[0] == 'U':
		return syntax.UTF32
	case literal[0] == 'L':
		return syntax.Wide
	}
	return syntax.Plain
}

func unitSize(e syntax.Encoding) int {
	switch e {
	case syntax.Plain, syntax.UTF8:
		return 1
	case syntax.UTF16:
		return 2
	}
	return 4
}

func (p *parser) charLit() syntax.Expr {
	lit := &syntax.CharLit{Pos: p.tok.Pos, Encoding: encodingOf(p.tok.Text)}
	var err error
	if lit.Value, lit.Multi, err = token.ParseChar(p.tok.Text, unitSize(lit.Encoding)); err != nil {
		p.failAt(lit.Pos, "%v", err)
	}
	p.next()
	return lit
}

func (p *parser) stringLit() *syntax.StringLit {
	if !p.at(token.String) {
		p.expected("a string")
	}
	lit := &syntax.StringLit{Pos: p.tok.Pos}
	for n := 0; p.peek(n).Kind == token.String; n++ {
		switch e := encodingOf(p.peek(n).Text); {
		case lit.Encoding == syntax.Plain:
			lit.Encoding = e
		case e != syntax.Plain && e != lit.Encoding:
			p.failAt(p.peek(n).Pos, "cannot join strings of different encodings")
		}
	}
	var units []byte
	for ; p.at(token.String); p.next() {
		var err error
		if units, err = token.AppendUnquoted(units, p.tok.Text, unitSize(lit.Encoding)); err != nil {
			p.failAt(p.tok.Pos, "%v", err)
		}
	}
	lit.Value = string(units)
	return lit
}

// suffixedString parses a string literal, which the library's suffix s or sv makes an object of.
func (p *parser) suffixedString() syntax.Expr {
	lit := p.stringLit()
	if !p.cxx || !p.at(token.Ident) || p.tok.Spaced {
		return lit
	}
	class := map[string]string{"s": "string", "sv": "string_view"}[p.tok.Text]
	if class == "" || lit.Encoding != syntax.Plain {
		p.unsupported("user-defined literals")
	}
	pos := p.next()
	name := &syntax.Name{Pos: pos, Ident: class, Qualifier: &syntax.Name{Pos: pos, Ident: "std", Global: true}}
	return &syntax.Construct{
		Pos: lit.Pos, Type: &syntax.TypeName{Specifiers: syntax.Specifiers{Pos: pos, Type: name}},
		Args: []syntax.Expr{lit, &syntax.IntLit{Pos: pos, Value: uint64(len(lit.Value))}},
	}
}
