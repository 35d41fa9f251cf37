package expr

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/abi"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// readBudget is how many instructions of a loop that only reads are
// interpreted before machine code is the faster way: about a compile and a call.
const readBudget = 20_000

// maxResultBytes bounds a result that is made by value. An object of the program's may have any size.
const maxResultBytes = 64 << 20

// An execution is one run of a compiled text.
type execution struct {
	binder
	code *compiled
	opts Options
}

func (c *compiled) execute(ctx context.Context, frame *process.Frame, opts Options) (result value.Value, err error) {
	x := &execution{binder{Evaluator: c.Evaluator, ctx: ctx, frame: frame, declared: c.scope.declared, borrows: true}, c, opts}
	if m := c.unit.Module; m != nil && m.Lookup(plugin.EntryName) != nil {
		c.running = true
		result, err = x.start()
		if c.running = false; c.unwanted {
			defer c.release(ctx)
		}
	}
	if stop, ok := errors.AsType[*process.CallError](err); ok && stop.Stayed {
		return value.Value{}, err // it concludes when the thread leaves it
	}
	return x.conclude(result, err)
}

// conclude keeps what outlives a run that has ended.
func (x *execution) conclude(result value.Value, err error) (value.Value, error) {
	result = x.settleLoans(result)
	if x.settleVariables(x.declared, err == nil); err != nil {
		return value.Value{}, err
	}
	if commit := x.code.unit.Commit; commit != nil {
		commit()
	}
	return result, nil
}

// settleLoans notes which of the blocks that the text used may now be known
// to the program, and ties a result that may lie in one to its lease.
func (x *execution) settleLoans(result value.Value) value.Value {
	c := x.code
	addr, inMemory := result.Address()
	for _, l := range x.loans {
		switch {
		case c.machine != nil && c.machine.kept:
			l.shared = true
		case l.variable == nil: // what an object owns is reached through loads
			l.shared = l.shared || c.effects.Stores || c.effects.Calls
		default:
			l.shared = l.shared || c.mayHandOut(l.link)
		}
		if x.copyOut(l.variable); !inMemory || !c.unit.Result.Indirect {
			continue
		}
		if l.variable == nil || addr-l.addr <= uint64(l.bytes) {
			if _, tied := result.Memory().(*lease); tied {
				l.shared = true // a value has only one lease
			} else {
				result = value.InMemory(l.lease, result.Type, addr).Named(result.Name)
			}
		}
	}
	return result
}

// mayHandOut reports whether the text may keep the address of an external symbol, other than as the place of its result.
func (c *compiled) mayHandOut(link string) bool {
	m := c.unit.Module
	return isRetained(m, m.Lookup(link), func(u use) bool { return c.unit.Result.Indirect && u.storesResult(m) })
}

// start chooses an engine and runs it.
func (x *execution) start() (value.Value, error) {
	cannotRun := x.canRun(x.frame)
	effects, err := x.analyze(cannotRun == nil)
	if err == nil {
		err = x.measureAtHome()
	}
	writes := effects.Stores || effects.Calls
	switch {
	case err != nil:
		return value.Value{}, err
	case x.code.unit.Result.Size() > maxResultBytes:
		return value.Value{}, fmt.Errorf("the result is too large: %d bytes, where the limit is %d", x.code.unit.Result.Size(), maxResultBytes)
	case x.opts.ReadOnly && writes:
		return value.Value{}, errors.New("the expression could change the program")
	case effects.Calls && x.opts.Engine == Interpreter:
		return value.Value{}, errors.New("the interpreter cannot call the program's functions; use --engine jit")
	case effects.Calls && cannotRun != nil:
		return value.Value{}, fmt.Errorf("cannot call functions: %w", cannotRun)
	case x.opts.Engine == JIT && cannotRun != nil:
		return value.Value{}, fmt.Errorf("cannot run compiled code: %w", cannotRun)
	case x.opts.Engine == Interpreter || cannotRun != nil:
		return x.interpret(0)
	case x.opts.Engine == JIT, x.code.machine != nil, effects.Calls, x.code.unit.Result.Pinned,
		effects.Stores && (effects.Loops || effects.Leaks), effects.Leaks && x.code.keepsCode():
		return x.runMachineCode()
	case !effects.Loops:
		return x.interpret(0)
	}
	// Nothing has been stored, so starting again is safe.
	if result, err := x.interpret(readBudget); !errors.Is(err, ir.ErrBudget) {
		return result, err
	}
	return x.runMachineCode()
}

// analyze finds what the text may do. If constants whose address may outlive
// it can go into the process, they do so first.
func (x *execution) analyze(canPlace bool) (ir.Effects, error) {
	c := x.code
	if c.effects != nil {
		return *c.effects, nil
	}
	if !canPlace {
		if err := c.splice(c.unit.Module, c.definitions.exported); err != nil {
			return ir.Effects{}, err
		}
		supplyAllocator(c.unit.Module)
	}
	forwardParam(c.unit.Module.Lookup(plugin.EntryName).Func)
	effects := effectsOf(c.unit.Module)
	result := c.unit.Result
	if canPlace && effects.Leaks && (effects.Stores || effects.Calls || !result.Indirect && mayHoldAddress(result.Type)) {
		if err := x.placeLiterals(c.unit.Module); err != nil {
			return effects, err
		}
		effects = effectsOf(c.unit.Module)
	}
	c.effects, c.measured = &effects, measured(c.unit.Module)
	return effects, nil
}

// effectsOf counts the result buffer as the module's own memory, as the IR does that of an aggregate result.
func effectsOf(m *ir.Module) ir.Effects {
	entry := m.Lookup(plugin.EntryName).Func
	declared := entry.Sig
	defer func() { entry.Sig = declared }()
	entry.Sig = returnsAggregate
	return m.Effects()
}

var returnsAggregate = &ir.Signature{Result: ir.Param{Shape: &abi.Shape{}}}

func mayHoldAddress(t types.Type) bool {
	size, _ := types.Sizeof(t)
	return size >= types.PointerSize
}

// placeLiterals makes the module's escaping constants external, at addresses
// that they share with equal ones and keep for the life of the process.
func (b *binder) placeLiterals(m *ir.Module) error {
	for _, s := range m.Symbols {
		if s.Data == nil || !s.Data.ReadOnly || len(s.Data.Relocs) > 0 || s.Data.Size > maxSnapshotBytes || !isRetained(m, s, nil) {
			continue
		}
		data := make([]byte, s.Data.Size)
		copy(data, s.Data.Bytes)
		addr, ok := b.literals[string(data)]
		if !ok {
			var err error
			if addr, err = b.process.AllocateData(b.ctx, uint64(len(data))); err != nil {
				return err
			}
			if err := b.process.WriteMemory(data, addr); err != nil {
				return err
			}
			if b.literals == nil {
				b.literals = map[string]uint64{}
			}
			b.literals[string(data)] = addr
		}
		s.Linkage, s.Data, s.Addr = ir.External, nil, addr
	}
	return nil
}

// keepsCode reports whether the address of a function or static object that the text defines may outlive it.
func (c *compiled) keepsCode() bool { return len(escaping(c.unit.Module)) > 0 }

// locate decodes an indirect result.
func locate(r plugin.Result, data []byte) (addr uint64, t types.Type, err error) {
	addr, t = binary.LittleEndian.Uint64(data), r.Type
	if r.Counted {
		length := int64(binary.LittleEndian.Uint64(data[arch.WordSize:]))
		t = types.ArrayOf(types.As[*types.Array](t).Elem, length)
		if _, ok := types.Sizeof(t); !ok {
			err = fmt.Errorf("an array cannot have %d elements", length)
		}
	}
	return addr, t, err
}

// pointHome fixes a pointer to an offset in v, which is not in memory. A result
// that was copied from there has an address; nothing else does.
func pointHome(pointer []byte, v value.Value, offset int64) error {
	if home, ok := v.Home(); ok {
		binary.LittleEndian.PutUint64(pointer, home+uint64(offset))
		return nil
	}
	if v.Name == "" {
		return value.ErrImplicitPointer
	}
	where := "is not in the program's memory"
	if pieces := v.Pieces(); len(pieces) == 1 && pieces[0].Kind == value.InRegister {
		where = "is in the register " + pieces[0].Register.Name()
	} else if err := v.Err(); err != nil {
		where = "is " + err.Error()
	}
	return fmt.Errorf("'%s' has no address: it %s", v.Name, where)
}

// part returns the object of type t that lies offset bytes into v.
func part(v value.Value, offset int64, t types.Type) value.Value {
	p := v.At(offset, t)
	if offset == 0 && types.Identical(v.Type, t) {
		return p.Named(v.Name)
	}
	return p
}
