package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

func (c *Checker) decl(d syntax.Decl) {
	defer c.ascend(c.descend(heavy))
	c.pos = d.Position()
	switch d := d.(type) {
	case *syntax.Declaration:
		c.declaration(d)
	case *syntax.FuncDef:
		c.funcDef(d)
	case *syntax.StaticAssert:
		if isZero(c.integerConstant(d.Cond)) {
			c.errorf("static assertion failed: %s", d.Message)
		}
	case *syntax.Asm:
		c.unsupported("inline asm")
	case *syntax.Namespace:
		c.namespaceDecl(d)
	case *syntax.NamespaceAlias:
		c.bind(d.Name, c.namespaceNamed(d.Target))
	case *syntax.Using:
		c.using(d)
	case *syntax.Linkage:
		for _, inner := range d.Decls {
			c.decl(inner)
		}
	case *syntax.Template:
		c.templateDecl(d)
	}
}

func (c *Checker) declaration(d *syntax.Declaration) {
	if d.Flags&syntax.Friend != 0 && len(d.Items) == 0 || c.declaresTagOnly(d) {
		return
	}
	if t := c.bareTemplate(&d.Specifiers); t != nil && len(d.Items) == 1 && len(d.Items[0].Derived) == 0 && d.Items[0].Name != nil {
		item, args := d.Items[0], c.initializerArgs(d.Items[0].Init)
		c.variableDecl(&d.Specifiers, item, qualify(c.deduceClass(t, args), d.Quals), func() []typed.Expr { return args })
		return
	}
	base := c.specifiedType(&d.Specifiers)
	switch d.Type.(type) {
	case *syntax.Name, *syntax.Basic, *syntax.Typeof:
		if len(d.Items) == 0 && c.atPrompt() {
			c.errorf("'%s' is a type, not a value; 'type lookup' describes it", base)
		}
	}
	if spec, ok := d.Type.(*syntax.Record); ok && c.cxx && spec.Name == nil && len(d.Items) == 0 {
		c.unsupported("an anonymous union outside a class")
	}
	for _, item := range d.Items {
		c.pos = item.Pos
		if item.Bindings != nil {
			c.structuredBinding(c.derive(base, item.Derived), item, c.initializerArgs(item.Init))
			continue
		}
		if item.Name == nil {
			c.errorf("a declaration needs a name")
		}
		c.inScopeOf(item.Name, func() {
			switch t := c.declaratorType(base, &item.Declarator); {
			case d.Flags&syntax.Typedef != 0:
				c.typedef(&d.Specifiers, item, t)
			case funcOf(t) != nil:
				c.declareFunction(&d.Specifiers, &item.Declarator, funcOf(t))
			default:
				c.variableDecl(&d.Specifiers, item, t, func() []typed.Expr { return c.initializerArgs(item.Init) })
			}
		})
	}
}

// inScopeOf runs f in the namespace or class that qualifies a declared name, if any.
func (c *Checker) inScopeOf(name *syntax.Name, f func()) {
	if name.Qualifier == nil {
		f()
		return
	}
	outer := c.scope
	switch q := c.resolveName(name.Qualifier, wantScope).(type) {
	case namespace:
		c.scope = namespaceScope(q)
	case types.Type:
		if classOf(q) == nil || classOf(q).scope == nil {
			c.errorf("cannot add to '%s', which was not defined at the prompt", q)
		}
		c.scope = classOf(q).scope
	default:
		c.undeclared(name.Qualifier, "no class or namespace named '%s'")
	}
	if outer.kind == inTemplate {
		c.scope = &scope{kind: inTemplate, parent: c.scope, table: outer.table}
	}
	f()
	c.scope = outer
}

func (c *Checker) typedef(s *syntax.Specifiers, item *syntax.Item, t types.Type) {
	name := item.Name.Ident
	c.flushBounds()
	if earlier, ok := c.declared(name).(types.Type); ok && compatible(earlier, t) {
		return
	}
	if cl := classOf(t); cl != nil && attribute(s, &item.Declarator, "transparent_union") != nil {
		cl.transparent = true
	}
	c.declare(name, &types.Typedef{Name: name, Scope: string(c.qualifier()), Type: t, Align: c.alignment(s.Attrs, item.Attrs)})
}

func (c *Checker) namespaceDecl(d *syntax.Namespace) {
	name := d.Name
	if name == "" {
		name = "(anonymous namespace)"
	}
	path := c.qualifier()
	path = namespace(path.qualify(name))
	c.bind(name, path)
	if d.Inline || d.Name == "" {
		c.useNamespace(path)
	}
	c.scope = &scope{kind: inNamespace, parent: c.scope, path: path}
	for _, inner := range d.Decls {
		c.decl(inner)
	}
	c.pop()
}

func (c *Checker) namespaceNamed(name *syntax.Name) namespace {
	n, ok := c.resolveName(name, wantScope).(namespace)
	if !ok {
		c.errorf("no namespace named '%s'", name)
	}
	return n
}

func (c *Checker) useNamespace(n namespace) {
	used, _ := c.declared(directivesKey).(directives)
	if s := c.home(); s.kind == inNamespace {
		used, _ = c.global(s.path.qualify(directivesKey)).(directives)
	}
	if !slices.Contains(used, n) {
		c.bind(directivesKey, append(slices.Clip(used), n))
	}
}

func (c *Checker) using(d *syntax.Using) {
	if d.Namespace {
		c.useNamespace(c.namespaceNamed(d.Name))
		return
	}
	if q := d.Name.Qualifier; q != nil && q.Ident == d.Name.Ident && c.home().kind == inClass {
		cl, base := classOf(c.home().class), recordOf(c.namedType(q))
		if !slices.ContainsFunc(cl.bases, func(b types.Base) bool { return base != nil && same(b.Type, base) }) {
			c.errorf("'%s' is not a direct base", q)
		}
		cl.inherits = append(cl.inherits, base)
		return
	}
	// The program's symbols last only for one text, so a declaration keeps just the name.
	if c.resolveName(d.Name, wantAny) == nil {
		c.undeclared(d.Name, "use of undeclared identifier '%s'")
	}
	imported := &importedName{name: d.Name, from: c.scope}
	if own, ok := c.declared(d.Name.Ident).(*overloads); ok {
		c.bind(d.Name.Ident, &overloads{funcs: own.funcs, imports: append(slices.Clip(own.imports), imported)})
	} else if _, ok := c.resolveName(d.Name, wantAny).(*overloads); ok {
		c.bind(d.Name.Ident, &overloads{imports: []*importedName{imported}})
	} else {
		c.bind(d.Name.Ident, imported)
	}
}

// An importedName is what a using-declaration declares.
type importedName struct {
	name *syntax.Name
	from *scope
}

func (c *Checker) resolveImport(i *importedName) (e entity) {
	c.within(i.from, func() { e = c.resolveName(i.name, wantAny) })
	return e
}
