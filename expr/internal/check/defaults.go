package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/outline"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// This file finds default member initializers: a class from the prompt has them, and one of the program only in its source.

// knowsDefaults reports whether hasDefault is sure to be right. Only the source shows default member
// initializers, but the system's C headers have none, and nor do the library's aggregates.
func (c *Checker) knowsDefaults(r *types.Record) bool {
	body := r.Body()
	return classOf(r) != nil || r.Language != types.LangCXX || len(body.Fields) == 0 || body.Decl.File == "" ||
		strings.HasPrefix(body.Decl.File, "/usr/") && strings.HasSuffix(body.Decl.File, ".h") && r.Scope == "" ||
		container.IsStd(r, r.TemplateName()) || c.classSource(r) != nil
}

func (c *Checker) requireDefaults(r *types.Record) {
	if !c.knowsDefaults(r) {
		c.errorf("'%s' may have default member initializers, and dbg cannot read them from %s; give every member a value", r, r.Body().Decl.File)
	}
}

func (c *Checker) hasDefaults(r *types.Record) bool {
	return slices.ContainsFunc(r.Body().Fields, func(f types.Field) bool { return c.hasDefault(r, f.Name) })
}

// hasDefault reports whether a data member has a default initializer.
func (c *Checker) hasDefault(r *types.Record, name string) bool {
	if cl := classOf(r); cl != nil {
		return cl.defaults[name].Style != syntax.NoInit
	}
	return c.initializerSource(r, name) != nil
}

// memberDefault returns the value that a default member initializer gives a member of object.
func (c *Checker) memberDefault(object typed.Expr, f types.Field) (value typed.Expr) {
	r := recordOf(object.Type())
	var init syntax.Initializer
	if cl := classOf(r); cl != nil {
		init = cl.defaults[f.Name]
	} else {
		init = c.sourceInitializer(r, f.Name)
	}
	c.within(c.classScope(r), func() {
		fn, this := c.fn, c.fn.this
		defer func() { fn.this = this }()
		fn.this = view(object, r, typed.LValue)
		_, value = c.initialValue(f.Type, init.Style, c.initializerArgs(init))
	})
	return value
}

// initializerSource returns the declaration that gives a member of one of the program's classes a default, or nil.
func (c *Checker) initializerSource(r *types.Record, name string) *outline.Decl {
	if class := c.classSource(r); class != nil && name != "" {
		c.spend(len(class.Members))
		for _, d := range class.Members {
			if d.Has(name, token.Assign, token.LBrace, token.LBracket, token.Colon) && !d.Has(r.TemplateName(), token.LParen) && hasInitializer(d, name) {
				return d
			}
		}
	}
	return nil
}

// hasInitializer reports whether = or a brace follows a name before its declarator ends.
func hasInitializer(d *outline.Decl, name string) bool {
	for i, t := range slices.Backward(d.Tokens) {
		if t.Text != name {
			continue
		}
		for _, next := range d.Tokens[i+1:] {
			if next.Kind == token.Assign || next.Kind == token.LBrace {
				return true
			} else if next.Kind == token.Comma || next.Kind == token.Semicolon {
				break
			}
		}
	}
	return false
}

// sourceInitializer returns the default initializer of a member that has one.
func (c *Checker) sourceInitializer(r *types.Record, name string) syntax.Initializer {
	if d, ok := c.parseExcerpt(c.initializerSource(r, name), c.classScope(r)).(*syntax.Declaration); ok {
		for _, item := range d.Items {
			if item.Name != nil && item.Name.Ident == name {
				return item.Init
			}
		}
	}
	c.errorf("cannot find the default initializer of '%s' in the source of '%s'", name, r)
	return syntax.Initializer{}
}
