package ir

import (
	"bytes"
	"fmt"
	"slices"
)

// Memory is all that the interpreter needs from a target.
type Memory interface {
	// ReadMemory fills p, or reports how many bytes it got and why it stopped.
	ReadMemory(p []byte, addr uint64) (int, error)
	// WriteMemory stores all of p.
	WriteMemory(p []byte, addr uint64) error
}

// Private memory lies at addresses that no supported CPU can map.
const (
	stackBase   = 0xdb90_0000_0000_0000
	heapBase    = 0xdb91_0000_0000_0000
	funcBase    = 0xdb92_0000_0000_0000
	funcSpacing = 16

	maxPrivate = 256 << 20 // for the stack, and for the heap
	chunkSize  = 64 << 10  // the most that a block operation moves at once
)

// IsPrivate reports whether addr is in an interpreter's own memory, and so means nothing to the target.
func IsPrivate(addr uint64) bool { return addr>>52 == stackBase>>52 }

// grow adds size zeroed bytes to a region, and returns their offset.
func grow(region *[]byte, size uint64, align int) (uint64, bool) {
	n := uint64(max(align, 1))
	start := (uint64(len(*region)) + n - 1) / n * n
	if size > maxPrivate || start+size > maxPrivate {
		return 0, false
	}
	old, end := len(*region), int(start+size)
	if end > cap(*region) {
		*region = slices.Grow(*region, max(end-old, 64))
	}
	*region = (*region)[:end]
	clear((*region)[old:])
	return start, true
}

func (in *Interp) push(size uint64, align int) (uint64, error) {
	offset, ok := grow(&in.stack, size, align)
	if !ok {
		return 0, ErrStack
	}
	return stackBase + offset, nil
}

// Alloc returns the address of zeroed private memory that lasts as long as the Interp.
func (in *Interp) Alloc(size int64, align int) (uint64, error) {
	offset, ok := grow(&in.heap, uint64(size), align)
	if !ok {
		return 0, fmt.Errorf("an object of %d bytes is beyond the interpreter's %d MiB", size, maxPrivate>>20)
	}
	return heapBase + offset, nil
}

// Size returns how many bytes of private memory the Interp holds.
func (in *Interp) Size() int64 { return int64(cap(in.stack) + cap(in.heap)) }

// Finish lets go of the code that was run. What remains is private memory, in front of target.
func (in *Interp) Finish(target Memory) { *in = Interp{Memory: target, stack: in.stack, heap: in.heap} }

// Address returns where sym is, placing a definition in private memory on first use.
func (in *Interp) Address(sym *Symbol) (uint64, error) {
	switch {
	case sym.Addr != 0:
		return sym.Addr, nil
	case !sym.interpreted() && in.Resolve != nil:
		return in.Resolve(sym)
	case !sym.interpreted():
		return 0, fmt.Errorf("%s has no address", sym.Name)
	case sym.Func != nil:
		return in.funcAddress(sym.Func), nil
	}
	if addr, ok := in.addrs[sym]; ok {
		return addr, nil
	}
	addr, err := in.Alloc(sym.Data.Size, sym.Data.Align)
	if err != nil {
		return 0, err
	}
	if in.addrs == nil {
		in.addrs = make(map[*Symbol]uint64)
	}
	in.addrs[sym] = addr
	copy(in.heap[addr-heapBase:], sym.Data.Bytes)
	for _, r := range sym.Data.Relocs {
		to, err := in.Address(r.Sym)
		if err == nil {
			err = in.store(Ptr, addr+uint64(r.Offset), Bits{Lo: to + uint64(r.Addend)})
		}
		if err != nil {
			return 0, err
		}
	}
	return addr, nil
}

// private returns the private bytes from addr to the end of their region.
func (in *Interp) private(addr uint64) []byte {
	if offset := addr - stackBase; offset < uint64(len(in.stack)) {
		return in.stack[offset:]
	}
	if offset := addr - heapBase; offset < uint64(len(in.heap)) {
		return in.heap[offset:]
	}
	return nil
}

func accessError(verb string, addr uint64) error {
	if IsPrivate(addr) {
		return fmt.Errorf("cannot %s outside the expression's own variables", verb)
	}
	return fmt.Errorf("cannot %s memory at %#x: there is no target", verb, addr)
}

// ReadMemory reads private or target memory. The slots of the last Call stay readable until the next.
func (in *Interp) ReadMemory(p []byte, addr uint64) (int, error) {
	if !IsPrivate(addr) && in.Memory != nil {
		return in.Memory.ReadMemory(p, addr)
	}
	n := copy(p, in.private(addr))
	if n < len(p) {
		return n, accessError("read", addr)
	}
	return n, nil
}

// WriteMemory writes private or target memory.
func (in *Interp) WriteMemory(p []byte, addr uint64) error {
	if !IsPrivate(addr) && in.Memory != nil {
		return in.Memory.WriteMemory(p, addr)
	}
	to := in.private(addr)
	if len(to) < len(p) {
		return accessError("write", addr)
	}
	copy(to, p)
	return nil
}

func (in *Interp) load(t Type, addr uint64) (Bits, error) {
	p := in.buf[:t.Size()]
	_, err := in.ReadMemory(p, addr)
	return LoadBits(p), err
}

func (in *Interp) store(t Type, addr uint64, x Bits) error {
	p := in.buf[:t.Size()]
	x.Store(p)
	return in.WriteMemory(p, addr)
}

// move copies in chunks, in the direction that is safe if the ranges overlap.
func (in *Interp) move(to, from, size uint64) error {
	buf := in.buf[:]
	if size > uint64(len(buf)) {
		buf = make([]byte, min(size, chunkSize))
	}
	backward := to-from < size
	for done := uint64(0); done < size; {
		p, offset := buf[:min(size-done, uint64(len(buf)))], done
		if done += uint64(len(p)); backward {
			offset = size - done
		}
		if _, err := in.ReadMemory(p, from+offset); err != nil {
			return err
		}
		if err := in.writeChunk(p, to+offset); err != nil {
			return err
		}
	}
	return nil
}

func (in *Interp) fill(to uint64, b byte, size uint64) error {
	buf := bytes.Repeat([]byte{b}, int(min(size, chunkSize)))
	for done := uint64(0); done < size; done += chunkSize {
		if err := in.writeChunk(buf[:min(size-done, chunkSize)], to+done); err != nil {
			return err
		}
	}
	return nil
}

// writeChunk lets a long block operation be cancelled.
func (in *Interp) writeChunk(p []byte, addr uint64) error {
	if err := in.WriteMemory(p, addr); err != nil || len(p) < chunkSize {
		return err
	}
	return in.poll()
}
