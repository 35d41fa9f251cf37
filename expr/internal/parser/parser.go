// Package parser builds syntax trees from the tokens of C11 with GNU
// extensions, or of C++.
//
// It is a recursive-descent parser that stops at the first error. It tracks
// the names that the text itself declares, and asks its caller what any other
// name is. Nesting and backtracking are bounded. Every entry point takes over
// the token slice that it is given, which must end with EOF.
package parser

import (
	"strconv"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// Limits that keep every later recursive stage within its stack.
const (
	maxNesting = 4096    // of brackets, prefix operators, statements and declarators
	maxChain   = 100_000 // operators applied one after another, as in a + b + c
	maxElseIfs = 16_384
)

// Classify says what a name is that the text does not declare.
type Classify func(*syntax.Name) syntax.NameKind

// Body parses the text of an expression command: statements, the last of
// which needs no semicolon.
func Body(tokens []token.Token, dialect token.Dialect, classify Classify) (block *syntax.Block, err error) {
	p := newParser(tokens, dialect, classify)
	defer p.recover(&err)
	p.start()
	b := &syntax.Block{Pos: p.tok.Pos}
	if p.at(token.EOF) {
		p.expected("an expression")
	}
	for !p.at(token.EOF) {
		b.Stmts = append(b.Stmts, p.statement())
	}
	return b, nil
}

// File parses declarations at the top level.
func File(tokens []token.Token, dialect token.Dialect, classify Classify) (decls []syntax.Decl, err error) {
	p := newParser(tokens, dialect, classify)
	defer p.recover(&err)
	p.start()
	return p.declarations(token.EOF), nil
}

// TypeName parses a text that is one type name. It leaves tokens as they are,
// so that the caller can try them as an expression next.
func TypeName(tokens []token.Token, dialect token.Dialect, classify Classify) (t *syntax.TypeName, err error) {
	p := newParser(append([]token.Token(nil), tokens...), dialect, classify)
	defer p.recover(&err)
	p.start()
	if !p.startsType() {
		p.expected("a type")
	}
	name := p.typeName()
	p.expect(token.EOF)
	return name, nil
}

type parser struct {
	cursor
	tokens   []token.Token
	cxx      bool
	classify Classify

	names   nameTable
	parsed  map[int]parsedName // qualified names by first token, since lookahead reads each twice
	closers []int32            // for each opening bracket; made when first needed
	packs   []packing
	labels  []localLabel
	classes []*classBody

	inTemplateArgs bool // a > ends the expression
	mismatched     bool // the panic under way is one that backtracking catches
	depth          int
	budget         int // tokens that may still be read; only backtracking can use it up
}

// A cursor is a place in the token stream. tok differs from the token at
// index only after the first > of a >> has been taken.
type cursor struct {
	index int
	tok   token.Token
}

// A packing is the #pragma pack alignment from one token on.
type packing struct{ from, align int }

// bailout is the panic that ends a parse.
type bailout struct{ err *token.Error }

func newParser(tokens []token.Token, dialect token.Dialect, classify Classify) *parser {
	return &parser{tokens: tokens, cxx: dialect == token.CXX, classify: classify, budget: 16*len(tokens) + 1<<20}
}

// start marks the keywords and drops the tokens that are no part of the grammar.
func (p *parser) start() {
	kept := p.tokens[:0]
	for i, t := range p.tokens {
		switch t.Kind {
		case token.Invalid:
			p.failAt(t.Pos, "%s", describeInvalid(t.Text))
		case token.Pack:
			align, _ := strconv.Atoi(t.Text)
			p.packs = append(p.packs, packing{len(kept), align})
			continue
		case token.Ident:
			if t.Text == "__extension__" {
				continue
			}
			// For C++, glibc makes typedefs of _Float32 and its like. They are built in here.
			redefined := p.cxx && strings.HasPrefix(t.Text, "_Float") && p.tokens[i+1].Kind == token.Semicolon &&
				len(kept) > 0 && kept[len(kept)-1].Kind == token.Keyword
			if !redefined {
				markKeyword(&t, p.cxx)
			}
		}
		kept = append(kept, t)
	}
	p.tokens = kept
	p.tok = kept[0]
}

func describeInvalid(text string) string {
	switch {
	case len(text) > 1 && text[:2] == "/*":
		return "unterminated comment"
	case len(text) > 1 || text == `"` || text == "'":
		return "missing closing quote"
	}
	return "unexpected character " + strconv.Quote(text)
}

func (p *parser) recover(err *error) {
	switch r := recover().(type) {
	case nil:
	case bailout:
		*err = r.err
	default:
		panic(r)
	}
}

// attempt runs parse, and rewinds if it fails or returns false.
func (p *parser) attempt(parse func() bool) (ok bool) {
	at, mark, depth, inArgs, classes := p.cursor, p.names.mark(), p.depth, p.inTemplateArgs, p.classes
	defer func() {
		// Any other panic is left to pass: to catch and raise it again at each level takes quadratic time.
		if p.mismatched {
			p.mismatched = false
			_ = recover()
		}
		if !ok {
			p.cursor, p.depth, p.inTemplateArgs, p.classes = at, depth, inArgs, classes
			p.names.release(mark)
		}
	}()
	return parse()
}

func (p *parser) failAt(pos token.Pos, format string, args ...any) {
	p.spend(failureCost)
	p.mismatched = true
	panic(bailout{token.Errorf(pos, format, args...)})
}

// failureCost is how many tokens could be read in the time that it takes to fail and rewind.
const failureCost = 32

// giveUp fails in a way that backtracking does not catch.
func (p *parser) giveUp(format string, args ...any) {
	panic(bailout{token.Errorf(p.tok.Pos, format, args...)})
}

func (p *parser) expected(what string) {
	if p.at(token.EOF) {
		p.failAt(p.tok.Pos, "expected %s at the end of the input", what)
	}
	p.failAt(p.tok.Pos, "expected %s before '%.40s'", what, p.tok.Text)
}

// unsupported refuses a construct by name.
func (p *parser) unsupported(construct string) {
	p.giveUp("%s are not supported", construct)
}

func (p *parser) enter() {
	if p.depth++; p.depth > maxNesting {
		p.giveUp("nested too deeply (the limit is %d levels)", maxNesting)
	}
}

func (p *parser) leave() { p.depth-- }

// countAsNesting is for a row of pointers, bounds or qualifiers, each of which holds those before it.
func (p *parser) countAsNesting(count int) {
	p.depth += count
	p.enter()
	p.depth -= count + 1
}

// chained bounds a loop that makes the tree deeper without recursing.
func (p *parser) chained(length int) {
	if length > maxChain {
		p.giveUp("too many operators in a row (the limit is %d)", maxChain)
	}
}

// next moves on, and returns the position of the token it leaves.
func (p *parser) next() token.Pos {
	pos := p.tok.Pos
	p.spend(1)
	p.seek(p.index + 1)
	return pos
}

// spend accounts for tokens that are read, or for work like it.
func (p *parser) spend(tokens int) {
	if p.budget -= tokens; p.budget < 0 {
		p.giveUp("too ambiguous to parse; add parentheses")
	}
}

func (p *parser) seek(index int) {
	p.index = min(index, len(p.tokens)-1)
	p.tok = p.tokens[p.index]
}

func (p *parser) peek(n int) *token.Token { return &p.tokens[min(p.index+n, len(p.tokens)-1)] }

func (p *parser) at(k token.Kind) bool { return p.tok.Kind == k }

func (p *parser) accept(k token.Kind) bool {
	if !p.at(k) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(k token.Kind) token.Pos {
	switch {
	case p.at(k):
	case k == token.EOF:
		p.expected("the end of the input")
	default:
		p.expected("'" + k.String() + "'")
	}
	return p.next()
}

// keyword returns the current token's canonical spelling if it is a keyword, or "".
func (p *parser) keyword() string {
	if p.at(token.Keyword) {
		return p.tok.Text
	}
	return ""
}

func (p *parser) acceptKeyword(word string) bool {
	return p.keyword() == word && p.accept(token.Keyword)
}

// acceptWord takes an identifier that has a meaning only here, such as "final".
func (p *parser) acceptWord(word string) bool {
	return p.tok.Text == word && p.accept(token.Ident)
}

func (p *parser) identifier() string {
	if !p.at(token.Ident) {
		p.expected("a name")
	}
	text := p.tok.Text
	p.next()
	return text
}

// terminator takes a semicolon, which may be left off the end of the input.
func (p *parser) terminator() {
	if !p.at(token.EOF) {
		p.expect(token.Semicolon)
	}
}

// closer returns the index of the bracket that closes the one at open, or of EOF.
func (p *parser) closer(open int) int {
	if p.closers == nil {
		p.matchBrackets()
	}
	return int(p.closers[open])
}

func (p *parser) matchBrackets() {
	p.closers = make([]int32, len(p.tokens))
	var unclosed []int
	for i, t := range p.tokens {
		p.closers[i] = int32(len(p.tokens) - 1)
		switch last := len(unclosed) - 1; t.Kind {
		case token.LParen, token.LBracket, token.LBrace:
			unclosed = append(unclosed, i)
		case token.RParen, token.RBracket, token.RBrace:
			if last >= 0 {
				p.closers[unclosed[last]], unclosed = int32(i), unclosed[:last]
			}
		}
	}
}

// skipBrackets passes the bracket at the cursor and all that it encloses.
func (p *parser) skipBrackets() {
	open := p.tok
	if p.seek(p.closer(p.index)); p.at(token.EOF) {
		p.failAt(open.Pos, "this '%s' is never closed", open.Kind)
	}
	p.next()
}

// open takes an opening bracket, inside which > is an operator again.
// Its result is for close.
func (p *parser) open(k token.Kind) (inTemplateArgs bool) {
	p.expect(k)
	inTemplateArgs, p.inTemplateArgs = p.inTemplateArgs, false
	return inTemplateArgs
}

func (p *parser) close(k token.Kind, inTemplateArgs bool) {
	p.expect(k)
	p.inTemplateArgs = inTemplateArgs
}
