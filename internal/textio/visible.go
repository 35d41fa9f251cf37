package textio

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"unicode"
	"unicode/utf8"
)

// AppendVisible appends s with escapes in place of control characters, of characters
// that reorder text, and of bytes that are not UTF-8. With layout, newlines and tabs stay.
func AppendVisible(buf []byte, s string, layout bool) []byte {
	start := 0
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c < 0x7f || layout && (c == '\n' || c == '\t') {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case size == 1:
			buf = fmt.Appendf(append(buf, s[start:i]...), `\x%02x`, s[i])
			start = i + size
		case isControl(r):
			buf = fmt.Appendf(append(buf, s[start:i]...), `\u%04x`, r)
			start = i + size
		}
		i += size
	}
	return append(buf, s[start:]...)
}

// isControl reports whether a terminal or an editor may act on r rather than show it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Visible is AppendVisible for text of several lines.
func Visible(s string) string { return string(AppendVisible(nil, s, true)) }

// OneLine is AppendVisible for a name, which must stay on its line.
func OneLine(s string) string { return string(AppendVisible(nil, s, false)) }

// IsVisible reports whether s can stand on one line as it is.
func IsVisible(s string) bool { return len(AppendVisible(nil, s, false)) == len(s) }

// EscapeTail makes visible the text that was appended to buf from start on.
func EscapeTail(buf []byte, start int) []byte {
	for i, c := range buf[start:] {
		if c >= 0x7f || c < ' ' && c != '\n' {
			return AppendVisible(buf[:start+i], string(buf[start+i:]), true)
		}
	}
	return buf
}

// EscapeJSON escapes the control characters that JSON lets stand raw in a string, as a terminal may be reading.
func EscapeJSON(encoded []byte) []byte {
	isHigh := func(r rune) bool { return r >= 0x7f && isControl(r) }
	var escaped []byte
	for at := bytes.IndexFunc(encoded, isHigh); at >= 0; at = bytes.IndexFunc(encoded, isHigh) {
		r, size := utf8.DecodeRune(encoded[at:])
		escaped, encoded = fmt.Appendf(append(escaped, encoded[:at]...), `\u%04x`, r), encoded[at+size:]
	}
	if escaped == nil {
		return encoded
	}
	return append(escaped, encoded...)
}

// VisibleWriter returns a writer that passes what it gets to w through Visible.
func VisibleWriter(w io.Writer) io.Writer {
	return Pieces(func(text string) { w.Write(AppendVisible(nil, text, true)) })
}

// Pieces returns a writer that delivers text as it arrives, in pieces that end on whole characters.
// It is safe for concurrent use.
func Pieces(deliver func(text string)) io.Writer { return &pieces{deliver: deliver} }

type pieces struct {
	deliver func(text string)
	mu      sync.Mutex
	partial []byte // the start of a character whose end has yet to come
}

func (p *pieces) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	data := append(p.partial, b...)
	whole := max(0, len(data)-utf8.UTFMax+1)
	for whole < len(data) && utf8.FullRune(data[whole:]) {
		whole++
	}
	if whole > 0 {
		p.deliver(string(data[:whole]))
	}
	p.partial = append(data[:0], data[whole:]...)
	return len(b), nil
}
