package asm

import (
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
)

func TestIntelTextAssemblesBack(t *testing.T) {
	const source = `endbr64; push rbp; mov dword ptr [rbp - 0x14], edi; movabs rax, 0x1122334455667788; lea rax, [rdi + 4*rsi + 0xc]
		cmovl rax, rdx; call qword ptr [rip + 0x10]; ret; lock xadd dword ptr [rdi], eax; vpaddd ymm1, ymm0, ymmword ptr [rsi]
		shlx r10, qword ptr [r12 + 0x8], r9; movzx eax, byte ptr [rdi]; movsxd rax, dword ptr [r12]; cdqe; mov rax, qword ptr fs:[0x28]
		fld tbyte ptr [rsp]; fsubp st(1), st; movsd xmm0, qword ptr [8*rcx - 0x100]; rep stosq qword ptr es:[rdi], rax; cmpltsd xmm0, xmm1
		vaddps zmm0 {k1}, zmm1, dword ptr [rax]{1to16}; imul eax, ecx, 0x7; notrack jmp rax; sete al`
	code := assemble(t, arch.X86_64, ".intel_syntax noprefix\n"+source)
	for _, want := range strings.FieldsFunc(source, func(r rune) bool { return r == ';' || r == '\n' }) {
		line := DisassembleIntel(arch.X86_64, code, 0)
		if code = code[line.Len:]; line.String() != strings.TrimSpace(want) {
			t.Errorf("got %q, want %q", line, strings.TrimSpace(want))
		}
	}
}
