package value

import (
	"fmt"

	"github.com/dbg/dbg/internal/types"
)

// At returns the object of type t that starts offset bytes into v.
func (v Value) At(offset int64, t types.Type) Value {
	v.Name, v.Type, v.bitSize = "", t, 0
	if v.pieces == nil {
		v.addr += uint64(offset)
	} else {
		v.offset += offset * 8
	}
	return v
}

// Bits returns the bit-field of type t that starts at a bit of v.
func (v Value) Bits(start, width int64, t types.Type) Value {
	part := v.At(start>>3, t)
	part.offset += start & 7
	part.bitSize = width
	return part
}

// Field returns a direct member of the record v.
func (v Value) Field(f types.Field) Value {
	if f.BitSize != 0 {
		return v.Bits(f.Offset*8+f.BitOffset, f.BitSize, f.Type).Named(f.Name)
	}
	return v.At(f.Offset, f.Type).Named(f.Name)
}

// Base returns a direct base of the class v. A virtual one is found through the vtable.
func (v Value) Base(b types.Base) Value {
	name := b.Type.String()
	if !b.Virtual {
		return v.At(b.Offset, b.Type).Named(name)
	}
	vtable, err := v.At(0, types.ULong).Uint()
	if err != nil {
		return Unavailable(b.Type, err).Named(name)
	}
	offset, err := InMemory(v.mem, types.Long, vtable+uint64(b.Offset)).Int()
	if err != nil {
		return Unavailable(b.Type, err).Named(name)
	}
	base := v.At(offset, b.Type)
	if home, ok := v.Home(); ok && base.Err() != nil {
		// A copy of a base class does not hold the virtual bases of the whole object.
		base = InMemory(v.mem, b.Type, home+uint64(offset))
	}
	return base.Named(name)
}

// Member finds a data member by name, in anonymous members and base classes too.
func (v Value) Member(name string) (Value, bool) {
	budget := 1 << 12
	return v.member(name, &budget)
}

func (v Value) member(name string, budget *int) (Value, bool) {
	record := types.As[*types.Record](v.Type)
	if *budget--; record == nil || record.Body() == nil || *budget < 0 {
		return Value{}, false
	}
	body := record.Body()
	for _, f := range body.Fields {
		if f.Name == name {
			return v.Field(f), true
		}
		if f.Name == "" {
			if found, ok := v.Field(f).member(name, budget); ok {
				return found, true
			}
		}
	}
	for _, b := range body.Bases {
		if found, ok := v.Base(b).member(name, budget); ok {
			return found, true
		}
	}
	return Value{}, false
}

// Index returns element i of an array, or the object i places behind a pointer's target.
func (v Value) Index(i int64) (Value, error) {
	first := v
	switch t := types.Underlying(v.Type).(type) {
	case *types.Array:
		if home, ok := v.Home(); ok && (i < 0 || i >= t.Len) {
			first = InMemory(v.mem, t.Elem, home) // Flexible arrays reach past their declared end.
		}
		first.Type = t.Elem
	case *types.Pointer:
		var err error
		if first, err = v.Deref(); err != nil {
			return Value{}, err
		}
	default:
		return Value{}, fmt.Errorf("a value of type '%s' cannot be subscripted", v.Type)
	}
	size, err := first.Size()
	if err != nil {
		return Value{}, err
	}
	return first.At(i*size, first.Type), nil
}

// Deref returns what a pointer or reference leads to. It reads only the pointer.
func (v Value) Deref() (Value, error) {
	var elem types.Type
	switch t := types.Underlying(v.Type).(type) {
	case *types.Pointer:
		elem = t.Elem
	case *types.Reference:
		elem = t.Elem
	default:
		return Value{}, fmt.Errorf("a value of type '%s' is not a pointer", v.Type)
	}
	addr, err := v.Uint()
	if err == nil {
		return InMemory(v.mem, elem, addr), nil
	}
	if parts := v.Pieces(); len(parts) == 1 && parts[0].Kind == ImplicitPointer {
		return parts[0].Target().At(parts[0].TargetOffset, elem), nil
	}
	return Value{}, err
}

// Referent returns what v refers to, under v's name; or v, if it is no reference.
func (v Value) Referent() Value {
	ref := types.As[*types.Reference](v.Type)
	if ref == nil {
		return v
	}
	target, err := v.Deref()
	if err != nil {
		target = Unavailable(ref.Elem, err)
	}
	return target.Named(v.Name)
}
