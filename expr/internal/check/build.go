package check

import (
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// This file makes nodes from operands that are already checked. Each
// constructor folds constants with the IR's own arithmetic, so a constant
// expression is simply one that comes out as a typed.Const.

func prvalue(t types.Type) typed.Info { return typed.Info{T: t} }
func lvalue(t types.Type) typed.Info  { return typed.Info{T: t, Cat: typed.LValue} }
func like(x typed.Expr) typed.Info    { return typed.Info{T: x.Type(), Cat: x.Category()} }

func isPRValue(x typed.Expr) bool { return x.Category() == typed.PRValue }
func isLValue(x typed.Expr) bool  { return x.Category() == typed.LValue }

func constant(t types.Type, bits ir.Bits) *typed.Const {
	return &typed.Const{Info: prvalue(t), Bits: bits.Truncate(typed.MachineType(t))}
}

func integer(t types.Type, n int64) *typed.Const { return constant(t, ir.IntBits(n)) }

func truth(t types.Type, holds bool) *typed.Const {
	if holds {
		return integer(t, 1)
	}
	return integer(t, 0)
}

func isZero(x typed.Expr) bool {
	k, ok := x.(*typed.Const)
	return ok && k.Bits == ir.Bits{}
}

// intValue returns the value of an integer constant.
func intValue(x typed.Expr) (int64, bool) {
	k, ok := x.(*typed.Const)
	if !ok || types.IntegerOf(k.T) == nil {
		return 0, false
	}
	if typed.IsSigned(k.T) {
		return int64(k.Bits.SignExtend(typed.MachineType(k.T)).Lo), true
	}
	return int64(k.Bits.Lo), true
}

// zero returns the value of type t whose bits are all clear.
func zero(t types.Type) typed.Expr {
	if isScalar(t) {
		return integer(t, 0)
	}
	return &typed.Aggregate{Info: prvalue(t), Zero: true}
}

func nothing() typed.Expr { return &typed.StmtExpr{Info: prvalue(types.Void)} }

func op(operation ir.Op, t types.Type, args ...typed.Expr) typed.Expr {
	if operation.IsArithmetic() {
		x, ok := args[0].(*typed.Const)
		y, constantY := args[len(args)-1].(*typed.Const)
		if ok && constantY {
			if bits, ok := ir.Eval(operation, typed.MachineType(t), typed.MachineType(x.T), x.Bits, y.Bits); ok {
				return constant(t, bits)
			}
		}
	}
	return &typed.Op{Info: prvalue(t), Op: operation, Args: args}
}

func compare(t types.Type, cond ir.Cond, x, y typed.Expr) typed.Expr {
	if a, ok := x.(*typed.Const); ok {
		if b, ok := y.(*typed.Const); ok {
			return truth(t, ir.Compare(cond, typed.MachineType(a.T), a.Bits, b.Bits))
		}
	}
	return &typed.Compare{Info: prvalue(t), Cond: cond, X: x, Y: y}
}

// nonzero tests the scalar x, giving 0 or 1 of type t.
func nonzero(t types.Type, x typed.Expr) typed.Expr {
	switch x := x.(type) {
	case *typed.Compare:
		return &typed.Compare{Info: prvalue(t), Cond: x.Cond, X: x.X, Y: x.Y}
	case *typed.Logical:
		return &typed.Logical{Info: prvalue(t), And: x.And, X: x.X, Y: x.Y}
	}
	if isFloat(x.Type()) {
		return compare(t, ir.FNe, x, zero(x.Type()))
	}
	return compare(t, ir.Ne, x, zero(x.Type()))
}

func logical(t types.Type, and bool, x, y typed.Expr) typed.Expr {
	if _, ok := x.(*typed.Const); !ok {
		return &typed.Logical{Info: prvalue(t), And: and, X: x, Y: y}
	}
	if isZero(x) == and {
		return truth(t, !and)
	}
	return nonzero(t, y)
}

// not negates an integer as a truth value.
func not(t types.Type, x typed.Expr) typed.Expr { return notWithin(t, x, maxNegated) }

// maxNegated is how deep a negation is pushed into && and ||. That copies them, which nested negations would multiply.
const maxNegated = 4

func notWithin(t types.Type, x typed.Expr, levels int) typed.Expr {
	switch x := x.(type) {
	case *typed.Compare:
		if x.Cond.Negatable() {
			return &typed.Compare{Info: prvalue(t), Cond: x.Cond.Negated(), X: x.X, Y: x.Y}
		}
	case *typed.Logical:
		if levels > 0 {
			return &typed.Logical{Info: prvalue(t), And: !x.And, X: notWithin(t, x.X, levels-1), Y: notWithin(t, x.Y, levels-1)}
		}
	}
	return compare(t, ir.Eq, x, zero(x.Type()))
}

// cast converts a scalar by value.
func cast(x typed.Expr, t types.Type) typed.Expr {
	if x.Type() == t {
		return x
	}
	if isBool(t) && !isBool(x.Type()) {
		return nonzero(t, x)
	}
	k, ok := x.(*typed.Const)
	if !ok {
		return &typed.Convert{Info: prvalue(t), X: x}
	}
	from, to := typed.MachineType(k.T), typed.MachineType(t)
	var conversion ir.Op
	switch {
	case from == to:
		return constant(t, k.Bits)
	case from.IsFloat() && to.IsFloat():
		conversion = ir.OpFConv
	case from.IsFloat():
		conversion = bySign(t, ir.OpFToSI, ir.OpFToUI)
	case to.IsFloat():
		conversion = bySign(k.T, ir.OpSIToF, ir.OpUIToF)
	case to < from:
		conversion = ir.OpTrunc
	default:
		conversion = bySign(k.T, ir.OpSExt, ir.OpZExt)
	}
	return op(conversion, t, k)
}

func bySign[T any](t types.Type, signed, unsigned T) T {
	if typed.IsSigned(t) {
		return signed
	}
	return unsigned
}

// choose is a conditional whose arms have one type and category, unless one is void.
func choose(cond, then, otherwise typed.Expr) typed.Expr {
	info := like(then)
	if types.IsVoid(info.T) {
		info = like(otherwise)
	}
	if _, ok := cond.(*typed.Const); ok && types.IsVoid(then.Type()) == types.IsVoid(otherwise.Type()) {
		if isZero(cond) {
			return otherwise
		}
		return then
	}
	return &typed.Cond{Info: info, If: cond, Then: then, Else: otherwise}
}

// seq evaluates the expressions that are not nil in order, and is the last.
func seq(list ...typed.Expr) typed.Expr {
	var result typed.Expr
	for _, x := range list {
		_, constant := result.(*typed.Const)
		switch {
		case x == nil:
		case result == nil || constant:
			result = x
		default:
			result = &typed.Seq{Info: like(x), First: result, Then: x}
		}
	}
	return result
}

func ref(v *typed.Var) typed.Expr { return &typed.VarRef{Info: lvalue(v.Type), Var: v} }

func deref(pointer typed.Expr, t types.Type) typed.Expr {
	if a, ok := pointer.(*typed.AddrOf); ok {
		return at(a.X, 0, t, typed.LValue)
	}
	return &typed.Deref{Info: lvalue(t), X: pointer}
}

// at designates the object of type t that lies offset bytes into x.
func at(x typed.Expr, offset int64, t types.Type, cat typed.Category) *typed.Field {
	field := &typed.Field{Info: typed.Info{T: t, Cat: cat}, X: x, Offset: offset}
	if inner, ok := x.(*typed.Field); ok && inner.BitSize == 0 {
		field.X, field.Offset = inner.X, inner.Offset+offset
	}
	return field
}

// view is the object x with another type or category.
func view(x typed.Expr, t types.Type, cat typed.Category) typed.Expr {
	if f, ok := x.(*typed.Field); ok {
		field := *f
		field.Info = typed.Info{T: t, Cat: cat}
		return &field
	}
	return at(x, 0, t, cat)
}

func moved(x typed.Expr) typed.Expr { return view(x, x.Type(), typed.XValue) }

func advance(pointer, bytes typed.Expr) typed.Expr {
	if isZero(bytes) {
		return pointer
	}
	return op(ir.OpAdd, pointer.Type(), pointer, bytes)
}

func initAt(object, value typed.Expr) typed.Expr {
	return &typed.Init{Info: prvalue(types.Void), X: object, Value: value}
}

func fail(message string, args ...typed.Expr) typed.Expr {
	return &typed.Fail{Info: prvalue(types.Void), Message: message, Args: args}
}

// construct makes a prvalue from the code that initializes an object.
func construct(t types.Type, body func(self typed.Expr) typed.Expr) typed.Expr {
	t = types.Unqualified(t)
	self := &typed.Bound{Info: lvalue(t)}
	return &typed.Construct{Info: prvalue(t), Self: self, Body: seq(nothing(), body(self))}
}

// load reads the object x, bit for bit.
func (c *Checker) load(x typed.Expr) typed.Expr {
	t := types.Unqualified(x.Type())
	if k := c.constantIn(x); k != nil {
		return k
	}
	return &typed.Load{Info: typed.Info{T: t, Pos: x.Header().Pos}, X: x}
}

// address returns the address of x as a pointer of type t.
func (c *Checker) address(x typed.Expr, t types.Type) typed.Expr {
	if a, ok := typed.AddressOf(x); ok && a.Base == nil {
		return integer(t, a.Offset)
	}
	if d, ok := x.(*typed.Deref); ok {
		return cast(d.X, t)
	}
	if isAutomatic(x) {
		c.fn.exposed = true
	}
	return &typed.AddrOf{Info: prvalue(t), X: x}
}

func (c *Checker) addressOf(x typed.Expr) typed.Expr { return c.address(x, types.PointerTo(x.Type())) }
