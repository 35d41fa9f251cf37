package process

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
)

const (
	// maxFrames ends a stack that damage has made endless. A stack of 32 MiB holds no more real ones.
	maxFrames = 1 << 21
	// maxStackSwitches bounds the callers that do not lie above their callees, as after
	// a signal on an alternate stack. Only through those can a stack be cyclic.
	maxStackSwitches = 1000
)

var errEndlessStack = fmt.Errorf("the stack has more than %d frames", maxFrames)

// A stackSwitch is such a caller, with those that are further in.
type stackSwitch struct {
	pc, cfa uint64
	inner   *stackSwitch
}

// An activation is the machine's frame of one call; inlined calls have none.
// It is what DWARF expressions are evaluated against.
type activation struct {
	thread *Thread
	pc     uint64
	// live marks the innermost activation, whose registers are the thread's.
	live bool
	// exact says that pc is the next instruction rather than a return address.
	exact bool
	// saved locates the registers that callees changed. If intact is set, the
	// other callee-saved ones are still in the thread.
	saved  []savedRegister
	intact bool
	// calls counts the thread's calls from the debugger that began outside this activation.
	calls int
	// depth counts the activations inside this one.
	depth    int
	switches *stackSwitch

	// vanished marks a function that left by a tail call, and outward is the next of its chain, if any.
	vanished bool
	outward  *activation

	// detour is set in a probe's trampoline, which is no frame of the program's.
	detour *detour

	row     *program.UnwindRow
	guessed bool // row comes from no call frame information
	cfa     uint64
	cfaErr  error
	// stackTop is set on a goroutine's stack.
	stackTop uint64

	caller    *activation
	unwound   bool
	unwindErr error
}

// A savedRegister says where an outer frame's register is now.
type savedRegister struct {
	reg   int16
	where whereabouts
	word  uint64
}

type whereabouts uint8

const (
	lost     whereabouts = iota
	inMemory             // at the address word
	inThread             // in the thread's register numbered word
	computed             // it is word, and has no storage
)

// innermost returns the activation that the thread is running.
func (t *Thread) innermost() (*activation, error) {
	s := t.currentStack()
	if s.top == nil {
		pc, err := t.pc()
		if err != nil {
			return nil, err
		}
		s.top = &activation{thread: t, pc: pc, live: true, exact: true, calls: len(t.calls), stackTop: t.stackTop(pc)}
		s.top.findCFA()
	}
	return s.top, nil
}

// PC is the address for lookups. A return address may lie beyond the call's block, or its function.
func (a *activation) PC() uint64 {
	if a.exact {
		return a.pc
	}
	return a.pc - 1
}

func (a *activation) CFA() (uint64, error) { return a.cfa, a.cfaErr }

func (a *activation) ReadMemory(buf []byte, addr uint64) (int, error) {
	return a.thread.p.ReadMemory(buf, addr)
}

func (a *activation) TLSAddress(m *program.Module, offset uint64) (uint64, error) {
	return a.thread.TLSAddress(m, offset)
}

func (a *activation) Caller() program.Frame {
	if caller, _ := a.unwind(); caller != nil && !caller.exact {
		return caller
	}
	return nil
}

func (a *activation) locate(n arch.Reg) savedRegister {
	for _, s := range a.saved {
		if arch.Reg(s.reg) == n {
			return s
		}
	}
	cpu := a.thread.p.cpu
	switch {
	case a.live, a.intact && cpu.IsCalleeSaved(n), cpu.ByDWARF(n) == cpu.Register(cpu.ThreadPointer):
		return savedRegister{int16(n), inThread, uint64(n)}
	case n == cpu.PC:
		return savedRegister{int16(n), computed, a.pc}
	}
	return savedRegister{reg: int16(n)}
}

func (a *activation) Register(number int) ([]byte, error) {
	n := arch.Reg(number)
	if p := a.thread.p; !a.exact && p.cpu.IsCalleeSaved(n) && p.isGo(a.pc) { // Go's calls preserve no register.
		return nil, program.ErrUnavailable
	}
	if s := a.locate(n); s.where == inThread {
		return a.thread.readRegister(arch.Reg(s.word))
	}
	word, err := a.word(n)
	if err != nil {
		return nil, err
	}
	return bytesOf(word), nil
}

func (a *activation) word(n arch.Reg) (uint64, error) { return a.thread.savedWord(a.locate(n)) }

func (t *Thread) savedWord(s savedRegister) (uint64, error) {
	switch s.where {
	case inMemory:
		return t.p.readWord(s.word)
	case inThread:
		return t.word(arch.Reg(s.word))
	case computed:
		return s.word, nil
	}
	return 0, program.ErrUnavailable
}

func (a *activation) setRegister(n arch.Reg, data []byte) error {
	t := a.thread
	switch s := a.locate(n); {
	case a.live && n == t.p.cpu.PC:
		return t.Jump(wordOf(data))
	case s.where == inThread:
		return t.writeRegister(arch.Reg(s.word), data)
	case s.where == inMemory:
		return t.p.WriteMemory(data[:min(len(data), arch.WordSize)], s.word)
	}
	return errors.New("in this frame the register has no storage to write to")
}

// setPC changes where an activation goes on, and nothing else.
func (a *activation) setPC(pc uint64) error {
	if a.live {
		return a.thread.setWord(a.thread.p.cpu.PC, pc)
	}
	return a.setRegister(a.thread.p.cpu.PC, bytesOf(pc))
}

// isReturnTrap reports whether a is no frame of the program's, but the place that a call from the debugger returns to.
func (a *activation) isReturnTrap() bool {
	return a.calls > 0 && a.pc == a.thread.calls[a.calls-1].trap
}

// isBareExpression reports whether a runs the code of a call, which has unwind rules only once the
// thread stays in it. Following frame pointers from there would pass the call's start unnoticed.
func (a *activation) isBareExpression() bool {
	p := a.thread.p
	return a.guessed && a.calls > 0 && p.heaps.code.holds(a.pc) && p.detourOver(a.pc) == nil
}

func (a *activation) findCFA() {
	a.findRow()
	if rule := a.row.CFA; rule.Kind == program.RuleRegister {
		a.cfa, a.cfaErr = a.word(arch.Reg(rule.Register))
		a.cfa += uint64(rule.Offset)
	} else {
		a.cfa, a.cfaErr = rule.Eval(a, 0)
	}
}

// unwind returns the caller, which is nil at the end of the stack. The error
// tells why the stack ends early.
func (a *activation) unwind() (*activation, error) {
	if !a.unwound {
		a.unwound = true
		a.caller, a.unwindErr = a.findCaller()
	}
	return a.caller, a.unwindErr
}

func (a *activation) findCaller() (*activation, error) {
	t, p := a.thread, a.thread.p
	if a.isReturnTrap() || a.isBareExpression() {
		return t.calls[a.calls-1].origin(t, a.calls-1), nil
	}
	if a.detour != nil {
		return a.originOf()
	}
	if a.cfaErr != nil {
		return nil, fmt.Errorf("cannot find the frame of %#x: %w", a.pc, a.cfaErr)
	}
	if a.depth >= maxFrames {
		return nil, errEndlessStack
	}
	caller := &activation{thread: t, exact: a.row.Signal, calls: a.calls, depth: a.depth + 1, switches: a.switches}
	returnAddress := a.restoreInto(caller)
	if returnAddress.where == lost {
		return nil, nil
	}
	pc, err := t.savedWord(returnAddress)
	if err != nil {
		return nil, fmt.Errorf("cannot find the caller of %#x: %w", a.pc, err)
	}
	if caller.pc = pc; a.row.Signed {
		caller.pc = arch.StripAuthentication(pc)
	}
	if d := p.detourOver(pc); d != nil && caller.exact && pc == d.plan.Island {
		caller.pc = d.plan.Site // A signal came between the two jumps.
	}
	if caller.isReturnTrap() {
		return caller.findCaller()
	}
	if !caller.exact && (pc == 0 || a.guessed && !p.mayBeCode(caller.pc)) {
		return nil, nil
	}
	if caller.findCFA(); p.isGo(caller.pc) {
		caller.stackTop = cmp.Or(a.stackTop, t.stackTop(caller.pc))
	}
	// Only the innermost function, or one that a signal interrupted, can still have its return address in a register.
	circles := returnAddress.where != inMemory && !a.exact && caller.pc == a.pc
	if circles || caller.cfaErr == nil && caller.detour == nil && caller.cfa <= a.cfa && !caller.switchStacks(a) {
		return nil, fmt.Errorf("the frame of %#x leads back to itself: the stack is damaged", a.pc)
	}
	return caller, nil
}

// switchStacks notes that a does not lie above its callee. It reports false if the stack has been here before.
func (a *activation) switchStacks(callee *activation) bool {
	count := 0
	for s := a.switches; s != nil; s = s.inner {
		if count++; count == maxStackSwitches || s.pc == a.pc && s.cfa == a.cfa {
			return false
		}
	}
	a.switches = &stackSwitch{a.pc, a.cfa, a.switches}
	// Where a call pushes nothing, a function with no frame shares its caller's CFA.
	return a.pc != callee.pc || a.cfa == callee.cfa && callee.exact
}

// restoreInto applies a's rules to find the caller's registers, and returns its return address.
func (a *activation) restoreInto(caller *activation) savedRegister {
	cpu := a.thread.p.cpu
	column := arch.Reg(a.row.ReturnAddress)
	returnAddress := savedRegister{}
	if column != cpu.PC {
		returnAddress = a.locate(column)
	}
	saved := make([]savedRegister, 0, len(a.saved)+2)
	for _, rule := range a.row.Registers {
		n := arch.Reg(rule.Number)
		if rule.Kind == program.RuleSame && !cpu.IsCalleeSaved(n) {
			continue
		}
		s := a.apply(rule)
		if n == column {
			returnAddress = s
		}
		if n != column || a.row.Signal {
			saved = append(saved, s)
		}
	}
	ruled := func(n arch.Reg) bool {
		return slices.ContainsFunc(saved, func(s savedRegister) bool { return arch.Reg(s.reg) == n })
	}
	if !ruled(cpu.SP) {
		saved = append(saved, savedRegister{int16(cpu.SP), computed, a.cfa})
	}
	// Without call frame information, any register may have been saved and reused.
	if !a.guessed {
		caller.intact = a.live || a.intact
		for _, s := range a.saved {
			if n := arch.Reg(s.reg); cpu.IsCalleeSaved(n) && !ruled(n) {
				saved = append(saved, s)
			}
		}
	}
	caller.saved = saved
	return returnAddress
}

func (a *activation) apply(rule program.RegisterRule) savedRegister {
	s := savedRegister{where: computed, word: a.cfa + uint64(rule.Offset)}
	var err error
	switch rule.Kind {
	case program.RuleSame:
		s = a.locate(arch.Reg(rule.Number))
	case program.RuleUndefined:
		s.where = lost
	case program.RuleOffset:
		s.where = inMemory
	case program.RuleRegister:
		if s = a.locate(arch.Reg(rule.Register)); rule.Offset != 0 {
			s.word, err = a.thread.savedWord(s)
			s.where, s.word = computed, s.word+uint64(rule.Offset)
		}
	case program.RuleExpression:
		s.where = inMemory
		s.word, err = rule.Eval(a, a.cfa)
	case program.RuleValExpression:
		s.word, err = rule.Eval(a, a.cfa)
	}
	if s.reg = int16(rule.Number); err != nil {
		s.where = lost
	}
	return s
}
