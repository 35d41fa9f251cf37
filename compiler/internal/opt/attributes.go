package opt

import "github.com/dbg/dbg/internal/ir"

// inferAttrs gives a function the attributes that its body shows, for its callers' sake.
func inferAttrs(f *function) bool {
	attrs := ir.ReadNone | ir.NoUnwind | ir.NoReturn | ir.NoCapture | ir.Returned
	if f.Sig.Variadic || f.Sig.Hidden() == 1 || passesAggregate(f.Sig) {
		attrs &^= ir.ReadNone | ir.NoCapture
	}
	dom := f.domTree()
	fromParam := make([]bool, f.NumValues())
	for _, p := range f.Params {
		fromParam[p.ID] = p.Type == ir.Ptr
	}
	for v := range instrs(dom.Order) {
		attrs &^= refutedBy(v)
		for _, s := range v.Block.Succs {
			if v.Op.IsTerminator() && dom.Rank(s) <= dom.Rank(v.Block) {
				attrs &^= ir.ReadOnly // dropping an unused call would hide a loop that never ends
			}
		}
		for _, a := range derivesFrom(v) {
			fromParam[v.ID] = fromParam[v.ID] || fromParam[a.ID]
		}
	}
	for v := range instrs(dom.Order) {
		for i, a := range v.Args {
			if fromParam[a.ID] && captures(v, i) {
				attrs &^= ir.NoCapture
			}
		}
	}
	if attrs.Has(ir.NoReturn) {
		attrs &^= ir.Returned
	}
	old := f.Sym.Attrs
	f.Sym.Attrs |= attrs
	return f.Sym.Attrs != old
}

// refutedBy returns the attributes that a function with the instruction v lacks.
func refutedBy(v *ir.Value) (refuted ir.Attrs) {
	inFrame := func(addr *ir.Value) bool {
		at := locate(addr, unknownSize)
		return !at.vague && at.object != nil && at.object.Op == ir.OpSlot
	}
	switch {
	case v.Op == ir.OpReturn:
		if len(v.Args) == 0 || v.Args[0].Op != ir.OpParam || v.Args[0].Index() != 0 {
			refuted = ir.Returned
		}
		return refuted | ir.NoReturn
	case v.Op == ir.OpResume:
		return ir.NoUnwind | ir.ReadNone
	case v.Op == ir.OpFail: // the user then sees memory, and must see the error
		return ir.ReadNone
	case (v.Op == ir.OpLoad || v.Op == ir.OpStore || v.Op == ir.OpMemset) && isPlain(v) && inFrame(v.Args[0]):
		return 0
	case v.Op.IsCall() && (v.Sig().Hidden() == 1 || passesAggregate(v.Sig()) || v.Attrs().Has(ir.NoReturn)):
		refuted = ir.ReadNone
	}
	return refuted | (ir.ReadNone|ir.NoUnwind)&^v.Attrs()
}
