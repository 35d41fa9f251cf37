package reader

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/index"
	"github.com/dbg/dbg/dwarf/internal/line"
	"github.com/dbg/dbg/dwarf/internal/macro"
	"github.com/dbg/dbg/dwarf/internal/object"
	"github.com/dbg/dbg/internal/types"
)

// A unit holds what has been decoded of one DWARF unit. Split units are keyed
// by their skeletons, so that lines need no .dwo file.
type unit struct {
	file *File
	die  *die.Unit

	program    *line.Program
	table      line.Table
	hasTable   bool
	functions  spans
	rangesRead int // see keptRanges
	macros     *macro.Table
	statics    map[die.Entry]die.Entry // by abstract origin; see placedStatic
	index      *index.Index
}

func (f *File) unit(u *die.Unit) *unit {
	u = u.Skeleton()
	known := f.units[u]
	if known == nil {
		known = &unit{file: f, die: u}
		f.units[u] = known
	}
	return known
}

func compDir(u *die.Unit) string { return u.Root().Attr(dwarf.AttrCompDir).String() }

func (u *unit) lineProgram() *line.Program {
	if u.program == nil {
		var err error
		u.program, err = line.Read(u.die, compDir(u.die))
		u.checkLines(err)
	}
	return u.program
}

// A lineKey names a line program, which units may share.
type lineKey struct {
	section *object.Section
	offset  uint64
}

func (u *unit) lines() line.Table {
	if u.hasTable {
		return u.table
	}
	f := u.file
	section, offset, ok := u.die.LineProgram()
	key := lineKey{section, offset}
	if u.hasTable = true; !ok {
		return nil
	}
	if u.table, ok = f.tables[key]; ok {
		return u.table
	}
	if f.lineBytes += u.lineProgram().Size(); f.lineBytes > 2*section.Len()+1<<20 {
		u.checkLines(errors.New("its line program overlaps others"))
		return nil
	}
	rows, err := u.program.Run()
	u.checkLines(err)
	u.table = line.NewTable(rows, f.elf.IsCode)
	f.tables[key] = u.table
	return u.table
}

func (u *unit) checkLines(err error) {
	if err != nil {
		u.die.File.Damaged("the debug information's unit at %#x has no lines, or too few: %v", u.die.Offset, err)
	}
}

// langAssembly is the DW_LANG code that assemblers use.
const langAssembly = 0x8001

// languageOf reads the DW_LANG codes of DWARF 5 section 7.12 and its later additions.
func languageOf(e die.Entry) types.Language {
	if !e.Valid() {
		return types.LangUnknown
	}
	if e.Unit.IsC() {
		return types.LangC
	}
	switch e.Unit.Language() {
	case 0, 0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x3a: // 0 is a partial unit that nothing refers to.
		return types.LangCXX
	case 0x1c:
		return types.LangRust
	case 0x16:
		return types.LangGo
	}
	return types.LangUnknown
}

// tracksVariables reports whether gcc optimized the unit. Then locations are
// right from a function's first instruction, and statement rows mark statements exactly.
func (u *unit) tracksVariables() bool {
	full := u.die.Full()
	producer := producer(full)
	if !strings.HasPrefix(producer, "GNU") {
		return false
	}
	if !strings.Contains(producer, " -") { // The switches were not recorded.
		return full.HasLocationLists()
	}
	last := strings.LastIndex(producer, " -O")
	return last >= 0 && !strings.HasPrefix(producer[last:], " -O0") &&
		(full.HasLocationLists() || !strings.Contains(producer, " -fno-var-tracking"))
}

// byClang reports whether clang made a unit. One that names no producer goes by the file's first that does.
func (f *File) byClang(u *die.Unit) bool {
	if name := producer(u); name != "" || f.data == nil {
		return strings.Contains(name, "clang")
	}
	if f.firstProducer == nil {
		f.firstProducer = new(string)
		for u := range f.compileUnits() {
			*f.firstProducer = producer(u.die.Full())
			break
		}
	}
	return strings.Contains(*f.firstProducer, "clang")
}

func producer(u *die.Unit) string { return u.Root().Attr(dwarf.AttrProducer).String() }

// position reads a file, line and column from an entry or its origins.
func (f *File) position(e die.Entry, file, line, column dwarf.Attr) Position {
	pos := Position{Line: int(e.Inherited(line).Uint()), Column: int(e.Inherited(column).Uint())}
	if owner := e.Owner(file); owner.Valid() {
		pos.File = f.unit(owner.Unit).lineProgram().File(owner.Attr(file).Uint())
	}
	return pos
}

func (f *File) declared(e die.Entry) Position {
	return f.position(e, dwarf.AttrDeclFile, dwarf.AttrDeclLine, dwarf.AttrDeclColumn)
}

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

// spans maps addresses to offsets in .debug_info or in a unit.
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
