package reader

import (
	"cmp"
	"context"
	"debug/dwarf"
	"iter"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/index"
	"github.com/dbg/dbg/dwarf/internal/line"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
)

type siteFinder struct {
	file *File
	debuginfo.SiteQuery
	sites []debuginfo.Site
	taken map[Addr]bool // entries of functions
}

// FunctionSites finds the starts of functions and of their inlined calls, in address order.
func (f *File) FunctionSites(ctx context.Context, q debuginfo.SiteQuery) ([]debuginfo.Site, error) {
	s := siteFinder{file: f, SiteQuery: q, taken: map[Addr]bool{}}
	if !q.SymbolsOnly {
		x, err := f.indexFor(ctx, q)
		if err == nil {
			err = s.addDescribed(ctx, x)
		}
		if err != nil {
			return nil, err
		}
	}
	for symbol := range s.symbols() {
		if symbol.Kind == debuginfo.SymbolCode || symbol.Kind == debuginfo.SymbolIndirect {
			s.addEntry(symbol.Address, names.Demangle(symbol.Name, false), symbol.Kind == debuginfo.SymbolIndirect)
		}
	}
	return sortSites(s.sites), nil
}

// indexFor returns an index that is enough for a query, which .debug_names may keep small.
func (f *File) indexFor(ctx context.Context, q debuginfo.SiteQuery) (*index.Index, error) {
	if f.index == nil && q.Regexp == nil && f.debug() != nil {
		if x := index.ForFunction(f.data, parsePattern(q.Name).name); x != nil {
			return x, nil
		}
	}
	return f.indexed(ctx)
}

func sortSites(sites []debuginfo.Site) []debuginfo.Site {
	slices.SortStableFunc(sites, func(a, b debuginfo.Site) int { return cmp.Compare(a.Address, b.Address) })
	return slices.CompactFunc(sites, func(a, b debuginfo.Site) bool { return a.Address == b.Address })
}

func (s *siteFinder) symbols() iter.Seq[debuginfo.Symbol] {
	if s.Regexp == nil {
		return slices.Values(s.file.SymbolsNamed(s.Name))
	}
	return func(yield func(debuginfo.Symbol) bool) {
		for symbol := range s.file.Symbols("") {
			isCode := symbol.Kind == debuginfo.SymbolCode || symbol.Kind == debuginfo.SymbolIndirect
			if isCode && !s.taken[symbol.Address] && !isFragment(symbol.Name) && s.Regexp.MatchString(names.Demangle(symbol.Name, false)) && !yield(symbol) {
				return
			}
		}
	}
}

func (s *siteFinder) addDescribed(ctx context.Context, x *index.Index) error {
	const kinds = index.Function | index.Abstract
	f, p := s.file, parsePattern(s.Name)
	candidates, test := x.Find(p.name, kinds, p.scope, true), func(e die.Entry) bool { return f.matchesFunction(p, e) }
	if s.Regexp != nil {
		candidates, test = x.All(kinds), func(e die.Entry) bool { return s.Regexp.MatchString(f.pathOf(e).qualify(e.Name())) }
	}
	verdicts := map[die.Entry]bool{}
	matches := func(e die.Entry) bool {
		verdict, ok := verdicts[e]
		if !ok {
			verdict = test(e)
			verdicts[e] = verdict
		}
		return verdict
	}
	scanned := map[*die.Unit]bool{}
	for m := range candidates {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		switch {
		case m.Kind == index.Function:
			if len(f.codeRanges(m.Entry)) > 0 && test(m.Entry) {
				s.addFunction(f.function(m.Entry))
			}
		case !scanned[m.Unit] && test(m.Entry):
			scanned[m.Unit] = true
			for _, offset := range m.Unit.Outline().Inlined {
				if call := m.Unit.EntryAt(uint64(offset)); matches(call.Origin()) {
					s.addInlined(call)
				}
			}
		}
	}
	return nil
}

func (s *siteFinder) addFunction(fn *Function) {
	if entry, _ := fn.Entry(); !isFragment(fn.cloneSymbol(entry)) {
		s.addEntry(entry, fn.QualifiedName, false)
	}
}

func (s *siteFinder) addEntry(entry Addr, name string, indirect bool) {
	if s.taken[entry] {
		return
	}
	s.taken[entry] = true
	site := debuginfo.Site{Address: entry, Function: name, Indirect: indirect}
	if !indirect {
		if s.SkipPrologue {
			site.Address = s.file.SkipPrologue(entry)
		}
		line, _ := s.file.LineAt(site.Address)
		site.Position = line.Position
		if scopes := s.file.ScopesAt(site.Address); len(scopes) > 0 {
			site.Depth = len(scopes) - 1
			site.Position = scopes[site.Depth].Position
		}
	}
	s.sites = append(s.sites, site)
}

func (s *siteFinder) addInlined(call die.Entry) {
	f := s.file
	ranges := f.codeRanges(call)
	if len(ranges) == 0 {
		return
	}
	// A part that gcc split from a function and inlined back is called from the function's own name.
	if line, column := call.Attr(dwarf.AttrCallLine), call.Attr(dwarf.AttrCallColumn); column.Valid() &&
		line.Uint() == call.Inherited(dwarf.AttrDeclLine).Uint() && column.Uint() == call.Inherited(dwarf.AttrDeclColumn).Uint() &&
		f.position(call, dwarf.AttrCallFile, dwarf.AttrCallLine, dwarf.AttrCallColumn) == f.declared(call) {
		return
	}
	for _, r := range ranges {
		for _, scope := range f.ScopesAt(r.Low) {
			if scope.call.entry == call {
				s.addCopies(scope.call)
				return
			}
		}
	}
}

// addCopies adds the entry of an inlined call, and those of the copies that
// unrolling or peeling made. gcc describes them all as one call, but marks each
// with a statement at the function's name.
func (s *siteFinder) addCopies(call *block) {
	u, decl := s.file.unit(call.entry.Unit), call.function.Decl
	entries := []Addr{call.start}
	if u.tracksVariables() {
		for _, r := range call.ranges {
			group, rest := u.lines().Find(uint64(r.Low))
			for _, rows := range [...][]line.Row{group, rest} {
				for _, row := range rows {
					if Addr(row.Address) >= r.High {
						break
					}
					if row.Statement && int(row.Line) == decl.Line && int(row.Column) == decl.Column && sameFile(u.position(row).File, decl.File) {
						entries = append(entries, Addr(row.Address))
					}
				}
			}
		}
	}
	for _, pc := range entries {
		scopes := s.file.ScopesAt(pc)
		depth := slices.IndexFunc(scopes, func(scope *Scope) bool { return scope.call == call })
		// A mark inside a nested call of the same function is that call's.
		nested := pc != call.start && depth > 0 && slices.ContainsFunc(scopes[:depth], func(scope *Scope) bool { return scope.Function.Decl == decl })
		if depth >= 0 && !nested {
			s.sites = append(s.sites, debuginfo.Site{Address: pc, Function: call.function.QualifiedName, Position: scopes[depth].Position, Inlined: true, Depth: depth})
		}
	}
}
