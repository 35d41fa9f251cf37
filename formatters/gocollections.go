package formatters

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// isGoCollection reports whether a pointer to t is a map or a channel.
func isGoCollection(t types.Type) bool {
	r := types.As[*types.Record](t)
	return r != nil && r.Language == types.LangGo && (strings.HasPrefix(r.Name, "map<") || strings.HasPrefix(r.Name, "hchan<"))
}

// inspectGoChannel shows the buffered elements, in the order that they will be received.
func inspectGoChannel(_ *Formatter, view *View, _ *Options) {
	var r fields
	v := view.Value
	n, capacity, first := r.number(v, "qcount"), r.number(v, "dataqsiz"), r.number(v, "recvx")
	// The buffer has no type, but the record of a waiting goroutine points to an element.
	waiter := r.targetOf(r.member(v, "recvq", "first"), 0)
	buffer, size, closed := r.targetOf(r.member(waiter, "elem"), r.number(v, "buf")), r.number(v, "elemsize"), r.number(v, "closed")
	if !r.sized(view, n, n <= capacity && first <= capacity && capacity <= maxElements) {
		return
	}
	if view.Summary += fmt.Sprintf(" capacity=%d", capacity); closed != 0 {
		view.Summary += " closed"
	}
	view.setIndexed(int(n), func(i int) value.Value {
		return buffer.At(int64((first+uint64(i))%capacity*size), buffer.Type).Named(indexName(i))
	})
}

// inspectGoMap walks the Swiss table of Go 1.24 and later.
func inspectGoMap(f *Formatter, view *View, _ *Options) {
	var r fields
	n := r.number(view.Value, "used")
	if !r.sized(view, n, true) {
		return
	}
	m := view.Value
	view.children = func(start int, yield func(value.Value) bool) {
		const slotsPerGroup, unused = 8, 0x80
		r, i := &fields{}, 0
		for group := range r.goMapGroups(m) {
			control, slots := r.number(group, "ctrl"), r.member(group, "slots")
			r.err = cmp.Or(r.err, f.interrupted())
			for slot := 0; slot < slotsPerGroup && r.err == nil; slot++ {
				if control>>(8*slot)&unused != 0 {
					continue
				}
				if i++; i > start && !yield(element(slots, slot).Named(indexName(i-1))) || i == int(n) {
					return
				}
			}
		}
		yield(value.Unavailable(types.Void, cmp.Or(r.err, errEndsEarly)).Named(indexName(i)))
	}
}

// goMapGroups yields a map's groups of slots. A small map points to its one group, and
// a larger one to a directory, in which each table of groups fills a run of entries.
func (r *fields) goMapGroups(m value.Value) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		const maxGroups = 128 // in a table
		root, entries := r.number(m, "dirPtr"), r.number(m, "dirLen")
		directory := r.targetOf(r.member(m, "dirPtr"), root)
		groupAt := func(addr uint64) value.Value {
			return r.targetOf(r.member(r.targetOf(directory, 0), "groups", "data"), addr)
		}
		if entries == 0 {
			yield(groupAt(root))
			return
		}
		var previous uint64
		for i := uint64(0); i < entries && r.err == nil; i++ {
			addr := r.number(directory.At(int64(i*types.PointerSize), directory.Type))
			if addr == previous && i > 0 {
				continue
			}
			previous = addr
			table := r.targetOf(directory, addr)
			first, last := groupAt(r.number(table, "groups", "data")), r.number(table, "groups", "lengthMask")
			size, _ := types.Sizeof(first.Type)
			if r.err == nil && last >= maxGroups {
				r.err = brokenError(fmt.Sprintf("a table has %d groups", last+1))
			}
			for n := int64(0); n <= int64(last) && r.err == nil; n++ {
				if !yield(first.At(n*size, first.Type)) {
					return
				}
			}
		}
	}
}
