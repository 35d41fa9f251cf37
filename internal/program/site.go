package program

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dbg/dbg/internal/debuginfo"
)

// A Site is an address for a breakpoint.
type Site struct {
	Module   *Module
	Address  uint64
	Function string // the qualified name of the function, or of the inlined one that was asked for
	Position Position
	Inlined  bool
	Indirect bool // Address is an IFUNC's resolver
	// Depth is the index, in ScopesAt(Address), of the scope that was asked for.
	// The inlined calls before it start at Address too, and have not been entered.
	Depth int
}

func (m *Module) sites(linked []debuginfo.Site, err error) ([]Site, error) {
	var sites []Site
	for _, s := range linked {
		sites = append(sites, Site{m, m.loaded(s.Address), s.Function, s.Position, s.Inlined, s.Indirect, s.Depth})
	}
	return sites, err
}

// FunctionSites finds the functions and inlined calls in a module that have a
// name: plain, qualified in part or whole, with template arguments or
// parameters, or mangled.
func (m *Module) FunctionSites(ctx context.Context, name string, skipPrologue bool) ([]Site, error) {
	if m.Synthetic {
		return m.compiled.sites(func(have string) bool { return have == name || strings.HasSuffix(have, "::"+name) }), nil
	}
	return m.sites(m.file.FunctionSites(ctx, debuginfo.SiteQuery{Name: name, SkipPrologue: skipPrologue, SymbolsOnly: !m.mayInline(name)}))
}

// mayInline reports whether a module is worth indexing for the inlined calls of a function.
func (m *Module) mayInline(name string) bool {
	main := m.program.Main()
	// The dynamic linker inlines private wrappers named malloc, free and so on, in a hundred places.
	if main != nil && m != main && m.Name == filepath.Base(main.Interpreter) {
		return false
	}
	// Even the strings of a distribution's library take milliseconds to inflate. If the executable
	// has the function and the library has no symbol for it, the user does not mean the library's.
	if m != main && main != nil && m.file.SearchCost() == debuginfo.Inflating &&
		len(main.file.SymbolsNamed(name)) > 0 && len(m.file.SymbolsNamed(name)) == 0 {
		return false
	}
	return m.concerns("", name)
}

// RegexSites finds the functions in a module whose qualified names match. In a
// library whose debug information is compressed and not yet indexed, it goes by symbols.
func (m *Module) RegexSites(ctx context.Context, re *regexp.Regexp, skipPrologue bool) ([]Site, error) {
	if m.Synthetic {
		return m.compiled.sites(re.MatchString), nil
	}
	bySymbol := m != m.program.Main() && m.file.SearchCost() == debuginfo.Inflating
	return m.sites(m.file.FunctionSites(ctx, debuginfo.SiteQuery{Regexp: re, SkipPrologue: skipPrologue, SymbolsOnly: bySymbol}))
}

// LineSites finds the code of a line, once for each function or inlined call.
// file is a path or its last elements. A line with no code moves to the next
// that has some, unless exact is set.
func (m *Module) LineSites(ctx context.Context, file string, line int, exact bool) ([]Site, error) {
	return m.sourceSites(file, func(recorded string) ([]debuginfo.Site, error) { return m.file.LineSites(ctx, recorded, line, exact) })
}

// ColumnSites finds, in each function or inlined call, the statement of a line that starts nearest at or after a column.
func (m *Module) ColumnSites(ctx context.Context, file string, line, column int) ([]Site, error) {
	return m.sourceSites(file, func(recorded string) ([]debuginfo.Site, error) {
		return m.file.ColumnSites(ctx, recorded, line, column)
	})
}

func (m *Module) sourceSites(file string, find func(recorded string) ([]debuginfo.Site, error)) ([]Site, error) {
	if m.Synthetic {
		return nil, nil
	}
	for _, recorded := range m.program.recordedPaths(file) {
		if sites, err := m.sites(find(recorded)); sites != nil || err != nil {
			return sites, err
		}
	}
	return nil, nil
}
