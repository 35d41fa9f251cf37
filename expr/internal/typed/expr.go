// Package typed declares the typed tree, which the checker makes from C and
// C++ and which is lowered to IR.
//
// The tree is much smaller than either language. Names are resolved, every
// conversion is a node, operators are machine operations, and members are
// offsets. References are stored and passed as pointers. Virtual calls,
// constructors, lambdas and containers are all spelled out in these few nodes.
//
// Lowering never changes a tree, so one may be lowered into many modules.
package typed

import (
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A Category says whether an expression computes a value or designates an object.
type Category uint8

// The value categories. A prvalue of a type that is not scalar initializes
// whatever object its context supplies.
const (
	PRValue Category = iota
	LValue
	XValue
)

// An Expr is an expression.
type Expr interface {
	Type() types.Type
	Category() Category
	Header() *Info
}

// Info is what every expression has.
type Info struct {
	T   types.Type
	Cat Category
	Pos token.Pos // zero if the expression was not written
}

// Type returns the expression's type.
func (i *Info) Type() types.Type { return i.T }

// Category returns the expression's value category.
func (i *Info) Category() Category { return i.Cat }

// Header returns i.
func (i *Info) Header() *Info { return i }

// Expressions that designate objects and functions.
type (
	// A VarRef is the storage of a variable.
	VarRef struct {
		Info
		Var *Var
	}

	// A FuncRef is a function.
	FuncRef struct {
		Info
		Func *Func
	}

	// A String is a string literal. Bytes includes the terminator.
	String struct {
		Info
		Bytes string
	}

	// A Deref is the object that the pointer X points to.
	Deref struct {
		Info
		X Expr
	}

	// A Field is the object at a fixed distance from X: a member, a base or
	// derived class, or X itself seen with another type or category.
	Field struct {
		Info
		X                  Expr
		Offset             int64
		BitOffset, BitSize int64 // as in types.Field
	}

	// A Temp is the local Var, which it first initializes. If Destroy is set,
	// that runs at the end of the full-expression.
	Temp struct {
		Info
		Var           *Var
		Init, Destroy Expr
	}

	// An Assign stores the prvalue Y in X, and is X.
	Assign struct {
		Info
		X, Y Expr
	}

	// An Update loads the scalar X, binds Old to that, and stores New, all at
	// once if X is atomic. It is X or, if it is a prvalue, the old value.
	Update struct {
		Info
		X   Expr
		Old *Bound
		New Expr
	}
)

// Expressions that compute values.
type (
	// A Const is a scalar constant, zero-extended from its machine type.
	Const struct {
		Info
		Bits ir.Bits
	}

	// A Load is the value of the object X.
	Load struct {
		Info
		X Expr
	}

	// An AddrOf is the address of X.
	AddrOf struct {
		Info
		X Expr
	}

	// A Convert is the scalar X in another scalar type, or anything discarded as void.
	// Conversions to bool are comparisons instead.
	Convert struct {
		Info
		X Expr
	}

	// An Op applies an IR operation to scalars.
	Op struct {
		Info
		Op    ir.Op
		Args  []Expr
		Flags ir.Flags

		RMW         ir.Op   // for OpAtomicRMW
		Probability float64 // for OpExpect
	}

	// A Compare is 1 if the relation holds between two scalars of one machine type, else 0.
	Compare struct {
		Info
		Cond ir.Cond
		X, Y Expr
	}

	// A Logical is X && Y or X || Y, whose operands are integers.
	Logical struct {
		Info
		And  bool
		X, Y Expr
	}

	// A Call calls the pointer Func. Args match the parameters exactly, and
	// include the object of a method. An argument that is not a prvalue is a
	// class object that the ABI passes in place.
	Call struct {
		Info
		Func     Expr
		Args     []Expr
		Variadic bool
		Fixed    int // how many of Args are declared, if Variadic
	}

	// A VaArg is the next argument from the va_list that List points to.
	VaArg struct {
		Info
		List Expr
	}

	// An Aggregate initializes parts of an object, in order.
	Aggregate struct {
		Info
		Zero  bool // the whole is cleared first
		Parts []Part
	}

	// A Construct initializes an object by running Body, with Self bound to the object.
	Construct struct {
		Info
		Self *Bound
		Body Expr
	}

	// An Init initializes the object X with the prvalue Value. It is void.
	Init struct {
		Info
		X, Value Expr
	}

	// A Fail abandons the evaluation; see ir.Builder.Fail. It is void.
	Fail struct {
		Info
		Message string
		Args    []Expr
	}
)

// A Part is one initializer of an Aggregate.
type Part struct {
	Offset             int64
	BitOffset, BitSize int64
	Value              Expr
}

// Expressions of any category.
type (
	// A Cond evaluates one arm, as the integer If is or is not zero.
	// A void arm of a Cond that is not void never completes.
	Cond struct {
		Info
		If, Then, Else Expr
	}

	// A Seq evaluates First for its effects, and is Then.
	Seq struct {
		Info
		First, Then Expr
	}

	// A Let evaluates Value, an object or a scalar, once. It is Body, in which Name stands for Value.
	Let struct {
		Info
		Name        *Bound
		Value, Body Expr
	}

	// A Bound stands for something that an enclosing node has evaluated.
	Bound struct {
		Info
		Of Expr // what it stands for, if that is an expression; lowering has no use for it
	}

	// A StmtExpr runs Stmts and is Result, which is within their scope, or void if that is nil.
	StmtExpr struct {
		Info
		Stmts  []Stmt
		Result Expr
	}
)
