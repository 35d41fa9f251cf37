package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

type templateKind uint8

const (
	classTemplate templateKind = iota
	aliasTemplate
	variableTemplate
	funcTemplate
)

// A template is one that was defined at the prompt. Each instance checks its syntax anew.
type template struct {
	kind   templateKind
	name   string
	params []*syntax.TemplateParam
	home   *scope

	spec       *syntax.Specifiers
	item       *syntax.Item       // of an alias or variable
	declarator *syntax.Declarator // of a function
	def        *syntax.FuncDef

	pattern         []syntax.TemplateArg // what a specialization is for
	specializations []*template
	members         []*syntax.Template // of a class, defined outside it
	instances       []instance
}

type instance struct {
	args []templateArg
	hash uint64 // of args
	entity
}

func (t *template) addInstance(args []templateArg, e entity) {
	t.instances = append(t.instances, instance{args, hashArgs(args), e})
}

// specialize applies the arguments of a name to the template that it means. Functions take theirs when they are called.
func (c *Checker) specialize(e entity, n *syntax.Name) entity {
	if r, ok := e.(*types.Record); ok {
		if u := unknownOf(r); u != nil && u.param != nil {
			return dependentOn(r, c.templateArgs(n.Args))
		} else if isDependent(r) {
			return notDeduced
		}
		if cl := classOf(r); cl != nil && cl.template != nil {
			e = cl.template
		} else if cl == nil {
			e = c.inProgram(namespace(r.Scope), r.TemplateName(), wantScope)
		}
	}
	switch t := e.(type) {
	case *overloads, libraryTemplate:
		return e
	case *template:
		args := c.templateArgs(n.Args)
		if t.kind != aliasTemplate && slices.ContainsFunc(args, templateArg.isDependent) {
			return dependentOn(t, args)
		}
		return c.instantiate(t, args)
	case *instances:
		args := c.templateArgs(n.Args)
		if slices.ContainsFunc(args, templateArg.isDependent) {
			return dependentOn(t, args)
		}
		return c.programInstance(t, args)
	}
	c.errorf("'%s' is not a template", n.Ident)
	return nil
}

// programInstance finds the instance of one of the program's class templates.
func (c *Checker) programInstance(t *instances, args []templateArg) types.Type {
	name := t.name + spellArgs(args)
	var defaulted []types.Type
	for _, candidate := range t.types {
		switch own := argsOf(recordOf(candidate)); {
		case len(own) == 0 || !startsWith(own, args):
		case len(own) == len(args):
			return candidate
		case areDefaults(recordOf(candidate), own, len(args)):
			if !slices.ContainsFunc(defaulted, func(other types.Type) bool { return same(other, candidate) }) {
				defaulted = append(defaulted, candidate)
			}
		}
	}
	if len(defaulted) == 1 {
		return defaulted[0]
	}
	// A class that is only declared has its arguments in its name alone.
	if found, ok := c.inProgram(namespace(recordOf(t.types[0]).Scope), name, wantScope).(types.Type); ok {
		return found
	}
	var known string
	for _, candidate := range t.types[:min(len(t.types), maxListed)] {
		known += "\n    " + candidate.String()
	}
	c.errorf("the program has no instance '%s'; it has:%s", name, known)
	return nil
}

// areDefaults reports whether the arguments of r, from the first one not written, are plausibly its defaults.
func areDefaults(r *types.Record, args []templateArg, written int) bool {
	for i, arg := range args[written:] {
		if arg.name == "" || written+i > 0 && arg.name == args[written+i-1].name {
			return false // It is part of a pack.
		}
		helper := recordOf(arg.typ)
		if !container.IsStd(r, r.TemplateName()) || helper == nil {
			continue
		}
		usual := []string{"allocator", "char_traits", "less", "hash", "equal_to", "default_delete", "deque", "vector", "ratio"}
		if !slices.ContainsFunc(usual, func(name string) bool { return container.IsStd(helper, name) }) {
			return false
		}
	}
	return true
}

// bindParams returns a scope in which a template's parameters have args, and those with the defaults added.
func (c *Checker) bindParams(t *template, args []templateArg) (s *scope, all []templateArg) {
	s = &scope{kind: inTemplate, parent: t.home}
	c.within(s, func() {
		for _, p := range t.params {
			var own []templateArg
			switch {
			case p.Pack:
				own, args = args, nil
			case len(args) > 0:
				own, args = args[:1], args[1:]
			case p.Default != nil:
				own = []templateArg{c.templateArg(*p.Default)}
			default:
				c.errorf("too few arguments for the template '%s'", t.name)
			}
			all = append(all, c.bindParam(p, own)...)
		}
	})
	if len(args) > 0 {
		c.errorf("too many arguments for the template '%s'", t.name)
	}
	return s, all
}

// bindParam gives a parameter its arguments in the current scope, and returns them as converted.
func (c *Checker) bindParam(p *syntax.TemplateParam, args []templateArg) []templateArg {
	args = slices.Clone(args)
	elements := make(pack, len(args))
	if len(args) > maxPack {
		c.giveUp("the parameter pack '%s' is too long (the limit is %d elements)", p.Name, maxPack)
	}
	c.spend(nodeCost / 4 * len(args))
	for i, arg := range args {
		switch {
		case arg.isDependent():
		case p.Value != nil && arg.value == nil, p.Value == nil && arg.value != nil, p.Template != (arg.template != nil):
			c.errorf("'%s' is the wrong kind of argument for the template parameter '%s'", arg, p.Name)
		case p.Value != nil:
			if t := types.Unqualified(c.paramType(p.Value)); types.IntegerOf(t) != nil {
				args[i].value = cast(arg.value, t).(*typed.Const)
			}
		case arg.typ != nil:
			args[i].typ = canonical(c.bounded(arg.typ))
		}
		elements[i] = args[i].entity()
	}
	if p.Pack {
		made(&c.scope.names)[p.Name] = elements
	} else {
		made(&c.scope.names)[p.Name] = elements[0]
	}
	return args
}

// knownInstance returns the instance that t already has for args, or nil.
func (c *Checker) knownInstance(t *template, args []templateArg) entity {
	c.spend(len(t.instances) / 16)
	hash := hashArgs(args)
	for i := range t.instances {
		known := &t.instances[i]
		if known.hash != hash {
			continue
		}
		if c.spend(nodeCost); sameArgs(known.args, args) {
			return known.entity
		}
	}
	return nil
}

// instantiate returns an instance of a class, alias or variable template.
func (c *Checker) instantiate(t *template, args []templateArg) (e entity) {
	s, args := c.bindParams(t, args)
	if known := c.knownInstance(t, args); known != nil {
		return known
	}
	c.countInstance()
	chosen := t
	if special, inside := c.specialization(t, args); special != nil {
		chosen, s = special, inside
	}
	c.within(s, func() {
		c.fn, c.unevaluated, c.inBase = &body{startup: true}, false, false
		switch t.kind {
		case aliasTemplate:
			e = c.declaratorType(c.specifiedType(t.spec), &t.item.Declarator)
		case variableTemplate:
			e = c.instantiateVariable(chosen)
			t.addInstance(args, e)
		default:
			c.pattern = false
			e = c.instantiateClass(t, chosen, args)
		}
	})
	return e
}

func (c *Checker) instantiateVariable(t *template) *variable {
	v := &variable{name: t.name, typ: c.declaratorType(c.specifiedType(t.spec), &t.item.Declarator)}
	if hasAuto(v.typ) {
		v.typ = c.deduceVariable(v.typ, t.item, c.initializerArgs(t.item.Init))
	}
	if t.spec.Flags&syntax.Constexpr != 0 {
		v.typ = types.Qualify(v.typ, types.Const)
	}
	v.define = c.lazyVariable(definition{variable: v, spec: t.spec, item: t.item})
	return v
}

func (c *Checker) instantiateClass(t, chosen *template, args []templateArg) *types.Record {
	spec := chosen.spec.Type.(*syntax.Record)
	r := &types.Record{
		Tag: recordTags[spec.Kind], Name: t.name + spellArgs(args), Scope: string(c.qualifier()),
		Language: types.LangCXX, Origin: &class{template: t, args: args},
	}
	if c.spend(len(r.Name)); len(r.Name) > maxTypeName {
		c.giveUp("the name of this instance of '%s' is too long (the limit is %d characters)", t.name, maxTypeName)
	}
	if !spec.Defined {
		return r
	}
	t.addInstance(args, r)
	defer func() {
		if r.Body() == nil {
			t.instances = slices.DeleteFunc(t.instances, func(i instance) bool { return i.entity == entity(r) })
		}
	}()
	c.defineRecord(r, spec)
	if chosen == t {
		for _, member := range t.members {
			c.defineMember(t, member, args)
		}
	}
	return r
}

// defineMember applies a definition from outside a class template to one instance.
func (c *Checker) defineMember(t *template, d *syntax.Template, args []templateArg) {
	s, _ := c.bindParams(&template{name: t.name, params: d.Params, home: t.home}, args)
	c.within(s, func() { c.decl(d.Decl) })
}

// specialization returns the most specialized form of t that suits args, and its scope, or nil.
func (c *Checker) specialization(t *template, args []templateArg) (chosen *template, inside *scope) {
	var matches []*template
	for _, special := range t.specializations {
		if s := c.matchSpecialization(t, special, args); s != nil {
			if matches = append(matches, special); chosen == nil || c.covers(chosen, special) {
				chosen, inside = special, s
			}
		}
	}
	for _, other := range matches {
		if other != chosen && !c.covers(other, chosen) {
			c.errorf("several specializations of '%s' suit %s", t.name, spellArgs(args))
		}
	}
	return chosen, inside
}
