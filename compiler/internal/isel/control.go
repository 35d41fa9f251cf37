package isel

import (
	"github.com/dbg/dbg/compiler/internal/lower"
	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// selectValue selects what is the same on every CPU, and hands on the rest.
func (s *Selector) selectValue(v *ir.Value) {
	switch v.Op {
	case ir.OpParam:
		if v.Type != ir.F80 {
			s.Copy(s.Def(v), s.Physical(lower.IncomingReg(v)), v.Type)
		}
	case ir.OpBitcast:
		s.Copy(s.Def(v), s.Reg(v.Args[0]), v.Type)
	case ir.OpStackSave:
		s.Copy(s.Def(v), s.regs.SP, ir.Ptr)
	case ir.OpStackRestore:
		s.Copy(s.regs.SP, s.Reg(v.Args[0]), ir.Ptr)
	case ir.OpCall, ir.OpInvoke:
		s.call(mir.Call, v)
	case ir.OpReturn:
		if t := v.Aux.(*lower.Transfer); t.Tail {
			s.call(mir.TailCall, v)
		} else {
			s.Emit(mir.Inst{Op: mir.Return, Uses: s.transfer(t.Regs, v.Args)})
		}
	case ir.OpCmpXchg:
		if t, isPair := v.Aux.(*lower.Transfer); isPair {
			old := mir.Set(s.Physical(s.regs.CPU.Result), s.Physical(s.regs.CPU.Result+1))
			s.Emit(mir.Inst{Op: mir.ExchangePair, Uses: s.transfer(t.Regs, v.Args), Clobbers: old})
		} else {
			s.machine.Select(s, v)
		}
	case ir.OpJump:
		s.phiCopies(v.Block, v.Block.Succs[0])
		for _, in := range s.hoisted[s.blockOf(v.Block)] {
			s.Emit(in)
		}
		s.Emit(mir.Inst{Op: mir.Jump})
	case ir.OpSwitch:
		s.f.Tables = append(s.f.Tables, lower.JumpTable(v))
		s.Emit(mir.Inst{Op: mir.Table, Src: [3]mir.Reg{s.Reg(v.Args[0])}, Ref: int32(len(s.f.Tables) - 1), Clobbers: s.regs.TableScratch})
	case ir.OpFail:
		s.fail(v)
	case ir.OpUnreachable:
		s.Emit(mir.Inst{Op: mir.Trap, Ref: -1})
	default:
		if !IsLeaf(v) {
			s.machine.Select(s, v)
		}
	}
}

// transfer puts values in the given registers.
func (s *Selector) transfer(regs []arch.Reg, values []*ir.Value) (set mir.RegSet) {
	for i, x := range values {
		if x.Type == ir.F80 {
			s.Need(x)
		} else {
			set |= mir.Set(s.Into(s.Physical(regs[i]), x))
		}
	}
	return set
}

// Need has v selected, though it takes no register: it is on the x87 stack.
func (s *Selector) Need(v *ir.Value) { s.values[v.ID].needed = true }

func (s *Selector) call(op mir.Op, v *ir.Value) {
	t, callee := v.Aux.(*lower.Transfer), v.Args[0]
	in := mir.Inst{Op: op, Uses: s.transfer(t.Regs, v.Args[1:])}
	switch {
	case callee.Op == ir.OpAddr:
		in.Ref = s.symbol(callee.Sym())
	case op == mir.TailCall:
		in.Src[0] = s.Into(s.regs.TailCallee, callee)
	default:
		in.Src[0] = s.Reg(callee)
	}
	if op == mir.Call {
		in.Clobbers = s.regs.CallerSaved
	}
	if v.Op == ir.OpInvoke {
		s.blockOf(v.Block.Succs[1]).Landing = t.Landing
	}
	s.Emit(in)
}

func (s *Selector) fail(v *ir.Value) {
	in, failure := mir.Inst{Op: mir.Trap, Ref: int32(len(s.f.Failures))}, mir.Failure{Message: v.Message()}
	if v.Flags == lower.FailsIfZero {
		in.Src[0], in.Size = s.Reg(v.Args[0]), uint8(v.Args[0].Type.Size())
	} else {
		in.Uses, failure.Args = s.transfer(s.regs.CPU.Args, v.Args), len(v.Args)
	}
	s.f.Failures = append(s.f.Failures, failure)
	s.Emit(in)
}

// phiCopies sets the phis of to, all at once.
func (s *Selector) phiCopies(from, to *ir.Block) {
	phis := to.Phis()
	if len(phis) == 0 {
		return
	}
	edge := to.PredIndex(from)
	// An operand that is itself one of these phis is set aside first.
	saved := make([]mir.Reg, len(phis))
	for i, phi := range phis {
		if x := s.source(phi.Args[edge]); x.Op == ir.OpPhi && x.Block == to && x != phi {
			saved[i] = s.Into(s.Temp(phi.Type), x)
		}
	}
	for i, phi := range phis {
		if saved[i] != 0 {
			s.Copy(s.Def(phi), saved[i], phi.Type)
		} else if s.source(phi.Args[edge]) != phi {
			s.Into(s.Def(phi), phi.Args[edge])
		}
	}
}
