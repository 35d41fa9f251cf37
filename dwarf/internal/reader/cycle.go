package reader

import (
	"slices"

	"github.com/dbg/dbg/internal/types"
)

// cutCycles takes out of a new body the parts through which it would hold itself,
// so that no walk over members need fear one. It loads nothing: whichever record
// of a cycle is loaded last finds the others there.
func (o *origin) cutCycles() {
	if o.body == nil {
		return
	}
	holds := map[*origin]bool{o: true}
	var leadsBack func(t *types.Type) bool
	leadsBack = func(t *types.Type) bool {
		record := types.As[*types.Record](elementType(*t))
		if record == nil {
			return false
		}
		inner, _ := record.Origin.(*origin)
		if inner == nil || inner.body == nil {
			return false
		}
		if _, known := holds[inner]; !known {
			holds[inner] = false
			holds[inner] = slices.ContainsFunc(partTypes(inner.body), leadsBack)
		}
		return holds[inner]
	}
	for _, part := range partTypes(o.body) {
		if leadsBack(part) {
			*part = damagedType(o.entry, "contains itself")
		}
	}
}

// partTypes lists where a body keeps the types of its bases and members.
func partTypes(b *types.Body) []*types.Type {
	parts := make([]*types.Type, 0, len(b.Bases)+len(b.Fields))
	addFields := func(fields []types.Field) {
		for i := range fields {
			parts = append(parts, &fields[i].Type)
		}
	}
	for i := range b.Bases {
		parts = append(parts, &b.Bases[i].Type)
	}
	if addFields(b.Fields); b.Variants != nil {
		for _, v := range b.Variants.Variants {
			addFields(v.Fields)
		}
	}
	return parts
}

// elementType sees through arrays of any rank.
func elementType(t types.Type) types.Type {
	for array := types.As[*types.Array](t); array != nil; array = types.As[*types.Array](t) {
		t = array.Elem
	}
	return t
}
