package dwarf

import (
	"bytes"
	"context"
	"debug/dwarf"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/line"
	"github.com/dbg/dbg/dwarf/internal/names"
)

// compileUnits yields the units that may have code.
func (f *File) compileUnits() iter.Seq[*unit] {
	return func(yield func(*unit) bool) {
		if f.debug() == nil {
			return
		}
		defer f.flushWarnings()
		for u := range f.data.Units() {
			if !u.IsType() && u.Root().Tag() != dwarf.TagPartialUnit && !yield(f.unit(u)) {
				return
			}
		}
	}
}

// Sources lists, sorted, the paths of all the source files that the line tables name.
func (f *File) Sources() []string {
	seen := map[string]bool{}
	for u := range f.compileUnits() {
		for n := range u.lineProgram().FileCount() {
			seen[u.program.File(uint64(n))] = true
		}
	}
	delete(seen, "")
	return slices.Sorted(maps.Keys(seen))
}

// FindSources lists, sorted, the paths of the source files that are, or end in, file.
func (f *File) FindSources(file string) []string {
	seen := map[string]bool{}
	for u, numbers := range f.unitsUsing(file) {
		for _, n := range numbers {
			seen[u.program.File(uint64(n))] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// unitsUsing yields the units whose line tables name a file, with the numbers that they give it.
func (f *File) unitsUsing(file string) iter.Seq2[*unit, []uint32] {
	file = path.Clean(file)
	base := path.Base(file)
	return func(yield func(*unit, []uint32) bool) {
		if !f.mentionsSource(base) {
			return
		}
		for u := range f.compileUnits() {
			numbers := slices.DeleteFunc(u.lineProgram().Named(base), func(n uint32) bool { return !sameSource(u.program.File(uint64(n)), file) })
			if len(numbers) > 0 && !yield(u, numbers) {
				return
			}
		}
	}
}

// sameSource compares whole elements. A recorded path may be relative, and so shorter than the user's.
func sameSource(recorded, asked string) bool {
	for strings.HasPrefix(asked, "../") {
		asked = asked[len("../"):]
	}
	return recorded == asked || strings.HasSuffix(recorded, "/"+asked) ||
		!path.IsAbs(recorded) && path.IsAbs(asked) && strings.HasSuffix(asked, "/"+strings.TrimLeft(recorded, "./"))
}

// mentionsSource spares inflating the units of a library that has no such file.
// DWARF 5 keeps the names of files in a small section of their own.
func (f *File) mentionsSource(base string) bool {
	if f.debug() == nil {
		return false
	}
	if f.SearchCost() != Inflating || f.data.LineStr == nil {
		return true
	}
	return bytes.Contains(f.data.LineStr.All(), []byte(base+"\x00")) || f.hasString(base+"\x00")
}

// A statement is a row of a line table that a breakpoint may go on.
type statement struct {
	unit *unit
	line.Row
}

// LineSites finds the code of a line, once for each function or inlined call
// that it is in. file is a path or its last elements. A line with no code moves
// to the next that has some, unless exact is set.
func (f *File) LineSites(ctx context.Context, file string, number int, exact bool) ([]Site, error) {
	nearest := map[string][]statement{} // by path, since files of one name have their own lines
	for u, numbers := range f.unitsUsing(file) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for _, sequence := range u.lines() {
			end := sequence[len(sequence)-1].Address
			for _, row := range sequence {
				if !row.Statement || row.Address == end || int(row.Line) < number || exact && int(row.Line) != number || !slices.Contains(numbers, row.File) {
					continue
				}
				name := u.program.File(uint64(row.File))
				if known := nearest[name]; known == nil || row.Line < known[0].Line {
					nearest[name] = []statement{{u, row}}
				} else if row.Line == known[0].Line {
					nearest[name] = append(known, statement{u, row})
				}
			}
		}
	}
	var sites, moved []Site
	for _, statements := range nearest {
		if int(statements[0].Line) == number {
			sites = append(sites, f.statementSites(statements)...)
		} else {
			moved = append(moved, f.statementSites(statements)...)
		}
	}
	if sites == nil {
		sites = moved
	}
	return sortSites(sites), nil
}

// statementSites takes the first of a line's statements in each function or
// inlined call. Where gcc has copied that statement, it takes the copies too.
func (f *File) statementSites(statements []statement) (sites []Site) {
	type owner struct {
		call   *block
		symbol Addr // where there is no block
	}
	first := map[owner]statement{}
	for _, s := range statements {
		pc := Addr(s.Address)
		if f.unitAt(pc) != s.unit { // The linker kept another unit's copy of the function.
			continue
		}
		site := Site{Address: pc, Position: s.unit.position(s.Row)}
		inner := s.unit.blockAt(pc).call()
		o := owner{call: inner}
		if call := inner.owner(site.Position); call != nil {
			o.call = call
		}
		start := Addr(0)
		if o.call != nil {
			site.Function, site.Inlined, start = o.call.function.QualifiedName, o.call.parent != nil, o.call.physical().root.start
		} else if symbol, ok := f.SymbolAt(pc); ok {
			site.Function, o.symbol, start = names.Demangle(symbol.Name, false), symbol.Address, symbol.Address
		}
		if earlier, seen := first[o]; !seen {
			first[o] = s
		} else if !s.unit.tracksVariables() || s.Column != earlier.Column || s.Column == 0 || earlier.Address == uint64(start) {
			continue
		}
		for call := inner; call != o.call; call = call.parent.call() {
			site.Depth++
		}
		if body := f.SkipPrologue(pc); pc == start && body != pc && !site.Inlined {
			at, _ := f.LineAt(body)
			site.Address, site.Position = body, at.Position
		}
		sites = append(sites, site)
	}
	return sites
}
