package process

import (
	"context"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/program"
)

// plumbingBudget bounds the search for the user's code below library templates.
// Past it they run at full speed, so that a step over a large sort stays quick.
const plumbingBudget = 3000

// moveInCallee makes one move in a function that the step's line has called or
// jumped to, and reports whether the step ends there.
func (s *stepper) moveInCallee(ctx context.Context, top *activation) (done bool, err error) {
	t := s.thread
	if s.into {
		if extent, ok := s.trampolineAt(top.pc); ok {
			s.viaStub = true
			return false, t.cross(ctx, region{frameless: true, inside: func(addr uint64) bool { return contains(extent, addr) }})
		}
		s.viaStub = false
		if s.mayEnter(top) {
			if !s.avoids(outermost(top.scopes())) {
				return true, s.enter(ctx, top)
			}
			if depth := s.userCodeAt(top.pc); depth >= 0 {
				t.hide(depth)
				return true, nil
			}
			if s.budget--; s.budget > 0 {
				return false, s.crossPlumbing(ctx, outermost(top.scopes()))
			}
		}
	}
	caller, err := top.unwind()
	if caller == nil {
		return true, err
	}
	return false, t.returnTo(ctx, caller)
}

func outermost(scopes []*program.Scope) *program.Scope { return scopes[len(scopes)-1] }

// trampolineAt returns the extent of the code at pc, if all that it does is to find a function and jump there.
func (s *stepper) trampolineAt(pc uint64) (program.Range, bool) {
	p := s.thread.p
	if table, ok := p.linkageTable(pc); ok {
		return table, true
	}
	if s.viaStub && p.loader.interpreter != nil && p.program.ModuleAt(pc) == p.loader.interpreter {
		return p.program.UnwindExtent(pc) // the lazy binder
	}
	sym, ok := p.program.SymbolAt(pc)
	isThunk := func(prefix string) bool { return strings.HasPrefix(sym.Name, prefix) }
	if ok && (slices.ContainsFunc([]string{"_ZTh", "_ZTv", "_ZTc"}, isThunk) || strings.HasSuffix(sym.Name, "_veneer")) {
		return program.Range{Low: sym.Address, High: sym.Address + sym.Size}, true
	}
	return program.Range{}, false
}

// mayEnter reports whether a callee has lines to stop on. The system's
// libraries are not where a search through templates is meant to end.
func (s *stepper) mayEnter(top *activation) bool {
	p := s.thread.p
	m := p.program.ModuleAt(top.pc)
	if m == nil || s.budget < plumbingBudget && m != s.scope.Module && isSystemLibrary(m) {
		return false
	}
	_, ok := p.program.LineAt(top.pc)
	return ok || p.settings.StepIntoNoDebug
}

func isSystemLibrary(m *program.Module) bool {
	return slices.ContainsFunc([]string{"libc.so", "libm.so", "libstdc++.", "libc++", "libgcc_s.", "ld-"},
		func(prefix string) bool { return strings.HasPrefix(m.Name, prefix) })
}

// enter runs through the prologue of the function that the thread has reached.
func (s *stepper) enter(ctx context.Context, top *activation) error {
	t := s.thread
	if function := outermost(top.scopes()); function.Entry() == top.pc {
		body := t.p.program.SkipPrologue(top.pc)
		for pc := top.pc; pc >= top.pc && pc < body; {
			err := t.cross(ctx, region{inside: func(addr uint64) bool { return addr >= top.pc && addr < body }})
			if err == nil {
				pc, err = t.pc()
			}
			if err != nil {
				return err
			}
		}
	}
	t.hideEntered()
	return nil
}

// avoids reports whether a scope is a standard library's, unless that is where the user is stepping.
func (s *stepper) avoids(scope *program.Scope) bool {
	return s.isPlumbing(scope) && !s.isPlumbing(s.scope)
}

func (s *stepper) isPlumbing(scope *program.Scope) bool {
	avoid := s.thread.p.settings.StepAvoid
	if avoid == nil || scope.Function == nil {
		return false
	}
	file := scope.Position.File
	isStandard := strings.Contains(file, "/include/c++/") || strings.HasPrefix(file, "/rustc/")
	return avoid.MatchString(scope.Function.QualifiedName) || isStandard && avoid.MatchString("std::move")
}

// userCodeAt returns the depth of the user's function that is inlined into a library's at addr, or -1.
func (s *stepper) userCodeAt(addr uint64) int {
	if !s.startsStatement(addr) {
		return -1
	}
	scopes := s.thread.p.program.ScopesAt(addr)
	for depth, scope := range slices.Backward(scopes) {
		if !s.avoids(scope) {
			return depth
		}
	}
	return -1
}

// crossPlumbing runs a library's function up to its next call, its return, or code of the user's.
func (s *stepper) crossPlumbing(ctx context.Context, function *program.Scope) error {
	ranges := function.Ranges()
	return s.thread.cross(ctx, region{stopAtCalls: true, inside: func(addr uint64) bool {
		return slices.ContainsFunc(ranges, func(r program.Range) bool { return contains(r, addr) }) && s.userCodeAt(addr) < 0
	}})
}
