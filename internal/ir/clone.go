package ir

import "slices"

// CopyBody appends to f a copy of src's blocks, entry first, and returns the new ones.
// In them args stand for src's parameters, and sym, if not nil, translates symbols.
func (f *Func) CopyBody(src *Func, args []*Value, sym func(*Symbol) *Symbol) []*Block {
	if sym == nil {
		sym = func(s *Symbol) *Symbol { return s }
	}
	values, blocks := make([]*Value, src.numValues), make([]*Block, src.numBlocks)
	for i, p := range src.Params {
		values[p.ID] = args[i]
	}
	for _, s := range src.Slots {
		values[s.ID] = f.NewSlot(s.SlotSize(), int(s.Align))
	}
	first := len(f.Blocks)
	for _, b := range src.Blocks {
		c := f.NewBlock()
		blocks[b.ID] = c
		for _, v := range b.Instrs {
			w := f.CopyValue(v)
			w.Block, values[v.ID], c.Instrs = c, w, append(c.Instrs, w)
			if v.Op == OpLandingPad {
				w.Aux = v.Clauses().translate(sym)
			}
		}
	}
	for _, b := range src.Blocks {
		c := blocks[b.ID]
		for _, p := range b.Preds {
			c.Preds = append(c.Preds, blocks[p.ID])
		}
		for _, s := range b.Succs {
			c.Succs = append(c.Succs, blocks[s.ID])
		}
		for _, v := range c.Instrs {
			for i, a := range v.Args {
				switch {
				case values[a.ID] != nil:
				case a.Op == OpAddr:
					values[a.ID] = f.Addr(sym(a.Sym()))
				default:
					values[a.ID] = f.Const(a.Type, a.Bits)
				}
				v.Args[i] = values[a.ID]
			}
		}
	}
	return slices.Clone(f.Blocks[first:])
}

func (c *Clauses) translate(sym func(*Symbol) *Symbol) *Clauses {
	c = &Clauses{Catch: slices.Clone(c.Catch), Cleanup: c.Cleanup}
	for i, s := range c.Catch {
		if s != nil {
			c.Catch[i] = sym(s)
		}
	}
	return c
}

// Clone returns a copy of f, with dense IDs, that refers to the same symbols.
func (f *Func) Clone() *Func { return f.cloneAs(f.Sym, nil) }

func (f *Func) cloneAs(s *Symbol, sym func(*Symbol) *Symbol) *Func {
	c := newFunc(s, f.Sig)
	c.CopyBody(f, c.Params, sym)
	return c
}

// Clone returns a copy of m that shares only signatures and the bytes of data.
func (m *Module) Clone() *Module {
	c := new(Module)
	for _, s := range m.Symbols {
		t := c.Declare(s.Name)
		t.Linkage, t.Attrs, t.Addr = s.Linkage, s.Attrs, s.Addr
	}
	sym := func(s *Symbol) *Symbol { return c.Lookup(s.Name) }
	for i, s := range m.Symbols {
		t := c.Symbols[i]
		if s.Func != nil {
			t.Func = s.Func.cloneAs(t, sym)
		}
		if s.Data != nil {
			data := *s.Data
			data.Relocs = slices.Clone(data.Relocs)
			for i := range data.Relocs {
				data.Relocs[i].Sym = sym(data.Relocs[i].Sym)
			}
			t.Data = &data
		}
	}
	return c
}

// References calls visit for each mention of a symbol in f.
func (f *Func) References(visit func(*Symbol)) {
	for _, b := range f.Blocks {
		for _, v := range b.Instrs {
			for _, a := range v.Args {
				if a.Op == OpAddr {
					visit(a.Sym())
				}
			}
			if v.Op != OpLandingPad {
				continue
			}
			for _, s := range v.Clauses().Catch {
				if s != nil {
					visit(s)
				}
			}
		}
	}
}
