package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// Operands whose meaning depends on their use. They never enter the typed tree.
type (
	// A braces is an initializer list, with its values checked.
	braces struct {
		typed.Info
		items []braceItem
	}

	// An untyped is a variable that has a symbol but no debug information.
	untyped struct {
		typed.Info
		*variable
	}
)

type braceItem struct {
	designators []syntax.Designator
	value       typed.Expr
}

// expr checks an expression that must have a type of its own.
func (c *Checker) expr(x syntax.Expr) typed.Expr { return c.resolve(c.operand(x)) }

// resolve gives an operand its meaning where the context offers no type.
func (c *Checker) resolve(x typed.Expr) typed.Expr {
	switch x := x.(type) {
	case *braces:
		c.errorAt(x, "an initializer list cannot be used here")
	case *untyped:
		c.errorAt(x, "'%s' has unknown type; cast it to its declared type, as in '(int)%[1]s'", x.name)
	case *boundMethod:
		c.errorAt(x, "a method that is selected through a pointer must be called")
	case *overloadSet:
		return c.soleFunction(x)
	}
	return x
}

// operand checks any expression. The result may be a *braces, an *untyped or an *overloadSet.
func (c *Checker) operand(x syntax.Expr) typed.Expr {
	defer c.ascend(c.descend(1))
	outer := c.pos
	c.pos = x.Position()
	result := c.dispatch(x)
	result.Header().Pos = x.Position()
	c.pos = outer
	return result
}

func (c *Checker) dispatch(x syntax.Expr) typed.Expr {
	switch x := x.(type) {
	case *syntax.Name:
		return c.name(x)
	case *syntax.IntLit:
		return c.intLit(x)
	case *syntax.FloatLit:
		return c.floatLit(x)
	case *syntax.CharLit:
		return c.charLit(x)
	case *syntax.StringLit:
		return c.stringLit(c.charType(x.Encoding), x.Value)
	case *syntax.BoolLit:
		return truth(types.Bool, x.Value)
	case *syntax.Nullptr:
		return zero(types.Nullptr)
	case *syntax.This:
		return c.thisPointer()
	case *syntax.Paren:
		return c.operand(x.X)
	case *syntax.Unary:
		if x.Op == token.Amp {
			return c.addressExpr(x.X)
		}
		return c.unary(x.Op, c.expr(x.X))
	case *syntax.Postfix:
		return c.increment(x.Op, c.expr(x.X), true)
	case *syntax.Binary:
		left := c.operand(x.X)
		return c.binary(x.Op, left, c.operand(x.Y))
	case *syntax.Assign:
		return c.assignExpr(x)
	case *syntax.Cond:
		return c.conditional(x)
	case *syntax.Call:
		return c.callExpr(x, nil)
	case *syntax.Index:
		left := c.expr(x.X)
		return c.index(left, c.operand(x.Index))
	case *syntax.Member:
		return c.memberExpr(x)
	case *syntax.Cast:
		return c.withBounds(func() typed.Expr { return c.castExpr(x) })
	case *syntax.CompoundLit:
		return c.withBounds(func() typed.Expr { return c.compoundLit(x) })
	case *syntax.InitList:
		return c.braces(x)
	case *syntax.Sizeof:
		return c.withBounds(func() typed.Expr { return c.sizeofExpr(x) })
	case *syntax.Alignof:
		return c.alignofExpr(x)
	case *syntax.Generic:
		return c.generic(x)
	case *syntax.StmtExpr:
		return c.stmtExpr(x.Body)
	case *syntax.LabelAddr:
		return c.labelAddress(x.Label)
	case *syntax.Offsetof:
		return c.offsetof(x)
	case *syntax.VaArg:
		return c.vaArg(x)
	case *syntax.TypesCompatible:
		return truth(types.Int, compatible(types.Unqualified(c.typeName(x.A)), types.Unqualified(c.typeName(x.B))))
	case *syntax.Construct:
		return c.constructExpr(x)
	case *syntax.New:
		return c.newExpr(x)
	case *syntax.Delete:
		return c.deleteExpr(x)
	case *syntax.Throw:
		return c.throw(x)
	case *syntax.Typeid:
		return c.typeid(x)
	case *syntax.Lambda:
		return c.lambda(x)
	case *syntax.SizeofPack:
		return c.sizeofPack(x)
	case *syntax.Fold:
		return c.fold(x)
	case *syntax.Noexcept:
		c.unsupported("the noexcept operator")
	}
	c.errorf("a pack expansion cannot be used here")
	return nil
}

// operands checks a list of arguments, expanding any packs.
func (c *Checker) operands(list []syntax.Expr) []typed.Expr {
	result := make([]typed.Expr, 0, len(list))
	for _, x := range list {
		if p, ok := x.(*syntax.PackExpansion); ok {
			c.expand(p.X, func() { result = append(result, c.operand(p.X)) })
		} else {
			result = append(result, c.operand(x))
		}
	}
	return result
}

func (c *Checker) braces(list *syntax.InitList) *braces {
	b := &braces{Info: typed.Info{T: types.Void, Pos: list.Pos}, items: make([]braceItem, 0, len(list.Items))}
	for _, item := range list.Items {
		for _, value := range c.operands([]syntax.Expr{item.Value}) {
			b.items = append(b.items, braceItem{item.Designators, value})
		}
	}
	return b
}

func unparen(x syntax.Expr) syntax.Expr {
	for {
		p, ok := x.(*syntax.Paren)
		if !ok {
			return x
		}
		x = p.X
	}
}

// unevaluatedExpr checks an operand that only its type is wanted of.
func (c *Checker) unevaluatedExpr(x syntax.Expr) (result typed.Expr) {
	c.withoutEvaluating(func() { result = c.expr(x) })
	return result
}

func (c *Checker) sizeofExpr(x *syntax.Sizeof) typed.Expr {
	var t types.Type
	if x.Type != nil {
		t = types.NonReference(c.typeName(x.Type))
	} else {
		operand := c.unevaluatedExpr(x.X)
		if t = operand.Type(); isVariable(t) {
			operand = c.expr(x.X)
			return seq(c.discard(operand), c.size(operand.Type()))
		}
		if !isPRValue(operand) && bitWidth(operand) != 0 {
			c.errorf("cannot take the size of a bit-field")
		}
	}
	return c.stride(t)
}

// stride is the size of t, which GNU C takes to be 1 for void and for functions.
func (c *Checker) stride(t types.Type) typed.Expr {
	if types.IsVoid(t) || funcOf(t) != nil {
		return integer(types.ULong, 1)
	}
	return c.size(t)
}

func (c *Checker) alignofExpr(x *syntax.Alignof) typed.Expr {
	if x.Type != nil {
		t := types.NonReference(c.typeName(x.Type))
		if r := recordOf(t); r != nil {
			c.bodyOf(r)
		}
		return integer(types.ULong, types.Alignof(t))
	}
	operand := c.unevaluatedExpr(x.X)
	align := types.Alignof(operand.Type())
	switch operand := operand.(type) {
	case *typed.VarRef:
		align = max(align, operand.Var.Align)
	case *typed.Field:
		outer := types.Alignof(operand.X.Type()) | operand.Offset
		align = min(align, outer&-outer)
	}
	return integer(types.ULong, align)
}

func (c *Checker) generic(x *syntax.Generic) typed.Expr {
	t := types.Unqualified(decayed(c.unevaluatedExpr(x.X).Type()))
	var chosen syntax.Expr
	for _, association := range x.Cases {
		if association.Type == nil {
			chosen = association.Value
		} else if compatible(t, c.typeName(association.Type)) {
			return c.operand(association.Value)
		}
	}
	if chosen == nil {
		c.errorf("no _Generic association matches type '%s'", t)
	}
	return c.operand(chosen)
}

func (c *Checker) offsetof(x *syntax.Offsetof) typed.Expr {
	t := c.typeName(x.Type)
	object := deref(zero(types.PointerTo(t)), t)
	for _, d := range x.Path {
		if c.pos = d.Pos; d.Index != nil {
			object = c.index(object, c.expr(d.Index))
		} else {
			object = c.selectMember(object, &syntax.Name{Pos: d.Pos, Ident: d.Field})
		}
	}
	return cast(c.takeAddress(object), types.ULong)
}

func (c *Checker) compoundLit(x *syntax.CompoundLit) typed.Expr {
	list := c.braces(x.Init)
	t, value := c.initialValue(c.typeName(x.Type), syntax.BraceInit, []typed.Expr{list})
	switch {
	case c.cxx && !isArray(t):
		return value
	case c.fn.startup && typed.IsStatic(value):
		v := c.private("literal", t)
		v.Init = value
		return ref(v)
	case c.fn.startup:
		v := c.private("literal", t)
		return seq(initAt(ref(v), value), ref(v))
	}
	c.requireRoom(t)
	return &typed.Temp{Info: lvalue(t), Var: &typed.Var{Type: t}, Init: value}
}

// withBounds checks an expression that may name variable-length array types, whose lengths it computes first.
func (c *Checker) withBounds(check func() typed.Expr) typed.Expr {
	fn := c.fn
	outer := fn.bounds
	fn.bounds = nil
	x := check()
	x, fn.bounds = seq(fn.bounds, x), outer
	return x
}
