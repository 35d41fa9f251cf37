package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// typeInfoType stands for std::type_info, which debug information seldom defines.
var typeInfoType = func() *types.Record {
	r := &types.Record{Tag: types.Class, Name: "type_info", Scope: "std", Language: types.LangCXX}
	name := types.Field{Name: "__name", Type: types.PointerTo(types.Qualify(types.AMD64.Char, types.Const)), Offset: types.PointerSize}
	r.Define(&types.Body{Size: 2 * types.PointerSize, Align: types.PointerSize, Fields: []types.Field{name}})
	return r
}()

func isPolymorphic(t types.Type) bool {
	r := recordOf(t)
	return r != nil && (isStandardException(r) || r.Body() != nil && r.Body().Dynamic)
}

func (c *Checker) typeid(x *syntax.Typeid) typed.Expr {
	result := types.Qualify(typeInfoType, types.Const)
	var t types.Type
	if x.Type != nil {
		t = types.NonReference(c.typeName(x.Type))
	} else if operand := c.unevaluatedExpr(x.X); isPRValue(operand) || !isPolymorphic(operand.Type()) {
		t = operand.Type()
	} else {
		table := c.vtableOf(c.addressOf(c.expr(x.X)))
		return deref(c.load(deref(advance(table, word(-types.PointerSize)), voidPointer)), result)
	}
	return view(ref(c.typeInfo(types.Unqualified(t))), result, typed.LValue)
}

func (c *Checker) typeInfoName(object typed.Expr) typed.Expr {
	// gcc puts a * before the name of a type that is private to its unit.
	name := c.load(at(object, types.PointerSize, types.PointerTo(types.Qualify(c.model.Char, types.Const)), typed.LValue))
	return c.quote(`__auto_type s = name; s + (*s == '*')`, operandsOf{"name": name})
}

func (c *Checker) compareTypeInfos(operator string, x, y typed.Expr) typed.Expr {
	if !isEquality(comparisonNamed(operator)) || !isStd(x.Type(), "type_info") || !isStd(y.Type(), "type_info") {
		return nil
	}
	var l lets
	result := c.compareTexts(comparisonNamed(operator), c.textOf(&l, c.typeInfoName(x)), c.textOf(&l, c.typeInfoName(y)))
	return l.in(result)
}

func (c *Checker) dynamicCast(x typed.Expr, t types.Type) typed.Expr {
	to, reference := pointee(t), referenceOf(t)
	if reference != nil && !isPRValue(x) {
		to, x = reference.Elem, c.addressOf(x)
	}
	x = c.rvalue(x)
	from := pointee(x.Type())
	if to == nil || recordOf(from) == nil || recordOf(to) == nil && !types.IsVoid(to) {
		return nil
	}
	var l lets
	var result typed.Expr
	switch pointerType := types.PointerTo(to); {
	case relatedTo(from, to):
		result = c.adjustPointer(x, pointerType, func(object typed.Expr) typed.Expr { return c.toBase(object, to) })
	case !isPolymorphic(from):
		c.errorf("'%s' is not polymorphic", from)
	case types.IsVoid(to):
		x = l.bind(x)
		toTop := c.load(deref(advance(c.vtableOf(x), word(-2*types.PointerSize)), types.Long))
		result = choose(x, cast(advance(x, toTop), pointerType), zero(pointerType))
	default:
		x = l.bind(x)
		info := func(t types.Type) typed.Expr { return c.address(ref(c.typeInfo(types.Unqualified(t))), voidPointer) }
		const noHint = -1
		result = choose(x, c.runtime("__dynamic_cast", pointerType, x, info(from), info(to), word(noHint)), zero(pointerType))
	}
	if reference == nil {
		return l.in(result)
	}
	result = l.bind(result)
	return referent(l.in(seq(choose(result, nothing(), c.runtime("__cxa_bad_cast", types.Void)), result)), t)
}

// addressPoint returns what an object's table pointer holds, given the symbol of a table with no virtual bases.
func (c *Checker) addressPoint(symbol string) typed.Expr {
	return c.address(at(ref(external(symbol, types.UChar)), 2*types.PointerSize, types.UChar, typed.LValue), voidPointer)
}

// typeInfo returns the std::type_info object of a type: the program's, or else
// one made here, which the run-time library takes as equal to any of the same name.
func (c *Checker) typeInfo(t types.Type) *typed.Var {
	name := c.mangle(t)
	if c.program.HasLink("_ZTI" + name) {
		return external("_ZTI"+name, typeInfoType)
	}
	if isPolymorphic(t) && classOf(t) == nil {
		c.errorf("the program has no run-time type information for '%s'", t)
	}
	pointer := func(v *typed.Var) typed.Expr { return c.address(ref(v), voidPointer) }
	kind, words := "17__class", []typed.Expr{nil, c.rvalue(c.stringLit(c.model.Char, name))}
	switch bases := basesOf(recordOf(t)); {
	case isPointer(t):
		kind, words = "19__pointer", append(words, word(int64(cv(pointee(t)))), pointer(c.typeInfo(types.Unqualified(pointee(t)))))
	case isEnum(t):
		kind = "16__enum"
	case recordOf(t) == nil:
		kind = "23__fundamental"
	case len(bases) > 0:
		const repeats, virtual, public = 3, 1, 2 // claiming that bases repeat only makes a search more careful
		kind, words = "21__vmi_class", append(words, word(int64(len(bases))<<32|repeats))
		for _, b := range bases {
			flags := b.Offset<<8 | public
			if b.Virtual {
				flags |= virtual
			}
			words = append(words, pointer(c.typeInfo(b.Type)), word(flags))
		}
	}
	// With no run-time library, only the name can be asked for.
	if table := "_ZTVN10__cxxabiv1" + kind + "_type_infoE"; c.program.HasLink(table) {
		words[0] = c.addressPoint(table)
	} else {
		words[0] = zero(voidPointer)
	}
	v := c.private("typeinfo", types.ArrayOf(voidPointer, int64(len(words))))
	contents := &typed.Aggregate{Info: prvalue(v.Type)}
	for i, w := range words {
		contents.Parts = append(contents.Parts, typed.Part{Offset: int64(i) * types.PointerSize, Value: w})
	}
	v.Init = contents
	return v
}
