package program

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

// search finds everything whose qualified name ends in name, in all modules or in the first that has any.
func (p *Program) search(ctx context.Context, name string, want Want, everywhere bool) (all []Found, err error) {
	for _, m := range p.files {
		if !m.concerns("", name) {
			continue
		}
		matches, err := m.file.Search(ctx, name, want)
		if err != nil {
			return nil, err
		}
		for _, found := range matches {
			all = append(all, m.found(found))
		}
		if all != nil && !everywhere {
			break
		}
	}
	return all, nil
}

// Types finds the distinct types with a name, qualified or not, in the first
// module that has any. The name of a class template finds its instances.
func (p *Program) Types(ctx context.Context, name string) (list []types.Type, err error) {
	want := WantType | WantTemplate
	if keyword, rest, _ := strings.Cut(name, " "); slices.Contains([]string{"struct", "class", "union", "enum"}, keyword) {
		name, want = rest, WantTag
	}
	all, err := p.search(ctx, name, want, false)
	for _, found := range all {
		if t := cmp.Or(found.Tag, found.Typedef); t != nil {
			list = append(list, t)
		}
		list = append(list, found.Instances...)
	}
	scope, member := names.CutScope(name)
	if list != nil || err != nil || scope == "" {
		return list, err
	}
	// The typedefs in a class are not indexed.
	classes, err := p.Types(ctx, scope)
	for _, class := range classes {
		if record := types.As[*types.Record](class); record != nil {
			if found := p.Nested(record, member, want); !found.Empty() {
				list = append(list, cmp.Or(found.Tag, found.Typedef))
			}
		}
	}
	return slices.DeleteFunc(list, func(t types.Type) bool { return t == nil }), err
}

// Globals finds the global and static variables with a name, qualified or not, in the first module that has any.
func (p *Program) Globals(ctx context.Context, name string) (list []*Variable, err error) {
	all, err := p.search(ctx, name, WantVariable, false)
	for _, found := range all {
		list = append(list, found.Variable)
	}
	// Link-time optimization describes a variable once without its location, and once with it.
	if hasValue := func(v *Variable) bool { return v.described.Defined }; slices.ContainsFunc(list, hasValue) {
		list = slices.DeleteFunc(list, func(v *Variable) bool { return !hasValue(v) })
	}
	return list, err
}

// Functions finds the functions with code that have a name, qualified or not, in all modules.
func (p *Program) Functions(ctx context.Context, name string) (list []*Function, err error) {
	all, err := p.search(ctx, name, WantFunction, true)
	for _, found := range all {
		list = append(list, found.Functions...)
	}
	return list, err
}
