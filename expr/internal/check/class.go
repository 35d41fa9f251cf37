package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// A class is what the checker knows of a record that was declared at the prompt. It is the record's Origin.
type class struct {
	defining    bool
	transparent bool // a union that is passed as its first member

	// The rest is for C++.
	scope     *scope // its members, but for the non-static data
	bases     []types.Base
	methods   []*function
	inherits  []*types.Record // the bases whose constructors it has
	mutable   []string
	hidesData bool                          // it has a private or protected data member
	defaults  map[string]syntax.Initializer // of data members

	template *template // that it is an instance of
	args     []templateArg
	closure  *closure
}

func classOf(t types.Type) *class {
	if r := recordOf(t); r != nil {
		cl, _ := r.Origin.(*class)
		return cl
	}
	return nil
}

func (c *Checker) hasMutable(t types.Type) bool {
	return c.anyPart(t, func(r *types.Record) bool { return classOf(r) != nil && len(classOf(r).mutable) > 0 })
}

func (c *Checker) baseClasses(written []syntax.Base) (bases []types.Base) {
	for _, b := range written {
		add := func() {
			t := types.Unqualified(c.namedType(b.Name))
			if recordOf(t) == nil {
				c.errorf("the base '%s' is not a class", t)
			}
			c.bodyOf(recordOf(t))
			if b.Virtual || recordOf(t).Body().Dynamic && c.anyPart(t, hasVirtualBase) {
				c.unsupported("defining a class with a virtual base")
			}
			bases = append(bases, types.Base{Type: t})
		}
		if b.Expand {
			c.expand(b.Name, add)
		} else {
			add()
		}
	}
	return bases
}

func hasVirtualBase(r *types.Record) bool {
	return slices.ContainsFunc(r.Body().Bases, func(b types.Base) bool { return b.Virtual })
}

// staticMember declares or defines a static data member. Its initializer is checked when a text uses it.
func (c *Checker) staticMember(d definition) {
	v, _ := c.declared(d.name).(*variable)
	switch defines := d.item.Name.Qualifier != nil; {
	case defines && v == nil:
		c.errorf("no static member named '%s' in '%s'", d.name, c.home().class)
	case !defines:
		v = d.variable
		c.declare(d.name, v)
	case d.item.Init.Style == syntax.NoInit && v.define != nil:
		return
	}
	v.define = c.lazyVariable(d)
}

// lazyVariable returns how a text gets at a static variable that is defined where it is first used.
func (c *Checker) lazyVariable(d definition) func(*Checker) *variable {
	home, key := c.scope, fmt.Sprint(c.nextSerial())
	name, t := d.name, d.typ
	var constant *variable
	return func(c *Checker) *variable {
		if constant != nil {
			return constant
		}
		d := definition{variable: &variable{name: name, typ: t, storage: &typed.Var{}}, spec: d.spec, item: d.item}
		d.args = func() []typed.Expr { return c.initializerArgs(d.item.Init) }
		c.within(home, func() {
			c.fn, c.unevaluated = &body{startup: true}, false
			if value := c.initializer(d); d.value == nil {
				d.prepare = c.shareStatic(d, value, key)
			} else if d.storage = nil; isScalar(d.typ) {
				constant = d.variable
			}
		})
		return d.variable
	}
}

// knowsDefaults reports whether hasDefault is sure to be right. Only the source shows default member
// initializers, but the system's C headers have none, and nor do the library's aggregates.
func (c *Checker) knowsDefaults(r *types.Record) bool {
	body := r.Body()
	return classOf(r) != nil || r.Language != types.LangCXX || len(body.Fields) == 0 || body.Decl.File == "" ||
		strings.HasPrefix(body.Decl.File, "/usr/") && strings.HasSuffix(body.Decl.File, ".h") && r.Scope == "" ||
		container.IsStd(r, r.TemplateName()) || c.classSource(r) != nil
}

func (c *Checker) requireDefaults(r *types.Record) {
	if !c.knowsDefaults(r) {
		c.errorf("'%s' may have default member initializers, and dbg cannot read them from %s; give every member a value", r, r.Body().Decl.File)
	}
}

func (c *Checker) hasDefaults(r *types.Record) bool {
	return slices.ContainsFunc(r.Body().Fields, func(f types.Field) bool { return c.hasDefault(r, f.Name) })
}

// hasDefault reports whether a data member has a default initializer.
func (c *Checker) hasDefault(r *types.Record, name string) bool {
	if cl := classOf(r); cl != nil {
		return cl.defaults[name].Style != syntax.NoInit
	}
	return c.initializerSource(r, name) != nil
}

// memberDefault returns the value that a default member initializer gives a member of object.
func (c *Checker) memberDefault(object typed.Expr, f types.Field) (value typed.Expr) {
	r := recordOf(object.Type())
	var init syntax.Initializer
	if cl := classOf(r); cl != nil {
		init = cl.defaults[f.Name]
	} else {
		init = c.sourceInitializer(r, f.Name)
	}
	c.within(c.classScope(r), func() {
		fn, this := c.fn, c.fn.this
		defer func() { fn.this = this }()
		fn.this = view(object, r, typed.LValue)
		_, value = c.initialValue(f.Type, init.Style, c.initializerArgs(init))
	})
	return value
}

// classScope returns the scope that a class's members are written in.
func (c *Checker) classScope(r *types.Record) *scope {
	if cl := classOf(r); cl != nil {
		return cl.scope
	}
	return &scope{kind: inClass, class: r, parent: c.enclosingScope(namespace(r.Scope))}
}

// initializeMembers emits what comes before the body of the constructor f.
func (c *Checker) initializeMembers(f *function) {
	self := c.fn.this
	values := func(t types.Type, init syntax.Initializer) typed.Expr {
		_, value := c.initialValue(t, init.Style, c.initializerArgs(init))
		return value
	}
	parts := c.partsOf(f.class)
	written := map[part]func() typed.Expr{}
	for _, init := range f.def.Inits {
		c.pos = init.Name.Pos
		if init.Expand {
			c.unsupported("a pack of base initializers")
		}
		i := slices.IndexFunc(parts, func(p part) bool { return init.Name.IsPlain() && p.Name == init.Name.Ident })
		if i < 0 {
			t, _ := c.resolveName(init.Name, wantScope).(types.Type)
			if t != nil && same(t, f.class) {
				c.eval(initAt(self, values(t, init.Init)))
				return
			}
			i = slices.IndexFunc(parts, func(p part) bool { return p.base && t != nil && same(p.Type, t) })
		}
		if i < 0 {
			c.errorf("'%s' is not a direct member or base of '%s'", init.Name, f.class)
		}
		written[parts[i]] = func() typed.Expr { return values(parts[i].Type, init.Init) }
	}
	value := func(p part) typed.Expr {
		if written[p] == nil {
			return nil
		}
		return written[p]()
	}
	c.eachInitializer(self, nil, value, func(p *part, code typed.Expr) {
		if c.eval(code); p == nil {
			return
		}
		if undo := c.destroy(p.of(self)); undo != nil {
			c.deferred(&typed.Defer{X: undo, OnUnwind: true, OnlyThen: true})
		}
	})
}

// destroyMembersAfter arranges for what comes after the body of the destructor f.
func (c *Checker) destroyMembersAfter(f *function) {
	if f.class.Body().Dynamic {
		c.eval(c.setVtable(c.fn.this))
	}
	for _, p := range c.partsOf(f.class) {
		if code := c.destroy(p.of(c.fn.this)); code != nil && f.class.Tag != types.Union {
			c.deferred(&typed.Defer{X: code, OnUnwind: true})
		}
	}
}

// defaultedBody emits the body of a function that its source defines as = default.
func (c *Checker) defaultedBody(f *function, params []*typed.Var) {
	self := c.fn.this
	switch {
	case f.isDestructor():
		c.destroyMembersAfter(f)
	case f.isConstructor() && len(params) == 1:
		c.initializeMembers(f)
	case f.isConstructor():
		c.eval(c.initializeParts(self, referent(c.load(ref(params[1])), params[1].Type), nil))
	case f.name == "operator=":
		c.emit(&typed.Return{X: c.addressOf(c.assignParts(self, referent(c.load(ref(params[1])), params[1].Type)))})
	case isDefaultedComparison(f):
		result := c.defaultedComparison(f, self, c.through(ref(params[1])))
		if hasAuto(c.fn.result) {
			c.setResult(result.Type())
		}
		c.emit(&typed.Return{X: c.convert(result, c.fn.result)})
	default:
		c.unsupported("a defaulted " + f.name)
	}
}
