package target

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

type flatMemory []byte

func (m flatMemory) ReadMemory(p []byte, addr uint64) (int, error) {
	if n := copy(p, m[min(addr, uint64(len(m))):]); n < len(p) {
		return n, &MemoryError{Addr: addr + uint64(n)}
	}
	return len(p), nil
}

func (m flatMemory) WriteMemory([]byte, uint64) error { return ErrUnsupported }

func (m flatMemory) put(addr int, words ...uint64) {
	binary.Encode(m[addr:], binary.LittleEndian, words)
}

func TestWalkLinkMap(t *testing.T) {
	m, auxv := make(flatMemory, 1024), Auxv{AtPhdr: 64, AtPhnum: 2}
	m.put(64, 6, 0, 64, 0, 0, 0, 0, 2, 0, 200) // PT_PHDR, PT_DYNAMIC
	m.put(200, 21, 300)                        // DT_DEBUG
	m.put(300, 1, 400)                         // r_debug
	m.put(400, 0, 0, 200, 500)
	m.put(500, 0x7000, 600, 0x7100, 0)
	copy(m[600:], "libc.so")
	main, libs, err := WalkLinkMap(m, auxv)
	if want := []Library{{"libc.so", 0x7000, 0x7100, 500}}; main != 400 || !slices.Equal(libs, want) || err != nil {
		t.Errorf("got %d, %v, %v", main, libs, err)
	}
	m.put(524, 400)
	if _, _, err := WalkLinkMap(m, auxv); err == nil || !strings.Contains(err.Error(), "cycle") {
		t.Errorf("a cyclic list gives %v", err)
	}
}
