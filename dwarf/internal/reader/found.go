package reader

import (
	"debug/dwarf"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/index"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

func kindsOf(w debuginfo.Want) index.Kind {
	var kinds index.Kind
	for i, k := range [...]index.Kind{
		index.Variable | index.VariableDecl, index.Function | index.Abstract | index.Prototype, index.Enumerator,
		index.Typedef, index.Tag | index.TagDecl, index.Namespace, index.Tag | index.TagDecl,
	} {
		if w&(1<<i) != 0 {
			kinds |= k
		}
	}
	return kinds
}

// Found is what a name means in one scope. More than one field is set where C
// and C++ allow that, as for `stat`.
type Found struct {
	Variable    *Variable
	Functions   []*Function // the overload set, with the instances of function templates
	Enumerator  *debuginfo.Enumerator
	Typedef     types.Type
	Tag         types.Type
	TagDeclared bool         // the file has no definition of Tag
	Private     bool         // the variable, function, enumerator or typedef belongs to another unit, and has no linkage
	Namespace   string       // its qualified name
	Instances   []types.Type // of a class template
}

// Empty reports whether nothing was found.
func (f Found) Empty() bool {
	return f.Variable == nil && f.Functions == nil && f.Enumerator == nil && f.Typedef == nil && f.Tag == nil &&
		f.Namespace == "" && f.Instances == nil
}

// meaning returns which kind of thing an entry called have is, to one who asks for name; 0 if it is not that.
func meaning(e die.Entry, name, have string) debuginfo.Want {
	tag := e.Tag()
	switch {
	case tag == dwarf.TagSubprogram && names.Covers(name, have) && e.Unit.Language() != langAssembly:
		return debuginfo.WantFunction
	case isRecord(tag) && name != have && name == names.Base(have):
		return debuginfo.WantTemplate
	case !names.Same(name, have):
		return 0
	case isTag(tag):
		return debuginfo.WantTag
	}
	switch tag {
	case dwarf.TagVariable, dwarf.TagConstant:
		return debuginfo.WantVariable
	case dwarf.TagEnumerator:
		return debuginfo.WantEnumerator
	case dwarf.TagTypedef, dwarf.TagBaseType:
		return debuginfo.WantTypedef
	case dwarf.TagNamespace:
		return debuginfo.WantNamespace
	}
	return 0
}

// imported follows using-declarations and namespace aliases to what they name.
func imported(e die.Entry) die.Entry {
	for i := 0; i < 8 && e.Tag() == dwarf.TagImportedDeclaration; i++ {
		e = e.Attr(dwarf.AttrImport).Entry()
	}
	return e
}

// add records an entry as the meaning of its name.
func (f *File) add(found *Found, e die.Entry, kind debuginfo.Want) {
	switch kind {
	case debuginfo.WantVariable:
		found.Variable = f.global(e)
	case debuginfo.WantFunction:
		found.Functions = append(found.Functions, f.function(e))
	case debuginfo.WantEnumerator:
		found.addEnumerator(f.types.read(e.Parent()), e.Name())
	case debuginfo.WantTypedef:
		found.Typedef = f.types.read(e)
	case debuginfo.WantTag:
		found.Tag, found.TagDeclared = f.types.read(e), e.Has(dwarf.AttrDeclaration) && !e.Has(dwarf.AttrSignature)
	case debuginfo.WantNamespace:
		found.Namespace = f.pathTo(e, 0).text
	case debuginfo.WantTemplate:
		found.Instances = append(found.Instances, f.types.read(e))
	}
}

func (f *Found) addEnumerator(t types.Type, name string) {
	if enum, ok := t.(*types.Enum); ok {
		for _, e := range enum.Enumerators {
			if e.Name == name {
				f.Enumerator = &debuginfo.Enumerator{Type: enum, Value: e.Value}
			}
		}
	}
}

func (f *Found) addTemplateArg(args []types.TemplateArg, name string, want debuginfo.Want) {
	for _, arg := range args {
		switch {
		case arg.Name != name || arg.Type == nil:
		case arg.IsValue && want&debuginfo.WantEnumerator != 0:
			f.Enumerator = &debuginfo.Enumerator{Type: arg.Type, Value: arg.Value}
		case !arg.IsValue && want&debuginfo.WantTypedef != 0:
			f.Typedef = arg.Type
		}
	}
}

// collect records a child of a block or class if it declares name.
func (f *File) collect(found *Found, e die.Entry, name string, want debuginfo.Want) {
	if e.Tag() == dwarf.TagEnumerationType && !e.Has(dwarf.AttrEnumClass) && want&debuginfo.WantEnumerator != 0 {
		found.addEnumerator(f.types.read(e), name)
	}
	have := f.types.name(e)
	if e.Tag() == dwarf.TagImportedDeclaration {
		have, e = index.ImportedName(e), imported(e)
	}
	f.add(found, e, meaning(e, name, have)&want)
}

// Nested finds a type, an enumerator or a template parameter of one of the file's classes, but not of its bases.
func (f *File) Nested(class *types.Record, name string, want debuginfo.Want) (found Found) {
	want &^= debuginfo.WantVariable | debuginfo.WantFunction
	body := class.Body()
	o, _ := class.Origin.(*origin)
	for ; o != nil && !o.file.closed && found.Empty(); o = o.definition {
		for e := range o.entry.Children() {
			o.file.collect(&found, e, name, want)
		}
		// A type unit cannot hold an unnamed member type; the units that use one describe it.
		if found.Empty() && o.entry.Unit.IsType() {
			found, _ = o.file.Lookup(o.file.context(), nil, class.QualifiedName(), name, want)
		}
	}
	if body != nil && found.Empty() {
		found.addTemplateArg(body.TemplateArgs, name, want)
	}
	return found
}
