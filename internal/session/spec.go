package session

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/program"
)

// Spec says where a breakpoint goes, by exactly one of Names, FunctionRegex,
// Line, SourceRegex, Address, or OnThrow and OnCatch.
type Spec struct {
	// Names, beside SourceRegex, limit it to the lines of those functions.
	Names         []string
	FunctionRegex string
	Line          int
	// Column, beside Line, asks for the first code of the line from that column on.
	Column      int
	SourceRegex string
	// Address is a load address or, with one entry in Modules, an address in that file.
	Address uint64
	// BuildID, in hexadecimal, is that of the only build in which such an address holds.
	BuildID          string
	OnThrow, OnCatch bool

	// Files are searched for Line or SourceRegex; by default, the current source
	// file. With a name or regex they limit the functions to those defined there.
	Files []string
	// Modules limit the search to the modules of these names or paths.
	Modules []string
	// SkipPrologue and MoveToNearestCode are from the settings where nil.
	SkipPrologue, MoveToNearestCode *bool
}

// complete checks a spec, and fills in what depends on the moment.
func (s *Session) complete(ctx context.Context, spec Spec) (Spec, *regexp.Regexp, error) {
	ways := 0
	for _, given := range []bool{
		len(spec.Names) > 0 && spec.SourceRegex == "", spec.FunctionRegex != "", spec.Line != 0, spec.SourceRegex != "", spec.Address != 0, spec.OnThrow || spec.OnCatch,
	} {
		if given {
			ways++
		}
	}
	if ways != 1 || spec.Line < 0 || slices.Contains(spec.Names, "") {
		return spec, nil, errors.New("a breakpoint needs exactly one of a function name, a line, an address, a regular expression or an exception")
	}
	if spec.Column != 0 && spec.Line == 0 {
		return spec, nil, errors.New("a column needs a line")
	}
	if spec.SkipPrologue == nil {
		spec.SkipPrologue = new(s.settings.SkipPrologue)
	}
	if spec.MoveToNearestCode == nil {
		spec.MoveToNearestCode = new(s.settings.MoveToNearestCode)
	}
	if len(spec.Files) == 0 && (spec.Line != 0 || spec.SourceRegex != "") {
		position, err := s.DefaultPosition(ctx)
		if err != nil {
			return spec, nil, err
		}
		spec.Files = []string{position.File}
	}
	// An address in a module moves with that module.
	if m := s.program.ModuleAt(spec.Address); spec.Address != 0 && spec.Modules == nil && m != nil && !m.Synthetic {
		spec.Address, spec.Modules = spec.Address-m.Bias(), []string{m.Path}
	}
	pattern := spec.FunctionRegex + spec.SourceRegex
	if pattern == "" {
		return spec, nil, nil
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return spec, nil, fmt.Errorf("invalid regular expression '%s': %w", pattern, err)
	}
	return spec, re, nil
}

// DefaultPosition returns the line of the selected frame or, with none, that of main.
func (s *Session) DefaultPosition(ctx context.Context) (program.Position, error) {
	if frame, err := s.Frame(); err == nil && frame.Scope.Position.Line != 0 {
		return frame.Scope.Position, nil
	}
	main := s.program.Main()
	if main == nil {
		return program.Position{}, ErrNoProgram
	}
	for _, name := range []string{"main.main", "main"} {
		if symbol, ok := main.Symbol(name); ok {
			if line, ok := s.program.LineAt(symbol.Address); ok && line.Line != 0 {
				return line.Position, ctx.Err()
			}
		}
	}
	return program.Position{}, errors.New("there is no current source file, as main has no debug information; name a file, or build with -g")
}

// Sites finds where a breakpoint would go, in the modules that are loaded. It fails if that is nowhere.
func (s *Session) Sites(ctx context.Context, spec Spec) (sites []program.Site, err error) {
	if spec.Address != 0 {
		return []program.Site{s.siteAt(spec.Address)}, nil
	}
	b := &Breakpoint{lastLocation: -1}
	if b.Spec, b.pattern, err = s.complete(ctx, spec); err != nil {
		return nil, err
	}
	for _, m := range s.program.Modules() {
		found, err := s.sites(ctx, b, m)
		if err != nil {
			return nil, err
		}
		sites = append(sites, found...)
	}
	switch {
	case len(sites) > 0:
		return sites, nil
	case len(spec.Names) > 0:
		return nil, s.NoFunction(ctx, spec.Names[0])
	}
	return nil, fmt.Errorf("no code is from there in %s", strings.Join(b.Spec.Files, " or "))
}

// sites finds a breakpoint's addresses in one module.
func (s *Session) sites(ctx context.Context, b *Breakpoint, m *program.Module) (sites []program.Site, err error) {
	spec := &b.Spec
	if len(spec.Modules) > 0 && !slices.ContainsFunc(spec.Modules, func(name string) bool { return PathEndsIn(m.Path, name) }) {
		return nil, nil
	}
	add := func(found []program.Site, failure error) {
		sites, err = append(sites, found...), errors.Join(err, failure)
	}
	switch {
	case spec.Address != 0 && len(spec.Modules) > 0:
		// In another build the address may be inside an instruction, which a trap would corrupt.
		id := hex.EncodeToString(m.BuildID)
		if b.home == nil {
			b.home, spec.BuildID = m, cmp.Or(spec.BuildID, id)
		}
		if id != spec.BuildID || id == "" && b.home != m {
			s.warn("breakpoint %d is at an address in another build of %s, so it is not set", b.ID, m.Name)
			return nil, nil
		}
		return []program.Site{s.siteAt(spec.Address + m.Bias())}, nil
	case spec.Address != 0:
		return nil, nil // It needs no module; see resolve.
	case spec.Line != 0:
		for _, file := range spec.Files {
			add(s.lineSites(ctx, b, m, file))
		}
		return sites, err
	case spec.SourceRegex != "":
		for _, file := range spec.Files {
			for _, path := range m.FindSources(file) {
				add(s.sourceRegexSites(ctx, b, m, path))
			}
		}
		return sites, err
	case spec.FunctionRegex != "":
		add(m.RegexSites(ctx, b.pattern, *spec.SkipPrologue))
	case spec.OnThrow || spec.OnCatch:
		for name, wanted := range map[string]bool{"__cxa_throw": spec.OnThrow, "__cxa_rethrow": spec.OnThrow, "__cxa_begin_catch": spec.OnCatch} {
			if symbol, ok := m.Symbol(name); wanted && ok && symbol.Kind == program.SymbolCode {
				sites = append(sites, program.Site{Module: m, Address: symbol.Address, Function: name})
			}
		}
		slices.SortFunc(sites, func(a, b program.Site) int { return strings.Compare(b.Function, a.Function) })
	default:
		for _, name := range spec.Names {
			add(m.FunctionSites(ctx, name, *spec.SkipPrologue))
		}
	}
	return slices.DeleteFunc(sites, func(site program.Site) bool {
		return len(spec.Files) > 0 && !slices.ContainsFunc(spec.Files, func(file string) bool { return PathEndsIn(site.Position.File, file) })
	}), err
}

func (s *Session) lineSites(ctx context.Context, b *Breakpoint, m *program.Module, file string) ([]program.Site, error) {
	spec := &b.Spec
	if spec.Column == 0 {
		return m.LineSites(ctx, file, spec.Line, !*spec.MoveToNearestCode)
	}
	sites, err := m.ColumnSites(ctx, file, spec.Line, spec.Column)
	if len(sites) > 0 || err != nil {
		return sites, err
	}
	if sites, err = m.LineSites(ctx, file, spec.Line, !*spec.MoveToNearestCode); len(sites) > 0 && b.lastLocation == 0 && sites[0].Position.Line == spec.Line {
		s.warn("line %d has no code from column %d on, so breakpoint %d is at the start of the line", spec.Line, spec.Column, b.ID)
	}
	return sites, err
}

func (s *Session) sourceRegexSites(ctx context.Context, b *Breakpoint, m *program.Module, path string) (sites []program.Site, err error) {
	source, err := s.Source(path, m)
	if err != nil {
		return nil, err
	}
	for i := range source.Len() {
		if b.pattern.MatchString(source.Line(i + 1)) {
			found, err := m.LineSites(ctx, path, i+1, !*b.Spec.MoveToNearestCode)
			if err != nil {
				return nil, err
			}
			sites = append(sites, found...)
		}
	}
	return slices.DeleteFunc(sites, func(site program.Site) bool {
		return len(b.Spec.Names) > 0 && !slices.ContainsFunc(b.Spec.Names, func(name string) bool {
			return site.Function == name || strings.HasSuffix(site.Function, "::"+name)
		})
	}), nil
}

func (s *Session) siteAt(addr uint64) program.Site {
	scope := s.program.ScopesAt(addr)[0]
	return program.Site{Module: scope.Module, Address: addr, Function: scope.Name(), Position: scope.Position, Inlined: scope.Inlined}
}

// PathEndsIn reports whether tail is the last elements of path.
func PathEndsIn(path, tail string) bool {
	tail = filepath.Clean(tail)
	return path == tail || strings.HasSuffix(path, "/"+tail)
}

// ParseLocation reads FUNCTION, FILE:FUNCTION, MODULE`FUNCTION, LINE, FILE:LINE, FILE:LINE:COLUMN, 0xADDRESS or /SOURCE-REGEX/.
func ParseLocation(text string) Spec {
	text = strings.TrimSpace(text)
	if addr, err := strconv.ParseUint(strings.TrimPrefix(text, "*"), 0, 64); err == nil && strings.Contains(text, "0x") {
		return Spec{Address: addr}
	}
	if len(text) > 2 && text[0] == '/' && strings.HasSuffix(text, "/") {
		return Spec{SourceRegex: text[1 : len(text)-1]}
	}
	if line, err := strconv.Atoi(text); err == nil {
		return Spec{Line: line}
	}
	if at, ok := ParsePosition(text); ok {
		return Spec{Files: []string{at.File}, Line: at.Line, Column: at.Column}
	}
	if module, name, ok := strings.Cut(text, "`"); ok {
		return Spec{Modules: []string{module}, Names: []string{name}}
	}
	if file, name, ok := strings.Cut(text, ":"); ok && strings.Contains(file, ".") && !strings.HasPrefix(name, ":") {
		return Spec{Files: []string{file}, Names: []string{name}}
	}
	return Spec{Names: []string{text}}
}

// ParsePosition reads FILE:LINE or FILE:LINE:COLUMN. A colon may follow, as in a compiler's message.
func ParsePosition(text string) (at program.Position, ok bool) {
	at.File = strings.TrimSuffix(text, ":")
	for range 2 {
		colon := strings.LastIndexByte(at.File, ':')
		n, err := strconv.ParseUint(strings.TrimSpace(at.File[colon+1:]), 10, 31)
		if colon <= 0 || err != nil {
			break
		}
		at.File, at.Line, at.Column, ok = strings.TrimSpace(at.File[:colon]), int(n), at.Line, true
	}
	return at, ok
}
