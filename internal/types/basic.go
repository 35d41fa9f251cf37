package types

// Kind identifies a fundamental type.
type Kind uint8

// The fundamental types. The integer kinds run from KindBool to KindUInt128.
const (
	KindVoid Kind = iota
	KindNullptr
	KindBool
	KindChar
	KindSChar
	KindUChar
	KindWChar
	KindChar8
	KindChar16
	KindChar32
	KindShort
	KindUShort
	KindInt
	KindUInt
	KindLong
	KindULong
	KindLongLong
	KindULongLong
	KindInt128
	KindUInt128
	KindFloat16
	KindFloat
	KindDouble
	KindLongDouble
	KindFloat128
	// KindOpaque is a type that dbg can only show as bytes, such as a decimal float.
	KindOpaque
)

// Basic is a fundamental type. Other languages' types take the kind of their
// C equivalent, under their own name.
type Basic struct {
	Kind   Kind
	Name   string
	Size   int64
	Signed bool
	// X87 marks the 80-bit floating-point format; the others are IEEE, by size.
	X87 bool
	// Reversed is set for an opaque type that holds the bytes of another in big-endian order.
	Reversed *Basic
}

// IsInteger reports whether b is an integer, character or boolean type.
func (b *Basic) IsInteger() bool { return b.Kind >= KindBool && b.Kind <= KindUInt128 }

// IsCharacter reports whether b is one of the character types.
func (b *Basic) IsCharacter() bool { return b.Kind >= KindChar && b.Kind <= KindChar32 }

// IsFloat reports whether b is a real floating type.
func (b *Basic) IsFloat() bool { return b.Kind >= KindFloat16 && b.Kind <= KindFloat128 }

// The fundamental types that are the same on every supported CPU.
var (
	Void      = &Basic{Kind: KindVoid, Name: "void"}
	Nullptr   = &Basic{Kind: KindNullptr, Name: "std::nullptr_t", Size: PointerSize}
	Bool      = &Basic{Kind: KindBool, Name: "bool", Size: 1}
	SChar     = &Basic{Kind: KindSChar, Name: "signed char", Size: 1, Signed: true}
	UChar     = &Basic{Kind: KindUChar, Name: "unsigned char", Size: 1}
	Char8     = &Basic{Kind: KindChar8, Name: "char8_t", Size: 1}
	Char16    = &Basic{Kind: KindChar16, Name: "char16_t", Size: 2}
	Char32    = &Basic{Kind: KindChar32, Name: "char32_t", Size: 4}
	Short     = &Basic{Kind: KindShort, Name: "short", Size: 2, Signed: true}
	UShort    = &Basic{Kind: KindUShort, Name: "unsigned short", Size: 2}
	Int       = &Basic{Kind: KindInt, Name: "int", Size: 4, Signed: true}
	UInt      = &Basic{Kind: KindUInt, Name: "unsigned int", Size: 4}
	Long      = &Basic{Kind: KindLong, Name: "long", Size: 8, Signed: true}
	ULong     = &Basic{Kind: KindULong, Name: "unsigned long", Size: 8}
	LongLong  = &Basic{Kind: KindLongLong, Name: "long long", Size: 8, Signed: true}
	ULongLong = &Basic{Kind: KindULongLong, Name: "unsigned long long", Size: 8}
	Int128    = &Basic{Kind: KindInt128, Name: "__int128", Size: 16, Signed: true}
	UInt128   = &Basic{Kind: KindUInt128, Name: "unsigned __int128", Size: 16}
	Float16   = &Basic{Kind: KindFloat16, Name: "_Float16", Size: 2, Signed: true}
	Float     = &Basic{Kind: KindFloat, Name: "float", Size: 4, Signed: true}
	Double    = &Basic{Kind: KindDouble, Name: "double", Size: 8, Signed: true}
	Float128  = &Basic{Kind: KindFloat128, Name: "_Float128", Size: 16, Signed: true}
)

// PointerSize is the size of a pointer: every supported target is LP64 and little-endian.
const PointerSize = 8

// Model holds the fundamental types that differ between CPUs.
type Model struct {
	Char, WChar, LongDouble *Basic
	// UnnamedBitFieldsAlign says that an unnamed bit-field raises its record's alignment.
	UnnamedBitFieldsAlign bool
}

// The data models of the supported CPUs.
var (
	AMD64 = &Model{
		Char:       &Basic{Kind: KindChar, Name: "char", Size: 1, Signed: true},
		WChar:      &Basic{Kind: KindWChar, Name: "wchar_t", Size: 4, Signed: true},
		LongDouble: &Basic{Kind: KindLongDouble, Name: "long double", Size: 16, Signed: true, X87: true},
	}
	ARM64 = &Model{
		Char:                  &Basic{Kind: KindChar, Name: "char", Size: 1},
		WChar:                 &Basic{Kind: KindWChar, Name: "wchar_t", Size: 4},
		LongDouble:            &Basic{Kind: KindLongDouble, Name: "long double", Size: 16, Signed: true},
		UnnamedBitFieldsAlign: true,
	}
	RISCV64 = &Model{Char: ARM64.Char, WChar: AMD64.WChar, LongDouble: ARM64.LongDouble}
)

// IntegerOfSize returns the usual integer type of a size in bytes, or nil if there is none.
func IntegerOfSize(size int64, signed bool) *Basic {
	for _, pair := range [...][2]*Basic{{SChar, UChar}, {Short, UShort}, {Int, UInt}, {Long, ULong}, {Int128, UInt128}} {
		switch {
		case pair[0].Size != size:
		case signed:
			return pair[0]
		default:
			return pair[1]
		}
	}
	return nil
}

// IsVoid reports whether t is void, under any name or qualifier.
func IsVoid(t Type) bool {
	b := As[*Basic](t)
	return b != nil && b.Kind == KindVoid
}

// IntegerOf returns the integer type that t is or, for an enumeration, is based on; else nil.
func IntegerOf(t Type) *Basic {
	switch u := Underlying(t).(type) {
	case *Basic:
		if u.IsInteger() {
			return u
		}
	case *Enum:
		return u.Base
	}
	return nil
}

// IsAggregate reports whether t is an array or a record.
func IsAggregate(t Type) bool {
	switch Underlying(t).(type) {
	case *Array, *Record:
		return true
	}
	return false
}
