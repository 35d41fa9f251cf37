package reader

import (
	"cmp"
	"context"
	"debug/dwarf"
	"maps"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/line"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
)

// A statement is a row of a line table that a breakpoint may go on.
type statement struct {
	unit *unit
	line.Row
	before []line.Row // in its sequence
}

// LineSites finds the code of a line, once for each function or inlined call
// that it is in. file is a path or its last elements. A line with no code moves
// to the next that has some, unless exact is set or that is far into the file's next function.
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
			sites = append(sites, f.lineSites(file, statements)...)
		} else if slices.ContainsFunc(statements, func(s statement) bool { return s.reaches(number) }) {
			moved = append(moved, f.lineSites(file, statements)...)
		}
	}
	if sites == nil {
		sites = moved
	}
	return sortSites(sites), nil
}

// owner returns the function or inlined call that the statement is part of, or nil.
func (s statement) owner() *block {
	inner := s.unit.blockAt(Addr(s.Address)).call()
	return cmp.Or(inner.owner(s.unit.position(s.Row)), inner)
}

// reaches reports whether an earlier line may belong to the statement's function. If not, it is in
// one that has no code here: a template with no instance, say, or an inline function that only a library uses.
func (s statement) reaches(number int) bool {
	const heading = 3 // lines above the name, for a template's parameters, attributes and the result type
	call := s.owner()
	if call == nil || !sameFile(call.function.Decl.File, s.unit.position(s.Row).File) || call.function.Decl.Line-heading <= number {
		return true
	}
	scope := s.unit.file.pathOf(call.function.entry)
	return scope != scope.outsideFunctions() || strings.HasPrefix(call.function.Name, "{closure")
}

// lineSites places the statements of one line. Optimizing gcc puts a statement at a
// function's name in its inlined calls and in parts split from it, but not in
// the function itself. So such a line stands for the function.
func (f *File) lineSites(file string, statements []statement) []debuginfo.Site {
	named := map[[2]int]bool{} // by line and column
	place := func(call *block) [2]int { return [2]int{call.function.Decl.Line, call.function.Decl.Column} }
	for _, s := range statements {
		if call := s.owner(); call != nil && place(call) == [2]int{int(s.Line), int(s.Column)} && s.unit.tracksVariables() {
			named[place(call)] = true
		}
	}
	if len(named) == 0 {
		return f.statementSites(statements)
	}
	path := statements[0].unit.position(statements[0].Row).File
	isNamed := func(e die.Entry) bool {
		return named[[2]int{int(e.Inherited(dwarf.AttrDeclLine).Uint()), int(e.Inherited(dwarf.AttrDeclColumn).Uint())}] && sameFile(f.declared(e).File, path)
	}
	finder := siteFinder{file: f, SiteQuery: debuginfo.SiteQuery{SkipPrologue: true}, taken: map[Addr]bool{}}
	for u := range f.unitsUsing(file) {
		full := u.die.Full()
		for _, offset := range slices.Concat(full.Outline().Functions, full.Outline().Inlined) {
			switch e := full.EntryAt(uint64(offset)); {
			case !isNamed(e) || len(f.codeRanges(e)) == 0:
			case e.Tag() == dwarf.TagSubprogram:
				finder.addFunction(f.function(e))
			default:
				finder.addInlined(e)
			}
		}
	}
	others := slices.DeleteFunc(statements, func(s statement) bool { return s.owner() != nil && named[place(s.owner())] })
	return append(finder.sites, f.statementSites(others)...)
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
		in := stretch{call: s.owner()}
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
	// Several statements may start at one address, and a stop there shows the last.
	if at, _ := f.LineAt(pc); at.File == site.Position.File && at.Line == site.Position.Line {
		site.Position = at.Position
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
