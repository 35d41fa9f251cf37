package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// A member is a non-static data member, at its offset in owner.
type member struct {
	owner *types.Record
	types.Field
}

// ownField finds a data member of r or of its anonymous members, but not of its bases.
func ownField(r *types.Record, name string) *types.Field {
	budget := maxAnonymous
	return fieldWithin(r, name, &budget)
}

// maxAnonymous bounds the anonymous members that a search enters, as damaged debug information can make them hold each other.
const maxAnonymous = 1 << 14

func fieldWithin(r *types.Record, name string, budget *int) *types.Field {
	if r == nil || r.Body() == nil || *budget == 0 {
		return nil
	}
	*budget--
	fields := r.Body().Fields
	for i := range fields {
		if f := &fields[i]; f.Name == name {
			return f
		} else if f.Name == "" {
			if inner := fieldWithin(recordOf(f.Type), name, budget); inner != nil {
				found := *inner
				found.Offset += f.Offset
				found.Type = types.Qualify(found.Type, cv(f.Type))
				return &found
			}
		}
	}
	return nil
}

// ownMember finds what r itself declares under a name.
func (c *Checker) ownMember(r *types.Record, name string, w want) entity {
	if f := ownField(r, name); f != nil && w == wantAny {
		return &member{r, *f}
	}
	if cl := classOf(r); cl != nil {
		if cl.scope == nil {
			return nil
		}
		return c.choose(cl.scope.names[name], cl.scope.tags[name], w)
	}
	if !c.cxx {
		return nil
	}
	if body := r.Body(); body != nil && w == wantAny {
		if e := c.libraryMember(r, name); e != nil {
			return e
		}
		if name == "operator()" && isUnnamedClosure(r) {
			return c.lambdaOperators(r)
		}
		if funcs := c.methodsNamed(r, name); len(funcs) > 0 {
			return c.withUsedMethods(r, name, funcs)
		}
		for i := range body.Statics {
			if body.Statics[i].Name == name {
				return c.fromStatic(r, &body.Statics[i])
			}
		}
	}
	if strings.HasPrefix(name, "operator") {
		return nil
	}
	return c.fromSymbols(c.program.Nested(r, name), name, w)
}

// methodsWhere lists the methods that r itself declares, and whose names satisfy match.
func (c *Checker) methodsWhere(r *types.Record, match func(name string) bool) (funcs []*function) {
	c.visit(r)
	if cl := classOf(r); cl != nil {
		for _, f := range cl.methods {
			if match(f.name) {
				funcs = append(funcs, f)
			}
		}
	} else if body := r.Body(); body != nil {
		for i := range body.Methods {
			if name, _ := cutArgs(body.Methods[i].Name); match(name) && body.Methods[i].Type != nil {
				funcs = mergeFunctions(funcs, []*function{c.fromMethod(r, &body.Methods[i])})
			}
		}
	}
	return funcs
}

func (c *Checker) methodsNamed(r *types.Record, name string) []*function {
	return c.methodsWhere(r, func(other string) bool { return other == name })
}

// lookupMember finds a name in a class or else in its bases.
func (c *Checker) lookupMember(r *types.Record, name string, w want) entity {
	e, _ := c.searchMember(r, name, w, 0)
	return e
}

// qualifiedMember is lookupMember for a name that can be nothing else, and so is worth a search of the whole
// program: a unit's debug information may describe only the members that it uses.
func (c *Checker) qualifiedMember(r *types.Record, name string, w want) entity {
	e := c.lookupMember(r, name, w)
	if e == nil && c.cxx && classOf(r) == nil && r.Language == types.LangCXX {
		if e = c.inProgram(namespace(r.QualifiedName()), name, w); e == nil {
			e = c.unusedMember(r, name, 0)
		}
	}
	return e
}

func (c *Checker) searchMember(r *types.Record, name string, w want, depth int) (found entity, owner *types.Record) {
	if r == nil || depth > maxBases {
		return nil, nil
	}
	c.visit(r)
	if name == r.TemplateName() && c.cxx && ownField(r, name) == nil {
		return r, r
	}
	if e := c.ownMember(r, name, w); e != nil {
		return e, r
	}
	for _, b := range basesOf(r) {
		switch e, from := c.searchMember(recordOf(b.Type), name, w, depth+1); {
		case e == nil:
		case found == nil || derives(from, owner):
			found, owner = e, from
		case same(from, owner) || derives(owner, from):
		default:
			c.errorf("'%s' is ambiguous: it is a member of both '%s' and '%s'", name, owner, from)
		}
	}
	return found, owner
}

// inClass finds an unqualified name from within a class, where its template's parameters are seen too.
func (c *Checker) inClass(r *types.Record, name string, w want) entity {
	if classOf(r) == nil && r.Body() != nil {
		if e := templateParam(r.Body().TemplateArgs, name); w.accepts(e) {
			return e
		}
	}
	return c.lookupMember(r, name, w)
}

func (c *Checker) memberExpr(x *syntax.Member) typed.Expr {
	return c.selectMember(c.objectOf(x), x.Name)
}

// objectOf returns the object on the left of . or ->. At the prompt, as in gdb, either does for the other.
func (c *Checker) objectOf(x *syntax.Member) typed.Expr {
	object := c.expr(x.X)
	for steps := 0; x.Arrow && recordOf(object.Type()) != nil; steps++ {
		next := c.overloaded("->", object)
		if next == nil && steps == 0 && c.atPrompt() {
			return object
		}
		if next == nil || steps > maxDepth {
			c.errorf("'%s' is not a pointer; did you mean to use '.'?", object.Type())
		}
		object = next
	}
	switch t := object.Type(); {
	case x.Arrow, recordOf(pointee(t)) != nil && c.atPrompt():
		return c.unary(token.Star, object)
	case recordOf(pointee(t)) != nil:
		c.errorf("'%s' is a pointer; did you mean to use '->'?", t)
	}
	return object
}

func (c *Checker) selectMember(object typed.Expr, n *syntax.Name) typed.Expr {
	r := recordOf(object.Type())
	if r == nil {
		if lanes := c.asLanes(object, n.Ident); lanes != nil {
			return lanes
		}
		c.errorf("cannot take member '%s' of '%s', which is not a structure or union", n, object.Type())
	}
	c.bodyOf(r)
	in := r
	if n.Qualifier != nil {
		var q entity
		c.within(&scope{kind: inClass, class: r, parent: c.scope}, func() { q = c.resolveName(n.Qualifier, wantScope) })
		if t, ok := q.(types.Type); !ok || !relatedTo(r, t) {
			c.errorf("'%s' is not a base of '%s'", n.Qualifier, r)
		}
		in = recordOf(q.(types.Type))
		object = c.toBase(c.materialize(object), in)
	}
	switch e := c.memberNamed(in, n).(type) {
	case nil:
		c.pos = n.Pos
		c.errorf("no member named '%s' in '%s'%s", n.Ident, in, didYouMean(n.Ident, memberNames(in)))
	case *member, *overloads:
		return c.entityExpr(e, n, c.materialize(object))
	default:
		return seq(c.discard(object), c.entityExpr(e, n, nil))
	}
	return nil
}

func (c *Checker) memberNamed(r *types.Record, n *syntax.Name) entity {
	if n.Conversion == nil {
		return c.qualifiedMember(r, n.Ident, wantAny)
	}
	// Compilers spell the type in a conversion function's name each in their own way.
	t := c.typeName(n.Conversion)
	funcs := slices.DeleteFunc(c.conversionFunctions(r, 0), func(f *function) bool { return !types.Identical(f.typ.Result, t) })
	if len(funcs) == 0 {
		return nil
	}
	return &overloads{funcs: funcs}
}

func (c *Checker) field(object typed.Expr, m *member) typed.Expr {
	object = c.toBase(object, m.owner)
	q := cv(object.Type())
	if q&types.Const != 0 && c.isMutable(m) {
		q &^= types.Const
	}
	f := at(object, m.Offset, types.Qualify(m.Type, q), object.Category())
	f.BitOffset, f.BitSize = m.BitOffset, m.BitSize
	if f.BitSize != 0 && (!typed.MachineType(f.T).IsInt() || f.BitSize > 8*c.sizeof(f.T) || f.BitSize < 0) {
		c.errorf("the debug information for the bit-field '%s' is damaged", m.Name)
	}
	return c.through(f)
}

// implicitObject returns the object that a member's bare name belongs to.
func (c *Checker) implicitObject(owner *types.Record, name string) typed.Expr {
	if object := c.this(); object != nil && relatedTo(object.Type(), owner) {
		return object
	}
	if !c.unevaluated {
		c.errorf("'%s' is a non-static member of '%s', and there is no object", name, owner)
	}
	return deref(zero(voidPointer), owner)
}
