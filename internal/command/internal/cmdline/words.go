// Package cmdline is the syntax of a command line: words, quotes and options,
// by LLDB's rules. It knows no command.
//
// Nothing here is expanded by a shell, and malformed text yields an error,
// never a panic. The package holds no state.
package cmdline

import (
	"fmt"
	"strings"
	"unicode"
)

// A Word is one argument, with its quotes and escapes removed.
type Word struct {
	Text       string
	Spelled    string // as it stands in the line
	Start, End int    // byte offsets in the line, quotes included
	Quote      byte   // the quote that opens the word, or 0
	Unclosed   byte   // the quote still open at the end of the line, or 0
}

// maxWords bounds a line, well above the arguments that a program can be given in practice.
const maxWords = 1 << 16

// Split cuts a line into words.
func Split(line string) ([]Word, error) {
	words := SplitPartial(line)
	if len(words) > maxWords {
		return nil, fmt.Errorf("the line has more than %d words", maxWords)
	}
	if n := len(words); n > 0 && words[n-1].Unclosed != 0 {
		return nil, fmt.Errorf("the quote %c is never closed", words[n-1].Unclosed)
	}
	return words, nil
}

// SplitPartial is Split for a line that is still being typed: its last word may be unclosed.
func SplitPartial(line string) []Word {
	var words []Word
	for at := skipBlanks(line, 0); at < len(line) && len(words) <= maxWords; {
		w := scanWord(line, at)
		words = append(words, w)
		at = skipBlanks(line, w.End)
	}
	return words
}

// Tidy trims a line. No-break spaces, as pasted from a web page, become blanks unless a quote has begun in their word.
func Tidy(line string) string {
	const noBreak = '\u00a0'
	if strings.ContainsRune(line, noBreak) {
		tidied := []byte(line)
		for _, w := range SplitPartial(line) {
			bare := w.Spelled
			if quote := strings.IndexAny(bare, `"'`); quote >= 0 {
				bare = bare[:quote]
			}
			copy(tidied[w.Start:], strings.ReplaceAll(bare, string(noBreak), "  "))
		}
		line = string(tidied)
	}
	return strings.TrimSpace(line)
}

// Cut returns the first blank-separated field of s and the trimmed rest. Quotes mean nothing to it.
func Cut(s string) (field, rest string) {
	start := skipBlanks(s, 0)
	end := start
	for end < len(s) && !isBlank(s[end]) {
		end++
	}
	return s[start:end], strings.TrimSpace(s[end:])
}

// CutKeyword splits s around the first unquoted word equal to keyword, keeping both sides as typed.
func CutKeyword(s, keyword string) (before, after string, found bool) {
	for at := skipBlanks(s, 0); at < len(s); {
		w := scanWord(s, at)
		if w.Spelled == keyword {
			return strings.TrimSpace(s[:w.Start]), strings.TrimSpace(s[w.End:]), true
		}
		at = skipBlanks(s, w.End)
	}
	return s, "", false
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func skipBlanks(s string, at int) int {
	for at < len(s) && isBlank(s[at]) {
		at++
	}
	return at
}

// escapes reports whether a backslash before c is an escape within the given quote.
// Any other backslash is kept, so that regular expressions need no doubling.
func escapes(quote, c byte) bool {
	switch quote {
	case 0:
		return isBlank(c) || isQuote(c) || c == '\\'
	case '"':
		return c == '"' || c == '\\' || c == '`' || c == '$'
	}
	return false
}

func scanWord(line string, start int) Word {
	w := Word{Start: start}
	if isQuote(line[start]) {
		w.Quote = line[start]
	}
	var text []byte
	at := start
	for ; at < len(line) && (w.Unclosed != 0 || !isBlank(line[at])); at++ {
		switch c := line[at]; {
		case c == '\\' && at+1 < len(line) && escapes(w.Unclosed, line[at+1]):
			at++
			text = append(text, line[at])
		case w.Unclosed != 0 && c == w.Unclosed:
			w.Unclosed = 0
		// A backtick inside a word is literal, as in demo`main.
		case w.Unclosed == 0 && isQuote(c) && (c != '`' || at == start):
			w.Unclosed = c
		default:
			text = append(text, c)
		}
	}
	w.Text, w.Spelled, w.End = string(text), line[start:at], at
	return w
}

// Escape returns s spelled so that Split reads it as one word. Within an open
// quote (0 for none) it gives the text that continues that quote.
func Escape(s string, quote byte) string {
	var b strings.Builder
	for i := range len(s) {
		if escapes(quote, s[i]) {
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// Join is the inverse of Split. It quotes rather than escapes, since a line loses the blanks at its end.
func Join(words ...string) string {
	spelled := make([]string, len(words))
	for i, w := range words {
		if spelled[i] = w; w == "" || Escape(w, 0) != w || strings.ContainsFunc(w, unicode.IsSpace) {
			spelled[i] = `"` + Escape(w, '"') + `"`
		}
	}
	return strings.Join(spelled, " ")
}
