// Package cursor decodes the little-endian and LEB128 fields of ELF and DWARF.
//
// A read past the end gives zeros and sets a flag that stays set, so callers
// check once after a run of reads. A Cursor belongs to one goroutine.
package cursor

import (
	"bytes"
	"encoding/binary"
	"math"
	"unsafe"
)

// A Source is data that becomes available from the front, as a compressed section does.
type Source interface {
	// Prefix returns at least the first n bytes, or all there is.
	Prefix(n uint64) []byte
}

// A Cursor is a position in some bytes.
type Cursor struct {
	Data   []byte
	Pos    int
	Failed bool
	more   Source
}

// New returns a cursor at an offset in data.
func New(data []byte, offset uint64) Cursor {
	if offset > uint64(len(data)) {
		return Cursor{Failed: true}
	}
	return Cursor{Data: data, Pos: int(offset)}
}

// Over returns a cursor that asks src for data as it advances.
func Over(src Source, offset uint64) Cursor {
	c := New(src.Prefix(offset), offset)
	if !c.Failed {
		c.more = src
	}
	return c
}

// Fail marks the data as malformed, and ends it.
func (c *Cursor) Fail() { c.Failed, c.Pos, c.more = true, len(c.Data), nil }

// More reports whether a byte is left.
func (c *Cursor) More() bool { return c.Pos < len(c.Data) || c.grow(1) }

func (c *Cursor) grow(n uint64) bool {
	if c.more == nil || n > math.MaxInt64/2 {
		return false
	}
	c.Data = c.more.Prefix(uint64(c.Pos) + n)
	return n <= uint64(len(c.Data)-c.Pos)
}

// Bytes returns the next n bytes, in place, or nil if there are fewer.
func (c *Cursor) Bytes(n uint64) []byte {
	if n > uint64(len(c.Data)-c.Pos) && !c.grow(n) {
		c.Fail()
		return nil
	}
	start := c.Pos
	c.Pos += int(n)
	return c.Data[start:c.Pos:c.Pos]
}

// Block reads bytes behind their LEB128 length.
func (c *Cursor) Block() []byte { return c.Bytes(c.ULEB()) }

// Byte reads one byte.
func (c *Cursor) Byte() byte {
	if c.Pos < len(c.Data) {
		c.Pos++
		return c.Data[c.Pos-1]
	}
	return byte(c.Uint(1))
}

// Uint reads an unsigned integer of size bytes, and keeps its low 64 bits.
func (c *Cursor) Uint(size int) uint64 { return Uint(c.Bytes(uint64(size))) }

// Int reads a signed integer of 1 to 8 bytes.
func (c *Cursor) Int(size int) int64 { return SignExtend(c.Uint(size), size) }

// ULEB reads an unsigned LEB128 number.
func (c *Cursor) ULEB() uint64 {
	if c.Pos < len(c.Data) && c.Data[c.Pos] < 0x80 {
		c.Pos++
		return uint64(c.Data[c.Pos-1])
	}
	v, _ := c.leb()
	return v
}

// SLEB reads a signed LEB128 number.
func (c *Cursor) SLEB() int64 {
	v, bits := c.leb()
	if bits >= 64 {
		return int64(v)
	}
	return int64(v<<(64-bits)) >> (64 - bits)
}

func (c *Cursor) leb() (v uint64, bits uint) {
	for {
		b := c.Byte()
		v |= uint64(b&0x7f) << bits
		bits += 7
		if b < 0x80 {
			return v, bits
		}
	}
}

// CString reads a NUL-terminated string. The result shares the data's memory,
// so it must be cloned if it is to outlive the mapping.
func (c *Cursor) CString() string {
	for scanned := 0; ; {
		rest := c.Data[c.Pos:]
		if n := bytes.IndexByte(rest[scanned:], 0); n >= 0 {
			c.Pos += scanned + n + 1
			return unsafe.String(&rest[0], scanned+n)
		}
		scanned = len(rest)
		if !c.grow(uint64(scanned) + 1) {
			c.Fail()
			return ""
		}
	}
}

// Length reads DWARF's initial length, and returns it with the size of the offsets that it implies.
func (c *Cursor) Length() (length uint64, offsetSize int) {
	if length = c.Uint(4); length == 0xffffffff {
		return c.Uint(8), 8
	}
	return length, 4
}

// Uint returns the low 64 bits of a little-endian integer.
func Uint(b []byte) uint64 {
	switch {
	case len(b) == 4:
		return uint64(binary.LittleEndian.Uint32(b))
	case len(b) >= 8:
		return binary.LittleEndian.Uint64(b)
	}
	var v uint64
	for i, x := range b {
		v |= uint64(x) << (8 * i)
	}
	return v
}

// SignExtend widens the low size bytes of v.
func SignExtend(v uint64, size int) int64 {
	if size <= 0 || size >= 8 {
		return int64(v)
	}
	shift := 64 - 8*size
	return int64(v<<shift) >> shift
}
