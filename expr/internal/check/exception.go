package check

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// Exceptions go through the program's own run-time library, by the Itanium C++ ABI.

func (c *Checker) throw(x *syntax.Throw) typed.Expr {
	never := op(ir.OpUnreachable, types.Void)
	if x.X == nil {
		return seq(c.runtime("__cxa_rethrow", types.Void), never)
	}
	e := c.thrownError(x.X)
	if e == nil {
		e = c.thrownValue(c.expr(x.X))
	}
	var l lets
	block := l.bind(c.runtime("__cxa_allocate_exception", voidPointer, word(e.size)))
	fill := c.collect(func() {
		c.deferred(&typed.Defer{X: c.runtime("__cxa_free_exception", types.Void, block), OnUnwind: true, OnlyThen: true})
		c.eval(e.fill(block))
	})
	raise := c.runtime("__cxa_throw", types.Void, block, c.address(ref(c.typeInfo(e.t)), voidPointer), e.destructor)
	return seq(l.in(seq(&typed.StmtExpr{Info: prvalue(types.Void), Stmts: []typed.Stmt{fill}}, raise)), never)
}

func isThrow(x typed.Expr) bool {
	s, ok := x.(*typed.Seq)
	if !ok {
		return false
	}
	last, ok := s.Then.(*typed.Op)
	return ok && last.Op == ir.OpUnreachable
}

// An exception is an object about to be thrown.
type exception struct {
	t          types.Type
	size       int64
	fill       func(block typed.Expr) typed.Expr
	destructor typed.Expr
}

func (c *Checker) thrownValue(x typed.Expr) *exception {
	t := types.Unqualified(decayed(x.Type()))
	e := &exception{t: t, size: c.sizeof(t), destructor: zero(voidPointer)}
	e.fill = func(block typed.Expr) typed.Expr { return initAt(deref(block, t), c.convert(x, t)) }
	if isNonTrivial(t) {
		e.destructor = c.callback("destroy", types.Void, []types.Type{voidPointer}, func(args []typed.Expr) typed.Expr {
			return seq(nothing(), c.destroy(deref(args[0], t)))
		})
	}
	return e
}

// standardExceptions are classes of the run-time library, which a program's debug
// information at most declares. Those from logic_error on hold a message.
var standardExceptions = []string{
	"exception", "bad_alloc", "bad_cast", "bad_typeid",
	"logic_error", "domain_error", "invalid_argument", "length_error", "out_of_range",
	"runtime_error", "range_error", "overflow_error", "underflow_error",
}

func isStandardException(r *types.Record) bool {
	return r.Scope == "std" && r.Body() == nil && slices.ContainsFunc(standardExceptions, func(name string) bool { return container.IsStd(r, name) })
}

// thrownError handles throw std::runtime_error("...") and its like through the library's symbols, or returns nil.
func (c *Checker) thrownError(x syntax.Expr) *exception {
	call, ok := unparen(x).(*syntax.Construct)
	if !ok || len(call.Args) != 1 {
		return nil
	}
	name, ok := call.Type.Type.(*syntax.Name)
	if !ok || slices.Index(standardExceptions, name.Ident) < slices.Index(standardExceptions, "logic_error") {
		return nil
	}
	t := c.typeName(call.Type)
	if recordOf(t) == nil || !isStandardException(recordOf(t)) {
		return nil
	}
	member := fmt.Sprintf("_ZNSt%d%s", len(name.Ident), name.Ident)
	// libc++ has constructors only for the two bases, and sets the table of the others inline.
	constructor := member + "C1EPKc"
	if !c.program.HasLink(constructor) {
		constructor = "_ZNSt13runtime_errorC1EPKc"
	}
	return &exception{t: t, size: 2 * types.PointerSize, destructor: c.runtimeAddress(member + "D1Ev"), fill: func(block typed.Expr) typed.Expr {
		message := c.expr(call.Args[0])
		if recordOf(message.Type()) != nil {
			message = c.callMethod(message, "c_str")
		}
		message = c.convert(message, types.PointerTo(types.Qualify(c.model.Char, types.Const)))
		return seq(c.runtime(constructor, types.Void, block, message), initAt(deref(block, voidPointer), c.addressPoint("_ZTV"+member[len("_ZN"):])))
	}}
}

// exceptionText calls what(), which follows the two destructors in the virtual table.
func (c *Checker) exceptionText(object typed.Expr) typed.Expr {
	var l lets
	this := l.bind(c.addressOf(object))
	return l.in(c.invoke(c.virtualEntry(this, 2), &types.Func{Result: types.PointerTo(types.Qualify(c.model.Char, types.Const))}, this, nil))
}

func (c *Checker) tryStmt(s *syntax.Try) {
	if !c.unevaluated && !c.program.HasLink("__cxa_begin_catch") {
		c.emit(c.nested(s.Body)) // with no run-time library, nothing can throw
		return
	}
	try := &typed.Try{Body: c.nested(s.Body), Exception: &typed.Var{Type: voidPointer}}
	for _, h := range s.Handlers {
		var handler typed.Handler
		c.pos = h.Pos
		handler.Body = c.block(func() {
			caught := c.load(c.local(voidPointer, c.runtime("__cxa_begin_catch", voidPointer, c.load(ref(try.Exception)))))
			c.deferred(&typed.Defer{X: c.runtime("__cxa_end_catch", types.Void), OnUnwind: true})
			if h.Param != nil {
				handler.TypeInfo = c.catchParam(h.Param, caught)
			}
			c.stmts(h.Body.Stmts)
		})
		try.Handlers = append(try.Handlers, handler)
	}
	c.emit(try)
}

// catchParam declares a handler's parameter, and returns the type_info that it matches.
func (c *Checker) catchParam(p *syntax.Param, caught typed.Expr) *typed.Var {
	t := c.paramType(p)
	thrown := types.Unqualified(types.NonReference(t))
	if p.Declarator.Name != nil {
		object := deref(caught, thrown)
		if isPointer(thrown) {
			object = c.local(thrown, cast(caught, thrown)) // a pointer is handed over by value
		}
		item := &syntax.Item{Declarator: p.Declarator, Init: syntax.Initializer{Style: syntax.CopyInit}}
		c.variableDecl(&p.Specifiers, item, t, func() []typed.Expr { return []typed.Expr{object} })
	}
	return c.typeInfo(thrown)
}
