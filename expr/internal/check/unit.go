package check

import (
	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A Unit is a checked text.
type Unit struct {
	// Funcs and Vars are the definitions to emit, with the entry function if there is one.
	Funcs  []*typed.Func
	Vars   []*typed.Var
	Result plugin.Result
}

// Check parses and checks the tokens of the request's text.
func (c *Checker) Check(tokens []token.Token) (unit *Unit, err error) {
	defer func() {
		if c.exhausted != nil {
			_ = recover()
			unit, err = nil, c.exhausted
		}
	}()
	switch c.request.Mode {
	case plugin.TopLevel:
		decls, err := parser.File(tokens, c.dialect(), c.classify)
		if err != nil {
			return nil, err
		}
		return c.topLevel(decls)
	case plugin.Describe:
		if name, err := parser.TypeName(tokens, c.dialect(), c.classify); err == nil {
			if unit, err := c.run(func(unit *Unit) { unit.Result.Type = c.typeName(name) }); err == nil {
				return unit, nil
			}
		}
	}
	block, err := parser.Body(tokens, c.dialect(), c.classify)
	if err != nil {
		return nil, err
	}
	return c.statements(block)
}

func (c *Checker) dialect() token.Dialect {
	if c.cxx {
		return token.CXX
	}
	return token.C
}

// classify tells the parser what a name means that the text does not declare.
func (c *Checker) classify(name *syntax.Name) syntax.NameKind {
	var e entity
	c.try(func() { e = c.resolveName(name, wantAny) })
	switch e := e.(type) {
	case nil:
		return syntax.UnknownName
	case types.Type:
		if r := recordOf(e); r != nil && r.TemplateName() == name.Ident && r.Name != name.Ident && !name.HasArgs {
			return syntax.TypeTemplateName // the class's own name, which may also take arguments
		}
		return syntax.TypeNameKind
	case namespace:
		return syntax.NamespaceName
	case *instances:
		return syntax.TypeTemplateName
	case *template:
		if e.kind == variableTemplate {
			return syntax.ValueTemplateName
		}
		return syntax.TypeTemplateName
	case libraryTemplate:
		return syntax.ValueTemplateName
	case *overloads:
		for _, f := range e.funcs {
			if f.instance || f.template != nil {
				return syntax.ValueTemplateName
			}
		}
	}
	return syntax.ValueName
}

// run does the work of an entry point, and then that which it has put off.
func (c *Checker) run(work func(*Unit)) (*Unit, error) {
	unit := &Unit{}
	err := c.try(func() {
		work(unit)
		for i := 0; i < len(c.queue); i++ {
			c.queue[i]()
		}
	})
	if err != nil {
		return nil, err
	}
	unit.Funcs, unit.Vars = append(unit.Funcs, c.funcs...), c.vars
	return unit, nil
}

func entryFunc(buffer *typed.Var, stmts []typed.Stmt) *typed.Func {
	return &typed.Func{
		Global: typed.Global{Symbol: plugin.EntryName, Linkage: ir.Exported},
		Params: []*typed.Var{buffer}, Result: types.Void, Body: &typed.Block{Stmts: stmts},
	}
}

// topLevel checks definitions.
func (c *Checker) topLevel(decls []syntax.Decl) (*Unit, error) {
	return c.run(func(unit *Unit) {
		for _, d := range decls {
			c.decl(d)
		}
		if len(c.entry.stmts) > 0 {
			c.resolveJumps()
			unit.Funcs = append(unit.Funcs, entryFunc(&typed.Var{Type: voidPointer}, c.entry.stmts))
		}
	})
}

// statements checks the text of an expression command, whose last statement may give a result.
func (c *Checker) statements(b *syntax.Block) (*Unit, error) {
	return c.run(func(unit *Unit) {
		c.pos, c.fn.result = b.Pos, types.Void
		c.unevaluated = c.request.Mode == plugin.Describe
		c.noteLeadingAssignment(b)
		buffer := &typed.Var{Type: voidPointer}
		x := c.valued(b.Stmts, func(x typed.Expr) (store typed.Expr) {
			if c.unevaluated {
				unit.Result.Type = c.resolve(x).Type()
				return nothing()
			}
			unit.Result, store = c.deliver(x, c.load(ref(buffer)))
			return store
		})
		if unit.Result.Type == nil && c.request.Mode == plugin.Condition {
			c.errorf("a condition must end with an expression")
		}
		c.resolveJumps()
		unit.Funcs = append(unit.Funcs, entryFunc(buffer, []typed.Stmt{&typed.Eval{X: x}}))
	})
}
