package tracer

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/target"
)

// Trigger is what a debug register reacts to, in the encoding of DR7.
type Trigger uint8

// The triggers.
const (
	OnExecute Trigger = 0
	OnWrite   Trigger = 1
	OnAccess  Trigger = 3
)

// A slot is one of the four address registers, shared by equal requests.
type slot struct {
	addr    uint64
	size    int
	trigger Trigger
	users   int
}

// debugRegister returns the offset of DRn in struct user.
func debugRegister(n int) uintptr { return 848 + 8*uintptr(n) }

// Watch watches a range on every thread.
func (p *Process) Watch(addr uint64, size int, trigger Trigger) (err error) {
	errFull := errors.New("not enough free debug registers")
	if size <= 0 || size > 8*len(p.slots) {
		return errFull
	}
	old, slots := p.slots, p.slots
	for addr, size := range target.AlignedPieces(addr, size) {
		i := findSlot(&slots, addr, size, trigger)
		if i < 0 {
			if i = slices.Index(slots[:], slot{}); i < 0 {
				return errFull
			}
			slots[i] = slot{addr: addr, size: size, trigger: trigger}
		}
		slots[i].users++
	}
	p.setSlots(slots)
	if threads := p.Threads(); len(threads) > 0 { // Let the kernel object now, not at the resume.
		if p.tracer.exec.do(func() { err = threads[0].writeDebugRegisters() }); err != nil {
			p.setSlots(old)
		}
	}
	return err
}

// Unwatch undoes a Watch.
func (p *Process) Unwatch(addr uint64, size int, trigger Trigger) {
	slots := p.slots
	for addr, size := range target.AlignedPieces(addr, min(size, 8*len(slots))) {
		if i := findSlot(&slots, addr, size, trigger); i >= 0 {
			if slots[i].users--; slots[i].users == 0 {
				slots[i] = slot{}
			}
		}
	}
	p.setSlots(slots)
}

func findSlot(slots *[4]slot, addr uint64, size int, trigger Trigger) int {
	return slices.IndexFunc(slots[:], func(s slot) bool { return s.addr == addr && s.size == size && s.trigger == trigger })
}

func (p *Process) setSlots(slots [4]slot) {
	if p.slots != slots {
		p.slots = slots
		for _, th := range p.Threads() {
			th.slotsStale = true
		}
	}
}

func (th *Thread) writeDebugRegisters() error {
	th.slotsStale = false
	// The kernel checks each address against the length in force, so disable all first.
	err := ptrace(unix.PTRACE_POKEUSR, th.ID, debugRegister(7), 0)
	var control uintptr
	for i, s := range th.Process.slots {
		if s.users > 0 && err == nil {
			err = ptrace(unix.PTRACE_POKEUSR, th.ID, debugRegister(i), uintptr(s.addr))
			length := [...]uintptr{1: 0, 2: 1, 4: 3, 8: 2}[s.size]
			control |= 1<<(2*i) | (uintptr(s.trigger)|length<<2)<<(16+4*i)
		}
	}
	if err != nil || control == 0 {
		return err
	}
	return ptrace(unix.PTRACE_POKEUSR, th.ID, debugRegister(7), control)
}

// firedSlot returns the slot that caused the thread's debug exception, if any.
func (th *Thread) firedSlot() (slot, bool) {
	var status uint64
	if th.Process.slots != [4]slot{} {
		ptracePointer(unix.PTRACE_PEEKUSR, th.ID, debugRegister(6), unsafe.Pointer(&status))
	}
	for i, s := range th.Process.slots {
		if status&(1<<i) != 0 && s.users > 0 {
			return s, true
		}
	}
	return slot{}, false
}
