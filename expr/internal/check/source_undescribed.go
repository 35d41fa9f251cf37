package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/outline"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/types"
)

// This file reads from the program's sources what debug information does not describe:
// default arguments, mutable, and using-declarations.

// declarationsOf lists the declarations in the source that may be of functions that share f's name and scope.
func (c *Checker) declarationsOf(f *function) (decls []*outline.Decl) {
	if f.class != nil {
		if class := c.classSource(f.class); class != nil {
			decls = class.Mentioning(f.name)
		}
	} else if !strings.HasPrefix(string(f.outer)+"::", "std::") {
		decls = c.declarationsNear(f.symbol.File, f.outer, f.name)
	}
	return functionsNamed(decls, f.name)
}

func functionsNamed(decls []*outline.Decl, name string) []*outline.Decl {
	return slices.DeleteFunc(slices.Clone(decls), func(d *outline.Decl) bool {
		return d.Begins("friend") || !d.DeclaresFunction(name)
	})
}

// isMutable reports whether a member of a const object may be changed. For the program's classes,
// that is worth reading the source only when compiling their own methods.
func (c *Checker) isMutable(m *member) bool {
	if cl := classOf(m.owner); cl != nil {
		return slices.Contains(cl.mutable, m.Name)
	}
	if f := c.fn.source; f == nil || !f.fromProgram() && !f.borrowed {
		return false
	}
	class := c.classSource(m.owner)
	return class != nil && slices.ContainsFunc(class.Members, func(d *outline.Decl) bool {
		return d.Begins("mutable") && d.Has(m.Name, token.Semicolon, token.Comma, token.Assign, token.LBrace, token.LBracket, token.Colon)
	})
}

// withUsedMethods adds to a class's own methods those that its source brings in with "using Base::name".
func (c *Checker) withUsedMethods(r *types.Record, name string, own []*function) entity {
	var set entity = &overloads{funcs: own}
	if len(basesOf(r)) == 0 || c.classSource(r) == nil {
		return set
	}
	for _, d := range c.classSource(r).Members {
		if d.Begins("using") && d.Has(name, token.Semicolon) {
			for _, b := range basesOf(r) {
				set = mergeOverloads(set, c.lookupMember(recordOf(b.Type), name, wantAny))
			}
		}
	}
	return set
}

// takes reports whether a call of f may give only count arguments. It finds the defaults of the program's functions.
func (c *Checker) takes(f *function, count int) bool {
	if count >= f.required() || !f.fromProgram() || f.defaults != nil || !c.cxx {
		return count >= f.required()
	}
	for _, d := range c.declarationsOf(f) {
		if !slices.ContainsFunc(d.Tokens, func(t token.Token) bool { return t.Kind == token.Assign }) {
			continue
		}
		c.try(func() {
			home := c.homeOf(f)
			spec, list := declarators(c.parseExcerpt(d, enclosing(home)))
			for _, declarator := range list {
				c.within(home, func() {
					if declarator.Name.Ident == f.name && declarator.Func() != nil && sameSignature(c.funcType(types.Void, declarator.Func()), f.typ) {
						describeFunction(f, spec, declarator)
						f.home = home
					}
				})
			}
		})
	}
	return count >= f.required()
}

// enclosing skips the scope of a function's template arguments.
func enclosing(s *scope) *scope {
	if s.kind == inTemplate {
		return s.parent
	}
	return s
}
