package lower

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// A jump table takes at least minTableCases, and at most maxTableSpread entries for each.
const (
	minTableCases  = 4
	maxTableSpread = 8
)

type switchCase struct {
	value int64
	to    *ir.Block
}

// JumpTable returns, for each value of a lowered OpSwitch's operand, the index of a successor.
func JumpTable(v *ir.Value) []int32 { return v.Aux.([]int32) }

// lowerSwitches turns each switch into a search tree, whose leaves are jump
// tables where the cases are dense and comparisons elsewhere.
func (l *lowering) lowerSwitches() {
	for _, block := range l.f.Blocks {
		v := block.Term()
		if v.Op != ir.OpSwitch {
			continue
		}
		// One block stands before each distinct successor, so that the tree needs no phis.
		stubs := make(map[*ir.Block]*ir.Block)
		targets := slices.Clone(block.Succs)
		for i, to := range targets {
			if stubs[to] == nil {
				stubs[to] = block.SplitEdge(i)
				stubs[to].Preds = nil
			} else {
				to.RemovePred(block)
			}
			targets[i] = stubs[to]
		}
		x := v.Args[0]
		cases := make([]switchCase, len(v.Cases()))
		for i, value := range v.Cases() {
			cases[i] = switchCase{int64(ir.Bits{Lo: value}.SignExtend(x.Type).Lo), targets[i+1]}
		}
		slices.SortFunc(cases, func(a, b switchCase) int { return cmp.Compare(a.value, b.value) })
		block.Instrs, block.Succs = block.Instrs[:len(block.Instrs)-1], nil
		b := ir.NewBuilder(l.f)
		b.Line = v.Line
		b.SetBlock(block)
		search(b, b.Convert(max(x.Type, ir.I32), x, true), cases, targets[0])
	}
}

func search(b *ir.Builder, x *ir.Value, cases []switchCase, other *ir.Block) {
	n := len(cases)
	switch {
	case n < minTableCases:
		for _, c := range cases {
			next := b.NewBlock()
			b.Branch(b.Cmp(ir.Eq, x, b.Int(x.Type, c.value)), c.to, next)
			b.SetBlock(next)
		}
		b.Jump(other)
	case uint64(cases[n-1].value-cases[0].value) < uint64(n*maxTableSpread):
		jumpTable(b, x, cases, other)
	default:
		below, above := b.NewBlock(), b.NewBlock()
		b.Branch(b.Cmp(ir.SLt, x, b.Int(x.Type, cases[n/2].value)), below, above)
		b.SetBlock(below)
		search(b, x, cases[:n/2], other)
		b.SetBlock(above)
		search(b, x, cases[n/2:], other)
	}
}

func jumpTable(b *ir.Builder, x *ir.Value, cases []switchCase, other *ir.Block) {
	low := cases[0].value
	table := make([]int32, cases[len(cases)-1].value-low+1)
	index, inside := b.Offset(x, -low), b.NewBlock()
	b.Branch(b.Cmp(ir.ULt, index, b.Int(x.Type, int64(len(table)))), inside, other).Weights = [2]uint32{uint32(len(cases)), 1}
	b.SetBlock(inside)
	b.Emit(ir.OpSwitch, ir.Void, b.Convert(ir.I64, index, false)).Aux = table
	inside.AddEdge(other)
	position := make(map[*ir.Block]int32)
	for _, c := range cases {
		if position[c.to] == 0 {
			position[c.to] = int32(len(inside.Succs))
			inside.AddEdge(c.to)
		}
		table[c.value-low] = position[c.to]
	}
}
