// Package libc holds the declarations of the C and math libraries, for programs
// whose copies of those have no debug information.
//
// The declarations are text, searched when a name is asked for, so the package
// costs nothing until then. It is safe for concurrent use.
package libc

import (
	_ "embed"
	"strings"
)

// Each line declares one name, which is followed by "(" or ";". The only
// typedef used is size_t; pointers to the library's own structures are void *.
var (
	//go:embed libc.txt
	library string
	// The math functions are given for double, which the suffixes f and l replace.
	//go:embed libm.txt
	math string
)

// Declaration returns the declaration of a function or variable, or "".
func Declaration(name string) string {
	if line := find(library, name); line != "" {
		return line
	}
	if line := find(math, name); line != "" || len(name) < 2 {
		return line
	}
	bare := name[:len(name)-1]
	t, ok := map[byte]string{'f': "float", 'l': "long double"}[name[len(name)-1]]
	if !ok {
		return ""
	}
	return strings.Replace(strings.ReplaceAll(find(math, bare), "double", t), bare+"(", name+"(", 1)
}

// IsMath reports whether name is a function of doubles that has variants with the suffixes f and l.
func IsMath(name string) bool { return find(math, name) != "" }

func find(text, name string) string {
	for _, pattern := range [...]string{" " + name + "(", "*" + name + "(", " " + name + ";", "*" + name + ";"} {
		if i := strings.Index(text, pattern); i >= 0 {
			line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:i], '\n')+1:], "\n")
			return line
		}
	}
	return ""
}
