package value

import (
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/types"
)

// Register is a machine register as one frame sees it.
type Register interface {
	Name() string
	// Read returns all of the register's bytes, which the caller must not change.
	Read() ([]byte, error)
	// Write replaces all of them.
	Write(data []byte) error
}

// PieceKind says where a piece lives.
type PieceKind uint8

// The places of a piece.
const (
	Missing         PieceKind = iota // Nowhere; Err may say why.
	Stored                           // In memory, at Addr.
	InRegister                       // In Register.
	Computed                         // In Bytes, worked out by the debugger: it cannot be assigned.
	Held                             // In Bytes, which the debugger owns and may change.
	ImplicitPointer                  // A pointer that is gone, though Target can still be read.
)

// Piece is a run of an object's bits.
type Piece struct {
	Kind PieceKind
	Bits int64
	// Offset is the number of bits to skip at Addr, in Register or in Bytes.
	Offset   int64
	Addr     uint64
	Register Register
	Bytes    []byte
	// Target returns the object that an implicit pointer points into, at TargetOffset bytes.
	Target       func() Value
	TargetOffset int64
	Err          error
}

// ErrImplicitPointer is the error for reading the bits of an implicit pointer.
var ErrImplicitPointer = fmt.Errorf("the pointer was %w, though what it points to can be read", ErrOptimizedOut)

var errNoMemory = errors.New("there is no process")

// Pieces returns the pieces that cover exactly v.
func (v Value) Pieces() []Piece {
	width := v.bitSize
	if width == 0 {
		size, _ := types.Sizeof(v.Type)
		width = size * 8
	}
	return v.cover(v.offset, width)
}

// Err says why no part of v can be known, without reading it; or it returns nil.
func (v Value) Err() error {
	if v.pieces == nil {
		return nil
	}
	parts := v.Pieces()
	if len(parts) == 0 && len(v.pieces) == 1 {
		parts = v.pieces // An object of no known size.
	}
	for _, p := range parts {
		if p.Kind != Missing {
			return nil
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return parts[0].unreadable()
}

// cover cuts the run of width bits at start out of the pieces.
func (v Value) cover(start, width int64) []Piece {
	if v.pieces == nil {
		return []Piece{{Kind: Stored, Bits: width, Addr: v.addr + uint64(start>>3), Offset: start & 7}}
	}
	var parts []Piece
	for _, p := range v.pieces {
		if width == 0 || start < 0 {
			break
		}
		if start >= p.Bits {
			start -= p.Bits
			continue
		}
		p.Offset, p.Bits = p.Offset+start, min(p.Bits-start, width)
		parts = append(parts, p)
		start, width = 0, width-p.Bits
	}
	if width > 0 {
		parts = append(parts, Piece{Kind: Missing, Bits: width})
	}
	return parts
}

func (v Value) readBits(dst []byte, start, width int64) error {
	switch {
	case start%8 != 0 || width%8 != 0:
	case v.pieces == nil:
		return readMemory(v.mem, dst[:width/8], v.addr+uint64(start/8))
	case len(v.pieces) == 1 && v.pieces[0].Kind == Held && start >= 0 && start+width <= v.pieces[0].Bits:
		copyBits(dst, 0, v.pieces[0].Bytes, v.pieces[0].Offset+start, width)
		return nil
	}
	var at int64
	for _, p := range v.cover(start, width) {
		if err := p.read(v.mem, dst, at); err != nil {
			return err
		}
		at += p.Bits
	}
	return nil
}

func (v Value) writeBits(src []byte, start, width int64) error {
	parts := v.cover(start, width)
	for _, p := range parts {
		switch p.Kind {
		case Missing, ImplicitPointer:
			return p.unreadable()
		case Computed:
			return errors.New("the compiler kept its value but gave it no storage")
		}
	}
	var at int64
	for _, p := range parts {
		if err := p.write(v.mem, src, at); err != nil {
			return err
		}
		at += p.Bits
	}
	return nil
}

func (p Piece) unreadable() error {
	switch {
	case p.Kind == ImplicitPointer:
		return ErrImplicitPointer
	case p.Err != nil:
		return p.Err
	}
	return ErrOptimizedOut
}

// container returns the bytes that hold p, and the bit at which it starts in them.
func (p Piece) container(mem Memory) (data []byte, start int64, err error) {
	switch start = p.Offset; p.Kind {
	case Stored:
		start &= 7
		data = make([]byte, (start+p.Bits+7)/8)
		err = readMemory(mem, data, p.Addr+uint64(p.Offset>>3))
	case InRegister:
		data, err = p.Register.Read()
	case Computed, Held:
		data = p.Bytes
	default:
		err = p.unreadable()
	}
	if err == nil && start+p.Bits > int64(len(data))*8 {
		err = ErrOptimizedOut
	}
	return data, start, err
}

// read copies p to bit at of dst.
func (p Piece) read(mem Memory, dst []byte, at int64) error {
	data, start, err := p.container(mem)
	if err == nil {
		copyBits(dst, at, data, start, p.Bits)
	}
	return err
}

// write fills p from bit at of src.
func (p Piece) write(mem Memory, src []byte, at int64) error {
	addr := p.Addr + uint64(p.Offset>>3)
	if p.Kind == Stored && mem != nil && (p.Offset|p.Bits|at)%8 == 0 {
		return mem.WriteMemory(src[at/8:(at+p.Bits)/8], addr)
	}
	data, start, err := p.container(mem)
	if err != nil {
		return err
	}
	if p.Kind == InRegister {
		data = append([]byte(nil), data...)
	}
	copyBits(data, start, src, at, p.Bits)
	switch p.Kind {
	case Stored:
		return mem.WriteMemory(data, addr)
	case InRegister:
		return p.Register.Write(data)
	}
	return nil
}

func readMemory(mem Memory, p []byte, addr uint64) error {
	if len(p) == 0 {
		return nil
	}
	if mem == nil {
		return &UnreadableError{Addr: addr, Err: errNoMemory}
	}
	if n, err := mem.ReadMemory(p, addr); err != nil {
		return &UnreadableError{Addr: addr + uint64(n), Err: err}
	}
	return nil
}

func copyBits(dst []byte, to int64, src []byte, from, width int64) {
	if (to|from)%8 == 0 {
		whole := width &^ 7
		copy(dst[to/8:], src[from/8:(from+whole)/8])
		to, from, width = to+whole, from+whole, width-whole
	}
	for i := range width {
		setBit(dst, to+i, bitAt(src, from+i))
	}
}

func bitAt(data []byte, i int64) bool { return data[i/8]>>(i%8)&1 != 0 }

func setBit(data []byte, i int64, on bool) {
	data[i/8] &^= 1 << (i % 8)
	if on {
		data[i/8] |= 1 << (i % 8)
	}
}
