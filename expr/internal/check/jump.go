package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// flow is what a function's jumps need to know.
type flow struct {
	defers              []*typed.Defer // those in force, outermost first
	breakTo, continueTo *target
	cases               *cases

	labels map[string]*target
	gotos  []pendingGoto
	// addressed lists the labels whose address is taken. That address is one more than the index.
	addressed []*target
	computed  []pendingSwitch
}

// A target is a label, and the Defers in force there.
type target struct {
	label   *typed.Label
	defers  []*typed.Defer
	defined bool
	pos     token.Pos // of its first mention
}

type pendingGoto struct {
	jump   *typed.Goto
	to     *target
	defers []*typed.Defer
	pos    token.Pos
}

type pendingSwitch struct {
	dispatch *typed.Switch
	defers   []*typed.Defer
	pos      token.Pos
}

// cases is a switch that is being checked.
type cases struct {
	*typed.Switch
	defers int
	seen   map[ir.Bits]bool
	ranges []typed.Case
}

func (c *Checker) newTarget() *target {
	return &target{label: &typed.Label{}, defers: c.fn.defers, defined: true}
}

// leaving lists the Defers that a jump runs, innermost first.
func (c *Checker) leaving(from, to []*typed.Defer) []*typed.Defer {
	c.spend(8 * len(from))
	left := slices.Clone(from[len(to):])
	slices.Reverse(left)
	return left
}

func (c *Checker) jump(to *target, otherwise string) {
	if to == nil {
		c.errorf("%s", otherwise)
	}
	c.emit(&typed.Goto{To: to.label, Leaves: c.leaving(c.fn.defers, to.defers)})
}

func (c *Checker) label(name string) *target {
	if c.fn.labels[name] == nil {
		made(&c.fn.labels)[name] = &target{label: &typed.Label{Name: name}, pos: c.pos}
	}
	return c.fn.labels[name]
}

func (c *Checker) defineLabel(name string) {
	t := c.label(name)
	if t.defined {
		c.errorf("redefinition of label '%s'", name)
	}
	t.defined, t.defers = true, c.fn.defers
	c.emit(t.label)
}

func (c *Checker) labelAddress(name string) typed.Expr {
	t := c.label(name)
	c.spend(len(c.fn.addressed) / 8)
	if !slices.Contains(c.fn.addressed, t) {
		c.fn.addressed = append(c.fn.addressed, t)
	}
	return integer(voidPointer, int64(slices.Index(c.fn.addressed, t)+1))
}

func (c *Checker) gotoStmt(s *syntax.Goto) {
	fn := c.fn
	if s.Target == nil {
		jump := &typed.Goto{}
		fn.gotos = append(fn.gotos, pendingGoto{jump, c.label(s.Label), fn.defers, s.Pos})
		c.emit(jump)
		return
	}
	nowhere := &typed.Label{}
	dispatch := &typed.Switch{X: c.convertAsC(c.expr(s.Target), voidPointer), Default: nowhere, Break: nowhere}
	fn.computed = append(fn.computed, pendingSwitch{dispatch, fn.defers, s.Pos})
	c.emit(dispatch)
	c.eval(fail("a computed goto has no label to go to"))
}

// resolveJumps completes the gotos of a function whose labels are all known.
func (c *Checker) resolveJumps() {
	fn := c.fn
	for _, to := range fn.addressed {
		if c.pos = to.pos; !to.defined {
			c.errorf("use of undeclared label '%s'", to.label.Name)
		}
	}
	for _, s := range fn.computed {
		c.spend(2 * nodeCost * len(fn.addressed))
		arms := &typed.Block{}
		for i, to := range fn.addressed {
			arm, jump, id := &typed.Label{}, &typed.Goto{}, ir.IntBits(int64(i+1))
			s.dispatch.Cases = append(s.dispatch.Cases, typed.Case{Low: id, High: id, To: arm})
			arms.Stmts = append(arms.Stmts, arm, jump)
			fn.gotos = append(fn.gotos, pendingGoto{jump, to, s.defers, s.pos})
		}
		s.dispatch.Body = arms
	}
	for _, g := range fn.gotos {
		c.pos = g.pos
		switch n := len(g.to.defers); {
		case !g.to.defined:
			c.errorf("use of undeclared label '%s'", g.to.label.Name)
		case n > len(g.defers) || !slices.Equal(g.defers[:n], g.to.defers):
			c.errorf("cannot jump to '%s', past a declaration that needs cleaning up", g.to.label.Name)
		}
		g.jump.To, g.jump.Leaves = g.to.label, c.leaving(g.defers, g.to.defers)
	}
}

func (c *Checker) switchStmt(s *syntax.Switch) {
	fn := c.fn
	x := c.promote(c.integerOperand(c.head(s.Init, s.CondDecl, s.Cond)))
	breakTo, outer := fn.breakTo, fn.cases
	fn.breakTo = c.newTarget()
	result := &typed.Switch{X: x, Break: fn.breakTo.label}
	fn.cases = &cases{Switch: result, defers: len(fn.defers), seen: map[ir.Bits]bool{}}
	result.Body = c.nested(s.Body)
	fn.breakTo, fn.cases = breakTo, outer
	if result.Default == nil {
		result.Default = result.Break
	}
	c.emit(result)
}

func (c *Checker) caseLabel(s *syntax.Case) {
	sw, label := c.fn.cases, &typed.Label{}
	switch {
	case sw == nil:
		c.errorf("a case label is not in a switch")
	case len(c.fn.defers) != sw.defers:
		c.errorf("cannot jump to this case, past a declaration that needs cleaning up")
	case s.Value == nil && sw.Default != nil:
		c.errorf("a switch has only one default")
	case s.Value == nil:
		sw.Default = label
	default:
		c.addCase(sw, s, label)
	}
	c.emit(label)
	c.stmt(s.Body)
}

func (c *Checker) addCase(sw *cases, s *syntax.Case, label *typed.Label) {
	t := sw.X.Type()
	value := func(x syntax.Expr) ir.Bits { return cast(c.integerConstant(x), t).(*typed.Const).Bits }
	atMost := func(a, b ir.Bits) bool { return ir.Compare(bySign(t, ir.SLe, ir.ULe), typed.MachineType(t), a, b) }
	arm := typed.Case{Low: value(s.Value), To: label}
	arm.High = arm.Low
	rivals := sw.ranges
	if s.Last != nil {
		if arm.High = value(s.Last); !atMost(arm.Low, arm.High) {
			return
		}
		rivals, sw.ranges = sw.Cases, append(sw.ranges, arm)
	}
	c.spend(len(rivals))
	overlaps := func(other typed.Case) bool { return atMost(other.Low, arm.High) && atMost(arm.Low, other.High) }
	if sw.seen[arm.Low] || slices.ContainsFunc(rivals, overlaps) {
		c.errorf("duplicate case value")
	}
	sw.seen[arm.Low] = true
	sw.Cases = append(sw.Cases, arm)
}

// counted makes an expression that runs body for each index from 0 to count, or in reverse.
func (c *Checker) counted(count typed.Expr, reverse bool, body func(index typed.Expr) typed.Expr) typed.Expr {
	var l lets
	count = l.bind(cast(count, types.Long))
	i := ref(&typed.Var{Type: types.Long})
	index := c.load(i)
	if reverse {
		index = minus(minus(count, integer(types.Long, 1)), index)
	}
	loop := &typed.Loop{
		Cond: compare(types.Bool, ir.SLt, c.load(i), count), Post: store(i, plus(c.load(i), integer(types.Long, 1))),
		Body: &typed.Eval{X: body(index)}, Break: &typed.Label{}, Continue: &typed.Label{},
	}
	return l.in(&typed.StmtExpr{Info: prvalue(types.Void), Stmts: []typed.Stmt{&typed.Eval{X: initAt(i, zero(types.Long))}, loop}})
}
