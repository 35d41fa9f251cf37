package ir

import (
	"errors"
	"slices"
)

func operandTypes(v *Value) []Type {
	types := make([]Type, len(v.Args))
	for i, a := range v.Args {
		types[i] = a.Type
	}
	return types
}

func (s *Signature) verify() error {
	bad := func(p Param) bool {
		if p.Shape != nil {
			return p.Shape.Size < 0
		}
		return p.Type <= I1 || p.Type > F128
	}
	if slices.ContainsFunc(s.Params, bad) || s.Result.ValueType() != Void && bad(s.Result) {
		return errors.New("the signature has a type that C does not")
	}
	if s.Variadic && (s.Fixed < 0 || s.Fixed > len(s.Params)) {
		return errors.New("the signature has too many fixed parameters")
	}
	return nil
}

// wellTyped reports whether v's operands and result have types that its operation allows.
func wellTyped(v *Value) bool {
	t, args := v.Type, operandTypes(v)
	is := func(result Type, want ...Type) bool { return t == result && slices.Equal(args, want) }
	arg := func(i int) Type {
		if i < len(args) {
			return args[i]
		}
		return Void
	}
	if !t.valid() {
		return false
	}
	switch ops[v.Op].form {
	case formIntBinary:
		narrow := v.Op == OpSMulHi || v.Op == OpUMulHi || v.Op == OpRotl
		return is(t, t, t) && t.Elem().IsInt() && (!narrow || t == I32 || t == I64)
	case formIntUnary:
		return is(t, t) && t.Elem().IsInt() && (v.Op != OpBswap || t.Elem() >= I16)
	case formFloatBinary:
		return is(t, t, t) && t.Elem().IsFloat()
	case formFloatUnary:
		return is(t, t) && t.Elem().IsFloat()
	case formCast:
		return len(args) == 1 && castable(v.Op, t, args[0])
	}
	switch v.Op {
	case OpPhi:
		return t != Void && !slices.ContainsFunc(args, func(a Type) bool { return a != t })
	case OpCmp:
		return is(arg(0).Mask(), arg(0), arg(0)) && v.Cond < numConds && v.Cond.IsFloat() == arg(0).Elem().IsFloat()
	case OpSelect:
		return is(t, t.Mask(), t, t)
	case OpLoad:
		return is(t, Ptr) && t > I1
	case OpStore:
		return is(Void, Ptr, arg(1)) && arg(1) > I1
	case OpMemcpy, OpMemmove:
		return is(Void, Ptr, Ptr, I64)
	case OpMemset:
		return is(Void, Ptr, I8, I64)
	case OpAtomicRMW:
		return is(t, Ptr, t) && t.IsInt() && t != I1 && slices.Contains([]Op{OpCopy, OpAdd, OpSub, OpAnd, OpOr, OpXor}, v.RMW())
	case OpCmpXchg:
		return is(t, Ptr, t, t) && t.IsInt() && t != I1
	case OpAlloca:
		return is(Ptr, I64)
	case OpStackSave, OpLandingPad:
		return is(Ptr)
	case OpSelector:
		return is(I32)
	case OpStackRestore, OpResume:
		return is(Void, Ptr)
	case OpVaStart:
		return is(Void, Ptr) && v.Block.Func.Sig.Variadic
	case OpVaArg:
		if v.Shape() != nil {
			return is(Void, Ptr, Ptr)
		}
		return is(t, Ptr) && t > I1 && !t.IsVector()
	case OpCall, OpInvoke:
		sig := v.Sig()
		want := slices.Repeat([]Type{Ptr}, 1+sig.Hidden())
		for _, p := range sig.Params {
			want = append(want, p.ValueType())
		}
		return sig.verify() == nil && is(sig.ResultType(), want...)
	case OpAssume, OpBranch:
		return is(Void, I1)
	case OpSwitch:
		return is(Void, arg(0)) && arg(0) >= I8 && arg(0) <= I64
	case OpReturn:
		if result := v.Block.Func.Sig.ResultType(); result != Void {
			return is(Void, result)
		}
	case OpFail:
		return is(Void, I64) || is(Void, I64, I64) || is(Void)
	}
	return is(Void)
}

func castable(op Op, to, from Type) bool {
	t, f := to.Elem(), from.Elem()
	if op == OpSplat {
		return to.IsVector() && from == t
	}
	if to.Lanes() != from.Lanes() {
		return false
	}
	switch op {
	case OpTrunc:
		return t.IsInt() && f.IsInt() && t < f
	case OpZExt, OpSExt:
		return t.IsInt() && f.IsInt() && t > f
	case OpSIToF, OpUIToF:
		return t.IsFloat() && f.IsInt() && f != I1
	case OpFToSI, OpFToUI:
		return t.IsInt() && t != I1 && f.IsFloat()
	case OpFConv:
		return t.IsFloat() && f.IsFloat() && t != f
	}
	return t != f && t.Bits() == f.Bits()
}
