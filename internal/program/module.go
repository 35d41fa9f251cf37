package program

import (
	"debug/elf"
	"math"
	"path/filepath"
	"slices"

	"github.com/dbg/dbg/dwarf"
	"github.com/dbg/dbg/internal/debuginfo"
)

// A Module is an executable, a shared library, the vdso or compiled code.
type Module struct {
	Path        string
	Name        string // the last element of Path
	Machine     elf.Machine
	BuildID     []byte
	Interpreter string // PT_INTERP; empty in a static program
	Relocatable bool   // ET_DYN
	Synthetic   bool

	program *Program
	bias    uint64
	extent  Range // before the bias

	file      *dwarf.File // nil if Synthetic
	image     []byte      // if the file was copied from memory
	segments  []elf.ProgHeader
	sections  []elf.SectionHeader
	functions map[*dwarf.Function]*Function
	variables map[*dwarf.Variable]*Variable

	compiled *compiled // if Synthetic
}

// A Range is the addresses from Low up to, but without, High.
type Range struct{ Low, High uint64 }

func (r Range) contains(addr uint64) bool { return r.Low <= addr && addr < r.High }

func (r Range) union(s Range) Range { return Range{min(r.Low, s.Low), max(r.High, s.High)} }

// noRange is what a union starts from.
var noRange = Range{Low: math.MaxUint64}

// A Segment is a program header.
type Segment struct {
	Type                             elf.ProgType
	Flags                            elf.ProgFlag
	Address, Physical                uint64
	Offset, FileSize, MemSize, Align uint64
}

// A Section is an allocated ELF section.
type Section struct {
	Name string
	Range
	Flags elf.SectionFlag
}

func (p *Program) newModule(path string, f *dwarf.File) *Module {
	m := &Module{
		Path: path, Name: filepath.Base(path), Machine: f.Header().Machine, BuildID: f.BuildID(),
		Interpreter: f.Interpreter(), Relocatable: f.Header().Type == elf.ET_DYN,
		program: p, extent: noRange, file: f, segments: f.Segments(), sections: f.Sections(),
		functions: map[*dwarf.Function]*Function{}, variables: map[*dwarf.Variable]*Variable{},
	}
	for _, s := range m.segments {
		if s.Type == elf.PT_LOAD {
			m.extent = m.extent.union(Range{s.Vaddr, s.Vaddr + s.Memsz})
		}
	}
	if m.extent == noRange {
		m.extent = Range{}
	}
	// .tbss takes no addresses of its own.
	m.sections = slices.DeleteFunc(m.sections, func(s elf.SectionHeader) bool {
		return s.Flags&elf.SHF_ALLOC == 0 || s.Flags&elf.SHF_TLS != 0 && s.Type == elf.SHT_NOBITS
	})
	p.opened[f] = m
	return m
}

func (m *Module) linked(addr uint64) debuginfo.Addr { return debuginfo.Addr(addr - m.bias) }

func (m *Module) loaded(addr debuginfo.Addr) uint64 { return uint64(addr) + m.bias }

func (m *Module) loadedRange(r debuginfo.Range) Range {
	return Range{m.loaded(r.Low), m.loaded(r.High)}
}

func (m *Module) loadedRanges(ranges []debuginfo.Range) (list []Range) {
	for _, r := range ranges {
		list = append(list, m.loadedRange(r))
	}
	return list
}

func (m *Module) covers(addr uint64) bool {
	addr -= m.bias
	switch {
	case !m.extent.contains(addr):
		return false
	case m.Synthetic:
		return m.compiled.covers(addr)
	}
	return slices.ContainsFunc(m.segments, func(s elf.ProgHeader) bool { return s.Type == elf.PT_LOAD && addr-s.Vaddr < s.Memsz })
}

// Bias is what is added to the file's addresses.
func (m *Module) Bias() uint64 { return m.bias }

// Entry is the address of the entry point. With auxv: bias = AT_ENTRY - (Entry - Bias).
func (m *Module) Entry() uint64 {
	if m.Synthetic {
		return 0
	}
	return m.file.Header().Entry + m.bias
}

// Extent spans the module's loaded segments.
func (m *Module) Extent() Range { return Range{m.extent.Low + m.bias, m.extent.High + m.bias} }

func (m *Module) segment(s elf.ProgHeader) Segment {
	return Segment{s.Type, s.Flags, s.Vaddr + m.bias, s.Paddr + m.bias, s.Off, s.Filesz, s.Memsz, s.Align}
}

// Segments lists the program headers.
func (m *Module) Segments() (list []Segment) {
	for _, s := range m.segments {
		list = append(list, m.segment(s))
	}
	return list
}

// Segment returns the first program header of a type, such as PT_DYNAMIC or PT_TLS.
func (m *Module) Segment(t elf.ProgType) (Segment, bool) {
	for _, s := range m.segments {
		if s.Type == t {
			return m.segment(s), true
		}
	}
	return Segment{}, false
}

func (m *Module) section(s *elf.SectionHeader) Section {
	return Section{s.Name, Range{s.Addr + m.bias, s.Addr + s.Size + m.bias}, s.Flags}
}

// Sections lists the allocated sections.
func (m *Module) Sections() (list []Section) {
	for i := range m.sections {
		list = append(list, m.section(&m.sections[i]))
	}
	return list
}

// SectionAt returns the section that holds addr.
func (m *Module) SectionAt(addr uint64) (Section, bool) {
	for i := range m.sections {
		if s := m.section(&m.sections[i]); s.contains(addr) {
			return s, true
		}
	}
	return Section{}, false
}

// Changed reports whether the file on disk is no longer the one that was read.
func (m *Module) Changed() bool { return !m.Synthetic && m.file.Changed() }

// DebugPath names the file that holds the module's DWARF; it is empty if there is none.
func (m *Module) DebugPath() string {
	if m.Synthetic {
		return ""
	}
	return m.file.DebugPath()
}
