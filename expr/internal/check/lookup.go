package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// A want says which entities a lookup can find.
type want uint8

const (
	wantAny   want = iota
	wantScope      // what can stand before ::
	wantTag        // what can follow struct, union or enum
)

func (w want) accepts(e entity) bool {
	switch e.(type) {
	case nil:
		return false
	case *template, *instances:
		return true
	case namespace, pack:
		return w != wantTag
	case *types.Typedef:
		return w != wantTag
	case types.Type:
		return true
	}
	return w == wantAny
}

// name checks a name that is used as an expression.
func (c *Checker) name(n *syntax.Name) typed.Expr {
	e := c.resolveName(n, wantAny)
	if e == nil {
		if x := c.predefined(n); x != nil {
			return x
		}
		c.undeclared(n, "use of undeclared identifier '%s'")
	}
	return c.entityExpr(e, n, nil)
}

// entityExpr returns what e means as an expression. A member belongs to object, or else to this.
func (c *Checker) entityExpr(e entity, n *syntax.Name, object typed.Expr) typed.Expr {
	switch e := e.(type) {
	case *variable:
		return c.variableExpr(e)
	case *alias:
		if e.owner != nil && e.owner != c.fn && !c.unevaluated {
			c.errorf("'%s' belongs to an enclosing function, and is not captured", n)
		}
		if k, ok := e.x.(*typed.Const); ok {
			return constant(k.T, k.Bits)
		}
		return e.x
	case *member:
		if object == nil {
			object = c.implicitObject(e.owner, n.Ident)
		}
		return c.field(object, e)
	case *overloads:
		set := &overloadSet{Info: prvalue(types.Void), name: n, funcs: e.funcs, object: object}
		if n.HasArgs {
			set.args = c.templateArgs(n.Args)
		}
		if n.Params != nil {
			set.funcs = c.withSignature(e.funcs, n)
		}
		return set
	case pack:
		c.errorf("the parameter pack '%s' must be expanded with ...", n)
	case intrinsic, form, libraryTemplate:
		c.errorf("'%s' is built in, and can only be called", n)
	case namespace:
		c.errorf("'%s' is a namespace, not a value", n)
	}
	c.errorf("'%s' is a type, not a value", n)
	return nil
}

// resolveName returns what a name means, or nil. The template arguments of a type or variable are applied.
func (c *Checker) resolveName(n *syntax.Name, w want) entity {
	if n.Decltype != nil {
		return c.decltype(n.Decltype)
	}
	var e entity
	switch {
	case n.InFile != "":
		return fileName(n.InFile)
	case n.Qualifier != nil:
		outer := c.resolveName(n.Qualifier, wantScope)
		if e = c.lookupIn(outer, c.identifier(n), w); (outer == nil || isOverloads(outer)) && w == wantAny {
			e = c.inFunction(n.Qualifier, n.Ident)
		}
	case n.Global:
		e = c.inNamespace("", n.Ident, w)
	default:
		e = c.lookup(c.identifier(n), w)
	}
	if e != nil && n.HasArgs {
		return c.specialize(e, n)
	}
	return e
}

// identifier returns the name that a class knows a member by.
func (c *Checker) identifier(n *syntax.Name) string {
	if n.Conversion != nil {
		return "operator " + c.typeName(n.Conversion).String()
	}
	return n.Ident
}

// lookupIn finds a name in a namespace, class or enumeration.
func (c *Checker) lookupIn(outer entity, name string, w want) entity {
	switch outer := outer.(type) {
	case namespace:
		if e := c.inNamespace(outer, name, w); e != nil {
			return e
		}
		return c.unusedIn(outer, name)
	case fileName:
		return c.fromSymbols(c.program.InFile(string(outer), name), name, w)
	case types.Type:
		if isDependent(outer) {
			return notDeduced
		}
		if r := recordOf(outer); r != nil {
			return c.qualifiedMember(r, name, w)
		}
		if e := types.As[*types.Enum](outer); e != nil {
			c.spend(len(e.Enumerators) / 8)
			for _, item := range e.Enumerators {
				if item.Name == name {
					return &alias{x: integer(e, item.Value)}
				}
			}
		}
	}
	return nil
}

// lookup finds an unqualified name, from the current scope outward.
func (c *Checker) lookup(name string, w want) entity {
	if strings.HasPrefix(name, "__") {
		if e := c.builtin(name); e != nil {
			return e
		}
	}
	if isPersistent(name) && w == wantAny {
		if s := c.program.Local(name); s != nil {
			return c.fromSymbol(s)
		}
		if e := convenienceFunction(name); e != nil {
			return e
		}
	}
	for s := c.scope; s != nil; s = s.parent {
		if e := c.lookupAt(s, name, w); e != nil {
			if s == globalScope && w == wantAny && c.isForeign(name) {
				e = cmp.Or(c.unusedIn("", name), e)
			}
			return c.ownVersion(e, name)
		}
		if s.kind == inQuote {
			return nil
		}
	}
	if e := c.lastResort(name, w); e != nil || w == wantTag {
		return e
	}
	if e := c.unusedIn("", name); e != nil {
		return e
	}
	if e := c.inUsings(name, w); e != nil || w != wantAny {
		return e
	}
	return c.headerConstant(name)
}

func (c *Checker) lookupAt(s *scope, name string, w want) entity {
	c.spend(1)
	switch s.kind {
	case inNamespace:
		return c.inEnclosing(s.path, name, w)
	case inClass:
		return c.inEnclosingClass(s.class, name, w)
	case inFrame:
		return c.inFrame(name, w)
	}
	if e := c.choose(s.names[name], s.tags[name], w); e != nil {
		return e
	}
	used, _ := s.names[directivesKey].(directives)
	return c.inAnyOf(used, name, w)
}

// choose picks between an ordinary name and a tag, which only C++ finds without its keyword.
func (c *Checker) choose(ordinary entity, tag types.Type, w want) entity {
	switch e := ordinary.(type) {
	case *importedName:
		ordinary = c.resolveImport(e)
	case *overloads:
		for _, i := range e.imports {
			ordinary = mergeOverloads(ordinary, c.resolveImport(i))
		}
	}
	switch {
	case w == wantTag && tag != nil:
		return tag
	case w.accepts(ordinary) && (c.cxx || w != wantTag):
		return ordinary
	case tag != nil && c.cxx:
		return tag
	}
	return nil
}

// global returns what top-level text has declared a qualified name to be.
func (c *Checker) global(key string) entity {
	if e := c.defined.names[key]; e != nil {
		return e
	}
	return c.session.defined.names[key]
}

// inNamespace finds a name in one namespace. The user's definitions come before the program's.
func (c *Checker) inNamespace(n namespace, name string, w want) entity {
	c.spend(8 + len(n)/16)
	if n == "std" && w != wantTag {
		if e := c.expandedTemplate(name); w.accepts(e) {
			return e
		}
	}
	key := n.qualify(name)
	own := c.choose(c.defined.names[key], c.defined.tags[key], w)
	// A file is a translation unit of its own, whose tags are not those of other texts.
	isolated := c.request.File != "" && w == wantTag
	if own == nil && !isolated {
		own = c.choose(c.session.defined.names[key], c.session.defined.tags[key], w)
	}
	if _, functions := own.(*overloads); own != nil && !(functions && c.cxx) || isolated {
		return own
	}
	found := c.inProgram(n, name, w)
	if c.redeclaresInC(own, found) {
		return own
	}
	if e := mergeOverloads(own, found); e != nil || !c.cxx {
		return e
	}
	used, _ := c.global(n.qualify(directivesKey)).(directives)
	if e := c.inAnyOf(used, name, w); e != nil || n != "std" {
		return e
	}
	return c.inLibrary(name, w)
}

// redeclaresInC reports whether own has the prototype of found, a C function. That may be described with other types, or by an alias.
func (c *Checker) redeclaresInC(own, found entity) bool {
	declared, _ := own.(*overloads)
	described, _ := found.(*overloads)
	return declared != nil && described != nil && len(described.funcs) == 1 && described.funcs[0].symbol != nil && !c.isMangled(described.funcs[0]) &&
		slices.ContainsFunc(declared.funcs, func(f *function) bool { return f.def == nil && f.template == nil })
}

func (c *Checker) inAnyOf(used directives, name string, w want) (e entity) {
	for _, n := range used {
		if c.spend(4 + len(c.searching)); slices.Contains(c.searching, n) {
			continue
		}
		c.searching = append(slices.Clip(c.searching), n)
		e = mergeOverloads(e, c.inNamespace(n, name, w))
		c.searching = c.searching[:len(c.searching)-1]
	}
	return e
}

// mergeOverloads joins two sets of functions, of which a's win a tie. Otherwise it is a, or else b.
func mergeOverloads(a, b entity) entity {
	x, _ := a.(*overloads)
	y, _ := b.(*overloads)
	switch {
	case a == nil:
		return b
	case x == nil || y == nil:
		return a
	}
	return &overloads{funcs: mergeFunctions(x.funcs, y.funcs)}
}

func mergeFunctions(funcs, more []*function) []*function {
	own := funcs
	funcs = slices.Clip(funcs)
	for _, f := range more {
		duplicate := func(g *function) bool {
			return f == g || f.typ == nil && f.template == nil ||
				f.name == g.name && f.instance == g.instance && (f.outer == g.outer || f.class != nil) && sameSignature(f.typ, g.typ) && sameArgs(f.templateArgs, g.templateArgs)
		}
		if !slices.ContainsFunc(own, duplicate) {
			funcs = append(funcs, f)
		}
	}
	return funcs
}

func isOverloads(e entity) bool {
	_, ok := e.(*overloads)
	return ok
}
