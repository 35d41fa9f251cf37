package arch

// CPUID is what CPUIDRoutine learns of an x86-64 CPU.
type CPUID struct {
	MaxLeaf                         uint32
	Leaf1ECX, Leaf7EBX, ExtendedECX uint32
	// XCR0 says which registers the operating system saves.
	XCR0 uint32
}

// CPUIDRoutine is a function that fills in the CPUID that its argument points to.
var CPUIDRoutine = []byte{
	0x53,                               // push %rbx
	0x31, 0xc0, 0x0f, 0xa2, 0x89, 0x07, // leaf 0: eax to 0(%rdi)
	0xb8, 7, 0, 0, 0, 0x31, 0xc9, 0x0f, 0xa2, 0x89, 0x5f, 8, // leaf 7.0: ebx to 8(%rdi)
	0xb8, 1, 0, 0, 0x80, 0x0f, 0xa2, 0x89, 0x4f, 12, // leaf 0x80000001: ecx to 12(%rdi)
	0xb8, 1, 0, 0, 0, 0x0f, 0xa2, 0x89, 0x4f, 4, // leaf 1: ecx to 4(%rdi)
	0x31, 0xc0, 0x0f, 0xba, 0xe1, 27, 0x73, 5, // eax = 0; without OSXSAVE, skip
	0x31, 0xc9, 0x0f, 0x01, 0xd0, // xgetbv
	0x89, 0x47, 16, // eax to 16(%rdi)
	0x5b, 0xc3, // pop %rbx; ret
}

// Features names the usable instruction sets, as compilers spell them.
func (id CPUID) Features() []string {
	const avxState, avx512State = 0x06, 0xe6
	if id.MaxLeaf < 7 {
		id.Leaf7EBX = 0
	}
	features := []string{"sse2"}
	for _, f := range []struct {
		name             string
		word, bit, state uint32
	}{
		{"sse3", id.Leaf1ECX, 0, 0},
		{"ssse3", id.Leaf1ECX, 9, 0},
		{"sse4.1", id.Leaf1ECX, 19, 0},
		{"sse4.2", id.Leaf1ECX, 20, 0},
		{"popcnt", id.Leaf1ECX, 23, 0},
		{"xsave", id.Leaf1ECX, 27, 0},
		{"avx", id.Leaf1ECX, 28, avxState},
		{"fma", id.Leaf1ECX, 12, avxState},
		{"f16c", id.Leaf1ECX, 29, avxState},
		{"bmi", id.Leaf7EBX, 3, 0},
		{"avx2", id.Leaf7EBX, 5, avxState},
		{"bmi2", id.Leaf7EBX, 8, 0},
		{"avx512f", id.Leaf7EBX, 16, avx512State},
		{"lzcnt", id.ExtendedECX, 5, 0},
	} {
		if f.word>>f.bit&1 != 0 && id.XCR0&f.state == f.state {
			features = append(features, f.name)
		}
	}
	return features
}

// FeaturesOfHwcap names the instruction sets that AT_HWCAP shows, on AArch64 and RISC-V.
func (c *CPU) FeaturesOfHwcap(hwcap uint64) []string {
	bits := []string{1: "neon", 8: "lse", 22: "sve"}
	if c == RISCV64 {
		bits = []string{0: "a", 'c' - 'a': "c", 'd' - 'a': "d", 'f' - 'a': "f", 'm' - 'a': "m", 'v' - 'a': "v"}
	}
	features := []string{}
	for bit, name := range bits {
		if name != "" && hwcap>>bit&1 != 0 {
			features = append(features, name)
		}
	}
	return features
}
