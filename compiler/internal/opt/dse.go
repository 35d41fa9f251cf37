package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// maxOverwritten bounds the locations that are tracked in a block.
const maxOverwritten = 32

// removeDeadStores drops writes that nothing can see: those to a slot that is never
// read, and those that their block overwrites or, for a slot, outlives.
func removeDeadStores(f *function) (changed bool) {
	if !anyInstr(f.Func, isPlainWrite) {
		return false
	}
	a, unread := f.aliasing(), unreadSlots(f)
	var overwritten []location
	for _, b := range f.Blocks {
		overwritten = overwritten[:0]
		if op := b.Term().Op; op == ir.OpReturn || op == ir.OpFail {
			for _, s := range f.Slots[:min(len(f.Slots), maxOverwritten)] {
				overwritten = append(overwritten, locate(s, s.SlotSize()))
			}
		}
		for _, v := range slices.Backward(b.Instrs) {
			if isPlainWrite(v) {
				at := written(v)
				if !at.vague && unread[at.object] || slices.ContainsFunc(overwritten, func(o location) bool { return o.covers(at) }) {
					v.Remove()
					changed = true
					continue
				}
				if len(overwritten) < maxOverwritten {
					overwritten = append(overwritten, at)
				}
			}
			unwinds := v.Op.IsCall() && !v.Attrs().Has(ir.NoUnwind)
			overwritten = slices.DeleteFunc(overwritten, func(o location) bool {
				return unwinds && o.base.Op != ir.OpSlot || a.mayRead(v, o)
			})
		}
	}
	if changed {
		f.Sweep()
	}
	return changed
}

func isPlainWrite(v *ir.Value) bool {
	return (v.Op == ir.OpStore || isBlockOp(v) || v.Op == ir.OpMemmove) && isPlain(v)
}

// written returns what a store or block operation writes.
func written(v *ir.Value) location {
	if v.Op == ir.OpStore {
		return accessOf(v)
	}
	return locate(v.Args[0], blockSize(v))
}

// unreadSlots returns the private slots whose address is only ever written to.
func unreadSlots(f *function) map[*ir.Value]bool {
	unread := map[*ir.Value]bool{}
	for _, s := range f.Slots {
		if f.aliasing().isPrivate(locate(s, 0)) {
			unread[s] = true
		}
	}
	for v := range instrs(f.Blocks) {
		if len(unread) == 0 {
			break
		}
		for i, arg := range v.Args {
			if arg.Type != ir.Ptr || v.Op.IsArithmetic() || i == 0 && isPlainWrite(v) {
				continue
			}
			if at := locate(arg, unknownSize); at.vague {
				clear(unread)
			} else {
				delete(unread, at.object)
			}
		}
	}
	return unread
}
