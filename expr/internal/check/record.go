package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/internal/types"
)

var recordTags = [...]types.Tag{syntax.Struct: types.Struct, syntax.Union: types.Union, syntax.Class: types.Class}

func (c *Checker) recordSpec(spec *syntax.Record) types.Type {
	if spec.Defined {
		r := c.recordToDefine(spec)
		c.defineRecord(r, spec)
		return r
	}
	t, _ := c.resolveName(spec.Name, wantTag).(types.Type)
	switch r := recordOf(t); {
	case t == nil && spec.Name.IsPlain():
		// A first mention declares the tag, beyond any parameter list or class that it is in.
		inner := c.scope
		for c.scope.parent != nil && (c.fn.startup && c.scope.kind != inNamespace || c.scope.kind == inClass) {
			c.scope = c.scope.parent
		}
		t = c.newRecord(spec)
		c.scope = inner
	case t == nil:
		c.undeclared(spec.Name, "unknown type name '%s'")
	case r == nil || (r.Tag == types.Union) != (spec.Kind == syntax.Union):
		c.errorf("'%s' is not a %s", spec.Name, recordTags[spec.Kind])
	}
	return t
}

func (c *Checker) language() types.Language {
	if c.cxx {
		return types.LangCXX
	}
	return types.LangC
}

func (c *Checker) newRecord(spec *syntax.Record) *types.Record {
	r := &types.Record{Tag: recordTags[spec.Kind], Scope: string(c.qualifier()), Language: c.language(), Origin: &class{}}
	if spec.Name != nil {
		r.Name = spec.Name.Ident
		c.declareTag(r.Name, r)
	}
	return r
}

// recordToDefine returns the record that a definition completes, or else a new one.
func (c *Checker) recordToDefine(spec *syntax.Record) *types.Record {
	if spec.Name == nil {
		return c.newRecord(spec)
	}
	table, key := c.tableFor(spec.Name.Ident)
	earlier := table.tags[key]
	if !spec.Name.IsPlain() {
		if earlier, _ = c.resolveName(spec.Name, wantTag).(types.Type); classOf(earlier) == nil {
			c.errorf("'%s' was not declared at the prompt", spec.Name)
		}
	}
	if earlier == nil && table == &c.defined {
		// An earlier text may have left it incomplete. If it defined it, this one replaces that.
		if r := recordOf(c.session.defined.tags[key]); r != nil && r.Body() == nil {
			earlier = r
		}
	}
	switch r := recordOf(earlier); {
	case earlier == nil:
		return c.newRecord(spec)
	case r == nil || r.Body() != nil || classOf(r).defining:
		c.errorf("redefinition of '%s'", spec.Name)
	}
	return recordOf(earlier)
}

func (c *Checker) defineRecord(r *types.Record, spec *syntax.Record) {
	cl := classOf(r)
	cl.defining = true
	defer func() { cl.defining = false }()
	outer, pos := c.scope, c.pos
	if c.cxx {
		cl.scope = &scope{kind: inClass, parent: outer, class: r}
		cl.bases, cl.hidesData = c.baseClasses(spec.Bases), spec.HidesData
		c.limitBases(r)
		c.scope = cl.scope
	}
	var members []types.Member
	for _, d := range spec.Members {
		c.pos = d.Position()
		if decl, ok := d.(*syntax.Declaration); ok && decl.Flags&(syntax.Typedef|syntax.Static|syntax.Friend) == 0 {
			members = c.memberDeclaration(r, decl, members)
		} else {
			c.decl(d)
		}
	}
	c.pos = pos
	options := types.LayoutOptions{
		Tag: r.Tag, Packed: syntax.Find(spec.Attrs, "packed") != nil, Pack: int64(spec.Pack), Align: c.alignment(spec.Attrs),
	}
	if c.cxx {
		c.completeClass(r, members, options)
	} else {
		r.Define(c.model.Layout(members, options))
	}
	cl.transparent = syntax.Find(spec.Attrs, "transparent_union") != nil
	c.scope = outer
}

// memberDeclaration appends the data members that d declares, and declares its methods.
func (c *Checker) memberDeclaration(r *types.Record, d *syntax.Declaration, members []types.Member) []types.Member {
	if c.declaresTagOnly(d) {
		return members
	}
	base := c.specifiedType(&d.Specifiers)
	if spec, ok := d.Type.(*syntax.Record); ok && spec.Name == nil && len(d.Items) == 0 {
		return append(members, types.Member{Type: base})
	}
	for _, item := range d.Items {
		if item.Name != nil {
			c.pos = item.Pos
		}
		m := types.Member{
			Type:   c.declaratorType(base, &item.Declarator),
			Align:  c.alignment(d.Attrs, item.Attrs),
			Packed: attribute(&d.Specifiers, &item.Declarator, "packed") != nil,
		}
		if t := funcOf(m.Type); t != nil && c.cxx {
			c.declareFunction(&d.Specifiers, &item.Declarator, t).pure = item.Pure
			continue
		}
		if item.Name != nil {
			m.Name = item.Name.Ident
			c.spend(len(members) / 8)
			if slices.ContainsFunc(members, func(other types.Member) bool { return other.Name == m.Name }) {
				c.errorf("duplicate member '%s'", m.Name)
			}
		}
		switch a := arrayOf(m.Type); {
		case isVariable(m.Type):
			c.unsupported("a member of variable size")
		case a != nil && a.Len < 0:
			c.sizeof(a.Elem)
		default:
			c.requireRoom(m.Type)
		}
		if item.Width != nil {
			m.IsBitField, m.BitSize = true, c.bitFieldWidth(m, item.Width)
		}
		if item.Init.Style != syntax.NoInit {
			made(&classOf(r).defaults)[m.Name] = item.Init
		}
		if d.Flags&syntax.Mutable != 0 {
			classOf(r).mutable = append(classOf(r).mutable, m.Name)
		}
		members = append(members, m)
	}
	return members
}

func (c *Checker) bitFieldWidth(m types.Member, x syntax.Expr) int64 {
	width := c.int64Constant(x)
	switch {
	case types.IntegerOf(m.Type) == nil:
		c.errorf("a bit-field cannot have type '%s'", m.Type)
	case width < 0 || width > 8*c.sizeof(m.Type) || width == 0 && m.Name != "":
		c.errorf("a bit-field of type '%s' cannot have %d bits", m.Type, width)
	}
	return width
}

// declaresTagOnly handles "struct name;", which hides any outer tag.
func (c *Checker) declaresTagOnly(d *syntax.Declaration) bool {
	spec, ok := d.Type.(*syntax.Record)
	if !ok || spec.Defined || len(d.Items) > 0 || !spec.Name.IsPlain() {
		return false
	}
	table, key := c.tableFor(spec.Name.Ident)
	if table.tags[key] == nil && (table != &c.defined || c.lookup(spec.Name.Ident, wantTag) == nil) {
		c.newRecord(spec)
	}
	return true
}
