package tracer

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

var syscallInstruction = [2]byte{0x0f, 0x05}

// Allocate maps anonymous memory in the thread's process, at hint if that is free and not 0.
func (th *Thread) Allocate(hint, size uint64, perm target.Perm) (addr uint64, err error) {
	p := th.Process
	p.tracer.exec.do(func() {
		addr, err = th.syscall(unix.SYS_MMAP, hint, size, uint64(perm), unix.MAP_PRIVATE|unix.MAP_ANONYMOUS, ^uint64(0), 0)
	})
	if err == nil {
		if p.allocations[addr] = size; perm&target.Execute != 0 {
			p.compiled = append(p.compiled, target.Region{Start: addr, End: addr + size, Perm: perm})
		}
	}
	return addr, err
}

// Free unmaps what Allocate gave.
func (th *Thread) Free(addr uint64) (err error) {
	p := th.Process
	size, ok := p.allocations[addr]
	if !ok {
		return errors.New("not an allocation")
	}
	delete(p.allocations, addr)
	p.compiled = slices.DeleteFunc(p.compiled, func(r target.Region) bool { return r.Start == addr })
	p.tracer.exec.do(func() { _, err = th.syscall(unix.SYS_MUNMAP, addr, size) })
	return err
}

func (p *Process) allocated(addr uint64) bool {
	for start, size := range p.allocations {
		if addr-start < size {
			return true
		}
	}
	return false
}

// syscall makes the thread run one system call, from an instruction planted
// for that moment at the program's entry point.
func (th *Thread) syscall(number uint64, args ...uint64) (uint64, error) {
	p := th.Process
	confine, err := th.liftSeccomp()
	if err != nil {
		return 0, err
	}
	defer confine()
	site := target.ParseAuxv(p.Auxv())[target.AtEntry]
	var original [len(syscallInstruction)]byte
	if _, err := p.mem.ReadMemory(original[:], site); err != nil {
		return 0, err
	}
	if err := p.mem.WriteMemory(syscallInstruction[:], site); err != nil {
		return 0, err
	}
	defer p.mem.WriteMemory(original[:], site)

	r := th.general()
	saved, event, action := *r, th.event, th.action
	defer func() {
		th.regs, th.haveRegs, th.dirtyRegs = saved, true, true
		th.event, th.action, p.regions = event, action, nil
	}()
	r.Rip, r.Rax, r.Orig_rax = site, number, noSyscall
	for i, reg := range []*uint64{&r.Rdi, &r.Rsi, &r.Rdx, &r.R10, &r.R8, &r.R9}[:len(args)] {
		*reg = args[i]
	}
	th.dirtyRegs, th.event, th.action = true, Event{}, Action{Mode: Step}
	if !th.stepAlone(unix.PTRACE_SINGLESTEP, 0) || th.general().Rip != site+uint64(len(syscallInstruction)) {
		th.dropSynchronous()
		return 0, errors.New("the program could not make a system call")
	}
	result := th.general().Rax
	if errno := -int64(result); errno > 0 && errno < 4096 {
		return 0, unix.Errno(errno)
	}
	return result, nil
}
