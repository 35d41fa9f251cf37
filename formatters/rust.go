package formatters

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

func rustInspector(r *types.Record) inspector {
	switch name := r.TemplateName(); {
	case r.Body().Variants != nil:
		return inspectRustEnum
	case strings.HasPrefix(r.Scope, "std::collections::hash") && (name == "HashMap" || name == "HashSet"):
		return inspectRustTable
	}
	return nil
}

// inspectRustEnum shows the live variant, as in Some(7) or Rect { w = 5, h = 6 }.
func inspectRustEnum(f *Formatter, view *View, opts *Options) {
	part := types.As[*types.Record](view.Value.Type).Body().Variants
	var tag, mask uint64
	if part.Discriminant != nil {
		data, err := view.Value.Field(*part.Discriminant).Bytes()
		if err != nil {
			view.fail(err)
			return
		}
		tag, mask = littleEndian(data), ^uint64(0)>>(64-8*min(len(data), 8))
	}
	var live *types.Variant
	for i, variant := range part.Variants {
		if variant.Default && live == nil || !variant.Default && variant.Value&mask == tag {
			live = &part.Variants[i]
		}
	}
	if live == nil || len(live.Fields) != 1 || types.As[*types.Record](live.Fields[0].Type) == nil {
		view.fail(brokenError(fmt.Sprintf("discriminant=%d", tag)))
		return
	}
	payload := f.inspect(view.Value.Field(live.Fields[0]), opts)
	view.Summary = printable(live.Fields[0].Name)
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

// inspectRustTable walks a hashbrown table: a control byte for each bucket,
// with its top bit clear if the bucket is full, and the buckets downward from there.
func inspectRustTable(f *Formatter, view *View, _ *Options) {
	v := view.Value
	table, ok := memberPath(v, "base", "table")
	if !ok {
		table, ok = memberPath(v, "base", "map", "table")
	}
	control, hasControl := memberPath(table, "table", "ctrl", "pointer")
	mask, hasMask := memberPath(table, "table", "bucket_mask")
	items, hasItems := memberPath(table, "table", "items")
	if !ok || !hasControl || !hasMask || !hasItems || len(types.As[*types.Record](table.Type).Body().TemplateArgs) == 0 {
		inspectMembers(view, types.As[*types.Record](v.Type).Body())
		return
	}
	entry := types.As[*types.Record](table.Type).Body().TemplateArgs[0].Type
	size, complete := types.Sizeof(entry)
	if !complete {
		inspectMembers(view, types.As[*types.Record](v.Type).Body())
		return
	}
	isSet := types.As[*types.Record](v.Type).TemplateName() == "HashSet"

	var words [3]uint64
	for i, field := range []value.Value{control, mask, items} {
		var err error
		if words[i], err = field.Uint(); err != nil {
			view.fail(err)
			return
		}
	}
	base, buckets, n := words[0], words[1]+1, words[2]
	if buckets&(buckets-1) != 0 || n > buckets || buckets > 1<<32 {
		view.fail(brokenError(fmt.Sprintf("size=%d", n)))
		return
	}
	view.Summary, view.Len, view.Indexed = sizeSummary(int(n)), int(n), true
	view.children = func(start int, yield func(value.Value) bool) {
		for bucket, i := uint64(0), 0; bucket < buckets && i < int(n); bucket++ {
			state, err := value.InMemory(v.Memory(), types.UChar, base+bucket).Uint()
			if err = cmp.Or(err, f.interrupted()); err != nil {
				yield(value.Unavailable(entry, err).Named(indexName(i)))
				return
			}
			if state&0x80 != 0 {
				continue
			}
			item := value.InMemory(v.Memory(), entry, base-(bucket+1)*uint64(size))
			if key, ok := item.Member("__0"); ok && isSet {
				item = key
			}
			if i++; i > start && !yield(item.Named(indexName(i-1))) {
				return
			}
		}
	}
}
