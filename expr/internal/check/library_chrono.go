package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// durationOf returns t if it is a duration, the duration of a time point, or else nil.
func durationOf(t types.Type) types.Type {
	r := recordOf(t)
	switch {
	case r == nil || !strings.HasPrefix(r.Scope, "std::") || !strings.HasSuffix(r.Scope, "::chrono") || r.Body() == nil || len(r.Body().Fields) != 1:
	case r.TemplateName() == "duration":
		return types.Unqualified(t)
	case r.TemplateName() == "time_point":
		return durationOf(r.Body().Fields[0].Type)
	}
	return nil
}

// chronoOperator expands the comparisons, sums and differences of times that have one unit.
func (c *Checker) chronoOperator(operator string, x, y typed.Expr) typed.Expr {
	unit := durationOf(x.Type())
	if unit == nil || durationOf(y.Type()) == nil || !same(unit, durationOf(y.Type())) {
		return nil
	}
	rep := recordOf(unit).Body().Fields[0].Type
	ticks := func(x typed.Expr) typed.Expr { return c.load(at(c.materialize(x), 0, rep, typed.LValue)) }
	alike, byDuration := same(x.Type(), y.Type()), same(y.Type(), unit)
	result, kind := types.Unqualified(x.Type()), token.Minus
	switch relation := comparisonNamed(operator); {
	case !isArithmetic(rep):
		return nil
	case relation != token.EOF && alike:
		return c.binary(relation, ticks(x), ticks(y))
	case operator == "+" && byDuration:
		kind = token.Plus
	case operator == "-" && alike:
		result = unit
	case operator != "-" || !byDuration:
		return nil
	}
	return &typed.Aggregate{Info: prvalue(result), Parts: []typed.Part{{Value: c.convert(c.binary(kind, ticks(x), ticks(y)), rep)}}}
}
