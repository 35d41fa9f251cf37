package expr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// A variable is a persistent variable, $name. It lives in the process if it
// can, so that its address means something, and data follows it there.
type variable struct {
	plugin.Symbol
	data    []byte
	lease   *lease // of its block, if it has had one
	run     int    // the run in which that holds
	exposed bool   // it is in Evaluator.exposed
}

// A Provider gives the $variables that the debugger keeps by itself, as a frame sees them. The frame may be nil.
type Provider func(name string, frame *process.Frame) (v value.Value, ok bool)

// Provide sets the provider. The user's own variables hide its names.
func (e *Evaluator) Provide(p Provider) { e.provider = p }

func (s *scope) Declare(name string, t types.Type) *plugin.Symbol {
	if s.declared == nil {
		s.declared = map[string]*variable{}
	}
	s.declarations++
	v := &variable{Symbol: plugin.Symbol{Name: name, Type: t, Link: name + "." + strconv.Itoa(s.declarations)}}
	s.declared[name] = v
	return &v.Symbol
}

func (s *scope) debuggerVariable(name string) *plugin.Symbol {
	if v := cmp.Or(s.declared[name], s.variables[name]); v != nil {
		return &v.Symbol
	}
	if r, ok := s.history.find(name); ok {
		return &plugin.Symbol{Name: r.Name, Type: r.Type, Link: r.Name}
	}
	if s.topLevel {
		return nil
	}
	if v, ok := s.provider(name, s.frame); ok {
		return &plugin.Symbol{Name: name, Type: v.Type, Link: name}
	}
	if s.frame != nil {
		if r, err := s.frame.Register(name[1:]); err == nil {
			return &plugin.Symbol{Name: name, Type: registerType(r.Class, r.Size), Link: name}
		}
	} else if r := s.cpu().Register(name[1:]); r != nil {
		return &plugin.Symbol{Name: name, Type: registerType(r.Class, r.Size), Link: name}
	}
	return nil
}

// x87Size is the size of an x87 register, which is less than that of its type.
const x87Size = 10

func registerType(class arch.Class, size int) types.Type {
	switch integer := types.IntegerOfSize(int64(size), false); {
	case size == x87Size:
		return types.AMD64.LongDouble
	case class == arch.Float && size == 4:
		return types.Float
	case class == arch.Float && size == 8:
		return types.Double
	case class == arch.Integer && integer != nil:
		return integer
	}
	return &types.Array{Elem: types.UChar, Len: int64(size), Vector: true}
}

func (b *binder) bindDebuggerVariable(link string) (value.Value, error) {
	name, _, declared := strings.Cut(link, ".")
	if declared {
		for _, v := range []*variable{b.declared[name], b.variables[name]} {
			if v != nil && v.Link == link {
				return b.place(v)
			}
		}
		return value.Value{}, fmt.Errorf("'%s' has been declared again since this was compiled", name)
	}
	if r, ok := b.history.find(name); ok {
		return b.bindResult(r)
	}
	if v, ok := b.provider(name, b.frame); ok {
		return v.Named(name), nil
	}
	if b.frame == nil {
		return value.Value{}, cannotRead(name, ErrNoProcess)
	}
	r, err := b.frame.Register(name[1:])
	if err != nil {
		return value.Value{}, err
	}
	return registerValue(b.process, r).Named(name), nil
}

func registerValue(mem value.Memory, r *process.Register) value.Value {
	pieces := []value.Piece{{Kind: value.InRegister, Bits: 8 * int64(r.Size), Register: r}}
	if r.Size == x87Size {
		pieces = append(pieces, value.Piece{Kind: value.Held, Bits: 8 * 6, Bytes: make([]byte, 6)})
	}
	return value.FromPieces(mem, registerType(r.Class, r.Size), pieces...)
}

// place returns v's storage, moving it into the process if that can hold it.
func (b *binder) place(v *variable) (value.Value, error) {
	if v.data == nil {
		size, ok := types.Sizeof(v.Type)
		others := int64(0)
		if size > smallVariable {
			others = heldBytes(b.variables, v.Name) + heldBytes(b.declared, v.Name)
		}
		if !ok || size > value.MaxBytes-others {
			return value.Value{}, fmt.Errorf("'%s' is too large: the limit for all such variables together is %d bytes", v.Name, value.MaxBytes)
		}
		v.data = make([]byte, size)
	}
	if !v.isPlaced(b.Evaluator) && b.canRun(b.frame) == nil {
		addr, err := b.process.AllocateData(b.ctx, uint64(len(v.data)))
		if err == nil {
			err = b.process.WriteMemory(v.data, addr)
		}
		if err == nil {
			v.lease, v.run, v.exposed = b.newLease(&block{addr: addr, bytes: int64(len(v.data))}), b.run, false
		}
	}
	if v.isPlaced(b.Evaluator) {
		b.lend(loan{v.lease, v.Link, v})
		return value.InMemory(b.process, v.Type, v.lease.addr).Named(v.Name), nil
	}
	return value.FromBytes(b.Memory(), v.Type, v.data).Named(v.Name), nil
}

// smallVariable is the size up to which a variable is let in without adding up the others.
const smallVariable = 4 << 10

// heldBytes returns how much the debugger holds of the variables, but for the one of that name.
func heldBytes(variables map[string]*variable, except string) (bytes int64) {
	for name, v := range variables {
		if name != except {
			bytes += int64(len(v.data))
		}
	}
	return bytes
}

func (v *variable) isPlaced(e *Evaluator) bool { return v.lease != nil && v.run == e.run }

// settleVariables keeps the variables that a text declared, if it ran to its end.
// It copies out of the process, which may end without warning, those that the program may have changed.
func (e *Evaluator) settleVariables(declared map[string]*variable, ok bool) {
	if ok {
		maps.Copy(e.variables, declared)
	}
	e.exposed = slices.DeleteFunc(e.exposed, func(v *variable) bool { return e.variables[v.Name] != v })
	for _, v := range e.exposed {
		v.save()
	}
}

// copyOut updates the copy of v, which may be nil: once, or from now on if it is shared.
func (e *Evaluator) copyOut(v *variable) {
	switch {
	case v == nil || v.exposed || !v.isPlaced(e):
	case v.lease.shared:
		v.exposed, e.exposed = true, append(e.exposed, v)
	default:
		v.save()
	}
}

func (v *variable) save() {
	_, _ = v.lease.ReadMemory(v.data, v.lease.addr) // if the process has ended, the last copy stands
}
