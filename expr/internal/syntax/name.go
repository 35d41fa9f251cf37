// Package syntax declares the syntax tree of C and C++.
//
// The tree records what was written and nothing that needs a type to decide.
// Every node embeds the position that an error about it should point at: an
// operator's own token, otherwise the first token. Nodes are not changed after
// parsing, so a template's tree can be checked once for each instance.
package syntax

import "github.com/dbg/dbg/expr/internal/token"

// A Node is any part of the tree.
type Node interface {
	Position() token.Pos
}

// A Name is an identifier or, in C++, a possibly qualified name. In an
// expression it is a primary expression. In C only Ident is ever set, except
// for gdb's ::x, function::x and 'file.c'::x.
type Name struct {
	token.Pos

	// Ident is the last component. Operators are spelled as in DWARF:
	// "operator+", "operator()", "operator[]", "operator new", "operator delete[]".
	// A destructor is "~T". A conversion function is "operator", with Conversion set.
	Ident string

	Qualifier  *Name         // the a::b of a::b::c
	InFile     string        // the component is gdb's 'file.c', and Ident is empty
	Global     bool          // the name starts with ::; set on the first component only
	HasArgs    bool          // a template argument list follows Ident, perhaps an empty one
	Args       []TemplateArg // that list
	Conversion *TypeName     // the T of operator T
	Params     *Func         // those of the one overload that gdb's 'f(int)' means
	Decltype   Expr          // the component is decltype(e), and Ident is empty
}

// IsPlain reports whether n is a lone identifier.
func (n *Name) IsPlain() bool {
	return n.Qualifier == nil && !n.Global && !n.HasArgs && n.Conversion == nil && n.Decltype == nil && n.InFile == ""
}

// String spells n for a message, with template arguments left out.
func (n *Name) String() string {
	s := n.Ident
	switch {
	case n.Decltype != nil:
		s = "decltype(...)"
	case n.InFile != "":
		s = "'" + n.InFile + "'"
	case n.HasArgs:
		s += "<...>"
	}
	switch {
	case n.Qualifier != nil:
		return n.Qualifier.String() + "::" + s
	case n.Global:
		return "::" + s
	}
	return s
}

// A TemplateArg is a type or an expression. A template passed as an argument
// is a Type whose specifier is a Name with no arguments.
type TemplateArg struct {
	Type   *TypeName
	Expr   Expr
	Expand bool // followed by ...
}

// A NameKind is what the parser must know about a name to parse what follows it.
type NameKind uint8

// The kinds of name.
const (
	UnknownName       NameKind = iota
	ValueName                  // a variable, function or enumerator
	TypeNameKind               // a typedef; in C++ also a class or enumeration
	NamespaceName              // a namespace
	TypeTemplateName           // a class or alias template
	ValueTemplateName          // a function or variable template
)

// An Attribute is one entry of __attribute__((...)) or [[...]].
// _Alignas(x) is recorded as "aligned"; for a type, with an Alignof argument.
type Attribute struct {
	token.Pos
	Name string // without a gnu:: prefix or surrounding underscores
	Args []Expr // parsed only for attributes that bear on meaning: aligned, mode, vector_size, cleanup, alias
}

// Find returns the attribute called name, or nil.
func Find(attrs []Attribute, name string) *Attribute {
	for i := range attrs {
		if attrs[i].Name == name {
			return &attrs[i]
		}
	}
	return nil
}
