package formatters

import (
	"github.com/dbg/dbg/internal/types"
)

func goInspector(r *types.Record) inspector {
	if fields := r.Body().Fields; len(fields) == 2 && fields[1].Name == "data" && (fields[0].Name == "tab" || fields[0].Name == "_type") {
		return inspectGoInterface
	}
	return nil
}

func inspectGoInterface(f *Formatter, view *View, opts *Options) {
	inspectMembers(view, types.As[*types.Record](view.Value.Type).Body())
}
