package types

import (
	"math"
	"math/bits"

	"github.com/dbg/dbg/internal/abi"
)

// MaxDepth bounds walks through members and bases, since damaged debug
// information can make a record hold itself.
const MaxDepth = 64

// Sizeof returns the size of t in bytes. It reports false for void, functions,
// incomplete types, arrays of unknown length, and sizes that overflow.
// A reference has the size of its storage.
func Sizeof(t Type) (int64, bool) {
	switch u := Underlying(t).(type) {
	case *Basic:
		return u.Size, u.Kind != KindVoid && (u.Kind != KindOpaque || u.Size != 0)
	case *Complex:
		return 2 * u.Elem.Size, true
	case *Pointer, *Reference:
		return PointerSize, true
	case *MemberPointer:
		if As[*Func](u.Elem) != nil {
			return 2 * PointerSize, true
		}
		return PointerSize, true
	case *Enum:
		return u.Base.Size, true
	case *Array:
		elem, ok := Sizeof(u.Elem)
		n := uint64(u.Len)
		if u.Vector && u.Len > 0 { // clang pads a vector of three to four.
			n = 1 << bits.Len64(n-1)
		}
		hi, size := bits.Mul64(uint64(elem), n)
		if ok && u.Len >= 0 && hi == 0 && size <= math.MaxInt64/8 {
			return int64(size), true
		}
	case *Record:
		if b := u.Body(); b != nil {
			return b.Size, true
		}
	}
	return 0, false
}

// Alignof returns the alignment of t in bytes; it is 1 for an incomplete type.
func Alignof(t Type) int64 {
	budget := 1 << 16
	return alignof(t, &budget)
}

func alignof(t Type, budget *int) int64 {
	switch u := t.(type) {
	case *Typedef:
		if u.Align != 0 {
			return u.Align
		}
		return alignof(u.Type, budget)
	case *Qualified:
		if size, _ := Sizeof(u.Type); u.Quals&Atomic != 0 && size <= 16 && bits.OnesCount64(uint64(size)) == 1 {
			return size
		}
		return alignof(u.Type, budget)
	case *Complex:
		return u.Elem.Size
	case *MemberPointer:
		return PointerSize
	case *Array:
		if !u.Vector {
			return alignof(u.Elem, budget)
		}
	case *Record:
		return recordAlign(u.Body(), budget)
	}
	size, _ := Sizeof(t)
	return max(size&-size, 1)
}

// recordAlign infers what DWARF leaves out. Packing shows only in offsets and
// sizes, so the alignment is the largest one that they allow.
func recordAlign(b *Body, budget *int) int64 {
	if *budget--; b == nil || *budget < 0 {
		return 1
	}
	if b.Align != 0 {
		return b.Align
	}
	align, limit := int64(1), int64(math.MaxInt64)
	if b.Size != 0 {
		limit = b.Size & -b.Size
	}
	for _, base := range b.Bases {
		align = max(align, alignof(base.Type, budget))
	}
	for _, f := range b.Fields {
		own := alignof(f.Type, budget)
		align = max(align, own)
		switch {
		case f.BitSize == 0 && f.Offset%own != 0:
			limit = min(limit, f.Offset&-f.Offset)
		case f.BitSize != 0 && f.Offset%own*8+f.BitOffset+f.BitSize > own*8:
			limit = 1
		}
	}
	return max(min(align, limit), 1)
}

// memberAlign returns the greatest alignment among a record's bases and members.
func memberAlign(b *Body) int64 {
	if b == nil {
		return 1
	}
	align := max(b.MemberAlign, 1)
	for _, base := range b.Bases {
		align = max(align, Alignof(base.Type))
	}
	for _, f := range b.Fields {
		align = max(align, Alignof(f.Type))
	}
	return align
}

// ShapeOf describes a complete type for a calling convention.
func ShapeOf(t Type) *abi.Shape {
	size, _ := Sizeof(t)
	shape := &abi.Shape{Size: size, Align: Alignof(t)}
	switch u := Underlying(t).(type) {
	case *Record:
		shape.Indirect = u.Body() != nil && u.Body().NonTrivial
		shape.MemberAlign = memberAlign(u.Body())
	case *Complex:
		shape.Complex = true
	case *Array:
		shape.Scalar = u.Vector
	case *MemberPointer:
		shape.Scalar = size == PointerSize
	default:
		shape.Scalar = true
	}
	if size <= abi.MaxLeafBytes {
		f := flattener{shape: shape, budget: 1 << 12}
		f.add(t, 0)
	}
	return shape
}

type flattener struct {
	shape  *abi.Shape
	budget int
}

func (f *flattener) leaf(offset, size int64, class abi.Class) {
	if size > 0 {
		f.shape.Leaves = append(f.shape.Leaves, abi.Leaf{Offset: offset, Size: size, Class: class})
	}
}

func (f *flattener) add(t Type, offset int64) {
	if f.budget--; f.budget < 0 {
		return
	}
	size, _ := Sizeof(t)
	switch u := Underlying(t).(type) {
	case *Basic:
		switch {
		case u.X87:
			f.leaf(offset, size, abi.X87)
		case u.IsFloat():
			f.leaf(offset, size, abi.Float)
		default:
			f.leaf(offset, size, abi.Integer)
		}
	case *Complex:
		f.add(u.Elem, offset)
		f.add(u.Elem, offset+u.Elem.Size)
	case *MemberPointer:
		for at := int64(0); at < size; at += PointerSize {
			f.leaf(offset+at, PointerSize, abi.Integer)
		}
	case *Array:
		if u.Vector {
			f.leaf(offset, size, abi.Vector)
			return
		}
		f.shape.Flexible = f.shape.Flexible || u.Len < 0
		elem, _ := Sizeof(u.Elem)
		if u.Len == 0 {
			f.addEmptyArray(u.Elem, offset, elem)
		}
		for at := int64(0); at < min(size, abi.MaxLeafBytes); at += elem {
			f.add(u.Elem, offset+at)
		}
	case *Record:
		f.addRecord(u, offset)
	case *Pointer, *Reference:
		f.shape.HasPointer = true
		f.leaf(offset, size, abi.Integer)
	default:
		f.leaf(offset, size, abi.Integer)
	}
}

func (f *flattener) addEmptyArray(elem Type, offset, size int64) {
	one := flattener{shape: new(abi.Shape), budget: f.budget}
	one.add(elem, offset)
	array := abi.Leaf{Offset: offset, Size: size, Class: abi.Float}
	for _, leaf := range one.shape.Leaves {
		if leaf.Class == abi.Integer && leaf.Offset/8 == offset/8 {
			array.Class = abi.Integer
		}
	}
	f.shape.EmptyArrays, f.budget = append(f.shape.EmptyArrays, array), one.budget
}

func (f *flattener) addRecord(r *Record, offset int64) {
	b := r.Body()
	if b == nil {
		return
	}
	f.shape.Clang = f.shape.Clang || b.Clang
	f.shape.HasUnion = f.shape.HasUnion || r.Tag == Union
	for _, base := range b.Bases {
		if !base.Virtual {
			f.add(base.Type, offset+base.Offset)
		}
	}
	for _, field := range b.Fields {
		if field.BitSize == 0 {
			f.add(field.Type, offset+field.Offset)
			continue
		}
		f.shape.Leaves = append(f.shape.Leaves, abi.Leaf{
			Offset: offset + field.Offset, Size: (field.BitOffset + field.BitSize + 7) / 8, BitField: true,
		})
	}
}
