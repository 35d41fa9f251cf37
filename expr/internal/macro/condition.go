package macro

import (
	"cmp"
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
)

// isQuery reports whether name is an operator of #if that takes a parenthesized operand.
func isQuery(name string) bool {
	switch name {
	case "__has_include", "__has_include_next", "__has_attribute", "__has_builtin", "__has_c_attribute", "__has_cpp_attribute":
		return true
	}
	return false
}

func (e *expander) isDefined(name string) bool { return e.lookup(name) != nil || isQuery(name) }

// evaluate returns the truth of the condition of an #if.
func (e *expander) evaluate(pos token.Pos, tokens []token.Token) bool {
	e.unread(token.Token{Pos: pos})
	e.unread(tokens...)
	c := condition{expander: e, tok: e.next()}
	v := c.conditional(true)
	if c.tok.Kind != token.EOF {
		fail(c.tok.Pos, "unexpected '%.40s' in #if", c.tok.Text)
	}
	return v.bits != 0
}

// A condition is the expression of an #if, evaluated as it is parsed. Each
// method takes whether its value will be used, since only then may it fail.
type condition struct {
	*expander
	tok     token.Token
	nesting int
}

// A number is an intmax_t or a uintmax_t.
type number struct {
	bits     uint64
	unsigned bool
}

func truth(b bool) number {
	if b {
		return number{bits: 1}
	}
	return number{}
}

func (c *condition) take() token.Token {
	t := c.tok
	if t.Kind == token.EOF {
		fail(t.Pos, "the condition ends too soon")
	}
	c.tok = c.next()
	return t
}

func (c *condition) expect(k token.Kind) {
	if t := c.take(); t.Kind != k {
		fail(t.Pos, "expected '%s' in #if", k)
	}
}

func (c *condition) enter() {
	if c.nesting++; c.nesting > 2*maxNesting { // a parenthesis enters twice
		fail(c.tok.Pos, "the condition is nested too deeply (the limit is %d levels)", maxNesting)
	}
}

func (c *condition) conditional(used bool) number {
	c.enter()
	defer func() { c.nesting-- }()
	v := c.binary(1, used)
	if c.tok.Kind != token.Question {
		return v
	}
	c.take()
	then := c.conditional(used && v.bits != 0)
	c.expect(token.Colon)
	other := c.conditional(used && v.bits == 0)
	if v.bits == 0 {
		then, other = other, then
	}
	return number{then.bits, then.unsigned || other.unsigned}
}

func (c *condition) binary(precedence int, used bool) number {
	x := c.unary(used)
	for c.tok.Kind.Precedence() >= precedence {
		op := c.take()
		settled := op.Kind == token.AndAnd && x.bits == 0 || op.Kind == token.OrOr && x.bits != 0
		y := c.binary(op.Kind.Precedence()+1, used && !settled)
		if (op.Kind == token.Slash || op.Kind == token.Percent) && y.bits == 0 {
			if used {
				fail(op.Pos, "division by zero in #if")
			}
			y.bits = 1
		}
		x = apply(op, x, y)
	}
	return x
}

func apply(op token.Token, x, y number) number {
	a, b, unsigned := x.bits, y.bits, x.unsigned || y.unsigned
	order := cmp.Compare(int64(a), int64(b))
	if unsigned {
		order = cmp.Compare(a, b)
	}
	switch op.Kind {
	case token.OrOr:
		return truth(a != 0 || b != 0)
	case token.AndAnd:
		return truth(a != 0 && b != 0)
	case token.Eq:
		return truth(order == 0)
	case token.NotEq:
		return truth(order != 0)
	case token.Less:
		return truth(order < 0)
	case token.Greater:
		return truth(order > 0)
	case token.LessEq:
		return truth(order <= 0)
	case token.GreaterEq:
		return truth(order >= 0)
	case token.Shl:
		return number{a << b, x.unsigned}
	case token.Shr:
		if x.unsigned {
			return number{a >> b, true}
		}
		return number{bits: uint64(int64(a) >> b)}
	case token.Pipe:
		a |= b
	case token.Caret:
		a ^= b
	case token.Amp:
		a &= b
	case token.Plus:
		a += b
	case token.Minus:
		a -= b
	case token.Star:
		a *= b
	case token.Slash, token.Percent:
		quotient := uint64(int64(a) / int64(b))
		if unsigned {
			quotient = a / b
		}
		if op.Kind == token.Slash {
			return number{quotient, unsigned}
		}
		a -= quotient * b
	default:
		fail(op.Pos, "'%s' cannot be used in #if", op.Text)
	}
	return number{a, unsigned}
}

func (c *condition) unary(used bool) number {
	c.enter()
	defer func() { c.nesting-- }()
	if c.tok.Text == "defined" || isQuery(c.tok.Text) {
		v := c.query(c.tok)
		c.tok = c.next()
		return truth(v)
	}
	switch t := c.take(); t.Kind {
	case token.LParen:
		v := c.conditional(used)
		c.expect(token.RParen)
		return v
	case token.Plus:
		return c.unary(used)
	case token.Minus:
		v := c.unary(used)
		return number{-v.bits, v.unsigned}
	case token.Tilde:
		v := c.unary(used)
		return number{^v.bits, v.unsigned}
	case token.Not:
		return truth(c.unary(used).bits == 0)
	case token.Ident:
		return truth(t.Text == "true" && c.dialect == token.CXX)
	default:
		return c.literal(t)
	}
}

func (c *condition) literal(t token.Token) number {
	switch {
	case t.Kind == token.Number && !token.IsFloat(t.Text):
		value, suffix, err := token.ParseInt(t.Text)
		if err != nil {
			fail(t.Pos, "%v", err)
		}
		return number{value, int64(value) < 0 || strings.ContainsAny(suffix, "uU")}
	case t.Kind == token.Char:
		size := 4
		if t.Text[0] == '\'' {
			size = 1
		}
		value, multi, err := token.ParseChar(t.Text, size)
		if err != nil {
			fail(t.Pos, "%v", err)
		}
		if size == 1 && !multi && (c.cpu == nil || c.cpu.CharSigned) {
			return number{bits: uint64(int8(value))}
		}
		return number{bits: uint64(int32(value))}
	}
	fail(t.Pos, "unexpected '%.40s' in #if", t.Text)
	return number{}
}

// query answers defined or a __has_ operator, whose operand is not expanded.
func (c *condition) query(operator token.Token) bool {
	var operand []token.Token
	t := c.raw()
	if t.Kind == token.LParen {
		for t = c.raw(); t.Kind != token.RParen && t.Kind != token.EOF; t = c.raw() {
			operand = append(operand, t)
		}
	} else {
		operand = append(operand, t)
	}
	if t.Kind == token.EOF || len(operand) == 0 {
		fail(operator.Pos, "%s needs an operand", operator.Text)
	}
	switch operator.Text {
	case "defined":
		return c.isDefined(operand[0].Text)
	case "__has_include", "__has_include_next":
		name, quoted := c.headerName(operator.Pos, operand)
		h, _ := c.find(name, quoted, operator.Text == "__has_include_next")
		return h != nil
	case "__has_attribute":
		switch strings.Trim(operand[0].Text, "_") {
		case "aligned", "packed", "noreturn", "noinline", "const", "pure", "unused":
			return true
		}
	}
	return false // so that a header takes its portable path
}
