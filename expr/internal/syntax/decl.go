package syntax

import "github.com/dbg/dbg/expr/internal/token"

// A Decl is a declaration, at the top level, in a record or in a block.
type Decl interface {
	Stmt
	decl()
}

// Declarations.
type (
	// A Declaration declares variables, members, typedefs or functions with no body.
	// It has no Items if it only declares a tag or an anonymous member.
	// C++'s using A = T is recorded as the typedef that it means.
	Declaration struct {
		Specifiers
		Items []*Item
	}

	// A FuncDef is a function with a body, or with = default or = delete.
	FuncDef struct {
		Specifiers
		Declarator Declarator
		Inits      []MemberInit // a constructor's
		Body       *Block       // a function-try-block is a Block that holds one Try
		Defaulted  bool
		Deleted    bool
	}

	// A StaticAssert is _Static_assert or static_assert.
	StaticAssert struct {
		token.Pos
		Cond    Expr
		Message string
	}

	// A Namespace is namespace Name {...}. Name is empty for an unnamed one,
	// and namespace a::b is recorded as two.
	Namespace struct {
		token.Pos
		Name   string
		Inline bool
		Decls  []Decl
	}

	// A NamespaceAlias is namespace Name = Target.
	NamespaceAlias struct {
		token.Pos
		Name   string
		Target *Name
	}

	// A Using is using Name or using namespace Name.
	Using struct {
		token.Pos
		Namespace bool
		Name      *Name
	}

	// A Linkage is extern "C" or extern "C++", with or without braces.
	Linkage struct {
		token.Pos
		C     bool
		Decls []Decl
	}

	// A Template is template <Params> Decl. An explicit specialization has no
	// Params; an explicit instantiation has no angle brackets either.
	Template struct {
		token.Pos
		Params        []*TemplateParam
		Instantiation bool
		Decl          Decl
	}
)

// An Item is one declarator of a Declaration, with what follows it.
type Item struct {
	Declarator
	Init  Initializer
	Width Expr // a bit-field's
	Pure  bool // a function's = 0
}

// An Initializer is how a variable, member or new object gets its value.
// The zero Initializer is none.
type Initializer struct {
	Style InitStyle
	Value Expr   // for CopyInit, perhaps an InitList; for BraceInit, an InitList
	Args  []Expr // for ParenInit
}

// An InitStyle tells how an Initializer was spelled.
type InitStyle uint8

// The styles.
const (
	NoInit    InitStyle = iota
	CopyInit            // = x, = {...}
	ParenInit           // (a, b)
	BraceInit           // {a, b}
)

// A MemberInit is one entry of a constructor's initializer list.
type MemberInit struct {
	Name   *Name
	Init   Initializer
	Expand bool
}

// A TemplateParam is a type parameter or, with Value set, a value parameter.
type TemplateParam struct {
	token.Pos
	Name     string
	Value    *Param // declares the value parameter's type
	Template bool   // a template template parameter
	Pack     bool
	Default  *TemplateArg
}

func (*Asm) decl() {}

func (*Declaration) decl()    {}
func (*FuncDef) decl()        {}
func (*StaticAssert) decl()   {}
func (*Namespace) decl()      {}
func (*NamespaceAlias) decl() {}
func (*Using) decl()          {}
func (*Linkage) decl()        {}
func (*Template) decl()       {}

func (*Declaration) stmt()    {}
func (*FuncDef) stmt()        {}
func (*StaticAssert) stmt()   {}
func (*Namespace) stmt()      {}
func (*NamespaceAlias) stmt() {}
func (*Using) stmt()          {}
func (*Linkage) stmt()        {}
func (*Template) stmt()       {}
