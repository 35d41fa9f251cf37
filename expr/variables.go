package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// Limits on what the debugger keeps.
const (
	maxResults       = 10_000
	maxHistoryBytes  = 64 << 20
	maxSnapshotBytes = 1 << 20 // a larger result is remembered by its address
)

// history holds the latest results. Numbers are never reused.
type history struct {
	first   int // the number of results[0]
	results []result
	bytes   int64
}

type result struct {
	value.Value
	bytes int64
	run   int // the run that its address belongs to
}

// Record makes v the next of the results $0, $1…, and returns it under that
// name. It fails if nothing of v can be read.
func (e *Evaluator) Record(v value.Value) (value.Value, error) {
	r, err := e.capture(v)
	if err != nil {
		return value.Value{}, err
	}
	h := &e.history
	r.Name = "$" + strconv.Itoa(h.first+len(h.results))
	h.results, h.bytes = append(h.results, r), h.bytes+r.bytes
	for len(h.results) > maxResults || h.bytes > maxHistoryBytes {
		h.bytes -= h.results[0].bytes
		h.results[0] = result{}
		h.first, h.results = h.first+1, h.results[1:]
	}
	return r.Value, nil
}

// capture copies v where a copy is as good as the object. An object with a
// copy constructor is not: a method called on its bytes would free or follow
// what the original owns.
func (e *Evaluator) capture(v value.Value) (result, error) {
	if err := v.Err(); err != nil {
		return result{}, cannotRead(v.Name, err)
	}
	size, sized := types.Sizeof(v.Type)
	_, inMemory := v.Address()
	if !inMemory || sized && size <= maxSnapshotBytes && !ownsResources(v.Type) {
		snapshot, err := v.Snapshot()
		if err == nil || !inMemory {
			return result{Value: snapshot, bytes: size, run: e.run}, err
		}
	}
	probe := int64(1)
	if sized && !types.IsAggregate(v.Type) {
		probe = size
	}
	return result{Value: v, run: e.run}, v.ReadAt(make([]byte, probe), 0)
}

func ownsResources(t types.Type) bool {
	for array := types.As[*types.Array](t); array != nil; array = types.As[*types.Array](t) {
		t = array.Elem
	}
	r := types.As[*types.Record](t)
	return r != nil && r.Body() != nil && r.Body().NonTrivial
}

func cannotRead(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case name == "":
		return fmt.Errorf("cannot read the value: %w", err)
	}
	return fmt.Errorf("cannot read '%s': %w", name, err)
}

// find returns the result called $N, or the last for a lone $.
func (h *history) find(name string) (r result, ok bool) {
	n, err := strconv.Atoi(name[1:])
	if name == "$" {
		n, err = h.first+len(h.results)-1, nil
	}
	if n -= h.first; err != nil || n < 0 || n >= len(h.results) {
		return result{}, false
	}
	return h.results[n], true
}

// A variable is a persistent variable, $name. It lives in the process if it
// can, so that its address means something, and data follows it there.
type variable struct {
	plugin.Symbol
	data []byte
	addr uint64
	run  int // the run in which addr holds
}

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
		if _, private := r.Memory().(*ir.Interp); private {
			return value.Value{}, fmt.Errorf("'%s' points into the expression that made it, which is gone", name)
		}
		if r.run == b.run {
			return r.Value, nil
		}
		if _, live := r.Address(); live {
			return value.Value{}, fmt.Errorf("'%s' is an object of another run, and was not copied", name)
		}
		return value.FromPieces(b.Memory(), r.Type, r.Pieces()...).Named(r.Name), nil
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
		if !ok || size > value.MaxBytes {
			return value.Value{}, fmt.Errorf("'%s' is too large: the limit is %d bytes", v.Name, value.MaxBytes)
		}
		v.data = make([]byte, size)
	}
	if !v.isPlaced(b.Evaluator) && b.canRun(b.frame) == nil {
		addr, err := b.process.AllocateData(b.ctx, uint64(len(v.data)))
		if err == nil {
			err = b.process.WriteMemory(v.data, addr)
		}
		if err == nil {
			v.addr, v.run = addr, b.run
		}
	}
	if v.isPlaced(b.Evaluator) {
		return value.InMemory(b.process, v.Type, v.addr).Named(v.Name), nil
	}
	return value.FromBytes(b.Memory(), v.Type, v.data).Named(v.Name), nil
}

func (v *variable) isPlaced(e *Evaluator) bool { return v.addr != 0 && v.run == e.run }

// settleVariables keeps the variables that a text declared if it ran to its
// end, and copies all out of the process, which may end without warning.
func (e *Evaluator) settleVariables(declared map[string]*variable, ok bool) {
	for name, v := range declared {
		switch old := e.variables[name]; {
		case old == v:
		case ok:
			e.variables[name] = v // the old one stays allocated: something may point to it
		case v.isPlaced(e):
			e.process.Free(v.addr)
			v.addr = 0
		}
	}
	for _, v := range e.variables {
		if data := slices.Clone(v.data); v.isPlaced(e) {
			if _, err := e.process.ReadMemory(data, v.addr); err == nil {
				v.data = data
			}
		}
	}
}
