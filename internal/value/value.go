// Package value pairs a source type with the place where an object lives:
// memory, a register, several pieces, a copy held by the debugger, or nowhere.
//
// A Value is a small handle that reads nothing until asked, and never invents
// bytes: reading a part that is missing is an error, while the other parts
// stay readable. Values are as safe for concurrent use as their Memory is.
package value

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/types"
)

// Memory is all that a value needs from a target.
type Memory interface {
	// ReadMemory fills p, or reports how many bytes it got and why it stopped.
	ReadMemory(p []byte, addr uint64) (int, error)
	WriteMemory(p []byte, addr uint64) error
}

// ErrOptimizedOut is wrapped by the error for bytes that the compiler did not keep.
var ErrOptimizedOut = errors.New("optimized out")

// UnreadableError reports memory that could not be read.
type UnreadableError struct {
	Addr uint64
	Err  error
}

func (e *UnreadableError) Error() string { return fmt.Sprintf("cannot read memory at %#x", e.Addr) }
func (e *UnreadableError) Unwrap() error { return e.Err }

// MaxBytes is the size of the largest object that is read whole.
const MaxBytes = 256 << 20

// Value is a typed object. The zero Value has no type, and stands for no value.
type Value struct {
	Name string
	Type types.Type

	mem Memory
	// pieces is nil for an object that lies whole in memory, at addr.
	pieces []Piece
	addr   uint64
	// offset counts bits from addr, or from the start of pieces.
	offset  int64
	bitSize int64 // Not 0 for a bit-field.
	// copied says that the pieces were copied from memory at addr.
	copied bool
}

// InMemory returns the object of type t at addr.
func InMemory(mem Memory, t types.Type, addr uint64) Value {
	return Value{Type: t, mem: mem, addr: addr}
}

// FromBytes returns a value that the debugger holds in data; writes change
// data. Pointers inside it are followed through mem, which may be nil.
func FromBytes(mem Memory, t types.Type, data []byte) Value {
	return Value{Type: t, mem: mem, pieces: []Piece{{Kind: Held, Bits: int64(len(data)) * 8, Bytes: data}}}
}

// FromUint returns an integer or pointer of at most 8 bytes that the debugger holds.
func FromUint(mem Memory, t types.Type, n uint64) Value {
	return FromBytes(mem, t, binary.LittleEndian.AppendUint64(nil, n))
}

// FromPieces returns an object made of pieces, in order. Whatever they leave
// uncovered is optimized out.
func FromPieces(mem Memory, t types.Type, pieces ...Piece) Value {
	if size, ok := types.Sizeof(t); len(pieces) == 1 && pieces[0].Kind == Stored && pieces[0].Offset == 0 &&
		(!ok || pieces[0].Bits >= size*8) {
		return InMemory(mem, t, pieces[0].Addr)
	}
	if pieces == nil {
		pieces = []Piece{}
	}
	return Value{Type: t, mem: mem, pieces: pieces}
}

// Unavailable returns a value of which every read fails with err.
func Unavailable(t types.Type, err error) Value {
	return Value{Type: t, pieces: []Piece{{Kind: Missing, Bits: 1 << 62, Err: err}}}
}

// Named returns v under another name.
func (v Value) Named(name string) Value {
	v.Name = name
	return v
}

// As returns the same storage, seen as type t.
func (v Value) As(t types.Type) Value {
	v.Type = t
	return v
}

// Memory returns the memory that v's pointers lead into, or nil.
func (v Value) Memory() Memory { return v.mem }

// Address returns where v lies, if it lies whole in memory and is no bit-field.
func (v Value) Address() (uint64, bool) {
	if v.bitSize != 0 {
		return 0, false
	}
	if v.pieces == nil {
		return v.addr, true
	}
	if parts := v.Pieces(); len(parts) == 1 && parts[0].Kind == Stored && parts[0].Offset%8 == 0 {
		return parts[0].Addr + uint64(parts[0].Offset/8), true
	}
	return 0, false
}

// Home is Address, but also knows where a Snapshot was taken. Objects that
// point into themselves can only be understood with it.
func (v Value) Home() (uint64, bool) {
	if v.copied && v.bitSize == 0 {
		return v.addr + uint64(v.offset/8), true
	}
	return v.Address()
}

// BitSize returns the width of a bit-field, or 0.
func (v Value) BitSize() int64 { return v.bitSize }

// Size returns the size of v's type, or why it has none.
func (v Value) Size() (int64, error) {
	size, ok := types.Sizeof(v.Type)
	if !ok {
		return 0, fmt.Errorf("type '%s' is incomplete", v.Type)
	}
	return size, nil
}

// Bytes reads the whole object. A bit-field is widened to its type.
func (v Value) Bytes() ([]byte, error) {
	size, err := v.Size()
	if err != nil {
		return nil, err
	}
	if size > MaxBytes {
		return nil, fmt.Errorf("an object of %d bytes is too large to read whole (the limit is %d)", size, MaxBytes)
	}
	data := make([]byte, size)
	if v.bitSize == 0 {
		return data, v.ReadAt(data, 0)
	}
	width := min(v.bitSize, size*8)
	if err := v.readBits(data, v.offset, width); err != nil {
		return nil, err
	}
	if b := types.IntegerOf(v.Type); b != nil && b.Signed && width > 0 && bitAt(data, width-1) {
		for i := width; i < size*8; i++ {
			setBit(data, i, true)
		}
	}
	return data, nil
}

// ReadAt fills p from offset bytes into the object.
func (v Value) ReadAt(p []byte, offset int64) error {
	return v.readBits(p, v.offset+offset*8, int64(len(p))*8)
}

// Write replaces the object's bytes; a bit-field takes the low bits of data.
// Nothing is written unless every piece has a place in the program.
func (v Value) Write(data []byte) error {
	if v.bitSize != 0 {
		return v.writeBits(data, v.offset, min(v.bitSize, int64(len(data))*8))
	}
	return v.WriteAt(data, 0)
}

// WriteAt stores p at offset bytes into the object.
func (v Value) WriteAt(p []byte, offset int64) error {
	return v.writeBits(p, v.offset+offset*8, int64(len(p))*8)
}

// Uint reads an integer, enumeration or pointer. A signed one is sign-extended,
// and a wider one cut, to 64 bits.
func (v Value) Uint() (uint64, error) {
	integer := types.IntegerOf(v.Type)
	switch types.Underlying(v.Type).(type) {
	case *types.Pointer, *types.Reference, *types.MemberPointer:
	default:
		if integer == nil && !types.IdenticalUnqualified(v.Type, types.Nullptr) {
			return 0, fmt.Errorf("a value of type '%s' is not an integer or a pointer", v.Type)
		}
	}
	data, err := v.Bytes()
	if err != nil {
		return 0, err
	}
	var word [8]byte
	unused := 64 - 8*copy(word[:], data)
	n := binary.LittleEndian.Uint64(word[:])
	if integer != nil && integer.Signed {
		n = uint64(int64(n<<unused) >> unused)
	}
	return n, nil
}

// Int is Uint for callers that expect a signed result.
func (v Value) Int() (int64, error) {
	n, err := v.Uint()
	return int64(n), err
}

// Snapshot copies v into the debugger, so that it keeps its present contents.
// Parts that are missing stay missing. It fails if memory cannot be read.
func (v Value) Snapshot() (Value, error) {
	data, err := v.Bytes()
	if err == nil {
		frozen := FromBytes(v.mem, v.Type, data).Named(v.Name)
		frozen.addr, frozen.copied = v.Home()
		return frozen, nil
	}
	if size, ok := types.Sizeof(v.Type); v.pieces == nil || !ok || size > MaxBytes {
		return Value{}, err
	}
	frozen := Value{Name: v.Name, Type: v.Type, mem: v.mem, pieces: v.Pieces(), bitSize: v.bitSize}
	for i, piece := range frozen.pieces {
		if piece.Kind == Missing || piece.Kind == ImplicitPointer {
			continue
		}
		held := Piece{Kind: Held, Bits: piece.Bits, Bytes: make([]byte, (piece.Bits+7)/8)}
		if err := piece.read(v.mem, held.Bytes, 0); err != nil {
			held = Piece{Kind: Missing, Bits: piece.Bits, Err: err}
		}
		frozen.pieces[i] = held
	}
	return frozen, nil
}
