package container

import (
	"strings"

	"github.com/dbg/dbg/internal/types"
)

func stdString(o *object) *Model {
	elem := o.arg(0)
	if data, ok := lookup(o.whole(), "_M_p", "_M_dataplus"); ok {
		if length, ok := lookup(o.whole(), "_M_string_length"); ok {
			// The pointer follows the allocator, in a class that clang may only declare.
			data.offset = length.offset - 8
			m := o.contiguous(String, elem, data.word(), length.word())
			local := length.offset + 8
			m.Capacity = Choice{sub(data.word(), Self(local)), word(local), Const(15 / max(o.sizeof(elem), 1))}
			return m
		}
		// The copy-on-write string keeps a header in front of its text.
		return o.contiguous(String, elem, data.word(), Load{sub(data.word(), Const(24)), 8})
	}
	// libc++ keeps a flag for the long form in bit 0, and a short string's length above it.
	rep := o.find("__r_", "__rep_").offset
	long, _ := lookup(o.whole(), "__l")
	if data, ok := lookup(long, "__data_"); ok && data.offset == rep {
		return alternateString(o, elem, rep)
	}
	first := Member{rep, 1}
	isLong := Binary{'&', first, Const(1)}
	m := o.contiguous(String, elem, Choice{isLong, word(rep + 16), Self(rep + o.sizeof(elem))}, Choice{isLong, word(rep + 8), div(first, 2)})
	m.Capacity = Choice{isLong, word(rep), Const(23 / max(o.sizeof(elem), 1))}
	return m
}

// alternateString is the layout of libc++'s second ABI, whose flag is the top bit of the last byte.
func alternateString(o *object, elem types.Type, rep int64) *Model {
	last := Member{rep + 23, 1}
	isLong := Binary{'&', last, Const(0x80)}
	m := o.contiguous(String, elem, Choice{isLong, word(rep), Self(rep)}, Choice{isLong, word(rep + 8), last})
	m.Capacity = Choice{isLong, Binary{'&', word(rep + 16), Const(1<<63 - 1)}, Const(23 / max(o.sizeof(elem), 1))}
	return m
}

// StandIn gives a body to a std::string that the program only declares, as
// clang's do with libstdc++. The layout is fixed by the ABI. It returns nil for other types.
func StandIn(r *types.Record, model *types.Model) *types.Body {
	char, ok := map[string]*types.Basic{
		"char": model.Char, "wchar_t": model.WChar, "char8_t": types.Char8, "char16_t": types.Char16, "char32_t": types.Char32,
	}[strings.TrimPrefix(r.Name[:max(strings.IndexByte(r.Name, ','), 0)], "basic_string<")]
	if !ok || !IsStd(r, "basic_string") || !strings.Contains(r.Name, "allocator<") {
		return nil
	}
	var members []types.Member
	switch r.Scope {
	case "std::__cxx11":
		members = []types.Member{
			{Name: "_M_p", Type: types.PointerTo(char)},
			{Name: "_M_string_length", Type: types.ULong},
			{Name: "_M_local_buf", Type: types.ArrayOf(char, 16/char.Size)},
		}
	case "std::__1":
		members = []types.Member{{Name: "__rep_", Type: types.ArrayOf(types.ULong, 3)}}
	default:
		return nil
	}
	body := model.Layout(members, types.LayoutOptions{})
	body.TemplateArgs, body.NonTrivial = []types.TemplateArg{{Name: "_CharT", Type: char}}, true
	return body
}
