package check

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// withPlaceholders runs f where the parameters of t are unknown, but for those that d has already.
func (c *Checker) withPlaceholders(t *template, d deduction, f func()) {
	c.within(&scope{kind: inTemplate, parent: t.home}, func() {
		c.pattern, c.autos, c.fn = true, nil, &body{startup: true}
		for _, p := range t.params {
			if len(d[p]) > 0 {
				c.bindParam(p, d[p])
			} else {
				made(&c.scope.names)[p.Name] = &types.Record{Name: p.Name, Language: types.LangCXX, Origin: &unknown{param: p}}
			}
		}
		f()
	})
}

// patterns returns what a template's arguments are deduced from: a specialization's arguments, or a function's parameters.
func (c *Checker) patterns(t *template, known deduction) (list []templateArg) {
	c.withPlaceholders(t, known, func() {
		if t.kind != funcTemplate {
			list = c.templateArgs(t.pattern)
			return
		}
		for _, p := range t.declarator.Func().Params {
			pattern := templateArg{typ: notDeduced, expand: p.Declarator.Pack}
			c.try(func() { pattern.typ = c.paramType(p) })
			list = append(list, pattern)
		}
	})
	return list
}

// isTransparent reports whether a function template's patterns say all that decides whether it suits a call.
func (c *Checker) isTransparent(t *template) bool {
	opaque := func(u *unknown) bool { return u == unknownOf(notDeduced) }
	result := notDeduced
	c.withPlaceholders(t, nil, func() { c.try(func() { result = c.declaratorType(c.specifiedType(t.spec), t.declarator) }) })
	return !holdsUnknown(result, opaque) && !slices.ContainsFunc(t.params, func(p *syntax.TemplateParam) bool { return p.Name == "" })
}

// covers reports whether general suits all that special does, which orders specializations and function templates.
func (c *Checker) covers(general, special *template) bool {
	patterns, args := c.patterns(general, nil), c.patterns(special, nil)
	if general.kind == funcTemplate {
		for _, list := range [][]templateArg{patterns, args} {
			for i := range list {
				list[i].typ = types.Unqualified(types.NonReference(list[i].typ))
			}
		}
	}
	d := deduction{}
	if len(patterns) == len(args)+1 && patterns[len(args)].expand {
		patterns = patterns[:len(args)]
	}
	return d.matchArgs(patterns, args, general.kind != funcTemplate)
}

// complete binds each parameter of t to what was deduced for it, or to its default, and runs f in that scope.
func (c *Checker) complete(t *template, d deduction, f func(args []templateArg)) {
	c.within(&scope{kind: inTemplate, parent: t.home}, func() {
		c.pattern, c.autos, c.fn = false, nil, &body{}
		var all []templateArg
		for _, p := range t.params {
			own := d[p]
			switch {
			case len(own) > 0 || p.Pack:
			case p.Default != nil:
				own = []templateArg{c.templateArg(*p.Default)}
			default:
				c.errorf("cannot deduce '%s'", p.Name)
			}
			all = append(all, c.bindParam(p, own)...)
		}
		f(all)
	})
}

// matchSpecialization returns the scope of a specialization of primary if it suits args, else nil.
func (c *Checker) matchSpecialization(primary, special *template, args []templateArg) (inside *scope) {
	d := deduction{}
	if !d.matchArgs(c.patterns(special, nil), args, true) {
		return nil
	}
	c.substitute(func() {
		c.complete(special, d, func([]templateArg) {
			if _, substituted := c.bindParams(primary, c.templateArgs(special.pattern)); sameArgs(substituted, args) {
				inside = c.scope
			}
		})
	})
	return inside
}

// autos holds the types of a generic function's auto parameters, which substitution takes in order.
type autos struct{ pending [][]types.Type }

func (a *autos) next() []types.Type {
	ts := a.pending[0]
	a.pending = a.pending[1:]
	return ts
}

func (c *Checker) substituteNextAuto(t types.Type) types.Type {
	if c.autos != nil && hasAuto(t) {
		return c.autos.next()[0]
	}
	return t
}

// instanceFor returns the instance of the template f that written arguments and, if called is set,
// those of a call select. It returns nil if deduction or substitution fails.
func (c *Checker) instanceFor(f *function, written []templateArg, args []typed.Expr, called bool) (g *function) {
	t, d := f.template, deduction{}
	for _, p := range t.params {
		n := min(1, len(written))
		if p.Pack {
			n = len(written)
		}
		d[p], written = slices.Clip(written[:n]), written[n:]
	}
	if len(written) > 0 || !called && hasAutoParams(t.declarator.Func()) {
		return nil
	}
	c.substitute(func() {
		if generic, ok := c.deduceCall(t, d, args); ok {
			c.complete(t, d, func(all []templateArg) { g = c.functionInstance(f, all, generic) })
		}
	})
	return g
}

// deduceCall adds to d what the arguments of a call say, and returns the types of the auto parameters.
func (c *Checker) deduceCall(t *template, d deduction, args []typed.Expr) (generic [][]types.Type, ok bool) {
	for _, pattern := range c.patterns(t, d) {
		own := args[:min(1, len(args))]
		if pattern.expand {
			own = args
		}
		args = args[len(own):]
		var deduced []types.Type
		for _, x := range own {
			if !hasAuto(pattern.typ) {
				ok = c.matchCall(d, pattern.typ, x)
			} else {
				deduced = append(deduced, c.deduceAuto(pattern.typ, x))
				ok = deduced[len(deduced)-1] != nil
			}
			if !ok {
				return nil, false
			}
		}
		if hasAuto(pattern.typ) {
			if len(own) == 0 && !pattern.expand {
				return nil, false
			}
			generic = append(generic, deduced)
		}
	}
	return generic, true
}

// functionInstance substitutes into the template f, whose parameters are bound in the current scope.
func (c *Checker) functionInstance(f *function, args []templateArg, generic [][]types.Type) *function {
	t := f.template
	for _, ts := range generic {
		args = append(args, typeArgs(ts)...)
	}
	if known := c.knownInstance(t, args); known != nil {
		return known.(*function)
	}
	g := *f
	g.template, g.origin, g.instance, g.templateArgs = nil, t, true, args
	g.home, g.def, g.serial = c.scope, t.def, c.nextSerial()
	g.deleted = t.def != nil && t.def.Deleted
	c.autos = &autos{generic}
	if f.hasThis() && f.closure == nil {
		c.fn.this = standIn(referenceTo(f.class, false))
	}
	g.typ = funcOf(c.declaratorType(c.specifiedType(t.spec), t.declarator))
	t.addInstance(args, &g)
	return &g
}

// bareTemplate returns the class template that specifiers name without its arguments, or nil.
func (c *Checker) bareTemplate(s *syntax.Specifiers) *template {
	if name, ok := s.Type.(*syntax.Name); ok && c.cxx && !name.HasArgs {
		t, _ := c.resolveName(name, wantAny).(*template)
		return t
	}
	return nil
}

// deduceClass returns the instance of a class template that the arguments of its constructor select.
func (c *Checker) deduceClass(t *template, args []typed.Expr) (chosen types.Type) {
	if len(args) == 1 {
		if list, ok := args[0].(*braces); ok {
			args = nil
			for _, item := range list.items {
				args = append(args, item.value)
			}
		}
	}
	if len(args) == 1 && classOf(args[0].Type()) != nil && classOf(args[0].Type()).template == t {
		return types.Unqualified(args[0].Type())
	}
	for _, guide := range constructorGuides(t) {
		d := deduction{}
		var found types.Type
		c.try(func() {
			if _, ok := c.deduceCall(guide, d, args); ok {
				c.complete(t, d, func(all []templateArg) {
					instance := c.instantiate(t, all).(types.Type)
					c.withoutEvaluating(func() { c.directInit(instance, args) })
					found = instance
				})
			}
		})
		if found != nil && chosen != nil && !same(found, chosen) {
			c.errorf("the arguments of '%s' are ambiguous: both '%s' and '%s' suit", t.name, chosen, found)
		}
		chosen = cmp.Or(found, chosen)
	}
	if chosen == nil {
		c.errorf("cannot deduce the arguments of '%s' from (%s)", t.name, spellOperands(args))
	}
	return chosen
}

// constructorGuides returns, for each constructor of a class template, a function template with the same parameters.
func constructorGuides(t *template) (guides []*template) {
	if spec, ok := t.spec.Type.(*syntax.Record); ok && t.kind == classTemplate {
		for _, member := range spec.Members {
			_, list := declarators(member)
			if _, generic := member.(*syntax.Template); !generic && len(list) == 1 && list[0].Name.Ident == t.name && list[0].Func() != nil {
				guides = append(guides, &template{kind: funcTemplate, params: t.params, home: t.home, declarator: list[0]})
			}
		}
	}
	return guides
}
