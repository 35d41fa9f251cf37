package types

import (
	"strings"
	"sync/atomic"
)

// Tag is the keyword that introduced a record.
type Tag uint8

// The record keywords.
const (
	Struct Tag = iota
	Class
	Union
)

func (t Tag) String() string { return [...]string{"struct", "class", "union"}[t] }

// Access is a C++ member's access level. Expressions ignore it.
type Access uint8

// The access levels.
const (
	Public Access = iota
	Protected
	Private
)

// Record is a struct, class or union.
type Record struct {
	Tag Tag
	// Name is unqualified, and includes any template arguments. It is empty if there is none.
	Name string
	// Scope names the enclosing namespaces and classes, inline ones too, as in "std::__cxx11".
	Scope    string
	Language Language
	// Origin belongs to the maker of the type, which finds nested names by it.
	Origin any
	// Load supplies the body on first use, or nil if no definition is known yet.
	// It may run more than once, and must not ask for this record's own body.
	Load func() *Body

	body atomic.Pointer[Body]
}

// Body returns the definition, or nil if the type is incomplete.
func (r *Record) Body() *Body {
	if b := r.body.Load(); b != nil || r.Load == nil {
		return b
	}
	r.body.CompareAndSwap(nil, r.Load())
	return r.body.Load()
}

// Define completes a record that has no Load function.
func (r *Record) Define(b *Body) { r.body.Store(b) }

// QualifiedName returns the name behind its scope.
func (r *Record) QualifiedName() string { return qualify(r.Scope, r.Name) }

// TemplateName returns the name without its template arguments.
func (r *Record) TemplateName() string {
	name, _, _ := strings.Cut(r.Name, "<")
	return name
}

// Body is the definition of a record.
type Body struct {
	Size int64
	// Align is 0 where it was not stated; Alignof then infers it from the members.
	Align int64
	// MemberAlign is the greatest alignment stated on a member, or 0.
	MemberAlign int64
	Bases       []Base
	Fields      []Field
	Statics     []Static
	Methods     []Method
	// TemplateArgs has parameter packs flattened.
	TemplateArgs []TemplateArg
	// Variants is set for a Rust enumeration.
	Variants *VariantPart
	// Dynamic marks a class with a vtable pointer, its own or inherited.
	Dynamic bool
	// NonTrivial marks a class that is passed and returned by address.
	NonTrivial bool
	// Clang marks a record that clang described: it passes some unlike gcc.
	Clang bool
	Decl  Position
}

// Position is a place in a source file. It is zero if unknown.
type Position struct {
	File         string
	Line, Column int
}

// Field is a non-static data member.
type Field struct {
	Name   string // Empty for an anonymous struct or union, and for padding bits.
	Type   Type
	Offset int64
	// A bit-field has BitSize bits, from bit BitOffset (0 to 7) of the byte at Offset.
	BitOffset, BitSize int64
	Access             Access
	Artificial         bool // Added by the compiler, as a vtable pointer is.
}

// Base is a direct base class.
type Base struct {
	Type Type
	// Offset places a non-virtual base. For a virtual one it is the (negative)
	// offset from the vtable's address point to the slot that holds the base's offset.
	Offset  int64
	Virtual bool
	Access  Access
}

// Static is a static data member.
type Static struct {
	Name, LinkageName string
	Type              Type
	Constant          []byte // Its value, if the definition gives one.
	Access            Access
	Origin            any
}

// Method is a member function. A constructor has its class's name without
// template arguments, and a destructor that name behind "~".
type Method struct {
	Name, LinkageName string
	Type              *Func
	Static, Virtual   bool
	// Slot is a virtual method's index in the vtable, or -1 if it was not stated.
	Slot                                     int64
	Explicit, Artificial, Deleted, Defaulted bool
	TemplateArgs                             []TemplateArg
	Access                                   Access
	Decl                                     Position
	Origin                                   any
}

// TemplateArg is a type or, if IsValue, an integral constant of that type.
type TemplateArg struct {
	Name    string // The parameter's.
	Type    Type   // Nil for a template template argument.
	Value   int64
	IsValue bool
}

// VariantPart is a set of alternatives that share storage, chosen by a discriminant.
type VariantPart struct {
	Discriminant *Field // Nil if there is at most one variant.
	Variants     []Variant
}

// Variant is one alternative of a VariantPart.
type Variant struct {
	Value   []byte // Little-endian, and at least as wide as the discriminant.
	Default bool   // It is chosen when no other's Value matches.
	Fields  []Field
}

func qualify(scope, name string) string {
	if scope == "" {
		return name
	}
	return scope + "::" + name
}
