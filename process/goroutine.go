package process

import (
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
)

// Go runs its code on small stacks, which it moves when they grow. So frames
// are told apart by their distance from the stack's top, and code of ours must
// not run on such a stack.

// spareStack is the size of the stack that a call gets in place of a goroutine's.
const spareStack = 1 << 20

func hasGoRuntime(m *program.Module) bool {
	return slices.ContainsFunc(m.Sections(), func(s program.Section) bool { return s.Name == ".gopclntab" })
}

func (p *Process) isGo(pc uint64) bool {
	return p.hasGo && p.program.ScopesAt(pc)[0].Language == types.LangGo
}

// stackTop returns the end of the stack of the goroutine that the thread runs at pc, or 0 if it runs none.
func (t *Thread) stackTop(pc uint64) uint64 {
	const topOffset = 8 // of g.stack.hi
	if !t.p.isGo(pc) {
		return 0
	}
	g, _ := t.word(map[*arch.CPU]arch.Reg{arch.X86_64: arch.R14, arch.AArch64: arch.X0 + 28, arch.RISCV64: 27}[t.p.cpu])
	top, _ := t.p.readWord(g + topOffset)
	return top
}

// level orders the activations of a thread, the outer ones higher, in a way that lasts from one stop to the next.
func (a *activation) level() uint64 { return a.cfa - a.stackTop }
