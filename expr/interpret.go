package expr

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

var errTimedOut = errors.New("execution timed out")

// interpret runs the text in the debugger. A budget of 0 is no limit.
func (x *execution) interpret(budget int64) (value.Value, error) {
	ctx := x.ctx
	if x.opts.Timeout > 0 && budget == 0 && x.code.effects.Loops {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, x.opts.Timeout, errTimedOut)
		defer cancel()
	}
	s := &space{target: x.Memory()}
	s.interp = &ir.Interp{Memory: s, Budget: budget, Resolve: func(sym *ir.Symbol) (uint64, error) {
		v, err := x.bind(sym.Name)
		if err != nil {
			return 0, err
		}
		return s.address(sym.Name, v), nil
	}}
	defer func() { s.interp.Finish(s.target) }() // a result may keep its memory
	result := x.code.unit.Result
	buffer, err := s.interp.Alloc(result.Size(), arch.StackAlign)
	if err == nil {
		_, err = s.interp.Call(ctx, x.code.unit.Module.Lookup(plugin.EntryName).Func, ir.Bits{Lo: buffer})
	}
	switch {
	case err != nil && x.ctx.Err() != nil:
		return value.Value{}, errInterrupted
	case err != nil || result.Type == nil || types.IsVoid(result.Type):
		return value.Value{}, err
	}
	data := make([]byte, result.Size())
	if _, err := s.interp.ReadMemory(data, buffer); err != nil {
		return value.Value{}, err
	}
	if result.Pinned {
		_, err := s.held(data, result.Type)
		return value.InMemory(s.interp, result.Type, buffer), err
	}
	if !result.Indirect {
		return s.held(data, result.Type)
	}
	addr, t, err := locate(result, data)
	if err != nil {
		return value.Value{}, err
	}
	return s.object(addr, t)
}

// Variables that are not in memory appear to the interpreter through windows,
// at addresses that no supported CPU can map.
const (
	windowBase  = 0xdb80_0000_0000_0000
	windowShift = 32
)

// A space is the memory that interpreted code sees: the target's, and the windows.
type space struct {
	target  value.Memory
	windows []window
	interp  *ir.Interp
}

type window struct {
	key any // the link name, or the address of the implicit pointer that leads here
	value.Value
}

// address returns where v appears.
func (s *space) address(key any, v value.Value) uint64 {
	if addr, ok := v.Address(); ok {
		return addr
	}
	i := slices.IndexFunc(s.windows, func(w window) bool { return w.key == key })
	if i < 0 {
		i, s.windows = len(s.windows), append(s.windows, window{key, v})
	}
	return windowBase + uint64(i)<<windowShift
}

// windowAt returns the window that addr is in, or nil, and the offset in it.
func (s *space) windowAt(addr uint64) (*window, int64) {
	if i := (addr - windowBase) >> windowShift; i < uint64(len(s.windows)) {
		return &s.windows[i], int64(addr & (1<<windowShift - 1))
	}
	return nil, 0
}

// checkBounds keeps an access within a variable: its neighbours are not where the source would have them.
func (w *window) checkBounds(offset int64, length int) error {
	if size, ok := types.Sizeof(w.Type); ok && w.Name != "" && offset+int64(length) > size {
		return fmt.Errorf("the access goes beyond '%s', which is not in the program's memory", w.Name)
	}
	return nil
}

func (s *space) ReadMemory(p []byte, addr uint64) (int, error) {
	w, offset := s.windowAt(addr)
	if w == nil {
		n, err := s.target.ReadMemory(p, addr)
		if err != nil {
			err = &value.UnreadableError{Addr: addr + uint64(n), Err: err}
		}
		return n, err
	}
	if err := w.checkBounds(offset, len(p)); err != nil {
		return 0, err
	}
	name := w.Name
	err := readParts(w.Value, p, offset, func(at int64, pointer value.Piece) (uint64, error) {
		return s.address(addr-uint64(offset)+uint64(at), pointer.Target().Named("")) + uint64(pointer.TargetOffset), nil
	})
	if err != nil {
		return 0, cannotRead(name, err)
	}
	return len(p), nil
}

func (s *space) WriteMemory(p []byte, addr uint64) error {
	if err := s.checkPointers(p, true); err != nil {
		return err
	}
	w, offset := s.windowAt(addr)
	if w == nil {
		if err := s.target.WriteMemory(p, addr); err != nil {
			return fmt.Errorf("cannot assign to memory at %#x: %w", addr, err)
		}
		return nil
	}
	if err := w.checkBounds(offset, len(p)); err != nil {
		return err
	}
	return cannotAssign(w.Name, w.WriteAt(p, offset))
}

// checkPointers makes data fit for the program to follow. A pointer into a
// window must lead home; one into the interpreter's own memory is refused if private is set.
func (s *space) checkPointers(data []byte, private bool) error {
	for ; len(data) >= arch.WordSize; data = data[arch.WordSize:] {
		word := binary.LittleEndian.Uint64(data)
		if w, offset := s.windowAt(word); w != nil && w.checkBounds(offset, 0) == nil {
			if err := pointHome(data, w.Value, offset); err != nil {
				return err
			}
		}
		if private && s.isPrivate(word) {
			return errors.New("cannot store the address of the expression's own data, since the interpreter keeps that outside the program")
		}
	}
	return nil
}

func (s *space) isPrivate(addr uint64) bool {
	if !ir.IsPrivate(addr) {
		return false
	}
	_, err := s.interp.ReadMemory(make([]byte, 1), addr)
	return err == nil
}

// object returns the result that lies at addr.
func (s *space) object(addr uint64, t types.Type) (value.Value, error) {
	size, _ := types.Sizeof(t)
	if w, offset := s.windowAt(addr); w != nil {
		return part(w.Value, offset, t), w.checkBounds(offset, int(size))
	}
	if !ir.IsPrivate(addr) {
		return value.InMemory(s.target, t, addr), nil
	}
	data, err := value.InMemory(s.interp, t, addr).Bytes()
	if err != nil {
		return value.Value{}, err
	}
	return s.held(data, t)
}

// held returns the result whose bytes are data.
func (s *space) held(data []byte, t types.Type) (value.Value, error) {
	mem := s.target
	for rest := data; len(rest) >= arch.WordSize; rest = rest[arch.WordSize:] {
		if s.isPrivate(binary.LittleEndian.Uint64(rest)) {
			mem = s.interp // so that a pointer to a string literal prints with no process
		}
	}
	if mem != s.target {
		const page = 4096 // text is read a page at a time
		if _, err := s.interp.Alloc(page, 1); err != nil {
			return value.Value{}, err
		}
	}
	return value.FromBytes(mem, t, data), s.checkPointers(data, false)
}
