package syntax

import "github.com/dbg/dbg/expr/internal/token"

// Specifiers are what a declaration says before its declarators.
type Specifiers struct {
	token.Pos
	Flags Flags
	Quals Qualifiers
	Type  TypeSpec // nil for a constructor, destructor or conversion function; implicit int is filled in
	Attrs []Attribute
}

// Flags are storage classes and function specifiers.
type Flags uint16

// The flags.
const (
	Typedef Flags = 1 << iota
	Extern
	Static
	Register
	ThreadLocal
	Inline
	Noreturn
	Constexpr
	Virtual
	Explicit
	Friend
	Mutable
)

// Qualifiers are type qualifiers.
type Qualifiers uint8

// The qualifiers.
const (
	Const Qualifiers = 1 << iota
	Volatile
	Restrict
	Atomic
)

// A TypeSpec is the type among the specifiers: *Basic, *Name, *Record, *Enum,
// *Typeof, *AtomicOf or *Auto.
type TypeSpec interface {
	Node
	typeSpec()
}

// A BasicKind is an arithmetic type or void, however its keywords were ordered.
type BasicKind uint8

// The basic types. _Float32, _Float64, _Float32x and _Float64x are Float,
// Double, Double and LongDouble.
const (
	Void BasicKind = iota
	Bool
	Char
	SChar
	UChar
	Short
	UShort
	Int
	UInt
	Long
	ULong
	LongLong
	ULongLong
	Int128
	UInt128
	Float
	Double
	LongDouble
	Float128
	Float16
	WChar  // C++ only
	Char8  // C++ only
	Char16 // C++ only
	Char32 // C++ only
	VaList // __builtin_va_list
)

// A RecordKind is the keyword that introduces a Record.
type RecordKind uint8

// The record keywords.
const (
	Struct RecordKind = iota
	Union
	Class
)

// Type specifiers.
type (
	// A Basic is a type named by keywords.
	Basic struct {
		token.Pos
		Kind    BasicKind
		Complex bool
	}

	// A Record names or defines a struct, union or class. Access labels are
	// dropped: a debugger sees every member.
	Record struct {
		token.Pos
		Kind      RecordKind
		Name      *Name // nil if anonymous; has Args in a specialization
		Defined   bool  // it has a body
		Bases     []Base
		Members   []Decl
		HidesData bool // a data member is private or protected, which bears on layout
		Attrs     []Attribute
		Pack      int // the #pragma pack in force, or 0
	}

	// An Enum names or defines an enumeration.
	Enum struct {
		token.Pos
		Name        *Name
		Scoped      bool
		Underlying  *TypeName
		Defined     bool
		Enumerators []Enumerator
		Attrs       []Attribute
	}

	// A Typeof is typeof(X), typeof(Type) or decltype(X).
	Typeof struct {
		token.Pos
		X           Expr
		Type        *TypeName
		Decltype    bool
		Unqualified bool // typeof_unqual
	}

	// An AtomicOf is _Atomic(Type).
	AtomicOf struct {
		token.Pos
		Type *TypeName
	}

	// An Auto is auto, __auto_type or decltype(auto).
	Auto struct {
		token.Pos
		Decltype bool
	}
)

func (*Name) typeSpec()     {}
func (*Basic) typeSpec()    {}
func (*Record) typeSpec()   {}
func (*Enum) typeSpec()     {}
func (*Typeof) typeSpec()   {}
func (*AtomicOf) typeSpec() {}
func (*Auto) typeSpec()     {}

// A Base is one entry of a base clause.
type Base struct {
	Name    *Name
	Virtual bool
	Expand  bool
}

// An Enumerator is one constant of an Enum. Value may be nil.
type Enumerator struct {
	token.Pos
	Name  string
	Value Expr
}

// A TypeName is a type with no name declared, as in a cast.
type TypeName struct {
	Specifiers
	Derived []Derived
}

// A Declarator declares one name. Its position is the name's.
type Declarator struct {
	token.Pos
	Name *Name // nil if abstract

	// Derived is in the order to apply to the specifiers' type. For
	// int *a[3] it is pointer, array; a function's *Func comes last.
	Derived []Derived

	Bindings []*Name // the names of a structured binding, in place of Name
	Pack     bool    // a parameter pack
	AsmLabel string  // the symbol given by __asm__("name")
	Attrs    []Attribute
}

// Func returns the function part of d if d declares a function, or nil.
func (d *Declarator) Func() *Func {
	if len(d.Derived) == 0 {
		return nil
	}
	f, _ := d.Derived[len(d.Derived)-1].(*Func)
	return f
}

// A Derived makes a type from another: *Pointer, *Reference, *Array or *Func.
type Derived interface {
	Node
	derived()
}

// Parts of declarators.
type (
	// A Pointer is * or, with Class set, Class::*.
	Pointer struct {
		token.Pos
		Quals Qualifiers
		Class *Name
	}

	// A Reference is & or &&.
	Reference struct {
		token.Pos
		RValue bool
	}

	// An Array is [Len]. Len is nil for [] and [*].
	Array struct {
		token.Pos
		Len   Expr
		Quals Qualifiers // in a parameter
	}

	// A Func is a parameter list and what follows it. (void) has no Params.
	Func struct {
		token.Pos
		Params   []*Param
		Variadic bool

		// NoPrototype marks C's f(), and an old-style definition, whose
		// Params the parser fills in from the declarations before the body.
		NoPrototype bool

		Quals    Qualifiers
		Ref      token.Kind // Amp, AndAnd, or EOF for no ref-qualifier
		Noexcept bool
		Trailing *TypeName // -> T
	}
)

func (*Pointer) derived()   {}
func (*Reference) derived() {}
func (*Array) derived()     {}
func (*Func) derived()      {}

// A Param is a parameter of a function, lambda or handler.
type Param struct {
	Specifiers
	Declarator Declarator
	Default    Expr
}
