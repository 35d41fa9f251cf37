package process

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/value"
)

// A Call is a call into the program, of a function that takes and returns integers.
// Any other is reached through compiled code.
type Call struct {
	Function uint64
	Args     []uint64 // as many as go in registers
	// Timeout, if not zero, limits how long the call runs.
	Timeout time.Duration
	// StopAtBreakpoints lets a breakpoint stop the program inside the call.
	StopAtBreakpoints bool
	// StayOnError leaves the thread where the call failed, rather than putting it back.
	StayOnError bool
	// Left, if set, is called when the thread has left a call that it had stayed in, by
	// returning or by being taken out. Until then, the call's code and data are in use.
	// The frames from before the call are good while it runs. Its value is the stop's Returned.
	Left func(returned bool) (value.Value, error)
}

// A call is one in progress, with all that is needed to leave no trace of it.
type call struct {
	Call
	// The callee returns to trap, with sp as its stack pointer.
	trap, sp uint64
	// passed is set once the user has been told that other threads pass their breakpoints.
	passed bool
	// ownStack, if not 0, is a block that stands in for the thread's stack.
	ownStack uint64

	checkpoint target.Checkpoint
	registers  []savedRegister // for backtraces through the call
	pc         uint64
	stack      stack
	hidden     int
	trapped    uint64
	placed     uint64
	signals    []target.Signal
	stop       *Stop
	// throw is the latest exception that the call has raised.
	throw throw
	// errno is put back after a condition, which the program must not notice.
	errnoAt, errno uint64
}

// Call runs a function on the thread and returns its result. Afterwards the
// thread is as it was, and its frames are still good. It runs alone at first;
// if it takes long, as when it needs another thread's lock, all threads run.
// A call that starts and does not return gives a *CallError.
func (t *Thread) Call(ctx context.Context, request Call) (uint64, error) {
	p := t.p
	if err := t.checkLive(); err != nil {
		return 0, err
	}
	if len(request.Args) > len(p.cpu.Args) {
		return 0, fmt.Errorf("a call can have at most %d arguments", len(p.cpu.Args))
	}
	if err := p.makeReturnTrap(ctx); err != nil {
		return 0, err
	}
	p.armExits()
	c := &call{Call: request, trap: p.returnTrap}
	if pc, _ := t.pc(); p.isGo(pc) || t.hasOverflowed() {
		var err error
		if c.ownStack, err = p.AllocateData(ctx, spareStack); err != nil {
			return 0, err
		}
	}
	return t.invoke(ctx, c, func() error { return t.pushCall(c) })
}

// hasOverflowed reports whether the thread has stopped because its stack is full.
func (t *Thread) hasOverflowed() bool {
	const near = 64 << 10
	stop := t.Stop()
	if stop == nil || stop.Signal.Signal != target.SIGSEGV {
		return false
	}
	sp, err := t.word(t.p.cpu.SP)
	return err == nil && stop.Signal.Addr+near-sp < 2*near
}

func (p *Process) makeReturnTrap(ctx context.Context) error {
	if p.returnTrap != 0 {
		return nil
	}
	// The program's own unwinder looks up the byte before a return address, and must find nothing there.
	size := uint64(32 + 2*p.trapMargin())
	block, err := p.AllocateCode(ctx, size)
	if err == nil {
		err = p.hold(block + size/2)
	}
	if err == nil {
		p.returnTrap = block + size/2
	}
	return err
}

// invoke saves the thread, has prepare set it up, and runs it to the call's trap.
func (t *Thread) invoke(ctx context.Context, c *call, prepare func() error) (uint64, error) {
	p := t.p
	if err := t.enterCall(c); err != nil {
		return 0, err
	}
	if err := prepare(); err != nil {
		return 0, errors.Join(fmt.Errorf("cannot run code on this thread: %w", err), t.restore())
	}
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	l := &leg{thread: t, goals: []uint64{c.trap}, accept: func() bool { return t.isAbove(c.sp) }, alone: true, call: c}
	err := p.runCall(limited, l)
	if err == nil {
		result, err := t.word(p.cpu.Result)
		return result, errors.Join(err, t.restore())
	}
	h, halted := errors.AsType[halt](err)
	if !halted && !errors.Is(err, errUncaught) {
		if t.checkLive() == nil {
			err = errors.Join(err, t.restore())
		}
		return 0, err
	}
	return 0, t.failCall(ctx, c, h.Stop)
}

// runCall carries out a leg of a call.
func (p *Process) runCall(ctx context.Context, l *leg) error {
	p.callers = append(p.callers, l.thread)
	err := p.run(ctx, l)
	p.callers = p.callers[:len(p.callers)-1]
	if !l.alone && p.judging == 0 && !p.ended {
		if failure := p.settleAll(); failure != nil {
			p.notify("warning: %v", failure)
		}
	}
	return err
}

func (t *Thread) enterCall(c *call) (err error) {
	p := t.p
	if c.pc, err = t.pc(); err != nil {
		return err
	}
	c.registers = t.generalRegisters()
	if p.judging > 0 {
		if addr, err := t.Errno(); err == nil {
			if c.errno, err = p.readUint(addr, errnoSize); err == nil {
				c.errnoAt = addr
			}
		}
	}
	if c.checkpoint, err = p.target.SaveRegisters(t.ID); err != nil {
		return fmt.Errorf("cannot run code on this thread: %w", err)
	}
	c.stack, c.hidden, c.trapped, c.signals = *t.currentStack(), t.hidden, t.trapped, t.signals
	c.stop, c.placed = p.stop, t.placed
	t.hidden, t.signals, t.placed = 0, nil, 0
	t.calls = append(t.calls, c)
	return nil
}

func (t *Thread) generalRegisters() []savedRegister {
	registers := make([]savedRegister, 0, 32)
	for _, r := range t.p.cpu.Registers() {
		if r.DWARF == t.p.cpu.PC {
			break // the general registers come before it
		}
		if word, err := t.word(r.DWARF); err == nil {
			registers = append(registers, savedRegister{int16(r.DWARF), computed, word})
		}
	}
	return registers
}

// pushCall starts the call, below the red zone.
func (t *Thread) pushCall(c *call) error {
	cpu := t.p.cpu
	sp, err := t.word(cpu.SP)
	if err != nil {
		return err
	}
	if c.ownStack != 0 {
		sp = c.ownStack + spareStack
	}
	c.sp = (sp - cpu.RedZone) &^ (arch.StackAlign - 1)
	if err := t.enterFunction(c.Function, c.sp, c.trap, c.Args...); err != nil || cpu != arch.X86_64 {
		return err
	}
	return t.clearX86State()
}

// enterFunction does what a call instruction just before back would, with the given stack pointer.
func (t *Thread) enterFunction(function, sp, back uint64, args ...uint64) (err error) {
	cpu := t.p.cpu
	if cpu.RA != arch.NoReg {
		err = t.setWord(cpu.RA, back)
	} else {
		sp -= arch.WordSize
		if err := t.p.target.WriteMemory(bytesOf(back), sp); err != nil {
			return fmt.Errorf("its stack is full: %w", err)
		}
	}
	for i, arg := range args {
		err = errors.Join(err, t.setWord(cpu.Args[i], arg))
	}
	return errors.Join(err, t.setWord(cpu.SP, sp), t.setWord(cpu.PC, function))
}

// clearX86State gives a callee the direction flag and the empty x87 stack that the ABI promises.
func (t *Thread) clearX86State() error {
	const direction, emptyTags = 1 << 10, 0xffff
	if flags, ok := t.namedWord("eflags"); ok && flags&direction != 0 {
		if err := t.setNamedWord("eflags", flags&^direction); err != nil {
			return err
		}
	}
	if tags, ok := t.namedWord("ftag"); ok && tags != emptyTags && t.p.target.Info().Stub == "dbg" {
		return t.setNamedWord("ftag", emptyTags)
	}
	return nil
}

// isAbove reports whether the thread has left the frames below a stack address.
func (t *Thread) isAbove(floor uint64) bool {
	sp, err := t.word(t.p.cpu.SP)
	return err != nil || sp >= floor
}

// onCallSite handles a trap in a thread that is inside a call.
func (t *Thread) onCallSite(l *leg, pc uint64) error {
	c := t.calls[len(t.calls)-1]
	switch {
	case l.call == c && t == l.thread:
		return t.followThrow(l, pc)
	case pc == c.trap && t.isAbove(c.sp):
		result, err := t.leaveCall(true)
		if err != nil {
			return err
		}
		if l.call == nil {
			return halt{&Stop{Reason: CallReturned, Thread: t, Returned: result}}
		}
	}
	return nil
}

// restore ends the innermost call, and puts the thread back as it was.
func (t *Thread) restore() error {
	p := t.p
	c := t.calls[len(t.calls)-1]
	t.calls = t.calls[:len(t.calls)-1]
	p.Free(c.ownStack)
	err := c.checkpoint.Restore()
	if c.errnoAt != 0 {
		err = errors.Join(err, p.target.WriteMemory(bytesOf(c.errno)[:errnoSize], c.errnoAt))
	}
	p.epoch++
	late := t.signals
	t.signals, t.trapped = nil, c.trapped
	if t.placeAt(c.placed); p.detourOver(c.trapped) != nil {
		t.placeAt(c.trapped)
	}
	for _, s := range append(c.signals, late...) {
		t.queueSignal(s)
	}
	t.hide(c.hidden)
	t.stack, t.stack.epoch = c.stack, p.epoch
	return err
}

// leaveCall ends a call that the thread had stayed in.
func (t *Thread) leaveCall(returned bool) (result value.Value, err error) {
	c := t.calls[len(t.calls)-1]
	t.signals = nil // a fault of the call's must not reach the program
	if err = t.restore(); c.Left != nil {
		var failure error
		if result, failure = c.Left(returned); failure != nil {
			t.p.notify("warning: %v", failure)
		}
	}
	t.stack = stack{}
	return result, err
}

// inCall reports whether the thread has stayed inside a call.
func (t *Thread) inCall() bool { return len(t.calls) > 0 }

// AbandonCall takes the thread out of the innermost call that it has stayed in.
func (t *Thread) AbandonCall() error {
	if err := t.checkLive(); err != nil {
		return err
	}
	if !t.inCall() {
		return errors.New("the thread is not stopped inside an expression")
	}
	t.p.stop = t.calls[len(t.calls)-1].stop
	_, err := t.leaveCall(false)
	return err
}

// origin returns the activation that the thread was in when the call began.
func (c *call) origin(t *Thread, outerCalls int) *activation {
	a := &activation{thread: t, pc: c.pc, exact: true, saved: c.registers, calls: outerCalls}
	a.findCFA()
	return a
}
