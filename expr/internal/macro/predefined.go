package macro

import (
	"fmt"
	"strings"
	"sync"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/arch"
)

type platform struct {
	cpu     *arch.CPU
	dialect token.Dialect
}

var predefinedByPlatform sync.Map

// predefined returns the macros that GCC 12 predefines and headers rely on.
// Claiming to be GCC makes headers use the extensions that the parser knows.
func predefined(cpu *arch.CPU, dialect token.Dialect) map[string]*definition {
	key := platform{cpu, dialect}
	if macros, ok := predefinedByPlatform.Load(key); ok {
		return macros.(map[string]*definition)
	}
	macros := map[string]*definition{}
	for entry := range strings.FieldsFuncSeq(key.definitions(), func(r rune) bool { return r == ';' || r == '\n' }) {
		tokens := scanText(entry, dialect)
		macros[tokens[0].Text] = parseDefinition(tokens[1:])
	}
	predefinedByPlatform.Store(key, macros)
	return macros
}

const commonDefinitions = `__STDC__ 1; __STDC_HOSTED__ 1; __STDC_UTF_16__ 1; __STDC_UTF_32__ 1
__GNUC__ 12; __GNUC_MINOR__ 2; __GNUC_PATCHLEVEL__ 0; __GNUC_STDC_INLINE__ 1; __NO_INLINE__ 1; __VERSION__ "dbg"
__linux__ 1; __linux 1; __gnu_linux__ 1; __unix__ 1; __unix 1; __ELF__ 1; __LP64__ 1; _LP64 1; __USER_LABEL_PREFIX__
__ORDER_LITTLE_ENDIAN__ 1234; __ORDER_BIG_ENDIAN__ 4321; __ORDER_PDP_ENDIAN__ 3412
__BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__; __FLOAT_WORD_ORDER__ __ORDER_LITTLE_ENDIAN__
__CHAR_BIT__ 8; __BIGGEST_ALIGNMENT__ 16; __FLT_EVAL_METHOD__ 0; __FLT_RADIX__ 2; __FINITE_MATH_ONLY__ 0
__SIZEOF_SHORT__ 2; __SIZEOF_INT__ 4; __SIZEOF_LONG__ 8; __SIZEOF_LONG_LONG__ 8; __SIZEOF_INT128__ 16
__SIZEOF_FLOAT__ 4; __SIZEOF_DOUBLE__ 8; __SIZEOF_LONG_DOUBLE__ 16; __SIZEOF_POINTER__ 8
__SIZEOF_SIZE_T__ 8; __SIZEOF_PTRDIFF_T__ 8; __SIZEOF_WCHAR_T__ 4; __SIZEOF_WINT_T__ 4
__SCHAR_MAX__ 0x7f; __SHRT_MAX__ 0x7fff; __INT_MAX__ 0x7fffffff; __LONG_MAX__ 0x7fffffffffffffffL
__LONG_LONG_MAX__ 0x7fffffffffffffffLL; __WINT_MIN__ 0U; __CHAR16_TYPE__ unsigned short; __CHAR32_TYPE__ unsigned int
__ATOMIC_RELAXED 0; __ATOMIC_CONSUME 1; __ATOMIC_ACQUIRE 2; __ATOMIC_RELEASE 3; __ATOMIC_ACQ_REL 4; __ATOMIC_SEQ_CST 5
`

// An integerType is a type as __NAME_TYPE__ and __NAME_MAX__ give it.
type integerType struct{ spelling, max string }

// A floatFormat is what <float.h> says about a floating type.
type floatFormat struct {
	mantissa, digits, decimalDigits, maxExp, max10Exp, min10Exp int
	max                                                         string
}

var (
	binary32  = floatFormat{24, 6, 9, 128, 38, -37, "0x1.fffffep127"}
	binary64  = floatFormat{53, 15, 17, 1024, 308, -307, "0x1.fffffffffffffp1023"}
	extended  = floatFormat{64, 18, 21, 16384, 4932, -4931, "0x1.fffffffffffffffep16383"}
	binary128 = floatFormat{113, 33, 36, 16384, 4932, -4931, "0x1.ffffffffffffffffffffffffffffp16383"}
)

// definitions returns "NAME BODY" for each macro, parted by semicolons and newlines.
func (p platform) definitions() string {
	var b strings.Builder
	b.WriteString(commonDefinitions)
	if p.dialect == token.CXX {
		b.WriteString("__cplusplus 201703L; __GNUG__ 12; __cpp_char8_t 201811L; _GNU_SOURCE 1\n")
	} else {
		b.WriteString("__STDC_VERSION__ 201112L\n")
	}
	if !p.cpu.CharSigned {
		b.WriteString("__CHAR_UNSIGNED__ 1\n")
	}

	signed := []integerType{{"signed char", "0x7f"}, {"short", "0x7fff"}, {"int", "0x7fffffff"}, {"long", "0x7fffffffffffffffL"}}
	unsigned := []integerType{{"unsigned char", "0xff"}, {"unsigned short", "0xffff"}, {"unsigned int", "0xffffffffU"}, {"unsigned long", "0xffffffffffffffffUL"}}
	wchar, wcharMin, longDouble := signed[2], "(-0x7fffffff - 1)", binary128
	switch p.cpu {
	case arch.X86_64:
		b.WriteString("__x86_64__ 1; __x86_64 1; __amd64__ 1; __amd64 1; __SIZEOF_FLOAT128__ 16\n")
		longDouble = extended
	case arch.AArch64:
		b.WriteString("__aarch64__ 1; __AARCH64EL__ 1; __ARM_64BIT_STATE 1; __ARM_ARCH 8\n")
		wchar, wcharMin = unsigned[2], "0U"
	case arch.RISCV64:
		b.WriteString("__riscv 1; __riscv_xlen 64; __riscv_flen 64; __riscv_float_abi_double 1; __riscv_atomic 1\n")
	}
	fmt.Fprintf(&b, "__WCHAR_MIN__ %s; __DECIMAL_DIG__ %d\n", wcharMin, longDouble.decimalDigits)

	integers := map[string]integerType{
		"SIZE": unsigned[3], "PTRDIFF": signed[3], "WCHAR": wchar, "WINT": unsigned[2], "SIG_ATOMIC": signed[2],
		"INTMAX": signed[3], "UINTMAX": unsigned[3], "INTPTR": signed[3], "UINTPTR": unsigned[3],
	}
	for i := range signed {
		for _, family := range []string{"INT", "INT_LEAST"} {
			name := fmt.Sprint(family, 8<<i)
			integers[name], integers["U"+name] = signed[i], unsigned[i]
		}
	}
	for name, t := range integers {
		fmt.Fprintf(&b, "__%[1]s_TYPE__ %[2]s; __%[1]s_MAX__ %[3]s\n", name, t.spelling, t.max)
	}
	binary32.define(&b, "FLT", "F")
	binary64.define(&b, "DBL", "")
	longDouble.define(&b, "LDBL", "L")
	return b.String()
}

func (f floatFormat) define(b *strings.Builder, prefix, suffix string) {
	minExp := 3 - f.maxExp
	for name, n := range map[string]int{
		"MANT_DIG": f.mantissa, "DIG": f.digits, "DECIMAL_DIG": f.decimalDigits,
		"MIN_EXP": minExp, "MAX_EXP": f.maxExp, "MIN_10_EXP": f.min10Exp, "MAX_10_EXP": f.max10Exp,
	} {
		if n < 0 {
			fmt.Fprintf(b, "__%s_%s__ (%d)\n", prefix, name, n)
		} else {
			fmt.Fprintf(b, "__%s_%s__ %d\n", prefix, name, n)
		}
	}
	for name, exponent := range map[string]int{"MIN": minExp - 1, "EPSILON": 1 - f.mantissa, "DENORM_MIN": minExp - f.mantissa} {
		fmt.Fprintf(b, "__%s_%s__ 0x1p%d%s\n", prefix, name, exponent, suffix)
	}
	fmt.Fprintf(b, "__%s_MAX__ %s%s\n", prefix, f.max, suffix)
}
