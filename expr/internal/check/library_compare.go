package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// relateObjects applies ==, < or > to two objects of one type, as the library would.
func (c *Checker) relateObjects(relation token.Kind, x, y typed.Expr) typed.Expr {
	defer c.ascend(c.descend(heavy))
	if relation == token.Greater {
		return c.relateObjects(token.Less, y, x)
	}
	left := c.tupleParts(x)
	if left == nil {
		return cast(c.condition(c.binary(relation, x, y)), types.Bool)
	}
	right := c.tupleParts(y)
	var result typed.Expr = truth(types.Bool, relation == token.Eq)
	for i := range slices.Backward(left) {
		if relation == token.Eq {
			result = logical(types.Bool, true, c.relateObjects(token.Eq, left[i], right[i]), result)
		} else {
			tied := logical(types.Bool, true, not(types.Bool, c.relateObjects(token.Less, right[i], left[i])), result)
			result = logical(types.Bool, false, c.relateObjects(token.Less, left[i], right[i]), tied)
		}
	}
	return result
}

// sameMembers compares two objects of one type, member by member where they have no ==.
func (c *Checker) sameMembers(x, y typed.Expr) (result typed.Expr) {
	defer c.ascend(c.descend(heavy))
	err := c.try(func() { result = c.relateObjects(token.Eq, x, y) })
	if err == nil {
		return result
	}
	if r := recordOf(x.Type()); r == nil || r.Tag == types.Union || c.modelOf(r) != nil {
		panic(bailout{err})
	}
	result = truth(types.Bool, true)
	right := c.dataMembers(y)
	for i, left := range c.dataMembers(x) {
		result = logical(types.Bool, true, result, c.sameMembers(left, right[i]))
	}
	return result
}

// compareCollections expands the comparisons of two sequences, ordered sets or maps, pairs or tuples.
func (c *Checker) compareCollections(operator string, x, y typed.Expr) typed.Expr {
	relation := comparisonNamed(operator)
	m := c.modelOf(x.Type())
	tuple := isStd(x.Type(), "pair") || m != nil && m.Kind == container.Tuple
	walkable := m != nil && m.Kind != container.Iterator && (m.At != nil || m.Nodes != nil) && (m.Key == nil || m.Nodes.Tree)
	if relation == token.EOF || !same(x.Type(), y.Type()) || !tuple && !walkable {
		return nil
	}
	var l lets
	x = c.shareObject(&l, x)
	y = c.shareObject(&l, y)
	if relation == token.Greater || relation == token.LessEq {
		x, y = y, x
	}
	basic := token.Less
	if isEquality(relation) {
		basic = token.Eq
	}
	var holds typed.Expr
	if tuple {
		holds = c.relateObjects(basic, x, y)
	} else {
		holds = modelled{c, m, x, &l}.relateElements(basic, modelled{c, m, y, &l})
	}
	if relation == token.NotEq || relation == token.LessEq || relation == token.GreaterEq {
		holds = not(types.Bool, holds)
	}
	return l.in(holds)
}

// relateElements applies == or a lexicographic < to two containers.
func (m modelled) relateElements(relation token.Kind, other modelled) typed.Expr {
	by := func(relation token.Kind) func(...typed.Expr) typed.Expr {
		return func(args ...typed.Expr) typed.Expr {
			return m.relateObjects(relation, m.element(m.rvalue(args[0])), other.element(m.rvalue(args[1])))
		}
	}
	text := `
		unsigned long p = first, e = end, q = otherFirst, f = otherEnd;
		while (p != e && q != f && equal(p, q)) p = next(p), q = next(q);
		p == e && q == f`
	if relation == token.Less {
		text = `
		unsigned long p = first, e = end, q = otherFirst, f = otherEnd;
		while (p != e && q != f && !less(p, q) && !greater(p, q)) p = next(p), q = next(q);
		q != f && (p == e || less(p, q))`
	}
	return cast(m.walk(text, operandsOf{
		"otherFirst": other.first(), "otherEnd": other.end(), "equal": by(token.Eq), "less": by(token.Less), "greater": by(token.Greater),
	}), types.Bool)
}
