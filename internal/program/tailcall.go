package program

import (
	"slices"

	"github.com/dbg/dbg/internal/debuginfo"
)

// TailCalls returns an address in each of the jumps that led from the call
// that returns to returnTo into the function at pc, the last one first. It
// returns none unless just one chain is possible. Do not change the list.
func (p *Program) TailCalls(returnTo, pc uint64) []uint64 {
	key := [2]uint64{returnTo, pc}
	if chain, ok := p.tailCalls[key]; ok {
		return chain
	}
	return remember(&p.tailCalls, key, p.findTailCalls(returnTo, pc))
}

func (p *Program) findTailCalls(returnTo, pc uint64) []uint64 {
	caller, goal := p.FunctionAt(returnTo-1), p.FunctionAt(pc)
	if caller == nil || goal == nil {
		return nil
	}
	call, ok := caller.described.CallReturningTo(caller.Module.linked(returnTo))
	if !ok || call.Name == goal.LinkageName {
		return nil
	}
	first := caller.Module.callee(call)
	if first == nil || first == goal {
		return nil
	}
	search := tailSearch{goal: goal, budget: 256}
	if !search.from(first) {
		return nil
	}
	slices.Reverse(search.found)
	return search.found
}

// callee returns the function that a call in m goes to, or nil.
func (m *Module) callee(call debuginfo.Call) *Function {
	if call.Callee != 0 {
		return m.program.FunctionAt(m.loaded(call.Callee))
	}
	if call.Name == "" {
		return nil
	}
	if s, ok := m.external(call.Name); ok && s.Kind == SymbolCode {
		return m.program.FunctionAt(s.Address)
	}
	return nil
}

// A tailSearch tries every chain of tail calls.
type tailSearch struct {
	goal        *Function
	path, found []uint64
	budget      int // of jumps, which a cycle uses up
}

// from reports whether the chains that go on from fn leave no doubt.
func (s *tailSearch) from(fn *Function) bool {
	for _, jump := range fn.described.TailCalls() {
		if s.budget--; s.budget < 0 || jump.Callee == 0 && jump.Name == "" {
			return false
		}
		s.path = append(s.path, fn.Module.loaded(jump.At))
		switch next := fn.Module.callee(jump); {
		case next == s.goal && s.found != nil:
			return false
		case next == s.goal:
			s.found = slices.Clone(s.path)
		case next != nil && !s.from(next):
			return false
		}
		s.path = s.path[:len(s.path)-1]
	}
	return true
}
