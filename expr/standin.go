package expr

import (
	"encoding/binary"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// A variable that is not in the program's memory has a stand-in address while a text runs.
// That serves for loads and stores, but as a number it means nothing.

// root returns the value that addr is an offset from.
func root(addr *ir.Value) *ir.Value {
	for addr.Op == ir.OpAdd {
		addr = addr.Args[0]
	}
	return addr
}

// measures reports whether u computes with its address as a number, other than to relate two places in one object.
func (u use) measures() bool {
	v := u.instr
	if !v.Op.IsArithmetic() || v.Op == ir.OpAdd || v.Op == ir.OpSelect {
		return false
	}
	if v.Op != ir.OpCmp && v.Op != ir.OpSub {
		return true
	}
	own, other := root(v.Args[u.operand]), root(v.Args[1-u.operand])
	switch {
	case other.IsConst():
		return other.Int() != 0 || v.Op == ir.OpSub
	case other.Op == ir.OpAddr:
		return other.Sym() != own.Sym()
	}
	// One of the text's own variables, or the result of a call, may lead into the same object.
	for other.Op == ir.OpLoad {
		if other = root(other.Args[0]); other.Op == ir.OpAddr {
			return other.Sym().Linkage == ir.External
		}
	}
	return false
}

// measured lists the uses that measure the address of one of m's external symbols.
func measured(m *ir.Module) (all []use) {
	for u := range uses(m, func(v *ir.Value) bool { return v.Op == ir.OpAddr && v.Sym().Linkage == ir.External }) {
		if u.measures() {
			all = append(all, u)
		}
	}
	return all
}

// measureAtHome has each such use of an earlier result take the address that it was
// copied from. It fails for any other variable that is not in memory.
func (x *execution) measureAtHome() error {
	c := x.code
	for i, u := range c.measured {
		if u.instr == nil {
			continue
		}
		addr := u.instr.Args[u.operand]
		base := root(addr)
		v, err := x.bind(base.Sym().Name)
		if _, inMemory := v.Address(); err != nil || inMemory {
			continue // the engine reports the error, if it gets that far
		}
		var home [arch.WordSize]byte
		if err := pointHome(home[:], v, 0); err != nil {
			return err
		}
		b := u.instr.Block
		offset := b.Func.NewValue(ir.OpSub, ir.Ptr, addr, base)
		moved := b.Func.NewValue(ir.OpAdd, ir.Ptr, offset, b.Func.Int(ir.Ptr, int64(binary.LittleEndian.Uint64(home[:]))))
		offset.Block, moved.Block, u.instr.Args[u.operand] = b, b, moved
		b.Instrs = slices.Insert(b.Instrs, slices.Index(b.Instrs, u.instr), offset, moved)
		c.measured[i] = use{}
	}
	return nil
}
