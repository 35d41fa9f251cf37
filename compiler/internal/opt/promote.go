package opt

import (
	"math"
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// promoteSlots turns into SSA values the slots that are only loaded and stored, whole and as one type.
func promoteSlots(f *function) bool {
	return len(f.Slots) > 0 && !returnsTwice(f.Func) && promote(f, f.Slots, true)
}

// returnsTwice reports whether f calls the likes of setjmp, whose second return no edge shows.
func returnsTwice(f *ir.Func) bool {
	return anyInstr(f, func(v *ir.Value) bool { return v.Op.IsCall() && v.Attrs().Has(ir.ReturnsTwice) })
}

// A variable is a slot that may be promoted.
type variable struct {
	typ      ir.Type
	pinned   bool        // it must stay in memory
	crosses  bool        // some block reads it before writing it
	storedIn []*ir.Block // in reverse postorder
	current  *ir.Value   // during renaming
}

type promoter struct {
	*function
	optional bool
	vars     []variable
	varOf    []int32 // by value ID, 1 + the index in vars of a slot
	phiVar   map[*ir.Value]*variable
}

// promote places phis on iterated dominance frontiers and renames along the dominator tree (Cytron et al.).
// If optional is set, slots may stay in memory to save time.
func promote(f *function, slots []*ir.Value, optional bool) bool {
	p := promoter{function: f, optional: optional, vars: make([]variable, len(slots)), varOf: make([]int32, f.NumValues())}
	for i, s := range slots {
		p.varOf[s.ID] = int32(i + 1)
	}
	anyLeft := func() bool { return slices.ContainsFunc(p.vars, func(x variable) bool { return !x.pinned }) }
	if p.survey(); !anyLeft() {
		return false
	}
	if p.placePhis(); !anyLeft() {
		return false
	}
	p.rename()
	f.Slots = slices.DeleteFunc(f.Slots, func(s *ir.Value) bool { return p.variable(s) != nil })
	f.Sweep()
	return true
}

// variable returns the promotable variable at addr, or nil.
func (p *promoter) variable(addr *ir.Value) *variable {
	if addr.Op != ir.OpSlot || p.varOf[addr.ID] == 0 || p.vars[p.varOf[addr.ID]-1].pinned {
		return nil
	}
	return &p.vars[p.varOf[addr.ID]-1]
}

// accessType returns the type that a load or store moves.
func accessType(v *ir.Value) ir.Type {
	if v.Op == ir.OpStore {
		return v.Args[1].Type
	}
	return v.Type
}

func (p *promoter) survey() {
	for v := range instrs(p.domTree().Order) {
		for i, a := range v.Args {
			x := p.variable(a)
			if x == nil {
				continue
			}
			if i != 0 || v.Op != ir.OpLoad && v.Op != ir.OpStore || !isPlain(v) {
				x.pinned = true
				continue
			}
			t := accessType(v)
			x.pinned = x.typ != ir.Void && x.typ != t || int64(t.Size()) > a.SlotSize()
			x.typ = t
			switch n := len(x.storedIn); {
			case n > 0 && x.storedIn[n-1] == v.Block:
			case v.Op == ir.OpStore:
				x.storedIn = append(x.storedIn, v.Block)
			default:
				x.crosses = true
			}
		}
	}
}

// frontiers returns each block's dominance frontier, by ID, or nil if they have more than limit entries.
func frontiers(f *function, limit int) [][]*ir.Block {
	dom, df := f.domTree(), make([][]*ir.Block, f.NumBlocks())
	for _, join := range dom.Order {
		for _, b := range join.Preds {
			for ; b != dom.Parent(join); b = dom.Parent(b) {
				if n := len(df[b.ID]); n > 0 && df[b.ID][n-1] == join {
					break
				}
				if df[b.ID], limit = append(df[b.ID], join), limit-1; limit < 0 {
					return nil
				}
			}
		}
	}
	return df
}

func (p *promoter) placePhis() {
	if len(p.Blocks) == 1 {
		return
	}
	// Thousands of variables that meet in thousands of joins, or in one with
	// thousands of edges, would need the product. Past a budget they stay in memory.
	const phiSize, perValue, spare = 8, 3, 1 << 17 // in operands
	budget, frontierLimit := math.MaxInt, math.MaxInt
	if p.optional {
		budget = spare + perValue*p.NumValues()
		frontierLimit = 8 * budget
	}
	df, placed := frontiers(p.function, frontierLimit), make([]*variable, p.NumBlocks())
	p.tangled, p.phiVar = df == nil, map[*ir.Value]*variable{}
	phis := make([][]*ir.Value, p.NumBlocks())
	var joins []*ir.Block
	for i := range p.vars {
		x := &p.vars[i]
		joins, x.pinned = joins[:0], x.pinned || x.crosses && p.tangled
		for work := x.storedIn; !x.pinned && x.crosses && len(work) > 0; work = work[1:] {
			for _, join := range df[work[0].ID] {
				if placed[join.ID] != x {
					placed[join.ID], joins, work = x, append(joins, join), append(work, join)
					p.phiCost += phiSize + len(join.Preds)
					x.pinned = p.phiCost > budget
				}
			}
		}
		for i := 0; i < len(joins) && !x.pinned; i++ {
			join, phi := joins[i], p.NewValue(ir.OpPhi, x.typ)
			phi.Block, phi.Args = join, append(phi.Args, make([]*ir.Value, len(join.Preds))...)
			p.phiVar[phi], phis[join.ID] = x, append(phis[join.ID], phi)
		}
	}
	for _, b := range p.Blocks {
		b.Instrs = slices.Insert(b.Instrs, 0, phis[b.ID]...)
	}
}

// read returns the value of x at the point that renaming has reached. Uninitialized, it is zero.
func (p *promoter) read(x *variable) *ir.Value {
	switch {
	case x.current != nil:
		return x.current
	case x.typ.IsVector():
		splat := p.NewValue(ir.OpSplat, x.typ, p.Const(x.typ.Elem(), ir.Bits{}))
		splat.Block, p.Entry().Instrs = p.Entry(), append([]*ir.Value{splat}, p.Entry().Instrs...)
		return splat
	}
	return p.Const(x.typ, ir.Bits{})
}

func (p *promoter) rename() {
	type saved struct {
		block *ir.Block
		x     *variable
		value *ir.Value
	}
	var undo []saved
	edges := phiEdges(p.Func)
	write := func(b *ir.Block, x *variable, v *ir.Value) {
		undo, x.current = append(undo, saved{b, x, x.current}), v
	}
	enter := func(b *ir.Block) {
		for _, v := range b.Instrs {
			switch v.Op {
			case ir.OpPhi:
				if x := p.phiVar[v]; x != nil {
					write(b, x, v)
				}
			case ir.OpLoad:
				if x := p.variable(v.Args[0]); x != nil {
					v.ReplaceWith(p.read(x))
				}
			case ir.OpStore:
				if x := p.variable(v.Args[0]); x != nil {
					write(b, x, v.Args[1])
					v.Remove()
				}
			}
		}
		for _, e := range edges[b.ID] {
			p.fillPhis(e)
		}
	}
	walkDomTree(p.domTree(), enter, func(b *ir.Block) {
		for ; len(undo) > 0 && undo[len(undo)-1].block == b; undo = undo[:len(undo)-1] {
			undo[len(undo)-1].x.current = undo[len(undo)-1].value
		}
	})
}

// fillPhis gives the new phis, which come first in their block, their operands for one edge.
func (p *promoter) fillPhis(e inEdge) {
	for _, phi := range e.to.Instrs {
		x := p.phiVar[phi]
		if x == nil {
			return
		}
		phi.Args[e.index] = p.read(x)
	}
}
