package reader

import (
	"bytes"
	"cmp"
	"context"
	"debug/dwarf"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/line"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
)

// compileUnits yields the units that may have code.
func (f *File) compileUnits() iter.Seq[*unit] {
	return func(yield func(*unit) bool) {
		if f.debug() == nil {
			return
		}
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

// sameFile compares recorded paths. After link-time optimization one may be relative, and the other whole.
func sameFile(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	return a == b || b != "" && !path.IsAbs(b) && strings.HasSuffix(a, b) && a[len(a)-len(b)-1] == '/'
}

// mentionsSource spares inflating the units of a library that has no such file.
// DWARF 5 keeps the names of files in a small section of their own.
func (f *File) mentionsSource(base string) bool {
	if f.debug() == nil {
		return false
	}
	if f.SearchCost() != debuginfo.Inflating || f.data.LineStr == nil {
		return true
	}
	return bytes.Contains(f.data.LineStr.All(), []byte(base+"\x00")) || f.hasString(base+"\x00")
}

// A statement is a row of a line table that a breakpoint may go on.
type statement struct {
	unit *unit
	line.Row
	before []line.Row // in its sequence
}

// LineSites finds the code of a line, once for each function or inlined call
// that it is in. file is a path or its last elements. A line with no code moves
// to the next that has some, unless exact is set.
func (f *File) LineSites(ctx context.Context, file string, number int, exact bool) ([]debuginfo.Site, error) {
	nearest := map[string][]statement{} // by path, since files of one name have their own lines
	err := f.eachStatement(ctx, file, func(s statement) {
		if int(s.Line) < number || exact && int(s.Line) != number {
			return
		}
		name := s.unit.program.File(uint64(s.File))
		if known := nearest[name]; known == nil || s.Line < known[0].Line {
			nearest[name] = []statement{s}
		} else if s.Line == known[0].Line {
			nearest[name] = append(known, s)
		}
	})
	if err != nil {
		return nil, err
	}
	var sites, moved []debuginfo.Site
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

// ColumnSites finds, in each function or inlined call, the statement of a line that starts nearest at or after a column.
func (f *File) ColumnSites(ctx context.Context, file string, number, column int) ([]debuginfo.Site, error) {
	var found []statement
	err := f.eachStatement(ctx, file, func(s statement) {
		if int(s.Line) == number && int(s.Column) >= column {
			found = append(found, s)
		}
	})
	slices.SortStableFunc(found, func(a, b statement) int { return cmp.Compare(a.Column, b.Column) })
	return sortSites(f.statementSites(found)), err
}

// eachStatement visits the statements of the source files that are, or end in, file.
func (f *File) eachStatement(ctx context.Context, file string, visit func(statement)) error {
	for u, numbers := range f.unitsUsing(file) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, sequence := range u.lines() {
			end := sequence[len(sequence)-1].Address
			for i, row := range sequence {
				if row.Statement && row.Address != end && slices.Contains(numbers, row.File) {
					visit(statement{u, row, sequence[:i]})
				}
			}
		}
	}
	return nil
}

// SourceMD5 returns the checksum that a source file had when it was compiled, if a line table records it.
func (f *File) SourceMD5(recorded string) (sum [16]byte, ok bool) {
	for u, numbers := range f.unitsUsing(recorded) {
		for _, n := range numbers {
			if u.program.File(uint64(n)) == recorded {
				return u.program.MD5(n)
			}
		}
	}
	return sum, false
}

// A stretch is the statements of one line in one function or inlined call.
type stretch struct {
	call   *block
	symbol debuginfo.Symbol // where there is no block
}

func (f *File) statementSites(statements []statement) (sites []debuginfo.Site) {
	stretches := map[stretch][]statement{}
	for _, s := range statements {
		pc := Addr(s.Address)
		if f.unitAt(pc) != s.unit { // The linker kept another unit's copy of the function.
			continue
		}
		inner := s.unit.blockAt(pc).call()
		in := stretch{call: cmp.Or(inner.owner(s.unit.position(s.Row)), inner)}
		if in.call == nil {
			in.symbol, _ = f.SymbolAt(pc)
		}
		stretches[in] = append(stretches[in], s)
	}
	// gcc puts the functions that run static constructors on the file's last line.
	written := func(in stretch) bool {
		return in.call == nil || !strings.HasPrefix(in.call.function.Name, "_GLOBAL__") && !strings.HasPrefix(in.call.function.Name, "__static_initialization")
	}
	anyWritten := slices.ContainsFunc(slices.Collect(maps.Keys(stretches)), written)
	for in, all := range stretches {
		if anyWritten && !written(in) {
			continue
		}
		for _, s := range in.starts(all) {
			sites = append(sites, in.site(s))
		}
	}
	return sites
}

// starts picks the statements at which the line begins. That is the first, and
// any copies that gcc made of it. They are told from the line's other
// statements by column, which fails for those from one macro: then there is only the first.
func (in stretch) starts(all []statement) []statement {
	if in.call == nil || !all[0].unit.tracksVariables() || all[0].Column == 0 {
		return all[:1]
	}
	leftmost := slices.MinFunc(all, func(a, b statement) int { return cmp.Compare(a.Column, b.Column) })
	copies := slices.DeleteFunc(all, func(s statement) bool { return s.Column != leftmost.Column })
	if !slices.ContainsFunc(copies, in.repeats) {
		return copies
	}
	if n := slices.IndexFunc(copies, func(s statement) bool { return Addr(s.Address) >= in.call.physical().root.start }); n >= 0 {
		return copies[n : n+1] // not one in the function's cold part, which comes earlier
	}
	return copies[:1]
}

// repeats reports whether the function's statement before s is at the same position.
func (in stretch) repeats(s statement) bool {
	const lookBack = 256
	for _, row := range slices.Backward(s.before[max(0, len(s.before)-lookBack):]) {
		if row.Statement && row.File == s.File && int(row.Line) >= in.call.function.Decl.Line {
			return row.Line == s.Line && row.Column == s.Column
		}
	}
	return false
}

func (in stretch) site(s statement) debuginfo.Site {
	f, pc := s.unit.file, Addr(s.Address)
	site := debuginfo.Site{Address: pc, Position: s.unit.position(s.Row), Function: names.Demangle(in.symbol.Name, false)}
	start := in.symbol.Address
	if in.call != nil {
		site.Function, site.Inlined, start = in.call.function.QualifiedName, in.call.parent != nil, in.call.start
		for call := s.unit.blockAt(pc).call(); call != in.call; call = call.parent.call() {
			site.Depth++
		}
	}
	if pc != start || site.Inlined {
		return site
	}
	if body := f.SkipPrologue(start); body != pc {
		at, _ := f.LineAt(body)
		site.Address, site.Position = body, at.Position
	}
	return site
}
