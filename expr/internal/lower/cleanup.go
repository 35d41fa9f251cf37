package lower

import (
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
)

// A cleanup is an entry of the stack of what must be done on the way out:
// a deferred expression, or the handlers of a try block. Its code is emitted
// anew on each path, which keeps the optimizer's view of every path simple.
type cleanup struct {
	outer *cleanup
	typed.Defer
	// flag, if set, is a byte that says whether the temporary to destroy was made.
	flag *ir.Value

	try      *typed.Try
	handlers []*ir.Block

	pad *ir.Block // for calls made while this is the top
}

func (f *function) temp(x *typed.Temp) operand {
	place := operand{Value: f.local(x.Var)}
	f.initialize(place, x.Var.Type, x.Init)
	if x.Destroy == nil {
		return place
	}
	f.cleanups = &cleanup{outer: f.cleanups, Defer: typed.Defer{X: x.Destroy, OnUnwind: true}}
	if f.conditional {
		flag := f.Slot(1, 1)
		f.Store(flag, f.Int(ir.I8, 1))
		entry := f.Func.Entry()
		entry.Append(f.Func.NewValue(ir.OpStore, ir.Void, flag, f.Int(ir.I8, 0)))
		f.cleanups.flag = flag
	}
	return place
}

// run emits a cleanup's code. Nothing catches an exception from it, as destructors may not throw.
func (f *function) run(c *cleanup) {
	stack, labels := f.cleanups, f.labels
	f.cleanups, f.labels = nil, nil
	if c.flag == nil {
		f.full(c.X, nil)
	} else {
		made, end := f.NewBlock(), f.NewBlock()
		f.Branch(f.Cmp(ir.Ne, f.Load(ir.I8, c.flag), f.Int(ir.I8, 0)), made, end)
		f.SetBlock(made)
		f.Store(c.flag, f.Int(ir.I8, 0))
		f.full(c.X, nil)
		f.enter(end)
	}
	f.cleanups, f.labels = stack, labels
}

// popCleanups leaves the scopes inside outer in the normal way.
func (f *function) popCleanups(outer *cleanup) {
	for f.cleanups != outer {
		c := f.cleanups
		f.cleanups = c.outer
		if !f.Terminated() && !c.OnlyThen {
			f.run(c)
		}
	}
}

// leave runs what a jump leaves behind.
func (f *function) leave(defers []*typed.Defer) {
	for _, d := range defers {
		if !d.OnlyThen {
			f.run(&cleanup{Defer: *d})
		}
	}
}

func (f *function) try(s *typed.Try) {
	scope := &cleanup{outer: f.cleanups, try: s}
	for range s.Handlers {
		scope.handlers = append(scope.handlers, f.NewBlock())
	}
	end := f.NewBlock()
	f.cleanups = scope
	f.stmt(s.Body)
	f.cleanups = scope.outer
	for i, h := range s.Handlers {
		f.flow(end)
		f.SetBlock(scope.handlers[i])
		f.stmt(h.Body)
	}
	f.enter(end)
}

// landingPad returns the block that a call made here unwinds to, or nil if there is nothing to do then.
func (f *function) landingPad() *ir.Block {
	top := f.cleanups
	for top != nil && top.try == nil && !top.OnUnwind {
		f.module.spend(1)
		top = top.outer
	}
	if top == nil || f.module.canUnwind == nil || !f.module.canUnwind() {
		return nil
	}
	if top.pad == nil {
		here := f.Block()
		top.pad = f.NewBlock()
		f.SetBlock(top.pad)
		f.unwind(top)
		f.SetBlock(here)
	}
	return top.pad
}

// unwind emits a landing pad that works outward from top.
func (f *function) unwind(top *cleanup) {
	clauses := &ir.Clauses{}
	exception, selector := f.LandingPad(clauses)
	for c := top; c != nil; c = c.outer {
		if f.module.spend(1); c.OnUnwind {
			clauses.Cleanup = true
			f.run(c)
		}
		if c.try == nil {
			continue
		}
		f.Store(f.local(c.try.Exception), exception)
		for i, h := range c.try.Handlers {
			if h.TypeInfo == nil {
				clauses.Catch = append(clauses.Catch, nil)
				f.Jump(c.handlers[i])
				return
			}
			clauses.Catch = append(clauses.Catch, f.module.varSymbol(h.TypeInfo))
			f.module.spend(2)
			next := f.NewBlock()
			f.Branch(f.Cmp(ir.Eq, selector, f.Int(ir.I32, int64(len(clauses.Catch)))), c.handlers[i], next)
			f.SetBlock(next)
		}
	}
	f.Resume(exception)
}
