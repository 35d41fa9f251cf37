package lower

import (
	"math/bits"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

func accessFlags(t types.Type) (flags ir.Flags) {
	q := types.QualifiersOf(t)
	if q&types.Volatile != 0 {
		flags |= ir.Volatile
	}
	if q&types.Atomic != 0 {
		flags |= ir.Atomic
	}
	return flags
}

func (f *function) read(x *typed.Load, dest *ir.Value) *ir.Value {
	if dest != nil {
		f.copy(dest, f.value(x.X), x.T, accessFlags(x.X.Type()))
		return nil
	}
	// The value of an assignment is what was stored: the object is not read again.
	switch source := x.X.(type) {
	case *typed.Assign:
		_, stored := f.assign(source)
		return stored
	case *typed.Update:
		_, _, stored := f.update(source)
		return stored
	}
	return f.load(f.operand(x.X), x.X.Type())
}

// isEmptyClass reports whether t has just a byte that must not be written, since it may belong to another object.
func isEmptyClass(t types.Type) bool {
	r := types.As[*types.Record](t)
	return r != nil && sizeof(r) == 1 && len(types.ShapeOf(r).Leaves) == 0
}

func (f *function) copy(to, from *ir.Value, t types.Type, flags ir.Flags) {
	size := sizeof(t)
	if isEmptyClass(t) {
		return
	}
	if flags&ir.Atomic == 0 {
		f.Memcpy(to, from, f.Int(ir.I64, size)).Flags = flags
		return
	}
	v := f.Load(ir.Int(int(size)), from)
	v.Flags = flags
	f.Store(to, v).Flags = flags
}

func (f *function) assign(x *typed.Assign) (place operand, stored *ir.Value) {
	if !inMemory(x.Y) {
		v := f.value(x.Y)
		place = f.operand(x.X)
		return place, f.store(place, x.X.Type(), v)
	}
	source := x.Y
	if load, ok := source.(*typed.Load); ok {
		source = load.X
	}
	from := f.value(source)
	place = f.operand(x.X)
	f.copy(place.Value, from, x.X.Type(), accessFlags(x.X.Type())|accessFlags(source.Type()))
	return place, nil
}

func (f *function) update(x *typed.Update) (place operand, old, stored *ir.Value) {
	t := x.X.Type()
	place = f.operand(x.X)
	if accessFlags(t)&ir.Atomic == 0 {
		old = f.load(place, t)
		f.bind(x.Old, operand{Value: old})
		return place, old, f.store(place, t, f.value(x.New))
	}
	retry, done := f.NewBlock(), f.NewBlock()
	f.Jump(retry)
	f.SetBlock(retry)
	old = f.load(place, t)
	f.bind(x.Old, operand{Value: old})
	stored = f.value(x.New)
	expected := f.asInteger(old)
	f.Branch(f.Cmp(ir.Eq, f.CmpXchg(place.Value, expected, f.asInteger(stored)), expected), done, retry)
	f.SetBlock(done)
	return place, old, stored
}

func (f *function) asInteger(v *ir.Value) *ir.Value {
	if v.Type.IsInt() {
		return v
	}
	return f.Emit(ir.OpBitcast, ir.Int(v.Type.Size()), v)
}

// load reads the scalar of type t at place.
func (f *function) load(place operand, t types.Type) *ir.Value {
	mt := typed.MachineType(t)
	if place.bitSize == 0 {
		v := f.Load(mt, place.Value)
		v.Flags = accessFlags(t)
		return v
	}
	var v *ir.Value
	for at, unit := range place.units {
		part := f.Load(unit, f.Offset(place.Value, at))
		part.Flags = accessFlags(t)
		if at == 0 {
			v = f.Convert(mt, f.shift(ir.OpLShr, part, place.bitOffset), false)
		} else {
			v = f.Binary(ir.OpOr, v, f.shift(ir.OpShl, f.Convert(mt, part, false), at*8-place.bitOffset))
		}
	}
	return f.narrow(v, place.bitSize, t)
}

// store writes the scalar v at place, and returns the value that the object then has.
func (f *function) store(place operand, t types.Type, v *ir.Value) *ir.Value {
	if place.bitSize == 0 {
		f.Store(place.Value, v).Flags = accessFlags(t)
		return v
	}
	for at, unit := range place.units {
		low := max(place.bitOffset-at*8, 0)
		high := min(place.bitOffset+place.bitSize-at*8, int64(unit.Bits()))
		part := f.shift(ir.OpLShr, v, max(at*8-place.bitOffset, 0))
		part = f.shift(ir.OpShl, f.Convert(unit, part, false), low)
		addr := f.Offset(place.Value, at)
		if high-low < int64(unit.Bits()) {
			mask := int64(1)<<high - int64(1)<<low
			rest := f.Load(unit, addr)
			rest.Flags = accessFlags(t)
			part = f.Binary(ir.OpOr, f.Binary(ir.OpAnd, rest, f.Int(unit, ^mask)), f.Binary(ir.OpAnd, part, f.Int(unit, mask)))
		}
		f.Store(addr, part).Flags = accessFlags(t)
	}
	return f.narrow(v, place.bitSize, t)
}

// units yields the offsets and types of integers that cover exactly the bytes
// of a bit-field. Those beside it may be unmapped, or another thread's.
func (o operand) units(yield func(int64, ir.Type) bool) {
	total := (o.bitOffset + o.bitSize + 7) / 8
	for at := int64(0); at < total; {
		size := min(int64(1)<<(bits.Len64(uint64(total-at))-1), 8)
		if !yield(at, ir.Int(int(size))) {
			return
		}
		at += size
	}
}

// narrow extends the low bits of v as a bit-field of type t does.
func (f *function) narrow(v *ir.Value, width int64, t types.Type) *ir.Value {
	spare, down := int64(v.Type.Bits())-width, ir.OpLShr
	if typed.IsSigned(t) {
		down = ir.OpAShr
	}
	return f.shift(down, f.shift(ir.OpShl, v, spare), spare)
}

func (f *function) shift(op ir.Op, v *ir.Value, count int64) *ir.Value {
	if count <= 0 {
		return v
	}
	return f.Binary(op, v, f.Int(v.Type, count))
}
