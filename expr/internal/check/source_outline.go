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

// This file finds declarations in the program's sources, and parses them one at a time.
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
func (c *Checker) outlinesNear(path string) []*outline.File {
	files, seen := c.near[path]
	if seen {
		return files
	}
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
	made(&c.near)[path] = files
	return files
}

// declarationsNear lists the declarations of a namespace in those files that may be of a name.
func (c *Checker) declarationsNear(path string, n namespace, name string) (decls []*outline.Decl) {
	for _, f := range c.outlinesNear(path) {
		for _, d := range f.Mentioning(name) {
			if namespace(d.Namespace) == n || namespace(d.Visible) == n {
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
