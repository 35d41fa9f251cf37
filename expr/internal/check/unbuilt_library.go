package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

func (c *Checker) unbuilt(construct string) typed.Expr {
	c.unsupported(construct)
	return nil
}

// libraryMethod expands a call of a method of a modelled type, or returns nil to leave it to the program's own.
// The name may be an operator's. The object may be a prvalue.
func (c *Checker) libraryMethod(object typed.Expr, name string, args []typed.Expr) typed.Expr {
	return nil
}

// libraryOperator is the same for an operator, spelled as "[]", "==" or "->", with any operand of a modelled type.
func (c *Checker) libraryOperator(operator string, operands []typed.Expr) typed.Expr { return nil }

// libraryConstructor returns how to make a modelled type from arguments, as a std::string from a literal, or nil.
// It is asked before the program's constructors, also during overload resolution, so only the result may fail.
func (c *Checker) libraryConstructor(t types.Type, args []typed.Expr) func() typed.Expr { return nil }

// libraryConversion converts an object of a modelled type to a scalar, as a smart pointer to bool, or returns nil.
func (c *Checker) libraryConversion(x typed.Expr, explicit bool) typed.Expr { return nil }

// libraryDestructor returns the code that destroys an object of a modelled type, or nil to leave it to the program.
func (c *Checker) libraryDestructor(object typed.Expr) typed.Expr { return nil }

// A libraryTemplate is a function template of the C++ library, such as std::get, whose calls the checker expands.
type libraryTemplate func(c *Checker, explicit []templateArg, args []typed.Expr) typed.Expr

// inLibrary finds a name of namespace std that the program does not have.
func (c *Checker) inLibrary(name string, w want) entity { return nil }

func (c *Checker) rangeFor(s *syntax.RangeFor) { c.unbuilt("range-for") }
func (c *Checker) structuredBinding(t types.Type, item *syntax.Item, args []typed.Expr) {
	c.unbuilt("a structured binding")
}
func (c *Checker) newExpr(x *syntax.New) typed.Expr       { return c.unbuilt("new") }
func (c *Checker) deleteExpr(x *syntax.Delete) typed.Expr { return c.unbuilt("delete") }
func (c *Checker) throw(x *syntax.Throw) typed.Expr       { return c.unbuilt("throw") }
func isThrow(x typed.Expr) bool                           { return false }
func (c *Checker) tryStmt(s *syntax.Try)                  { c.unbuilt("try") }
func (c *Checker) typeid(x *syntax.Typeid) typed.Expr     { return c.unbuilt("typeid") }
func (c *Checker) dynamicCast(x typed.Expr, t types.Type) typed.Expr {
	return c.unbuilt("dynamic_cast")
}

// typeInfo returns the std::type_info object of a type.
func (c *Checker) typeInfo(t types.Type) *typed.Var { c.unbuilt("RTTI"); return nil }

// compileFromSource compiles a function of the program that has no code.
func (c *Checker) compileFromSource(f *function, code *typed.Func) {
	c.errorf("'%s' has no code in the program", f)
}
