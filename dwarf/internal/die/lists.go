package die

import (
	"debug/dwarf"
	"iter"
	"math"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/dwarf/internal/object"
)

// A Range is the link-time addresses from Low up to, but without, High.
type Range struct{ Low, High uint64 }

// Everywhere is the range of a location that holds at any address.
var Everywhere = Range{0, math.MaxUint64}

// HasCode reports whether the entry states any addresses.
func (e Entry) HasCode() bool { return e.Has(dwarf.AttrLowpc) || e.Has(dwarf.AttrRanges) }

// Ranges yields the entry's code, in the order given, with empty ranges too.
func (e Entry) Ranges() iter.Seq[Range] {
	return func(yield func(Range) bool) {
		if v := e.Attr(dwarf.AttrRanges); v.Valid() {
			e.Unit.rangeList(v, e.Offset == uint32(e.Unit.first), func(r Range, _ []byte) bool { return yield(r) })
			return
		}
		low, ok := e.Attr(dwarf.AttrLowpc).Address()
		if v := e.Attr(dwarf.AttrHighpc); ok && v.Valid() {
			high, absolute := v.Address()
			if !absolute {
				high = low + v.num
			}
			yield(Range{low, high})
		}
	}
}

// A listSink takes a range with its expression, if it has one, and says whether to go on.
type listSink = func(Range, []byte) bool

func (u *Unit) rangeList(v Value, root bool, yield listSink) {
	var sound bool
	switch {
	case u.Version >= 5:
		sound = u.modernList(u.listAt(u.File.Rnglists, v, u.rangesBase, u.parts.ranges), false, yield)
	case u.skeleton != nil && !root:
		sound = u.classicList(u.skeleton.File.Ranges.At(u.skeleton.rangesBase+v.num), false, yield)
	default:
		sound = u.classicList(u.File.Ranges.At(v.num), false, yield)
	}
	if !sound {
		u.File.badLists.Store(true)
		u.damaged("has a malformed list of address ranges")
	}
}

// Locations yields the expressions of a location attribute, each with the range
// where it holds, until yield refuses one. It reports false if the list is malformed.
func (v Value) Locations(yield func(Range, []byte) bool) (sound bool) {
	switch u := v.unit; {
	case !v.Valid():
	case v.form.isBlock():
		yield(Everywhere, v.bytes)
	case u.Version >= 5:
		return u.modernList(u.listAt(u.File.Loclists, v, u.locsBase, u.parts.loc), true, yield)
	case u.File.split:
		return u.modernList(u.File.Loc.At(u.parts.loc+v.num), true, yield)
	default:
		return u.classicList(u.File.Loc.At(v.num), true, yield)
	}
	return true
}

// maxList bounds the entries of a list. Damage that wipes out the ends of lists
// makes each run through its whole section, so after one such the bound is tight.
func (f *File) maxList() int {
	if f.badLists.Load() {
		return 1 << 10
	}
	return 1 << 22
}

func (u *Unit) listAt(s *object.Section, v Value, base, part uint64) cursor.Cursor {
	if v.form != formLoclistx && v.form != formRnglistx {
		return s.At(part + v.num)
	}
	c := s.At(base + v.num*uint64(u.OffsetSize))
	if offset := c.Uint(u.OffsetSize); !c.Failed {
		return s.At(base + offset)
	}
	return c
}

func (u *Unit) baseAddress() uint64 {
	base, _ := u.Skeleton().Root().Attr(dwarf.AttrLowpc).Address()
	return base
}

// classicList reads .debug_ranges or .debug_loc.
func (u *Unit) classicList(c cursor.Cursor, located bool, yield listSink) (sound bool) {
	base := u.baseAddress()
	for range u.File.maxList() {
		low, high := c.Uint(u.AddrSize), c.Uint(u.AddrSize)
		if low == 0 && high == 0 {
			return !c.Failed
		}
		if low == math.MaxUint64>>(64-8*u.AddrSize) {
			base = high
			continue
		}
		var expr []byte
		if located {
			expr = c.Bytes(c.Uint(2))
		}
		if c.Failed || !yield(Range{base + low, base + high}, expr) {
			return !c.Failed
		}
	}
	return false
}

// The kinds of entry in .debug_loclists. Those of .debug_rnglists lack listDefault.
const (
	listEnd = iota
	listBaseIndex
	listIndexIndex
	listIndexLength
	listOffsetPair
	listDefault
	listBase
	listStartEnd
	listStartLength
	listGNUViewPair
)

// modernList reads .debug_rnglists, .debug_loclists, or their forerunner in DWARF 4's .dwo files.
func (u *Unit) modernList(c cursor.Cursor, located bool, yield listSink) (sound bool) {
	base := u.baseAddress()
	indexed := func() uint64 {
		addr, ok := u.Address(c.ULEB())
		if !ok {
			c.Fail()
		}
		return addr
	}
	var fallback []byte
	for range u.File.maxList() {
		kind := c.Byte()
		if !located && kind >= listDefault {
			kind++
		}
		var r Range
		switch kind {
		case listBaseIndex:
			base = indexed()
			continue
		case listBase:
			base = c.Uint(u.AddrSize)
			continue
		case listGNUViewPair:
			c.ULEB()
			c.ULEB()
			continue
		case listDefault:
			fallback = c.Block()
			continue
		case listIndexIndex:
			r = Range{indexed(), indexed()}
		case listIndexLength:
			if r.Low = indexed(); u.Version < 5 {
				r.High = r.Low + c.Uint(4)
			} else {
				r.High = r.Low + c.ULEB()
			}
		case listOffsetPair:
			r = Range{base + c.ULEB(), base + c.ULEB()}
		case listStartEnd:
			r = Range{c.Uint(u.AddrSize), c.Uint(u.AddrSize)}
		case listStartLength:
			r.Low = c.Uint(u.AddrSize)
			r.High = r.Low + c.ULEB()
		default:
			if sound = kind == listEnd && !c.Failed; sound && fallback != nil {
				yield(Everywhere, fallback)
			}
			return sound
		}
		var expr []byte
		if located && u.Version < 5 {
			expr = c.Bytes(c.Uint(2))
		} else if located {
			expr = c.Block()
		}
		if c.Failed || !yield(r, expr) {
			return !c.Failed
		}
	}
	return false
}

// AddressRanges yields the ranges in .debug_aranges, each behind the offset of its unit.
func (f *File) AddressRanges() iter.Seq2[uint64, Range] {
	return func(yield func(uint64, Range) bool) {
		for all := cursor.New(f.Aranges.All(), 0); all.More(); {
			start := all.Pos
			length, offsetSize := all.Length()
			prefix := all.Pos - start
			if length == 0 { // padding
				continue
			}
			c := cursor.New(all.Bytes(length), 2)
			unit, addrSize := c.Uint(offsetSize), int(c.Byte())
			if c.Byte(); addrSize != 4 && addrSize != 8 {
				f.Damaged("section .debug_aranges is malformed")
				continue
			}
			c.Bytes(uint64(-(prefix + c.Pos) & (2*addrSize - 1)))
			for c.More() {
				if low, size := c.Uint(addrSize), c.Uint(addrSize); size != 0 && !yield(unit, Range{low, low + size}) {
					return
				}
			}
		}
	}
}
