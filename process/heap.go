package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

const (
	// heapChunk is mapped at a time. Pages cost nothing until they are touched.
	heapChunk = 1 << 20
	// BlockAlign is the alignment of allocated blocks: a cache line, and the widest vector.
	BlockAlign = 64
	maxBlock   = 1 << 32
)

// errNoScratch means that the target has no operating system to give memory, and that no scratch range is set.
var errNoScratch = errors.New("there is no memory for compiled code: name some RAM with 'settings set target.jit-scratch ADDRESS SIZE'")

// heaps is the debugger's memory in the program. Code and data never share a
// page: emulators lock pages that have run, and real CPUs slow down on them.
type heaps struct {
	code, data heap
	scratch    program.Range // the scratch range that has been dealt out
}

// A heap hands out blocks of its mappings, first fit.
type heap struct {
	mapped []program.Range
	free   []program.Range // in address order, none touching another
	sizes  map[uint64]uint64
}

// CanRun says why no code can be run in the process, or returns nil.
func (p *Process) CanRun() error {
	if err := p.checkLive(); err != nil {
		return err
	}
	if p.isBareMetal() && p.settings.Scratch.High == 0 {
		return errNoScratch
	}
	return nil
}

func (p *Process) isBareMetal() bool { return p.loader.auxv == nil }

// AllocateCode returns a block of executable memory, to be filled with WriteMemory.
func (p *Process) AllocateCode(ctx context.Context, size uint64) (uint64, error) {
	return p.allocate(ctx, &p.heaps.code, size)
}

// AllocateData returns a block of writable memory, with whatever it last held.
func (p *Process) AllocateData(ctx context.Context, size uint64) (uint64, error) {
	return p.allocate(ctx, &p.heaps.data, size)
}

// Free gives back a block of either kind.
func (p *Process) Free(addr uint64) {
	p.heaps.code.release(addr)
	p.heaps.data.release(addr)
}

func (p *Process) allocate(ctx context.Context, h *heap, size uint64) (uint64, error) {
	if err := p.CanRun(); err != nil {
		return 0, err
	}
	if size > maxBlock {
		return 0, fmt.Errorf("cannot allocate %d bytes in the program: the limit is %d", size, uint64(maxBlock))
	}
	size = alignUp(max(size, 1), BlockAlign)
	if addr, ok := h.take(size); ok {
		return addr, nil
	}
	if err := p.grow(ctx, h, size); err != nil {
		return 0, fmt.Errorf("cannot allocate %d bytes in the program: %w", size, err)
	}
	if addr, ok := h.take(size); ok {
		return addr, nil
	}
	return 0, fmt.Errorf("the scratch range has no room for %d more bytes", size)
}

func (p *Process) grow(ctx context.Context, h *heap, size uint64) error {
	if scratch := p.settings.Scratch; p.isBareMetal() {
		if scratch != p.heaps.scratch {
			p.heaps.scratch = scratch
			low := alignUp(scratch.Low, BlockAlign)
			middle := max(low, (low+(scratch.High-scratch.Low)/2)&^(BlockAlign-1))
			p.heaps.code.add(program.Range{Low: low, High: middle})
			p.heaps.data.add(program.Range{Low: middle, High: max(middle, scratch.High)})
		}
		return nil
	}
	perm := target.Read | target.Write
	if h == &p.heaps.code {
		perm = p.codePerm()
	}
	size = alignUp(size, heapChunk)
	addr, err := p.mmap(ctx, 0, size, perm)
	if err == nil {
		h.add(program.Range{Low: addr, High: addr + size})
	}
	return err
}

// codePerm leaves code unwritable to the program, where the stub can write it even so.
func (p *Process) codePerm() target.Perm {
	if p.isEmulated() {
		return target.Read | target.Write | target.Execute
	}
	return target.Read | target.Execute
}

// trapMargin is the room to leave around a trap in code of ours. qemu runs a
// page that has a breakpoint one instruction at a time, which is some 50 times slower.
func (p *Process) trapMargin() int {
	if strings.HasPrefix(p.target.Info().Stub, "qemu") && (!p.isBareMetal() || p.settings.Scratch.High-p.settings.Scratch.Low >= 16*pageSize) {
		return pageSize
	}
	return 0
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

func (h *heaps) holds(addr uint64) bool { return h.code.holds(addr) || h.data.holds(addr) }

func (h *heap) holds(addr uint64) bool {
	return slices.ContainsFunc(h.mapped, func(r program.Range) bool { return contains(r, addr) })
}

func (h *heap) add(r program.Range) {
	h.mapped = append(h.mapped, r)
	h.insert(r)
}

func (h *heap) take(size uint64) (uint64, bool) {
	return h.takeIf(size, func(uint64) bool { return true })
}

// takeIf takes the first block whose address suits.
func (h *heap) takeIf(size uint64, suits func(addr uint64) bool) (uint64, bool) {
	i := slices.IndexFunc(h.free, func(r program.Range) bool { return r.High-r.Low >= size && suits(r.Low) })
	if i < 0 {
		return 0, false
	}
	addr := h.free[i].Low
	if h.free[i].Low += size; h.free[i].Low == h.free[i].High {
		h.free = slices.Delete(h.free, i, i+1)
	}
	if h.sizes == nil {
		h.sizes = map[uint64]uint64{}
	}
	h.sizes[addr] = size
	return addr, true
}

func (h *heap) release(addr uint64) {
	if size, ok := h.sizes[addr]; ok {
		delete(h.sizes, addr)
		h.insert(program.Range{Low: addr, High: addr + size})
	}
}

func (h *heap) insert(r program.Range) {
	i, _ := slices.BinarySearchFunc(h.free, r.Low, func(f program.Range, low uint64) int { return cmp.Compare(f.Low, low) })
	j := i
	if j < len(h.free) && h.free[j].Low == r.High {
		r.High = h.free[j].High
		j++
	}
	if i > 0 && h.free[i-1].High == r.Low {
		i--
		r.Low = h.free[i].Low
	}
	h.free = slices.Replace(h.free, i, j, r)
}
