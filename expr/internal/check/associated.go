package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// associated does argument-dependent lookup.
func (c *Checker) associated(name string, args []typed.Expr) entity {
	var spaces []namespace
	var visit func(t types.Type, depth int)
	visit = func(t types.Type, depth int) {
		if c.spend(1); t == nil || depth > 4 {
			return
		}
		switch u := types.Underlying(decayed(t)).(type) {
		case *types.Pointer:
			visit(u.Elem, depth+1)
		case *types.Enum:
			spaces = c.addEnclosing(spaces, namespace(u.Scope))
		case *types.Record:
			spaces = c.addEnclosing(spaces, namespace(u.Scope))
			for _, b := range basesOf(u) {
				visit(b.Type, depth+1)
			}
			for _, arg := range argsOf(u) {
				visit(arg.typ, depth+2)
			}
		}
	}
	for _, x := range args {
		visit(x.Type(), 0)
	}
	var found entity
	for _, n := range spaces {
		if set, ok := c.inNamespace(n, name, wantAny).(*overloads); ok && set.funcs[0].class == nil {
			found = mergeOverloads(found, set)
		}
	}
	return found
}

// addEnclosing adds the namespace around a type, seen through classes and the library's inline namespaces.
func (c *Checker) addEnclosing(spaces []namespace, n namespace) []namespace {
	for !slices.Contains(spaces, n) {
		spaces = append(spaces, n)
		outer, last := split(string(n))
		if n == "" {
			break
		}
		if _, isNamespace := c.inNamespace(outer, last, wantScope).(namespace); isNamespace && !strings.HasPrefix(last, "__") {
			break
		}
		n = outer
	}
	return spaces
}
