// Package abi describes a value as calling conventions see it: a size, an
// alignment and the scalars inside. It is the one description shared by source
// types, IR signatures and each CPU's argument classification.
//
// A Shape is never changed once it is made.
package abi

// Class is the register family that a scalar belongs to.
type Class uint8

// The classes of scalars.
const (
	Integer Class = iota // Pointers, enumerations and bit-fields too.
	Float                // IEEE binary16, 32, 64 or 128, by size.
	X87                  // The 80-bit format, in 16 bytes.
	Vector
)

// Leaf is one scalar of an aggregate.
type Leaf struct {
	Offset, Size int64
	Class        Class
	// BitField marks the bytes that a bit-field touches; they need no alignment.
	BitField bool
}

// MaxLeafBytes is the size above which no convention looks inside an aggregate.
const MaxLeafBytes = 64

// Shape describes a value that is passed or returned.
type Shape struct {
	Size, Align int64
	// Leaves lists the scalars in declaration order, with arrays and nested
	// records flattened. Those of a union overlap. It is nil above MaxLeafBytes.
	Leaves []Leaf
	// Scalar marks a lone scalar, as against a record that holds one.
	Scalar bool
	// Complex marks a bare complex number, whose leaves are its two parts.
	Complex bool
	// HasUnion marks a union, or an aggregate that holds one.
	HasUnion bool
	// HasPointer marks an aggregate that holds a pointer or a reference.
	HasPointer bool
	// Flexible marks an aggregate that holds an array of unknown length.
	Flexible bool
	// EmptyArrays has an entry for each array of length zero, as large as an element.
	// It is an Integer if an element there would have one before the next multiple of 8.
	EmptyArrays []Leaf
	// Clang marks a type of code that clang compiled. The conventions leave
	// those two kinds of array open, and clang and gcc treat them differently.
	Clang bool
	// MemberAlign is the greatest alignment among a record's members, or 0.
	MemberAlign int64
	// Indirect marks a C++ class that is non-trivial for the purposes of calls:
	// it is passed as the address of a copy, and returned through a hidden pointer.
	Indirect bool
}

// NaturalAlign returns the alignment without what a record's own declaration adds.
func (s Shape) NaturalAlign() int64 {
	if s.MemberAlign == 0 {
		return s.Align
	}
	return min(s.Align, s.MemberAlign)
}
