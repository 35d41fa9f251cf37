package check

import (
	"math"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// builtin returns the built-in function or type of a name, or nil.
func (c *Checker) builtin(full string) entity {
	switch full {
	case "__int128_t":
		return types.Int128
	case "__uint128_t":
		return types.UInt128
	}
	name, ok := strings.CutPrefix(full, "__builtin_")
	if !ok {
		return atomicBuiltin(full)
	}
	for _, family := range [...]func(string) entity{controlBuiltin, memoryBuiltin, bitBuiltin, overflowBuiltin, c.floatBuiltin} {
		if e := family(name); e != nil {
			return e
		}
	}
	if t := funcOf(c.libraryType(name)); t != nil {
		return &overloads{funcs: []*function{{name: name, typ: t, loose: true, symbol: &plugin.Symbol{Link: name}}}}
	}
	return nil
}

// taking makes an intrinsic of at least n arguments.
func taking(n int, expand intrinsic) entity {
	return intrinsic(func(c *Checker, args []typed.Expr) typed.Expr {
		if len(args) < n {
			c.errorf("too few arguments: the built-in function takes %d, not %d", n, len(args))
		}
		for i := range args {
			args[i] = c.resolve(args[i])
		}
		return expand(c, args)
	})
}

func controlBuiltin(name string) entity {
	switch name {
	case "expect", "expect_with_probability":
		return taking(2, (*Checker).expect)
	case "unpredictable":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr {
			return op(ir.OpUnpredictable, types.Long, cast(flatten(c.convertAsC(args[0], c.promotedType(args[0]))), types.Long))
		})
	case "assume":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr { return assume(c.condition(args[0])) })
	case "unreachable":
		return taking(0, func(*Checker, []typed.Expr) typed.Expr { return op(ir.OpUnreachable, types.Void) })
	case "trap":
		return taking(0, func(*Checker, []typed.Expr) typed.Expr { return fail("__builtin_trap was called") })
	case "constant_p":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr {
			_, literal := args[0].(*typed.String)
			_, number := c.rvalue(args[0]).(*typed.Const)
			return truth(types.Int, literal || number)
		})
	case "choose_expr":
		return form(func(c *Checker, args []syntax.Expr) typed.Expr {
			if len(args) != 3 {
				c.errorf("__builtin_choose_expr takes 3 arguments")
			}
			if isZero(c.integerConstant(args[0])) {
				return c.operand(args[2])
			}
			return c.operand(args[1])
		})
	}
	return nil
}

func (c *Checker) expect(args []typed.Expr) typed.Expr {
	x, likely := c.convertAsC(args[0], types.Long), c.convertAsC(args[1], types.Long)
	_, known := x.(*typed.Const)
	if _, constant := likely.(*typed.Const); known || !constant {
		return seq(likely, x)
	}
	hint := &typed.Op{Info: prvalue(types.Long), Op: ir.OpExpect, Args: []typed.Expr{flatten(x), likely}, Probability: ir.ExpectProbability}
	if len(args) > 2 {
		k, ok := c.convertAsC(args[2], types.Double).(*typed.Const)
		if ok {
			hint.Probability = math.Float64frombits(k.Bits.Lo)
		}
		if !ok || !(0 <= hint.Probability && hint.Probability <= 1) {
			c.errorAt(args[2], "a probability must be a constant from 0 to 1")
		}
	}
	return hint
}

// assume promises a condition. Its operand is not evaluated, so one with effects promises nothing.
func assume(cond typed.Expr) typed.Expr {
	if both, ok := cond.(*typed.Logical); ok && both.And {
		return seq(assume(both.X), assume(both.Y))
	}
	if hasEffects(cond) {
		return nothing()
	}
	return op(ir.OpAssume, types.Void, flatten(cond))
}

func hasEffects(x typed.Expr) bool {
	return contains(x, func(node any) bool {
		switch node.(type) {
		case *typed.Call, *typed.Assign, *typed.Update, *typed.StmtExpr, *typed.VaArg:
			return true
		}
		return false
	})
}

// flatten turns && and || into arithmetic where it is safe to evaluate both sides, so that a hint covers the whole.
func flatten(x typed.Expr) typed.Expr {
	switch y := x.(type) {
	case *typed.Convert:
		if _, ok := y.X.(*typed.Logical); ok {
			return cast(flatten(y.X), y.T)
		}
	case *typed.Logical:
		mayFault := func(node any) bool {
			o, isOp := node.(*typed.Op)
			_, isDeref := node.(*typed.Deref)
			return isDeref || isOp && (o.Op.MayFail() || !o.Op.IsArithmetic())
		}
		if hasEffects(y.Y) || contains(y.Y, mayFault) {
			break
		}
		operation := ir.OpOr
		if y.And {
			operation = ir.OpAnd
		}
		bit := func(x typed.Expr) typed.Expr {
			if _, ok := x.(*typed.Logical); ok {
				return cast(flatten(x), y.T)
			}
			return nonzero(y.T, x)
		}
		return op(operation, y.T, bit(y.X), bit(y.Y))
	}
	return x
}

func memoryBuiltin(name string) entity {
	switch name {
	case "alloca":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr {
			c.fn.exposed = true
			return op(ir.OpAlloca, voidPointer, c.convertAsC(args[0], types.ULong))
		})
	case "memcpy", "memmove", "memset":
		return taking(3, func(c *Checker, args []typed.Expr) typed.Expr {
			operation, source := ir.OpMemmove, types.Type(voidPointer)
			switch name {
			case "memcpy":
				operation = ir.OpMemcpy
			case "memset":
				operation, source = ir.OpMemset, types.UChar
			}
			var l lets
			to := l.bind(c.convertAsC(args[0], voidPointer))
			return l.in(seq(op(operation, types.Void, to, c.convertAsC(args[1], source), c.convertAsC(args[2], types.ULong)), to))
		})
	case "prefetch", "va_end":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr { return c.discard(args[0]) })
	case "assume_aligned":
		return taking(2, func(c *Checker, args []typed.Expr) typed.Expr { return c.convertAsC(args[0], voidPointer) })
	case "addressof":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr { return c.takeAddress(args[0]) })
	case "object_size", "dynamic_object_size":
		return taking(2, func(c *Checker, args []typed.Expr) typed.Expr {
			if kind, _ := intValue(args[1]); kind&2 != 0 {
				return zero(types.ULong)
			}
			return integer(types.ULong, -1) // not known
		})
	case "va_start":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr {
			if c.fn.source == nil || !c.fn.source.typ.Variadic {
				c.errorf("va_start is used outside a variadic function")
			}
			return op(ir.OpVaStart, types.Void, c.vaListAddress(args[0]))
		})
	case "va_copy":
		return taking(2, func(c *Checker, args []typed.Expr) typed.Expr {
			return op(ir.OpMemcpy, types.Void, c.vaListAddress(args[0]), c.vaListAddress(args[1]), c.size(c.vaList()))
		})
	}
	return nil
}

func (c *Checker) vaListAddress(list typed.Expr) typed.Expr {
	switch {
	case isArray(c.vaList()) && recordOf(pointee(decayed(list.Type()))) != nil:
		return c.rvalue(list)
	case isArray(c.vaList()) || isPRValue(list) || c.sizeof(list.Type()) != c.sizeof(c.vaList()):
		c.errorAt(list, "expected a va_list, not '%s'", list.Type())
	}
	return c.addressOf(list)
}

func (c *Checker) vaArg(x *syntax.VaArg) typed.Expr {
	t := types.Unqualified(c.typeName(x.Type))
	c.frameSize(t)
	passed := t
	if isScalar(t) {
		passed = c.promoteArgument(zero(t)).Type()
	}
	return c.convertAsC(&typed.VaArg{Info: prvalue(passed), List: c.vaListAddress(c.expr(x.List))}, t)
}

// sized parts a name from a suffix l or ll, and returns the type that the suffix selects.
func sized(name string, plain, long *types.Basic) (string, *types.Basic) {
	if bare := strings.TrimRight(name, "l"); bare != name {
		return bare, long
	}
	return name, plain
}

func bitBuiltin(name string) entity {
	unary := func(t *types.Basic, expand func(x typed.Expr) typed.Expr) entity {
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr {
			var l lets
			x := l.bind(c.convertAsC(args[0], t))
			return l.in(expand(x))
		})
	}
	swapped := map[string]*types.Basic{"bswap16": types.UShort, "bswap32": types.UInt, "bswap64": types.ULong}
	if t := swapped[name]; t != nil {
		return unary(t, func(x typed.Expr) typed.Expr { return op(ir.OpBswap, t, x) })
	}
	if t := map[string]*types.Basic{"abs": types.Int, "labs": types.Long, "llabs": types.LongLong}[name]; t != nil {
		return unary(t, func(x typed.Expr) typed.Expr { return op(ir.OpSMax, t, x, negate(x)) })
	}
	name, t := sized(name, types.UInt, types.ULong)
	one := integer(t, 1)
	count := map[string]func(x typed.Expr) typed.Expr{
		"popcount": func(x typed.Expr) typed.Expr { return op(ir.OpPopcnt, t, x) },
		"clz":      func(x typed.Expr) typed.Expr { return op(ir.OpClz, t, x) },
		"ctz":      func(x typed.Expr) typed.Expr { return op(ir.OpCtz, t, x) },
		"parity":   func(x typed.Expr) typed.Expr { return op(ir.OpAnd, t, op(ir.OpPopcnt, t, x), one) },
		"ffs":      func(x typed.Expr) typed.Expr { return choose(x, plus(op(ir.OpCtz, t, x), one), zero(t)) },
		"clrsb": func(x typed.Expr) typed.Expr {
			return minus(op(ir.OpClz, t, op(ir.OpXor, t, x, op(ir.OpAShr, t, x, integer(t, 8*t.Size-1)))), one)
		},
	}[name]
	if count == nil {
		return nil
	}
	return unary(t, func(x typed.Expr) typed.Expr { return cast(count(x), types.Int) })
}

// overflowBuiltin knows add_overflow and its kin, with or without types in their names.
func overflowBuiltin(name string) entity {
	name, ok := strings.CutSuffix(name, "_overflow")
	if ok && name != "mul" && name != "sub" && name != "add" && len(name) >= 4 {
		name = name[1:4]
	}
	operator, known := map[string]token.Kind{"add": token.Plus, "sub": token.Minus, "mul": token.Star}[name]
	if !ok || !known {
		return nil
	}
	return taking(3, func(c *Checker, args []typed.Expr) typed.Expr {
		x, y, to := c.integerOperand(args[0]), c.integerOperand(args[1]), c.rvalue(args[2])
		t := pointee(to.Type())
		if !isInteger(t) || max(c.sizeof(x.Type()), c.sizeof(y.Type()), c.sizeof(t)) > 8 {
			c.errorf("the overflow built-ins take integers of up to 64 bits, and a pointer to one")
		}
		// Of all exact results only a product of two unsigned words can exceed a signed 128 bits.
		// It then wraps to below -2^64 or to a negative number, which no result type takes for it.
		var l lets
		wide := func(v typed.Expr) typed.Expr { return cast(cast(v, types.Int128), types.UInt128) }
		exact := l.bind(calculate(operator, wide(x), wide(y)))
		stored := c.load(store(deref(to, t), cast(exact, types.Unqualified(t))))
		return l.in(compare(types.Bool, ir.Ne, wide(stored), exact))
	})
}

func (c *Checker) floatBuiltin(name string) entity {
	for _, variant := range [...]struct {
		suffix string
		t      *types.Basic
	}{{"", types.Double}, {"f", types.Float}, {"l", c.model.LongDouble}, {"f128", types.Float128}} {
		bare, ok := strings.CutSuffix(name, variant.suffix)
		switch t := variant.t; {
		case !ok:
		case bare == "inf" || bare == "huge_val" || bare == "nan":
			return taking(0, func(c *Checker, _ []typed.Expr) typed.Expr {
				return c.float(t, strings.Replace(bare, "huge_val", "inf", 1))
			})
		case bare == "fabs":
			return taking(1, func(c *Checker, args []typed.Expr) typed.Expr { return op(ir.OpFAbs, t, c.convertAsC(args[0], t)) })
		case bare == "sqrt":
			return taking(1, func(c *Checker, args []typed.Expr) typed.Expr { return op(ir.OpSqrt, t, c.convertAsC(args[0], t)) })
		case bare == "signbit":
			return taking(1, (*Checker).signbit)
		}
	}
	if name == "complex" {
		return taking(2, func(c *Checker, args []typed.Expr) typed.Expr {
			re := c.floating(args[0])
			return makeComplex(re, c.convertAsC(args[1], re.Type()))
		})
	}
	text := floatTests[name]
	if text == "" {
		return nil
	}
	return taking(1, func(c *Checker, args []typed.Expr) typed.Expr {
		var l lets
		operands := operandsOf{}
		for i, arg := range args {
			operands[string(rune('a'+i))] = l.bind(c.rvalue(arg))
		}
		x := c.floating(operands[string(rune('a'+len(args)-1))].(typed.Expr))
		least := map[ir.Type]string{ir.F32: "0x1p-126", ir.F64: "0x1p-1022", ir.F80: "0x1p-16382", ir.F128: "0x1p-16382"}
		operands["x"], operands["size"] = x, l.bind(op(ir.OpFAbs, x.Type(), x))
		operands["inf"], operands["least"] = c.float(x.Type(), "inf"), c.float(x.Type(), least[typed.MachineType(x.Type())])
		return l.in(c.quote(text, operands))
	})
}

// floatTests spells out the classifying built-ins. Their arguments are a, b and so on; x is the last, and size is its magnitude.
var floatTests = map[string]string{
	"isnan":          "x != x",
	"isinf":          "size == inf",
	"isinf_sign":     "(x == inf) - (x == -inf)",
	"isfinite":       "size < inf",
	"isnormal":       "size < inf && size >= least",
	"fpclassify":     "x != x ? a : size == inf ? b : size >= least ? c : x != 0 ? d : e",
	"isgreater":      "a > b",
	"isgreaterequal": "a >= b",
	"isless":         "a < b",
	"islessequal":    "a <= b",
	"islessgreater":  "a < b || a > b",
	"isunordered":    "a != a || b != b",
}

// floating returns the value of x, as a double if it is an integer.
func (c *Checker) floating(x typed.Expr) typed.Expr {
	if x = c.rvalue(x); isFloat(x.Type()) {
		return x
	}
	return c.convertAsC(x, types.Double)
}

func (c *Checker) signbit(args []typed.Expr) typed.Expr {
	x := c.floating(args[0])
	top := at(c.materialize(x), int64(typed.MachineType(x.Type()).Size()-1), types.SChar, typed.XValue)
	return compare(types.Int, ir.SLt, c.load(top), zero(types.SChar))
}
