// Package compiler stands in for the compiler until that is built.
package compiler

import (
	"errors"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

var errUnbuilt = errors.New("the compiler is not built yet")

type Bisect struct{ Limit int }
type Target struct {
	CPU      *arch.CPU
	Features []string
}
type Options struct {
	Bisect                 *Bisect
	KeepFrames, Exceptions bool
}
type UnwindRow struct {
	Low, High, CFAOffset int
	CFA                  arch.Reg
	Saved                []struct{ Reg, Offset int }
}
type Object struct {
	Code, Data         []byte
	DataAlign, EHFrame int
	Imports            []*ir.Symbol
	Funcs              []struct {
		Sym          *ir.Symbol
		Offset, Size int
		Unwind       []UnwindRow
		Lines        []struct{ Offset, Line int }
	}
	Failures []struct {
		Offset  int
		Message string
		Args    []arch.Reg
	}
}

func (Target) Check() error                                { return nil }
func (*Object) Link(code, data uint64) error               { return errUnbuilt }
func (*Object) Listing() string                            { return "" }
func Optimize(*ir.Module, Target, Options) error           { return errUnbuilt }
func Compile(*ir.Module, Target, Options) (*Object, error) { return nil, errUnbuilt }
