// Package ir is the typed SSA form that expressions are lowered to, with its
// builder, verifier, text form and interpreter. It knows no CPU, beyond
// addresses of 64 bits and little-endian memory.
//
// A Module holds symbols, some of which define a Func or Data. A Func is a graph of
// Blocks, each a list of Values that opens with its phis and ends with a terminator.
// Every use of a value is dominated by its definition. Verify checks the invariants.
//
// A Module belongs to one goroutine at a time.
package ir

import (
	"slices"
	"strconv"

	"github.com/dbg/dbg/internal/abi"
)

// A Module is a unit of compilation. The zero Module is empty and ready for use.
type Module struct {
	Symbols []*Symbol

	byName map[string]*Symbol // built once the list is too long to scan
}

// Linkage says where a symbol is defined, and who may refer to it.
type Linkage uint8

const (
	External  Linkage = iota // defined elsewhere; the caller supplies the address
	Exported                 // defined here and always kept, as the user can name it
	Private                  // defined here and dropped if the module does not use it
	Available                // as External, with a copy of the body for inlining, which is never emitted
)

// A Symbol is a named address. A definition has either a Func or Data.
type Symbol struct {
	Name    string
	Linkage Linkage
	Attrs   Attrs
	Func    *Func
	Data    *Data

	// Addr is the address in the target, or 0 while that is not known.
	Addr uint64
	// Inlinable is the optimizer's copy of a small function, kept for Module.Link.
	Inlinable *Func
}

// Data is a static object.
type Data struct {
	Size     int64
	Align    int
	Bytes    []byte // the initial contents; any rest is zero
	Relocs   []Reloc
	ReadOnly bool
}

// A Reloc sets the 8 bytes at Offset to the address of Sym plus Addend.
type Reloc struct {
	Offset int64
	Sym    *Symbol
	Addend int64
}

// Ext says how the calling convention widens a small integer.
type Ext uint8

const (
	NoExt Ext = iota
	SignExt
	ZeroExt
)

// A Param describes an argument or result as C sees it.
//
// An aggregate has a Shape, and Type is then ignored. It travels through the IR by
// address: the caller gives the address of the bytes, and the callee receives that of
// its own copy (or, if the Shape is Indirect, that very address). An aggregate result adds an operand before the arguments, and a
// parameter before the others: the address to store it at, which nothing else may alias.
// Such a call or return has no value.
type Param struct {
	Type  Type
	Ext   Ext
	Shape *abi.Shape
}

// ValueType returns the type of the IR value that stands for an argument.
func (p Param) ValueType() Type {
	if p.Shape != nil {
		return Ptr
	}
	return p.Type
}

// A Signature is a function's C-level type. That of a variadic call lists every
// argument passed, of which the first Fixed are the declared ones.
type Signature struct {
	Params   []Param
	Result   Param
	Variadic bool
	Fixed    int
}

// ResultType returns the type of a call's value.
func (s *Signature) ResultType() Type {
	if s.Result.Shape != nil {
		return Void
	}
	return s.Result.Type
}

// Hidden returns the number of operands that precede the arguments: 1 for an
// aggregate result, else 0.
func (s *Signature) Hidden() int {
	if s.Result.Shape != nil {
		return 1
	}
	return 0
}

// Matches reports whether a call of type s passes and receives the same IR values
// as a function of type t, neither being variadic.
func (s *Signature) Matches(t *Signature) bool {
	same := func(p, q Param) bool {
		if p.Shape != nil && q.Shape != nil {
			return p.Shape.Size == q.Shape.Size
		}
		return p.Shape == q.Shape && p.Type == q.Type
	}
	return !s.Variadic && !t.Variadic && same(s.Result, t.Result) && slices.EqualFunc(s.Params, t.Params, same)
}

// scanLimit is the length up to which a list is searched in preference to building a map.
const scanLimit = 12

// Lookup returns the symbol with the given name, or nil.
func (m *Module) Lookup(name string) *Symbol {
	if m.byName != nil {
		return m.byName[name]
	}
	for _, s := range m.Symbols {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// Declare returns the symbol with the given name. A new one is External, with the
// attributes of the library function of that name, if any.
func (m *Module) Declare(name string) *Symbol {
	if s := m.Lookup(name); s != nil {
		return s
	}
	s := &Symbol{Name: name, Attrs: libraryAttrs(name)}
	m.Symbols = append(m.Symbols, s)
	if m.byName != nil {
		m.byName[name] = s
	} else if len(m.Symbols) > scanLimit {
		m.byName = make(map[string]*Symbol)
		for _, s := range m.Symbols {
			m.byName[s.Name] = s
		}
	}
	return s
}

// UniqueName returns a name that begins with prefix and is not in use.
func (m *Module) UniqueName(prefix string) string {
	for n := len(m.Symbols); ; n++ {
		if name := prefix + "." + strconv.Itoa(n); m.Lookup(name) == nil {
			return name
		}
	}
}

// NewFunc defines a function, which has an empty entry block. An earlier
// declaration of the name becomes this definition.
func (m *Module) NewFunc(name string, linkage Linkage, sig *Signature) *Func {
	s := m.define(name, linkage)
	s.Func = newFunc(s, sig)
	s.Func.NewBlock()
	return s.Func
}

// NewData defines a static object. An earlier declaration of the name becomes this definition.
func (m *Module) NewData(name string, linkage Linkage, data *Data) *Symbol {
	s := m.define(name, linkage)
	s.Data = data
	return s
}

func (m *Module) define(name string, linkage Linkage) *Symbol {
	s := m.Declare(name)
	s.Linkage, s.Func, s.Data = linkage, nil, nil
	s.Attrs &^= libraryAttrs(name)
	return s
}

// Funcs returns the functions that have a body.
func (m *Module) Funcs() []*Func {
	var funcs []*Func
	for _, s := range m.Symbols {
		if s.Func != nil {
			funcs = append(funcs, s.Func)
		}
	}
	return funcs
}

// RemoveSymbols drops the symbols for which dead is true, and reports whether there were any.
func (m *Module) RemoveSymbols(dead func(*Symbol) bool) bool {
	n := len(m.Symbols)
	m.Symbols = slices.DeleteFunc(m.Symbols, func(s *Symbol) bool {
		if !dead(s) {
			return false
		}
		delete(m.byName, s.Name)
		return true
	})
	return len(m.Symbols) != n
}
