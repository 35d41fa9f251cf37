package token

import "strings"

// A Lexer reads the tokens of one file. It never fails: what is not a token
// comes back as Invalid, because a skipped #if branch may hold anything.
type Lexer struct {
	file    *File
	text    string // the file's text without line splices
	splices []splice
	removed int // bytes of splices before off
	off     int
	dialect Dialect
	started bool
}

// A splice is a backslash and newline that was cut out before offset at of Lexer.text.
type splice struct{ at, size int }

// NewLexer returns a lexer at the start of file.
func NewLexer(file *File, dialect Dialect) Lexer {
	l := Lexer{file: file, text: file.Text, dialect: dialect}
	if strings.Contains(l.text, "\\\n") || strings.Contains(l.text, "\\\r\n") {
		l.removeSplices()
	}
	if strings.HasPrefix(l.text, byteOrderMark) {
		l.off = len(byteOrderMark)
	}
	return l
}

const byteOrderMark = "\uFEFF"

// Buffer returns an empty slice with room for the tokens of a file, unless that is a long one.
func Buffer(file *File) []Token { return make([]Token, 0, min(len(file.Text)/3+4, 1<<16)) }

// Scan returns all the tokens of file, ending with EOF.
func Scan(file *File, dialect Dialect) []Token {
	l := NewLexer(file, dialect)
	tokens := Buffer(file)
	for {
		t := l.Next()
		tokens = append(tokens, t)
		if t.Kind == EOF {
			return tokens
		}
	}
}

func (l *Lexer) removeSplices() {
	var joined strings.Builder
	for line := range strings.Lines(l.text) {
		body, ok := strings.CutSuffix(line, "\\\n")
		if !ok {
			body, ok = strings.CutSuffix(line, "\\\r\n")
		}
		joined.WriteString(body)
		if ok {
			l.splices = append(l.splices, splice{joined.Len(), len(line) - len(body)})
		}
	}
	l.text = joined.String()
}

// Next returns the next token, and EOF for ever after the last.
func (l *Lexer) Next() Token {
	t := Token{LineStart: !l.started}
	l.started = true
	closed := l.skipSpace(&t)
	for len(l.splices) > 0 && l.splices[0].at <= l.off {
		l.removed += l.splices[0].size
		l.splices = l.splices[1:]
	}
	t.Pos = Pos{l.file, l.off + l.removed}
	rest := l.text[l.off:]
	n := 0
	switch {
	case !closed:
		t.Kind, n = Invalid, len(rest)
	case rest == "":
		t.Kind, t.LineStart = EOF, true
	case isDigit(rest[0]) || rest[0] == '.' && len(rest) > 1 && isDigit(rest[1]):
		t.Kind, n = Number, numberLen(rest)
	case isIdentByte(rest[0]):
		t.Kind, n = word(rest)
	case rest[0] == '"' || rest[0] == '\'':
		t.Kind, n = quoted(rest, 0)
	default:
		t.Kind, n = punctuator(rest, l.dialect)
	}
	t.Text = rest[:n]
	l.off += n
	return t
}

// skipSpace passes white space and comments. It stops, and reports false, at a comment with no end.
func (l *Lexer) skipSpace(t *Token) bool {
	for l.off < len(l.text) {
		rest, n := l.text[l.off:], 1
		switch c := rest[0]; {
		case c == '\n':
			t.LineStart = true
		case c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v':
		case c != '/':
			return true
		case strings.HasPrefix(rest, "//"):
			if n = strings.IndexByte(rest, '\n'); n < 0 {
				n = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			end := strings.Index(rest[2:], "*/")
			if end < 0 {
				return false
			}
			n = end + 4
		default:
			return true
		}
		l.off += n
		t.Spaced = true
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isIdentByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80 || isDigit(c)
}

// numberLen measures a preprocessing number (C11 6.4.8), with C++14's digit separators.
func numberLen(s string) int {
	n := 1
	for ; n < len(s); n++ {
		c, last := s[n], s[n-1]|0x20
		switch {
		case isIdentByte(c) || c == '.':
		case (c == '+' || c == '-') && (last == 'e' || last == 'p'):
		case c == '\'' && n+1 < len(s) && isIdentByte(s[n+1]):
		default:
			return n
		}
	}
	return n
}

// word measures an identifier, or a literal if the identifier is an encoding prefix.
func word(s string) (Kind, int) {
	n := 1
	for n < len(s) && isIdentByte(s[n]) {
		n++
	}
	if n < len(s) && (s[n] == '"' || s[n] == '\'') {
		switch s[:n] {
		case "L", "u", "U", "u8":
			return quoted(s, n)
		case "R", "LR", "uR", "UR", "u8R":
			if s[n] == '"' {
				return rawString(s, n)
			}
		}
	}
	return Ident, n
}

// quoted measures a literal whose opening quote is s[open].
func quoted(s string, open int) (Kind, int) {
	n := open + 1
	for ; n < len(s) && s[n] != '\n'; n++ {
		switch {
		case s[n] == '\\' && n+1 < len(s):
			n++
		case s[n] == s[open] && s[n] == '"':
			return String, n + 1
		case s[n] == s[open]:
			return Char, n + 1
		}
	}
	return Invalid, n
}

func rawString(s string, open int) (Kind, int) {
	delimiter, body, ok := strings.Cut(s[open+1:], "(")
	closer := ")" + delimiter + `"`
	end := strings.Index(body, closer)
	if !ok || end < 0 {
		return Invalid, len(s)
	}
	return String, len(s) - len(body) + end + len(closer)
}

// punctuators lists, by first byte, the kinds that start with it, longest first.
var punctuators = [128][]Kind{
	'(': {LParen}, ')': {RParen}, '[': {LBracket}, ']': {RBracket}, '{': {LBrace}, '}': {RBrace},
	',': {Comma}, ';': {Semicolon}, '?': {Question}, '@': {At}, '~': {Tilde},
	'.': {Ellipsis, DotStar, Dot},
	':': {Scope, Colon},
	'#': {HashHash, Hash},
	'+': {Inc, PlusAssign, Plus},
	'-': {ArrowStar, Arrow, Dec, MinusAssign, Minus},
	'*': {StarAssign, Star},
	'/': {SlashAssign, Slash},
	'%': {PercentAssign, Percent},
	'&': {AndAnd, AmpAssign, Amp},
	'|': {OrOr, PipeAssign, Pipe},
	'^': {CaretAssign, Caret},
	'!': {NotEq, Not},
	'=': {Eq, Assign},
	'<': {ShlAssign, Spaceship, Shl, LessEq, Less},
	'>': {ShrAssign, Shr, GreaterEq, Greater},
}

var digraphs = [...]struct {
	text string
	kind Kind
}{{"%:%:", HashHash}, {"%:", Hash}, {"<%", LBrace}, {"%>", RBrace}, {"<:", LBracket}, {":>", RBracket}}

func punctuator(s string, dialect Dialect) (Kind, int) {
	if c := s[0]; (c == '%' || c == '<' || c == ':') && !strings.HasPrefix(s, "<::") {
		for _, d := range digraphs {
			if strings.HasPrefix(s, d.text) {
				return d.kind, len(d.text)
			}
		}
	}
	for _, k := range punctuators[s[0]] {
		if dialect == C && (k == DotStar || k == ArrowStar || k == Spaceship) {
			continue
		}
		if strings.HasPrefix(s, spellings[k]) {
			return k, len(spellings[k])
		}
	}
	return Invalid, 1
}
