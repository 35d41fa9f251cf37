// Package die decodes the units and entries of .debug_info, in place.
//
// It covers DWARF 2 to 5, type units, split units and dwz's supplementary
// files, so a reference may lead to any unit of any file. Malformed data reads
// as a missing entry or attribute, and is reported through File.Damaged. Strings
// point into the mapped sections. Everything is safe for concurrent use.
package die

import (
	"iter"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/dbg/dbg/dwarf/internal/object"
)

// A File is the DWARF sections of one ELF file.
type File struct {
	Object *object.File

	Abbrev, Addr, Aranges, Line, LineStr, Loc, Loclists, Macinfo,
	Macro, Names, Ranges, Rnglists, Str, StrOffsets *object.Section

	// MacroGroups are the further .debug_macro sections of a .dwo file.
	MacroGroups []*object.Section

	// Supplement is the file that dwz moved shared entries to, or nil.
	Supplement *File
	// FindSplit returns the unit that a skeleton stands for, or nil.
	FindSplit func(skeleton *Unit) *Unit

	split bool
	lists []*unitList // .debug_info first; a .dwo has a section for each type unit

	abbrevs     sync.Map      // abbrevKey to *abbrevTable
	abbrevBytes atomic.Uint64 // that those were read from
	badLists    atomic.Bool
	signatures  func() map[uint64]*Unit
	byID        func() map[uint64]*Unit
}

// A unitList is the units of one section, found from the front as far as has been needed.
type unitList struct {
	file    *File
	section *object.Section
	types   bool // DWARF 4's .debug_types

	mu    sync.Mutex
	units []*Unit
	next  uint64
	ended bool
}

// NewFile gathers the sections of an ELF file; those of a .dwo or .dwp file if split is set.
func NewFile(elf *object.File, split bool) *File {
	suffix := ""
	if split {
		suffix = ".dwo"
	}
	get := func(name string) *object.Section { return elf.Section(".debug_" + name + suffix) }
	f := &File{
		Object: elf, split: split,
		Abbrev: get("abbrev"), Addr: get("addr"), Aranges: get("aranges"), Line: get("line"), LineStr: get("line_str"),
		Loc: get("loc"), Loclists: get("loclists"), Macinfo: get("macinfo"), Macro: get("macro"), Names: get("names"),
		Ranges: get("ranges"), Rnglists: get("rnglists"), Str: get("str"), StrOffsets: get("str_offsets"),
	}
	first := get("info")
	f.lists = []*unitList{{file: f, section: first}}
	for _, s := range elf.Sections {
		if types := s.Name == ".debug_types"+suffix; types || s.Name == ".debug_info"+suffix && s != first {
			f.lists = append(f.lists, &unitList{file: f, section: s, types: types})
		} else if s.Name == ".debug_macro.dwo" && split && s != f.Macro {
			f.MacroGroups = append(f.MacroGroups, s)
		}
	}
	f.signatures = sync.OnceValue(func() map[uint64]*Unit { return f.unitsByID(true) })
	f.byID = sync.OnceValue(func() map[uint64]*Unit { return f.unitsByID(false) })
	if split {
		f.applyPackageIndex(elf.Section(".debug_cu_index"), false)
		f.applyPackageIndex(elf.Section(".debug_tu_index"), true)
	}
	return f
}

// Info returns the .debug_info section.
func (f *File) Info() *object.Section { return f.lists[0].section }

// Damaged reports malformed data.
func (f *File) Damaged(format string, args ...any) { f.Object.Damaged(format, args...) }

// Units yields the units in order, inflating no further than the caller goes.
func (f *File) Units() iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		for _, list := range f.lists {
			for i := 0; ; i++ {
				u := list.nth(i)
				if u == nil {
					break
				}
				if !yield(u) {
					return
				}
			}
		}
	}
}

// UnitAt returns the unit that holds an offset in .debug_info, or nil.
func (f *File) UnitAt(offset uint64) *Unit {
	if f == nil {
		return nil
	}
	return f.lists[0].holding(offset)
}

// EntryAt returns the entry at an offset in .debug_info.
func (f *File) EntryAt(offset uint64) Entry {
	if u := f.UnitAt(offset); u != nil {
		return u.EntryAt(offset - u.Offset)
	}
	return Entry{}
}

// SplitUnit returns the compilation unit with a DWO ID, or nil.
func (f *File) SplitUnit(id uint64) *Unit { return f.byID()[id] }

func (f *File) unitsByID(types bool) map[uint64]*Unit {
	found := map[uint64]*Unit{}
	for u := range f.Units() {
		if u.IsType() == types {
			found[u.ID()] = u
		}
	}
	return found
}

func (l *unitList) nth(i int) *Unit {
	for {
		units, ended := l.known()
		if i < len(units) {
			return units[i]
		}
		if ended {
			return nil
		}
		l.advance(len(units))
	}
}

func (l *unitList) holding(offset uint64) *Unit {
	for {
		units, ended := l.known()
		if i := sort.Search(len(units), func(i int) bool { return units[i].end() > offset }); i < len(units) {
			if offset < units[i].Offset {
				return nil
			}
			return units[i]
		}
		if ended || offset >= l.section.Len() {
			return nil
		}
		l.advance(len(units))
	}
}

func (l *unitList) known() (units []*Unit, ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.units, l.ended
}

// advance reads the header that follows the first n units. It inflates without
// the lock, so that lookups among the known units go on meanwhile.
func (l *unitList) advance(n int) {
	l.mu.Lock()
	offset, stale := l.next, len(l.units) != n
	l.mu.Unlock()
	if stale {
		return
	}
	u, next := l.firstSoundUnit(offset)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case len(l.units) != n || l.ended:
	case u == nil:
		l.ended = true
	default:
		l.units, l.next = append(l.units, u), next
	}
}

// firstSoundUnit passes over units with bad headers for as long as their lengths lead on.
func (l *unitList) firstSoundUnit(offset uint64) (u *Unit, next uint64) {
	const maxSkipped = 16
	for range maxSkipped {
		if offset >= l.section.Len() {
			break
		}
		u, err := readUnit(l, offset)
		if err == nil {
			return u, u.end()
		}
		if l.file.Damaged("%v", err); u == nil {
			break
		}
		offset = u.end()
	}
	return nil, 0
}

// applyPackageIndex tells the units of a .dwp file where their parts of the shared sections start.
func (f *File) applyPackageIndex(index *object.Section, types bool) {
	c := index.At(0)
	version := c.Uint(4) & 0xffff
	columns, rows, slots := c.Uint(4), c.Uint(4), c.Uint(4)
	c.Bytes(slots * 12)
	kinds := make([]uint64, min(columns, 16))
	for i := range kinds {
		kinds[i] = c.Uint(4)
	}
	list := f.lists[0]
	if types && version < 5 {
		list = f.lists[len(f.lists)-1]
	}
	for ; rows > 0 && len(kinds) > 0 && !c.Failed; rows-- {
		var parts contributions
		for _, kind := range kinds {
			switch offset := c.Uint(4); {
			case kind <= 2:
				parts.info = offset
			case kind == 3:
				parts.abbrev = offset
			case kind == 4:
				parts.line = offset
			case kind == 5:
				parts.loc = offset
			case kind == 6:
				parts.strOffsets = offset
			case kind == 8 && version >= 5:
				parts.ranges = offset
			case kind == 8 || version >= 5:
				parts.macro = offset
			default:
				parts.macinfo = offset
			}
		}
		if u := list.holding(parts.info); u != nil {
			u.parts = parts
		}
	}
	if c.Failed && index.Len() > 0 {
		f.Damaged("section %s is malformed", index.Name)
	}
}
