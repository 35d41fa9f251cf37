package syntax

import "github.com/dbg/dbg/expr/internal/token"

// A Stmt is a statement. Every Decl is one too.
type Stmt interface {
	Node
	stmt()
}

// Statements. In C++ a condition may be a declaration: then CondDecl declares
// one variable and Cond is the Name of that variable.
type (
	// A Block is {...}, or the whole text of an expression command.
	Block struct {
		token.Pos
		Stmts []Stmt
	}

	// An ExprStmt is an expression and its semicolon.
	ExprStmt struct {
		token.Pos
		X Expr
	}

	// An Empty is a lone semicolon.
	Empty struct{ token.Pos }

	// An If is an if statement.
	If struct {
		token.Pos
		Constexpr  bool
		Init       Stmt
		CondDecl   *Declaration
		Cond       Expr
		Then, Else Stmt
	}

	// A While is a while loop.
	While struct {
		token.Pos
		CondDecl *Declaration
		Cond     Expr
		Body     Stmt
	}

	// A DoWhile is a do loop.
	DoWhile struct {
		token.Pos
		Body Stmt
		Cond Expr
	}

	// A For is a for loop. Any of its first four parts may be nil.
	For struct {
		token.Pos
		Init       Stmt
		CondDecl   *Declaration
		Cond, Post Expr
		Body       Stmt
	}

	// A RangeFor is for (Init; Var : Range). Var has one declarator and no initializer.
	RangeFor struct {
		token.Pos
		Init  Stmt
		Var   *Declaration
		Range Expr
		Body  Stmt
	}

	// A Switch is a switch statement.
	Switch struct {
		token.Pos
		Init     Stmt
		CondDecl *Declaration
		Cond     Expr
		Body     Stmt
	}

	// A Case is case Value:, GNU's case Value ... Last:, or default: if Value is nil.
	Case struct {
		token.Pos
		Value, Last Expr
		Body        Stmt
	}

	// A Labeled is Label: Body.
	Labeled struct {
		token.Pos
		Label string
		Body  Stmt
	}

	// A Goto is goto Label, or GNU's goto *Target.
	// The parser gives labels declared with __label__ names of their own.
	Goto struct {
		token.Pos
		Label  string
		Target Expr
	}

	// A Break is a break statement.
	Break struct{ token.Pos }

	// A Continue is a continue statement.
	Continue struct{ token.Pos }

	// A Return is a return statement. X may be nil or, in C++, an InitList.
	Return struct {
		token.Pos
		X Expr
	}

	// An Asm is inline assembly, as a statement or at the top level.
	// It is parsed so that a header may hold it in a function that is never used.
	Asm struct {
		token.Pos
		Barrier bool // it has no instructions and no outputs
	}

	// A Try is a try block and its handlers.
	Try struct {
		token.Pos
		Body     *Block
		Handlers []*Handler
	}
)

// A Handler is a catch clause. Param is nil for catch (...).
type Handler struct {
	token.Pos
	Param *Param
	Body  *Block
}

func (*Block) stmt()    {}
func (*ExprStmt) stmt() {}
func (*Empty) stmt()    {}
func (*If) stmt()       {}
func (*While) stmt()    {}
func (*DoWhile) stmt()  {}
func (*For) stmt()      {}
func (*RangeFor) stmt() {}
func (*Switch) stmt()   {}
func (*Case) stmt()     {}
func (*Labeled) stmt()  {}
func (*Goto) stmt()     {}
func (*Break) stmt()    {}
func (*Continue) stmt() {}
func (*Return) stmt()   {}
func (*Asm) stmt()      {}
func (*Try) stmt()      {}
