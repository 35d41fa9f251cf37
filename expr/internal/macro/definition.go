package macro

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/token"
)

// A definition is a macro. It is never changed.
type definition struct {
	function bool
	variadic bool           // the last parameter takes the remaining arguments
	params   map[string]int // their positions
	body     []token.Token
	builtin  bool // the expander computes it
}

// parseDefinition parses what follows the name in a #define.
func parseDefinition(tokens []token.Token) *definition {
	d := &definition{body: tokens}
	if len(tokens) > 0 && tokens[0].Kind == token.LParen && !tokens[0].Spaced {
		end := slices.IndexFunc(tokens, func(t token.Token) bool { return t.Kind == token.RParen })
		if end < 0 {
			fail(tokens[0].Pos, "missing ')' after the macro's parameters")
		}
		d.function, d.params, d.body = true, map[string]int{}, tokens[end+1:]
		d.parseParams(tokens[:end])
	}
	d.checkBody()
	return d
}

// parseParams reads a parameter list, from its opening parenthesis on.
func (d *definition) parseParams(tokens []token.Token) {
	for i, t := range tokens[1:] {
		switch before := tokens[i].Kind; {
		case t.Kind == token.Ellipsis && !d.variadic:
			if d.variadic = true; before != token.Ident {
				d.addParam(t.Pos, "__VA_ARGS__")
			}
		case t.Kind == token.Ident && before != token.Ident && !d.variadic:
			d.addParam(t.Pos, t.Text)
		case t.Kind != token.Comma || before != token.Ident:
			fail(t.Pos, "unexpected '%s' among the macro's parameters", t.Text)
		}
	}
}

func (d *definition) addParam(pos token.Pos, name string) {
	if _, taken := d.params[name]; taken {
		fail(pos, "the macro has two parameters named '%s'", name)
	}
	d.params[name] = len(d.params)
}

// checkBody refuses misplaced operators, which also keeps substitution from recursing.
func (d *definition) checkBody() {
	if n := len(d.body); n > 0 && (d.body[0].Kind == token.HashHash || d.body[n-1].Kind == token.HashHash) {
		fail(d.body[0].Pos, "'##' cannot be at either end of a macro")
	}
	for i, t := range d.body {
		switch rest := d.body[i+1:]; {
		case t.Kind == token.Hash && d.function:
			if len(rest) == 0 || d.param(rest[0]) < 0 && !d.isOption(rest[0]) {
				fail(t.Pos, "'#' is not followed by a parameter of the macro")
			}
		case d.isOption(t):
			if inner, _ := parenthesized(t, rest); slices.ContainsFunc(inner, d.isOption) {
				fail(t.Pos, "__VA_OPT__ cannot be nested")
			}
		}
	}
}

func (d *definition) isOption(t token.Token) bool { return d.variadic && t.Text == "__VA_OPT__" }

// param returns the index of the parameter that t names, or -1.
func (d *definition) param(t token.Token) int {
	if i, ok := d.params[t.Text]; ok {
		return i
	}
	return -1
}
