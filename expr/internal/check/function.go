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

func (c *Checker) funcDef(d *syntax.FuncDef) {
	if c.home().kind == inBlock {
		c.errorf("a function can be defined only at the top level: use 'expression --top-level'")
	}
	base := c.specifiedType(&d.Specifiers)
	c.inScopeOf(d.Declarator.Name, func() {
		c.pos = d.Declarator.Pos
		if hasAutoParams(d.Declarator.Func()) {
			c.functionTemplate(&syntax.Template{Pos: d.Pos, Decl: d}, &d.Specifiers, &d.Declarator)
			return
		}
		t := funcOf(c.declaratorType(base, &d.Declarator))
		f := c.declareFunction(&d.Specifiers, &d.Declarator, t)
		if d.Flags&syntax.Extern != 0 && attribute(&d.Specifiers, &d.Declarator, "gnu_inline") != nil {
			return // The body is only a copy of the library's.
		}
		if f.def != nil && f.class == nil {
			c.errorf("redefinition of '%s'", f.name)
		}
		f.def, f.deleted, f.implicit = d, d.Deleted, d.Defaulted && !strings.HasSuffix(f.name, "==") && f.name != "operator<=>"
		if f.home = c.scope; f.class == nil {
			f.typ = t
		}
		c.define(f)
	})
}

// define checks a function that has just been given its body. Only a plain
// function is compiled now; each text that uses any other compiles its own copy.
func (c *Checker) define(f *function) {
	d := f.def
	inHeader := d.Flags&syntax.Inline != 0 && d.File != nil && d.File.Name != "" && d.File.Name != c.request.File
	switch {
	case d.Body == nil:
		f.linked = nil
	case c.depth > 0, inHeader && !f.used:
		f.linked = nil
	case c.home().kind == inClass, d.Flags&syntax.Constexpr != 0 && !f.used:
		f.linked = nil
		c.later(func() { c.withoutEvaluating(func() { c.compile(f, &typed.Func{}) }) })
	default:
		c.compile(f, f.linked)
		c.export(&f.linked.Global)
		c.funcs = append(c.funcs, f.linked)
	}
}

// later queues work for when the text has declared all that it will.
func (c *Checker) later(work func()) {
	from := c.position
	c.queue = append(c.queue, func() {
		c.position = from
		work()
	})
}

// codeOf returns the code of f, arranging for its body to be checked if this text must compile it.
func (c *Checker) codeOf(f *function) *typed.Func {
	undeduced := f.typ != nil && hasAuto(f.typ.Result)
	if c.unevaluated && !undeduced {
		return &typed.Func{}
	}
	if f.used = true; f.linked != nil {
		return c.linkedCode(f)
	}
	if code := c.code[f.identity()]; code != nil {
		if undeduced {
			c.errorf("'%s' is used before its result type is deduced", f.name)
		}
		return code
	}
	if s := c.programSymbol(f); s != nil && s.Link != "" {
		if defined := funcOf(s.Type); undeduced && !hasAuto(withAuto(defined).Result) {
			deduced := *f.typ
			deduced.Result, f.typ, undeduced = defined.Result, &deduced, false
		}
		if !undeduced {
			return &typed.Func{Global: typed.Global{Symbol: s.Link}}
		}
	}
	c.countInstance()
	// It is External until its body is complete, which keeps constant expressions from running it.
	code := &typed.Func{Global: typed.Global{Symbol: f.qualifiedName()}}
	made(&c.code)[f.identity()] = code
	compile := func() {
		if f.fromProgram() {
			c.compileFromSource(f, code)
		} else {
			c.unevaluated = false
			c.compile(f, code)
		}
		code.Linkage = ir.Private
	}
	// Its result type or its value may be needed at once. Failing to read the
	// program's source may be handled by the caller, too.
	if undeduced || f.fromProgram() || f.def != nil && f.def.Flags&syntax.Constexpr != 0 || f.closure != nil {
		if err := c.try(func() { c.within(c.scope, compile) }); err != nil {
			delete(c.code, f.identity())
			panic(bailout{err})
		}
	} else {
		c.later(compile)
	}
	return code
}

// linkedCode returns the code of a function that has a symbol. A C++ prototype
// typed at the prompt may stand for a function of the program, whose symbol is mangled.
func (c *Checker) linkedCode(f *function) *typed.Func {
	if f.def == nil && c.cxx {
		for _, s := range c.program.Lookup(string(f.outer), f.name) {
			if s.Kind == plugin.Function && s.Link != "" && sameSignature(funcOf(s.Type), f.typ) {
				return &typed.Func{Global: typed.Global{Symbol: s.Link}}
			}
		}
	}
	return f.linked
}

// compile checks the body of f into code.
func (c *Checker) compile(f *function, code *typed.Func) {
	if f.def == nil || f.def.Body == nil && !f.def.Defaulted {
		if f.borrowed {
			c.errorf("the source declares '%s', but the debug information has no such function", f)
		}
		c.errorf("'%s' is declared but not defined", f)
	}
	c.within(f.home, func() {
		c.pos = f.def.Declarator.Pos
		c.fn = &body{name: f.name, source: f, result: f.typ.Result}
		c.pattern, c.autos, c.inBase = false, nil, false
		c.push(inBlock)
		code.Attrs, code.Variadic, code.Params = f.attrs, f.typ.Variadic, nil
		var params []*typed.Var
		block := c.collect(func() {
			params = c.parameters(f)
			switch {
			case f.def.Defaulted:
				c.defaultedBody(f, params)
				return
			case f.closure != nil:
				c.enterClosure(f.closure)
			case f.isConstructor():
				c.initializeMembers(f)
			case f.isDestructor():
				c.destroyMembersAfter(f)
			}
			c.stmts(f.def.Body.Stmts)
		})
		c.resolveJumps()
		if hasAuto(c.fn.result) {
			c.setResult(types.Void)
		}
		code.Params, code.Result, code.Body = params, c.fn.result, block
	})
}

// parameters declares those of the function being compiled, after its object.
func (c *Checker) parameters(f *function) (vars []*typed.Var) {
	if f.hasThis() {
		object := types.Qualify(f.class, f.typ.Quals)
		vars = append(vars, &typed.Var{Type: types.PointerTo(object)})
		c.fn.this = deref(c.load(ref(vars[0])), object)
	}
	written, rest := f.def.Declarator.Func().Params, f.typ.Params
	for i, p := range written {
		count := 1
		if p.Declarator.Pack {
			count = len(rest) - len(written[i+1:])
		}
		if count < 0 || count > len(rest) {
			c.errorf("the parameters do not match those of '%s'", f)
		}
		switch ts := rest[:count]; {
		case p.Declarator.Pack || c.cxx:
			vars = append(vars, c.declareParam(p, ts)...)
		case f.typ.Unprototyped && isKind(ts[0], types.KindFloat):
			passed := &typed.Var{Type: types.Double}
			c.initLocal(c.declareParam(p, ts)[0], cast(c.load(ref(passed)), types.Float))
			vars = append(vars, passed)
		case pointee(ts[0]) != nil && isVariable(pointee(ts[0])):
			// Its lengths must come from this activation's parameters.
			vars = append(vars, c.declareParam(p, []types.Type{c.paramType(p)})...)
			c.flushBounds()
		default:
			vars = append(vars, c.declareParam(p, ts)...)
		}
		rest = rest[count:]
	}
	if len(rest) > 0 {
		c.errorf("the parameters do not match those of '%s'", f)
	}
	for _, v := range vars {
		c.requireRoom(v.Type)
	}
	return vars
}
