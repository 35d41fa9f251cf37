package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// This file has what gdb adds to the languages. None of it changes the meaning of valid C or C++.

// atPrompt reports whether the text being checked is the command's own, and not that of a definition.
func (c *Checker) atPrompt() bool { return c.fn == c.entry && !c.fn.startup && c.depth == 0 }

// artificialArray is gdb's x@count.
func (c *Checker) artificialArray(x, count typed.Expr) typed.Expr {
	if !isLValue(x) || bitWidth(x) != 0 {
		c.errorf("the left operand of '@' must be an object in memory")
	}
	c.size(x.Type())
	return c.withBounds(func() typed.Expr {
		t := c.arrayType(x.Type(), c.integerOperand(count))
		return deref(c.address(x, voidPointer), t)
	})
}

// assignWhole assigns a list or a string to an array. It returns nil for other operands.
func (c *Checker) assignWhole(x, y typed.Expr) typed.Expr {
	_, list := y.(*braces)
	t := x.Type()
	if !c.atPrompt() || !isLValue(x) || !isArray(t) || isConst(t) || isNonTrivial(t) || !list && !initializesText(y, t) {
		return nil
	}
	c.requireRoom(t)
	return store(x, c.copyInit(t, y))
}

// asArray is a cast to an array type, which sees the memory of an object as that.
func (c *Checker) asArray(x typed.Expr, t types.Type) typed.Expr {
	if x = c.resolve(x); !c.atPrompt() || !isLValue(x) || bitWidth(x) != 0 || funcOf(x.Type()) != nil {
		return nil
	}
	c.size(t)
	return deref(c.address(x, voidPointer), t)
}

// convenienceFunction returns $_streq, $_strlen or $_isvoid, which need no call, or nil.
func convenienceFunction(name string) entity {
	texts := func(n int, expand func(c *Checker, of []*text) typed.Expr) entity {
		return taking(n, func(c *Checker, args []typed.Expr) typed.Expr {
			var l lets
			var of []*text
			for _, x := range args {
				if len(args) != n || !c.isText(x, c.model.Char) {
					c.errorAt(x, "'%s' takes %d strings", name, n)
				}
				of = append(of, c.textOf(&l, x))
			}
			return l.in(cast(expand(c, of), types.Int))
		})
	}
	switch name {
	case "$_streq":
		return texts(2, func(c *Checker, of []*text) typed.Expr { return c.compareTexts(token.Eq, of[0], of[1]) })
	case "$_isvoid":
		return taking(1, func(_ *Checker, args []typed.Expr) typed.Expr { return truth(types.Int, types.IsVoid(args[0].Type())) })
	case "$_strlen":
		return texts(1, func(_ *Checker, of []*text) typed.Expr { return of[0].size })
	}
	return nil
}

// inFunction finds gdb's function::name. It returns nil if the qualifier names no function of the program.
func (c *Checker) inFunction(qualifier *syntax.Name, name string) entity {
	set, _ := c.resolveName(qualifier, wantAny).(*overloads)
	if set == nil || !set.funcs[0].fromProgram() {
		return nil
	}
	var first error
	for _, f := range set.funcs {
		if s := c.programSymbol(f); s != nil {
			v, err := c.program.InFunction(s, name)
			if err == nil {
				return c.fromSymbol(v)
			}
			first = cmp.Or(first, err)
		}
	}
	c.errorf("%w", first)
	return nil
}

func (c *Checker) noteLeadingAssignment(text *syntax.Block) {
	if s, ok := text.Stmts[0].(*syntax.ExprStmt); ok && c.request.Mode == plugin.Expression {
		c.leadingAssignment, _ = s.X.(*syntax.Assign)
	}
}

// assignConvenience makes a $name by assigning to it. One made so takes the type of each later
// value too, if the assignment starts the text: further on, it may be in a loop. It returns nil for other assignments.
func (c *Checker) assignConvenience(x *syntax.Assign) typed.Expr {
	n, ok := x.X.(*syntax.Name)
	if !ok || !isPersistent(n.Ident) {
		return nil
	}
	old := c.program.Local(n.Ident)
	isNew := x.Op == token.Assign && c.lookup(n.Ident, wantAny) == nil
	if !isNew && (old == nil || !old.Untyped || x != c.leadingAssignment) {
		return nil
	}
	value := c.operand(x.Y)
	if _, list := value.(*braces); !isNew && (list || x.Op != token.Assign && !isScalar(old.Type)) {
		return c.assign(x.Op, c.expr(n), value)
	}
	if x.Op != token.Assign {
		value = c.binary(x.Op.Operator(), c.expr(n), value)
	}
	if !isNew && same(old.Type, decayed(c.resolve(value).Type())) {
		return c.assign(token.Assign, c.expr(n), value)
	}
	value = c.rvalue(c.resolve(value))
	object := ref(c.persistent(n.Ident, value.Type()))
	if s := c.program.Local(n.Ident); s != nil {
		s.Untyped = true
	}
	return seq(initAt(object, value), object)
}

// asLanes sees a vector as gdb does its registers, by a member such as v4_float. It returns nil for other operands.
func (c *Checker) asLanes(x typed.Expr, member string) typed.Expr {
	if a := arrayOf(x.Type()); a == nil || !a.Vector {
		return nil
	}
	for name, lane := range map[string]types.Type{
		"int8": types.SChar, "int16": types.Short, "int32": types.Int, "int64": types.Long, "float": types.Float, "double": types.Double,
	} {
		if count := c.sizeof(x.Type()) / c.sizeof(lane); member == fmt.Sprintf("v%d_%s", count, name) {
			return view(c.materialize(x), types.ArrayOf(lane, count), typed.LValue)
		}
	}
	return nil
}

// withSignature keeps the functions that have the parameters of a quoted name.
func (c *Checker) withSignature(funcs []*function, n *syntax.Name) []*function {
	wanted := c.funcType(types.Void, n.Params)
	kept := slices.DeleteFunc(slices.Clone(funcs), func(f *function) bool { return f.typ != nil && !sameSignature(wanted, f.typ) })
	if len(kept) == 0 {
		c.errorf("no '%s' has those parameters; there are:%s", n, listCandidates(funcs))
	}
	return kept
}
