package process

import (
	"context"
	"errors"
	"strings"

	"github.com/dbg/dbg/internal/arch"

	"github.com/dbg/dbg/internal/program"
)

var errUncaught = errors.New("uncaught exception")

// A throw is a call of _Unwind_RaiseException.
type throw struct {
	exception uint64
	// It returns to pc, with this stack pointer.
	pc, sp uint64
}

// followThrow watches for a throw inside a call to come back with no handler
// found. That is the last moment before std::terminate.
func (t *Thread) followThrow(l *leg, pc uint64) error {
	p, c := t.p, l.call
	sp, err := t.word(p.cpu.SP)
	switch {
	case err != nil:
		return err
	case pc == c.throw.pc && sp == c.throw.sp:
		return errUncaught
	case p.exits.armed[pc] != exitRaise:
		return nil
	}
	top, err := t.innermost()
	if err != nil {
		return err
	}
	caller, _ := top.unwind()
	if caller == nil {
		return nil
	}
	exception, err := t.word(p.cpu.Args[0])
	c.throw = throw{exception, caller.pc, top.cfa}
	return errors.Join(err, l.holdPad(caller.pc))
}

// exceptionType names the type of a C++ exception, given its unwind header, or returns "".
func (p *Process) exceptionType(header uint64) string {
	const typeInfoSlot, nameSlot = 80, 8 // below the header in __cxa_exception; in std::type_info
	if class, err := p.readWord(header); err != nil || uint32(class) != 'C'<<24|'+'<<16|'+'<<8 {
		return ""
	}
	typeInfo, _ := p.readWord(header - typeInfoSlot)
	addr, _ := p.readWord(typeInfo + nameSlot)
	text := make([]byte, 512)
	n, _ := p.ReadMemory(text, addr)
	mangled, _, _ := strings.Cut(string(text[:n]), "\x00")
	_, name, _ := strings.Cut(program.Demangle("_ZTS"+strings.TrimPrefix(mangled, "*"), true), "typeinfo name for ")
	return name
}

// disposeOfException does for an uncaught exception what a catch (...) around
// the call would have: it runs the destructors on the way, which may release
// locks, and then destroys it. If a step fails, the exception merely leaks.
func (t *Thread) disposeOfException(ctx context.Context, c *call) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), helperTimeout)
	defer cancel()
	exception := c.throw.exception
	if t.forceUnwind(ctx, c) != nil {
		return
	}
	for _, name := range []string{"__cxa_begin_catch", "__cxa_end_catch"} {
		sym, ok := t.p.program.Symbol(name)
		if !ok {
			return
		}
		if _, err := t.Call(ctx, Call{Function: sym.Address, Args: []uint64{exception}}); err != nil {
			return
		}
	}
}

// forceUnwind has the thrower call _Unwind_ForcedUnwind, and plays the part of
// the function that it consults at each frame, until the frames run out.
func (t *Thread) forceUnwind(ctx context.Context, c *call) error {
	const endOfStack = 16 // _UA_END_OF_STACK, in the second argument
	p, cpu := t.p, t.p.cpu
	sym, ok := p.program.Symbol("_Unwind_ForcedUnwind")
	if !ok {
		return nil
	}
	consulted := c.trap + arch.WordSize
	if err := t.enterFunction(sym.Address, c.throw.sp, c.throw.pc, c.throw.exception, consulted, 0); err != nil {
		return err
	}
	for {
		l := &leg{thread: t, goals: []uint64{consulted, c.throw.pc}, alone: true, call: new(call)}
		if err := p.run(ctx, l); err != nil {
			return err
		}
		top, err := t.innermost()
		actions, _ := t.word(cpu.Args[1])
		if err != nil || top.pc != consulted || actions&endOfStack != 0 {
			return err
		}
		if err := t.returnAtOnce(0); err != nil {
			return err
		}
	}
}

// returnAtOnce returns a result from a function that has only just been entered.
func (t *Thread) returnAtOnce(result uint64) error {
	cpu := t.p.cpu
	pc, err := t.pc()
	if err != nil {
		return err
	}
	a := &activation{thread: t, pc: pc, live: true, exact: true, row: entryRow(cpu)}
	sp, err := t.word(cpu.SP)
	if err != nil {
		return err
	}
	a.cfa = sp + uint64(a.row.CFA.Offset)
	back, err := t.savedWord(a.restoreInto(new(activation)))
	return errors.Join(err, t.setWord(cpu.Result, result), t.setWord(cpu.SP, a.cfa), t.setWord(cpu.PC, back))
}
