package program

import "slices"

// Synthetic describes code and data that exist only in the process.
type Synthetic struct {
	Name    string
	Symbols []Symbol    // Name, Address, Size and Kind are used
	Unwind  []UnwindRow // Low, High, CFA, Registers and ReturnAddress are used
	Lines   []Line
}

// compiled is the contents of a synthetic module.
type compiled Synthetic

// AddSynthetic adds a module for compiled code. It covers the addresses of its symbols and rows.
func (p *Program) AddSynthetic(s Synthetic) *Module {
	s.Symbols = slices.Clone(s.Symbols)
	m := &Module{Path: s.Name, Name: s.Name, Synthetic: true, program: p, extent: noRange, compiled: new(compiled(s))}
	if main := p.Main(); main != nil {
		m.Machine = main.Machine
	}
	for i := range s.Symbols {
		s.Symbols[i].Module = m
		m.extent = m.extent.union(s.Symbols[i].extent())
	}
	for _, row := range s.Unwind {
		m.extent = m.extent.union(Range{row.Low, row.High})
	}
	p.modules = append(p.modules, m)
	return m
}

func (c *compiled) covers(addr uint64) bool {
	_, ok := c.symbolAt(addr)
	return ok || c.rowAt(addr) != nil
}

func first[T any](list []T, test func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, test); i >= 0 {
		return list[i], true
	}
	return found, false
}

func (c *compiled) symbolAt(addr uint64) (Symbol, bool) {
	return first(c.Symbols, func(s Symbol) bool { return s.extent().contains(addr) })
}

func (c *compiled) symbol(name string) (Symbol, bool) {
	return first(c.Symbols, func(s Symbol) bool { return s.Name == name })
}

func (c *compiled) lineAt(pc uint64) (Line, bool) {
	return first(c.Lines, func(l Line) bool { return l.contains(pc) })
}

func (c *compiled) rowAt(pc uint64) *UnwindRow {
	for i := range c.Unwind {
		if row := &c.Unwind[i]; row.Low <= pc && pc < row.High {
			return row
		}
	}
	return nil
}

// sites lists the functions whose demangled names pass a test.
func (c *compiled) sites(test func(name string) bool) (sites []Site) {
	for _, s := range c.Symbols {
		if name := Demangle(s.Name, false); s.Kind == SymbolCode && (test(name) || test(s.Name)) {
			line, _ := c.lineAt(s.Address)
			sites = append(sites, Site{Module: s.Module, Address: s.Address, Function: name, Position: line.Position})
		}
	}
	return sites
}
