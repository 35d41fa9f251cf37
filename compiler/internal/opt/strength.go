package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// maxNewInductions bounds the registers that strength reduction takes up in one loop.
const maxNewInductions = 4

// reduceStrength replaces the product of a counter and an invariant by a counter of its own.
// If the product only offsets an invariant address, the new counter is that address.
// Shifts by up to 3 stay, since addressing modes have them for nothing.
func reduceStrength(f *function) (changed bool) {
	uses := f.useCounts()
	for _, l := range f.simpleLoops() {
		var products []*ir.Value
		for v := range instrs(l.Blocks) {
			if l.nest.Of(v.Block) != l.Loop {
				continue
			}
			if _, ok := scaledCounter(l, v); ok {
				products = append(products, v)
				continue
			}
			for i := 0; v.Op == ir.OpAdd && i < 2; i++ {
				if at := slices.Index(products, v.Args[i]); at >= 0 && uses.single(v.Args[i]) && !l.varies(v.Args[1-i]) {
					if _, ok := scaledCounter(l, v.Args[i]); ok {
						products[at] = v
					}
				}
			}
		}
		for _, v := range products[:min(len(products), maxNewInductions)] {
			reduce(l, v)
			changed = true
		}
	}
	if changed {
		f.Sweep()
	}
	return changed
}

// scaledCounter matches a costly product of an induction's phi and an invariant, and returns the phi's position.
func scaledCounter(l *loop, v *ir.Value) (operand int, ok bool) {
	if v.Op != ir.OpMul && (v.Op != ir.OpShl || !v.Args[1].IsConst() || v.Args[1].Uint() <= 3) {
		return 0, false
	}
	for i, a := range v.Args {
		if _, ok := l.induction(a.Resolved()); ok && !l.varies(v.Args[1-i]) {
			return i, true
		}
	}
	return 0, false
}

// reduce replaces v, a scaled counter or its sum with an invariant.
func reduce(l *loop, v *ir.Value) {
	b := atEnd(l.preheader())
	product, offset := v, b.Int(v.Type, 0)
	if v.Op == ir.OpAdd {
		if product, offset = v.Args[0], v.Args[1]; l.varies(offset) {
			product, offset = offset, product
		}
	}
	i, _ := scaledCounter(l, product)
	iv, _ := l.induction(product.Args[i].Resolved())
	factor := product.Args[1-i]
	start := b.Binary(ir.OpAdd, offset, b.Binary(product.Op, iv.start, factor))
	v.ReplaceWith(l.newInduction(start, b.Binary(product.Op, iv.step, factor), iv.next).phi)
}
