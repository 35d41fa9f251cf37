package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

var basicTypes = [syntax.VaList]*types.Basic{
	syntax.Void: types.Void, syntax.Bool: types.Bool, syntax.SChar: types.SChar, syntax.UChar: types.UChar,
	syntax.Short: types.Short, syntax.UShort: types.UShort, syntax.Int: types.Int, syntax.UInt: types.UInt,
	syntax.Long: types.Long, syntax.ULong: types.ULong, syntax.LongLong: types.LongLong, syntax.ULongLong: types.ULongLong,
	syntax.Int128: types.Int128, syntax.UInt128: types.UInt128,
	syntax.Float: types.Float, syntax.Double: types.Double, syntax.Float128: types.Float128, syntax.Float16: types.Float16,
	syntax.Char8: types.Char8, syntax.Char16: types.Char16, syntax.Char32: types.Char32,
}

func (c *Checker) typeName(t *syntax.TypeName) types.Type {
	return c.derive(c.specifiedType(&t.Specifiers), t.Derived)
}

func (c *Checker) specifiedType(s *syntax.Specifiers) types.Type {
	defer c.ascend(c.descend(heavy))
	outer := c.pos
	var t types.Type = types.Void
	if s.Type != nil {
		c.pos = s.Type.Position()
	}
	switch spec := s.Type.(type) {
	case *syntax.Basic:
		t = c.basicType(spec)
	case *syntax.Name:
		t = c.namedType(spec)
	case *syntax.Record:
		t = c.recordSpec(spec)
	case *syntax.Enum:
		t = c.enumSpec(spec)
	case *syntax.Typeof:
		t = c.typeof(spec)
	case *syntax.AtomicOf:
		t = types.Qualify(c.typeName(spec.Type), types.Atomic)
	case *syntax.Auto:
		if t = autoType; spec.Decltype {
			t = decltypeAuto
		}
	}
	c.pos = outer
	return qualify(c.withAttributes(t, s.Attrs), s.Quals)
}

// qualify applies written qualifiers. Restrict is only a promise, so it is dropped.
func qualify(t types.Type, q syntax.Qualifiers) types.Type {
	if funcOf(t) != nil {
		return t
	}
	return types.Qualify(t, types.Qualifiers(q)&^types.Restrict)
}

func (c *Checker) basicType(spec *syntax.Basic) types.Type {
	var b *types.Basic
	switch spec.Kind {
	case syntax.VaList:
		return c.vaList()
	case syntax.Char:
		b = c.model.Char
	case syntax.WChar:
		b = c.model.WChar
	case syntax.LongDouble:
		b = c.model.LongDouble
	default:
		b = basicTypes[spec.Kind]
	}
	if spec.Complex {
		return &types.Complex{Elem: b}
	}
	return b
}

func (c *Checker) namedType(name *syntax.Name) types.Type {
	switch e := c.resolveName(name, wantAny).(type) {
	case types.Type:
		return e
	case *template, *instances:
		c.needsArguments(name)
	case nil:
		c.undeclared(name, "unknown type name '%s'")
	default:
		if t, ok := c.resolveName(name, wantScope).(types.Type); ok && c.cxx {
			return t
		}
	}
	c.errorf("'%s' does not name a type", name)
	return nil
}

func (c *Checker) needsArguments(name *syntax.Name) {
	c.errorf("the template '%s' needs its arguments here", name)
}

func (c *Checker) typeof(spec *syntax.Typeof) types.Type {
	var t types.Type
	switch {
	case spec.Type != nil:
		t = c.typeName(spec.Type)
	case spec.Decltype:
		return c.decltype(spec.X)
	default:
		t = c.unevaluatedExpr(spec.X).Type()
	}
	if spec.Unqualified {
		return types.Unqualified(t)
	}
	return t
}

func (c *Checker) decltype(x syntax.Expr) (t types.Type) {
	if c.pattern {
		return notDeduced
	}
	c.withoutEvaluating(func() { t = c.declaredType(x, c.expr(x)) })
	return t
}

// declaredType is decltype of an expression that has been checked.
func (c *Checker) declaredType(written syntax.Expr, x typed.Expr) types.Type {
	var named entity
	switch written := written.(type) {
	case *syntax.Name:
		named = c.resolveName(written, wantAny)
	case *syntax.Member:
		c.withoutEvaluating(func() { named = c.memberNamed(recordOf(c.objectOf(written).Type()), written.Name) })
	default:
		if !isPRValue(x) {
			return referenceTo(x.Type(), !isLValue(x))
		}
	}
	switch e := named.(type) {
	case *variable:
		return e.typ
	case *member:
		return e.Type
	}
	return x.Type()
}

// withAttributes applies the attributes that make another type.
func (c *Checker) withAttributes(t types.Type, attrs []syntax.Attribute) types.Type {
	if a := syntax.Find(attrs, "mode"); a != nil && len(a.Args) == 1 {
		name, _ := a.Args[0].(*syntax.Name)
		sizes := map[string]int64{"QI": 1, "byte": 1, "HI": 2, "SI": 4, "DI": 8, "word": 8, "pointer": 8, "TI": 16}
		if name != nil && isComplex(t) && strings.Trim(name.Ident, "_") == "TC" {
			return &types.Complex{Elem: types.Float128}
		}
		if name == nil || sizes[strings.Trim(name.Ident, "_")] == 0 || !isInteger(t) {
			c.unsupported("this machine mode")
		}
		t = types.IntegerOfSize(sizes[strings.Trim(name.Ident, "_")], typed.IsSigned(t))
	}
	if a := syntax.Find(attrs, "vector_size"); a != nil && len(a.Args) == 1 {
		size := c.int64Constant(a.Args[0])
		if !isReal(t) || size <= 0 || size > 1024 || size%c.sizeof(t) != 0 {
			c.errorf("invalid vector of %d bytes of '%s'", size, t)
		}
		t = &types.Array{Elem: t, Len: size / c.sizeof(t), Vector: true}
	}
	return t
}

// maxAlign bounds a requested alignment; defaultAlign is what a bare attribute asks for.
const (
	maxAlign     = 1 << 16
	defaultAlign = 16
)

// alignment returns the largest alignment that any of the attributes asks for, or 0.
func (c *Checker) alignment(lists ...[]syntax.Attribute) (align int64) {
	for _, attrs := range lists {
		for _, a := range attrs {
			if a.Name != "aligned" {
				continue
			}
			n := int64(defaultAlign)
			if len(a.Args) > 0 {
				n = c.int64Constant(a.Args[0])
			}
			if n < 0 || n > maxAlign || n&(n-1) != 0 {
				c.errorf("an alignment must be a power of 2, up to %d", maxAlign)
			}
			align = max(align, n)
		}
	}
	return align
}

// attribute finds an attribute among those of a declaration's specifiers and declarator.
func attribute(s *syntax.Specifiers, d *syntax.Declarator, name string) *syntax.Attribute {
	if a := syntax.Find(d.Attrs, name); a != nil {
		return a
	}
	return syntax.Find(s.Attrs, name)
}

// declaratorType returns the type that d gives its name.
func (c *Checker) declaratorType(base types.Type, d *syntax.Declarator) types.Type {
	if d.Name != nil && d.Name.Conversion != nil {
		base = c.typeName(d.Name.Conversion)
	}
	return c.derive(c.withAttributes(base, d.Attrs), d.Derived)
}

func (c *Checker) derive(t types.Type, derived []syntax.Derived) types.Type {
	for _, d := range derived {
		switch d := d.(type) {
		case *syntax.Pointer:
			if referenceOf(t) != nil {
				c.errorf("cannot make a pointer to the reference '%s'", t)
			}
			if d.Class != nil {
				t = qualify(&types.MemberPointer{Class: c.namedType(d.Class), Elem: t}, d.Quals)
			} else {
				t = qualify(types.PointerTo(t), d.Quals)
			}
		case *syntax.Reference:
			if types.IsVoid(t) {
				c.errorf("cannot make a reference to void")
			}
			t = referenceTo(t, d.RValue)
		case *syntax.Array:
			t = c.arrayDeclarator(t, d)
		case *syntax.Func:
			t = c.funcType(t, d)
		}
	}
	return c.bounded(t)
}

func (c *Checker) arrayDeclarator(elem types.Type, d *syntax.Array) types.Type {
	if funcOf(elem) != nil || referenceOf(elem) != nil || types.IsVoid(elem) {
		c.errorf("cannot make an array of '%s'", elem)
	}
	if d.Len == nil {
		return types.ArrayOf(elem, types.UnknownLen)
	}
	if p := c.placeholderIn(d.Len); p != nil {
		return &types.Array{Elem: elem, Len: types.UnknownLen, Bound: p}
	}
	length := c.integerOperand(c.expr(d.Len))
	if c.cxx {
		length = c.mustEvaluate(length)
	}
	return c.arrayType(elem, length)
}

// arrayType makes an array, of variable length if need be. That length is
// then computed by the function's pending bounds.
func (c *Checker) arrayType(elem types.Type, length typed.Expr) types.Type {
	if n, ok := intValue(length); ok {
		switch k := length.(*typed.Const); {
		case typed.IsSigned(k.T) && int64(k.Bits.SignExtend(typed.MachineType(k.T)).Hi) < 0:
			c.errorAt(length, "an array cannot have a negative size")
		case n < 0 || k.Bits.Hi != 0:
			c.errorAt(length, "array is too large")
		}
		return types.ArrayOf(elem, n)
	}
	v := &typed.Var{Type: types.ULong}
	c.fn.bounds = seq(c.fn.bounds, initAt(ref(v), cast(length, types.ULong)))
	return &types.Array{Elem: elem, Len: types.UnknownLen, Bound: v}
}

func (c *Checker) funcType(result types.Type, d *syntax.Func) *types.Func {
	t := &types.Func{Variadic: d.Variadic, Unprototyped: d.NoPrototype, Quals: types.Qualifiers(d.Quals) & constVolatile}
	switch d.Ref {
	case token.Amp:
		t.Ref = types.LValueRef
	case token.AndAnd:
		t.Ref = types.RValueRef
	}
	// Later parameters and a trailing result type may use the parameters, though never their values.
	bounds := c.fn.bounds
	c.push(inBlock)
	for _, p := range d.Params {
		first := len(t.Params)
		if p.Declarator.Pack {
			t.Params = append(t.Params, c.packTypes(p)...)
		} else {
			t.Params = append(t.Params, c.substituteNextAuto(c.paramType(p)))
		}
		c.declareParam(p, t.Params[first:])
	}
	if d.Trailing != nil {
		result = c.typeName(d.Trailing)
	}
	c.pop()
	c.fn.bounds = bounds
	if isArray(result) || funcOf(result) != nil {
		c.errorf("a function cannot return '%s'", result)
	}
	if t.Result = result; recordOf(result) == nil {
		t.Result = types.Unqualified(result)
	}
	return t
}

func (c *Checker) paramType(p *syntax.Param) types.Type {
	t := decayed(c.declaratorType(c.specifiedType(&p.Specifiers), &p.Declarator))
	if types.IsVoid(t) {
		c.errorf("a parameter cannot be void")
	}
	return t
}

// declareParam makes the variables for a parameter: one, unless it is a pack.
func (c *Checker) declareParam(p *syntax.Param, ts []types.Type) []*typed.Var {
	var name string
	if p.Declarator.Name != nil {
		name = p.Declarator.Name.Ident
	}
	vars := make([]*typed.Var, len(ts))
	elements := make(pack, len(ts))
	for i, t := range ts {
		vars[i] = &typed.Var{Type: t}
		elements[i] = &variable{name: name, typ: t, storage: vars[i], owner: c.fn}
	}
	switch {
	case name == "":
	case p.Declarator.Pack:
		c.declare(name, elements)
	default:
		c.declare(name, elements[0])
	}
	return vars
}
