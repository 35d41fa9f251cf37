package process

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

const pageSize = 4096

// syscall has the program make a system call, with an instruction of its own:
// on some stubs there is nowhere to write one.
func (p *Process) syscall(ctx context.Context, number uint64, args ...uint64) (uint64, error) {
	t, abi := p.anyThread(), &p.cpu.Syscall
	if t == nil {
		return 0, errThreadGone
	}
	if p.syscallAt == 0 {
		if p.syscallAt = p.findSyscall(program.Range{}); p.syscallAt == 0 {
			return 0, errors.New("the program has no system call instruction to borrow")
		}
	}
	c := &call{Call: Call{Timeout: helperTimeout}, trap: p.syscallAt + uint64(len(abi.Instr))}
	result, err := t.invoke(ctx, c, func() error {
		err := errors.Join(t.setWord(p.cpu.PC, p.syscallAt), t.setWord(abi.Number, number))
		for i, arg := range args {
			err = errors.Join(err, t.setWord(abi.Args[i], arg))
		}
		return err
	})
	if errno := -int64(result); err == nil && errno > 0 && errno < pageSize {
		err = fmt.Errorf("system call %d failed with error %d", number, errno)
	}
	return result, err
}

// findSyscall looks first in the dynamic linker, whose pages are the least likely to need patching.
func (p *Process) findSyscall(avoid program.Range) uint64 {
	instr := p.cpu.Syscall.Instr
	for _, m := range append([]*program.Module{p.loader.interpreter}, p.program.Modules()...) {
		if m == nil {
			continue
		}
		for _, segment := range m.Segments() {
			if segment.Type != elf.PT_LOAD || segment.Flags&elf.PF_X == 0 {
				continue
			}
			text := make([]byte, min(segment.FileSize, 4<<20))
			n, _ := p.program.ReadMemory(text, segment.Address)
			for at := p.cpu.InstrAlign * 8; at+len(instr) < n; at += p.cpu.InstrAlign {
				// On x86 a "mov $number, %eax" before the bytes shows that they are a whole instruction.
				addr := segment.Address + uint64(at)
				if bytes.HasPrefix(text[at:], instr) && (p.cpu != arch.X86_64 || text[at-5] == 0xb8 && text[at-1] == 0) && !contains(avoid, addr) {
					return addr
				}
			}
		}
	}
	return 0
}

func (p *Process) mmap(ctx context.Context, near, size uint64, perm target.Perm) (uint64, error) {
	const privateAnonymous = 0x22
	if addr, err := p.target.Allocate(near, size, perm); !errors.Is(err, target.ErrUnsupported) {
		return addr, err
	}
	return p.syscall(ctx, p.cpu.Syscall.Mmap, near, size, uint64(perm), privateAnonymous, ^uint64(0), 0)
}

// munmap undoes an mmap.
func (p *Process) munmap(ctx context.Context, addr, size uint64) error {
	if p.target.Free(addr) == nil {
		return nil
	}
	_, err := p.syscall(ctx, p.cpu.Syscall.Munmap, addr, size)
	return err
}

// mprotect changes the pages that hold a range.
func (p *Process) mprotect(addr uint64, size int, perm target.Perm) error {
	start := addr &^ (pageSize - 1)
	_, err := p.syscall(context.Background(), p.cpu.Syscall.Mprotect, start, addr-start+uint64(size), uint64(perm))
	return err
}

// isEmulated reports whether the stub has only the program's own rights to its memory.
func (p *Process) isEmulated() bool {
	stub := p.target.Info().Stub
	return stub == "qemu-user" || stub == "valgrind"
}

// write stores to memory. An emulator refuses to change text, or a page of ours
// once code on it has run, until the program itself asks for the page.
func (p *Process) write(buf []byte, addr uint64) error {
	err := p.target.WriteMemory(buf, addr)
	if err == nil || !p.isEmulated() {
		return err
	}
	if p.heaps.code.holds(addr) {
		if p.mprotect(addr, len(buf), target.Read|target.Write|target.Execute) != nil {
			return err
		}
		return p.target.WriteMemory(buf, addr)
	}
	if p.program.ModuleAt(addr) == nil || !p.mayBeCode(addr) {
		return err
	}
	// The pages lose their right to run meanwhile, which is what makes valgrind drop its translations.
	pages := program.Range{Low: addr&^(pageSize-1) - arch.WordSize, High: alignUp(addr+uint64(len(buf)), pageSize)}
	if p.syscallAt == 0 || contains(pages, p.syscallAt) {
		p.syscallAt = p.findSyscall(pages)
	}
	if p.syscallAt == 0 || p.mprotect(addr, len(buf), target.Read|target.Write) != nil {
		return err
	}
	return errors.Join(p.target.WriteMemory(buf, addr), p.mprotect(addr, len(buf), target.Read|target.Execute))
}
