package check

import (
	"math"
	"strings"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
	"golang.org/x/sys/unix"
)

// headerConstant gives a meaning to the constants of the standard headers, or returns nil.
func (c *Checker) headerConstant(name string) entity {
	if n := systemConstant(name); n != 0 {
		return &alias{x: integer(types.Int, n)}
	}
	if text := commonMacros[name]; text != "" {
		return &alias{x: c.quote(text, nil).(*typed.StmtExpr).Result}
	}
	if x := limitMacro(name); x != nil {
		return &alias{x: x}
	}
	return nil
}

// systemConstant returns the number of an error or a signal, or 0. Linux numbers them alike on the supported CPUs.
func systemConstant(name string) int64 {
	const lastError = 133
	for n := unix.Errno(1); n <= lastError && strings.HasPrefix(name, "E"); n++ {
		if unix.ErrnoName(n) == name {
			return int64(n)
		}
	}
	if !strings.HasPrefix(name, "SIG") {
		return 0
	}
	return int64(unix.SignalNum(name))
}

// commonMacros are the other constants of the standard headers that are used most.
var commonMacros = map[string]string{
	"CHAR_BIT": "8", "EOF": "-1", "EXIT_SUCCESS": "0", "EXIT_FAILURE": "1", "EWOULDBLOCK": "11",
	"M_PI": "3.14159265358979323846", "M_E": "2.7182818284590452354", "INFINITY": "__builtin_inff()", "NAN": "__builtin_nanf()",
	"FLT_MAX": "0x1.fffffep127f", "FLT_MIN": "0x1p-126f", "FLT_EPSILON": "0x1p-23f",
	"DBL_MAX": "0x1.fffffffffffffp1023", "DBL_MIN": "0x1p-1022", "DBL_EPSILON": "0x1p-52",
}

// limitMacro returns the value of a macro of limits.h or stdint.h, or nil.
func limitMacro(name string) typed.Expr {
	prefix, greatest := strings.CutSuffix(name, "_MAX")
	if !greatest {
		if prefix = strings.TrimSuffix(name, "_MIN"); prefix == name {
			return nil
		}
	}
	t, ok := map[string]types.Type{
		"SCHAR": types.SChar, "UCHAR": types.UChar, "SHRT": types.Short, "USHRT": types.UShort, "INT": types.Int, "UINT": types.UInt,
		"LONG": types.Long, "ULONG": types.ULong, "LLONG": types.LongLong, "ULLONG": types.ULongLong,
	}[prefix]
	if !ok {
		if t = standardTypedef(strings.ToLower(prefix) + "_t"); t == nil || prefix != strings.ToUpper(prefix) {
			return nil
		}
	}
	b := types.IntegerOf(t)
	n := int64(uint64(math.MaxUint64) >> (64 - 8*b.Size))
	if b.Signed {
		n = math.MaxInt64 >> (64 - 8*b.Size)
	}
	switch {
	case !greatest && !b.Signed:
		return nil
	case !greatest:
		n = -n - 1
	}
	if b.Size < 4 {
		b = types.Int
	}
	return integer(b, n)
}
