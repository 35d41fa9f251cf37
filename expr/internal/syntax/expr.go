package syntax

import "github.com/dbg/dbg/expr/internal/token"

// An Expr is an expression.
type Expr interface {
	Node
	expr()
}

// An Encoding is the prefix of a character or string literal.
type Encoding uint8

// The encodings.
const (
	Plain Encoding = iota
	UTF8           // u8
	UTF16          // u
	UTF32          // U
	Wide           // L, which is 32 bits wide on every supported target
)

// A FloatSuffix selects the type of a floating literal.
type FloatSuffix uint8

// The suffixes.
const (
	DoubleSuffix     FloatSuffix = iota // none, f64, f32x
	FloatSuffixF                        // f, f32
	LongDoubleSuffix                    // l, f64x
	Float128Suffix                      // q, f128
)

// Literals.
type (
	// An IntLit is an integer literal.
	IntLit struct {
		token.Pos
		Value     uint64
		Decimal   bool // so it takes an unsigned type only if its suffix says so
		Unsigned  bool
		Longs     int // 0, 1 for l and z, 2 for ll
		Imaginary bool
	}

	// A FloatLit is a floating literal.
	FloatLit struct {
		token.Pos
		Text      string // well formed, decimal or hexadecimal, with no suffix or separators
		Suffix    FloatSuffix
		Imaginary bool
	}

	// A CharLit is a character literal.
	CharLit struct {
		token.Pos
		Encoding Encoding
		Value    uint32 // the code unit, not sign-extended; for 'ab', the bytes from high to low
		Multi    bool   // it has several characters, and so type int
	}

	// A StringLit is a run of adjacent string literals.
	StringLit struct {
		token.Pos
		Encoding Encoding
		Value    string // little-endian code units, with no terminator
	}

	// A BoolLit is true or false in C++. In C these are ordinary names.
	BoolLit struct {
		token.Pos
		Value bool
	}

	// A Nullptr is nullptr or __null in C++.
	Nullptr struct{ token.Pos }

	// A This is this in C++.
	This struct{ token.Pos }
)

// Expressions of both dialects.
type (
	// A Paren is (X).
	Paren struct {
		token.Pos
		X Expr
	}

	// A Unary is a prefix operator: + - ! ~ * & ++ -- __real__ __imag__.
	Unary struct {
		token.Pos
		Op token.Kind
		X  Expr
	}

	// A Postfix is X++ or X--.
	Postfix struct {
		token.Pos
		Op token.Kind
		X  Expr
	}

	// A Binary is any infix operator but assignment, including the comma,
	// .* and ->*, and gdb's X@Y (an array of Y objects, the first of which is X).
	Binary struct {
		token.Pos
		Op   token.Kind
		X, Y Expr
	}

	// An Assign is X = Y or a compound assignment. In C++, Y may be an InitList.
	Assign struct {
		token.Pos
		Op   token.Kind
		X, Y Expr
	}

	// A Cond is Cond ? Then : Else. Then is nil in GNU's Cond ?: Else.
	Cond struct {
		token.Pos
		Cond, Then, Else Expr
	}

	// A Call is Func(Args). Built-ins that take only expressions are Calls of a Name.
	Call struct {
		token.Pos
		Func Expr
		Args []Expr
	}

	// An Index is X[Index].
	Index struct {
		token.Pos
		X, Index Expr
	}

	// A Member is X.Name or X->Name.
	Member struct {
		token.Pos
		X     Expr
		Arrow bool
		Name  *Name
	}

	// A Cast is (Type)X or one of C++'s named casts.
	Cast struct {
		token.Pos
		Kind CastKind
		Type *TypeName
		X    Expr
	}

	// A CompoundLit is (Type){...}.
	CompoundLit struct {
		token.Pos
		Type *TypeName
		Init *InitList
	}

	// An InitList is {...}. It occurs only where an initializer may.
	InitList struct {
		token.Pos
		Items []InitItem
	}

	// A Sizeof is sizeof X or sizeof(Type).
	Sizeof struct {
		token.Pos
		X    Expr
		Type *TypeName
	}

	// An Alignof is _Alignof(Type) or __alignof__ X.
	Alignof struct {
		token.Pos
		X    Expr
		Type *TypeName
	}

	// A Generic is a _Generic selection.
	Generic struct {
		token.Pos
		X     Expr
		Cases []GenericCase
	}

	// A StmtExpr is GNU's ({...}).
	StmtExpr struct {
		token.Pos
		Body *Block
	}

	// A LabelAddr is GNU's &&Label.
	LabelAddr struct {
		token.Pos
		Label string
	}

	// An Offsetof is __builtin_offsetof(Type, Path), or offsetof where that is no macro.
	Offsetof struct {
		token.Pos
		Type *TypeName
		Path []Designator
	}

	// A VaArg is __builtin_va_arg(List, Type).
	VaArg struct {
		token.Pos
		List Expr
		Type *TypeName
	}

	// A TypesCompatible is __builtin_types_compatible_p(A, B).
	TypesCompatible struct {
		token.Pos
		A, B *TypeName
	}
)

// A CastKind tells how a cast was spelled.
type CastKind uint8

// The casts.
const (
	CStyleCast CastKind = iota
	StaticCast
	DynamicCast
	ConstCast
	ReinterpretCast
)

// An InitItem is one entry of an InitList.
type InitItem struct {
	Designators []Designator
	Value       Expr
}

// A Designator is .Field, [Index] or GNU's [Index ... Last].
type Designator struct {
	token.Pos
	Field       string
	Index, Last Expr
}

// A GenericCase is one association of a Generic. Type is nil for default.
type GenericCase struct {
	Type  *TypeName
	Value Expr
}

// Expressions of C++ alone.
type (
	// A Construct is Type(Args) or Type{...}. When the parser could not tell
	// that a name is a type, Type(Args) is a Call of that Name instead.
	Construct struct {
		token.Pos
		Type *TypeName
		Args []Expr
		List *InitList // set for braces
	}

	// A New is a new-expression. The bound of new T[n] is the last Derived of Type.
	New struct {
		token.Pos
		Global    bool
		Placement []Expr
		Type      *TypeName
		Init      Initializer
	}

	// A Delete is delete X or delete[] X.
	Delete struct {
		token.Pos
		Global, Array bool
		X             Expr
	}

	// A Throw is throw X. X is nil for a rethrow.
	Throw struct {
		token.Pos
		X Expr
	}

	// A Typeid is typeid(X) or typeid(Type).
	Typeid struct {
		token.Pos
		X    Expr
		Type *TypeName
	}

	// A Noexcept is noexcept(X).
	Noexcept struct {
		token.Pos
		X Expr
	}

	// A Lambda is a lambda expression.
	Lambda struct {
		token.Pos
		Default        token.Kind // Amp, Assign, or EOF for no default capture
		Captures       []Capture
		TemplateParams []*TemplateParam
		Func           *Func // never nil; Trailing is the declared result type
		Mutable        bool
		Body           *Block
	}

	// A PackExpansion is X... in an argument or initializer list.
	PackExpansion struct {
		token.Pos
		X Expr
	}

	// A SizeofPack is sizeof...(Pack).
	SizeofPack struct {
		token.Pos
		Pack string
	}

	// A Fold is (Left Op ... Op Right). One side may be nil.
	Fold struct {
		token.Pos
		Op          token.Kind
		Left, Right Expr
	}
)

// A Capture is one entry of a lambda's capture list. [this] is Name "this"
// with ByRef set, and [*this] is the same without.
type Capture struct {
	token.Pos
	Name   string
	ByRef  bool
	Init   Expr // for [name = Init]
	Expand bool
}

func (*Name) expr()            {}
func (*IntLit) expr()          {}
func (*FloatLit) expr()        {}
func (*CharLit) expr()         {}
func (*StringLit) expr()       {}
func (*BoolLit) expr()         {}
func (*Nullptr) expr()         {}
func (*This) expr()            {}
func (*Paren) expr()           {}
func (*Unary) expr()           {}
func (*Postfix) expr()         {}
func (*Binary) expr()          {}
func (*Assign) expr()          {}
func (*Cond) expr()            {}
func (*Call) expr()            {}
func (*Index) expr()           {}
func (*Member) expr()          {}
func (*Cast) expr()            {}
func (*CompoundLit) expr()     {}
func (*InitList) expr()        {}
func (*Sizeof) expr()          {}
func (*Alignof) expr()         {}
func (*Generic) expr()         {}
func (*StmtExpr) expr()        {}
func (*LabelAddr) expr()       {}
func (*Offsetof) expr()        {}
func (*VaArg) expr()           {}
func (*TypesCompatible) expr() {}
func (*Construct) expr()       {}
func (*New) expr()             {}
func (*Delete) expr()          {}
func (*Throw) expr()           {}
func (*Typeid) expr()          {}
func (*Noexcept) expr()        {}
func (*Lambda) expr()          {}
func (*PackExpansion) expr()   {}
func (*SizeofPack) expr()      {}
func (*Fold) expr()            {}
