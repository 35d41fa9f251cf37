package reader

import (
	"debug/dwarf"
	"errors"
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
