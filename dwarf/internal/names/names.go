// Package names takes apart and compares the qualified names of C++ and Rust.
//
// gcc, clang, the demangler and users all spell one template instance
// differently, so names are compared in a canonical form. It has no state.
package names

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Anonymous is the name given to an unnamed namespace.
const Anonymous = "(anonymous namespace)"

// Demangle returns a symbol's name as the source spells it; with parameters, if asked.
func Demangle(name string, params bool) string {
	if !strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_R") {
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

// Same reports whether two spellings name the same thing.
func Same(a, b string) bool {
	return a == b || strings.ContainsAny(a, "<([ ") && Canonical(a) == Canonical(b)
}

// Covers reports whether have is want or, if want has no template arguments, an instance of it.
func Covers(want, have string) bool {
	return want == Base(have) || Same(want, have)
}

// Canonical returns one spelling for all those of a name or a parameter list.
func Canonical(name string) string {
	name = strings.NewReplacer("std::__cxx11::", "std::", "std::__1::", "std::", Anonymous+"::", "", "[abi:cxx11]", "", "(void)", "()").Replace(name)
	var out []byte
	for name != "" {
		switch {
		case isWord(name[0]):
			var specifiers string
			specifiers, name = cutSpecifiers(name)
			out = appendSpecifiers(out, specifiers)
			continue
		case name[0] == '>':
			out = dropDefaults(out)
			fallthrough
		case name[0] != ' ':
			out = append(out, name[0])
		}
		name = name[1:]
	}
	return strings.ReplaceAll(string(out), "std::basic_string<char>", "std::string")
}

// cutSpecifiers cuts a run of words, which may be qualified, from the front of s.
func cutSpecifiers(s string) (run, rest string) {
	i := 0
	for i < len(s) && (isWord(s[i]) || s[i] == ' ' || s[i] == ':') {
		i++
	}
	return s[:i], s[i:]
}

// appendSpecifiers writes words in a fixed order, so that "long unsigned int" is "unsigned long".
func appendSpecifiers(out []byte, run string) []byte {
	words := strings.Fields(run)
	has := func(word string) bool { return slices.Contains(words, word) }
	sized, char, constant := has("long") || has("short") || has("unsigned"), has("char"), has("const")
	words = slices.DeleteFunc(words, func(w string) bool {
		return w == "int" && sized || w == "signed" && !char || w == "const" || w == "struct" || w == "class" || w == "enum"
	})
	for i, w := range words {
		if w[0] >= '0' && w[0] <= '9' {
			words[i] = strings.TrimRight(w, "uUlL")
		}
	}
	slices.Sort(words)
	if constant {
		// "const T<x>" and "T<x> const" must agree, so const goes to the front of its argument.
		at := len(out)
		if at > 0 && out[at-1] == '>' {
			at = argumentStart(out)
		}
		out = slices.Insert(out, at, []byte("const ")...)
	}
	return append(out, strings.Join(words, " ")...)
}

// argumentStart returns where the last argument of an unfinished list starts.
func argumentStart(s []byte) int {
	depth := 0
	for i := len(s) - 1; i >= 0; i-- {
		switch s[i] {
		case '>', ')':
			depth++
		case '<', '(':
			if depth--; depth < 0 {
				return i + 1
			}
		case ',':
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// dropDefaults removes the standard library's default arguments from the end of an unfinished list.
func dropDefaults(s []byte) []byte {
	for {
		at := argumentStart(s)
		template, args, _ := strings.Cut(string(s[at:]), "<")
		switch template {
		case "std::allocator", "std::char_traits", "std::less", "std::hash", "std::equal_to", "std::default_delete":
			if at > 0 && s[at-1] == ',' && args != "void>" {
				s = s[:at-1]
				continue
			}
		}
		return s
	}
}
