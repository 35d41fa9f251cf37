package container

import (
	"strings"

	"github.com/dbg/dbg/internal/types"
)

func stdIterator(o *object) *Model {
	name := strings.Replace(o.record.TemplateName(), "_const_", "_", 1)
	gnu := !strings.HasPrefix(name, "__")
	switch name {
	case "__normal_iterator", "__wrap_iter":
		cursor := o.find("_M_current", "__i_")
		return &Model{Kind: Iterator, Elem: o.pointee(cursor), Cursor: cursor.word(), Target: cursor.word(), Contiguous: true}
	case "_Deque_iterator", "__deque_iterator":
		cursor := o.find("_M_cur", "__ptr_")
		return &Model{Kind: Iterator, Elem: o.pointee(cursor), Cursor: cursor.word(), Target: cursor.word()}
	case "_List_iterator", "__list_iterator":
		return nodeIterator(o.arg(0), listNodes(o.arg(0), gnu))
	case "_Fwd_list_iterator":
		return nodeIterator(o.arg(0), hashNodes(o.arg(0), true))
	case "__forward_list_iterator":
		elem := o.argOf(o.pointee(place{typ: o.arg(0)}), 0).Type
		return nodeIterator(elem, hashNodes(elem, true))
	case "_Rb_tree_iterator", "__tree_iterator":
		elem := unwrapValue(o, o.arg(0))
		return nodeIterator(elem, treeNodes(elem, gnu))
	case "_Node_iterator":
		return nodeIterator(o.arg(0), hashNodes(o.arg(0), true))
	case "__hash_iterator":
		elem := unwrapValue(o, o.argOf(o.pointee(place{typ: o.arg(0)}), 0).Type)
		return nodeIterator(elem, hashNodes(elem, false))
	case "__map_iterator", "__hash_map_iterator":
		return Of(o.find("__i_").typ)
	case "_Safe_iterator":
		inner, _ := search(o.whole(), func(_ string, p place) bool { return types.Identical(p.typ, o.arg(0)) })
		m := Of(inner.typ)
		if m == nil {
			return nil
		}
		m.Cursor.Offset += inner.offset
		if m.Target = m.Cursor; m.Nodes != nil {
			m.Target = add(m.Cursor, Const(m.Nodes.Value))
		}
		return m
	}
	return nil
}

func nodeIterator(elem types.Type, nodes *Nodes) *Model {
	return &Model{Kind: Iterator, Elem: elem, Nodes: nodes, Cursor: word(0), Target: add(word(0), Const(nodes.Value))}
}

// unwrapValue sees through the class that libc++ puts around a map's pairs.
func unwrapValue(o *object, t types.Type) types.Type {
	if r := types.As[*types.Record](t); r != nil && (IsStd(r, "__value_type") || IsStd(r, "__hash_value_type")) {
		return pairOf(o, o.argOf(r, 0).Type, o.argOf(r, 1).Type)
	}
	return t
}
