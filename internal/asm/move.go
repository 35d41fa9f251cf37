package asm

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm/a64enc"
	"github.com/dbg/dbg/internal/asm/x86enc"
)

// Errors from Move and AppendJump.
var (
	ErrOutOfReach = errors.New("the destination is out of reach")
	ErrUnmovable  = errors.New("the instruction cannot run at another address")
)

// AppendJump appends a direct jump to code, which starts at the address base.
func AppendJump(code []byte, cpu *arch.CPU, base, target uint64) ([]byte, error) {
	switch distance := target - base - uint64(len(code)); {
	case cpu == arch.X86_64 && fitsInt32(distance-5):
		return x86enc.Jump(code, x86enc.Always, int64(distance)), nil
	case cpu == arch.AArch64 && -a64enc.B.Reach() <= int64(distance) && int64(distance) < a64enc.B.Reach():
		return a64enc.Append(code, a64enc.B.To(int64(distance))), nil
	}
	return nil, ErrOutOfReach
}

// Move returns code for the address to that does what the instruction at the
// start of code does at the address from. If that goes on to the next
// instruction, so does the new code, past its own end. A moved call returns to
// the original next instruction, so that unwinders find what they expect.
//
// The new code may be several instructions, which need no free register. Of a
// call's, only the first changes any state. RISC-V instructions are not moved.
func Move(cpu *arch.CPU, code []byte, from, to uint64) ([]byte, error) {
	in, err := Decode(cpu, code, from)
	switch {
	case err != nil:
		return nil, err
	case cpu == arch.RISCV64, in.Flow == Syscall, in.Flow == Trap, in.LoadReserved, in.StoreConditional:
		return nil, ErrUnmovable
	case in.Flow == Jump && !in.Indirect:
		return AppendJump(nil, cpu, to, in.Target)
	case cpu == arch.AArch64:
		return moveA64(a64enc.Inst(binary.LittleEndian.Uint32(code)), in, from, to)
	}
	return moveX86(slices.Clone(code[:in.Len]), in, from, to)
}

func fitsInt32(n uint64) bool { return int64(n) == int64(int32(n)) }

func moveX86(code []byte, in Inst, from, to uint64) ([]byte, error) {
	l, _ := layoutX86(code)
	switch {
	case in.Flow == Call:
		return moveCallX86(code, &l, in, from, to)
	case in.Flow != Branch:
		return code, retargetX86(code, &l, in, to)
	case l.opMap == 0 && l.opcode == 0xc7: // xbegin
		return nil, ErrUnmovable
	case l.opMap == 0 && l.opcode >= 0xe0: // loop and jrcxz have no long form, so they lead to a jump
		code[l.len-1] = 2
		return AppendJump(x86enc.ShortJump(code, x86enc.Always, 2+5), arch.X86_64, to, in.Target)
	case !fitsInt32(in.Target - to - 6):
		return nil, ErrOutOfReach
	}
	return x86enc.Jump(nil, x86enc.Cond(l.opcode&15), int64(in.Target-to)), nil
}

// retargetX86 makes the RIP-relative operand, if any, right for the address at.
func retargetX86(code []byte, l *x86Layout, in Inst, at uint64) error {
	if !in.HasRef {
		return nil
	}
	distance := in.Ref - at - uint64(l.len)
	if binary.LittleEndian.PutUint32(code[l.dispAt:], uint32(distance)); !fitsInt32(distance) {
		return ErrOutOfReach
	}
	return nil
}

// moveCallX86 pushes the original return address, which it keeps after the code, and jumps.
func moveCallX86(code []byte, l *x86Layout, in Inst, from, to uint64) (_ []byte, err error) {
	const pushLen = 6
	if in.Indirect {
		if l.extension() != 2 || in.Base == arch.RSP {
			return nil, ErrUnmovable
		}
		code[l.modrmAt] ^= (2 ^ 4) << 3 // the extension for jmp
		if err := retargetX86(code, l, in, to+pushLen); err != nil {
			return nil, err
		}
		if mod := l.modrm >> 6; mod != 3 && l.modrm&7 == 4 && code[l.modrmAt+1]&7 == 4 && l.rex&1 == 0 {
			// The operand is based on rsp, which the push has moved.
			var disp int32
			if after := code[l.modrmAt+2:]; mod == 1 {
				disp = int32(int8(after[0]))
			} else if mod == 2 {
				disp = int32(binary.LittleEndian.Uint32(after))
			}
			code[l.modrmAt] = code[l.modrmAt]&0x3f | 0x80
			code = binary.LittleEndian.AppendUint32(code[:l.modrmAt+2], uint32(disp+arch.WordSize))
		}
	} else if code, err = AppendJump(nil, arch.X86_64, to+pushLen, in.Target); err != nil {
		return nil, err
	}
	push := x86enc.Append(nil, x86enc.Inst{Op: x86enc.PushRM, RM: x86enc.Mem(x86enc.RIP, int32(pushLen+len(code)))})
	return binary.LittleEndian.AppendUint64(append(push, code...), from+uint64(l.len)), nil
}

func moveA64(w a64enc.Inst, in Inst, from, to uint64) ([]byte, error) {
	r := a64enc.Reg(w & 31)
	switch {
	case in.Flow == Call:
		// Ret goes anywhere that a call may, even where branch targets are checked.
		jump, err := a64enc.Append(nil, (a64enc.Ret&^(31<<5)).Regs(0, a64enc.Reg(in.Base&31), 0)), error(nil)
		if !in.Indirect {
			jump, err = AppendJump(nil, arch.AArch64, to+4, in.Target)
		} else if in.Base == arch.AArch64.RA || w&^(31<<5) != a64enc.Blr {
			err = ErrUnmovable
		}
		code := append(a64enc.Append(nil, a64enc.LdrLiteral.Regs(a64enc.LR, 0, 0).To(8)), jump...)
		return binary.LittleEndian.AppendUint64(code, from+4), err
	case in.Flow == Branch:
		return AppendJump(a64enc.Append(nil, w.Negated().To(8)), arch.AArch64, to, in.Target)
	case !in.HasRef:
		return a64enc.Append(nil, w), nil
	case w&0x1f000000 == a64enc.Adr:
		return a64enc.MovConst(nil, r, in.Ref), nil
	case w&(1<<26) != 0 || w>>30 == 3 || r == a64enc.ZR: // no integer register to hold the address
		return nil, ErrUnmovable
	}
	op, size := [...]a64enc.Inst{a64enc.Ldr, a64enc.Ldr, a64enc.LdrSigned}[w>>30], [...]int{4, 8, 4}[w>>30]
	load, _ := op.Offset(size, r, r, 0)
	return a64enc.Append(a64enc.MovConst(nil, r, in.Ref), load), nil
}
