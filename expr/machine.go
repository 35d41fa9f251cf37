package expr

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/compiler"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// machineCode is a text compiled into the process.
type machineCode struct {
	*image
	entry *ir.Symbol
	run   int
	// kept is set if the program may hold an address in the image, and busy while a thread stays in it.
	kept, busy bool
}

// release frees the text's machine code, unless the program may still use it.
func (c *compiled) release(ctx context.Context) {
	if c.unwanted = c.running; c.running {
		return
	}
	switch m := c.machine; {
	case m == nil || m.run != c.run || m.busy:
	case !m.kept:
		c.free(ctx, m.image)
	default:
		m.Data = nil // it will not be linked again
	}
	c.machine = nil
}

func (x *execution) compileToMachine() error {
	c := x.code
	m, kept := c.unit.Module.Clone(), c.effects.Leaks && c.keepsCode()
	if kept && x.opts.Bisect == nil {
		placed, err := x.placeCallbacks(m)
		if kept = !placed; err != nil {
			return err
		}
	}
	if kept {
		if err := x.followThreads(m); err != nil {
			return err
		}
	}
	im, err := x.build(m, x.opts, compiler.Options{KeepFrames: true, Exceptions: catches(m) && x.hasUnwinder()})
	if err != nil {
		return err
	}
	dropBodies(m)
	c.machine = &machineCode{image: im, entry: m.Lookup(plugin.EntryName), run: x.run, kept: kept}
	return nil
}

// catches reports whether an exception may have to be unwound through m and then be caught.
func catches(m *ir.Module) bool {
	for _, f := range m.Funcs() {
		if f.Sym.Name != plugin.EntryName && isRetained(m, f.Sym, nil) || slices.ContainsFunc(f.Blocks, (*ir.Block).IsLandingPad) {
			return true
		}
	}
	return false
}

// runMachineCode runs the text in the program.
func (x *execution) runMachineCode() (value.Value, error) {
	c, result := x.code, x.code.unit.Result
	if c.machine == nil {
		if err := x.compileToMachine(); err != nil {
			return value.Value{}, err
		}
	}
	s := &scratch{module: c.unit.Module, indirect: result.Indirect, data: make([]byte, result.Size())}
	base, err := x.prepare(s)
	if err != nil {
		c.machine.process.Free(base)
		return value.Value{}, err
	}
	err = x.call(s, base)
	if stop, ok := errors.AsType[*process.CallError](err); ok && (stop.Stayed || stop.Failure == process.CallEndedProcess) {
		return value.Value{}, err
	}
	return x.collect(s, base, err)
}

// collect takes the result and the changed variables out of the scratch block,
// after a call that ended with err, and frees the block unless the result lives there.
func (x *execution) collect(s *scratch, base uint64, err error) (value.Value, error) {
	result := x.code.unit.Result
	after := make([]byte, len(s.data))
	if len(after) > 0 {
		_, moveErr := x.process.ReadMemory(after, base)
		if moveErr == nil {
			moveErr = s.writeBack(after)
		}
		err = cmp.Or(err, moveErr)
	}
	if err == nil && result.Pinned {
		return x.keepObject(base), nil
	}
	defer x.process.Free(base)
	if err != nil || result.Type == nil || types.IsVoid(result.Type) {
		return value.Value{}, err
	}
	return x.machineResult(s, base, after[:result.Size()])
}

// prepare binds the code's names, and puts it and its scratch block into the process.
func (x *execution) prepare(s *scratch) (base uint64, err error) {
	m := x.code.machine
	addrs, copied := make(map[*ir.Symbol]uint64, len(m.imports)), map[*ir.Symbol]bool{}
	for _, sym := range m.imports {
		v, err := x.bind(sym.Name)
		if err != nil {
			return 0, err
		}
		addr, inMemory := v.Address()
		if !inMemory {
			offset, err := s.add(v, 0, addressOf(s.module.Lookup(sym.Name)))
			if err != nil {
				return 0, err
			}
			addr, copied[sym] = uint64(offset), true
		}
		addrs[sym] = addr
	}
	if base, err = x.process.AllocateData(x.ctx, uint64(len(s.data))); err != nil {
		return 0, err
	}
	if s.relocate(base); len(s.copies) > 0 {
		if err := x.process.WriteMemory(s.data, base); err != nil {
			return base, err
		}
	}
	return base, x.link(m.image, func(sym *ir.Symbol) (uint64, error) {
		if copied[sym] {
			return base + addrs[sym], nil
		}
		return addrs[sym], nil
	})
}

func (x *execution) call(s *scratch, base uint64) error {
	m, e := x.code.machine, x.Evaluator
	if m.kept || x.opts.StopAtBreakpoints || x.opts.StayOnError {
		e.publish(m.image, "expression", "", nil)
	}
	if x.opts.BeforeRun != nil {
		x.opts.BeforeRun()
	}
	_, err := x.frame.Thread.Call(x.ctx, process.Call{
		Function: m.entry.Addr, Args: []uint64{base}, Timeout: x.opts.Timeout,
		StopAtBreakpoints: x.opts.StopAtBreakpoints, StayOnError: x.opts.StayOnError,
		Left: func(returned bool) (value.Value, error) { return x.resume(m, s, base, returned) },
	})
	stop, ok := errors.AsType[*process.CallError](err)
	if !ok {
		return err
	}
	m.busy = stop.Stayed
	return e.explain(stop, m.image)
}

var errAbandoned = errors.New("the expression was abandoned")

// resume ends a run that the thread had stayed in, now that it has returned or been taken out.
func (x *execution) resume(m *machineCode, s *scratch, base uint64, returned bool) (value.Value, error) {
	var err error
	if x.code.machine = m; !returned {
		err = errAbandoned
	}
	result, err := x.conclude(x.collect(s, base, err))
	// No call can be made from here, so code that the unwinder knows of stays.
	if !m.kept && m.unwinds == nil {
		x.free(context.Background(), m.image)
	}
	if !returned {
		return value.Value{}, nil
	}
	return result, err
}

// explain says why a call into an image did not return, and where that leaves the program.
func (e *Evaluator) explain(stop *process.CallError, im *image) error {
	switch {
	case stop.Failure == process.CallEndedProcess:
		return stop
	case stop.Stayed:
		return fmt.Errorf("%w%s; the thread is still inside the expression, which 'thread return -x' leaves", stop, e.describePC(stop.PC))
	case stop.Failure == process.CallFaulted:
		for _, candidate := range append([]*image{im}, e.published...) {
			if failure := candidate.failureAt(stop); failure != nil {
				return failure
			}
		}
		if overflowed(stop, e.cpu()) {
			return fmt.Errorf("the expression overflowed the thread's stack: %w%s; the thread is back where it was", stop, e.describePC(stop.PC))
		}
	case stop.Failure == process.CallThrew:
		return fmt.Errorf("%w; the thread is back where it was", stop)
	}
	return fmt.Errorf("%w%s; the thread is back where it was", stop, e.describePC(stop.PC))
}

// overflowed reports whether a call faulted right at the stack pointer.
func overflowed(stop *process.CallError, cpu *arch.CPU) bool {
	const near = 4096
	signal := stop.Stop.Signal
	return signal.Signal == target.SIGSEGV && signal.Addr+near-stop.Registers[cpu.SP] < 2*near
}

func (e *Evaluator) describePC(pc uint64) string {
	s := e.program.ScopesAt(pc)[0]
	switch name := s.Name(); {
	case name == "" || strings.HasPrefix(name, "$"):
		return ""
	case s.Position.Line == 0:
		return " in " + name
	default:
		return fmt.Sprintf(" in %s at %s:%d", name, filepath.Base(s.Position.File), s.Position.Line)
	}
}

// machineResult makes the value from what the entry function stored.
func (x *execution) machineResult(s *scratch, base uint64, data []byte) (value.Value, error) {
	m, t := x.code.machine, x.code.unit.Result.Type
	if s.indirect {
		addr, t, err := locate(x.code.unit.Result, data)
		if err != nil {
			return value.Value{}, err
		}
		if c := s.copyAt(addr - base); c != nil {
			return part(c.Value, int64(addr-base)-int64(c.offset), t), nil
		}
		v := value.InMemory(x.process, t, addr)
		if !m.holdsData(addr) || m.kept {
			return v, nil
		}
		data, err = v.Bytes() // before the image is freed
		return value.FromBytes(x.process, t, data), err
	}
	for rest := data; len(rest) >= arch.WordSize; rest = rest[arch.WordSize:] {
		word := binary.LittleEndian.Uint64(rest)
		if c := s.copyAt(word - base); c != nil {
			if err := pointHome(rest, c.Value, int64(word-base)-int64(c.offset)); err != nil {
				return value.Value{}, err
			}
		}
		m.kept = m.kept || m.holdsData(word)
	}
	return value.FromBytes(x.process, t, data), nil
}
