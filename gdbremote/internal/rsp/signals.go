package rsp

import (
	"slices"

	"github.com/dbg/dbg/internal/target"
)

// gdbSignals has GDB's number for each of Linux's signals.
var gdbSignals = [65]byte{
	0, 1, 2, 3, 4, 5, 6, 10, 8, 9, 30, 11, 31, 13, 14, 15,
	143, 20, 19, 17, 18, 21, 22, 16, 24, 25, 26, 27, 28, 23, 32, 12,
	77, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59,
	60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 78,
}

// ToGDB returns the protocol's number for a signal, or 0 if it has none.
func ToGDB(s target.Signal) byte {
	if s < 0 || int(s) >= len(gdbSignals) {
		return 0
	}
	return gdbSignals[s]
}

// FromGDB returns the signal that a protocol number stands for, or 0.
func FromGDB(n byte) target.Signal {
	return target.Signal(max(0, slices.Index(gdbSignals[:], n)))
}
