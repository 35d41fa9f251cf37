package patch

import (
	"slices"

	"github.com/dbg/dbg/internal/arch"
	a64 "github.com/dbg/dbg/internal/asm/a64enc"
)

type a64Builder struct{ *builder }

func (b a64Builder) emit(insts ...a64.Inst) { b.Code = a64.Append(b.Code, insts...) }

// access loads or stores a slot of the block, all of which are within an instruction's reach.
func (b a64Builder) access(op a64.Inst, size int, r a64.Reg, offset int64) {
	inst, _ := op.Offset(size, r, a64.SP, offset)
	b.emit(inst)
}

func (b a64Builder) moveGeneral(op a64.Inst) {
	for _, r := range b.Saved {
		b.access(op, 8, a64.Reg(r-arch.X0), b.slot(r))
	}
}

func (b a64Builder) moveVectors(op a64.Inst) {
	for _, r := range b.vectors {
		b.access(op, 16, a64.Reg(r-arch.V0), b.slot(r))
	}
}

func (b a64Builder) saveSystem(r a64.SystemReg, offset int64) {
	b.emit(a64.Mrs(a64.IP0, r))
	b.access(a64.Str, 8, a64.IP0, offset)
}

func (b a64Builder) restoreSystem(r a64.SystemReg, offset int64) {
	b.access(a64.Ldr, 8, a64.IP0, offset)
	b.emit(a64.Msr(r, a64.IP0))
}

// forward emits a branch, and returns a function that points it at the code emitted next.
func (b a64Builder) forward(branch a64.Inst) func() {
	at := len(b.Code)
	b.emit(branch)
	return func() { copy(b.Code[at:], a64.Append(nil, branch.To(int64(len(b.Code)-at)))) }
}

func (b a64Builder) build() {
	sp := b.cpu.SP
	b.choose(arch.X0, arch.X0+arch.Reg(a64.IP0), b.cpu.RA)

	b.state(Saving, sp, 0)
	b.Code = a64.AddConst(b.Code, a64.SP, a64.SP, -BlockSize)
	b.state(Saving, sp, BlockSize)
	b.moveGeneral(a64.Str)
	b.moveVectors(a64.StrFloat)
	b.state(Testing, sp, BlockSize)
	b.saveSystem(a64.NZCV, flagsSlot)
	b.state(Calling, sp, BlockSize)
	if len(b.vectors) > 0 {
		b.saveSystem(a64.FPSR, statusSlot)
	}
	if b.needs.ThreadPointer {
		b.saveSystem(a64.TPIDREL0, ThreadPointerSlot)
	}
	if slices.Contains(b.needs.Registers, sp) {
		b.Code = a64.AddConst(b.Code, a64.IP0, a64.SP, BlockSize)
		b.access(a64.Str, 8, a64.IP0, b.slot(sp))
	}
	b.calls()
	if b.moveVectors(a64.LdrFloat); len(b.vectors) > 0 {
		b.restoreSystem(a64.FPSR, statusSlot)
	}
	toTrap := b.forward(a64.Cbz.Negated())

	restore := b.pc()
	b.restoreSystem(a64.NZCV, flagsSlot)
	b.moveGeneral(a64.Ldr)
	b.Code = a64.AddConst(b.Code, a64.SP, a64.SP, BlockSize)
	b.Resume = b.pc()
	b.move(b.plan.own)
	b.trap(toTrap, a64.Append(nil, a64.Nop), restore, BlockSize)
}

// calls leaves the outcome in x0, the register that a branch with no other one filled in tests.
func (b a64Builder) calls() {
	var toEnd []func()
	for i, function := range b.needs.Functions {
		b.Code = a64.MovConst(a64.AddConst(b.Code, 0, a64.SP, 0), a64.IP0, function)
		b.emit(a64.Blr.Regs(0, a64.IP0, 0))
		if len(b.needs.Functions) > 1 {
			toNext := b.forward(a64.Cbz)
			b.Code = a64.AddConst(b.Code, 0, 0, int64(i*OutcomeLimit))
			toEnd = append(toEnd, b.forward(a64.B))
			toNext()
		}
	}
	for _, land := range toEnd {
		land()
	}
}
