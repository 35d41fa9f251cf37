package ir

// Attrs are promises about a function or an operation, which the passes rely on.
type Attrs uint16

const (
	ReadOnly     Attrs = 1 << iota // writes no memory; an unused call may be dropped
	WriteOnly                      // reads no memory
	ArgMemOnly                     // touches only memory that its operands point into
	NoCapture                      // keeps no copy of a pointer operand, except as its result
	Returned                       // its result is its first argument
	NoReturn                       // never returns, though it may unwind
	NoUnwind                       // throws no exception
	ReturnsTwice                   // as setjmp: the caller's variables must stay in memory
	NoInline
	AlwaysInline

	ReadNone = ReadOnly | WriteOnly // touches no memory

	argsOnly = ArgMemOnly | NoCapture | NoUnwind
)

var attrNames = []struct {
	attr Attrs
	name string
}{
	{ReadNone, "readnone"}, {ReadOnly, "readonly"}, {WriteOnly, "writeonly"}, {ArgMemOnly, "argmemonly"},
	{NoCapture, "nocapture"}, {Returned, "returned"}, {NoReturn, "noreturn"}, {NoUnwind, "nounwind"},
	{ReturnsTwice, "returnstwice"}, {NoInline, "noinline"}, {AlwaysInline, "alwaysinline"},
}

// Has reports whether a includes all of b.
func (a Attrs) Has(b Attrs) bool { return a&b == b }

// libraryAttrs is the table of what the C and C++ standards promise of library functions.
// Functions that set errno write memory, and so are not in it.
func libraryAttrs(name string) Attrs {
	switch name {
	case "memcpy", "memmove", "strcpy", "strncpy", "strcat", "strncat":
		return Returned | argsOnly
	case "memset":
		return Returned | WriteOnly | argsOnly
	case "strlen", "strnlen", "strcmp", "strncmp", "memcmp", "bcmp", "strspn", "strcspn":
		return ReadOnly | argsOnly
	case "strchr", "strrchr", "strstr", "strpbrk", "memchr", "memrchr":
		return ReadOnly | ArgMemOnly | NoUnwind
	case "strcasecmp", "strncasecmp", "tolower", "toupper", "isalpha", "isdigit", "isalnum", "isspace":
		return ReadOnly | NoCapture | NoUnwind
	case "abs", "labs", "llabs", "fabs", "fabsf", "floor", "floorf", "ceil", "ceilf", "trunc", "truncf",
		"round", "roundf", "fmin", "fminf", "fmax", "fmaxf", "copysign", "copysignf",
		"__errno_location", "__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc":
		return ReadNone | NoUnwind
	case "puts", "printf", "fprintf", "sprintf", "snprintf":
		return NoCapture
	case "abort", "exit", "_exit", "_Exit", "longjmp", "siglongjmp", "__assert_fail", "__stack_chk_fail",
		"__cxa_throw", "__cxa_rethrow", "_Unwind_Resume":
		return NoReturn
	case "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext":
		return ReturnsTwice
	}
	return 0
}

// Attrs returns what is known of v's behaviour: for a direct call the callee's
// attributes, and otherwise those of the operation.
func (v *Value) Attrs() Attrs {
	if v.Op.IsCall() {
		if callee := v.Callee(); callee != nil {
			return callee.Attrs
		}
		return 0
	}
	if v.Flags&(Volatile|Atomic) != 0 {
		return 0
	}
	return ops[v.Op].attrs | NoUnwind
}

// HasEffect reports whether v must run even if its result is unused.
func (v *Value) HasEffect() bool {
	if v.Op == OpCall {
		return v.Attrs()&(ReadOnly|NoUnwind|NoReturn) != ReadOnly|NoUnwind || v.Sig().Result.Shape != nil
	}
	return ops[v.Op].props&effect != 0 || v.Flags&(Volatile|Atomic) != 0
}
