package check

import (
	"strings"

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
		node := m.lets.bind(m.search(m.keyOf(x)))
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
