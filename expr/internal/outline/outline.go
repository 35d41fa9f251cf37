// Package outline finds declarations in a C or C++ source file without parsing it.
//
// Debug information leaves out default arguments, default member initializers,
// templates and unused typedefs. A whole file is seldom within the parser's
// reach, since its headers and macros are unknown, but one declaration often is.
// An outline goes by brackets and a few keywords alone. It is never changed once made.
package outline

import (
	"slices"
	"sort"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/token"
)

// A File is the outline of one source file.
type File struct {
	Decls    []*Decl  // at the top level and in namespaces
	Includes []string // the names in its #include "..." lines
	Macros   map[string]*Macro
	// Namespaces has the qualified name of each one that is opened.
	Namespaces map[string]bool
	Index      // of Decls

	tokens      []token.Token // those outside directives
	conditional map[int]bool  // by a token's offset
}

// A Macro is what a file's directives say of one name.
type Macro struct {
	plugin.Macro
	Line int
	// Doubtful is set if it is defined within #if or more than once, or is undefined.
	Doubtful bool
}

// A Decl is one declaration.
type Decl struct {
	Tokens    []token.Token
	Namespace string // qualified
	// Visible is the outermost namespace that it can be named in: it looks past those that are inline or unnamed.
	Visible string
	// Conditional is set if it is within #if, which an include guard does not count as, or holds one.
	Conditional bool
	// Members is the outline of the class that it defines, if any.
	Members []*Decl
	Index   // of Members
	IsClass bool
}

// Scan makes the outline of a file.
func Scan(file *token.File) *File {
	s := scanner{File: &File{Macros: map[string]*Macro{}, Namespaces: map[string]bool{}, conditional: map[int]bool{}}}
	s.read(file)
	s.declarations(namespace{}, false, 0, &s.Decls)
	s.Index = indexOf(s.Decls)
	return s.File
}

// An Index finds declarations by the words in them.
type Index struct{ byWord map[string][]*Decl }

func indexOf(decls []*Decl) Index {
	byWord := map[string][]*Decl{}
	for _, d := range decls {
		words := outside(d.Tokens)
		if len(d.Tokens) > 0 && d.Begins("enum") {
			words = slices.Values(d.Tokens)
		}
		for t := range words {
			if list := byWord[t.Text]; t.Kind == token.Ident && (list == nil || list[len(list)-1] != d) {
				byWord[t.Text] = append(list, d)
			}
		}
	}
	return Index{byWord}
}

// Mentioning returns, in order, the declarations that may be of a name. Do not change the list.
func (x Index) Mentioning(name string) []*Decl {
	if strings.HasPrefix(name, "operator") && x.byWord[name] == nil {
		name = "operator"
	}
	return x.byWord[strings.TrimPrefix(name, "~")]
}

type scanner struct {
	*File
	next int
}

// read keeps the tokens that are not in directives.
func (s *scanner) read(file *token.File) {
	all := token.Scan(file, token.CXX)
	depth, guard := 0, 0
	for i := 0; all[i].Kind != token.EOF; {
		if all[i].Kind != token.Hash || !all[i].LineStart {
			if s.tokens = append(s.tokens, all[i]); depth > guard {
				s.conditional[all[i].Pos.Offset] = true
			}
			i++
			continue
		}
		start := i
		for i++; !all[i].LineStart && all[i].Kind != token.EOF; {
			i++
		}
		switch words := all[start+1 : i]; {
		case len(words) == 0:
		case strings.HasPrefix(words[0].Text, "if"):
			if depth++; start == 0 && words[0].Text == "ifndef" {
				guard = 1
			}
		case words[0].Text == "endif":
			depth--
			guard = min(guard, depth)
		case words[0].Text == "include" && len(words) == 2 && words[1].Kind == token.String:
			s.Includes = append(s.Includes, strings.Trim(words[1].Text, `"`))
		case len(words) > 1 && (words[0].Text == "define" || words[0].Text == "undef"):
			m := parseMacro(words[1], words[2:])
			m.Doubtful = depth > guard || words[0].Text == "undef" || s.Macros[words[1].Text] != nil
			s.Macros[words[1].Text] = m
		}
	}
}

func parseMacro(name token.Token, rest []token.Token) *Macro {
	m := &Macro{Line: name.Pos.Line()}
	spell := func(tokens []token.Token) string {
		if len(tokens) == 0 {
			return ""
		}
		start, end := (&Decl{Tokens: tokens}).Span()
		return name.Pos.File.Text[start:end]
	}
	closing := slices.IndexFunc(rest, func(t token.Token) bool { return t.Kind == token.RParen })
	if closing > 0 && rest[0].Kind == token.LParen && rest[0].Pos.Offset == name.Pos.Offset+len(name.Text) {
		m.Function, m.Params, rest = true, strings.Split(spell(rest[1:closing]), ","), rest[closing+1:]
	}
	m.Body = spell(rest)
	return m
}

// maxNesting bounds the namespaces and classes within each other.
const maxNesting = 64

// declarations reads up to a closing brace, and past it.
func (s *scanner) declarations(in namespace, inClass bool, nesting int, into *[]*Decl) {
	for s.next < len(s.tokens) {
		switch t := s.tokens[s.next]; {
		case t.Kind == token.RBrace:
			if s.next++; nesting > 0 {
				return
			}
		case t.Kind == token.Semicolon:
			s.next++
		case inClass && slices.Contains([]string{"public", "protected", "private"}, t.Text):
			s.next = min(s.next+2, len(s.tokens))
		default:
			s.declaration(in, nesting, into)
		}
	}
}

func (s *scanner) declaration(in namespace, nesting int, into *[]*Decl) {
	d, start := &Decl{Namespace: in.path, Visible: in.visible}, s.next
	for done := false; !done && s.next < len(s.tokens) && s.tokens[s.next].Kind != token.RBrace; {
		t, head := s.tokens[s.next], s.tokens[start:s.next]
		switch s.next++; t.Kind {
		case token.Semicolon:
			done = true
		case token.LParen, token.LBracket:
			s.skipGroup()
		case token.LBrace:
			if inner, ok := opensNamespace(head, in); ok && nesting < maxNesting {
				for path := inner.path; path != ""; path = path[:max(0, strings.LastIndex(path, "::"))] {
					s.Namespaces[path] = true
				}
				s.declarations(inner, false, nesting+1, into)
				return
			}
			if opensClass(head) && nesting < maxNesting {
				d.IsClass = true
				s.declarations(in, true, nesting+1, &d.Members)
				d.Index = indexOf(d.Members)
			} else if s.skipGroup(); s.next < len(s.tokens) {
				// A function's body ends it, but braces may also initialize something.
				after := s.tokens[s.next].Kind
				done = hasParams(head) && after != token.Comma && after != token.LBrace && after != token.Semicolon
			}
		}
	}
	d.Tokens = s.tokens[start:s.next]
	d.Conditional = slices.ContainsFunc(d.Tokens, func(t token.Token) bool { return s.conditional[t.Pos.Offset] })
	*into = append(*into, d)
}

func (s *scanner) skipGroup() {
	for depth := 1; depth > 0 && s.next < len(s.tokens); s.next++ {
		depth += nestingOf(s.tokens[s.next])
	}
}

func nestingOf(t token.Token) int {
	switch t.Kind {
	case token.LParen, token.LBracket, token.LBrace:
		return 1
	case token.RParen, token.RBracket, token.RBrace:
		return -1
	}
	return 0
}

// A namespace has the names that Decl gives it.
type namespace struct{ path, visible string }

func (n namespace) inner(name string, transparent bool) namespace {
	if n.path = strings.TrimPrefix(n.path+"::"+name, "::"); !transparent {
		n.visible = n.path
	}
	return n
}

// opensNamespace reports whether a brace behind head opens a namespace or a linkage block, and which.
func opensNamespace(head []token.Token, outer namespace) (namespace, bool) {
	if len(head) == 2 && head[0].Text == "extern" && head[1].Kind == token.String {
		return outer, true
	}
	i := slices.IndexFunc(head, func(t token.Token) bool { return t.Text == "namespace" })
	if i < 0 {
		return outer, false
	}
	if len(head) == i+1 {
		return outer.inner("(anonymous namespace)", true), true
	}
	for j, t := range head[i+1:] {
		if t.Kind == token.Ident && (j == 0 || head[i+j].Kind == token.Scope) {
			outer = outer.inner(t.Text, i > 0 && head[i-1].Text == "inline")
		}
	}
	return outer, true
}

func opensClass(head []token.Token) bool {
	keyword := false
	for t := range outside(head) {
		switch t.Text {
		case "struct", "class", "union":
			keyword = true
		case "enum", "=":
			return false
		}
	}
	return keyword && !hasParams(head)
}

func hasParams(head []token.Token) bool {
	previous := ""
	for t := range outside(head) {
		if t.Kind == token.LParen && !slices.Contains([]string{"alignas", "__attribute__"}, previous) {
			return true
		}
		previous = t.Text
	}
	return false
}

// outside yields the tokens that are in no brackets, with each opening one, after any template parameters.
func outside(tokens []token.Token) func(yield func(token.Token) bool) {
	return func(yield func(token.Token) bool) {
		depth, angles := 0, 0
		for i, t := range tokens {
			switch {
			case depth > 0:
			case t.Kind == token.Less && (angles > 0 || i > 0 && tokens[i-1].Text == "template"):
				angles++
			case angles > 0 && t.Kind == token.Greater:
				angles--
			case angles > 0 && t.Kind == token.Shr:
				angles = max(angles-2, 0)
			case angles == 0 && !yield(t):
				return
			}
			depth += nestingOf(t)
		}
	}
}

// Has reports whether name stands in the declaration outside all brackets, before a token of one of the kinds.
func (d *Decl) Has(name string, before ...token.Kind) bool {
	previous := ""
	for t := range outside(d.Tokens) {
		if previous == name && slices.Contains(before, t.Kind) {
			return true
		}
		previous = t.Text
	}
	return false
}

// DeclaresFunction reports whether the declaration may be that of a function with a name, such as "size" or "operator<".
func (d *Decl) DeclaresFunction(name string) bool {
	if d.IsClass || d.Begins("using", "typedef") {
		return false
	}
	symbol, isOperator := strings.CutPrefix(name, "operator")
	for k := token.LParen; isOperator && k <= token.ShrAssign; k++ {
		if symbol == k.String() {
			return d.Has("operator", k)
		}
	}
	return d.Has(name, token.LParen, token.Less) || name == "operator()" && d.Has("operator", token.LParen) ||
		name == "operator[]" && d.Has("operator", token.LBracket)
}

// Begins reports whether the declaration's first word is one of those given.
func (d *Decl) Begins(words ...string) bool { return slices.Contains(words, d.Tokens[0].Text) }

// Span returns the offsets in the file at which the declaration starts and ends.
func (d *Decl) Span() (start, end int) {
	last := d.Tokens[len(d.Tokens)-1]
	return d.Tokens[0].Pos.Offset, last.Pos.Offset + len(last.Text)
}

// Class returns the innermost definition of a class with that name whose head is on a line, or nil.
func (f *File) Class(name string, line int) *Decl {
	var find func(decls []*Decl) *Decl
	find = func(decls []*Decl) *Decl {
		for _, d := range decls {
			if !d.IsClass {
				continue
			}
			if inner := find(d.Members); inner != nil {
				return inner
			}
			if brace := slices.IndexFunc(d.Tokens, func(t token.Token) bool { return t.Kind == token.LBrace }); d.named(name, brace) &&
				d.Tokens[0].Pos.Line() <= line && line <= d.Tokens[brace].Pos.Line() {
				return d
			}
		}
		return nil
	}
	if d := find(f.Decls); d != nil {
		return d
	}
	return find(f.localClasses(line))
}

// localClasses outlines the classes that start on a line. Those in the bodies of functions are not among Decls.
func (f *File) localClasses(line int) (decls []*Decl) {
	first := sort.Search(len(f.tokens), func(i int) bool { return f.tokens[i].Pos.Line() >= line })
	for s := (scanner{f, first}); s.next < len(f.tokens) && f.tokens[s.next].Pos.Line() == line; {
		if start := s.next; opensClass(f.tokens[start : start+1]) {
			s.declaration(namespace{}, 0, &decls)
		} else {
			s.next++
		}
	}
	return decls
}

func (d *Decl) named(name string, head int) bool {
	return name == "" || slices.ContainsFunc(d.Tokens[:head], func(t token.Token) bool { return t.Text == name })
}
