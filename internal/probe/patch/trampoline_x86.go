package patch

import (
	"encoding/binary"
	"slices"

	"github.com/dbg/dbg/internal/arch"
)

const (
	x86Frame = BlockSize + 128 // the block lies below the red zone
	// xsaveComponents are x87, SSE, AVX and AVX-512, which fill at most xsaveSize bytes.
	xsaveComponents, xsaveSize, xsaveHeader = 0xe7, 2752, 512
)

// x86Encoding gives the number in instructions of each general register, by DWARF number.
var x86Encoding = [16]byte{0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15}

func (b *builder) bytes(code ...byte) { b.Code = append(b.Code, code...) }

func (b *builder) word32(v uint32) { b.Code = binary.LittleEndian.AppendUint32(b.Code, v) }

// onStack emits an instruction whose operands are register number reg and offset(%rsp).
func (b *builder) onStack(wide bool, reg byte, offset int64, opcode ...byte) {
	rex := 0x40 | reg>>3<<2
	if wide {
		rex |= 8
	}
	if rex != 0x40 {
		b.bytes(rex)
	}
	b.bytes(opcode...)
	b.bytes(0x84|reg&7<<3, 0x24)
	b.word32(uint32(offset))
}

// forward emits a branch, and returns a function that points it at the code emitted next.
func (b *builder) forward(opcode ...byte) func() {
	b.bytes(opcode...)
	b.word32(0)
	end := len(b.Code)
	return func() { binary.LittleEndian.PutUint32(b.Code[end-4:], uint32(len(b.Code)-end)) }
}

func (b *builder) x86() {
	const rax, rsp, store, load, lea = 0, 4, 0x89, 0x8b, 0x8d
	b.choose(arch.RAX, arch.RBX, arch.RDI)

	// Nothing changes the flags until they are saved: hence lea, and lahf rather than the slow pushf.
	b.state(Saving, arch.RSP, 0)
	b.onStack(true, rsp, -x86Frame, lea)
	b.state(Saving, arch.RSP, x86Frame)
	for _, r := range b.Saved {
		b.onStack(true, x86Encoding[r], b.slot(r), store)
	}
	b.state(Testing, arch.RSP, x86Frame)
	if b.needs.ThreadPointer {
		b.bytes(0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0) // mov %fs:0, %rax
		b.onStack(true, rax, ThreadPointerSlot, store)
	}
	if slices.Contains(b.needs.Registers, arch.RSP) {
		b.onStack(true, rax, x86Frame, lea)
		b.onStack(true, rax, b.slot(arch.RSP), store)
	}
	b.bytes(0x9f, 0x0f, 0x90, 0xc0) // lahf; seto %al
	b.onStack(false, rax, flagsSlot, store)
	b.state(Calling, arch.RSP, x86Frame)
	b.x86Vectors(0x11, 3)     // movups and stmxcsr
	b.bytes(0x48, 0x89, 0xe3) // mov %rsp, %rbx
	b.state(Calling, arch.RBX, x86Frame)
	b.x86Calls()
	b.bytes(0x48, 0x89, 0xdc) // mov %rbx, %rsp
	b.state(Calling, arch.RSP, x86Frame)
	b.x86Vectors(0x10, 2) // movups and ldmxcsr
	b.bytes(0x85, 0xc0)   // test %eax, %eax
	toTrap := b.forward(0x0f, 0x85)

	restore := b.pc()
	b.onStack(false, rax, flagsSlot, load)
	b.bytes(0x04, 0x7f, 0x9e) // add $0x7f, %al; sahf
	for _, r := range b.Saved {
		b.onStack(true, x86Encoding[r], b.slot(r), load)
	}
	b.onStack(true, rsp, x86Frame, lea)
	b.Resume = b.pc()
	b.move(b.plan.own)

	toTrap()
	b.state(Calling, arch.RSP, x86Frame)
	b.Trap = b.pc()
	b.bytes(0x90)
	b.jump(restore)
}

// x86Vectors moves the chosen xmm registers, and their status, to or from the block.
func (b *builder) x86Vectors(move, statusExtension byte) {
	for _, r := range b.vectors {
		b.onStack(false, byte(r-arch.XMM0), b.slot(r), 0x0f, move)
	}
	if len(b.vectors) > 0 {
		b.onStack(false, statusExtension, statusSlot, 0x0f, 0xae)
	}
}

// x86Calls calls the functions on an aligned stack, with the block in %rbx.
func (b *builder) x86Calls() {
	const rax, rsp = 0, 4
	state := func(xsave, fxsave byte) {
		if !b.needs.XSave {
			b.onStack(true, fxsave, 0, 0x0f, 0xae)
			return
		}
		b.bytes(0xb8, xsaveComponents, 0, 0, 0, 0x31, 0xd2) // mov $components, %eax; xor %edx, %edx
		b.onStack(true, xsave, 0, 0x0f, 0xae)
	}
	if b.needs.Everything {
		b.onStack(true, rsp, -xsaveSize, 0x8d)
		b.bytes(0x48, 0x83, 0xe4, 0xc0, 0x31, 0xc0) // and $-64, %rsp; xor %eax, %eax
		for offset := int64(0); offset < 64; offset += 8 {
			b.onStack(true, rax, xsaveHeader+offset, 0x89)
		}
		state(4, 0)
		b.bytes(0x0f, 0x77) // emms, for an empty x87 stack
	} else {
		b.bytes(0x48, 0x83, 0xe4, 0xf0) // and $-16, %rsp
	}
	var toEnd []func()
	for i, function := range b.needs.Functions {
		b.bytes(0x48, 0x89, 0xdf, 0x48, 0xb8) // mov %rbx, %rdi; movabs $function, %rax
		b.Code = binary.LittleEndian.AppendUint64(b.Code, function)
		b.bytes(0xff, 0xd0) // call *%rax
		if len(b.needs.Functions) > 1 {
			b.bytes(0x85, 0xc0, 0x74, 10, 0x05) // test %eax, %eax; jz over the next two; add
			b.word32(uint32(i * OutcomeLimit))
			toEnd = append(toEnd, b.forward(0xe9))
		}
	}
	for _, land := range toEnd {
		land()
	}
	if b.needs.Everything {
		b.bytes(0x89, 0x83) // mov %eax, outcome(%rbx)
		b.word32(outcomeSlot)
		state(5, 1)
		b.bytes(0x8b, 0x83)
		b.word32(outcomeSlot)
	}
}
