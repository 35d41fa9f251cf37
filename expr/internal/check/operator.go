package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

func isClass(x typed.Expr) bool { return recordOf(x.Type()) != nil }

// overloaded applies an operator that a class or enumeration overloads. It returns nil to leave it to the built-in one.
func (c *Checker) overloaded(operator string, operands ...typed.Expr) typed.Expr {
	if !c.cxx {
		return nil
	}
	classes := slices.ContainsFunc(operands, isClass)
	if !classes {
		if !slices.ContainsFunc(operands, func(x typed.Expr) bool { return isEnum(x.Type()) }) {
			return nil
		}
	} else if result := c.libraryOperator(operator, operands); result != nil {
		return result
	}
	result, all := c.applyOperator(operator, operands)
	// Between values of one enumeration, the built-in comparison beats a rewritten one.
	if result == nil && len(operands) == 2 && (classes || !types.Identical(types.Unqualified(operands[0].Type()), types.Unqualified(operands[1].Type()))) {
		result = c.rewritten(comparisonNamed(operator), operands[0], operands[1])
	}
	if result == nil && len(all) > 0 && (operator == "()" || operator == "[]") && c.builtinOperand(operands[0]) == operands[0] {
		c.chosen(nil, all, "operator"+operator, operands[0], operands[1:])
	}
	return result
}

func comparisonNamed(operator string) token.Kind {
	for k := token.Eq; k <= token.GreaterEq; k++ {
		if k.String() == operator {
			return k
		}
	}
	return token.EOF
}

// applyOperator calls the best operator function, or returns nil and those that did not suit.
func (c *Checker) applyOperator(operator string, operands []typed.Expr) (typed.Expr, []*function) {
	name := &syntax.Name{Ident: "operator" + operator}
	var all []*function
	var viable []candidate
	if r := recordOf(operands[0].Type()); r != nil {
		if set, ok := c.lookupMember(r, name.Ident, wantAny).(*overloads); ok {
			all = set.funcs
			funcs := c.instantiated(&overloadSet{name: name, funcs: all}, operands[1:])
			viable = c.viable(funcs, operands[0], operands[1:], allowUser)
		}
	}
	if !slices.Contains([]string{"=", "[]", "()", "->"}, operator) {
		viable = append(viable, c.freeOperators(name, mergeOverloads(c.nonMembers(name.Ident), c.associated(name.Ident, operands)), operands)...)
		if len(viable) == 0 && (operator != "&" || len(operands) == 2) && operator != "," {
			viable = c.freeOperators(name, c.unusedAssociated(name.Ident, operands), operands)
			if set, ok := c.unusedMember(recordOf(operands[0].Type()), name.Ident, 0).(*overloads); ok && all == nil {
				viable = append(viable, c.viable(set.funcs, operands[0], operands[1:], allowUser)...)
			}
		}
	}
	if len(viable) == 0 {
		return nil, all
	}
	f := c.chosen(c.best(viable), nil, name.Ident, nil, operands)
	if f.class != nil {
		return c.callFunction(f, operands[0], operands[1:], true), nil
	}
	return c.callFunction(f, nil, operands, false), nil
}

// freeOperators returns those of the functions e that suit the operands.
func (c *Checker) freeOperators(name *syntax.Name, e entity, operands []typed.Expr) []candidate {
	set, ok := e.(*overloads)
	if !ok {
		return nil
	}
	viable := c.viable(c.instantiated(&overloadSet{name: name, funcs: set.funcs}, operands), nil, operands, allowUser)
	// With no class among the operands, one must suit as it is.
	return slices.DeleteFunc(viable, func(k candidate) bool {
		for i, x := range operands {
			if isClass(x) || isEnum(x.Type()) && k.conversions[i].rank == exact {
				return false
			}
		}
		return true
	})
}

// nonMembers finds the functions of a name that are in scope, but for those of classes.
func (c *Checker) nonMembers(name string) entity {
	s := c.scope
	for s != nil {
		if s.kind == inFrame {
			s = c.currentFrame().outer
		}
		if s.kind != inClass {
			if set, ok := c.lookupAt(s, name, wantAny).(*overloads); ok && set.funcs[0].class == nil {
				return set
			}
		}
		s = s.parent
	}
	return nil
}

// builtinOperand converts a class object for a built-in operator, if it has one way to become a scalar.
func (c *Checker) builtinOperand(x typed.Expr) typed.Expr {
	if !c.cxx || !isClass(x) {
		return x
	}
	if value := c.libraryConversion(x, false); value != nil {
		return value
	}
	funcs := slices.DeleteFunc(c.conversionFunctions(recordOf(x.Type()), 0), func(f *function) bool {
		return f.explicit || recordOf(types.NonReference(f.typ.Result)) != nil
	})
	if best := c.best(c.viable(funcs, x, nil, standardOnly)); len(best) == 1 {
		return c.callFunction(best[0].function, x, nil, true)
	}
	return x
}
