package x86enc

// An Op is an opcode, in its low byte, with all else that encoding needs to know.
type Op uint32

const (
	mapShift       = 8
	prefixShift    = 10
	extensionShift = 12

	m0F, m0F38, m0F3A Op = 1 << mapShift, 2 << mapShift, 3 << mapShift
	p66, pF3, pF2     Op = 1 << prefixShift, 2 << prefixShift, 3 << prefixShift
)

const (
	extended   Op = 1 << (15 + iota) // ModRM.reg is part of the opcode
	sized                            // Inst.Size picks the operand size
	byteForm                         // the even opcode works on bytes
	byteSource                       // ModRM.rm is a byte
	wide                             // always has REX.W
	vexOnly
	imm8
	immFull  // an immediate of the operand's size, but at most 32 bits
	shortImm // the opcode 2 higher takes a sign-extended byte instead

	integer = sized | byteForm
	packed  = p66 | m0F
	sse4    = p66 | m0F38
)

// The opcode extensions, /0 to /7 in the manuals.
const (
	ext0 Op = extended | iota<<extensionShift
	ext1
	ext2
	ext3
	ext4
	ext5
	ext6
	ext7
)

// Arithmetic of the form reg = reg op rm. See ToRM and WithImm for the others.
const (
	Add = integer | 0x03
	Or  = integer | 0x0b
	And = integer | 0x23
	Sub = integer | 0x2b
	Xor = integer | 0x33
	Cmp = integer | 0x3b
)

// ToRM returns the form rm = rm op reg, of arithmetic or Mov.
func (op Op) ToRM() Op { return op &^ 2 }

// WithImm returns the form rm = rm op imm, of arithmetic.
func (op Op) WithImm() Op {
	return integer | immFull | shortImm | extended | op&0x38<<(extensionShift-3) | 0x81
}

// IsExtended reports whether ModRM.reg is part of the opcode.
func (op Op) IsExtended() bool { return op&extended != 0 }

// ByCL returns the form of a shift that takes its count from cl.
func (op Op) ByCL() Op { return op&^(imm8|0xff) | 0xd3 }

// Other integer instructions. A Cond is added to Cmov and Set.
const (
	Mov        = integer | 0x8b
	MovImm     = integer | ext0 | immFull | 0xc7
	Movzb      = sized | byteSource | m0F | 0xb6
	Movzw      = sized | m0F | 0xb7
	Movsb      = sized | byteSource | m0F | 0xbe
	Movsw      = sized | m0F | 0xbf
	Movsl      = wide | 0x63
	Lea        = sized | 0x8d
	Test       = integer | 0x85
	TestImm    = integer | ext0 | immFull | 0xf7
	Not        = integer | ext2 | 0xf7
	Neg        = integer | ext3 | 0xf7
	MulWide    = integer | ext4 | 0xf7
	ImulWide   = integer | ext5 | 0xf7
	Div        = integer | ext6 | 0xf7
	Idiv       = integer | ext7 | 0xf7
	Imul       = sized | m0F | 0xaf
	ImulImm    = sized | immFull | shortImm | 0x69
	Rol        = integer | ext0 | imm8 | 0xc1
	Shl        = integer | ext4 | imm8 | 0xc1
	Shr        = integer | ext5 | imm8 | 0xc1
	Sar        = integer | ext7 | imm8 | 0xc1
	Shlx       = sized | vexOnly | p66 | m0F38 | 0xf7
	Sarx       = sized | vexOnly | pF3 | m0F38 | 0xf7
	Shrx       = sized | vexOnly | pF2 | m0F38 | 0xf7
	Andn       = sized | vexOnly | m0F38 | 0xf2
	Bsf        = sized | m0F | 0xbc
	Bsr        = sized | m0F | 0xbd
	Tzcnt      = pF3 | Bsf
	Lzcnt      = pF3 | Bsr
	Popcnt     = sized | pF3 | m0F | 0xb8
	Cmov       = sized | m0F | 0x40
	Set        = ext0 | byteSource | m0F | 0x90
	Xchg       = integer | 0x87
	Xadd       = integer | m0F | 0xc1
	Cmpxchg    = integer | m0F | 0xb1
	Cmpxchg16b = wide | ext1 | m0F | 0xc7
	CallRM     = ext2 | 0xff
	PushRM     = ext6 | 0xff
	JumpRM     = ext4 | 0xff
)

// Floating-point instructions, in their packed single form. See Scalar and Double.
const (
	Movups      = m0F | 0x10
	MovupsStore = m0F | 0x11
	Movaps      = m0F | 0x28
	Sqrtps      = m0F | 0x51
	Andps       = m0F | 0x54
	Xorps       = m0F | 0x57
	Addps       = m0F | 0x58
	Mulps       = m0F | 0x59
	Cvtps2pd    = m0F | 0x5a
	Subps       = m0F | 0x5c
	Minps       = m0F | 0x5d
	Divps       = m0F | 0x5e
	Maxps       = m0F | 0x5f
	Cmpps       = m0F | imm8 | 0xc2
	Ucomiss     = m0F | 0x2e
	Cvtsi2ss    = sized | pF3 | m0F | 0x2a
	Cvttss2si   = sized | pF3 | m0F | 0x2c
	Cvtdq2ps    = m0F | 0x5b
	Cvtdq2pd    = pF3 | m0F | 0xe6
)

// Scalar returns the form that works on the lowest lane only.
func (op Op) Scalar() Op { return op | pF3 }

// Double returns the form that works on doubles.
func (op Op) Double() Op { return op | p66 }

// Packed integer instructions. A trailing letter gives the lane: byte, word, doubleword, quadword.
const (
	MovdToVector   = sized | packed | 0x6e
	MovdFromVector = sized | packed | 0x7e
	Pinsrw         = packed | imm8 | 0xc4

	Paddb, Paddw, Paddd, Paddq = packed | 0xfc, packed | 0xfd, packed | 0xfe, packed | 0xd4
	Psubb, Psubw, Psubd, Psubq = packed | 0xf8, packed | 0xf9, packed | 0xfa, packed | 0xfb
	Pmullw, Pmulld             = packed | 0xd5, sse4 | 0x40
	Pand, Pandn, Por, Pxor     = packed | 0xdb, packed | 0xdf, packed | 0xeb, packed | 0xef

	Psllw, Pslld, Psllq = packed | ext6 | imm8 | 0x71, packed | ext6 | imm8 | 0x72, packed | ext6 | imm8 | 0x73
	Psrlw, Psrld, Psrlq = packed | ext2 | imm8 | 0x71, packed | ext2 | imm8 | 0x72, packed | ext2 | imm8 | 0x73
	Psraw, Psrad        = packed | ext4 | imm8 | 0x71, packed | ext4 | imm8 | 0x72

	Pminsb, Pminsw, Pminsd = sse4 | 0x38, packed | 0xea, sse4 | 0x39
	Pmaxsb, Pmaxsw, Pmaxsd = sse4 | 0x3c, packed | 0xee, sse4 | 0x3d
	Pminub, Pminuw, Pminud = packed | 0xda, sse4 | 0x3a, sse4 | 0x3b
	Pmaxub, Pmaxuw, Pmaxud = packed | 0xde, sse4 | 0x3e, sse4 | 0x3f

	Pcmpeqb, Pcmpeqw, Pcmpeqd, Pcmpeqq = packed | 0x74, packed | 0x75, packed | 0x76, sse4 | 0x29
	Pcmpgtb, Pcmpgtw, Pcmpgtd, Pcmpgtq = packed | 0x64, packed | 0x65, packed | 0x66, sse4 | 0x37

	Pmovsxbw, Pmovsxbd, Pmovsxbq = sse4 | 0x20, sse4 | 0x21, sse4 | 0x22
	Pmovsxwd, Pmovsxwq, Pmovsxdq = sse4 | 0x23, sse4 | 0x24, sse4 | 0x25
	Pmovzxbw, Pmovzxbd, Pmovzxbq = sse4 | 0x30, sse4 | 0x31, sse4 | 0x32
	Pmovzxwd, Pmovzxwq, Pmovzxdq = sse4 | 0x33, sse4 | 0x34, sse4 | 0x35

	Punpcklbw, Punpcklwd, Punpckldq, Punpcklqdq = packed | 0x60, packed | 0x61, packed | 0x62, packed | 0x6c
	Packsswb, Packssdw                          = packed | 0x63, packed | 0x6b
	Pshufd                                      = packed | imm8 | 0x70

	Vpbroadcastb, Vpbroadcastw = vexOnly | sse4 | 0x78, vexOnly | sse4 | 0x79
	Vpbroadcastd, Vpbroadcastq = vexOnly | sse4 | 0x58, vexOnly | sse4 | 0x59
	Vpermq                     = vexOnly | wide | p66 | m0F3A | imm8 // its opcode is 0
)

// x87 instructions with a memory operand.
const (
	Flds, Fldl, Fldt    = ext0 | 0xd9, ext0 | 0xdd, ext5 | 0xdb
	Fstps, Fstpl, Fstpt = ext3 | 0xd9, ext3 | 0xdd, ext7 | 0xdb
	Fildq, Fisttpq      = ext5 | 0xdf, ext1 | 0xdd
)

// A Plain instruction has no operand to encode: these are its bytes, first one highest.
type Plain uint32

// The plain instructions. The x87 arithmetic pops st0 and leaves st1 op st0.
const (
	Ret        Plain = 0xc3
	Lock       Plain = 0xf0
	Cdq        Plain = 0x99
	Cqo        Plain = 0x4899
	Ud2        Plain = 0x0f0b
	Mfence     Plain = 0x0faef0
	Vzeroupper Plain = 0xc5f877
	Faddp      Plain = 0xdec1
	Fmulp      Plain = 0xdec9
	Fsubp      Plain = 0xdee9
	Fdivp      Plain = 0xdef9
	Fsqrt      Plain = 0xd9fa
	Fxch       Plain = 0xd9c9
	Fucomip    Plain = 0xdfe9
	Fpop       Plain = 0xddd8
)

// Append encodes the instruction.
func (p Plain) Append(code []byte) []byte {
	if p > 0xff {
		code = (p >> 8).Append(code)
	}
	return append(code, byte(p))
}
