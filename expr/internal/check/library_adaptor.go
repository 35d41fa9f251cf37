package check

import (
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// This file has the iterators that are more than a cursor: reversed ones, and the library's own for a deque.

func isReversed(t types.Type) bool {
	return isStd(t, "reverse_iterator") && ownField(recordOf(t), "current") != nil
}

// reversed wraps an iterator, or nil, to run backward from it.
func (c *Checker) reversed(base typed.Expr) typed.Expr {
	if base == nil {
		return nil
	}
	t := types.Unqualified(base.Type())
	r := &types.Record{Tag: types.Class, Name: "reverse_iterator<" + t.String() + ">", Scope: "std", Language: types.LangCXX}
	r.Define(&types.Body{Size: c.sizeof(t), Align: types.PointerSize, Fields: []types.Field{{Name: "current", Type: t}}})
	return c.walking(c.walked(base), holding(r, base))
}

// reversedOperator expands an operator whose first operand is a reverse_iterator.
func (c *Checker) reversedOperator(operator string, operands []typed.Expr) typed.Expr {
	var l lets
	x := c.shareObject(&l, operands[0])
	base := c.selectField(x, "current")
	back := func(n typed.Expr) typed.Expr { return c.stdNext(true, []typed.Expr{base, n}) }
	one := integer(types.Long, 1)
	var result typed.Expr
	switch y := operands[len(operands)-1]; {
	case operator == "*" && len(operands) == 1:
		result = c.unary(token.Star, back(one))
	case operator == "->":
		result = c.addressOf(c.unary(token.Star, back(one)))
	case operator == "++" || operator == "--":
		step, undo := token.Dec, true
		if operator == "--" {
			step, undo = token.Inc, false
		}
		if result = x; len(operands) == 2 {
			result = c.reversed(c.stdNext(!undo, []typed.Expr{base}))
		}
		result = seq(c.discard(c.increment(step, view(base, base.Type(), typed.LValue), false)), result)
	case len(operands) != 2:
		return nil
	case isReversed(y.Type()) && operator == "-":
		result = c.binary(token.Minus, c.selectField(c.materialize(y), "current"), base)
	case isReversed(y.Type()) && comparisonNamed(operator) != token.EOF:
		result = c.binary(comparisonNamed(operator), c.selectField(c.materialize(y), "current"), base)
	case !isInteger(y.Type()):
		return nil
	case operator == "+":
		result = c.reversed(back(y))
	case operator == "-":
		result = c.reversed(c.stdNext(false, []typed.Expr{base, y}))
	case operator == "[]":
		result = c.unary(token.Star, back(c.binary(token.Plus, y, one)))
	default:
		return nil
	}
	return l.in(result)
}

// The library's deque iterator is a cursor, and the address of the pointer to the block that it is in.

// isSegmented reports whether an iterator is the library's own for a deque.
func isSegmented(m *container.Model) bool {
	return m != nil && m.Kind == container.Iterator && (m.Name == "_Deque_iterator" || m.Name == "__deque_iterator")
}

// segments returns where a segmented iterator keeps its block's slot, and how many elements a block has.
func (m modelled) segments() (slot typed.Expr, perBlock int64) {
	size := max(m.sizeof(m.Elem), 1)
	if m.Name == "_Deque_iterator" {
		return view(m.selectField(m.object, "_M_node"), types.ULong, typed.LValue), max(512/size, 1)
	}
	return view(m.selectField(m.object, "__m_iter_"), types.ULong, typed.LValue), max(4096/size, 16)
}

// ordinal numbers an element of a deque, so that neighbours differ by one.
func (c *Checker) ordinal(slot, cursor typed.Expr, perBlock int64, elem types.Type) typed.Expr {
	return c.quote(`unsigned long s = slot; s ? (long)(s / 8 * perBlock + (cursor - *(unsigned long *)s) / size) : 0`,
		operandsOf{"slot": slot, "cursor": cursor, "perBlock": perBlock, "size": max(c.sizeof(elem), 1)})
}

// dequeOrdinal is the ordinal of a segmented iterator, or of an indexed one over the same deque as like.
func (m modelled) dequeOrdinal(like modelled) typed.Expr {
	_, perBlock := like.segments()
	if !isIndexed(m.Model) {
		slot, _ := m.segments()
		return m.ordinal(slot, m.cursor(), perBlock, m.Elem)
	}
	deque := m.owner()
	block := deque.At.(container.Binary).X.(container.Load)
	first := m.ordinal(deque.compute(block.Addr, word(0)), deque.compute(deque.At, word(0)), perBlock, m.Elem)
	return op(ir.OpAdd, types.Long, first, m.load(m.cursor()))
}

// segmentedBy returns the segmented iterator that lies n elements on.
func (m modelled) segmentedBy(n typed.Expr) typed.Expr {
	_, perBlock := m.segments()
	ordinal := m.lets.bind(op(ir.OpAdd, types.Long, m.dequeOrdinal(m), n))
	return construct(m.object.Type(), func(self typed.Expr) typed.Expr {
		made := modelled{m.Checker, m.Model, self, m.lets}
		slot, _ := made.segments()
		operands := operandsOf{"slot": slot, "cursor": made.cursor(), "ordinal": ordinal, "perBlock": perBlock, "size": m.sizeof(m.Elem)}
		set := m.quote(`slot = ordinal / perBlock * 8; cursor = slot ? *(unsigned long *)slot + ordinal % perBlock * size : 0`, operands)
		if m.Name != "_Deque_iterator" {
			return set
		}
		operands["first"], operands["last"] = m.selectField(self, "_M_first"), m.selectField(self, "_M_last")
		return seq(set, m.quote(`first = *(void **)slot; last = first + perBlock`, operands))
	})
}

// unchecked designates the plain iterator within one of libstdc++'s checked mode. Anything else stays as it is.
func (c *Checker) unchecked(x typed.Expr) typed.Expr {
	if !isStd(x.Type(), "_Safe_iterator") {
		return x
	}
	plain := argsOf(recordOf(x.Type()))
	if len(plain) == 0 || !derives(x.Type(), plain[0].typ) {
		c.unsupported("arithmetic on this checked iterator")
	}
	return c.toBase(c.materialize(x), plain[0].typ)
}

// segmentedOperator expands the operators that move or order segmented iterators.
func (c *Checker) segmentedOperator(operator string, operands []typed.Expr) typed.Expr {
	x, y := c.unchecked(operands[0]), c.unchecked(operands[len(operands)-1])
	if relation := comparisonNamed(operator); len(operands) == 2 && c.isIterator(x.Type()) && c.isIterator(y.Type()) {
		if operator == "-" {
			relation = token.Minus
		}
		if relation == token.EOF || isEquality(relation) {
			return nil
		}
		return c.withModel(x, func(a modelled) typed.Expr {
			return c.withModel(y, func(b modelled) typed.Expr {
				like := a
				if !isSegmented(a.Model) {
					like = b
				}
				if !same(a.Elem, b.Elem) || a.Nodes != nil || b.Nodes != nil || a.Contiguous || b.Contiguous {
					return nil
				}
				return c.builtinBinary(relation, a.dequeOrdinal(like), b.dequeOrdinal(like))
			})
		})
	}
	stepping := operator == "++" || operator == "--"
	if !isSegmented(c.modelOf(x.Type())) || !stepping && (len(operands) != 2 || !isInteger(y.Type())) {
		return nil
	}
	return c.withModel(x, func(m modelled) typed.Expr {
		var n typed.Expr = integer(types.Long, 1)
		if !stepping {
			n = m.lets.bind(c.convert(y, types.Long))
		}
		if operator[0] == '-' {
			n = negate(n)
		}
		switch operator {
		case "+", "-":
			return m.segmentedBy(n)
		case "[]":
			return c.unary(token.Star, m.segmentedBy(n))
		case "++", "--", "+=", "-=":
			old := c.shareObject(m.lets, c.load(m.object))
			move := initAt(m.object, modelled{c, m.Model, old, m.lets}.segmentedBy(n))
			if stepping && len(operands) == 2 {
				return seq(move, c.load(old))
			}
			return seq(move, m.object)
		}
		return nil
	})
}
