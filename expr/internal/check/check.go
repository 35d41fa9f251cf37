// Package check is the type checker of C11 with GNU extensions, and of C++.
//
// It turns a syntax tree into a typed tree in one pass, folding constants as it
// goes, and stops at the first error. The program's names are asked for only
// when the text uses them. Templates, lambdas, methods defined at the prompt
// and functions that the program inlined away are checked from their syntax
// when they are needed, once for each unit that needs them.
//
// Most files are named for a construct. Those named library_ expand operations
// of the C++ library, and those named source read the program's own source.
// build.go makes the nodes, quote.go makes larger pieces from C text, and
// limits.go bounds the work.
//
// An error unwinds the checker as a panic of type bailout, which never leaves
// the package. A Session and its Checkers belong to one goroutine at a time.
package check

import (
	"context"
	"errors"
	"maps"

	"github.com/dbg/dbg/expr/internal/outline"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A Session remembers what top-level text has defined. The zero Session is empty.
type Session struct {
	defined table
	serial  int // numbers the symbols that have no name of their own
	sources map[string]sourceFile
	library map[libraryKey]types.Type
}

// A Checker checks one text.
type Checker struct {
	ctx     context.Context
	session *Session
	request *plugin.Request
	program plugin.Scope
	model   *types.Model

	position
	usage
	defined table // what this text adds to the session

	exports []*typed.Global
	funcs   []*typed.Func
	vars    []*typed.Var
	// entry is the text's own statements or, at the top level, the initializers of its variables.
	entry *body
	// leadingAssignment is the text's first statement, if that is an assignment.
	leadingAssignment *syntax.Assign

	code  map[any]*typed.Func       // by function.identity
	queue []func()                  // checks the bodies that the code so far needs
	known map[*typed.Var]typed.Expr // the values of constant variables

	// What has been found or made once for this text.
	frame      *frame
	methods    map[*types.Method]*function
	outlines   map[string]*outline.File
	near       map[string][]*outline.File
	classes    map[*types.Record]*outline.Decl
	unused     map[unusedKey]entity
	typeInfos  map[*types.Record]*typed.Var
	vtables    map[placed]*typed.Var
	models     map[*types.Record]*container.Model
	algorithms *scope                   // those of namespace std that the text uses
	owners     map[typed.Expr]*modelled // the container of each iterator that the text takes from one
	// packedBits has the setter of each element of a vector<bool> or bitset that the text reads.
	packedBits map[*typed.Let]func(typed.Expr) typed.Expr
}

// position is the part of a Checker that depends on where in the text it is.
type position struct {
	cxx   bool
	scope *scope
	fn    *body
	pos   token.Pos // of the construct being checked

	// unevaluated is set within sizeof and its like, where code need not exist.
	unevaluated bool
	pattern     bool        // template parameters are placeholders
	inBase      bool        // the object being made is a base of another
	depth       int         // of instantiations
	searching   []namespace // those whose using-directives are being followed
	autos       *autos      // the types of the auto parameters of a function being instantiated
}

// New returns a Checker for the text of req.
func New(ctx context.Context, session *Session, req *plugin.Request, dialect token.Dialect) *Checker {
	c := &Checker{ctx: ctx, session: session, request: req, program: req.Scope, model: types.AMD64}
	switch req.CPU {
	case arch.AArch64:
		c.model = types.ARM64
	case arch.RISCV64:
		c.model = types.RISCV64
	}
	c.cxx, c.scope = dialect == token.CXX, globalScope
	c.fn = &body{name: plugin.EntryName, startup: req.Mode == plugin.TopLevel}
	c.entry = c.fn
	if req.Mode != plugin.TopLevel {
		c.scope = frameScope
	}
	return c
}

// Commit adds what the text has defined to the session.
func (c *Checker) Commit() {
	for _, g := range c.exports {
		g.Linkage = ir.External
	}
	maps.Copy(made(&c.session.defined.names), c.defined.names)
	maps.Copy(made(&c.session.defined.tags), c.defined.tags)
}

// Defines reports whether the text has anything to commit.
func (c *Checker) Defines() bool { return len(c.defined.names)+len(c.defined.tags) > 0 }

// made returns *m, which it makes if it is nil. Most texts need few of the checker's maps.
func made[K comparable, V any](m *map[K]V) map[K]V {
	if *m == nil {
		*m = map[K]V{}
	}
	return *m
}

// A bailout carries an error out of the checker.
type bailout struct{ err *token.Error }

// errorf reports an error in the construct being checked.
func (c *Checker) errorf(format string, args ...any) {
	panic(bailout{token.Errorf(c.pos, format, args...)})
}

// errorAt reports an error in an operand.
func (c *Checker) errorAt(x typed.Expr, format string, args ...any) {
	if pos := x.Header().Pos; pos.File != nil {
		c.pos = pos
	}
	c.errorf(format, args...)
}

// unsupported refuses a construct that is outside the dialect.
func (c *Checker) unsupported(construct string) {
	c.errorf("%s is not supported in expressions", construct)
}

// try runs f and returns its error, if any, with the checker back where it was. It does not catch giveUp.
func (c *Checker) try(f func()) (err *token.Error) {
	saved := c.position
	c.spend(tryCost)
	defer func() {
		if c.exhausted != nil {
			return
		}
		switch r := recover().(type) {
		case nil:
		case bailout:
			c.position, err = saved, r.err
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// substitute is try for code whose failure only rules out a template. Endless recursion is an error all the same.
func (c *Checker) substitute(f func()) {
	if err := c.try(f); err != nil && errors.Is(err, errTooDeep) {
		panic(bailout{err})
	}
}

// within runs f in another scope, as when an instantiation interrupts an expression.
func (c *Checker) within(s *scope, f func()) {
	if c.depth >= maxDepth {
		c.errorf("%w", errTooDeep)
	}
	c.spend(nodeCost)
	saved := c.position
	c.scope = s
	c.depth++
	f()
	c.position = saved
}

// withoutEvaluating checks an operand that will never run.
func (c *Checker) withoutEvaluating(f func()) {
	was := c.unevaluated
	c.unevaluated = true
	f()
	c.unevaluated = was
}
