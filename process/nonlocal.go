package process

import (
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
)

// An exitKind is a way to leave a frame without returning from it.
type exitKind uint8

const (
	// exitLanding is the unwinder being told of a landing pad, its second argument.
	exitLanding exitKind = iota + 1
	exitLongjmp
	// exitRaise is the start of a throw, which returns only if nothing will catch it.
	exitRaise
)

var exitFunctions = []struct {
	name string
	kind exitKind
}{
	{"_Unwind_SetIP", exitLanding},
	{"longjmp", exitLongjmp},
	{"_longjmp", exitLongjmp},
	{"siglongjmp", exitLongjmp},
	{"__longjmp_chk", exitLongjmp},
	{"_Unwind_RaiseException", exitRaise},
}

// exitTable holds the traps on those functions. They stay in place from one
// step or call to the next, which saves two packets each, and go when the
// program runs freely, as it may throw often.
type exitTable struct {
	armed      map[uint64]exitKind
	generation uint64
}

func (p *Process) armExits() {
	if p.exits.armed != nil && p.exits.generation == p.program.Generation() {
		return
	}
	p.disarmExits()
	p.exits = exitTable{armed: map[uint64]exitKind{}, generation: p.program.Generation()}
	for _, m := range p.program.Modules() {
		for _, f := range exitFunctions {
			sym, ok := m.Symbol(f.name)
			// Without the trap a step merely runs on, as it does in code with no symbols.
			if ok && sym.Kind == program.SymbolCode && p.exits.armed[sym.Address] == 0 && p.hold(sym.Address) == nil {
				p.exits.armed[sym.Address] = f.kind
			}
		}
	}
}

func (p *Process) disarmExits() {
	for addr := range p.exits.armed {
		_ = p.release(addr) // a trap that is left behind is stepped over
	}
	p.exits.armed = nil
}

// followExit tracks an exception or a longjmp in the leg's thread, and reports
// whether it has landed where the leg ends.
func (l *leg) followExit(pc uint64) (bool, error) {
	t, p := l.thread, l.thread.p
	if l.jumping != 0 {
		// The jump buffer is encrypted, so the way to learn where it leads is to go there.
		sp, err := t.word(p.cpu.SP)
		if err != nil || !p.hasJumped(pc, sp, l.jumping) {
			return false, err
		}
		l.jumping = 0
		return l.leave(), nil
	}
	if slices.Contains(l.pads, pc) {
		return l.leave(), nil
	}
	switch p.exits.armed[pc] {
	case exitLongjmp:
		sp, err := t.word(p.cpu.SP)
		l.jumping = sp
		return false, err
	case exitLanding:
		pad, err := t.word(p.cpu.Args[1])
		if err != nil {
			return false, err
		}
		return false, l.holdPad(pad)
	}
	return false, nil
}

// holdPad keeps a trap where an exception may end up, for the rest of the leg.
func (l *leg) holdPad(addr uint64) error {
	if slices.Contains(l.pads, addr) {
		return nil
	}
	err := l.thread.p.hold(addr)
	if err == nil {
		l.pads = append(l.pads, addr)
	}
	return err
}

// hasJumped reports whether a thread that entered longjmp with the stack
// pointer entrySP has come out of it: it is just behind a call, and not in one
// that longjmp itself made.
func (p *Process) hasJumped(pc, sp, entrySP uint64) bool {
	const ownFrames = 4096 // a stack further below than this is another stack
	if sp < entrySP && entrySP-sp < ownFrames || sp == entrySP && p.cpu == arch.X86_64 {
		return false
	}
	return p.followsCall(pc)
}
