package expr

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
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
	switch mem := v.Memory().(type) {
	case *lease:
		r.bytes += mem.bytes
	case *ir.Interp:
		r.bytes += mem.Size()
	}
	h := &e.history
	r.Name = "$" + strconv.Itoa(h.first+len(h.results))
	h.results, h.bytes = append(h.results, r), h.bytes+r.bytes
	for len(h.results) > maxResults || h.bytes > maxHistoryBytes && len(h.results) > 1 {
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
	addr, inMemory := v.Address()
	if !inMemory || sized && size <= maxSnapshotBytes && !ownsResources(v.Type) {
		if l, ok := v.Memory().(*lease); ok && inMemory {
			v = value.InMemory(l.Process, v.Type, addr).Named(v.Name) // the copy needs no block
		}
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

// find returns the result called $N, or in gdb's way the last ($), the one before ($$) or the Nth before ($$N).
func (h *history) find(name string) (r result, ok bool) {
	n, err := strconv.Atoi(name[1:])
	if last := h.first + len(h.results) - 1; name == "$" {
		n, err = last, nil
	} else if back, ok := strings.CutPrefix(name, "$$"); ok {
		n, err = strconv.Atoi(cmp.Or(back, "1"))
		n = last - n
	}
	if n -= h.first; err != nil || n < 0 || n >= len(h.results) {
		return result{}, false
	}
	return h.results[n], true
}

func (b *binder) bindResult(r result) (value.Value, error) {
	if _, private := r.Memory().(*ir.Interp); private {
		return value.Value{}, fmt.Errorf("'%s' points into the expression that made it, which is gone", r.Name)
	}
	if r.run == b.run {
		if l, ok := r.Memory().(*lease); ok {
			b.lend(loan{lease: l, link: r.Name})
		}
		return r.Value, nil
	}
	if _, live := r.Address(); live {
		return value.Value{}, fmt.Errorf("'%s' is an object of another run, and was not copied", r.Name)
	}
	return value.FromPieces(b.Memory(), r.Type, r.Pieces()...).Named(r.Name), nil
}
