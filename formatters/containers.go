package formatters

import (
	"fmt"
	"strconv"

	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

func (f *Formatter) inspectContainer(view *View, m *container.Model, opts *Options) {
	s := f.newStorage(view.Value, m)
	switch m.Kind {
	case container.Sequence, container.String, container.Set, container.Map:
		inspectElements(view, s, opts)
	case container.Pointer, container.Iterator:
		f.inspectHandle(view, s, opts)
	case container.Wrapper:
		f.adopt(view, s.at(s.eval(m.Target, 0), m.Elem).Named(view.Value.Name), opts)
	case container.Optional:
		switch engaged := s.eval(m.Engaged, 0); engaged {
		case 0:
			view.Summary = "Has Value=false"
		case 1:
			view.Summary = "Has Value=true"
			view.setChildren(s.at(s.eval(m.Target, 0), m.Elem).Named("Value"))
		default:
			s.err = brokenError(fmt.Sprintf("engaged=%d", engaged))
		}
	case container.Variant:
		view.Summary = "No Value"
		if i := s.eval(m.Index, 0); i < uint64(len(m.Parts)) {
			view.Summary = "Active Type = " + printable(m.Parts[i].Type.String())
			view.setChildren(view.Value.At(m.Parts[i].Offset, m.Parts[i].Type).Named("Value"))
		} else if i&0xff != 0xff {
			s.err = brokenError(fmt.Sprintf("index=%d", i))
		}
	case container.Tuple:
		tuple := view.Value
		view.Summary = sizeSummary(len(m.Parts))
		view.setIndexed(len(m.Parts), func(i int) value.Value {
			return tuple.At(m.Parts[i].Offset, m.Parts[i].Type).Named(indexName(i))
		})
	}
	if s.err != nil {
		view.fail(s.err)
	}
}

func sizeSummary(n int) string { return "size=" + strconv.Itoa(n) }

func inspectElements(view *View, s *storage, opts *Options) {
	n, err := s.length()
	if s.err = err; err != nil {
		return
	}
	view.Summary = sizeSummary(n)
	if s.model.Nodes != nil {
		if s.model.Size == nil && n == maxCounted {
			view.Summary = "size>=" + strconv.Itoa(n)
		}
		view.Len, view.Indexed = n, true
		view.children = func(start int, yield func(value.Value) bool) { s.linked(n, start, yield) }
		return
	}
	view.setIndexed(n, s.element)
	if s.model.Kind == container.String {
		char := types.As[*types.Basic](s.model.Elem)
		if char == nil || !char.IsInteger() || char.Size > 4 {
			return
		}
		data := make([]byte, int64(min(n, opts.MaxString))*char.Size)
		if s.err = s.element(0).ReadAt(data, 0); s.err == nil {
			view.Summary, view.complete = stringLiteral(char, data, n > opts.MaxString), true
		}
	}
}

// inspectHandle shows a smart pointer or an iterator.
func (f *Formatter) inspectHandle(view *View, s *storage, opts *Options) {
	m := s.model
	addr := s.eval(m.Target, 0)
	if addr == 0 || m.Kind == container.Iterator && s.eval(m.Cursor, 0) == 0 {
		view.Text = "nullptr"
		return
	}
	view.Text = string(appendAddress(nil, addr))
	if m.Strong != nil {
		strong := int32(s.eval(m.Strong, 0))
		view.Summary = fmt.Sprintf("strong=%d weak=%d", strong, int32(s.eval(m.Weak, 0)))
		if strong == 0 && m.Name == "weak_ptr" {
			view.Summary = "expired " + view.Summary
			return
		}
	}
	if s.err != nil || types.IsVoid(m.Elem) {
		return
	}
	view.Indirect, view.eager, view.synthetic = true, true, false
	f.adopt(view, s.at(addr, m.Elem).Named("*"+view.Value.Name), opts)
}

// target returns what a pointer, or a library type that acts as one, leads to.
func (f *Formatter) target(v value.Value) (value.Value, error) {
	r := types.As[*types.Record](v.Type)
	if r == nil {
		return v.Index(0)
	}
	if r.Language == types.LangRust {
		if target, ok := f.traitObject(v); ok {
			return target, nil
		}
	}
	m := f.recordFormat(r).model
	if m == nil || m.Target == nil {
		return v.Deref()
	}
	s := f.newStorage(v, m)
	if m.Engaged != nil && s.eval(m.Engaged, 0) == 0 && s.err == nil {
		return value.Value{}, fmt.Errorf("the %s is empty", m.Name)
	}
	target := s.at(s.eval(m.Target, 0), m.Elem)
	return target, s.err
}
