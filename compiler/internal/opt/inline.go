package opt

import "github.com/dbg/dbg/internal/ir"

// Sizes of callees, in instructions.
const (
	inlineLimit    = 24      // inlined anywhere
	loopLimit      = 80      // inlined in a loop
	constantBonus  = 8       // for each argument that is a constant or an address
	onlyCallLimit  = 2000    // inlined into the one caller of a private function
	linkLimit      = 120     // kept for later modules
	growthLimit    = 4000    // what one pass may add to a caller, beyond the smallest callees
	moduleGrowth   = 200_000 // what all passes may add to a module, beyond doubling it, whatever the attributes say
	maxInlineFrame = 1024    // bytes of slots, which a recursive caller would multiply
)

// inlineCost returns f's size, or false if it cannot be inlined.
func inlineCost(f *ir.Func) (cost int, ok bool) {
	if f.Sig.Variadic || f.Sym.Attrs.Has(ir.NoInline) || returnsTwice(f) {
		return 0, false
	}
	var frame int64
	for _, s := range f.Slots {
		frame += s.SlotSize()
	}
	for v := range instrs(f.Blocks) {
		switch {
		case v.Op == ir.OpAlloca, v.Op.IsCall() && v.Callee() == f.Sym:
			return 0, false
		case v.Op.IsCall():
			cost += 1 + len(v.Args)
		case v.Op != ir.OpPhi && v.Op != ir.OpJump:
			cost += max(1, len(v.Block.Succs)/2)
		}
	}
	if f.Sym.Attrs.Has(ir.AlwaysInline) {
		return 0, true
	}
	return cost, frame <= maxInlineFrame
}

func countInstrs(f *ir.Func) (n int) {
	for _, b := range f.Blocks {
		n += len(b.Instrs)
	}
	return n
}

// inlineCalls replaces calls to small functions, which are already simplified, by their bodies.
// An invoke is left alone, unless CFG clean-up finds that it cannot unwind and makes it a call.
func inlineCalls(f *function) (changed bool) {
	if len(f.unit.funcs) == 1 {
		return false
	}
	loops, growth := f.loopNest(), 0
	for _, b := range f.Blocks {
		// From the end, so that each split moves few instructions.
		for i := len(b.Instrs) - 1; i >= 0; i-- {
			call := b.Instrs[i]
			if call.Op != ir.OpCall {
				continue
			}
			callee := f.unit.funcs[call.Callee()]
			if callee == nil || !callee.inlinable || callee.size > f.unit.room || !call.Sig().Matches(callee.Sig) {
				continue
			}
			if callee.cost <= inlineLimit/2 || growth < growthLimit && callee.cost <= allowance(call, callee, loops) {
				inline(b, i, callee.Func)
				f.unit.room -= callee.size
				growth, changed = growth+callee.cost, true
			}
		}
	}
	if changed {
		f.RemoveUnreachable()
		f.Sweep()
	}
	return changed
}

// allowance returns the size of callee that is worth inlining at call.
func allowance(call *ir.Value, callee *function, loops *ir.Loops) int {
	if callee.mentions == 1 && callee.Sym.Linkage == ir.Private {
		return onlyCallLimit
	}
	limit := inlineLimit
	if loops.Depth(call.Block) > 0 {
		limit = loopLimit
	}
	for _, a := range call.Args[1:] {
		if a.Op.IsLeaf() && a.Op != ir.OpParam {
			limit += constantBonus
		}
	}
	return limit
}

// inline replaces the call at blk.Instrs[i].
func inline(blk *ir.Block, i int, callee *ir.Func) {
	f, call := blk.Func, blk.Instrs[i]
	after := splitBlock(blk, i)
	b, args := atEnd(blk), call.Args[1:]
	b.Line = call.Line
	for j, arg := range args {
		if shape := paramOf(call, j+1).Shape; j >= callee.Sig.Hidden() && shape != nil && !shape.Indirect {
			args[j] = b.Slot(shape.Size, int(shape.Align))
			b.Memcpy(args[j], arg, b.Int(ir.I64, shape.Size))
		}
	}
	blocks := f.CopyBody(callee, args, nil)
	b.Jump(blocks[0])
	var results []*ir.Value
	for v := range instrs(blocks) {
		if v.Line = call.Line; v.Op == ir.OpReturn {
			results = append(results, v.Args...)
			v.Reset(ir.OpJump)
			v.Block.AddEdge(after)
		}
	}
	if call.Type == ir.Void {
		call.Remove()
	} else {
		call.Reset(ir.OpPhi, results...)
	}
}
