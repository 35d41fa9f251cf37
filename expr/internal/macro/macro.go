// Package macro is the C preprocessor.
//
// Text typed at the prompt sees the macros that debug information records for
// the frame's line. A file is a translation unit of its own, and so is a
// header: they see only what they define and what a compiler would predefine.
// The work and the output of one expansion are bounded. A Table is used by
// one goroutine at a time.
package macro

import (
	"context"
	"maps"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/arch"
)

// Limits on one expansion.
const (
	maxTokens       = 3_000_000 // read from files, and made by macros
	maxNesting      = 1024      // parentheses in a macro's arguments and in #if
	maxIncludeDepth = 200
	maxTextSize     = 64 << 20 // of a file, and of all the tokens made by macros
)

// A Table holds the macros that top-level text at the prompt has defined.
type Table struct {
	macros map[string]*definition // nil for a name that was #undef'd
	once   map[string]bool        // files that said #pragma once
}

// NewTable returns an empty table.
func NewTable() *Table { return &Table{} }

// Clone returns a table that can be changed without changing t.
func (t *Table) Clone() *Table { return &Table{maps.Clone(t.macros), maps.Clone(t.once)} }

// Expand preprocesses file. Only top-level text from the prompt changes table.
func Expand(ctx context.Context, file *token.File, dialect token.Dialect, req *plugin.Request, table *Table) ([]token.Token, error) {
	e := expander{ctx: ctx, dialect: dialect, cpu: req.CPU, includeDirs: req.IncludeDirs, table: table, scope: req.Scope}
	switch {
	case req.File != "":
		e.table, e.scope = NewTable(), nil
	case req.Mode != plugin.TopLevel && strings.Contains(file.Text, "#"):
		e.table = table.Clone()
	}
	e.source = source{file: file, lexer: token.NewLexer(file, dialect), dir: -1}
	return e.run(token.Buffer(file))
}

// Source preprocesses the C++ function whose definition starts on a line of
// file, with the macros of scope. It may return more that follows the function.
func Source(ctx context.Context, file *token.File, line int, scope plugin.Scope) ([]token.Token, error) {
	start := 0
	for text := range strings.Lines(file.Text) {
		if line--; line <= 0 {
			break
		}
		start += len(text)
	}
	var tokens []token.Token
	lexer, depth, closed := token.NewLexer(file, token.CXX), 0, false
	t := lexer.Next()
	for ; t.Kind != token.EOF; t = lexer.Next() {
		if t.Pos.Offset < start {
			continue
		}
		// A closing brace ends the function, unless it ends a member's initializer or a try block.
		if closed && t.LineStart && t.Kind != token.Comma && t.Kind != token.LBrace && t.Text != "catch" {
			break
		}
		switch t.Kind {
		case token.Hash:
			return nil, token.Errorf(t.Pos, "the function holds a preprocessor directive, and how the build resolved it is not known")
		case token.LBrace:
			depth++
		case token.RBrace:
			depth--
		}
		closed = depth <= 0 && (t.Kind == token.RBrace || t.Kind == token.Semicolon)
		tokens = append(tokens, t)
	}
	e := expander{ctx: ctx, dialect: token.CXX, table: NewTable(), scope: scope}
	e.source = source{file: file, ahead: token.Token{Pos: t.Pos, LineStart: true}, peeked: true, lexer: token.NewLexer(&token.File{}, token.CXX)}
	e.pending = []replacement{{tokens: tokens}}
	return e.run(nil)
}

// An expander is one run of the preprocessor.
type expander struct {
	ctx         context.Context
	dialect     token.Dialect
	cpu         *arch.CPU // nil if nothing is predefined
	includeDirs []string
	table       *Table
	scope       plugin.Scope           // nil if debug information is not consulted
	recorded    map[string]*definition // macros of scope that have been used

	source    source
	includers []source
	files     map[string]*header
	pending   []replacement // innermost last
	active    map[*definition]bool
	saved     map[string][]*definition // by #pragma push_macro
	packs     []string                 // by #pragma pack(push)
	pack      string

	scanned, made, madeText, depth, counter int
}

// failure is the panic that ends an expansion.
type failure struct{ err error }

func fail(pos token.Pos, format string, args ...any) {
	panic(failure{token.Errorf(pos, format, args...)})
}

func (e *expander) run(out []token.Token) (tokens []token.Token, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			tokens, err = nil, r.err
		default:
			panic(r)
		}
	}()
	for {
		t := e.next()
		if out = append(out, t); t.Kind == token.EOF {
			return out, nil
		}
		if len(out) > maxTokens {
			tooLong(t.Pos)
		}
	}
}

func tooLong(pos token.Pos) { fail(pos, "the text is too long (the limit is %d tokens)", maxTokens) }

// spend accounts for tokens that a macro makes.
func (e *expander) spend(pos token.Pos, tokens int) {
	before := e.made
	if e.made += tokens + 1; e.made > maxTokens {
		fail(pos, "macro expansion is too large (the limit is %d tokens)", maxTokens)
	}
	if before>>14 != e.made>>14 && e.ctx.Err() != nil {
		panic(failure{e.ctx.Err()})
	}
}

// lookup returns the macro called name, or nil.
func (e *expander) lookup(name string) *definition {
	if d, ok := e.table.macros[name]; ok {
		return d
	}
	// errno is a call in the headers, and a variable to the debugger, which can read it in a core file too.
	if e.scope != nil && len(e.includers) == 0 && name != "errno" {
		if d := e.recordedMacro(name); d != nil {
			return d
		}
	}
	if name[0] != '_' {
		return nil
	}
	if d := builtins[name]; d != nil || e.cpu == nil {
		return d
	}
	return predefined(e.cpu, e.dialect)[name]
}

func (e *expander) recordedMacro(name string) *definition {
	if d := e.recorded[name]; d != nil {
		return d
	}
	m, ok := e.scope.Macro(name)
	if !ok {
		return nil
	}
	if m.Function {
		m.Body = "(" + strings.Join(m.Params, ",") + ") " + m.Body
	} else {
		m.Body = " " + m.Body
	}
	if e.recorded == nil {
		e.recorded = map[string]*definition{}
	}
	e.recorded[name] = parseDefinition(scanText(m.Body, e.dialect))
	return e.recorded[name]
}

func (e *expander) set(name string, d *definition) {
	if e.table.macros == nil {
		e.table.macros = map[string]*definition{}
	}
	e.table.macros[name] = d
}

// scanText returns the tokens of text, with no EOF.
func scanText(text string, dialect token.Dialect) []token.Token {
	tokens := token.Scan(&token.File{Text: text}, dialect)
	return tokens[:len(tokens)-1]
}
