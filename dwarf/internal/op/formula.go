package op

import (
	"bytes"
	"errors"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// FormulaKind says how a Formula is read.
type FormulaKind uint8

// The simple forms of a location. Address, AtRegister, AtCFA and TLS are in memory.
const (
	FormulaMissing FormulaKind = iota
	FormulaAddress
	FormulaAtRegister
	FormulaAtCFA
	FormulaTLS
	FormulaRegister
	FormulaRegisterValue
	FormulaCFAValue
	FormulaConstant
)

// A Formula says how to find a piece of a variable in any activation, without reading one.
type Formula struct {
	Kind     FormulaKind
	Register int
	Offset   int64
	Bytes    []byte
	BitSize  int64
}

// errComputed says that a location has no Formula.
var errComputed = errors.New("its location is computed by a DWARF expression")

// Formulas reduces a location description to a formula for each piece. Of ctx
// it uses only what does not depend on a frame.
func Formulas(expr, frameBase []byte, ctx Context) ([]Formula, error) {
	var all []Formula
	for part, err := range split(expr, ctx.OffsetSize()) {
		if err != nil {
			return nil, err
		}
		f, err := reduce(part.expr, frameBase, ctx)
		if err != nil {
			return nil, err
		}
		if part.bitOffset != 0 {
			return nil, errComputed
		}
		f.BitSize = part.bitSize
		all = append(all, f)
	}
	return all, nil
}

func reduce(expr, frameBase []byte, ctx Context) (f Formula, err error) {
	bias := int64(0)
	for c := cursor.New(expr, 0); c.More() && err == nil; {
		var in instruction
		if in, err = decode(&c, ctx.OffsetSize()); err != nil {
			break
		}
		switch {
		case f.Kind == FormulaMissing:
			if f, err = leaf(in, frameBase, ctx); in.op == opAddr || in.op == opAddrx {
				bias = int64(ctx.Bias())
				f.Offset += bias
			}
		case in.op == opPlusUconst && f.Kind <= FormulaTLS:
			f.Offset += int64(in.a)
		case in.op == opTLSAddress && f.Kind == FormulaAddress:
			f.Kind, f.Offset = FormulaTLS, f.Offset-bias
		case in.op == opStackValue && f.Kind == FormulaAddress:
			f = Formula{Kind: FormulaConstant, Bytes: Generic(uint64(f.Offset)).Bytes()}
		case in.op == opStackValue && f.Kind == FormulaAtRegister:
			f.Kind = FormulaRegisterValue
		case in.op == opStackValue && f.Kind == FormulaAtCFA:
			f.Kind = FormulaCFAValue
		default:
			err = errComputed
		}
	}
	return f, err
}

func leaf(in instruction, frameBase []byte, ctx Context) (Formula, error) {
	switch in.op {
	case opAddr, opConstu:
		return Formula{Kind: FormulaAddress, Offset: int64(in.a)}, nil
	case opAddrx, opConstx:
		n, err := ctx.Indexed(in.a)
		return Formula{Kind: FormulaAddress, Offset: int64(n)}, err
	case opRegx:
		return Formula{Kind: FormulaRegister, Register: int(in.a)}, nil
	case opBregx:
		return Formula{Kind: FormulaAtRegister, Register: int(in.a), Offset: int64(in.b)}, nil
	case opCFA:
		return Formula{Kind: FormulaAtCFA}, nil
	case opImplicitValue:
		return Formula{Kind: FormulaConstant, Bytes: bytes.Clone(in.block)}, nil
	case opFbreg:
		f, err := reduce(frameBase, nil, ctx)
		if f.Kind == FormulaRegister {
			f.Kind = FormulaAtRegister
		}
		if f.Offset += int64(in.b); err == nil && (f.Kind == FormulaAtRegister || f.Kind == FormulaAtCFA) {
			return f, nil
		}
	case opEntryValue, opParameterRef:
		return Formula{}, errors.New("it is known only from the caller's frame")
	}
	return Formula{}, errComputed
}
