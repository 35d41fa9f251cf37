package formatters

import (
	"cmp"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// inspectRustTable walks a hashbrown table: a control byte for each bucket,
// with its top bit clear if the bucket is full, and the buckets downward from there.
func inspectRustTable(f *Formatter, view *View, _ *Options) {
	var r fields
	v := view.Value
	isSet := types.As[*types.Record](v.Type).TemplateName() == "HashSet"
	table := r.member(v, "base")
	if isSet {
		table = r.member(table, "map")
	}
	table = r.member(table, "table")
	entry := r.templateArg(table.Type, 0)
	size, _ := types.Sizeof(entry)
	base, buckets, n := r.number(table, "table", "ctrl", "pointer"), r.number(table, "table", "bucket_mask")+1, r.number(table, "table", "items")
	if !r.sized(view, n, buckets&(buckets-1) == 0 && n <= buckets && buckets <= 1<<32) {
		return
	}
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

// inspectRustDeque reads a ring buffer.
func inspectRustDeque(_ *Formatter, view *View, _ *Options) {
	var r fields
	v := view.Value
	buffer, elem := r.member(v, "buf"), r.templateArg(v.Type, 0)
	if inner, ok := buffer.Member("inner"); ok {
		buffer = inner
	}
	size, _ := types.Sizeof(elem)
	base, capacity := r.number(r.member(buffer, "ptr").At(0, types.ULong)), r.number(r.member(buffer, "cap").At(0, types.ULong))
	head := r.number(r.member(v, "head").At(0, types.ULong))
	var n uint64
	if tail, ok := v.Member("tail"); ok { // Before Rust 1.67 the elements ran from tail to head.
		head, n = r.number(tail), (head-r.number(tail))&(capacity-1)
	} else {
		n = r.number(v, "len")
	}
	if r.sized(view, n, size == 0 || n <= capacity && head <= capacity) {
		view.setIndexed(int(n), func(i int) value.Value {
			return value.InMemory(v.Memory(), elem, base+(head+uint64(i))%max(capacity, 1)*uint64(size)).Named(indexName(i))
		})
	}
}

// inspectRustTree walks a B-tree. An inner node is a leaf followed by the pointers to its children.
func inspectRustTree(f *Formatter, view *View, _ *Options) {
	const maxKeys, maxHeight = 11, 32
	var r fields
	tree, isSet := view.Value.Member("map")
	if !isSet {
		tree = view.Value
	}
	n, root := r.number(tree, "length"), r.member(tree, "root")
	if r.err == nil && n == 0 {
		r.sized(view, 0, true)
		view.setIndexed(0, nil)
		return
	}
	if option := types.As[*types.Record](root.Type); option != nil && option.Body() != nil && option.Body().Variants != nil {
		some, err := liveVariant(root, option.Body().Variants)
		r.err = cmp.Or(r.err, err)
		root = r.member(some, "__0")
	}
	pointer, height := r.member(root, "node", "pointer"), r.number(root, "height")
	top := r.targetOf(pointer, r.number(pointer))
	key, mapped := r.templateArg(tree.Type, 0), r.templateArg(tree.Type, 1)
	if !r.sized(view, n, height <= maxHeight) {
		return
	}
	leafSize, _ := types.Sizeof(top.Type)
	view.children = func(start int, yield func(value.Value) bool) {
		r, i := &fields{}, 0
		var visit func(node value.Value, height uint64) bool
		visit = func(node value.Value, height uint64) bool {
			count := int64(r.number(node, "len"))
			if r.err = cmp.Or(r.err, f.interrupted()); r.err == nil && (count == 0 || count > maxKeys) {
				r.err = brokenError("a node has an impossible size")
			}
			for k := int64(0); k <= count && r.err == nil; k++ {
				if height > 0 && !visit(r.targetOf(pointer, r.number(node.At(leafSize+k*types.PointerSize, types.ULong))), height-1) {
					return false
				}
				if k == count || r.err != nil {
					break
				}
				item := nth(r.member(node, "keys"), key, k)
				if !isSet {
					item = pairOf(item, nth(r.member(node, "vals"), mapped, k))
				}
				if i++; i > start && !yield(item.Named(indexName(i-1))) || i == int(n) {
					return false
				}
			}
			return true
		}
		if visit(top, height) {
			yield(value.Unavailable(types.Void, cmp.Or(r.err, errEndsEarly)).Named(indexName(i)))
		}
	}
}

// nth returns an element of storage that has a type of its own.
func nth(storage value.Value, elem types.Type, i int64) value.Value {
	size, _ := types.Sizeof(elem)
	return storage.At(i*size, elem)
}

// pairOf makes a Rust tuple of two objects that lie apart.
func pairOf(a, b value.Value) value.Value {
	size, _ := types.Sizeof(a.Type)
	rest, _ := types.Sizeof(b.Type)
	pair := &types.Record{Name: "(" + a.Type.String() + ", " + b.Type.String() + ")", Language: types.LangRust}
	pair.Define(&types.Body{Size: size + rest, Fields: []types.Field{{Name: "__0", Type: a.Type}, {Name: "__1", Type: b.Type, Offset: size}}})
	return value.FromPieces(a.Memory(), pair, append(a.Pieces(), b.Pieces()...)...)
}
