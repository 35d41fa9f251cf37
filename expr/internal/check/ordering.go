package check

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// This file has C++20's comparisons: <=>, its result types, and defaulted operators.
//
// Both libraries keep -1, 0 or 1 in an ordering's one byte, and another value for unordered.

// orderings are the result types of <=>, from the strongest to the weakest.
var orderings = []string{"strong_ordering", "weak_ordering", "partial_ordering"}

const strongOrdering, partialOrdering = 0, 2

// strengthOf returns the index of t among the orderings, or -1.
func strengthOf(t types.Type) int {
	return slices.IndexFunc(orderings, func(name string) bool { return isStd(t, name) })
}

// ownOrdering stands in for a type that the program does not have.
func ownOrdering(name string) *types.Record {
	r := &types.Record{Tag: types.Class, Name: name, Scope: "std", Language: types.LangCXX}
	r.Define(&types.Body{Size: 1, Align: 1, Fields: []types.Field{{Name: "_M_value", Type: types.SChar}}})
	return r
}

func (c *Checker) orderingType(strength int) types.Type {
	if t, ok := c.inProgram("std", orderings[strength], wantScope).(*types.Record); ok && t.Body() != nil {
		return t
	}
	return ownOrdering(orderings[strength])
}

// unorderedSign is what the library of the ordering t keeps for values that have no order.
func unorderedSign(t types.Type) int64 {
	if recordOf(t).Scope != "std" {
		return -127
	}
	return 2
}

// orderingConstant returns a static member of an ordering, or nil.
func orderingConstant(r *types.Record, name string) entity {
	sign, ok := map[string]int64{"less": -1, "equal": 0, "equivalent": 0, "greater": 1, "unordered": unorderedSign(r)}[name]
	if !ok {
		return nil
	}
	return &alias{x: holding(r, integer(types.SChar, sign))}
}

func (c *Checker) signOf(ordering typed.Expr) typed.Expr {
	return c.load(at(c.materialize(ordering), 0, types.SChar, typed.XValue))
}

// compareOrderings expands the comparison of an ordering with 0 or with another.
func (c *Checker) compareOrderings(operator string, x, y typed.Expr) typed.Expr {
	relation := comparisonNamed(operator)
	switch left, right := strengthOf(x.Type()) >= 0, strengthOf(y.Type()) >= 0; {
	case left && right && isEquality(relation):
		return c.relate(relation, c.signOf(x), c.signOf(y))
	case right && isZero(x) && relation != token.EOF:
		return c.compareOrderings(cmp.Or(mirrored[relation], relation).String(), y, x)
	case !left || !isZero(y) || relation == token.EOF:
		return nil
	case isEquality(relation):
		return c.relate(relation, c.signOf(x), zero(types.SChar))
	}
	return cast(c.quote("int sign = own; -1 <= sign && sign <= 1 && sign "+operator+" 0", operandsOf{"own": c.signOf(x)}), types.Bool)
}

// threeWay is <=> where no function overloads it: of scalars, or of the library's types, which have <.
func (c *Checker) threeWay(x, y typed.Expr) typed.Expr {
	var l lets
	strength := strongOrdering
	operands := []typed.Expr{x, y}
	for i, operand := range operands {
		switch t := operand.Type(); {
		case !isClass(operand):
			operands[i] = c.share(&l, c.rvalue(operand))
		case c.modelOf(t) == nil && !isStd(t, "pair"):
			c.errorf("invalid operands to binary '<=>' ('%s' and '%s')", x.Type(), y.Type())
		default:
			operands[i] = c.shareObject(&l, operand)
		}
		if c.holdsFloat(operand.Type()) {
			strength = partialOrdering
		}
	}
	t := c.orderingType(strength)
	when := func(relation token.Kind, sign int64, otherwise typed.Expr) typed.Expr {
		return choose(c.condition(c.binary(relation, operands[0], operands[1])), integer(types.SChar, sign), otherwise)
	}
	tied := zero(types.SChar)
	if strength == partialOrdering {
		tied = when(token.Eq, 0, integer(types.SChar, unorderedSign(t)))
	}
	return l.in(holding(t, when(token.Less, -1, when(token.Greater, 1, tied))))
}

// holdsFloat reports whether t is a floating type, or one of the library's that has such elements.
func (c *Checker) holdsFloat(t types.Type) bool {
	if r := recordOf(t); r != nil {
		return slices.ContainsFunc(argsOf(r), func(a templateArg) bool { return isFloat(a.typ) })
	}
	return isFloat(t)
}

// isDefaultedComparison reports whether f is a method == or <=> that the compiler would write.
func isDefaultedComparison(f *function) bool {
	defaulted := f.def != nil && f.def.Defaulted || f.method != nil && (f.method.Defaulted || f.method.Artificial)
	return defaulted && f.hasThis() && (f.name == "operator==" || f.name == "operator<=>") && len(f.typ.Params) == 1
}

// defaultedComparison compares two objects of f's class part by part.
func (c *Checker) defaultedComparison(f *function, x, y typed.Expr) typed.Expr {
	defer c.ascend(c.descend(heavy))
	var l lets
	x = c.shareObject(&l, x)
	y = c.shareObject(&l, c.asObjectOf(f.class, y))
	left, right := c.comparedParts(c.toBase(x, f.class)), c.comparedParts(y)
	if f.name == "operator==" {
		var equal typed.Expr = truth(types.Bool, true)
		for i := range left {
			equal = logical(types.Bool, true, equal, c.condition(c.binary(token.Eq, left[i], right[i])))
		}
		return l.in(equal)
	}
	strength, sign := max(strengthOf(f.typ.Result), strongOrdering), zero(types.SChar)
	for i := range slices.Backward(left) {
		order := c.binary(token.Spaceship, left[i], right[i])
		if strengthOf(order.Type()) < 0 {
			c.errorf("'<=>' of '%s' gives no ordering", left[i].Type())
		}
		var inner lets
		own := inner.bind(c.signOf(order))
		strength, sign = max(strength, strengthOf(order.Type())), inner.in(choose(own, own, sign))
	}
	return l.in(holding(c.orderingType(strength), sign))
}

func (c *Checker) asObjectOf(class *types.Record, x typed.Expr) typed.Expr {
	t := referenceTo(types.Qualify(class, types.Const), false)
	return referent(c.convert(x, t), t)
}

// comparedParts designates the bases and members of an object, with its arrays taken apart.
func (c *Checker) comparedParts(x typed.Expr) (parts []typed.Expr) {
	var add func(part typed.Expr)
	add = func(part typed.Expr) {
		if !isArray(part.Type()) {
			parts = append(parts, part)
			return
		}
		for _, element := range c.decompose(part) {
			add(element)
		}
	}
	for _, p := range c.partsOf(recordOf(x.Type())) {
		add(p.of(x))
	}
	return parts
}

// rewritten makes a comparison from == or <=>, or returns nil.
func (c *Checker) rewritten(operator token.Kind, x, y typed.Expr) typed.Expr {
	if !isComparison(operator) {
		return nil
	}
	if !isEquality(operator) {
		if order, _ := c.applyOperator("<=>", []typed.Expr{x, y}); order != nil {
			return c.binary(operator, order, zero(types.Int))
		}
		if order, _ := c.applyOperator("<=>", []typed.Expr{y, x}); order != nil {
			return c.binary(operator, zero(types.Int), order)
		}
		return nil
	}
	equal, _ := c.applyOperator("==", []typed.Expr{x, y})
	if equal == nil {
		equal, _ = c.applyOperator("==", []typed.Expr{y, x})
	}
	if r := recordOf(x.Type()); equal == nil && r != nil && c.defaultsThreeWay(r) {
		equal = c.defaultedComparison(&function{name: "operator==", class: r}, x, y) // which a defaulted <=> implies
	}
	if equal != nil && operator == token.NotEq {
		return not(types.Bool, c.condition(equal))
	}
	return equal
}

func (c *Checker) defaultsThreeWay(r *types.Record) bool {
	funcs := c.methodsNamed(r, "operator<=>")
	if set, ok := c.unusedMember(r, "operator<=>", 0).(*overloads); ok && funcs == nil {
		funcs = set.funcs // clang leaves out an unused method whose result is deduced
	}
	return slices.ContainsFunc(funcs, func(f *function) bool { return f.class == r && isDefaultedComparison(f) })
}
