package check

import (
	"iter"
	"slices"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

func basesOf(r *types.Record) []types.Base {
	switch {
	case r == nil:
		return nil
	case r.Body() != nil:
		return r.Body().Bases
	case classOf(r) != nil:
		return classOf(r).bases
	}
	return nil
}

// reachable yields the complete records that t is or holds, as a base or in a member that follow accepts. Each comes once.
func reachable(t types.Type, follow func(types.Field) bool) iter.Seq[*types.Record] {
	return func(yield func(*types.Record) bool) {
		seen := map[*types.Record]bool{}
		var queue []*types.Record
		add := func(t types.Type) {
			if r := recordOf(elementType(t)); r != nil && !seen[r] && r.Body() != nil {
				seen[r], queue = true, append(queue, r)
			}
		}
		for add(t); len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			body := queue[0].Body()
			for _, b := range body.Bases {
				add(b.Type)
			}
			for _, f := range body.Fields {
				if follow(f) {
					add(f.Type)
				}
			}
		}
	}
}

// allBases yields the path to each direct or indirect base of r. A path is valid until the next comes.
func allBases(r *types.Record) iter.Seq[basePath] {
	return func(yield func(basePath) bool) {
		budget := 16 * maxBases // Virtual bases are reached by many paths.
		var walk func(r *types.Record, path basePath) bool
		walk = func(r *types.Record, path basePath) bool {
			for _, b := range basesOf(r) {
				next := append(path, b)
				if budget--; budget < 0 || !yield(next) || !walk(recordOf(b.Type), next) {
					return false
				}
			}
			return true
		}
		walk(r, nil)
	}
}

// A basePath leads from a class to one of its bases, through direct ones.
type basePath []types.Base

func (p basePath) end() types.Type { return p[len(p)-1].Type }

// subobject identifies where a path leads: at a fixed offset in a virtual base, or in the whole if that is "".
func (p basePath) subobject() (virtual string, offset int64) {
	for _, b := range p {
		if offset += b.Offset; b.Virtual {
			virtual, offset = recordOf(b.Type).QualifiedName(), 0
		}
	}
	return virtual, offset
}

// basePaths returns the paths from one class to another.
func basePaths(from, to types.Type) (paths []basePath) {
	if recordOf(to) == nil {
		return nil
	}
	for path := range allBases(recordOf(from)) {
		if same(path.end(), to) {
			paths = append(paths, slices.Clone(path))
		}
	}
	return paths
}

// derives reports whether base is a proper base class of derived.
func derives(derived, base types.Type) bool { return len(basePaths(derived, base)) > 0 }

// relatedTo reports whether an object of type t is, or holds as a base, one of type base.
func relatedTo(t, base types.Type) bool { return same(t, base) || derives(t, base) }

func (c *Checker) pathTo(derived, base types.Type) basePath {
	paths := basePaths(derived, base)
	virtual, offset := paths[0].subobject()
	for _, other := range paths[1:] {
		if v, o := other.subobject(); v != virtual || o != offset {
			c.errorf("'%s' is an ambiguous base of '%s'", types.Unqualified(base), types.Unqualified(derived))
		}
	}
	return paths[0]
}

// toBase designates the part of the object x that has type base, to which it must be related.
func (c *Checker) toBase(x typed.Expr, base types.Type) typed.Expr {
	t, cat := types.Qualify(base, cv(x.Type())), x.Category()
	if same(x.Type(), base) {
		if cv(base)&^cv(x.Type()) == 0 {
			return x
		}
		return view(x, t, cat)
	}
	for _, b := range c.pathTo(x.Type(), base) {
		if !b.Virtual {
			x = at(x, b.Offset, b.Type, cat)
			continue
		}
		var l lets
		object := l.bind(c.address(x, voidPointer))
		offset := c.load(deref(advance(c.vtableOf(object), integer(types.Long, b.Offset)), types.Long))
		x = deref(l.in(advance(object, offset)), b.Type)
	}
	return view(x, t, cat)
}

// toDerived designates the object of type derived that x is a base of.
func (c *Checker) toDerived(x typed.Expr, derived types.Type) typed.Expr {
	virtual, offset := c.pathTo(derived, x.Type()).subobject()
	if virtual != "" {
		c.errorf("cannot cast from the virtual base '%s' without dynamic_cast", x.Type())
	}
	return at(x, -offset, derived, x.Category())
}

// adjustPointer converts a pointer by what adjust does to its object. Null stays null.
func (c *Checker) adjustPointer(pointer typed.Expr, t types.Type, adjust func(object typed.Expr) typed.Expr) typed.Expr {
	from := pointee(pointer.Type())
	if a, ok := typed.AddressOf(adjust(deref(zero(voidPointer), from))); ok && a.Offset == 0 {
		return cast(pointer, t)
	}
	if a, ok := pointer.(*typed.AddrOf); ok {
		return c.address(adjust(view(a.X, from, typed.LValue)), t)
	}
	var l lets
	pointer = l.bind(pointer)
	return l.in(choose(pointer, c.address(adjust(deref(pointer, from)), t), zero(t)))
}

// vtableOf loads the address point of the virtual table of the object that pointer points to.
func (c *Checker) vtableOf(pointer typed.Expr) typed.Expr { return c.load(deref(pointer, voidPointer)) }

func (c *Checker) virtualEntry(this typed.Expr, slot int64) typed.Expr {
	return c.load(deref(advance(c.vtableOf(this), integer(types.Long, slot*types.PointerSize)), voidPointer))
}
