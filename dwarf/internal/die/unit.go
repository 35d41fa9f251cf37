package die

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/dwarf/internal/object"
)

// Unit types, DWARF 5 section 7.5.1.
const (
	unitCompile      = 1
	unitType         = 2
	unitSkeleton     = 4
	unitSplitCompile = 5
	unitSplitType    = 6
)

// A Unit is a compilation, partial, type, skeleton or split unit.
type Unit struct {
	File   *File
	Offset uint64
	Encoding

	data         []byte // with the header, since references count from its start
	first        int
	kind         uint8
	id           uint64 // a DWO ID or a type signature
	typeOffset   uint64
	abbrevOffset uint64
	parts        contributions

	once                                    sync.Once
	abbrevs                                 *abbrevTable
	strBase, addrBase, rangesBase, locsBase uint64
	language                                atomic.Uint32
	imported                                atomic.Bool

	splitOnce sync.Once
	split     *Unit
	skeleton  *Unit

	outlineOnce sync.Once
	outline     *Outline
}

// Encoding is what the sizes of a unit's forms depend on.
type Encoding struct{ Version, OffsetSize, AddrSize int }

// contributions are where a unit's parts start in the sections of a .dwp file.
type contributions struct{ info, abbrev, line, loc, strOffsets, ranges, macro, macinfo uint64 }

// readUnit reads a header. Beside an error it returns a unit if at least the length makes sense.
func readUnit(list *unitList, offset uint64) (*Unit, error) {
	c := list.section.At(offset)
	length, offsetSize := c.Length()
	start := c.Pos - int(offset)
	if length <= math.MaxUint32-16 {
		c.Bytes(length)
	}
	if c.Failed || length > math.MaxUint32-16 {
		return nil, fmt.Errorf("the unit at %#x runs past the end of %s", offset, list.section.Name)
	}
	u := &Unit{File: list.file, Offset: offset, data: c.Data[offset:c.Pos:c.Pos], kind: unitCompile}
	c = cursor.New(u.data, uint64(start))
	u.Version, u.OffsetSize = int(c.Uint(2)), offsetSize
	if u.Version >= 5 {
		u.kind, u.AddrSize, u.abbrevOffset = c.Byte(), int(c.Byte()), c.Uint(offsetSize)
	} else {
		u.abbrevOffset, u.AddrSize = c.Uint(offsetSize), int(c.Byte())
		if list.types {
			u.kind = unitType
		}
	}
	switch u.kind {
	case unitSkeleton, unitSplitCompile:
		u.id = c.Uint(8)
	case unitType, unitSplitType:
		u.id, u.typeOffset = c.Uint(8), c.Uint(offsetSize)
	}
	if c.Failed || u.Version < 2 || u.Version > 5 || u.AddrSize != 4 && u.AddrSize != 8 {
		return u, fmt.Errorf("the unit at %#x in %s has a bad header (version %d)", offset, list.section.Name, u.Version)
	}
	u.first = c.Pos
	return u, nil
}

func (u *Unit) end() uint64 { return u.Offset + uint64(len(u.data)) }

func (u *Unit) damaged(problem string) {
	u.File.Damaged("the debug information's unit at %#x %s", u.Offset, problem)
}

// Size is the unit's length in bytes.
func (u *Unit) Size() int { return len(u.data) }

// IsSplit reports whether the unit is in a .dwo or .dwp file, and has a skeleton elsewhere.
func (u *Unit) IsSplit() bool { return u.skeleton != nil }

// IsType reports whether u is a type unit.
func (u *Unit) IsType() bool { return u.kind == unitType || u.kind == unitSplitType }

// ID returns the DWO ID of a skeleton or split unit, or the signature of a type unit.
func (u *Unit) ID() uint64 {
	if u.id == 0 {
		return u.Root().Attr(AttrGNUDwoID).Uint()
	}
	return u.id
}

// prepare reads the abbreviations, and the attributes that other forms are relative to.
func (u *Unit) prepare() {
	u.once.Do(func() {
		u.abbrevs = u.File.abbrevTable(u.parts.abbrev+u.abbrevOffset, u.Encoding)
		if u.File.split {
			u.strBase, u.rangesBase, u.locsBase = u.parts.strOffsets, u.parts.ranges, u.parts.loc
			if u.Version >= 5 { // The tables start behind their headers.
				header := uint64(2*u.OffsetSize - 4)
				u.strBase += header + 4
				u.rangesBase += header + 8
				u.locsBase += header + 8
			}
		}
		root := u.entryAt(uint64(u.first))
		if !root.Valid() && u.first < len(u.data) {
			u.damaged("does not fit its abbreviations")
		}
		for attr, v := range root.Attrs() {
			switch attr {
			case dwarf.AttrStrOffsetsBase:
				u.strBase = v.num
			case dwarf.AttrAddrBase, attrGNUAddrBase:
				u.addrBase = v.num
			case dwarf.AttrRnglistsBase, attrGNURangesBase:
				u.rangesBase = v.num
			case dwarf.AttrLoclistsBase:
				u.locsBase = v.num
			case dwarf.AttrLanguage:
				u.language.Store(uint32(v.num))
			}
		}
	})
}

// Root returns the unit's own entry.
func (u *Unit) Root() Entry { return u.EntryAt(uint64(u.first)) }

// Language returns the DW_LANG code. A partial unit has that of the first unit seen to refer to it.
func (u *Unit) Language() int {
	u.prepare()
	return int(u.language.Load())
}

// IsC reports whether the unit is in any version of C.
func (u *Unit) IsC() bool {
	return slices.Contains([]int{0x01, 0x02, 0x0c, 0x1d, 0x2c, 0x3e}, u.Language())
}

// HasForeignOrigins reports whether the unit's abbreviations allow for instances of another unit's functions.
func (u *Unit) HasForeignOrigins() bool {
	u.prepare()
	return u.abbrevs.foreignOrigins
}

// SplitName returns the name of the .dwo file if u is a skeleton.
func (u *Unit) SplitName() string {
	if u.File.split {
		return ""
	}
	root := u.Root()
	return cmp.Or(root.Attr(dwarf.AttrDwoName).String(), root.Attr(attrGNUDwoName).String())
}

// Full returns the unit that holds u's entries: the split unit of a skeleton, if it can be found, or else u.
func (u *Unit) Full() *Unit {
	u.splitOnce.Do(func() {
		if u.split = u; u.File.FindSplit == nil || u.SplitName() == "" {
			return
		}
		if found := u.File.FindSplit(u); found != nil {
			found.splitOnce.Do(func() { found.split, found.skeleton = found, u })
			u.split = found
		}
	})
	return u.split
}

// Skeleton returns the unit that stands for u in the linked file, which is u unless u is split.
func (u *Unit) Skeleton() *Unit { return cmp.Or(u.skeleton, u) }

// Address returns an entry of the unit's table in .debug_addr.
func (u *Unit) Address(index uint64) (uint64, bool) {
	s := u.Skeleton()
	c := s.File.Addr.At(s.addrBase + index*uint64(u.AddrSize))
	addr := c.Uint(u.AddrSize)
	if c.Failed {
		u.damaged("has an address outside .debug_addr")
	}
	return addr, !c.Failed
}

// IndexedString returns the string at an index of the unit's table in .debug_str_offsets.
func (u *Unit) IndexedString(index uint64) string {
	c := u.File.StrOffsets.At(u.strBase + index*uint64(u.OffsetSize))
	if offset := c.Uint(u.OffsetSize); !c.Failed {
		return u.File.Str.StringAt(offset)
	}
	u.damaged("has a name outside .debug_str_offsets")
	return ""
}

// LineProgram returns where the unit's line program is.
func (u *Unit) LineProgram() (section *object.Section, offset uint64, ok bool) {
	s := u.Skeleton()
	v := s.Root().Attr(dwarf.AttrStmtList)
	return s.File.Line, s.parts.line + v.num, v.Valid()
}

// Macros returns where the unit's macros are: in .debug_macro, or else in the older .debug_macinfo.
func (u *Unit) Macros() (offset uint64, macinfo, ok bool) {
	for attr, v := range u.Root().Attrs() {
		switch attr {
		case dwarf.AttrMacros, attrGNUMacros:
			return u.parts.macro + v.num, false, true
		case dwarf.AttrMacroInfo:
			return u.parts.macinfo + v.num, true, true
		}
	}
	return u.parts.macro, false, u.File.split && u.File.Macro != nil
}

// HasLocationLists reports whether the unit's abbreviations allow for location lists, as optimized code needs.
func (u *Unit) HasLocationLists() bool {
	u.prepare()
	return u.abbrevs.locationLists
}
