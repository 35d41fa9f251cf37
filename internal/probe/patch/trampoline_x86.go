package patch

import (
	"encoding/binary"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	x86 "github.com/dbg/dbg/internal/asm/x86enc"
	"github.com/dbg/dbg/internal/target"
)

const (
	x86Frame = BlockSize + 128 // the block lies below the red zone
	// xsaveComponents are x87, SSE, AVX and AVX-512, which fill at most xsaveSize bytes.
	xsaveComponents, xsaveSize   = 0xe7, 2752
	xsaveHeader, xsaveHeaderSize = 512, 64
)

// x86General gives each general register by its DWARF number.
var x86General = [16]x86.Reg{x86.RAX, x86.RDX, x86.RCX, x86.RBX, x86.RSI, x86.RDI, x86.RBP, x86.RSP,
	x86.R8, x86.R9, x86.R10, x86.R11, x86.R12, x86.R13, x86.R14, x86.R15}

type x86Builder struct{ *builder }

func onStack(offset int64) x86.Operand { return x86.Mem(x86.RSP, int32(offset)) }

func (b x86Builder) emit(op x86.Op, size uint8, reg x86.Reg, rm x86.Operand) {
	b.Code = x86.Append(b.Code, x86.Inst{Op: op, Size: size, Reg: reg, RM: rm})
}

func (b x86Builder) withImm(op x86.Op, size uint8, reg x86.Reg, imm int64) {
	b.Code = x86.Append(b.Code, x86.Inst{Op: op.WithImm(), Size: size, RM: x86.R(reg), Imm: imm})
}

func (b x86Builder) plain(op x86.Plain) { b.Code = op.Append(b.Code) }

// forward emits a jump, and returns a function that points it at the code emitted next.
func (b x86Builder) forward(cond x86.Cond) func() {
	b.Code = x86.Jump(b.Code, cond, 0)
	end := len(b.Code)
	return func() { binary.LittleEndian.PutUint32(b.Code[end-4:], uint32(len(b.Code)-end)) }
}

func (b x86Builder) build() {
	store := x86.Mov.ToRM()
	b.choose(arch.RAX, arch.RBX, arch.RDI)

	// Nothing changes the flags until they are saved: hence lea. lahf and seto are far quicker than pushf.
	b.state(Saving, arch.RSP, 0)
	b.emit(x86.Lea, 8, x86.RSP, onStack(-x86Frame))
	b.state(Saving, arch.RSP, x86Frame)
	for _, r := range b.Saved {
		b.emit(store, 8, x86General[r], onStack(b.slot(r)))
	}
	b.state(Testing, arch.RSP, x86Frame)
	if b.needs.ThreadPointer {
		b.plain(x86.FS)
		b.emit(x86.Mov, 8, x86.RAX, x86.Mem(x86.NoReg, 0))
		b.emit(store, 8, x86.RAX, onStack(ThreadPointerSlot))
	}
	if slices.Contains(b.needs.Registers, arch.RSP) {
		b.emit(x86.Lea, 8, x86.RAX, onStack(x86Frame))
		b.emit(store, 8, x86.RAX, onStack(b.slot(arch.RSP)))
	}
	b.plain(x86.Lahf)
	b.emit(x86.Set+x86.Op(x86.O), 1, 0, x86.R(x86.RAX))
	b.emit(store, 4, x86.RAX, onStack(flagsSlot))
	b.state(Calling, arch.RSP, x86Frame)
	b.moveVectors(x86.MovupsStore, x86.Stmxcsr)
	b.emit(x86.Mov, 8, x86.RBX, x86.R(x86.RSP))
	b.state(Calling, arch.RBX, x86Frame)
	b.calls()
	b.emit(x86.Mov, 8, x86.RSP, x86.R(x86.RBX))
	b.state(Calling, arch.RSP, x86Frame)
	b.moveVectors(x86.Movups, x86.Ldmxcsr)
	b.emit(x86.Test, 4, x86.RAX, x86.R(x86.RAX))
	toTrap := b.forward(x86.NE)

	restore := b.pc()
	b.emit(x86.Mov, 4, x86.RAX, onStack(flagsSlot))
	b.withImm(x86.Add, 1, x86.RAX, 0x7f) // overflows if the saved flag was set
	b.plain(x86.Sahf)
	for _, r := range b.Saved {
		b.emit(x86.Mov, 8, x86General[r], onStack(b.slot(r)))
	}
	b.emit(x86.Lea, 8, x86.RSP, onStack(x86Frame))
	b.Resume = b.pc()
	b.move(b.plan.own)
	b.trap(toTrap, x86.Nops(nil, 1), restore, x86Frame)
}

// moveVectors moves the chosen xmm registers, and their status, to or from the block.
func (b x86Builder) moveVectors(move, moveStatus x86.Op) {
	for _, r := range b.vectors {
		b.emit(move, 0, x86.Reg(r-arch.XMM0), onStack(b.slot(r)))
	}
	if len(b.vectors) > 0 {
		b.emit(moveStatus, 0, 0, onStack(statusSlot))
	}
}

// moveState saves or restores all vector and x87 state, at the top of the stack.
func (b x86Builder) moveState(xsave, fxsave x86.Op) {
	if !b.needs.XSave {
		b.emit(fxsave, 0, 0, onStack(0))
		return
	}
	b.Code = x86.MovConst(x86.MovConst(b.Code, x86.RAX, xsaveComponents), x86.RDX, 0)
	b.emit(xsave, 0, 0, onStack(0))
}

// calls calls the functions on an aligned stack, with the block in rbx.
func (b x86Builder) calls() {
	if b.needs.Everything {
		b.emit(x86.Lea, 8, x86.RSP, onStack(-xsaveSize))
		b.withImm(x86.And, 8, x86.RSP, -64)
		b.Code = x86.MovConst(b.Code, x86.RAX, 0)
		for offset := int64(0); offset < xsaveHeaderSize; offset += arch.WordSize {
			b.emit(x86.Mov.ToRM(), 8, x86.RAX, onStack(xsaveHeader+offset))
		}
		b.moveState(x86.Xsave64, x86.Fxsave64)
		b.plain(x86.Emms) // a callee expects an empty x87 stack
	} else {
		b.withImm(x86.And, 8, x86.RSP, -arch.StackAlign)
	}
	b.Code = x86.Push(x86.Push(b.Code, x86.RBX), x86.RBX) // twice, for the alignment
	var toEnd []func()
	for i, function := range b.needs.Functions {
		b.emit(x86.Mov, 8, x86.RDI, x86.R(x86.RBX))
		b.Code = x86.MovConst(b.Code, x86.RAX, int64(function))
		b.emit(x86.CallRM, 0, 0, x86.R(x86.RAX))
		b.Code = append(b.Code, target.ProbeReturn...)
		if len(b.needs.Functions) > 1 {
			b.emit(x86.Test, 4, x86.RAX, x86.R(x86.RAX))
			toNext := b.forward(x86.E)
			b.withImm(x86.Add, 4, x86.RAX, int64(i*OutcomeLimit))
			toEnd = append(toEnd, b.forward(x86.Always))
			toNext()
		}
	}
	for _, land := range toEnd {
		land()
	}
	if outcome := x86.Mem(x86.RBX, outcomeSlot); b.needs.Everything {
		b.emit(x86.Mov.ToRM(), 4, x86.RAX, outcome)
		b.emit(x86.Lea, 8, x86.RSP, onStack(2*arch.WordSize))
		b.moveState(x86.Xrstor64, x86.Fxrstor64)
		b.emit(x86.Mov, 4, x86.RAX, outcome)
	}
}
