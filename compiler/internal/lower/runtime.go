package lower

import (
	"github.com/dbg/dbg/compiler/internal/helpers"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// callHelpers replaces what is too long to do in line with calls.
func (l *lowering) callHelpers() {
	l.rewrite(func(v *ir.Value) *ir.Value {
		switch v.Op {
		case ir.OpMemcpy, ir.OpMemmove, ir.OpMemset:
			return l.lowerMemory(v)
		case ir.OpResume:
			sig := &ir.Signature{Params: []ir.Param{{Type: ir.Ptr}}}
			l.call(l.module.Declare("_Unwind_Resume"), sig, v.Args[0])
			v.Reset(ir.OpUnreachable)
		case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
			if v.Type == ir.I128 {
				divisor := v.Args[1]
				high := l.resize(ir.I64, l.binaryInt(ir.OpLShr, divisor, 64), false)
				l.checkDivisor(l.binary(ir.OpOr, high, l.resize(ir.I64, divisor, false)))
				return l.callHelper(v, v.Op)
			}
			if (v.Op == ir.OpSDiv || v.Op == ir.OpSRem) && v.Type >= ir.I32 && l.CPU == arch.X86_64 {
				return l.wrapDivision(v)
			}
		case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpSqrt:
			if l.isSoft(v.Type) {
				return l.callHelper(v, v.Op)
			}
		case ir.OpCmp:
			if l.isSoft(v.Args[0].Type) {
				order := l.callSymbol(helpers.Compare(l.module, v.Args[0].Type), v.Args...)
				return l.cmpInt(ir.Ne, l.binaryInt(ir.OpAnd, order, helpers.Outcomes(v.Cond)), 0)
			}
		case ir.OpSIToF, ir.OpUIToF, ir.OpFToSI, ir.OpFToUI, ir.OpFConv:
			return l.convert(v)
		case ir.OpLoad, ir.OpStore:
			if v.Flags&ir.Atomic != 0 {
				return l.lowerAtomic(v)
			}
		case ir.OpAtomicRMW, ir.OpCmpXchg:
			return l.lowerAtomic(v)
		}
		return v
	})
}

// isSoft reports whether t is a floating-point type that the CPU has no arithmetic for.
func (l *lowering) isSoft(t ir.Type) bool { return t == ir.F128 || t == ir.F80 && l.CPU != arch.X86_64 }

func (l *lowering) call(sym *ir.Symbol, sig *ir.Signature, args ...*ir.Value) *ir.Value {
	call := l.f.NewValue(ir.OpCall, sig.ResultType(), l.f.Addr(sym))
	call.Args, call.Aux = append(call.Args, args...), sig
	return l.add(call)
}

func (l *lowering) callSymbol(sym *ir.Symbol, args ...*ir.Value) *ir.Value {
	return l.call(sym, sym.Func.Sig, args...)
}

func (l *lowering) callHelper(v *ir.Value, op ir.Op) *ir.Value {
	return l.callSymbol(helpers.Operation(l.module, op, v.Type, v.Args[0].Type), v.Args...)
}

func (l *lowering) convert(v *ir.Value) *ir.Value {
	x, signed := v.Args[0], v.Op == ir.OpSIToF || v.Op == ir.OpFToSI
	switch {
	case !l.isSoft(v.Type) && !l.isSoft(x.Type) && v.Type != ir.I128 && x.Type != ir.I128:
		return v
	case x.Type.IsInt() && x.Type != ir.I128:
		return l.emit(v.Op, v.Type, l.resize(ir.I128, x, signed))
	case v.Type.IsInt(): // one helper serves both signs, as what is out of range is unspecified
		return l.resize(v.Type, l.callSymbol(helpers.Operation(l.module, ir.OpFToSI, ir.I128, x.Type), x), false)
	}
	return l.callHelper(v, v.Op)
}

// maxInlineMoves bounds the loads, and the stores, of a copy that is made in line.
const maxInlineMoves = 8

func (l *lowering) lowerMemory(v *ir.Value) *ir.Value {
	to, from, size := v.Args[0], v.Args[1], v.Args[2]
	if !size.IsConst() || size.Uint() > uint64(maxInlineMoves*l.CopyType.Size()) {
		l.callSymbol(helpers.Memory(l.module, v.Op, l.CopyType), v.Args...)
		return nil
	}
	var fill *ir.Value
	if v.Op == ir.OpMemset {
		fill = l.binaryInt(ir.OpMul, l.resize(ir.I64, from, false), 0x0101010101010101)
	}
	// All loads come first, so that the ranges may overlap.
	var values []*ir.Value
	t := l.CopyType
	for at := int64(0); at < size.Int(); at += int64(t.Size()) {
		for int64(t.Size()) > size.Int()-at {
			t = ir.Int(t.Size() / 2)
		}
		switch n := len(values); {
		case fill == nil:
			values = append(values, l.load(t, from, at))
		case n > 0 && values[n-1].Type == t:
			values = append(values, values[n-1])
		case t.IsVector():
			values = append(values, l.emit(ir.OpSplat, t, fill))
		default:
			values = append(values, l.resize(t, fill, false))
		}
	}
	at := int64(0)
	for _, x := range values {
		l.store(to, at, x)
		at += int64(x.Type.Size())
	}
	return nil
}

// wrapDivision keeps a divisor of -1 from x86-64's instruction, which faults
// on the least integer where the IR and the other CPUs wrap.
func (l *lowering) wrapDivision(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[1]
	if y.IsConst() && y.Int() != -1 {
		return v
	}
	negates := l.cmpInt(ir.Eq, y, -1)
	if v.Op == ir.OpSDiv {
		v.Args[0] = l.choose(negates, l.emit(ir.OpNeg, v.Type, x), x)
	}
	v.Args[1] = l.choose(negates, l.int(v.Type, 1), y)
	return v
}

// FailsIfZero marks an OpFail that takes effect only if its one operand is zero.
const FailsIfZero = ir.Unpredictable

func (l *lowering) checkDivisor(x *ir.Value) {
	if !x.IsConst() || isZero(x) {
		check := l.f.NewValue(ir.OpFail, ir.Void, x)
		check.Flags, check.Aux = FailsIfZero, "division by zero"
		l.keep(check)
	}
}
