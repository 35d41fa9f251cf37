package asm

import (
	"bytes"
	"fmt"
	"math/bits"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	a64 "github.com/dbg/dbg/internal/asm/a64enc"
	rv "github.com/dbg/dbg/internal/asm/rv64enc"
	x86 "github.com/dbg/dbg/internal/asm/x86enc"
)

// encodings maps assembly to what our encoders make for it.
type encodings map[string][]byte

// check holds each encoding equal to the GNU assembler's, and has x/arch read it.
func (table encodings) check(t *testing.T, cpu *arch.CPU, prelude string) {
	var lines []string
	for text := range table {
		lines = append(lines, text)
	}
	const stride = 32
	code := assemble(t, cpu, prelude+"\n"+strings.Join(lines, fmt.Sprintf("\n.org (.-.text+%d)&-%d\n", stride-1, stride)))
	code = append(code, make([]byte, 2*stride)...)
	for i, text := range lines {
		got, want := table[text], code[i*stride:][:stride]
		if !bytes.Equal(append(bytes.Clone(got), make([]byte, stride-len(got))...), want) {
			t.Errorf("%s: got %x, want %x", text, got, bytes.TrimRight(want, "\x00"))
		} else if line := Disassemble(cpu, got, 0); line.Mnemonic == ".byte" {
			t.Errorf("%s: %x does not disassemble", text, got)
		}
	}
}

// addEach adds a row for each name, which takes the place of %s.
func addEach[Op any](table encodings, format, names string, encode func(Op) []byte, ops ...Op) {
	for i, name := range strings.Fields(names) {
		table[fmt.Sprintf(format, name)] = encode(ops[i])
	}
}

func TestEncodeX86(t *testing.T) {
	inst := func(op x86.Op, size uint8, reg x86.Reg, rm x86.Operand, imm int64) []byte {
		return x86.Append(nil, x86.Inst{Op: op, Size: size, Reg: reg, RM: rm, Imm: imm})
	}
	indexed := func(base, index x86.Reg) x86.Operand {
		return x86.Operand{Memory: true, Base: base, Index: index, Scale: 2}
	}
	table := encodings{
		"mov (%rsp), %eax":          inst(x86.Mov, 4, x86.RAX, x86.Mem(x86.RSP, 0), 0),
		"mov (%r13), %r8":           inst(x86.Mov, 8, x86.R8, x86.Mem(x86.R13, 0), 0),
		"mov -128(%r12), %cx":       inst(x86.Mov, 2, x86.RCX, x86.Mem(x86.R12, -128), 0),
		"mov %sil, 128(%rax)":       inst(x86.Mov.ToRM(), 1, x86.RSI, x86.Mem(x86.RAX, 128), 0),
		"lea (%rbp,%r12,4), %rax":   inst(x86.Lea, 8, x86.RAX, indexed(x86.RBP, x86.R12), 0),
		"lea (,%rcx,4), %eax":       inst(x86.Lea, 4, x86.RAX, indexed(x86.NoReg, x86.RCX), 0),
		"movw $-2, .+64(%rip)":      inst(x86.MovImm, 2, 0, x86.Mem(x86.RIP, 64), -2),
		"add $127, %rcx":            inst(x86.Add.WithImm(), 8, 0, x86.R(x86.RCX), 127),
		"cmp $128, %r9d":            inst(x86.Cmp.WithImm(), 4, 0, x86.R(x86.R9), 128),
		"and $-1, %dil":             inst(x86.And.WithImm(), 1, 0, x86.R(x86.RDI), -1),
		"test $1, %ecx":             inst(x86.TestImm, 4, 0, x86.R(x86.RCX), 1),
		"imul $1000, %rsi, %rdi":    inst(x86.ImulImm, 8, x86.RDI, x86.R(x86.RSI), 1000),
		"sar %cl, %rdx":             inst(x86.Sar.ByCL(), 8, 0, x86.R(x86.RDX), 0),
		"movzbl %bpl, %eax":         inst(x86.Movzb, 4, x86.RAX, x86.R(x86.RBP), 0),
		"setl %sil":                 inst(x86.Set+x86.Op(x86.L), 1, 0, x86.R(x86.RSI), 0),
		"cvtsi2sd %rax, %xmm9":      inst(x86.Cvtsi2ss.Double(), 8, 9, x86.R(x86.RAX), 0),
		"shlx %r9, %rsi, %rdi":      x86.Append(nil, x86.Inst{Op: x86.Shlx, Size: 8, Reg: x86.RDI, RM: x86.R(x86.RSI), V: x86.R9}),
		"vpslld $3, %ymm1, %ymm2":   x86.Append(nil, x86.Inst{Op: x86.Pslld, Size: 32, RM: x86.R(1), VEX: true, V: 2, Imm: 3}),
		"mov $0xffffffff, %r8d":     x86.MovConst(nil, x86.R8, 1<<32-1),
		"mov $-1, %rax":             x86.MovConst(nil, x86.RAX, -1),
		"movabs $0x100000000, %rax": x86.MovConst(nil, x86.RAX, 1<<32),
		"push %r15; pop %rbx":       x86.Pop(x86.Push(nil, x86.R15), x86.RBX),
		"bswap %r9; cqto; mfence":   x86.Mfence.Append(x86.Cqo.Append(x86.Bswap(nil, 8, x86.R9))),
		"jne .-126":                 x86.ShortJump(nil, x86.NE, -126),
		"jg .+130":                  x86.Jump(nil, x86.G, 130),
		"call .-1000":               x86.Call(nil, -1000),
		"fisttpq (%rax); fucomip":   x86.Fucomip.Append(inst(x86.Fisttpq, 0, 0, x86.Mem(x86.RAX, 0), 0)),
		"lock cmpxchg %dl, (%rax)":  append(x86.Lock.Append(nil), inst(x86.Cmpxchg, 1, x86.RDX, x86.Mem(x86.RAX, 0), 0)...),
	}
	addEach(table, "%s (%%rdi), %%r10", "add or and sub xor cmp test imul bsf bsr tzcnt lzcnt popcnt movsbq movswq movslq movzwq cmovo xchg",
		func(op x86.Op) []byte { return inst(op, 8, x86.R10, x86.Mem(x86.RDI, 0), 0) },
		x86.Add, x86.Or, x86.And, x86.Sub, x86.Xor, x86.Cmp, x86.Test, x86.Imul, x86.Bsf, x86.Bsr, x86.Tzcnt, x86.Lzcnt,
		x86.Popcnt, x86.Movsb, x86.Movsw, x86.Movsl, x86.Movzw, x86.Cmov, x86.Xchg)
	const vectors = "addps mulpd paddq psubb pmulld pandn pminsb pmaxud pcmpeqq pcmpgtw punpckldq packssdw"
	ops := []x86.Op{x86.Addps, x86.Mulps.Double(), x86.Paddq, x86.Psubb, x86.Pmulld, x86.Pandn, x86.Pminsb, x86.Pmaxud,
		x86.Pcmpeqq, x86.Pcmpgtw, x86.Punpckldq, x86.Packssdw}
	addEach(table, "%s %%xmm10, %%xmm1", vectors, func(op x86.Op) []byte { return inst(op, 16, 1, x86.R(10), 0) }, ops...)
	addEach(table, "v%s (%%rax), %%ymm12, %%ymm9", vectors, func(op x86.Op) []byte {
		return x86.Append(nil, x86.Inst{Op: op, Size: 32, Reg: 9, RM: x86.Mem(x86.RAX, 0), VEX: true, V: 12})
	}, ops...)
	table.check(t, arch.X86_64, "")
}

func TestEncodeAArch64(t *testing.T) {
	one := func(in a64.Inst) []byte { return a64.Append(nil, in) }
	valid := func(in a64.Inst, ok bool) a64.Inst {
		if !ok {
			t.Errorf("%#x was refused", in)
		}
		return in
	}
	table := encodings{
		"add x1, sp, 4095":                    one(valid(a64.Add.Sized(8).ArithImm(4095)).Regs(1, a64.SP, 0)),
		"cmn w1, 1, lsl 12":                   one(valid(a64.Subs.ArithImm(-4096)).Regs(a64.ZR, 1, 0)),
		"sub w1, w2, w3, asr 31":              one(a64.Sub.Shifted(a64.ASR, 31).Regs(1, 2, 3)),
		"msub x1, x2, x3, x4":                 one(a64.Msub.Sized(8).Regs(1, 2, 3).Addend(4)),
		"sxth x1, w2":                         one(a64.Sbfm.Bitfield(8, 0, 15).Regs(1, 2, 0)),
		"ror w1, w2, 7":                       one(a64.RotateRight(4, 7).Regs(1, 2, 2)),
		"csel x1, x2, x3, le":                 one(a64.Csel.Sized(8).If(a64.LE).Regs(1, 2, 3)),
		"ldr x1, [x2, 32760]":                 one(valid(a64.Ldr.Offset(8, 1, 2, 32760))),
		"stur q1, [sp, -256]":                 one(valid(a64.StrFloat.Offset(16, 1, a64.SP, -256))),
		"ldrsh x1, [x2, x3, lsl 1]":           one(a64.LdrSigned.Indexed(2, 1, 2, 3, true)),
		"ldr d1, .-8":                         one(a64.Literal(8).Regs(1, 0, 0).To(-8)),
		"stlxrb w3, w1, [x2]":                 one(a64.Stlxr.Access(1).Regs(1, 2, 3)),
		"tbnz x1, 63, .-32768":                one(a64.Tbz.Bit(63).Negated().Regs(1, 0, 0).To(-32768)),
		"tbz w1, 31, .+32764":                 one(a64.Tbz.Bit(31).Regs(1, 0, 0).To(32764)),
		"cbz w1, .-0x100000":                  one(a64.Cbz.Sized(4).Regs(1, 0, 0).To(-1 << 20)),
		"b.hs .+0xffffc":                      one(a64.BCond.If(a64.LO).Negated().To(1<<20 - 4)),
		"bl .-0x8000000":                      one(a64.Bl.To(-1 << 27)),
		"fcvtzu x1, s2":                       one(a64.Fcvtzu.Sized(8).Regs(1, 2, 0)),
		"sshr v1.2d, v2.2d, 63":               one(a64.Sshr.LaneShift(8, 63).Regs(1, 2, 0)),
		"uxtl v1.4s, v2.4h":                   one(a64.Ushll.LaneShift(2, 0).Regs(1, 2, 0)),
		"dup v1.8h, w2":                       one(a64.DupInt.Element(2).Regs(1, 2, 0)),
		"mov x1, -1":                          a64.MovConst(nil, 1, 1<<64-1),
		"mov x1, 0":                           a64.MovConst(nil, 1, 0),
		"mov x1, -0x1235; movk x1, 0, lsl 48": a64.MovConst(nil, 1, 0x0000_ffff_ffff_edcb),
		"mov x17, 4097; add sp, sp, x17":      a64.AddConst(nil, a64.SP, a64.SP, 4097),
	}
	addEach(table, "%s x1, x2, x3", "add subs ands orr eor orn smulh umulh udiv sdiv lsl lsr asr ror",
		func(op a64.Inst) []byte { return one(op.Sized(8).Regs(1, 2, 3)) },
		a64.Add, a64.Subs, a64.Ands, a64.Orr, a64.Eor, a64.Orn, a64.Smulh, a64.Umulh, a64.Udiv, a64.Sdiv, a64.Lslv, a64.Lsrv, a64.Asrv, a64.Rorv)
	addEach(table, "%s d1, d2, d3", "fadd fsub fmul fdiv", func(op a64.Inst) []byte { return one(op.Precision(8).Regs(1, 2, 3)) },
		a64.Fadd, a64.Fsub, a64.Fmul, a64.Fdiv)
	addEach(table, "%s v1.4s, v2.4s, v3.4s", "add sub mul smin smax umin umax cmeq cmgt cmge cmhi cmhs",
		func(op a64.Inst) []byte { return one(op.Lanes(4).Regs(1, 2, 3)) },
		a64.VAdd, a64.VSub, a64.VMul, a64.Smin, a64.Smax, a64.Umin, a64.Umax, a64.Cmeq, a64.Cmgt, a64.Cmge, a64.Cmhi, a64.Cmhs)
	for size := 2; size <= 64; size *= 2 { // every logical immediate
		for ones := 1; ones < size; ones++ {
			for turn := range size {
				n := bits.RotateLeft64((1<<ones-1)*((1<<64-1)/(uint64(1)<<size-1)), turn)
				table[fmt.Sprintf("and x1, x2, %#x", n)] = one(valid(a64.And.Sized(8).LogicalImm(n)).Regs(1, 2, 0))
			}
		}
	}
	for _, n := range []uint64{0, 5, 0x10001, 1<<64 - 1} {
		if _, ok := a64.And.Sized(8).LogicalImm(n); ok {
			t.Errorf("%#x is taken for a logical immediate", n)
		}
	}
	table.check(t, arch.AArch64, "")
}

func TestEncodeRISCV(t *testing.T) {
	one := func(in rv.Inst) []byte { return rv.Append(nil, in) }
	table := encodings{
		"addi sp, sp, -2048":                          rv.AddConst(nil, rv.SP, rv.SP, -2048),
		"sraiw x1, x2, 31":                            one(rv.Sra.Word().Imm(31).Regs(1, 2, 0)),
		"lhu x1, 2047(x2)":                            one(rv.LoadUnsigned.Access(2).Regs(1, 2, 0).Offset(2047)),
		"fsd f3, -2047(x2)":                           one(rv.StoreFloat.Access(8).Regs(0, 2, 3).Offset(-2047)),
		"lr.d.aqrl x1, (x2)":                          one(rv.Lr.Access(8).Regs(1, 2, 0)),
		"amoand.w.aqrl x1, x3, (x2)":                  one(rv.Amoand.Access(4).Regs(1, 2, 3)),
		"bgeu x1, x2, .-4094":                         one(rv.Bltu.Negated().Regs(0, 1, 2).To(-4094)),
		"j .+0xffffe":                                 one(rv.Jal.To(rv.JalReach - 2)),
		"fcvt.lu.d x1, f2, rtz":                       one(rv.FcvtToInt.Precision(8).Integer(8, false).Regs(1, 2, 0)),
		"fence rw, rw; unimp":                         rv.Append(nil, rv.Fence, rv.Unimp),
		"lui x1, 0x80000; addiw x1, x1, -1":           rv.MovConst(nil, 1, 1<<31-1),
		"li x1, -1; slli x1, x1, 63; addi x1, x1, -1": rv.MovConst(nil, 1, 1<<63-1),
	}
	addEach(table, "%s x1, x2, x3", "add sub sll slt sltu xor srl sra or and mul mulh mulhu div divu rem remu mulw",
		func(op rv.Inst) []byte { return one(op.Regs(1, 2, 3)) },
		rv.Add, rv.Sub, rv.Sll, rv.Slt, rv.Sltu, rv.Xor, rv.Srl, rv.Sra, rv.Or, rv.And, rv.Mul, rv.Mulh, rv.Mulhu,
		rv.Div, rv.Divu, rv.Rem, rv.Remu, rv.Mul.Word())
	addEach(table, "%s.d f1, f2, f3", "fadd fsub fmul fdiv fsgnj fsgnjn fsgnjx",
		func(op rv.Inst) []byte { return one(op.Precision(8).Regs(1, 2, 3)) },
		rv.Fadd, rv.Fsub, rv.Fmul, rv.Fdiv, rv.Fsgnj, rv.Fsgnjn, rv.Fsgnjx)
	table.check(t, arch.RISCV64, ".option norvc\n.option norelax")
}
