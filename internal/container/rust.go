package container

import (
	"strings"

	"github.com/dbg/dbg/internal/types"
)

func rustModel(o *object) *Model {
	if isFat(o.record) {
		return rustUnsized(o, rustPointee(o.record.Name), o.pointee(o.find("data_ptr")), word(0), word(8))
	}
	switch o.record.Scope + "::" + o.record.TemplateName() {
	case "alloc::string::String", "std::path::PathBuf", "std::ffi::os_str::OsString":
		return rustVec(o, String, types.UChar)
	case "alloc::ffi::c_str::CString":
		return rustUnsized(o, "core::ffi::c_str::CStr", nil, o.find("data_ptr").word(), o.find("length").word())
	case "alloc::vec::Vec", "alloc::collections::binary_heap::BinaryHeap":
		return rustVec(o, Sequence, o.arg(0))
	case "alloc::rc::Rc", "alloc::sync::Arc":
		return rustCounted(o)
	case "core::cell::Cell", "core::cell::UnsafeCell":
		return &Model{Kind: Wrapper, Elem: o.arg(0), Target: Self(0)}
	}
	return nil
}

// isFat reports whether r is a pointer with a length.
func isFat(r *types.Record) bool {
	if r == nil || r.Body() == nil {
		return false
	}
	fields := r.Body().Fields
	return len(fields) == 2 && fields[0].Name == "data_ptr" && fields[1].Name == "length"
}

// rustPointee returns the name of what a pointer leads to. Only that tells a slice from a struct that ends in one.
func rustPointee(pointer string) string {
	for _, prefix := range [...]string{"&mut ", "&", "*const ", "*mut "} {
		if rest, ok := strings.CutPrefix(pointer, prefix); ok {
			return rest
		}
	}
	_, args, _ := strings.Cut(pointer, "<")
	return args[:max(strings.IndexAny(args, ",>"), 0)]
}

// rustUnsized describes a slice or a string of some kind, by the start of its type's name.
func rustUnsized(o *object, name string, elem types.Type, data, length Formula) *Model {
	switch {
	case strings.HasPrefix(name, "["):
		return o.contiguous(Sequence, elem, data, length)
	case name == "str", name == "std::path::Path", name == "std::ffi::os_str::OsStr":
		return o.contiguous(String, types.UChar, data, length)
	case name == "core::ffi::c_str::CStr":
		return o.contiguous(String, types.UChar, data, sub(length, Const(1)))
	}
	return nil
}

func rustVec(o *object, kind Kind, elem types.Type) *Model {
	m := o.contiguous(kind, elem, o.find("pointer").word(), o.find("len").word())
	if o.sizeof(elem) != 0 {
		m.Capacity = o.find("cap").word()
	}
	return m
}

// rustCounted describes Rc and Arc, which point to two counts and then the value.
func rustCounted(o *object) *Model {
	ptr, elem := o.find("pointer"), o.arg(0)
	target := add(ptr.word(), Const(behind(16, elem)))
	if isFat(types.As[*types.Record](ptr.typ)) {
		return rustUnsized(o, rustPointee(o.record.Name), elem, target, word(ptr.offset+8))
	}
	o.pointee(ptr) // That of a trait object is no plain pointer.
	return &Model{Kind: Pointer, Elem: elem, Target: target, Strong: Load{ptr.word(), 8}, Weak: sub(Load{add(ptr.word(), Const(8)), 8}, Const(1))}
}
