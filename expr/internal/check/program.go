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

// This file turns the program's symbols into entities. Those last only for one text.

func (c *Checker) inProgram(n namespace, name string, w want) entity {
	if w == wantTag && !c.cxx {
		if t := c.program.Tag(name); t != nil {
			return t
		}
		return nil
	}
	if n == "" && w != wantTag {
		// These need no search, which could mean reading every library's debug information.
		if t := standardTypedef(name); t != nil {
			return t
		}
	}
	return c.fromSymbols(c.program.Lookup(string(n), name), name, w)
}

func (c *Checker) fromSymbols(symbols []*plugin.Symbol, name string, w want) entity {
	var set overloads
	template := instances{name: name}
	for _, s := range symbols {
		switch r, _ := s.Type.(*types.Record); {
		case s.Kind == plugin.Function && w == wantAny:
			if recordOf(s.Class) != nil {
				return c.lookupMember(recordOf(s.Class), name, w)
			}
			set.funcs = mergeFunctions(set.funcs, []*function{c.fromFunction(s)})
		case len(set.funcs) > 0:
		case s.Kind == plugin.Type && r != nil && r.TemplateName() == name && r.Name != name:
			template.types = append(template.types, r)
		default:
			if e := c.fromSymbol(s); w.accepts(e) {
				return e
			}
		}
	}
	switch {
	case len(set.funcs) > 0:
		if !c.cxx {
			set.funcs = set.funcs[:1]
		}
		return &set
	case len(template.types) > 0:
		return &template
	}
	return nil
}

func (c *Checker) fromSymbol(s *plugin.Symbol) entity {
	switch s.Kind {
	case plugin.Variable:
		v := &variable{name: s.Name, typ: s.Type}
		if v.typ == nil {
			v.typ = c.libraryType(s.Name)
		}
		if s.Link != "" {
			v.storage = external(s.Link, v.typ)
		}
		return v
	case plugin.Type:
		return s.Type
	case plugin.Enumerator:
		return &alias{x: integer(s.Type, s.Value)}
	case plugin.Namespace:
		return namespace(s.Name)
	}
	return nil
}

func (c *Checker) fromFunction(s *plugin.Symbol) *function {
	f := &function{typ: funcOf(s.Type), symbol: s, slot: -1}
	f.outer, f.name = split(s.Name)
	f.setTemplateArgs(s.TemplateArgs)
	// A library's debug information may describe only an assembly routine, or lack the code.
	if f.outer == "" && (f.typ == nil || f.typ.Unprototyped || s.Link == "") {
		if t := funcOf(c.libraryType(f.name)); t != nil && (f.typ == nil || c.program.HasLink(f.name)) {
			f.typ, f.loose = t, true
			if s.Link == "" {
				f.symbol = &plugin.Symbol{Link: f.name}
			}
		}
	}
	return f
}

// setTemplateArgs marks f as an instance if its name has template arguments, and cuts those off.
func (f *function) setTemplateArgs(args []types.TemplateArg) {
	if name, spelled := cutArgs(f.name); spelled != "" || len(args) > 0 {
		f.name, f.instance, f.templateArgs = name, true, fromTemplateArgs(args)
	}
}

// cutArgs parts a function's name from its template arguments.
func cutArgs(name string) (bare, args string) {
	if !strings.HasSuffix(name, ">") || strings.HasPrefix(name, "operator ") && !isAllocator(name) || name == "operator<=>" {
		return name, ""
	}
	depth := 0
	for i := len(name) - 1; i > 0; i-- {
		switch name[i] {
		case '>':
			depth++
		case '<':
			if depth--; depth == 0 {
				return strings.TrimSuffix(name[:i], " "), name[i:]
			}
		}
	}
	return name, ""
}

// withAuto replaces the result type that gcc gives the declaration of a method whose result is deduced.
func withAuto(t *types.Func) *types.Func {
	undeduced := *t
	undeduced.Result = mapType(t.Result, func(leaf types.Type) types.Type {
		if b, ok := leaf.(*types.Basic); ok && b.Name == "auto" {
			return autoType
		} else if ok && b.Name == "decltype(auto)" {
			return decltypeAuto
		}
		return leaf
	})
	if hasAuto(undeduced.Result) {
		return &undeduced
	}
	return t
}

func (c *Checker) fromMethod(class *types.Record, m *types.Method) *function {
	if f := c.methods[m]; f != nil {
		return f
	}
	f := &function{
		name: m.Name, typ: m.Type, class: class, method: m, slot: m.Slot,
		static: m.Static, virtual: m.Virtual, explicit: m.Explicit, deleted: m.Deleted,
	}
	f.setTemplateArgs(m.TemplateArgs)
	special := f.isDestructor() || f.isConstructor() && len(f.typ.Params) == 0 || (f.isConstructor() || f.name == "operator=") && copies(f)
	f.implicit = special && (m.Artificial || m.Defaulted)
	f.typ = withAuto(f.typ)
	made(&c.methods)[m] = f
	return f
}

// programSymbol returns where the program defines f, or nil if f is from the prompt.
func (c *Checker) programSymbol(f *function) *plugin.Symbol {
	if f.method != nil {
		return c.program.Method(f.class, f.method)
	}
	return f.symbol
}

// hasCode reports whether the program holds code for f.
func (c *Checker) hasCode(f *function) bool {
	s := c.programSymbol(f)
	return s != nil && s.Link != ""
}

func (c *Checker) fromStatic(class *types.Record, s *types.Static) entity {
	v := &variable{name: s.Name, typ: s.Type}
	if s.Constant != nil && isScalar(s.Type) {
		v.value = constant(types.Unqualified(s.Type), ir.LoadBits(s.Constant[:min(len(s.Constant), 16)]))
		return v
	}
	// clang gives no value to a constant that it never needed. At the prompt, an array must be the program's own.
	isTable := isArray(s.Type) && c.fn.source != nil
	if source := c.classSource(class); source != nil && (isScalar(s.Type) || isTable) && isConst(s.Type) {
		if e, ok := c.unusedAmong(source.Members, s.Name, c.classScope(class)).(*variable); ok {
			return e
		}
	}
	if symbol := c.program.Static(class, s); symbol != nil {
		return c.fromSymbol(symbol)
	}
	return v
}

// A frame is what the function that the program is stopped in adds to C++ lookup.
type frame struct {
	this     typed.Expr    // the object of the method, or that which a lambda captured
	class    *types.Record // of this, or of a static method
	closure  typed.Expr    // the lambda being run
	function *plugin.Symbol
	outer    *scope
}

func (c *Checker) currentFrame() *frame {
	if c.frame != nil {
		return c.frame
	}
	context := c.program.Context()
	f := &frame{function: context.Function, outer: namespaceScope(namespace(context.Namespace))}
	c.frame = f
	if f.function == nil {
		return f
	}
	f.class = recordOf(f.function.Class)
	// gcc calls a lambda's object __closure, and clang calls it this.
	for _, name := range []string{"__closure", "this"} {
		s := c.program.Local(name)
		if s == nil || recordOf(pointee(s.Type)) == nil {
			continue
		}
		if object := deref(c.load(ref(external(s.Link, s.Type))), pointee(s.Type)); isProgramClosure(recordOf(object.Type()), f.function) {
			f.closure = object
		} else {
			f.this = object
		}
	}
	if pointer := c.captured(f, "this"); f.this == nil && pointer != nil {
		if f.this = pointer; isPointer(pointer.Type()) {
			f.this = deref(c.load(pointer), pointee(pointer.Type()))
		}
	}
	if f.this != nil {
		f.class = recordOf(f.this.Type())
	}
	if f.closure != nil && f.this != nil {
		f.outer = namespaceScope(namespace(f.class.Scope))
	}
	return f
}

func isProgramClosure(r *types.Record, running *plugin.Symbol) bool {
	return (r.Name == "" || strings.Contains(r.Name, "lambda(")) && strings.Contains(running.Name, "operator()")
}

// captured returns what the lambda being run has captured under a name, or nil.
func (c *Checker) captured(f *frame, name string) typed.Expr {
	if f.closure != nil {
		for _, spelling := range []string{name, "__" + name} {
			if m := ownField(recordOf(f.closure.Type()), spelling); m != nil {
				return c.through(at(f.closure, m.Offset, m.Type, typed.LValue))
			}
		}
	}
	return nil
}

func (c *Checker) inFrameLocals(name string) entity {
	s := c.program.Local(name)
	if s == nil {
		return nil
	}
	v := c.fromSymbol(s).(*variable)
	v.framed = true
	return v
}

func (c *Checker) inFrame(name string, w want) entity {
	if w == wantAny {
		if e := c.inFrameLocals(name); e != nil {
			return e
		}
	}
	if !c.cxx {
		return nil
	}
	f := c.currentFrame()
	if x := c.captured(f, name); x != nil && w == wantAny {
		return &alias{x: x}
	}
	if f.function != nil {
		if e := templateParam(f.function.TemplateArgs, name); w.accepts(e) {
			return e
		}
	}
	if f.class != nil {
		if e := c.inClass(f.class, name, w); e != nil {
			return e
		}
	}
	for s := f.outer; s != globalScope; s = s.parent {
		if e := c.inNamespace(s.path, name, w); e != nil {
			return e
		}
	}
	return nil
}

// templateParam returns what an instance of the program has for a parameter, or nil.
func templateParam(args []types.TemplateArg, name string) entity {
	var found pack
	for _, arg := range args {
		if arg.Name == name && arg.Type != nil {
			found = append(found, fromTemplateArg(arg).entity())
		}
	}
	switch len(found) {
	case 0:
		return nil
	case 1:
		return found[0]
	}
	return found
}

// classIn returns the class whose members a scope brings into view, or nil.
func (c *Checker) classIn(s *scope) *types.Record {
	if s.kind == inFrame && c.cxx {
		return c.currentFrame().class
	}
	return s.class
}

// this returns the object of the method that the text is in or the program is stopped in, or nil.
func (c *Checker) this() typed.Expr {
	if c.fn.this != nil {
		return c.fn.this
	}
	for s := c.scope; s != nil && s.kind != inClass; s = s.parent {
		if s.kind == inFrame {
			return c.currentFrame().this
		}
	}
	return nil
}

func (c *Checker) thisPointer() typed.Expr {
	object := c.this()
	if object == nil {
		c.errorf("'this' exists only in a non-static member function")
	}
	return c.addressOf(object)
}

// predefined returns the value of a name that needs no declaration, or nil.
func (c *Checker) predefined(n *syntax.Name) typed.Expr {
	if !n.IsPlain() || !slices.Contains([]string{"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"}, n.Ident) {
		return nil
	}
	name := c.fn.name
	if f := c.program.Context().Function; c.fn == c.entry && f != nil {
		_, name = split(f.Name)
	}
	return c.stringLit(c.model.Char, name)
}
