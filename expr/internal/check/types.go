package check

import (
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

var voidPointer = types.PointerTo(types.Void)

func recordOf(t types.Type) *types.Record       { return types.As[*types.Record](t) }
func arrayOf(t types.Type) *types.Array         { return types.As[*types.Array](t) }
func funcOf(t types.Type) *types.Func           { return types.As[*types.Func](t) }
func referenceOf(t types.Type) *types.Reference { return types.As[*types.Reference](t) }

// pointee returns what t points to, or nil if it is no pointer.
func pointee(t types.Type) types.Type {
	if p := types.As[*types.Pointer](t); p != nil {
		return p.Elem
	}
	return nil
}

func isKind(t types.Type, kind types.Kind) bool {
	b := types.As[*types.Basic](t)
	return b != nil && b.Kind == kind
}

func isBool(t types.Type) bool    { return isKind(t, types.KindBool) }
func isNullptr(t types.Type) bool { return isKind(t, types.KindNullptr) }
func isPointer(t types.Type) bool { return pointee(t) != nil }
func isEnum(t types.Type) bool    { return types.As[*types.Enum](t) != nil }
func isComplex(t types.Type) bool { return types.As[*types.Complex](t) != nil }
func isFloat(t types.Type) bool   { return typed.MachineType(t).IsFloat() }
func isScalar(t types.Type) bool  { return typed.MachineType(t) != ir.Void }

func isScopedEnum(t types.Type) bool {
	e := types.As[*types.Enum](t)
	return e != nil && e.Scoped
}

// isInteger reports whether t takes part in integer arithmetic.
func isInteger(t types.Type) bool    { return types.IntegerOf(t) != nil && !isScopedEnum(t) }
func isReal(t types.Type) bool       { return isInteger(t) || isFloat(t) }
func isArithmetic(t types.Type) bool { return isReal(t) || isComplex(t) }

func isVector(t types.Type) bool {
	a := arrayOf(t)
	return a != nil && a.Vector
}

// isArray reports whether t is an array that decays, as a vector does not.
func isArray(t types.Type) bool {
	a := arrayOf(t)
	return a != nil && !a.Vector
}

func isMemberPointer(t types.Type) bool { return types.As[*types.MemberPointer](t) != nil }

// qualifiers returns those of t or, for an array, of its elements.
func qualifiers(t types.Type) types.Qualifiers {
	q := types.QualifiersOf(t)
	if a := arrayOf(t); a != nil {
		q |= qualifiers(a.Elem)
	}
	return q
}

const constVolatile = types.Const | types.Volatile

func cv(t types.Type) types.Qualifiers { return qualifiers(t) & constVolatile }
func isConst(t types.Type) bool        { return qualifiers(t)&types.Const != 0 }

// same reports whether two types differ at most in their top-level qualifiers.
func same(a, b types.Type) bool {
	if x, y := arrayOf(a), arrayOf(b); x != nil && y != nil {
		return x.Len == y.Len && x.Vector == y.Vector && same(x.Elem, y.Elem)
	}
	return types.IdenticalUnqualified(a, b)
}

// compatible reports whether C lets two types stand for each other.
func compatible(a, b types.Type) bool {
	if types.QualifiersOf(a) != types.QualifiersOf(b) {
		return false
	}
	switch x := types.Underlying(a).(type) {
	case *types.Array:
		y := arrayOf(b)
		return y != nil && (x.Len == y.Len || x.Len < 0 || y.Len < 0) && compatible(x.Elem, y.Elem)
	case *types.Pointer:
		return isPointer(b) && compatible(x.Elem, pointee(b))
	case *types.Func:
		if y := funcOf(b); y != nil && (x.Unprototyped || y.Unprototyped) {
			return compatible(x.Result, y.Result)
		}
	}
	if isEnum(a) != isEnum(b) && isInteger(a) && isInteger(b) {
		return types.IntegerOf(a).Kind == types.IntegerOf(b).Kind
	}
	return same(a, b)
}

// decayed returns the type of a parameter that is declared with type t.
func decayed(t types.Type) types.Type {
	switch {
	case isArray(t):
		return types.PointerTo(types.Qualify(arrayOf(t).Elem, types.QualifiersOf(t)))
	case funcOf(t) != nil:
		return types.PointerTo(t)
	}
	return t
}

// referenceTo returns a reference to t, collapsing one to another reference.
func referenceTo(t types.Type, rvalue bool) types.Type {
	if r := referenceOf(t); r != nil {
		return &types.Reference{Elem: r.Elem, RValue: rvalue && r.RValue}
	}
	return &types.Reference{Elem: t, RValue: rvalue}
}

// sizeof returns the size of a type that must be complete.
func (c *Checker) sizeof(t types.Type) int64 {
	size, ok := types.Sizeof(t)
	switch a := arrayOf(t); {
	case ok:
	case a != nil && a.Len >= 0:
		c.sizeof(a.Elem)
		c.errorf("array is too large (%d elements)", a.Len)
	default:
		c.errorf("incomplete type '%s'", t)
	}
	return size
}

// bodyOf returns the definition of a record that must be complete.
func (c *Checker) bodyOf(r *types.Record) *types.Body {
	body := r.Body()
	if body == nil {
		c.errorf("incomplete type '%s': the debug information does not define it", r)
	}
	return body
}

// isVariable reports whether the size of t is known only at run time.
func isVariable(t types.Type) bool {
	a := arrayOf(t)
	if a == nil {
		return false
	}
	_, computed := a.Bound.(*typed.Var)
	return computed || isVariable(a.Elem)
}

// size computes the size of t, which may be a variable-length array.
func (c *Checker) size(t types.Type) typed.Expr {
	if !isVariable(t) {
		return integer(types.ULong, c.sizeof(t))
	}
	a := arrayOf(t)
	return op(ir.OpMul, types.ULong, c.length(a), c.size(a.Elem))
}

func (c *Checker) length(a *types.Array) typed.Expr {
	if v, ok := a.Bound.(*typed.Var); ok {
		return c.load(ref(v))
	}
	return integer(types.ULong, a.Len)
}

// truthType is the type of a comparison.
func (c *Checker) truthType() types.Type {
	if c.cxx {
		return types.Bool
	}
	return types.Int
}

// The types of va_list, as each CPU's ABI lays it out.
var (
	sysvVaList  = types.ArrayOf(vaRecord("__va_list_tag", 24), 1)
	aapcsVaList = vaRecord("__va_list", 32)
)

func vaRecord(name string, size int64) *types.Record {
	r := &types.Record{Name: name, Language: types.LangCXX}
	r.Define(&types.Body{Size: size, Align: 8, Fields: []types.Field{{Name: "state", Type: types.ArrayOf(types.ULong, size/8)}}})
	return r
}

func (c *Checker) vaList() types.Type {
	switch c.request.CPU {
	case arch.AArch64:
		return aapcsVaList
	case arch.RISCV64:
		return voidPointer
	}
	return sysvVaList
}
