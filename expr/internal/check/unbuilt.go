package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

type class struct {
	defining, transparent bool
	scope                 *scope
	bases                 []types.Base
	methods               []*function
	mutable               []string
	defaults              map[string]syntax.Initializer
}

func classOf(t types.Type) *class {
	if r := recordOf(t); r != nil {
		cl, _ := r.Origin.(*class)
		return cl
	}
	return nil
}

type closure struct{}
type autos struct{}
type template struct{ kind int }

const variableTemplate = 1

// A templateArg is a type or a constant.
type templateArg struct {
	typ   types.Type
	value *typed.Const
}

func (templateArg) entity() entity { return nil }

type conversion struct{ apply func() typed.Expr }

const (
	standardOnly = iota
	allowUser
	allowExplicit
)

var autoType, decltypeAuto, notDeduced types.Type = &types.Record{}, &types.Record{}, &types.Record{}

func hasAuto(t types.Type) bool     { return t == autoType }
func isDependent(t types.Type) bool { return false }
func hasMutable(t types.Type) bool  { return false }
func isNonTrivial(t types.Type) bool {
	r := recordOf(t)
	return r != nil && r.Body() != nil && r.Body().NonTrivial
}
func isDefaultAllocator(f *function, i int) bool         { return false }
func spellArgs([]templateArg) string                     { return "" }
func sameArgs(a, b []templateArg) bool                   { return true }
func sameTemplate(a, b *template) bool                   { return false }
func fromTemplateArg(types.TemplateArg) templateArg      { return templateArg{} }
func fromTemplateArgs([]types.TemplateArg) []templateArg { return nil }
func listCandidates([]*function) string                  { return "" }
func (c *Checker) implicit(x typed.Expr, t types.Type, mode int) *conversion {
	if isNonTrivial(t) || referenceOf(t) != nil || derives(pointee(x.Type()), pointee(t)) {
		c.unbuilt("this conversion")
	}
	return &conversion{func() typed.Expr { c.cxx = false; y := c.convertAsC(x, t); c.cxx = true; return y }}
}
func (c *Checker) overloaded(operator string, operands ...typed.Expr) typed.Expr { return nil }
func (c *Checker) builtinOperand(x typed.Expr) typed.Expr                        { return x }
func (c *Checker) callOverloaded(s *overloadSet, args []typed.Expr) typed.Expr {
	if s.sole() == nil || s.sole().typ == nil {
		return c.unbuilt("overloading")
	}
	return c.callFunction(s.sole(), nil, args, false)
}
func (c *Checker) specialized(s *overloadSet) []*function                     { return s.funcs }
func (c *Checker) associated(name string, args []typed.Expr) entity           { return nil }
func (c *Checker) conversionFunctions(r *types.Record, depth int) []*function { return nil }
func (c *Checker) slotOf(f *function) int64                                   { return f.slot }

// destroy returns the code that destroys an object, or nil if none is needed.
func (c *Checker) destroy(x typed.Expr) typed.Expr { return nil }

// destroyDynamic is destroy by way of the virtual destructor, if there is one and dynamic is set.
func (c *Checker) destroyDynamic(x typed.Expr, dynamic bool) typed.Expr {
	return c.unbuilt("a destructor")
}

// destructorOf returns the destructor that a class declares, or nil.
func (c *Checker) destructorOf(r *types.Record) *function { return nil }

// defaultInit returns the value of an object with no initializer, or nil if it is left alone.
func (c *Checker) defaultInit(t types.Type) typed.Expr { return nil }
func (c *Checker) valueInit(t types.Type) typed.Expr   { return zero(t) }
func (c *Checker) directInit(t types.Type, args []typed.Expr) typed.Expr {
	return c.unbuilt("a constructor")
}

// copyObject returns a copy of an object, by its constructor if it has one.
func (c *Checker) copyObject(x typed.Expr) typed.Expr { return c.unbuilt("a constructor") }
func (c *Checker) constructFromList(t types.Type, list *braces, direct bool) typed.Expr {
	return c.unbuilt("a constructor")
}
func (c *Checker) assignClass(x, y typed.Expr) typed.Expr                    { return c.unbuilt("class assignment") }
func (c *Checker) isAggregate(r *types.Record) bool                          { return !isNonTrivial(r) }
func (c *Checker) needsConstruction(t types.Type) bool                       { return false }
func (c *Checker) hasDefault(r *types.Record, name string) bool              { return false }
func (c *Checker) memberDefault(object typed.Expr, f types.Field) typed.Expr { return nil }
func (c *Checker) baseClasses([]syntax.Base) []types.Base {
	c.unbuilt("a class definition")
	return nil
}
func (c *Checker) completeClass(r *types.Record, members []types.Member, o types.LayoutOptions) {}
func (c *Checker) staticMember(d definition)                                                    {}
func (c *Checker) initializeMembers(f *function)                                                {}
func (c *Checker) destroyMembersAfter(f *function)                                              {}
func (c *Checker) enterClosure(*closure)                                                        {}
func (c *Checker) lambda(x *syntax.Lambda) typed.Expr                                           { return c.unbuilt("a lambda") }
func (c *Checker) sizeofPack(x *syntax.SizeofPack) typed.Expr                                   { return c.unbuilt("a pack") }
func (c *Checker) fold(x *syntax.Fold) typed.Expr                                               { return c.unbuilt("a pack") }
func (c *Checker) expand(pattern any, f func())                                                 { c.unbuilt("a pack") }
func (c *Checker) packTypes(p *syntax.Param) []types.Type                                       { c.unbuilt("a pack"); return nil }
func (c *Checker) substituteNextAuto(t types.Type) types.Type                                   { return t }
func (c *Checker) placeholderIn(x syntax.Expr) *types.Record                                    { return nil }
func (c *Checker) inPattern() bool                                                              { return false }
func (c *Checker) templateDecl(d *syntax.Template)                                              { c.unbuilt("a template") }
func (c *Checker) functionTemplate(d *syntax.Template, s *syntax.Specifiers, x *syntax.Declarator) {
	c.unbuilt("a template")
}
func (c *Checker) templateArgs([]syntax.TemplateArg) []templateArg {
	c.unbuilt("a template")
	return nil
}
func (c *Checker) specialize(e entity, n *syntax.Name) entity { return c.unbuilt("a template") }
func (c *Checker) deduceClass(t *template, args []typed.Expr) types.Type {
	c.unbuilt("a template")
	return nil
}
func (c *Checker) deducesClass(d *syntax.Declaration) bool { return false }
func (c *Checker) deduceVariable(t types.Type, item *syntax.Item, args []typed.Expr) types.Type {
	return c.rvalue(args[0]).Type()
}
func (c *Checker) deduceResult(t types.Type, written syntax.Expr, x typed.Expr) types.Type {
	c.unbuilt("auto")
	return nil
}
