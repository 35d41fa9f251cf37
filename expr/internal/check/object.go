package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// This file makes and copies C++ objects.

// elementType strips all array bounds.
func elementType(t types.Type) types.Type {
	for isArray(t) {
		t = arrayOf(t).Elem
	}
	return t
}

// isNonTrivial reports whether objects of type t cannot be moved about as bytes.
func isNonTrivial(t types.Type) bool {
	r := recordOf(elementType(t))
	return r != nil && r.Body() != nil && r.Body().NonTrivial
}

// isProvided reports whether f is a special member with a body of its own.
func isProvided(f *function) bool { return !f.implicit }

// copies reports whether f is a copy or move constructor or assignment.
func copies(f *function) bool {
	return f.typ != nil && !f.instance && len(f.typ.Params) > 0 && f.required() <= 1 && same(types.NonReference(f.typ.Params[0]), f.class)
}

// withImplicit adds the copy and move members that a class gets unless it declares its own.
func (c *Checker) withImplicit(r *types.Record, name string, result types.Type) []*function {
	funcs := c.methodsNamed(r, name)
	if slices.ContainsFunc(funcs, func(f *function) bool { return copies(f) && (f.method == nil || !f.method.Artificial) }) {
		return funcs
	}
	params := []types.Type{referenceTo(types.Qualify(r, types.Const), false)}
	if d := c.destructorOf(r); d == nil || d.implicit {
		params = append(params, referenceTo(r, true))
	}
	for _, p := range params {
		funcs = mergeFunctions(funcs, []*function{{name: name, class: r, implicit: true, typ: &types.Func{Result: result, Params: []types.Type{p}}}})
	}
	return funcs
}

// constructors lists those of a class, with the explicit ones if direct is set.
func (c *Checker) constructors(r *types.Record, direct bool) []*function {
	if r.Body() == nil {
		return nil
	}
	funcs := c.withImplicit(r, r.TemplateName(), types.Void)
	if !slices.ContainsFunc(funcs, func(f *function) bool {
		return f.def != nil || isProvided(f) && f.inherited == nil || f.required() == 0
	}) {
		funcs = append(funcs, &function{name: r.TemplateName(), class: r, implicit: true, typ: &types.Func{Result: types.Void}})
	}
	return slices.DeleteFunc(funcs, func(f *function) bool { return f.explicit && !direct })
}

func (c *Checker) isAggregate(r *types.Record) bool {
	body := c.bodyOf(r)
	if r.Language == types.LangC || !c.cxx {
		return true
	}
	cl := classOf(r)
	return !body.Dynamic && (cl == nil || cl.closure == nil) && !slices.ContainsFunc(c.methodsNamed(r, r.TemplateName()), isProvided)
}

// construct makes an object of class type t by the constructor that best takes args.
func (c *Checker) construct(t types.Type, args []typed.Expr, direct bool) typed.Expr {
	defer c.ascend(c.descend(heavy))
	r := recordOf(t)
	if len(args) == 1 && same(args[0].Type(), t) && (isPRValue(args[0]) || !isNonTrivial(t) && classOf(r) == nil) {
		if isPRValue(args[0]) {
			return args[0]
		}
		c.requireAccessible(args[0])
		return c.load(args[0])
	}
	if build := c.libraryConstructor(t, args); build != nil {
		return build()
	}
	if direct {
		if sized := c.sizedVector(t, args); sized != nil {
			return sized
		}
	}
	c.bodyOf(r)
	all := c.constructors(r, direct)
	funcs := c.instantiated(&overloadSet{name: &syntax.Name{}, funcs: all}, args)
	best := c.best(c.viable(funcs, nil, args, allowUser))
	if len(best) == 0 && direct && c.isAggregate(r) {
		return c.aggregateInit(t, bracesOf(args)) // as in C++20
	}
	return c.constructWith(c.chosen(best, all, "constructor of '"+r.String()+"'", nil, args), t, args)
}

func bracesOf(values []typed.Expr) *braces {
	list := &braces{Info: prvalue(types.Void)}
	for _, x := range values {
		list.items = append(list.items, braceItem{value: x})
	}
	return list
}

// isSpelledOut reports whether the checker must itself do what the special member f does.
func (c *Checker) isSpelledOut(f *function) bool {
	return !f.deleted && (f.implicit || copies(f) && f.fromProgram() && !isNonTrivial(f.class) && f.isConstructor()) && !c.hasCode(f)
}

func (c *Checker) constructWith(f *function, t types.Type, args []typed.Expr) typed.Expr {
	r := recordOf(t)
	if cl := classOf(r); cl != nil && !c.inBase {
		c.requireConcrete(r)
	}
	inBase := c.inBase
	c.inBase = false
	defer func() { c.inBase = inBase }()
	if g := f.inherited; g != nil {
		return construct(t, func(self typed.Expr) typed.Expr {
			return c.initializeParts(self, nil, func(p part) typed.Expr {
				if !p.base || !same(p.Type, g.class) {
					return nil
				}
				return c.constructWith(g, p.Type, args)
			})
		})
	}
	if !c.isSpelledOut(f) {
		return construct(t, func(self typed.Expr) typed.Expr { return c.callFunction(f, self, args, false) })
	}
	if len(args) == 0 {
		if f.method != nil && f.method.Artificial && classOf(r) == nil && c.classSource(r) == nil {
			c.errorf("the constructor of '%s' has no code in the program", r)
		}
		c.requireDefaults(r)
		return construct(t, func(self typed.Expr) typed.Expr { return c.initializeParts(self, nil, nil) })
	}
	source := referent(c.convert(args[0], f.typ.Params[0]), f.typ.Params[0])
	if !isNonTrivial(r) {
		return c.load(source)
	}
	return construct(t, func(self typed.Expr) typed.Expr {
		var l lets
		source := l.bind(source)
		return l.in(c.initializeParts(self, source, nil))
	})
}

// copyObject returns a copy of an object, by its constructor if it has one.
func (c *Checker) copyObject(x typed.Expr) typed.Expr {
	switch t := x.Type(); {
	case !isNonTrivial(t):
		return c.load(x)
	case isArray(t):
		return construct(t, func(self typed.Expr) typed.Expr {
			var l lets
			source := l.bind(x)
			return l.in(c.eachElement(t, false, func(element func(typed.Expr) typed.Expr) typed.Expr {
				return initAt(element(self), c.copyObject(element(source)))
			}))
		})
	default:
		return c.construct(t, []typed.Expr{x}, true)
	}
}

// eachElement loops over the indexes of an array type. The body gets a function that selects the element of any such array.
func (c *Checker) eachElement(t types.Type, reverse bool, body func(element func(array typed.Expr) typed.Expr) typed.Expr) typed.Expr {
	return c.counted(c.length(arrayOf(t)), reverse, func(i typed.Expr) typed.Expr {
		return body(func(array typed.Expr) typed.Expr {
			element := c.index(array, i)
			return view(element, element.Type(), array.Category())
		})
	})
}

// needsConstruction reports whether making an object of type t with no initializer runs any code.
func (c *Checker) needsConstruction(t types.Type) bool {
	return c.cxx && c.anyPart(t, func(r *types.Record) bool {
		declared := func(f *function) bool { return isProvided(f) || f.required() == 0 && c.hasCode(f) }
		return r.Body().Dynamic || c.hasDefaults(r) || !c.knowsDefaults(r) || slices.ContainsFunc(c.methodsNamed(r, r.TemplateName()), declared)
	})
}

// anyPart reports whether t is, or holds, a C++ class that satisfies match.
func (c *Checker) anyPart(t types.Type, match func(*types.Record) bool) bool {
	for r := range reachable(t, func(types.Field) bool { return true }) {
		if c.visit(r); r.Language != types.LangC && match(r) {
			return true
		}
	}
	return false
}

// defaultInit returns the value of an object with no initializer, or nil if it is left alone.
func (c *Checker) defaultInit(t types.Type) typed.Expr {
	switch {
	case !c.needsConstruction(t):
		return nil
	case isArray(t):
		return c.fillArray(t, c.defaultInit)
	}
	return c.construct(t, nil, true)
}

func (c *Checker) fillArray(t types.Type, value func(types.Type) typed.Expr) typed.Expr {
	return construct(t, func(self typed.Expr) typed.Expr {
		return c.eachElement(t, false, func(element func(typed.Expr) typed.Expr) typed.Expr {
			return initAt(element(self), value(arrayOf(t).Elem))
		})
	})
}

// valueInit returns the value of T().
func (c *Checker) valueInit(t types.Type) typed.Expr {
	t = types.Unqualified(t)
	c.requireRoom(t)
	switch r := recordOf(t); {
	case referenceOf(t) != nil:
		c.errorf("a reference needs an initializer")
	case isMemberPointer(t):
		return nullMemberPointer(t)
	case !c.needsConstruction(t):
		return zero(t)
	case r == nil:
		return c.fillArray(t, c.valueInit)
	case !slices.ContainsFunc(c.methodsNamed(r, r.TemplateName()), func(f *function) bool { return isProvided(f) && f.required() == 0 }):
		value := c.construct(t, nil, true)
		return construct(t, func(self typed.Expr) typed.Expr { return seq(initAt(self, zero(t)), initAt(self, value)) })
	}
	return c.construct(t, nil, true)
}

// directInit returns the value of an object that is initialized as by T x(args).
func (c *Checker) directInit(t types.Type, args []typed.Expr) typed.Expr {
	switch {
	case len(args) == 0:
		return c.valueInit(t)
	case recordOf(t) != nil:
		return c.construct(t, args, true)
	case arrayOf(t) != nil:
		return c.listInit(t, bracesOf(args), true)
	case len(args) > 1:
		c.errorf("too many initializers for '%s'", t)
	}
	conv := c.implicit(args[0], t, allowExplicit)
	if e := types.As[*types.Enum](t); conv == nil && e != nil && isInteger(args[0].Type()) {
		return cast(c.rvalue(args[0]), t)
	}
	if conv == nil {
		c.cannotConvert(args[0], t)
	}
	return conv.apply()
}

// listElement returns the T of a std::initializer_list<T>, or nil for another type.
func listElement(t types.Type) types.Type {
	if r := recordOf(types.NonReference(t)); r != nil && container.IsStd(r, "initializer_list") && len(argsOf(r)) == 1 {
		return argsOf(r)[0].typ
	}
	return nil
}

// constructFromList makes an object of a class that is no aggregate from a braced list.
func (c *Checker) constructFromList(t types.Type, list *braces, direct bool) typed.Expr {
	var args []typed.Expr
	for _, item := range list.items {
		if item.designators != nil {
			c.errorf("'%s' has constructors, so it takes no designators", t)
		}
		args = append(args, item.value)
	}
	if elem := listElement(t); elem != nil {
		array := c.materialize(c.aggregateInit(types.ArrayOf(elem, int64(len(args))), list))
		return words(types.Unqualified(t), c.address(array, voidPointer), integer(types.ULong, int64(len(args))))
	}
	if len(args) == 0 {
		return c.valueInit(t)
	}
	if listed := c.listedVector(t, args); listed != nil {
		return listed
	}
	whole := []typed.Expr{list}
	takeLists := slices.DeleteFunc(c.constructors(recordOf(t), direct), func(f *function) bool {
		return f.typ == nil || len(f.typ.Params) == 0 || listElement(f.typ.Params[0]) == nil
	})
	if best := c.best(c.viable(takeLists, nil, whole, allowUser)); len(best) == 1 {
		return c.constructWith(best[0].function, t, whole)
	}
	// Debug information may lack the constructor that C++ would prefer, and another must not stand in for it.
	if m := c.modelOf(t); m != nil && (m.At != nil || m.Nodes != nil) && m.Kind != container.Iterator && c.allConvert(args, m.Elem) {
		c.errorf("the program has no code to make a '%s' from a list", t)
	}
	return c.construct(t, args, direct)
}
