package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

var castNames = [...]string{
	syntax.CStyleCast: "cast", syntax.StaticCast: "static_cast", syntax.DynamicCast: "dynamic_cast",
	syntax.ConstCast: "const_cast", syntax.ReinterpretCast: "reinterpret_cast",
}

func (c *Checker) castExpr(x *syntax.Cast) typed.Expr {
	t := c.typeName(x.Type)
	if call, ok := unparen(x.X).(*syntax.Call); ok {
		// The cast says what a function with no debug information returns.
		c.pos = call.Pos
		operand := c.callExpr(call, t)
		c.pos = x.Pos
		return c.explicit(x.Kind, operand, t)
	}
	return c.explicit(x.Kind, c.operand(x.X), t)
}

func (c *Checker) explicit(kind syntax.CastKind, x typed.Expr, t types.Type) typed.Expr {
	if u, ok := x.(*untyped); ok {
		return view(ref(u.storage), types.NonReference(t), typed.LValue)
	}
	if types.IsVoid(t) {
		return c.discard(x)
	}
	if referenceOf(t) == nil {
		t = types.Unqualified(t)
	}
	var result typed.Expr
	switch {
	case isArray(t) && kind == syntax.CStyleCast:
		result = c.asArray(x, t)
	case !c.cxx && referenceOf(t) == nil:
		result = c.castAsC(x, t)
	case kind == syntax.DynamicCast:
		result = c.dynamicCast(c.resolve(x), t)
	case kind == syntax.ConstCast:
		result = c.constCast(c.resolve(x), t)
	case kind == syntax.ReinterpretCast:
		result = c.reinterpretCast(c.resolve(x), t)
	default:
		if result = c.staticCast(x, t); result == nil && kind == syntax.CStyleCast {
			result = c.reinterpretCast(c.resolve(x), t)
		}
	}
	if result == nil {
		c.errorf("cannot %s from '%s' to '%s'", castNames[kind], c.resolve(x).Type(), t)
	}
	return result
}

// The functions below return nil for a cast that they do not allow.

func (c *Checker) castAsC(x typed.Expr, t types.Type) typed.Expr {
	if arrayOf(t) != nil && !isVector(t) {
		return nil
	}
	x = c.rvalue(x)
	from := x.Type()
	switch r := recordOf(t); {
	case same(from, t) && !isScalar(t):
		return x
	case isArithmetic(t) && isArithmetic(from), isScalar(t) && isScalar(from) && !isFloat(t) && !isFloat(from):
		if from == t && bitWidth(x) != 0 {
			return &typed.Convert{Info: prvalue(t), X: x} // It is no longer promoted as a bit-field.
		}
		return c.arithmetic(x, t)
	case (isVector(t) || isVector(from)) && c.sizeof(t) == c.sizeof(from):
		return c.reinterpret(x, t)
	case r != nil && r.Tag == types.Union:
		for _, f := range c.bodyOf(r).Fields {
			if same(f.Type, from) {
				return &typed.Aggregate{Info: prvalue(t), Zero: true, Parts: []typed.Part{{Value: x}}}
			}
		}
	}
	return nil
}

// referent returns the object that a pointer bound to the reference type t designates.
func referent(pointer typed.Expr, t types.Type) typed.Expr {
	r := referenceOf(t)
	object := deref(pointer, r.Elem)
	if r.RValue && funcOf(r.Elem) == nil {
		object.Header().Cat = typed.XValue
	}
	return object
}

func (c *Checker) staticCast(x typed.Expr, t types.Type) typed.Expr {
	if _, ok := x.(*overloadSet); ok && referenceOf(t) == nil {
		if conv := c.implicit(x, t, allowUser); conv != nil {
			return conv.apply()
		}
	}
	x = c.resolve(x)
	from := x.Type()
	if r := referenceOf(t); r != nil {
		switch {
		case isPRValue(x):
		case same(from, r.Elem), derives(from, r.Elem):
			return referent(c.addressOf(c.toBase(x, r.Elem)), t)
		case derives(r.Elem, from):
			return referent(c.addressOf(c.toDerived(x, r.Elem)), t)
		}
		if conv := c.implicit(x, t, allowExplicit); conv != nil {
			return referent(conv.apply(), t)
		}
		return nil
	}
	if recordOf(t) != nil {
		return c.directInit(t, []typed.Expr{x})
	}
	if recordOf(from) != nil {
		if conv := c.implicit(x, t, allowExplicit); conv != nil {
			return conv.apply()
		}
		return nil
	}
	x = c.rvalue(x)
	from = x.Type()
	numeric := func(t types.Type) bool { return isArithmetic(t) || isEnum(t) }
	switch p, q := pointee(from), pointee(t); {
	case numeric(from) && numeric(t):
		return c.arithmetic(x, t)
	case p == nil || q == nil:
	case derives(p, q):
		return c.adjustPointer(x, t, func(object typed.Expr) typed.Expr { return c.toBase(object, q) })
	case derives(q, p):
		return c.adjustPointer(x, t, func(object typed.Expr) typed.Expr { return c.toDerived(object, q) })
	case types.IsVoid(p):
		return cast(x, t)
	}
	if conv := c.implicit(x, t, allowExplicit); conv != nil {
		return conv.apply()
	}
	return nil
}

func (c *Checker) constCast(x typed.Expr, t types.Type) typed.Expr {
	if r := referenceOf(t); r != nil {
		if isPRValue(x) || !similar(x.Type(), r.Elem) {
			return nil
		}
		return referent(c.addressOf(x), t)
	}
	if x = c.rvalue(x); !isPointer(t) || !similar(x.Type(), t) {
		return nil
	}
	return cast(x, t)
}

// similar reports whether two types differ only in qualifiers, at any level of pointer.
func similar(a, b types.Type) bool {
	if isPointer(a) && isPointer(b) {
		return similar(pointee(a), pointee(b))
	}
	return same(a, b)
}

func (c *Checker) reinterpretCast(x typed.Expr, t types.Type) typed.Expr {
	if referenceOf(t) != nil {
		if isPRValue(x) || bitWidth(x) != 0 {
			return nil
		}
		return referent(c.addressOf(x), t)
	}
	if recordOf(x.Type()) != nil || isFloat(x.Type()) || isFloat(t) {
		return nil
	}
	return c.castAsC(x, t)
}

// constructExpr checks T(args) and T{args}.
func (c *Checker) constructExpr(x *syntax.Construct) typed.Expr {
	args := c.operands(x.Args)
	if x.List != nil {
		args = []typed.Expr{c.braces(x.List)}
	}
	var t types.Type
	if bare := c.bareTemplate(&x.Type.Specifiers); bare != nil {
		t = c.deduceClass(bare, args)
	} else {
		t = c.typeName(x.Type)
	}
	if x.List == nil {
		return c.functionalCast(t, args)
	}
	_, value := c.initialValue(t, syntax.BraceInit, args)
	if referenceOf(t) != nil {
		return referent(value, t)
	}
	return value
}

func (c *Checker) functionalCast(t types.Type, args []typed.Expr) typed.Expr {
	switch {
	case len(args) == 0 && types.IsVoid(t):
		return nothing()
	case len(args) == 1 && recordOf(t) == nil:
		return c.explicit(syntax.CStyleCast, args[0], t)
	}
	return c.directInit(t, args)
}
