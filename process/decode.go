package process

import (
	"debug/elf"
	"strings"

	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
)

// decode decodes the program's own instruction at addr.
func (p *Process) decode(addr uint64) (asm.Inst, error) {
	var code [16]byte
	n, err := p.ReadMemory(code[:p.cpu.MaxInstrLen], addr)
	if n == 0 {
		return asm.Inst{}, err
	}
	return asm.Decode(p.cpu, code[:n], addr)
}

// followsCall reports whether a call instruction ends at addr.
func (p *Process) followsCall(addr uint64) bool {
	const longestCall = 7
	for n := p.cpu.InstrAlign; n <= longestCall; n += p.cpu.InstrAlign {
		if inst, err := p.decode(addr - uint64(n)); err == nil && inst.Flow == asm.Call && inst.Len == n {
			return true
		}
	}
	return false
}

func isText(s program.Section) bool { return s.Flags&elf.SHF_EXECINSTR != 0 }

// linkageTable returns the section of PLT stubs that holds pc.
func (p *Process) linkageTable(pc uint64) (program.Range, bool) {
	m := p.program.ModuleAt(pc)
	if m == nil {
		return program.Range{}, false
	}
	section, ok := m.SectionAt(pc)
	return section.Range, ok && (strings.HasPrefix(section.Name, ".plt") || section.Name == ".iplt")
}

func (p *Process) inLinkageTable(pc uint64) bool {
	_, ok := p.linkageTable(pc)
	return ok
}
