// Package macro replays a unit's .debug_macro or .debug_macinfo, to tell which
// definition of a name is in force at a line.
//
// Malformed data is an error, and gives no macros. A Table is never changed once read, and
// its strings point into the file.
package macro

import (
	"errors"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/object"
)

// A Table is the directives of one unit, in the order that the preprocessor met them.
type Table struct {
	events []event
	byName map[string][]int

	// Where imports could not be followed (see Read), the events before lastImport may be
	// overruled, and imported has the definition that all groups agree on, or "", for their names.
	lastImport int
	imported   map[string]string
}

type event struct {
	kind       byte // opDefine, opUndef, opStartFile or opEndFile
	line, file uint64
	text       string
}

// Opcodes, DWARF 5 section 7.23. The first four are those of .debug_macinfo too.
const (
	opDefine = iota + 1
	opUndef
	opStartFile
	opEndFile
	opDefineStrp
	opUndefStrp
	opImport
	opDefineSup
	opUndefSup
	opImportSup
	opDefineStrx
	opUndefStrx
)

const maxImportDepth, maxSteps = 16, 1 << 21

type reader struct {
	*Table
	unit      *die.Unit
	steps     int
	malformed bool
	// groups are what imports with no offset stand for, in order, and imports counts those.
	groups  []*object.Section
	imports int
}

// Read replays the macros of a unit, which may have none.
//
// In a .dwo file gcc leaves the offsets of imports zero. They can be matched to
// its groups by order, unless some group is imported twice. Then the table
// has only those macros that would be the same in any order.
func Read(u *die.Unit) (*Table, error) {
	groups := u.File.MacroGroups
	r := replayUnit(u, groups)
	if r.imports != len(groups) {
		if r = replayUnit(u, nil); len(groups) == 0 {
			return &Table{}, errors.New("their groups were lost in packaging")
		}
		r.mergeGroups(groups)
	}
	if r.malformed {
		return &Table{}, errors.New("they are damaged")
	}
	return r.Table, nil
}

func newReader(u *die.Unit) *reader {
	return &reader{Table: &Table{byName: map[string][]int{}}, unit: u}
}

func replayUnit(u *die.Unit, groups []*object.Section) *reader {
	r := newReader(u)
	r.groups = groups
	switch offset, macinfo, ok := u.Macros(); {
	case ok && macinfo:
		r.replay(u.File, u.File.Macinfo.At(offset), 0, 0)
	case ok:
		r.include(u.File, u.File.Macro.At(offset), 0)
	}
	return r
}

func (r *reader) mergeGroups(groups []*object.Section) {
	r.imported = map[string]string{}
	for _, section := range groups {
		group := newReader(r.unit)
		group.steps = r.steps
		group.include(r.unit.File, section.At(0), 0)
		r.steps, r.malformed = group.steps, r.malformed || group.malformed
		for name, history := range group.byName {
			last := group.events[history[len(history)-1]]
			if earlier, seen := r.imported[name]; last.kind == opUndef || seen && earlier != last.text {
				last.text = ""
			}
			r.imported[name] = last.text
		}
	}
}

func (r *reader) include(f *die.File, c cursor.Cursor, depth int) {
	if depth > maxImportDepth {
		r.malformed = true
		return
	}
	const flagWide, flagLineOffset, flagOpcodeTable = 1, 2, 4
	c.Uint(2) // the version
	flags, offsetSize := c.Byte(), 4
	if flags&flagWide != 0 {
		offsetSize = 8
	}
	if flags&flagLineOffset != 0 {
		c.Uint(offsetSize)
	}
	if flags&flagOpcodeTable != 0 {
		for range c.Byte() {
			c.Byte()
			c.Block()
		}
	}
	r.replay(f, c, offsetSize, depth)
}

func (r *reader) replay(f *die.File, c cursor.Cursor, offsetSize, depth int) {
	for !r.malformed {
		r.steps++
		r.malformed = r.steps > maxSteps
		switch op := c.Byte(); op {
		case opDefine, opUndef:
			r.add(op == opDefine, c.ULEB(), c.CString())
		case opDefineStrp, opUndefStrp:
			r.add(op == opDefineStrp, c.ULEB(), f.Str.StringAt(c.Uint(offsetSize)))
		case opDefineStrx, opUndefStrx:
			r.add(op == opDefineStrx, c.ULEB(), r.unit.IndexedString(c.ULEB()))
		case opDefineSup, opUndefSup:
			if line, offset := c.ULEB(), c.Uint(offsetSize); f.Supplement != nil {
				r.add(op == opDefineSup, line, f.Supplement.Str.StringAt(offset))
			}
		case opStartFile:
			r.events = append(r.events, event{kind: op, line: c.ULEB(), file: c.ULEB()})
		case opEndFile:
			r.events = append(r.events, event{kind: op})
		case opImport:
			if offset := c.Uint(offsetSize); offset != 0 || r.unit.Skeleton() == r.unit {
				r.include(f, f.Macro.At(offset), depth+1)
			} else if r.imports++; r.imports <= len(r.groups) {
				r.include(f, r.groups[r.imports-1].At(0), depth+1)
			} else {
				r.lastImport = len(r.events)
			}
		case opImportSup:
			if offset := c.Uint(offsetSize); f.Supplement != nil {
				r.include(f.Supplement, f.Supplement.Macro.At(offset), depth+1)
			}
		default:
			r.malformed = r.malformed || op != 0 || c.Failed
			return
		}
	}
}

func (r *reader) add(define bool, line uint64, text string) {
	name := text
	if i := strings.IndexAny(text, " ("); i >= 0 {
		name = text[:i]
	}
	e := event{kind: opUndef, line: line, text: text}
	if define {
		e.kind = opDefine
	}
	r.byName[name] = append(r.byName[name], len(r.events))
	r.events = append(r.events, e)
}

// Lookup returns the text of the definition in force at a line of the file
// whose number passes isFile. If no file does, it is the one at the unit's end.
func (t *Table) Lookup(name string, line uint64, isFile func(uint64) bool) (text string, ok bool) {
	history := t.byName[name]
	agreed, imported := t.imported[name]
	if len(history) == 0 && !imported {
		return "", false
	}
	end, inSource, latest := t.position(line, isFile), false, -1
	for _, i := range history {
		// Line 0 is the command line, which clang records last.
		if e := t.events[i]; e.line == 0 && !inSource || e.line != 0 && i < end {
			text, ok, inSource, latest = e.text, e.kind == opDefine, e.line != 0, i
		}
	}
	if !imported || latest >= t.lastImport {
		return text, ok
	}
	return agreed, agreed != "" && end >= t.lastImport && (latest < 0 || ok && text == agreed)
}

// position returns how many events come before a line.
func (t *Table) position(line uint64, isFile func(uint64) bool) int {
	depth := -1 // of inclusion below the file, once that is entered
	for i, e := range t.events {
		switch {
		case depth < 0:
			if e.kind == opStartFile && isFile(e.file) {
				depth = 0
			}
		case depth == 0 && (e.kind == opEndFile || e.line >= line):
			return i
		case e.kind == opStartFile:
			depth++
		case e.kind == opEndFile:
			depth--
		}
	}
	return len(t.events)
}
