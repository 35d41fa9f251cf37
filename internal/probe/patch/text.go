// Package patch plans and builds the jumps that lead from a program's code
// into probes, on x86-64 and AArch64. It reads code and writes none.
//
// A plan never covers a place that control can enter other than by running
// through the plan's first byte. A Text belongs to one goroutine at a time.
package patch

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
)

// Memory reads a program's code as it was before any patch.
type Memory interface {
	ReadMemory(p []byte, addr uint64) (int, error)
}

// A Text is what has been learnt of a program's code. It is good until a module
// is unloaded, or the code is changed by anything but patches.
type Text struct {
	cpu     *arch.CPU
	program *program.Program
	memory  Memory

	bodies  map[uint64]*body
	modules map[*program.Module]addressSet
}

// NewText returns a Text that has read nothing yet.
func NewText(cpu *arch.CPU, prog *program.Program, memory Memory) *Text {
	return &Text{cpu: cpu, program: prog, memory: memory,
		bodies: map[uint64]*body{}, modules: map[*program.Module]addressSet{}}
}

// An instruction is one of the program's, with its bytes.
type instruction struct {
	asm.Inst
	addr uint64
	code []byte
}

func (in instruction) end() uint64 { return in.addr + uint64(in.Len) }

// endsFlow reports whether control never goes on to the next instruction.
func (in instruction) endsFlow() bool {
	return in.Flow == asm.Jump || in.Flow == asm.Return || in.Flow == asm.Trap
}

func (in instruction) isPadding() bool {
	return in.Nop && in.code[0] != 0xf3 || in.code[0] == 0xcc // but not endbr64
}

// A body is one contiguous part of a function, with the padding after it.
type body struct {
	program.Range
	instructions []instruction
	// entries holds every address that control may be sent to, and perhaps more.
	entries map[uint64]bool
}

func (t *Text) extent(addr uint64) (program.Range, bool) {
	if r, ok := t.program.UnwindExtent(addr); ok {
		return r, true
	}
	sym, ok := t.program.SymbolAt(addr)
	r := program.Range{Low: sym.Address, High: sym.Address + sym.Size}
	return r, ok && contains(r, addr)
}

func contains(r program.Range, addr uint64) bool { return r.Low <= addr && addr < r.High }

// bodyAt decodes the code around addr.
func (t *Text) bodyAt(addr uint64) (*body, error) {
	const largest, mostPadding = 16 << 20, 64
	r, ok := t.extent(addr)
	if !ok || r.High-r.Low > largest {
		return nil, errors.New("the bounds of its function are unknown")
	}
	if b := t.bodies[r.Low]; b != nil {
		return b, nil
	}
	code := make([]byte, r.High-r.Low+mostPadding)
	n, _ := t.memory.ReadMemory(code, r.Low)
	b := &body{Range: program.Range{Low: r.Low, High: r.Low}}
	for code = code[:n]; ; {
		inst, err := asm.Decode(t.cpu, code, b.High)
		in := instruction{inst, b.High, code[:inst.Len]}
		if b.High >= r.High {
			if _, taken := t.extent(b.High); taken || err != nil || !in.isPadding() {
				break
			}
		} else if err != nil {
			return nil, fmt.Errorf("its function has an unknown instruction at %#x", b.High)
		}
		b.instructions, b.High, code = append(b.instructions, in), in.end(), code[inst.Len:]
	}
	t.bodies[r.Low] = b
	return b, nil
}

// index returns the position of the instruction that starts at addr.
func (b *body) index(addr uint64) (int, bool) {
	return slices.BinarySearchFunc(b.instructions, addr, func(in instruction, addr uint64) int { return cmp.Compare(in.addr, addr) })
}

// findEntries fills in b.entries. It errs on the side of too many.
func (t *Text) findEntries(b *body) error {
	if b.entries != nil {
		return nil
	}
	m := t.program.ModuleAt(b.Low)
	if m == nil || m.Synthetic {
		return errors.New("its code is in no file")
	}
	// A function's cold part shares jump tables and landing pads with the rest.
	parts := []*body{b}
	if f := t.program.FunctionAt(b.Low); f != nil {
		for _, r := range f.Ranges() {
			part, err := t.bodyAt(r.Low)
			if err != nil {
				return err
			}
			if !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	entries := map[uint64]bool{b.Low: true}
	for _, part := range parts {
		pads, err := t.program.LandingPads(part.Low)
		if err != nil {
			return err
		}
		for _, pad := range pads {
			entries[pad] = true
		}
	}
	t.addOwnTargets(entries, parts, m)
	t.addShortBranches(entries, b.Low-shortReach-2, b.Low)
	t.addShortBranches(entries, b.High, b.High+shortReach)
	named := t.namedAddresses(m)
	for _, in := range b.instructions {
		if named.has(in.addr) {
			entries[in.addr] = true
		}
	}
	b.entries = entries
	return nil
}

// addOwnTargets adds where a function branches and returns to, the labels whose
// addresses it takes, and the cases of its tables of offsets.
func (t *Text) addOwnTargets(entries map[uint64]bool, parts []*body, m *program.Module) {
	inside := func(addr uint64) bool {
		return slices.ContainsFunc(parts, func(b *body) bool { return contains(b.Range, addr) })
	}
	var labels, tables []uint64
	dispatches := false
	for _, part := range parts {
		for _, in := range part.instructions {
			if in.Flow == asm.Call {
				entries[in.end()] = true
			}
			if in.Target != 0 {
				entries[in.Target] = true
			}
			dispatches = dispatches || in.Flow == asm.Jump && in.Indirect
			var refs []uint64
			if in.HasRef {
				refs = append(refs, in.Ref)
			}
			for i := 1; !m.Relocatable && i+4 <= in.Len; i++ {
				refs = append(refs, uint64(binary.LittleEndian.Uint32(in.code[i:]))) // any operand may be an address
			}
			for _, ref := range refs {
				if inside(ref) {
					entries[ref], labels = true, append(labels, ref)
				} else if contains(m.Extent(), ref) {
					tables = append(tables, ref)
				}
			}
		}
	}
	if !dispatches {
		return
	}
	slices.Sort(tables)
	slices.Sort(labels)
	labels = slices.Compact(labels)
	// A switch counts from its table, and a table of label differences from a label.
	for _, table := range slices.Compact(tables) {
		for _, base := range append(labels[:len(labels):len(labels)], table) {
			var offset [4]byte
			for at := table; ; at += 4 {
				_, err := t.program.ReadMemory(offset[:], at)
				target := base + uint64(int32(binary.LittleEndian.Uint32(offset[:])))
				if err != nil || !inside(target) || at-table > 1<<18 {
					break
				}
				entries[target] = true
			}
		}
	}
}

// addShortBranches adds the target of whatever looks like a short branch in a
// neighbour's code. Assembly functions jump into one another.
func (t *Text) addShortBranches(entries map[uint64]bool, low, high uint64) {
	code := make([]byte, high-low)
	n, _ := t.program.ReadMemory(code, low)
	for i := 0; i+1 < n; i++ {
		if code[i] == 0xeb || code[i]&0xf0 == 0x70 {
			entries[low+uint64(i+2+int(int8(code[i+1])))] = true
		}
	}
}

// An addressSet is a set of the addresses in a range.
type addressSet struct {
	program.Range
	bits []byte
}

func (s addressSet) add(addr uint64) {
	if contains(s.Range, addr) {
		s.bits[(addr-s.Low)/8] |= 1 << ((addr - s.Low) % 8)
	}
}

func (s addressSet) has(addr uint64) bool {
	return contains(s.Range, addr) && s.bits[(addr-s.Low)/8]>>((addr-s.Low)%8)&1 != 0
}

// namedAddresses returns the code addresses that anything in a module may name:
// the target of whatever looks like a long branch or a lea, and any word of
// data. That covers tables of pointers, relocations and exported symbols.
func (t *Text) namedAddresses(m *program.Module) addressSet {
	if set, ok := t.modules[m]; ok {
		return set
	}
	set := addressSet{Range: program.Range{Low: m.Extent().High}}
	for _, s := range m.Segments() {
		if s.Type == elf.PT_LOAD && s.Flags&elf.PF_X != 0 {
			set.Low, set.High = min(set.Low, s.Address), max(set.High, s.Address+s.FileSize)
		}
	}
	set.bits = make([]byte, (max(set.High, set.Low)-set.Low)/8+1)
	for _, s := range m.Segments() {
		if s.Type != elf.PT_LOAD {
			continue
		}
		data := make([]byte, s.FileSize)
		n, _ := t.program.ReadMemory(data, s.Address)
		for i := int(-s.Address % 8); i+8 <= n; i += 8 {
			word := binary.LittleEndian.Uint64(data[i:])
			set.add(word)
			set.add(word + m.Bias())
		}
		for i := 1; s.Flags&elf.PF_X != 0 && i+5 <= n; i++ {
			if op, before := data[i], data[i-1]; op&^1 == 0xe8 || before == 0x0f && op&0xf0 == 0x80 || before == 0x8d && op&0xc7 == 5 {
				set.add(s.Address + uint64(i+5+int(int32(binary.LittleEndian.Uint32(data[i+1:])))))
			}
		}
	}
	t.modules[m] = set
	return set
}
