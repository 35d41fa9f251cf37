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

// SectionEntry returns the entry at an offset in the unit's .debug_info as it was before any packaging.
func (u *Unit) SectionEntry(offset uint64) Entry { return u.File.EntryAt(u.parts.info + offset) }
