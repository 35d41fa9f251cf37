package command

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/dbg/dbg/internal/program"
)

type matchList struct {
	Matches []match `json:"matches"`
	counted bool
}

type match struct {
	Address     address `json:"address"`
	FileAddress address `json:"file_address"`
	Section     string  `json:"section,omitempty"`
	place
	Variables     []string `json:"variables,omitempty"`
	path          string
	sectionOffset uint64
}

func matchAt(m *program.Module, addr uint64, pl place) match {
	found := match{Address: address(addr), FileAddress: address(addr - m.Bias()), place: pl, path: m.Path}
	if s, ok := m.SectionAt(addr); ok {
		found.Section, found.sectionOffset = s.Name, addr-s.Low
	}
	found.Module = m.Name
	return found
}

func lookUp(c *call) (result, error) {
	by, err := c.exactlyOne("address", "name", "function", "symbol", "line", "type")
	if err != nil {
		return nil, err
	}
	modules, err := c.modules(c.Words)
	switch {
	case err != nil:
		return nil, err
	case by == "type":
		return c.forward("type lookup " + c.Text(by))
	case by == "address":
		return c.lookUpAddress()
	}
	list := &matchList{counted: true}
	if by != "symbol" {
		list.Matches, err = c.lookUpCode(modules, by)
	}
	if err == nil && (by == "symbol" || by == "name" && len(list.Matches) == 0) {
		list.Matches, err = c.lookUpSymbols(modules, c.Text(by))
	}
	switch {
	case err != nil:
		return nil, err
	case len(list.Matches) > 0:
		return list, nil
	case by == "line":
		return nil, fmt.Errorf("no code is from line %s of '%s'", c.Text("line"), c.Text("file"))
	case by == "symbol" || c.Has("regex"):
		return nil, fmt.Errorf("nothing matches '%s'", c.Text(by))
	}
	return nil, c.session.NoFunction(c.ctx, c.Text(by))
}

func (c *call) lookUpAddress() (result, error) {
	addr, err := c.address(c.Text("address"))
	if err != nil {
		return nil, err
	}
	prog := c.session.Program()
	m := prog.ModuleAt(addr)
	if m == nil {
		return nil, fmt.Errorf("no module holds the address %#x", addr)
	}
	found := matchAt(m, addr, placeOf(prog, addr))
	if c.Has("verbose") {
		for _, v := range prog.ScopesAt(addr)[0].Variables() {
			found.Variables = append(found.Variables, declaration(v.Type(), v.Name))
		}
	}
	return &matchList{Matches: []match{found}}, nil
}

func (c *call) lookUpCode(modules []*program.Module, by string) (matches []match, err error) {
	var re *regexp.Regexp
	if c.Has("regex") {
		if re, err = compileRegexp(c.Text(by)); err != nil {
			return nil, err
		}
	}
	for _, m := range modules {
		var sites []program.Site
		switch {
		case by == "line":
			sites, err = m.LineSites(c.ctx, c.Text("file"), c.Int("line", 0), false)
		case re != nil:
			sites, err = m.RegexSites(c.ctx, re, false)
		default:
			sites, err = m.FunctionSites(c.ctx, c.Text(by), false)
		}
		if err != nil {
			return nil, err
		}
		for _, site := range sites {
			matches = append(matches, matchAt(m, site.Address, placeOfSite(c.session.Program(), site)))
		}
	}
	return matches, nil
}

func (c *call) lookUpSymbols(modules []*program.Module, pattern string) ([]match, error) {
	if !c.Has("regex") {
		pattern = "^" + regexp.QuoteMeta(pattern) + `($|\()`
	}
	re, err := compileRegexp(pattern)
	if err != nil {
		return nil, err
	}
	var matches []match
	for _, s := range c.session.Program().MatchSymbols(re) {
		if slices.Contains(modules, s.Module) && s.Kind != program.SymbolStub {
			matches = append(matches, matchAt(s.Module, s.Address, place{Function: program.Demangle(s.Name, true)}))
		}
	}
	return matches, nil
}

func (l *matchList) print(p *printer) {
	for i, m := range l.Matches {
		if l.counted && (i == 0 || l.Matches[i-1].path != m.path) {
			n := 1
			for i+n < len(l.Matches) && l.Matches[i+n].path == m.path {
				n++
			}
			p.name(fmt.Sprintf("%d %s found in %s:", n, either(n == 1, "match", "matches"), m.path))
			p.endLine()
		}
		p.name(fmt.Sprintf("      Address: %s[0x%016x]", m.Module, m.FileAddress))
		if m.Section != "" {
			p.name(fmt.Sprintf(" (%s%s + %d)", m.Module, m.Section, m.sectionOffset))
		}
		p.text("\n      Summary: ")
		m.place.print(p)
		p.endLine()
		for _, v := range m.Variables {
			p.name("     Variable: " + v)
			p.endLine()
		}
	}
}
