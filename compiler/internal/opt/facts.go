package opt

import "github.com/dbg/dbg/internal/ir"

const (
	factDepth       = 6   // how far into a condition facts are drawn from
	maxLearnedCases = 256 // in a larger switch, finding a block's case would cost too much
)

// learnEdge records what is true after taking edge number i out of b, the only way into the current block.
func (n *numberer) learnEdge(b *ir.Block, i int) {
	switch term := b.Term(); {
	case term.Op == ir.OpBranch:
		n.learn(term.Args[0].Resolved(), i == 0, factDepth)
	case term.Op == ir.OpSwitch && i > 0:
		x := term.Args[0].Resolved()
		n.learnEqual(x, n.Const(x.Type, ir.Bits{Lo: term.Cases()[i-1]}))
	}
}

// learn records that cond has the given truth for the rest of the current block, and in those it dominates.
func (n *numberer) learn(cond *ir.Value, truth bool, depth int) {
	if cond = cond.Resolved(); depth == 0 || cond.IsConst() {
		return
	}
	n.learnEqual(cond, n.Bool(truth))
	switch {
	case cond.Op == ir.OpNot:
		n.learn(cond.Args[0], !truth, depth-1)
	case cond.Op == ir.OpAnd && truth, cond.Op == ir.OpOr && !truth:
		n.learn(cond.Args[0], truth, depth-1)
		n.learn(cond.Args[1], truth, depth-1)
	case cond.Op == ir.OpCmp && truth:
		n.learnRelation(cond.Cond, cond.Args[0].Resolved(), cond.Args[1].Resolved())
	case cond.Op == ir.OpCmp && cond.Cond.Negatable():
		n.learnRelation(cond.Cond.Negated(), cond.Args[0].Resolved(), cond.Args[1].Resolved())
	}
}

// implied lists the weaker relations that follow from each.
var implied = [ir.FUnordered + 1][]ir.Cond{
	ir.Eq:  {ir.SLe, ir.SGe, ir.ULe, ir.UGe},
	ir.SLt: {ir.SLe, ir.Ne},
	ir.SGt: {ir.SGe, ir.Ne},
	ir.ULt: {ir.ULe, ir.Ne},
	ir.UGt: {ir.UGe, ir.Ne},
}

func (n *numberer) learnRelation(c ir.Cond, x, y *ir.Value) {
	holds := func(c ir.Cond) {
		if n.record(keyOf(ir.OpCmp, ir.I1, c, x, y), n.Bool(true)); c.Negatable() {
			n.record(keyOf(ir.OpCmp, ir.I1, c.Negated(), x, y), n.Bool(false))
		}
	}
	holds(c)
	for _, weaker := range implied[c] {
		holds(weaker)
	}
	if x.IsConst() {
		x, y, c = y, x, c.Swapped()
	}
	if y.IsConst() && (c.IsSigned() || c.IsUnsigned()) {
		n.limits = append(n.limits, limit{n.b.Block(), x, c, y.Bits})
	}
	// A float that equals zero may have either sign.
	if y.IsConst() && (c == ir.Eq || c == ir.FEq && ir.Compare(ir.FNe, y.Type, y.Bits, ir.Bits{})) {
		n.learnEqual(x, y)
	}
}

func (n *numberer) learnEqual(x, constant *ir.Value) {
	if !x.IsConst() && int(x.ID) < len(n.known) && n.known[x.ID] == nil {
		n.known[x.ID], n.facts = constant, append(n.facts, fact{n.b.Block(), x})
	}
}
