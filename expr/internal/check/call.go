package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// An overloadSet is the name of one or more functions, before its use says which.
type overloadSet struct {
	typed.Info
	name   *syntax.Name
	funcs  []*function
	args   []templateArg // written after the name
	object typed.Expr    // on the left of . or ->
}

// sole returns the one function that the set can mean, or nil.
func (s *overloadSet) sole() *function {
	if len(s.funcs) == 1 && s.funcs[0].template == nil && !s.name.HasArgs && !s.funcs[0].hasThis() {
		return s.funcs[0]
	}
	return nil
}

func (c *Checker) soleFunction(s *overloadSet) typed.Expr {
	funcs := c.specialized(s)
	switch {
	case len(funcs) == 0:
		c.errorAt(s, "'%s' names no function without the arguments of a call", s.name)
	case len(funcs) > 1:
		c.errorAt(s, "'%s' is overloaded; cast it to the type of the one that you mean:%s", s.name, listCandidates(funcs))
	}
	return c.functionValue(s, funcs[0])
}

// functionValue returns what f, one of s, is when it is not called.
func (c *Checker) functionValue(s *overloadSet, f *function) typed.Expr {
	switch {
	case f.hasThis() && s.object != nil:
		c.errorAt(s, "'%s' is a method; call it, as in '%[1]s()'", s.name)
	case f.hasThis():
		return c.methodPointer(f)
	case f.typ == nil:
		return c.address(c.functionRef(f), voidPointer)
	}
	return c.functionRef(f)
}

func (c *Checker) functionRef(f *function) typed.Expr {
	code := c.codeOf(f)
	if f.typ == nil {
		return &typed.FuncRef{Info: lvalue(types.Void), Func: code}
	}
	return &typed.FuncRef{Info: lvalue(f.typ), Func: code}
}

// callExpr checks a call. If it is the operand of a cast, assumed is the type cast to.
func (c *Checker) callExpr(x *syntax.Call, assumed types.Type) typed.Expr {
	switch callee := x.Func.(type) {
	case *syntax.Name:
		return c.callName(callee, x.Args, assumed)
	case *syntax.Member:
		object, args := c.objectOf(callee), c.operands(x.Args)
		if strings.HasPrefix(callee.Name.Ident, "~") {
			return c.destroyDynamic(c.materialize(object), callee.Name.Qualifier == nil)
		}
		if !callee.Name.HasArgs && callee.Name.Qualifier == nil {
			if result := c.libraryMethod(object, callee.Name.Ident, args); result != nil {
				return result
			}
		}
		return c.call(c.selectMember(object, callee.Name), args)
	}
	callee := c.operand(x.Func)
	return c.call(callee, c.operands(x.Args))
}

func (c *Checker) callName(n *syntax.Name, written []syntax.Expr, assumed types.Type) typed.Expr {
	e := c.resolveName(n, wantAny)
	if f, ok := e.(form); ok {
		return f(c, written)
	}
	args := c.operands(written)
	if inC := c.mathOverload(n, e, args); inC != "" {
		n = &syntax.Name{Pos: n.Pos, Ident: inC, Global: true}
		if e = c.lastResort(inC, wantAny); e == nil {
			e = c.resolveName(n, wantAny)
		}
	}
	if set, ok := e.(*overloads); c.cxx && n.Qualifier == nil && !n.Global && (e == nil || ok && set.funcs[0].class == nil) {
		e = mergeOverloads(c.withUsedOverloads(e, n.Ident), c.associated(n.Ident, args))
		e = c.withUnusedAssociated(e, n.Ident, args)
		if c.isAlgorithm(e) {
			e = &overloads{funcs: slices.DeleteFunc(slices.Clone(e.(*overloads).funcs), isInStd)}
		}
	}
	if result := c.callInStd(n, e, args); result != nil {
		return result
	}
	return c.callEntity(n, e, args, assumed)
}

// callEntity calls e, which n names.
func (c *Checker) callEntity(n *syntax.Name, e entity, args []typed.Expr, assumed types.Type) typed.Expr {
	switch e := e.(type) {
	case nil:
		c.undeclared(n, "use of undeclared identifier '%s'")
	case intrinsic:
		return e(c, args)
	case libraryTemplate:
		return e(c, c.templateArgs(n.Args), args)
	case types.Type:
		return c.functionalCast(e, args)
	case *template:
		return c.directInit(c.deduceClass(e, args), args)
	case *instances:
		c.needsArguments(n)
	case *overloads:
		if f := e.funcs[0]; f.typ == nil && f.template == nil && len(e.funcs) == 1 {
			return c.callUntyped(f, args, assumed)
		}
	}
	callee := c.entityExpr(e, n, nil)
	callee.Header().Pos = n.Pos
	result := c.call(callee, args)
	if c.isAlgorithm(e) && len(args) > 0 && same(result.Type(), args[0].Type()) {
		return c.walking(c.walked(args[0]), result)
	}
	return result
}

// callUntyped calls a function that has no debug information. As in gdb, the
// cast gives its result type, and the arguments the types of its parameters.
func (c *Checker) callUntyped(f *function, args []typed.Expr, result types.Type) typed.Expr {
	if result == nil {
		c.errorf("'%s' has unknown return type; cast the call to its declared return type, as in '(int)%[1]s(...)'", f.name)
	}
	for i, arg := range args {
		if args[i] = c.promote(arg); !isFloat(args[i].Type()) {
			args[i] = c.promoteArgument(args[i])
		}
	}
	t := &types.Func{Result: result, Unprototyped: true}
	return c.invoke(c.address(c.functionRef(f), voidPointer), t, nil, args)
}

// call calls anything that can be called.
func (c *Checker) call(callee typed.Expr, args []typed.Expr) typed.Expr {
	switch callee := callee.(type) {
	case *boundMethod:
		return c.callBound(callee, args)
	case *overloadSet:
		return c.callOverloaded(callee, args)
	}
	callee = c.resolve(callee)
	if recordOf(callee.Type()) != nil {
		if result := c.overloaded("()", append([]typed.Expr{callee}, args...)...); result != nil {
			return result
		}
		callee = c.builtinOperand(callee)
	}
	t := funcOf(pointee(decayed(callee.Type())))
	if t == nil {
		c.errorf("cannot call a value of type '%s', which is not a function", callee.Type())
	}
	return c.invoke(c.rvalue(callee), t, nil, c.arguments(&function{typ: t}, args))
}

// callFunction calls f, which overload resolution has chosen. A virtual call is made if dynamic is set.
func (c *Checker) callFunction(f *function, object typed.Expr, args []typed.Expr, dynamic bool) typed.Expr {
	if f.deleted {
		c.errorf("'%s' is deleted", f)
	}
	if !f.hasThis() {
		callee := c.addressOf(c.functionRef(f))
		result := c.invoke(callee, f.typ, nil, c.arguments(f, args))
		if object != nil {
			return seq(c.discard(object), result)
		}
		return result
	}
	if object == nil {
		object = c.implicitObject(f.class, f.name)
	}
	object = c.materialize(object)
	if result := c.libraryMethod(object, f.name, args); result != nil {
		return result
	}
	if isDefaultedComparison(f) && !c.hasCode(f) {
		return c.defaultedComparison(f, object, args[0])
	}
	this := c.addressOf(c.toBase(object, f.class))
	if !f.virtual || !dynamic {
		callee := c.addressOf(c.functionRef(f))
		return c.invoke(callee, f.typ, this, c.arguments(f, args))
	}
	var l lets
	this = l.bind(this)
	return l.in(c.invoke(c.virtualEntry(this, c.slotOf(f)), f.typ, this, c.arguments(f, args)))
}

// arguments converts the arguments of a call of f, and supplies any defaults.
func (c *Checker) arguments(f *function, args []typed.Expr) []typed.Expr {
	t := f.typ
	if !c.takes(f, len(args)) || len(args) > len(t.Params) && !t.Variadic && !t.Unprototyped {
		amount, name := "few", "the function"
		if len(args) > len(t.Params) {
			amount = "many"
		}
		if f.name != "" {
			name = "'" + f.name + "'"
		}
		c.errorf("too %s arguments: %s takes %d, not %d", amount, name, len(t.Params), len(args))
	}
	converted := make([]typed.Expr, max(len(args), len(t.Params)))
	for i := range converted {
		switch {
		case i >= len(t.Params):
			converted[i] = c.promoteArgument(args[i])
		case i >= len(args):
			converted[i] = c.passed(c.defaultArgument(f, i), t.Params[i])
		case t.Unprototyped:
			converted[i] = c.promoteArgument(c.convertAsC(args[i], t.Params[i]))
		case f.loose:
			converted[i] = c.convertAsC(c.builtinOperand(c.resolve(args[i])), t.Params[i])
		default:
			converted[i] = c.passed(args[i], t.Params[i])
		}
	}
	return converted
}

// passed converts an argument to its parameter's type.
func (c *Checker) passed(x typed.Expr, t types.Type) typed.Expr {
	if cl := classOf(t); cl != nil && cl.transparent && !same(x.Type(), t) {
		t = c.bodyOf(recordOf(t)).Fields[0].Type
	}
	x = c.convert(x, t)
	if isNonTrivial(t) {
		return c.materialize(x) // The caller makes the object and destroys it.
	}
	return x
}

// required returns how many arguments a call must give.
func (f *function) required() int {
	if f.typ == nil {
		return len(f.template.declarator.Func().Params)
	}
	n := len(f.typ.Params)
	for n > 0 && (n <= len(f.defaults) && f.defaults[n-1] != nil || f.fromProgram() && isDefaultAllocator(f, n-1)) {
		n--
	}
	return n
}

func (c *Checker) defaultArgument(f *function, i int) (x typed.Expr) {
	if i >= len(f.defaults) || f.defaults[i] == nil {
		return zero(types.Unqualified(types.NonReference(f.typ.Params[i])))
	}
	c.within(f.home, func() { x = c.operand(f.defaults[i]) })
	return x
}

// invoke makes the call of a pointer with arguments that are ready, and perhaps the address of an object.
func (c *Checker) invoke(pointer typed.Expr, t *types.Func, this typed.Expr, args []typed.Expr) typed.Expr {
	if isFabs(pointer) && len(args) == 1 && isFloat(t.Result) && same(args[0].Type(), t.Result) {
		return op(ir.OpFAbs, t.Result, args[0])
	}
	call := &typed.Call{Info: prvalue(t.Result), Func: pointer, Args: args, Variadic: t.Variadic, Fixed: len(t.Params)}
	if t.Unprototyped && len(t.Params) == 0 && len(args) > 0 {
		// It may be variadic, which x86-64 must be told; the other ABIs would then pass floats differently.
		call.Variadic, call.Fixed = true, len(args)
	}
	if this != nil {
		call.Args = append([]typed.Expr{this}, args...)
		call.Fixed++
	}
	if !types.IsVoid(t.Result) && !c.unevaluated {
		c.requireRoom(t.Result)
	}
	if referenceOf(t.Result) != nil {
		return referent(call, t.Result)
	}
	return call
}

// isFabs reports whether a pointer leads to the math library's fabs. As with gcc, using that does not need the library.
func isFabs(pointer typed.Expr) bool {
	address, _ := typed.AddressIn(pointer)
	f, ok := address.Base.(*typed.FuncRef)
	return ok && f.Func.Body == nil && slices.Contains([]string{"fabs", "fabsf", "fabsl"}, f.Func.Symbol)
}

// runtime calls a function of the C or C++ run-time library by its symbol.
func (c *Checker) runtime(symbol string, result types.Type, args ...typed.Expr) typed.Expr {
	return &typed.Call{Info: prvalue(result), Func: c.runtimeAddress(symbol), Args: args}
}

func (c *Checker) runtimeAddress(symbol string) typed.Expr {
	if !c.unevaluated && !c.program.HasLink(symbol) {
		c.errorf("this needs '%s', which the program does not link", symbol)
	}
	return c.address(&typed.FuncRef{Info: lvalue(types.Void), Func: &typed.Func{Global: typed.Global{Symbol: symbol}}}, voidPointer)
}
