package a64enc

// Integer instructions, in their 32-bit form unless they have none.
const (
	Add, Sub, Subs          Inst = 0x0b000000, 0x4b000000, 0x6b000000
	And, Ands, Orr, Eor     Inst = 0x0a000000, 0x6a000000, 0x2a000000, 0x4a000000
	Orn                     Inst = 0x2a200000
	Madd, Msub              Inst = 0x1b000000, 0x1b008000
	Smulh, Umulh            Inst = 0x9b407c00, 0x9bc07c00
	Udiv, Sdiv              Inst = 0x1ac00800, 0x1ac00c00
	Lslv, Lsrv, Asrv, Rorv  Inst = 0x1ac02000, 0x1ac02400, 0x1ac02800, 0x1ac02c00
	Sbfm, Ubfm              Inst = 0x13000000, 0x53000000
	Rbit, Clz, Rev32, Rev64 Inst = 0x5ac00000, 0x5ac01000, 0x5ac00800, 0xdac00c00
	Csel, Csinc             Inst = 0x1a800000, 0x1a800400
)

// Branches, and other instructions that are relative to the PC.
const (
	B, Bl, BCond    Inst = 0x14000000, 0x94000000, 0x54000000
	Cbz, Tbz        Inst = 0x34000000, 0x36000000
	Br, Blr, Ret    Inst = 0xd61f0000, 0xd63f0000, 0xd65f03c0
	Adr, LdrLiteral Inst = 0x10000000, 0x58000000
	Udf, Nop        Inst = 0x00000000, 0xd503201f
)

// Loads and stores. The first five take Offset or Indexed, and the rest Access.
const (
	Str, Ldr, LdrSigned Inst = 0x38000000, 0x38400000, 0x38800000
	StrFloat, LdrFloat  Inst = 0x3c000000, 0x3c400000
	Ldar, Stlr          Inst = 0x08dffc00, 0x089ffc00
	Ldaxr, Stlxr        Inst = 0x085ffc00, 0x0800fc00
	Ldaxp, Stlxp        Inst = 0xc87f8000, 0xc8208000 // of X registers; Addend gives the second
	DmbIsh              Inst = 0xd5033bbf
)

// Scalar floating-point instructions, in their single form. Those between
// register files also take Sized.
const (
	Fadd, Fsub, Fmul, Fdiv     Inst = 0x1e202800, 0x1e203800, 0x1e200800, 0x1e201800
	Fneg, Fabs, Fsqrt          Inst = 0x1e214000, 0x1e20c000, 0x1e21c000
	FcvtToDouble, FcvtToSingle Inst = 0x1e22c000, 0x1e624000
	Fcmp, Fcsel                Inst = 0x1e202000, 0x1e200c00
	Scvtf, Ucvtf               Inst = 0x1e220000, 0x1e230000
	Fcvtzs, Fcvtzu             Inst = 0x1e380000, 0x1e390000
	FmovToInt, FmovFromInt     Inst = 0x1e260000, 0x1e270000
)

// Vector instructions on all 128 bits, but for the 64 that Cnt8 and Addv8 use.
const (
	VAdd, VSub, VMul, VNeg       Inst = 0x4e208400, 0x6e208400, 0x4e209c00, 0x6e20b800
	VAnd, VOrr, VEor, VNot, Bsl  Inst = 0x4e201c00, 0x4ea01c00, 0x6e201c00, 0x6e205800, 0x6e601c00
	Smin, Smax, Umin, Umax       Inst = 0x4e206c00, 0x4e206400, 0x6e206c00, 0x6e206400
	Cmeq, Cmgt, Cmge, Cmhi, Cmhs Inst = 0x6e208c00, 0x4e203400, 0x4e203c00, 0x6e203400, 0x6e203c00
	Shl, Ushr, Sshr              Inst = 0x4f005400, 0x6f000400, 0x4f000400
	Sshll, Ushll, Xtn            Inst = 0x0f00a400, 0x2f00a400, 0x0e212800
	VClz, Cnt8, Addv8            Inst = 0x6e204800, 0x0e205800, 0x0e31b800
	DupInt, DupLane, MoviZero    Inst = 0x4e000c00, 0x4e000400, 0x6f00e400

	VFadd, VFsub, VFmul, VFdiv Inst = 0x4e20d400, 0x4ea0d400, 0x6e20dc00, 0x6e20fc00
	VFneg, VFabs, VFsqrt       Inst = 0x6ea0f800, 0x4ea0f800, 0x6ea1f800
	Fcmeq, Fcmgt, Fcmge        Inst = 0x4e20e400, 0x6ea0e400, 0x6e20e400
	VScvtf, VUcvtf             Inst = 0x4e21d800, 0x6e21d800
	Fcvtl, Fcvtn               Inst = 0x0e617800, 0x0e616800
)
