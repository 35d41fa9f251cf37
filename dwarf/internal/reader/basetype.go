package reader

import (
	"debug/dwarf"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/types"
)

// Base type encodings, DWARF 5 section 7.8.
const (
	encodingAddress      = 0x01
	encodingBoolean      = 0x02
	encodingComplex      = 0x03
	encodingFloat        = 0x04
	encodingSigned       = 0x05
	encodingSignedChar   = 0x06
	encodingUnsigned     = 0x07
	encodingUnsignedChar = 0x08
	encodingUTF          = 0x10
)

const bigEndian = 1 // DW_END_big

func (r *typeReader) base(e die.Entry) types.Type {
	name, size, encoding := e.Name(), byteSize(e), e.Attr(dwarf.AttrEncoding).Uint()
	var b *types.Basic
	switch encoding {
	case encodingBoolean:
		if b = types.Bool; size != 1 {
			b = types.IntegerOfSize(size, false)
		}
	case encodingFloat:
		b = r.float(name, size)
	case encodingComplex:
		if elem := r.float(name, size/2); elem != nil {
			return &types.Complex{Elem: elem}
		}
	case encodingUTF:
		b = map[int64]*types.Basic{1: types.Char8, 2: types.Char16, 4: types.Char32}[size]
	case encodingSigned, encodingSignedChar, encodingUnsigned, encodingUnsignedChar, encodingAddress:
		b = r.integer(name, size, encoding == encodingSigned || encoding == encodingSignedChar)
	}
	switch lang := languageOf(e); {
	case size == 0 && lang == types.LangRust: // () and !
		empty := &types.Record{Name: strings.Clone(name), Language: lang}
		empty.Define(&types.Body{})
		return empty
	case b == nil:
		return opaque(e)
	case size > 1 && e.Attr(dwarf.AttrEndianity).Uint() == bigEndian:
		return &types.Basic{Kind: types.KindOpaque, Name: "big-endian " + b.Name, Size: size, Reversed: b}
	case lang == types.LangRust || lang == types.LangGo || strings.Contains(name, "_BitInt"):
		own := *b
		own.Name = strings.Clone(name)
		return &own
	}
	return b
}

func (r *typeReader) float(name string, size int64) *types.Basic {
	switch {
	case size == 2 && !strings.Contains(name, "bf16"):
		return types.Float16
	case size == 4:
		return types.Float
	case size == 8:
		return types.Double
	case size == 16 && strings.Contains(name, "loat128"):
		return types.Float128
	case size == 16:
		return r.model.LongDouble
	}
	return nil
}

func (r *typeReader) integer(name string, size int64, signed bool) *types.Basic {
	b := types.IntegerOfSize(size, signed)
	named := map[string]*types.Basic{"char": r.model.Char, "wchar_t": r.model.WChar, "char8_t": types.Char8, "char16_t": types.Char16, "char32_t": types.Char32}[name]
	switch {
	case named != nil && named.Size == size && named.Signed == signed:
		return named
	case named != nil && named.Size == size: // as under -funsigned-char
		return &types.Basic{Kind: named.Kind, Name: named.Name, Size: size, Signed: signed}
	case name == "char" && size == 4: // Rust's, from older compilers
		return types.Char32
	case b == types.Long && strings.Contains(name, "long long"):
		return types.LongLong
	case b == types.ULong && strings.Contains(name, "long long"):
		return types.ULongLong
	}
	return b
}
