package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// widenInductions makes an int counter that is extended for indexing a 64-bit one.
// Addresses then advance evenly, as the vectorizer and strength reduction need.
func widenInductions(f *function) (changed bool) {
	for _, l := range f.simpleLoops() {
		for _, phi := range slices.Clone(l.Header.Phis()) {
			iv, ok := l.induction(phi)
			if !ok || phi.Type != ir.I32 {
				continue
			}
			for _, ext := range [...]ir.Op{ir.OpSExt, ir.OpZExt} {
				if w := (widener{loop: l, iv: iv, ext: ext}); w.cannotWrap() && w.isExtended() {
					w.widen()
					changed = true
					break
				}
			}
		}
	}
	if changed {
		f.Sweep()
	}
	return changed
}

type widener struct {
	*loop
	iv   induction
	ext  ir.Op
	wide map[*ir.Value]*ir.Value // the extensions of narrow values
}

// widenDepth bounds the arithmetic between a counter and its extension.
const widenDepth = 4

// cannotWrap reports whether extending the counter after a step is the same as before it.
func (w *widener) cannotWrap() bool {
	if w.ext == ir.OpSExt && w.iv.next.Flags&ir.NoSignedWrap != 0 {
		return true
	}
	// Counting up by one, and going on only while below some bound, stops short of the top.
	below, top := ir.SLt, ^minSigned(ir.I32)
	if w.ext == ir.OpZExt {
		below, top = ir.ULt, -1
	}
	t, ok := w.exitTest()
	return ok && t.phi == w.iv.phi && t.stepped && t.cond == below && isInt(t.step, 1) &&
		(t.start.IsConst() && !isInt(t.start, top) || w.isGuarded(t.start, below))
}

// isGuarded reports whether the loop is entered only if x is below something.
func (l *loop) isGuarded(x *ir.Value, below ir.Cond) bool {
	guard, into := l.entry, l.Header
	if len(guard.Succs) == 1 && len(guard.Preds) == 1 {
		guard, into = guard.Preds[0], guard
	}
	term := guard.Term()
	if term.Op != ir.OpBranch || term.Args[0].Op != ir.OpCmp || guard.Succs[0] != into || guard.Succs[1] == into {
		return false
	}
	test := term.Args[0]
	return test.Cond == below && test.Args[0].Resolved() == x || test.Cond == below.Swapped() && test.Args[1].Resolved() == x
}

// follows reports whether the extension of v can be computed from the wide counter.
func (w *widener) follows(v *ir.Value, depth int) bool {
	switch v = v.Resolved(); {
	case v == w.iv.phi || v == w.iv.next:
		return true
	case depth == 0 || w.ext != ir.OpSExt || v.Flags&ir.NoSignedWrap == 0 || !w.varies(v):
		return false
	case v.Op == ir.OpShl && !v.Args[1].IsConst():
		return false
	}
	x, y := v.Args[0], v.Args[1]
	return (!w.varies(x) || w.follows(x, depth-1)) && (!w.varies(y) || w.follows(y, depth-1)) && (w.varies(x) || w.varies(y))
}

func (w *widener) isTarget(v *ir.Value) bool {
	return v.Op == w.ext && v.Type == ir.I64 && w.follows(v.Args[0], widenDepth)
}

func (w *widener) isExtended() bool {
	for v := range instrs(w.Blocks) {
		if w.isTarget(v) {
			return true
		}
	}
	return false
}

// extend returns the wide form of v, which is invariant or follows the counter.
func (w *widener) extend(b *ir.Builder, v *ir.Value) *ir.Value {
	v = v.Resolved()
	switch {
	case w.wide[v] != nil:
		return w.wide[v]
	case !w.varies(v):
		w.wide[v] = atEnd(w.entry).Emit(w.ext, ir.I64, v)
		return w.wide[v]
	}
	x, y := w.extend(b, v.Args[0]), w.extend(b, v.Args[1])
	if v.Op == ir.OpShl {
		y = b.Int(ir.I64, v.Args[1].Int()&31)
	}
	wide := b.Binary(v.Op, x, y)
	wide.Flags = v.Flags
	return wide
}

func (w *widener) widen() {
	w.preheader()
	b := ir.NewBuilder(w.Header.Func)
	w.wide = map[*ir.Value]*ir.Value{}
	step := w.iv.step
	if step.IsConst() {
		step = b.Int(ir.I64, step.Int())
	} else {
		step = w.extend(b, step)
	}
	wide := w.newInduction(w.extend(b, w.iv.start), step, w.iv.next)
	w.wide[w.iv.phi], w.wide[w.iv.next] = wide.phi, wide.next
	isCounter := func(v *ir.Value) bool { return v == w.iv.phi || v == w.iv.next }
	for _, blk := range w.Blocks {
		rewriteBlock(b, blk, func(v *ir.Value) {
			switch {
			case w.isTarget(v):
				v.ReplaceWith(w.extend(b, v.Args[0]))
			case v.Op == ir.OpCmp && (w.ext == ir.OpSExt || !v.Cond.IsSigned()) && slices.ContainsFunc(v.Args, isCounter):
				if x, y := v.Args[0], v.Args[1]; !w.varies(x) || !w.varies(y) {
					v.Args[0], v.Args[1] = w.extend(b, x), w.extend(b, y)
				}
			}
		})
	}
	// Whatever still wants the narrow counter takes the low half.
	truncate := func(narrow, wide *ir.Value, after []*ir.Value) {
		low := b.Func.NewValue(ir.OpTrunc, ir.I32, wide)
		low.Block = wide.Block
		wide.Block.Instrs = slices.Insert(wide.Block.Instrs, len(after), low)
		narrow.ReplaceWith(low)
	}
	list := wide.next.Block.Instrs
	truncate(w.iv.next, wide.next, list[:slices.Index(list, wide.next)+1])
	truncate(w.iv.phi, wide.phi, w.Header.Phis())
}
