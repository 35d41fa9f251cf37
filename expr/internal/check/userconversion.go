package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// This file finds conversions by way of constructors and conversion functions.

// userConversion finds a constructor or conversion function that takes x to t.
func (c *Checker) userConversion(x typed.Expr, t types.Type, allow leeway) *conversion {
	defer c.ascend(c.descend(heavy))
	user := func(via any, apply func() typed.Expr) *conversion {
		return &conversion{rank: userDefined, via: via, then: &conversion{}, apply: apply}
	}
	if apply := c.closureConversion(x, t); apply != nil {
		return user(nil, apply)
	}
	var found []*conversion
	args := []typed.Expr{x}
	if r := recordOf(t); r != nil {
		if apply := c.libraryConstructor(t, args); apply != nil {
			return user(r.QualifiedName(), apply)
		}
		switch best := c.best(c.viable(c.constructors(r, false), nil, args, standardOnly)); len(best) {
		case 0:
		case 1:
			found = append(found, user(best[0].function, func() typed.Expr { return c.constructWith(best[0].function, t, args) }))
		default:
			return user(nil, func() typed.Expr { return c.construct(t, args, false) })
		}
	}
	if recordOf(x.Type()) != nil {
		if conv := c.byLibraryConversion(x, t, allow); conv != nil {
			return conv
		}
		if conv := c.byConversionFunction(x, t, allow, false); conv != nil {
			found = append(found, conv)
		}
	}
	switch len(found) {
	case 0:
		return nil
	case 1:
		return found[0]
	}
	return user(nil, func() typed.Expr { return c.ambiguousConversion(x, t) })
}

func (c *Checker) ambiguousConversion(x typed.Expr, t types.Type) typed.Expr {
	c.errorAt(x, "the conversion from '%s' to '%s' is ambiguous", x.Type(), t)
	return nil
}

func (c *Checker) byLibraryConversion(x typed.Expr, t types.Type, allow leeway) *conversion {
	value := c.libraryConversion(x, allow == allowExplicit && isBool(t))
	if value == nil {
		return nil
	}
	then := c.implicit(value, t, standardOnly)
	if then == nil {
		return nil
	}
	return &conversion{rank: userDefined, via: x, then: then, apply: then.apply}
}

// conversionFunctions lists those of a class and its bases.
func (c *Checker) conversionFunctions(r *types.Record, depth int) []*function {
	if r == nil || depth > maxBases {
		return nil
	}
	funcs := c.methodsWhere(r, isConversionName)
	own := funcs
	for _, b := range basesOf(r) {
		for _, f := range c.conversionFunctions(recordOf(b.Type), depth+1) {
			if !slices.Contains(funcs, f) && !slices.ContainsFunc(own, func(g *function) bool { return g.name == f.name }) {
				funcs = append(funcs, f)
			}
		}
	}
	return slices.DeleteFunc(funcs, func(f *function) bool { return f.typ == nil })
}

func isConversionName(name string) bool {
	return strings.HasPrefix(name, "operator ") && !isAllocator(name)
}

// standIn is an operand that serves only to be converted, of the type and category that a call returning t has.
func standIn(t types.Type) typed.Expr {
	if referenceOf(t) != nil {
		return referent(zero(voidPointer), t)
	}
	return &typed.Bound{Info: prvalue(t)}
}

// byConversionFunction picks the conversion function of x that best gives a t, which may have to be an lvalue.
func (c *Checker) byConversionFunction(x typed.Expr, t types.Type, allow leeway, lvalueOnly bool) *conversion {
	var viable []candidate
	for _, k := range c.viable(c.conversionFunctions(recordOf(x.Type()), 0), x, nil, standardOnly) {
		result := standIn(k.typ.Result)
		k.result = c.implicit(result, t, standardOnly)
		switch {
		case k.result == nil, lvalueOnly && (!isLValue(result) || !relatedTo(result.Type(), types.NonReference(t))):
		case k.explicit && (allow != allowExplicit || k.result.rank != exact):
		default:
			viable = append(viable, k)
		}
	}
	switch best := c.best(viable); len(best) {
	case 0:
		return nil
	case 1:
		f := best[0].function
		return &conversion{rank: userDefined, via: f, then: best[0].result, apply: func() typed.Expr {
			return c.convert(c.callFunction(f, x, nil, true), t)
		}}
	}
	return &conversion{rank: userDefined, apply: func() typed.Expr { return c.ambiguousConversion(x, t) }}
}
