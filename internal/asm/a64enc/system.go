package a64enc

// A SystemReg is a register that only Mrs and Msr reach.
type SystemReg Inst

// The system registers that programs may use.
const (
	NZCV     SystemReg = 0xb4200
	FPSR     SystemReg = 0xb4420
	TPIDREL0 SystemReg = 0xbd040
)

// Mrs returns the read of a system register into r.
func Mrs(r Reg, from SystemReg) Inst { return 0xd5300000 | Inst(from) | Inst(r) }

// Msr returns the write of r to a system register.
func Msr(to SystemReg, r Reg) Inst { return 0xd5100000 | Inst(to) | Inst(r) }
