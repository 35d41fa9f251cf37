// Package x86 is the back end for x86-64.
//
// The baseline is SSE3. With AVX, every vector instruction takes its VEX form.
// A Machine is not changed by use, so goroutines may share one.
package x86

import (
	"github.com/dbg/dbg/compiler/internal/isel"
	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	enc "github.com/dbg/dbg/internal/asm/x86enc"
	"github.com/dbg/dbg/internal/ir"
)

// A Machine is an x86-64 CPU with some features. Each vector extension needs the ones before it.
type Machine struct {
	SSE41, SSE42, AVX, AVX2   bool
	Popcnt, Lzcnt, BMI1, BMI2 bool
}

const (
	rax = mir.Int0 + iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
)

var vectorRegs = mir.Span(mir.Float0, mir.Float0+15)

var registers = mir.Registers{
	CPU: arch.X86_64,
	Order: [...][]mir.Reg{
		{rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx, r14, r15, r12, r13, rbp},
		vectorRegs, vectorRegs, vectorRegs,
	},
	CallerSaved: mir.Set(rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11) | mir.Set(vectorRegs...),
	SP:          rsp, FP: rbp,
	TailCallee:   r11,
	TableScratch: mir.Set(r10, r11),
	IntDWARF: []arch.Reg{arch.RAX, arch.RCX, arch.RDX, arch.RBX, arch.RSP, arch.RBP, arch.RSI, arch.RDI,
		arch.R8, arch.R9, arch.R10, arch.R11, arch.R12, arch.R13, arch.R14, arch.R15},
	FloatDWARF: arch.XMM0,
}

func (*Machine) Registers() *mir.Registers { return &registers }

// CopyType is the widest type to copy memory with.
func (*Machine) CopyType() ir.Type { return ir.Vector(ir.I64, 2) }

// The instructions. Their ModRM.rm operand is the address, or else Src[1], or
// else Dst; ModRM.reg is Dst, or else Src[0]; VEX.vvvv is what remains.
const (
	opInt    = mir.FirstTargetOp + iota // Code is an enc.Op
	opLocked                            // the same, with a lock prefix
	opVector                            // the same, for SSE or AVX
	opPlain                             // Code is an enc.Plain
	opBswap                             // of Dst
	opMoveIf                            // a Copy of a float, if the condition Aux holds
	opBranch                            // on the condition Aux
	opSet                               // Dst = the condition Aux, as 0 or 1
)

// Native reports whether v can be selected as it is.
func (m *Machine) Native(v *ir.Value) bool {
	if v.Type.IsVector() {
		if v.Op == ir.OpCmp {
			return v.Cond == ir.Eq || v.Cond == ir.SGt || v.Cond.IsFloat() && v.Cond != ir.FGt && v.Cond != ir.FGe
		}
		return m.laneOp(v.Op, v.Type) != 0
	}
	switch v.Op {
	case ir.OpCmp:
		return v.Args[0].Type != ir.I1
	case ir.OpPopcnt:
		return m.Popcnt
	case ir.OpAtomicRMW:
		return v.RMW() == ir.OpAdd || v.RMW() == ir.OpSub || v.RMW() == ir.OpCopy
	case ir.OpRotl, ir.OpClz, ir.OpCtz, ir.OpBswap, ir.OpCmpXchg:
		return true
	}
	return false
}

// IsFree reports whether a conversion needs no instruction.
func (*Machine) IsFree(v *ir.Value) bool { return isel.IsFreeWithZeroedUpper(v) }

// size returns the operand size that arithmetic on t uses.
func size(t ir.Type) uint8 { return uint8(max(t.Size(), 4)) }

func inst(op enc.Op, size uint8) mir.Inst { return mir.Inst{Op: opInt, Code: uint32(op), Size: size} }

func plain(p enc.Plain) mir.Inst { return mir.Inst{Op: opPlain, Code: uint32(p)} }
