package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// This file looks for keys in sets and maps, by the container's own idea of when two are the same.

// A key is what is searched for: a text if the keys are strings that compare as such, else an object of their type.
type key struct {
	object typed.Expr
	text   *text
}

func (m modelled) keyOf(x typed.Expr) key {
	if own := m.modelOf(m.Key); own != nil && own.Kind == container.String && m.PlainEquality && m.isText(x, own.Elem) {
		return key{text: m.textOf(m.lets, x)}
	}
	if m.Nodes.Tree && isReal(m.Key) && isReal(x.Type()) && m.comparesAnyType() {
		return key{object: m.shareObject(m.lets, x)}
	}
	if isPRValue(x) || !same(x.Type(), m.Key) {
		x = m.convert(x, types.Unqualified(m.Key))
	}
	return key{object: view(m.shareObject(m.lets, x), types.Qualify(m.Key, types.Const), typed.LValue)}
}

// comparesAnyType reports whether a tree compares by std::less<> or its like, which does not convert to the key's type.
func (m modelled) comparesAnyType() bool {
	r := recordOf(m.argumentAfterElement(0))
	return r != nil && strings.HasSuffix(r.Name, "<void>")
}

// A keySearch is a way to look for a key.
type keySearch uint8

const (
	findKey keySearch = iota
	lowerBound
	upperBound
)

func (m modelled) keyMethod(name string, x typed.Expr) typed.Expr {
	// The program's own code is surer of a comparison of its own.
	if !m.PlainEquality && m.hasMethodCode(name) {
		return nil
	}
	switch {
	case name == "find":
		return m.iterator(name, m.search(m.keyOf(x)))
	case name == "contains":
		return not(types.Bool, equalWords(m.search(m.keyOf(x)), m.end()))
	case name == "count" && m.isMulti():
		return asSize(m.countIf(m.equivalentTo(m.keyOf(x))))
	case name == "count":
		return asSize(m.keyMethod("contains", x))
	case !m.Nodes.Tree:
	case name == "lower_bound":
		return m.iterator(name, m.searchTree(m.keyOf(x), lowerBound))
	case name == "upper_bound":
		return m.iterator(name, m.searchTree(m.keyOf(x), upperBound))
	case name == "equal_range":
		k := m.keyOf(x)
		return m.stdMakePair(nil, []typed.Expr{m.iterator("find", m.searchTree(k, lowerBound)), m.iterator("find", m.searchTree(k, upperBound))})
	}
	return nil
}

func (m modelled) isMulti() bool { return strings.Contains(m.Name, "multi") }

func (m modelled) hasMethodCode(name string) bool {
	return slices.ContainsFunc(m.methodsNamed(recordOf(m.object.Type()), name), m.hasCode)
}

// search returns the node that holds a key, or the end.
func (m modelled) search(k key) (node typed.Expr) {
	err := m.try(func() {
		if m.Nodes.Tree {
			node = m.searchTree(k, findKey)
		} else if node = m.searchBucket(k); node == nil {
			node = m.findIf(m.equivalentTo(k))
		}
	})
	if err == nil {
		return node
	}
	// With no way to run the comparison, a key that has the same members is a match, but one that has others may be too.
	if m.try(func() {
		node = m.findIf(func(element typed.Expr) typed.Expr { return m.sameMembers(m.keyIn(element), k.object) })
	}) != nil {
		panic(bailout{err})
	}
	node = m.lets.bind(node)
	const doubt = "no key has the same members, and the comparison of keys has neither code nor source that dbg can compile"
	return seq(require(logical(types.Bool, false, not(types.Bool, equalWords(node, m.end())), equalWords(m.first(), m.end())), doubt), node)
}

func (m modelled) keyIn(element typed.Expr) typed.Expr {
	return view(element, types.Qualify(m.Key, types.Const), typed.LValue)
}

// relateKey applies ==, < or > to an element's key and k, with < meaning the container's order.
func (m modelled) relateKey(relation token.Kind, element typed.Expr, k key) typed.Expr {
	own, other := m.keyIn(element), k.object
	if !m.PlainEquality {
		if relation == token.Greater {
			own, other = other, own
		}
		return cast(m.condition(m.call(m.comparison(), []typed.Expr{own, other})), types.Bool)
	}
	if m.Nodes.Tree && !m.Ascending {
		relation = mirrored[relation]
	}
	if k.text == nil {
		return m.relateObjects(relation, own, other)
	}
	var l lets
	return l.in(m.compareTexts(relation, m.textOf(&l, own), k.text))
}

// argumentAfterElement returns one of the template arguments that follow the key and any value.
func (m modelled) argumentAfterElement(i int) types.Type {
	if i++; m.Kind == container.Map {
		i++
	}
	if args := argsOf(recordOf(m.object.Type())); i < len(args) {
		return args[i].typ
	}
	return nil
}

// comparison designates the function object that orders a tree, or that tells a hash table's keys apart.
func (m modelled) comparison() typed.Expr {
	t := m.argumentAfterElement(1)
	if m.Nodes.Tree {
		t = m.argumentAfterElement(0)
	}
	if r := recordOf(t); r != nil && isEmpty(r) {
		return ref(&typed.Var{Type: t})
	}
	return m.selectField(m.selectField(m.selectField(m.object, "_M_t"), "_M_impl"), "_M_key_compare")
}

// equivalentTo returns the test of whether an element has the key k.
func (m modelled) equivalentTo(k key) func(element typed.Expr) typed.Expr {
	return func(element typed.Expr) typed.Expr {
		if !m.Nodes.Tree {
			return m.relateKey(token.Eq, element, k)
		}
		return not(types.Bool, logical(types.Bool, false, m.relateKey(token.Less, element, k), m.relateKey(token.Greater, element, k)))
	}
}

func (m modelled) searchTree(k key, how keySearch) typed.Expr {
	before := func(element typed.Expr) typed.Expr { return m.relateKey(token.Less, element, k) }
	after := func(element typed.Expr) typed.Expr { return m.relateKey(token.Greater, element, k) }
	if how == upperBound {
		before = func(element typed.Expr) typed.Expr { return not(types.Bool, after(element)) }
	}
	return m.quote(`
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

// searchBucket searches a hash table whose hash function the ABI fixes, or returns nil.
//
// Both libraries keep the nodes in one list. Before its head lie the number of buckets and their array,
// which holds the node before each bucket's first. Every node is tried unless the list's first is where it should be.
func (m modelled) searchBucket(k key) typed.Expr {
	head, ok := m.Nodes.First.(container.Member)
	if !ok || head.Offset < 2*types.PointerSize || !m.PlainEquality || !isStd(m.argumentAfterElement(0), "hash") {
		return nil
	}
	operands := operandsOf{
		"head": m.compute(container.Self(head.Offset), nil), "equal": m.onElement(m.equivalentTo(k)),
	}
	switch {
	case k.text != nil && m.stringLayoutOf(m.Key) == gnuLayout && m.sizeof(m.charOf(m.Key)) == 1:
		const align = types.PointerSize
		cached := (m.Nodes.Value + m.sizeof(m.Elem) + align - 1) / align * align
		operands["hash"] = m.hashText(k.text)
		operands["hashAt"] = func(args ...typed.Expr) typed.Expr {
			return deref(advance(m.rvalue(args[0]), word(cached)), types.ULong)
		}
	case isInteger(m.Key) && !isEnum(m.Key) && m.sizeof(m.Key) <= types.PointerSize:
		operands["hash"] = cast(m.load(k.object), types.ULong)
		operands["hashAt"] = m.onElement(func(element typed.Expr) typed.Expr { return cast(m.load(m.keyIn(element)), types.ULong) })
	default:
		return nil
	}
	return m.walk(`
		unsigned long *buckets = ((unsigned long **)head)[-2], count = ((unsigned long *)head)[-1], p = first, bucket;
		_Bool hashed = p && count && buckets[hashAt(p) % count] == head;
		if (hashed) bucket = hash % count, p = buckets[bucket] ? next(buckets[bucket]) : 0;
		while (p && !equal(p)) p = hashed && hashAt(p) % count != bucket ? 0 : next(p);
		p`, operands)
}

// hashText computes libstdc++'s hash of a string, which is the 64-bit MurmurHash2.
func (c *Checker) hashText(t *text) typed.Expr {
	return c.quote(`
		const unsigned long factor = 0xc6a4a7935bd1e995;
		unsigned long h = 0xc70f6907 ^ size * factor;
		for (unsigned long at = 0; at < size; at += 8) {
			unsigned long word = 0, left = size - at;
			for (unsigned long i = left < 8 ? left : 8; i--;) word = word << 8 | data[at + i];
			if (left >= 8) word *= factor, word = (word ^ word >> 47) * factor;
			h = (h ^ word) * factor;
		}
		h = (h ^ h >> 47) * factor;
		h ^ h >> 47`, operandsOf{"data": t.data, "size": t.size})
}
