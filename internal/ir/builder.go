package ir

import (
	"math"

	"github.com/dbg/dbg/internal/abi"
)

// A Builder appends instructions to a function. Front ends keep variables in slots
// and leave SSA construction to the optimizer. Whatever is emitted after a
// terminator, and before SetBlock, goes to a new block that nothing reaches.
type Builder struct {
	Func *Func
	Line int32 // given to each new instruction

	block *Block
}

// NewBuilder returns a Builder at the end of f's entry block.
func NewBuilder(f *Func) *Builder { return &Builder{Func: f, block: f.Entry()} }

// NewBlock returns an empty block; the Builder stays where it is.
func (b *Builder) NewBlock() *Block { return b.Func.NewBlock() }

// SetBlock moves to the end of blk, though before its terminator if it has one.
func (b *Builder) SetBlock(blk *Block) { b.block = blk }

// Block returns the block that the next instruction goes to.
func (b *Builder) Block() *Block {
	if b.block == nil {
		b.block = b.Func.NewBlock()
	}
	return b.block
}

// Terminated reports whether the last thing emitted was a terminator.
func (b *Builder) Terminated() bool { return b.block == nil }

// Finish ends every block that is still open with OpUnreachable.
func (b *Builder) Finish() {
	for _, blk := range b.Func.Blocks {
		if blk.Term() == nil {
			blk.Append(b.Func.NewValue(OpUnreachable, Void))
		}
	}
	b.block = nil
}

// Emit appends any instruction but a terminator.
func (b *Builder) Emit(op Op, t Type, args ...*Value) *Value {
	v := b.Func.NewValue(op, t, args...)
	v.Line = b.Line
	return b.Block().Append(v)
}

// Const returns the constant with the given bits.
func (b *Builder) Const(t Type, bits Bits) *Value { return b.Func.Const(t, bits) }

// Int returns the integer constant n, sign-extended or cut to t.
func (b *Builder) Int(t Type, n int64) *Value { return b.Func.Int(t, n) }

// Bool returns an I1 constant.
func (b *Builder) Bool(truth bool) *Value { return b.Func.Bool(truth) }

// Float returns x as a constant of the floating-point type t.
func (b *Builder) Float(t Type, x float64) *Value {
	return b.Func.Const(t, convertFloat(t, F64, Bits{Lo: math.Float64bits(x)}))
}

// Addr returns the address of sym.
func (b *Builder) Addr(sym *Symbol) *Value { return b.Func.Addr(sym) }

// Slot returns the address of a new object in the frame.
func (b *Builder) Slot(size int64, align int) *Value { return b.Func.NewSlot(size, align) }

// Unary emits an operation whose result has its operand's type.
func (b *Builder) Unary(op Op, x *Value) *Value { return b.Emit(op, x.Type, x) }

// Binary emits an operation whose result has the type of both operands.
func (b *Builder) Binary(op Op, x, y *Value) *Value { return b.Emit(op, x.Type, x, y) }

// Offset returns addr + n.
func (b *Builder) Offset(addr *Value, n int64) *Value {
	if n == 0 {
		return addr
	}
	return b.Binary(OpAdd, addr, b.Int(addr.Type, n))
}

// Cmp emits a comparison.
func (b *Builder) Cmp(c Cond, x, y *Value) *Value {
	v := b.Emit(OpCmp, x.Type.Mask(), x, y)
	v.Cond = c
	return v
}

// Select emits cond ? x : y, of two values that are already computed.
func (b *Builder) Select(cond, x, y *Value) *Value { return b.Emit(OpSelect, x.Type, cond, x, y) }

// Convert converts x to the type t by value, as C does, and returns x itself if
// it has that type. Signed describes x if it is an integer, and otherwise t.
func (b *Builder) Convert(t Type, x *Value, signed bool) *Value {
	pick := func(s, u Op) Op {
		if signed {
			return s
		}
		return u
	}
	from, to := x.Type.Elem(), t.Elem()
	switch {
	case from == to:
		return x
	case from.IsFloat() && to.IsFloat():
		return b.Emit(OpFConv, t, x)
	case from.IsFloat():
		return b.Emit(pick(OpFToSI, OpFToUI), t, x)
	case from == I1 && to.IsFloat():
		return b.Emit(OpSIToF, t, b.Emit(OpZExt, I32, x))
	case from == I1:
		return b.Emit(OpZExt, t, x)
	case to.IsFloat():
		return b.Emit(pick(OpSIToF, OpUIToF), t, x)
	case to < from:
		return b.Emit(OpTrunc, t, x)
	}
	return b.Emit(pick(OpSExt, OpZExt), t, x)
}

// Load emits a load. Set Volatile or Atomic in the result's Flags, as for Store.
func (b *Builder) Load(t Type, addr *Value) *Value { return b.Emit(OpLoad, t, addr) }

// Store emits a store.
func (b *Builder) Store(addr, x *Value) *Value { return b.Emit(OpStore, Void, addr, x) }

// Memcpy copies size bytes between ranges that are disjoint or the same.
func (b *Builder) Memcpy(to, from, size *Value) *Value {
	return b.Emit(OpMemcpy, Void, to, from, size)
}

// Memset fills size bytes with an I8.
func (b *Builder) Memset(to, fill, size *Value) *Value {
	return b.Emit(OpMemset, Void, to, fill, size)
}

// AtomicRMW applies op (see Value.RMW) to the integer at addr, and yields the old value.
func (b *Builder) AtomicRMW(op Op, addr, x *Value) *Value {
	v := b.Emit(OpAtomicRMW, x.Type, addr, x)
	v.Bits.Lo = uint64(op)
	return v
}

// CmpXchg stores x at addr if that holds expected, and yields the old value.
func (b *Builder) CmpXchg(addr, expected, x *Value) *Value {
	return b.Emit(OpCmpXchg, x.Type, addr, expected, x)
}

// Alloca returns the address of size bytes of stack.
func (b *Builder) Alloca(size *Value, align int) *Value {
	v := b.Emit(OpAlloca, Ptr, size)
	v.Align = int32(max(align, 1))
	return v
}

// VaArg fetches the next variadic argument, a scalar.
func (b *Builder) VaArg(t Type, list *Value) *Value { return b.Emit(OpVaArg, t, list) }

// VaArgAggregate copies the next variadic argument to the address to.
func (b *Builder) VaArgAggregate(shape *abi.Shape, list, to *Value) {
	b.Emit(OpVaArg, Void, list, to).Aux = shape
}

// Assume promises that cond is true here.
func (b *Builder) Assume(cond *Value) { b.Emit(OpAssume, Void, cond) }

// ExpectProbability is how sure a plain __builtin_expect is.
const ExpectProbability = 0.9995

// Expect yields the integer x, which equals the constant likely with the given probability.
func (b *Builder) Expect(x, likely *Value, probability float64) *Value {
	const scale = 1_000_000
	v := b.Binary(OpExpect, x, likely)
	equal := uint32(math.Round(min(max(probability, 0), 1) * scale))
	v.Weights = [2]uint32{equal, scale - equal}
	return v
}

// Call emits a call. An exception that it throws leaves the function.
func (b *Builder) Call(sig *Signature, callee *Value, args ...*Value) *Value {
	v := b.Emit(OpCall, sig.ResultType(), callee)
	v.Args, v.Aux = append(v.Args, args...), sig
	return v
}

// Invoke emits a call that unwinds to pad, and goes on in a new block.
func (b *Builder) Invoke(pad *Block, sig *Signature, callee *Value, args ...*Value) *Value {
	v, next := b.Call(sig, callee, args...), b.NewBlock()
	v.Op = OpInvoke
	b.block.AddEdge(next)
	b.block.AddEdge(pad)
	b.block = next
	return v
}

// LandingPad opens a block that only unwind edges reach.
func (b *Builder) LandingPad(clauses *Clauses) (exception, selector *Value) {
	exception = b.Emit(OpLandingPad, Ptr)
	exception.Aux = clauses
	return exception, b.Emit(OpSelector, I32)
}

// Incoming is the value that a phi takes when control comes from a block.
type Incoming struct {
	From  *Block
	Value *Value
}

// Phi merges values in the current block, all of whose edges must exist.
// It is zero for a predecessor that is not listed.
func (b *Builder) Phi(t Type, in ...Incoming) *Value {
	phi := b.Block().NewPhi(t)
	for _, pred := range b.block.Preds {
		var arg *Value
		for _, e := range in {
			if e.From == pred {
				arg = e.Value
			}
		}
		if arg == nil {
			arg = b.Const(t, Bits{})
		}
		phi.Args = append(phi.Args, arg)
	}
	return phi
}

func (b *Builder) terminate(v *Value, succs ...*Block) *Value {
	for _, s := range succs {
		b.block.AddEdge(s)
	}
	b.block = nil
	return v
}

// Jump ends the block with a jump, and returns the block that it ended.
func (b *Builder) Jump(to *Block) *Block { return b.terminate(b.Emit(OpJump, Void), to).Block }

// Branch ends the block with a two-way branch.
func (b *Builder) Branch(cond *Value, yes, no *Block) *Value {
	return b.terminate(b.Emit(OpBranch, Void, cond), yes, no)
}

// A Case is one arm of a switch.
type Case struct {
	Value uint64 // cut to the operand's type
	To    *Block
}

// Switch ends the block with a branch on x to one of the distinct cases, or else to other.
func (b *Builder) Switch(x *Value, other *Block, cases []Case) *Value {
	v := b.terminate(b.Emit(OpSwitch, Void, x), other)
	values := make([]uint64, len(cases))
	for i, c := range cases {
		values[i] = Bits{Lo: c.Value}.Truncate(x.Type).Lo
		v.Block.AddEdge(c.To)
	}
	v.Aux = values
	return v
}

// Return ends the block by returning x, which is nil for no result or an aggregate one.
func (b *Builder) Return(x *Value) {
	v := b.terminate(b.Emit(OpReturn, Void))
	if x != nil {
		v.Args = append(v.Args, x)
	}
}

// Resume ends the block by unwinding further.
func (b *Builder) Resume(exception *Value) { b.terminate(b.Emit(OpResume, Void, exception)) }

// Fail ends the block with the error exit. Each %d or %u in the message
// stands for one of up to two I64 arguments.
func (b *Builder) Fail(message string, args ...*Value) {
	b.terminate(b.Emit(OpFail, Void, args...)).Aux = message
}

// Unreachable ends a block whose end control cannot reach.
func (b *Builder) Unreachable() { b.terminate(b.Emit(OpUnreachable, Void)) }
