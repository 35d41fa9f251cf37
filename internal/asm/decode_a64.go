package asm

import (
	"encoding/binary"

	"github.com/dbg/dbg/internal/arch"
)

func decodeA64(code []byte, pc uint64) (Inst, error) {
	if len(code) < 4 {
		return Inst{}, ErrTruncated
	}
	w := binary.LittleEndian.Uint32(code)
	in := Inst{Len: 4, Base: arch.NoReg}
	relative := func(lo, n uint) uint64 { return pc + uint64(signExtend(field(w, lo, n), n)<<2) }
	switch {
	case w&0xfc000000 == 0x14000000:
		in.Flow, in.Target = Jump, relative(0, 26)
	case w&0xfc000000 == 0x94000000:
		in.Flow, in.Target = Call, relative(0, 26)
	case w&0xff000000 == 0x54000000, w&0x7e000000 == 0x34000000: // b.cond, cbz
		in.Flow, in.Target = Branch, relative(5, 19)
	case w&0x7e000000 == 0x36000000: // tbz
		in.Flow, in.Target = Branch, relative(5, 14)
	case w&0xfe9f0000 == 0xd61f0000: // br, blr, ret and their authenticating forms
		in.Flow = [4]Flow{Jump, Call, Return, Trap}[field(w, 21, 2)]
		in.Indirect, in.Base = in.Flow != Return, arch.X0+arch.Reg(field(w, 5, 5))
		if in.Flow == Return && field(w, 11, 1) == 1 {
			in.Base = arch.AArch64.RA
		}
	case w&0xffe0001f == 0xd4000001:
		in.Flow = Syscall
	case w&0xff000000 == 0xd4000000, w>>16 == 0: // brk, hlt, udf
		in.Flow = Trap
	case w&0x1f000000 == 0x10000000: // adr, adrp
		offset := uint64(signExtend(field(w, 5, 19)<<2|field(w, 29, 2), 21))
		if in.Ref, in.HasRef = pc+offset, true; w>>31 == 1 {
			in.Ref = pc&^0xfff + offset<<12
		}
	case w&0x3b000000 == 0x18000000: // ldr of a literal
		in.Ref, in.HasRef = relative(5, 19), true
	case w == 0xd503201f, w&0xffffff3f == 0xd503241f: // nop, bti
		in.Nop = true
	case w&0x3f800000 == 0x08000000 && w&0x80200000 != 0x00200000: // exclusives, but not casp
		in.LoadReserved = field(w, 22, 1) == 1
		in.StoreConditional = !in.LoadReserved
	}
	return in, nil
}
