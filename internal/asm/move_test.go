package asm

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/dbg/dbg/internal/arch"
)

func TestMove(t *testing.T) {
	const from, near, far = 0x10000, 0x20000, 0x1_0001_0000
	for _, c := range []struct {
		cpu  *arch.CPU
		in   string
		to   uint64
		want string // the new code; "old" is the original address
		err  error
	}{
		{arch.X86_64, "add $1, %eax", far, "add $1, %eax", nil},
		{arch.X86_64, "movl $7, .+100(%rip)", near, "movl $7, old+100(%rip)", nil},
		{arch.X86_64, "vmovups .+100(%rip), %ymm9", near, "vmovups old+100(%rip), %ymm9", nil},
		{arch.X86_64, "lea .+100(%rip), %rax", far, "", ErrOutOfReach},
		{arch.X86_64, "jmp .+20", near, "jmp old+20", nil},
		{arch.X86_64, "jle .-20", near, "jle old-20", nil},
		{arch.X86_64, "jle .+0x1000", far, "", ErrOutOfReach},
		{arch.X86_64, "jrcxz .+20", near, "jrcxz 1f; jmp 2f; 1: jmp old+20; 2:", nil},
		{arch.X86_64, "call .+0x1000", near, "push 1f(%rip); jmp old+0x1000; 1: .quad 0x10005", nil},
		{arch.X86_64, "call *%r11", near, "push 1f(%rip); jmp *%r11; 1: .quad 0x10003", nil},
		{arch.X86_64, "call *.+64(%rip)", near, "push 1f(%rip); jmp *old+64(%rip); 1: .quad 0x10006", nil},
		{arch.X86_64, "call *120(%rsp)", near, "push 1f(%rip); jmp *128(%rsp); 1: .quad 0x10004", nil},
		{arch.X86_64, "int3", near, "", ErrUnmovable},
		{arch.AArch64, "add x0, x0, 1", far, "add x0, x0, 1", nil},
		{arch.AArch64, "b .+64", near, "b old+64", nil},
		{arch.AArch64, "b .+64", far, "", ErrOutOfReach},
		{arch.AArch64, "b.lt .-64", near, "b.ge .+8; b old-64", nil},
		{arch.AArch64, "tbnz x3, 40, .+64", near, "tbz x3, 40, .+8; b old+64", nil},
		{arch.AArch64, "bl .+64", near, "ldr x30, .+8; b old+64; .quad 0x10004", nil},
		{arch.AArch64, "blr x3", near, "ldr x30, .+8; ret x3; .quad 0x10004", nil},
		{arch.AArch64, "adr x5, .+3", far, "mov x5, 3; movk x5, 1, lsl 16", nil},
		{arch.AArch64, "ldrsw x5, .+0x10000", far, "mov x5, 0x20000; ldrsw x5, [x5]", nil},
		{arch.AArch64, "ldr d0, .+8", near, "", ErrUnmovable},
		{arch.AArch64, "ldxr x0, [x1]", near, "", ErrUnmovable},
	} {
		got, err := Move(c.cpu, assemble(t, c.cpu, c.in), from, c.to)
		if !errors.Is(err, c.err) {
			t.Errorf("%s: error %v, want %v", c.in, err, c.err)
		} else if err == nil {
			if want := assemble(t, c.cpu, fmt.Sprintf("old = .-%d\n%s", near-from, c.want)); !bytes.Equal(got, want) {
				t.Errorf("%s: got %x, want %x", c.in, got, want)
			}
		}
	}
}
