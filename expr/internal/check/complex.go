package check

import (
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A complex number is an aggregate of two parts, and its arithmetic is spelled out on those.

// partType returns the type of a complex type's parts, or a real type itself.
func partType(t types.Type) types.Type {
	if z := types.As[*types.Complex](t); z != nil {
		return z.Elem
	}
	return t
}

func makeComplex(re, im typed.Expr) typed.Expr {
	elem := types.As[*types.Basic](re.Type())
	return &typed.Aggregate{Info: prvalue(&types.Complex{Elem: elem}), Parts: []typed.Part{{Value: re}, {Offset: elem.Size, Value: im}}}
}

// parts evaluates an arithmetic value, and returns its parts in type t. A real number has no imaginary one.
func (c *Checker) parts(l *lets, x typed.Expr, t types.Type) (re, im typed.Expr) {
	if !isComplex(x.Type()) {
		return l.bind(cast(x, t)), nil
	}
	if z, ok := x.(*typed.Aggregate); ok && len(z.Parts) == 2 {
		re, im = z.Parts[0].Value, z.Parts[1].Value
	} else {
		if load, ok := x.(*typed.Load); ok {
			x = load.X
		}
		x = l.bind(c.materialize(x))
		re, im = c.load(c.complexPart(x, false)), c.load(c.complexPart(x, true))
	}
	return l.bind(cast(re, t)), l.bind(cast(im, t))
}

func orZero(x typed.Expr, t types.Type) typed.Expr {
	if x == nil {
		return zero(t)
	}
	return x
}

// complexPart is GNU's __real__ or __imag__.
func (c *Checker) complexPart(x typed.Expr, imaginary bool) typed.Expr {
	z := types.As[*types.Complex](x.Type())
	switch {
	case !isArithmetic(x.Type()):
		c.errorf("a value of type '%s' has no real or imaginary part", x.Type())
	case z == nil && !imaginary:
		return x
	case isPRValue(x) || z == nil:
		var l lets
		t := types.Unqualified(partType(x.Type()))
		re, im := c.parts(&l, c.rvalue(x), t)
		if imaginary {
			return l.in(orZero(im, t))
		}
		return l.in(re)
	}
	part := at(x, 0, types.Qualify(z.Elem, cv(x.Type())), x.Category())
	if imaginary {
		part.Offset += z.Elem.Size
	}
	return part
}

func (c *Checker) convertComplex(x typed.Expr, t types.Type) typed.Expr {
	if same(x.Type(), t) {
		return x
	}
	var l lets
	re, im := c.parts(&l, x, partType(t))
	switch {
	case isComplex(t):
		return l.in(makeComplex(re, orZero(im, partType(t))))
	case isBool(t):
		return l.in(logical(t, false, re, im))
	}
	return l.in(re)
}

// negateComplex is -x or, for GNU's ~x, the conjugate.
func (c *Checker) negateComplex(x typed.Expr, conjugate bool) typed.Expr {
	var l lets
	re, im := c.parts(&l, x, partType(x.Type()))
	if !conjugate {
		re = negate(re)
	}
	return l.in(makeComplex(re, negate(im)))
}

// complexBinary returns nil for an operator that complex numbers lack.
func (c *Checker) complexBinary(operator token.Kind, x, y typed.Expr) typed.Expr {
	var l lets
	t := partType(commonType(c.promotedType(x), c.promotedType(y)))
	a, b := c.parts(&l, x, t)
	p, q := c.parts(&l, y, t)
	var re, im typed.Expr
	switch {
	case isEquality(operator):
		re, im = c.relate(operator, a, p), c.relate(operator, orZero(b, t), orZero(q, t))
		return l.in(logical(c.truthType(), operator == token.Eq, re, im))
	case operator < token.Plus || operator > token.Slash:
		return nil
	case operator <= token.Minus:
		re, im = calculate(operator, a, p), b
		switch {
		case b != nil && q != nil:
			im = calculate(operator, b, q)
		case q != nil && operator == token.Minus:
			im = negate(q)
		case q != nil:
			im = q
		}
	case q == nil:
		re, im = calculate(operator, a, p), calculate(operator, b, p)
	case operator == token.Slash:
		re, im = c.divideComplex(&l, a, orZero(b, t), p, q)
		return l.in(c.recovered(recoverQuotient, re, im, operandsOf{"a0": a, "b0": orZero(b, t), "p0": p, "q0": q}))
	case b == nil:
		re, im = times(a, p), times(a, q)
	default:
		re, im = minus(times(a, p), times(b, q)), plus(times(a, q), times(b, p))
		return l.in(c.recovered(recoverProduct, re, im, operandsOf{"a0": a, "b0": b, "p0": p, "q0": q}))
	}
	return l.in(makeComplex(re, im))
}

func plus(x, y typed.Expr) typed.Expr  { return calculate(token.Plus, x, y) }
func minus(x, y typed.Expr) typed.Expr { return calculate(token.Minus, x, y) }
func times(x, y typed.Expr) typed.Expr { return calculate(token.Star, x, y) }
func over(x, y typed.Expr) typed.Expr  { return calculate(token.Slash, x, y) }

// divideComplex computes (a+bi)/(p+qi) as gcc's run-time library does: floats by
// the textbook formula in double, and wider types by Smith's method, which avoids overflow.
func (c *Checker) divideComplex(l *lets, a, b, p, q typed.Expr) (re, im typed.Expr) {
	t := a.Type()
	if !isFloat(t) || isKind(t, types.KindFloat) {
		if isFloat(t) {
			a, b, p, q = cast(a, types.Double), cast(b, types.Double), cast(p, types.Double), cast(q, types.Double)
		}
		norm := l.bind(plus(times(p, p), times(q, q)))
		return cast(over(plus(times(a, p), times(b, q)), norm), t), cast(over(minus(times(b, p), times(a, q)), norm), t)
	}
	steep := l.bind(compare(types.Bool, ir.FLt, op(ir.OpFAbs, t, p), op(ir.OpFAbs, t, q)))
	small, large := l.bind(choose(steep, p, q)), l.bind(choose(steep, q, p))
	ratio := l.bind(over(small, large))
	scale := l.bind(plus(times(small, ratio), large))
	re = choose(steep, plus(times(a, ratio), b), plus(times(b, ratio), a))
	im = choose(steep, minus(times(b, ratio), a), minus(b, times(a, ratio)))
	return over(re, scale), over(im, scale)
}

// These recompute a result of a+bi and p+qi whose parts are both NaN, but which is infinite or zero (C11 G.5.1).
const (
	recoverProduct = `
		_Bool left = isinf(a) || isinf(b), right = isinf(p) || isinf(q);
		if (left) a = unit(a), b = unit(b);
		if (right) p = unit(p), q = unit(q);
		if (left || right || isinf(a * p) || isinf(b * q) || isinf(a * q) || isinf(b * p)) {
			a = a == a ? a : 0, b = b == b ? b : 0, p = p == p ? p : 0, q = q == q ? q : 0;
			re = inf * (a * p - b * q), im = inf * (a * q + b * p);
		}`
	recoverQuotient = `
		T scale = 1;
		if (p == 0 && q == 0 && (a == a || b == b)) re = a / p, im = b / p;
		else if ((isinf(a) || isinf(b)) && isfinite(p) && isfinite(q)) a = unit(a), b = unit(b), scale = inf;
		else if ((isinf(p) || isinf(q)) && isfinite(a) && isfinite(b)) p = unit(p), q = unit(q), scale = 0;
		if (scale != 1) re = scale * (a * p + b * q), im = scale * (b * p - a * q);`
)

// recovered makes a complex number of two parts, which recovery computes anew if neither is a number.
func (c *Checker) recovered(recovery string, re, im typed.Expr, operands operandsOf) typed.Expr {
	t := re.Type()
	if k, known := re.(*typed.Const); !isFloat(t) || known && !isZero(compare(types.Bool, ir.FEq, k, k)) {
		return makeComplex(re, im)
	}
	operands["T"], operands["re0"], operands["im0"], operands["inf"] = t, re, im, c.float(t, "inf")
	operands["isinf"], operands["isfinite"] = c.floatBuiltin("isinf"), c.floatBuiltin("isfinite")
	operands["unit"] = func(args ...typed.Expr) typed.Expr { // ±1 for an infinity, else ±0
		return c.quote(`(T)__builtin_isinf(x) * (__builtin_signbit(x) ? -1 : 1)`, operandsOf{"T": t, "x": args[0]})
	}
	return c.quote(`T re = re0, im = im0; if (re != re && im != im) { T a = a0, b = b0, p = p0, q = q0; `+recovery+` } __builtin_complex(re, im)`, operands)
}
