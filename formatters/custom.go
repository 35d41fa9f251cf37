package formatters

import (
	"slices"

	"github.com/dbg/dbg/internal/types"
)

// IsCustom reports whether a user's summary or children take part in showing a
// value of type t. Those may read anything in the program.
func (f *Formatter) IsCustom(t types.Type) bool { return f.isCustom(t, map[types.Type]bool{}) }

func (f *Formatter) isCustom(t types.Type, seen map[types.Type]bool) bool {
	if len(f.rules) == 0 || seen[t] {
		return false
	}
	if seen[t] = true; f.ruleFor(SummaryRule, t) != nil || f.ruleFor(ChildrenRule, t) != nil {
		return true
	}
	switch u := types.Underlying(t).(type) {
	case *types.Pointer:
		return f.ruleFor(SummaryRule, u.Elem) != nil
	case *types.Array:
		return f.isCustom(u.Elem, seen)
	case *types.Record:
		return u.Body() != nil && slices.ContainsFunc(u.Body().Fields, func(m types.Field) bool { return f.isCustom(m.Type, seen) })
	}
	return false
}
