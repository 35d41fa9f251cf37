package expr

import (
	"iter"
	"slices"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/ir"
)

// A use is an operand that is an address within some object.
type use struct {
	instr   *ir.Value
	operand int
	offset  int64
	known   bool // offset is the whole distance from the object's start
}

// uses yields the operands in m that are offsets from a value that isBase
// accepts, other than those of the additions that compute such offsets.
func uses(m *ir.Module, isBase func(*ir.Value) bool) iter.Seq[use] {
	return func(yield func(use) bool) {
		for _, f := range m.Funcs() {
			for _, b := range f.Blocks {
				for _, v := range b.Instrs {
					for i, a := range v.Args {
						u := use{instr: v, operand: i, known: true}
						for ; a.Op == ir.OpAdd && !isBase(a); a = a.Args[0] {
							if u.known = u.known && a.Args[1].IsConst(); u.known {
								u.offset += a.Args[1].Int()
							}
						}
						if isBase(a) && (v.Op != ir.OpAdd || i != 0) && !yield(u) {
							return
						}
					}
				}
			}
		}
	}
}

func addressOf(s *ir.Symbol) func(*ir.Value) bool {
	return func(v *ir.Value) bool { return v.Op == ir.OpAddr && v.Sym() == s }
}

// access says whether u loads or stores through its address, and if the size is known, how many bytes.
func (u use) access() (loads, stores bool, size int64) {
	switch v := u.instr; {
	case v.Op == ir.OpLoad:
		return true, false, int64(v.Type.Size())
	case v.Op == ir.OpStore && u.operand == 0:
		return false, true, int64(v.Args[1].Type.Size())
	case v.Op >= ir.OpMemcpy && v.Op <= ir.OpMemset && u.operand < 2:
		if v.Args[2].IsConst() {
			size = v.Args[2].Int()
		}
		return u.operand == 1, u.operand == 0, size
	}
	return false, false, 0
}

// storesResult reports whether u stores its address through the parameter of m's entry.
func (u use) storesResult(m *ir.Module) bool {
	return u.instr.Op == ir.OpStore && u.operand == 1 && u.instr.Args[0] == m.Lookup(plugin.EntryName).Func.Params[0]
}

// isRetained reports whether the address of s may be kept beyond the run of m.
// If harmless is not nil, the uses that it accepts do not count.
func isRetained(m *ir.Module, s *ir.Symbol, harmless func(use) bool) bool {
	for _, other := range m.Symbols {
		if other.Data != nil && slices.ContainsFunc(other.Data.Relocs, func(r ir.Reloc) bool { return r.Sym == s }) {
			return true
		}
	}
	for u := range uses(m, addressOf(s)) {
		switch loads, stores, _ := u.access(); {
		case loads, stores, u.instr.Op == ir.OpCmp, harmless != nil && harmless(u):
		case u.instr.Op.IsCall() && (u.operand == 0 || u.instr.Attrs()&(ir.NoCapture|ir.Returned) == ir.NoCapture):
		default:
			return true
		}
	}
	return false
}

// forwardParam makes the entry function use its parameter directly where it
// kept that in a slot, so that storing the result is seen to change nothing else.
func forwardParam(entry *ir.Func) {
	param := entry.Params[0]
	i := slices.IndexFunc(entry.Entry().Instrs, func(v *ir.Value) bool {
		return v.Op == ir.OpStore && v.Args[0].Op == ir.OpSlot && v.Args[1] == param
	})
	if i < 0 {
		return
	}
	spill := entry.Entry().Instrs[i]
	for _, b := range entry.Blocks {
		for _, v := range b.Instrs {
			if v.Op == ir.OpLoad && v.Args[0] == spill.Args[0] {
				v.ReplaceWith(param)
			}
		}
	}
	spill.Remove()
	entry.Sweep()
}
