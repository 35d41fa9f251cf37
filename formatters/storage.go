package formatters

import (
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// storage reads one object as its model describes. The first error sticks,
// and makes later results zero.
type storage struct {
	object      value.Value
	model       *container.Model
	home        uint64
	size        uint64
	err         error
	interrupted func() error
}

// noHome stands in for the address of an object in registers. No program can use it.
const noHome = 0x7ead << 48

func (f *Formatter) newStorage(object value.Value, model *container.Model) *storage {
	size, _ := types.Sizeof(object.Type)
	home, ok := object.Home()
	if !ok {
		home = noHome
	}
	return &storage{object: object, model: model, home: home, size: uint64(size), interrupted: f.interrupted}
}

// at returns what lies at addr. Within the object, that is read from the
// object itself, which may be a copy.
func (s *storage) at(addr uint64, t types.Type) value.Value {
	switch {
	case s.err != nil:
		return value.Unavailable(t, s.err)
	case addr-s.home < s.size:
		return s.object.At(int64(addr-s.home), t)
	}
	return value.InMemory(s.object.Memory(), t, addr)
}

func (s *storage) load(addr uint64, size int64) uint64 {
	if s.err != nil {
		return 0
	}
	data := make([]byte, size)
	s.err = s.at(addr, types.ULong).ReadAt(data, 0)
	return littleEndian(data)
}

func (s *storage) link(node uint64, offset int64) uint64 {
	return s.load(node+uint64(offset), types.PointerSize)
}

func (s *storage) eval(f container.Formula, subscript uint64) uint64 {
	switch f := f.(type) {
	case container.Const:
		return uint64(f)
	case container.Self:
		return s.home + uint64(f)
	case container.Member:
		return s.load(s.home+uint64(f.Offset), f.Size)
	case container.Subscript:
		return subscript
	case container.Load:
		return s.load(s.eval(f.Addr, subscript), f.Size)
	case container.Choice:
		if s.eval(f.Cond, subscript) != 0 {
			return s.eval(f.Then, subscript)
		}
		return s.eval(f.Else, subscript)
	case container.Binary:
		switch x, y := s.eval(f.X, subscript), s.eval(f.Y, subscript); f.Op {
		case '+':
			return x + y
		case '-':
			return x - y
		case '*':
			return x * y
		case '/':
			return x / y
		case '%':
			return x % y
		case '&':
			return x & y
		}
	}
	panic(fmt.Sprintf("unknown formula %#v", f))
}

// A brokenError says how an object contradicts its model.
type brokenError string

func (e brokenError) Error() string { return "uninitialized or corrupt: " + string(e) }

var errEndsEarly error = brokenError("it ends early")

const (
	// No address space holds more elements than this.
	maxElements = 1 << 46
	// maxCounted bounds the walk that finds the size of a list that does not store it.
	maxCounted = 1 << 20
)

// length returns the number of elements, after checking it against the rest of the object.
func (s *storage) length() (int, error) {
	m := s.model
	if m.Size == nil {
		n := 0
		s.walk(func(uint64) bool { n++; return n < maxCounted })
		return n, s.err
	}
	n := s.eval(m.Size, 0)
	if s.err != nil {
		return 0, s.err
	}
	plausible := n <= maxElements && (m.Capacity == nil || n <= s.eval(m.Capacity, 0) || s.err != nil)
	switch {
	case !plausible:
	case m.Nodes != nil:
		first, end := s.eval(m.Nodes.First, 0), s.eval(m.Nodes.End, 0)
		if plausible = (first == end) == (n == 0); first != end {
			s.link(first, 0)
		}
	case n > 0:
		if size, _ := types.Sizeof(m.Elem); size > 0 {
			s.load(s.eval(m.At, 0), 1)
			s.load(s.eval(m.At, n-1), 1)
		}
	}
	var unreadable *value.UnreadableError
	if !plausible || errors.As(s.err, &unreadable) {
		return 0, brokenError(fmt.Sprintf("size=%d", n))
	}
	s.err = nil // Part of it may be optimized out, and the elements still be there.
	return int(n), nil
}

// element returns element i of an object that has no nodes.
func (s *storage) element(i int) value.Value {
	v := s.at(s.eval(s.model.At, uint64(i)), s.model.Elem)
	if s.model.Packed {
		v = v.Bits(int64(i%8), 1, types.Bool)
	}
	return v.Named(indexName(i))
}

// walk visits the nodes in order. It finds a cycle by Brent's method.
func (s *storage) walk(visit func(node uint64) bool) {
	nodes := s.model.Nodes
	node, end := s.eval(nodes.First, 0), s.eval(nodes.End, 0)
	var mark uint64
	for n := 1; s.err == nil && node != end && visit(node); n++ {
		if n&(n-1) == 0 {
			mark = node
		}
		if s.err = s.interrupted(); s.err != nil {
			return
		}
		if nodes.Tree {
			node = s.successor(node, end)
		} else {
			node = s.link(node, nodes.Next)
		}
		if node == mark && s.err == nil {
			s.err = brokenError("its links form a cycle")
		}
	}
}

func (s *storage) successor(node, end uint64) uint64 {
	const maxHeight = 128 // Of a red-black tree.
	nodes := s.model.Nodes
	below := s.link(node, nodes.Right)
	for range maxHeight {
		if below != 0 {
			left := s.link(below, nodes.Left)
			if left == 0 {
				return below
			}
			below = left
			continue
		}
		parent := s.link(node, nodes.Parent)
		if s.err != nil || parent == end || s.link(parent, nodes.Right) != node {
			return parent
		}
		node = parent
	}
	s.err = brokenError("its links form a cycle")
	return 0
}

// linked yields n elements of an object that has nodes, from start on.
func (s *storage) linked(n, start int, yield func(value.Value) bool) {
	walker, i, stopped := *s, 0, false
	walker.walk(func(node uint64) bool {
		if i >= start {
			stopped = !yield(walker.at(node+uint64(s.model.Nodes.Value), s.model.Elem).Named(indexName(i)))
		}
		i++
		return !stopped && i < n
	})
	if !stopped && i < n {
		if walker.err == nil {
			walker.err = errEndsEarly
		}
		yield(value.Unavailable(s.model.Elem, walker.err).Named(indexName(i)))
	}
}
