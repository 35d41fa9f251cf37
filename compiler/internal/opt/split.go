package opt

import (
	"cmp"
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// maxExpandedCopy is the largest block copy or fill that splitting turns into scalar moves.
const maxExpandedCopy = 128

// An aggregate is a slot that is reached only at constant offsets, by loads, stores and small block operations.
type aggregate struct {
	pinned bool
	fields []field // the scalar accesses
	parts  []part  // disjoint, by offset; nil if the slot stays whole
}

type field struct {
	offset int64
	typ    ir.Type
}

func (x field) end() int64 { return x.offset + int64(x.typ.Size()) }

// A part is a run of overlapping fields, which becomes a slot of its own.
type part struct {
	offset, end int64
	typ         ir.Type // what it is accessed as from now on; Void if it has no one type
	slot        *ir.Value
}

type splitter struct {
	*function
	aggregates map[*ir.Value]*aggregate
	changed    bool
}

// splitSlots breaks aggregates into one slot for each scalar, which promotion can then take.
func splitSlots(f *function) bool {
	if len(f.Slots) == 0 {
		return false
	}
	s := splitter{function: f, aggregates: make(map[*ir.Value]*aggregate, len(f.Slots))}
	for _, slot := range f.Slots {
		s.aggregates[slot] = new(aggregate)
	}
	if s.survey() {
		f.rewrite(s.expandBlockOp)
	}
	divided := false
	for _, slot := range f.Slots {
		if a := s.aggregates[slot]; !a.pinned {
			divided = s.divide(slot, a) || divided
		}
	}
	if divided {
		s.redirectAccesses()
	}
	return s.changed || divided
}

// find returns the splittable aggregate that addr points into, if any, and the offset.
func (s *splitter) find(addr *ir.Value) (*aggregate, int64) {
	base, offset := splitOffset(addr)
	if base.Op != ir.OpSlot {
		return nil, 0
	}
	if a := s.aggregates[base]; a != nil && !a.pinned {
		return a, offset
	}
	return nil, 0
}

func isBlockOp(v *ir.Value) bool { return v.Op == ir.OpMemcpy || v.Op == ir.OpMemset }

// survey pins slots and records fields. It reports whether there may be block operations to expand.
func (s *splitter) survey() (blockOps bool) {
	for v := range instrs(s.Blocks) {
		for i, arg := range v.Args {
			a, offset := s.find(arg)
			if a == nil || v.Op == ir.OpAdd && i == 0 && v.Args[1].IsConst() {
				continue
			}
			switch {
			case !isPlain(v):
				a.pinned = true
			case i == 0 && (v.Op == ir.OpLoad || v.Op == ir.OpStore):
				a.fields, a.pinned = append(a.fields, field{offset, accessType(v)}), !accessOf(v).inBounds()
			case i < 2 && isBlockOp(v):
				at := locate(arg, blockSize(v))
				blockOps, a.pinned = true, !at.inBounds() || at.size > maxExpandedCopy || v.Op == ir.OpMemset && !v.Args[1].IsConst()
			default:
				a.pinned = true
			}
		}
	}
	return blockOps
}

// expandBlockOp turns a copy or fill of an aggregate into scalar moves that follow its fields.
func (s *splitter) expandBlockOp(b *ir.Builder, v *ir.Value) {
	if !isBlockOp(v) {
		return
	}
	var sides [2]*aggregate
	var starts [2]int64
	for i := range sides {
		sides[i], starts[i] = s.find(v.Args[i])
	}
	if sides[0] == nil && sides[1] == nil {
		return
	}
	for at, size := int64(0), blockSize(v); at < size; {
		t := nextPiece(sides, starts, at, size)
		var x *ir.Value
		if v.Op == ir.OpMemset {
			fill := v.Args[1].Uint() * 0x0101010101010101
			x = b.Const(t, ir.Bits{Lo: fill, Hi: fill})
		} else {
			x = b.Load(t, b.Offset(v.Args[1], at))
		}
		b.Store(b.Offset(v.Args[0], at), x)
		for i, a := range sides {
			if piece := (field{starts[i] + at, t}); a != nil && !slices.Contains(a.fields, piece) {
				a.fields = append(a.fields, piece)
			}
		}
		at += int64(t.Size())
	}
	v.Remove()
	s.changed = true
}

// nextPiece picks the type to move at an offset: that of a field there, or else an integer that stops short of the next.
func nextPiece(sides [2]*aggregate, starts [2]int64, at, size int64) ir.Type {
	room := min(size-at, 8)
	for i, a := range sides {
		if a == nil {
			continue
		}
		for _, x := range a.fields {
			if gap := x.offset - starts[i] - at; gap > 0 {
				room = min(room, gap)
			} else if gap == 0 && x.end()-starts[i] <= size && !x.typ.IsVector() {
				return x.typ
			}
		}
	}
	n := int64(8)
	for n > room || at%n != 0 {
		n /= 2
	}
	return ir.Int(int(n))
}

// divide groups a's fields into parts, and gives them slots unless that would change nothing.
func (s *splitter) divide(slot *ir.Value, a *aggregate) bool {
	slices.SortStableFunc(a.fields, func(x, y field) int { return cmp.Compare(x.offset, y.offset) })
	var parts []part
	retyped := false
	for _, x := range a.fields {
		if n := len(parts); n == 0 || x.offset >= parts[n-1].end {
			parts = append(parts, part{offset: x.offset, end: x.end(), typ: x.typ})
		} else if p := &parts[n-1]; x.offset != p.offset || x.typ != p.typ {
			p.end, p.typ = max(p.end, x.end()), ir.Void
		}
	}
	for i := range parts {
		if p := &parts[i]; p.typ == ir.Void && p.end-p.offset <= 8 {
			for p.typ, retyped = ir.I8, true; int64(p.typ.Size()) < p.end-p.offset; {
				p.typ++
			}
		}
	}
	if len(parts) == 0 || len(parts) == 1 && parts[0].offset == 0 && !retyped {
		return false
	}
	for i := range parts {
		p := &parts[i]
		p.slot = s.NewSlot(max(p.end-p.offset, int64(p.typ.Size())), int(slot.Align))
	}
	a.parts = parts
	return true
}

func (s *splitter) redirectAccesses() {
	divided := func(addr *ir.Value) bool {
		a, _ := s.find(addr)
		return a != nil && a.parts != nil
	}
	var addresses []*ir.Value
	s.rewrite(func(b *ir.Builder, v *ir.Value) {
		switch {
		case len(v.Args) == 0 || !divided(v.Args[0]):
		case v.Op == ir.OpAdd:
			addresses = append(addresses, v)
		default:
			a, offset := s.find(v.Args[0])
			i, _ := slices.BinarySearchFunc(a.parts, offset+1, func(p part, end int64) int { return cmp.Compare(p.end, end) })
			redirect(b, v, a.parts[i], offset-a.parts[i].offset)
		}
	})
	for _, v := range addresses {
		v.Remove()
	}
	s.Slots = slices.DeleteFunc(s.Slots, divided)
	s.Sweep()
}

// redirect points a load or store at its part, through shifts and masks if it covers less than all of it.
func redirect(b *ir.Builder, v *ir.Value, p part, offset int64) {
	t := accessType(v)
	if p.typ == ir.Void || p.typ == t {
		v.Args[0] = b.Offset(p.slot, offset)
		return
	}
	whole, bits, shift := b.Load(p.typ, p.slot), ir.Int(t.Size()), b.Int(p.typ, 8*offset)
	if v.Op == ir.OpLoad {
		v.ReplaceWith(bitcast(b, t, b.Convert(bits, b.Binary(ir.OpLShr, whole, shift), false)))
		return
	}
	others := b.Binary(ir.OpAnd, whole, b.Int(p.typ, int64(^(mask(bits)<<(8*offset)))))
	placed := b.Binary(ir.OpShl, b.Convert(p.typ, bitcast(b, bits, v.Args[1]), false), shift)
	v.Args[0], v.Args[1] = p.slot, b.Binary(ir.OpOr, others, placed)
}

func bitcast(b *ir.Builder, t ir.Type, x *ir.Value) *ir.Value {
	if x.Type == t {
		return x
	}
	return b.Emit(ir.OpBitcast, t, x)
}
