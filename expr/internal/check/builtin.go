package check

import (
	"math"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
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
	case "__bswap_16", "__bswap_32", "__bswap_64": // what glibc's macros make of ntohs and its like
		return bitBuiltin("bswap" + strings.TrimPrefix(full, "__bswap_"))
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
			return op(ir.OpUnpredictable, types.Long, cast(c.flatten(c.convertAsC(args[0], c.promotedType(args[0]))), types.Long))
		})
	case "assume":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr { return c.assume(c.condition(args[0])) })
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
	hint := &typed.Op{Info: prvalue(types.Long), Op: ir.OpExpect, Args: []typed.Expr{c.flatten(x), likely}, Probability: ir.ExpectProbability}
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
func (c *Checker) assume(cond typed.Expr) typed.Expr {
	if both, ok := cond.(*typed.Logical); ok && both.And {
		return seq(c.assume(both.X), c.assume(both.Y))
	}
	if c.hasEffects(cond) {
		return nothing()
	}
	return op(ir.OpAssume, types.Void, c.flatten(cond))
}

func (c *Checker) hasEffects(x typed.Expr) bool {
	return c.contains(x, func(node any) bool {
		switch node.(type) {
		case *typed.Call, *typed.Assign, *typed.Update, *typed.StmtExpr, *typed.VaArg:
			return true
		}
		return false
	})
}

// flatten turns && and || into arithmetic where it is safe to evaluate both sides, so that a hint covers the whole.
func (c *Checker) flatten(x typed.Expr) typed.Expr {
	switch y := x.(type) {
	case *typed.Convert:
		if _, ok := y.X.(*typed.Logical); ok {
			return cast(c.flatten(y.X), y.T)
		}
	case *typed.Logical:
		mayFault := func(node any) bool {
			o, isOp := node.(*typed.Op)
			_, isDeref := node.(*typed.Deref)
			return isDeref || isOp && (o.Op.MayFail() || !o.Op.IsArithmetic())
		}
		if c.hasEffects(y.Y) || c.contains(y.Y, mayFault) {
			break
		}
		operation := ir.OpOr
		if y.And {
			operation = ir.OpAnd
		}
		bit := func(x typed.Expr) typed.Expr {
			if _, ok := x.(*typed.Logical); ok {
				return cast(c.flatten(x), y.T)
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
	c.requireRoom(t)
	passed := t
	if isScalar(t) {
		passed = c.promoteArgument(zero(t)).Type()
	}
	return c.convertAsC(&typed.VaArg{Info: prvalue(passed), List: c.vaListAddress(c.expr(x.List))}, t)
}
