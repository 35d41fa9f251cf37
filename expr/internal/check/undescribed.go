package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/outline"
	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// This file reads from the program's sources what debug information does not describe:
// default arguments and member initializers, mutable, and using-declarations.
// The standard library's sources are beyond the dialect, and are left alone.

// A sourceFile is an outline, and the text that it was made from.
type sourceFile struct {
	*outline.File
	text string
}

// outlineOf returns the outline of a source file, or nil if that is missing or has changed.
func (c *Checker) outlineOf(path string) *outline.File {
	f, seen := c.outlines[path]
	if seen || path == "" {
		return f
	}
	if text, err := c.program.Source(path); err == nil {
		if c.session.sources[path].text != text {
			made(&c.session.sources)[path] = sourceFile{outline.Scan(&token.File{Name: path, Text: text}), text}
		}
		f = c.session.sources[path].File
	}
	made(&c.outlines)[path] = f
	return f
}

// maxHeaders bounds the search through a file's own headers.
const maxHeaders = 64

// outlinesNear returns the outlines of a file and of the headers that it includes by a relative path.
func (c *Checker) outlinesNear(path string) (files []*outline.File) {
	paths := []string{path}
	for i := 0; i < min(len(paths), maxHeaders); i++ {
		f := c.outlineOf(paths[i])
		if f == nil {
			continue
		}
		files = append(files, f)
		for _, name := range f.Includes {
			if header := filepath.Join(filepath.Dir(paths[i]), name); !slices.Contains(paths, header) {
				paths = append(paths, header)
			}
		}
	}
	return files
}

// declarationsNear lists the declarations of a namespace in those files.
func (c *Checker) declarationsNear(path string, n namespace) (decls []*outline.Decl) {
	for _, f := range c.outlinesNear(path) {
		for _, d := range f.Decls {
			if namespace(d.Namespace) == n || d.Namespace == n.qualify("(anonymous namespace)") {
				decls = append(decls, d)
			}
		}
	}
	return decls
}

// classSource returns the definition of one of the program's classes, or nil.
func (c *Checker) classSource(r *types.Record) *outline.Decl {
	if classOf(r) != nil || r.Language != types.LangCXX || r.Body() == nil || container.IsStd(r, r.TemplateName()) {
		return nil
	}
	d, seen := c.classes[r]
	if f := c.outlineOf(r.Body().Decl.File); f != nil && !seen {
		d = f.Class(r.TemplateName(), r.Body().Decl.Line)
		made(&c.classes)[r] = d
	}
	return d
}

// parseExcerpt parses a declaration in the scope home, whose class it is a member of if it has one.
func (c *Checker) parseExcerpt(d *outline.Decl, home *scope) (decl syntax.Decl) {
	first := d.Tokens[0].Pos
	if d.Conditional {
		c.errorf("the declaration at %s:%d depends on #if, and how the build resolved that is not known", first.File.Name, first.Line())
	}
	start, end := d.Span()
	text := first.File.Text[start:end]
	if home.class != nil {
		text = "struct " + home.class.TemplateName() + " { " + text + " };"
	}
	c.within(home, func() {
		file := &token.File{Name: first.File.Name, Text: strings.Repeat("\n", first.Line()-1) + text}
		tokens, err := c.preprocess(file, first.Line())
		var decls []syntax.Decl
		if err == nil {
			decls, err = parser.File(tokens, c.dialect(), c.classify)
		}
		if err == nil && home.class != nil {
			decls = decls[0].(*syntax.Declaration).Type.(*syntax.Record).Members
		}
		if err != nil || len(decls) != 1 {
			c.errorf("the declaration at %s:%d is beyond what dbg can compile", file.Name, first.Line())
		}
		decl = decls[0]
	})
	return decl
}

// declarators returns the specifiers and declarators of a declaration, which may be that of a template.
func declarators(d syntax.Decl) (*syntax.Specifiers, []*syntax.Declarator) {
	switch d := d.(type) {
	case *syntax.Template:
		return declarators(d.Decl)
	case *syntax.FuncDef:
		return &d.Specifiers, []*syntax.Declarator{&d.Declarator}
	case *syntax.Declaration:
		var list []*syntax.Declarator
		for _, item := range d.Items {
			if item.Name != nil {
				list = append(list, &item.Declarator)
			}
		}
		return &d.Specifiers, list
	}
	return nil, nil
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

// declarationsOf lists the declarations in the source that may be of functions that share f's name and scope.
func (c *Checker) declarationsOf(f *function) (decls []*outline.Decl) {
	if f.class != nil {
		if class := c.classSource(f.class); class != nil {
			decls = class.Members
		}
	} else if !strings.HasPrefix(string(f.outer)+"::", "std::") {
		decls = c.declarationsNear(f.symbol.File, f.outer)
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
