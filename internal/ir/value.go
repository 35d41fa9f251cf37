package ir

import "github.com/dbg/dbg/internal/abi"

// A Value is an instruction together with its result, or a leaf.
type Value struct {
	ID    int32 // below Func.NumValues, for side tables
	Op    Op
	Type  Type
	Cond  Cond // OpCmp
	Flags Flags
	Line  int32 // in the source, or 0
	Align int32 // OpSlot, OpAlloca

	// Weights are the raw odds of true and false, for OpBranch and OpSelect;
	// both are zero if nothing is known.
	Weights [2]uint32

	Bits  Bits // OpConst; other operations keep their immediates here, behind methods
	Args  []*Value
	Block *Block // nil for a leaf
	Aux   any    // read through Sym, Sig, Cases, Clauses, Shape or Message

	argSpace [2]*Value
}

// Flags qualify an instruction.
type Flags uint8

const (
	// NoSignedWrap on OpAdd, OpSub, OpMul or OpShl says that the source forbids
	// signed overflow. Constants still fold by wrapping.
	NoSignedWrap  Flags = 1 << iota
	Volatile            // loads, stores and the OpMem operations
	Atomic              // loads and stores; sequentially consistent, as are all atomics
	Unpredictable       // OpBranch, OpSelect; excludes Weights
)

// Clauses say which exceptions a landing pad is entered for.
type Clauses struct {
	Catch   []*Symbol // type_info objects, tried in order; nil catches anything
	Cleanup bool      // also enter, with selector 0, if none matches
}

// IsConst reports whether v is a constant.
func (v *Value) IsConst() bool { return v.Op == OpConst }

// Int returns the low 64 bits of an integer constant, sign-extended from its type.
func (v *Value) Int() int64 { return int64(v.Bits.SignExtend(v.Type).Lo) }

// Uint returns the low 64 bits of a constant.
func (v *Value) Uint() uint64 { return v.Bits.Lo }

// Index returns the position of an OpParam in Func.Params.
func (v *Value) Index() int { return int(v.Bits.Lo) }

// SlotSize returns the size of an OpSlot.
func (v *Value) SlotSize() int64 { return int64(v.Bits.Lo) }

// RMW returns what an OpAtomicRMW applies: OpAdd, OpSub, OpAnd, OpOr, OpXor, or OpCopy to exchange.
func (v *Value) RMW() Op { return Op(v.Bits.Lo) }

// Sym returns the symbol of an OpAddr.
func (v *Value) Sym() *Symbol { return v.Aux.(*Symbol) }

// Sig returns the signature of a call.
func (v *Value) Sig() *Signature { return v.Aux.(*Signature) }

// Callee returns the target of a direct call, or nil for an indirect one.
func (v *Value) Callee() *Symbol {
	if v.Args[0].Op == OpAddr {
		return v.Args[0].Sym()
	}
	return nil
}

// Cases returns the distinct, zero-extended values of an OpSwitch. Copies of the
// instruction share the slice, so it is replaced and never modified.
func (v *Value) Cases() []uint64 { return v.Aux.([]uint64) }

// Clauses returns the clauses of an OpLandingPad.
func (v *Value) Clauses() *Clauses { return v.Aux.(*Clauses) }

// Shape returns the aggregate that an OpVaArg fetches, or nil for a scalar.
func (v *Value) Shape() *abi.Shape {
	shape, _ := v.Aux.(*abi.Shape)
	return shape
}

// Message returns the text of an OpFail; see Failure.
func (v *Value) Message() string { return v.Aux.(string) }

// Reset makes v another operation of the same type, without flags or metadata.
func (v *Value) Reset(op Op, args ...*Value) {
	v.Op, v.Cond, v.Flags, v.Weights, v.Bits, v.Aux = op, 0, 0, [2]uint32{}, Bits{}, nil
	v.Args = append(v.argSpace[:0], args...)
}

// ReplaceWith makes v a copy of w. Values keep no list of their users, so these still
// name v until ResolveArgs or Func.Sweep forwards them.
func (v *Value) ReplaceWith(w *Value) { v.Reset(OpCopy, w) }

// Remove marks the unused instruction v, for Func.Sweep to drop.
func (v *Value) Remove() { v.Reset(OpInvalid) }

// Resolved returns the value at the end of the chain of copies from v.
func (v *Value) Resolved() *Value {
	if v.Op != OpCopy {
		return v
	}
	end := v
	for end.Op == OpCopy {
		end = end.Args[0]
	}
	for v.Op == OpCopy { // shorten the chain, so that long ones cost once
		v.Args[0], v = end, v.Args[0]
	}
	return end
}

// ResolveArgs forwards v's operands past any copies.
func (v *Value) ResolveArgs() {
	for i, a := range v.Args {
		if a.Op == OpCopy {
			v.Args[i] = a.Resolved()
		}
	}
}
