package script

import (
	"cmp"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark lets no type define how it compares with another: v == 28 would be False, whatever v holds.
// So parse wraps the operands of the comparisons, of "in" and of "*", and the wrappers do the work.

// operandName is a name that no script can spell.
const operandName = "$operand"

func parse(filename, source string) (*syntax.File, error) {
	file, err := dialect.Parse(filename, source, 0)
	if err != nil {
		return nil, err
	}
	wrap := func(x *syntax.Expr, at syntax.Position) {
		*x = &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: operandName}, Lparen: at, Args: []syntax.Expr{*x}, Rparen: at}
	}
	// A default in a list of parameters and a named argument are BinaryExprs too, but their operator is "=".
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.BinaryExpr:
			switch n.Op {
			case syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE:
				wrap(&n.X, n.OpPos)
				wrap(&n.Y, n.OpPos)
			case syntax.IN, syntax.NOT_IN, syntax.STAR:
				wrap(&n.Y, n.OpPos)
			}
		case *syntax.AssignStmt:
			if n.Op == syntax.STAR_EQ {
				wrap(&n.RHS, n.OpPos)
			}
		}
		return true
	})
	return file, nil
}

type operand struct {
	handle
	v starlark.Value
}

func newOperand(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return operand{v: args[0]}, nil
}

func (o operand) Type() string   { return operandName }
func (o operand) String() string { return o.v.String() }

func (o operand) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	return compare(op, o.v, other.(operand).v)
}

// Binary is "left in o" or "left * o".
func (o operand) Binary(op syntax.Token, left starlark.Value, _ starlark.Side) (starlark.Value, error) {
	if op == syntax.IN {
		found, err := contains(o.v, left)
		return starlark.Bool(found), err
	}
	if err := cmp.Or(checkRepeat(left, o.v), checkRepeat(o.v, left)); err != nil {
		return nil, err
	}
	return starlark.Binary(op, left, o.v)
}

// compare lets a program's value stand for its plain one, also as an element of a list or a tuple.
func compare(op syntax.Token, x, y starlark.Value) (bool, error) {
	ofProgram := isProgramValue(x) || isProgramValue(y)
	if x == starlark.None || y == starlark.None {
		return starlark.Compare(op, x, y)
	}
	x, errX := unwrapElements(x)
	y, errY := unwrapElements(y)
	if err := cmp.Or(errX, errY); err != nil {
		return false, err
	}
	if ofProgram {
		_, xIsNumber := starlark.AsFloat(likeOther(x, starlark.MakeInt(0)))
		_, yIsNumber := starlark.AsFloat(likeOther(y, starlark.MakeInt(0)))
		if x, y = likeOther(x, y), likeOther(y, x); x.Type() != y.Type() && !(xIsNumber && yIsNumber) {
			return false, fmt.Errorf("cannot compare %s with %s; an enumerator's or a character's name is in its .text", x.Type(), y.Type())
		}
	}
	return starlark.Compare(op, x, y)
}

func contains(whole, part starlark.Value) (bool, error) {
	part, err := unwrap(part)
	if err != nil {
		return false, err
	}
	if object, ok := whole.(*programValue); ok {
		if plain, err := object.plain(); err == nil {
			whole = plain
		}
	} else if whole, err = unwrapElements(whole); err != nil {
		return false, err
	}
	found, err := starlark.Binary(syntax.IN, part, whole)
	return found == starlark.True, err
}

// unwrapElements is unwrap, for the elements of a list or a tuple too.
func unwrapElements(v starlark.Value) (_ starlark.Value, err error) {
	list, isList := v.(*starlark.List)
	elements, _ := v.(starlark.Tuple)
	if isList {
		for element := range list.Elements() {
			if isProgramValue(element) {
				elements = slices.Collect(list.Elements())
				break
			}
		}
	}
	if !slices.ContainsFunc(elements, isProgramValue) {
		return unwrap(v)
	}
	plain := make(starlark.Tuple, len(elements))
	for i, element := range elements {
		if plain[i], err = unwrap(element); err != nil {
			return nil, err
		}
	}
	if isList {
		return starlark.NewList(plain), nil
	}
	return plain, nil
}

func isProgramValue(v starlark.Value) bool {
	_, ok := v.(*programValue)
	return ok
}

// unwrap lets a program's value stand for its plain one.
func unwrap(v starlark.Value) (starlark.Value, error) {
	if object, ok := v.(*programValue); ok {
		return object.plain()
	}
	return v, nil
}

// likeOther makes a boolean 0 or 1 beside an integer, which is how C's comparisons come out.
func likeOther(v, other starlark.Value) starlark.Value {
	if truth, isBool := v.(starlark.Bool); isBool && other.Type() == "int" {
		if truth {
			return starlark.MakeInt(1)
		}
		return starlark.MakeInt(0)
	}
	return v
}
