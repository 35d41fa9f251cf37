package check

import (
	"cmp"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// libstdc++'s std::function is 16 bytes of storage, a manager that copies and
// destroys what is stored, and an invoker. libc++'s is a buffer, and a pointer
// to an object with virtual functions that lies there or on the heap.
const (
	gnuFunctionSize, gnuManager, gnuInvoker = 32, 16, 24
	gnuClone, gnuDestroy                    = 2, 3 // what a manager is asked

	llvmFunctionSize, llvmCallable = 48, 32
	// The slots of that object's virtual table.
	llvmClone, llvmDestroy, llvmDeallocate, llvmCall, llvmSlots = 2, 4, 5, 6, 9
)

// stdSignature returns the signature of a std::function of a known layout, or nil.
func stdSignature(t types.Type) *types.Func {
	body := recordOf(t).Body()
	if body == nil || len(body.TemplateArgs) == 0 || body.Size != gnuFunctionSize && body.Size != llvmFunctionSize {
		return nil
	}
	return funcOf(body.TemplateArgs[0].Type)
}

func (c *Checker) isGNUFunction(t types.Type) bool { return c.sizeof(t) == gnuFunctionSize }

func (c *Checker) pointerAt(object typed.Expr, offset int64) typed.Expr {
	return c.load(at(object, offset, voidPointer, typed.LValue))
}

func (c *Checker) stdFunctionIsSet(f typed.Expr) typed.Expr {
	if c.isGNUFunction(f.Type()) {
		return nonzero(types.Bool, c.pointerAt(f, gnuManager))
	}
	return nonzero(types.Bool, c.pointerAt(f, llvmCallable))
}

// forwarding returns the signature that both libraries call through, which takes every argument by reference.
func forwarding(signature *types.Func) *types.Func {
	t := &types.Func{Result: signature.Result}
	for _, p := range signature.Params {
		t.Params = append(t.Params, referenceTo(p, true))
	}
	return t
}

func (c *Checker) callStdFunction(f typed.Expr, args []typed.Expr) typed.Expr {
	signature := stdSignature(f.Type())
	if signature == nil {
		return nil
	}
	var l lets
	f = c.shareObject(&l, f)
	args = c.arguments(&function{typ: signature}, args)
	for i, p := range signature.Params {
		if referenceOf(p) == nil {
			args[i] = c.addressOf(c.materialize(args[i]))
		}
	}
	object := l.bind(seq(require(c.stdFunctionIsSet(f), "the std::function is empty"), c.addressOf(f)))
	code := c.pointerAt(f, gnuInvoker)
	if !c.isGNUFunction(f.Type()) {
		object = l.bind(c.pointerAt(f, llvmCallable))
		code = c.virtualEntry(object, llvmCall)
	}
	return l.in(c.invoke(code, forwarding(signature), object, args))
}

func (c *Checker) destroyStdFunction(f typed.Expr) typed.Expr {
	if stdSignature(f.Type()) == nil {
		return nil
	}
	var l lets
	f = l.bind(f)
	self := c.address(f, voidPointer)
	call := &typed.Call{Info: prvalue(types.Void), Func: c.pointerAt(f, gnuManager), Args: []typed.Expr{self, self, integer(types.Int, gnuDestroy)}}
	if !c.isGNUFunction(f.Type()) {
		object := c.pointerAt(f, llvmCallable)
		call.Func = choose(equalWords(object, self), c.virtualEntry(object, llvmDestroy), c.virtualEntry(object, llvmDeallocate))
		call.Args = []typed.Expr{object}
	}
	return l.in(choose(c.stdFunctionIsSet(f), call, nothing()))
}

// stdFunctionFrom returns how to wrap a callable, or nil if x is not one that suits t.
func (c *Checker) stdFunctionFrom(t types.Type, x typed.Expr) func() typed.Expr {
	signature := stdSignature(t)
	if signature == nil || same(x.Type(), t) {
		return nil
	}
	if isNullptr(x.Type()) {
		return func() typed.Expr { return zero(t) }
	}
	var callable types.Type
	if c.try(func() {
		callable = types.Unqualified(decayed(c.resolve(x).Type()))
		c.withoutEvaluating(func() {
			params := make([]typed.Expr, len(signature.Params))
			for i := range params {
				params[i] = zero(voidPointer)
			}
			c.forwardCall(deref(zero(voidPointer), callable), signature, params)
		})
	}) != nil {
		return nil
	}
	return func() typed.Expr { return c.wrapCallable(t, signature, c.convert(c.resolve(x), callable)) }
}

// forwardCall calls an object with the arguments that params point to.
func (c *Checker) forwardCall(callable typed.Expr, signature *types.Func, params []typed.Expr) typed.Expr {
	args := make([]typed.Expr, len(params))
	for i, p := range forwarding(signature).Params {
		args[i] = referent(params[i], p)
	}
	result := c.call(callable, args)
	if types.IsVoid(signature.Result) {
		return c.discard(result)
	}
	return c.convert(result, signature.Result)
}

// wrapCallable makes a std::function. The callable lives on the heap, behind
// the word that libc++ needs for a virtual table, and its code is ours.
func (c *Checker) wrapCallable(t types.Type, signature *types.Func, value typed.Expr) typed.Expr {
	callable := value.Type()
	offset := max(types.PointerSize, types.Alignof(callable))
	inBox := func(box typed.Expr) typed.Expr { return deref(advance(box, word(offset)), callable) }
	newBox := func(table, value typed.Expr) typed.Expr {
		var l lets
		box := l.bind(c.allocate(word(offset + c.sizeof(callable))))
		return l.in(seq(initAt(deref(box, voidPointer), table), initAt(inBox(box), value), box))
	}
	cloneBox := func(box typed.Expr) typed.Expr { return newBox(c.vtableOf(box), c.convert(inBox(box), callable)) }
	freeBox := func(box typed.Expr) typed.Expr { return seq(c.destroy(inBox(box)), c.deallocate(box)) }
	invoker := func(boxOf func(typed.Expr) typed.Expr) typed.Expr {
		params := append([]types.Type{voidPointer}, forwarding(signature).Params...)
		return c.callback("std::function::invoke", signature.Result, params, func(args []typed.Expr) typed.Expr {
			return c.forwardCall(inBox(boxOf(args[0])), signature, args[1:])
		})
	}
	if c.isGNUFunction(t) {
		manager := c.callback("std::function::manage", types.Bool, []types.Type{voidPointer, voidPointer, types.Int}, func(args []typed.Expr) typed.Expr {
			to, box := deref(args[0], voidPointer), c.load(deref(args[1], voidPointer))
			asked := func(request int64) typed.Expr { return equalWords(args[2], integer(types.Int, request)) }
			answer := initAt(to, choose(asked(gnuClone), cloneBox(box), zero(voidPointer)))
			return seq(choose(asked(gnuDestroy), freeBox(box), answer), truth(types.Bool, false))
		})
		return &typed.Aggregate{Info: prvalue(t), Zero: true, Parts: []typed.Part{
			{Value: newBox(zero(voidPointer), value)}, {Offset: gnuManager, Value: manager}, {Offset: gnuInvoker, Value: invoker(c.vtableOf)},
		}}
	}
	method := func(name string, result types.Type, body func(box typed.Expr) typed.Expr) typed.Expr {
		return c.callback("std::function::"+name, result, []types.Type{voidPointer}, func(args []typed.Expr) typed.Expr { return body(args[0]) })
	}
	slots := map[int64]typed.Expr{
		llvmClone:      method("clone", voidPointer, cloneBox),
		llvmDeallocate: method("destroy", types.Void, freeBox),
		llvmCall:       invoker(func(box typed.Expr) typed.Expr { return box }),
	}
	none := method("target", voidPointer, func(typed.Expr) typed.Expr { return zero(voidPointer) })
	table := c.private("std::function::table", types.ArrayOf(voidPointer, llvmSlots))
	entries := &typed.Aggregate{Info: prvalue(table.Type)}
	for slot := range int64(llvmSlots) {
		entries.Parts = append(entries.Parts, typed.Part{Offset: slot * types.PointerSize, Value: cmp.Or(slots[slot], none)})
	}
	table.Init = entries
	box := newBox(c.address(ref(table), voidPointer), value)
	return &typed.Aggregate{Info: prvalue(t), Zero: true, Parts: []typed.Part{{Offset: llvmCallable, Value: box}}}
}

// callback makes a function of scalars and references, which it sees as pointers, and gives its address.
func (c *Checker) callback(name string, result types.Type, params []types.Type, value func(args []typed.Expr) typed.Expr) typed.Expr {
	return c.address(c.synthesize(name, &types.Func{Result: result, Params: params}, func(args []typed.Expr) typed.Expr {
		for i, x := range args {
			if referenceOf(params[i]) != nil {
				args[i] = c.addressOf(x)
			} else {
				args[i] = c.load(x)
			}
		}
		return value(args)
	}), voidPointer)
}
