package tracer

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// A textByte is a changed byte of a file's code.
type textByte struct {
	original, written byte
	source            source
}

// A source is a place in a file. It tells a byte from another that is later mapped at its address.
type source struct {
	path   string
	offset uint64
}

// sourceOf returns the zero source for anything but a file's code.
func (p *Process) sourceOf(addr uint64) source {
	r, ok := target.RegionAt(p.Regions(), addr)
	if !ok || r.Perm&target.Execute == 0 || r.Path == "" {
		return source{}
	}
	return source{strings.TrimSuffix(r.Path, target.Deleted), r.Offset + addr - r.Start}
}

// journalText records a write to code that was mapped from a file. Code in
// anonymous memory is left out: it must stay, since a thread may be running it.
func (p *Process) journalText(b []byte, addr uint64) {
	if p.sourceOf(addr) == (source{}) {
		return
	}
	old := make([]byte, len(b))
	n, _ := p.ReadMemory(old, addr)
	for i, original := range old[:n] {
		at := addr + uint64(i)
		source := p.sourceOf(at)
		if earlier, ok := p.text[at]; ok && earlier.written == original && earlier.source == source {
			original = earlier.original
		}
		if original == b[i] {
			delete(p.text, at)
		} else {
			p.text[at] = textByte{original, b[i], source}
		}
	}
}

// undoText puts back the code that was changed. It needs ptrace.
func (p *Process) undoText() {
	if len(p.text) == 0 {
		return
	}
	for _, th := range p.Threads() {
		p.leaveIslands(th.general())
		th.dirtyRegs = th.haveRegs
		for _, c := range th.checkpoints {
			p.leaveIslands(&c.regs)
		}
	}
	for addr, b := range p.text {
		if p.sourceOf(addr) != b.source {
			continue
		}
		if i, found := p.findTrap(addr); found {
			p.traps[i].original = b.original
		} else {
			p.replaceByte(addr, b.written, b.original)
		}
	}
	clear(p.text)
}

// leaveIslands moves a thread off any island, and so too the contexts that its signal handlers will return to.
func (p *Process) leaveIslands(r *unix.PtraceRegs) {
	r.Rip = p.beyondIsland(r.Rip)
	for _, f := range target.FindSignalFrames(&p.mem, p.Regions(), r.Rsp) {
		if pc := p.beyondIsland(f.PC); pc != f.PC {
			p.mem.WriteMemory(binary.LittleEndian.AppendUint64(nil, pc), f.PCAt)
		}
	}
}

// beyondIsland returns where the island at pc leads, or pc if there is none. An
// island is a jump that the client wrote for a short jump of its own to land on.
// It lies in padding or inside an instruction, where no thread may be left. Its
// other jumps each replace an instruction, which the thread had better run instead.
func (p *Process) beyondIsland(pc uint64) uint64 {
	const shortJump, shortSize, reach, longJump, longSize = 0xeb, 2, 128, 0xe9, 5
	var code [longSize]byte
	if !p.changed(pc, longSize) {
		return pc
	}
	if p.ReadMemory(code[:], pc); code[0] != longJump {
		return pc
	}
	for distance := -reach; distance < reach; distance++ {
		var jump [shortSize]byte
		if from := pc - uint64(distance+shortSize); p.changed(from, shortSize) {
			if p.ReadMemory(jump[:], from); jump == [...]byte{shortJump, byte(distance)} {
				return pc + longSize + uint64(int32(binary.LittleEndian.Uint32(code[1:])))
			}
		}
	}
	return pc
}

func (p *Process) changed(addr, size uint64) bool {
	for i := range size {
		if _, ok := p.text[addr+i]; ok {
			return true
		}
	}
	return false
}
