package die

import (
	"encoding/binary"
	"unsafe"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// A Form is the encoding of an attribute's value, DWARF 5 section 7.5.6.
type Form uint16

const (
	formAddr          Form = 0x01
	formBlock2        Form = 0x03
	formBlock4        Form = 0x04
	formData2         Form = 0x05
	formData4         Form = 0x06
	formData8         Form = 0x07
	formString        Form = 0x08
	formBlock         Form = 0x09
	formBlock1        Form = 0x0a
	formData1         Form = 0x0b
	formFlag          Form = 0x0c
	formSdata         Form = 0x0d
	formStrp          Form = 0x0e
	formUdata         Form = 0x0f
	formRefAddr       Form = 0x10
	formRef1          Form = 0x11
	formRef2          Form = 0x12
	formRef4          Form = 0x13
	formRef8          Form = 0x14
	formRefUdata      Form = 0x15
	formIndirect      Form = 0x16
	formSecOffset     Form = 0x17
	formExprloc       Form = 0x18
	formFlagPresent   Form = 0x19
	formStrx          Form = 0x1a
	formAddrx         Form = 0x1b
	formRefSup4       Form = 0x1c
	formStrpSup       Form = 0x1d
	formData16        Form = 0x1e
	formLineStrp      Form = 0x1f
	formRefSig8       Form = 0x20
	formImplicitConst Form = 0x21
	formLoclistx      Form = 0x22
	formRnglistx      Form = 0x23
	formRefSup8       Form = 0x24
	formStrx1         Form = 0x25
	formStrx2         Form = 0x26
	formStrx3         Form = 0x27
	formStrx4         Form = 0x28
	formAddrx1        Form = 0x29
	formAddrx2        Form = 0x2a
	formAddrx3        Form = 0x2b
	formAddrx4        Form = 0x2c
	formGNUAddrIndex  Form = 0x1f01
	formGNUStrIndex   Form = 0x1f02
	formGNURefAlt     Form = 0x1f20
	formGNUStrpAlt    Form = 0x1f21
)

func (f Form) isBlock() bool {
	return f == formExprloc || f == formBlock || f == formBlock1 || f == formBlock2 || f == formBlock4
}

// sizeOf returns the size of a form, or -1 if it varies.
func (e Encoding) sizeOf(form Form) int8 {
	switch form {
	case formFlagPresent, formImplicitConst:
		return 0
	case formData1, formFlag, formRef1, formStrx1, formAddrx1:
		return 1
	case formData2, formRef2, formStrx2, formAddrx2:
		return 2
	case formStrx3, formAddrx3:
		return 3
	case formData4, formRef4, formRefSup4, formStrx4, formAddrx4:
		return 4
	case formData8, formRef8, formRefSig8, formRefSup8:
		return 8
	case formData16:
		return 16
	case formAddr:
		return int8(e.AddrSize)
	case formRefAddr:
		if e.Version == 2 {
			return int8(e.AddrSize)
		}
		return int8(e.OffsetSize)
	case formStrp, formSecOffset, formStrpSup, formLineStrp, formGNURefAlt, formGNUStrpAlt:
		return int8(e.OffsetSize)
	}
	return -1
}

// A Value is an attribute's value. The zero Value is a missing attribute.
type Value struct {
	unit  *Unit
	form  Form
	num   uint64
	bytes []byte
}

// ReadValue reads a value from another section that uses forms, as the header of a line program does.
func (u *Unit) ReadValue(c *cursor.Cursor, form Form, enc Encoding) Value {
	return u.read(c, field{form: form, size: enc.sizeOf(form)})
}

func (u *Unit) read(c *cursor.Cursor, f field) Value {
	v := Value{unit: u, form: f.form}
	if f.size > 0 {
		v.bytes = c.Bytes(uint64(f.size))
		v.num = cursor.Uint(v.bytes)
		return v
	}
	switch f.form {
	case formFlagPresent:
		v.num = 1
	case formImplicitConst:
		v.num = uint64(f.implicit)
	case formSdata:
		v.num = uint64(c.SLEB())
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx, formGNUAddrIndex, formGNUStrIndex:
		v.num = c.ULEB()
	case formString:
		start := c.Pos
		n := len(c.CString())
		v.bytes = c.Data[start : start+n]
	case formBlock, formExprloc:
		v.bytes = c.Block()
	case formBlock1:
		v.bytes = c.Bytes(c.Uint(1))
	case formBlock2:
		v.bytes = c.Bytes(c.Uint(2))
	case formBlock4:
		v.bytes = c.Bytes(c.Uint(4))
	case formIndirect:
		if form := Form(c.ULEB()); form != formIndirect {
			return u.ReadValue(c, form, u.Encoding)
		}
		fallthrough
	default:
		c.Fail()
		return Value{}
	}
	return v
}

// Valid reports whether the attribute is present.
func (v Value) Valid() bool { return v.form != 0 }

// Flag reports whether a flag is present and set.
func (v Value) Flag() bool { return v.num != 0 }

// Uint returns a constant or an offset.
func (v Value) Uint() uint64 { return v.num }

// IsConstant reports whether the value is a number.
func (v Value) IsConstant() bool {
	switch v.form {
	case formData1, formData2, formData4, formData8, formSdata, formUdata, formImplicitConst:
		return true
	}
	return false
}

// Block returns an expression or other block of bytes.
func (v Value) Block() ([]byte, bool) { return v.bytes, v.form.isBlock() }

// Constant returns a copy of a DW_AT_const_value, as at least size bytes.
// Compilers put negative numbers in the signed forms, so the others extend with zeros.
func (v Value) Constant(size int) []byte {
	var out []byte
	var fill byte
	switch {
	case v.IsConstant():
		out = binary.LittleEndian.AppendUint64(nil, v.num)
		if int64(v.num) < 0 && (v.form == formSdata || v.form == formImplicitConst) {
			fill = 0xff
		}
	case v.form.isBlock() || v.form == formData16:
		out = append(out, v.bytes...)
	default:
		out = append([]byte(v.String()), 0)
	}
	for len(out) < size {
		out = append(out, fill)
	}
	return out
}

// String returns a string in place, or "" if the value is none.
func (v Value) String() string {
	switch v.form {
	case formString:
		return unsafe.String(unsafe.SliceData(v.bytes), len(v.bytes))
	case formStrp:
		return v.unit.File.Str.StringAt(v.num)
	case formLineStrp:
		return v.unit.File.LineStr.StringAt(v.num)
	case formStrx, formStrx1, formStrx2, formStrx3, formStrx4, formGNUStrIndex:
		return v.unit.IndexedString(v.num)
	case formStrpSup, formGNUStrpAlt:
		if sup := v.unit.File.Supplement; sup != nil {
			return sup.Str.StringAt(v.num)
		}
	}
	return ""
}

// Address returns a link-time address.
func (v Value) Address() (uint64, bool) {
	switch v.form {
	case formAddr:
		return v.num, true
	case formAddrx, formAddrx1, formAddrx2, formAddrx3, formAddrx4, formGNUAddrIndex:
		return v.unit.Address(v.num)
	}
	return 0, false
}

// IsLocal reports whether the value refers to an entry of its own unit.
func (v Value) IsLocal() bool { return v.form >= formRef1 && v.form <= formRefUdata }

// Import follows a reference to a partial unit, and reports whether it is the first to do so.
func (v Value) Import() (root Entry, first bool) {
	root = v.Entry()
	return root, root.Valid() && !root.Unit.imported.Swap(true)
}

// Entry follows a reference.
func (v Value) Entry() Entry {
	var e Entry
	switch {
	case v.IsLocal():
		e = v.unit.entryAt(v.num)
	case v.form == formRefAddr:
		e = v.unit.SectionEntry(v.num)
	case v.form == formGNURefAlt || v.form == formRefSup4 || v.form == formRefSup8:
		if v.unit.File.Supplement == nil { // That was reported when it was looked for.
			return e
		}
		e = v.unit.File.Supplement.EntryAt(v.num)
	case v.form == formRefSig8:
		if u := v.unit.File.signatures()[v.num]; u != nil {
			e = u.EntryAt(u.typeOffset)
		}
	default:
		return e
	}
	if !e.Valid() {
		v.unit.damaged("refers to an entry that does not exist")
	}
	if e.Valid() && e.Unit != v.unit && e.Unit.language.Load() == 0 {
		e.Unit.language.Store(v.unit.language.Load())
	}
	return e
}
