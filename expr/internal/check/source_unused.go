package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/outline"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// This file finds in the program's sources the templates, typedefs, constants and inline
// functions that the compiler left out because nothing used them.

// sourceFunctions returns the functions and templates of a name that declarations declare in the scope home.
// It returns none, and false, unless it understands them all, since a call might mean the one left out.
func (c *Checker) sourceFunctions(decls []*outline.Decl, name string, home *scope) (funcs []*function, understood bool) {
	err := c.try(func() {
		for _, d := range decls {
			decl := c.parseExcerpt(d, home)
			spec, list := declarators(decl)
			if len(list) != 1 || list[0].Name.Ident != name || list[0].Name.Qualifier != nil {
				continue
			}
			c.within(home, func() {
				f := c.newFunction(spec, list[0], nil)
				generic, _ := decl.(*syntax.Template)
				switch {
				case generic != nil && len(generic.Params) == 0 && spec.Flags&(syntax.Inline|syntax.Constexpr) == 0:
					return // The program has such a specialization as an instance.
				case list[0].Func() == nil || generic != nil && len(generic.Params) == 0:
					c.errorf("'%s' is specialized", name)
				case generic != nil:
					def, _ := generic.Decl.(*syntax.FuncDef)
					f.template = &template{kind: funcTemplate, name: name, params: generic.Params, home: home, spec: spec, declarator: list[0], def: def}
				default:
					f.def, _ = decl.(*syntax.FuncDef)
					f.typ = funcOf(c.declaratorType(c.specifiedType(spec), list[0]))
				}
				describeFunction(f, spec, list[0])
				if f.borrowed = true; f.template == nil || f.template.def != nil {
					funcs = append(funcs, f)
				}
			})
		}
	})
	if err != nil {
		return nil, false
	}
	// A prototype counts only if no definition does. It has no code, but another must not be called in its place.
	return slices.DeleteFunc(slices.Clone(funcs), func(f *function) bool {
		return f.def == nil && slices.ContainsFunc(funcs, func(g *function) bool { return g.def != nil && sameSignature(f.typ, g.typ) })
	}), true
}

// definedFunctions is sourceFunctions for a name that the program does not have, where prototypes alone are of no use.
func (c *Checker) definedFunctions(decls []*outline.Decl, name string, home *scope) entity {
	funcs, _ := c.sourceFunctions(decls, name, home)
	if !slices.ContainsFunc(funcs, func(f *function) bool { return f.def != nil || f.template != nil }) {
		return nil
	}
	return &overloads{funcs: funcs}
}

// sourceOverloads returns the functions and templates that share the name of the program's functions
// in a set, but are only in its source. It reports false if there may be others that it cannot read.
func (c *Checker) sourceOverloads(set []*function) (more []*function, complete bool) {
	i := slices.IndexFunc(set, func(f *function) bool { return f.fromProgram() && f.typ != nil && !f.loose })
	if i < 0 || !c.cxx {
		return nil, true
	}
	f := set[i]
	decls := c.declarationsOf(f)
	if len(decls) == 0 {
		// A class lists all its methods, and a C function has no overloads.
		return nil, f.class != nil || !c.isMangled(f)
	}
	if len(decls) == 1 && !f.instance {
		return nil, true
	}
	more, complete = c.sourceFunctions(decls, f.name, enclosing(c.homeOf(f)))
	return slices.DeleteFunc(more, func(f *function) bool {
		return slices.ContainsFunc(set, func(g *function) bool { return !g.instance && sameSignature(f.typ, g.typ) })
	}), complete || f.class != nil
}

// isMangled reports whether one of the program's functions has C++ linkage.
func (c *Checker) isMangled(f *function) bool {
	return f.outer != "" || f.symbol.Link != f.name && !strings.HasSuffix(f.symbol.File, ".c")
}

// unusedMember finds a typedef or member template that a class of the program, or a base, declares only in its source.
func (c *Checker) unusedMember(r *types.Record, name string, depth int) entity {
	if r == nil || depth > maxBases {
		return nil
	}
	c.visit(r)
	if class := c.classSource(r); class != nil {
		if e := c.unusedAmong(class.Mentioning(name), name, c.classScope(r)); e != nil {
			return e
		}
	}
	for _, b := range basesOf(r) {
		if e := c.unusedMember(recordOf(b.Type), name, depth+1); e != nil {
			return e
		}
	}
	return nil
}

type unusedKey struct {
	class *types.Record
	name  string
}

// unusedAmong finds a typedef, a constant or functions among declarations of the scope home.
func (c *Checker) unusedAmong(decls []*outline.Decl, name string, home *scope) (e entity) {
	// Parsing a declaration asks what its own name means.
	key := unusedKey{home.class, home.path.qualify(name)}
	if e, seen := c.unused[key]; seen {
		return e
	}
	made(&c.unused)[key] = nil
	defer func() { c.unused[key] = e }()

	for _, d := range decls {
		if d.Begins("enum") {
			if e = c.unusedEnum(d, name, home); e != nil {
				return e
			}
		}
		if d.IsClass || !d.Has(name, token.Semicolon, token.Assign, token.LBracket, token.LBrace) {
			continue
		}
		c.try(func() {
			decl, _ := c.parseExcerpt(d, home).(*syntax.Declaration)
			if decl != nil && len(decl.Items) == 1 && decl.Items[0].Name != nil && decl.Items[0].Name.Ident == name {
				c.within(home, func() { e = c.unusedItem(decl, decl.Items[0]) })
			}
		})
		if e != nil {
			return e
		}
	}
	return c.definedFunctions(functionsNamed(decls, name), name, home)
}

// unusedEnum returns what the definition of an enumeration declares under a name, or nil.
func (c *Checker) unusedEnum(d *outline.Decl, name string, home *scope) (e entity) {
	if !slices.ContainsFunc(d.Tokens, func(t token.Token) bool { return t.Text == name }) {
		return nil
	}
	c.try(func() {
		decl, _ := c.parseExcerpt(d, home).(*syntax.Declaration)
		if decl == nil {
			return
		}
		own := &scope{kind: inBlock, parent: home}
		c.within(own, func() {
			if t := types.As[*types.Enum](c.specifiedType(&decl.Specifiers)); t != nil {
				if t.Scope = string(home.path); home.class != nil {
					t.Scope = home.class.QualifiedName()
				}
			}
		})
		e = c.choose(own.names[name], own.tags[name], wantAny)
	})
	return e
}

// hasFixedBase reports whether an enumeration is written with its underlying type. Debug information does not say.
func (c *Checker) hasFixedBase(e *types.Enum) bool {
	f := c.program.Context().Function
	if e.Fixed || e.Name == "" || f == nil {
		return e.Fixed
	}
	outer := c.enclosingScope(namespace(e.Scope))
	decls := c.declarationsNear(f.File, outer.path, e.Name)
	if outer.class != nil && c.classSource(outer.class) != nil {
		decls = c.classSource(outer.class).Members
	}
	return slices.ContainsFunc(decls, func(d *outline.Decl) bool { return d.Begins("enum") && d.Has(e.Name, token.Colon) })
}

func (c *Checker) unusedItem(d *syntax.Declaration, item *syntax.Item) entity {
	t := c.declaratorType(c.specifiedType(&d.Specifiers), &item.Declarator)
	if d.Flags&syntax.Typedef != 0 {
		return &types.Typedef{Name: item.Name.Ident, Scope: string(c.qualifier()), Type: t}
	}
	if d.Flags&syntax.Constexpr == 0 && !isConst(t) || item.Init.Style == syntax.NoInit || c.scope.kind == inClass && d.Flags&syntax.Static == 0 {
		return nil
	}
	args := c.initializerArgs(item.Init)
	if hasAuto(t) {
		t = c.deduceVariable(t, item, args)
	}
	t, value := c.initialValue(types.Qualify(t, types.Const), item.Init.Style, args)
	if value = c.mustEvaluate(value); !typed.IsStatic(value) || referenceOf(t) != nil {
		return nil
	}
	return &variable{name: item.Name.Ident, typ: t, value: value}
}

// unusedIn finds what a namespace declares only in the source around the frame's function.
func (c *Checker) unusedIn(n namespace, name string) entity {
	f := c.program.Context().Function
	if f == nil || c.request.File != "" || isPersistent(name) || strings.HasPrefix(string(n)+"::", "std::") {
		return nil
	}
	if e := c.unusedAmong(c.declarationsNear(f.File, n, name), name, namespaceScope(n)); e != nil || !c.cxx {
		return e
	}
	if inner := n.qualify(name); slices.ContainsFunc(c.outlinesNear(f.File), func(f *outline.File) bool { return f.Namespaces[inner] }) {
		return namespace(inner)
	}
	return nil
}

// inEnclosing finds an unqualified name in one namespace. What only its source declares still hides a name further out.
func (c *Checker) inEnclosing(n namespace, name string, w want) entity {
	e := c.inNamespace(n, name, w)
	if e == nil && n != "" {
		if e = c.unusedIn(n, name); !w.accepts(e) {
			return nil
		}
	}
	return e
}

// inEnclosingClass is inEnclosing for a class.
func (c *Checker) inEnclosingClass(r *types.Record, name string, w want) entity {
	e := c.inClass(r, name, w)
	if e == nil {
		if e = c.unusedMember(r, name, 0); !w.accepts(e) {
			return nil
		}
	}
	return e
}

// isForeign reports whether a global name was found in a library, which may happen to share it with something that the program never used.
func (c *Checker) isForeign(name string) bool {
	if c.global(name) != nil || standardTypedef(name) != nil {
		return false
	}
	found := c.program.Lookup("", name)
	return len(found) > 0 && (found[0].Type == nil && found[0].Kind == plugin.Variable || found[0].Foreign && found[0].Kind != plugin.Function)
}

// unusedAssociated is argument-dependent lookup in the sources, for friends and other inline functions that were never used.
func (c *Checker) unusedAssociated(name string, args []typed.Expr) (found entity) {
	for _, x := range args {
		if e := types.As[*types.Enum](x.Type()); e != nil {
			if set, ok := c.unusedIn(namespace(e.Scope), name).(*overloads); ok {
				found = mergeOverloads(found, set)
			}
		}
		r := recordOf(x.Type())
		if r == nil || c.classSource(r) == nil {
			continue
		}
		friends := slices.DeleteFunc(slices.Clone(c.classSource(r).Members), func(d *outline.Decl) bool {
			return !d.Begins("friend") || !d.DeclaresFunction(name)
		})
		found = mergeOverloads(found, c.definedFunctions(friends, name, c.classScope(r)))
		n := namespace(r.Scope)
		if set, ok := c.unusedAmong(c.declarationsNear(r.Body().Decl.File, n, name), name, namespaceScope(n)).(*overloads); ok {
			found = mergeOverloads(found, set)
		}
	}
	return found
}

// withUnusedAssociated adds to e what unusedAssociated finds in other namespaces, unless e suits the arguments as it is.
func (c *Checker) withUnusedAssociated(e entity, name string, args []typed.Expr) entity {
	set, ok := e.(*overloads)
	if !ok {
		return c.unusedAssociated(name, args)
	}
	if slices.ContainsFunc(set.funcs, func(f *function) bool { return f.typ != nil && takesExactly(f.typ, args) }) {
		return e
	}
	more, _ := c.unusedAssociated(name, args).(*overloads)
	if more == nil {
		return e
	}
	return &overloads{funcs: mergeFunctions(set.funcs, slices.DeleteFunc(slices.Clone(more.funcs), func(f *function) bool {
		return slices.ContainsFunc(set.funcs, func(g *function) bool { return g.outer == f.outer })
	}))}
}
