package op

import (
	"bytes"
	"errors"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/internal/debuginfo"
)

// errComputed says that a location has no Formula.
var errComputed = errors.New("its location is computed by a DWARF expression")

// Formulas reduces a location description to a formula for each piece. Of ctx
// it uses only what does not depend on a frame.
func Formulas(expr, frameBase []byte, ctx Context) ([]debuginfo.Formula, error) {
	var all []debuginfo.Formula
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

func reduce(expr, frameBase []byte, ctx Context) (f debuginfo.Formula, err error) {
	bias := int64(0)
	for c := cursor.New(expr, 0); c.More() && err == nil; {
		var in instruction
		if in, err = decode(&c, ctx.OffsetSize()); err != nil {
			break
		}
		switch {
		case f.Kind == debuginfo.FormulaMissing:
			if f, err = leaf(in, frameBase, ctx); in.op == opAddr || in.op == opAddrx {
				bias = int64(ctx.Bias())
				f.Offset += bias
			}
		case in.op == opPlusUconst && f.Kind <= debuginfo.FormulaTLS:
			f.Offset += int64(in.a)
		case in.op == opTLSAddress && f.Kind == debuginfo.FormulaAddress:
			f.Kind, f.Offset = debuginfo.FormulaTLS, f.Offset-bias
		case in.op == opStackValue && f.Kind == debuginfo.FormulaAddress:
			f = debuginfo.Formula{Kind: debuginfo.FormulaConstant, Bytes: Generic(uint64(f.Offset)).Bytes()}
		case in.op == opStackValue && f.Kind == debuginfo.FormulaAtRegister:
			f.Kind = debuginfo.FormulaRegisterValue
		case in.op == opStackValue && f.Kind == debuginfo.FormulaAtCFA:
			f.Kind = debuginfo.FormulaCFAValue
		default:
			err = errComputed
		}
	}
	return f, err
}

func leaf(in instruction, frameBase []byte, ctx Context) (debuginfo.Formula, error) {
	switch in.op {
	case opAddr, opConstu:
		return debuginfo.Formula{Kind: debuginfo.FormulaAddress, Offset: int64(in.a)}, nil
	case opAddrx, opConstx:
		n, err := ctx.Indexed(in.a)
		return debuginfo.Formula{Kind: debuginfo.FormulaAddress, Offset: int64(n)}, err
	case opRegx:
		return debuginfo.Formula{Kind: debuginfo.FormulaRegister, Register: int(in.a)}, nil
	case opBregx:
		return debuginfo.Formula{Kind: debuginfo.FormulaAtRegister, Register: int(in.a), Offset: int64(in.b)}, nil
	case opCFA:
		return debuginfo.Formula{Kind: debuginfo.FormulaAtCFA}, nil
	case opImplicitValue:
		return debuginfo.Formula{Kind: debuginfo.FormulaConstant, Bytes: bytes.Clone(in.block)}, nil
	case opFbreg:
		f, err := reduce(frameBase, nil, ctx)
		if f.Kind == debuginfo.FormulaRegister {
			f.Kind = debuginfo.FormulaAtRegister
		}
		if f.Offset += int64(in.b); err == nil && (f.Kind == debuginfo.FormulaAtRegister || f.Kind == debuginfo.FormulaAtCFA) {
			return f, nil
		}
	case opEntryValue, opParameterRef:
		return debuginfo.Formula{}, errors.New("it is known only from the caller's frame")
	}
	return debuginfo.Formula{}, errComputed
}
