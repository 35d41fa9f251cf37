package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// This file expands std::get and its kin.

// chosenPart returns the index that the argument of std::get selects among types.
func (c *Checker) chosenPart(explicit []templateArg, among []types.Type) int {
	if len(explicit) != 1 {
		c.errorf("an index or a type is needed, as in 'std::get<0>'")
	}
	if explicit[0].value != nil {
		n, _ := intValue(explicit[0].value)
		if n < 0 || n >= int64(len(among)) {
			c.errorf("index %d is out of range: there are %d elements", n, len(among))
		}
		return int(n)
	}
	matches := func(t types.Type) bool { return same(t, explicit[0].typ) }
	i := slices.IndexFunc(among, matches)
	if i < 0 || slices.ContainsFunc(among[i+1:], matches) {
		c.errorf("'%s' is not the type of exactly one element", explicit[0].typ)
	}
	return i
}

func (m modelled) alternative(explicit []templateArg) (container.Part, typed.Expr) {
	among := make([]types.Type, len(m.Parts))
	for i, p := range m.Parts {
		among[i] = p.Type
	}
	i := m.chosenPart(explicit, among)
	return m.Parts[i], equalWords(m.compute(m.Index, nil), word(int64(i)))
}

func (c *Checker) stdGet(explicit []templateArg, args []typed.Expr) typed.Expr {
	if m := c.modelOf(args[0].Type()); m != nil && m.Kind == container.Variant {
		return c.withModel(args[0], func(m modelled) typed.Expr {
			part, holds := m.alternative(explicit)
			return seq(require(holds, "the variant holds alternative %u", m.compute(m.Index, nil)),
				at(m.object, part.Offset, types.Qualify(part.Type, cv(m.object.Type())), m.object.Category()))
		})
	}
	var l lets
	parts := c.decompose(c.shareObject(&l, args[0]))
	among := make([]types.Type, len(parts))
	for i, p := range parts {
		among[i] = p.Type()
	}
	return l.in(parts[c.chosenPart(explicit, among)])
}

func (c *Checker) stdGetIf(explicit []templateArg, args []typed.Expr) typed.Expr {
	if m := c.modelOf(pointee(args[0].Type())); m == nil || m.Kind != container.Variant {
		c.errorAt(args[0], "'%s' is not a pointer to a variant", args[0].Type())
	}
	return c.withModel(c.unary(token.Star, args[0]), func(m modelled) typed.Expr {
		part, holds := m.alternative(explicit)
		held := c.addressOf(at(m.object, part.Offset, types.Qualify(part.Type, cv(m.object.Type())), typed.LValue))
		return choose(logical(types.Bool, true, nonzero(types.Bool, c.addressOf(m.object)), holds), held, zero(held.Type()))
	})
}

func (c *Checker) stdHoldsAlternative(explicit []templateArg, args []typed.Expr) typed.Expr {
	if m := c.modelOf(args[0].Type()); m == nil || m.Kind != container.Variant {
		c.errorAt(args[0], "'%s' is not a variant", args[0].Type())
	}
	return c.withModel(args[0], func(m modelled) typed.Expr {
		_, holds := m.alternative(explicit)
		return holds
	})
}
