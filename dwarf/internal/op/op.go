// Package op evaluates DWARF expressions and location descriptions.
//
// It covers DWARF 5 and the GNU forerunners of its operations. Steps, stack
// depth and calls are bounded, so malformed input gives an error. It has no
// state of its own.
package op

import (
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/debuginfo"
)

// Context is the frame and the unit that a variable's expression belongs to.
// Addresses are load addresses.
type Context interface {
	debuginfo.Machine
	Bias() uint64
	CFA() (uint64, error)
	FrameBase() (uint64, error)
	TLSAddress(offset uint64) (uint64, error)
	// EntryValue returns what a register, or with deref the memory that it pointed to, held on entry.
	EntryValue(register int, deref bool) (Value, error)
	// ParameterValue returns what the caller would have passed for a parameter that was removed.
	ParameterValue(parameter Ref) (Value, error)
	// VariableValue returns the value of a variable.
	VariableValue(variable Ref) (Value, error)
	// Procedure returns the location expression of an entry.
	Procedure(entry Ref) ([]byte, error)
	BaseType(entry Ref) (Type, error)
	// Indexed returns an entry of .debug_addr.
	Indexed(index uint64) (uint64, error)
	OffsetSize() int
}

// A Ref names an entry, by its offset in the unit or in the section.
type Ref struct {
	Offset  uint64
	Section bool
}

// A Piece is a run of a value's bits. An implicit pointer has Variable in place of a Target.
type Piece struct {
	debuginfo.Piece
	Variable Ref
}

// Locate evaluates a location description. What depends on an unavailable value is a Missing piece.
func Locate(expr []byte, ctx Context) ([]Piece, error) {
	e := evaluator{machine: ctx, ctx: ctx}
	var pieces []Piece
	for part, err := range split(expr, ctx.OffsetSize()) {
		if err != nil {
			return nil, err
		}
		piece, err := e.locate(part.expr)
		if errors.Is(err, debuginfo.ErrUnavailable) {
			piece = Piece{}
		} else if err != nil {
			return nil, err
		}
		piece.BitSize, piece.BitOffset = part.bitSize, part.bitOffset
		pieces = append(pieces, piece)
	}
	return pieces, nil
}

// Eval returns the value of an expression that starts with some numbers on the
// stack. The machine must be a Context for the operations that need one.
func Eval(expr []byte, m debuginfo.Machine, stack ...uint64) (Value, error) {
	e := evaluator{machine: m}
	e.ctx, _ = m.(Context)
	for _, n := range stack {
		e.push(Generic(n))
	}
	if err := e.run(expr, 0); err != nil {
		return Value{}, err
	}
	if e.place.Kind == debuginfo.InRegister { // as a frame base may be
		return e.register(e.place.Register, Type{})
	}
	v := e.pop()
	return v, e.err
}

func (e *evaluator) locate(expr []byte) (Piece, error) {
	e.depth, e.place, e.err = 0, Piece{}, nil
	if err := e.run(expr, 0); err != nil {
		return Piece{}, err
	}
	if e.place.Kind == debuginfo.Missing && e.depth > 0 {
		return Piece{Piece: debuginfo.Piece{Kind: debuginfo.InMemory, Address: e.pop().Uint()}}, nil
	}
	return e.place, nil
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("malformed DWARF expression: "+format, args...)
}
