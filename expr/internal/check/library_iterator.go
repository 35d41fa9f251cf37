package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// An iterator made here has the library's own type if that is just a cursor.
// Otherwise it is a pointer, or a record of ours that carries its model as its
// Origin: a node's address or, for a deque, an index and the container.

// neighbour returns the node after or before one.
func (c *Checker) neighbour(n *container.Nodes, node typed.Expr, forward bool) typed.Expr {
	link := func(offset int64) func(...typed.Expr) typed.Expr {
		return func(args ...typed.Expr) typed.Expr {
			return c.load(deref(advance(c.rvalue(args[0]), word(offset)), types.ULong))
		}
	}
	switch {
	case !n.Tree && forward:
		return link(n.Next)(node)
	case !n.Tree:
		return link(n.Prev)(node)
	}
	operands := operandsOf{"start": node, "left": link(n.Left), "right": link(n.Right), "parent": link(n.Parent)}
	if forward {
		// libc++'s root is the left child of the end; libstdc++'s root and end are each other's parent.
		return c.quote(`
			unsigned long p = start;
			if (right(p)) for (p = right(p); left(p);) p = left(p);
			else { while (p != left(parent(p)) && parent(parent(p)) != p) p = parent(p); p = parent(p); }
			p`, operands)
	}
	operands["isHeader"] = func(args ...typed.Expr) typed.Expr { return c.isTreeHeader(n, c.rvalue(args[0])) }
	return c.quote(`
		unsigned long p = start;
		if (isHeader(p)) p = right(p);
		else if (left(p)) for (p = left(p); right(p);) p = right(p);
		else { while (p == left(parent(p)) && !isHeader(parent(p))) p = parent(p); p = parent(p); }
		p`, operands)
}

// isTreeHeader recognizes the end node of libstdc++'s tree: red, and the parent of its parent if it has one.
func (c *Checker) isTreeHeader(n *container.Nodes, node typed.Expr) typed.Expr {
	if !isGNUTree(n) {
		return truth(types.Int, false)
	}
	return c.quote(`unsigned long up = *(unsigned long *)(node + parent); !*(int *)node && (!up || *(unsigned long *)(up + parent) == node)`,
		operandsOf{"node": node, "parent": n.Parent})
}

// iterator returns the iterator at a position, as the method of that name would.
func (m modelled) iterator(method string, position typed.Expr) typed.Expr {
	if m.isAdaptor() || m.Name == "bitset" {
		return nil
	}
	return m.walking(&m, m.makeIterator(method, position))
}

func (m modelled) makeIterator(method string, position typed.Expr) typed.Expr {
	elem := m.elemType()
	if method == "cbegin" || method == "cend" {
		elem = types.Qualify(elem, types.Const)
	}
	if m.Nodes == nil && !m.Contiguous {
		owner := m.addressOf(m.object)
		t := ownIterator(&container.Model{Elem: elem}, types.Field{Name: "index", Type: types.Long},
			types.Field{Name: "container", Type: owner.Type(), Offset: types.PointerSize})
		return &typed.Aggregate{Info: prvalue(t), Parts: []typed.Part{{Value: position}, {Offset: types.PointerSize, Value: owner}}}
	}
	if m.Contiguous {
		position = m.compute(m.At, m.lets.bind(position))
	}
	for _, f := range m.methodsNamed(recordOf(m.object.Type()), method) {
		fits := (f.typ.Quals&types.Const != 0) == isConst(m.object.Type()) || method[0] == 'c'
		if fits && m.isCursor(f.typ.Result) {
			return holding(f.typ.Result, position)
		}
	}
	return plainIterator(elem, m.Nodes, position)
}

func (c *Checker) isCursor(t types.Type) bool {
	m := c.modelOf(t)
	size, _ := types.Sizeof(t)
	return m != nil && m.Kind == container.Iterator && size == types.PointerSize && (m.Contiguous || m.Nodes != nil)
}

func holding(t types.Type, cursor typed.Expr) typed.Expr {
	return &typed.Aggregate{Info: prvalue(types.Unqualified(t)), Parts: []typed.Part{{Value: cursor}}}
}

func plainIterator(elem types.Type, nodes *container.Nodes, cursor typed.Expr) typed.Expr {
	if nodes == nil {
		return cast(cursor, types.PointerTo(elem))
	}
	return holding(ownIterator(&container.Model{Elem: elem, Nodes: nodes}, types.Field{Name: "node", Type: voidPointer}), cursor)
}

func ownIterator(m *container.Model, fields ...types.Field) *types.Record {
	m.Kind, m.Cursor = container.Iterator, container.Member{Size: types.PointerSize}
	r := &types.Record{Name: "iterator<" + m.Elem.String() + ">", Scope: "dbg", Language: types.LangCXX, Origin: m}
	r.Define(&types.Body{Size: int64(len(fields)) * types.PointerSize, Align: types.PointerSize, Fields: fields})
	return r
}

// isIndexed reports whether an iterator is ours for a deque or a vector<bool>.
func isIndexed(m *container.Model) bool { return m.Nodes == nil && m.Target == nil }

func (m modelled) cursor() typed.Expr {
	return at(m.object, m.Cursor.Offset, types.ULong, typed.LValue)
}

// owner returns the container of an indexed iterator.
func (m modelled) owner() modelled {
	pointer := m.load(m.selectField(m.object, "container"))
	t := pointee(pointer.Type())
	return modelled{m.Checker, m.modelOf(t), m.lets.bind(deref(pointer, t)), m.lets}
}

// target designates what an iterator leads to.
func (m modelled) target() typed.Expr {
	cursor := m.lets.bind(m.load(m.cursor()))
	switch {
	case isIndexed(m.Model):
		return m.owner().subscript(cursor)
	case m.Nodes == nil:
		return deref(seq(m.requireInside(m.object, cursor), cursor), m.Elem)
	}
	valid := seq(m.requireInside(m.object, cursor), require(m.holdsElement(m.Nodes, cursor), pastTheEnd))
	return deref(seq(valid, advance(cursor, word(m.Nodes.Value))), m.Elem)
}

// moved returns the cursor that lies n elements on, or nil if the iterator cannot move so.
func (m modelled) moved(n typed.Expr) typed.Expr {
	cursor := m.load(m.cursor())
	switch steps, _ := intValue(n); {
	case isIndexed(m.Model):
		return op(ir.OpAdd, types.ULong, cursor, n)
	case m.Contiguous:
		return op(ir.OpAdd, types.ULong, cursor, op(ir.OpMul, types.Long, n, integer(types.Long, m.sizeof(m.Elem))))
	case m.Nodes == nil, steps < 0 && !m.Nodes.Tree && m.Nodes.Prev < 0:
		return nil
	case steps == 1 || steps == -1:
		return m.neighbour(m.Nodes, cursor, steps > 0)
	}
	step := func(forward bool) func(...typed.Expr) typed.Expr {
		return func(args ...typed.Expr) typed.Expr {
			if !forward && !m.Nodes.Tree && m.Nodes.Prev < 0 {
				return seq(fail("the iterator cannot move backward"), word(0))
			}
			return m.neighbour(m.Nodes, m.rvalue(args[0]), forward)
		}
	}
	return m.quote(`unsigned long p = start; long k = steps; for (; k > 0; k--) p = next(p); for (; k < 0; k++) p = previous(p); p`,
		operandsOf{"start": cursor, "steps": n, "next": step(true), "previous": step(false)})
}

// with returns an iterator like m that has another cursor.
func (m modelled) with(cursor typed.Expr) typed.Expr {
	switch t := m.object.Type(); {
	case cursor == nil:
		return nil
	case isIndexed(m.Model):
		owner := typed.Part{Offset: types.PointerSize, Value: m.load(m.selectField(m.object, "container"))}
		return &typed.Aggregate{Info: prvalue(types.Unqualified(t)), Parts: []typed.Part{{Value: cursor}, owner}}
	case m.isCursor(t):
		return m.walking(m.walked(m.object), holding(t, cursor))
	}
	return m.walking(m.walked(m.object), plainIterator(m.Elem, m.Nodes, cursor))
}

func (m modelled) moveBy(n typed.Expr) typed.Expr {
	cursor := m.moved(n)
	if cursor == nil || isConst(m.object.Type()) {
		return nil
	}
	return seq(store(m.cursor(), cursor), m.object)
}

func (m modelled) iteratorUnary(operator string, postfix bool) typed.Expr {
	step := integer(types.Long, 1)
	switch {
	case operator == "*" && !postfix:
		return m.target()
	case operator == "->":
		return m.addressOf(m.target())
	case operator == "--":
		step = integer(types.Long, -1)
	case operator != "++":
		return nil
	}
	move := m.moveBy(step)
	if !postfix || move == nil {
		return move
	}
	return seq(move, m.with(m.lets.bind(m.load(m.cursor()))))
}

func (c *Checker) isIterator(t types.Type) bool {
	m := c.modelOf(t)
	return m != nil && m.Kind == container.Iterator
}

// iteratorOperator expands the binary operators of iterators.
func (c *Checker) iteratorOperator(operator string, x, y typed.Expr) typed.Expr {
	walks := func(x typed.Expr) bool { return c.isIterator(x.Type()) || isPointer(x.Type()) }
	switch {
	case operator == "+" && isInteger(x.Type()) && c.isIterator(y.Type()):
		return c.iteratorOperator(operator, y, x)
	case !c.isIterator(x.Type()) && !c.isIterator(y.Type()):
		return nil
	case walks(x) && walks(y) && operator != "=":
		return c.relateIterators(operator, x, y)
	case !isInteger(y.Type()):
		return nil
	}
	return c.withModel(x, func(m modelled) typed.Expr {
		if !m.Contiguous && !isIndexed(m.Model) {
			return nil
		}
		n := c.convert(y, types.Long)
		if operator == "-" || operator == "-=" {
			n = negate(n)
		}
		switch operator {
		case "+", "-":
			return m.with(m.moved(n))
		case "+=", "-=":
			return m.moveBy(m.lets.bind(n))
		case "[]":
			return c.unary(token.Star, m.with(m.moved(n)))
		}
		return nil
	})
}

// relateIterators compares or subtracts two iterators, either of which may be a pointer.
func (c *Checker) relateIterators(operator string, x, y typed.Expr) typed.Expr {
	relation := comparisonNamed(operator)
	if operator == "-" {
		relation = token.Minus
	}
	models := []*container.Model{c.modelOf(x.Type()), c.modelOf(y.Type())}
	indexed := func(m *container.Model) bool { return m != nil && isIndexed(m) }
	unordered := func(m *container.Model) bool { return m != nil && !m.Contiguous }
	byIndex := indexed(models[0]) && indexed(models[1])
	if relation == token.EOF || !byIndex && !isEquality(relation) && slices.ContainsFunc(models, unordered) {
		return nil
	}
	place := func(x typed.Expr) typed.Expr {
		if isPointer(x.Type()) {
			return c.rvalue(x)
		}
		return c.withModel(x, func(m modelled) typed.Expr {
			cursor := c.load(m.cursor())
			if byIndex {
				return cast(cursor, types.Long)
			}
			if isIndexed(m.Model) {
				cursor = m.owner().compute(m.owner().At, m.lets.bind(cursor))
			}
			return cast(cursor, types.PointerTo(m.Elem))
		})
	}
	return c.builtinBinary(relation, place(x), place(y))
}

// iteratorFrom converts one kind of cursor to another over the same elements, as to a const_iterator.
func (c *Checker) iteratorFrom(t types.Type, x typed.Expr) func() typed.Expr {
	from, to := c.modelOf(x.Type()), c.modelOf(t)
	if !c.isCursor(t) || !c.isCursor(x.Type()) || same(t, x.Type()) || !same(from.Elem, to.Elem) || from.Contiguous != to.Contiguous ||
		isConst(from.Elem) && !isConst(to.Elem) && to.Contiguous || isConstIterator(x.Type()) && !isConstIterator(t) {
		return nil
	}
	return func() typed.Expr { return holding(t, c.load(at(c.materialize(x), 0, types.ULong, typed.LValue))) }
}

func isConstIterator(t types.Type) bool {
	return strings.Contains(recordOf(t).TemplateName(), "_const_")
}
