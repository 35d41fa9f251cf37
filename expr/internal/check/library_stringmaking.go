package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// This file makes and destroys strings and views.

// stdString returns the program's std::string.
func (c *Checker) stdString() types.Type {
	t, _ := c.inNamespace("std", "string", wantScope).(types.Type)
	if t == nil || c.stringLayoutOf(t) == unknownLayout {
		c.errorf("the program has no 'std::string'")
	}
	return t
}

// stdToString expands std::to_string, by way of the C library.
func (c *Checker) stdToString(_ []templateArg, args []typed.Expr) typed.Expr {
	x := c.rvalue(c.builtinOperand(args[0]))
	format, wide := bySign(x.Type(), "%ld", "%lu"), bySign[types.Type](x.Type(), types.Long, types.ULong)
	if isFloat(x.Type()) {
		format, wide = "%Lf", c.model.LongDouble
	}
	const longest = 5000 // a long double has up to 4,933 digits
	buffer := c.rvalue(ref(&typed.Var{Type: types.ArrayOf(c.model.Char, longest)}))
	size := &typed.Call{
		Info: prvalue(types.Int), Func: c.runtimeAddress("sprintf"), Variadic: true, Fixed: 2,
		Args: []typed.Expr{buffer, c.rvalue(c.stringLit(c.model.Char, format)), c.convert(x, wide)},
	}
	return c.construct(c.stdString(), []typed.Expr{buffer, size}, true)
}

// stdParse expands std::stoi and its kin, by way of the C library. Where they would throw, it fails.
func (c *Checker) stdParse(name string, args []typed.Expr) typed.Expr {
	inC := "strto" + strings.Replace(strings.TrimPrefix(name, "sto"), "i", "l", 1)
	wide := funcOf(c.libraryType(inC)).Result
	result, sizes := wide, types.PointerTo(types.ULong)
	if name == "stoi" {
		result = types.Int
	}
	var l lets
	source := args[0]
	if isStd(source.Type(), "basic_string") {
		source = c.callMethod(c.shareObject(&l, source), "c_str")
	}
	operands := operandsOf{
		"W": wide, "R": result, "text": l.bind(c.convert(source, types.PointerTo(types.Qualify(c.model.Char, types.Const)))), "used": zero(sizes),
		"failure": deref(l.bind(c.runtime("__errno_location", voidPointer)), types.Int),
		"parse": func(given ...typed.Expr) typed.Expr {
			var base typed.Expr = integer(types.Int, 10)
			if len(args) > 2 {
				base = c.convert(args[2], types.Int)
			}
			return c.runtime(inC, wide, c.rvalue(given[0]), c.rvalue(given[1]), base)
		},
		"check": func(given ...typed.Expr) typed.Expr {
			return seq(require(c.condition(given[0]), "the text is not a number"), require(c.condition(given[1]), "the number is out of range"))
		},
	}
	if len(args) > 1 {
		operands["used"] = l.bind(c.convert(args[1], sizes))
	}
	return l.in(c.quote(`
		char *end;
		int before = failure;
		failure = 0;
		W n = parse(text, &end);
		int error = failure;
		failure = before;
		check(end != text, !error && (sizeof(R) == sizeof n || (R)n == n));
		if (used) *used = end - text;
		(R)n`, operands))
}

func (c *Checker) stringConstructor(t types.Type, args []typed.Expr) func() typed.Expr {
	char, isView := c.charOf(t), c.modelOf(t).Name == "basic_string_view"
	switch {
	case c.stringLayoutOf(t) != unknownLayout && len(args) == 2 && isInteger(args[0].Type()) && isInteger(args[1].Type()):
		return func() typed.Expr { return c.repeatedString(t, args[0], args[1]) }
	case !isView && c.stringLayoutOf(t) == unknownLayout, len(args) > 2, len(args) > 0 && !c.isText(args[0], char):
		return nil
	case len(args) == 2 && (recordOf(args[0].Type()) != nil || !isInteger(args[1].Type())):
		return nil
	}
	return func() typed.Expr {
		var l lets
		source := &text{zero(c.unitsOf(char)), word(0)}
		switch len(args) {
		case 1:
			source = c.textOf(&l, args[0])
		case 2:
			source = &text{l.bind(cast(c.rvalue(args[0]), c.unitsOf(char))), l.bind(c.convert(args[1], types.ULong))}
		}
		if isView {
			return l.in(c.makeView(t, source))
		}
		return l.in(c.makeString(t, source))
	}
}

// repeatedString expands string(count, char).
func (c *Checker) repeatedString(t types.Type, count, char typed.Expr) typed.Expr {
	var l lets
	unit := c.charOf(t)
	count, char = l.bind(c.convert(count, types.ULong)), l.bind(c.convert(char, unit))
	data := l.bind(c.allocateArray(count, unit))
	return l.in(construct(t, func(self typed.Expr) typed.Expr {
		fill := c.filledWith(count, func(typed.Expr) typed.Expr { return char })
		return seq(fill(data), initAt(self, c.makeString(t, &text{data, count})), c.deallocate(data))
	}))
}

// makeView fills a string_view or a span, whose two words the libraries order differently.
func (c *Checker) makeView(t types.Type, source *text) typed.Expr {
	size := c.modelOf(t).Size.(container.Member).Offset
	parts := []typed.Part{{Offset: size, Value: source.size}, {Offset: types.PointerSize - size, Value: source.data}}
	return &typed.Aggregate{Info: prvalue(types.Unqualified(t)), Parts: parts}
}

// A stringLayout is a representation of std::basic_string that the ABI has fixed.
type stringLayout uint8

const (
	unknownLayout stringLayout = iota
	gnuLayout                  // pointer, size, and 16 bytes of text or else the capacity
	llvmLayout                 // a short size and 23 bytes of text, or else capacity, size and pointer
)

func (c *Checker) stringLayoutOf(t types.Type) stringLayout {
	r := recordOf(t)
	if !isStd(t, "basic_string") || !strings.Contains(r.Name, "::allocator<") || c.modelOf(t) == nil {
		return unknownLayout
	}
	return map[string]stringLayout{"std::__cxx11": gnuLayout, "std::__1": llvmLayout}[r.Scope]
}

// makeString builds a string from texts, end to end.
func (c *Checker) makeString(t types.Type, parts ...*text) typed.Expr {
	size, unit := word(0), c.sizeof(c.charOf(t))
	for _, p := range parts {
		size = op(ir.OpAdd, types.ULong, size, p.size)
	}
	local, setUp := 16/unit-1, `
		if (heap) words[2] = size; else heap = (U)&words[2];
		words[0] = (unsigned long)heap, words[1] = size;
		heap`
	if c.stringLayoutOf(t) == llvmLayout {
		local, setUp = 23/unit-1, `
		if (heap) words[0] = (size + 2) | 1, words[1] = size, words[2] = (unsigned long)heap;
		else words[0] = size << 1, heap = (U)words + 1;
		heap`
	}
	return construct(t, func(self typed.Expr) typed.Expr {
		var l lets
		size := l.bind(size)
		units := c.unitsOf(c.charOf(t))
		// libc++ keeps an even count of units, terminator included.
		room := op(ir.OpAdd, types.ULong, size, word(1))
		if c.stringLayoutOf(t) == llvmLayout {
			room = op(ir.OpAnd, types.ULong, op(ir.OpAdd, types.ULong, size, word(2)), word(^1))
		}
		heap := ref(&typed.Var{Type: units})
		block := choose(compare(types.Bool, ir.UGt, size, word(local)), cast(c.allocate(op(ir.OpMul, types.ULong, room, word(unit))), units), zero(units))
		to := l.bind(seq(initAt(heap, block),
			c.quote(setUp, operandsOf{"words": c.address(self, types.PointerTo(types.ULong)), "heap": heap, "size": size, "U": units})))
		var body typed.Expr
		for _, p := range parts {
			body = seq(body, op(ir.OpMemcpy, types.Void, to, p.data, op(ir.OpMul, types.ULong, p.size, word(unit))))
			to = c.builtinBinary(token.Plus, to, p.size)
		}
		return l.in(seq(body, initAt(deref(to, pointee(units)), zero(pointee(units)))))
	})
}

func (m modelled) destroyString() typed.Expr {
	data := m.lets.bind(m.compute(m.At, word(0)))
	inside := op(ir.OpSub, types.ULong, data, m.compute(container.Self(0), nil))
	return choose(compare(types.Bool, ir.ULt, inside, word(m.sizeof(m.object.Type()))), nothing(), m.deallocate(data))
}
