package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// This file makes, changes and destroys vectors. Outside checked mode, both
// libraries keep three pointers: the start, the end, and the end of the storage.
const vectorStart, vectorEnd, vectorLimit, vectorSize = 0, 8, 16, 24

// vectorElem returns the element type of a vector of three pointers whose storage comes from operator new, or nil.
func (c *Checker) vectorElem(t types.Type) types.Type {
	m := c.modelOf(t)
	if m == nil || m.Name != "vector" || m.Packed || c.sizeof(t) != vectorSize || types.Alignof(m.Elem) > newAlign || !hasDefaultArg(t, "allocator") {
		return nil
	}
	return m.Elem
}

// hasDefaultArg reports whether the second template argument of t is an instance of the library's template of that name.
func hasDefaultArg(t types.Type, name string) bool {
	args := argsOf(recordOf(t))
	return len(args) == 2 && isStd(args[1].typ, name)
}

// vectorPointer designates one of a vector's pointers.
func (c *Checker) vectorPointer(v typed.Expr, offset int64) typed.Expr {
	return at(v, offset, types.PointerTo(c.vectorElem(v.Type())), typed.LValue)
}

// makeVector builds a vector with room for capacity elements, of which fill makes the first size.
func (c *Checker) makeVector(t types.Type, size, capacity typed.Expr, fill func(start typed.Expr) typed.Expr) typed.Expr {
	elem := c.vectorElem(t)
	return construct(t, func(self typed.Expr) typed.Expr {
		var l lets
		start := l.bind(choose(capacity, c.allocateArray(capacity, elem), zero(types.PointerTo(elem))))
		return l.in(seq(fill(start),
			initAt(c.vectorPointer(self, vectorStart), start),
			initAt(c.vectorPointer(self, vectorEnd), c.builtinBinary(token.Plus, start, size)),
			initAt(c.vectorPointer(self, vectorLimit), c.builtinBinary(token.Plus, start, capacity))))
	})
}

// filledWith makes count elements, each from its index.
func (c *Checker) filledWith(count typed.Expr, value func(i typed.Expr) typed.Expr) func(start typed.Expr) typed.Expr {
	return func(start typed.Expr) typed.Expr {
		return c.counted(count, false, func(i typed.Expr) typed.Expr { return initAt(c.index(start, i), value(i)) })
	}
}

// vectorFrom returns how to make a vector that is empty, or a copy of another, or nil.
func (c *Checker) vectorFrom(t types.Type, args []typed.Expr) func() typed.Expr {
	switch {
	case len(args) == 0:
		return func() typed.Expr { return zero(t) }
	case len(args) > 1 || !same(args[0].Type(), t):
		return nil
	case !isLValue(args[0]) && !isConst(args[0].Type()):
		return func() typed.Expr { return c.takeOver(args[0]) }
	case slices.ContainsFunc(c.methodsNamed(recordOf(t), "vector"), func(f *function) bool {
		return copies(f) && isConst(types.NonReference(f.typ.Params[0])) && c.hasCode(f)
	}):
		return nil // The program's own can copy any element.
	}
	return func() typed.Expr {
		return c.withModel(args[0], func(m modelled) typed.Expr {
			size := m.lets.bind(m.count())
			return c.makeVector(t, size, size, c.filledWith(size, func(i typed.Expr) typed.Expr {
				return c.copyObject(m.element(cast(i, types.ULong)))
			}))
		})
	}
}

// sizedVector expands vector(count) and vector(count, value), which are explicit. It returns nil for other arguments.
func (c *Checker) sizedVector(t types.Type, args []typed.Expr) typed.Expr {
	elem := c.vectorElem(t)
	if elem == nil || len(args) == 0 || len(args) > 2 || !isInteger(args[0].Type()) {
		return nil
	}
	var l lets
	size := l.bind(c.convert(args[0], types.ULong))
	value := func(typed.Expr) typed.Expr { return c.valueInit(elem) }
	if len(args) == 2 {
		model := view(c.shareObject(&l, c.convert(args[1], elem)), elem, typed.LValue)
		value = func(typed.Expr) typed.Expr { return c.copyObject(model) }
	}
	return l.in(c.makeVector(t, size, size, c.filledWith(size, value)))
}

// listedVector expands a vector's constructor from a braced list. It returns nil if the items are not elements.
func (c *Checker) listedVector(t types.Type, items []typed.Expr) typed.Expr {
	elem := c.vectorElem(t)
	if elem == nil || !c.allConvert(items, elem) {
		return nil
	}
	size := word(int64(len(items)))
	return c.makeVector(t, size, size, func(start typed.Expr) (code typed.Expr) {
		for i, x := range items {
			code = seq(code, initAt(c.index(start, word(int64(i))), c.convert(x, elem)))
		}
		return code
	})
}

func (c *Checker) allConvert(items []typed.Expr, t types.Type) bool {
	return !slices.ContainsFunc(items, func(x typed.Expr) bool { return c.implicit(x, types.Unqualified(t), allowUser) == nil })
}

// destroyElements destroys those of a vector from an index on, and leaves them out of it.
func (m modelled) destroyElements(from typed.Expr) typed.Expr {
	first := m.lets.bind(m.builtinBinary(token.Plus, m.load(m.vectorPointer(m.object, vectorStart)), from))
	var each typed.Expr
	if isNonTrivial(m.Elem) {
		each = m.counted(m.binary(token.Minus, m.count(), from), false, func(i typed.Expr) typed.Expr {
			return seq(nothing(), m.destroy(m.index(first, i)))
		})
	}
	return seq(each, initAt(m.vectorPointer(m.object, vectorEnd), first))
}

func (m modelled) destroyVector() typed.Expr {
	start := m.lets.bind(m.load(m.vectorPointer(m.object, vectorStart)))
	return seq(m.destroyElements(word(0)), choose(start, m.deallocate(start), nothing()))
}

// vectorMethod expands the methods that change a vector's size.
func (m modelled) vectorMethod(name string, args []typed.Expr) typed.Expr {
	switch {
	case m.vectorElem(m.object.Type()) == nil || isConst(m.object.Type()):
		return nil
	case name == "clear" && len(args) == 0:
		return m.discard(m.destroyElements(word(0)))
	case name == "pop_back" && len(args) == 0:
		size := m.lets.bind(m.count())
		last := m.lets.bind(seq(require(size, "the vector is empty"), m.binary(token.Minus, size, word(1))))
		return m.discard(m.destroyElements(last))
	case name == "push_back" && len(args) == 1:
		return m.discard(m.pushBack(args[0]))
	case name == "emplace_back":
		m.lets.bind(seq(m.pushBack(m.directInit(m.Elem, args)), m.count()))
		return m.extreme(true)
	case name == "insert" && len(args) == 2 && m.implicit(args[1], m.Elem, allowUser) != nil:
		return m.insertAt(m.indexOf(args[0], m.count()), args[1])
	case name == "erase" && len(args) == 1:
		index := m.indexOf(args[0], m.count())
		return m.eraseFrom(index, m.lets.bind(seq(require(m.relate(token.Less, index, m.count()), pastTheEnd), plus(index, word(1)))))
	case name == "erase" && len(args) == 2:
		end := m.indexOf(args[1], m.count())
		return m.eraseFrom(m.indexOf(args[0], end), end)
	case name == "reserve" && len(args) == 1:
		return m.reserve(m.lets.bind(m.convert(args[0], types.ULong)))
	case name == "resize" && (len(args) == 1 || len(args) == 2):
		return m.discard(m.resize(m.lets.bind(m.convert(args[0], types.ULong)), args[1:]))
	}
	return nil
}

// indexOf evaluates an iterator into a vector, whose index must not exceed limit.
func (m modelled) indexOf(iterator, limit typed.Expr) typed.Expr {
	index := m.lets.bind(m.convert(m.binary(token.Minus, iterator, m.iterator("begin", word(0))), types.ULong))
	return m.lets.bind(seq(require(compare(types.Bool, ir.ULe, index, limit), "the iterator is not within the vector"), index))
}

// exchange is a quotation's function that swaps the elements at two indexes.
func (m modelled) exchange(indexes ...typed.Expr) typed.Expr {
	return m.callAlgorithm("swap", m.element(m.rvalue(indexes[0])), m.element(m.rvalue(indexes[1])))
}

func (m modelled) insertAt(index, x typed.Expr) typed.Expr {
	pushed := m.pushBack(x)
	shifted := m.quote(`for (unsigned long i = size - 1; i > index; i--) exchange(i, i - 1);`,
		operandsOf{"size": m.count(), "index": index, "exchange": m.exchange})
	return seq(pushed, shifted, m.iterator("begin", index))
}

// eraseFrom removes the elements from one index up to another.
func (m modelled) eraseFrom(index, end typed.Expr) typed.Expr {
	kept := m.lets.bind(m.quote(`unsigned long to = index; for (unsigned long from = end; from < size; from++, to++) if (from != to) exchange(to, from); to`,
		operandsOf{"size": m.count(), "index": index, "end": end, "exchange": m.exchange}))
	return seq(m.destroyElements(kept), m.iterator("begin", index))
}

// resize adds copies of the one value, or default elements if there is none.
func (m modelled) resize(size typed.Expr, value []typed.Expr) typed.Expr {
	next := m.valueInit
	if len(value) > 0 {
		model := view(m.shareObject(m.lets, m.convert(value[0], m.Elem)), m.Elem, typed.LValue)
		next = func(types.Type) typed.Expr { return m.copyObject(model) }
	}
	m.lets.bind(seq(m.reserve(size), size))
	m.lets.bind(m.quote(`while (count < size) push(); count`, operandsOf{"size": size, "count": m.count(), "push": func(...typed.Expr) typed.Expr {
		return m.withModel(m.object, func(m modelled) typed.Expr { return m.pushBack(next(m.Elem)) })
	}}))
	return m.destroyElements(size)
}

func (m modelled) reserve(capacity typed.Expr) typed.Expr {
	return choose(compare(types.Bool, ir.UGt, capacity, m.compute(m.Capacity, nil)), m.moveToRoomFor(capacity), nothing())
}

func (m modelled) moveToRoomFor(capacity typed.Expr) typed.Expr {
	size := m.lets.bind(m.count())
	return m.discard(m.replace(m.object, m.makeVector(m.object.Type(), size, capacity, m.filledWith(size, func(i typed.Expr) typed.Expr {
		return m.convert(moved(m.element(cast(i, types.ULong))), m.Elem)
	}))))
}

func (m modelled) pushBack(x typed.Expr) typed.Expr {
	// The value is made first, since it may be a copy of an element that is about to move.
	value := m.shareObject(m.lets, m.convert(x, m.Elem))
	end := m.vectorPointer(m.object, vectorEnd)
	capacity := m.lets.bind(plus(m.binary(token.Star, m.count(), word(2)), word(1)))
	full := equalWords(m.load(end), m.load(m.vectorPointer(m.object, vectorLimit)))
	return seq(choose(full, m.moveToRoomFor(capacity), nothing()),
		initAt(deref(m.load(end), m.Elem), m.convert(moved(value), m.Elem)),
		initAt(end, m.builtinBinary(token.Plus, m.load(end), word(1))))
}

// spanFrom returns how to make a span of any length from an array or a contiguous container, or nil.
func (c *Checker) spanFrom(t types.Type, x typed.Expr) func() typed.Expr {
	var elem types.Type
	if m := c.modelOf(x.Type()); m != nil && m.Contiguous && m.At != nil {
		elem = modelled{Model: m, object: x}.elemType()
	} else if a := arrayOf(x.Type()); a != nil {
		elem = a.Elem
	}
	wanted := c.modelOf(t).Elem
	if elem == nil || c.sizeof(t) != 2*types.PointerSize || !same(elem, wanted) || isConst(elem) && !isConst(wanted) {
		return nil
	}
	return func() typed.Expr {
		var l lets
		x := c.shareObject(&l, x)
		return l.in(c.makeView(t, &text{c.rangeAccess("data", x), c.rangeAccess("size", x)}))
	}
}
