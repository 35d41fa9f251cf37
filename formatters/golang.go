package formatters

import (
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

func goInspector(r *types.Record) inspector {
	if fields := r.Body().Fields; len(fields) == 2 && fields[1].Name == "data" && (fields[0].Name == "tab" || fields[0].Name == "_type") {
		return inspectGoInterface
	}
	switch r.TemplateName() {
	case "map":
		return inspectGoMap
	case "hchan":
		return inspectGoChannel
	}
	return nil
}

// inspectGoInterface shows the value inside as a conversion would write it: int(41).
func inspectGoInterface(f *Formatter, view *View, opts *Options) {
	v, body := view.Value, types.As[*types.Record](view.Value.Type).Body()
	descriptor, err := word(v, 0)
	if descriptor != 0 && body.Fields[0].Name == "tab" {
		descriptor, err = word(value.InMemory(v.Memory(), types.ULong, descriptor), types.PointerSize)
	}
	if err != nil {
		view.fail(err)
		return
	}
	if descriptor == 0 {
		view.Text = "nil"
		return
	}
	var t types.Type
	if f.program != nil {
		t = f.program.DescribedType(descriptor)
	}
	if t == nil {
		showMembers(view)
		return
	}
	held := v.At(types.PointerSize, t)
	if !isPointerShaped(t) {
		held = v.At(types.PointerSize, &types.Reference{Elem: t}).Referent()
	}
	f.adopt(view, held, opts)
	view.Summary = printable(t.String()) + parenthesize(view.Summary)
	view.Indirect, view.eager, view.synthetic = true, true, false
}

// isPointerShaped reports whether an interface holds a value of type t itself, rather than its address.
func isPointerShaped(t types.Type) bool {
	for range types.MaxDepth {
		switch u := types.Underlying(t).(type) {
		case *types.Pointer:
			return true
		case *types.Array:
			if t = u.Elem; u.Len != 1 {
				return false
			}
		case *types.Record:
			if u.Body() == nil || len(u.Body().Fields) != 1 {
				return false
			}
			t = u.Body().Fields[0].Type
		default:
			return false
		}
	}
	return false
}

// isGoFunc reports whether t is a func value: a named pointer to a closure, which starts with its code's address.
func isGoFunc(t types.Type) bool {
	p := types.As[*types.Pointer](t)
	if p == nil || p.Name == "" {
		return false
	}
	code, _ := p.Elem.(*types.Pointer)
	return code != nil && code.Name == "" && types.As[*types.Func](code.Elem) != nil
}

func (f *Formatter) inspectGoFunc(view *View, closure value.Value) {
	if addr, _ := closure.Address(); addr == 0 {
		view.Text = "nil"
	} else if code, err := closure.Uint(); err == nil {
		view.Summary = parenthesize(f.describeAddress(code))
	}
}
