package regset

import (
	"encoding/binary"
	"strconv"

	"github.com/dbg/dbg/internal/target"
)

const (
	fxsaveSize = 512 // the XSAVE header follows
	xcr0Offset = 464 // where Linux records the enabled components
)

// XSAVE components.
const (
	stateX87 = 0
	stateSSE = 1
	stateAVX = 2
	stateK   = 5
	stateZMM = 6 // upper halves of zmm0-15
	stateHi  = 7 // zmm16-31
)

// AMD64 returns the registers of a CPU whose XSAVE area is like xsave, which may be nil.
func AMD64(xsave []byte) []Register {
	regs := make([]Register, 0, 80)
	feature := "core"
	add := func(name string, size int, typ string, group target.Group, block Block, offset int) *Register {
		r := place(name, size, group, block, offset)
		r.Feature, r.Type = feature, typ
		regs = append(regs, r)
		return &regs[len(regs)-1]
	}
	series := func(prefix, suffix string, first, count, size int, typ string, state byte, offset, stride int) {
		group := target.Vector
		if state == stateX87 {
			group = target.Float
		}
		for i := range count {
			add(prefix+strconv.Itoa(first+i)+suffix, size, typ, group, Float, offset+stride*i).state = state
		}
	}
	type slot struct {
		name  string
		index int // in user_regs_struct
	}

	for _, r := range []slot{{"rax", 10}, {"rbx", 5}, {"rcx", 11}, {"rdx", 12}, {"rsi", 13}, {"rdi", 14},
		{"rbp", 4}, {"rsp", 19}, {"r8", 9}, {"r9", 8}, {"r10", 7}, {"r11", 6}, {"r12", 3}, {"r13", 2},
		{"r14", 1}, {"r15", 0}, {"rip", 16}} {
		add(r.name, 8, "int64", target.General, General, 8*r.index)
	}
	regs[6].Type, regs[7].Type, regs[16].Type = "data_ptr", "data_ptr", "code_ptr"
	add("eflags", 4, "i386_eflags", target.General, General, 8*18)
	for _, r := range []slot{{"cs", 17}, {"ss", 20}, {"ds", 23}, {"es", 24}, {"fs", 25}, {"gs", 26}} {
		add(r.name, 4, "int32", target.General, General, 8*r.index)
	}
	series("st", "", 0, 8, 10, "i387_ext", stateX87, 32, 16)
	for _, r := range []struct {
		name          string
		offset, width int
	}{{"fctrl", 0, 2}, {"fstat", 2, 2}, {"ftag", 4, 1}, {"fiseg", 12, 4}, {"fioff", 8, 4},
		{"foseg", 20, 4}, {"fooff", 16, 4}, {"fop", 6, 2}} {
		add(r.name, 4, "int32", target.Float, Float, r.offset).width = r.width
	}

	feature = "sse"
	series("xmm", "", 0, 16, 16, "vec128", stateSSE, 160, 16)
	add("mxcsr", 4, "int32", target.Vector, Float, 24).state = stateSSE
	feature = "linux"
	add("orig_rax", 8, "int64", target.System, General, 8*15)
	feature = "segments"
	add("fs_base", 8, "int64", target.General, General, 8*21)
	add("gs_base", 8, "int64", target.General, General, 8*22)

	if len(xsave) < 832 {
		return regs
	}
	enabled := xsave[xcr0Offset]
	if enabled&(1<<stateAVX) != 0 {
		feature = "avx"
		series("ymm", "h", 0, 16, 16, "uint128", stateAVX, 576, 16)
	}
	// AMD leaves no room for MPX before the AVX-512 state, which the size gives away.
	masks := 1088
	if len(xsave) < 2688 {
		masks = 832
	}
	if high := masks + 576; enabled&(1<<stateHi) != 0 && len(xsave) >= high+1024 {
		feature = "avx512"
		series("xmm", "", 16, 16, 16, "vec128", stateHi, high, 64)
		series("ymm", "h", 16, 16, 16, "uint128", stateHi, high+16, 64)
		series("k", "", 0, 8, 8, "uint64", stateK, masks, 8)
		series("zmm", "h", 0, 16, 32, "v2ui128", stateZMM, masks+64, 32)
		series("zmm", "h", 16, 16, 32, "v2ui128", stateHi, high+32, 64)
	}
	return regs
}

// x87 tags, two bits for each physical register.
const (
	tagValid = iota
	tagZero
	tagSpecial
	tagEmpty
)

// expandTags rebuilds the x87 tag word, of which FXSAVE keeps one bit a register.
func expandTags(fxsave []byte) (tags uint16) {
	top := int(fxsave[3] >> 3 & 7)
	for physical := range 8 {
		st := fxsave[32+16*((physical-top)&7):]
		mantissa, exponent := binary.LittleEndian.Uint64(st), binary.LittleEndian.Uint16(st[8:])&0x7fff
		tag := uint16(tagValid)
		switch {
		case fxsave[4]&(1<<physical) == 0:
			tag = tagEmpty
		case exponent == 0 && mantissa == 0:
			tag = tagZero
		case exponent == 0 || exponent == 0x7fff || mantissa>>63 == 0:
			tag = tagSpecial
		}
		tags |= tag << (2 * physical)
	}
	return tags
}

func abridgeTags(tags uint16) (used byte) {
	for physical := range 8 {
		if tags>>(2*physical)&3 != tagEmpty {
			used |= 1 << physical
		}
	}
	return used
}
