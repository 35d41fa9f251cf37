package command

import (
	"slices"
	"strings"
)

const (
	styleKeyword style = "32"
	styleLiteral style = "31"
	styleComment style = "35"
)

// keywords are the commoner ones of C and C++, sorted.
var keywords = []string{
	"auto", "bool", "break", "case", "catch", "char", "class", "const", "constexpr", "continue", "default", "delete", "do",
	"double", "else", "enum", "extern", "false", "float", "for", "goto", "if", "inline", "int", "long", "namespace", "new",
	"nullptr", "operator", "private", "protected", "public", "return", "short", "signed", "sizeof", "static", "struct",
	"switch", "template", "this", "throw", "true", "try", "typedef", "typename", "union", "unsigned", "using", "virtual",
	"void", "volatile", "while",
}

// code prints a line of source. It sees the line alone, so the middle of a long comment is coloured as code.
func (p *printer) code(line string) {
	if !p.color {
		p.text(line)
		return
	}
	for line != "" {
		n, s := nextToken(line)
		if s == plain {
			p.text(line[:n])
		} else {
			p.style(s)
			p.text(line[:n])
			p.style(plain)
		}
		line = line[n:]
	}
}

func nextToken(line string) (length int, s style) {
	switch c := line[0]; {
	case strings.HasPrefix(line, "//"):
		return len(line), styleComment
	case strings.HasPrefix(line, "/*"):
		if end := strings.Index(line[2:], "*/"); end >= 0 {
			return end + len("/**/"), styleComment
		}
		return len(line), styleComment
	case c == '"' || c == '\'':
		for i := 1; i < len(line); i++ {
			if line[i] == c {
				return i + 1, styleLiteral
			} else if line[i] == '\\' {
				i++
			}
		}
	case isNameByte(c):
		for length < len(line) && isNameByte(line[length]) {
			length++
		}
		if _, found := slices.BinarySearch(keywords, line[:length]); found {
			return length, styleKeyword
		} else if isDigits(line[:1]) {
			return length, styleLiteral
		}
		return length, plain
	}
	return 1, plain
}

func isNameByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
