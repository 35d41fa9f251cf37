package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// Pointers to members follow the Itanium ABI. One to data is an offset, or -1 for
// null. One to a method is a pair of words: its address or its place in the
// virtual table, and the adjustment to the object's address.

// memberAddress returns &name as a pointer to a data member, or nil if it names none.
func (c *Checker) memberAddress(name *syntax.Name) typed.Expr {
	m, ok := c.resolveName(name, wantAny).(*member)
	if !ok {
		return nil
	}
	if m.BitSize != 0 || referenceOf(m.Type) != nil {
		c.errorf("cannot make a pointer to the member '%s'", name)
	}
	return integer(&types.MemberPointer{Class: m.owner, Elem: m.Type}, m.Offset)
}

func words(t types.Type, first, second typed.Expr) typed.Expr {
	return &typed.Aggregate{Info: prvalue(t), Parts: []typed.Part{{Value: first}, {Offset: types.PointerSize, Value: second}}}
}

// virtualBitInAdjustment reports whether the low bit of the adjustment, not of the address, marks a virtual method.
func (c *Checker) virtualBitInAdjustment() bool { return c.model == types.ARM64 }

func (c *Checker) methodPointer(f *function) typed.Expr {
	t := &types.MemberPointer{Class: f.class, Elem: f.typ}
	switch {
	case !f.virtual:
		return words(t, c.address(c.functionRef(f), voidPointer), zero(types.Long))
	case c.virtualBitInAdjustment():
		return words(t, integer(types.Long, c.slotOf(f)*types.PointerSize), integer(types.Long, 1))
	}
	return words(t, integer(types.Long, c.slotOf(f)*types.PointerSize+1), zero(types.Long))
}

func nullMemberPointer(t types.Type) typed.Expr {
	if isScalar(t) {
		return integer(t, -1)
	}
	return zero(t)
}

func (c *Checker) wordsOf(l *lets, pointer typed.Expr) (first, second typed.Expr) {
	pair := l.bind(c.materialize(pointer))
	return c.load(at(pair, 0, types.Long, typed.XValue)), c.load(at(pair, types.PointerSize, types.Long, typed.XValue))
}

func (c *Checker) memberPointerIsSet(x typed.Expr) typed.Expr {
	return c.compareMemberPointers(token.NotEq, x, nullMemberPointer(x.Type()))
}

func (c *Checker) compareMemberPointers(operator token.Kind, x, y typed.Expr) typed.Expr {
	if !isEquality(operator) {
		return nil
	}
	t := x.Type()
	if !isMemberPointer(t) || isMemberPointer(y.Type()) && c.implicit(y, t, standardOnly) == nil {
		t = y.Type()
	}
	if x, y = c.convert(x, t), c.convert(y, t); isScalar(t) {
		return c.relate(operator, x, y)
	}
	var l lets
	a, b := c.wordsOf(&l, x)
	p, q := c.wordsOf(&l, y)
	return l.in(logical(types.Bool, operator == token.Eq, c.relate(operator, a, p), c.relate(operator, b, q)))
}

// adjustMemberPointer converts a pointer to a member of a base into one for a derived class.
func (c *Checker) adjustMemberPointer(x typed.Expr, t *types.MemberPointer) typed.Expr {
	place, ok := typed.AddressOf(c.toBase(deref(zero(voidPointer), t.Class), types.As[*types.MemberPointer](x.Type()).Class))
	if !ok {
		c.errorf("cannot convert a pointer to a member of a virtual base")
	}
	var l lets
	if isScalar(t) {
		x = l.bind(x)
		return l.in(choose(c.memberPointerIsSet(x), op(ir.OpAdd, t, x, integer(types.Long, place.Offset)), nullMemberPointer(t)))
	}
	if c.virtualBitInAdjustment() {
		place.Offset *= 2
	}
	code, adjustment := c.wordsOf(&l, x)
	return l.in(words(t, code, choose(c.memberPointerIsSet(words(t, code, adjustment)), plus(adjustment, integer(types.Long, place.Offset)), adjustment)))
}

// A boundMethod is object.*pointer for a method, which can only be called.
type boundMethod struct {
	typed.Info
	object, pointer typed.Expr
}

func (c *Checker) throughMemberPointer(object, pointer typed.Expr) typed.Expr {
	t := types.As[*types.MemberPointer](pointer.Type())
	if t == nil || !relatedTo(object.Type(), t.Class) {
		c.errorf("'%s' is not a pointer to a member of '%s'", pointer.Type(), object.Type())
	}
	object, pointer = c.toBase(c.materialize(object), t.Class), c.rvalue(pointer)
	if funcOf(t.Elem) != nil {
		return &boundMethod{prvalue(types.Void), object, pointer}
	}
	return deref(advance(c.address(object, voidPointer), pointer), types.Qualify(t.Elem, cv(object.Type())))
}

func (c *Checker) callBound(m *boundMethod, args []typed.Expr) typed.Expr {
	var l lets
	object := l.bind(c.address(m.object, voidPointer))
	code, adjustment := c.wordsOf(&l, m.pointer)
	one := integer(types.Long, 1)
	virtual, offset := op(ir.OpAnd, types.Long, code, one), minus(code, one)
	if c.virtualBitInAdjustment() {
		virtual, offset, adjustment = op(ir.OpAnd, types.Long, adjustment, one), code, op(ir.OpAShr, types.Long, adjustment, one)
	}
	object = l.bind(advance(object, adjustment))
	entry := c.load(deref(advance(c.load(deref(object, voidPointer)), offset), types.Long))
	t := funcOf(types.As[*types.MemberPointer](m.pointer.Type()).Elem)
	return l.in(c.invoke(choose(virtual, entry, code), t, object, c.arguments(&function{typ: t}, args)))
}
