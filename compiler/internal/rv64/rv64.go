// Package rv64 is the back end for RV64GC.
//
// A register that holds an I32 holds it sign-extended, as the calling
// convention and the 32-bit instructions have it. The Machine has no state.
package rv64

import (
	"slices"

	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// A Machine is an RV64GC CPU.
type Machine struct{}

const (
	zero, f0   = mir.Int0, mir.Float0
	ra, sp, fp = zero + 1, zero + 2, zero + 8
	t1, t5, t6 = zero + 6, zero + 30, zero + 31
)

var (
	scratchInts   = slices.Concat(mir.Span(zero+10, zero+17), mir.Span(zero+5, zero+7), mir.Span(zero+28, t5))
	scratchFloats = slices.Concat(mir.Span(f0+10, f0+17), mir.Span(f0, f0+7), mir.Span(f0+28, f0+31))
)

var registers = mir.Registers{
	CPU: arch.RISCV64,
	Order: [mir.NumClasses][]mir.Reg{
		slices.Concat(scratchInts, mir.Span(zero+18, zero+27), []mir.Reg{zero + 9, fp}),
		slices.Concat(scratchFloats, mir.Span(f0+18, f0+27), mir.Span(f0+8, f0+9)),
	},
	CallerSaved: mir.Set(scratchInts...) | mir.Set(scratchFloats...) | mir.Set(ra),
	SP:          sp, FP: fp, Link: ra,
	TailCallee:   t1,
	TableScratch: mir.Set(t5),
	Reserved:     mir.Set(t6),
	FloatDWARF:   arch.F0,
}

func (*Machine) Registers() *mir.Registers { return &registers }

// CopyType is the widest type to copy memory with.
func (*Machine) CopyType() ir.Type { return ir.I64 }

// VectorBytes is zero: RV64GC has no vectors.
func (*Machine) VectorBytes() int { return 0 }

// Vectorizes accepts nothing.
func (*Machine) Vectorizes(ir.Op, ir.Type, ir.Type) bool { return false }

const (
	opWord       = mir.FirstTargetOp + iota // Code, with Dst and Src in its register fields
	opLoadSigned                            // a Load that extends the sign, as one of 4 bytes always does
	opExchange                              // Dst = the value at Src[0], which becomes Src[2] if it was Src[1]
	opMoveIf                                // a Copy, if the branch Code on Src[1] and Src[2] would be taken
	opBranch                                // Code, on Src[1] and Src[2]
)

// Native reports whether v can be selected as it is.
func (*Machine) Native(v *ir.Value) bool {
	switch v.Op {
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		return v.Type >= ir.I32
	}
	return v.Op == ir.OpUIToF || v.Op == ir.OpFToUI
}

// IsFree reports whether a conversion needs no instruction.
func (*Machine) IsFree(v *ir.Value) bool {
	switch x := v.Args[0]; v.Op {
	case ir.OpTrunc:
		return v.Type < ir.I32
	case ir.OpSExt:
		return x.Type == ir.I32
	default:
		return x.Type == ir.I1 || x.Op == ir.OpLoad && x.Type < ir.I32
	}
}
