package program

import (
	"errors"

	"github.com/dbg/dbg/dwarf"
	"github.com/dbg/dbg/internal/debuginfo"
)

// The vocabulary of locations is that of package debuginfo, which documents it.
type (
	Machine     = debuginfo.Machine
	Location    = debuginfo.Location
	Piece       = debuginfo.Piece
	PieceKind   = debuginfo.PieceKind
	Formula     = debuginfo.Formula
	FormulaKind = debuginfo.FormulaKind
)

// The kinds of piece.
const (
	Missing         = debuginfo.Missing
	InMemory        = debuginfo.InMemory
	InRegister      = debuginfo.InRegister
	Computed        = debuginfo.Computed
	ImplicitPointer = debuginfo.ImplicitPointer
)

// The kinds of formula.
const (
	FormulaMissing       = debuginfo.FormulaMissing
	FormulaAddress       = debuginfo.FormulaAddress
	FormulaAtRegister    = debuginfo.FormulaAtRegister
	FormulaAtCFA         = debuginfo.FormulaAtCFA
	FormulaTLS           = debuginfo.FormulaTLS
	FormulaRegister      = debuginfo.FormulaRegister
	FormulaRegisterValue = debuginfo.FormulaRegisterValue
	FormulaCFAValue      = debuginfo.FormulaCFAValue
	FormulaConstant      = debuginfo.FormulaConstant
)

// ErrUnavailable marks a value that the program no longer holds.
var ErrUnavailable = debuginfo.ErrUnavailable

// A Frame is one activation of a function that is not inlined.
type Frame interface {
	Machine
	// PC is the address for lookups: in a caller, the return address less one.
	PC() uint64
	CFA() (uint64, error)
	// TLSAddress returns the address of an offset in the thread's block for a module.
	TLSAddress(m *Module, offset uint64) (uint64, error)
	// Caller returns the calling frame, or nil. It is asked only for entry values.
	Caller() Frame
}

// A moduleFrame is a frame as one module's debug information sees it.
type moduleFrame struct {
	Frame
	module *Module
}

func (m *Module) frame(f Frame) dwarf.Frame {
	if f == nil {
		f = noFrame{Program: m.program}
	}
	return moduleFrame{f, m}
}

func (f moduleFrame) PC() debuginfo.Addr { return f.module.linked(f.Frame.PC()) }
func (f moduleFrame) Bias() uint64       { return f.module.bias }

func (f moduleFrame) TLSAddress(offset uint64) (uint64, error) {
	return f.Frame.TLSAddress(f.module, offset)
}

func (f moduleFrame) Caller() (dwarf.Frame, *dwarf.File) {
	if caller := f.Frame.Caller(); caller != nil {
		if m := f.module.program.fileAt(caller.PC()); m != nil {
			return m.frame(caller), m.file
		}
	}
	return nil, nil
}

// noFrame has only the contents of the files.
type noFrame struct {
	*Program
	pc uint64
}

var errNoFrame = errors.New("it has no value without a frame of a running program")

func (f noFrame) PC() uint64                 { return f.pc }
func (noFrame) Register(int) ([]byte, error) { return nil, errNoFrame }
func (noFrame) CFA() (uint64, error)         { return 0, errNoFrame }
func (noFrame) Caller() Frame                { return nil }

func (noFrame) TLSAddress(*Module, uint64) (uint64, error) {
	return 0, errors.New("it is thread-local, and there is no thread")
}
