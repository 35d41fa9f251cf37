package macro

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
)

// A source is a file being read.
type source struct {
	file       *token.File
	lexer      token.Lexer
	ahead      token.Token
	peeked     bool
	dir        int // where in the search path it was found, or -1
	conditions []conditional

	// What #line has said.
	lineShift int
	lineFile  string
}

// A conditional is an #if that is still open.
type conditional struct {
	pos            token.Pos
	taken, sawElse bool
}

func (s *source) name() string { return cmp.Or(s.lineFile, s.file.Name, "<expression>") }

// scan returns the next token of the current file.
func (e *expander) scan() token.Token {
	if e.source.peeked {
		e.source.peeked = false
		return e.source.ahead
	}
	t := e.source.lexer.Next()
	if e.scanned++; e.scanned > maxTokens {
		tooLong(t.Pos)
	}
	return t
}

// restOfLine returns the tokens that remain on the current line.
func (e *expander) restOfLine() []token.Token {
	var line []token.Token
	for {
		t := e.scan()
		if t.LineStart {
			e.source.ahead, e.source.peeked = t, true
			return line
		}
		line = append(line, t)
	}
}

// fromSource returns the next token of the files, obeying the directives before it.
func (e *expander) fromSource() token.Token {
	for {
		switch t := e.scan(); {
		case t.Kind == token.Hash && t.LineStart:
			if line := e.restOfLine(); len(line) > 0 {
				if made := e.directive(line[0], line[1:]); len(made) > 0 {
					return made[0]
				}
			}
		case t.Kind != token.EOF:
			return t
		case len(e.source.conditions) > 0:
			fail(e.source.conditions[0].pos, "this #if has no #endif")
		case len(e.includers) == 0:
			return t
		default:
			last := len(e.includers) - 1
			e.source, e.includers = e.includers[last], e.includers[:last]
		}
	}
}

// directive obeys one directive, and returns the token, if any, that it leaves for the parser.
func (e *expander) directive(name token.Token, args []token.Token) []token.Token {
	switch name.Text {
	case "define":
		e.set(macroName(name, args), parseDefinition(args[1:]))
	case "undef":
		e.set(macroName(name, args), nil)
	case "include", "include_next":
		e.include(name, args)
	case "if", "ifdef", "ifndef":
		taken := e.test(name, args)
		if e.source.conditions = append(e.source.conditions, conditional{pos: name.Pos, taken: taken}); !taken {
			e.skipBranches()
		}
	case "elif", "elifdef", "elifndef", "else", "endif":
		if !e.branch(name, args) {
			e.skipBranches()
		}
	case "pragma":
		return e.pragma(name.Pos, args)
	case "error":
		fail(name.Pos, "#error %s", spell(args))
	case "line":
		e.line(name, e.expandAll(name.Pos, args))
	case "warning", "ident", "sccs":
	default:
		if name.Kind != token.Number {
			fail(name.Pos, "unknown directive #%.40s", name.Text)
		}
		e.line(name, append([]token.Token{name}, args...))
	}
	return nil
}

func macroName(directive token.Token, args []token.Token) string {
	if len(args) == 0 || args[0].Kind != token.Ident {
		fail(directive.Pos, "#%s needs the name of a macro", directive.Text)
	}
	return args[0].Text
}

// test evaluates the condition of a directive of the #if family.
func (e *expander) test(name token.Token, args []token.Token) bool {
	if !strings.HasSuffix(name.Text, "def") {
		return e.evaluate(name.Pos, args)
	}
	return e.isDefined(macroName(name, args)) != strings.HasSuffix(name.Text, "ndef")
}

// branch obeys #elif, #else or #endif, and reports whether what follows is to be read.
func (e *expander) branch(name token.Token, args []token.Token) bool {
	open := len(e.source.conditions)
	if open == 0 {
		fail(name.Pos, "#%s with no #if", name.Text)
	}
	if name.Text == "endif" {
		e.source.conditions = e.source.conditions[:open-1]
		return true
	}
	c := &e.source.conditions[open-1]
	if c.sawElse {
		fail(name.Pos, "#%s after #else", name.Text)
	}
	if c.sawElse = name.Text == "else"; c.taken {
		return false
	}
	c.taken = c.sawElse || e.test(name, args)
	return c.taken
}

// skipBranches passes over text until a branch is taken or the #if ends.
func (e *expander) skipBranches() {
	for depth := 0; ; {
		t := e.scan()
		if t.Kind == token.EOF {
			return
		}
		if t.Kind != token.Hash || !t.LineStart {
			continue
		}
		line := e.restOfLine()
		if len(line) == 0 {
			continue
		}
		switch name := line[0].Text; {
		case strings.HasPrefix(name, "if"):
			depth++
		case name == "endif" && depth > 0:
			depth--
		case depth == 0 && (name == "endif" || name == "else" || strings.HasPrefix(name, "elif")):
			if e.branch(line[0], line[1:]) {
				return
			}
		}
	}
}

func (e *expander) line(name token.Token, args []token.Token) {
	if len(args) == 0 {
		fail(name.Pos, "#line needs a number")
	}
	n, err := strconv.Atoi(args[0].Text)
	if err != nil {
		fail(args[0].Pos, "#line needs a number")
	}
	if e.source.lineShift = n - 1 - name.Pos.Line(); len(args) > 1 {
		e.source.lineFile = strings.Trim(args[1].Text, `"`)
	}
}

// pragma obeys the pragmas that bear on meaning, and ignores the rest.
func (e *expander) pragma(pos token.Pos, args []token.Token) []token.Token {
	if len(args) == 0 {
		return nil
	}
	switch word := args[0].Text; word {
	case "once":
		if e.table.once == nil {
			e.table.once = map[string]bool{}
		}
		e.table.once[e.source.file.Name] = true
	case "pack":
		inner, _ := parenthesized(args[0], args[1:])
		e.pragmaPack(inner)
		return []token.Token{{Kind: token.Pack, Text: cmp.Or(e.pack, "0"), Pos: pos}}
	case "push_macro", "pop_macro":
		inner, _ := parenthesized(args[0], args[1:])
		name := strings.Trim(spell(inner), `"`)
		if e.saved == nil {
			e.saved = map[string][]*definition{}
		}
		if stack := e.saved[name]; word == "push_macro" && name != "" {
			e.saved[name] = append(stack, e.lookup(name))
		} else if len(stack) > 0 {
			e.set(name, stack[len(stack)-1])
			e.saved[name] = stack[:len(stack)-1]
		}
	}
	return nil
}

func (e *expander) pragmaPack(args []token.Token) {
	if len(args) == 0 {
		e.pack = ""
	}
	for _, t := range args {
		switch {
		case t.Text == "push":
			e.packs = append(e.packs, e.pack)
		case t.Text == "pop" && len(e.packs) > 0:
			e.pack, e.packs = e.packs[len(e.packs)-1], e.packs[:len(e.packs)-1]
		case t.Kind == token.Number:
			if n, _ := strconv.Atoi(t.Text); n&(n-1) != 0 || n > 16 {
				fail(t.Pos, "#pragma pack takes 1, 2, 4, 8 or 16")
			}
			e.pack = t.Text
		}
	}
}
