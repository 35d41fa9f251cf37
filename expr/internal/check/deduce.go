package check

import (
	"maps"
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// Deduction works on patterns: types that are checked from a template's syntax
// with a placeholder for each parameter. A placeholder, and any type that cannot
// be formed without knowing one, is a record whose Origin is an *unknown.

// An unknown is a template parameter, an instance with unknown arguments, or else something that deduces nothing.
type unknown struct {
	param    *syntax.TemplateParam
	template entity
	args     []templateArg
}

var (
	autoType     types.Type = &types.Record{Name: "auto", Origin: &unknown{param: &syntax.TemplateParam{}}}
	decltypeAuto types.Type = &types.Record{Name: "decltype(auto)", Origin: &unknown{}}
	notDeduced   types.Type = &types.Record{Name: "(dependent)", Origin: &unknown{}}
)

func unknownOf(t types.Type) *unknown {
	if r := recordOf(t); r != nil {
		u, _ := r.Origin.(*unknown)
		return u
	}
	return nil
}

func dependentOn(template entity, args []templateArg) types.Type {
	return &types.Record{Name: templateArg{template: template}.String() + spellArgs(args), Origin: &unknown{template: template, args: args}}
}

// mapType rebuilds a type from what f makes of the named types in it.
func mapType(t types.Type, f func(leaf types.Type) types.Type) types.Type {
	switch u := t.(type) {
	case *types.Qualified:
		return qualify(mapType(u.Type, f), syntax.Qualifiers(u.Quals))
	case *types.Pointer:
		if u.Name == "" {
			return types.PointerTo(mapType(u.Elem, f))
		}
	case *types.Reference:
		return referenceTo(mapType(u.Elem, f), u.RValue)
	case *types.Array:
		array := *u
		array.Elem = mapType(u.Elem, f)
		return &array
	case *types.Func:
		signature := *u
		signature.Result, signature.Params = mapType(u.Result, f), slices.Clone(u.Params)
		for i, p := range u.Params {
			signature.Params[i] = mapType(p, f)
		}
		return &signature
	}
	return f(t)
}

func hasAuto(t types.Type) bool {
	switch u := t.(type) {
	case *types.Qualified:
		return hasAuto(u.Type)
	case *types.Pointer:
		return hasAuto(u.Elem)
	case *types.Reference:
		return hasAuto(u.Elem)
	}
	return t == autoType || t == decltypeAuto
}

// holdsUnknown reports whether any unknown in a pattern satisfies match.
func holdsUnknown(t types.Type, match func(*unknown) bool) bool {
	holds := func(t types.Type) bool { return holdsUnknown(t, match) }
	switch u := types.Underlying(t).(type) {
	case *types.Pointer:
		return holds(u.Elem)
	case *types.Reference:
		return holds(u.Elem)
	case *types.MemberPointer:
		return holds(u.Class) || holds(u.Elem)
	case *types.Array:
		bound, _ := u.Bound.(types.Type)
		return holds(bound) || holds(u.Elem)
	case *types.Func:
		return holds(u.Result) || slices.ContainsFunc(u.Params, holds)
	case *types.Record:
		x := unknownOf(u)
		return x != nil && (match(x) || slices.ContainsFunc(x.args, func(a templateArg) bool { return holds(a.typ) }))
	}
	return false
}

func isDependent(t types.Type) bool { return holdsUnknown(t, func(*unknown) bool { return true }) }

func (a templateArg) isDependent() bool { return isDependent(a.typ) }

// placeholderIn returns the placeholder that x names, if a pattern is being made and it does.
func (c *Checker) placeholderIn(x syntax.Expr) types.Type {
	if name, ok := x.(*syntax.Name); ok && c.pattern {
		t, _ := c.resolveName(name, wantAny).(types.Type)
		return t
	}
	return nil
}

// A deduction collects the arguments of a template's parameters. One that is no pack has one at most.
type deduction map[*syntax.TemplateParam][]templateArg

func (d deduction) bind(p *syntax.TemplateParam, arg templateArg) bool {
	if p.Pack || len(d[p]) == 0 {
		d[p] = append(d[p], arg)
		return true
	}
	return d[p][0].equals(arg)
}

// match deduces from a type that must be the pattern's exactly. What a pattern
// does not depend on is left for the caller to compare, after substitution.
func (d deduction) match(pattern, t types.Type) bool {
	if !isDependent(pattern) {
		return same(pattern, t)
	}
	wanted := cv(pattern)
	x := unknownOf(pattern)
	switch {
	case x != nil && x.param == nil && x.template == nil:
		return true
	case wanted&^cv(t) != 0:
		return false
	case x != nil && x.param != nil:
		return d.bind(x.param, templateArg{typ: without(t, wanted)})
	case x != nil:
		return d.matchInstance(x, recordOf(t))
	}
	switch p := types.Underlying(pattern).(type) {
	case *types.Pointer:
		return isPointer(t) && d.match(p.Elem, pointee(t))
	case *types.Reference:
		r := referenceOf(t)
		return r != nil && r.RValue == p.RValue && d.match(p.Elem, r.Elem)
	case *types.MemberPointer:
		m := types.As[*types.MemberPointer](t)
		return m != nil && d.match(p.Class, m.Class) && d.match(p.Elem, m.Elem)
	case *types.Array:
		a := arrayOf(t)
		if bound, ok := p.Bound.(types.Type); ok && a != nil && !d.matchArg(templateArg{typ: bound}, lengthArg(a)) {
			return false
		}
		return a != nil && d.match(p.Elem, types.Qualify(a.Elem, types.QualifiersOf(t)))
	case *types.Func:
		f := funcOf(t)
		return f != nil && d.match(p.Result, f.Result) && d.matchArgs(typeArgs(p.Params), typeArgs(f.Params), false)
	}
	return false
}

func lengthArg(a *types.Array) templateArg {
	if bound, ok := a.Bound.(types.Type); ok {
		return templateArg{typ: bound}
	}
	return templateArg{value: integer(types.ULong, a.Len)}
}

// without removes qualifiers from a type.
func without(t types.Type, q types.Qualifiers) types.Type {
	if a := arrayOf(t); q != 0 && a != nil {
		return types.ArrayOf(without(types.Qualify(a.Elem, types.QualifiersOf(t)), q), a.Len)
	}
	return types.Qualify(types.Unqualified(t), types.QualifiersOf(t)&^q)
}

func typeArgs(ts []types.Type) []templateArg {
	args := make([]templateArg, len(ts))
	for i, t := range ts {
		args[i] = templateArg{typ: t, expand: holdsUnknown(t, func(u *unknown) bool { return u.param != nil && u.param.Pack })}
	}
	return args
}

func (d deduction) matchInstance(x *unknown, r *types.Record) bool {
	if r == nil {
		return false
	}
	if parameter, ok := x.template.(*types.Record); ok {
		if !d.bind(unknownOf(parameter).param, templateArg{template: templateOf(r)}) {
			return false
		}
	} else if r.TemplateName() != (templateArg{template: x.template}).String() {
		return false
	}
	if other := unknownOf(r); other != nil {
		return d.matchArgs(x.args, other.args, true)
	}
	return d.matchArgs(x.args, argsOf(r), true)
}

// templateOf returns the template that r is an instance of. One of the program's has only that instance.
func templateOf(r *types.Record) entity {
	if cl := classOf(r); cl != nil && cl.template != nil {
		return cl.template
	}
	return &instances{name: r.TemplateName(), types: []types.Type{r}}
}

// matchArgs deduces from a list. With defaults, args may go on beyond the patterns.
func (d deduction) matchArgs(patterns, args []templateArg, defaults bool) bool {
	for i, p := range patterns {
		if p.expand {
			return !slices.ContainsFunc(args[i:], func(arg templateArg) bool { return !d.matchArg(p, arg) })
		}
		if i >= len(args) || args[i].expand || !d.matchArg(p, args[i]) {
			return false
		}
	}
	return defaults || len(args) == len(patterns)
}

func (d deduction) matchArg(pattern, arg templateArg) bool {
	x := unknownOf(pattern.typ)
	switch {
	case !pattern.isDependent():
		return pattern.equals(arg)
	case arg.typ != nil:
		return d.match(pattern.typ, arg.typ)
	}
	return x != nil && x.template == nil && (x.param == nil || d.bind(x.param, arg))
}

// matchCall deduces from an argument of a call, by [temp.deduct.call].
func (c *Checker) matchCall(d deduction, pattern types.Type, x typed.Expr) bool {
	switch operand := x.(type) {
	case *braces, *untyped:
		return true
	case *overloadSet:
		if len(c.specialized(operand)) != 1 {
			return true
		}
		c.withoutEvaluating(func() { x = c.resolve(x) })
	}
	if !isDependent(pattern) {
		return true
	}
	t := x.Type()
	if r := referenceOf(pattern); r == nil {
		pattern, t = types.Unqualified(pattern), types.Unqualified(decayed(t))
	} else if pattern = r.Elem; r.RValue && isLValue(x) && cv(pattern) == 0 && unknownOf(pattern) != nil && unknownOf(pattern).param != nil {
		t = referenceTo(t, false)
	}
	// The parameter may be more qualified than the argument, or lead to a base of it.
	if isPointer(pattern) && isPointer(t) {
		pattern, t = pointee(pattern), pointee(t)
	}
	if funcOf(t) == nil {
		t = types.Qualify(t, cv(pattern))
	} else {
		pattern = types.Unqualified(pattern)
	}
	return d.matchOrBase(pattern, t)
}

func (d deduction) matchOrBase(pattern, t types.Type) bool {
	if x := unknownOf(pattern); x == nil || x.template == nil {
		return d.match(pattern, t)
	}
	matches := func(t types.Type) bool {
		trial := maps.Clone(d)
		ok := trial.match(pattern, t)
		if ok {
			maps.Copy(d, trial)
		}
		return ok
	}
	if matches(t) {
		return true
	}
	for path := range allBases(recordOf(t)) {
		if matches(types.Qualify(path.end(), cv(t))) {
			return true
		}
	}
	return false
}

// deduceAuto returns the type that auto within pattern becomes for an initializer, or nil.
func (c *Checker) deduceAuto(pattern types.Type, x typed.Expr) types.Type {
	d := deduction{}
	param := unknownOf(autoType).param
	if !c.matchCall(d, pattern, x) || len(d[param]) == 0 {
		return nil
	}
	return mapType(pattern, func(leaf types.Type) types.Type {
		if leaf == autoType {
			return d[param][0].typ
		}
		return leaf
	})
}

func (c *Checker) deduceResult(pattern types.Type, written syntax.Expr, x typed.Expr) types.Type {
	if x == nil {
		return types.Void
	}
	if x = c.resolve(x); pattern == decltypeAuto {
		return c.declaredType(written, x)
	}
	t := c.deduceAuto(pattern, x)
	if t == nil {
		c.errorAt(x, "cannot deduce '%s' from '%s'", pattern, x.Type())
	}
	return c.bounded(t)
}

func (c *Checker) deduceVariable(pattern types.Type, item *syntax.Item, args []typed.Expr) types.Type {
	if len(args) != 1 {
		c.errorf("a variable of type '%s' needs one initializer", pattern)
	}
	x := args[0]
	if list, ok := x.(*braces); ok && item.Init.Style == syntax.BraceInit && len(list.items) == 1 {
		x = list.items[0].value
	} else if ok {
		c.unsupported("deducing a std::initializer_list")
	}
	t := c.deduceResult(pattern, item.Init.Value, x)
	if bit, ok := x.(*typed.Let); ok && c.packedBits[bit] != nil {
		// C++ gives a proxy for the bit. A copy must not seem to take an assignment in its place.
		return mapType(t, func(leaf types.Type) types.Type { return types.Qualify(leaf, types.Const) })
	}
	return t
}
