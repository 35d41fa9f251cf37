package asm

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/dbg/dbg/internal/arch"
)

// Errors from Move and AppendJump.
var (
	ErrUnmovable  = errors.New("the instruction works only where it is")
	ErrOutOfReach = errors.New("the destination is out of reach")
)

// Move rewrites the instruction at the start of code, which lies at from, so
// that it has the same effect at to, and changes no other register or flag. A
// call leaves its original return address. It serves x86-64 and AArch64.
func Move(cpu *arch.CPU, code []byte, from, to uint64) ([]byte, error) {
	in, err := Decode(cpu, code, from)
	switch {
	case err != nil:
		return nil, err
	case in.Flow == Syscall, in.Flow == Trap, in.LoadReserved, in.StoreConditional, cpu == arch.RISCV64:
		return nil, ErrUnmovable
	case in.Flow == Jump && !in.Indirect:
		return AppendJump(nil, cpu, to, in.Target)
	case cpu == arch.AArch64:
		return moveA64(binary.LittleEndian.Uint32(code), in, from, to)
	}
	return moveX86(slices.Clone(code[:in.Len]), in, from, to)
}

// AppendJump appends a direct jump to code, which starts at base.
func AppendJump(code []byte, cpu *arch.CPU, base, target uint64) ([]byte, error) {
	if cpu == arch.X86_64 {
		return appendRel32(append(code, 0xe9), base, target)
	}
	distance := int64(target - base - uint64(len(code)))
	if cpu != arch.AArch64 || distance != distance<<36>>36 {
		return nil, ErrOutOfReach
	}
	return binary.LittleEndian.AppendUint32(code, 0x14000000|uint32(distance>>2)&0x3ffffff), nil
}

// appendRel32 ends an x86 instruction with the distance from its end to target.
func appendRel32(code []byte, base, target uint64) ([]byte, error) {
	distance := int64(target - base - uint64(len(code)) - 4)
	if distance != int64(int32(distance)) {
		return nil, ErrOutOfReach
	}
	return binary.LittleEndian.AppendUint32(code, uint32(distance)), nil
}

func moveX86(code []byte, in Inst, from, to uint64) ([]byte, error) {
	l, _ := layoutX86(code)
	var out []byte
	switch {
	case in.Flow == Branch && (l.opMap == 1 || l.opcode&0xf0 == 0x70):
		return appendRel32([]byte{0x0f, 0x80 | l.opcode&15}, to, in.Target)
	case in.Flow == Branch:
		return nil, ErrUnmovable // loop, jrcxz and xbegin
	case in.Flow == Call:
		// push $low; movl $high, 4(%rsp); and then a jump in place of the call.
		back := from + uint64(in.Len)
		out = binary.LittleEndian.AppendUint32([]byte{0x68}, uint32(back))
		out = binary.LittleEndian.AppendUint32(append(out, 0xc7, 0x44, 0x24, 4), uint32(back>>32))
		if !in.Indirect {
			return AppendJump(out, arch.X86_64, to, in.Target)
		}
		modrm := l.modrmAt
		if l.extension() != 2 || l.modrm&7 == 4 && l.rex&1 == 0 && (l.modrm>>6 == 3 || code[modrm+1]&7 == 4) {
			return nil, ErrUnmovable // a far call, or one whose operand the push would move
		}
		code[modrm] += (4 - 2) << 3
	}
	if in.HasRef {
		distance := int64(in.Ref - to - uint64(len(out)+in.Len))
		if distance != int64(int32(distance)) {
			return nil, ErrOutOfReach
		}
		binary.LittleEndian.PutUint32(code[l.dispAt:], uint32(distance))
	}
	return append(out, code...), nil
}

func moveA64(w uint32, in Inst, from, to uint64) ([]byte, error) {
	const lr = 30
	words := func(code []byte, ws ...uint32) []byte {
		for _, w := range ws {
			code = binary.LittleEndian.AppendUint32(code, w)
		}
		return code
	}
	rd := w & 31
	switch {
	case in.Flow == Branch:
		// The same test leads over a jump past the jump to the target.
		offset := uint32(1<<19-1) << 5
		if w&0x7e000000 == 0x36000000 {
			offset = (1<<14 - 1) << 5
		}
		return AppendJump(words(nil, w&^offset|2<<5, 0x14000002), arch.AArch64, to, in.Target)
	case in.Flow == Call && !in.Indirect:
		return AppendJump(AppendA64Constant(nil, lr, from+4), arch.AArch64, to, in.Target)
	case in.Flow == Call:
		if w&0xfffffc1f != 0xd63f0000 || in.Base == arch.X0+lr {
			return nil, ErrUnmovable
		}
		// A ret, unlike a br, may land on anything that a blr may.
		return words(AppendA64Constant(nil, lr, from+4), 0xd65f0000|w&(31<<5)), nil
	case !in.HasRef:
		return words(nil, w), nil
	case w&0x1f000000 == 0x10000000: // adr, adrp
		return AppendA64Constant(nil, rd, in.Ref), nil
	case field(w, 26, 1) == 1 || w>>30 == 3 || rd == 31:
		return nil, ErrUnmovable // a literal load with no general register to hold its address
	}
	load := [3]uint32{0xb9400000, 0xf9400000, 0xb9800000}[w>>30] // ldr w, ldr x, ldrsw
	return words(AppendA64Constant(nil, rd, in.Ref), load|rd<<5|rd), nil
}

// AppendA64Constant appends the AArch64 instructions that put v in register x.
func AppendA64Constant(code []byte, x uint32, v uint64) []byte {
	op := uint32(0xd2800000) // movz, and after it movk
	for half := range uint32(4) {
		if bits := uint32(v>>(16*half)) & 0xffff; bits != 0 || half == 0 {
			code = binary.LittleEndian.AppendUint32(code, op|half<<21|bits<<5|x)
			op = 0xf2800000
		}
	}
	return code
}
