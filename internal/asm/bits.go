package asm

import (
	"strconv"
	"strings"
)

// field returns the n bits of w that start at bit lo.
func field(w uint32, lo, n uint) uint32 { return w >> lo & (1<<n - 1) }

// signExtend reads the low n bits of v as a signed number.
func signExtend(v uint32, n uint) int64 { return int64(int32(v<<(32-n)) >> (32 - n)) }

func hex(v uint64) string { return "0x" + strconv.FormatUint(v, 16) }

// withLastOperand replaces the last of a list of operands.
func withLastOperand(operands, last string) string {
	if i := strings.LastIndex(operands, ", "); i >= 0 {
		return operands[:i+2] + last
	}
	return last
}
