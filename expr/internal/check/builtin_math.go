package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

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
	name, onlyTests := strings.CutSuffix(name, "_p") // Its last argument just gives the type.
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
		if onlyTests {
			to = c.addressOf(c.materialize(to))
		}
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
	if name == "tgmath" {
		return taking(3, (*Checker).typeGeneric)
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

// typeGeneric is __builtin_tgmath: its operands are the variants of a function, and then the arguments for one of them.
func (c *Checker) typeGeneric(operands []typed.Expr) typed.Expr {
	count := slices.IndexFunc(operands, func(x typed.Expr) bool { return funcOf(x.Type()) == nil })
	if count < 2 {
		c.errorf("__builtin_tgmath takes functions and then their arguments")
	}
	variants, args := operands[:count], operands[count:]
	param := func(f typed.Expr, i int) types.Type {
		params := funcOf(f.Type()).Params
		if len(params) != len(args) {
			c.errorf("the function takes %d arguments, not %d", len(params), len(args))
		}
		return params[i]
	}
	var wanted types.Type = types.Float
	generic := 0
	for i, arg := range args {
		if !same(param(variants[0], i), param(variants[1], i)) && isArithmetic(arg.Type()) {
			if generic = i; isInteger(arg.Type()) {
				wanted = commonType(wanted, types.Double)
			} else {
				wanted = commonType(wanted, arg.Type())
			}
		}
	}
	for _, t := range []types.Type{wanted, &types.Complex{Elem: types.As[*types.Basic](partType(wanted))}} {
		if i := slices.IndexFunc(variants, func(f typed.Expr) bool { return same(param(f, generic), t) }); i >= 0 {
			return c.call(variants[i], args)
		}
	}
	c.errorf("the function has no variant for '%s'", wanted)
	return nil
}
