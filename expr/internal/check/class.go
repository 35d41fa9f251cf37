package check

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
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

// classScope returns the scope that a class's members are written in.
func (c *Checker) classScope(r *types.Record) *scope {
	if cl := classOf(r); cl != nil {
		return cl.scope
	}
	return &scope{kind: inClass, class: r, parent: c.enclosingScope(namespace(r.Scope))}
}
