package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A body is the state of checking one function.
type body struct {
	name   string
	source *function  // nil for the entry
	result types.Type // it holds auto until a return statement decides it
	this   typed.Expr // the object of a method

	// startup is set where initializers are those of static objects.
	startup bool
	// exposed is set once a pointer may lead into the function's frame, or into what an object there owns.
	exposed bool
	// lentText is set once the characters of a temporary string have been asked for.
	lentText bool

	stmts  []typed.Stmt // of the current block
	bounds typed.Expr   // computes the lengths of array types just named
	flow
}

func (c *Checker) emit(s typed.Stmt) { c.fn.stmts = append(c.fn.stmts, s) }
func (c *Checker) eval(x typed.Expr) { c.emit(&typed.Eval{X: x}) }

func (c *Checker) flushBounds() {
	if c.fn.bounds != nil {
		c.eval(c.fn.bounds)
		c.fn.bounds = nil
	}
}

// deferred adds something to do when the current block is left.
func (c *Checker) deferred(d *typed.Defer) {
	c.emit(d)
	c.spend(len(c.fn.defers))
	c.fn.defers = append(slices.Clip(c.fn.defers), d)
}

// collect gathers the statements that f emits.
func (c *Checker) collect(f func()) *typed.Block {
	fn := c.fn
	stmts, defers := fn.stmts, fn.defers
	defer func() { fn.stmts, fn.defers = stmts, defers }()
	fn.stmts = nil
	f()
	return &typed.Block{Stmts: fn.stmts}
}

// block is collect in a new scope.
func (c *Checker) block(f func()) *typed.Block {
	c.push(inBlock)
	b := c.collect(f)
	c.pop()
	return b
}

func (c *Checker) nested(s syntax.Stmt) *typed.Block {
	return c.block(func() {
		if b, ok := s.(*syntax.Block); ok {
			c.stmts(b.Stmts)
		} else {
			c.stmt(s)
		}
	})
}

func (c *Checker) stmts(list []syntax.Stmt) {
	for _, s := range list {
		c.stmt(s)
	}
}

func (c *Checker) stmt(s syntax.Stmt) {
	if s == nil {
		return
	}
	c.pos = s.Position()
	defer c.ascend(c.descend(heavy))
	switch s := s.(type) {
	case *syntax.Block:
		c.emit(c.nested(s))
	case *syntax.ExprStmt:
		c.eval(c.discard(c.operand(s.X)))
	case *syntax.If:
		c.emit(c.block(func() { c.ifStmt(s) }))
	case *syntax.While:
		c.loop(s.CondDecl, s.Cond, nil, s.Body)
	case *syntax.DoWhile:
		loop := c.newLoop(func() { c.emit(c.nested(s.Body)) })
		loop.Cond, loop.BodyFirst = c.condition(c.operand(s.Cond)), true
		c.emit(loop)
	case *syntax.For:
		c.emit(c.block(func() {
			c.stmt(s.Init)
			c.loop(s.CondDecl, s.Cond, s.Post, s.Body)
		}))
	case *syntax.RangeFor:
		c.emit(c.block(func() { c.rangeFor(s) }))
	case *syntax.Switch:
		c.emit(c.block(func() { c.switchStmt(s) }))
	case *syntax.Case:
		c.caseLabel(s)
	case *syntax.Labeled:
		c.defineLabel(s.Label)
		c.stmt(s.Body)
	case *syntax.Goto:
		c.gotoStmt(s)
	case *syntax.Break:
		c.jump(c.fn.breakTo, "'break' is not in a loop or switch")
	case *syntax.Continue:
		c.jump(c.fn.continueTo, "'continue' is not in a loop")
	case *syntax.Return:
		c.returnStmt(s)
	case *syntax.Try:
		c.tryStmt(s)
	case *syntax.Asm:
		if !s.Barrier {
			c.unsupported("inline asm")
		}
		c.eval(op(ir.OpFence, types.Void))
	case syntax.Decl:
		c.decl(s)
	}
}

// head checks what stands in the parentheses of an if, loop or switch.
func (c *Checker) head(init syntax.Stmt, decl *syntax.Declaration, cond syntax.Expr) typed.Expr {
	c.stmt(init)
	if decl != nil {
		c.decl(decl)
	}
	return c.expr(cond)
}

func (c *Checker) ifStmt(s *syntax.If) {
	cond := c.condition(c.head(s.Init, s.CondDecl, s.Cond))
	if !s.Constexpr {
		result := &typed.If{Cond: cond, Then: c.nested(s.Then)}
		if next, ok := s.Else.(*syntax.If); ok && len(c.scope.names)+len(c.scope.tags) == 0 {
			// The chain shares one scope, so that lookups do not grow with it.
			defer c.ascend(c.descend(heavy))
			result.Else = c.collect(func() { c.ifStmt(next) })
		} else if s.Else != nil {
			result.Else = c.nested(s.Else)
		}
		c.emit(result)
		return
	}
	switch k, ok := c.mustEvaluate(cond).(*typed.Const); {
	case !ok:
		c.errorAt(cond, "the condition of 'if constexpr' is not constant")
	case isZero(k):
		c.emit(c.nested(s.Else))
	default:
		c.emit(c.nested(s.Then))
	}
}

// newLoop makes a loop around the statements that body emits.
func (c *Checker) newLoop(body func()) *typed.Loop {
	fn := c.fn
	breakTo, continueTo := fn.breakTo, fn.continueTo
	fn.breakTo, fn.continueTo = c.newTarget(), c.newTarget()
	loop := &typed.Loop{Break: fn.breakTo.label, Continue: fn.continueTo.label}
	loop.Body = c.block(body)
	fn.breakTo, fn.continueTo = breakTo, continueTo
	return loop
}

func (c *Checker) loop(decl *syntax.Declaration, cond, post syntax.Expr, body syntax.Stmt) {
	var test, step typed.Expr
	if cond != nil && decl == nil {
		test = c.condition(c.operand(cond))
	}
	if post != nil && decl == nil {
		step = c.discard(c.operand(post))
	}
	loop := c.newLoop(func() {
		if decl == nil {
			c.emit(c.nested(body))
			return
		}
		// The condition's variable lives for one turn, which includes the step.
		failed := not(types.Bool, c.condition(c.head(nil, decl, cond)))
		c.emit(&typed.If{Cond: failed, Then: c.collect(func() { c.jump(c.fn.breakTo, "") })})
		c.fn.continueTo = c.newTarget()
		c.emit(c.nested(body))
		c.emit(c.fn.continueTo.label)
		if post != nil {
			c.eval(c.discard(c.operand(post)))
		}
	})
	loop.Cond, loop.Post = test, step
	c.emit(loop)
}

func (c *Checker) returnStmt(s *syntax.Return) {
	fn := c.fn
	var x typed.Expr
	if s.X != nil {
		x = c.operand(s.X)
	}
	if fn == c.entry && x != nil {
		c.errorf("'return' cannot give an expression its value; end the text with that value instead")
	}
	if hasAuto(fn.result) {
		c.setResult(c.deduceResult(fn.result, s.X, x))
	}
	switch {
	case x == nil:
		if c.cxx && fn != c.entry && !types.IsVoid(fn.result) {
			c.errorf("'%s' must return a value", fn.name)
		}
	case types.IsVoid(fn.result):
		if x = c.resolve(x); c.cxx && !types.IsVoid(x.Type()) {
			c.errorAt(x, "'%s' returns void, not '%s'", fn.name, x.Type())
		}
		x = c.discard(x)
	default:
		if v, ok := x.(*typed.VarRef); ok && c.cxx && !v.Var.Static && recordOf(fn.result) != nil {
			x = moved(x)
		}
		x = c.convert(x, fn.result)
	}
	c.emit(&typed.Return{X: x, Leaves: c.leaving(fn.defers, nil)})
}

// setResult decides a result type that was auto.
func (c *Checker) setResult(t types.Type) {
	c.fn.result = t
	deduced := *c.fn.source.typ
	deduced.Result = t
	c.fn.source.typ = &deduced
}

// stmtExpr checks GNU's ({...}).
func (c *Checker) stmtExpr(b *syntax.Block) typed.Expr {
	return c.valued(b.Stmts, func(x typed.Expr) typed.Expr { return c.rvalue(x) })
}

// valued checks statements, and gives them the value that finish makes of the last, if that is an expression.
func (c *Checker) valued(list []syntax.Stmt, finish func(typed.Expr) typed.Expr) typed.Expr {
	result := &typed.StmtExpr{Info: prvalue(types.Void)}
	startup := c.fn.startup
	c.fn.startup = false
	result.Stmts = c.block(func() {
		for len(list) > 0 {
			c.stmts(list[:len(list)-1])
			switch last := list[len(list)-1].(type) {
			case *syntax.Labeled:
				c.defineLabel(last.Label)
				list = []syntax.Stmt{last.Body}
				continue
			case *syntax.ExprStmt:
				c.pos = last.Pos
				result.Result = finish(c.operand(last.X))
				result.Info = like(result.Result)
			default:
				c.stmt(last)
			}
			break
		}
	}).Stmts
	c.fn.startup = startup
	return result
}
