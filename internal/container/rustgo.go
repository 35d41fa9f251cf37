package container

import (
	"strings"

	"github.com/dbg/dbg/internal/types"
)

func rustModel(o *object) *Model {
	if fields := o.record.Body().Fields; len(fields) == 2 && fields[0].Name == "data_ptr" && fields[1].Name == "length" {
		data, kind := o.find("data_ptr"), Sequence
		elem := o.pointee(data)
		name := o.record.Name
		switch {
		case strings.HasSuffix(name, " str") || name == "&str" || strings.Contains(name, "Box<str,"):
			kind = String
		case strings.HasSuffix(name, "::Path") || strings.HasSuffix(name, "::OsStr"):
			kind, elem = String, types.UChar
		case !strings.Contains(name, "["):
			return nil
		}
		return o.contiguous(kind, elem, data.word(), o.find("length").word())
	}
	switch o.record.Scope + "::" + o.record.TemplateName() {
	case "alloc::string::String", "std::path::PathBuf", "std::ffi::os_str::OsString":
		return rustVec(o, String, types.UChar)
	case "alloc::vec::Vec":
		return rustVec(o, Sequence, o.arg(0))
	case "alloc::rc::Rc", "alloc::sync::Arc":
		ptr := o.find("pointer")
		box := place{typ: o.pointee(ptr)}
		field := func(names ...string) Formula { return add(ptr.word(), Const(o.within(box, names...).offset)) }
		return &Model{
			Kind: Pointer, Elem: o.arg(0), Target: field("value", "data"),
			Strong: Load{field("strong"), 8}, Weak: sub(Load{field("weak"), 8}, Const(1)),
		}
	case "core::cell::Cell", "core::cell::UnsafeCell":
		return &Model{Kind: Wrapper, Elem: o.arg(0), Target: Self(0)}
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

func goModel(o *object) *Model {
	switch fields := o.record.Body().Fields; {
	case len(fields) == 2 && fields[0].Name == "str" && fields[1].Name == "len":
		return o.contiguous(String, types.UChar, word(0), word(8))
	case len(fields) == 3 && fields[0].Name == "array" && fields[1].Name == "len" && fields[2].Name == "cap":
		elem := o.pointee(o.find("array"))
		if types.IsVoid(elem) {
			return nil
		}
		m := o.contiguous(Sequence, elem, word(0), word(8))
		m.Capacity = word(16)
		return m
	}
	return nil
}
