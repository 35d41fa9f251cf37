package die

import (
	"debug/dwarf"
	"iter"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// An Entry is a handle on a DIE, and can be compared. The zero Entry is no
// entry: it has no tag, attributes or children.
type Entry struct {
	Unit   *Unit
	abbrev *abbrev
	Offset uint32 // in the unit
	attrs  uint32 // where the attributes start
}

// EntryAt returns the entry at an offset from the start of the unit.
func (u *Unit) EntryAt(offset uint64) Entry {
	u.prepare()
	return u.entryAt(offset)
}

func (u *Unit) entryAt(offset uint64) Entry {
	if offset < uint64(u.first) {
		return Entry{}
	}
	c := cursor.New(u.data, offset)
	a := u.abbrevs.find(c.ULEB())
	if a == nil {
		return Entry{}
	}
	return Entry{u, a, uint32(offset), uint32(c.Pos)}
}

// Valid reports whether e is an entry.
func (e Entry) Valid() bool { return e.abbrev != nil }

// Tag returns the entry's tag, or 0.
func (e Entry) Tag() dwarf.Tag {
	if e.abbrev == nil {
		return 0
	}
	return e.abbrev.tag
}

// HasChildren reports whether a list of children follows the entry.
func (e Entry) HasChildren() bool { return e.abbrev != nil && e.abbrev.children }

func (e Entry) fieldIndex(attr dwarf.Attr) int {
	if e.abbrev != nil && e.abbrev.present&(1<<(attr%64)) != 0 {
		for i := range e.abbrev.fields {
			if dwarf.Attr(e.abbrev.fields[i].attr) == attr {
				return i
			}
		}
	}
	return -1
}

// Has reports whether the entry itself has an attribute.
func (e Entry) Has(attr dwarf.Attr) bool { return e.fieldIndex(attr) >= 0 }

// Attr returns an attribute of the entry itself.
func (e Entry) Attr(attr dwarf.Attr) Value {
	i := e.fieldIndex(attr)
	if i < 0 {
		return Value{}
	}
	c := cursor.New(e.Unit.data, uint64(e.Unit.skipFields(int(e.attrs), e.abbrev.fields[:i])))
	if v := e.Unit.read(&c, e.abbrev.fields[i]); !c.Failed {
		return v
	}
	return Value{}
}

// Attrs yields all the attributes of the entry itself.
func (e Entry) Attrs() iter.Seq2[dwarf.Attr, Value] {
	return func(yield func(dwarf.Attr, Value) bool) {
		if e.abbrev == nil {
			return
		}
		c := cursor.New(e.Unit.data, uint64(e.attrs))
		for _, f := range e.abbrev.fields {
			if v := e.Unit.read(&c, f); c.Failed || !yield(dwarf.Attr(f.attr), v) {
				return
			}
		}
	}
}

// skipFields returns the position behind some fields, which is past the unit's end if they are malformed.
func (u *Unit) skipFields(pos int, fields []field) int {
	for i := range fields {
		f := &fields[i]
		if f.size >= 0 {
			pos += int(f.size)
			continue
		}
		if f.form == formExprloc && pos < len(u.data) && u.data[pos] < 0x80 {
			pos += 1 + int(u.data[pos])
			continue
		}
		c := cursor.New(u.data, uint64(pos))
		if u.read(&c, *f); c.Failed {
			return len(u.data) + 1
		}
		pos = c.Pos
	}
	return pos
}

// Origin returns the entry that e is an instance or the definition of, if any.
func (e Entry) Origin() Entry {
	const either = 1<<(dwarf.AttrAbstractOrigin%64) | 1<<(dwarf.AttrSpecification%64)
	if e.abbrev == nil || e.abbrev.present&either == 0 {
		return Entry{}
	}
	if v := e.Attr(dwarf.AttrAbstractOrigin); v.Valid() {
		return v.Entry()
	}
	return e.Attr(dwarf.AttrSpecification).Entry()
}

// maxOrigins ends a cycle. A real chain is at most a clone, an instance, a definition and a declaration.
const maxOrigins = 8

// Declaration follows Origin to its end.
func (e Entry) Declaration() Entry {
	for range maxOrigins {
		origin := e.Origin()
		if !origin.Valid() {
			return e
		}
		e = origin
	}
	e.Unit.damaged("has an entry that is its own declaration")
	return e
}

// Owner returns the first of e and its origins to have an attribute.
func (e Entry) Owner(attr dwarf.Attr) Entry {
	for i := 0; i < maxOrigins && e.Valid(); i++ {
		if e.Has(attr) {
			return e
		}
		e = e.Origin()
	}
	return Entry{}
}

// Inherited returns an attribute of the entry or of its origins.
func (e Entry) Inherited(attr dwarf.Attr) Value { return e.Owner(attr).Attr(attr) }

var commonName = field{attr: uint16(dwarf.AttrName), form: formStrp, size: 4}

// Name returns the name of the entry, of its origin, or of the type unit that it stands for.
func (e Entry) Name() string {
	// Indexing asks this of millions of entries, nearly all of which start with an offset in .debug_str.
	if a := e.abbrev; a != nil && len(a.fields) > 0 && a.fields[0] == commonName && int(e.attrs)+4 <= len(e.Unit.data) {
		return e.Unit.File.Str.StringAt(cursor.Uint(e.Unit.data[e.attrs:][:4]))
	}
	if v := e.Inherited(dwarf.AttrName); v.Valid() {
		return v.String()
	}
	return e.Attr(dwarf.AttrSignature).Entry().Inherited(dwarf.AttrName).String()
}

// LinkageName returns the name of the entry's symbol, if that is stated.
func (e Entry) LinkageName() string {
	if v := e.Inherited(dwarf.AttrLinkageName); v.Valid() {
		return v.String()
	}
	return e.Inherited(attrMIPSLinkageName).String()
}

// Children yields the entry's children.
func (e Entry) Children() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if !e.HasChildren() {
			return
		}
		w := e.Walk()
		for w.Next() && yield(w.Entry) {
			w.SkipChildren()
		}
	}
}

// maxNesting bounds how often an entry is passed over on the way down to it.
const maxNesting = 4096

// A Walker visits the descendants of an entry, in order.
type Walker struct {
	Entry Entry
	Depth int // 0 for a child of the entry that the walk began at

	unit      *Unit
	pos, next int // the position and depth of what follows Entry
}

// Walk returns a walker that stands before the entry's first child.
func (e Entry) Walk() Walker {
	if !e.HasChildren() {
		return Walker{next: -1}
	}
	return Walker{unit: e.Unit, pos: e.Unit.skipFields(int(e.attrs), e.abbrev.fields)}
}

// Next moves to the next descendant, and reports whether there is one.
func (w *Walker) Next() bool { return w.advance(0) }

// advance moves to the next entry, unless that is above a depth.
func (w *Walker) advance(floor int) bool {
	u := w.unit
	for w.next >= floor && w.pos < len(u.data) {
		offset := w.pos
		code := uint64(u.data[offset])
		if w.pos++; code >= 0x80 {
			c := cursor.New(u.data, uint64(offset))
			code = c.ULEB()
			w.pos = c.Pos
		}
		if code == 0 {
			w.next--
			continue
		}
		a := u.abbrevs.find(code)
		if a == nil || w.next > maxNesting {
			w.pos = len(u.data) + 1
			break
		}
		w.Entry, w.Depth = Entry{u, a, uint32(offset), uint32(w.pos)}, w.next
		if a.size >= 0 {
			w.pos += int(a.size)
		} else {
			w.pos = u.skipFields(w.pos, a.fields)
		}
		if a.children {
			w.next++
		}
		return true
	}
	if u != nil && w.pos > len(u.data) {
		u.damaged("has a malformed entry")
		w.pos, w.next = len(u.data), -1
	}
	return false
}

var commonSibling = field{attr: uint16(dwarf.AttrSibling), form: formRef4, size: 4}

// SkipChildren makes Next pass over the descendants of the current entry.
func (w *Walker) SkipChildren() {
	e, depth := w.Entry, w.Depth
	if w.next <= depth {
		return
	}
	// Compilers that give a sibling make it the last attribute, so it ends where the walker stands.
	if fields := e.abbrev.fields; len(fields) > 0 && fields[len(fields)-1] == commonSibling && w.pos <= len(w.unit.data) {
		if next := int(cursor.Uint(w.unit.data[w.pos-4 : w.pos])); next >= w.pos && next <= len(w.unit.data) {
			w.pos, w.next = next, depth
			return
		}
	}
	for w.advance(depth + 1) {
	}
	w.Entry, w.Depth = e, depth
}

// SectionEntry returns the entry at an offset in the unit's .debug_info as it was before any packaging.
func (u *Unit) SectionEntry(offset uint64) Entry { return u.File.EntryAt(u.parts.info + offset) }
