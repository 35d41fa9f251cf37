package die

import (
	"debug/dwarf"
	"math"
	"sort"
)

// An Outline is what one walk over a unit finds, since entries have no links to their parents.
type Outline struct {
	Functions []uint32 // offsets of the subprograms with code
	Inlined   []uint32 // offsets of the inlined calls
	scopes    []scope
}

// A scope is a namespace, type or function with children.
type scope struct {
	start, end uint32
	parent     int32
}

// Outline walks the unit, once.
func (u *Unit) Outline() *Outline {
	u.outlineOnce.Do(func() {
		o := &Outline{}
		type opened struct{ index, depth int }
		var open []opened
		for w := u.Root().Walk(); w.Next(); {
			e := w.Entry
			for len(open) > 0 && open[len(open)-1].depth >= w.Depth {
				o.scopes[open[len(open)-1].index].end = e.Offset
				open = open[:len(open)-1]
			}
			switch e.abbrev.tag {
			case dwarf.TagInlinedSubroutine:
				o.Inlined = append(o.Inlined, e.Offset)
			case dwarf.TagSubprogram:
				if e.HasCode() {
					o.Functions = append(o.Functions, e.Offset)
				}
				fallthrough
			case dwarf.TagNamespace, dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType, dwarf.TagEnumerationType:
				if !e.abbrev.children {
					continue
				}
				s := scope{start: e.Offset, end: math.MaxUint32, parent: -1}
				if len(open) > 0 {
					s.parent = int32(open[len(open)-1].index)
				}
				open = append(open, opened{len(o.scopes), w.Depth})
				o.scopes = append(o.scopes, s)
			}
		}
		u.outline = o
	})
	return u.outline
}

// Parent returns the nearest namespace, type or function around the entry, if there is one.
func (e Entry) Parent() Entry {
	if !e.Valid() {
		return Entry{}
	}
	scopes := e.Unit.Outline().scopes
	i := sort.Search(len(scopes), func(i int) bool { return scopes[i].start >= e.Offset }) - 1
	for ; i >= 0; i = int(scopes[i].parent) {
		if e.Offset < scopes[i].end {
			return e.Unit.entryAt(uint64(scopes[i].start))
		}
	}
	return Entry{}
}
