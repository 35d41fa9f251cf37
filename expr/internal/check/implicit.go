package check

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// A leeway says which of C++'s implicit conversions may be used.
type leeway uint8

const (
	standardOnly leeway = iota
	allowUser
	allowExplicit // explicit conversion functions too
)

// A rank orders conversions from the best to the worst.
type rank uint8

const (
	exact        rank = iota
	toUnderlying      // of an enumeration whose underlying type is fixed
	promotion
	converting
	userDefined
	ellipsis
)

// A conversion is an implicit conversion sequence, with what [over.ics.rank] compares.
type conversion struct {
	rank rank
	// apply makes the converted value. Finding a conversion has no effect until then.
	apply func() typed.Expr

	toBool bool       // from a pointer
	target types.Type // what the resulting pointer or reference leads to, or the base class that is copied
	ref    *types.Reference

	// A user-defined conversion goes by way of via, and then by a standard one.
	via  any
	then *conversion
}

// compareConversions is negative if a is the better conversion of one argument, positive if b is, and else 0.
func compareConversions(a, b *conversion) int {
	switch {
	case a.rank != b.rank:
		return cmp.Compare(a.rank, b.rank)
	case a.rank == userDefined && (a.via != b.via || a.via == nil):
		return 0
	case a.rank == userDefined:
		if order := compareConversions(a.then, b.then); order != 0 {
			return order
		}
	case a.toBool != b.toBool:
		return prefer(b.toBool)
	case a.target == nil || b.target == nil || same(a.target, b.target):
	case derives(a.target, b.target) || types.IsVoid(b.target):
		return -1
	case derives(b.target, a.target) || types.IsVoid(a.target):
		return 1
	}
	if a.ref != nil && b.ref != nil && a.ref.RValue != b.ref.RValue {
		return prefer(a.ref.RValue)
	}
	if a.target == nil || b.target == nil || !same(a.target, b.target) || recordOf(a.target) != nil && (a.ref == nil) != (b.ref == nil) {
		return 0
	}
	switch p, q := cv(a.target), cv(b.target); {
	case p == q:
	case p&q == p:
		return -1
	case p&q == q:
		return 1
	}
	return 0
}

func prefer(first bool) int {
	if first {
		return -1
	}
	return 1
}

// implicit finds how x converts to t, or returns nil. A reference comes out as the address to bind.
func (c *Checker) implicit(x typed.Expr, t types.Type, allow leeway) *conversion {
	switch x := x.(type) {
	case *braces:
		return c.listConversion(x, t, allow)
	case *overloadSet:
		return c.functionConversion(x, t, allow)
	case *untyped, *boundMethod:
		return nil
	}
	if r := referenceOf(t); r != nil {
		return c.binding(x, r, allow)
	}
	from, t := x.Type(), types.Unqualified(t)
	switch {
	case recordOf(t) == nil && recordOf(from) == nil:
		return c.standard(x, t, allow)
	case same(from, t) && isPRValue(x):
		return &conversion{apply: func() typed.Expr { return x }}
	case same(from, t):
		return &conversion{apply: func() typed.Expr { return c.construct(t, []typed.Expr{x}, false) }}
	case derives(from, t):
		return &conversion{rank: converting, target: t, apply: func() typed.Expr { return c.construct(t, []typed.Expr{x}, false) }}
	case allow == standardOnly:
		return nil
	}
	return c.userConversion(x, t, allow)
}

// standard finds a conversion between types that are not classes.
func (c *Checker) standard(x typed.Expr, t types.Type, allow leeway) *conversion {
	from := types.Unqualified(decayed(x.Type()))
	conv := &conversion{rank: converting, apply: func() typed.Expr { return c.arithmetic(c.rvalue(x), t) }}
	switch {
	case types.IsVoid(t):
		return nil
	case isPointer(from) && isPointer(t):
		return c.pointerConversion(x, t, conv)
	case same(from, t):
		if conv.rank = exact; !isScalar(t) {
			conv.apply = func() typed.Expr { return c.rvalue(x) }
		}
	case isBool(t) && (isPointer(from) || isMemberPointer(from) || isNullptr(from) && allow == allowExplicit):
		conv.toBool, conv.apply = true, func() typed.Expr { return cast(c.condition(x), t) }
	case isEnum(t):
		return nil
	case isArithmetic(from) && isArithmetic(t):
		if e := types.As[*types.Enum](from); e != nil && same(e.Base, t) && (e.Base.Size < 4 || c.hasFixedBase(e)) {
			conv.rank = toUnderlying
		} else if isInteger(from) && same(c.promotedType(x), t) || isKind(from, types.KindFloat) && isKind(t, types.KindDouble) {
			conv.rank = promotion
		}
	case c.isNullConstant(x) && (isPointer(t) || isNullptr(t)):
	case c.isNullConstant(x) && isMemberPointer(t):
		conv.apply = func() typed.Expr { return nullMemberPointer(t) }
	case isMemberPointer(from) && isMemberPointer(t):
		p, q := types.As[*types.MemberPointer](from), types.As[*types.MemberPointer](t)
		if !relatedTo(q.Class, p.Class) || !addsQualifiers(p.Elem, q.Elem) {
			return nil
		}
		conv.apply = func() typed.Expr { return c.adjustMemberPointer(c.rvalue(x), q) }
	default:
		return nil
	}
	return conv
}

func (c *Checker) pointerConversion(x typed.Expr, t types.Type, conv *conversion) *conversion {
	p, q := pointee(decayed(x.Type())), pointee(t)
	conv.target = q
	_, literal := x.(*typed.String)
	switch {
	case addsQualifiers(p, q):
		conv.rank = exact
	case literal && same(p, q): // Compilers still take a literal for a char *.
	case cv(p)&^cv(q) != 0:
		return nil
	case types.IsVoid(q):
	case derives(p, q):
		conv.apply = func() typed.Expr {
			return c.adjustPointer(c.rvalue(x), t, func(object typed.Expr) typed.Expr { return c.toBase(object, q) })
		}
	default:
		return nil
	}
	return conv
}

// addsQualifiers reports whether a pointer to from safely becomes a pointer to to, by [conv.qual].
func addsQualifiers(from, to types.Type) bool {
	if cv(from)&^cv(to) != 0 {
		return false
	}
	return same(from, to) || isConst(to) && isPointer(from) && isPointer(to) && addsQualifiers(pointee(from), pointee(to))
}

// binding finds how a reference binds to x.
func (c *Checker) binding(x typed.Expr, r *types.Reference, allow leeway) *conversion {
	from, to := x.Type(), r.Elem
	takesRValue := r.RValue || cv(to) == types.Const
	if relatedTo(from, to) && bitWidth(x) == 0 {
		if cv(from)&^cv(to) != 0 || funcOf(to) == nil && (isLValue(x) && r.RValue || !isLValue(x) && !takesRValue) {
			return nil
		}
		conv := &conversion{ref: r, target: to, apply: func() typed.Expr { return c.address(c.toBase(c.materialize(x), to), r) }}
		if !same(from, to) {
			conv.rank = converting
		}
		return conv
	}
	if recordOf(from) != nil && allow != standardOnly && !r.RValue {
		if conv := c.byConversionFunction(x, &types.Reference{Elem: to}, allow, true); conv != nil {
			return conv
		}
	}
	if !takesRValue {
		return nil
	}
	inner := c.implicit(x, to, allow)
	if inner == nil {
		return nil
	}
	return c.boundToTemporary(inner, r)
}

func (c *Checker) boundToTemporary(inner *conversion, r *types.Reference) *conversion {
	conv := *inner
	conv.ref, conv.apply = r, func() typed.Expr { return c.address(c.materialize(inner.apply()), r) }
	return &conv
}

// listConversion finds how a braced list initializes a parameter.
func (c *Checker) listConversion(list *braces, t types.Type, allow leeway) *conversion {
	r, object := referenceOf(t), types.Unqualified(types.NonReference(t))
	if len(list.items) == 1 && (!types.IsAggregate(object) || relatedTo(list.items[0].value.Type(), object)) {
		return c.implicit(list.items[0].value, t, allow)
	}
	conv := &conversion{apply: func() typed.Expr { return c.listInit(object, list, false) }}
	if recordOf(object) != nil && listElement(object) == nil {
		if allow == standardOnly {
			return nil
		}
		conv.rank, conv.via, conv.then = userDefined, recordOf(object).QualifiedName(), &conversion{}
	}
	failed := c.try(func() { c.withoutEvaluating(func() { conv.apply() }) }) != nil
	switch {
	case failed, r != nil && !r.RValue && cv(r.Elem) != types.Const:
		return nil
	case r != nil:
		return c.boundToTemporary(conv, r)
	}
	return conv
}

// functionConversion picks the function of a set whose type t asks for.
func (c *Checker) functionConversion(s *overloadSet, t types.Type, allow leeway) *conversion {
	wanted := types.NonReference(t)
	if p := pointee(wanted); p != nil {
		wanted = p
	} else if m := types.As[*types.MemberPointer](wanted); m != nil {
		wanted = m.Elem
	}
	funcs := c.specialized(s)
	if signature := funcOf(wanted); signature != nil && s.sole() == nil {
		funcs = slices.DeleteFunc(c.instantiated(s, standIns(signature.Params)), func(f *function) bool {
			return !sameSignature(f.typ, signature) || !hasAuto(f.typ.Result) && !types.Identical(f.typ.Result, signature.Result)
		})
		slices.SortStableFunc(funcs, func(f, g *function) int { return cmp.Compare(len(f.templateArgs), len(g.templateArgs)) })
		funcs = funcs[:min(len(funcs), 1)]
	}
	if len(funcs) != 1 || funcs[0].hasThis() && s.object != nil {
		return nil
	}
	var probe typed.Expr
	c.withoutEvaluating(func() { probe = c.functionValue(s, funcs[0]) })
	conv := c.implicit(probe, t, allow)
	if conv != nil {
		conv.apply = func() typed.Expr { return c.convert(c.functionValue(s, funcs[0]), t) }
	}
	return conv
}

func standIns(ts []types.Type) []typed.Expr {
	list := make([]typed.Expr, len(ts))
	for i, t := range ts {
		list[i] = standIn(t)
	}
	return list
}
