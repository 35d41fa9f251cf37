package lower

import (
	"fmt"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// An operand is an evaluated expression: the value of a scalar prvalue, nothing
// for a void one, and otherwise the address of the object.
type operand struct {
	*ir.Value
	bitOffset, bitSize int64
}

// inMemory reports whether x is a prvalue that needs an object to initialize.
func inMemory(x typed.Expr) bool {
	return x.Category() == typed.PRValue && typed.MachineType(x.Type()) == ir.Void && !types.IsVoid(x.Type())
}

// value evaluates x to a scalar or an address.
func (f *function) value(x typed.Expr) *ir.Value { return f.operand(x).Value }

func (f *function) operand(x typed.Expr) operand {
	if inMemory(x) {
		dest := f.temporary(x.Type())
		f.eval(x, dest)
		return operand{Value: dest}
	}
	return f.eval(x, nil)
}

// initialize puts the prvalue x in an object that x does not read.
func (f *function) initialize(dest operand, t types.Type, x typed.Expr) {
	if inMemory(x) {
		f.eval(x, dest.Value)
	} else {
		f.store(dest, t, f.value(x))
	}
}

// eval evaluates x. If that is inMemory, dest is the object to initialize and the result means nothing.
func (f *function) eval(x typed.Expr, dest *ir.Value) operand {
	f.module.descend()
	result := f.dispatch(x, dest)
	f.module.ascend()
	return result
}

func (f *function) dispatch(x typed.Expr, dest *ir.Value) operand {
	switch x := x.(type) {
	case *typed.VarRef:
		if !x.Var.Static {
			return operand{Value: f.local(x.Var)}
		}
		return operand{Value: f.Addr(f.module.varSymbol(x.Var))}
	case *typed.FuncRef, *typed.String:
		return operand{Value: f.Addr(f.module.baseSymbol(x))}
	case *typed.Deref:
		return operand{Value: f.value(x.X)}
	case *typed.AddrOf:
		return operand{Value: f.value(x.X)}
	case *typed.Field:
		return operand{f.Offset(f.value(x.X), x.Offset), x.BitOffset, x.BitSize}
	case *typed.Temp:
		return f.temp(x)
	case *typed.Assign:
		place, _ := f.assign(x)
		return place
	case *typed.Update:
		place, old, _ := f.update(x)
		if x.Cat == typed.PRValue {
			return operand{Value: old}
		}
		return place
	case *typed.Const:
		return operand{Value: f.Const(typed.MachineType(x.T), x.Bits)}
	case *typed.Load:
		return operand{Value: f.read(x, dest)}
	case *typed.Convert:
		return operand{Value: f.convert(x)}
	case *typed.Op:
		return operand{Value: f.op(x)}
	case *typed.Compare:
		return operand{Value: f.Convert(typed.MachineType(x.T), f.truth(x), false)}
	case *typed.Logical:
		return operand{Value: f.logical(x)}
	case *typed.Call:
		return operand{Value: f.call(x, dest)}
	case *typed.VaArg:
		if dest == nil {
			return operand{Value: f.VaArg(typed.MachineType(x.T), f.value(x.List))}
		}
		f.VaArgAggregate(types.ShapeOf(x.T), f.value(x.List), dest)
	case *typed.Aggregate:
		f.aggregate(x, dest)
	case *typed.Construct:
		f.bind(x.Self, operand{Value: dest})
		f.operand(x.Body)
	case *typed.Init:
		f.initialize(f.operand(x.X), x.X.Type(), x.Value)
	case *typed.Fail:
		f.Fail(x.Message, f.values(x.Args)...)
	case *typed.Cond:
		return f.cond(x, dest)
	case *typed.Seq:
		f.operand(x.First)
		return f.eval(x.Then, dest)
	case *typed.Let:
		f.bind(x.Name, f.operand(x.Value))
		return f.eval(x.Body, dest)
	case *typed.Bound:
		return f.bound[x]
	case *typed.StmtExpr:
		return f.stmtExpr(x, dest)
	default:
		panic(fmt.Sprintf("cannot lower %T", x))
	}
	return operand{}
}

func (f *function) values(list []typed.Expr) []*ir.Value {
	values := make([]*ir.Value, len(list))
	for i, x := range list {
		values[i] = f.value(x)
	}
	return values
}

func (f *function) bind(name *typed.Bound, to operand) {
	if f.bound == nil {
		f.bound = map[*typed.Bound]operand{}
	}
	f.bound[name] = to
}

func (f *function) convert(x *typed.Convert) *ir.Value {
	v := f.value(x.X)
	to := typed.MachineType(x.T)
	switch {
	case to == ir.Void:
		return nil
	case v.Type.IsFloat():
		return f.Convert(to, v, typed.IsSigned(x.T))
	}
	return f.Convert(to, v, typed.IsSigned(x.X.Type()))
}

// allocaAlign suits any type, as alloca promises.
const allocaAlign = 16

func (f *function) op(x *typed.Op) *ir.Value {
	if x.Op == ir.OpAssume {
		f.Assume(f.truth(x.Args[0]))
		return nil
	}
	var space [3]*ir.Value
	args := space[:0]
	for _, arg := range x.Args {
		args = append(args, f.value(arg))
	}
	switch x.Op {
	case ir.OpUnreachable:
		f.Unreachable()
		return nil
	case ir.OpAlloca:
		return f.Alloca(args[0], allocaAlign)
	case ir.OpExpect:
		return f.Expect(args[0], args[1], x.Probability)
	case ir.OpAtomicRMW:
		return f.AtomicRMW(x.RMW, args[0], args[1])
	}
	v := f.Emit(x.Op, typed.MachineType(x.T), args...)
	v.Flags = x.Flags
	return v
}

// truth evaluates the integer x to an I1.
func (f *function) truth(x typed.Expr) *ir.Value {
	if c, ok := x.(*typed.Compare); ok {
		left := f.value(c.X)
		return f.Cmp(c.Cond, left, f.value(c.Y))
	}
	v := f.value(x)
	return f.Cmp(ir.Ne, v, f.Int(v.Type, 0))
}

// branch jumps as the integer x is or is not zero.
func (f *function) branch(x typed.Expr, yes, no *ir.Block) {
	f.module.descend()
	defer f.module.ascend()
	switch x := x.(type) {
	case *typed.Const:
		if x.Bits == (ir.Bits{}) {
			yes = no
		}
		f.Jump(yes)
	case *typed.Logical:
		second := f.NewBlock()
		if x.And {
			f.branch(x.X, second, no)
		} else {
			f.branch(x.X, yes, second)
		}
		f.SetBlock(second)
		was := f.conditional
		f.conditional = true
		f.branch(x.Y, yes, no)
		f.conditional = was
	default:
		f.Branch(f.truth(x), yes, no)
	}
}

func (f *function) logical(x *typed.Logical) *ir.Value {
	second, skip, end := f.NewBlock(), f.NewBlock(), f.NewBlock()
	if x.And {
		f.branch(x.X, second, skip)
	} else {
		f.branch(x.X, skip, second)
	}
	f.SetBlock(skip)
	f.Jump(end)

	f.SetBlock(second)
	was := f.conditional
	f.conditional = true
	t := typed.MachineType(x.T)
	y := f.Convert(t, f.truth(x.Y), false)
	f.conditional = was
	last := f.Jump(end)

	f.SetBlock(end)
	short := f.Int(t, 1)
	if x.And {
		short = f.Int(t, 0)
	}
	return f.Phi(t, ir.Incoming{From: skip, Value: short}, ir.Incoming{From: last, Value: y})
}

func (f *function) cond(x *typed.Cond, dest *ir.Value) operand {
	blocks, end := [2]*ir.Block{f.NewBlock(), f.NewBlock()}, f.NewBlock()
	f.branch(x.If, blocks[0], blocks[1])
	was := f.conditional
	f.conditional = true
	var results []ir.Incoming
	for i, arm := range [2]typed.Expr{x.Then, x.Else} {
		f.SetBlock(blocks[i])
		if types.IsVoid(arm.Type()) && !types.IsVoid(x.T) {
			f.operand(arm)
			f.Unreachable()
			continue
		}
		v := f.eval(arm, dest).Value
		results = append(results, ir.Incoming{From: f.Jump(end), Value: v})
	}
	f.conditional = was
	f.SetBlock(end)
	switch {
	case x.Cat != typed.PRValue:
		return operand{Value: f.Phi(ir.Ptr, results...)}
	case dest != nil || types.IsVoid(x.T):
		return operand{}
	}
	return operand{Value: f.Phi(typed.MachineType(x.T), results...)}
}

func (f *function) call(x *typed.Call, dest *ir.Value) *ir.Value {
	sig := &ir.Signature{Params: make([]ir.Param, len(x.Args)), Result: param(x.T), Variadic: x.Variadic, Fixed: x.Fixed}
	callee := f.value(x.Func)
	args := make([]*ir.Value, 0, len(x.Args)+1)
	if dest != nil {
		args = append(args, dest)
	}
	for i, arg := range x.Args {
		sig.Params[i] = param(arg.Type())
		if load, ok := arg.(*typed.Load); ok && inMemory(arg) && i == len(x.Args)-1 && !sig.Params[i].Shape.Indirect {
			arg = load.X // The callee gets a copy, and no later argument can change the original.
		}
		args = append(args, f.value(arg))
	}
	if callee.Op != ir.OpAddr || !callee.Sym().Attrs.Has(ir.NoUnwind) {
		if pad := f.landingPad(); pad != nil {
			return f.Invoke(pad, sig, callee, args...)
		}
	}
	return f.Call(sig, callee, args...)
}

// maxStoredParts is the number of constants above which copying them from memory is shorter than storing each.
const maxStoredParts = 16

func (f *function) aggregate(x *typed.Aggregate, dest *ir.Value) {
	size := f.Int(ir.I64, sizeof(x.T))
	if len(x.Parts) > maxStoredParts && typed.IsStatic(x) {
		f.Memcpy(dest, f.Addr(f.module.constantSymbol(x)), size)
		return
	}
	if x.Zero && !isEmptyClass(x.T) {
		f.Memset(dest, f.Int(ir.I8, 0), size)
	}
	for _, p := range x.Parts {
		f.initialize(operand{f.Offset(dest, p.Offset), p.BitOffset, p.BitSize}, types.Unqualified(p.Value.Type()), p.Value)
	}
}
