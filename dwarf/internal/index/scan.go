package index

import (
	"debug/dwarf"
	"slices"
	"sort"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
)

// A scanner indexes one unit after another, and keeps its buffers between them.
type scanner struct {
	hashes  []uint32
	records []record
	inline  []uint32
	levels  []level         // the context at each depth
	changes []change        // where the scope changes, to place declarations afterwards
	defined []definition    // records whose scope is that of a declaration in this unit
	foreign map[uint64]bool // the origins in other units that inlined calls have

	flat    bool // C has one scope, wherever a tag is declared
	shallow bool // nothing in a function's body needs a record, which spares most of the walk
}

// A level is the context that the children of an entry are in.
type level struct {
	scope uint32
	place place
}

type place uint8

const (
	inNamespace place = iota
	inClass           // Members are found through their class, so most need no record.
	inFunction
)

type change struct{ offset, scope uint32 }

type definition struct {
	record      int
	declaration uint32
}

func (s *scanner) scan(u *unitIndex) {
	s.hashes, s.records, s.inline, s.defined = s.hashes[:0], s.records[:0], nil, s.defined[:0]
	s.levels, s.changes = append(s.levels[:0], level{}), append(s.changes[:0], change{})
	clear(s.foreign)
	s.flat = u.unit.IsC()
	s.shallow = s.flat && !u.unit.HasForeignOrigins()
	current := uint32(globalScope)
	for w := u.unit.Root().Walk(); w.Next(); {
		at := s.levels[w.Depth]
		if at.scope != current {
			current = at.scope
			s.changes = append(s.changes, change{w.Entry.Offset, current})
		}
		inner := s.visit(&w, at)
		if w.Entry.HasChildren() {
			s.levels = append(s.levels[:w.Depth+1], inner)
		}
	}
	for _, d := range s.defined {
		i := sort.Search(len(s.changes), func(i int) bool { return s.changes[i].offset > d.declaration })
		s.records[d.record].scope = s.changes[i-1].scope
	}
	u.hashes, u.records, u.inline = slices.Clone(s.hashes), slices.Clone(s.records), s.inline
}

// visit records the walker's entry if it has a name to look up, and returns the context of its children.
func (s *scanner) visit(w *die.Walker, at level) level {
	switch e := w.Entry; e.Tag() {
	case dwarf.TagSubprogram:
		switch {
		case e.HasCode():
			s.add(e, Function, at)
		case !e.Has(dwarf.AttrDeclaration):
			s.add(e, Abstract, at)
		default:
			if at.place == inNamespace {
				s.add(e, Prototype, at)
			}
			w.SkipChildren()
		}
		if s.shallow {
			w.SkipChildren()
		}
		return level{unknownScope, inFunction}
	case dwarf.TagInlinedSubroutine:
		if origin := e.Attr(dwarf.AttrAbstractOrigin); !origin.IsLocal() && !s.foreign[origin.Uint()] {
			if s.foreign == nil {
				s.foreign = map[uint64]bool{}
			}
			s.foreign[origin.Uint()] = true
			s.add(e, Abstract, at)
		}
	case dwarf.TagVariable, dwarf.TagConstant:
		switch {
		case at.place != inNamespace:
		case e.Has(dwarf.AttrLocation) || e.Has(dwarf.AttrConstValue):
			s.add(e, Variable, at)
		default:
			s.add(e, VariableDecl, at)
		}
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType, dwarf.TagEnumerationType:
		inner := s.visitTag(e, at)
		if !s.flat {
			return inner
		}
		// gcc, which gives siblings, puts nested tags beside their struct; clang puts them in it.
		if e.Tag() != dwarf.TagEnumerationType && e.Has(dwarf.AttrSibling) {
			w.SkipChildren()
		}
	case dwarf.TagSubroutineType, dwarf.TagArrayType:
		w.SkipChildren()
	case dwarf.TagNamespace:
		h := s.add(e, Namespace, at)
		if h != 0 && e.Has(dwarf.AttrExportSymbols) {
			s.inline = append(s.inline, h)
		} else if h != 0 {
			at.scope = h
		}
		if strings.HasPrefix(e.Name(), "{impl#") { // Users name a Rust method after its type.
			at.scope = unknownScope
		}
	case dwarf.TagTypedef, dwarf.TagBaseType:
		if at.place == inNamespace {
			s.add(e, Typedef, at)
		}
	case dwarf.TagEnumerator:
		if at.place != inFunction {
			s.add(e, Enumerator, at)
		}
	case dwarf.TagImportedDeclaration:
		if at.place == inNamespace {
			s.append(e, ImportedName(e), Using, at.scope)
		}
	case dwarf.TagImportedUnit:
		lendLanguage(e, 0)
	case dwarf.TagImportedModule:
		if at.place == inNamespace {
			s.append(e, "", Directive, at.scope)
		}
	}
	return at
}

func (s *scanner) visitTag(e die.Entry, at level) level {
	var h uint32
	switch {
	case e.Has(dwarf.AttrDeclaration) || e.Has(dwarf.AttrSignature):
		if at.place == inNamespace {
			h = s.add(e, TagDecl, at)
		} else if e.HasChildren() {
			h = hash(e.Name())
		}
	case at.place == inFunction:
		h = s.add(e, LocalTag, at)
	default:
		h = s.add(e, Tag, at)
	}
	enum := e.Tag() == dwarf.TagEnumerationType
	if h != 0 && (!enum || e.Has(dwarf.AttrEnumClass)) {
		at.scope = h
	} else if e.Has(dwarf.AttrSpecification) {
		at.scope = unknownScope
	}
	if !enum {
		at.place = max(at.place, inClass)
	}
	return at
}

// lendLanguage follows an import and those that it leads to, so that partial
// units learn their language before any lookup lands in them.
func lendLanguage(e die.Entry, depth int) {
	const maxDepth = 8
	if e.Unit.Language() == 0 || depth > maxDepth {
		return
	}
	if root, fresh := e.Attr(dwarf.AttrImport).Import(); fresh {
		for c := range root.Children() {
			if c.Tag() != dwarf.TagImportedUnit {
				break
			}
			lendLanguage(c, depth+1)
		}
	}
}

// ImportedName returns the name that a using-declaration or a namespace alias brings in.
func ImportedName(e die.Entry) string {
	if name := e.Name(); name != "" {
		return name
	}
	return e.Attr(dwarf.AttrImport).Entry().Name()
}

// add records an entry in the scope of its declaration. It returns the hash of its name, or 0 if it has none.
func (s *scanner) add(e die.Entry, kind Kind, at level) uint32 {
	name := e.Name()
	if name == "" {
		return 0
	}
	if s.flat {
		at.scope = globalScope
	} else if declaration := e.Declaration(); declaration.Unit != e.Unit {
		at.scope = unknownScope
	} else if declaration != e {
		s.defined = append(s.defined, definition{len(s.records), declaration.Offset})
	}
	return s.append(e, name, kind, at.scope)
}

func (s *scanner) append(e die.Entry, name string, kind Kind, scope uint32) uint32 {
	h := hash(name)
	s.hashes = append(s.hashes, h)
	s.records = append(s.records, record{e.Offset, scope, kind})
	return h
}
