package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/types"
)

// isUnnamedClosure reports whether r may be the class of one of the program's lambdas.
func isUnnamedClosure(r *types.Record) bool {
	return classOf(r) == nil && r.Body() != nil && (r.Name == "" || strings.Contains(r.Name, "lambda("))
}

// lambdaOperators returns the ways to call one of the program's lambdas. The source stands in for
// an operator() that has no code. A generic lambda gets its template, for arguments that are new to it.
func (c *Checker) lambdaOperators(r *types.Record) entity {
	described := c.methodsNamed(r, "operator()")
	funcs := slices.DeleteFunc(slices.Clone(described), func(f *function) bool { return !c.hasCode(f) })
	if len(funcs) == 0 || funcs[0].instance {
		if f := c.sourceLambda(r); f != nil {
			funcs = []*function{f}
		}
	}
	if len(funcs) == 0 {
		funcs = described
	}
	if len(funcs) == 0 {
		return nil
	}
	return &overloads{funcs: funcs}
}

// sourceLambda returns the operator() of a lambda as its source has it, or nil.
func (c *Checker) sourceLambda(r *types.Record) (f *function) {
	key := unusedKey{r, "operator()"}
	if e, seen := c.unused[key]; seen {
		f, _ = e.(*function)
		return f
	}
	defer func() { made(&c.unused)[key] = f }()

	decl := r.Body().Decl
	text, err := c.program.Source(decl.File)
	if err != nil || decl.Line == 0 {
		return nil
	}
	captured := &closure{}
	for _, field := range r.Body().Fields {
		captured.captures = append(captured.captures, capture{name: strings.TrimPrefix(field.Name, "__"), count: 1})
	}
	c.try(func() {
		c.within(c.lambdaHome(r), func() {
			tokens, err := c.preprocess(&token.File{Name: decl.File, Text: text}, decl.Line)
			if err != nil {
				return
			}
			if x := parser.LambdaAt(tokens, decl.Line, c.classify); x != nil {
				f = c.callOperator(x, r, captured)
				f.borrowed = true
			}
		})
	})
	return f
}

// lambdaHome returns the scope around one of the program's lambdas, less the locals that it did not capture.
func (c *Checker) lambdaHome(r *types.Record) *scope {
	for _, name := range []string{"this", "__this"} {
		if this := ownField(r, name); this != nil && recordOf(pointee(this.Type)) != nil {
			return c.classScope(recordOf(pointee(this.Type)))
		}
	}
	frame, decl := c.currentFrame(), r.Body().Decl
	if f := frame.function; f != nil && f.File == decl.File && f.Line <= decl.Line {
		return c.homeOf(&function{symbol: f, class: frame.class, outer: frame.outer.path})
	}
	return c.enclosingScope(namespace(r.Scope))
}
