package process

import (
	"bytes"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
)

// startFileFunctions run when a library is loaded or unloaded. They have neither call frame information nor a frame pointer.
var startFileFunctions = []string{"_init", "_fini", "frame_dummy", "register_tm_clones", "deregister_tm_clones", "__do_global_dtors_aux"}

// scanToReturn derives the rules at pc in one of those, on x86-64, from what
// the code does to the stack on its way to a return. Otherwise it gives nil.
func (p *Process) scanToReturn(pc uint64) *program.UnwindRow {
	const longest = 32 // instructions
	if p.cpu != arch.X86_64 {
		return nil
	}
	if sym, ok := p.program.SymbolAt(pc); !ok || !slices.Contains(startFileFunctions, sym.Name) {
		return nil
	}
	offset, pushed := int64(arch.WordSize), false
	row := entryRow(p.cpu)
	for range longest {
		inst, err := p.decode(pc)
		if err != nil {
			return nil
		}
		code := make([]byte, inst.Len)
		if _, err := p.ReadMemory(code, pc); err != nil {
			return nil
		}
		switch pc += uint64(inst.Len); {
		case inst.Flow == asm.Return, inst.Flow == asm.Jump && inst.Indirect:
			row.CFA.Offset = offset
			return row
		case inst.Flow == asm.Jump:
			pc = inst.Target
		case bytes.HasPrefix(code, []byte{0x48, 0x83, 0xc4}): // add $n, %rsp
			offset += int64(int8(code[3]))
		case bytes.HasPrefix(code, []byte{0x48, 0x83, 0xec}): // sub $n, %rsp
			offset -= int64(int8(code[3]))
		case code[0] == 0xc9: // leave: it is the program's own function of that name
			return nil
		case code[0] == 0x55: // push %rbp
			offset, pushed = offset-arch.WordSize, true
		case code[0] == 0x5d: // pop %rbp
			if offset += arch.WordSize; !pushed {
				row.Registers = append(row.Registers, savedAt(p.cpu.FP, -2*arch.WordSize))
			}
		}
	}
	return nil
}
