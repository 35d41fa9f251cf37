package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// This file has what special members do to the bases and members of an object.

// A part is a direct base or a data member.
type part struct {
	types.Field
	base bool
}

// partsOf lists the parts of a class in the order of their construction.
func (c *Checker) partsOf(r *types.Record) (parts []part) {
	body := c.bodyOf(r)
	c.spend(nodeCost * len(body.Fields))
	for _, b := range body.Bases {
		if b.Virtual {
			c.errorf("'%s' has a virtual base, and the program has no code to make or destroy one", r)
		}
		parts = append(parts, part{types.Field{Type: b.Type, Offset: b.Offset}, true})
	}
	for _, f := range body.Fields {
		if !f.Artificial && (f.Name != "" || f.BitSize == 0) {
			parts = append(parts, part{Field: f})
		}
	}
	return parts
}

// of designates the part in an object. A reference member is the reference itself.
func (p part) of(object typed.Expr) typed.Expr {
	f := at(object, p.Offset, types.Qualify(p.Type, cv(object.Type())), object.Category())
	f.BitOffset, f.BitSize = p.BitOffset, p.BitSize
	return f
}

// initializeParts returns what a constructor does before its body. Each part is copied from
// source if that is set, or else takes the value that written gives it, or else its default.
func (c *Checker) initializeParts(self, source typed.Expr, written func(part) typed.Expr) typed.Expr {
	result := nothing()
	c.eachInitializer(self, source, written, func(_ *part, code typed.Expr) { result = seq(result, code) })
	return result
}

// eachInitializer passes the steps of initializeParts to step, one at a time.
func (c *Checker) eachInitializer(self, source typed.Expr, written func(part) typed.Expr, step func(*part, typed.Expr)) {
	r := recordOf(self.Type())
	parts := c.partsOf(r)
	tablePending := r.Body().Dynamic
	for _, p := range parts {
		if tablePending && !p.base {
			step(nil, c.setVtable(self))
			tablePending = false
		}
		var value typed.Expr
		c.within(c.scope, func() {
			if c.inBase = p.base; source != nil {
				value = c.copyObject(p.of(source))
			} else if written != nil {
				value = written(p)
			}
			switch {
			case value != nil:
			case c.hasDefault(r, p.Name):
				value = c.memberDefault(self, p.Field)
			case r.Tag != types.Union:
				value = c.defaultInit(p.Type)
			}
		})
		if value != nil {
			step(&p, initAt(p.of(self), value))
		}
	}
	if tablePending {
		step(nil, c.setVtable(self))
	}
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
