package x86enc

// Instructions that save and restore state, with a memory operand.
const (
	Fxsave64, Fxrstor64 = wide | ext0 | m0F | 0xae, wide | ext1 | m0F | 0xae
	Xsave64, Xrstor64   = wide | ext4 | m0F | 0xae, wide | ext5 | m0F | 0xae
	Ldmxcsr, Stmxcsr    = ext2 | m0F | 0xae, ext3 | m0F | 0xae
)

// Plain instructions that serve the same end. FS is the prefix for thread-local addresses.
const (
	Lahf Plain = 0x9f
	Sahf Plain = 0x9e
	Emms Plain = 0x0f77
	FS   Plain = 0x64
)
