package typed

import (
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// MachineType returns the IR type that holds a scalar of type t, and Void for any other type.
func MachineType(t types.Type) ir.Type {
	switch u := types.Underlying(t).(type) {
	case *types.Basic:
		switch {
		case u.X87:
			return ir.F80
		case !u.IsFloat():
			return ir.Int(int(u.Size))
		case u.Size == 4:
			return ir.F32
		case u.Size == 8:
			return ir.F64
		case u.Size == 16:
			return ir.F128
		}
	case *types.Enum:
		return ir.Int(int(u.Base.Size))
	case *types.Pointer, *types.Reference:
		return ir.Ptr
	case *types.MemberPointer:
		if types.As[*types.Func](u.Elem) == nil {
			return ir.I64
		}
	}
	return ir.Void
}

// IsSigned reports whether t is a signed integer or enumeration.
func IsSigned(t types.Type) bool {
	b := types.IntegerOf(t)
	return b != nil && b.Signed
}

// An Address is a constant address: Offset bytes from Base, which is a *VarRef
// of a static variable, a *FuncRef, a *String, or nil for an absolute address.
type Address struct {
	Base   Expr
	Offset int64
}

// AddressOf returns the address of the object x, if that is constant.
func AddressOf(x Expr) (Address, bool) {
	switch x := x.(type) {
	case *VarRef:
		return Address{Base: x}, x.Var.Static
	case *FuncRef, *String:
		return Address{Base: x}, true
	case *Deref:
		return AddressIn(x.X)
	case *Field:
		a, ok := AddressOf(x.X)
		a.Offset += x.Offset
		return a, ok && x.BitSize == 0
	}
	return Address{}, false
}

// AddressIn returns the address that the prvalue x holds, if that is constant.
func AddressIn(x Expr) (Address, bool) {
	if MachineType(x.Type()) != ir.Ptr {
		return Address{}, false
	}
	switch x := x.(type) {
	case *Const:
		return Address{Offset: int64(x.Bits.Lo)}, true
	case *AddrOf:
		return AddressOf(x.X)
	case *Convert:
		return AddressIn(x.X)
	case *Op:
		if x.Op != ir.OpAdd && x.Op != ir.OpSub {
			break
		}
		a, ok := AddressIn(x.Args[0])
		n, constant := x.Args[1].(*Const)
		if !ok || !constant {
			break
		}
		if x.Op == ir.OpAdd {
			return Address{a.Base, a.Offset + int64(n.Bits.Lo)}, true
		}
		return Address{a.Base, a.Offset - int64(n.Bits.Lo)}, true
	}
	return Address{}, false
}

// IsStatic reports whether the prvalue x is bytes and addresses that are known before any code runs.
func IsStatic(x Expr) bool {
	switch x := x.(type) {
	case *Const:
		return true
	case *Aggregate:
		for _, p := range x.Parts {
			if !IsStatic(p.Value) {
				return false
			}
		}
		return true
	case *Load:
		_, literal := x.X.(*String)
		return literal
	}
	_, ok := AddressIn(x)
	return ok
}
