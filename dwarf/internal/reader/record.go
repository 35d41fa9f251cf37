package reader

import (
	"context"
	"debug/dwarf"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/op"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

// An origin ties a record, method or static member to its entry.
type origin struct {
	file  *File
	entry die.Entry
	// definition is that of a declared record, once it is found.
	definition *origin
	body       *types.Body // once it is loaded
	loading    bool
	undefined  bool // the file was searched for a definition, and has none
}

// File lets the holder of a type tell which file to ask about it.
func (o *origin) File() *File { return o.file }

func isRecord(tag dwarf.Tag) bool {
	return tag == dwarf.TagStructType || tag == dwarf.TagClassType || tag == dwarf.TagUnionType
}

func isTag(tag dwarf.Tag) bool { return isRecord(tag) || tag == dwarf.TagEnumerationType }

func (r *typeReader) record(e die.Entry) *types.Record {
	o := &origin{file: r.file, entry: e}
	t := &types.Record{Name: strings.Clone(r.name(e)), Scope: r.file.pathOf(e).typeScope(), Language: languageOf(e), Origin: o}
	switch e.Tag() {
	case dwarf.TagClassType:
		t.Tag = types.Class
	case dwarf.TagUnionType:
		t.Tag = types.Union
	}
	t.Load = func() *types.Body {
		if o.loading || r.file.closed || overwritten(e) || r.depth > maxTypeDepth {
			return nil
		}
		o.loading = true
		r.depth++
		defer func() { o.loading, r.depth = false, r.depth-1 }()
		if e.Has(dwarf.AttrDeclaration) {
			o.body = r.complete(t, o)
		} else {
			o.body = r.body(t, e)
		}
		o.cutCycles()
		return o.body
	}
	return t
}

// complete finds the body of a declared record, in another unit or another file.
func (r *typeReader) complete(t *types.Record, o *origin) *types.Body {
	var definition *types.Record
	if t.Name != "" && !o.undefined {
		var err error
		if definition, err = r.file.Definition(r.file.context(), t); err != nil {
			return nil
		}
		o.undefined = definition == nil
	}
	if define := r.file.config.Define; definition == nil && define != nil && t.Name != "" {
		definition = define(r.file, t)
	}
	if definition == nil {
		return nil
	}
	o.definition, _ = definition.Origin.(*origin)
	return definition.Body()
}

// Definition returns the file's definition of a record that is declared elsewhere, or nil.
func (f *File) Definition(ctx context.Context, declared *types.Record) (*types.Record, error) {
	found, err := f.Lookup(ctx, nil, declared.Scope, declared.Name, debuginfo.WantTag)
	if t, ok := found.Tag.(*types.Record); ok && !found.TagDeclared {
		return t, nil
	}
	return nil, err
}

func access(e die.Entry, class die.Entry) types.Access {
	switch code := e.Attr(dwarf.AttrAccessibility).Uint(); {
	case code == 2:
		return types.Protected
	case code == 3, code == 0 && class.Tag() == dwarf.TagClassType:
		return types.Private
	}
	return types.Public
}

func (r *typeReader) body(t *types.Record, e die.Entry) *types.Body {
	b := &types.Body{Size: byteSize(e), Align: alignment(e), Decl: r.file.declared(e), Clang: r.file.byClang(e.Unit)}
	for c := range e.Children() {
		switch c.Tag() {
		case dwarf.TagMember, dwarf.TagVariable:
			if c.Tag() == dwarf.TagVariable || c.Has(dwarf.AttrDeclaration) {
				b.Statics = append(b.Statics, r.static(c, e))
			} else if f, ok := r.field(c, e); ok {
				b.Fields, b.MemberAlign = append(b.Fields, f), max(b.MemberAlign, alignment(c))
				b.Dynamic = b.Dynamic || f.Artificial && strings.HasPrefix(f.Name, "_vptr")
			}
		case dwarf.TagInheritance:
			base := types.Base{Type: r.of(c), Virtual: c.Attr(dwarf.AttrVirtuality).Flag(), Access: access(c, e)}
			var ok bool
			if expr, _ := c.Attr(dwarf.AttrDataMemberLoc).Block(); base.Virtual {
				base.Offset, ok = op.VirtualBaseOffset(expr)
			} else {
				base.Offset, ok = memberOffset(c)
			}
			if ok {
				b.Bases = append(b.Bases, base)
			}
		case dwarf.TagSubprogram:
			if t.Language == types.LangCXX {
				b.Methods = append(b.Methods, r.method(c, e))
			}
		case dwarf.TagVariantPart:
			b.Variants = r.variants(c)
		}
	}
	if t.Language != types.LangC {
		b.TemplateArgs = r.templateArgs(e)
	}
	if t.Language == types.LangCXX {
		classify(t, b, e)
	}
	return b
}

// memberOffset reads DW_AT_data_member_location, which DWARF 2 gives as an expression.
func memberOffset(e die.Entry) (int64, bool) {
	v := e.Attr(dwarf.AttrDataMemberLoc)
	offset := v.Uint()
	if expr, ok := v.Block(); ok {
		if offset, ok = op.MemberOffset(expr); !ok {
			return 0, false
		}
	}
	return int64(offset), offset < maxSize
}

func (r *typeReader) field(e, class die.Entry) (types.Field, bool) {
	f := types.Field{Name: strings.Clone(e.Name()), Type: r.of(e), Access: access(e, class), Artificial: e.Attr(dwarf.AttrArtificial).Flag()}
	offset, ok := memberOffset(e)
	bits, width := offset*8+int64(e.Attr(dwarf.AttrDataBitOffset).Uint()), e.Attr(dwarf.AttrBitSize).Uint()
	if old := e.Attr(dwarf.AttrBitOffset); old.Valid() {
		// It counts from the top of a storage unit, and is negative if the field overhangs that.
		unit := byteSize(e)
		if unit == 0 {
			unit, _ = types.Sizeof(f.Type)
		}
		bits += unit*8 - int64(old.Uint()) - int64(width)
	}
	f.Offset, f.BitOffset, f.BitSize = bits/8, bits%8, int64(min(width, 128))
	return f, ok && bits >= 0
}

func (r *typeReader) static(e, class die.Entry) types.Static {
	s := types.Static{
		Name: strings.Clone(e.Name()), LinkageName: strings.Clone(e.LinkageName()),
		Type: r.of(e), Access: access(e, class), Origin: &origin{file: r.file, entry: e},
	}
	// The size of a constant of the class's own type is not known yet.
	if v := e.Attr(dwarf.AttrConstValue); v.Valid() && types.IsAggregate(s.Type) {
		s.Constant = v.Constant(0)
	} else if size, _ := types.Sizeof(s.Type); v.Valid() && size <= 32 {
		s.Constant = v.Constant(int(size))[:size]
	}
	return s
}

func (r *typeReader) method(e, class die.Entry) types.Method {
	const defaultedInClass = 1
	m := types.Method{
		Name: strings.Clone(e.Name()), LinkageName: strings.Clone(e.LinkageName()), Type: r.signature(e),
		Virtual: e.Attr(dwarf.AttrVirtuality).Flag(), Slot: -1, Access: access(e, class), Decl: r.file.declared(e),
		Explicit: e.Attr(dwarf.AttrExplicit).Flag(), Artificial: e.Attr(dwarf.AttrArtificial).Flag(),
		Deleted: e.Attr(dwarf.AttrDeleted).Flag(), Defaulted: e.Attr(dwarf.AttrDefaulted).Uint() == defaultedInClass,
		TemplateArgs: r.templateArgs(e), Origin: &origin{file: r.file, entry: e},
	}
	params, _ := parameters(e)
	m.Static = len(params) == 0 || !params[0].Inherited(dwarf.AttrArtificial).Flag()
	if base := names.Base(m.Name); strings.TrimPrefix(base, "~") == names.Base(class.Name()) {
		m.Name, m.Static = base, false
	}
	if expr, ok := e.Attr(dwarf.AttrVtableElemLoc).Block(); ok {
		// clang gives every destructor slot 0, wherever it is.
		if slot, ok := op.Constant(expr); ok && !strings.HasPrefix(m.Name, "~") {
			m.Slot = int64(min(slot, maxSize))
		}
	}
	return m
}

// classify works out whether a class has a vtable, and whether the Itanium ABI passes it by address.
func classify(t *types.Record, b *types.Body, e die.Entry) {
	inherited := false
	consider := func(part types.Type) *types.Body {
		record := types.As[*types.Record](elementType(part))
		if record == nil {
			return nil
		}
		// Compilers leave out only the definitions of classes that have code elsewhere.
		body := record.Body()
		inherited = inherited || body == nil || body.NonTrivial
		return body
	}
	for _, base := range b.Bases {
		body := consider(base.Type)
		b.Dynamic = b.Dynamic || base.Virtual || body != nil && body.Dynamic
	}
	b.Dynamic = b.Dynamic || e.Has(dwarf.AttrContainingType) || slices.ContainsFunc(b.Methods, func(m types.Method) bool { return m.Virtual })

	const passByReference = 4
	if stated := e.Attr(dwarf.AttrCalling); stated.Valid() {
		b.NonTrivial = stated.Uint() == passByReference
		return
	}
	if b.NonTrivial = b.Dynamic || declaresCopying(t, b); !b.NonTrivial {
		for _, f := range b.Fields {
			consider(f.Type)
		}
		b.NonTrivial = inherited
	}
}

// declaresCopying reports whether a class provides a destructor or a copy or move constructor, or deletes all of the latter.
func declaresCopying(t *types.Record, b *types.Body) bool {
	deleted, usable := false, false
	for _, m := range b.Methods {
		copies := false
		if m.Name == t.TemplateName() && len(m.Type.Params) == 1 && m.TemplateArgs == nil {
			if ref := types.As[*types.Reference](m.Type.Params[0]); ref != nil {
				from := types.As[*types.Record](ref.Elem)
				copies = from != nil && from.Name == t.Name && from.Scope == t.Scope
			}
		}
		if (copies || strings.HasPrefix(m.Name, "~")) && !m.Artificial && !m.Defaulted && !m.Deleted {
			return true
		}
		deleted, usable = deleted || copies && m.Deleted, usable || copies && !m.Deleted
	}
	return deleted && !usable
}

func (r *typeReader) variants(e die.Entry) *types.VariantPart {
	part := &types.VariantPart{}
	if member := e.Attr(dwarf.AttrDiscr).Entry(); member.Valid() {
		if f, ok := r.field(member, e); ok {
			part.Discriminant = &f
		}
	}
	for c := range e.Children() {
		if c.Tag() != dwarf.TagVariant {
			continue
		}
		value := c.Attr(dwarf.AttrDiscrValue)
		v := types.Variant{Value: value.Constant(16), Default: !value.Valid()}
		for member := range c.Children() {
			if f, ok := r.field(member, c); ok && member.Tag() == dwarf.TagMember {
				v.Fields = append(v.Fields, f)
			}
		}
		part.Variants = append(part.Variants, v)
	}
	return part
}
