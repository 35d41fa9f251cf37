package formatters

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/softfloat"
)

// Format is a way to show a scalar's bytes.
type Format uint8

// The formats, as LLDB has them.
const (
	Default Format = iota
	Boolean
	Binary
	Bytes
	BytesWithASCII
	Character
	PrintableCharacter
	CString
	Decimal
	enumeration
	Hex
	UpperHex
	Float
	HexFloat
	Octal
	unicode16
	unicode32
	Unsigned
	Pointer
	Address
	Instruction
	void
	vectorOfChar
	vectorOfInt8
	vectorOfUint8
	vectorOfInt16
	vectorOfUint16
	vectorOfInt32
	vectorOfUint32
	vectorOfInt64
	vectorOfUint64
	vectorOfUint128
	vectorOfFloat16
	vectorOfFloat32
	vectorOfFloat64
)

var formats = [...]struct {
	name, letter string
	// A vector format shows lanes of this size, each in the format lane.
	laneSize int
	lane     Format
}{
	Default:            {name: "default"},
	Boolean:            {name: "boolean", letter: "B"},
	Binary:             {name: "binary", letter: "b"},
	Bytes:              {name: "bytes", letter: "y"},
	BytesWithASCII:     {name: "bytes with ASCII", letter: "Y"},
	Character:          {name: "character", letter: "c"},
	PrintableCharacter: {name: "printable character", letter: "C"},
	CString:            {name: "c-string", letter: "s"},
	Decimal:            {name: "decimal", letter: "d"},
	enumeration:        {name: "enumeration", letter: "E"},
	Hex:                {name: "hex", letter: "x"},
	UpperHex:           {name: "uppercase hex", letter: "X"},
	Float:              {name: "float", letter: "f"},
	HexFloat:           {name: "hex float"},
	Octal:              {name: "octal", letter: "o"},
	unicode16:          {name: "unicode16", letter: "U"},
	unicode32:          {name: "unicode32"},
	Unsigned:           {name: "unsigned decimal", letter: "u"},
	Pointer:            {name: "pointer", letter: "p"},
	Address:            {name: "address", letter: "A"},
	Instruction:        {name: "instruction", letter: "i"},
	void:               {name: "void", letter: "v"},
	vectorOfChar:       {"char[]", "", 1, Character},
	vectorOfInt8:       {"int8_t[]", "", 1, Decimal},
	vectorOfUint8:      {"uint8_t[]", "", 1, Hex},
	vectorOfInt16:      {"int16_t[]", "", 2, Decimal},
	vectorOfUint16:     {"uint16_t[]", "", 2, Hex},
	vectorOfInt32:      {"int32_t[]", "", 4, Decimal},
	vectorOfUint32:     {"uint32_t[]", "", 4, Hex},
	vectorOfInt64:      {"int64_t[]", "", 8, Decimal},
	vectorOfUint64:     {"uint64_t[]", "", 8, Hex},
	vectorOfUint128:    {"uint128_t[]", "", 16, Hex},
	vectorOfFloat16:    {"float16[]", "", 2, Float},
	vectorOfFloat32:    {"float32[]", "", 4, Float},
	vectorOfFloat64:    {"float64[]", "", 8, Float},
}

func (f Format) String() string { return formats[f].name }

// FormatNames lists the names that ParseFormat takes.
func FormatNames() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// ParseFormat finds a format by its letter, its name or the start of its name.
func ParseFormat(text string) (Format, error) {
	best := -1
	for i, f := range formats {
		switch {
		case text == "":
		case text == f.letter || text == f.name:
			return Format(i), nil
		case best < 0 && len(text) > 1 && strings.HasPrefix(f.name, text):
			best = i
		}
	}
	if best < 0 {
		return 0, fmt.Errorf("unknown format '%s'; the formats are: %s", text, strings.Join(FormatNames(), ", "))
	}
	return Format(best), nil
}

// Append shows the little-endian bytes of one item that has no type. As a
// Float, 10 bytes are x87's format. A format that needs more than the bytes gives hex.
func (f Format) Append(dst, data []byte) []byte {
	if size := formats[f].laneSize; size != 0 {
		dst = append(dst, '{')
		for at := 0; at+size <= len(data); at += size {
			if at > 0 {
				dst = append(dst, ' ')
			}
			dst = formats[f].lane.Append(dst, data[at:at+size])
		}
		return append(dst, '}')
	}
	switch f {
	case void:
		return dst
	case Boolean:
		return strconv.AppendBool(dst, !isZero(data))
	case Decimal, Unsigned, enumeration:
		return appendInteger(dst, data, f != Unsigned, 10)
	case Octal:
		if !isZero(data) {
			dst = append(dst, '0')
		}
		return appendInteger(dst, data, false, 8)
	case Binary:
		dst = append(dst, "0b"...)
		for _, b := range slices.Backward(data) {
			dst = fmt.Appendf(dst, "%08b", b)
		}
		return dst
	case Bytes:
		return fmt.Appendf(dst, "% x", data)
	case BytesWithASCII:
		return PrintableCharacter.Append(fmt.Appendf(dst, "% x  ", data), data)
	case Character:
		for _, b := range data {
			dst = appendEscapedByte(dst, b, 0)
		}
		return dst
	case PrintableCharacter:
		for _, b := range data {
			if b < ' ' || b > '~' {
				b = '.'
			}
			dst = append(dst, b)
		}
		return dst
	case CString:
		return appendQuoted(dst, data[:terminator(data, 1)], 1)
	case unicode16:
		return fmt.Appendf(dst, "U+%04x", littleEndian(data))
	case unicode32:
		return fmt.Appendf(dst, "U+0x%08x", littleEndian(data))
	case Float, HexFloat:
		if format, ok := floatFormat(len(data)); ok && f == Float {
			return appendFloat(dst, format, data)
		} else if ok {
			return strconv.AppendFloat(dst, format.Float64(format.Load(data)), 'x', -1, 64)
		}
	case UpperHex:
		return appendHex(dst, data, "0123456789ABCDEF")
	}
	return appendHex(dst, data, hexDigits)
}

const hexDigits = "0123456789abcdef"

func appendHex(dst, data []byte, digits string) []byte {
	dst = append(dst, "0x"...)
	for _, b := range slices.Backward(data) {
		dst = append(dst, digits[b>>4], digits[b&15])
	}
	return dst
}

func appendAddress(dst []byte, addr uint64) []byte {
	var data [8]byte
	binary.LittleEndian.PutUint64(data[:], addr)
	return appendHex(dst, data[:], hexDigits)
}

func isZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}

// littleEndian returns the low 64 bits of a number.
func littleEndian(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

func signExtend(n uint64, size int) int64 {
	unused := 64 - 8*min(size, 8)
	return int64(n<<unused) >> unused
}

func appendInteger(dst, data []byte, signed bool, base int) []byte {
	switch {
	case len(data) <= 8 && signed:
		return strconv.AppendInt(dst, signExtend(littleEndian(data), len(data)), base)
	case len(data) <= 8:
		return strconv.AppendUint(dst, littleEndian(data), base)
	}
	bigEndian := slices.Clone(data)
	slices.Reverse(bigEndian)
	n := new(big.Int).SetBytes(bigEndian)
	if signed && bigEndian[0]&0x80 != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return n.Append(dst, base)
}

func floatFormat(size int) (softfloat.Format, bool) {
	switch size {
	case 2:
		return softfloat.Half, true
	case 4:
		return softfloat.Single, true
	case 8:
		return softfloat.Double, true
	case 10:
		return softfloat.Extended, true
	}
	return softfloat.Quad, size == 16
}

// appendFloat gives the fewest digits that read back as the same number.
func appendFloat(dst []byte, format softfloat.Format, data []byte) []byte {
	bits := format.Load(data)
	switch x := format.Float64(bits); {
	case format.IsNaN(bits):
		return append(dst, "NaN"...)
	case format.IsInf(bits):
		return strconv.AppendFloat(dst, x, 'g', -1, 64)
	case format != softfloat.Single && format != softfloat.Double:
		return append(dst, format.Text(bits, 'g', -1)...)
	case x == 0 || math.Abs(x) >= 1e-5 && math.Abs(x) < 1e17 && (format == softfloat.Double || math.Abs(x) < 1e9):
		return strconv.AppendFloat(dst, x, 'f', -1, 8*format.Size())
	default:
		return strconv.AppendFloat(dst, x, 'e', -1, 8*format.Size())
	}
}
