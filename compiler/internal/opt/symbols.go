package opt

import "github.com/dbg/dbg/internal/ir"

// dropAvailableBodies leaves the calls that were not inlined to the code already in the target.
func dropAvailableBodies(m *ir.Module) {
	for _, s := range m.Symbols {
		if s.Linkage == ir.Available {
			s.Linkage, s.Func, s.Data = ir.External, nil, nil
		}
	}
}

// calleesFirst orders the functions so that each follows those it refers to, cycles apart.
func (u *unit) calleesFirst() []*function {
	var order []*function
	seen := map[*ir.Symbol]bool{}
	var mention func(*ir.Symbol)
	visit := func(s *ir.Symbol) {
		if seen[s] {
			return
		}
		seen[s] = true
		s.References(mention)
		if f := u.funcs[s]; f != nil {
			order = append(order, f)
		}
	}
	mention = func(s *ir.Symbol) {
		if f := u.funcs[s]; f != nil {
			f.mentions++
		}
		visit(s)
	}
	for _, s := range u.module.Symbols {
		visit(s)
	}
	return order
}

// keepForLinking saves a copy of a small function for later modules to inline,
// before the late passes tie it to this target's features.
func (f *function) keepForLinking() {
	if f.inlinable && f.Sym.Linkage == ir.Exported && f.cost <= linkLimit {
		f.Sym.Inlinable = f.Clone()
	}
}
