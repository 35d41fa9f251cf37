package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A text is the characters of a string, a view, a C string or one character. Its parts can be used many times.
type text struct {
	data, size typed.Expr // data points to unsigned units, which is how char_traits orders them
}

// charOf returns the character type of a string, a view or a C string, or nil.
func (c *Checker) charOf(t types.Type) types.Type {
	if m := c.modelOf(t); m != nil && m.Kind == container.String {
		return m.Elem
	}
	if b := types.As[*types.Basic](pointee(decayed(t))); b != nil && b.IsCharacter() {
		return b
	}
	return nil
}

func (c *Checker) isText(x typed.Expr, char types.Type) bool {
	own := c.charOf(x.Type())
	return own != nil && (same(own, char) || c.sizeof(own) == 1 && c.sizeof(char) == 1)
}

func (c *Checker) isTextOrChar(x typed.Expr, char types.Type) bool {
	return c.isText(x, char) || same(x.Type(), char)
}

func (c *Checker) unitsOf(char types.Type) types.Type {
	return types.PointerTo(types.IntegerOfSize(c.sizeof(char), false))
}

func (c *Checker) textOf(l *lets, x typed.Expr) *text {
	char := c.charOf(x.Type())
	if char == nil {
		return &text{l.bind(c.address(c.shareObject(l, x), c.unitsOf(x.Type()))), word(1)}
	}
	if model := c.modelOf(x.Type()); model != nil {
		return modelled{c, model, c.shareObject(l, x), l}.text()
	}
	data := l.bind(cast(c.rvalue(x), c.unitsOf(char)))
	if s, ok := x.(*typed.String); ok && c.sizeof(char) == 1 {
		return &text{data, word(int64(strings.IndexByte(s.Bytes, 0)))}
	}
	return &text{data, l.bind(c.quote(`unsigned long n = 0; while (data[n]) n++; n`, operandsOf{"data": data}))}
}

func (m modelled) text() *text {
	return &text{m.lets.bind(cast(m.compute(m.At, word(0)), m.unitsOf(m.Elem))), m.lets.bind(m.compute(m.Size, nil))}
}

func textOperands(a, b *text) operandsOf {
	return operandsOf{"a": a.data, "aSize": a.size, "b": b.data, "bSize": b.size}
}

// orderTexts is negative, zero or positive, as string::compare is.
func (c *Checker) orderTexts(a, b *text) typed.Expr {
	return c.quote(`
		unsigned long i = 0;
		while (i < aSize && i < bSize && a[i] == b[i]) i++;
		i < aSize && i < bSize ? (sizeof *a == 1 ? (int)(a[i] - b[i]) : a[i] < b[i] ? -1 : 1) : (int)(aSize - bSize)`, textOperands(a, b))
}

func (c *Checker) compareTexts(relation token.Kind, a, b *text) typed.Expr {
	if !isEquality(relation) {
		return compare(types.Bool, relations[relation].signed, c.orderTexts(a, b), zero(types.Int))
	}
	equal := c.quote(`unsigned long i = 0; if (aSize == bSize) while (i < bSize && a[i] == b[i]) i++; aSize == bSize && i == bSize`, textOperands(a, b))
	if relation == token.NotEq {
		return not(types.Bool, equal)
	}
	return cast(equal, types.Bool)
}

// findText returns the first index from start on, or the last up to start, at which b lies in a. Otherwise it is npos.
func (c *Checker) findText(a, b *text, start typed.Expr, last bool) typed.Expr {
	operands := textOperands(a, b)
	operands["start"], operands["last"] = start, typed.Expr(truth(types.Bool, last))
	return c.quote(`
		unsigned long found = -1;
		for (unsigned long at = last ? 0 : start; at <= aSize && bSize <= aSize - at && (last ? at <= start : found == -1); at++) {
			unsigned long i = 0;
			while (i < bSize && a[at + i] == b[i]) i++;
			if (i == bSize) found = at;
		}
		found`, operands)
}

// findAny is findText for one character of a that is, or is not, among those of b.
func (c *Checker) findAny(a, b *text, start typed.Expr, last, among bool) typed.Expr {
	operands := textOperands(a, b)
	operands["start"], operands["last"], operands["among"] = start, typed.Expr(truth(types.Bool, last)), typed.Expr(truth(types.Bool, among))
	return c.quote(`
		unsigned long found = -1;
		for (unsigned long at = last ? 0 : start; at < aSize && (last ? at <= start : found == -1); at++) {
			unsigned long i = 0;
			while (i < bSize && a[at] != b[i]) i++;
			if (i < bSize == among) found = at;
		}
		found`, operands)
}

// slice returns at most count characters of t, from start on.
func (c *Checker) slice(l *lets, t *text, start, count typed.Expr) *text {
	inRange := require(compare(types.Bool, ir.ULe, start, t.size), "position %d is out of range: the size is %u", start, t.size)
	size := l.bind(seq(inRange, op(ir.OpUMin, types.ULong, count, op(ir.OpSub, types.ULong, t.size, start))))
	return &text{l.bind(c.builtinBinary(token.Plus, t.data, start)), size}
}

func (m modelled) stringMethod(name string, args []typed.Expr) typed.Expr {
	number := func(i int, otherwise int64) typed.Expr {
		if i < len(args) {
			return m.lets.bind(m.convert(args[i], types.ULong))
		}
		return word(otherwise)
	}
	switch {
	case name == "length" && len(args) == 0:
		return asSize(m.count())
	case name == "c_str" && len(args) == 0 && m.Name == "basic_string":
		m.fn.lentText = m.fn.lentText || isAutomatic(m.object)
		return cast(m.compute(m.At, word(0)), types.PointerTo(types.Qualify(m.Elem, types.Const)))
	case name == "clear" && len(args) == 0 && m.isChangeable():
		return m.discard(m.stringOperator("=", m.object, m.makeString(m.object.Type())))
	case name == "append" && len(args) == 1 && m.isChangeable() && m.isText(args[0], m.Elem):
		return m.stringOperator("+=", m.object, args[0])
	case name == "push_back" && len(args) == 1 && m.isChangeable():
		return m.discard(m.stringOperator("+=", m.object, m.convert(args[0], m.Elem)))
	case name == "substr" && len(args) <= 2 && m.stringLayoutOf(m.object.Type()) != unknownLayout:
		return m.makeString(m.object.Type(), m.slice(m.lets, m.text(), number(0, 0), number(1, -1)))
	case name == "substr" && len(args) <= 2 && m.Name == "basic_string_view":
		return m.makeView(m.object.Type(), m.slice(m.lets, m.text(), number(0, 0), number(1, -1)))
	case name == "compare" && len(args) == 3 && m.isText(args[2], m.Elem):
		return m.orderTexts(m.slice(m.lets, m.text(), number(0, 0), number(1, -1)), m.textOf(m.lets, args[2]))
	case len(args) == 0 || len(args) > 1 && !strings.Contains(name, "find") || len(args) > 2 || !m.isTextOrChar(args[0], m.Elem):
		return nil
	}
	a, b := m.text(), m.textOf(m.lets, args[0])
	switch name {
	case "compare":
		return m.orderTexts(a, b)
	case "find":
		return asSize(m.findText(a, b, number(1, 0), false))
	case "rfind":
		return asSize(m.findText(a, b, number(1, -1), true))
	case "find_first_of", "find_first_not_of":
		return asSize(m.findAny(a, b, number(1, 0), false, name == "find_first_of"))
	case "find_last_of", "find_last_not_of":
		return asSize(m.findAny(a, b, number(1, -1), true, name == "find_last_of"))
	case "contains":
		return not(types.Bool, equalWords(m.findText(a, b, word(0), false), word(-1)))
	case "starts_with":
		return m.compareTexts(token.Eq, m.slice(m.lets, a, word(0), b.size), b)
	case "ends_with":
		start := m.lets.bind(op(ir.OpSub, types.ULong, a.size, op(ir.OpUMin, types.ULong, a.size, b.size)))
		return m.compareTexts(token.Eq, m.slice(m.lets, a, start, b.size), b)
	}
	return nil
}

func (m modelled) isChangeable() bool {
	return m.stringLayoutOf(m.object.Type()) != unknownLayout && !isConst(m.object.Type())
}

// keptText copies a C string to the heap, where it outlasts the string that it may belong to.
func (c *Checker) keptText(x typed.Expr) typed.Expr {
	var l, inner lets
	x = l.bind(x)
	t := c.textOf(&inner, x)
	bytes := inner.bind(op(ir.OpMul, types.ULong, plus(t.size, word(1)), word(c.sizeof(pointee(x.Type())))))
	block := inner.bind(c.allocate(bytes))
	return l.in(choose(x, inner.in(seq(op(ir.OpMemcpy, types.Void, block, t.data, bytes), cast(block, x.Type()))), x))
}

// stringOperator expands comparison, concatenation and assignment.
func (c *Checker) stringOperator(operator string, x, y typed.Expr) typed.Expr {
	t := x.Type()
	if c.modelOf(t) == nil {
		t = y.Type()
	}
	char, relation := c.charOf(t), comparisonNamed(operator)
	if c.modelOf(t) == nil || char == nil || !c.isTextOrChar(x, char) || !c.isTextOrChar(y, char) {
		return nil
	}
	var l lets
	switch owning := c.stringLayoutOf(t) != unknownLayout; {
	case relation != token.EOF && c.isText(x, char) && c.isText(y, char):
		result := c.compareTexts(relation, c.textOf(&l, x), c.textOf(&l, y))
		return l.in(result)
	case operator == "+" && owning:
		result := c.makeString(t, c.textOf(&l, x), c.textOf(&l, y))
		return l.in(result)
	case (operator == "=" || operator == "+=") && owning && t == x.Type() && !isConst(t):
		x = c.shareObject(&l, x)
		parts := []*text{c.textOf(&l, y)}
		if operator == "+=" {
			parts = []*text{c.textOf(&l, x), parts[0]}
		}
		// The new text is copied first, since it may be part of the old.
		copied := c.textOf(&l, c.makeString(t, parts...))
		return l.in(seq(c.libraryDestructor(x), initAt(x, c.makeString(t, copied)), x))
	}
	return nil
}
