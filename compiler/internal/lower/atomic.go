package lower

import (
	"github.com/dbg/dbg/compiler/internal/helpers"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// lowerAtomic leaves only integer operations, and builds on OpCmpXchg those that the CPU lacks.
func (l *lowering) lowerAtomic(v *ir.Value) *ir.Value {
	t := v.Type
	if v.Op == ir.OpStore {
		t = v.Args[1].Type
	}
	bits := ir.Int(int(shapeOf(ir.Param{Type: t}).Size))
	switch {
	case t.IsFloat() && v.Op == ir.OpLoad:
		load := l.f.CopyValue(v)
		load.Type = bits
		return l.emit(ir.OpBitcast, t, l.add(load))
	case t.IsFloat():
		v.Args[1] = l.emit(ir.OpBitcast, bits, v.Args[1])
		return l.lowerAtomic(v)
	case t == ir.I128 && l.CPU == arch.RISCV64:
		l.refuse("a 16-byte atomic operation")
	case t == ir.I128 && v.Op == ir.OpLoad:
		return l.emit(ir.OpCmpXchg, t, v.Args[0], l.int(t, 0), l.int(t, 0))
	case t == ir.I128 && v.Op == ir.OpStore:
		l.callSymbol(helpers.AtomicUpdate(l.module, ir.OpCopy, t), v.Args...)
		return nil
	case v.Op == ir.OpAtomicRMW && (t == ir.I128 || !l.Native(v)):
		return l.callSymbol(helpers.AtomicUpdate(l.module, v.RMW(), t), v.Args...)
	case v.Op == ir.OpCmpXchg && !l.Native(v):
		return l.callSymbol(helpers.NarrowExchange(l.module, t), v.Args...)
	}
	return v
}

// exchangePair lowers an OpCmpXchg of I128 to one with a *Transfer, as both
// CPUs that can do it are given fixed registers: for the address, the expected
// value and the new one. The old value comes back as a function's result would.
func (l *lowering) exchangePair(v *ir.Value) pair {
	regs := []arch.Reg{arch.RDI, arch.RAX, arch.RDX, arch.RBX, arch.RCX}
	if l.CPU == arch.AArch64 {
		regs = l.CPU.Args[2:7]
	}
	expected, replacement := l.pairOf(v.Args[1]), l.pairOf(v.Args[2])
	l.keep(l.f.NewValue(ir.OpCmpXchg, ir.Void, v.Args[0], expected.lo, expected.hi, replacement.lo, replacement.hi)).Aux = &Transfer{Regs: regs}
	return pair{l.readReg(ir.I64, l.CPU.Result), l.readReg(ir.I64, l.CPU.Result+1)}
}
