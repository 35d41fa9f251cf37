package typed

import (
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A Stmt is a statement. Each expression in one is a full-expression.
type Stmt interface{ stmt() }

// Statements.
type (
	// A Block is a scope: the Defers among its statements run when it ends.
	Block struct{ Stmts []Stmt }

	// An Eval evaluates X for its effects.
	Eval struct{ X Expr }

	// A Defer evaluates X when its block is left.
	Defer struct {
		X        Expr
		OnUnwind bool // by an exception too
		OnlyThen bool // and in no other way
	}

	// An If branches on the integer Cond. Else may be nil.
	If struct {
		Cond       Expr
		Then, Else Stmt
	}

	// A Loop repeats Body while Cond holds. Cond and Post may be nil.
	Loop struct {
		Cond, Post      Expr
		Body            Stmt
		BodyFirst       bool
		Break, Continue *Label
	}

	// A Switch jumps to the label of the case that holds X, else to Default,
	// which may be Break.
	Switch struct {
		X              Expr
		Cases          []Case
		Default, Break *Label
		Body           Stmt
	}

	// A Label is a place to jump to.
	Label struct{ Name string }

	// A Goto runs the Defers that it leaves, and jumps.
	Goto struct {
		To     *Label
		Leaves []*Defer
	}

	// A Return evaluates X, if any, runs the Defers that it leaves, and returns.
	Return struct {
		X      Expr
		Leaves []*Defer
	}

	// A Try runs Body, and the first handler that matches an exception from it.
	// It stores the unwinder's exception object in the local Exception first.
	Try struct {
		Body      Stmt
		Exception *Var
		Handlers  []Handler
	}
)

// A Case is the values from Low to High of a Switch.
type Case struct {
	Low, High ir.Bits
	To        *Label
}

// A Handler is a catch clause. TypeInfo is nil for one that catches everything.
type Handler struct {
	TypeInfo *Var
	Body     Stmt
}

func (*Block) stmt()  {}
func (*Eval) stmt()   {}
func (*Defer) stmt()  {}
func (*If) stmt()     {}
func (*Loop) stmt()   {}
func (*Switch) stmt() {}
func (*Label) stmt()  {}
func (*Goto) stmt()   {}
func (*Return) stmt() {}
func (*Try) stmt()    {}

// A Global is the identity of a function or of a variable with static storage.
type Global struct {
	// Symbol is the name in the module. That of a Private one is only a hint.
	Symbol  string
	Linkage ir.Linkage
}

// A Var is a variable. A local one needs no declaration: it lives as long as its function runs.
type Var struct {
	Global
	Type   types.Type
	Align  int64 // if more than that of Type
	Static bool
	Init   Expr // a static definition's; it satisfies IsStatic, or is nil for zero

	ReadOnly bool // it keeps the value of Init for good
}

// A Func is a function. One that is not External has a body.
type Func struct {
	Global
	Attrs    ir.Attrs
	Params   []*Var
	Result   types.Type
	Variadic bool
	Body     *Block
}
