package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

type numberer struct {
	*function
	b       *ir.Builder
	memory  *memoryStates // nil if nothing reads memory
	table   *scopedTable
	known   []*ir.Value // by ID, the constant that a value equals in the current block
	limits  []limit
	facts   []fact
	edges   [][]inEdge
	changed bool
}

// A fact records that known has an entry for value, until the end of a block's subtree.
type fact struct {
	block *ir.Block
	value *ir.Value
}

// numberValues walks the dominator tree and replaces each computation or load by an
// earlier, equal one. On the way it applies what branches and assumptions have shown.
func numberValues(f *function) bool {
	n := numberer{function: f, b: ir.NewBuilder(f.Func), table: &f.unit.scratch.table, known: zeroed(&f.unit.scratch.known, f.NumValues())}
	n.table.reset(f.NumValues())
	if anyInstr(f.Func, func(v *ir.Value) bool { return v.Op == ir.OpLoad || v.Op == ir.OpCall && !v.HasEffect() }) {
		n.memory = newMemoryStates(f)
	}
	n.edges = phiEdges(f.Func)
	walkDomTree(f.domTree(), n.enter, n.leave)
	if n.changed {
		f.Sweep()
	}
	return n.changed
}

func (n *numberer) enter(b *ir.Block) {
	n.b.SetBlock(b)
	if len(b.Preds) == 1 && len(b.Preds[0].Succs) <= maxLearnedCases {
		n.learnEdge(b.Preds[0], slices.Index(b.Preds[0].Succs, b))
	}
	rewriteBlock(n.b, b, n.visit)
	term := b.Term()
	decides := term.Op == ir.OpBranch && b.Succs[0] != b.Succs[1] && !term.Args[0].IsConst()
	for _, e := range n.edges[b.ID] {
		for phi := range livePhis(e.to) {
			arg := &phi.Args[e.index]
			if n.substitute(arg); decides && (*arg).Resolved() == term.Args[0] {
				*arg, n.changed = n.Bool(e.to == b.Succs[0]), true
			}
		}
	}
}

func (n *numberer) leave(b *ir.Block) {
	n.table.leave(b)
	for len(n.limits) > 0 && n.limits[len(n.limits)-1].block == b {
		n.limits = n.limits[:len(n.limits)-1]
	}
	for ; len(n.facts) > 0 && n.facts[len(n.facts)-1].block == b; n.facts = n.facts[:len(n.facts)-1] {
		n.known[n.facts[len(n.facts)-1].value.ID] = nil
	}
}

func (n *numberer) record(key expression, v *ir.Value) { n.table.add(key, v, n.b.Block()) }

func (n *numberer) substitute(arg **ir.Value) {
	if id := int((*arg).Resolved().ID); id < len(n.known) && n.known[id] != nil {
		*arg, n.changed = n.known[id], true
	}
}

func (n *numberer) replace(v, with *ir.Value) {
	v.ReplaceWith(with)
	n.changed = true
}

func (n *numberer) visit(v *ir.Value) {
	if v.Op == ir.OpPhi {
		return
	}
	for i := range v.Args {
		n.substitute(&v.Args[i])
	}
	key := expression{}
	switch {
	case v.Op == ir.OpAssume:
		n.learn(v.Args[0], true, factDepth)
		return
	case v.Op == ir.OpLoad && isPlain(v):
		at := accessOf(v)
		source := n.memory.source(v, at)
		if x := n.forward(source.write, at, v.Type); x != nil {
			n.replace(v, x)
			return
		}
		key = keyOf(v.Op, v.Type, 0, at.base, n.Int(ir.I64, at.offset))
		key.memory = source
	case v.Op == ir.OpCall && !v.HasEffect() && len(v.Args) <= len(key.args) && n.memory != nil:
		if key = keyOf(v.Op, v.Type, 0, v.Args...); !v.Attrs().Has(ir.ReadNone) || passesAggregate(v.Sig()) {
			key.memory = n.memory.before[v.ID]
		}
	case v.Op.IsArithmetic():
		c := foldConstants(n.Func, v)
		if c == nil {
			c = n.applyLimits(v)
		}
		if c != nil {
			n.replace(v, c)
			return
		}
		key = keyOf(v.Op, v.Type, v.Cond, v.Args...)
	default:
		return
	}
	if earlier := n.table.lookup(key); earlier == nil {
		n.record(key, v)
	} else {
		if !earlier.IsConst() {
			mergeMetadata(earlier, v)
		}
		n.replace(v, earlier)
	}
}

// forward returns the value of type t that write left at the location, or nil if it is not known.
func (n *numberer) forward(write *ir.Value, at location, t ir.Type) *ir.Value {
	switch {
	case write == nil || !isPlain(write) || t.IsVector():
	case write.Op == ir.OpMemset && write.Args[1].IsConst() && locate(write.Args[0], blockSize(write)).covers(at):
		fill := write.Args[1].Uint() * 0x0101010101010101
		return n.Const(t, ir.Bits{Lo: fill, Hi: fill})
	case write.Op == ir.OpStore && accessOf(write).covers(at):
		x, shift := write.Args[1].Resolved(), 8*(at.offset-accessOf(write).offset)
		if x.Type.Size() == t.Size() && !x.Type.IsVector() {
			return bitcast(n.b, t, x)
		}
		if x.Type.IsInt() && t.IsInt() {
			return n.b.Convert(t, n.b.Binary(ir.OpLShr, x, n.Int(x.Type, shift)), false)
		}
	}
	return nil
}
