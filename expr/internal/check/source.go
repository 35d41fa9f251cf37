package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// A sourceError says why a function that has no code cannot be compiled.
type sourceError struct {
	function *function
	cause    error
}

func (e *sourceError) Error() string {
	if strings.HasPrefix(e.function.qualifiedName(), "std::") {
		return fmt.Sprintf("'%s' has no code in the program, and is not among the library's operations that dbg can compile", e.function)
	}
	// A fault in the source is named by its line; the caret is kept for the user's own text.
	reason := e.cause.Error()
	if at, ok := e.cause.(*token.Error); ok && at.Pos.File != nil && at.Pos.File.Name != "" {
		reason = fmt.Sprintf("its source is beyond what dbg can compile: %s:%d: %s", at.Pos.File.Name, at.Pos.Line(), at.Msg)
	}
	return fmt.Sprintf("'%s' has no code in the program, and %s", e.function, reason)
}

// compileFromSource compiles a function that the program inlined everywhere or never used.
func (c *Checker) compileFromSource(f *function, code *typed.Func) {
	s := c.programSymbol(f)
	if s == nil || s.File == "" || s.Line == 0 || f.typ == nil {
		c.errorf("%w", &sourceError{f, errors.New("the debug information does not say where its source is")})
	}
	text, err := c.program.Source(s.File)
	if err != nil {
		c.errorf("%w", &sourceError{f, err})
	}
	failure := c.try(func() {
		// C functions are checked as C, where a program's conversions are looser.
		c.cxx = c.cxx && !strings.HasSuffix(s.File, ".c")
		if f.home = c.homeOf(f); f.class == nil && !f.instance {
			if class := c.befriending(f); class != nil {
				f.home = c.classScope(class)
			}
		}
		file, line := &token.File{Name: s.File, Text: text}, s.Line
		if at := c.specializedAt(f, s.File); at.File != nil {
			file, line = at.File, at.Line()
		}
		c.within(f.home, func() { f.def = c.parseDefinition(f, file, line) })
		c.unevaluated = false
		c.compile(f, code)
	})
	if failure == nil {
		return
	}
	if inner, ok := errors.AsType[*sourceError](failure); ok {
		c.errorf("%w", &sourceError{f, inner.cause}) // the fault that matters is the innermost
	}
	c.errorf("%w", &sourceError{f, failure})
}

// homeOf returns the scope that a function of the program is written in.
func (c *Checker) homeOf(f *function) *scope {
	home := namespaceScope(f.outer)
	if f.class != nil {
		home = c.classScope(f.class)
	}
	args := c.programSymbol(f).TemplateArgs
	if len(args) > 0 {
		home = &scope{kind: inTemplate, parent: home, table: table{names: map[string]entity{}}}
		for _, arg := range args {
			home.names[arg.Name] = templateParam(args, arg.Name)
		}
	}
	return home
}

// specializedAt returns where the source defines a method for one instance of its class
// template, or the zero Pos. If that was never used, gcc gives the line of the general one.
func (c *Checker) specializedAt(f *function, file string) token.Pos {
	if f.class == nil || f.class.TemplateName() == f.class.Name {
		return token.Pos{}
	}
	home := c.enclosingScope(namespace(f.class.Scope))
	for _, d := range c.declarationsNear(file, home.path, f.name) {
		if len(d.Tokens) < 3 || !d.Begins("template") || d.Tokens[2].Kind != token.Greater || !d.DeclaresFunction(f.name) {
			continue
		}
		_, list := declarators(c.parseExcerpt(d, home))
		if len(list) != 1 || list[0].Name.Qualifier == nil {
			continue
		}
		var owner types.Type
		c.try(func() {
			c.within(home, func() { owner, _ = c.resolveName(list[0].Name.Qualifier, wantScope).(types.Type) })
		})
		if owner != nil && same(owner, f.class) {
			return d.Tokens[max(0, slices.IndexFunc(d.Tokens, func(t token.Token) bool { return t.Kind == token.LParen }))].Pos
		}
	}
	return token.Pos{}
}

// befriending returns the class that a function is defined in as a friend, or nil. It is that of a parameter.
func (c *Checker) befriending(f *function) *types.Record {
	if f.typ == nil || f.symbol == nil {
		return nil
	}
	for _, p := range f.typ.Params {
		r := recordOf(types.NonReference(p))
		if r == nil || c.classSource(r) == nil || r.Body().Decl.File != f.symbol.File {
			continue
		}
		for _, d := range c.classSource(r).Members {
			first, last := d.Tokens[0], d.Tokens[len(d.Tokens)-1]
			if d.Begins("friend") && d.DeclaresFunction(f.name) && first.Pos.Line() <= f.symbol.Line && f.symbol.Line <= last.Pos.Line() {
				return r
			}
		}
	}
	return nil
}

// enclosingScope is namespaceScope for a path that may pass through classes.
func (c *Checker) enclosingScope(path namespace) *scope {
	if path == "" {
		return globalScope
	}
	outer, last := split(string(path))
	s := &scope{kind: inNamespace, path: path, parent: c.enclosingScope(outer)}
	for _, symbol := range c.program.Lookup(string(outer), last) {
		if r := recordOf(symbol.Type); r != nil && symbol.Kind == plugin.Type {
			s.kind, s.class = inClass, r
		}
	}
	return s
}

func (c *Checker) parseDefinition(f *function, file *token.File, line int) *syntax.FuncDef {
	parse := func(line int) ([]*syntax.FuncDef, error) {
		tokens, err := c.preprocess(file, line)
		if err != nil {
			return nil, err
		}
		return parser.FunctionsAt(tokens, c.dialect(), line, f.name, c.classify)
	}
	defs, err := parse(line)
	if later := c.outOfLine(f, file.Text); errors.Is(err, parser.ErrNoDefinition) && later != 0 {
		defs, err = parse(later)
	}
	switch at, _ := errors.AsType[*token.Error](err); {
	case errors.Is(err, parser.ErrNoDefinition):
		panic(bailout{token.Errorf(token.Pos{}, "its body is not at %s:%d, where the debug information puts it", file.Name, line)})
	case at != nil:
		panic(bailout{at})
	case err != nil:
		c.errorf("%w", err)
	}
	if len(defs) > 1 {
		defs = slices.DeleteFunc(defs, func(d *syntax.FuncDef) bool { return !c.defines(d, f, true) })
	}
	if len(defs) > 1 && !f.instance {
		defs = slices.DeleteFunc(defs, func(d *syntax.FuncDef) bool { return !c.defines(d, f, false) })
	}
	if len(defs) != 1 {
		panic(bailout{token.Errorf(token.Pos{}, "%s:%d has several functions of that name, which dbg cannot tell apart", file.Name, line)})
	}
	return defs[0]
}

// defines reports whether d is the definition of f rather than that of an overload. If its types are unknown, it returns may.
func (c *Checker) defines(d *syntax.FuncDef, f *function, may bool) bool {
	c.try(func() {
		to := d.Declarator.Name.Conversion
		may = sameSignature(c.funcType(types.Void, d.Declarator.Func()), f.typ) && (to == nil || types.Identical(c.typeName(to), f.typ.Result))
	})
	return may
}

// outOfLine finds the line of a method's definition behind its class, or returns 0. Debug
// information gives only the declaration of one that was never used. An overload could be mistaken for it.
func (c *Checker) outOfLine(f *function, text string) int {
	if f.class == nil || len(c.methodsNamed(f.class, f.name)) != 1 {
		return 0
	}
	pattern := `(?m)^[^/(=\n]*\b` + regexp.QuoteMeta(f.class.TemplateName()) + `(<[^;{}()]*>)?::` + regexp.QuoteMeta(f.name) + `\s*\([^;]*\{`
	found := regexp.MustCompile(pattern).FindAllStringIndex(text, 2)
	if len(found) != 1 {
		return 0
	}
	return 1 + strings.Count(text[:found[0][0]], "\n")
}
