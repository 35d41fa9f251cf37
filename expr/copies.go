package expr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/abi"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// readParts fills p from offset bytes into v. Padding may be missing, and
// follow gives an address for the implicit pointer at an offset in v.
func readParts(v value.Value, p []byte, offset int64, follow func(at int64, pointer value.Piece) (uint64, error)) error {
	if v.ReadAt(p, offset) == nil {
		return nil
	}
	for done := 0; done < len(p); done++ {
		at := offset + int64(done)
		if piece := v.At(at, types.ULong).Pieces()[0]; piece.Kind == value.ImplicitPointer && piece.Offset == 0 && len(p)-done >= arch.WordSize {
			addr, err := follow(at, piece)
			if err != nil {
				return err
			}
			binary.LittleEndian.PutUint64(p[done:], addr)
			done += arch.WordSize - 1
		} else if err := v.ReadAt(p[done:done+1], at); err != nil && !isPadding(v.Type, at) {
			return err
		}
	}
	return nil
}

func isPadding(t types.Type, offset int64) bool {
	shape := types.ShapeOf(t)
	return types.IsAggregate(t) && offset < shape.Size && shape.Size <= abi.MaxLeafBytes &&
		!slices.ContainsFunc(shape.Leaves, func(l abi.Leaf) bool { return l.Offset <= offset && offset < l.Offset+l.Size })
}

func cannotAssign(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot assign to '%s': %w", cmp.Or(name, "what the pointer leads to"), err)
}

// A scratch is the block that compiled code gets for one run: the result, then
// a copy of each variable that is not in memory.
type scratch struct {
	module   *ir.Module
	indirect bool // the entry's store through its parameter is the address of the result
	data     []byte
	copies   []variableCopy
	pointers []int // offsets in data of words that hold an offset in data
}

type variableCopy struct {
	value.Value
	offset, size int
}

// copyAlign suits every scalar and the vectors that compiled code may load.
const copyAlign = 64

// add copies as much of v as the code can reach through the values that isBase
// accepts, and returns the copy's offset. It fails if the code could load a
// byte that is missing, or store to one that has no home. The code's pointer
// is lead bytes into v.
func (s *scratch) add(v value.Value, lead int64, isBase func(*ir.Value) bool) (int, error) {
	size, _ := types.Sizeof(v.Type)
	size += lead
	var reads []use
	whole := false
	for u := range uses(s.module, isBase) {
		u.offset += lead
		loads, stores, n := u.access()
		switch {
		case s.indirect && u.storesResult(s.module):
		case !u.known || n <= 0 || u.offset < 0:
			whole = true
		case loads:
			reads = append(reads, u)
		case stores:
			if err := checkAssignable(v.At(u.offset, types.ArrayOf(types.UChar, n))); err != nil {
				return 0, cannotAssign(v.Name, err)
			}
		}
		if u.known && u.offset+n > size && v.Name != "" {
			return 0, fmt.Errorf("the access goes beyond '%s', which is not in the program's memory", v.Name)
		} else if u.known {
			size = max(size, u.offset+n)
		}
	}
	if whole && v.Name == "" && types.As[*types.Record](v.Type) == nil {
		return 0, value.ErrImplicitPointer // it may lead into an array, whose length is not known
	}
	if size > value.MaxBytes {
		return 0, fmt.Errorf("'%s' is too large to copy into the program", v.Name)
	}

	offset := (len(s.data) + copyAlign) &^ (copyAlign - 1) // with a gap, so that the end of one is not the start of the next
	s.data = append(s.data, make([]byte, offset-len(s.data)+int(size))...)
	s.copies = append(s.copies, variableCopy{v, offset, int(size)})
	// Bytes that no load reaches are copied too if they can be, so that a store of the same value is no change.
	for i := range size {
		if v.ReadAt(s.data[offset+int(i):][:size-i], i) == nil {
			break
		}
		_ = v.ReadAt(s.data[offset+int(i):][:1], i)
	}
	if whole {
		return offset, cannotRead(v.Name, s.fill(v, offset, 0, size, nil))
	}
	for _, u := range reads {
		_, _, n := u.access()
		if err := s.fill(v, offset, u.offset, n, reads); err != nil {
			return 0, cannotRead(v.Name, err)
		}
	}
	return offset, nil
}

// fill reads n bytes at an offset in v into its copy. An implicit pointer is
// followed if the only way to it is by the given loads.
func (s *scratch) fill(v value.Value, copyOffset int, offset, n int64, loads []use) error {
	part := make([]byte, n)
	err := readParts(v, part, offset, func(at int64, pointer value.Piece) (uint64, error) {
		target, slot := pointer.Target().Named(""), copyOffset+int(at)
		if addr, ok := target.Address(); ok {
			return addr + uint64(pointer.TargetOffset), nil
		}
		if slices.Contains(s.pointers, slot) {
			return binary.LittleEndian.Uint64(s.data[slot:]), nil
		}
		if loads == nil || n != arch.WordSize || len(s.copies) > types.MaxDepth {
			return 0, value.ErrImplicitPointer
		}
		to, err := s.add(target, pointer.TargetOffset, func(x *ir.Value) bool {
			return slices.ContainsFunc(loads, func(u use) bool { return u.instr == x && u.offset == at })
		})
		s.pointers = append(s.pointers, slot)
		return uint64(to) + uint64(pointer.TargetOffset), err
	})
	copy(s.data[copyOffset+int(offset):], part)
	return err
}

func checkAssignable(v value.Value) error {
	for _, p := range v.Pieces() {
		switch p.Kind {
		case value.Missing, value.ImplicitPointer:
			return value.ErrOptimizedOut
		case value.Computed:
			return errors.New("the compiler kept its value but gave it no storage")
		}
	}
	return nil
}

// relocate makes the pointers among the copies hold for a block at base.
func (s *scratch) relocate(base uint64) {
	for _, at := range s.pointers {
		binary.LittleEndian.PutUint64(s.data[at:], base+binary.LittleEndian.Uint64(s.data[at:]))
	}
}

// writeBack stores the runs of bytes in which after differs from the copies that went in.
func (s *scratch) writeBack(after []byte) error {
	for _, c := range s.copies {
		old, now := s.data[c.offset:][:c.size], after[c.offset:][:c.size]
		if bytes.Equal(old, now) {
			continue
		}
		for start := 0; start < c.size; start++ {
			end := start
			for end < c.size && old[end] != now[end] {
				end++
			}
			if end > start {
				if err := c.WriteAt(now[start:end], int64(start)); err != nil {
					return cannotAssign(c.Name, err)
				}
			}
			start = end
		}
	}
	return nil
}

// copyAt returns the copy that holds an offset in the block, or nil.
func (s *scratch) copyAt(offset uint64) *variableCopy {
	for i, c := range s.copies {
		if offset-uint64(c.offset) <= uint64(c.size) {
			return &s.copies[i]
		}
	}
	return nil
}
