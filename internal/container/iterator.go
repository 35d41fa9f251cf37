package container

import (
	"slices"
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
		return nodeIterator(o, listNodes, gnu)
	case "_Fwd_list_iterator", "__forward_list_iterator", "_Node_iterator":
		return nodeIterator(o, hashNodes, true)
	case "_Rb_tree_iterator", "__tree_iterator":
		return nodeIterator(o, treeNodes, gnu)
	case "__hash_iterator":
		return nodeIterator(o, hashNodes, false)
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

// nodeIterator takes the element type from operator*, as gcc may leave the template's arguments out.
func nodeIterator(o *object, layout func(elem types.Type, gnu bool) *Nodes, gnu bool) *Model {
	methods := o.record.Body().Methods
	i := slices.IndexFunc(methods, func(m types.Method) bool { return m.Name == "operator*" })
	if i < 0 {
		return nil
	}
	elem := unwrapValue(o, types.NonReference(methods[i].Type.Result))
	nodes := layout(elem, gnu)
	return &Model{Kind: Iterator, Elem: elem, Nodes: nodes, Cursor: word(0), Target: add(word(0), Const(nodes.Value))}
}

// unwrapValue sees through the class that libc++ puts around a map's pairs.
func unwrapValue(o *object, t types.Type) types.Type {
	if r := types.As[*types.Record](t); r != nil && (IsStd(r, "__value_type") || IsStd(r, "__hash_value_type")) {
		return pairOf(o, o.argOf(r, 0).Type, o.argOf(r, 1).Type)
	}
	return t
}
