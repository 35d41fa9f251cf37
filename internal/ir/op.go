package ir

// An Op is what a Value computes. Unless a comment says otherwise, the operands
// have the result's type, and vector operations work lane by lane.
type Op uint8

const (
	OpInvalid Op = iota

	// Leaves belong to the function and to no block: they are available everywhere.
	OpConst // Bits, zero-extended; scalars only
	OpParam // number Index() of Func.Params
	OpSlot  // the address of SlotSize() bytes of the frame, aligned to Align
	OpAddr  // the address of Sym()

	OpPhi  // one operand for each of Block.Preds
	OpCopy // its operand; exists only inside a pass (see Value.ReplaceWith)

	OpAdd
	OpSub
	OpMul
	OpSDiv // a zero divisor is a run-time error, for all four
	OpUDiv
	OpSRem
	OpURem
	OpSMulHi // the high half of the double-width product; I32 and I64 only
	OpUMulHi
	OpAnd
	OpOr
	OpXor
	OpShl // the count is taken modulo the width; for vectors it is a splat constant
	OpLShr
	OpAShr
	OpRotl // I32 and I64 only
	OpSMin
	OpSMax
	OpUMin
	OpUMax
	OpNeg
	OpNot
	OpClz // of zero: the width, as for OpCtz
	OpCtz
	OpPopcnt
	OpBswap

	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFNeg
	OpFAbs
	OpSqrt

	OpCmp    // x Cond y; the result has x's Mask type
	OpSelect // condition, if true, if false; carries Weights and Unpredictable

	OpTrunc
	OpZExt
	OpSExt
	OpSIToF
	OpUIToF
	OpFToSI // rounds toward zero; out of range, the result is unspecified
	OpFToUI
	OpFConv   // between floating-point types
	OpBitcast // between types of one size
	OpSplat   // a scalar in every lane

	OpLoad      // address; any alignment unless Atomic
	OpStore     // address, value
	OpMemcpy    // to, from, size; the ranges are disjoint or the same
	OpMemmove   // to, from, size
	OpMemset    // to, I8 byte, size
	OpAtomicRMW // address, value: applies RMW() and yields the old value
	OpCmpXchg   // address, expected, new: yields the old value
	OpFence

	OpAlloca       // size: the address of that much stack, aligned to Align
	OpStackSave    // the stack pointer, for OpStackRestore
	OpStackRestore // frees what OpAlloca gave since the OpStackSave
	OpVaStart      // address of the target's va_list
	OpVaArg        // va_list address; for an aggregate Shape(), also where to copy it

	OpCall       // callee, then operands as Sig() describes
	OpLandingPad // opens an unwind successor, after its phis; yields the exception; see Clauses()
	OpSelector   // follows OpLandingPad: I32, 1 + the index of the matching clause, or 0

	// Hints are gone before instruction selection.
	OpAssume        // I1, true whenever this is reached
	OpExpect        // value, likely constant: yields the value; Weights are equal : unequal
	OpUnpredictable // yields its operand; branches and selects on it are Unpredictable

	// Terminators.
	OpJump        // to Succs[0]
	OpBranch      // I1: to Succs[0] if true, else Succs[1]; carries Weights and Unpredictable
	OpSwitch      // I8 to I64: to Succs[i+1] if it is Cases()[i], else to Succs[0]
	OpInvoke      // OpCall that returns to Succs[0], which has no other predecessor, or unwinds to Succs[1]
	OpReturn      // the result, if it is a scalar
	OpResume      // the exception: goes on unwinding
	OpFail        // the error exit: abandons the run with Message() and up to two I64 operands for it
	OpUnreachable // cannot be reached

	numOps
)

type opInfo struct {
	name  string
	form  form
	props props
	attrs Attrs
}

// A form is the rule that an operation's operand and result types follow.
type form uint8

const (
	formSpecial form = iota
	formLeaf
	formIntBinary
	formIntUnary
	formFloatBinary
	formFloatUnary
	formCast
)

type props uint8

const (
	commutative props = 1 << iota
	associative
	mayFail // may stop the run, so it cannot be speculated
	effect  // must stay, and in order, even if its result is unused
	terminator
)

const acc = commutative | associative

var ops = [numOps]opInfo{
	OpInvalid: {name: "invalid"},
	OpConst:   {"const", formLeaf, 0, ReadNone},
	OpParam:   {"param", formLeaf, 0, ReadNone},
	OpSlot:    {"slot", formLeaf, 0, ReadNone},
	OpAddr:    {"addr", formLeaf, 0, ReadNone},
	OpPhi:     {"phi", formSpecial, 0, ReadNone},
	OpCopy:    {"copy", formSpecial, 0, ReadNone},

	OpAdd:    {"add", formIntBinary, acc, ReadNone},
	OpSub:    {"sub", formIntBinary, 0, ReadNone},
	OpMul:    {"mul", formIntBinary, acc, ReadNone},
	OpSDiv:   {"sdiv", formIntBinary, mayFail, ReadNone},
	OpUDiv:   {"udiv", formIntBinary, mayFail, ReadNone},
	OpSRem:   {"srem", formIntBinary, mayFail, ReadNone},
	OpURem:   {"urem", formIntBinary, mayFail, ReadNone},
	OpSMulHi: {"smulhi", formIntBinary, commutative, ReadNone},
	OpUMulHi: {"umulhi", formIntBinary, commutative, ReadNone},
	OpAnd:    {"and", formIntBinary, acc, ReadNone},
	OpOr:     {"or", formIntBinary, acc, ReadNone},
	OpXor:    {"xor", formIntBinary, acc, ReadNone},
	OpShl:    {"shl", formIntBinary, 0, ReadNone},
	OpLShr:   {"lshr", formIntBinary, 0, ReadNone},
	OpAShr:   {"ashr", formIntBinary, 0, ReadNone},
	OpRotl:   {"rotl", formIntBinary, 0, ReadNone},
	OpSMin:   {"smin", formIntBinary, acc, ReadNone},
	OpSMax:   {"smax", formIntBinary, acc, ReadNone},
	OpUMin:   {"umin", formIntBinary, acc, ReadNone},
	OpUMax:   {"umax", formIntBinary, acc, ReadNone},
	OpNeg:    {"neg", formIntUnary, 0, ReadNone},
	OpNot:    {"not", formIntUnary, 0, ReadNone},
	OpClz:    {"clz", formIntUnary, 0, ReadNone},
	OpCtz:    {"ctz", formIntUnary, 0, ReadNone},
	OpPopcnt: {"popcnt", formIntUnary, 0, ReadNone},
	OpBswap:  {"bswap", formIntUnary, 0, ReadNone},

	OpFAdd: {"fadd", formFloatBinary, commutative, ReadNone},
	OpFSub: {"fsub", formFloatBinary, 0, ReadNone},
	OpFMul: {"fmul", formFloatBinary, commutative, ReadNone},
	OpFDiv: {"fdiv", formFloatBinary, 0, ReadNone},
	OpFNeg: {"fneg", formFloatUnary, 0, ReadNone},
	OpFAbs: {"fabs", formFloatUnary, 0, ReadNone},
	OpSqrt: {"sqrt", formFloatUnary, 0, ReadNone},

	OpCmp:    {"cmp", formSpecial, 0, ReadNone},
	OpSelect: {"select", formSpecial, 0, ReadNone},

	OpTrunc:   {"trunc", formCast, 0, ReadNone},
	OpZExt:    {"zext", formCast, 0, ReadNone},
	OpSExt:    {"sext", formCast, 0, ReadNone},
	OpSIToF:   {"sitof", formCast, 0, ReadNone},
	OpUIToF:   {"uitof", formCast, 0, ReadNone},
	OpFToSI:   {"ftosi", formCast, 0, ReadNone},
	OpFToUI:   {"ftoui", formCast, 0, ReadNone},
	OpFConv:   {"fconv", formCast, 0, ReadNone},
	OpBitcast: {"bitcast", formCast, 0, ReadNone},
	OpSplat:   {"splat", formCast, 0, ReadNone},

	OpLoad:      {"load", formSpecial, mayFail, ReadOnly | argsOnly},
	OpStore:     {"store", formSpecial, effect, WriteOnly | ArgMemOnly},
	OpMemcpy:    {"memcpy", formSpecial, effect, argsOnly},
	OpMemmove:   {"memmove", formSpecial, effect, argsOnly},
	OpMemset:    {"memset", formSpecial, effect, WriteOnly | argsOnly},
	OpAtomicRMW: {"atomicrmw", formSpecial, effect, 0},
	OpCmpXchg:   {"cmpxchg", formSpecial, effect, 0},
	OpFence:     {"fence", formSpecial, effect, 0},

	OpAlloca:       {"alloca", formSpecial, effect, ReadNone},
	OpStackSave:    {"stacksave", formSpecial, effect, ReadNone},
	OpStackRestore: {"stackrestore", formSpecial, effect, 0},
	OpVaStart:      {"vastart", formSpecial, effect, 0},
	OpVaArg:        {"vaarg", formSpecial, effect, 0},

	OpCall:       {"call", formSpecial, effect, 0},
	OpLandingPad: {"landingpad", formSpecial, effect, ReadNone},
	OpSelector:   {"selector", formSpecial, effect, ReadNone},

	OpAssume:        {"assume", formSpecial, effect, ReadNone},
	OpExpect:        {"expect", formIntBinary, 0, ReadNone},
	OpUnpredictable: {"unpredictable", formIntUnary, 0, ReadNone},

	OpJump:        {"jump", formSpecial, effect | terminator, ReadNone},
	OpBranch:      {"branch", formSpecial, effect | terminator, ReadNone},
	OpSwitch:      {"switch", formSpecial, effect | terminator, ReadNone},
	OpInvoke:      {"invoke", formSpecial, effect | terminator, 0},
	OpReturn:      {"return", formSpecial, effect | terminator, ReadNone},
	OpResume:      {"resume", formSpecial, effect | terminator, ReadNone},
	OpFail:        {"fail", formSpecial, effect | terminator, ReadNone},
	OpUnreachable: {"unreachable", formSpecial, effect | terminator, ReadNone},
}

func (op Op) String() string { return ops[op].name }

// IsLeaf reports whether values of op stand outside all blocks.
func (op Op) IsLeaf() bool { return op >= OpConst && op <= OpAddr }

// IsArithmetic reports whether op's result depends on its operands alone.
func (op Op) IsArithmetic() bool { return op >= OpAdd && op <= OpSplat }

// IsCast reports whether op converts one operand to another type.
func (op Op) IsCast() bool { return ops[op].form == formCast }

// IsCall reports whether op is OpCall or OpInvoke.
func (op Op) IsCall() bool { return op == OpCall || op == OpInvoke }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return ops[op].props&terminator != 0 }

// Commutes reports whether op's two operands may be swapped.
func (op Op) Commutes() bool { return ops[op].props&commutative != 0 }

// Associates reports whether a chain of op may be regrouped.
func (op Op) Associates() bool { return ops[op].props&associative != 0 }

// MayFail reports whether op faults on some operands: division and loads.
func (op Op) MayFail() bool { return ops[op].props&mayFail != 0 }

// A Cond is the relation that OpCmp tests.
type Cond uint8

// Floating-point relations are false if either side is a NaN, but for FNe and FUnordered.
const (
	Eq Cond = iota
	Ne
	SLt
	SGe
	SGt
	SLe
	ULt
	UGe
	UGt
	ULe
	FEq
	FNe
	FLt
	FGe
	FGt
	FLe
	FUnordered

	numConds
)

var condNames = [numConds]string{"eq", "ne", "slt", "sge", "sgt", "sle", "ult", "uge", "ugt", "ule",
	"feq", "fne", "flt", "fge", "fgt", "fle", "funordered"}

var swappedConds = [numConds]Cond{Eq, Ne, SGt, SLe, SLt, SGe, UGt, ULe, ULt, UGe,
	FEq, FNe, FGt, FLe, FLt, FGe, FUnordered}

func (c Cond) String() string { return condNames[c] }

// Swapped returns the relation that holds of (y, x) when c holds of (x, y).
func (c Cond) Swapped() Cond { return swappedConds[c] }

// Negatable reports whether c has an opposite; the floating-point orders have none.
func (c Cond) Negatable() bool { return c <= FNe }

// Negated returns the opposite of a Negatable relation.
func (c Cond) Negated() Cond { return c ^ 1 }

// IsSigned reports whether c orders signed integers.
func (c Cond) IsSigned() bool { return c >= SLt && c <= SLe }

// IsUnsigned reports whether c orders unsigned integers.
func (c Cond) IsUnsigned() bool { return c >= ULt && c <= ULe }

// IsFloat reports whether c compares floating-point values.
func (c Cond) IsFloat() bool { return c >= FEq }
