package ir

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A scanner reads the text form a token at a time. A token is a word, a quoted
// string, a newline or one mark; it is empty at the end. After the first error
// there are no more tokens, so the parser need not check each step.
type scanner struct {
	rest string
	tok  string
	line int
	err  error
}

func isWordRune(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || strings.ContainsRune("_.$+-", r)
}

func (s *scanner) failf(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("line %d: %s", s.line, fmt.Sprintf(format, args...))
	}
	s.rest, s.tok = "", ""
}

// next returns the current token and moves on.
func (s *scanner) next() string {
	old := s.tok
	if old == "\n" {
		s.line++
	}
	s.rest = strings.TrimLeft(s.rest, " \t\r")
	if strings.HasPrefix(s.rest, ";") {
		s.rest = s.rest[strings.IndexByte(s.rest, '\n'):] // Parse ends the text with a newline
	}
	n := 0
	for n < len(s.rest) && isWordRune(rune(s.rest[n])) {
		n++
	}
	if n == 0 && s.rest != "" {
		n = 1
		if quoted, err := strconv.QuotedPrefix(s.rest); err == nil && s.rest[0] == '"' {
			n = len(quoted)
		}
	}
	s.tok, s.rest = s.rest[:n], s.rest[n:]
	return old
}

func (s *scanner) accept(tok string) bool {
	if s.tok != tok {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(tok string) {
	if !s.accept(tok) {
		s.failf("expected %q, found %q", tok, s.tok)
	}
}

// oneOf takes a token that is in names and returns its index, or else returns -1.
func (s *scanner) oneOf(names []string) int {
	i := slices.Index(names, s.tok)
	if i < 0 || s.tok == "" {
		return -1
	}
	s.next()
	return i
}

// require is oneOf for a token that must be there; what names its kind.
func (s *scanner) require(what string, names []string) int {
	i := s.oneOf(names)
	if i < 0 {
		s.failf("expected %s, found %q", what, s.tok)
	}
	return max(i, 0)
}

// more reports whether a list goes on, and takes its comma.
func (s *scanner) more(end string) bool {
	s.accept(",")
	return s.tok != end && s.tok != ""
}

func (s *scanner) atString() bool { return strings.HasPrefix(s.tok, `"`) }

func (s *scanner) quoted() string {
	text, err := strconv.Unquote(s.tok)
	if err != nil {
		s.failf("expected a string, found %q", s.tok)
	}
	s.next()
	return text
}

func (s *scanner) word() string {
	if s.tok == "" || !isWordRune(rune(s.tok[0])) {
		s.failf("expected a name, found %q", s.tok)
	}
	return s.next()
}

func (s *scanner) integer() int64 { return int64(s.constant(I64).Lo) }

// constant reads a number of type t. A hexadecimal one gives the bits, whatever the type.
func (s *scanner) constant(t Type) Bits {
	text := s.next()
	if t.IsFloat() && !strings.HasPrefix(text, "0x") {
		x, err := floatFormat(t).Parse(text)
		if err != nil {
			s.failf("%v", err)
		}
		return Bits(x)
	}
	n, ok := new(big.Int).SetString(text, 0)
	if !ok || t == Void || t.IsVector() {
		s.failf("%q is not a constant of type %s", text, t)
		return Bits{}
	}
	return bigBits(n).Truncate(t)
}

// typ takes a type if one is next.
func (s *scanner) typ() (Type, bool) {
	name, count, isVector := strings.Cut(s.tok, "x")
	i := slices.Index(scalarNames[:F128+1], name)
	if i < 0 {
		return Void, false
	}
	t := Type(i)
	if isVector {
		lanes, _ := strconv.Atoi(count)
		if t = Vector(t, lanes); lanes < 2 || lanes > maxVectorSize || t.Lanes() != lanes || !t.valid() {
			s.failf("%q is not a type", s.tok)
			return Void, false
		}
	}
	s.next()
	return t, true
}
