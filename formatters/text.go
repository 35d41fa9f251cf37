package formatters

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// terminator returns the offset of the first zero character, or len(data).
func terminator(data []byte, width int) int {
	for at := 0; at+width <= len(data); at += width {
		if isZero(data[at : at+width]) {
			return at
		}
	}
	return len(data)
}

func appendEscapedByte(dst []byte, b, quote byte) []byte {
	const plain, escaped = "\x00\a\b\x1b\f\n\r\t\v\\", `0abefnrtv\`
	switch i := strings.IndexByte(plain, b); {
	case i >= 0:
		return append(dst, '\\', escaped[i])
	case b == quote:
		return append(dst, '\\', b)
	case b < ' ' || b > '~':
		return append(dst, '\\', 'x', hexDigits[b>>4], hexDigits[b&15])
	}
	return append(dst, b)
}

func appendEscapedRune(dst []byte, r uint32, quote byte) []byte {
	switch {
	case r < utf8.RuneSelf:
		return appendEscapedByte(dst, byte(r), quote)
	case r <= unicode.MaxRune && unicode.IsPrint(rune(r)):
		return utf8.AppendRune(dst, rune(r))
	case r <= 0xffff:
		return fmt.Appendf(dst, `\u%04x`, r)
	}
	return fmt.Appendf(dst, `\U%08x`, r)
}

// appendQuoted shows UTF-8, UTF-16 or UTF-32, by the width of a character.
func appendQuoted(dst, data []byte, width int) []byte {
	dst = append(dst, '"')
	for len(data) >= width {
		r, size := decodeWide(data, width)
		if width == 1 && r >= utf8.RuneSelf {
			if r, size = utf8.DecodeRune(data); size == 1 {
				dst, data = appendEscapedByte(dst, data[0], '"'), data[1:]
				continue
			}
		}
		dst, data = appendEscapedRune(dst, uint32(r), '"'), data[size:]
	}
	return append(dst, '"')
}

// decodeWide returns the first character, joining a UTF-16 surrogate pair, and its size.
func decodeWide(data []byte, width int) (rune, int) {
	r := rune(littleEndian(data[:width]))
	if width == 2 && len(data) >= 4 {
		if pair := utf16.DecodeRune(r, rune(littleEndian(data[2:4]))); pair != unicode.ReplacementChar {
			return pair, 4
		}
	}
	return r, width
}

// printable escapes the control characters in a name that came from the program.
func printable(name string) string {
	if textio.IsVisible(name) {
		return name
	}
	return string(textio.AppendVisible(nil, name, false))
}

// characterOf returns the character type that t is, or nil.
func characterOf(t types.Type) *types.Basic {
	for {
		// In C the wide characters are typedefs of integers.
		switch u := t.(type) {
		case *types.Qualified:
			t = u.Type
		case *types.Typedef:
			switch size, _ := types.Sizeof(u); {
			case u.Name == "wchar_t" && size == 4:
				return types.AMD64.WChar
			case u.Name == "char16_t" && size == 2:
				return types.Char16
			case u.Name == "char32_t" && size == 4:
				return types.Char32
			}
			t = u.Type
		case *types.Basic:
			// Rust's u8 and Go's int8 are numbers.
			if u.IsCharacter() && strings.Contains(u.Name, "char") {
				return u
			}
			return nil
		default:
			return nil
		}
	}
}

func literalPrefix(char *types.Basic) string {
	switch {
	case char == nil || char.Name == "char":
	case char.Kind == types.KindWChar:
		return "L"
	case char.Kind == types.KindChar8:
		return "u8"
	case char.Kind == types.KindChar16:
		return "u"
	case char.Kind == types.KindChar32:
		return "U"
	}
	return ""
}

func stringLiteral(char *types.Basic, data []byte, cut bool) string {
	text := appendQuoted([]byte(literalPrefix(char)), data, int(char.Size))
	if cut {
		text = append(text, "..."...)
	}
	return string(text)
}

// readTerminated reads the characters from first up to a zero, or until it has
// more than limit. With an error it returns those before.
func readTerminated(first value.Value, width, limit int) ([]byte, error) {
	addr, inMemory := first.Address()
	var data []byte
	for len(data) <= limit*width {
		// A read stays within its page, as the next one may not be mapped.
		n := width
		if inMemory {
			n = max(min(256, 4096-int((addr+uint64(len(data)))%4096))/width, 1) * width
		}
		chunk := make([]byte, n)
		if err := first.ReadAt(chunk, int64(len(data))); err != nil {
			return data, err
		}
		end := terminator(chunk, width)
		if data = append(data, chunk[:end]...); end < n {
			break
		}
	}
	return data, nil
}

// cString shows the terminated string that starts at first, up to limit characters.
func cString(first value.Value, char *types.Basic, limit int) (string, error) {
	most := limit * int(char.Size)
	data, err := readTerminated(first, int(char.Size), limit)
	switch {
	case err == nil:
		return stringLiteral(char, data[:min(len(data), most)], len(data) > most), nil
	case len(data) > 0:
		return stringLiteral(char, data, false) + " " + describeError(err), nil
	}
	return "", err
}

// arrayString reads a character array up to its first zero.
func arrayString(array value.Value, char *types.Basic, length int64, limit int) (string, error) {
	width := int(char.Size)
	data := make([]byte, min(length, int64(limit)+1)*char.Size)
	if err := array.ReadAt(data, 0); err != nil {
		return "", err
	}
	end := terminator(data, width)
	if char.Kind == types.KindUChar || char.Kind == types.KindSChar {
		// These usually hold bytes rather than text, so what follows a zero matters too.
		for end = len(data); end > 0 && data[end-1] == 0 && int64(len(data)) == length; {
			end--
		}
	}
	return stringLiteral(char, data[:min(end, limit*width)], end > limit*width), nil
}

// maxText bounds the characters that Text reads.
const maxText = 16 << 20

// Text reads a string of any kind whole, with no quotes or escapes. It reports
// false if v is no string, or is a null pointer.
func (f *Formatter) Text(v value.Value) (text string, ok bool, err error) {
	var char *types.Basic
	var data []byte
	switch t := types.Underlying(v.Type).(type) {
	case *types.Pointer:
		addr, _ := v.Uint()
		if char = characterOf(t.Elem); char == nil || addr == 0 {
			return "", false, nil
		}
		data, err = readTerminated(element(v, 0), int(char.Size), maxText)
	case *types.Array:
		if char = characterOf(t.Elem); char == nil {
			return "", false, nil
		}
		data = make([]byte, min(max(t.Len, 0), maxText+1)*char.Size)
		err = v.ReadAt(data, 0)
		data = data[:terminator(data, int(char.Size))]
	case *types.Record:
		m := f.recordFormat(t).model
		if m == nil || m.Kind != container.String || types.IntegerOf(m.Elem) == nil {
			return "", false, nil
		}
		s := f.newStorage(v, m)
		var n int
		if n, err = s.length(); err == nil {
			char = types.IntegerOf(m.Elem)
			data = make([]byte, int64(min(n, maxText+1))*char.Size)
			err = s.element(0).ReadAt(data, 0)
		}
	default:
		return "", false, nil
	}
	switch {
	case err != nil:
		return "", true, err
	case int64(len(data)) > maxText*char.Size:
		return "", true, fmt.Errorf("the string is longer than the limit of %d characters", maxText)
	case char.Size == 1:
		return string(data), true, nil
	}
	var out []byte
	for width := int(char.Size); len(data) >= width; {
		r, size := decodeWide(data, width)
		out, data = utf8.AppendRune(out, r), data[size:]
	}
	return string(out), true, nil
}
