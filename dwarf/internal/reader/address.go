package reader

import (
	"cmp"
	"slices"
	"sort"

	"github.com/dbg/dbg/dwarf/internal/die"
)

// codeRanges returns the ranges of an entry that survived linking and are not empty.
func (f *File) codeRanges(e die.Entry) (ranges []Range) {
	for r := range e.Ranges() {
		if r.Low < r.High && f.elf.IsCode(r.Low) {
			ranges = append(ranges, Range{Low: Addr(r.Low), High: Addr(r.High)})
		}
	}
	return ranges
}

// keptRanges is codeRanges for a caller that keeps them. If a unit's entries all
// lead into one long list they would fill memory, so the unit's size bounds them.
func (f *File) keptRanges(e die.Entry) []Range {
	u := f.unit(e.Unit)
	if u.rangesRead > 1<<12+4*e.Unit.Size() {
		e.Unit.File.Damaged("the debug information's unit at %#x has overlapping lists of address ranges", e.Unit.Offset)
		return nil
	}
	ranges := f.codeRanges(e)
	u.rangesRead += len(ranges)
	return ranges
}

// spans maps addresses to offsets in .debug_info or in a unit, or to indexes.
type spans []span

type span struct {
	Range
	offset uint64
	reach  Addr // the highest High up to here, which ends the search among overlapping spans
}

func (s spans) sort() {
	// Where the linker folded duplicates, the first is the one whose code it kept, and find meets it first.
	slices.SortFunc(s, func(a, b span) int { return cmp.Or(cmp.Compare(a.Low, b.Low), cmp.Compare(b.offset, a.offset)) })
	reach := Addr(0)
	for i := range s {
		reach = max(reach, s[i].High)
		s[i].reach = reach
	}
}

func (s spans) find(pc Addr) (offset uint64, ok bool) {
	for i := sort.Search(len(s), func(i int) bool { return s[i].Low > pc }) - 1; i >= 0 && s[i].reach > pc; i-- {
		if s[i].Contains(pc) {
			return s[i].offset, true
		}
	}
	return 0, false
}

// An addressMap finds the unit for an address. .debug_aranges does so without
// inflating .debug_info, but clang leaves it out, so it may cover only some units.
type addressMap struct{ listed, unlisted spans }

func (f *File) unitAt(pc Addr) *unit {
	if !f.elf.IsCode(uint64(pc)) || f.elf.LinkageSection(uint64(pc)) != nil || f.debug() == nil {
		return nil
	}
	m := &f.addresses
	if m.listed == nil {
		m.listed = spans{}
		for offset, r := range f.data.AddressRanges() {
			if f.elf.IsCode(r.Low) {
				m.listed = append(m.listed, span{Range: Range{Low: Addr(r.Low), High: Addr(r.High)}, offset: offset})
			}
		}
		m.listed.sort()
	}
	offset, ok := m.listed.find(pc)
	if !ok {
		if m.unlisted == nil {
			m.unlisted = f.unlistedUnits()
		}
		if offset, ok = m.unlisted.find(pc); !ok {
			return nil
		}
	}
	if u := f.data.UnitAt(offset); u != nil {
		return f.unit(u)
	}
	return nil
}

// maxSpans is ten times what the largest programs have.
const maxSpans = 1 << 24

func (f *File) unlistedUnits() spans {
	listed := map[uint64]bool{}
	for _, s := range f.addresses.listed {
		listed[s.offset] = true
	}
	found := spans{}
	for u := range f.data.Units() {
		if !listed[u.Offset] && !u.IsType() && len(found) < maxSpans {
			for _, r := range f.codeRanges(u.Root()) {
				found = append(found, span{Range: r, offset: u.Offset})
			}
		}
	}
	found.sort()
	return found
}

func (u *unit) functionAt(pc Addr) *Function {
	full := u.die.Full()
	if u.functions == nil {
		u.functions = spans{}
		for _, offset := range full.Outline().Functions {
			for _, r := range u.file.keptRanges(full.EntryAt(uint64(offset))) {
				u.functions = append(u.functions, span{Range: r, offset: uint64(offset)})
			}
		}
		u.functions.sort()
	}
	if offset, ok := u.functions.find(pc); ok {
		return u.file.function(full.EntryAt(offset))
	}
	return nil
}
