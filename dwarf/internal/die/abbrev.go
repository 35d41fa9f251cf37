package die

import (
	"debug/dwarf"
	"math"
	"slices"
)

// Vendor extensions that debug/dwarf has no names for.
const (
	TagGNUTemplateTemplate dwarf.Tag = 0x4106
	TagGNUTemplatePack     dwarf.Tag = 0x4107
	TagGNUParameterPack    dwarf.Tag = 0x4108
	TagGNUCallSite         dwarf.Tag = 0x4109

	attrMIPSLinkageName      dwarf.Attr = 0x2007
	AttrGNUVector            dwarf.Attr = 0x2107
	AttrGNUCallSiteValue     dwarf.Attr = 0x2111
	AttrGNUCallSiteDataValue dwarf.Attr = 0x2112
	AttrGNUCallSiteTarget    dwarf.Attr = 0x2113
	AttrGNUTailCall          dwarf.Attr = 0x2115
	attrGNUMacros            dwarf.Attr = 0x2119
	attrGNUDwoName           dwarf.Attr = 0x2130
	AttrGNUDwoID             dwarf.Attr = 0x2131
	attrGNURangesBase        dwarf.Attr = 0x2132
	attrGNUAddrBase          dwarf.Attr = 0x2133
)

// An abbrev is the layout that entries with one code share.
type abbrev struct {
	tag      dwarf.Tag
	children bool
	size     int32  // of all the attributes, or -1 if it varies
	present  uint64 // bit attr%64 of each attribute, to answer most misses at once
	fields   []field
}

type field struct {
	attr     uint16
	form     Form
	size     int8 // or -1 if it varies
	implicit int64
}

type abbrevTable struct {
	dense          []abbrev // codes 1, 2, 3…
	sparse         map[uint64]*abbrev
	locationLists  bool
	foreignOrigins bool
}

type abbrevKey struct {
	offset uint64
	Encoding
}

func (t *abbrevTable) find(code uint64) *abbrev {
	if code-1 < uint64(len(t.dense)) {
		return &t.dense[code-1]
	}
	return t.sparse[code]
}

func (f *File) abbrevTable(offset uint64, enc Encoding) *abbrevTable {
	key := abbrevKey{offset, enc}
	if t, ok := f.abbrevs.Load(key); ok {
		return t.(*abbrevTable)
	}
	// Real tables do not overlap. If each unit starts somewhere else in one long table, the work is quadratic.
	if f.abbrevBytes.Load() > 4*f.Abbrev.Len()+1<<16 {
		f.Damaged("the tables in .debug_abbrev overlap")
		return &abbrevTable{}
	}
	read, size := f.readAbbrevs(offset, enc)
	t, raced := f.abbrevs.LoadOrStore(key, read)
	if !raced {
		f.abbrevBytes.Add(size)
	}
	return t.(*abbrevTable)
}

// maxFields bounds the work that one byte of .debug_info can cause.
const maxFields = 256

// maxAbbrevs is far above the few thousand that a table has after dwz.
const maxAbbrevs = 1 << 20

func (f *File) readAbbrevs(offset uint64, enc Encoding) (t *abbrevTable, size uint64) {
	t = &abbrevTable{}
	var few [128]abbrev
	dense := few[:0]
	var pool []field // shared by neighbouring abbreviations, to allocate less
	var scratch [maxFields]field
	c := f.Abbrev.At(offset)
	for code := c.ULEB(); code != 0; code = c.ULEB() {
		if len(dense)+len(t.sparse) == maxAbbrevs {
			c.Fail()
			break
		}
		a := abbrev{tag: dwarf.Tag(c.ULEB()), children: c.Byte() != 0}
		fields := scratch[:0]
		for {
			attr, form := c.ULEB(), c.ULEB()
			if attr == 0 && form == 0 {
				break
			}
			if len(fields) == maxFields || attr > math.MaxUint16 || form > math.MaxUint16 {
				c.Fail()
				break
			}
			next := field{attr: uint16(attr), form: Form(form), size: enc.sizeOf(Form(form))}
			if next.form == formImplicitConst {
				next.implicit = c.SLEB()
			}
			if next.size < 0 || a.size < 0 {
				a.size = -1
			} else {
				a.size += int32(next.size)
			}
			if dwarf.Attr(attr) == dwarf.AttrLocation && !next.form.isBlock() {
				t.locationLists = true
			}
			if dwarf.Attr(attr) == dwarf.AttrAbstractOrigin && !(Value{form: next.form}).IsLocal() {
				t.foreignOrigins = true
			}
			a.present |= 1 << (attr % 64)
			fields = append(fields, next)
		}
		if len(fields) > cap(pool)-len(pool) {
			pool = make([]field, 0, max(len(fields), min(2*cap(pool)+16, 256)))
		}
		pool = append(pool, fields...)
		a.fields = pool[len(pool)-len(fields):]
		if code == uint64(len(dense))+1 {
			dense = append(dense, a)
			continue
		}
		if t.sparse == nil {
			t.sparse = map[uint64]*abbrev{}
		}
		t.sparse[code] = new(a)
	}
	if t.dense = slices.Clone(dense); c.Failed {
		f.Damaged("the table at %#x in .debug_abbrev is malformed", offset)
	}
	return t, uint64(c.Pos) - min(offset, uint64(c.Pos))
}
