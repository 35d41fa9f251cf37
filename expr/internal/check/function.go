package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A function is one that the program or the user declares, or a template for such.
type function struct {
	name  string // with no qualifier or template arguments
	outer namespace
	typ   *types.Func // nil if the program does not say
	class *types.Record

	static, virtual, pure, explicit, deleted bool
	// implicit marks a special member that does what the compiler's own would.
	implicit bool
	slot     int64 // in the virtual table, or -1
	attrs    ir.Attrs
	// loose marks a C library function, whose arguments convert as in C.
	loose bool

	instance     bool // of a template
	templateArgs []templateArg
	template     *template // set if this is the template itself
	origin       *template // of an instance from the prompt

	// A function of the program has one of these.
	symbol *plugin.Symbol
	method *types.Method

	// A function from the prompt has these.
	serial    int
	home      *scope
	defaults  []syntax.Expr // by parameter, or nil
	def       *syntax.FuncDef
	linked    *typed.Func // its symbol, unless each text compiles its own copy
	closure   *closure    // for a lambda's operator()
	inherited *function   // the base's constructor that this one stands for
	// borrowed marks one that is neither from the prompt nor described, but read from the program's source.
	borrowed bool
	used     bool
}

// An overloads is the functions that a name means. It is never changed.
type overloads struct {
	funcs   []*function
	imports []*importedName // which lookup expands into funcs
}

func (f *function) fromProgram() bool   { return f.symbol != nil || f.method != nil }
func (f *function) hasThis() bool       { return f.class != nil && !f.static }
func (f *function) isDestructor() bool  { return strings.HasPrefix(f.name, "~") }
func (f *function) isConstructor() bool { return f.class != nil && f.name == f.class.TemplateName() }

func (f *function) qualifiedName() string {
	name := f.name
	if f.instance {
		name += spellArgs(f.templateArgs)
	}
	if f.class != nil {
		return f.class.String() + "::" + name
	}
	return f.outer.qualify(name)
}

func (f *function) String() string {
	if f.typ == nil {
		return f.qualifiedName() + "(...)"
	}
	return f.qualifiedName() + f.typ.Signature()
}

// identity is the same for all descriptions of one function.
func (f *function) identity() any {
	if f.symbol != nil {
		return f.String()
	}
	return f
}

// sameSignature reports whether two functions cannot overload each other.
func sameSignature(a, b *types.Func) bool {
	return a != nil && b != nil && a.Variadic == b.Variadic && a.Quals == b.Quals && a.Ref == b.Ref &&
		slices.EqualFunc(a.Params, b.Params, same)
}

func (c *Checker) nextSerial() int {
	c.session.serial++
	return c.session.serial
}

// newFunction describes the function that a declarator declares here.
func (c *Checker) newFunction(s *syntax.Specifiers, d *syntax.Declarator, t *types.Func) *function {
	f := &function{name: d.Name.Ident, outer: c.qualifier(), typ: t, slot: -1, home: c.scope, serial: c.nextSerial()}
	if d.Name.Conversion != nil && t != nil {
		f.name = "operator " + t.Result.String()
	}
	if home := c.home(); home.kind == inClass && s.Flags&syntax.Friend == 0 {
		f.class = home.class
		f.static = s.Flags&syntax.Static != 0 || isAllocator(f.name)
		f.virtual, f.explicit = s.Flags&syntax.Virtual != 0, s.Flags&syntax.Explicit != 0
	}
	return f
}

func isAllocator(name string) bool {
	return strings.HasPrefix(name, "operator new") || strings.HasPrefix(name, "operator delete")
}

var functionAttrs = [...]struct {
	name  string
	attrs ir.Attrs
}{
	{"noreturn", ir.NoReturn}, {"noinline", ir.NoInline}, {"noipa", ir.NoInline}, {"always_inline", ir.AlwaysInline},
	{"const", ir.ReadNone | ir.NoUnwind}, {"pure", ir.ReadOnly | ir.NoUnwind}, {"returns_twice", ir.ReturnsTwice},
}

// describeFunction adds what one more declaration says of f.
func describeFunction(f *function, s *syntax.Specifiers, d *syntax.Declarator) {
	if s.Flags&syntax.Noreturn != 0 {
		f.attrs |= ir.NoReturn
	}
	for _, a := range functionAttrs {
		if attribute(s, d, a.name) != nil {
			f.attrs |= a.attrs
		}
	}
	if params := d.Func(); params != nil && f.defaults == nil {
		for i, p := range params.Params {
			if p.Default != nil {
				f.defaults = append(append(f.defaults, make([]syntax.Expr, i-len(f.defaults))...), p.Default)
			}
		}
	}
}

// declareFunction returns the function that a declarator names, which may be new.
func (c *Checker) declareFunction(s *syntax.Specifiers, d *syntax.Declarator, t *types.Func) *function {
	f := c.newFunction(s, d, t)
	if s.Flags&syntax.Friend != 0 {
		inner := c.scope
		defer func() { c.scope = inner }()
		for c.scope.kind != inNamespace {
			c.scope = c.scope.parent
		}
		f.outer = c.scope.path
	}
	if earlier := c.redeclared(f); earlier != nil {
		f = earlier
	} else if d.Name.Qualifier != nil && f.class != nil {
		c.errorf("'%s' matches no declaration in '%s'", f, f.class)
	} else {
		c.addFunction(f)
	}
	describeFunction(f, s, d)
	if f.class == nil && f.linked == nil && f.def == nil {
		f.linked = &typed.Func{Global: typed.Global{Symbol: c.symbolFor(f)}}
	}
	if f.linked != nil {
		if f.linked.Attrs = f.attrs; d.AsmLabel != "" {
			f.linked.Symbol = d.AsmLabel
		}
	}
	return f
}

// redeclared returns this text's earlier declaration of f, or nil.
func (c *Checker) redeclared(f *function) *function {
	set, _ := c.declared(f.name).(*overloads)
	if set == nil {
		if c.declared(f.name) != nil {
			c.errorf("redefinition of '%s'", f.name)
		}
		return nil
	}
	for _, g := range set.funcs {
		switch {
		case g.template != nil || c.cxx && !sameSignature(f.typ, g.typ):
			continue
		case !compatible(f.typ, g.typ) && !(hasAuto(f.typ.Result) && c.cxx):
			c.errorf("conflicting types for '%s': '%s' and '%s'", f.name, g.typ, f.typ)
		case g.typ.Unprototyped:
			g.typ = f.typ
		}
		return g
	}
	return nil
}

// addFunction adds f to the overloads of its name. It replaces one of the same signature from an earlier text.
func (c *Checker) addFunction(f *function) {
	set, _ := c.declared(f.name).(*overloads)
	if home := c.home(); set == nil && home.kind == inNamespace && c.cxx {
		set, _ = c.global(home.path.qualify(f.name)).(*overloads)
	}
	if set == nil {
		set = &overloads{}
	}
	c.spend(8 * len(set.funcs))
	replaced := func(g *function) bool { return sameSignature(f.typ, g.typ) || c.sameTemplate(f.template, g.template) }
	funcs := slices.DeleteFunc(slices.Clone(set.funcs), replaced)
	c.bind(f.name, &overloads{funcs: append(funcs, f), imports: set.imports})
	if f.class != nil {
		classOf(f.class).methods = append(classOf(f.class).methods, f)
	}
}

// symbolFor names a function's symbol. That is its own name, unless an overload has taken it.
func (c *Checker) symbolFor(f *function) string {
	name := f.outer.qualify(f.name)
	if set, ok := c.declared(f.name).(*overloads); ok && c.cxx {
		if slices.ContainsFunc(set.funcs, func(g *function) bool { return g.linked != nil && g.linked.Symbol == name }) {
			return f.String()
		}
	}
	return name
}
