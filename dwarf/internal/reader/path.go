package reader

import (
	"debug/dwarf"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

// A scopePath is a namespace, class or function, with those around it. A nil path is the global namespace.
type scopePath struct {
	parent *scopePath
	name   string
	text   string // the qualified name
	// transparent marks a scope whose members are also its parent's: an inline
	// or unnamed namespace, or a plain enumeration.
	transparent bool
	function    bool
	entry       die.Entry
}

const unnamedClass = "(unnamed class)"

// pathOf returns the scope that an entry is declared in.
func (f *File) pathOf(e die.Entry) *scopePath {
	e = e.Declaration()
	if lang := languageOf(e); lang == types.LangC || lang == types.LangGo {
		return nil
	}
	return f.pathTo(e.Parent(), 0)
}

func (f *File) pathTo(scope die.Entry, depth int) *scopePath {
	if !scope.Valid() || depth > types.MaxDepth {
		return nil
	}
	if p, ok := f.paths[scope]; ok {
		return p
	}
	f.paths[scope] = nil // for a scope that damage has put inside itself
	named := scope
	if unit := scope.Attr(dwarf.AttrSignature).Entry(); unit.Valid() {
		named = unit
	}
	p := &scopePath{parent: f.pathTo(named.Declaration().Parent(), depth+1), name: strings.Clone(f.types.name(scope)), entry: scope}
	switch scope.Tag() {
	case dwarf.TagNamespace:
		copied := scope.Unit.Root().Tag() == dwarf.TagPartialUnit
		if p.transparent = p.name == "" || scope.Has(dwarf.AttrExportSymbols) || copied && f.index.IsInline(p.name); p.name == "" {
			p.name = names.Anonymous
		}
	case dwarf.TagEnumerationType:
		p.transparent = !scope.Has(dwarf.AttrEnumClass)
	case dwarf.TagSubprogram:
		p.function = true
	}
	if p.name == "" {
		p.name = unnamedClass
	}
	p.text = p.parent.qualify(p.name)
	f.paths[scope] = p
	return p
}

// qualify returns the qualified name of a member. The result is never name's own memory.
func (p *scopePath) qualify(name string) string {
	if p == nil {
		return strings.Clone(name)
	}
	return p.text + "::" + name
}

// typeScope is the scope as a type's name shows it, which is from the innermost function inward.
func (p *scopePath) typeScope() string {
	if p == nil {
		return ""
	}
	for q := p; q != nil; q = q.parent {
		if q.function {
			return strings.TrimPrefix(p.text[len(q.text):], "::")
		}
	}
	return p.text
}

// outsideFunctions returns the innermost scope that no function encloses.
func (p *scopePath) outsideFunctions() *scopePath {
	outer := p
	for q := p; q != nil; q = q.parent {
		if q.function {
			outer = q.parent
		}
	}
	return outer
}

// matches reports whether the path ends in, or if rooted is, the names in want.
func (p *scopePath) matches(want []string, rooted bool, same func(want, have string) bool) bool {
	for ; p != nil; p = p.parent {
		last := len(want) - 1
		switch {
		case last < 0 && !rooted:
			return true
		case last >= 0 && same(want[last], p.name):
			want = want[:last]
		case !p.transparent:
			return false
		}
	}
	return len(want) == 0
}
