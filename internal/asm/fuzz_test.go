package asm

import (
	"testing"

	"github.com/dbg/dbg/internal/arch"
)

// FuzzDecode holds that any bytes have a text, that a decoded instruction needs no
// byte beyond its length, and that a moved one still refers and leads where it did.
func FuzzDecode(f *testing.F) {
	for _, code := range []string{
		"\xff\x54\x24\x78", "\xc5\x7c\x10\x0d\x64\x00\x00\x00", "\x0f\x8e\x00\x10\x00\x00", "\x62\xf1\x7c\x48\x10\x05\x01\x00\x00\x00",
		"\xe3\x10", "\x66\xc7\x05\x10\x00\x00\x00\x07\x00", "\x03\x02\x40\xb7", "\x05\x00\x08\x98", "\x01\x11", "\x2f\xa5\x05\x10",
	} {
		f.Add([]byte(code), int32(0x1000))
	}
	f.Fuzz(func(t *testing.T, code []byte, distance int32) {
		const from = 0x1_0000_0000
		to := from + uint64(distance&^3)
		for _, cpu := range arch.CPUs() {
			if line := Disassemble(cpu, code, from); len(code) > 0 && (line.Len < 1 || line.Len > len(code) || line.Mnemonic == "") {
				t.Fatalf("%v: %x gives %+v", cpu, code, line)
			}
			in, err := Decode(cpu, code, from)
			if err != nil {
				continue
			}
			if again, err := Decode(cpu, code[:in.Len], from); err != nil || again != in {
				t.Fatalf("%v: %x is %+v, but without what follows %+v, %v", cpu, code, in, again, err)
			}
			if moved, err := Move(cpu, code, from, to); err == nil && !preserves(cpu, moved, to, in) {
				t.Fatalf("%v: %x, which is %+v, became %x", cpu, code, in, moved)
			}
		}
	})
}

// preserves reports whether the code at pc has an instruction with the destination or the operand of in.
func preserves(cpu *arch.CPU, code []byte, pc uint64, in Inst) bool {
	direct := !in.Indirect && (in.Flow == Jump || in.Flow == Branch || in.Flow == Call)
	for {
		next, err := Decode(cpu, code, pc)
		switch {
		case err != nil:
			return false
		case direct && next.Target == in.Target:
			return true
		case !direct && (!in.HasRef || next.Ref == in.Ref || cpu == arch.AArch64): // which builds the address in parts
			return true
		}
		code, pc = code[next.Len:], pc+uint64(next.Len)
	}
}
