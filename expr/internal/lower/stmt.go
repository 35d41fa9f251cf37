package lower

import (
	"fmt"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
)

func (f *function) stmt(s typed.Stmt) {
	f.module.descend()
	defer f.module.ascend()
	switch s := s.(type) {
	case nil:
	case *typed.Block:
		outer := f.cleanups
		for _, inner := range s.Stmts {
			f.stmt(inner)
		}
		f.popCleanups(outer)
	case *typed.Eval:
		f.full(s.X, nil)
	case *typed.Defer:
		f.cleanups = &cleanup{outer: f.cleanups, Defer: *s}
	case *typed.If:
		f.ifStmt(s)
	case *typed.Loop:
		f.loop(s)
	case *typed.Switch:
		f.switchStmt(s)
	case *typed.Label:
		f.enter(f.label(s))
	case *typed.Goto:
		f.leave(s.Leaves)
		f.Jump(f.label(s.To))
	case *typed.Return:
		f.returnStmt(s)
	case *typed.Try:
		f.try(s)
	default:
		panic(fmt.Sprintf("cannot lower %T", s))
	}
}

// full evaluates a full-expression, into dest if that is not nil, and destroys its temporaries.
func (f *function) full(x typed.Expr, dest *ir.Value) (result operand) {
	outer, was := f.cleanups, f.conditional
	f.conditional = false
	if dest != nil {
		f.eval(x, dest)
	} else {
		result = f.operand(x)
	}
	f.popCleanups(outer)
	f.conditional = was
	return result
}

// test branches on a full-expression. Its temporaries are destroyed on both paths.
func (f *function) test(x typed.Expr, yes, no *ir.Block) {
	outer, was := f.cleanups, f.conditional
	f.conditional = false
	targets := [2]*ir.Block{yes, no}
	exits := [2]*ir.Block{f.NewBlock(), f.NewBlock()}
	f.branch(x, exits[0], exits[1])
	temporaries := f.cleanups
	for i, exit := range exits {
		f.SetBlock(exit)
		f.cleanups = temporaries
		f.popCleanups(outer)
		f.Jump(targets[i])
	}
	f.conditional = was
}

func (f *function) stmtExpr(x *typed.StmtExpr, dest *ir.Value) (result operand) {
	outer := f.cleanups
	for _, s := range x.Stmts {
		f.stmt(s)
	}
	if x.Result != nil {
		result = f.full(x.Result, dest)
	}
	f.popCleanups(outer)
	return result
}

func (f *function) label(l *typed.Label) *ir.Block {
	if f.labels == nil {
		f.labels = map[*typed.Label]*ir.Block{}
	}
	if f.labels[l] == nil {
		f.labels[l] = f.NewBlock()
	}
	return f.labels[l]
}

// flow jumps to a block, unless control cannot get here.
func (f *function) flow(to *ir.Block) {
	if !f.Terminated() {
		f.Jump(to)
	}
}

// enter falls into a block and goes on in it.
func (f *function) enter(b *ir.Block) {
	f.flow(b)
	f.SetBlock(b)
}

func (f *function) ifStmt(s *typed.If) {
	then, otherwise := f.NewBlock(), f.NewBlock()
	f.test(s.Cond, then, otherwise)
	f.SetBlock(then)
	f.stmt(s.Then)
	if s.Else == nil {
		f.enter(otherwise)
		return
	}
	end := f.NewBlock()
	f.flow(end)
	f.SetBlock(otherwise)
	f.stmt(s.Else)
	f.enter(end)
}

func (f *function) loop(s *typed.Loop) {
	head, body := f.NewBlock(), f.NewBlock()
	if s.BodyFirst {
		f.flow(body)
	}
	f.enter(head)
	if s.Cond != nil {
		f.test(s.Cond, body, f.label(s.Break))
	}
	f.enter(body)
	f.stmt(s.Body)
	f.enter(f.label(s.Continue))
	if s.Post != nil {
		f.full(s.Post, nil)
	}
	f.flow(head)
	f.SetBlock(f.label(s.Break))
	// The tree may use this loop again.
	delete(f.labels, s.Break)
	delete(f.labels, s.Continue)
}

func (f *function) switchStmt(s *typed.Switch) {
	x := f.full(s.X, nil).Value
	var cases []ir.Case
	for _, c := range s.Cases {
		if c.Low == c.High && x.Type != ir.I128 {
			cases = append(cases, ir.Case{Value: c.Low.Lo, To: f.label(c.To)})
			continue
		}
		span, _ := ir.Eval(ir.OpSub, x.Type, x.Type, c.High, c.Low)
		distance, next := f.Binary(ir.OpSub, x, f.Const(x.Type, c.Low)), f.NewBlock()
		f.Branch(f.Cmp(ir.ULe, distance, f.Const(x.Type, span)), f.label(c.To), next)
		f.SetBlock(next)
	}
	if len(cases) > 0 {
		f.Switch(x, f.label(s.Default), cases)
	} else {
		f.Jump(f.label(s.Default))
	}
	f.stmt(s.Body)
	f.enter(f.label(s.Break))
}

func (f *function) returnStmt(s *typed.Return) {
	var result *ir.Value
	switch {
	case s.X == nil:
	case f.Func.Sig.Hidden() > 0:
		f.full(s.X, f.Func.Params[0])
	default:
		result = f.full(s.X, nil).Value
	}
	f.leave(s.Leaves)
	if result == nil || f.Func.Sig.ResultType() == ir.Void {
		f.fallOff()
	} else {
		f.Return(result)
	}
}
