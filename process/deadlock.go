package process

import (
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/target"
)

// A Wait is a thread that is blocked on a pthread mutex.
type Wait struct {
	Thread *Thread
	Mutex  uint64 // its address
	Owner  *Thread
}

// Deadlocks finds the cycles of threads in which each waits for a mutex that the next one holds.
func (p *Process) Deadlocks() ([][]Wait, error) {
	threads, err := p.Threads()
	if err != nil {
		return nil, err
	}
	p.PrefetchStacks()
	waits := map[*Thread]Wait{}
	for _, t := range threads {
		if w, ok := t.waitsFor(); ok {
			waits[t] = w
		}
	}
	var cycles [][]Wait
	for _, t := range threads {
		var path []Wait
		for w, ok := waits[t]; ok; w, ok = waits[w.Owner] {
			delete(waits, w.Thread)
			path = append(path, w)
			if i := slices.IndexFunc(path, func(earlier Wait) bool { return earlier.Thread == w.Owner }); i >= 0 {
				cycles = append(cycles, path[i:])
			}
		}
	}
	return cycles, nil
}

// inFutex reports whether the thread may be in the system call by which threads wait for each other.
func (t *Thread) inFutex() bool {
	const restartTimed = -516 // ERESTART_RESTARTBLOCK
	p, abi := t.p, &t.p.cpu.Syscall
	pc, err := t.pc()
	if err != nil || !p.codeIs(pc, abi.Instr) && !p.codeIs(pc-uint64(len(abi.Instr)), abi.Instr) {
		return false
	}
	number, _ := t.word(abi.Number)
	if p.cpu != arch.X86_64 {
		return number == abi.Futex
	}
	// The result has replaced the number, and some stubs hide the original.
	if original, ok := t.namedWord("orig_rax"); ok {
		return original == abi.Futex
	}
	return int64(number) != restartTimed
}

// waitsFor recognizes a thread that is in a futex call on one of glibc's mutexes.
func (t *Thread) waitsFor() (Wait, bool) {
	const (
		commandMask                       = 0x7f
		wait, lockPI, waitBitset, lockPI2 = 0, 6, 9, 13
		contended                         = 2
		ownerOffset, threadMask           = 8, 0x3fffffff
	)
	p, abi := t.p, &t.p.cpu.Syscall
	if !t.inFutex() {
		return Wait{}, false
	}
	mutex, _ := t.word(abi.Args[0])
	command, _ := t.word(abi.Args[1])
	lock, _ := p.readUint(mutex, 4)
	owner, err := p.readUint(mutex+ownerOffset, 4)
	if err != nil || !slices.Contains([]uint64{wait, lockPI, waitBitset, lockPI2}, command&commandMask) {
		return Wait{}, false
	}
	// The lock word of a robust or priority-inheriting mutex is its owner's id.
	if lock != contended && lock&threadMask != owner {
		return Wait{}, false
	}
	holder := p.threads.byID[target.ThreadID(owner)]
	return Wait{Thread: t, Mutex: mutex, Owner: holder}, holder != nil
}
