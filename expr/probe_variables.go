package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
)

// locate emits the address that an external symbol has for the thread that runs
// the probe. It returns nil for one whose address is the same for every hit.
func (pb *probeBuilder) locate(b *ir.Builder, block *ir.Value, m *ir.Module, s *ir.Symbol) (*ir.Value, error) {
	if name, ok := strings.CutPrefix(s.Name, "$"); ok {
		r := pb.site.CPU.Register(name)
		if _, varies := pb.provider(s.Name, nil); varies {
			return nil, fmt.Errorf("it reads %s", s.Name)
		} else if r == nil {
			return nil, nil
		}
		addr, err := pb.site.Register(b, block, r.DWARF)
		if err != nil {
			return nil, fmt.Errorf("it reads $%s", name)
		}
		return b.Offset(addr, int64(r.Offset)), nil
	}
	if module, isLocal := pb.threadLocalHome(s); isLocal {
		return pb.locateThreadLocal(b, block, s, module)
	}
	v := pb.names.referents[s.Name].variable
	if v == nil {
		return nil, nil
	}
	formulas, err := v.Formulas(pb.site.Scope.PC)
	var addr *ir.Value
	switch {
	case err != nil:
	case !isInMemory(formulas) && slices.ContainsFunc(slices.Collect(uses(m, addressOf(s))), use.measures):
		err = errors.New("it has no address")
	case len(formulas) == 1 && formulas[0].BitSize == 0 && isStorage(formulas[0]):
		addr, err = pb.address(b, block, formulas[0])
	default:
		addr, err = pb.assemble(b, block, m, s, v, formulas)
	}
	if err != nil {
		return nil, fmt.Errorf("'%s' cannot be read there: %w", v.Name, err)
	}
	return addr, nil
}

func (pb *probeBuilder) locateThreadLocal(b *ir.Builder, block *ir.Value, s *ir.Symbol, module *program.Module) (*ir.Value, error) {
	if module != nil && !pb.process.HasStaticTLS(module) || pb.site.Sample == 0 {
		return nil, fmt.Errorf("the thread-local '%s' is at no fixed place", displayName(s.Name))
	}
	v, err := pb.bind(s.Name)
	if err != nil {
		return nil, err
	}
	addr, ok := v.Address()
	if !ok {
		return nil, cannotRead(v.Name, v.Err())
	}
	return pb.site.ThreadLocal(b, block, addr), nil
}

func isInMemory(formulas []program.Formula) bool {
	return len(formulas) == 1 && formulas[0].BitSize == 0 && isStorage(formulas[0]) && formulas[0].Kind != program.FormulaRegister
}

func isStorage(f program.Formula) bool {
	switch f.Kind {
	case program.FormulaAddress, program.FormulaAtRegister, program.FormulaAtCFA, program.FormulaRegister:
		return true
	}
	return false
}

// address emits what a formula computes: the address of its storage, or else its value.
func (pb *probeBuilder) address(b *ir.Builder, block *ir.Value, f program.Formula) (*ir.Value, error) {
	switch f.Kind {
	case program.FormulaAddress:
		return b.Int(ir.Ptr, f.Offset), nil
	case program.FormulaRegister:
		return pb.site.Register(b, block, arch.Reg(f.Register))
	case program.FormulaAtRegister, program.FormulaRegisterValue:
		return pb.site.RegisterPlus(b, block, arch.Reg(f.Register), f.Offset)
	case program.FormulaAtCFA, program.FormulaCFAValue:
		return pb.site.CFAPlus(b, block, f.Offset)
	}
	return nil, errors.New("its location is of a kind that only the debugger reads")
}

// assemble copies a variable's pieces into a slot, provided that the text only reads, and reads none that is missing.
func (pb *probeBuilder) assemble(b *ir.Builder, block *ir.Value, m *ir.Module, s *ir.Symbol, v *program.Variable, formulas []program.Formula) (*ir.Value, error) {
	size, _ := types.Sizeof(v.Type())
	slot := b.Slot(size+arch.WordSize, 16) // a computed piece is stored as a whole word
	known := make([]bool, size)
	var offset int64
	for _, f := range formulas {
		if f.BitSize%8 != 0 {
			return nil, errors.New("it is split within a byte")
		}
		length := size - offset
		if f.BitSize != 0 {
			length = min(length, f.BitSize/8)
		}
		to := b.Offset(slot, offset)
		switch f.Kind {
		case program.FormulaMissing:
		case program.FormulaConstant:
			for i, c := range f.Bytes[:min(length, int64(len(f.Bytes)))] {
				b.Store(b.Offset(to, int64(i)), b.Int(ir.I8, int64(c)))
			}
		default:
			from, err := pb.address(b, block, f)
			switch {
			case err != nil:
				return nil, err
			case isStorage(f):
				b.Memcpy(to, from, b.Int(ir.I64, length))
			case length > arch.WordSize:
				return nil, errors.New("it is wider than the value that stands for it")
			default:
				b.Store(to, from)
			}
		}
		for ; length > 0; offset, length = offset+1, length-1 {
			known[offset] = f.Kind != program.FormulaMissing
		}
	}
	for u := range uses(m, addressOf(s)) {
		_, stores, length := u.access()
		if stores && u.operand == 0 {
			return nil, errors.New("it has no single place to be assigned")
		}
		if length == 0 || !u.known || u.offset < 0 || u.offset+length > size {
			u.offset, length = 0, size
		}
		for _, there := range known[u.offset : u.offset+length] {
			if !there {
				return nil, program.ErrUnavailable
			}
		}
	}
	return slot, nil
}
