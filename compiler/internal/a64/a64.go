// Package a64 is the back end for AArch64.
//
// Without NEON, integer code touches no floating-point register, so it runs on
// bare metal where those are off. A Machine is not changed by use, so
// goroutines may share one.
package a64

import (
	"slices"

	"github.com/dbg/dbg/compiler/internal/isel"
	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	enc "github.com/dbg/dbg/internal/asm/a64enc"
	"github.com/dbg/dbg/internal/ir"
)

// A Machine is an AArch64 CPU with some features.
type Machine struct{ NEON bool }

const (
	x0, v0   = mir.Int0, mir.Float0
	ip0, ip1 = x0 + 16, x0 + 17
	fp, lr   = x0 + 29, x0 + 30
	sp, zr   = x0 + 31, x0 + 31
)

// A call keeps only the low half of v8 to v15, so whole vectors stay out of them.
var (
	scratchInts    = mir.Span(x0, x0+15)
	scratchVectors = slices.Concat(mir.Span(v0, v0+7), mir.Span(v0+16, v0+31))
)

var registers = mir.Registers{
	CPU: arch.AArch64,
	Order: [mir.NumClasses][]mir.Reg{
		slices.Concat(scratchInts, mir.Span(x0+19, fp)),
		slices.Concat(scratchVectors, mir.Span(v0+8, v0+15)),
		scratchVectors,
	},
	CallerSaved: mir.Set(scratchInts...) | mir.Set(scratchVectors...) | mir.Set(x0+18, lr),
	SP:          sp, FP: fp, Link: lr,
	TailCallee: ip0,
	Reserved:   mir.Set(ip0, ip1),
	FloatDWARF: arch.V0,
}

func (*Machine) Registers() *mir.Registers { return &registers }

// CopyType is the widest type to copy memory with.
func (m *Machine) CopyType() ir.Type {
	if m.NEON {
		return ir.Vector(ir.I64, 2)
	}
	return ir.I64
}

const (
	opWord       = mir.FirstTargetOp + iota // Code, with Dst and Src in its register fields
	opLoadSigned                            // a Load that extends the sign
	opRelease                               // an ordered store of Src[0] at Src[1]
	opExchange                              // Dst = the value at Src[0], which becomes Src[2] if it was Src[1]
	opBranch                                // Code, which may test Src[0]
)

// Native reports whether v can be selected as it is.
func (m *Machine) Native(v *ir.Value) bool {
	if v.Type.IsVector() {
		return laneOp(v) != 0
	}
	switch v.Op {
	case ir.OpPopcnt:
		return m.NEON
	case ir.OpRotl, ir.OpClz, ir.OpCtz, ir.OpBswap, ir.OpCmpXchg, ir.OpUIToF, ir.OpFToUI:
		return true
	}
	return false
}

// IsFree reports whether a conversion needs no instruction.
func (*Machine) IsFree(v *ir.Value) bool { return isel.IsFreeWithZeroedUpper(v) }

type selector struct{ *isel.Selector }

// word emits an instruction with the given registers, and returns dst.
func (s selector) word(in enc.Inst, dst mir.Reg, src ...mir.Reg) mir.Reg {
	out := mir.Inst{Op: opWord, Code: uint32(in), Dst: dst}
	copy(out.Src[:], src)
	return s.Emit(out)
}
