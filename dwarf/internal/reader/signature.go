package reader

import (
	"debug/dwarf"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/types"
)

// parameters lists a function's formal parameters, and says whether more may follow.
func parameters(e die.Entry) (list []die.Entry, variadic bool) {
	for c := range e.Children() {
		switch c.Tag() {
		case dwarf.TagFormalParameter:
			list = append(list, c)
		case dwarf.TagUnspecifiedParameters:
			variadic = true
		case die.TagGNUParameterPack:
			list = slices.AppendSeq(list, c.Children())
		}
	}
	return list, variadic
}

// signature reads a function or a function type.
func (r *typeReader) signature(e die.Entry) *types.Func {
	t := &types.Func{Result: r.of(e)}
	// An optimized instance may drop or reorder parameters; what it derives from does not.
	var params []die.Entry
	for _, origin := range slices.Backward(origins(e)) {
		if params, t.Variadic = parameters(origin); len(params) > 0 || t.Variadic {
			break
		}
	}
	for i, p := range params {
		switch {
		case p.Attr(dwarf.AttrVarParam).Flag(): // one of Go's results
		case !p.Inherited(dwarf.AttrArtificial).Flag():
			t.Params = append(t.Params, r.of(p))
		case i == 0:
			if this := types.As[*types.Pointer](r.of(p)); this != nil {
				t.Quals = types.QualifiersOf(this.Elem)
			}
		}
	}
	if e.Inherited(dwarf.AttrReference).Flag() {
		t.Ref = types.LValueRef
	} else if e.Inherited(dwarf.AttrRvalueReference).Flag() {
		t.Ref = types.RValueRef
	}
	if languageOf(e.Declaration()) == types.LangC && !e.Inherited(dwarf.AttrPrototyped).Flag() {
		t.Unprototyped, t.Variadic = true, false
	}
	return t
}
