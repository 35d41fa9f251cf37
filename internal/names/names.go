// Package names takes apart and compares the qualified names of C++ and Rust.
//
// gcc, clang, the demangler and users all spell one template instance
// differently, so names are compared in a canonical form. It has no state.
package names

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Anonymous is the name given to an unnamed namespace.
const Anonymous = "(anonymous namespace)"

// maxParsed bounds the names that are taken apart, which needs a deep stack and more than linear time.
const maxParsed = 64 << 10

// Demangle returns a symbol's name as the source spells it; with parameters, if asked.
func Demangle(name string, params bool) string {
	if !strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_R") || len(name) > maxParsed {
		return name
	}
	// Back-references let a short name expand without bound.
	options := []demangle.Option{demangle.MaxLength(16), demangle.NoParams}
	if params {
		options = options[:1]
	}
	return demangle.Filter(name, options...)
}

func isWord(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// operatorLength returns the length of the operator's name that s starts with, or 0.
func operatorLength(s string) int {
	rest, ok := strings.CutPrefix(s, "operator")
	if !ok || rest == "" || isWord(rest[0]) {
		return 0
	}
	rest = strings.TrimLeft(rest, " ")
	for _, symbol := range [...]string{"()", "<=>", "<<=", "<<", "<=", "<"} {
		if strings.HasPrefix(rest, symbol) {
			return len(s) - len(rest) + len(symbol)
		}
	}
	// A conversion's name is a type, which may be qualified and have arguments.
	stop := "(<"
	if rest != "" && isWord(rest[0]) && !strings.HasPrefix(rest, "new") && !strings.HasPrefix(rest, "delete") {
		stop = "("
	}
	if i := strings.IndexAny(rest, stop); i >= 0 {
		return len(s) - len(rest) + i
	}
	return len(s)
}

// Base returns an unqualified name without its template arguments or ABI tags.
func Base(name string) string {
	if n := operatorLength(name); n > 0 {
		return strings.TrimRight(name[:n], " ")
	}
	if i := strings.IndexByte(name, '<'); i > 0 {
		name = name[:i]
	}
	if len(name) > 0 && name[len(name)-1] == ']' {
		name, _, _ = strings.Cut(name, "[abi:")
	}
	return name
}

// Split cuts a name at the "::" that are outside any brackets.
func Split(name string) []string {
	var parts []string
	start, depth := 0, 0
	for i := 0; i < len(name); i++ {
		if i == start {
			if i += operatorLength(name[i:]); i == len(name) {
				break
			}
		}
		switch c := name[i]; {
		case c == '<' || c == '(' || c == '[' || c == '{':
			depth++
		case c == '>' && (i == 0 || name[i-1] != '-') || c == ')' || c == ']' || c == '}':
			depth--
		case depth <= 0 && strings.HasPrefix(name[i:], "::"):
			parts = append(parts, name[start:i])
			i++
			start = i + 1
		}
	}
	return append(parts, name[start:])
}

// CutParams cuts an unqualified function name before its parameter list.
func CutParams(name string) (bare, params string) {
	if !strings.HasSuffix(strings.TrimRight(name, " &constvlaie"), ")") { // qualifiers may follow
		return name, ""
	}
	depth := 0
	for i := operatorLength(name); i < len(name); i++ {
		switch name[i] {
		case '<':
			depth++
		case '>':
			depth--
		case '(':
			if depth == 0 && i > 0 {
				return strings.TrimRight(name[:i], " "), name[i:]
			}
		}
	}
	return name, ""
}

// CutScope cuts a qualified name at its last "::" outside brackets.
func CutScope(qualified string) (scope, name string) {
	parts := Split(qualified)
	name = parts[len(parts)-1]
	return strings.TrimSuffix(qualified[:len(qualified)-len(name)], "::"), name
}
