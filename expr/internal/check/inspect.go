package check

import (
	"reflect"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// inspect calls visit for each node of a syntax tree or typed tree, and for the
// node's children if it returns true. It finds those by reflection: the few
// callers are rare constructs, and no kind of node can be forgotten.
func (c *Checker) inspect(root any, visit func(node any) bool) {
	seen := map[any]bool{} // A typed tree shares nodes.
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Interface:
			walk(v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				walk(v.Field(i))
			}
		case reflect.Pointer:
			if v.IsNil() || !v.CanInterface() {
				return
			}
			switch node := v.Interface().(type) {
			case types.Type, *token.File, *typed.Var, *typed.Func:
			case *typed.Bound:
				visit(node) // What it stands for is evaluated elsewhere.
			default:
				if !seen[node] && visit(node) {
					seen[node] = true
					defer c.ascend(c.descend(1))
					walk(v.Elem())
				}
			}
		}
	}
	walk(reflect.ValueOf(root))
}

// contains reports whether any node of a tree satisfies match.
func (c *Checker) contains(root any, match func(node any) bool) (found bool) {
	c.inspect(root, func(node any) bool {
		found = found || match(node)
		return !found
	})
	return found
}
