package ir

// Link lets m inline functions from modules that were compiled and loaded before it.
// For the name of each External symbol, earlier returns the definition that it is
// bound to, or nil. The symbol takes on that definition's attributes, and becomes
// Available if the optimizer kept a copy of its body.
//
// What such a body refers to is declared in m by address, as its name may be private or
// may have been given a new meaning since. A body is left out unless all of those
// symbols have their Addr set.
func (m *Module) Link(earlier func(name string) *Symbol) {
	imported := map[*Symbol]*Symbol{}
	byAddress := func(s *Symbol) *Symbol {
		if imported[s] == nil {
			name := s.Name
			if m.Lookup(name) != nil {
				name = m.UniqueName(name)
			}
			t := m.Declare(name)
			t.Attrs, t.Addr, imported[s] = s.Attrs, s.Addr, t
		}
		return imported[s]
	}
	for _, s := range m.Symbols {
		if s.Linkage != External {
			continue
		}
		def := earlier(s.Name)
		if def == nil || s.Addr != 0 && s.Addr != def.Addr {
			continue
		}
		s.Attrs, imported[def] = def.Attrs, s
		if def.Inlinable == nil {
			continue
		}
		placed := true
		def.Inlinable.References(func(r *Symbol) { placed = placed && r.Addr != 0 })
		if placed {
			s.Linkage, s.Func = Available, def.Inlinable.cloneAs(s, byAddress)
		}
	}
}

// References calls visit for each mention of a symbol in the definition of s.
func (s *Symbol) References(visit func(*Symbol)) {
	if s.Func != nil {
		s.Func.References(visit)
	}
	if s.Data != nil {
		for _, r := range s.Data.Relocs {
			visit(r.Sym)
		}
	}
}

// RemoveUnused keeps what the user can name, and what that refers to.
func (m *Module) RemoveUnused() {
	used := map[*Symbol]bool{}
	var use func(*Symbol)
	use = func(s *Symbol) {
		if !used[s] {
			used[s] = true
			s.References(use)
		}
	}
	for _, s := range m.Symbols {
		if s.Linkage == Exported {
			use(s)
		}
	}
	m.RemoveSymbols(func(s *Symbol) bool { return !used[s] })
}
