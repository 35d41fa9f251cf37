package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
)

// This file follows the program's own using-directives. Its lookups do so too, but they stop at the
// first namespace that has a name, and know nothing of the source or of what dbg has in namespace std.

// usings lists the namespaces that directives make visible in the frame.
func (c *Checker) usings() []string {
	if !c.cxx || c.request.File != "" {
		return nil
	}
	return c.program.Usings()
}

func (c *Checker) usesStd() bool { return slices.Contains(c.usings(), "std") }

func isInStd(f *function) bool { return strings.HasPrefix(string(f.outer)+"::", "std::") }

// inUsings finds a name that nothing else declares.
func (c *Checker) inUsings(name string, w want) entity {
	for _, n := range c.usings() {
		if e := c.unusedIn(namespace(n), name); w.accepts(e) {
			return e
		}
	}
	if c.usesStd() {
		return c.inNamespace("std", name, w)
	}
	return nil
}

// ownVersion returns what dbg has in place of the program's few instances of a library template, or else e.
func (c *Checker) ownVersion(e entity, name string) entity {
	switch found := e.(type) {
	case *overloads:
		if slices.ContainsFunc(found.funcs, func(f *function) bool { return f.class != nil || !isInStd(f) }) {
			return e
		}
	case *instances:
		if !isStd(found.types[0], name) {
			return e
		}
	default:
		return e
	}
	if own := c.expandedTemplate(name); own != nil {
		return own
	}
	return e
}

// withUsedOverloads adds to global functions those of the same name in the namespaces that are used.
func (c *Checker) withUsedOverloads(e entity, name string) entity {
	set, ok := e.(*overloads)
	if !ok || set.funcs[0].outer != "" && !slices.Contains(c.usings(), string(set.funcs[0].outer)) {
		return e
	}
	for _, n := range c.usings() {
		if n != "std" {
			e = mergeOverloads(e, c.inProgram(namespace(n), name, wantAny))
		}
	}
	return e
}

// callInStd calls the template of namespace std that has an unqualified name, if
// that is in view and suits the arguments better than e does. Otherwise it returns nil.
func (c *Checker) callInStd(n *syntax.Name, e entity, args []typed.Expr) (result typed.Expr) {
	if n.Qualifier != nil || n.Global || c.isAlgorithm(e) || !c.usesStd() && !slices.ContainsFunc(args, c.isOfLibrary) {
		return nil
	}
	switch e := e.(type) {
	case nil, *alias: // an enumerator that is private to a library
		if a, ok := e.(*alias); ok && !isEnum(a.x.Type()) {
			return nil
		}
	case *overloads:
		if e.funcs[0].class != nil || c.expandedTemplate(n.Ident) == nil || c.hasExactOverload(n, e, args) {
			return nil
		}
	default:
		return nil
	}
	own := c.expandedTemplate(n.Ident)
	if own == nil {
		return nil
	}
	if err := c.try(func() { result = c.callEntity(n, own, slices.Clone(args), nil) }); err != nil && e == nil {
		panic(bailout{err})
	}
	return result
}

// isOfLibrary reports whether argument-dependent lookup for x includes namespace std.
func (c *Checker) isOfLibrary(x typed.Expr) bool {
	return c.cxx && c.modelOf(x.Type()) != nil || isStd(x.Type(), "pair")
}

// hasExactOverload reports whether one of the functions that are not the library's needs no conversion.
func (c *Checker) hasExactOverload(n *syntax.Name, e *overloads, args []typed.Expr) bool {
	set := c.entityExpr(e, n, nil).(*overloadSet)
	set.funcs = slices.DeleteFunc(slices.Clone(e.funcs), func(f *function) bool { return isInStd(f) || f.typ == nil && f.template == nil })
	more, _ := c.sourceOverloads(set.funcs)
	set.funcs = append(set.funcs, more...)
	return slices.ContainsFunc(c.viable(c.instantiated(set, args), nil, args, allowUser), candidate.isExact)
}
