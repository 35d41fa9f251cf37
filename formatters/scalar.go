package formatters

import (
	"fmt"
	"math/bits"
	"path"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/softfloat"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// scalarText shows the bytes of a value that has no children of its own.
func (f *Formatter) scalarText(t types.Type, data []byte, format Format, language types.Language) string {
	var room [64]byte
	dst := room[:0]
	if b := types.As[*types.Basic](t); b != nil && b.X87 && len(data) > 10 {
		data = data[:10]
	}
	switch format {
	case Default, enumeration, Instruction:
	case Address:
		return strings.TrimSpace(string(Hex.Append(dst, data)) + " " + f.describeAddress(littleEndian(data)))
	case Character:
		if high := data[min(1, len(data)):]; isZero(high) {
			data = data[:len(data)-len(high)]
		}
		return string(append(format.Append(append(dst, '\''), data), '\''))
	default:
		return string(format.Append(dst, data))
	}

	switch u := types.Underlying(t).(type) {
	case *types.Basic:
		dst = appendBasic(dst, u, characterOf(t), data)
	case *types.Complex:
		half := len(data) / 2
		dst = append(appendBasic(dst, u.Elem, nil, data[:half]), " + "...)
		dst = append(appendBasic(dst, u.Elem, nil, data[half:]), 'i')
	case *types.Enum:
		dst = appendEnum(dst, u, data)
	case *types.MemberPointer:
		return f.memberPointerText(u, data)
	case *types.Pointer:
		if isZero(data) && types.As[*types.Record](u.Elem) != nil {
			return nullText(language)
		}
		dst = Hex.Append(dst, data)
	default:
		dst = Hex.Append(dst, data)
	}
	return string(dst)
}

func nullText(language types.Language) string {
	switch language {
	case types.LangC:
		return "NULL"
	case types.LangGo:
		return "nil"
	case types.LangRust:
		return "null"
	}
	return "nullptr"
}

func appendBasic(dst []byte, b, char *types.Basic, data []byte) []byte {
	switch n := littleEndian(data); {
	case b.Kind == types.KindNullptr:
		return append(dst, "nullptr"...)
	case b.Kind == types.KindBool && n <= 1:
		return strconv.AppendBool(dst, n == 1)
	case char != nil && char.Size == 1:
		return append(appendEscapedByte(append(append(dst, literalPrefix(char)...), '\''), byte(n), '\''), '\'')
	case char != nil:
		return append(appendEscapedRune(append(append(dst, literalPrefix(char)...), '\''), uint32(n), '\''), '\'')
	case b.IsInteger():
		return appendInteger(dst, data, b.Signed, 10)
	case b.X87 && len(data) >= 10:
		return appendFloat(dst, softfloat.Extended, data)
	case b.IsFloat():
		return Float.Append(dst, data)
	case b.Name == "__bf16" && len(data) == 2: // It is the upper half of a float.
		return Float.Append(dst, []byte{0, 0, data[0], data[1]})
	}
	return Hex.Append(dst, data)
}

// appendEnum names an enumerator or, where all are flags, the ones that are set.
func appendEnum(dst []byte, e *types.Enum, data []byte) []byte {
	mask := ^uint64(0) >> (64 - 8*min(len(data), 8))
	n := littleEndian(data)
	if len(data) > 8 && string(appendInteger(nil, data, e.Base.Signed, 10)) != string(appendInteger(nil, data[:8], e.Base.Signed, 10)) {
		return appendInteger(dst, data, e.Base.Signed, 10) // No enumerator is that wide.
	}
	var flags uint64
	for _, c := range e.Enumerators {
		if uint64(c.Value)&mask == n {
			return append(dst, printable(c.Name)...)
		}
		if bits.OnesCount64(uint64(c.Value)&mask) == 1 {
			flags |= uint64(c.Value) & mask
		}
	}
	// 0, 1, 2, 3 count, whereas 1, 2, 4 and their unions are flags.
	isFlags := flags > 3 && n&flags != 0 && bits.Len(uint(len(e.Enumerators))) < bits.OnesCount64(flags)+1
	for _, c := range e.Enumerators {
		isFlags = isFlags && uint64(c.Value)&mask&^flags == 0
	}
	if !isFlags || isRun(e.Enumerators) {
		return appendInteger(dst, data, e.Base.Signed, 10)
	}
	var names []string
	for _, c := range e.Enumerators {
		if bit := uint64(c.Value) & mask; bits.OnesCount64(bit) == 1 && n&bit != 0 {
			names, n = append(names, printable(c.Name)), n&^bit
		}
	}
	if n != 0 {
		names = append(names, fmt.Sprintf("%#x", n))
	}
	return append(dst, strings.Join(names, " | ")...)
}

// isRun reports whether each enumerator is one more than the last.
func isRun(enumerators []types.Enumerator) bool {
	for i, c := range enumerators {
		if c.Value != enumerators[0].Value+int64(i) {
			return false
		}
	}
	return true
}

// memberPointerText names the member, by the Itanium ABI's encodings.
func (f *Formatter) memberPointerText(t *types.MemberPointer, data []byte) string {
	n := littleEndian(data)
	var body types.Body
	if r := types.As[*types.Record](t.Class); r != nil && r.Body() != nil {
		body = *r.Body()
	}
	member := func(name string) string { return printable("&" + t.Class.String() + "::" + name) }
	if types.As[*types.Func](t.Elem) == nil {
		if int64(n) == -1 {
			return "nullptr"
		}
		for _, field := range body.Fields {
			if uint64(field.Offset) == n && types.IdenticalUnqualified(field.Type, t.Elem) {
				return member(field.Name)
			}
		}
		return fmt.Sprintf("member at offset %d", int64(n))
	}
	if isZero(data) {
		return "nullptr"
	}
	if name := f.functionName(n); name != "" {
		return "&" + name
	}
	for _, m := range body.Methods {
		if m.Virtual && uint64(m.Slot)*types.PointerSize == n&^1 {
			return member(m.Name)
		}
	}
	return string(Hex.Append(nil, data))
}

// functionName names the function at addr, or returns "".
func (f *Formatter) functionName(addr uint64) string {
	if f.program == nil {
		return ""
	}
	if symbol, ok := f.program.SymbolAt(addr); ok && symbol.Address == addr {
		return printable(program.Demangle(symbol.Name, true))
	}
	return ""
}

// describeAddress gives the symbol and line at addr, as in "demo`add + 4 at demo.c:20", or "".
func (f *Formatter) describeAddress(addr uint64) string {
	if f.program == nil {
		return ""
	}
	symbol, ok := f.program.SymbolAt(addr)
	if !ok {
		return ""
	}
	text := symbol.Module.Name + "`" + program.Demangle(symbol.Name, true)
	if addr != symbol.Address {
		text += " + " + strconv.FormatUint(addr-symbol.Address, 10)
	}
	// A library's debug information is not worth reading for this alone.
	if symbol.Kind == program.SymbolCode && symbol.Module == f.program.Main() {
		if line, ok := f.program.LineAt(addr); ok && line.Line != 0 {
			text += " at " + path.Base(line.File) + ":" + strconv.Itoa(line.Line)
		}
	}
	return printable(text)
}

// location says where a value lives, for Options.ShowLocations.
func location(v value.Value) string {
	if addr, ok := v.Home(); ok {
		return string(appendAddress(nil, addr))
	}
	var places []string
	for _, piece := range v.Pieces() {
		switch piece.Kind {
		case value.Stored:
			places = append(places, string(appendAddress(nil, piece.Addr)))
		case value.InRegister:
			places = append(places, printable(piece.Register.Name()))
		case value.Missing:
			places = append(places, "nowhere")
		default:
			places = append(places, "scalar")
		}
	}
	return strings.Join(places, ", ")
}
