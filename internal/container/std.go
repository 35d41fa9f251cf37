package container

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/types"
)

// isStd reports whether a scope is the standard library's, or one of its reserved namespaces.
func isStd(scope string) bool {
	return scope == "std" || strings.HasPrefix(scope, "std::__") || strings.HasPrefix(scope, "__gnu_")
}

// IsStd reports whether r is an instance of the named class or template of the C++ library.
func IsStd(r *types.Record, name string) bool { return isStd(r.Scope) && r.TemplateName() == name }

// stdModel knows libstdc++ (members _M_…) and libc++ (members __…). Members
// are searched for in bases too, which also sees through checked mode's wrappers.
func stdModel(o *object) *Model {
	if !isStd(o.record.Scope) {
		return nil
	}
	switch name := o.record.TemplateName(); name {
	case "basic_string":
		return stdString(o)
	case "basic_string_view":
		return o.contiguous(String, o.arg(0), o.find("_M_str", "__data_").word(), o.find("_M_len", "__size_").word())
	case "vector":
		return stdVector(o)
	case "array":
		return o.contiguous(Sequence, o.arg(0), Self(0), Const(o.argOf(o.record, 1).Value))
	case "span":
		var size Formula = Const(o.argOf(o.record, 1).Value)
		if size == Const(1<<64-1) {
			size = o.find("_M_extent_value", "__size_").word()
		}
		return o.contiguous(Sequence, o.arg(0), o.find("_M_ptr", "__data_").word(), size)
	case "initializer_list":
		return o.contiguous(Sequence, o.arg(0), o.find("_M_array", "__begin_").word(), o.find("_M_len", "__size_").word())
	case "valarray":
		if o.has("_M_data") {
			return o.contiguous(Sequence, o.arg(0), o.find("_M_data").word(), o.find("_M_size").word())
		}
		begin := o.find("__begin_").word()
		return o.contiguous(Sequence, o.arg(0), begin, div(sub(o.find("__end_").word(), begin), o.sizeof(o.arg(0))))
	case "bitset":
		return packed(Self(0), Const(o.argOf(o.record, 0).Value))
	case "deque":
		return stdDeque(o)
	case "list":
		return stdList(o)
	case "forward_list":
		elem := o.arg(0)
		first := o.find("_M_head", "__before_begin_").word()
		return &Model{Elem: elem, Nodes: &Nodes{First: first, End: Const(0), Prev: -1, Value: behind(8, elem)}}
	case "set", "multiset", "map", "multimap":
		return stdTree(o, strings.HasSuffix(name, "map"))
	case "unordered_set", "unordered_multiset", "unordered_map", "unordered_multimap":
		return stdHash(o, strings.HasSuffix(name, "map"))
	case "stack", "queue", "priority_queue":
		return stdAdaptor(o)
	case "unique_ptr":
		return stdUniquePtr(o)
	case "shared_ptr", "weak_ptr":
		return stdSharedPtr(o)
	case "optional":
		payload := o.find("_M_value", "__val_")
		return &Model{Kind: Optional, Elem: o.arg(0), Target: Self(payload.offset), Engaged: o.find("_M_engaged", "__engaged_").member()}
	case "atomic":
		return &Model{Kind: Wrapper, Elem: o.arg(0), Target: Self(0)}
	case "reference_wrapper":
		return &Model{Kind: Wrapper, Elem: o.arg(0), Target: o.find("_M_data", "__f_").word()}
	case "tuple":
		return stdTuple(o)
	case "variant":
		return stdVariant(o)
	}
	return stdIterator(o)
}

func packed(data, size Formula) *Model {
	return &Model{Elem: types.Bool, Packed: true, Size: size, At: add(data, div(Subscript{}, 8))}
}

func stdVector(o *object) *Model {
	elem := o.arg(0)
	start := o.find("_M_start", "__begin_")
	if types.Identical(elem, types.Bool) {
		if !o.has("_M_start") {
			m := packed(start.word(), o.find("__size_").word())
			m.Capacity = mul(o.find("__cap_alloc_", "__cap_").word(), 64)
			return m
		}
		finish := o.find("_M_finish")
		m := packed(start.word(), add(mul(sub(finish.word(), start.word()), 8), Member{finish.offset + 8, 4}))
		m.Capacity = mul(sub(o.find("_M_end_of_storage").word(), start.word()), 8)
		return m
	}
	o.pointee(start) // An allocator may have its own kind of pointer.
	count := func(end place) Formula { return div(sub(end.word(), start.word()), o.sizeof(elem)) }
	m := o.contiguous(Sequence, elem, start.word(), count(o.find("_M_finish", "__end_")))
	m.Capacity = count(o.find("_M_end_of_storage", "__end_cap_", "__cap_"))
	return m
}

func stdDeque(o *object) *Model {
	elem := o.arg(0)
	size := max(o.sizeof(elem), 1)
	segmented := func(blocks, skipped, count Formula, perBlock int64) *Model {
		at := add(skipped, Subscript{})
		block := Load{add(blocks, mul(div(at, perBlock), 8)), 8}
		return &Model{Elem: elem, Size: count, At: add(block, mul(rem(at, perBlock), size))}
	}
	if !o.has("_M_start") {
		perBlock := int64(16)
		if size < 256 {
			perBlock = 4096 / size
		}
		return segmented(o.within(o.find("__map_"), "__begin_").word(), o.find("__start_").word(), o.find("__size_").word(), perBlock)
	}
	perBlock := max(512/size, 1)
	position := func(it place) (block, index Formula) {
		return o.within(it, "_M_node").word(), div(sub(o.within(it, "_M_cur").word(), o.within(it, "_M_first").word()), size)
	}
	firstBlock, skipped := position(o.find("_M_start"))
	lastBlock, used := position(o.find("_M_finish"))
	m := segmented(firstBlock, skipped, sub(add(mul(div(sub(lastBlock, firstBlock), 8), perBlock), used), skipped), perBlock)
	m.Capacity = mul(o.find("_M_map_size").word(), perBlock)
	return m
}

func listNodes(elem types.Type, gnu bool) *Nodes {
	if gnu {
		return &Nodes{Next: 0, Prev: 8, Value: behind(16, elem)}
	}
	return &Nodes{Prev: 0, Next: 8, Value: behind(16, elem)}
}

func stdList(o *object) *Model {
	m := &Model{Elem: o.arg(0), Nodes: listNodes(o.arg(0), o.has("_M_node"))}
	head := o.find("_M_node", "__end_")
	m.Nodes.First, m.Nodes.End = word(head.offset+m.Nodes.Next), Self(head.offset)
	if size, ok := lookup(o.whole(), "_M_size", "__size_alloc_", "__size_"); ok {
		m.Size = size.word()
	}
	return m
}

func treeNodes(elem types.Type, gnu bool) *Nodes {
	if gnu {
		return &Nodes{Tree: true, Parent: 8, Left: 16, Right: 24, Value: behind(32, elem)}
	}
	return &Nodes{Tree: true, Left: 0, Right: 8, Parent: 16, Value: behind(25, elem)}
}

// associative starts the model of a set or map, and returns the index of the
// template argument that follows the key and value.
func associative(o *object, isMap bool) (*Model, int) {
	key := o.arg(0)
	if !isMap {
		return &Model{Kind: Set, Key: key, Elem: key}, 1
	}
	m := &Model{Kind: Map, Key: key}
	if table, ok := lookup(o.whole(), "_M_t", "_M_h"); ok {
		if pair := o.argOf(table.typ, 1).Type; isComplete(pair) {
			m.Elem = pair
			return m, 2
		}
	}
	m.Elem = pairOf(o, key, o.arg(1))
	return m, 2
}

func isComplete(t types.Type) bool {
	_, ok := types.Sizeof(t)
	return ok
}

// pairOf makes a map's element type, which debug information may only declare.
func pairOf(o *object, key, mapped types.Type) types.Type {
	key = types.Qualify(key, types.Const)
	o.sizeof(key)
	o.sizeof(mapped)
	pair := &types.Record{Name: "pair<" + key.String() + ", " + mapped.String() + ">", Scope: o.record.Scope, Language: types.LangCXX}
	body := types.AMD64.Layout([]types.Member{{Name: "first", Type: key}, {Name: "second", Type: mapped}}, types.LayoutOptions{})
	body.TemplateArgs = []types.TemplateArg{{Type: key}, {Type: mapped}}
	body.NonTrivial = types.ShapeOf(key).Indirect || types.ShapeOf(mapped).Indirect
	pair.Define(body)
	return pair
}

func stdTree(o *object, isMap bool) *Model {
	m, compare := associative(o, isMap)
	m.Ascending = o.argIs(compare, "less")
	m.PlainEquality = m.Ascending || o.argIs(compare, "greater")
	header, gnu := lookup(o.whole(), "_M_header")
	n := treeNodes(m.Elem, gnu)
	if gnu {
		n.First, n.Root = word(header.offset+n.Left), word(header.offset+n.Parent)
	} else {
		header = o.find("__pair1_", "__end_node_")
		n.First, n.Root = o.find("__begin_node_").word(), header.word()
	}
	n.End = Self(header.offset)
	m.Nodes, m.Size = n, o.find("_M_node_count", "__pair3_", "__size_").word()
	return m
}

func hashNodes(elem types.Type, gnu bool) *Nodes {
	if gnu {
		return &Nodes{Prev: -1, Value: behind(8, elem)}
	}
	return &Nodes{Prev: -1, Value: behind(16, elem)}
}

func stdHash(o *object, isMap bool) *Model {
	m, hash := associative(o, isMap)
	m.PlainEquality = o.argIs(hash+1, "equal_to")
	m.Nodes = hashNodes(m.Elem, o.has("_M_before_begin"))
	m.Nodes.First, m.Nodes.End = o.find("_M_before_begin", "__p1_", "__first_node_").word(), Const(0)
	m.Size = o.find("_M_element_count", "__p2_", "__size_").word()
	return m
}

func stdAdaptor(o *object) *Model {
	inner := o.find("c")
	m := Of(inner.typ)
	if m == nil || inner.offset != 0 {
		return nil
	}
	m.Name = ""
	return m
}

func stdUniquePtr(o *object) *Model {
	ptr, ok := lookup(o.whole(), "__ptr_")
	if !ok {
		// The pointer is element 0 of a tuple, which a deleter with state precedes.
		tuple, _ := search(o.whole(), func(_ string, p place) bool {
			r := types.As[*types.Record](p.typ)
			return r != nil && r.TemplateName() == "tuple"
		})
		m := Of(tuple.typ)
		if m == nil || len(m.Parts) == 0 || types.As[*types.Pointer](m.Parts[0].Type) == nil {
			return nil
		}
		ptr.offset = tuple.offset + m.Parts[0].Offset
	}
	return &Model{Kind: Pointer, Elem: elementOf(o.arg(0)), Target: ptr.word()}
}

func elementOf(t types.Type) types.Type {
	if array := types.As[*types.Array](t); array != nil {
		return array.Elem
	}
	return t
}

func stdSharedPtr(o *object) *Model {
	m := &Model{Kind: Pointer, Elem: elementOf(o.arg(0)), Target: o.find("_M_ptr", "__ptr_").word()}
	control := o.find("_M_pi", "__cntrl_").word()
	var strong, weak Formula = Load{add(control, Const(8)), 4}, Load{add(control, Const(12)), 4}
	if !o.has("_M_pi") {
		strong, weak = add(Load{add(control, Const(8)), 8}, Const(1)), add(Load{add(control, Const(16)), 8}, Const(1))
	}
	// The owners together hold one weak count.
	m.Strong = Choice{control, strong, Const(0)}
	m.Weak = Choice{control, sub(weak, Choice{strong, Const(1), Const(0)}), Const(0)}
	return m
}

// stdTuple finds the base class that holds each element; their order differs by library.
func stdTuple(o *object) *Model {
	leaves := map[int]Part{}
	budget := 1 << 12
	var visit func(p place)
	visit = func(p place) {
		r := types.As[*types.Record](p.typ)
		if budget--; r == nil || r.Body() == nil || budget < 0 {
			o.failed = true
			return
		}
		if name, args, _ := strings.Cut(r.Name, "<"); name == "_Head_base" || name == "__tuple_leaf" {
			digits := strings.TrimRight(args[:max(strings.IndexByte(args, ','), 0)], "ULul")
			index, _ := strconv.Atoi(digits)
			leaves[index] = Part{Type: o.argOf(r, 1).Type, Offset: p.offset}
			return
		}
		for _, b := range r.Body().Bases {
			visit(place{p.offset + b.Offset, b.Type})
		}
		for _, f := range r.Body().Fields {
			visit(place{p.offset + f.Offset, f.Type})
		}
	}
	visit(o.whole())
	m := &Model{Kind: Tuple}
	for i := range len(leaves) {
		m.Parts = append(m.Parts, leaves[i])
	}
	if slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Type == nil }) {
		return nil
	}
	return m
}

// stdVariant reads the alternatives off the recursive union, as gcc omits a pack's arguments.
func stdVariant(o *object) *Model {
	m := &Model{Kind: Variant, Index: o.find("_M_index", "__index").member()}
	union := o.find("_M_u", "__data")
	for range 1024 {
		head, ok := lookup(union, "_M_first", "__head")
		if !ok {
			break
		}
		arg := o.argOf(head.typ, 0)
		if arg.IsValue {
			arg = o.argOf(head.typ, 1)
		}
		m.Parts = append(m.Parts, Part{Type: arg.Type, Offset: head.offset})
		union = o.within(union, "_M_rest", "__tail")
	}
	return m
}
