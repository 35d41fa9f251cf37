package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// packNamed returns the pack that a name means, if it does.
func (c *Checker) packNamed(name string) (pack, bool) {
	for s := c.scope; s != nil; s = s.parent {
		c.spend(1)
		if e := s.names[name]; e != nil {
			p, ok := e.(pack)
			return p, ok
		}
	}
	return nil, false
}

// packsIn finds the packs that a piece of syntax uses without expanding them itself.
func (c *Checker) packsIn(pattern any) map[string]pack {
	packs := map[string]pack{}
	var visit func(node any) bool
	visit = func(node any) bool {
		switch node := node.(type) {
		case *syntax.PackExpansion, *syntax.Fold:
			return false
		case *syntax.Name:
			if p, ok := c.packNamed(node.Ident); ok && node.Qualifier == nil {
				packs[node.Ident] = p
			}
			c.inspect(node.Qualifier, visit)
			for _, arg := range node.Args {
				if !arg.Expand {
					c.inspect(arg, visit)
				}
			}
			return false
		}
		return true
	}
	c.inspect(pattern, visit)
	return packs
}

// expand calls f once for each element of the packs in pattern, with each pack's name meaning that element.
func (c *Checker) expand(pattern any, f func()) {
	packs := c.packsIn(pattern)
	if len(packs) == 0 {
		if !c.pattern {
			c.errorf("there is no parameter pack for ... to expand")
		}
		f()
		return
	}
	length := -1
	for _, p := range packs {
		if length >= 0 && length != len(p) {
			c.errorf("packs of different lengths are expanded together")
		}
		length = len(p)
	}
	for i := range length {
		c.push(inTemplate)
		for name, p := range packs {
			made(&c.scope.names)[name] = p[i]
		}
		f()
		c.pop()
	}
}

// packTypes returns the types of a function's parameter pack.
func (c *Checker) packTypes(p *syntax.Param) (ts []types.Type) {
	if _, auto := p.Type.(*syntax.Auto); auto {
		if c.autos == nil {
			return []types.Type{c.paramType(p)}
		}
		return c.autos.next()
	}
	c.expand([]any{p.Specifiers, p.Declarator.Derived}, func() { ts = append(ts, c.paramType(p)) })
	return ts
}

func (c *Checker) sizeofPack(x *syntax.SizeofPack) typed.Expr {
	p, ok := c.packNamed(x.Pack)
	if !ok {
		c.errorf("'%s' is not a parameter pack", x.Pack)
	}
	return integer(types.ULong, int64(len(p)))
}

func (c *Checker) fold(x *syntax.Fold) typed.Expr {
	var operands []typed.Expr
	fromRight := x.Left != nil && len(c.packsIn(x.Left)) > 0
	for i, side := range []syntax.Expr{x.Left, x.Right} {
		if (i == 0) == fromRight {
			c.expand(side, func() { operands = append(operands, c.operand(side)) })
		} else if side != nil {
			operands = append(operands, c.operand(side))
		}
	}
	if len(operands) == 0 {
		switch x.Op {
		case token.AndAnd, token.OrOr:
			return truth(types.Bool, x.Op == token.AndAnd)
		case token.Comma:
			return nothing()
		}
		c.errorf("a fold of an empty pack over '%s' has no value", x.Op)
	}
	apply := c.binary
	if x.Op.IsAssign() {
		apply = c.assign
	}
	if fromRight {
		slices.Reverse(operands)
	}
	result := operands[0]
	for _, next := range operands[1:] {
		if fromRight {
			result = apply(x.Op, c.resolve(next), result)
		} else {
			result = apply(x.Op, c.resolve(result), next)
		}
	}
	return result
}
