package process

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

// A Register is a register, or a named part of one, as one frame sees it.
type Register struct {
	// Size is in bytes.
	Size  int
	Class arch.Class
	Group target.Group

	name string
	act  *activation
	// number is the DWARF number of the whole register, if it has one.
	number arch.Reg
	// indices are the target's registers that make it up, low bytes first.
	indices []int
	offset  int
}

// Registers lists the whole registers that the target has.
func (f *Frame) Registers() []*Register {
	var all []*Register
	for _, desc := range f.Thread.p.target.Registers().All {
		name := desc.Name
		if desc.Group == target.Vector && strings.Contains(name, "mm") {
			name = strings.TrimSuffix(name, "h") // ymm0h is shown as all of ymm0
		}
		if r, err := f.Register(name); err == nil {
			all = append(all, r)
		}
	}
	return all
}

// Register finds a register by any of its names, such as rax, eax, ymm1, pc or arg1.
func (f *Frame) Register(name string) (*Register, error) {
	p := f.Thread.p
	set := p.target.Registers()
	r := &Register{name: name, act: f.act, number: arch.NoReg, indices: vectorHalves(set, name)}
	desc := p.cpu.Register(name)
	if desc != nil {
		whole := desc
		if desc.Parent != nil {
			whole = desc.Parent
		}
		name, r.name, r.number, r.offset = whole.Name, desc.Name, whole.DWARF, desc.Offset
	}
	if r.indices == nil {
		index, ok := set.Index(name)
		if !ok {
			return nil, fmt.Errorf("there is no register named '%s'", r.name)
		}
		r.indices = []int{index}
	}
	for _, index := range r.indices {
		r.Size += set.All[index].Size
	}
	r.Group = set.All[r.indices[0]].Group
	switch {
	case desc != nil:
		r.Size, r.Class = min(r.Size, desc.Size), desc.Class
	case r.Size > arch.WordSize:
		r.Class = arch.Vector
	}
	return r, nil
}

// vectorHalves returns the parts in which targets keep an x86 ymm or zmm register, or nil.
func vectorHalves(set *target.RegisterSet, name string) []int {
	if len(name) < 4 || name[:3] != "ymm" && name[:3] != "zmm" {
		return nil
	}
	n := name[3:]
	if _, err := strconv.Atoi(n); err != nil {
		return nil
	}
	names := []string{"xmm" + n, "ymm" + n + "h"}
	if name[0] == 'z' {
		names = append(names, "zmm"+n+"h")
	}
	var indices []int
	for _, part := range names {
		index, ok := set.Index(part)
		if !ok {
			return nil
		}
		indices = append(indices, index)
	}
	return indices
}

// Name returns the register's usual name.
func (r *Register) Name() string { return r.name }

// Read returns the register's bytes. In an outer frame, a register that no
// callee saved gives an error that wraps value.ErrOptimizedOut.
func (r *Register) Read() ([]byte, error) {
	data, err := r.readWhole()
	if err != nil {
		return nil, translate(err)
	}
	// A callee may have saved only the low half of a vector register.
	return data[r.offset:min(r.offset+r.Size, len(data))], nil
}

// unwound reports whether a register's value depends on the frame.
func (r *Register) unwound() bool {
	return r.number != arch.NoReg && (r.Group != target.System || r.number == r.act.thread.p.cpu.PC)
}

func (r *Register) readWhole() ([]byte, error) {
	if r.unwound() {
		return r.act.Register(int(r.number))
	}
	if !r.act.live && r.Group != target.System {
		return nil, program.ErrUnavailable
	}
	var data []byte
	for _, index := range r.indices {
		part, err := r.act.thread.readIndex(index)
		if err != nil {
			return nil, err
		}
		data = append(data, part...)
	}
	return data, nil
}

// Write replaces the register's bytes, or the low ones if data is short. In an
// outer frame it changes the copy that a callee saved.
func (r *Register) Write(data []byte) error {
	t := r.act.thread
	if err := t.checkLive(); err != nil {
		return err
	}
	whole, err := r.readWhole()
	if err != nil {
		return translate(err)
	}
	copy(whole[r.offset:], data[:min(len(data), r.Size)])
	if r.unwound() {
		return r.act.setRegister(r.number, whole)
	}
	for _, index := range r.indices {
		size := t.p.target.Registers().All[index].Size
		if err := t.writeIndex(index, whole[:size]); err != nil {
			return err
		}
		whole = whole[size:]
	}
	return nil
}

func (p *Process) mapRegisters() {
	set := p.target.Registers()
	p.registers = nil
	for _, r := range p.cpu.Registers() {
		index, ok := set.Index(r.Name)
		if !ok || r.DWARF == arch.NoReg {
			continue
		}
		for int(r.DWARF) >= len(p.registers) {
			p.registers = append(p.registers, -1)
		}
		p.registers[r.DWARF] = index
	}
}

func (p *Process) registerIndex(n arch.Reg) (int, error) {
	if n < 0 || int(n) >= len(p.registers) || p.registers[n] < 0 {
		return 0, fmt.Errorf("the target has no register with DWARF number %d", n)
	}
	return p.registers[n], nil
}

// readIndex returns bytes that are valid until the next write or resume.
func (t *Thread) readIndex(index int) ([]byte, error) {
	if t.p.ended {
		return nil, errEnded
	}
	return t.p.target.ReadRegister(t.ID, index)
}

func (t *Thread) writeIndex(index int, data []byte) error {
	t.p.epoch++
	return t.p.target.WriteRegister(t.ID, index, data)
}

func (t *Thread) readRegister(n arch.Reg) ([]byte, error) {
	index, err := t.p.registerIndex(n)
	if err != nil {
		return nil, err
	}
	data, err := t.readIndex(index)
	return slices.Clone(data), err
}

func (t *Thread) writeRegister(n arch.Reg, data []byte) error {
	index, err := t.p.registerIndex(n)
	if err != nil {
		return err
	}
	return t.writeIndex(index, data[:min(len(data), t.p.target.Registers().All[index].Size)])
}

type registerWrite struct {
	reg  arch.Reg
	data []byte
}

// writeRegisters makes writes with no read between them. They then reach dbg's stub
// together, so that the debugger's death cannot leave a thread half moved.
func (t *Thread) writeRegisters(writes []registerWrite) error {
	for _, w := range writes {
		if err := t.writeRegister(w.reg, w.data); err != nil {
			return err
		}
	}
	return nil
}

func (t *Thread) word(n arch.Reg) (uint64, error) {
	index, err := t.p.registerIndex(n)
	if err != nil {
		return 0, err
	}
	data, err := t.readIndex(index)
	return wordOf(data), err
}

func (t *Thread) setWord(n arch.Reg, v uint64) error { return t.writeRegister(n, bytesOf(v)) }

// namedWord reads a register that may have no DWARF number, or be absent.
func (t *Thread) namedWord(name string) (uint64, bool) {
	index, ok := t.p.target.Registers().Index(name)
	if !ok {
		return 0, false
	}
	data, err := t.readIndex(index)
	return wordOf(data), err == nil
}

// setNamedWord writes a register if the target has it.
func (t *Thread) setNamedWord(name string, v uint64) error {
	set := t.p.target.Registers()
	index, ok := set.Index(name)
	if !ok {
		return nil
	}
	return t.writeIndex(index, bytesOf(v)[:min(arch.WordSize, set.All[index].Size)])
}

// pc returns the address of the instruction that the thread runs next.
func (t *Thread) pc() (uint64, error) { return t.word(t.p.cpu.PC) }

// wordOf returns the low 8 bytes of a little-endian number.
func wordOf(data []byte) uint64 {
	var word [arch.WordSize]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

func bytesOf(v uint64) []byte { return binary.LittleEndian.AppendUint64(nil, v) }

func (p *Process) readWord(addr uint64) (uint64, error) { return p.readUint(addr, arch.WordSize) }

func (p *Process) readUint(addr uint64, size int) (uint64, error) {
	var word [arch.WordSize]byte
	_, err := p.ReadMemory(word[:size], addr)
	return binary.LittleEndian.Uint64(word[:]), err
}
