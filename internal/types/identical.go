package types

import "slices"

// Identical reports whether a and b are the same type, seen through typedefs.
// Each unit describes its types anew, so records and enumerations are the same
// when their names and layouts are.
func Identical(a, b Type) bool { return identical(a, b, 0) }

// IdenticalUnqualified is Identical, but for top-level qualifiers.
func IdenticalUnqualified(a, b Type) bool { return identical(Underlying(a), Underlying(b), 0) }

func identical(a, b Type, depth int) bool {
	if a == b {
		return true
	}
	if a == nil || b == nil {
		return false
	}
	qa, qb := QualifiersOf(a), QualifiersOf(b)
	a, b = Underlying(a), Underlying(b)
	if x, ok := a.(*Array); ok {
		// Compilers put an array's qualifiers on it, on its elements, or on both.
		y, ok := b.(*Array)
		return ok && x.Len == y.Len && x.Vector == y.Vector && identical(Qualify(x.Elem, qa), Qualify(y.Elem, qb), depth)
	}
	if qa != qb {
		return false
	}
	switch x := a.(type) {
	case *Basic:
		y, ok := b.(*Basic)
		return ok && x.Kind == y.Kind && x.Size == y.Size
	case *Complex:
		y, ok := b.(*Complex)
		return ok && x.Elem.Kind == y.Elem.Kind
	case *Pointer:
		y, ok := b.(*Pointer)
		return ok && identical(x.Elem, y.Elem, depth)
	case *Reference:
		y, ok := b.(*Reference)
		return ok && x.RValue == y.RValue && identical(x.Elem, y.Elem, depth)
	case *MemberPointer:
		y, ok := b.(*MemberPointer)
		return ok && identical(x.Class, y.Class, depth) && identical(x.Elem, y.Elem, depth)
	case *Func:
		y, ok := b.(*Func)
		return ok && x.Variadic == y.Variadic && x.Quals == y.Quals && x.Ref == y.Ref &&
			identical(x.Result, y.Result, depth) &&
			slices.EqualFunc(x.Params, y.Params, func(p, q Type) bool { return identical(Underlying(p), Underlying(q), depth) })
	case *Enum:
		y, ok := b.(*Enum)
		return ok && x.Name == y.Name && x.Scope == y.Scope && x.Base.Size == y.Base.Size &&
			(x.Name != "" || slices.Equal(x.Enumerators, y.Enumerators))
	case *Record:
		y, ok := b.(*Record)
		return ok && sameRecord(x, y, depth)
	}
	return false
}

func sameRecord(x, y *Record, depth int) bool {
	if x == y {
		return true
	}
	if x.Name != y.Name || x.Scope != y.Scope || (x.Tag == Union) != (y.Tag == Union) {
		return false
	}
	// C++ has one definition for a name. In C, two files may use a tag differently.
	if x.Name != "" && (x.Language == LangCXX && y.Language == LangCXX || depth > 0) || depth > 2 {
		return true
	}
	p, q := x.Body(), y.Body()
	if p == nil || q == nil {
		return x.Name != ""
	}
	if x.Name == "" && x.Language == LangCXX && (p.Decl.Line != q.Decl.Line || p.Decl.Column != q.Decl.Column) {
		return false // Closure types differ in nothing else.
	}
	return p.Size == q.Size && slices.EqualFunc(p.Fields, q.Fields, func(f, g Field) bool {
		return f.Name == g.Name && f.Offset == g.Offset && f.BitOffset == g.BitOffset && f.BitSize == g.BitSize &&
			identical(f.Type, g.Type, depth+1)
	})
}
