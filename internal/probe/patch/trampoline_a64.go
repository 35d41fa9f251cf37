package patch

import (
	"encoding/binary"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
)

func (b *builder) a64() {
	const (
		sp, link, scratch = 31, 30, 16
		str, ldr          = 0xf9000000, 0xf9400000
		strQ, ldrQ        = 0x3d800000, 0x3dc00000
		add, sub          = 0x91000000, 0xd1000000
		mrs, msr          = 0xd5300000, 0xd5100000
		nzcv, fpsr, tpidr = 0xb4200, 0xb4420, 0xbd040
	)
	general := func(op, x uint32, offset int64) { b.word32(op | uint32(offset/8)<<10 | sp<<5 | x) }
	registers := func(op, vectorOp uint32, generals, vectors []arch.Reg) {
		for _, r := range generals {
			general(op, uint32(r-arch.X0), b.slot(r))
		}
		for _, r := range vectors {
			b.word32(vectorOp | uint32(b.slot(r)/16)<<10 | sp<<5 | uint32(r-arch.V0))
		}
	}
	saveSystem := func(register uint32, offset int64) {
		b.word32(mrs | register | scratch)
		general(str, scratch, offset)
	}
	restoreSystem := func(register uint32, offset int64) {
		general(ldr, scratch, offset)
		b.word32(msr | register | scratch)
	}
	b.choose(arch.X0, arch.X0+scratch, arch.X0+link)

	b.state(Saving, b.cpu.SP, 0)
	b.word32(sub | BlockSize<<10 | sp<<5 | sp)
	b.state(Saving, b.cpu.SP, BlockSize)
	registers(str, strQ, b.Saved, b.vectors)
	b.state(Testing, b.cpu.SP, BlockSize)
	saveSystem(nzcv, flagsSlot)
	b.state(Calling, b.cpu.SP, BlockSize)
	if len(b.vectors) > 0 {
		saveSystem(fpsr, statusSlot)
	}
	if b.needs.ThreadPointer {
		saveSystem(tpidr, ThreadPointerSlot)
	}
	if slices.Contains(b.needs.Registers, b.cpu.SP) {
		b.word32(add | BlockSize<<10 | sp<<5 | scratch)
		general(str, scratch, b.slot(b.cpu.SP))
	}
	var toEnd []func()
	for i, function := range b.needs.Functions {
		b.word32(add | sp<<5) // mov x0, sp
		b.Code = asm.AppendA64Constant(b.Code, scratch, function)
		b.word32(0xd63f0000 | scratch<<5) // blr
		if len(b.needs.Functions) > 1 {
			b.word32(0x34000000 | 3<<5) // cbz w0, over the next two
			b.word32(add | uint32(i*OutcomeLimit)<<10)
			toEnd = append(toEnd, b.forwardIfOutcome())
		}
	}
	for _, land := range toEnd {
		land()
	}
	if registers(ldr, ldrQ, nil, b.vectors); len(b.vectors) > 0 {
		restoreSystem(fpsr, statusSlot)
	}
	toTrap := b.forwardIfOutcome()

	restore := b.pc()
	restoreSystem(nzcv, flagsSlot)
	registers(ldr, ldrQ, b.Saved, nil)
	b.word32(add | BlockSize<<10 | sp<<5 | sp)
	b.Resume = b.pc()
	b.move(b.plan.own)

	toTrap()
	b.state(Calling, b.cpu.SP, BlockSize)
	b.Trap = b.pc()
	b.word32(0xd503201f) // nop
	b.jump(restore)
}

// forwardIfOutcome emits "cbnz w0", and returns a function that points it at the code emitted next.
func (b *builder) forwardIfOutcome() func() {
	at := len(b.Code)
	b.word32(0)
	return func() { binary.LittleEndian.PutUint32(b.Code[at:], 0x35000000|uint32(len(b.Code)-at)/4<<5) }
}
