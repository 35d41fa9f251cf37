package process

import (
	"debug/elf"
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
)

const errnoSize = 4

var errNoTLSYet = errors.New("the thread has no thread-local storage yet")

// TLSAddress returns the address of an offset in the thread's block for a module.
func (t *Thread) TLSAddress(m *program.Module, offset uint64) (uint64, error) {
	p := t.p
	tp, ok := t.namedWord(p.cpu.ThreadPointer)
	if ok && tp == 0 {
		return 0, errNoTLSYet
	}
	if ok {
		if block, static := p.staticTLS(m); static {
			return tp + uint64(block) + offset, nil
		}
		if id, known := p.linkMapField(m, "l_tls_modid"); known {
			block, err := p.dynamicTLS(tp, id)
			if err != nil {
				return 0, fmt.Errorf("cannot find the thread-local storage of %s: %w", m.Name, err)
			}
			return block + offset, nil
		}
	}
	addr, err := p.target.TLSAddress(t.ID, p.linkMap(m), offset)
	if err != nil {
		return 0, fmt.Errorf("cannot find the thread-local storage of %s: %w", m.Name, err)
	}
	return addr, nil
}

// Errno returns the address of the thread's errno.
func (t *Thread) Errno() (uint64, error) {
	sym, ok := t.p.errnoSymbol()
	if !ok {
		return 0, errors.New("the C library's errno cannot be found")
	}
	return t.TLSAddress(sym.Module, sym.Address)
}

func (p *Process) errnoSymbol() (program.Symbol, bool) {
	for _, name := range []string{"errno", "__libc_errno"} {
		if sym, ok := p.program.Symbol(name); ok && sym.Kind == program.SymbolTLS {
			return sym, true
		}
	}
	return program.Symbol{}, false
}

// HasStaticTLS reports whether a module's block is at the same offset from the thread pointer in every thread.
func (p *Process) HasStaticTLS(m *program.Module) bool {
	_, static := p.staticTLS(m)
	return static
}

// staticTLS returns the offset of a module's block from the thread pointer, if it is the same in every thread.
func (p *Process) staticTLS(m *program.Module) (int64, bool) {
	if m == p.program.Main() {
		segment, ok := m.Segment(elf.PT_TLS)
		return p.cpu.ExecutableTLS(segment.Address-m.Bias(), segment.MemSize, segment.Align), ok
	}
	word, ok := p.linkMapField(m, "l_tls_offset")
	offset := int64(word)
	if p.cpu == arch.X86_64 {
		return -offset, ok && offset > 0
	}
	return offset, ok && offset > 0
}

func (p *Process) linkMap(m *program.Module) uint64 {
	for _, lib := range p.loader.libraries {
		if lib.module == m {
			return lib.LinkMap
		}
	}
	return 0
}

func (p *Process) linkMapField(m *program.Module, field string) (uint64, bool) {
	base := p.linkMap(m)
	offset, ok := p.glibcOffset("link_map_" + field)
	if base == 0 || !ok {
		return 0, false
	}
	word, err := p.readWord(base + offset)
	return word, err == nil
}

// glibcOffset returns the offset of a private field, which glibc publishes for
// debuggers as three 32-bit words: its size, its count and its offset.
func (p *Process) glibcOffset(field string) (uint64, bool) {
	sym, ok := p.program.Symbol("_thread_db_" + field)
	if !ok {
		return 0, false
	}
	var descriptor [12]byte
	_, err := p.program.ReadMemory(descriptor[:], sym.Address)
	return wordOf(descriptor[8:]), err == nil
}

// dynamicTLS finds a block in the thread's dynamic thread vector. Its entries
// are two words: the first holds a generation, and the one before it the length.
func (p *Process) dynamicTLS(tp, id uint64) (uint64, error) {
	const entry = 2 * arch.WordSize
	vector, err := p.readWord(tp + uint64(p.cpu.DTVSlot()))
	if err != nil {
		return 0, err
	}
	length, _ := p.readWord(vector - entry)
	generation, err := p.readWord(vector)
	if err != nil {
		return 0, err
	}
	// In a vector from before the module was loaded, the entry may be an unloaded module's.
	if id != 0 && id <= length && generation >= p.tlsGeneration(id) {
		block, err := p.readWord(vector + id*entry)
		if err != nil || block != 0 && block != ^uint64(0) {
			return block, err
		}
	}
	return 0, errors.New("this thread has not used it yet")
}

// tlsGeneration returns the generation in which a module's id was given out, or 0.
func (p *Process) tlsGeneration(id uint64) uint64 {
	const header, entry, longest = 2 * arch.WordSize, 2 * arch.WordSize, 1 << 12
	global, ok := p.program.Symbol("_rtld_global")
	offset, known := p.glibcOffset("rtld_global__dl_tls_dtv_slotinfo_list")
	if !ok || !known {
		return 0
	}
	// A chain of arrays, each behind its length and a link to the next.
	list, err := p.readWord(global.Address + offset)
	for n := 0; err == nil && list != 0 && n < longest; n++ {
		length, _ := p.readWord(list)
		if id < length {
			generation, _ := p.readWord(list + header + id*entry)
			return generation
		}
		id -= length
		list, err = p.readWord(list + arch.WordSize)
	}
	return 0
}
