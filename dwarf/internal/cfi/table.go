// Package cfi reads call frame information, from .eh_frame and .debug_frame.
//
// Addresses are link-time addresses. Malformed data reads as no information,
// and sets Table.Malformed.
// A Table belongs to one goroutine.
package cfi

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// A Table is one section of frame descriptions.
type Table struct {
	// Malformed says that a search met data that it could not read.
	Malformed bool

	data []byte
	addr uint64 // of .eh_frame, which its pointers are relative to
	eh   bool

	search     []byte // the linker's sorted pairs of 32-bit offsets
	searchBase uint64
	sorted     []start // made on first use if there is no search table
	isCode     func(uint64) bool
	cies       map[uint64]*cie
}

type start struct{ pc, offset uint64 }

// A cie is what several frame descriptions share.
type cie struct {
	codeAlign     uint64
	dataAlign     int64
	returnAddress int
	encoding      byte
	lsdaEncoding  byte
	augmented     bool
	signal        bool
	program       []byte
}

// An FDE describes the frames of one run of code.
type FDE struct {
	Low, High uint64
	lsda      uint64 // the address of the exception table, or 0
	cie       *cie
	program   []byte
}

// DebugFrame returns the table in a .debug_frame section.
func DebugFrame(data []byte, isCode func(uint64) bool) *Table {
	return &Table{data: data, isCode: isCode, cies: map[uint64]*cie{}}
}

// EHFrame returns the table in an .eh_frame section at addr.
func EHFrame(data []byte, addr uint64) *Table {
	return &Table{data: data, addr: addr, eh: true, cies: map[uint64]*cie{}}
}

// FromHeader returns the table that the .eh_frame_hdr at addr points to, or nil.
func FromHeader(addr uint64, loaded func(addr uint64) []byte) *Table {
	c := cursor.New(loaded(addr), 0)
	version, frameEncoding, countEncoding, tableEncoding := c.Byte(), c.Byte(), c.Byte(), c.Byte()
	frame := pointer(&c, frameEncoding, addr)
	if c.Failed || version != 1 {
		return nil
	}
	t := EHFrame(loaded(frame), frame)
	if tableEncoding == encodeDataRelative|encodeSigned4 {
		t.search, t.searchBase = c.Bytes(pointer(&c, countEncoding, addr)*8), addr
		t.Malformed = c.Failed
	}
	return t
}

// Pointer encodings of the Linux Standard Base.
const (
	encodeSigned4      = 0x0b
	encodePCRelative   = 0x10
	encodeDataRelative = 0x30
	encodeOmitted      = 0xff
)

// pointer reads an encoded pointer; base is the address of the cursor's data.
func pointer(c *cursor.Cursor, encoding byte, base uint64) uint64 {
	if encoding == encodeOmitted {
		return 0
	}
	here := base + uint64(c.Pos)
	var v uint64
	switch format := encoding & 0x0f; format {
	case 0:
		v = c.Uint(8)
	case 1:
		v = c.ULEB()
	case 2, 3, 4:
		v = c.Uint(1 << (format - 1))
	case 9:
		v = uint64(c.SLEB())
	case 10, 11, 12:
		v = uint64(c.Int(1 << (format - 9)))
	default:
		c.Fail()
	}
	if encoding&0x70 == encodePCRelative && v != 0 {
		v += here
	}
	return v
}

// record returns a cursor over the body of the record at an offset, and the
// offset of its CIE. The cursor's data ends where the next record starts.
func (t *Table) record(offset uint64) (c cursor.Cursor, cieOffset uint64, isCIE bool) {
	c = cursor.New(t.data, offset)
	length, offsetSize := c.Length()
	here := uint64(c.Pos)
	if c.Bytes(length); c.Failed || length == 0 {
		return cursor.Cursor{Failed: true}, 0, false
	}
	c = cursor.New(t.data[:c.Pos], here)
	if t.eh {
		id := c.Uint(4)
		return c, here - id, id == 0
	}
	id := c.Int(offsetSize)
	return c, uint64(id), id == -1
}

func (t *Table) cieAt(offset uint64) *cie {
	known, ok := t.cies[offset]
	if !ok {
		known = t.readCIE(offset)
		t.cies[offset] = known
	}
	return known
}

func (t *Table) readCIE(offset uint64) *cie {
	c, _, isCIE := t.record(offset)
	version, augmentation := c.Byte(), c.CString()
	if len(augmentation) > 16 {
		return nil
	}
	if version >= 4 {
		c.Bytes(2) // the sizes of addresses and segments
	}
	e := &cie{codeAlign: c.ULEB(), dataAlign: c.SLEB(), lsdaEncoding: encodeOmitted}
	if version == 1 {
		e.returnAddress = int(c.Byte())
	} else {
		e.returnAddress = int(min(c.ULEB(), math.MaxUint16))
	}
	var data cursor.Cursor
	if augmentation, e.augmented = strings.CutPrefix(augmentation, "z"); e.augmented {
		data = cursor.New(c.Block(), 0)
	}
	for _, letter := range augmentation {
		switch letter {
		case 'R':
			e.encoding = data.Byte()
		case 'L':
			e.lsdaEncoding = data.Byte()
		case 'P':
			pointer(&data, data.Byte(), 0)
		case 'S':
			e.signal = true
		}
	}
	if c.Failed || !isCIE {
		return nil
	}
	e.program = c.Data[c.Pos:]
	return e
}

func (t *Table) fdeAt(offset uint64) (FDE, bool) {
	c, cieOffset, isCIE := t.record(offset)
	if c.Failed || isCIE {
		return FDE{}, false
	}
	f := FDE{cie: t.cieAt(cieOffset)}
	if f.cie == nil {
		return f, false
	}
	f.Low = pointer(&c, f.cie.encoding, t.addr)
	f.High = f.Low + pointer(&c, f.cie.encoding&0x0f, 0)
	if f.cie.augmented {
		data := cursor.New(c.Block(), 0)
		f.lsda = pointer(&data, f.cie.lsdaEncoding, t.addr+uint64(c.Pos-len(data.Data)))
	}
	f.program = c.Data[c.Pos:]
	return f, !c.Failed
}

// Find returns the description that covers pc. A nil table has none.
func (t *Table) Find(pc uint64) (FDE, bool) {
	if t == nil {
		return FDE{}, false
	}
	count, at := len(t.search)/8, t.searchEntry
	if count == 0 {
		t.sortOnce()
		count, at = len(t.sorted), func(i int) start { return t.sorted[i] }
	}
	i := sort.Search(count, func(i int) bool { return at(i).pc > pc }) - 1
	if i < 0 {
		return FDE{}, false
	}
	f, ok := t.fdeAt(at(i).offset)
	if t.search != nil && (!ok || f.Low != at(i).pc) { // The descriptions may be sound, and only the search table not.
		t.search, t.Malformed = nil, true
		return t.Find(pc)
	}
	return f, ok && f.Low <= pc && pc < f.High
}

func (t *Table) searchEntry(i int) start {
	c := cursor.New(t.search, uint64(8*i))
	return start{t.searchBase + uint64(c.Int(4)), t.searchBase + uint64(c.Int(4)) - t.addr}
}

func (t *Table) sortOnce() {
	if t.sorted != nil {
		return
	}
	t.sorted = []start{}
	for offset := uint64(0); ; {
		c, _, isCIE := t.record(offset)
		if c.Failed {
			end := cursor.New(t.data, offset)
			t.Malformed = t.Malformed || !t.eh && end.Uint(4) != 0 // Other data may follow .eh_frame.
			break
		}
		f, ok := t.fdeAt(offset)
		t.Malformed = t.Malformed || !ok && !isCIE
		if ok && f.Low < f.High && (t.eh || t.isCode(f.Low)) {
			t.sorted = append(t.sorted, start{f.Low, offset})
		}
		offset = uint64(len(c.Data))
	}
	slices.SortFunc(t.sorted, func(a, b start) int { return cmp.Compare(a.pc, b.pc) })
}

// LandingPads lists where exceptions enter the code, from the call-site table of
// the Itanium ABI's language-specific data. It reports false if that is malformed.
func (f FDE) LandingPads(loaded func(addr uint64) []byte) (pads []uint64, ok bool) {
	if f.lsda == 0 {
		return nil, true
	}
	c, base := cursor.New(loaded(f.lsda), 0), f.Low
	if encoding := c.Byte(); encoding != encodeOmitted {
		base = pointer(&c, encoding, f.lsda)
	}
	if c.Byte() != encodeOmitted {
		c.ULEB() // where the type table is
	}
	encoding := c.Byte()
	sites := cursor.New(c.Block(), 0)
	for sites.More() {
		pointer(&sites, encoding, 0) // start
		pointer(&sites, encoding, 0) // length
		if pad := pointer(&sites, encoding, 0); pad != 0 {
			pads = append(pads, base+pad)
		}
		sites.ULEB() // action
	}
	return pads, !c.Failed && !sites.Failed
}
