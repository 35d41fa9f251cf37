package formatters

import (
	"bytes"
	"strings"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

func rustInspector(r *types.Record) inspector {
	if r.Body().Variants != nil {
		return inspectRustEnum
	}
	if fields := r.Body().Fields; len(fields) == 2 && fields[0].Name == "pointer" && fields[1].Name == "vtable" {
		return inspectTraitObject
	}
	switch r.Scope + "::" + r.TemplateName() {
	case "alloc::rc::Rc", "alloc::sync::Arc":
		return inspectTraitObject // The others have models.
	case "std::collections::hash::map::HashMap", "std::collections::hash::set::HashSet":
		return inspectRustTable
	case "alloc::collections::btree::map::BTreeMap", "alloc::collections::btree::set::BTreeSet":
		return inspectRustTree
	case "alloc::collections::vec_deque::VecDeque":
		return inspectRustDeque
	}
	return nil
}

// inspectRustEnum shows the live variant, as in Some(7) or Rect { w = 5, h = 6 }.
func inspectRustEnum(f *Formatter, view *View, opts *Options) {
	live, err := liveVariant(view.Value, types.As[*types.Record](view.Value.Type).Body().Variants)
	if err != nil {
		view.fail(err)
		return
	}
	payload := f.inspect(live, opts)
	view.Summary = printable(live.Name)
	if payload.Len == 0 {
		return
	}
	view.Len, view.children = payload.Len, payload.children
	var items []string
	for field := range payload.Children(0) {
		item := f.inspect(field, opts)
		if !strings.HasPrefix(field.Name, "__") || item.Len > 0 && !item.complete {
			return
		}
		items = append(items, joinWords(item.Text, item.Summary))
	}
	view.Summary, view.complete = view.Summary+"("+strings.Join(items, ", ")+")", true
}

// liveVariant returns the record of the variant that v holds, under that variant's name.
func liveVariant(v value.Value, part *types.VariantPart) (_ value.Value, err error) {
	var tag []byte
	if part.Discriminant != nil {
		if tag, err = v.Field(*part.Discriminant).Bytes(); err != nil {
			return value.Value{}, err
		}
	}
	var live *types.Variant
	for i, variant := range part.Variants {
		if variant.Default && live == nil || !variant.Default && bytes.HasPrefix(variant.Value, tag) {
			live = &part.Variants[i]
		}
	}
	if live == nil || len(live.Fields) != 1 || types.As[*types.Record](live.Fields[0].Type) == nil {
		return value.Value{}, brokenError("discriminant=" + string(appendInteger(nil, tag, false, 10)))
	}
	return v.Field(live.Fields[0]), nil
}

// inspectTraitObject shows a pointer to dyn Trait as the type that its vtable belongs to.
func inspectTraitObject(f *Formatter, view *View, opts *Options) {
	target, ok := f.traitObject(view.Value)
	if !ok {
		showMembers(view)
		return
	}
	addr, _ := target.Address()
	view.Text, view.Summary = string(appendAddress(nil, addr)), parenthesize(printable(target.Type.String()))
	view.Indirect, view.eager, view.synthetic = true, true, false
	f.adopt(view, target, opts)
}

// traitObject returns what a reference, Box, Rc or Arc of dyn Trait leads to.
func (f *Formatter) traitObject(v value.Value) (value.Value, bool) {
	var r fields
	counted, isCounted := memberPath(v, "ptr", "pointer")
	pointee := r.targetOf(r.member(v, "pointer"), 0).Type
	if isCounted {
		r.err = nil
		v, pointee = counted, r.templateArg(v.Type, 0)
	}
	addr, vtable := r.number(v, "pointer"), r.number(v, "vtable")
	// The vtable of a struct that ends in a trait object is that of its last member.
	if r.err != nil || f.program == nil || !strings.HasPrefix(strings.TrimPrefix(pointee.String(), "("), "dyn ") {
		return value.Value{}, false
	}
	t := f.program.DescribedType(vtable)
	if t == nil {
		return value.Value{}, false
	}
	if isCounted { // Two counts come first.
		addr += uint64(max(16, types.Alignof(t)))
	}
	return value.InMemory(v.Memory(), t, addr), true
}
