package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// atomicBuiltin knows gcc's __atomic and __sync functions. All are sequentially
// consistent, which satisfies whatever order is asked for.
func atomicBuiltin(full string) entity {
	name, ok := strings.CutPrefix(full, "__atomic_")
	if !ok {
		if name, ok = strings.CutPrefix(full, "__sync_"); !ok {
			return nil
		}
	}
	on := func(n int, expand func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr) entity {
		return taking(n, func(c *Checker, args []typed.Expr) typed.Expr { return expand(c, c.atomicObject(args[0]), args[1:]) })
	}
	switch name {
	case "thread_fence", "signal_fence", "synchronize":
		return taking(0, func(*Checker, []typed.Expr) typed.Expr { return op(ir.OpFence, types.Void) })
	case "load_n":
		return on(1, func(c *Checker, object typed.Expr, _ []typed.Expr) typed.Expr { return c.load(object) })
	case "store_n":
		return on(2, func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr {
			return c.discard(c.load(store(object, c.convertAsC(args[0], object.Type()))))
		})
	case "load":
		return on(2, func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr {
			return c.discard(store(c.plainObject(args[0], object), c.load(object)))
		})
	case "store":
		return on(2, func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr {
			return c.discard(c.load(store(object, c.load(c.plainObject(args[0], object)))))
		})
	case "exchange":
		return on(3, func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr {
			return c.discard(store(c.plainObject(args[1], object), c.readModifyWrite(ir.OpCopy, object, c.plainObject(args[0], object), false)))
		})
	case "compare_exchange":
		return on(3, func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr {
			return c.compareExchange("compare_exchange_n", object, args[0], c.plainObject(args[1], object))
		})
	case "clear", "lock_release":
		return on(1, func(c *Checker, object typed.Expr, _ []typed.Expr) typed.Expr {
			return c.discard(c.load(store(object, zero(types.Unqualified(object.Type())))))
		})
	case "exchange_n", "lock_test_and_set":
		return on(2, func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr {
			return c.readModifyWrite(ir.OpCopy, object, args[0], false)
		})
	case "test_and_set":
		return on(1, func(c *Checker, object typed.Expr, _ []typed.Expr) typed.Expr {
			return cast(c.readModifyWrite(ir.OpCopy, view(object, types.UChar, typed.LValue), integer(types.UChar, 1), false), types.Bool)
		})
	case "compare_exchange_n", "bool_compare_and_swap", "val_compare_and_swap":
		return on(3, func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr {
			return c.compareExchange(name, object, args[0], args[1])
		})
	}
	for word, operation := range map[string]ir.Op{"add": ir.OpAdd, "sub": ir.OpSub, "and": ir.OpAnd, "or": ir.OpOr, "xor": ir.OpXor} {
		after := name == word+"_fetch" || name == word+"_and_fetch"
		if after || name == "fetch_"+word || name == "fetch_and_"+word {
			return on(2, func(c *Checker, object typed.Expr, args []typed.Expr) typed.Expr {
				return c.readModifyWrite(operation, object, args[0], after)
			})
		}
	}
	return nil
}

// atomicObject returns the object that a built-in's first argument points to, as an atomic one.
func (c *Checker) atomicObject(pointer typed.Expr) typed.Expr {
	pointer = c.rvalue(pointer)
	t := pointee(pointer.Type())
	if types.IsVoid(t) {
		t = types.UChar
	}
	if t == nil {
		c.errorAt(pointer, "expected a pointer, not '%s'", pointer.Type())
	}
	object := &typed.Deref{Info: lvalue(types.Qualify(t, types.Atomic)), X: pointer}
	c.requireAccessible(object)
	return object
}

// plainObject returns what a pointer leads to, as an ordinary object of an atomic one's type.
func (c *Checker) plainObject(pointer, atomic typed.Expr) typed.Expr {
	return deref(c.convertAsC(pointer, voidPointer), types.Unqualified(atomic.Type()))
}

// bitsOf converts x to type t, and returns its bytes as an integer.
func (c *Checker) bitsOf(x typed.Expr, t types.Type) typed.Expr {
	if x = c.convertAsC(x, t); typed.MachineType(t).IsInt() {
		return x
	}
	return c.reinterpret(x, types.IntegerOfSize(c.sizeof(t), false))
}

func (c *Checker) fromBits(bits typed.Expr, t types.Type) typed.Expr {
	if typed.MachineType(t).IsInt() {
		return bits
	}
	return c.reinterpret(bits, t)
}

func (c *Checker) readModifyWrite(operation ir.Op, object, operand typed.Expr, after bool) typed.Expr {
	t := types.Unqualified(object.Type())
	if operation != ir.OpCopy && !typed.MachineType(t).IsInt() {
		c.errorf("atomic arithmetic needs an integer or a pointer, not '%s'", t)
	}
	var l lets
	address, operand := l.bind(c.addressOf(object)), l.bind(c.bitsOf(operand, t))
	var result typed.Expr = &typed.Op{Info: like(operand), Op: ir.OpAtomicRMW, RMW: operation, Args: []typed.Expr{address, operand}}
	if after {
		result = op(operation, t, result, operand)
	}
	return l.in(c.fromBits(result, t))
}

func (c *Checker) compareExchange(name string, object, expected, desired typed.Expr) typed.Expr {
	var l lets
	t := types.Unqualified(object.Type())
	address := l.bind(c.addressOf(object))
	var report typed.Expr // receives the value that was found
	if name == "compare_exchange_n" {
		report = deref(l.bind(c.convertAsC(expected, voidPointer)), t)
		expected = report
	}
	expected = l.bind(c.bitsOf(expected, t))
	old := l.bind(op(ir.OpCmpXchg, expected.Type(), address, expected, c.bitsOf(desired, t)))
	swapped := compare(types.Bool, ir.Eq, old, expected)
	switch {
	case name == "val_compare_and_swap":
		return l.in(c.fromBits(old, t))
	case report != nil:
		return l.in(choose(swapped, truth(types.Bool, true), seq(store(report, c.fromBits(old, t)), truth(types.Bool, false))))
	}
	return l.in(swapped)
}
