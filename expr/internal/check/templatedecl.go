package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
)

func (c *Checker) templateDecl(d *syntax.Template) {
	if d.Instantiation {
		return // Instances are made as they are needed.
	}
	var spec *syntax.Specifiers
	var declarator *syntax.Declarator
	t := &template{params: d.Params, home: c.scope}
	switch inner := d.Decl.(type) {
	case *syntax.FuncDef:
		spec, declarator = &inner.Specifiers, &inner.Declarator
	case *syntax.Declaration:
		spec = &inner.Specifiers
		if len(inner.Items) > 0 {
			t.item, declarator = inner.Items[0], &inner.Items[0].Declarator
		}
	default:
		c.unsupported("a member template that is defined outside its class template")
	}
	t.spec = spec
	var name *syntax.Name
	switch record, _ := spec.Type.(*syntax.Record); {
	case declarator == nil && spec.Flags&syntax.Friend != 0:
		return
	case declarator == nil && record != nil && record.Name != nil:
		name = record.Name
	case declarator == nil || declarator.Name == nil:
		c.errorf("a template must declare a class, a function, a variable or an alias")
	case declarator.Name.Qualifier != nil && declarator.Name.Qualifier.HasArgs:
		c.memberOfTemplate(d, declarator.Name.Qualifier)
		return
	case declarator.Func() != nil && spec.Flags&syntax.Typedef == 0:
		c.inScopeOf(declarator.Name, func() { c.functionTemplate(d, spec, declarator) })
		return
	case spec.Flags&syntax.Typedef != 0:
		t.kind, name = aliasTemplate, declarator.Name
	default:
		t.kind, name = variableTemplate, declarator.Name
	}
	t.name = name.Ident
	if !name.HasArgs {
		if earlier, ok := c.declared(t.name).(*template); ok {
			t.specializations, t.params = earlier.specializations, withDefaults(t.params, earlier.params)
		}
		c.bind(t.name, t)
		return
	}
	primary := c.primaryTemplate(name)
	t.pattern = name.Args
	primary.specializations = slices.DeleteFunc(primary.specializations, func(old *template) bool { return c.covers(old, t) && c.covers(t, old) })
	primary.specializations, primary.instances = append(primary.specializations, t), nil
}

// withDefaults gives parameters the default arguments of an earlier declaration.
func withDefaults(params, earlier []*syntax.TemplateParam) []*syntax.TemplateParam {
	params = slices.Clone(params)
	for i, p := range params[:min(len(params), len(earlier))] {
		if p.Default == nil {
			merged := *p
			merged.Default, params[i] = earlier[i].Default, &merged
		}
	}
	return params
}

// primaryTemplate returns the template that a name with arguments refers to.
func (c *Checker) primaryTemplate(name *syntax.Name) *template {
	bare := *name
	bare.HasArgs = false
	t, ok := c.resolveName(&bare, wantAny).(*template)
	if !ok {
		c.errorf("'%s' is not a template that was defined at the prompt", name.Ident)
	}
	return t
}

// memberOfTemplate handles the definition of a member outside its class template.
func (c *Checker) memberOfTemplate(d *syntax.Template, class *syntax.Name) {
	if len(d.Params) == 0 {
		c.within(c.scope, func() { c.decl(d.Decl) })
		return
	}
	t := c.primaryTemplate(class)
	for _, arg := range class.Args {
		if arg.Type != nil && len(arg.Type.Derived) > 0 || len(class.Args) != len(d.Params) {
			c.unsupported("defining a member outside a partial specialization")
		}
	}
	t.members = append(t.members, d)
	for _, known := range t.instances {
		c.defineMember(t, d, known.args)
	}
}

// functionTemplate declares a function template, or specializes one.
func (c *Checker) functionTemplate(d *syntax.Template, s *syntax.Specifiers, declarator *syntax.Declarator) {
	def, _ := d.Decl.(*syntax.FuncDef)
	if declarator.Name.Conversion != nil {
		c.unsupported("a conversion function template")
	}
	if len(d.Params) == 0 && !hasAutoParams(declarator.Func()) {
		c.specializeFunction(s, declarator, def)
		return
	}
	f := c.newFunction(s, declarator, nil)
	f.template = &template{kind: funcTemplate, name: f.name, params: d.Params, home: c.scope, spec: s, declarator: declarator, def: def}
	describeFunction(f, s, declarator)
	inner := c.scope
	for s.Flags&syntax.Friend != 0 && c.scope.kind != inNamespace {
		c.scope = c.scope.parent
	}
	c.addFunction(f)
	c.scope = inner
}

func hasAutoParams(f *syntax.Func) bool {
	return slices.ContainsFunc(f.Params, func(p *syntax.Param) bool {
		_, auto := p.Type.(*syntax.Auto)
		return auto
	})
}

// sameTemplate reports whether two function templates are declarations of one.
func (c *Checker) sameTemplate(a, b *template) bool {
	if a == nil || b == nil || len(a.params) != len(b.params) || !c.covers(a, b) || !c.covers(b, a) {
		return false
	}
	// Overloads that substitution must choose between differ in what no pattern shows.
	return a.def == nil || b.def == nil || c.isTransparent(a) && c.isTransparent(b)
}

func (c *Checker) specializeFunction(s *syntax.Specifiers, d *syntax.Declarator, def *syntax.FuncDef) {
	t := funcOf(c.declaratorType(c.specifiedType(s), d))
	if set, ok := c.resolveName(d.Name, wantAny).(*overloads); ok {
		for _, f := range c.instantiated(c.entityExpr(set, d.Name, nil).(*overloadSet), standIns(t.Params)) {
			if f.origin != nil && sameSignature(f.typ, t) {
				f.def, f.typ, f.deleted = def, t, def != nil && def.Deleted
				return
			}
		}
	}
	c.errorf("no template defined at the prompt matches this specialization of '%s'", d.Name)
}
