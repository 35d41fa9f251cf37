package die

import (
	"debug/dwarf"
	"iter"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// maxChildren bounds the members, enumerators or locals of one entry: each may be one byte in the file, but takes hundreds once read.
const maxChildren = 1 << 19

// Children yields the entry's children.
func (e Entry) Children() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if !e.HasChildren() {
			return
		}
		w := e.Walk()
		for n := 0; w.Next() && yield(w.Entry); n++ {
			if w.SkipChildren(); n == maxChildren && int(e.Offset) != e.Unit.first {
				e.Unit.damaged("has an entry with too many children")
				return
			}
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
