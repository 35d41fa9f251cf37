package container

import "github.com/dbg/dbg/internal/types"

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
