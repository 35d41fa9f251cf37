package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// This file compiles the bodies of functions, each when a text first needs it.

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
