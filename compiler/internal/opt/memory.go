package opt

import "github.com/dbg/dbg/internal/ir"

// A memoryState stands for the contents of all memory: on entry, after one write, or where paths join.
type memoryState struct {
	write *ir.Value
	prev  *memoryState // before the write
	join  *ir.Block
	id    int32 // of the write or the block, for hashing
	visit int32 // the last search that came here
}

// memoryStates is memory in SSA form, which lets a load look back for the write that it depends on.
type memoryStates struct {
	*aliases
	dom    *ir.DomTree
	before []*memoryState // by value ID, for those that read or write
	atEnd  []*memoryState // by block ID
	search int32
	budget int
}

// searchBudget bounds the writes that one load looks past, to keep compile time linear.
const searchBudget = 64

func newMemoryStates(f *function) *memoryStates {
	m := &memoryStates{aliases: f.aliasing(), dom: f.domTree(),
		before: zeroed(&f.unit.scratch.states, f.NumValues()), atEnd: make([]*memoryState, f.NumBlocks())}
	for _, b := range m.dom.Order {
		var state *memoryState
		if len(b.Preds) == 1 {
			state = m.atEnd[b.Preds[0].ID]
		} else {
			state = &memoryState{join: b, id: b.ID}
		}
		for _, v := range b.Instrs {
			if m.before[v.ID] = state; writesMemory(v) {
				state = &memoryState{write: v, prev: state, id: v.ID}
			}
		}
		m.atEnd[b.ID] = state
	}
	return m
}

// source returns the earliest state that it can find in which the location held what it holds before v.
func (m *memoryStates) source(v *ir.Value, at location) *memoryState {
	state := m.before[v.ID]
	for m.budget = searchBudget; m.budget > 0; m.budget-- {
		if state.write != nil {
			if m.mayWrite(state.write, at) {
				break
			}
			state = state.prev
			continue
		}
		parent := m.dom.Parent(state.join)
		if parent == nil {
			break
		}
		if def := at.base.Block; def != nil && !m.dom.Dominates(def, parent) {
			at = at.anywhere()
		}
		if m.search++; !m.unchangedSince(m.atEnd[parent.ID], state, at) {
			break
		}
		state = m.atEnd[parent.ID]
	}
	return state
}

// unchangedSince reports whether no path from the dominating state start to state writes the location.
func (m *memoryStates) unchangedSince(start, state *memoryState, at location) bool {
	for ; state != start && state.visit != m.search; state = state.prev {
		state.visit = m.search
		if m.budget--; m.budget < 0 {
			return false
		}
		if state.write != nil {
			if m.mayWrite(state.write, at) {
				return false
			}
			continue
		}
		for _, p := range state.join.Preds {
			if !m.unchangedSince(start, m.atEnd[p.ID], at) {
				return false
			}
		}
		break
	}
	return true
}
