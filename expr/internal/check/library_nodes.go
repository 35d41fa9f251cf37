package check

import (
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// This file adds and removes the nodes of lists, and those of libstdc++'s sets and maps, whose run-time library balances the tree.

// nodeMethod expands the methods that change a container of nodes.
func (m modelled) nodeMethod(name string, args []typed.Expr) typed.Expr {
	if _, counted := m.Size.(container.Member); !counted || m.Nodes == nil || !m.usesPlainNodes() || isConst(m.object.Type()) || types.Alignof(m.Elem) > newAlign {
		return nil
	}
	switch list, tree := m.Name == "list", isGNUTree(m.Nodes); {
	case list && name == "push_back" && len(args) == 1:
		return m.linkBefore(m.end(), args[0])
	case list && name == "push_front" && len(args) == 1:
		return m.linkBefore(m.first(), args[0])
	case list && (name == "pop_back" || name == "pop_front") && len(args) == 0:
		m.lets.bind(seq(require(m.count(), "the list is empty"), m.count()))
		return m.unlink(m.lets.bind(m.neighbour(m.Nodes, m.end(), name == "pop_front")))
	case tree && name == "insert" && len(args) == 1 && m.Kind == container.Map && isStd(args[0].Type(), "pair"):
		return m.insertNode(m.directInit(types.Unqualified(m.Elem), m.tupleParts(m.shareObject(m.lets, args[0]))))
	case tree && name == "insert" && len(args) == 1:
		return m.insertNode(m.convert(args[0], types.Unqualified(m.Elem)))
	case tree && name == "emplace":
		return m.insertNode(m.directInit(types.Unqualified(m.Elem), args))
	case tree && name == "erase" && len(args) == 1 && !m.isIterator(args[0].Type()):
		return m.eraseKey(m.keyOf(args[0]))
	}
	return nil
}

// addToSize changes the count of elements.
func (m modelled) addToSize(n int64) typed.Expr {
	size := at(m.object, m.Size.(container.Member).Offset, types.ULong, typed.LValue)
	return initAt(size, plus(m.load(size), word(n)))
}

// newNode evaluates to the address of a node that holds value.
func (m modelled) newNode(value typed.Expr) typed.Expr {
	node := m.lets.bind(cast(m.allocate(word(m.Nodes.Value+m.sizeof(m.Elem))), types.ULong))
	return m.lets.bind(seq(initAt(m.element(node), value), node))
}

func (m modelled) freeNode(node typed.Expr) typed.Expr {
	return seq(m.destroy(m.element(node)), m.deallocate(node))
}

func (m modelled) linkBefore(position, x typed.Expr) typed.Expr {
	node := m.newNode(m.convert(x, m.Elem))
	return seq(m.quote(`
		unsigned long after = position, before = *(unsigned long *)(after + prev);
		*(unsigned long *)(node + next) = after, *(unsigned long *)(node + prev) = before;
		*(unsigned long *)(before + next) = *(unsigned long *)(after + prev) = node`,
		operandsOf{"position": position, "node": node, "next": m.Nodes.Next, "prev": m.Nodes.Prev}), m.addToSize(1))
}

func (m modelled) unlink(node typed.Expr) typed.Expr {
	return seq(m.quote(`
		unsigned long after = *(unsigned long *)(node + next), before = *(unsigned long *)(node + prev);
		*(unsigned long *)(before + next) = after, *(unsigned long *)(after + prev) = before`,
		operandsOf{"node": node, "next": m.Nodes.Next, "prev": m.Nodes.Prev}), m.addToSize(-1), m.freeNode(node))
}

const (
	gnuTreeInsert = "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_" // on the left?, node, parent, header
	gnuTreeErase  = "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_"      // node, header
)

// insertNode adds an element to a tree, unless its key must be unique and is there.
func (m modelled) insertNode(value typed.Expr) typed.Expr {
	node := m.newNode(value)
	k := m.keyOf(m.keyIn(m.element(node)))
	link := m.quote(`
		unsigned long up = end;
		_Bool before = 1;
		for (unsigned long p = root; p; p = *(unsigned long *)(p + (before ? left : right))) up = p, before = after(p);
		insert(before, up)`,
		operandsOf{
			"root": m.compute(m.Nodes.Root, nil), "end": m.end(), "left": m.Nodes.Left, "right": m.Nodes.Right,
			"after": m.onElement(func(element typed.Expr) typed.Expr { return m.relateKey(token.Greater, element, k) }),
			"insert": func(args ...typed.Expr) typed.Expr {
				return seq(m.runtime(gnuTreeInsert, types.Void, m.rvalue(args[0]), node, m.rvalue(args[1]), m.end()), m.addToSize(1))
			},
		})
	if m.isMulti() {
		return seq(link, m.iterator("find", node))
	}
	found := m.lets.bind(m.searchTree(k, findKey))
	isNew := m.lets.bind(equalWords(found, m.end()))
	holder := m.lets.bind(choose(isNew, seq(link, node), seq(m.freeNode(node), found)))
	return m.stdMakePair(nil, []typed.Expr{m.iterator("find", holder), isNew})
}

// eraseKey removes the elements that have a key, and counts them. They are found first, since one may hold the key.
func (m modelled) eraseKey(k key) typed.Expr {
	return asSize(m.walk(`unsigned long n = 0; for (unsigned long p = low, e = high, q; p != e; p = q, n++) q = next(p), erase(p); n`, operandsOf{
		"low": m.searchTree(k, lowerBound), "high": m.searchTree(k, upperBound),
		"erase": func(args ...typed.Expr) typed.Expr {
			node := m.rvalue(args[0])
			return seq(m.runtime(gnuTreeErase, types.ULong, node, m.end()), m.addToSize(-1), m.freeNode(node))
		},
	}))
}
