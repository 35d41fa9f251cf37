// Package types holds source-level types, whether they come from debug
// information, from the prompt or are built in.
//
// A type is never changed once others can see it, except that a Record gets its
// body on first use. Cycles pass only through record bodies. Equal types need
// not be the same pointer: compare them with Identical. All of it is safe for
// concurrent use.
package types

// Type is one of *Basic, *Complex, *Pointer, *Reference, *MemberPointer, *Array,
// *Func, *Record, *Enum, *Typedef and *Qualified.
type Type interface {
	// String spells the type as in a cast, without struct, union or enum.
	String() string
	isType()
}

// Language is the source language of a unit or type.
type Language uint8

// The languages that get treatment of their own.
const (
	LangUnknown Language = iota
	LangC
	LangCXX
	LangRust
	LangGo
)

func (l Language) String() string {
	return [...]string{"unknown", "c", "c++", "rust", "go"}[l]
}

// Complex is a complex number: the real part, then the imaginary one.
type Complex struct{ Elem *Basic }

// Pointer is a pointer to an object or a function.
type Pointer struct {
	Elem Type
	// Name is set where the language names the pointer type itself, as in Rust's &T and Box<T>.
	Name string
}

// Reference is a C++ reference. It is stored as a pointer.
type Reference struct {
	Elem   Type
	RValue bool
}

// MemberPointer is a C++ pointer to a data member or, if Elem is a *Func, to a method.
type MemberPointer struct {
	Class Type
	Elem  Type
}

// UnknownLen is the Len of an array whose length is absent or known only at run time.
const UnknownLen = -1

// Array is an array, or a GNU vector.
type Array struct {
	Elem Type
	Len  int64
	// Bound is set for a variable-length array. It says how to compute the
	// length, in terms that only the maker of the type understands.
	Bound  any
	Vector bool
}

// RefQualifier is the & or && behind a method's parameters.
type RefQualifier uint8

// The ref-qualifiers.
const (
	NoRef RefQualifier = iota
	LValueRef
	RValueRef
)

// Func is a function type. A method's Params leave out the object.
type Func struct {
	Result   Type
	Params   []Type
	Variadic bool
	// Unprototyped marks C's f(), whose arguments get the default promotions.
	Unprototyped bool
	// Quals and Ref qualify a method's object.
	Quals Qualifiers
	Ref   RefQualifier
}

// Enumerator is one constant of an enumeration. Value holds the bits of the
// underlying type, extended as its signedness says.
type Enumerator struct {
	Name  string
	Value int64
}

// Enum is an enumeration.
type Enum struct {
	Name        string // Empty if it has none.
	Scope       string // The enclosing namespaces and classes, as in "app::net".
	Base        *Basic
	Scoped      bool
	Fixed       bool // Base is known to be written in the definition.
	Enumerators []Enumerator
}

// Typedef is another name for a type.
type Typedef struct {
	Name  string
	Scope string
	Type  Type
	Align int64 // If not 0, it replaces the alignment of Type.
}

// Qualifiers is a set of type qualifiers.
type Qualifiers uint8

// The type qualifiers.
const (
	Const Qualifiers = 1 << iota
	Volatile
	Restrict
	Atomic
)

// Qualified is a type with qualifiers. Make one with Qualify.
type Qualified struct {
	Quals Qualifiers
	Type  Type
}

func (*Basic) isType()         {}
func (*Complex) isType()       {}
func (*Pointer) isType()       {}
func (*Reference) isType()     {}
func (*MemberPointer) isType() {}
func (*Array) isType()         {}
func (*Func) isType()          {}
func (*Record) isType()        {}
func (*Enum) isType()          {}
func (*Typedef) isType()       {}
func (*Qualified) isType()     {}

// PointerTo returns the type of a pointer to elem.
func PointerTo(elem Type) *Pointer { return &Pointer{Elem: elem} }

// ArrayOf returns the type of n elements.
func ArrayOf(elem Type, n int64) *Array { return &Array{Elem: elem, Len: n} }

// Qualify adds qualifiers to t. Those of an array go to its elements.
func Qualify(t Type, q Qualifiers) Type {
	if QualifiersOf(t)&q == q {
		return t
	}
	switch u := Underlying(t).(type) {
	case *Reference:
		return t
	case *Array:
		if !u.Vector {
			array := *u
			array.Elem = Qualify(u.Elem, q|QualifiersOf(t))
			return &array
		}
	}
	if inner, ok := t.(*Qualified); ok {
		return &Qualified{Quals: inner.Quals | q, Type: inner.Type}
	}
	return &Qualified{Quals: q, Type: t}
}

// QualifiersOf returns the top-level qualifiers of t, seen through typedefs.
func QualifiersOf(t Type) Qualifiers {
	var q Qualifiers
	for {
		switch u := t.(type) {
		case *Qualified:
			q, t = q|u.Quals, u.Type
		case *Typedef:
			t = u.Type
		default:
			return q
		}
	}
}

// Unqualified removes top-level qualifiers, and keeps a typedef's name where it can.
func Unqualified(t Type) Type {
	for QualifiersOf(t) != 0 {
		switch u := t.(type) {
		case *Qualified:
			t = u.Type
		case *Typedef:
			t = u.Type
		}
	}
	return t
}

// Underlying removes top-level typedefs and qualifiers.
func Underlying(t Type) Type {
	for {
		switch u := t.(type) {
		case *Qualified:
			t = u.Type
		case *Typedef:
			t = u.Type
		default:
			return t
		}
	}
}

// As returns the underlying type of t if that is a T, and nil otherwise.
func As[T Type](t Type) T {
	u, _ := Underlying(t).(T)
	return u
}

// NonReference returns what t refers to, or t if it is no reference.
func NonReference(t Type) Type {
	if r := As[*Reference](t); r != nil {
		return r.Elem
	}
	return t
}
