package reader

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

// A pattern is a name as a user gives it: qualified in part or whole, with or
// without template arguments and parameters, or mangled.
type pattern struct {
	text    string
	scope   []string
	name    string
	params  string
	rooted  bool // the scope starts at the global namespace
	mangled bool
}

func parsePattern(text string) pattern {
	p := pattern{text: strings.TrimSpace(text)}
	spelled := names.Demangle(p.text, false)
	p.mangled = spelled != p.text
	spelled, p.rooted = strings.CutPrefix(spelled, "::")
	parts := names.Split(spelled)
	p.scope = parts[:len(parts)-1]
	p.name, p.params = names.CutParams(parts[len(parts)-1])
	return p
}

// mangledPart returns text that every matching symbol's name contains.
func (p pattern) mangledPart() string {
	base := strings.TrimPrefix(names.Base(p.name), "~")
	switch {
	case p.mangled:
		return p.text
	case strings.HasPrefix(base, "operator") && strings.ContainsAny(base, " !%&(*+,-/<=>[^|~"):
		return "_Z"
	case strings.HasPrefix(base, "basic_"): // The standard library's strings and streams have abbreviations.
		return "_ZNS"
	case len(p.scope) > 0:
		return strconv.Itoa(len(base)) + base
	}
	return base
}

func (p pattern) matchesSymbol(linkage string) bool {
	switch {
	case linkage == p.text:
		return true
	case p.mangled, strings.HasPrefix(linkage, "_ZT"), strings.HasPrefix(linkage, "_ZG"), isFragment(linkage):
		return false // The second and third are thunks, tables and guards, named after what they serve.
	}
	spelled := names.Demangle(linkage, false)
	if spelled == linkage {
		return p.name == linkage && len(p.scope) == 0
	}
	var have *scopePath
	for _, part := range names.Split(spelled) {
		have = &scopePath{parent: have, name: part, transparent: part == names.Anonymous || part == "__cxx11" || part == "__1"}
	}
	return names.Covers(p.name, have.name) && have.parent.matches(p.scope, p.rooted, names.Covers) && p.takes(paramsOf(linkage))
}

// isFragment reports whether a symbol names code that gcc split from a function, and that is entered through it.
func isFragment(linkage string) bool {
	return strings.Contains(linkage, ".cold") || strings.Contains(linkage, ".part.")
}

// paramsOf returns the parameter list in a mangled name, with its qualifiers.
func paramsOf(linkage string) string {
	_, params, _ := strings.Cut(names.Demangle(linkage, true), names.Demangle(linkage, false))
	params, _, _ = strings.Cut(params, " [clone")
	return params
}

// takes reports whether the pattern allows a parameter list. It may leave out the qualifiers.
func (p pattern) takes(params string) bool {
	if p.params == "" {
		return true
	}
	if strings.HasSuffix(p.params, ")") {
		params = params[:strings.LastIndexByte(params, ')')+1]
	}
	return names.Same(p.params, params)
}

func (f *File) matchesFunction(p pattern, e die.Entry) bool {
	switch {
	case p.mangled:
		return e.LinkageName() == p.text
	case !names.Covers(p.name, e.Name()):
		return false
	case len(p.scope) == 0 && !p.rooted && p.params == "":
		return true
	case languageOf(e) == types.LangRust && p.matchesSymbol(e.LinkageName()): // Its methods are in namespaces such as {impl#0}.
		return true
	}
	return f.pathOf(e).matches(p.scope, p.rooted, names.Covers) &&
		(p.params == "" || p.takes(f.function(e).Type().Signature()) || p.takes(paramsOf(e.LinkageName())))
}

// SearchCost says what the first lookup by name would take.
func (f *File) SearchCost() debuginfo.Cost {
	const small = 256 << 10
	switch {
	case f.index != nil || f.debug() == nil || f.data.Info().Len() < small:
		return debuginfo.Cheap
	case f.data.Info().Compressed():
		return debuginfo.Inflating
	}
	return debuginfo.Indexing
}

// Mentions reports whether a lookup of a name, qualified or not, could find
// anything. It searches the string tables, which is far quicker than indexing.
// A name short enough to be stored inline counts only if a symbol has it.
func (f *File) Mentions(name string) bool {
	if f.SearchCost() == debuginfo.Cheap || f.isSplit() {
		return true
	}
	p := parsePattern(name)
	const inline = 3
	if len(names.Base(p.name)) <= inline && len(p.scope) == 0 {
		return len(f.SymbolsNamed(name)) > 0
	}
	return !slices.ContainsFunc(append(p.scope, p.name), func(part string) bool {
		base := names.Base(part)
		return len(base) > inline && base != names.Anonymous && !f.hasString(base+"\x00") && !f.hasString(base+"<")
	})
}

func (f *File) hasString(text string) bool {
	sup := f.data.Supplement
	return bytes.Contains(f.data.Str.All(), []byte(text)) || sup != nil && bytes.Contains(sup.Str.All(), []byte(text))
}

// isSplit reports whether the strings are likely to be in .dwo files.
func (f *File) isSplit() bool {
	first := f.data.UnitAt(0)
	return first != nil && first.SplitName() != ""
}
