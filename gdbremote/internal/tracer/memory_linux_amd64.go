package tracer

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// memoryFile is /proc/PID/mem, which ignores page permissions and needs no stop.
type memoryFile struct {
	mu sync.RWMutex
	fd int // 0 when closed
}

func (m *memoryFile) open(pid int) error {
	m.close()
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/mem", pid), unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("cannot open the memory of process %d: %w", pid, err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fd = fd
	return nil
}

func (m *memoryFile) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fd != 0 {
		unix.Close(m.fd)
	}
	m.fd = 0
}

func (m *memoryFile) transfer(call func(int, []byte, int64) (int, error), p []byte, addr uint64) int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.fd == 0 {
		return 0
	}
	n, _ := call(m.fd, p, int64(addr))
	return max(n, 0)
}

func (m *memoryFile) ReadMemory(p []byte, addr uint64) (int, error) {
	n := m.transfer(unix.Pread, p, addr)
	if n < len(p) {
		return n, &target.MemoryError{Addr: addr + uint64(n)}
	}
	return n, nil
}

func (m *memoryFile) WriteMemory(p []byte, addr uint64) error {
	if n := m.transfer(unix.Pwrite, p, addr); n < len(p) {
		return &target.MemoryError{Addr: addr + uint64(n), Write: true}
	}
	return nil
}

// Live returns the raw memory, traps and all, for use from any goroutine at any time.
func (p *Process) Live() target.Memory { return &p.mem }

const int3 = 0xcc

// A trap is a breakpoint instruction and the byte that it hides.
type trap struct {
	addr     uint64
	original byte
}

func (p *Process) findTrap(addr uint64) (int, bool) {
	return slices.BinarySearchFunc(p.traps, addr, func(t trap, addr uint64) int { return cmp.Compare(t.addr, addr) })
}

func (p *Process) hasTrap(addr uint64) bool {
	_, ok := p.findTrap(addr)
	return ok
}

func (p *Process) trapsIn(addr uint64, size int) []trap {
	first, _ := p.findTrap(addr)
	end := first
	for end < len(p.traps) && p.traps[end].addr-addr < uint64(size) {
		end++
	}
	return p.traps[first:end]
}

// InsertBreakpoint plants a trap, unless there is one.
func (p *Process) InsertBreakpoint(addr uint64) error {
	i, found := p.findTrap(addr)
	if found {
		return nil
	}
	var original [1]byte
	if _, err := p.mem.ReadMemory(original[:], addr); err != nil {
		return err
	}
	if err := p.mem.WriteMemory([]byte{int3}, addr); err != nil {
		return err
	}
	p.traps = slices.Insert(p.traps, i, trap{addr, original[0]})
	return nil
}

// RemoveBreakpoint removes a trap, if there is one.
func (p *Process) RemoveBreakpoint(addr uint64) {
	if i, found := p.findTrap(addr); found {
		p.replaceByte(addr, int3, p.traps[i].original)
		p.traps = slices.Delete(p.traps, i, i+1)
	}
}

// replaceByte checks before it writes, since something else may have been mapped at addr.
func (p *Process) replaceByte(addr uint64, old, new byte) {
	var b [1]byte
	if _, err := p.mem.ReadMemory(b[:], addr); err == nil && b[0] == old {
		p.mem.WriteMemory([]byte{new}, addr)
	}
}

// ReadMemory reads memory as it would be without traps.
func (p *Process) ReadMemory(b []byte, addr uint64) (int, error) {
	n, err := p.mem.ReadMemory(b, addr)
	for _, t := range p.trapsIn(addr, n) {
		if b[t.addr-addr] == int3 {
			b[t.addr-addr] = t.original
		}
	}
	return n, err
}

// WriteMemory writes memory, under any traps.
func (p *Process) WriteMemory(b []byte, addr uint64) error {
	if len(b) == 0 {
		return nil
	}
	traps := p.trapsIn(addr, len(b))
	if !p.allocated(addr) {
		// This call respects page permissions, so its success shows that the bytes are data.
		if len(traps) == 0 {
			n, _ := unix.ProcessVMWritev(p.PID, []unix.Iovec{{Base: &b[0], Len: uint64(len(b))}},
				[]unix.RemoteIovec{{Base: uintptr(addr), Len: len(b)}}, 0)
			if n == len(b) {
				return nil
			}
		}
		p.journalText(b, addr)
	}
	if len(traps) > 0 {
		b = slices.Clone(b)
		for i, t := range traps {
			traps[i].original, b[t.addr-addr] = b[t.addr-addr], int3
		}
	}
	return p.mem.WriteMemory(b, addr)
}

// ProcPath names a file in the process's /proc folder, by way of a live thread.
func (p *Process) ProcPath(name string) string {
	id := p.PID
	if threads := p.Threads(); len(threads) > 0 {
		id = threads[0].ID
	}
	return fmt.Sprintf("/proc/%d/%s", id, name)
}

// Regions lists the mappings. The caller must not change the result.
func (p *Process) Regions() []target.Region {
	if p.regions == nil {
		text, _ := os.ReadFile(p.ProcPath("maps"))
		p.regions = target.ParseMaps(string(text))
	}
	return p.regions
}

// Auxv returns the raw auxiliary vector.
func (p *Process) Auxv() []byte {
	if p.auxv == nil {
		p.auxv, _ = os.ReadFile(p.ProcPath("auxv"))
	}
	return p.auxv
}
