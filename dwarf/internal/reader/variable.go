package reader

import (
	"cmp"
	"debug/dwarf"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/op"
	"github.com/dbg/dbg/internal/types"
)

// A Variable is a parameter, a local, a global or a static member.
type Variable struct {
	Name          string
	QualifiedName string
	LinkageName   string
	Parameter     bool
	Artificial    bool // made by the compiler, as `this` is
	External      bool
	Defined       bool // the entry gives a location or a value

	file  *File
	entry die.Entry
	frame *Function // whose frame a local is in
	typ   types.Type
	decl  Position
	// escaped marks a Go variable that lives on the heap. Its entry, named &x, describes a pointer to it.
	escaped bool
}

func (f *File) newVariable(e die.Entry, frame *Function) *Variable {
	name, escaped := strings.CutPrefix(strings.Clone(e.Name()), "&")
	return &Variable{
		Name: name, QualifiedName: name, LinkageName: cmp.Or(strings.Clone(e.LinkageName()), name),
		Parameter:  e.Tag() == dwarf.TagFormalParameter && !e.Inherited(dwarf.AttrVarParam).Flag(), // not one of Go's results
		Artificial: e.Inherited(dwarf.AttrArtificial).Flag(),
		External:   e.Inherited(dwarf.AttrExternal).Flag(),
		Defined:    isDefined(e),
		file:       f, entry: e, frame: frame, escaped: escaped,
	}
}

func isDefined(e die.Entry) bool {
	return e.Owner(dwarf.AttrLocation).Valid() || e.Owner(dwarf.AttrConstValue).Valid()
}

func (f *File) global(e die.Entry) *Variable {
	v := f.variables[e]
	if v == nil {
		v = f.newVariable(e, nil)
		v.QualifiedName = f.pathOf(e).qualify(v.Name)
		f.variables[e] = v
	}
	return v
}

// Decl returns where the variable is declared.
func (v *Variable) Decl() Position {
	if v.decl == (Position{}) {
		if v.decl = v.file.declared(v.entry); v.decl.File == "" && v.frame != nil && v.frame.Language == types.LangGo {
			v.decl.File = v.frame.Decl.File
		}
	}
	return v.decl
}

// Static reports whether the variable outlives every frame.
func (v *Variable) Static() bool {
	expr, _ := v.entry.Inherited(dwarf.AttrLocation).Block()
	return v.frame == nil || op.IsStatic(expr)
}

// Type returns the declared type, in which a variable-length array has no length.
func (v *Variable) Type() types.Type {
	if v.typ == nil {
		v.typ = v.file.types.of(v.entry)
		if pointer := types.As[*types.Pointer](v.typ); pointer != nil && v.escaped {
			v.typ = pointer.Elem
		}
	}
	return v.typ
}

// TypeIn returns the type with the lengths that its arrays have in a frame.
func (v *Variable) TypeIn(frame Frame) types.Type { return v.withLengths(v.Type(), frame) }

// withLengths returns t itself if it has no variable-length array.
func (v *Variable) withLengths(t types.Type, frame Frame) types.Type {
	switch t := t.(type) {
	case *types.Pointer:
		if elem := v.withLengths(t.Elem, frame); elem != t.Elem {
			return &types.Pointer{Elem: elem}
		}
	case *types.Reference:
		if elem := v.withLengths(t.Elem, frame); elem != t.Elem {
			return &types.Reference{Elem: elem, RValue: t.RValue}
		}
	case *types.Qualified:
		if inner := v.withLengths(t.Type, frame); inner != t.Type {
			return types.Qualify(inner, t.Quals)
		}
	case *types.Typedef:
		if inner := v.withLengths(t.Type, frame); inner != t.Type {
			return &types.Typedef{Name: t.Name, Scope: t.Scope, Type: inner, Align: t.Align}
		}
	case *types.Array:
		array := types.Array{Elem: v.withLengths(t.Elem, frame), Len: t.Len, Bound: t.Bound}
		if subrange, ok := t.Bound.(die.Entry); ok {
			if n, err := v.evaluation(frame).length(subrange); err == nil && n >= 0 {
				array.Len, array.Bound = n, nil
			}
		}
		if array.Elem != t.Elem || array.Len != t.Len {
			return new(array)
		}
	}
	return t
}

// Available lists the addresses at which the variable has a location, if it has a list of them.
func (v *Variable) Available() (ranges []Range) {
	v.entry.Inherited(dwarf.AttrLocation).Locations(func(r die.Range, expr []byte) bool {
		switch last := len(ranges) - 1; {
		case r == die.Everywhere || r.Low >= r.High || len(expr) == 0 || op.NeedsCaller(expr):
		case last >= 0 && ranges[last].High == Addr(r.Low):
			ranges[last].High = Addr(r.High)
		default:
			ranges = append(ranges, Range{Low: Addr(r.Low), High: Addr(r.High)})
		}
		return true
	})
	return ranges
}
