package names

import (
	"slices"
	"strconv"
	"strings"
)

// Same reports whether two spellings name the same thing.
func Same(a, b string) bool {
	return a == b || max(len(a), len(b)) <= maxParsed && strings.ContainsAny(a, "<([ ") && mayBeSame(a, b) && canonical(a) == canonical(b)
}

// mayBeSame is a quick test for the thousands of instances that a template may
// have: each must have the other's capitalized words, which have only one spelling.
func mayBeSame(a, b string) bool {
	hasWordsOf := func(s, of string) bool {
		for i := 1; i < len(of); i++ {
			if of[i] < 'A' || of[i] > 'Z' || isWord(of[i-1]) || of[i-1] == '\'' {
				continue
			}
			start := i
			for i < len(of) && isWord(of[i]) {
				i++
			}
			if !strings.Contains(s, of[start:i]) && (i == len(of) || of[i] != ')') { // A cast may be left out.
				return false
			}
		}
		return true
	}
	return hasWordsOf(a, b) && hasWordsOf(b, a)
}

// Covers reports whether have is want or, if want has no template arguments, an instance of it.
func Covers(want, have string) bool {
	return want == Base(have) || Same(want, have)
}

// canonical returns one spelling for all those of a name or a parameter list.
func canonical(name string) string {
	for _, pair := range [...][2]string{
		{"std::__cxx11::", "std::"}, {"std::__1::", "std::"}, {Anonymous + "::", ""}, {"[abi:cxx11]", ""}, {"(void)", "()"},
	} {
		name = strings.ReplaceAll(name, pair[0], pair[1])
	}
	out := make([]byte, 0, len(name))
	for name != "" {
		switch {
		case isWord(name[0]):
			var specifiers string
			specifiers, name = cutSpecifiers(name)
			out = appendSpecifiers(out, specifiers)
			continue
		case name[0] == '\'':
			if char, _, rest, err := strconv.UnquoteChar(name[1:], '\''); err == nil && strings.HasPrefix(rest, "'") {
				out, name = strconv.AppendInt(out, int64(char), 10), rest[1:]
				continue
			}
		case name[0] == ')' && len(name) > 1 && strings.IndexByte("-0123456789'", name[1]) >= 0:
			out = out[:max(argumentStart(out)-1, 0)] // a cast, as in (char)120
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
