package parser

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// A place is where a declaration or type is written.
type place uint8

const (
	atTopLevel place = iota
	inBlock
	inRecord
	inParameter
	inTypeName
)

// basicWords is a set of type keywords. long may be there twice.
type basicWords uint32

const (
	wordVoid basicWords = 1 << iota
	wordBool
	wordChar
	wordShort
	wordInt
	wordLong
	wordLongLong
	wordInt128
	wordFloat
	wordDouble
	wordFloat16
	wordFloat128
	wordWChar
	wordChar8
	wordChar16
	wordChar32
	wordVaList
	wordSigned
	wordUnsigned
	wordComplex
)

func basicWord(keyword string) basicWords {
	switch keyword {
	case "void":
		return wordVoid
	case "bool":
		return wordBool
	case "char":
		return wordChar
	case "short":
		return wordShort
	case "int":
		return wordInt
	case "long":
		return wordLong
	case "__int128", "__int128_t":
		return wordInt128
	case "__uint128_t":
		return wordInt128 | wordUnsigned
	case "float":
		return wordFloat
	case "double":
		return wordDouble
	case "_Float64x":
		return wordLong | wordDouble
	case "_Float16":
		return wordFloat16
	case "_Float128":
		return wordFloat128
	case "wchar_t":
		return wordWChar
	case "char8_t":
		return wordChar8
	case "char16_t":
		return wordChar16
	case "char32_t":
		return wordChar32
	case "__builtin_va_list":
		return wordVaList
	case "signed":
		return wordSigned
	case "unsigned":
		return wordUnsigned
	case "_Complex":
		return wordComplex
	}
	return 0
}

// basicKinds gives the type for each valid set of words, leaving out
// _Complex, signed, unsigned and an int that adds nothing.
var basicKinds = [...]struct {
	words                   basicWords
	plain, signed, unsigned syntax.BasicKind // the last two are Void if the words take no sign
}{
	{0, syntax.Int, syntax.Int, syntax.UInt},
	{wordInt, syntax.Int, syntax.Int, syntax.UInt},
	{wordChar, syntax.Char, syntax.SChar, syntax.UChar},
	{wordShort, syntax.Short, syntax.Short, syntax.UShort},
	{wordLong, syntax.Long, syntax.Long, syntax.ULong},
	{wordLong | wordLongLong, syntax.LongLong, syntax.LongLong, syntax.ULongLong},
	{wordInt128, syntax.Int128, syntax.Int128, syntax.UInt128},
	{words: wordVoid, plain: syntax.Void},
	{words: wordBool, plain: syntax.Bool},
	{words: wordFloat, plain: syntax.Float},
	{words: wordDouble, plain: syntax.Double},
	{words: wordLong | wordDouble, plain: syntax.LongDouble},
	{words: wordFloat16, plain: syntax.Float16},
	{words: wordFloat128, plain: syntax.Float128},
	{words: wordWChar, plain: syntax.WChar},
	{words: wordChar8, plain: syntax.Char8},
	{words: wordChar16, plain: syntax.Char16},
	{words: wordChar32, plain: syntax.Char32},
	{words: wordVaList, plain: syntax.VaList},
}

func (p *parser) basic(pos token.Pos, words basicWords) *syntax.Basic {
	if words == wordComplex {
		words |= wordDouble
	}
	sign := words & (wordSigned | wordUnsigned)
	rest := words &^ (sign | wordComplex)
	if rest&(wordShort|wordLong) != 0 && rest&wordDouble == 0 {
		rest &^= wordInt
	}
	for _, row := range basicKinds {
		if row.words != rest || sign != 0 && row.signed == syntax.Void || sign == wordSigned|wordUnsigned {
			continue
		}
		b := &syntax.Basic{Pos: pos, Kind: row.plain, Complex: words&wordComplex != 0}
		switch sign {
		case wordSigned:
			b.Kind = row.signed
		case wordUnsigned:
			b.Kind = row.unsigned
		}
		return b
	}
	p.failAt(pos, "these type keywords do not go together")
	return nil
}

func flagOf(keyword string) syntax.Flags {
	switch keyword {
	case "typedef":
		return syntax.Typedef
	case "extern":
		return syntax.Extern
	case "static":
		return syntax.Static
	case "register":
		return syntax.Register
	case "thread_local":
		return syntax.ThreadLocal
	case "inline":
		return syntax.Inline
	case "_Noreturn":
		return syntax.Noreturn
	case "constexpr":
		return syntax.Constexpr
	case "virtual":
		return syntax.Virtual
	case "explicit":
		return syntax.Explicit
	case "friend":
		return syntax.Friend
	case "mutable":
		return syntax.Mutable
	}
	return 0
}

func qualifierOf(keyword string) syntax.Qualifiers {
	switch keyword {
	case "const":
		return syntax.Const
	case "volatile":
		return syntax.Volatile
	case "restrict":
		return syntax.Restrict
	case "_Atomic":
		return syntax.Atomic
	}
	return 0
}

// isSpecifier reports whether a keyword can start declaration specifiers.
func isSpecifier(keyword string) bool {
	switch keyword {
	case "":
		return false
	case "struct", "union", "class", "enum", "typeof", "typeof_unqual", "typename", "auto", "__auto_type",
		"alignas", "__attribute__":
		return true
	}
	return basicWord(keyword) != 0 || flagOf(keyword) != 0 || qualifierOf(keyword) != 0
}

func (p *parser) typeName() *syntax.TypeName {
	t := &syntax.TypeName{Specifiers: p.specifiers(inTypeName)}
	d := p.declarator(inTypeName)
	t.Derived, t.Attrs = d.Derived, append(t.Attrs, d.Attrs...)
	return t
}

func (p *parser) specifiers(where place) syntax.Specifiers {
	p.enter()
	defer p.leave()
	s, start := syntax.Specifiers{Pos: p.tok.Pos}, p.index
	var words basicWords
	sawAuto := false // in C, where it is a storage class unless no type follows
	for {
		s.Attrs = p.attributes(s.Attrs)
		word := p.keyword()
		switch w := basicWord(word); {
		case w != 0 && s.Type == nil:
			if w == wordLong && words&wordLong != 0 {
				w = wordLongLong
			}
			if words&w != 0 {
				p.failAt(p.tok.Pos, "one '%s' too many", word)
			}
			words |= w
		case flagOf(word) != 0:
			s.Flags |= flagOf(word)
		case qualifierOf(word) != 0 && (word != "_Atomic" || p.peek(1).Kind != token.LParen):
			s.Quals |= qualifierOf(word)
		case word == "auto" && !p.cxx:
			sawAuto = true
		default:
			if s.Type == nil && words == 0 {
				if s.Type = p.typeSpec(where, p.index > start); s.Type != nil {
					continue
				}
			}
			p.finishSpecifiers(&s, words, sawAuto, where, p.index > start)
			return s
		}
		p.next()
	}
}

func (p *parser) finishSpecifiers(s *syntax.Specifiers, words basicWords, sawAuto bool, where place, any bool) {
	switch {
	case s.Type != nil:
	case words != 0:
		s.Type = p.basic(s.Pos, words)
	case sawAuto:
		s.Type = &syntax.Auto{Pos: s.Pos}
	case p.cxx && (where == inRecord || where == atTopLevel) && p.atSpecialMember():
	case !p.cxx && (any || where == atTopLevel && p.at(token.Ident)):
		s.Type = &syntax.Basic{Pos: s.Pos, Kind: syntax.Int}
	case where == atTopLevel || where == inRecord:
		p.expected("a declaration")
	default:
		p.expected("a type")
	}
}

// typeSpec parses a type that is not made of basic keywords, or returns nil.
func (p *parser) typeSpec(where place, afterSpecifiers bool) syntax.TypeSpec {
	pos := p.tok.Pos
	switch word := p.keyword(); word {
	case "struct", "union", "class":
		return p.record(where)
	case "enum":
		return p.enum(where)
	case "auto", "__auto_type":
		return &syntax.Auto{Pos: p.next()}
	case "_Atomic":
		return &syntax.AtomicOf{Pos: p.next(), Type: p.parenthesizedType()}
	case "typeof", "typeof_unqual":
		p.next()
		x, t := p.enclosedExpressionOrType()
		return &syntax.Typeof{Pos: pos, X: x, Type: t, Unqualified: word == "typeof_unqual"}
	case "typename":
		p.next()
		return p.name(typeName)
	case "decltype":
		if p.peek(2).Text == "auto" {
			p.next()
			p.skipBrackets()
			return &syntax.Auto{Pos: pos, Decltype: true}
		}
	}
	switch {
	case !p.startsName():
		return nil
	case p.cxx:
		if (where == inRecord || where == atTopLevel) && p.atSpecialMember() {
			return nil
		}
		return typeSpecOf(p.name(typeName))
	case (afterSpecifiers || where == atTopLevel) && !p.startsType() && p.peek(1).Kind != token.Star && p.peek(1).Kind != token.Ident:
		return nil // old C's implicit int: this is the name being declared
	}
	return p.name(typeName)
}

func typeSpecOf(n *syntax.Name) syntax.TypeSpec {
	if n.Decltype != nil {
		return &syntax.Typeof{Pos: n.Pos, X: n.Decltype, Decltype: true}
	}
	return n
}

// atSpecialMember reports whether the name of a constructor, destructor or
// conversion function is here.
func (p *parser) atSpecialMember() bool {
	if p.at(token.Tilde) || p.keyword() == "operator" {
		return true
	}
	if !p.at(token.Ident) {
		return false
	}
	at := p.cursor
	defer func() { p.cursor = at }()
	n := p.name(typeName)
	switch {
	case !p.at(token.LParen) || p.atNestedDeclarator():
		return false
	case n.Qualifier != nil:
		return n.Ident == n.Qualifier.Ident || n.Conversion != nil || strings.HasPrefix(n.Ident, "~")
	}
	return len(p.classes) > 0 && n.Ident == p.classes[len(p.classes)-1].name
}
