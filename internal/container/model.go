// Package container recognizes library types and describes how they store
// their contents. Formatters walk a description to print a value, and the
// expression compiler lowers the same description to code, so neither needs
// the library's own functions.
//
// A description is data: offsets and small formulas. Nothing here reads a
// program. Recognition costs a walk over members, so callers cache by type.
package container

import "github.com/dbg/dbg/internal/types"

// Kind says which fields of a Model apply.
type Kind uint8

// The kinds of model.
const (
	// Sequence holds Size elements, reached through At or Nodes.
	Sequence Kind = iota
	// String is a contiguous Sequence of characters.
	String
	// Set is a Sequence of keys.
	Set
	// Map is a Sequence of pairs, whose Elem has the members first and second.
	Map
	// Pointer is a smart pointer to the Elem at Target, which may be null.
	Pointer
	// Iterator leads to the Elem at Target, unless it is past the end.
	Iterator
	// Optional holds the Elem at Target if Engaged is not 0.
	Optional
	// Wrapper stands for the Elem at Target, as an atomic does.
	Wrapper
	// Tuple holds all of Parts.
	Tuple
	// Variant holds the one of Parts that Index selects; any other Index means none.
	Variant
)

// Model describes one library type.
type Model struct {
	Kind Kind
	// Name is the template's, such as "vector" or "unordered_multimap".
	Name string
	Elem types.Type

	// Size is the number of elements. It is nil where they must be counted.
	Size Formula
	// Capacity, if not nil, is a bound that Size exceeds only in a broken object.
	Capacity Formula
	// At is the address of the element at Subscript; it is nil if there are Nodes.
	At Formula
	// Contiguous says that the elements lie side by side. For an Iterator it
	// says that arithmetic on Cursor moves it.
	Contiguous bool
	// Packed says that element i is bit i%8 of the byte at At.
	Packed bool
	// Nodes links the elements, or says how an Iterator advances.
	Nodes *Nodes

	// Key is the key type of a Set or Map; a key lies at the start of its element.
	Key types.Type
	// Ascending says that the keys are ordered by std::less.
	Ascending bool
	// PlainEquality says that the container takes keys as equal when == does.
	PlainEquality bool

	Target  Formula
	Engaged Formula
	// Strong and Weak count the owners and observers of a shared pointer.
	Strong, Weak Formula
	// Cursor is the pointer that an Iterator holds: to a node, or else to the element.
	Cursor Member

	Index Formula
	Parts []Part
}

// Part is one element of a tuple, or one alternative of a variant.
type Part struct {
	Type   types.Type
	Offset int64
}

// Nodes describes a linked list or a binary search tree.
//
// In a tree, the successor of node n is the leftmost node below n's right
// child. With no right child, go up from n for as long as the node left behind
// was a right child and the one reached is not End; the one reached is the successor.
type Nodes struct {
	// First is the address of the first node, and End the one behind the last,
	// which may be null. They are nil for an Iterator.
	First, End Formula
	// Value is the offset of the element in a node.
	Value int64
	// Next and Prev are the offsets of a list's links. Prev is -1 in a singly linked one.
	Next, Prev int64

	Tree bool
	// Root is the address of a tree's root, or null.
	Root                Formula
	Left, Right, Parent int64
}

// Of returns the model of t, or nil if it is no library type that dbg knows.
func Of(t types.Type) *Model {
	r := types.As[*types.Record](t)
	if r == nil || r.Body() == nil {
		return nil
	}
	o := &object{record: r}
	var m *Model
	switch r.Language {
	case types.LangRust:
		m = rustModel(o)
	case types.LangGo:
		m = goModel(o)
	default:
		m = stdModel(o)
	}
	if m == nil || o.failed {
		return nil
	}
	if m.Name == "" {
		m.Name = r.TemplateName()
	}
	return m
}
