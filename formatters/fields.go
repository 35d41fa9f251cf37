package formatters

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// fields reads the members of a library's structures. The first error sticks.
type fields struct{ err error }

var errLayout = errors.New("this version of the library lays it out in a way that dbg does not know")

func (r *fields) member(v value.Value, path ...string) value.Value {
	member, ok := memberPath(v, path...)
	if !ok {
		r.err = cmp.Or(r.err, errLayout)
		return value.Unavailable(types.Void, r.err)
	}
	return member
}

func (r *fields) number(v value.Value, path ...string) uint64 {
	n, err := r.member(v, path...).Uint()
	r.err = cmp.Or(r.err, err)
	return n
}

// targetOf returns an object of the type that a pointer leads to, without reading the pointer.
func (r *fields) targetOf(pointer value.Value, addr uint64) value.Value {
	t := types.As[*types.Pointer](pointer.Type)
	if t == nil {
		r.err = cmp.Or(r.err, errLayout)
		return value.Unavailable(types.Void, r.err)
	}
	return value.InMemory(pointer.Memory(), t.Elem, addr)
}

// templateArg returns an argument of t that is a complete type.
func (r *fields) templateArg(t types.Type, i int) types.Type {
	if record := types.As[*types.Record](t); record != nil && record.Body() != nil && i < len(record.Body().TemplateArgs) {
		arg := record.Body().TemplateArgs[i].Type
		if _, complete := types.Sizeof(arg); complete {
			return arg
		}
	}
	r.err = cmp.Or(r.err, errLayout)
	return types.Void
}

// sized gives a view n elements, and reports whether the caller may go on to them.
// If not, the view has the members of an unknown layout, or says what is wrong.
func (r *fields) sized(view *View, n uint64, plausible bool) bool {
	switch {
	case r.err == errLayout:
		showMembers(view)
	case r.err != nil:
		view.fail(r.err)
	case !plausible || n > maxElements:
		view.fail(brokenError(fmt.Sprintf("size=%d", n)))
	default:
		view.Summary, view.Len, view.Indexed = sizeSummary(int(n)), int(n), true
		return true
	}
	return false
}

// showMembers gives up on a record's special view.
func showMembers(view *View) {
	view.synthetic = false
	inspectMembers(view, types.As[*types.Record](view.Value.Type).Body())
}
