package reader

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/line"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/types"
)

func (u *unit) position(r line.Row) Position {
	return Position{File: u.lineProgram().File(uint64(r.File)), Line: int(r.Line), Column: int(r.Column)}
}

// LineAt returns the line table's row for pc. Where several share an address, it prefers a statement that starts at pc.
func (f *File) LineAt(pc Addr) (debuginfo.Line, bool) {
	u := f.unitAt(pc)
	if u == nil {
		return debuginfo.Line{}, false
	}
	group, rest := u.lines().Find(uint64(pc))
	if group == nil {
		return debuginfo.Line{}, false
	}
	row := group[len(group)-1] // Past the first byte, as in a caller, only the instruction's own line counts.
	if Addr(row.Address) == pc {
		row = u.choose(group)
	}
	return debuginfo.Line{Position: u.position(row), Range: Range{Low: Addr(row.Address), High: Addr(rest[0].Address)}, Statement: row.Statement}, true
}

// choose picks one of the rows at an address. The last describes the
// instruction, but a statement that starts there says more, provided that it is
// of the innermost function there and not of one inlined to nothing.
func (u *unit) choose(group []line.Row) line.Row {
	last := group[len(group)-1]
	if len(group) == 1 {
		return last
	}
	call := u.blockAt(Addr(last.Address)).call()
	for _, row := range slices.Backward(group) {
		if row.Statement && call.owner(u.position(row)) == call {
			return row
		}
	}
	last.Statement = slices.ContainsFunc(group, func(r line.Row) bool { return r.Statement && r.Line == last.Line })
	return last
}

// SkipPrologue returns where the body of the function that starts at entry
// begins, or entry if that is not known.
func (f *File) SkipPrologue(entry Addr) Addr {
	u := f.unitAt(entry)
	if u == nil || u.die.Language() == langAssembly || u.tracksVariables() {
		return entry
	}
	group, rest := u.lines().Find(uint64(entry))
	if group == nil || Addr(group[0].Address) != entry || slices.ContainsFunc(group, endsPrologue) {
		return entry
	}
	end := f.endOfCode(u, entry)
	if n := slices.IndexFunc(rest, func(r line.Row) bool { return Addr(r.Address) >= end || r.End }); n >= 0 {
		rest = rest[:n]
	}
	if n := slices.IndexFunc(rest, endsPrologue); n >= 0 { // gcc marks no end.
		if rest = rest[n:]; rest[0].Line >= group[0].Line || rest[0].File != group[0].File {
			return Addr(rest[0].Address)
		}
	}
	if languageOf(u.die.Root()) == types.LangGo { // It marks the end of every prologue that there is.
		return entry
	}
	// The rows that set up a stack guard or the bounds of array parameters are at or before the opening brace.
	opening := group[0]
	inBody := func(r line.Row) bool {
		return r.Statement && (r.File != opening.File || cmp.Or(cmp.Compare(r.Line, opening.Line), cmp.Compare(r.Column, opening.Column)) > 0)
	}
	if slices.ContainsFunc(group, inBody) { // A function with no frame has no prologue.
		return entry
	}
	for _, test := range [...]func(line.Row) bool{inBody, func(r line.Row) bool { return r.Statement }} {
		if n := slices.IndexFunc(rest, test); n >= 0 {
			return Addr(rest[n].Address)
		}
	}
	return entry
}

func endsPrologue(r line.Row) bool { return r.Body }

// endOfCode returns the end of the run of a function's code that holds pc, or pc.
func (f *File) endOfCode(u *unit, pc Addr) Addr {
	if fn := u.functionAt(pc); fn != nil {
		for _, r := range fn.Ranges() {
			if r.Contains(pc) {
				return r.High
			}
		}
	}
	if s, ok := f.SymbolAt(pc); ok {
		return s.Address + Addr(s.Size)
	}
	return pc
}
