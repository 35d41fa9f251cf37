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

// A position in a collection is a word: an index if it has At, else a node's address.

func (m modelled) first() typed.Expr {
	if m.Nodes == nil {
		return word(0)
	}
	return m.compute(m.Nodes.First, nil)
}

func (m modelled) end() typed.Expr {
	if m.Nodes == nil {
		return m.compute(m.Size, nil)
	}
	return m.compute(m.Nodes.End, nil)
}

func (m modelled) next(position typed.Expr) typed.Expr {
	if m.Nodes == nil {
		return op(ir.OpAdd, types.ULong, position, word(1))
	}
	return m.neighbour(m.Nodes, position, true)
}

// element designates the element at a position, which may be evaluated many times.
func (m modelled) element(position typed.Expr) typed.Expr {
	switch {
	case m.Nodes != nil:
		return deref(advance(position, word(m.Nodes.Value)), m.elemType())
	case m.Packed:
		return m.packedBit(position)
	}
	return m.objectAt(m.At, position, m.elemType())
}

// packedBit reads one bit of a vector<bool> or bitset, and notes how to assign it.
func (m modelled) packedBit(index typed.Expr) typed.Expr {
	cell := m.objectAt(m.At, index, types.UChar)
	operands := operandsOf{"cell": cell, "index": index}
	value := cast(m.quote(`cell >> (index & 7) & 1`, operands), types.Bool)
	bit := &typed.Let{Info: like(value), Name: &typed.Bound{Info: prvalue(types.ULong)}, Value: word(0), Body: value}
	if !isConst(m.object.Type()) {
		made(&m.packedBits)[bit] = func(y typed.Expr) typed.Expr {
			operands["value"] = y
			return m.quote(`_Bool on = value; cell = cell & ~(1 << (index & 7)) | on << (index & 7); on`, operands)
		}
	}
	return bit
}

// walk gives a quotation first, end, next(position) and whatever else it needs.
func (m modelled) walk(text string, operands operandsOf) typed.Expr {
	operands["first"], operands["end"] = m.first(), m.end()
	operands["next"] = func(args ...typed.Expr) typed.Expr { return m.next(m.rvalue(args[0])) }
	return m.quote(text, operands)
}

// onElement makes a quotation's function of a position from a function of the element there.
func (m modelled) onElement(f func(element typed.Expr) typed.Expr) func(...typed.Expr) typed.Expr {
	return func(args ...typed.Expr) typed.Expr { return f(m.element(m.rvalue(args[0]))) }
}

func (m modelled) countIf(test func(element typed.Expr) typed.Expr) typed.Expr {
	return m.walk(`unsigned long n = 0; for (unsigned long p = first, e = end; p != e; p = next(p)) n += test(p); n`,
		operandsOf{"test": m.onElement(test)})
}

// findIf returns the position of the first element that passes a test, or the end.
func (m modelled) findIf(test func(element typed.Expr) typed.Expr) typed.Expr {
	return m.walk(`unsigned long p = first, e = end; while (p != e && !test(p)) p = next(p); p`, operandsOf{"test": m.onElement(test)})
}

func (m modelled) count() typed.Expr {
	if m.Size != nil {
		return m.compute(m.Size, nil)
	}
	return m.countIf(func(typed.Expr) typed.Expr { return truth(types.Bool, true) })
}

func asSize(n typed.Expr) typed.Expr { return cast(n, standardTypedef("size_t")) }

func (m modelled) isAdaptor() bool {
	return m.Name == "stack" || m.Name == "queue" || m.Name == "priority_queue"
}

func (m modelled) collectionMethod(name string, args []typed.Expr) typed.Expr {
	switch {
	case len(args) == 1 && m.Key != nil && name != "at":
		return m.keyMethod(name, args[0])
	case len(args) == 1 && (name == "at" || name == "test" && m.Name == "bitset"):
		return m.subscript(args[0])
	case len(args) > 0:
		return nil
	}
	switch name {
	case "size":
		return asSize(m.count())
	case "empty":
		return equalWords(m.first(), m.end())
	case "capacity":
		if m.Name == "vector" {
			return asSize(m.compute(m.Capacity, nil))
		}
	case "count", "any", "none", "all":
		if m.Name == "bitset" {
			return m.bitsetSummary(name)
		}
	case "front", "back", "top":
		if m.Key == nil && (name != "top" || m.isAdaptor()) {
			return m.extreme(name == "back" || name == "top" && m.Name == "stack")
		}
	case "data":
		if m.Contiguous {
			return cast(m.compute(m.At, word(0)), types.PointerTo(m.elemType()))
		}
	case "begin", "cbegin":
		return m.iterator(name, m.first())
	case "end", "cend":
		return m.iterator(name, m.end())
	case "rbegin", "crbegin":
		return m.reversed(m.collectionMethod(strings.TrimSuffix(name, "rbegin")+"end", nil))
	case "rend", "crend":
		return m.reversed(m.collectionMethod(strings.TrimSuffix(name, "rend")+"begin", nil))
	}
	return nil
}

func (m modelled) bitsetSummary(name string) typed.Expr {
	set := m.countIf(func(bit typed.Expr) typed.Expr { return bit })
	switch name {
	case "any":
		return nonzero(types.Bool, set)
	case "none":
		return equalWords(set, word(0))
	case "all":
		return equalWords(set, m.end())
	}
	return asSize(set)
}

// extreme designates the first or the last element.
func (m modelled) extreme(last bool) typed.Expr {
	position := m.first()
	switch {
	case !last:
	case m.Nodes == nil:
		position = op(ir.OpSub, types.ULong, m.end(), word(1))
	case m.Nodes.Prev < 0:
		return nil
	default:
		position = m.neighbour(m.Nodes, m.end(), false)
	}
	empty := equalWords(m.first(), m.end())
	return m.element(m.lets.bind(seq(require(not(types.Bool, empty), "the "+m.Name+" is empty"), position)))
}

// subscript designates the element with an index or a key, which must exist.
func (m modelled) subscript(x typed.Expr) typed.Expr {
	if m.Kind == container.Map {
		node := m.lets.bind(m.search(m.keyOf(x), findKey))
		found := m.lets.bind(seq(require(not(types.Bool, equalWords(node, m.end())), "the key is not in the "+m.Name), node))
		return m.selectField(m.element(found), "second")
	}
	if m.At == nil || m.isAdaptor() {
		return nil
	}
	index, size := m.lets.bind(m.convert(x, types.ULong)), m.lets.bind(m.count())
	relation := ir.ULt
	if m.Name == "basic_string" {
		relation = ir.ULe // the terminator can be read
	}
	inRange := require(compare(types.Bool, relation, index, size), "index %d is out of range: the size is %u", index, size)
	return m.element(m.lets.bind(seq(inRange, index)))
}

// A key is what is searched for: a text if the keys are strings, else an object of their type.
type key struct {
	object typed.Expr
	text   *text
}

func (m modelled) keyOf(x typed.Expr) key {
	if own := m.modelOf(m.Key); own != nil && own.Kind == container.String && m.isText(x, own.Elem) {
		return key{text: m.textOf(m.lets, x)}
	}
	if isPRValue(x) || !same(x.Type(), m.Key) {
		x = m.convert(x, types.Unqualified(m.Key))
	}
	return key{object: m.shareObject(m.lets, x)}
}

// A keySearch is a way to look for a key.
type keySearch uint8

const (
	findKey keySearch = iota
	countKey
	lowerBound
	upperBound
)

func (m modelled) keyMethod(name string, x typed.Expr) typed.Expr {
	// The program's own code knows a comparison that we do not.
	if !m.PlainEquality && m.hasMethodCode(name) {
		return nil
	}
	switch {
	case name == "find":
		return m.iterator(name, m.search(m.keyOf(x), findKey))
	case name == "contains":
		return not(types.Bool, equalWords(m.search(m.keyOf(x), findKey), m.end()))
	case name == "count" && strings.Contains(m.Name, "multi"):
		return asSize(m.search(m.keyOf(x), countKey))
	case name == "count":
		return asSize(m.keyMethod("contains", x))
	case name == "lower_bound" && m.Ascending:
		return m.iterator(name, m.search(m.keyOf(x), lowerBound))
	case name == "upper_bound" && m.Ascending:
		return m.iterator(name, m.search(m.keyOf(x), upperBound))
	}
	return nil
}

func (m modelled) hasMethodCode(name string) bool {
	return slices.ContainsFunc(m.methodsNamed(recordOf(m.object.Type()), name), m.hasCode)
}

// search descends an ordered tree, and otherwise tries every element.
func (m modelled) search(k key, how keySearch) typed.Expr {
	// relate compares an element's key, on the left, with k.
	relate := func(relation token.Kind) func(typed.Expr) typed.Expr {
		return func(element typed.Expr) typed.Expr {
			own := view(element, types.Qualify(m.Key, types.Const), typed.LValue)
			if k.text == nil {
				return m.relateObjects(relation, own, k.object)
			}
			var l lets
			return l.in(m.compareTexts(relation, m.textOf(&l, own), k.text))
		}
	}
	if how == countKey {
		return m.countIf(relate(token.Eq))
	}
	var position typed.Expr
	descend := func() {
		before, after := relate(token.Less), relate(token.Greater)
		if how == upperBound {
			before = func(element typed.Expr) typed.Expr { return not(types.Bool, after(element)) }
		}
		position = m.quote(`
			unsigned long found = end, node = root;
			while (node)
				if (before(node)) node = *(unsigned long *)(node + right);
				else found = node, node = *(unsigned long *)(node + left);
			exact && found != end && after(found) ? end : found`,
			operandsOf{
				"root": m.compute(m.Nodes.Root, nil), "end": m.end(), "left": m.Nodes.Left, "right": m.Nodes.Right,
				"before": m.onElement(before), "after": m.onElement(after), "exact": typed.Expr(truth(types.Bool, how == findKey)),
			})
	}
	switch {
	case how != findKey:
		descend()
	case !m.Ascending || m.try(descend) != nil:
		position = m.findIf(relate(token.Eq))
	}
	return position
}

// relateObjects applies ==, < or > to two objects of one type, as the library would.
// Where a class has no ==, its members are compared.
func (c *Checker) relateObjects(relation token.Kind, x, y typed.Expr) (result typed.Expr) {
	defer c.ascend(c.descend(heavy))
	if relation == token.Greater {
		return c.relateObjects(token.Less, y, x)
	}
	parts := func(of typed.Expr) []typed.Expr { return c.tupleParts(of) }
	if parts(x) == nil {
		err := c.try(func() { result = cast(c.condition(c.binary(relation, x, y)), types.Bool) })
		if err == nil {
			return result
		}
		if r := recordOf(x.Type()); relation != token.Eq || r == nil || r.Tag == types.Union || len(basesOf(r)) > 0 || c.modelOf(r) != nil {
			panic(bailout{err})
		}
		parts = c.dataMembers
	}
	left, right := parts(x), parts(y)
	result = truth(types.Bool, relation == token.Eq)
	for i := len(left) - 1; i >= 0; i-- {
		if relation == token.Eq {
			result = logical(types.Bool, true, c.relateObjects(token.Eq, left[i], right[i]), result)
		} else {
			tied := logical(types.Bool, true, not(types.Bool, c.relateObjects(token.Less, right[i], left[i])), result)
			result = logical(types.Bool, false, c.relateObjects(token.Less, left[i], right[i]), tied)
		}
	}
	return result
}

// compareCollections expands == and != of two sequences, ordered sets or maps, pairs or tuples.
func (c *Checker) compareCollections(operator string, x, y typed.Expr) typed.Expr {
	if operator != "==" && operator != "!=" || !same(x.Type(), y.Type()) {
		return nil
	}
	var equal typed.Expr
	switch m := c.modelOf(x.Type()); {
	case isStd(x.Type(), "pair") || m != nil && m.Kind == container.Tuple:
		var l lets
		x = c.shareObject(&l, x)
		equal = c.relateObjects(token.Eq, x, c.shareObject(&l, y))
		equal = l.in(equal)
	case m == nil || m.Kind == container.Iterator || m.At == nil && m.Nodes == nil || m.Key != nil && !m.Nodes.Tree:
		return nil
	default:
		equal = c.withModel(x, func(a modelled) typed.Expr { return c.withModel(y, a.equals) })
	}
	if operator == "!=" {
		return not(types.Bool, equal)
	}
	return equal
}

func (m modelled) equals(other modelled) typed.Expr {
	return cast(m.walk(`
		unsigned long p = first, e = end, q = otherFirst, f = otherEnd;
		while (p != e && q != f && equal(p, q)) p = next(p), q = next(q);
		p == e && q == f`,
		operandsOf{"otherFirst": other.first(), "otherEnd": other.end(), "equal": func(args ...typed.Expr) typed.Expr {
			return m.relateObjects(token.Eq, m.element(m.rvalue(args[0])), other.element(m.rvalue(args[1])))
		}}), types.Bool)
}
