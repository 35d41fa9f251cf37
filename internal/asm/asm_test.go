package asm

import (
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/testenv"
)

// assemble returns the code that the CPU's GNU assembler makes of source.
func assemble(t *testing.T, cpu *arch.CPU, source string) []byte {
	t.Helper()
	flags := map[*arch.CPU]string{arch.AArch64: " -march=armv8.8-a+memtag+sve"}[cpu]
	file, err := elf.Open(testenv.Build(t, cpu.Name+"-linux-gnu-gcc -c"+flags, "code.s", source+"\n"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code, err := file.Section(".text").Data()
	if err != nil {
		t.Fatal(err)
	}
	return code
}

// TestTextAssemblesBack checks that each line comes back as it was written.
func TestTextAssemblesBack(t *testing.T) {
	for cpu, source := range map[*arch.CPU]string{
		arch.X86_64: `endbr64; pushq %rbp; movl %edi, -0x14(%rbp); movabsq $0x1122334455667788, %rax
			leaq 0xc(%rdi,%rsi,4), %rax; cmovlq %rdx, %rax; callq *0x10(%rip); retq; lock xaddl %eax, (%rdi)
			vpaddd (%rsi), %ymm0, %ymm1; shlxq %r9, 0x8(%r12), %r10; andnl %eax, %ebx, %r8d; rorxq $0x3, %rax, %rcx
			tzcntl %eax, %ecx; movzbl (%rdi), %eax; rdsspq %rax; sha256msg1 %xmm9, %xmm1; notrack jmpq *%rax
			movslq (%r12), %rax; cltq; movq %fs:0x0, %rax; movl $0x1, -0x100(,%rcx,8); vmovups 0x11e(%rip), %xmm4
			vsubps 0x580(%rax), %ymm3, %ymm12; vinsertf128 $0x1, (%rsi,%rax), %ymm3, %ymm3; jmpq *(%r8d)`,
		arch.AArch64: `paciasp; bti c; stp x29, x30, [sp, #-16]!; casal w0, w1, [x2]; ldaddalb w3, w4, [sp]
			stset x1, [x0]; swpa x1, x2, [x3]; mrs x0, tpidr_el0; fmul d0, d1, d2; ldapr x1, [x2]; ret
			irg x0, sp; gmi x1, x0, xzr; ldg x0, [x1, #-16]; stz2g x0, [x2, #64]!; stg sp, [x2], #16; subp x0, x1, sp
			pacia x1, sp; autib x1, x2; xpaci x3; braa x1, x2; blraaz x4; cntw x6; incb x1; ptrue p1.s
			cpyfp [x0]!, [x1]!, x2!; cpye [x0]!, [x1]!, x2!; setm [x0]!, x1!, xzr`,
		arch.RISCV64: `addi sp, sp, -32; sd s0, 16(sp); fmul.d fa5, fa4, fa5; lr.w a0, (a1); fcvt.w.s a3, fa5, rtz; lui a4, 0xfffe1; ret`,
	} {
		code := assemble(t, cpu, source)
		for _, want := range strings.FieldsFunc(source, func(r rune) bool { return r == ';' || r == '\n' }) {
			line := Disassemble(cpu, code, 0)
			if code = code[line.Len:]; line.String() != strings.TrimSpace(want) {
				t.Errorf("%v: got %q, want %q", cpu, line, strings.TrimSpace(want))
			}
		}
	}
}

// TestLibcMatchesObjdump holds lengths and branch targets equal to objdump's, and has a name for nearly everything.
func TestLibcMatchesObjdump(t *testing.T) {
	row := regexp.MustCompile(`(?m)^ +([0-9a-f]+):\t(\S+)(?:(?:[^\n<#]|#\d)*[ ,\t]([0-9a-f]+) <)?`)
	for _, cpu := range arch.CPUs() {
		tools := cpu.Name + "-linux-gnu-"
		path := testenv.Build(t, tools+"gcc -static", "main.c", "int main(void) { return 0; }")
		file, err := elf.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		text := file.Section(".text")
		code, _ := text.Data()
		const limit = 200_000
		rows := row.FindAllStringSubmatch(testenv.Run(t, "", tools+"objdump", "-dzj.text", "--no-show-raw-insn",
			fmt.Sprint("--stop-address=", text.Addr+limit), path), -1)
		unnamed, pc := make(map[string]int), text.Addr
		for i, row := range rows[:len(rows)-1] { // the limit may cut the last
			if addr, _ := strconv.ParseUint(row[1], 16, 64); addr != pc {
				t.Fatalf("%v: an instruction starts at %#x, not at %#x", cpu, addr, pc)
			}
			in, err := Decode(cpu, code[pc-text.Addr:], pc)
			if err != nil {
				t.Fatalf("%v: %s: %v", cpu, row[0], err)
			}
			if target, _ := strconv.ParseUint(row[3], 16, 64); (in.Target != 0 || !in.HasRef) && in.Target != target {
				t.Errorf("%v: %s goes to %#x", cpu, row[0], in.Target)
			}
			if i%8 == 0 && Disassemble(cpu, code[pc-text.Addr:], pc).Mnemonic == ".byte" {
				unnamed[row[2]]++
			}
			pc += uint64(in.Len)
		}
		if len(rows) < 10000 || len(unnamed) > 0 {
			t.Errorf("%v: among %d instructions, these have no text: %v", cpu, len(rows), unnamed)
		}
	}
}

func TestAnyBytesDisassemble(t *testing.T) {
	noise := make([]byte, 20000)
	rand.NewChaCha8([32]byte{}).Read(noise)
	for _, cpu := range arch.CPUs() {
		for i := range noise {
			code := noise[i:min(len(noise), i+1+i%16)]
			if line := Disassemble(cpu, code, 0); line.Len < 1 || line.Len > len(code) || line.Mnemonic == "" {
				t.Fatalf("%v: %x gives %+v", cpu, code, line)
			}
		}
	}
}
