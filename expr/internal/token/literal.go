package token

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	decimalDigits = "0123456789"
	hexDigits     = "0123456789abcdefABCDEF"
)

func hasBasePrefix(number string, letter byte) bool {
	return len(number) > 2 && number[0] == '0' && number[1]|0x20 == letter
}

// span returns the length of the longest prefix of s made of bytes in set.
func span(s, set string) int { return len(s) - len(strings.TrimLeft(s, set)) }

// IsFloat reports whether the text of a Number is a floating literal.
func IsFloat(number string) bool {
	if hasBasePrefix(number, 'x') {
		return strings.ContainsAny(number, ".pP")
	}
	return strings.ContainsAny(number, ".eE")
}

// ParseInt returns the value and the suffix of an integer literal.
func ParseInt(number string) (value uint64, suffix string, err error) {
	text, base, digits := strings.ReplaceAll(number, "'", ""), 10, decimalDigits
	switch {
	case hasBasePrefix(text, 'x'):
		text, base, digits = text[2:], 16, hexDigits
	case hasBasePrefix(text, 'b'):
		text, base = text[2:], 2
	case text[0] == '0':
		base = 8
	}
	n := span(text, digits)
	value, err = strconv.ParseUint(text[:n], base, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, "", errors.New("integer literal does not fit in 64 bits")
	case err != nil:
		return 0, "", fmt.Errorf("invalid digit in a base-%d literal", base)
	}
	return value, text[n:], nil
}

// SplitFloat checks a floating literal, and parts its digits from its suffix.
func SplitFloat(number string) (text, suffix string, err error) {
	text = strings.ReplaceAll(number, "'", "")
	start, digits, exponent := 0, decimalDigits, byte('e')
	if hasBasePrefix(text, 'x') {
		start, digits, exponent = 2, hexDigits, 'p'
	}
	n := start + span(text[start:], digits)
	if n < len(text) && text[n] == '.' {
		n += 1 + span(text[n+1:], digits)
	}
	switch hasExponent := n < len(text) && text[n]|0x20 == exponent; {
	case strings.Trim(text[start:n], ".") == "":
		return "", "", errors.New("floating literal has no digits")
	case hasExponent:
		n += 1 + min(1, span(text[n+1:], "+-"))
		count := span(text[n:], decimalDigits)
		if count == 0 {
			return "", "", errors.New("exponent has no digits")
		}
		n += count
	case exponent == 'p':
		return "", "", errors.New("a hexadecimal floating literal needs an exponent")
	}
	return text[:n], text[n:], nil
}

// ParseChar returns the value of a character literal whose code units have
// size bytes. Several narrow characters are packed from high to low.
func ParseChar(literal string, size int) (value uint32, multi bool, err error) {
	units, err := AppendUnquoted(nil, literal, size)
	switch {
	case err != nil:
		return 0, false, err
	case len(units) == 0:
		return 0, false, errors.New("empty character literal")
	case len(units) == size:
		return binary.LittleEndian.Uint32(append(units, 0, 0, 0)), false, nil
	case literal[0] != '\'' || len(units) > 4:
		return 0, false, errors.New("too many characters in a character literal; a string takes double quotes")
	}
	for _, b := range units {
		value = value<<8 | uint32(b)
	}
	return value, true, nil
}

// AppendUnquoted appends the contents of a Char or String to units, as
// little-endian code units of size bytes.
func AppendUnquoted(units []byte, literal string, size int) ([]byte, error) {
	open := strings.IndexAny(literal, `"'`)
	body, raw := literal[open+1:len(literal)-1], open > 0 && literal[open-1] == 'R'
	if raw {
		delimiter := strings.IndexByte(body, '(') + 1
		body = strings.ReplaceAll(body[delimiter:len(body)-delimiter], "\r\n", "\n")
	}
	for body != "" {
		switch {
		case body[0] == '\\' && !raw:
			var err error
			if units, body, err = appendEscape(units, body[1:], size); err != nil {
				return nil, err
			}
		case size == 1:
			units, body = append(units, body[0]), body[1:]
		default:
			r, n := utf8.DecodeRuneInString(body)
			if r == utf8.RuneError && n == 1 {
				return nil, errors.New("a wide literal must be written in UTF-8")
			}
			units, body = appendRune(units, r, size), body[n:]
		}
	}
	return units, nil
}

// appendEscape decodes the escape sequence whose backslash came just before s.
func appendEscape(units []byte, s string, size int) (_ []byte, rest string, err error) {
	const letters, controls = "abefnrtvE", "\a\b\x1b\f\n\r\t\v\x1b"
	digits, base := "", 16
	switch c := s[0]; {
	case '0' <= c && c <= '7':
		n := min(3, span(s, "01234567"))
		digits, rest, base = s[:n], s[n:], 8
	case c == 'x':
		n := 1 + span(s[1:], hexDigits)
		digits, rest = s[1:n], s[n:]
	case c == 'u' || c == 'U':
		n := 5
		if c == 'U' {
			n = 9
		}
		r, err := strconv.ParseUint(s[1:min(n, len(s))], 16, 31)
		if err != nil || len(s) < n || !utf8.ValidRune(rune(r)) {
			return nil, "", errors.New("invalid universal character name")
		}
		return appendRune(units, rune(r), size), s[n:], nil
	default:
		if i := strings.IndexByte(letters, c); i >= 0 {
			c = controls[i]
		}
		return appendUnit(units, uint32(c), size), s[1:], nil
	}
	value, err := strconv.ParseUint(digits, base, 8*size)
	if err != nil {
		return nil, "", errors.New("escape sequence is empty or out of range")
	}
	return appendUnit(units, uint32(value), size), rest, nil
}

func appendRune(units []byte, r rune, size int) []byte {
	switch {
	case size == 1:
		return utf8.AppendRune(units, r)
	case size == 2 && utf16.RuneLen(r) == 2:
		high, low := utf16.EncodeRune(r)
		return appendUnit(appendUnit(units, uint32(high), size), uint32(low), size)
	}
	return appendUnit(units, uint32(r), size)
}

func appendUnit(units []byte, value uint32, size int) []byte {
	return binary.LittleEndian.AppendUint32(units, value)[:len(units)+size]
}
