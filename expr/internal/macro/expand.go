package macro

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dbg/dbg/expr/internal/token"
)

// A replacement is tokens that are read before the rest of the source.
type replacement struct {
	tokens []token.Token
	macro  *definition // disabled until the tokens have been read
}

// raw returns the next token, unexpanded.
func (e *expander) raw() token.Token {
	for len(e.pending) > 0 {
		top := &e.pending[len(e.pending)-1]
		if len(top.tokens) > 0 {
			t := top.tokens[0]
			top.tokens = top.tokens[1:]
			return t
		}
		delete(e.active, top.macro)
		e.pending = e.pending[:len(e.pending)-1]
	}
	return e.fromSource()
}

func (e *expander) unread(tokens ...token.Token) {
	e.pending = append(e.pending, replacement{tokens: tokens})
}

// next returns the next token that is not a macro to expand.
func (e *expander) next() token.Token {
	for {
		t := e.raw()
		if t.Kind != token.Ident || t.Painted {
			return t
		}
		switch d := e.lookup(t.Text); {
		case d == nil:
			return t
		case e.active[d]:
			t.Painted = true
			return t
		case !e.replace(t, d):
			return t
		}
	}
}

// replace expands the macro that name has just invoked. It reports false for
// a function-like macro with no arguments.
func (e *expander) replace(name token.Token, d *definition) bool {
	call := invocation{expander: e, name: name, macro: d}
	if d.function {
		if open := e.raw(); open.Kind != token.LParen {
			e.unread(open)
			return false
		}
		call.collect()
	}
	var tokens []token.Token
	if d.builtin {
		tokens = call.builtin()
	} else {
		tokens = call.substitute(d.body)
	}
	if e.spend(name.Pos, 0); len(tokens) > 0 {
		tokens[0].Spaced = name.Spaced
	}
	if e.active == nil {
		e.active = map[*definition]bool{}
	}
	e.active[d] = true
	e.pending = append(e.pending, replacement{tokens, d})
	return true
}

// expandAll expands tokens as if they were the rest of the file.
func (e *expander) expandAll(pos token.Pos, tokens []token.Token) []token.Token {
	if e.depth++; e.depth > maxNesting {
		fail(pos, "macro calls are nested too deeply (the limit is %d)", maxNesting)
	}
	e.spend(pos, len(tokens))
	e.unread(token.Token{Pos: pos})
	e.unread(tokens...)
	var out []token.Token
	for t := e.next(); t.Kind != token.EOF; t = e.next() {
		out = append(out, t)
	}
	e.depth--
	return out
}

// An invocation is one use of a macro.
type invocation struct {
	*expander
	name     token.Token
	macro    *definition
	args     [][]token.Token
	expanded [][]token.Token // args, each expanded on first use
}

// collect reads the arguments, after the opening parenthesis.
func (c *invocation) collect() {
	params := len(c.macro.params)
	c.args = make([][]token.Token, 1, max(params, 1))
	for depth := 0; ; {
		t := c.raw()
		switch {
		case t.Kind == token.EOF:
			fail(c.name.Pos, "missing ')' after the arguments of macro '%s'", c.name.Text)
		case t.Kind == token.RParen && depth == 0:
			c.checkCount()
			return
		case t.Kind == token.Comma && depth == 0 && !(c.macro.variadic && len(c.args) == params):
			c.args = append(c.args, nil)
			continue
		case t.Kind == token.LParen:
			if depth++; depth > maxNesting {
				fail(t.Pos, "the arguments of macro '%s' are nested too deeply (the limit is %d levels)", c.name.Text, maxNesting)
			}
		case t.Kind == token.RParen:
			depth--
		case t.Kind == token.Ident && len(c.active) > 0 && c.active[c.lookup(t.Text)]:
			t.Painted = true
		}
		c.args[len(c.args)-1] = append(c.args[len(c.args)-1], t)
	}
}

func (c *invocation) checkCount() {
	switch want := len(c.macro.params); {
	case c.macro.variadic && len(c.args) == want-1:
		c.args = append(c.args, nil)
	case want == 0 && len(c.args) == 1 && len(c.args[0]) == 0:
	case len(c.args) != want:
		fail(c.name.Pos, "macro '%s' takes %d arguments, not %d", c.name.Text, want, len(c.args))
	}
	c.expanded = make([][]token.Token, len(c.args))
}

func (c *invocation) expandedArg(i int) []token.Token {
	if c.expanded[i] == nil {
		c.expanded[i] = c.expandAll(c.name.Pos, c.args[i])
	}
	return c.expanded[i]
}

// substitute puts the arguments into body, and applies # and ##.
func (c *invocation) substitute(body []token.Token) []token.Token {
	out := make([]token.Token, 0, len(body))
	leftEmpty := true // the operand before a ## had no tokens
	for len(body) > 0 {
		pasting := body[0].Kind == token.HashHash && len(body) > 1
		if pasting {
			body = body[1:]
		}
		first := body[0]
		var part []token.Token
		part, body = c.operand(body, pasting)
		c.spend(c.name.Pos, len(part))
		for _, t := range part {
			c.spendText(len(t.Text))
		}
		start := len(out)
		switch afterComma := pasting && !leftEmpty && out[start-1].Kind == token.Comma; {
		case afterComma && c.macro.variadic && c.macro.param(first) == len(c.args)-1:
			// GNU's , ## __VA_ARGS__ drops the comma if there are no arguments.
			if out = append(out, part...); len(part) == 0 {
				out = out[:start-1]
			}
		case pasting && !leftEmpty && len(part) > 0:
			out[start-1] = c.paste(out[start-1], part[0])
			out = append(out, part[1:]...)
		case len(part) > 0:
			out = append(out, part...)
			out[start].Spaced = first.Spaced
		}
		leftEmpty = len(out) == 0 || len(part) == 0 && (leftEmpty || !pasting)
	}
	return out
}

// operand returns what the start of body stands for, and the rest of body.
func (c *invocation) operand(body []token.Token, pasting bool) (part, rest []token.Token) {
	t, rest := body[0], body[1:]
	switch i := c.macro.param(t); {
	case i >= 0 && (pasting || len(rest) > 0 && rest[0].Kind == token.HashHash):
		return c.args[i], rest
	case i >= 0:
		return c.expandedArg(i), rest
	case t.Kind == token.Hash && c.macro.function && len(rest) > 0:
		part, rest = c.operand(rest, true)
		return []token.Token{c.stringize(part)}, rest
	case c.macro.isOption(t):
		inner, after := parenthesized(t, rest)
		if len(c.expandedArg(len(c.args)-1)) == 0 {
			return nil, after
		}
		return c.substitute(inner), after
	}
	t.Pos = c.name.Pos
	return []token.Token{t}, rest
}

// parenthesized splits the tokens that follow keyword into those in parentheses and the rest.
func parenthesized(keyword token.Token, tokens []token.Token) (inner, rest []token.Token) {
	depth := 0
	for i, t := range tokens {
		switch {
		case t.Kind == token.LParen:
			depth++
		case depth == 0:
			fail(t.Pos, "expected '(' after %s", keyword.Text)
		case t.Kind == token.RParen:
			if depth--; depth == 0 {
				return tokens[1:i], tokens[i+1:]
			}
		}
	}
	fail(keyword.Pos, "missing ')' after %s", keyword.Text)
	return nil, nil
}

// spell joins tokens, with one space where they had any.
func spell(tokens []token.Token) string {
	var b strings.Builder
	for i, t := range tokens {
		if t.Spaced && i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(t.Text)
	}
	return b.String()
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (c *invocation) stringize(tokens []token.Token) token.Token {
	tokens = slices.Clone(tokens)
	for i, t := range tokens {
		if c.spendText(len(t.Text)); t.Kind == token.String || t.Kind == token.Char {
			tokens[i].Text = escaper.Replace(t.Text)
		}
	}
	return token.Token{Kind: token.String, Text: `"` + spell(tokens) + `"`, Pos: c.name.Pos}
}

func (c *invocation) paste(left, right token.Token) token.Token {
	text := left.Text + right.Text
	c.spendText(len(text))
	lexer := token.NewLexer(&token.File{Text: text}, c.dialect)
	t := lexer.Next()
	if t.Text != text {
		fail(c.name.Pos, "pasting '%.40s' and '%.40s' does not make a token", left.Text, right.Text)
	}
	return token.Token{Kind: t.Kind, Text: text, Pos: c.name.Pos, Spaced: left.Spaced}
}

func (c *invocation) spendText(size int) {
	if c.madeText += size; c.madeText > maxTextSize {
		fail(c.name.Pos, "macro expansion is too large (the limit is %d MiB)", maxTextSize>>20)
	}
}

// builtins are the macros that invocation.builtin computes.
var builtins = map[string]*definition{
	"__FILE__": {builtin: true}, "__LINE__": {builtin: true}, "__COUNTER__": {builtin: true},
	"__DATE__": {builtin: true}, "__TIME__": {builtin: true},
	"_Pragma": {builtin: true, function: true, params: map[string]int{"text": 0}},
}

func (c *invocation) builtin() []token.Token {
	t := token.Token{Kind: token.String, Pos: c.name.Pos}
	switch c.name.Text {
	case "__FILE__":
		t.Text = `"` + escaper.Replace(c.source.name()) + `"`
		c.spendText(len(t.Text))
	case "__LINE__":
		t.Kind, t.Text = token.Number, strconv.Itoa(c.name.Pos.Line()+c.source.lineShift)
	case "__COUNTER__":
		t.Kind, t.Text = token.Number, strconv.Itoa(c.counter)
		c.counter++
	case "__DATE__":
		t.Text = time.Now().Format(`"Jan _2 2006"`)
	case "__TIME__":
		t.Text = time.Now().Format(`"15:04:05"`)
	case "_Pragma":
		arg := c.expandedArg(0)
		if len(arg) != 1 || arg[0].Kind != token.String {
			fail(t.Pos, "_Pragma takes one string")
		}
		text, err := token.AppendUnquoted(nil, arg[0].Text, 1)
		if err != nil {
			fail(t.Pos, "%v", err)
		}
		return c.pragma(t.Pos, scanText(string(text), c.dialect))
	}
	return []token.Token{t}
}
