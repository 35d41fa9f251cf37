package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// newAlign is the alignment that the plain operator new gives.
const newAlign = 16

// operatorDelete is the symbol of ::operator delete(void *).
const operatorDelete = "_ZdlPv"

func (c *Checker) allocate(size typed.Expr) typed.Expr {
	return c.heapCall("_Znwm", "malloc", voidPointer, size)
}

// fitsInMemory is true if an address space could hold count objects of type t.
func (c *Checker) fitsInMemory(count typed.Expr, t types.Type) typed.Expr {
	const addressSpace = 1 << 48
	return compare(types.Bool, ir.ULt, count, word(addressSpace/max(c.sizeof(t), 1)))
}

// allocateArray returns room for count objects of type t. count may be evaluated many times.
func (c *Checker) allocateArray(count typed.Expr, t types.Type) typed.Expr {
	bytes := op(ir.OpMul, types.ULong, count, word(c.sizeof(t)))
	return cast(c.allocate(seq(require(c.fitsInMemory(count, t), "there is no room for %d elements", count), bytes)), types.PointerTo(t))
}

func (c *Checker) deallocate(pointer typed.Expr) typed.Expr {
	return c.heapCall(operatorDelete, "free", types.Void, pointer)
}

// heapCall calls operator new or delete, which the engine supplies where no
// code can run. A program that links only C's has nothing to mismatch that with.
func (c *Checker) heapCall(symbol, inC string, result types.Type, arg typed.Expr) typed.Expr {
	if !c.program.HasLink(symbol) && c.program.HasLink(inC) {
		symbol = inC
	}
	code := &typed.FuncRef{Info: lvalue(types.Void), Func: &typed.Func{Global: typed.Global{Symbol: symbol}}}
	return &typed.Call{Info: prvalue(result), Func: c.address(code, voidPointer), Args: []typed.Expr{arg}}
}

// An allocator is the operators that new and delete use for one type.
type allocator struct {
	*Checker
	t             types.Type
	array, global bool
}

// own returns the class's own operator new or delete, or nil.
func (a allocator) own(name string) *overloadSet {
	if a.array {
		name += "[]"
	}
	if set, ok := a.lookupMember(recordOf(a.t), name, wantAny).(*overloads); ok && !a.global {
		return &overloadSet{Info: prvalue(types.Void), name: &syntax.Name{Pos: a.pos, Ident: name}, funcs: set.funcs}
	}
	return nil
}

func (a allocator) get(size typed.Expr, placement []typed.Expr) typed.Expr {
	switch align, own := types.Alignof(a.t), a.own("operator new"); {
	case own != nil:
		return cast(a.callOverloaded(own, append([]typed.Expr{size}, placement...)), voidPointer)
	case len(placement) == 1 && isPointer(decayed(placement[0].Type())):
		return cast(a.rvalue(placement[0]), voidPointer)
	case len(placement) > 0:
		a.unsupported("a global placement new other than 'new (pointer)'")
	case align > newAlign:
		return a.runtime("_ZnwmSt11align_val_t", voidPointer, size, word(align))
	case a.array && a.program.HasLink("_Znam"):
		return a.runtime("_Znam", voidPointer, size)
	}
	return a.allocate(size)
}

func (a allocator) put(block, size typed.Expr) typed.Expr {
	switch align, own := types.Alignof(a.t), a.own("operator delete"); {
	case own != nil && len(own.funcs) == 1 && len(own.funcs[0].typ.Params) == 2:
		return a.callOverloaded(own, []typed.Expr{block, size})
	case own != nil:
		return a.callOverloaded(own, []typed.Expr{block})
	case align > newAlign:
		return a.runtime("_ZdlPvSt11align_val_t", types.Void, block, word(align))
	case a.array && a.program.HasLink("_ZdaPv"):
		return a.runtime("_ZdaPv", types.Void, block)
	}
	return a.deallocate(block)
}

// cookie returns the size of the header, ending in the count, that an array has if its elements must be destroyed.
func (a allocator) cookie() int64 {
	hasDestructor := func(r *types.Record) bool {
		f := a.destructorOf(r)
		return f != nil && (isProvided(f) || f.virtual) || a.stringLayoutOf(r) != unknownLayout
	}
	if !a.array || !a.anyPart(a.t, hasDestructor) {
		return 0
	}
	return max(types.PointerSize, types.Alignof(a.t))
}

func (a allocator) bytes(count typed.Expr, cookie int64) typed.Expr {
	return op(ir.OpAdd, types.ULong, op(ir.OpMul, types.ULong, count, word(a.sizeof(a.t))), word(cookie))
}

func (a allocator) nth(first, index typed.Expr) typed.Expr {
	return deref(advance(first, a.bytes(cast(index, types.ULong), 0)), a.t)
}

func (c *Checker) newExpr(x *syntax.New) typed.Expr {
	derived, args := x.Type.Derived, c.initializerArgs(x.Init)
	var bound *syntax.Array
	if n := len(derived); n > 0 {
		if bound, _ = derived[n-1].(*syntax.Array); bound != nil {
			derived = derived[:n-1]
		}
	}
	t := c.derive(c.specifiedType(&x.Type.Specifiers), derived)
	if hasAuto(t) {
		t = c.deduceVariable(t, &syntax.Item{Declarator: syntax.Declarator{Name: &syntax.Name{Ident: "new"}}, Init: x.Init}, args)
	}
	if referenceOf(t) != nil || bound == nil && isArray(t) {
		c.errorf("cannot make a '%s' with new", t)
	}
	a, placement := allocator{c, t, bound != nil, x.Global}, c.operands(x.Placement)

	var l lets
	count, cookie := word(1), int64(0)
	if bound != nil {
		count = a.length(&l, bound, args)
	}
	if len(placement) == 0 {
		cookie = a.cookie()
	}
	size := l.bind(a.bytes(count, cookie))
	block := l.bind(a.get(size, placement))
	first := advance(block, word(cookie))
	fill := c.collect(func() {
		if len(placement) == 0 {
			c.deferred(&typed.Defer{X: a.put(block, size), OnUnwind: true, OnlyThen: true})
		}
		if cookie != 0 {
			c.eval(initAt(deref(advance(first, word(-types.PointerSize)), types.ULong), count))
		}
		c.eval(a.initialize(first, count, x.Init.Style, args))
	})
	result := &typed.StmtExpr{Info: prvalue(types.Void), Stmts: []typed.Stmt{fill}}
	return l.in(seq(result, cast(first, types.PointerTo(t))))
}

// length evaluates the number of elements of new T[n], which the initializer may imply.
func (a allocator) length(l *lets, bound *syntax.Array, args []typed.Expr) typed.Expr {
	var given int64
	if len(args) > 0 {
		list, ok := args[0].(*braces)
		if !ok {
			a.errorf("an array is initialized by a list")
		}
		given = int64(len(list.items))
	}
	if bound.Len == nil {
		return word(given)
	}
	n := l.bind(a.convert(a.expr(bound.Len), types.ULong))
	valid := logical(types.Bool, true, compare(types.Bool, ir.UGe, n, word(given)), a.fitsInMemory(n, a.t))
	return l.bind(seq(require(valid, "cannot make this array with %d elements", n), n))
}

func (a allocator) initialize(first, count typed.Expr, style syntax.InitStyle, args []typed.Expr) typed.Expr {
	fill := func(object typed.Expr, style syntax.InitStyle, args []typed.Expr) typed.Expr {
		if style == syntax.ParenInit && len(args) == 0 {
			return initAt(object, a.valueInit(a.t))
		}
		if _, value := a.initialValue(a.t, style, args); value != nil {
			return initAt(object, value)
		}
		return nothing()
	}
	if !a.array {
		return fill(deref(first, a.t), style, args)
	}
	listed, given := nothing(), int64(0)
	if style == syntax.BraceInit {
		for _, item := range args[0].(*braces).items {
			listed = seq(listed, fill(a.nth(first, word(given)), syntax.CopyInit, []typed.Expr{item.value}))
			given++
		}
		style = syntax.ParenInit
	}
	if n, known := intValue(count); known && n == given || style == syntax.NoInit && !a.needsConstruction(a.t) {
		return listed
	}
	return seq(listed, a.counted(op(ir.OpSub, types.ULong, count, word(given)), false, func(i typed.Expr) typed.Expr {
		return fill(a.nth(first, op(ir.OpAdd, types.Long, i, integer(types.Long, given))), style, nil)
	}))
}

func (c *Checker) deleteExpr(x *syntax.Delete) typed.Expr {
	return c.deleteObject(c.rvalue(c.builtinOperand(c.expr(x.X))), x.Array, x.Global)
}

func (c *Checker) deleteObject(pointer typed.Expr, array, global bool) typed.Expr {
	var l lets
	pointer = l.bind(pointer)
	t := pointee(pointer.Type())
	if t == nil || types.IsVoid(t) || funcOf(t) != nil {
		c.errorAt(pointer, "cannot delete a value of type '%s'", pointer.Type())
	}
	a, block := allocator{c, types.Unqualified(t), array, global}, cast(pointer, voidPointer)
	var action typed.Expr
	switch cookie := a.cookie(); {
	case cookie != 0:
		var inner lets
		count := inner.bind(c.load(deref(advance(block, word(-types.PointerSize)), types.ULong)))
		each := c.counted(count, true, func(i typed.Expr) typed.Expr { return c.destroy(a.nth(block, i)) })
		action = inner.in(seq(each, a.put(advance(block, word(-cookie)), a.bytes(count, cookie))))
	case !array && recordOf(t) != nil && c.destructorSlot(recordOf(t)) >= 0:
		// The slot behind the destructor's holds the one that also frees the object.
		slot := c.destructorSlot(recordOf(t)) + 1
		action = &typed.Call{Info: prvalue(types.Void), Func: c.virtualEntry(block, slot), Args: []typed.Expr{block}}
	case array:
		action = a.put(block, word(0))
	default:
		action = seq(c.destroy(deref(block, a.t)), a.put(block, word(c.sizeof(t))))
	}
	return l.in(choose(pointer, action, nothing()))
}
